"""The baselines that read no text: the training labels' mean, overall and within each L1 or group."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np


def _cell(item: Any) -> str:
    # Labels on separate scales have separate origins, so a mean across scales would be too easy to beat.
    scale = getattr(item, "scale", None)
    return f"{item.stratum}\t{scale}" if scale else item.stratum


def fit_means(items: Sequence[Any]) -> dict[str, Any]:
    """The means, in a form that a config can store."""
    labels = defaultdict(list)
    for item in items:
        for cell in {item.stratum, _cell(item)}:
            labels[cell].append(item.label)
    return {
        "overall": fmean(item.label for item in items),
        "within": {c: fmean(own) for c, own in sorted(labels.items())},
    }


def group_means(means: dict[str, Any], items: Sequence[Any]) -> np.ndarray:
    """Each item's L1 or group mean, and the overall mean where that is not known."""
    within = means["within"]
    return np.array([within.get(_cell(item), within.get(item.stratum, means["overall"])) for item in items])
