"""The marginal likelihood of a matrix of answers, with a normal distribution of abilities in each group.

A person's log-likelihood is the sum of one curve for each answer. That sum is smooth however many answers
there are, so it is taken at a few Chebyshev nodes, in one matrix product. Only then is it laid on a grid, as
fine as that person's posterior is narrow.
"""

from dataclasses import dataclass
from functools import lru_cache, reduce
from operator import iadd
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from scipy.sparse import csr_array

from .curves import LOCATION, POPULATION, SLOPE, Curve, item_curve
from .matrix import earned, lengths

_ANSWERS_AT_ONCE, _PEOPLE_AT_ONCE = 50_000, 1024
_DENSE = 0.08
"""Above this share of filled cells, a dense product is faster than a sparse one."""


class Kind:
    """The rows that share a curve, and the answers to them: a column for each row and step."""

    def __init__(self, curve: Curve, rows: np.ndarray, answers: csr_array, batches: list[np.ndarray]) -> None:
        self.curve, self.rows = curve, rows
        size = curve.steps + 1
        cells = answers.indices * size + earned(answers)
        shape = answers.shape[0], len(rows) * size
        chosen = csr_array((np.ones(answers.nnz, np.float32), cells, answers.indptr), shape)
        self.sparse = [chosen[people] for people in batches]
        self.chosen = [
            part.toarray() if part.nnz > _DENSE * np.prod(part.shape) else part for part in self.sparse
        ]


class Tables(NamedTuple):
    """One kind's `Curve.table` at some abilities, and the expected number of people with each score there."""

    curve: Curve
    rows: np.ndarray
    log_chance: np.ndarray
    scores: np.ndarray
    counts: np.ndarray

    def gather(self, chosen: np.ndarray | csr_array, shares: np.ndarray) -> None:
        """Count people in, by their share at each ability."""
        self.counts[:] += (chosen.T @ shares).reshape(self.counts.shape)


@dataclass(frozen=True)
class Posterior:
    """What the answers say at one value of the parameters."""

    log_likelihood: float
    nodes: np.ndarray
    tables: list[Tables]
    """At the nodes, where counts sum any smooth function rightly, though one alone can be negative."""
    mean: np.ndarray
    moments: np.ndarray
    """Each person's second, third and fourth central moments."""


