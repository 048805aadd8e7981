"""The baselines that read no text: the training labels' mean, overall and within each L1 or group."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from ..model.items import Item

Means = dict[str, Any]  # `overall`, and `within` each cell


def _cell(item: Item) -> str:
    # Labels on separate scales have separate origins, so a mean across scales would be too easy to beat.
    return f"{item.stratum}\t{item.scale}" if item.scale else item.stratum


def labels_of(items: Sequence[Item]) -> np.ndarray:
    return np.array([item.label for item in items], dtype=float)


def fit_means(items: Sequence[Item]) -> Means:
    """The means, in a form that a config can store."""
    labels = defaultdict(list)
    for item, label in zip(items, labels_of(items), strict=True):
        for cell in {item.stratum, _cell(item)}:
            labels[cell].append(label)
    return {
        "overall": fmean(labels_of(items)),
        "within": {c: fmean(values) for c, values in sorted(labels.items())},
    }


def group_means(means: Means, items: Sequence[Item]) -> np.ndarray:
    """Each item's L1 or group mean, and the overall mean where that is not known."""
    within = means["within"]
    return np.array([within.get(_cell(item), within.get(item.stratum, means["overall"])) for item in items])
