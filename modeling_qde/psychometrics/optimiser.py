"""Climbing to the maximum: cheap quasi-Newton steps, until the full curvature confirms that it is reached."""

from collections import deque
from collections.abc import Callable

import numpy as np

from ..model.errors import InputError, option
from .curves import SLOPE
from .information import Information
from .objective import Point, diagonal, times

_CLOSE = 0.05
"""The maximum is reached when Newton's step is under this many standard errors for every value."""
_ROUNDS, _MEMORY, _LONGEST_STEP, _DAMPING = 40, 30, 1.0, 0.1


def maximise(point: Point) -> tuple[Point, np.ndarray, np.ndarray]:
    """The last point reached, the short step from it to the maximum, and the values' standard errors."""
    point = _climb(point, _CLOSE / 3)
    for _ in range(_ROUNDS):
        information = Information(point)
        step = point.beliefs.allowed(information.solve(point.gradient))
        se = np.sqrt(information.variances())
        if (abs(step) <= _CLOSE * np.minimum(se, 1) + 1e-6).all():
            return point, step, se
        start, point = point, _climb(point, _CLOSE / 2, 10, information.solve)
        if point.height < start.height + 1e-3 and np.vdot(point.gradient, step) < 1:
            return point, np.zeros_like(step), se  # what is left is flat
    raise InputError(
        "the calibration did not converge",
        remedy=f"fit a simpler model with {option('irt')}, or fix the spread with {option('ability_sd')}",
    )


def _climb(
    point: Point, close: float, most: int = 40, solve: Callable[[np.ndarray], np.ndarray] | None = None
) -> Point:
    """Take L-BFGS steps until they are under `close` standard errors.

    `solve` stands for the inverse curvature. Without it, a rough one is made at each point.
    """
    history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_MEMORY)
    for taken in range(most):
        inverse = np.linalg.inv(point.blocks + diagonal(np.full(point.values.shape, _DAMPING)))
        step = _direction(point, history, solve or _rough_solver(point, inverse))
        if taken and (step**2 <= close**2 * np.diagonal(inverse, axis1=1, axis2=2)).all():
            break
        if (reached := _advance(point, step)) is None:
            if not history:
                break
            history.clear()
            continue
        move, change = reached.values - point.values, point.gradient - reached.gradient
        if (bend := np.vdot(move, change)) > 0:
            history.append((move / np.sqrt(bend), change / np.sqrt(bend)))
        point = reached
    return point


def _rough_solver(point: Point, inverse: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Take each row alone, as the EM algorithm does, and add the two moves at which that is slowest.

    The whole scale can shift and stretch against no more than what cannot follow it, and the priors.
    """
    moves, followed = point.following()
    followed = np.stack([point.beliefs.allowed(followed[..., move]) for move in range(2)], axis=2)
    followed[..., 1] *= point.free[: point.likelihood.answers.shape[1], SLOPE].any()  # or nothing can stretch
    left = moves - followed
    resistance = left.mT @ point.observed @ left + followed.mT * point.prior_precision[:, None] @ followed
    together = followed @ np.linalg.inv(resistance.sum(axis=0) + np.eye(2))
    return lambda gradient: times(inverse, gradient) + together @ np.tensordot(gradient, followed)


def _direction(
    point: Point, history: deque[tuple[np.ndarray, np.ndarray]], solve: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    vector, shares = point.gradient.copy(), []
    for move, change in reversed(history):
        shares.append(np.vdot(move, vector))
        vector -= shares[-1] * change
    vector = point.beliefs.allowed(solve(vector))
    for (move, change), share in zip(history, reversed(shares), strict=True):
        vector += (share - np.vdot(change, vector)) * move
    return vector * point.free


def _advance(point: Point, step: np.ndarray) -> Point | None:
    """A higher point along `step`, if there is one."""
    # Each row is held back alone where that still climbs, so that one wild item does not slow the rest.
    excess = np.maximum(abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
    short = point.beliefs.allowed(step / excess)
    step = short if np.vdot(short, point.gradient) > 0 else step / excess.max()
    for _ in range(6):
        reached = point.moved(step)
        # Near the top, a rise is lost in the rounding of a sum over all answers, but shows in the slopes.
        rise = np.vdot(step, point.gradient + reached.gradient) / 2
        rounding = 1e-3 + 2e-6 * abs(point.height)
        if reached.height - point.height > (-rounding if rise > 0 else rounding):
            return reached
        step = step / 3
    return None
