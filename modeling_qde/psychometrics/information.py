"""The curvature of the marginal likelihood, for Newton steps and standard errors.

With abilities integrated out, the information about difficulties is `diagonal - W' V W`: W holds each
answer's variance and V each person's posterior variance. It is never formed. The group's mean is a last
column, like an item that everyone answered; its spread is profiled out separately.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, cg

from .answers import per_answer, with_values
from .likelihood import Posterior

_CLUSTERS = 256
_PEOPLE_AT_ONCE = 8192


def chances(answers: csr_array, difficulty: np.ndarray, ability: np.ndarray) -> np.ndarray:
    """The probability that each answer is right, in single precision."""
    odds = per_answer(answers, -ability.astype(np.float32))
    odds += difficulty.astype(np.float32)[answers.indices]
    np.exp(np.clip(odds, -15, 15, out=odds), out=odds)
    odds += 1
    return np.reciprocal(odds, out=odds)


class Information:
    """The information matrix at `values`: the difficulties, the group's mean and the log of its spread.

    `precision` is each value's prior precision: zero for none, and infinite for a value that is fixed.
    """

    def __init__(
        self, answers: csr_array, values: np.ndarray, precision: np.ndarray, posterior: Posterior
    ) -> None:
        difficulty, mean, tightness = values[:-2], values[-2], np.exp(-2 * values[-1])
        first, second, third, fourth = posterior.moments
        width = np.sqrt(posterior.variance)
        # Two points average an answer's variance over the posterior, and give its slope.
        below, above = (chances(answers, difficulty, mean + first + side * width) for side in (-1, 1))
        below *= 1 - below
        above *= 1 - above
        self.weights = with_values(answers, ((above + below) / 2).astype(float))
        self.tightness = tightness
        self.person_variance = 1 / (self.weights @ np.ones(len(difficulty)) + tightness)
        self.observed = self._gather(np.ones(len(first)))
        self.free = np.isfinite(precision[:-1])
        self.diagonal = self.observed + np.where(self.free, precision[:-1], 0)

        self.coupling = np.zeros(len(self.free))
        self.spread_variance = 0.0
        if np.isfinite(precision[-1]):
            cross = -tightness * self._gather(third - first * second)
            cross[:-1] -= tightness * (with_values(answers, above - below).T @ (width**3 / 2))
            cross[-1] += 2 * tightness * first.sum()
            self.coupling = self._solve(cross)
            curvature = (2 * tightness * second - tightness**2 * (fourth - second**2)).sum()
            # Far from the maximum the observed curvature can be negative; the expected one cannot.
            expected = 2 * ((1 - tightness * self.person_variance) ** 2).sum()
            self.spread_variance = 1 / (max(curvature - cross @ self.coupling, expected / 50) + precision[-1])

    def _gather(self, by_person: np.ndarray) -> np.ndarray:
        return np.append(self.weights.T @ by_person, self.tightness * by_person.sum())

    def _times(self, vector: np.ndarray) -> np.ndarray:
        moved = self.person_variance * (self.weights @ vector[:-1] + self.tightness * vector[-1])
        return self.free * (self.diagonal * vector - self._gather(moved))

    def _solve(self, vector: np.ndarray) -> np.ndarray:
        shape = (len(vector), len(vector))
        matrix = LinearOperator(shape, self._times, dtype=float)
        scaling = LinearOperator(shape, lambda residual: residual / self.diagonal, dtype=float)
        return cg(matrix, self.free * vector, rtol=1e-3, maxiter=500, M=scaling)[0]

    def step(self, gradient: np.ndarray, hold_spread: bool = False) -> np.ndarray:
        """Newton's step."""
        slope = 0 if hold_spread else gradient[-1] - self.coupling @ gradient[:-1]
        spread = np.clip(slope * self.spread_variance, -0.5, 0.5)
        return np.append(self._solve(gradient[:-1]) - self.coupling * spread, spread)

    def variances(self) -> np.ndarray:
        """The diagonal of the inverse, for the difficulties and the mean.

        Errors that items share, the origin's above all, come from an exact inverse over clusters of items.
        Each item's own error within its cluster is added to that. Small banks have a cluster per item.
        """
        cluster = self._clusters()
        size = cluster[-1] + 1
        # How far a value follows its cluster: fully without a prior, not at all when it is fixed.
        share = self.free * self.observed / self.diagonal
        members = csr_array((share[:-1], (np.arange(len(share) - 1), cluster[:-1])), (len(share) - 1, size))
        totals = np.bincount(cluster, share**2 * self.diagonal)
        totals[totals == 0] = 1
        coarse = np.diag(totals)
        for start in range(0, len(self.person_variance), _PEOPLE_AT_ONCE):
            people = slice(start, start + _PEOPLE_AT_ONCE)
            loads = (self.weights[people] @ members).toarray()
            loads[:, -1] = self.tightness * share[-1]
            loads *= np.sqrt(self.person_variance[people, None])
            coarse -= loads.T @ loads
        shared = share**2 * np.diag(np.linalg.inv(coarse))[cluster]
        alone = self.diagonal.copy()
        alone[:-1] -= with_values(self.weights, self.weights.data**2).T @ self.person_variance
        within = self.free * (1 - share**2 * self.diagonal / totals[cluster]) / alone
        return shared + within + self.coupling**2 * self.spread_variance

    def _clusters(self) -> np.ndarray:
        """Group the items that one typical person answered, as a booklet's are. The mean stands alone."""
        people, items = self.weights.shape
        if items <= _CLUSTERS:
            return np.arange(items + 1)
        lengths = np.diff(self.weights.indptr)
        rank = np.argsort(np.argsort(abs(lengths - np.median(lengths)), kind="stable"))
        leader = np.full(items, people)
        np.minimum.at(leader, self.weights.indices, per_answer(self.weights, rank))
        _, cluster, sizes = np.unique(leader, return_inverse=True, return_counts=True)
        cluster = np.minimum(np.argsort(np.argsort(-sizes, kind="stable")), _CLUSTERS - 1)[cluster]
        return np.append(cluster, cluster.max() + 1)
