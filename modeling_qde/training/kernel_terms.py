"""The terms of a kernel head's process, each of which keeps only weights that were summed over many rows."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import torch
from scipy import sparse
from torch import Tensor

from ..model.adapters import KernelWeights
from ..model.input_sources import Block
from ..model.kernel import SHARED, WITHIN, KernelHead, NgramWeights, flat_columns
from ..model.ngrams import NGRAM_FAMILIES
from .kernel_rows import KernelData
from .kernel_solver import CHUNK_ROWS, FIRMNESS, Term

FEWEST_FAMILIES = 20  # whose vectors may be summed into stored weights
NGRAM_VARIANCE = 0.05
# A bank shows how much its text says, but only a large one shows which input says it. Variances that were
# free to move would learn noise, and flatter the held-out errors.
TEXT_FIRMNESS = 15.0
BASIS_POINTS = 2048
DENSE_NGRAMS = 1024  # the commonest, whose products are faster written out
# For each kind of block: the starting variance of its shared term and of each stratum's, and their firmness.
PRIORS = {
    "linear": (0.05, 0.05, TEXT_FIRMNESS),
    "covariate": (0.02, 0.002, 0.1),  # most are of no use, and a few explain nearly all
    "curve": (0.005, 0.0, 0.1),
}
EMPHASIS = {"stem_meaning": 1.6, "stem_form": 1.2, "choices_meaning": 0.5, "choices_form": 0.7}


class Columns:
    def __init__(self, matrix: Tensor) -> None:
        self.matrix = matrix

    def products(self, rows: Tensor, others: Tensor) -> Tensor:
        return self.matrix[rows] @ self.matrix[others].T

    def summed(self, rows: Tensor, duals: Tensor) -> Tensor:
        return self.matrix[rows].T @ duals

    def values(self, rows: Tensor, weights: Tensor) -> Tensor:
        return self.matrix[rows] @ weights


class SparseColumns:
    def __init__(self, matrix: sparse.csr_array) -> None:
        order = matrix.count_nonzero(axis=0).argsort()[::-1]
        self.matrix, self.rare = matrix, matrix[:, order[DENSE_NGRAMS:]]
        self.common = Columns(torch.from_numpy(matrix[:, order[:DENSE_NGRAMS]].toarray()))

    def products(self, rows: Tensor, others: Tensor) -> Tensor:
        rare = self.rare[rows.numpy()] @ self.rare[others.numpy()].T
        return self.common.products(rows, others) + torch.from_numpy(rare.toarray())

    def summed(self, rows: Tensor, duals: Tensor) -> Tensor:
        return torch.from_numpy(self.matrix[rows.numpy()].T @ duals.numpy())

    def values(self, rows: Tensor, weights: Tensor) -> Tensor:
        return torch.from_numpy(self.matrix[rows.numpy()] @ weights.numpy())


class RowsAsPoints:
    """A kernel itself, in an exact head. Its points are the rows, in the order of their strata."""

    def __init__(self, head: KernelHead, data: KernelData, kernel: int) -> None:
        self.head, self.kernel, self.curved = head, kernel, head.curved(data.inputs)
        self.places = torch.cat(data.by_stratum(torch.arange(len(data)))).argsort()

    def products(self, rows: Tensor, others: Tensor) -> Tensor:
        stored = self.head.locations(self.places[rows])
        return self.head.similarities(stored, self.kernel, self.places[others]).cpu()

    def summed(self, rows: Tensor, duals: Tensor) -> Tensor:
        return duals.new_zeros(len(self.head.points), duals.shape[1]).index_copy(0, self.places[rows], duals)

    def values(self, rows: Tensor, weights: Tensor) -> Tensor:
        used = weights.any(1).nonzero()[:, 0]
        found = (self.head.similarities(self.curved[r], self.kernel, used) for r in rows.split(CHUNK_ROWS))
        return torch.cat([similarities.cpu() @ weights[used] for similarities in found])


def offset_terms(target: KernelWeights | KernelHead, data: KernelData, variance: float) -> list[Term]:
    def keep(weights: Tensor, row: int) -> None:
        target.offsets[row] += float(weights)

    ones = Columns(torch.ones(len(data), 1))
    overall = Term(ones, keep, 1.0, firmness=1e6, reads_text=False)
    if len(data.strata.unique()) == 1:
        return [overall]
    return [overall, Term(ones, keep, variance, by_stratum=True, firmness=FIRMNESS / 4, reads_text=False)]


def basis_places(head: KernelHead) -> Tensor:
    """An even sample of the points, on which the kernels are approximated."""
    return torch.arange(0, len(head.points), math.ceil(len(head.points) / BASIS_POINTS))


def kernel_terms(
    head: KernelHead, target: KernelWeights | KernelHead, data: KernelData, variances: Tensor
) -> Iterator[Term]:
    """The two kernels. Unless the rows are the points, each is cut to its leading eigenfunctions."""
    curved = head.curved(data.inputs)
    if (curved == curved[0]).all():
        return
    for kernel in (SHARED, WITHIN):
        if head.exact and target is head:
            features, keep = RowsAsPoints(head, data, kernel), _keeper(target, slice(len(head.points)))
            yield Term(features, keep, float(variances[kernel]), kernel == WITHIN)
            continue
        families = _family_counts(data, kernel == WITHIN)
        budget = families * data.start.weights_per_family / (1 if kernel == SHARED else 2)
        allowed = budget.clamp_max(BASIS_POINTS).floor() * (families >= FEWEST_FAMILIES * (kernel == WITHIN))
        places = basis_places(head)
        among = head.similarities(head.locations(places), kernel, places).cpu().double()
        values, vectors = (found.flip(-1) for found in torch.linalg.eigh(among))
        width = min(int(allowed.max()), int((values > 1e-6 * values[0]).sum()))
        basis = vectors[:, :width] / values[:width].sqrt()
        found = (
            head.similarities(chunk, kernel, places).cpu().double() for chunk in curved.split(CHUNK_ROWS)
        )
        matrix = torch.cat([(similarities @ basis).float() for similarities in found])
        matrix *= torch.arange(width) < allowed[:, None]
        keep = _keeper(target, places, basis.matmul)
        yield Term(Columns(matrix), keep, float(variances[kernel]), kernel == WITHIN)


def flat_blocks(head: KernelHead, data: KernelData) -> Iterator[tuple[Block, Tensor, slice]]:
    """Each block that has a weight for each column, its columns, and their place in a row of coefficients."""
    start = len(head.points)
    for block, values in flat_columns(head.blocks, data.inputs):
        yield block, values, slice(start, start := start + block.width)


def flat_terms(head: KernelHead, target: KernelWeights | KernelHead, data: KernelData) -> Iterator[Term]:
    several = len(data.strata.unique()) > 1
    for block, values, place in flat_blocks(head, data):
        if block.kind not in PRIORS or (block.kind == "curve" and len(values.unique(dim=0)) < 3):
            continue
        centre, reads_text = values.mean(0), block.kind == "linear"
        # Standardising made the columns of a covariate's rare levels the largest.
        is_levels = block.kind == "covariate" and block.width > 1
        scale = (values.amax(0) - values.amin(0)).clamp_min(1e-4) if is_levels else torch.ones(block.width)
        if (spread := ((values - centre) / scale).square().sum(1).mean().sqrt()) < 1e-4:
            continue
        scale *= spread
        features, (*variances, firmness) = Columns((values - centre) / scale), PRIORS[block.kind]
        keep = _keeper(target, place, scale.reciprocal().mul, centre)
        for by_stratum, variance in zip((False, True), variances, strict=True):
            enough = _family_counts(data, by_stratum) >= FEWEST_FAMILIES * (reads_text or by_stratum)
            if variance and enough.any() and (several or not by_stratum):
                allowed = features if enough.all() else Columns(features.matrix * enough[:, None])
                yield Term(
                    allowed, keep, variance * EMPHASIS.get(block.name, 1), by_stratum, firmness, reads_text
                )


def ngram_terms(head: KernelHead, data: KernelData) -> Iterator[Term]:
    for table, hashes, by_stratum in head.ngram_inputs(data.inputs, data.strata):
        if _list_common(table, hashes, data.families):
            places, shares = (found.cpu() for found in table.look_up(hashes))
            rows, columns = shares.nonzero(as_tuple=True)
            cells = shares[rows, columns].numpy(), (rows.numpy(), places[rows, columns].numpy())
            matrix = sparse.csr_array(cells, shape=(len(data), len(table.hashes)))
            keep = partial(_keep_rounded, table, torch.zeros(len(table.hashes)))
            yield Term(SparseColumns(matrix), keep, NGRAM_VARIANCE, by_stratum, TEXT_FIRMNESS)


def _keep_rounded(table: NgramWeights, total: Tensor, weights: Tensor, row: int) -> None:
    """In full precision, an n-gram's weight could be split into the shares of its few rows."""
    total += weights
    step = float(total.abs().max().clamp_min(1e-12)) / 127
    table.step.fill_(step)
    table.weights.copy_((total / step).round())


