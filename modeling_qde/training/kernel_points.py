"""Where a kernel head's points lie, and how much each column counts in the distance to them."""

import torch
from torch import Tensor

from ..model.heads import coarse, coarse_moments
from ..model.kernel import CURVED, KernelHead, likeness, squared_distances
from .kernel_rows import KernelData
from .kernel_solver import NOISE_FLOOR, SAMPLE_ROWS

POOLED_COLUMNS = 32  # of a vector, which share one stored spread
LEARNING_RATE = 0.1
# How far the settings' logarithms are expected to move. Fitted to few rows, they would learn noise and
# flatter the held-out errors, so they reach this freedom only at so many rows.
FREEDOM, FREE_ROWS = 2.0, 10_000


def place_points(head: KernelHead, data: KernelData, generator: torch.Generator) -> Tensor:
    """Set the head's points and relevances, and return the variances that go with them.

    Unless the head is exact, its points are random: they know only the rough spread of each column.
    """
    curved, count = head.curved(data.inputs), len(head.points)
    widths = torch.tensor([block.width for block in head.blocks if block.kind in CURVED], dtype=torch.long)
    if not len(widths):
        return torch.tensor(data.start.variances)
    if head.exact:
        center, spread = curved.mean(0), curved.std(0, correction=0)
        points = curved[torch.cat(data.by_stratum(torch.arange(len(data))))] - center
    else:
        center, spread = map(torch.cat, zip(*map(_outline, curved.split(widths.tolist(), 1)), strict=True))
        points = spread * torch.randn(count, len(spread), generator=generator)
    blocks = torch.arange(len(widths)).repeat_interleave(widths)
    norms = torch.zeros(len(widths)).index_add(0, blocks, spread.square()).sqrt()
    units = torch.where(norms > 1e-4, 1 / norms, 0)[blocks]
    weights, variances = _fit_relevance((curved - center) * units, blocks, data, head.exact, generator)
    steps = points.abs().amax(0).clamp_min(1e-12) / 127
    head.center.copy_(center)
    head.relevance.copy_((weights if head.exact else coarse(weights))[:, blocks] * units)
    head.steps.copy_(steps)
    head.points[: len(points)] = (points / steps).round()
    return variances


def _outline(block: Tensor) -> tuple[Tensor, Tensor]:
    """A rough centre and spread for each column. A wide block's own would show which rows made them."""
    if block.shape[1] == 1:
        return coarse_moments(block)
    pools = block.square().mean(0).split(POOLED_COLUMNS)
    spread = torch.cat([coarse(pool.mean().sqrt()).expand(len(pool)) for pool in pools])
    return torch.zeros_like(spread), spread


def _fit_relevance(
    inputs: Tensor, blocks: Tensor, data: KernelData, exact: bool, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Each block's weight in the two kernels, and the variances, by marginal likelihood on random samples."""
    settings = data.start
    weights = torch.where(torch.bincount(blocks) > 1, settings.vector, settings.number)
    start = torch.cat([weights, weights, torch.tensor(settings.variances)]).log()
    logs = start.clone().requires_grad_()
    reach = min(1.0, len(data) / FREE_ROWS) ** 0.5
    freedom, steps = FREEDOM * reach, round(settings.relevance_steps * reach)
    optimiser = torch.optim.Adam([logs], lr=LEARNING_RATE * freedom)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    share = min(1.0, SAMPLE_ROWS / len(data))
    for _ in range(steps):
        rows = data.shuffled(generator)[:SAMPLE_ROWS]
        with torch.enable_grad():
            relevance, variances = logs[:-5].view(2, -1).exp()[:, blocks], logs[-5:].exp()
            of_squares, of_variances = _gradients(relevance, variances, inputs[rows], data[rows], exact)
            loss = (of_squares * relevance.square()).sum() + of_variances @ variances
            optimiser.zero_grad()
            (loss + share * ((logs - start) / freedom).square().sum()).backward()
        optimiser.step()
        schedule.step()
    fitted = logs.detach().exp()
    return fitted[:-5].view(2, -1), fitted[-5:]


@torch.no_grad()
def _gradients(
    relevance: Tensor, variances: Tensor, x: Tensor, data: KernelData, exact: bool
) -> tuple[Tensor, Tensor]:
    """Of -2 log likelihood, for the squared relevances and the variances. Autograd would be far slower."""
    squares = torch.stack([squared_distances(x * weights, x * weights) for weights in relevance])
    with torch.enable_grad():
        kernels = likeness(squares.requires_grad_(), exact)
        (slopes,) = torch.autograd.grad(kernels.sum(), squares)
    shared, within = kernels
    stratum, family = (ids[:, None] == ids for ids in (data.strata, data.families))
    parts = torch.stack([shared, within * stratum, stratum, family, torch.eye(len(x))])
    covariance = 1 + torch.tensordot(variances, parts, 1) + torch.diag(data.label_variances + NOISE_FLOOR)
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(covariance))
    duals = inverse @ data.targets
    of_covariance = inverse.mT - duals.outer(duals)
    pulls = (slopes[0] * of_covariance, slopes[1] * of_covariance * stratum)
    of_squares = torch.stack([pull.sum(1) @ x.square() - ((pull @ x) * x).sum(0) for pull in pulls])
    return 2 * of_squares * variances[:2, None], parts.flatten(1) @ of_covariance.flatten()
