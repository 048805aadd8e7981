"""Predicting every item from others: the loop that cross-validation and experiments share."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..files import Bank, fold_parts
from ..metrics.means import fit_means
from ..metrics.systems import R2DE, baseline_systems, mean_baselines, without_intervals
from ..model.items import Item
from .result import Evaluation

logger = logging.getLogger(__name__)


class Fold(NamedTuple):
    train: Bank
    rows: list[int]  # the positions of `items` among all that are scored
    items: list[Item]
    validation: Bank | None = None  # without it, a part of `train` picks the epoch


Predict = Callable[[Fold, int], Mapping[str, ArrayLike]]  # from a fold and a seed


def folds_of(bank: Bank, count: int, seed: int) -> list[Fold]:
    parts = fold_parts(bank.items, count, seed)
    return [Fold(replace(bank, items=outside), rows, inside) for rows, outside, inside in parts]


def out_of_fold(
    folds: Mapping[int, Sequence[Fold]], predict: Predict, work: str = ""
) -> dict[str, np.ndarray]:
    """Each array that `predict` gives for each seed's `folds`, as (seeds, scored rows, ...)."""
    runs = defaultdict(list)
    for seed, drawn in folds.items():
        parts = []
        for number, fold in enumerate(drawn, 1):
            if work and len(drawn) > 1:
                logger.info("%s: fold %d of %d, seed %d", work, number, len(drawn), seed)
            parts.append(predict(fold, seed))
        order = np.concatenate([fold.rows for fold in drawn]).argsort()
        for name in parts[0]:
            values = np.concatenate([np.asarray(part[name], dtype=float) for part in parts])
            runs[name].append(values[order])
    return {name: np.array(values) for name, values in runs.items()}


def predict_means(fold: Fold, seed: int) -> dict[str, np.ndarray]:
    return mean_baselines(fit_means(fold.train.items), fold.items)


def predict_r2de(fold: Fold, seed: int) -> dict[str, np.ndarray]:
    """R2DE's predictions, for items that have running text."""
    if not fold.items[0].wording():
        return {}
    from .r2de import r2de

    return {R2DE: without_intervals(r2de(fold.train.items, fold.items, seed))}


def with_baselines(result: Evaluation, folds: Mapping[int, Sequence[Fold]], source: str) -> Evaluation:
    """The finished result. R2DE is slow, so how the model compares with the means is logged before it."""

    def beside(runs: Mapping[str, np.ndarray]) -> Evaluation:
        baselines = baseline_systems(runs, result.bank.items, source)
        return replace(result, systems=result.systems | baselines).without_blanks()

    means = out_of_fold(folds, predict_means)
    if result.bank.items[0].wording():
        logger.info("%s Now fitting R2DE, to compare.", beside(means).headline)
    return beside(means | out_of_fold(folds, predict_r2de, R2DE))
