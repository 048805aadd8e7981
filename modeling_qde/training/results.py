"""What a run writes into `config.record`, and the plain verdict that follows from it."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from ..files import item_groups
from ..metrics.bootstrap import interval_metrics
from ..metrics.errors import regression_metrics, rmse, stratum_rows
from ..metrics.means import Means, fit_means
from ..metrics.scores import Scorer
from ..metrics.systems import MODEL, baselines_among, mean_baselines, without_intervals
from ..metrics.verdict import Verdict, errors_by_input, judge, what_text_adds
from ..model.configuration_qde import DifficultyConfig
from ..model.intervals import MIN_ITEMS, calibrate_intervals
from ..model.items import Item
from ..model.records import ALL, HELD_OUT, Scores

Split = tuple[Sequence[Item], Sequence[Item]]  # the items that trained, and those that were then predicted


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
    config.note(results={HELD_OUT: held_out_scores(splits, estimates)})


def record_split(model: Any, name: str, items: Sequence[Any]) -> None:
    """Record the errors, and the intervals' coverage, on items that played no part in the run."""
    rows, run = model.predict(items, allow_unknown_l1=True), model.config.run
    estimates, lower, upper = ([row[n] for row in rows] for n in ("prediction", "lower", "upper"))
    model.config.note(results=run.results | {name: split_scores(items, estimates, run.means, lower, upper)})


def split_scores(
    items: Sequence[Item], estimates: ArrayLike, means: Means, lower: ArrayLike, upper: ArrayLike
) -> Scores:
    """The errors and coverage on items that played no part in a run, beside the `means` that it recorded."""
    return _scores(
        items, mean_baselines(means, items) | {MODEL: np.array([estimates, lower, upper], float).T}
    )


def held_out_scores(splits: Sequence[Split], estimates: ArrayLike) -> Scores:
    """The errors of `estimates`, which are for the held-out items of each split in turn."""
    means = [mean_baselines(fit_means(trained), held) for trained, held in splits]
    runs = {name: np.concatenate([split[name] for split in means]) for name in means[0]}
    runs[MODEL] = without_intervals(estimates)
    return _scores([item for _, held in splits for item in held], runs, beside=splits[0][0])


def _scores(items: Sequence[Item], runs: Mapping[str, np.ndarray], beside: Sequence[Item] = ()) -> Scores:
    """The scores of the rows that have an estimate; `ALL` holds the verdict too."""
    if not len(given := np.flatnonzero(np.isfinite(runs[MODEL][:, 0]))):
        return {}
    blank, runs = len(items) - len(given), {name: run[given] for name, run in runs.items()}
    scorer = Scorer(items := [items[row] for row in given], beside)
    compared = {name: runs[name][None] for name in (MODEL, *baselines_among(runs, items))}
    found = judge(scorer, compared, scorer.parts[ALL])
    scores: Scores = {}
    for stratum, rows in stratum_rows([item.stratum for item in items]).items():
        (estimates, lower, upper), labels = runs[MODEL][rows].T, scorer.labels[rows]
        metrics = regression_metrics(estimates, labels) | {
            "baseline_rmse": rmse(runs[found.system][rows, 0] - labels),
            "coverage": interval_metrics(np.ones((1, len(rows))), lower, upper, labels)["coverage"].item(),
        }
        scores[stratum] = {"rows": len(rows)} | {
            n: round(v, 4) for n, v in metrics.items() if math.isfinite(v)
        }
    scores[ALL] = found._asdict() | scores[ALL] | {"rows_without_estimate": blank}
    return scores


def verdict(config: DifficultyConfig) -> str:
    """How the model compares with the mean on held-out items, in plain words."""
    found = Verdict.recorded(config.run)
    sentences = [found.sentence("held-out item"), what_text_adds(errors_by_input(config.run))]
    if config.intervals is None:
        sentences.append(
            f"It gives no intervals: they need {MIN_ITEMS} held-out items or more, each of another family."
        )
    return " ".join(filter(None, sentences))
