"""What the estimator maximises: the likelihood, and what is believed of the values beforehand."""

from typing import NamedTuple

import numpy as np

from .curves import LOCATION, SLOPE
from .likelihood import Likelihood, derivatives


class Beliefs(NamedTuple):
    """Each array but `constraints` has an entry for each value. Priors are normal."""

    centre: np.ndarray
    precision: np.ndarray
    """Zero for no prior, and infinite for a value that is fixed."""
    tilt: np.ndarray
    """A slope that is added to the log-likelihood."""
    lowest: np.ndarray
    highest: np.ndarray
    constraints: np.ndarray
    """The directions, of length one, in which the scale's zero and its unit hold the values; or zeros."""

    def allowed(self, step: np.ndarray) -> np.ndarray:
        """The part of a step that keeps the constraints."""
        return step - np.tensordot(np.tensordot(self.constraints, step), self.constraints, 1)


class Point:
    """The objective at some values."""

    def __init__(self, likelihood: Likelihood, beliefs: Beliefs, values: np.ndarray) -> None:
        self.likelihood, self.beliefs, self.values = likelihood, beliefs, values
        self.posterior = likelihood(values)
        self.score, information = derivatives(self.posterior.tables, values.shape)
        fixed = np.isinf(beliefs.precision)
        gap = values - beliefs.centre
        precision = np.where(fixed, 0, beliefs.precision)
        self.height = self.posterior.log_likelihood + (beliefs.tilt * values - precision * gap**2 / 2).sum()
        gradient = self.score + beliefs.tilt - precision * gap
        self.free = ~fixed & np.where(gradient > 0, values < beliefs.highest, values > beliefs.lowest)
        self.gradient = beliefs.allowed(gradient * self.free)
        self.observed = information
        """Each row's information from the answers alone, were the abilities known."""
        self.prior_precision = precision
        # A fixed value gets a precision of one, unrelated to the rest, so that every block has an inverse.
        self.blocks = self.among_free(information) + diagonal(np.where(self.free, precision + 1e-4, 1))

    def among_free(self, blocks: np.ndarray) -> np.ndarray:
        return blocks * (self.free[:, None] & self.free[:, :, None])

    def following(self) -> tuple[np.ndarray, np.ndarray]:
        """How each value would move if all abilities shifted, and if they stretched; and how far it can."""
        moves, location = np.zeros((*self.values.shape, 2)), self.values[:, LOCATION]
        moves[:, LOCATION, 0], moves[:, LOCATION, 1], moves[:, SLOPE, 1] = 1, location - location.mean(), -1
        return moves, np.linalg.solve(self.blocks, self.among_free(self.observed) @ moves)

    def moved(self, step: np.ndarray) -> "Point":
        values = np.clip(self.values + step, self.beliefs.lowest, self.beliefs.highest)
        return Point(self.likelihood, self.beliefs, np.where(self.free, values, self.values))


def diagonal(rows: np.ndarray) -> np.ndarray:
    """A diagonal block for each row."""
    return rows[:, None] * np.eye(rows.shape[1])


def times(blocks: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each block times its row."""
    return np.einsum("rpq,rq->rp", blocks, rows)