def derivatives(tables: list[Tables], shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The log-likelihood's gradient, and each row's information if abilities were known."""
    gradient, information = np.zeros(shape), np.zeros((*shape, shape[1]))
    for curve, rows, log_chance, scores, counts in tables:
        gradient[rows, : curve.width] = np.einsum("rvkn,rkn->rv", scores, counts)
        information[rows, : curve.width, : curve.width] = curve.information(log_chance, scores, counts)
    return gradient, information


class Likelihood:
    """A function of the values, which have a row for each item and then one for each group."""

    def __init__(self, answers: csr_array, steps: np.ndarray, group: np.ndarray, parameters: int) -> None:
        self.answers, self.group, (people, items) = answers, group, answers.shape
        self.longest = lengths(answers).max()
        # Each batch makes a table of counts, which must not cost more than its answers do.
        size = max(_PEOPLE_AT_ONCE, max(_ANSWERS_AT_ONCE, 20 * items) * people // max(answers.nnz, 1))
        self.batches = np.split(np.argsort(lengths(answers), kind="stable"), range(size, people, size))
        self.kinds = []
        for top in np.unique(steps):
            rows = np.flatnonzero(steps == top)
            part = answers if len(rows) == items else answers[:, rows]
            self.kinds.append(Kind(item_curve(int(top), parameters), rows, part, self.batches))
        members = csr_array((np.zeros(people, np.int8), group, np.arange(people + 1)))
        self.kinds.append(Kind(POPULATION, items + np.arange(members.shape[1]), members, self.batches))

    def __call__(self, values: np.ndarray) -> Posterior:
        middle, reach, degree = self._span(values)
        nodes = middle + reach * chebpts1(degree + 1)
        tables, curves = self._tables(values, nodes)
        bends = (abs(np.diff(table.scores[:, LOCATION]) / np.diff(nodes)).max(axis=2) for table in tables)
        sharpness = [bend.ravel().astype(np.float32) for bend in bends]

        total, sums = 0.0, np.empty((self.answers.shape[0], 5))
        for batch, people in enumerate(self.batches):
            # Equal steps near the narrowest possible posterior's width integrate to about six digits.
            precision = self._person_sums(batch, sharpness).max()
            points = max(4 * int(reach * np.sqrt(precision) / 2.4 + 1), degree)
            grid, step = np.linspace(-reach, reach, points, retstep=True)
            to_grid = _interpolation(degree, points)
            weights, peak = _below_peak(to_grid @ self._person_sums(batch, curves).T)
            sums[people] = found = weights.astype(float).T @ np.vander(grid, 5, increasing=True)
            total += (peak + np.log(found[:, 0] * step)).sum()
            at_nodes = weights.T @ to_grid / found[:, :1].astype(np.float32)
            for kind, table in zip(self.kinds, tables, strict=True):
                table.gather(kind.chosen[batch], at_nodes)
        mean, second, third, fourth = (sums[:, 1:] / sums[:, :1]).T
        variance = np.maximum(second - mean**2, 1e-12)
        third = third - mean * (3 * second - 2 * mean * mean)
        fourth = fourth - mean * (4 * third + mean * (6 * variance + mean * mean))
        return Posterior(float(total), nodes, tables, middle + mean, np.array([variance, third, fourth]))

    def histogram(self, values: np.ndarray) -> tuple[np.ndarray, list[Tables]]:
        """Evenly spaced abilities, and the tables there, whose counts are true numbers of people."""
        middle, reach, degree = self._span(values)
        abilities = middle + reach * np.linspace(-1, 1, degree + 12)
        tables, curves = self._tables(values, abilities)
        for batch in range(len(self.batches)):
            weights = _below_peak(self._person_sums(batch, curves).T.copy())[0]
            for kind, table in zip(self.kinds, tables, strict=True):
                table.gather(kind.chosen[batch], (weights / weights.sum(axis=0)).T)
        return abilities, tables

    def _tables(self, values: np.ndarray, abilities: np.ndarray) -> tuple[list[Tables], list[np.ndarray]]:
        """Tables with nobody counted yet, the groups' last; and their curves, by column of answers."""
        tables = []
        for kind in self.kinds:
            log_chance, scores = kind.curve.table(values[kind.rows], abilities)
            tables.append(Tables(kind.curve, kind.rows, log_chance, scores, np.zeros(log_chance.shape)))
        return tables, [table.log_chance.reshape(-1, len(abilities)).astype(np.float32) for table in tables]

    def _person_sums(self, batch: int, by_kind: list[np.ndarray]) -> np.ndarray:
        products = (kind.chosen[batch] @ rows for kind, rows in zip(self.kinds, by_kind, strict=True))
        return reduce(iadd, products)

    def _span(self, values: np.ndarray) -> tuple[float, float, int]:
        """The middle and half-width of the abilities to cover, and the degree that the curves need."""
        items, groups = np.split(values, [self.answers.shape[1]])
        sd, slope = np.exp(-groups[:, SLOPE]), np.exp(items[:, SLOPE].max())
        # A long test can carry a person far outside a narrow group.
        reach = np.maximum(6 * sd, np.minimum(sd**2 * slope * self.longest, 6))
        low, high = (groups[:, LOCATION] - reach).min(), (groups[:, LOCATION] + reach).max()
        steepest = max(
            1.5, *(np.exp(values[kind.rows, SLOPE].max()) * kind.curve.steps**0.8 for kind in self.kinds[:-1])
        )
        return (low + high) / 2, (high - low) / 2, min(int(1.1 * (high - low) * steepest) + 5, 300)


@lru_cache(maxsize=64)
def _interpolation(degree: int, points: int) -> np.ndarray:
    """The matrix that takes a polynomial's values at the Chebyshev nodes to those at evenly spaced points."""
    from_nodes = np.linalg.inv(chebvander(chebpts1(degree + 1), degree))
    return (chebvander(np.linspace(-1, 1, points), degree) @ from_nodes).astype(np.float32)


def _below_peak(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In place, each column's exponential as a share of its highest; and the log of that."""
    peak = logs.max(axis=0)
    logs -= peak
    return np.exp(np.maximum(logs, -40, out=logs), out=logs), peak
