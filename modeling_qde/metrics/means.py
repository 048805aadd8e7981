"""The baselines that read no text: the training labels' mean, overall and within each L1 or group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..model.items import Item

Means = dict[str, Any]  # `overall`; and each cell's, as it is (`within`) and `shrunk`


def labels_of(items: Sequence[Item]) -> np.ndarray:
    return np.array([item.label for item in items], dtype=float)


def fit_means(items: Sequence[Item]) -> Means:
    """The means, in a form that a config can store."""
    labels = pd.Series(labels_of(items))
    within: dict[str, float] = {}
    shrunk: dict[str, float] = {}
    expected = pd.Series(labels.mean(), labels.index)
    for cells in (np.array([item.stratum for item in items]), np.array([_cell(item) for item in items])):
        expected += _shrunken_means(labels - expected, cells)
        within = labels.groupby(cells).mean().to_dict() | within
        shrunk = expected.groupby(cells).first().to_dict() | shrunk
    return {"overall": float(labels.mean()), "within": within, "shrunk": shrunk}


def group_means(means: Means, items: Sequence[Item], kind: str = "within") -> np.ndarray:
    """Each item's L1 or group mean, and the overall mean where that is not known."""
    known = means[kind]
    return np.array([known.get(_cell(item), known.get(item.stratum, means["overall"])) for item in items])


def _cell(item: Item) -> str:
    # Labels on separate scales have separate origins, so a mean across scales would be too easy to beat.
    return f"{item.stratum}\t{item.scale}" if item.scale else item.stratum


def _shrunken_means(values: pd.Series, cells: np.ndarray) -> pd.Series:
    """Each row's cell mean, drawn towards zero by as much of it as chance explains (empirical Bayes)."""
    grouped = values.groupby(cells)
    means, sizes, spare = grouped.transform("mean"), grouped.transform("size"), len(values) - grouped.ngroups
    if not spare:
        return 0 * means
    noise = np.square(values - means).sum() / spare
    signal = (np.square(means) - noise / sizes).mean()
    return means * signal / (signal + noise / sizes) if signal > 0 else 0 * means
