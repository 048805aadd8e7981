"""Fitting the Gaussian-process head, in time and memory linear in the number of rows.

How much each input matters is learned by marginal likelihood on random subsets of the items. The process is
then approximated on a fixed number of points (Nystrom's method), which leaves a ridge regression on all rows.
"""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from ..model.kernel import KernelHead, rbf

STEPS = 60
SUBSET_ROWS = 1200
CHUNK_ITEMS = 1024
JITTER = 1e-6
NEIGHBOURS, BLUR = 25, 0.25
STRATUM_DIMENSIONS = 2304  # shared out among the strata's own kernels


@dataclass(frozen=True)
class Start:
    """The settings before any label is seen, and how far their logarithms are expected to move."""

    scalar: float  # the weight of an input of one column
    vectors: tuple[float, ...]  # of each wider block in turn; the last holds for any further ones
    variances: tuple[float, float, float, float, float]
    spread: float


# Question banks are small and their text says little, so settings that were free to move would fit noise.
# What their text does say differs from group to group.
STARTS = {
    "vocabulary": Start(math.exp(-3), (math.exp(-1.5),), (1.0, 0.135, 0.135, 0.082, 0.223), spread=1.0),
    "question": Start(0.045, (0.6, 0.65, 0.25, 0.15), (0.12, 0.45, 0.2, 0.2, 0.45), spread=0.25),
}


@dataclass(frozen=True)
class KernelData:
    """Training rows. Each column of `inputs` belongs to a block, and a block has one weight."""

    inputs: Tensor
    blocks: Tensor
    strata: Tensor
    groups: Tensor  # rows of one item, numbered from 0, share part of their error
    targets: Tensor  # standardised
    start: Start = STARTS["vocabulary"]

    def __getitem__(self, rows: Tensor) -> "KernelData":
        groups = self.groups[rows].unique(return_inverse=True)[1]
        return KernelData(
            self.inputs[rows], self.blocks, self.strata[rows], groups, self.targets[rows], self.start
        )


@dataclass(frozen=True)
class Prior:
    """The weight of each column in the two kernels, and the variance of each part of a label."""

    relevance: Tensor
    variances: Tensor  # shared kernel, stratum's kernel, stratum's offset, item, row


def fit_kernel(head: KernelHead, data: KernelData, prior: Prior) -> None:
    """Fill `head` from `data`."""
    center = data.inputs.mean(0)
    head.center.copy_(center)
    head.relevance.copy_(prior.relevance)
    points = _draw_points(data.inputs - center, prior, len(head.points))
    steps = points.abs().amax(0).clamp_min(1e-12) / 127
    head.steps.copy_(steps)
    head.points.copy_((points / steps).round())
    coefficients, offsets = fit_weights(head, data, prior.variances, len(head.offsets) - 1)
    head.coefficients.copy_(coefficients)
    head.offsets.copy_(offsets)


def fit_prior(data: KernelData, seed: int, relevance: Tensor | None = None) -> Prior:
    """The prior under which `data` is likeliest. With `relevance` given, only the variances are fitted."""
    generator = torch.Generator().manual_seed(seed)
    centred = data.inputs - data.inputs.mean(0)
    sizes = torch.bincount(data.blocks)
    norms = torch.zeros(len(sizes)).index_add(0, data.blocks, centred.square().mean(0)).sqrt()
    units = torch.where(norms > 1e-4, 1 / norms, 0)[data.blocks]
    vectors = torch.tensor(data.start.vectors)
    wide = vectors[((sizes > 1).cumsum(0) - 1).clamp(0, len(vectors) - 1)]
    blocks = torch.where(sizes > 1, wide, data.start.scalar)
    start = torch.cat([blocks, blocks, torch.tensor(data.start.variances)]).log()
    logs = start.clone().requires_grad_()

    def prior() -> Prior:
        learned = logs[:-5].view(2, -1).exp()[:, data.blocks] * units
        return Prior(learned if relevance is None else relevance, logs[-5:].exp())

    optimiser = torch.optim.Adam([logs], lr=0.15 * data.start.spread)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    share = min(1.0, SUBSET_ROWS / len(centred))
    for _ in range(STEPS):
        order = torch.randperm(int(data.groups.max()) + 1, generator=generator)[data.groups]
        rows = order.argsort(stable=True)[:SUBSET_ROWS]
        covariance = _covariance(prior(), centred[rows], data.strata[rows], data.groups[rows])
        with torch.no_grad():  # the likelihood's gradient in closed form is far cheaper than autograd's
            inverse = torch.cholesky_inverse(torch.linalg.cholesky(covariance))
            weights = inverse @ data.targets[rows]
        penalty = share * ((logs - start) / data.start.spread).square().sum()
        optimiser.zero_grad()
        ((covariance * (inverse - weights.outer(weights))).sum() + penalty).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        return prior()


