"""What a run writes into `config.record`, and the plain verdict that follows from it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..files import item_groups
from ..metrics.errors import ALL, regression_metrics, rmse, stratum_rows
from ..metrics.means import fit_means, group_means
from ..metrics.verdict import against_baseline, beats
from ..model.intervals import DEFAULT_LEVEL, MIN_ITEMS, calibrate_intervals, half_width
from ..model.items import ITEM_TYPES

HELD_OUT = "held_out"
Split = tuple[Sequence[Any], Sequence[Any]]  # the items that trained, and those that were then predicted


def record_training(
    model: Any, items: Sequence[Any], held_out: Sequence[Any], record: dict[str, Any]
) -> None:
    settings = record["settings"]  # in which a local path must not travel
    settings["encoder"] = None if Path(settings["encoder"]).exists() else settings["encoder"]
    settings["readers"] = [
        None if name != "encoder" and Path(name).exists() else name for name in settings["readers"]
    ]
    model.config.record = record | {"train_rows": len(items), "means": fit_means(items)}
    model.seen = torch.cat([model.seen, model.fingerprints([*items, *held_out]).to(model.device)]).unique()
    model.config.seen_count = len(model.seen)


def record_held_out(
    model: Any,
    items: Sequence[Any],
    errors: np.ndarray,
    splits: Sequence[Split],
    spread: dict[str, float] | None = None,
    ungrouped: np.ndarray | None = None,
) -> None:
    """Calibrate intervals on the errors for `items`, those of `splits` in turn, and record them.

    `ungrouped` are the errors with the groups hidden, which size the interval for an unknown group.
    """
    config = model.config
    estimates = errors + np.array([item.label for item in items])
    strata = [item.stratum for item in items]
    config.intervals = calibrate_intervals(errors.tolist(), strata, len(set(item_groups(items))), spread)
    if config.intervals and config.task == "question":
        ratio = 1.0 if ungrouped is None else rmse(ungrouped) / (rmse(errors) or 1)
        config.intervals["other_spread"] = max(1.0, ratio)
    baseline = np.concatenate([group_means(fit_means(trained), held) for trained, held in splits])
    config.record["results"] = {HELD_OUT: _scores(items, estimates, baseline)}


def record_split(model: Any, name: str, items: Sequence[Any]) -> None:
    """Record the errors, and the intervals' coverage, on items that played no part in the run."""
    estimates = np.array([row["prediction"] for row in model.predict(items, allow_unknown_l1=True)])
    scores = _scores(items, estimates, group_means(model.config.record["means"], items))
    halves = np.array(
        [half_width(model.config.intervals, item.stratum, DEFAULT_LEVEL) for item in items], dtype=float
    )
    covered = np.abs(estimates - [item.label for item in items]) <= halves
    for stratum, rows in stratum_rows([item.stratum for item in items]).items():
        if not np.isnan(halves[rows]).any():
            scores[stratum]["coverage"] = round(float(covered[rows].mean()), 4)
    model.config.record["results"][name] = scores


def _scores(items: Sequence[Any], estimates: np.ndarray, baseline: np.ndarray) -> dict[str, dict[str, Any]]:
    labels = np.array([item.label for item in items])
    scores: dict[str, dict[str, Any]] = {}
    for stratum, rows in stratum_rows([item.stratum for item in items]).items():
        metrics = regression_metrics(estimates[rows], labels[rows])
        metrics["baseline_rmse"] = rmse(baseline[rows] - labels[rows])
        scores[stratum] = {"rows": len(rows)} | {
            n: round(v, 4) for n, v in metrics.items() if math.isfinite(v)
        }
    groups = item_groups(items)
    scores[ALL]["items"] = len(set(groups))
    scores[ALL]["beats_baseline"] = beats(estimates - labels, baseline - labels, groups)
    return scores


def verdict(config: Any) -> str:
    """How the model compares with the mean on held-out items, in plain words."""
    scores = config.record["results"][HELD_OUT][ALL]
    mean = "the mean" + (
        f" of each {ITEM_TYPES[config.task].stratum_column}" if len(config.strata) > 1 else ""
    )
    mean += (
        " and scale"
        if config.scale_offsets and len(config.strata) > 1
        else " of each scale" * bool(config.scale_offsets)
    )
    items = f"{scores['items']:,} held-out items"
    text = against_baseline(mean, scores["rmse"], scores["baseline_rmse"], scores["beats_baseline"], items)
    if config.intervals is None:
        text += f" It gives no intervals: they need {MIN_ITEMS} held-out items or more."
    return text
