"""Comparing a log's own difficulties with anchors and predictions. Everything here is in logits."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

DRIFT, DRIFT_Z = 0.5, 2.58
"""An anchor has drifted when it is off by more than `DRIFT` logits and `DRIFT_Z` standard errors."""

# What is believed of a model before the pilot: its unit is about right, and so are its intervals.
_STRETCH_SD, _LOG_WIDENING_SD, _SHIFT_SD = 0.3, 0.5, 1.0


class Drift(NamedTuple):
    size: np.ndarray
    """How much harder each anchor is in this log than in the bank."""
    se: np.ndarray
    drifted: np.ndarray
    links: np.ndarray
    """The anchors that set the origin."""


class Link(NamedTuple):
    """Priors become `level + shift + stretch * (prediction - level)`, with errors times `widening`."""

    stretch: float
    stretch_se: float
    widening: float
    shift: np.ndarray
    shift_se: np.ndarray


def find_drift(gap: np.ndarray, se: np.ndarray) -> Drift:
    """Judge one block's anchors by the gaps between their free estimates and their values in the bank."""
    weights = 1 / (se**2 + 0.1**2)  # so that no anchor outvotes the rest, however many answered it
    limit = np.maximum(DRIFT, DRIFT_Z * se)
    links = abs(gap - np.quantile(gap, 0.5, weights=weights, method="inverted_cdf")) <= limit
    if 2 * links.sum() <= len(gap):  # no majority says which of them moved
        links[:] = True
    size = gap - np.average(gap[links], weights=weights[links])
    return Drift(size, se, (abs(size) > limit) | ~links, links)


def centred(values: np.ndarray, weights: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Each value less its block's weighted mean."""
    return values - np.bincount(block, weights * values)[block] / np.bincount(block, weights)[block]


def slope_interval(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, block: np.ndarray
) -> tuple[float, float]:
    """A 99% interval for the slope of y on x within blocks; unbounded if there are too few points.

    `weights` are the points' precisions; more scatter than they allow widens the interval.
    """
    x, y = centred(x, weights, block), centred(y, weights, block)
    freedom, leverage = len(x) - len(np.unique(block)) - 1, weights @ x**2
    if freedom < 1 or leverage < 1e-9:
        return -np.inf, np.inf
    slope = weights @ (x * y) / leverage
    margin = stdtrit(freedom, 0.995) * np.sqrt(max(weights @ (y - slope * x) ** 2 / freedom, 1) / leverage)
    return slope - margin, slope + margin


def fit_link(x: np.ndarray, sd: np.ndarray, y: np.ndarray, noise: np.ndarray, block: np.ndarray) -> Link:
    """Regress the pilot's estimates `y`, of variance `noise`, on predictions `x` with errors `sd`.

    Both are measured from the mean prediction of their block. Predictions are rightly less spread than
    difficulties, so matching the two spreads would stretch them too far; the slope of y on x does not.
    """

    def attempt(widening: float) -> tuple[float, Link]:
        weights = 1 / ((widening * sd) ** 2 + noise)
        across, up = centred(x, weights, block), centred(y, weights, block)
        precision = weights @ across**2 + _STRETCH_SD**-2
        stretch = (weights @ (across * up) + _STRETCH_SD**-2) / precision
        totals = np.bincount(block, weights) + _SHIFT_SD**-2
        # Minus twice the restricted log-likelihood, with the beliefs above.
        cost = weights @ (up - stretch * across) ** 2 - np.log(weights).sum() + np.log(totals).sum()
        cost += np.log(precision) + ((stretch - 1) / _STRETCH_SD) ** 2
        cost += (np.log(widening) / _LOG_WIDENING_SD) ** 2
        shift = np.bincount(block, weights * (y - stretch * x)) / totals
        return cost, Link(
            float(stretch), precision**-0.5, float(widening), shift[block], totals[block] ** -0.5
        )

    return min(map(attempt, np.geomspace(1, 100, 150)), key=lambda scored: scored[0])[1]
