"""Every metric, for every system, on every slice of the items."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
import pandas as pd

from ..files import item_groups
from ..files.splits import families_among
from ..model.items import Item
from .bootstrap import FEWEST_ITEMS, agreement_metrics, error_metrics, interval_metrics, resamples, summarise
from .errors import ALL, stratum_rows
from .means import labels_of
from .systems import MEANS, MODEL, ZERO_R

EXTREME, UNSEEN, CLONES = "extreme", "unseen", "clones"
TAIL = 0.1  # the share of labels at each end that is extreme
MEAN_OF_L1S = "mean of L1s"
METRICS = ("rmse", "mae", "pearson", "spearman", "slope", "coverage", "width", "rmse_gain", "mae_gain")
_CELLS = 500_000  # of weights at a time

Slice = tuple[str, str]  # a subset of the items, and a part of it
Measures = dict[str, np.ndarray]  # each metric, with a line for each seed and a column for each resample


class Scorer:
    """Measures any predictions for `items`, always on the same resamples of whole families.

    `beside` are the bank's other items, which help to tell a family from a stock phrase.
    """

    def __init__(self, items: Sequence[Item], beside: Sequence[Item] = ()) -> None:
        self.items, self.labels, self._same = items, labels_of(items), item_groups(items, clones=False)
        self.groups = np.unique(families_among(items, beside)[: len(items)], return_inverse=True)[1]
        self._drawn = resamples(self.groups.max() + 1)
        parts = stratum_rows(part_names(items))
        self.parts = parts if len(parts) > 2 else {ALL: parts[ALL]}  # the only L1 or group is the total
        # Tied labels share their middle rank, so a level of a rating is extreme as a whole or not at all.
        places = (pd.Series(self.labels).rank().to_numpy() - 0.5) / len(items)
        self.extreme = np.minimum(places, 1 - places) < TAIL

    def count(self, rows: np.ndarray) -> tuple[int, int]:
        """How many different items `rows` hold, and how many families."""
        return len(set(self._same[rows].tolist())), len(set(self.groups[rows].tolist()))

    def measure(self, runs: np.ndarray, rows: np.ndarray, ranks: bool = False) -> Measures:
        """The metrics of a `System`'s `runs` in `rows`; with `ranks`, the correlations and the slope too."""
        drawn = self._drawn if self.count(rows)[1] >= FEWEST_ITEMS else self._drawn[:1]
        labels, step, blocks = self.labels[rows], max(20, _CELLS // len(rows)), []
        for start in range(0, len(drawn), step):
            weights = drawn[start : start + step].take(self.groups[rows], 1).astype(float)
            blocks.append(
                [
                    error_metrics(weights, predicted - labels)
                    | interval_metrics(weights, lower, upper, labels)
                    | (agreement_metrics(weights, predicted, labels) if ranks else {})
                    for predicted, lower, upper in runs[:, rows].transpose(0, 2, 1)
                ]
            )
        return {name: np.hstack([[run[name] for run in block] for block in blocks]) for name in blocks[0][0]}

    def table(self, systems: Mapping[str, np.ndarray], subsets: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """A row for each slice and system: each metric, with its interval in `_low` and `_high`.

        `subsets` mark rows that are also scored apart. A gain is that system's error less the model's.
        Where systems have several runs, a metric is their mean, and `_sd` their standard deviation.
        """
        slices = self._slices(subsets)
        found = {}
        for (place, rows), (name, runs) in product(slices.items(), systems.items()):
            # A mean is constant but for the folds, which would give it a false negative correlation.
            constant = name == ZERO_R or (name in MEANS and place[1] != ALL)
            found[place, name] = self.measure(runs, rows, ranks=not constant)
        if self.items[0].averages_strata and (l1s := [(ALL, part) for part in self.parts if part != ALL]):
            slices[ALL, MEAN_OF_L1S] = slices[ALL, ALL]
            found |= {((ALL, MEAN_OF_L1S), name): _mean([found[l1, name] for l1 in l1s]) for name in systems}
        records = []
        for (place, name), values in found.items():
            if name != MODEL:
                values = values | {f"{m}_gain": values[m] - found[place, MODEL][m] for m in ("rmse", "mae")}
            items, families = self.count(slices[place])
            sizes = {"rows": len(slices[place]), "items": items, "families": families}
            records.append({"subset": place[0], "part": place[1], "system": name} | sizes | _columns(values))
        return pd.DataFrame(records)

    def _slices(self, subsets: Mapping[str, np.ndarray]) -> dict[Slice, np.ndarray]:
        slices = {(ALL, part): rows for part, rows in self.parts.items()}
        for subset, chosen in {**subsets, EXTREME: self.extreme}.items():
            if not chosen.all():
                slices |= {(subset, part): rows[chosen[rows]] for part, rows in self.parts.items()}
        kinds = [item.kinds for item in self.items]
        for subset in kinds[0]:
            named = stratum_rows([kind[subset] for kind in kinds])
            slices |= {(subset, part): rows for part, rows in named.items() if part != ALL}
        return {place: rows for place, rows in slices.items() if len(rows)}


def part_names(items: Sequence[Item]) -> list[str]:
    """Each item's L1 or group, under a name that no total has."""
    blank = "(no group)" if any(item.stratum for item in items) else ""
    return [f'"{ALL}"' if item.stratum == ALL else item.stratum or blank for item in items]


def _mean(parts: Sequence[Measures]) -> Measures:
    lines = min(part["rmse"].shape[1] for part in parts)  # a part too small to resample has one
    return {name: np.mean([part[name][:, :lines] for part in parts], 0) for name in parts[0]}


def _columns(values: Measures) -> dict[str, float]:
    columns: dict[str, float] = {}
    undefined = values["rmse"][:, :1] * np.nan
    for metric in METRICS:
        runs = values.get(metric, undefined)
        columns |= summarise(metric, runs.mean(0))
        if len(runs) > 1:
            columns[f"{metric}_sd"] = float(runs[:, 0].std(ddof=1))
    return columns