def _covariance(prior: Prior, centred: Tensor, strata: Tensor, groups: Tensor) -> Tensor:
    shared, in_stratum, offset, item, row = prior.variances
    a, b = centred * prior.relevance[0], centred * prior.relevance[1]
    within = (in_stratum * rbf(b, b) + offset) * (strata[:, None] == strata)
    noise = item * (groups[:, None] == groups) + torch.diag((row + 1e-3).expand(len(centred)))
    return 1 + shared * rbf(a, a) + within + noise


@torch.no_grad()
def fit_weights(head: KernelHead, data: KernelData, variances: Tensor, strata: int) -> tuple[Tensor, Tensor]:
    """Coefficients and offsets for the head's points, a row for each stratum and a last one for all."""
    shared, in_stratum, offset, item, row = variances
    shared_basis = _basis(head, 0, len(head.points)) * shared.sqrt()
    within_basis = _basis(head, 1, min(STRATUM_DIMENSIONS // strata, 768)) * in_stratum.sqrt()

    def design(rows: Tensor) -> Tensor:
        ones = torch.ones(len(rows), 1)
        common = torch.cat([(head.similarities(data.inputs[rows], 0) @ shared_basis).float(), ones], 1)
        within = torch.cat(
            [(head.similarities(data.inputs[rows], 1) @ within_basis).float(), ones * offset.sqrt()], 1
        )
        member = nn.functional.one_hot(data.strata[rows], strata)
        return torch.cat([common, (member[:, :, None] * within[:, None]).flatten(1)], 1)

    weights = _ridge(design, data, item, row + 1e-3)
    common, within = (
        weights[: shared_basis.shape[1] + 1],
        weights[shared_basis.shape[1] + 1 :].view(strata, -1),
    )
    coefficients = torch.cat([within[:, :-1] @ within_basis.T, (shared_basis @ common[:-1])[None]])
    return coefficients.float(), torch.cat([within[:, -1] * offset.sqrt(), common[-1:]]).float()


def _draw_points(centred: Tensor, prior: Prior, count: int) -> Tensor:
    """Points where the rows lie, but no row among them: each is a blurred mean of many rows."""
    # Seeded by the rows themselves: repeatable for their owner, and not to be undone by anyone else.
    digest = hashlib.sha256(centred.numpy().tobytes()).digest()
    generator = torch.Generator().manual_seed(int.from_bytes(digest[:7]))
    placed = centred * prior.relevance.norm(dim=0)
    points = []
    for anchors in torch.randint(len(centred), (count,), generator=generator).split(256):
        near = torch.cdist(placed[anchors], placed).topk(min(NEIGHBOURS, len(centred)), largest=False).indices
        blur = torch.randn(len(anchors), len(centred), generator=generator) @ centred / len(centred) ** 0.5
        points.append(centred[near].mean(1) + BLUR * blur)
    return torch.cat(points)


def _basis(head: KernelHead, kernel: int, most: int) -> Tensor:
    """The matrix that turns similarities to the points into `most` features that approximate the kernel."""
    count = min(len(head.points), 2 * most)
    places = (head.points[:count] * head.steps).cpu().double() + head.center.cpu()
    among = head.similarities(places, kernel)[:, :count] + JITTER * torch.eye(count)
    if count <= most:
        basis = torch.linalg.solve_triangular(
            torch.linalg.cholesky(among).T, torch.eye(count).double(), upper=True
        )
    else:
        values, vectors = torch.linalg.eigh(among)
        basis = vectors[:, -most:] / values[-most:].sqrt()
    return nn.functional.pad(basis, (0, 0, 0, len(head.points) - count))


def _ridge(design: Callable[[Tensor], Tensor], data: KernelData, item: Tensor, row: Tensor) -> Tensor:
    """The weights of `design(rows)` under a unit prior, when rows of one item share part of their error."""
    sums: Any = 0
    for chunk in (data.groups // CHUNK_ITEMS).unique():
        rows = (data.groups // CHUNK_ITEMS == chunk).nonzero()[:, 0]
        _, groups, sizes = data.groups[rows].unique(return_inverse=True, return_counts=True)
        shrink = ((1 - (row / (row + sizes * item)).sqrt()) / sizes)[:, None]
        white = torch.cat([design(rows), data.targets[rows, None]], 1)
        white -= (shrink * torch.zeros(len(sizes), white.shape[1]).index_add(0, groups, white))[groups]
        sums += (white.T @ white / row).double()
    sums.diagonal().add_(1)
    return torch.linalg.solve(sums[:-1, :-1], sums[:-1, -1])
