"""Predicting every item from others: the loop that cross-validation and experiments share."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..files import Bank, fold_parts
from ..metrics.means import fit_means
from ..metrics.systems import R2DE, mean_baselines, without_intervals
from ..model.items import Item

logger = logging.getLogger(__name__)


class Fold(NamedTuple):
    train: Bank
    rows: list[int]  # the positions of `items` among all that are scored
    items: list[Item]
    validation: Bank | None = None  # without it, a part of `train` picks the epoch


def folds_of(bank: Bank, count: int, seed: int) -> Iterator[Fold]:
    for number, (rows, outside, inside) in enumerate(fold_parts(bank.items, count, seed), 1):
        logger.info("Fold %d of %d, seed %d", number, count, seed)
        yield Fold(replace(bank, items=outside), rows, inside)


def out_of_fold(
    folds: Callable[[int], Iterable[Fold]],
    seeds: Iterable[int],
    predict: Callable[[Fold, int], Mapping[str, ArrayLike]],
) -> dict[str, np.ndarray]:
    """Each array that `predict` gives for the `folds` of each seed, as (seeds, scored rows, ...)."""
    runs = defaultdict(list)
    for seed in seeds:
        rows, parts = zip(*((fold.rows, predict(fold, seed)) for fold in folds(seed)), strict=True)
        for name in parts[0]:
            values = np.concatenate([np.asarray(part[name], dtype=float) for part in parts])
            runs[name].append(values[np.concatenate(rows).argsort()])
    return {name: np.array(values) for name, values in runs.items()}


def fit_baselines(fold: Fold, seed: int = 0) -> dict[str, np.ndarray]:
    """What each baseline predicts for the fold's items."""
    runs = mean_baselines(fit_means(fold.train.items), fold.items)
    if fold.items[0].wording():
        from .r2de import r2de

        logger.info("Tuning and fitting R2DE")
        runs[R2DE] = without_intervals(r2de(fold.train.items, fold.items, seed))
    return runs
