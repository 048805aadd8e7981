"""Whether a model beats the mean: one test and one sentence for training, evaluation and experiments."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from ..files.splits import ALONE
from ..model.errors import option
from ..model.intervals import MIN_ITEMS
from ..model.records import ALL, HELD_OUT, Run
from .bootstrap import summarise
from .scores import Scorer
from .systems import MEANS, MODEL, SHRUNK_MEAN, STRATUM_MEAN, ZERO_R, mean_name

LEAST_GAIN = 0.01
_INPUTS = {"covariates", "text"}


class Verdict(NamedTuple):
    """A model against the best of the means, `system`, which `baseline` names in words."""

    rmse: float
    baseline_rmse: float
    beats_baseline: bool
    items: int
    # A record of format 1 has none of these.
    families: int | None = None
    within_families: bool = False
    system: str = STRATUM_MEAN
    baseline: str = "the mean"

    @classmethod
    def recorded(cls, run: Run) -> Self:
        scores = run.results[HELD_OUT][ALL]
        return cls(**{name: scores[name] for name in cls._fields if name in scores})

    @property
    def has_clones(self) -> bool:
        return self.within_families or (self.families or self.items) < self.items

    def sentence(self, noun: str = "item") -> str:
        families = self.families or self.items
        counted = f"{self.items:,} {noun}{'s' * (self.items != 1)}"
        if families < self.items:
            counted += f" in {families:,} famil{'y' if families == 1 else 'ies'}"
        figures = f"RMSE {self.rmse:.3f} against {self.baseline_rmse:.3f} on {counted}"
        if self.rmse >= self.baseline_rmse:
            text = f"The model is no better than {self.baseline}: {figures}. Do not rely on it."
        elif self.beats_baseline:
            gain = 1 - self.rmse / self.baseline_rmse
            text = f"The model's error is {gain:.0%} below that of {self.baseline}: {figures}."
        else:
            text = (
                f"The model is not measurably better than {self.baseline}: {figures}, which could be chance."
            )
        if self.within_families:
            text = f"For more clones of the same families only, not for new ones: t{text[1:]}"
        if self.items < MIN_ITEMS:
            text += f" It takes {MIN_ITEMS} items or more to judge a model."
        elif families < MIN_ITEMS:
            text += (
                f" It takes {MIN_ITEMS} families or more to judge a model; "
                f"if your new items will be more clones, use {option('within_families', True)}."
            )
        return text


def judge(scorer: Scorer, runs: Mapping[str, np.ndarray], rows: np.ndarray) -> Verdict:
    """The verdict on `runs[MODEL]` in `rows`. A gain must hold against each of the means among `runs`."""

    def errors(predicted: np.ndarray) -> np.ndarray:
        return scorer.measure(predicted, rows)["rmse"].mean(0)

    model, means = errors(runs[MODEL]), {name: errors(runs[name]) for name in MEANS if name in runs}
    # Each fold's mean leans away from that fold's labels, so a plain constant would beat it.
    constant = errors(np.broadcast_to(runs[ZERO_R][:, rows].mean(1, keepdims=True), runs[ZERO_R].shape))
    items, families = scorer.count(rows)
    beats = all(
        mean[0] * (1 - LEAST_GAIN) > model[0] and beyond_chance(summarise("", mean - model)["_low"], families)
        for mean in (*means.values(), constant)
    )
    # Of two means that do about as well, the plainer is named.
    best = min(means, key=lambda name: means[name][0] * (1 + LEAST_GAIN / 2 * (name == SHRUNK_MEAN)))
    figures = float(model[0]), float(means[best][0])
    within = scorer.items[0].family == ALONE
    return Verdict(*figures, beats, items, families, within, best, mean_name(best, scorer.items))


def beyond_chance(least_gain: float, families: int) -> bool:
    """`least_gain` is the lower end of a gain's bootstrap interval."""
    return bool(families >= MIN_ITEMS and least_gain > 0)


def errors_by_input(run: Run) -> dict[str, float]:
    """The held-out RMSE with each kind of input alone and with both; nothing without covariates."""
    if HELD_OUT not in run.results or not run.rmse_alone.keys() >= _INPUTS:
        return {}
    return {name: run.rmse_alone[name] for name in sorted(_INPUTS)} | {
        "both": run.results[HELD_OUT][ALL]["rmse"]
    }


def what_text_adds(errors: Mapping[str, float]) -> str:
    """`errors_by_input` in words."""
    if not errors:
        return ""
    return (
        f"On items held out in training, the RMSE was {errors['covariates']:.3f} with the covariates alone, "
        f"{errors['text']:.3f} with the text alone and {errors['both']:.3f} with both."
    )
