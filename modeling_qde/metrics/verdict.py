"""Whether a model beats a baseline, in the words that training and evaluation both use."""

import numpy as np

from ..model.intervals import MIN_ITEMS
from .bootstrap import error_metrics, resamples, summarise


def beats(errors: np.ndarray, baseline_errors: np.ndarray, groups: np.ndarray) -> bool:
    """Whether the RMSE is below the baseline's by more than chance. `groups` joins the rows of one item."""
    gains = [
        error_metrics(weights, baseline_errors)["rmse"] - error_metrics(weights, errors)["rmse"]
        for weights in resamples(groups)
    ]
    items = len(np.unique(groups))
    return beyond_chance(summarise(np.concatenate(gains), items)[1], items)


def beyond_chance(least_gain: float, items: int) -> bool:
    """`least_gain` is the lower end of a gain's bootstrap interval."""
    return bool(items >= MIN_ITEMS and least_gain > 0)


def against_baseline(baseline: str, rmse: float, baseline_rmse: float, measurable: bool, items: str) -> str:
    figures = f"RMSE {rmse:.3f} against {baseline_rmse:.3f} on {items}"
    if rmse >= baseline_rmse:
        return f"The model is no better than {baseline}: {figures}. Do not rely on it."
    if measurable:
        return f"The model's error is {1 - rmse / baseline_rmse:.0%} below that of {baseline}: {figures}."
    return f"The model is not measurably better than {baseline}: {figures}, which could be chance."
