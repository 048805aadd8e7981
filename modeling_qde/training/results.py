"""The scores that a run records, and the plain verdict that follows from them."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..metrics.bootstrap import interval_metrics
from ..metrics.errors import regression_metrics, rmse, stratum_rows
from ..metrics.means import Means, fit_means
from ..metrics.scores import Scorer
from ..metrics.systems import MODEL, baselines_among, mean_baselines, without_intervals
from ..metrics.verdict import Verdict, errors_by_input, judge, what_text_adds
from ..model.configuration_qde import DifficultyConfig
from ..model.intervals import MIN_ITEMS
from ..model.items import Item
from ..model.records import ALL, Scores

Split = tuple[Sequence[Item], Sequence[Item]]  # the items that trained, and those that were then predicted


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
    """Each stratum's scores. Those of `ALL` hold the verdict too."""
    scorer = Scorer(items, beside)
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
    scores[ALL] = found._asdict() | scores[ALL]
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
