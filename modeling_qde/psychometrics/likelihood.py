"""The Rasch model's marginal likelihood, with a normal distribution of abilities.

A person's likelihood depends on their items only through the sum of log(1 + exp(ability - difficulty)).
That curve is smooth however many items there are, so it is summed as a few Chebyshev coefficients, in one
sparse product. Only then is it laid on a grid, as fine as that person's posterior is narrow.
"""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from scipy.sparse import csr_array
from scipy.special import expit

from .answers import scores, with_values

_PEOPLE_AT_ONCE = 2048


@dataclass(frozen=True)
class Posterior:
    """What the answers say at one value of the parameters."""

    log_likelihood: float
    expected: np.ndarray
    """Each item's expected number of right answers."""
    moments: np.ndarray
    """Four rows: the mean of each person's (ability - group mean) to the powers 1 to 4."""

    @property
    def variance(self) -> np.ndarray:
        return np.maximum(self.moments[1] - self.moments[0] ** 2, 1e-12)


class Likelihood:
    """The likelihood of one matrix of answers, as a function of difficulties, ability mean and spread."""

    def __init__(self, answers: csr_array) -> None:
        self.seen = with_values(answers, np.ones(answers.nnz))
        self.lengths, self.person_scores = scores(answers)
        self.responses, self.item_scores = scores(answers.T)
        by_length = np.argsort(self.lengths, kind="stable")
        self.batches = np.split(by_length, range(_PEOPLE_AT_ONCE, len(by_length), _PEOPLE_AT_ONCE))

    def __call__(self, difficulty: np.ndarray, mean: float, sd: float) -> Posterior:
        # A long test can carry a person far outside a narrow group.
        reach = max(6.5 * sd, min(sd**2 * self.lengths.max(), 6.0))
        degree = int(3.5 * reach) + 5
        nodes = chebpts1(degree + 1)
        to_coefficients = np.linalg.inv(chebvander(nodes, degree)).T
        relative = difficulty - mean
        logits = reach * nodes - relative[:, None]
        curves = self.seen @ (np.logaddexp(0, logits) @ to_coefficients)

        total = -self.item_scores @ relative
        moments = np.empty((4, len(curves)))
        for people in self.batches:
            # Equal steps near the narrowest possible posterior's width integrate to about six digits.
            step = min(1.2 / np.sqrt(self.lengths[people[-1]] / 4 + sd**-2), 0.8)
            grid, step = np.linspace(-reach, reach, int(2 * reach / step) + 2, retstep=True)
            basis = chebvander(grid / reach, degree)
            weights = self.person_scores[people, None] * grid - curves[people] @ basis.T
            weights -= (grid / sd) ** 2 / 2
            peak = weights.max(axis=1, keepdims=True)
            np.exp(np.maximum(weights - peak, -60, out=weights), out=weights)
            mass = weights.sum(axis=1, keepdims=True)
            weights /= mass
            total += (peak + np.log(mass * step / (sd * np.sqrt(2 * np.pi)))).sum()
            moments[:, people] = (weights @ grid[:, None] ** np.arange(1, 5)).T
            curves[people] = weights @ basis
        expected = ((self.seen.T @ curves) * (expit(logits) @ to_coefficients)).sum(axis=1)
        return Posterior(float(total), expected, moments)
