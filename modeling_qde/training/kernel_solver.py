"""A Gaussian process that is a sum of terms: their variances, their weights, and held-out estimates.

Held-out estimates follow in closed form from the one fit. A large bank is solved in shares whose solutions
are averaged, so time and memory stay linear in its rows.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from .kernel_rows import KernelData

SAMPLE_ROWS = 1200  # from which variances are learned
VARIANCE_STEPS = 16
CHUNK_ROWS = 1024
NOISE_FLOOR = 0.01  # which keeps single precision enough
FIRMNESS = 2.0


class Features(Protocol):
    """A vector for each row, which need not be written out."""

    def products(self, rows: Tensor, others: Tensor) -> Tensor: ...

    def summed(self, rows: Tensor, duals: Tensor) -> Tensor:
        """The rows' vectors, added up with each column of `duals` as the factors."""

    def values(self, rows: Tensor, weights: Tensor) -> Tensor: ...


@dataclass
class Term:
    """One part of a label: features times weights, which are the same for all rows or each stratum's own."""

    features: Features
    keep: Callable[[Tensor, int], None]  # stores the fitted weights in a row of the head
    variance: float
    by_stratum: bool = False
    firmness: float = FIRMNESS  # how many weights' worth of evidence the starting variance counts for
    reads_text: bool = True  # such terms rise and fall together, with how much a bank's text says


@dataclass(frozen=True)
class Noise:
    family: float
    row: float


def fit_variances(terms: Sequence[Term], noise: Noise, data: KernelData, rows: Tensor) -> Noise:
    """Move each term's variance, and the noise, to where the labels of `rows` are likeliest."""
    strata, families, targets = data.strata[rows], data.families[rows], data.targets[rows]
    products = {id(term.features): term.features for term in terms}
    found = {key: features.products(rows, rows) for key, features in products.items()}
    parts = [found[id(t.features)] * (strata[:, None] == strata if t.by_stratum else 1) for t in terms]
    stack = torch.stack([*parts, (families[:, None] == families).float(), torch.eye(len(rows))]).flatten(1)
    known = torch.diag(data.label_variances[rows] + NOISE_FLOOR)
    start = torch.tensor([*(term.variance for term in terms), noise.family, noise.row])
    firmness = torch.tensor([*(term.firmness for term in terms), FIRMNESS / 4, FIRMNESS / 4])
    text = torch.tensor([*(term.reads_text for term in terms), False, False])
    variances, level = start.clone(), torch.tensor(1.0)
    for _ in range(VARIANCE_STEPS):
        inverse = torch.cholesky_inverse(torch.linalg.cholesky((variances @ stack).view_as(known) + known))
        duals = inverse @ targets
        # MacKay's update, under gamma priors: what a term explains, over what chance would let it explain.
        explained, chance = variances * (torch.stack([duals.outer(duals), inverse.mT]).flatten(1) @ stack.T)
        together = (explained[text].sum() + FIRMNESS) / (chance[text].sum() + FIRMNESS * level)
        shift = torch.where(text, together, 1)
        expected = start * torch.where(text, level, 1)
        apart = (explained + firmness) / (chance * shift + firmness * variances / expected)
        variances, level = variances * shift * apart, level * together
    *fitted, family, row = variances.tolist()
    for term, variance in zip(terms, fitted, strict=True):
        term.variance = variance
    return Noise(family, row)


def fit_weights(
    terms: Sequence[Term], noise: Noise, data: KernelData, folds: Tensor, most_rows: int
) -> Tensor:
    """Store each term's weights. Returns each row's estimate by a fit without its fold, whose number is in
    `folds`: first with its stratum known, then with it hidden."""
    count, everyone = math.ceil(len(data) / most_rows), torch.arange(len(data))
    held = torch.nn.functional.one_hot(folds, int(folds.max()) + 2).bool()  # the last fit holds nothing out
    # Dealt out by family. A family too large for a share is cut, which is safe since all hold out its fold.
    order = (data.families % count * len(data) + data.families).argsort(stable=True)
    duals = torch.zeros(held.shape)
    for share in order.tensor_split(count):
        rows = torch.cat(data.by_stratum(share))
        # Each share stands for the whole bank, as if its rows were repeated.
        factor = torch.linalg.cholesky(_covariance(terms, noise, data, rows, count))
        duals[rows] = _duals(factor, data.targets[rows], held[rows]) / count
    estimates, strata = torch.zeros(2, len(data)), data.by_stratum(everyone)
    for term in terms:
        for rows in strata if term.by_stratum else [everyone]:
            weights = term.variance * term.features.summed(rows, duals[rows])
            term.keep(weights[:, -1], int(data.strata[rows[0]]) if term.by_stratum else -1)
            estimates[: 1 if term.by_stratum else 2, rows] += term.features.values(rows, weights)[held[rows]]
    return estimates


def _covariance(terms: Sequence[Term], noise: Noise, data: KernelData, rows: Tensor, repeats: int) -> Tensor:
    """Its lower triangle, for `rows` in the order of their strata."""
    covariance = torch.diag((noise.row + data.label_variances[rows]) / repeats + NOISE_FLOOR)
    ends = data.strata[rows].unique(return_counts=True)[1].cumsum(0).tolist()
    families = data.families[rows]
    for term in terms:
        spans = zip([0, *ends], ends, strict=False) if term.by_stratum else [(0, len(rows))]
        for first, last in spans:
            for start in range(first, last, CHUNK_ROWS):
                end = min(start + CHUNK_ROWS, last)
                products = term.features.products(rows[start:end], rows[first:end])
                covariance[start:end, first:end].add_(products, alpha=term.variance)
    for block, chunk in zip(covariance.split(CHUNK_ROWS), families.split(CHUNK_ROWS), strict=True):
        block.add_(chunk[:, None] == families, alpha=noise.family / repeats)
    return covariance


def _duals(factor: Tensor, targets: Tensor, held: Tensor) -> Tensor:
    """For each column of `held`, the solution without those rows.

    Leaving rows out is the same as giving them the labels that the other rows predict for them.
    """
    inverse, duals = torch.cholesky_inverse(factor), torch.cholesky_solve(targets[:, None], factor)
    labels = targets[:, None].repeat(1, held.shape[1])
    for fold, is_held in enumerate(held.T):
        rows = is_held.nonzero()[:, 0]
        block = torch.linalg.cholesky(inverse[rows[:, None], rows])
        labels[rows, fold] -= torch.cholesky_solve(duals[rows], block)[:, 0]
    del inverse
    return torch.cholesky_solve(labels, factor)
