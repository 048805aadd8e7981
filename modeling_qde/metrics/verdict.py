"""Whether a model beats the mean: one test and one sentence for training, evaluation and experiments."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..model.intervals import MIN_ITEMS
from .bootstrap import summarise
from .scores import Scorer
from .systems import MODEL, STRATUM_MEAN, ZERO_R, mean_name


class Verdict(NamedTuple):
    """A model against the best of the means, `system`, which `baseline` names in words."""

    rmse: float
    baseline_rmse: float
    beats_baseline: bool
    items: int
    system: str = STRATUM_MEAN  # a record of format 1 has neither
    baseline: str = "the mean"

    def sentence(self, noun: str = "item") -> str:
        counted = f"{self.items:,} {noun}{'s' * (self.items != 1)}"
        figures = f"RMSE {self.rmse:.3f} against {self.baseline_rmse:.3f} on {counted}"
        if self.rmse >= self.baseline_rmse:
            return f"The model is no better than {self.baseline}: {figures}. Do not rely on it."
        if self.beats_baseline:
            gain = 1 - self.rmse / self.baseline_rmse
            return f"The model's error is {gain:.0%} below that of {self.baseline}: {figures}."
        return f"The model is not measurably better than {self.baseline}: {figures}, which could be chance."


def judge(scorer: Scorer, runs: Mapping[str, np.ndarray], rows: np.ndarray) -> Verdict:
    """The verdict on `runs[MODEL]` in `rows`, against the means among `runs`."""
    model = scorer.measure(runs[MODEL], rows)["rmse"].mean(0)
    means = {n: scorer.measure(runs[n], rows)["rmse"].mean(0) for n in (STRATUM_MEAN, ZERO_R) if n in runs}
    best, count = min(means, key=lambda name: means[name][0]), scorer.count(rows)
    beats = beyond_chance(summarise("gain", means[best] - model)["gain_low"], count)
    return Verdict(float(model[0]), float(means[best][0]), beats, count, best, mean_name(best, scorer.items))


def beyond_chance(least_gain: float, items: int) -> bool:
    """`least_gain` is the lower end of a gain's bootstrap interval."""
    return bool(items >= MIN_ITEMS and least_gain > 0)