def _list_common(table: NgramWeights, hashes: Tensor, families: Tensor) -> int:
    """Fill the table with the n-grams that most families use, and return how many."""
    count = int(families.max()) + 1
    pairs = (hashes * count + families[:, None])[hashes > 0].unique()
    found, uses = (pairs // count).unique_consecutive(return_counts=True)
    listed = min(len(table.hashes), int((uses >= NGRAM_FAMILIES).sum())) if count >= FEWEST_FAMILIES else 0
    common = uses.argsort(descending=True, stable=True)[:listed].sort().values
    table.hashes[len(table.hashes) - listed :] = found[common]
    table.rarity[len(table.hashes) - listed :] = (4 * (count / uses[common]).log1p()).round()
    return listed


def _family_counts(data: KernelData, by_stratum: bool) -> Tensor:
    """For each row, the number of families in its stratum, or else in the bank."""
    strata = data.strata if by_stratum else torch.zeros_like(data.strata)
    return torch.bincount((strata * len(data) + data.families).unique() // len(data))[strata]


def _keeper(
    target: KernelWeights | KernelHead,
    place: slice | Tensor,
    convert: Callable[[Tensor], Tensor] = torch.clone,
    centre: Tensor | None = None,
) -> Callable[[Tensor, int], None]:
    def keep(weights: Tensor, row: int) -> None:
        coefficients = convert(weights.double()).float()
        target.coefficients[row, place] += coefficients.to(target.coefficients.device)
        if centre is not None:
            target.offsets[row] -= float(coefficients @ centre)

    return keep
