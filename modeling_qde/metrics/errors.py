"""Error and agreement between predictions and labels."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..model.records import ALL
from .bootstrap import agreement_metrics, error_metrics


def rmse(errors: ArrayLike) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def regression_metrics(predictions: ArrayLike, labels: ArrayLike) -> dict[str, float]:
    predicted, true = np.asarray(predictions, dtype=float), np.asarray(labels, dtype=float)
    once = np.ones((1, len(true)))
    found = error_metrics(once, predicted - true) | agreement_metrics(once, predicted, true)
    return {name: float(found[name][0]) for name in ("rmse", "mae", "pearson", "spearman")}


def stratum_rows(strata: Sequence[str]) -> dict[str, np.ndarray]:
    """The positions of each named L1's or group's rows, and of all rows under `ALL`."""
    rows = defaultdict(list)
    for row, name in enumerate(strata):
        rows[name].append(row)
    return {name: np.array(rows[name]) for name in sorted(rows) if name} | {ALL: np.arange(len(strata))}
