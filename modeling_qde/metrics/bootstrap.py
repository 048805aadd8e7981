"""Metrics under bootstrap resamples of whole items.

A resample is a weight for each row, so that many are scored at once, and all systems on the same ones.
"""

import numpy as np

RESAMPLES = 1000
CONFIDENCE = 0.95
FEWEST_ITEMS = 10  # with fewer, a bootstrap interval is far too narrow


def resamples(count: int) -> np.ndarray:
    """How often each resample draws each of `count` things. The first line is the data as they are."""
    rng, drawn = np.random.default_rng(0), np.ones((1 + RESAMPLES, count), dtype=np.uint8)
    for line in drawn[1:]:
        line[:] = np.bincount(rng.integers(count, size=count), minlength=count)
    return drawn


def summarise(name: str, values: np.ndarray) -> dict[str, float]:
    """A metric and the ends of its percentile interval, from its value under each line of `resamples`."""
    found = np.sort(values[1:][np.isfinite(values[1:])])
    tail = int(len(found) * (1 - CONFIDENCE) / 2)
    low, high = (found[tail], found[-1 - tail]) if len(found) else (np.nan, np.nan)
    return {name: float(values[0]), f"{name}_low": float(low), f"{name}_high": float(high)}


def error_metrics(weights: np.ndarray, errors: np.ndarray) -> dict[str, np.ndarray]:
    return {"rmse": np.sqrt(_mean(weights, errors**2)), "mae": _mean(weights, np.abs(errors))}


def agreement_metrics(weights: np.ndarray, predicted: np.ndarray, true: np.ndarray) -> dict[str, np.ndarray]:
    """The correlations, and the slope of truth on prediction; NaN where they are not defined."""
    x, y = predicted - np.median(predicted), true - np.median(true)
    mean_x, mean_y = _mean(weights, x), _mean(weights, y)
    covariance = _mean(weights, x * y) - mean_x * mean_y
    variance_x, variance_y = _mean(weights, x * x) - mean_x**2, _mean(weights, y * y) - mean_y**2
    rank_x, rank_y = _centred_ranks(weights, predicted), _centred_ranks(weights, true)
    xx, xy, yy = (
        np.einsum("br,br,br->b", weights, a, b)
        for a, b in ((rank_x, rank_x), (rank_x, rank_y), (rank_y, rank_y))
    )
    # Ranks are exact, so they tell a constant from rounding error.
    variance_x, variance_y = np.where(xx > 0, variance_x, np.nan), np.where(yy > 0, variance_y, np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        return {
            "pearson": covariance / np.sqrt(variance_x * variance_y),
            "spearman": xy / np.sqrt(xx * yy),
            "slope": covariance / variance_x,
        }


def interval_metrics(
    weights: np.ndarray, lower: np.ndarray, upper: np.ndarray, true: np.ndarray
) -> dict[str, np.ndarray]:
    """Coverage and mean width, over the rows that have an interval."""
    given = np.isfinite(upper - lower)
    covered, weights = (lower <= true) & (true <= upper), weights[:, given]
    return {"coverage": _mean(weights, covered[given]), "width": _mean(weights, (upper - lower)[given])}


def _mean(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # a resample may miss a small group
        return weights @ values / weights.sum(1)


def _centred_ranks(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's rank in each resample, less the mean rank. Ties share one."""
    order = np.argsort(values)
    _, starts, codes = np.unique(values[order], return_index=True, return_inverse=True)
    tied = np.add.reduceat(weights.take(order, 1), starts, axis=1)
    up_to = tied.cumsum(1)
    return (up_to - (tied + up_to[:, -1:]) / 2).take(codes[np.argsort(order)], 1)
