"""Fitting a kernel head, or an adapter's weights for one, so that neither gives away a secret bank."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..model.adapters import KernelWeights
from ..model.errors import InputError, option
from ..model.heads import coarse_moments
from ..model.kernel import KernelHead
from .kernel_points import place_points
from .kernel_rows import KernelData
from .kernel_solver import CHUNK_ROWS, SAMPLE_ROWS, Noise, Term, fit_variances, fit_weights
from .kernel_terms import flat_blocks, flat_terms, kernel_terms, ngram_terms, offset_terms

FOLDS = 5
SHARE_ROWS, EXACT_SHARE_ROWS = 6400, 20_000  # the most that are solved at once
KERNEL_FIRMNESS = 30.0  # of the variances that go with the relevances
KEY_VARIANCE = 0.002  # the least that is expected of each number that depends on the key

Folds = Sequence[Sequence[int]]


@torch.no_grad()
def head_errors(head: KernelHead, data: KernelData, weights: KernelWeights | None = None) -> Tensor:
    """Each row's error in standard units: first with its stratum known, then with it hidden."""
    found = [
        torch.cat(
            [head(data.inputs[r], strata[r], weights) for r in torch.arange(len(data)).split(CHUNK_ROWS)]
        )
        for strata in (data.strata, torch.full_like(data.strata, -1))
    ]
    return torch.stack(found) - data.targets


@torch.no_grad()
def fit_head(head: KernelHead, data: KernelData, seed: int, folds: Folds = ()) -> Tensor:
    """Fit `head` to all rows. Returns `head_errors` for each row, as by a fit without the row's fold."""
    if head.exact and len(data) > len(head.points):
        cause = f"public data keeps all {len(data):,} rows as points, but there are {len(head.points):,}"
        raise InputError(cause, remedy=f"set {option('kernel_points', len(data))}")
    for tensor in head.buffers():
        tensor.zero_()
    generator = torch.Generator().manual_seed(seed)
    variances = place_points(head, data, generator)
    terms = [replace(term, firmness=KERNEL_FIRMNESS) for term in kernel_terms(head, head, data, variances)]
    terms += [*offset_terms(head, data, float(variances[2])), *flat_terms(head, head, data)]
    terms += ngram_terms(head, data)
    numbers = _fold_numbers(data, folds, generator)
    most_rows = EXACT_SHARE_ROWS if head.exact else SHARE_ROWS
    errors = _fit_terms(terms, variances, data, numbers, generator, most_rows)
    return errors + _fit_keys(head, data, -errors[0], numbers)


@torch.no_grad()
def adapt_head(
    head: KernelHead, weights: KernelWeights, data: KernelData, seed: int, folds: Folds = ()
) -> Tensor:
    """Add to `weights` a process of what they leave unexplained in `data`, whose rows are all of stratum 0.

    Returns each row's error as `fit_head` does.
    """
    generator, variances = torch.Generator().manual_seed(seed), torch.tensor(data.start.variances)
    before = head_errors(head, data, weights)
    left = replace(data, targets=-before[0])
    terms = [*kernel_terms(head, weights, left, variances), *offset_terms(weights, left, 0)]
    terms += flat_terms(head, weights, left)
    numbers = _fold_numbers(data, folds, generator)
    return _fit_terms(terms, variances, left, numbers, generator, SHARE_ROWS) + before - before[0]


def _fold_numbers(data: KernelData, folds: Folds, generator: torch.Generator) -> Tensor:
    numbers = (torch.randperm(int(data.families.max()) + 1, generator=generator) % FOLDS)[data.families]
    for number, rows in enumerate(folds):
        numbers[list(rows)] = number
    return numbers


def _fit_terms(
    terms: list[Term],
    variances: Tensor,
    data: KernelData,
    folds: Tensor,
    generator: torch.Generator,
    most_rows: int,
) -> Tensor:
    noise = fit_variances(terms, Noise(*variances[3:].tolist()), data, data.shuffled(generator)[:SAMPLE_ROWS])
    return fit_weights(terms, noise, data, folds, most_rows) - data.targets


def _fit_keys(head: KernelHead, data: KernelData, left: Tensor, folds: Tensor) -> Tensor:
    """Fit the numbers that depend on the key to what is `left` of the labels, and return held-out estimates.

    They come last and are rounded, so that no other weight depends on any key, and these say next to nothing.
    """
    estimates = torch.zeros(len(data))
    blocks = [(values, place) for block, values, place in flat_blocks(head, data) if block.kind == "key"]
    if not blocks:
        return estimates
    values = torch.cat([values for values, _ in blocks], 1)
    spread = coarse_moments(values)[1]
    gain = torch.where(spread > 0, 1 / spread, 0)
    x = (values - values.mean(0)) * gain

    def ridge(rows: Tensor) -> Tensor:
        known, count = x[rows], max(1, int(rows.sum()))
        sums, noise = known.T @ left[rows], left.square().mean()
        variance = ((sums / count).square().mean() - 2 * noise / count).clamp_min(KEY_VARIANCE)
        weights = torch.linalg.solve(known.T @ known + (noise / variance + 1) * torch.eye(len(sums)), sums)
        return weights.round(decimals=2)

    for fold in folds.unique():
        estimates[folds == fold] = x[folds == fold] @ ridge(folds != fold)
    weights = ridge(folds >= 0) * gain
    for (_, place), part in zip(blocks, weights.split([v.shape[1] for v, _ in blocks]), strict=True):
        head.coefficients[-1, place] = part
    head.offsets[-1] -= round(float(weights @ values.mean(0)), 2)
    return estimates
