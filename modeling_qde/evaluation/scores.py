"""Every metric, for every system, on every slice of the items."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..files import item_groups
from ..metrics.bootstrap import agreement_metrics, error_metrics, interval_metrics, resamples, summarise
from ..metrics.errors import ALL, stratum_rows
from .systems import MODEL, STRATUM_MEAN, ZERO_R, System

EXTREME, UNSEEN = "extreme", "unseen"
EXTREME_LABEL = 2
MEAN_OF_L1S = "mean of L1s"
POS, FORM, KEYS = "part of speech", "form", "correct choices"
METRICS = ("rmse", "mae", "pearson", "spearman", "slope", "coverage", "width", "rmse_gain", "mae_gain")

Slice = tuple[str, str]  # a subset of the items, and a part of it


def score(items: Sequence[Any], systems: Mapping[str, System], seen: np.ndarray) -> pd.DataFrame:
    """A row for each slice and system: each metric, with its interval in `_low` and `_high`.

    A gain is that system's error less the model's. Where systems have several runs, a metric is their mean,
    and `_sd` their standard deviation.
    """
    labels, groups = np.array([item.label for item in items]), item_groups(items)
    slices = _slices(items, labels, seen)
    blocks: dict[tuple[Slice, str], dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for weights in resamples(groups):
        for place, rows in slices.items():
            drawn = weights.take(rows, 1)
            for name, system in systems.items():
                # A mean is constant but for the folds, which would give it a false negative correlation.
                ranks = name != ZERO_R and (name != STRATUM_MEAN or place[1] == ALL)
                runs = [_measure(drawn, run[rows], labels[rows], ranks) for run in system.runs]
                for metric in runs[0]:
                    blocks[place, name][metric].append(np.array([run[metric] for run in runs]))
    values = {key: {metric: np.hstack(parts) for metric, parts in own.items()} for key, own in blocks.items()}

    l1s = [place for place in slices if place[0] == ALL and place[1] != ALL]
    if items[0].task == "vocabulary" and len(l1s) > 1:
        slices[ALL, MEAN_OF_L1S] = slices[ALL, ALL]
        for name in systems:
            values[(ALL, MEAN_OF_L1S), name] = {
                metric: np.mean([values[l1, name][metric] for l1 in l1s], 0)
                for metric in values[l1s[0], name]
            }

    counts = {place: len(np.unique(groups[rows])) for place, rows in slices.items()}
    records = []
    for (place, name), own in values.items():
        record = {"subset": place[0], "part": place[1], "system": name}
        if name != MODEL:
            own = own | {
                f"{metric}_gain": own[metric] - values[place, MODEL][metric] for metric in ("rmse", "mae")
            }
        sizes = {"rows": len(slices[place]), "items": counts[place]}
        records.append(record | sizes | dict(_columns(own, counts[place])))
    return pd.DataFrame(records)


def _measure(weights: np.ndarray, run: np.ndarray, labels: np.ndarray, ranks: bool) -> dict[str, np.ndarray]:
    predicted, lower, upper = run.T
    return (
        error_metrics(weights, predicted - labels)
        | (agreement_metrics(weights, predicted, labels) if ranks else {})
        | interval_metrics(weights, lower, upper, labels)
    )


def _columns(values: Mapping[str, np.ndarray], items: int) -> Iterator[tuple[str, float]]:
    for metric in METRICS:
        runs = values.get(metric, np.full_like(values["rmse"], np.nan))
        yield from zip(
            (metric, f"{metric}_low", f"{metric}_high"), summarise(runs.mean(0), items), strict=True
        )
        if len(runs) > 1:
            yield f"{metric}_sd", float(runs[:, 0].std(ddof=1))


def part_names(items: Sequence[Any]) -> list[str]:
    """Each item's L1 or group, under a name that no total has."""
    blank = "(no group)" if any(item.stratum for item in items) else ""
    return [f'"{ALL}"' if item.stratum == ALL else item.stratum or blank for item in items]


def _slices(items: Sequence[Any], labels: np.ndarray, seen: np.ndarray) -> dict[Slice, np.ndarray]:
    parts = stratum_rows(part_names(items))
    if len(parts) == 2:  # the only L1 or group is the total
        parts = {ALL: parts[ALL]}
    slices = {(ALL, part): rows for part, rows in parts.items()}
    for subset, chosen in ((UNSEEN, ~seen), (EXTREME, np.abs(labels) > EXTREME_LABEL)):
        if not chosen.all():
            slices |= {
                (subset, part): rows[chosen[rows]] for part, rows in parts.items() if chosen[rows].any()
            }
    kinds = [_kinds(item) for item in items]
    for subset in kinds[0]:
        named = stratum_rows([kind[subset] for kind in kinds])
        slices |= {(subset, part): rows for part, rows in named.items() if part != ALL}
    return slices


def _kinds(item: Any) -> dict[str, str]:
    """What an item is in each breakdown, or "" where that is not known."""
    if item.task == "vocabulary":
        return {POS: item.en_target_pos or ""}
    if re.search(r"__|(?<!\S)_(?!\w)", item.question):
        form = "cloze"
    else:
        form = "question mark" if re.search(r"[?？؟]\W{0,3}$", item.question) else "other"
    return {FORM: form, KEYS: ("", "one", "several")[min(len(item.correct), 2)]}
