"""A grid's results as tables, with paired bootstrap intervals."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..evaluation.scores import EXTREME, EXTREME_LABEL, part_names
from ..files import item_groups
from ..metrics.bootstrap import error_metrics, resamples, summarise
from ..metrics.errors import ALL, correlation, stratum_rows
from .data import Data
from .grid import Cell
from .outcome import Outcome

Row = dict[str, Any]


class Comparison:
    """The outcomes on one dataset, scored on the same resamples of its items."""

    def __init__(
        self, data: Data, cells: list[Cell], outcomes: list[Outcome], baselines: Mapping[str, Outcome]
    ) -> None:
        items = data.scored.items
        self.data, self.cells, self.outcomes, self.baselines = data, cells, outcomes, baselines
        self.labels, self.groups = np.array([item.label for item in items]), item_groups(items)
        self.weights = np.concatenate(list(resamples(self.groups)), dtype=np.float32)
        self.strata = stratum_rows(part_names(items))
        extreme = np.flatnonzero(np.abs(self.labels) > EXTREME_LABEL)
        self.parts = {ALL: self.strata.pop(ALL)} | (self.strata if len(self.strata) > 1 else {})
        self.parts |= {EXTREME: extreme} if len(extreme) else {}

    def _errors(self, outcome: Outcome, rows: np.ndarray) -> dict[str, np.ndarray]:
        """RMSE and MAE, with a line for each seed and a column for each resample."""
        weights = self.weights[:, rows]
        runs = [error_metrics(weights, (run - self.labels)[rows]) for run in outcome.predictions]
        return {metric: np.array([run[metric] for run in runs]) for metric in runs[0]}

    def _interval(self, name: str, values: np.ndarray, rows: np.ndarray) -> Row:
        ends = summarise(values, len(np.unique(self.groups[rows])))
        return dict(zip((name, f"{name}_low", f"{name}_high"), ends, strict=True))

    def results(self) -> Iterator[Row]:
        """A row for each part of the items and each system. `change` is its RMSE less the first cell's."""
        systems = [
            ({"system": "qde"} | cell, own) for cell, own in zip(self.cells, self.outcomes, strict=True)
        ]
        systems += [({"system": name}, own) for name, own in self.baselines.items()]
        for part, rows in self.parts.items():
            reference = self._errors(self.outcomes[0], rows)["rmse"].mean(0)
            for names, outcome in systems:
                errors = self._errors(outcome, rows)
                pearsons = [correlation(run[rows], self.labels[rows]) for run in outcome.predictions]
                yield {
                    **{"dataset": self.data.name, "scored": self.data.scored_name, "part": part},
                    **{"rows": len(rows), **names},
                    **self._interval("rmse", errors["rmse"].mean(0), rows),
                    **self._interval("change", errors["rmse"].mean(0) - reference, rows),
                    "rmse_sd": pd.Series(errors["rmse"][:, 0]).std(),
                    "mae": errors["mae"][:, 0].mean(),
                    "pearson": np.mean(pearsons) if outcome.weights else np.nan,
                    "pos_accuracy": pd.Series(outcome.pos_hits[:, rows].ravel()).mean(),
                    "held_out_rmse": outcome.held_out_rmse if part == ALL else np.nan,
                }

    def twins(self, setting: str, value: Any, other: Any) -> list[tuple[Outcome, Outcome]]:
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
        rows = self.parts[ALL]
        for setting, (first, *others) in vary.items():
            for value in others:
                changes = np.concatenate(
                    [
                        self._errors(own, rows)["rmse"] - self._errors(twin, rows)["rmse"]
                        for own, twin in self.twins(setting, value, first)
                    ]
                )
                drawn = np.random.default_rng(0).integers(len(changes), size=changes.shape)
                drawn[:, 0] = np.arange(len(changes))
                mean = np.take_along_axis(changes, drawn, 0).mean(0)
                names = {
                    "setting": setting,
                    "value": str(value),
                    "against": str(first),
                    "pairs": len(changes),
                }
                yield {"dataset": self.data.name, **names, **self._interval("change", mean, rows)}

    def learned_weights(self) -> Iterator[Row]:
        """Layer shares and task weights: each cell's mean over its runs."""
        for cell, outcome in zip(self.cells, self.outcomes, strict=True):
            for kind, names in outcome.weights[0].items():
                for name in names:
                    values = [run[kind][name] for run in outcome.weights if name in run.get(kind, ())]
                    yield {
                        "dataset": self.data.name,
                        **cell,
                        "kind": kind,
                        "name": name,
                        "value": np.mean(values),
                    }
