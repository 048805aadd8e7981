"""The result of an evaluation, and what it means in plain words."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..files import Bank
from ..metrics.bootstrap import CONFIDENCE
from ..metrics.errors import ALL
from ..metrics.scores import MEAN_OF_L1S, UNSEEN, Scorer
from ..metrics.systems import MODEL, R2DE, RIVAL, System
from ..metrics.verdict import beyond_chance, judge
from ..model.errors import option
from ..model.intervals import MIN_ITEMS
from .weights import Weights


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """`verdict` says how good the model is, and `metrics` holds every figure.

    `seen` marks the rows that the model or its rival met in training. `weights` are the model's learned
    layer and task weights, where it has them.
    """

    bank: Bank
    systems: dict[str, System]
    seen: np.ndarray
    notes: list[str] = field(default_factory=list)
    weights: Weights = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Evaluation: {self.verdict}>"

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.bank.items)

    @property
    def _runs(self) -> dict[str, np.ndarray]:
        return {name: system.runs for name, system in self.systems.items()}

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self._scorer.table(self._runs, {UNSEEN: ~self.seen})

    def row(self, system: str = MODEL, part: str = ALL, subset: str = ALL) -> pd.Series:
        """One row of `metrics`, as in `result.row("R2DE", "history")["rmse"]`."""
        return self.metrics.set_index(["system", "part", "subset"]).loc[system, part, subset]

    @property
    def scale(self) -> str:
        return f"{self.bank.label_name} (higher is {self.bank.higher_is})"

    @cached_property
    def verdict(self) -> str:
        seen, rows = int(self.seen.sum()), len(self.seen)
        trained = "the training data" + (" of the model or its rival" if RIVAL in self.systems else "")
        if seen == rows:
            return (
                f"All {rows:,} rows were in {trained}, so these figures (RMSE {self.row()['rmse']:.3f}) "
                f"say nothing of new items. Evaluate on other items, or use {option('folds')}."
            )
        subset = UNSEEN if seen else ALL
        scores = {name: self.row(name, subset=subset) for name in self.systems}
        model = scores[MODEL]
        sentences = [
            f"{seen:,} of {rows:,} rows were in {trained}; this verdict is on the unseen rest."
            if seen
            else "",
            judge(self._scorer, self._runs, np.flatnonzero(~self.seen)).sentence(),
            f"A typical estimate is off by {model['mae']:.2f} on the scale of {self.scale}.",
            *(_against(name, scores[name]) for name in (R2DE, RIVAL) if name in scores),
        ]
        if not seen and MEAN_OF_L1S in set(self.metrics["part"]):
            sentences.append(f"The mean of the L1s' RMSEs is {self.row(part=MEAN_OF_L1S)['rmse']:.3f}.")
        if model["coverage"] >= 0:
            level = self.systems[MODEL].level
            intervals = f"{level * 100:g}% intervals" if level else "intervals"
            sentences.append(f"The model's {intervals} hold {model['coverage']:.0%} of the true values.")
        sentences += [
            f"The {name}'s predictions fall as the labels rise: check that they run the same way."
            for name, system in self.systems.items()
            if not system.states_direction and scores[name]["pearson_high"] < 0
        ]
        if model["items"] < MIN_ITEMS:
            sentences.append(f"It takes {MIN_ITEMS} items or more to judge a model.")
        return " ".join(filter(None, sentences))

    def remarks(self) -> list[str]:
        """What a reader of the figures should know beside the verdict."""
        lines = list(self.notes)
        if self.seen.any() and not self.seen.all():
            lines.append("Only the verdict and the figures for unseen items leave out the training rows.")
        for name, system in self.systems.items():
            lacking = np.isnan(system.runs[:, :, 1:]).any(axis=(0, 2))
            if lacking.any() and np.isfinite(system.runs[:, :, 1:]).any():
                lines.append(
                    f"Rows without an interval from the {name}, left out of its coverage: {lacking.sum():,}."
                )
        return lines

    def to_dict(self) -> dict[str, Any]:
        """Everything but the items and their predictions, in JSON's types. An undefined figure is None."""
        return {
            "verdict": self.verdict,
            "task": self.bank.task,
            "label": self.bank.label_name,
            "higher_is": self.bank.higher_is,
            "seen_rows": int(self.seen.sum()),
            "seeds": len(self.systems[MODEL].runs),
            "confidence": CONFIDENCE,
            "systems": {
                name: {"about": s.about, "interval_level": s.level} for name, s in self.systems.items()
            },
            "notes": self.remarks(),
            "metrics": json.loads(self.metrics.to_json(orient="records")),
            "weights": self.weights,
        }


def _against(name: str, other: pd.Series) -> str:
    subject = f"{'The rival' if name == RIVAL else name} (RMSE {other['rmse']:.3f})"
    if beyond_chance(other["rmse_gain_low"], other["items"]):
        return f"{subject} is worse: the model's error is {other['rmse_gain'] / other['rmse']:.0%} lower."
    if beyond_chance(-other["rmse_gain_high"], other["items"]):
        return f"{subject} is better than the model."
    return f"{subject} is not measurably different from the model."
