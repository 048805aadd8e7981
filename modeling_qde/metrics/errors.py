"""Error and agreement between predictions and labels."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from ..model.records import ALL


def correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Pearson's r, or NaN where one side is constant."""
    return float(np.corrcoef(a, b)[0, 1]) if np.ptp(a) > 0 and np.ptp(b) > 0 else math.nan


def rmse(errors: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def regression_metrics(predictions: ArrayLike, labels: ArrayLike) -> dict[str, float]:
    predicted, true = np.asarray(predictions, dtype=float), np.asarray(labels, dtype=float)
    return {
        "rmse": rmse(predicted - true),
        "mae": float(np.mean(np.abs(predicted - true))),
        "pearson": correlation(predicted, true),
        "spearman": correlation(rankdata(predicted), rankdata(true)),
    }


def stratum_rows(strata: Sequence[str]) -> dict[str, np.ndarray]:
    """The positions of each named L1's or group's rows, and of all rows under `ALL`."""
    names = np.asarray(strata)
    return {str(name): np.flatnonzero(names == name) for name in sorted(set(strata) - {""})} | {
        ALL: np.arange(len(names))
    }
