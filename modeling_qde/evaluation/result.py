"""The result of an evaluation, and what it means in plain words."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..files import Bank
from ..metrics.bootstrap import CONFIDENCE
from ..metrics.errors import ALL
from ..metrics.scales import scale_name
from ..metrics.scores import CLONES, MEAN_OF_L1S, UNSEEN, Scorer
from ..metrics.systems import MODEL, R2DE, RIVAL, System
from ..metrics.verdict import beyond_chance, judge, what_text_adds
from ..model.errors import InputError, option
from .weights import Weights


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """`verdict` says how good the model is, and `metrics` holds every figure.

    `seen` marks the rows that the model or its rival met in training, and `kin` the others that are of a
    training item's family. `weights` are the model's learned layer and task weights, and `inputs` its
    held-out RMSE by what it reads, where it has them.
    """

    bank: Bank
    systems: dict[str, System]
    seen: np.ndarray
    kin: np.ndarray
    notes: list[str] = field(default_factory=list)
    weights: Weights = field(default_factory=dict)
    inputs: dict[str, float] = field(default_factory=dict)
    rows_without_estimate: int = 0

    def without_blanks(self) -> Self:
        """The result for the rows that every system estimated, so that all are scored on the same ones."""
        kept = np.all([np.isfinite(runs[..., 0]).all(0) for runs in self._runs.values()], 0)
        if not kept.any():
            raise InputError(
                f"no item of {self.bank.table.name} got an estimate, so there is nothing to score",
                remedy="the column note of their predictions says why",
            )
        return replace(
            self,
            bank=replace(self.bank, items=[self.bank.items[row] for row in np.flatnonzero(kept)]),
            systems={
                name: replace(system, runs=system.runs[:, kept]) for name, system in self.systems.items()
            },
            seen=self.seen[kept],
            kin=self.kin[kept],
            rows_without_estimate=int((~kept).sum()),
        )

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
        return self._scorer.table(self._runs, {UNSEEN: ~self.seen & ~self.kin, CLONES: self.kin})

    def row(self, system: str = MODEL, part: str = ALL, subset: str = ALL) -> pd.Series:
        """One row of `metrics`.

        Args:
            system: "model", "rival" or a baseline.
            part: An L1, a group, or a kind of item.
            subset: Which items, as in the column of that name.

        >>> result.row("R2DE", "history")["rmse"]
        """
        return self.metrics.set_index(["system", "part", "subset"]).loc[system, part, subset]

    @property
    def scale(self) -> str:
        return scale_name(self.bank.label_name, self.bank.higher_is)

    @cached_property
    def verdict(self) -> str:
        details = () if self.seen.all() else self._details()
        return " ".join(filter(None, (self.headline, *details)))

    @property
    def _judged(self) -> tuple[str, np.ndarray]:
        """The subset that the verdict is on, and its rows: the new items or, failing those, the clones."""
        new = ~self.seen & ~self.kin
        subset, chosen = (UNSEEN, new) if new.any() else (CLONES, self.kin)
        return ALL if chosen.all() else subset, np.flatnonzero(chosen)

    @property
    def headline(self) -> str:
        """The verdict's start: which rows count, and the model against the mean."""
        seen, kin, rows = int(self.seen.sum()), int(self.kin.sum()), len(self.seen)
        or_rival, blank = " or its rival" * (RIVAL in self.systems), self.rows_without_estimate
        text = f"{blank:,} of {blank + rows:,} rows got no estimate from the model{or_rival}" * bool(blank)
        text += ", and are left out of every figure. " * bool(blank)
        trained = "the training data" + (or_rival and f" of the model{or_rival}")
        if seen == rows:
            return text + (
                f"All {rows:,} rows were in {trained}, so these figures (RMSE {self.row()['rmse']:.3f}) "
                f"say nothing of new items. Evaluate on other items, or use {option('folds')}."
            )
        counts = {f"were in {trained}": seen, "are of a training item's family": kin}
        only_kin = seen + kin == rows
        if met := " and ".join(
            f"{count:,} of {rows:,} rows {what}" for what, count in counts.items() if count
        ):
            text += met + (". " if only_kin else "; this verdict is on the unseen rest. ")
        found = judge(self._scorer, self._runs, self._judged[1])
        return text + found._replace(within_families=found.within_families or only_kin).sentence()

    def _details(self) -> Iterator[str]:
        subset = self._judged[0]
        scores = {name: self.row(name, subset=subset) for name in self.systems}
        model, level = scores[MODEL], self.systems[MODEL].level
        yield f"A typical estimate is off by {model['mae']:.2f} on the scale of {self.scale}."
        yield from (_against(name, scores[name]) for name in (R2DE, RIVAL) if name in scores)
        yield what_text_adds(self.inputs)
        if subset == ALL and MEAN_OF_L1S in set(self.metrics["part"]):
            yield f"The mean of the L1s' RMSEs is {self.row(part=MEAN_OF_L1S)['rmse']:.3f}."
        if model["coverage"] >= 0:
            intervals = f"{level * 100:g}% intervals" if level else "intervals"
            lacking = self._without_interval(MODEL)
            yield f"The model's {intervals} hold {model['coverage']:.0%} of the true values" + (
                f", in the rows that have one; {lacking:,} of {len(self.seen):,} have none."
                if lacking
                else "."
            )
        elif level:
            yield "The model gave no intervals."
        for name, system in self.systems.items():
            if not system.states_direction and scores[name]["pearson_high"] < 0:
                yield f"The {name}'s predictions fall as the labels rise: check that they run the same way."

    def _without_interval(self, name: str) -> int:
        return int(np.isnan(self.systems[name].runs[:, :, 1:]).any(axis=(0, 2)).sum())

    def remarks(self) -> list[str]:
        """What a reader of the figures should know beside the verdict."""
        lines = list(self.notes)
        if UNSEEN in set(self.metrics["subset"]):
            lines.append(
                "Only the verdict and the figures for unseen items leave out training items and their kin."
            )
        for name in self.systems:
            if 0 < (lacking := self._without_interval(name)) < len(self.seen):
                lines.append(
                    f"Rows without an interval from the {name}, left out of its coverage: {lacking:,}."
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
            "clone_rows": int(self.kin.sum()),
            "rows_without_estimate": self.rows_without_estimate,
            "seeds": len(self.systems[MODEL].runs),
            "confidence": CONFIDENCE,
            "systems": {
                name: {"about": s.about, "interval_level": s.level} for name, s in self.systems.items()
            },
            "notes": self.remarks(),
            "metrics": json.loads(self.metrics.to_json(orient="records")),
            "weights": self.weights,
            "held_out_rmse_by_input": self.inputs,
        }


def _against(name: str, other: pd.Series) -> str:
    subject = f"{'The rival' if name == RIVAL else name} (RMSE {other['rmse']:.3f})"
    if beyond_chance(other["rmse_gain_low"], other["families"]):
        return f"{subject} is worse: the model's error is {other['rmse_gain'] / other['rmse']:.0%} lower."
    if beyond_chance(-other["rmse_gain_high"], other["families"]):
        return f"{subject} is better than the model."
    return f"{subject} is not measurably different from the model."
