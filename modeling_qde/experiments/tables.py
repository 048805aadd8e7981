"""A grid's results as tables, with paired bootstrap intervals."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..evaluation.weights import Weights
from ..metrics.bootstrap import summarise
from ..metrics.errors import ALL, regression_metrics
from ..metrics.scores import EXTREME, Scorer
from ..metrics.systems import MODEL
from ..metrics.verdict import judge
from .grid import Cell
from .partition import Partition

Row = dict[str, Any]


class Outcome(NamedTuple):
    """What one cell predicted, for each seed and scored item. `weights` has each run's."""

    runs: np.ndarray
    pos_hits: np.ndarray  # NaN without a POS head or a POS label
    held_out_rmse: float
    weights: list[Weights]


@dataclass
class Comparison:
    """The outcomes on one dataset, scored on the same resamples of its items."""

    data: Partition
    cells: list[Cell]
    outcomes: list[Outcome]
    baselines: Mapping[str, np.ndarray]

    def __post_init__(self) -> None:
        self.scorer = Scorer(self.data.scored.items)

    def rmse(self, outcome: Outcome, rows: np.ndarray) -> np.ndarray:
        return self.scorer.measure(outcome.runs, rows)["rmse"]

    def results(self) -> Iterator[Row]:
        """A row for each part of the items and each system. `change` is its RMSE less the first cell's."""
        parts, extreme = self.scorer.parts, np.flatnonzero(self.scorer.extreme)
        for part, rows in ({ALL: parts[ALL]} | parts | ({EXTREME: extreme} if len(extreme) else {})).items():
            place = {"scored": self.data.scored_name, "part": part, "rows": len(rows)}
            reference, labels = self.rmse(self.outcomes[0], rows).mean(0), self.scorer.labels[rows]
            for cell, outcome in zip(self.cells, self.outcomes, strict=True):
                pearsons = [regression_metrics(run, labels)["pearson"] for run in outcome.runs[:, rows, 0]]
                yield {
                    **(place | {"system": "qde"} | cell | self._errors(outcome.runs, rows, reference)),
                    "pearson": np.mean(pearsons),
                    "pos_accuracy": pd.Series(outcome.pos_hits[:, rows].ravel()).mean(),
                    **(self._overall(outcome, rows) if part == ALL else {}),
                }
            unset = dict.fromkeys(self.cells[0], pd.NA)  # with NaN, a setting of 16 would read 16.0
            for name, runs in self.baselines.items():
                yield place | {"system": name} | unset | self._errors(runs, rows, reference)

    def _overall(self, outcome: Outcome, rows: np.ndarray) -> Row:
        found = judge(self.scorer, {MODEL: outcome.runs, **self.baselines}, rows)
        return {
            "held_out_rmse": outcome.held_out_rmse,
            "beats_mean": found.beats_baseline,
            "verdict": found.sentence(),
        }

    def _errors(self, runs: np.ndarray, rows: np.ndarray, reference: np.ndarray) -> Row:
        errors = self.scorer.measure(runs, rows)
        return {
            **summarise("rmse", errors["rmse"].mean(0)),
            **summarise("change", errors["rmse"].mean(0) - reference),
            "rmse_sd": pd.Series(errors["rmse"][:, 0]).std(),
            "mae": errors["mae"][:, 0].mean(),
        }

    def twins(self, setting: str, value: object, other: object) -> list[tuple[Outcome, Outcome]]:
        """The pairs of outcomes whose cells differ only in having `value` and `other` for `setting`."""
        return [
            (outcome, self.outcomes[self.cells.index(cell | {setting: other})])
            for cell, outcome in zip(self.cells, self.outcomes, strict=True)
            if cell[setting] == value
        ]

    def effects(self, vary: Mapping[str, list[Any]]) -> Iterator[Row]:
        """The mean change in RMSE from a setting's first value to each other, over all pairs of runs.

        The interval resamples the pairs as well as the items, since runs differ by chance too.
        """
        rows = self.scorer.parts[ALL]
        for setting, (first, *others) in vary.items():
            for value in others:
                twins = self.twins(setting, value, first)
                changes = np.concatenate([self.rmse(a, rows) - self.rmse(b, rows) for a, b in twins])
                drawn = np.random.default_rng(0).integers(len(changes), size=changes.shape)
                drawn[:, 0] = np.arange(len(changes))
                mean = np.take_along_axis(changes, drawn, 0).mean(0)
                names = {"setting": setting, "value": str(value), "against": str(first)}
                yield names | {"pairs": len(changes)} | summarise("change", mean)

    def learned_weights(self) -> Iterator[Row]:
        """Layer shares and task weights: each cell's mean over its runs."""
        for cell, outcome in zip(self.cells, self.outcomes, strict=True):
            for kind, names in outcome.weights[0].items():
                for name in names:
                    values = [run[kind][name] for run in outcome.weights if name in run.get(kind, ())]
                    yield cell | {"kind": kind, "name": name, "value": np.mean(values)}
