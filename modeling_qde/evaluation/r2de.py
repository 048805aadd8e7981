"""R2DE (Benedetto et al., 2020): TF-IDF of a question's text, and a random forest."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.tree import DecisionTreeRegressor

from ..files import folds_by_item
from ..model.items import Item
from ..model.records import ENCODINGS

VOCABULARIES = (250, 1000, 4000)
DEPTHS = (2, 5, 10, 25, 50)
INNER_FOLDS = 3
TUNING_TREES, TREES = 12, 200
_TOKEN = r"[^\W\u3040-\u9fff]+|\S"  # a word, a symbol, or one character of a script without spaces


def r2de(train: Sequence[Item], test: Sequence[Item], seed: int = 0) -> np.ndarray:
    """Predictions for `test`. The encoding, vocabulary size and depth are chosen within `train`."""
    # Blocks that were calibrated apart each have an origin, which the model is also given.
    labels = pd.Series(
        [item.label for item in train], index=[item.scale or "" for item in train], dtype=float
    )
    origins = labels.groupby(level=0).mean()
    targets = (labels - origins[labels.index]).to_numpy()

    counters = {encoding: CountVectorizer(token_pattern=_TOKEN) for encoding in ENCODINGS}
    counts = {encoding: counters[encoding].fit_transform(_texts(train, encoding)) for encoding in ENCODINGS}
    encoding, size, depth = _tune(counts, targets, folds_by_item(train, INNER_FOLDS, seed), seed)
    known, new = _tfidf(counts[encoding], counters[encoding].transform(_texts(test, encoding)), size)
    estimates = _forest(TREES, depth, seed).fit(known, targets).predict(new)
    return estimates + origins.reindex([item.scale or "" for item in test]).fillna(labels.mean()).to_numpy()


def _texts(items: Sequence[Item], encoding: str) -> list[str]:
    return [item.wording(encoding) for item in items]


def _tfidf(known: csr_matrix, new: csr_matrix, size: int) -> tuple[csr_matrix, ...]:
    """Both matrices of counts as TF-IDF over the `size` commonest terms of `known`."""
    terms = np.argsort(-np.asarray(known.sum(0)).ravel(), kind="stable")[:size]
    weighting = TfidfTransformer().fit(known[:, terms])
    return tuple(
        weighting.transform(counts[:, terms]).astype(np.float32).sorted_indices() for counts in (known, new)
    )


def _forest(trees: int, depth: int, seed: int) -> RandomForestRegressor:
    return RandomForestRegressor(
        trees, max_depth=depth, min_samples_leaf=3, max_features=0.1, n_jobs=-1, random_state=seed
    )


def _tune(
    counts: dict[str, csr_matrix], targets: np.ndarray, folds: list[list[int]], seed: int
) -> tuple[str, int, int]:
    losses: dict[tuple[str, int, int], float] = dict.fromkeys(product(ENCODINGS, VOCABULARIES, DEPTHS), 0.0)
    for encoding, size, held in product(ENCODINGS, VOCABULARIES, folds):
        kept = np.setdiff1d(np.arange(len(targets)), held)
        known, new = _tfidf(counts[encoding][kept], counts[encoding][held], size)
        forest = _forest(TUNING_TREES, max(DEPTHS), seed).fit(known, targets[kept])
        votes = np.array([_at_depths(tree, new) for tree in forest.estimators_])
        # A few trees add noise that the final forest will not have; left in, it would favour shallow ones.
        squares = (votes.mean(0) - targets[held]) ** 2 - votes.var(0, ddof=1) * (1 / TUNING_TREES - 1 / TREES)
        for depth, loss in zip(DEPTHS, squares.sum(1), strict=True):
            losses[encoding, size, depth] += loss
    return min(losses, key=losses.__getitem__)


def _at_depths(tree: DecisionTreeRegressor, features: csr_matrix) -> np.ndarray:
    """What a tree would predict had it stopped at each of `DEPTHS`, so that one fit tries them all."""
    paths = tree.tree_.decision_path(features)
    places = np.minimum(paths.indptr[:-1] + np.array(DEPTHS)[:, None], paths.indptr[1:] - 1)
    return tree.tree_.value[paths.indices[places], 0, 0]
