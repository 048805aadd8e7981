"""The curvature of the marginal likelihood, for Newton steps and standard errors.

It is the information that known abilities would give, less each person's posterior covariance of the
derivatives (Louis's identity). A small bank's is inverted whole. In a large one, the errors that items share
come from an exact inverse over clusters of items that shift and stretch together, and each item's error
within its cluster is added to that.
"""

from functools import reduce

import numpy as np
from numpy.polynomial.hermite_e import hermegauss, hermeval
from scipy.linalg import eigh
from scipy.sparse import csr_array

from .likelihood import Kind
from .matrix import lengths, per_answer
from .objective import Point, diagonal, times

_WHOLE, _CLUSTERS = 512, 128
"""The most values that are inverted whole, and the most clusters beyond two for each group."""
_SHORT = 25


class Information:
    """The inverse of the objective's curvature at one point.

    Row r of the values moves along `directions[r, d]` when the coarse value `columns[r, d]` does.
    """

    def __init__(self, point: Point) -> None:
        self.point = point
        rows, width = point.values.shape
        items = point.likelihood.answers.shape[1]
        self.clustered = (np.arange(rows) < items) & (point.free[:items].sum() > _WHOLE)
        self.directions = diagonal(point.free.astype(float))
        labels = np.arange(rows * width).reshape(rows, width)
        if self.clustered.any():
            self.directions = self.directions[:, :2]
            labels = labels[:, :2]
            self.directions[:items] = point.following()[1][:items].mT
            cluster = _clusters(point.likelihood.answers, point.likelihood.group)
            labels[:items] = 2 * cluster[:, None] + np.arange(2)
        labels[~self.directions.any(axis=2)] = -1  # all that cannot move shares one idle column
        used, columns = np.unique(labels, return_inverse=True)
        self.columns, self.size = columns.reshape(labels.shape), len(used)

        missing, alone = self._missing()
        complete, exact = self._coarse(point.blocks), _curvatures(point)
        held = np.array([self._gather(row) for row in point.beliefs.constraints])
        stiff = 1e4 * complete.max() * held.T @ held + np.diag(1e-8 * complete.diagonal() + 1e-12)
        shares, vectors = eigh(self._coarse(exact) - missing + stiff, complete + stiff)
        # Away from the maximum the curvature can have the wrong sign.
        self.coarse_inverse = vectors / np.maximum(abs(shares), 1e-5) @ vectors.T
        self.fine_inverse = np.zeros_like(alone)
        if self.clustered.any():
            sizes, axes = np.linalg.eigh(exact - point.among_free(alone))
            blocks = self.clustered[:, None, None] * (axes * np.maximum(abs(sizes), 1e-4)[:, None] @ axes.mT)
            self.fine_inverse[:items] = np.linalg.inv(blocks[:items])
            self.fine_inverse = point.among_free(self.fine_inverse)
            self.coarse_inverse -= np.linalg.pinv(self._coarse(blocks), 1e-10, hermitian=True)

    def solve(self, gradient: np.ndarray) -> np.ndarray:
        """Newton's step."""
        coarse = (self.coarse_inverse @ self._gather(gradient))[self.columns]
        return times(self.fine_inverse, gradient) + times(self.directions.mT, coarse)

    def variances(self) -> np.ndarray:
        """The diagonal of the inverse."""
        shared = self.coarse_inverse[self.columns[:, None], self.columns[:, :, None]]
        blocks = self.fine_inverse + self.directions.mT @ shared @ self.directions
        return np.maximum(np.diagonal(blocks, axis1=1, axis2=2), 0)

    def _gather(self, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.columns.ravel(), times(self.directions, rows).ravel(), self.size)

    def _coarse(self, blocks: np.ndarray) -> np.ndarray:
        cells = self.columns[:, :, None] * self.size + self.columns[:, None]
        entries = self.directions @ blocks @ self.directions.mT
        return np.bincount(cells.ravel(), entries.ravel(), self.size**2).reshape(self.size, self.size)

    def _missing(self) -> tuple[np.ndarray, np.ndarray]:
        """The information lost by not knowing abilities: among the coarse values, and by clustered row."""
        likelihood, posterior = self.point.likelihood, self.point.posterior
        length = lengths(likelihood.answers)
        missing, alone = np.zeros((self.size, self.size)), np.zeros_like(self.point.blocks)
        for batch, people in enumerate(likelihood.batches):
            # A short test leaves a wide posterior, across which a steep curve bends much.
            points = 8 if length[people].mean() < _SHORT else 4
            rule = _rule(posterior.mean[people], posterior.moments[:, people], points)
            loads = np.zeros((points // 2, len(people), self.size), np.float32)
            for kind in likelihood.kinds:
                self._add_loads(kind, kind.sparse[batch], rule, loads, alone)
            flat = loads.reshape(-1, self.size)
            missing += flat.T @ flat
        return missing, alone

    def _add_loads(
        self,
        kind: Kind,
        chosen: csr_array,
        rule: tuple[np.ndarray, np.ndarray],
        loads: np.ndarray,
        alone: np.ndarray,
    ) -> None:
        """Add the factors of each person's covariance to `loads`, and their squares by row to `alone`."""
        width, rows = kind.curve.width, kind.rows
        row = chosen.indices // (kind.curve.steps + 1)
        step = (chosen.indices - row * (kind.curve.steps + 1)).astype(np.float32)
        row = row.astype(np.intp)
        abilities, weights = (per_answer(chosen, part) for part in rule)

        def by_answer(by_row: np.ndarray) -> np.ndarray:
            return by_row.T.astype(np.float32, order="C").take(row, axis=-1)

        scores = kind.curve.scores(by_answer(self.point.values[rows, : max(width, 2)]), abilities, step)
        factors = [np.einsum("fqa,qa->fa", weights, score) for score in scores]
        if self.clustered[rows[0]]:
            for p, q in zip(*np.triu_indices(width), strict=True):
                products = np.einsum("fa,fa->a", factors[p], factors[q])
                alone[rows, p, q] += np.bincount(row, products, len(rows))
                alone[rows, q, p] = alone[rows, p, q]
        for d in np.flatnonzero(self.directions[rows].any(axis=(0, 2))):
            direction = self.directions[rows, d]
            along = reduce(
                np.add,
                (factors[p] * by_answer(direction[:, p]) for p in np.flatnonzero(direction.any(axis=0))),
            )
            columns = self.columns[rows, d].astype(chosen.indptr.dtype).take(row)
            for load, factor in zip(loads, along, strict=True):
                load += csr_array((factor, columns, chosen.indptr), load.shape).toarray()


def _curvatures(point: Point) -> np.ndarray:
    """Each row's curvature were the abilities known: as observed, where `point.blocks` has it as expected."""
    found, nudge = np.zeros_like(point.blocks), 1e-6
    for curve, rows, _, scores, counts in point.posterior.tables:
        for value in np.flatnonzero(point.free[rows].any(axis=0)):
            nudged = point.values[rows] + nudge * (np.arange(found.shape[1]) == value)
            fall = scores - curve.table(nudged, point.posterior.nodes)[1]
            found[rows, value, : curve.width] = np.einsum("rvkn,rkn->rv", fall, counts) / nudge
    return point.blocks + point.among_free((found + found.mT) / 2 - point.observed)


def _rule(mean: np.ndarray, moments: np.ndarray, points: int) -> tuple[np.ndarray, np.ndarray]:
    """A few abilities that stand for each posterior, and the weights that factor a covariance over them.

    They are Gauss-Hermite's points, reweighted for the posterior's skew and tails. Each factor is a
    function's coefficient on one of the polynomials that are orthonormal under those weights.
    """
    nodes, normal = (column[:, None] for column in hermegauss(points))
    sd = np.sqrt(moments[0])
    skew, tails = moments[1] / sd**3, moments[2] / sd**4 - 3
    shape = 1 + skew / 6 * hermeval(nodes, [0, 0, 0, 1]) + tails / 24 * hermeval(nodes, [0, 0, 0, 0, 1])
    weights = normal * np.maximum(shape, 0.01)
    weights /= weights.sum(axis=0)
    basis = [np.ones_like(weights)]
    for _ in range(points // 2):
        higher = nodes * basis[-1]
        higher -= sum((weights * higher * lower).sum(axis=0) * lower for lower in basis[-2:])
        basis.append(higher / np.sqrt((weights * higher**2).sum(axis=0)))
    return (mean + sd * basis[1]).astype(np.float32), (weights * np.array(basis[1:])).astype(np.float32)


def _clusters(answers: csr_array, group: np.ndarray) -> np.ndarray:
    """Cluster the items that one typical person answered, as a booklet's; its links to others go apart."""
    length = lengths(answers)
    rank = np.argsort(np.argsort(abs(length - np.median(length)), kind="stable"))
    leader = np.full(answers.shape[1], len(length))
    np.minimum.at(leader, answers.indices, per_answer(answers, rank))
    takers = np.zeros((answers.shape[1], group.max() + 1), bool)
    if group.any():
        takers[answers.indices, per_answer(answers, group)] = True
    _, cluster, sizes = np.unique(np.c_[leader, takers], axis=0, return_inverse=True, return_counts=True)
    return np.minimum(np.argsort(np.argsort(-sizes, kind="stable")), _CLUSTERS + 2 * group.max())[cluster]
