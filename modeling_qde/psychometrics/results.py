"""A calibration's result, as tables with the user's ids."""

import re
from dataclasses import dataclass

import pandas as pd

from ..files.answers.result import MAX_STEPS
from .design import MODEL_NAMES

OCCASIONAL_COLUMNS = (
    *("proportion_correct", "item_rest", "discrimination", "discrimination_se", "guessing", "guessing_se"),
    *(f"step_{step + 1}" for step in range(MAX_STEPS)),
    *("drift", "drift_se", "question", "choices", "key", "group", "count"),
)
"""The columns that only some results' tables have."""


@dataclass(frozen=True)
class Calibration:
    """Difficulties and abilities, in logits divided by `scaling`. Higher is harder, and abler.

    >>> from modeling_qde import calibrate
    >>> result = calibrate({"easy": [1, 1, 1, 0, 1, 0], "hard": [1, 0, 0, 0, 1, 0]})
    >>> result.items["proportion_correct"].round(2).tolist(), result.flagged("misfit").any()
    ([0.67, 0.33], np.False_)
    """

    items: pd.DataFrame
    """item_id, difficulty, se, responses, infit, outfit, scale, flags, proportion_correct, item_rest; and
    where there are any, discrimination, guessing, steps' thresholds, anchors' drift and questions' text."""
    abilities: pd.DataFrame
    """user_id, ability, se, responses, right, scale, flags, group: a row for each person in each block, or
    for each pattern, with its count."""
    scales: pd.DataFrame
    """scale, origin, items, people, ability_mean, ability_mean_se, ability_sd, log_likelihood, reliability
    and alpha: a row for each block."""
    groups: pd.DataFrame
    """scale, group, people, ability_mean, ability_mean_se, ability_sd, ability_sd_se."""
    options: pd.DataFrame
    """item_id, option, key, people, share, mean_ability, option_rest. Empty if no options were chosen."""
    curves: pd.DataFrame
    """item_id, ability, people, observed, fitted: the scores of items in doubt, in bands of ability."""
    information: pd.DataFrame
    """scale, ability, information: how much the test of an average person tells at each ability."""
    removed: pd.DataFrame
    """rule, rows, items: what each rule took out of the log."""
    people: int
    irt: str
    """The model that was fitted: rasch, 2pl or 3pl."""
    partial_credit: int
    """The number of answers with partial credit."""
    scaling: float
    stretch: float | None
    """The factor by which the priors' predictions were spread out; None without priors."""
    widening: float | None
    """The factor by which the priors' intervals were widened."""
    understood: tuple[str, ...]
    """How the files were read, in sentences."""
    warnings: tuple[str, ...]
    """Where the answers contradict the model or are too few for it, with the remedy. Read these first."""
    notes: tuple[str, ...]
    """What else a reader of the tables should know."""

    @property
    def unit(self) -> str:
        return "logits" if self.scaling == 1 else f"logits / {self.scaling:g}"

    def summary(self) -> str:
        """The warnings, and then what was calibrated and how precisely."""
        errors = self.items["se"][~self.flagged("anchor")]
        typical = f", and the typical standard error is {errors.median():.2f}" if len(errors) else ""
        done = (
            f"Calibrated {len(self.items):,} items from {self.items['responses'].sum():,} answers by "
            f"{self.people:,} people, with the {MODEL_NAMES[self.irt]} model. Difficulties are in "
            f"{self.unit}, higher is harder{typical}."
        )
        return " ".join([*self.warnings, done])

    def overview(self) -> pd.DataFrame:
        """The columns of `items` that a reader looks at first."""
        names = [
            "item_id",
            "difficulty",
            "se",
            "discrimination",
            "guessing",
            "responses",
            "proportion_correct",
        ]
        names += ["item_rest", "infit", "outfit", *["scale"] * (len(self.scales) > 1), "flags", "question"]
        return self.items[[name for name in names if name in self.items]]

    def flagged(self, flag: str) -> pd.Series:
        """Which items carry a flag, such as "misfit" or "check key"."""
        return self.items["flags"].str.contains(f"(?:^|; ){re.escape(flag)}")
