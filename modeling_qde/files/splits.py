"""Splits that keep every form of an item on one side."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..model.errors import InputError
from ..model.items import Item, VocabularyItem


def item_groups(items: Sequence[Item]) -> np.ndarray:
    """A number for each row, shared by rows linked through an id, an English word or a question's text.

    The numbers count from 0 and do not depend on the order of the rows.
    """
    return np.unique(_group_hashes(items, seed=0), return_inverse=True)[1]


def split_by_item(items: Sequence[Item], fraction: float, seed: int) -> tuple[list[int], list[int]]:
    """Positions of the kept rows and of the held-out ones: `fraction` of the groups, and at least one."""
    if not 0 < fraction < 1:
        raise InputError(f"the held-out fraction must be between 0 and 1, not {fraction}")
    ranks, count = _shuffled_groups(items, seed, needed=2)
    held = ranks < min(max(round(fraction * count), 1), count - 1)
    return np.flatnonzero(~held).tolist(), np.flatnonzero(held).tolist()


def folds_by_item(items: Sequence[Item], k: int, seed: int) -> list[list[int]]:
    """The positions of the held-out rows in each of `k` folds."""
    if k < 2:
        raise InputError(f"cross-validation needs 2 folds or more, not {k}")
    ranks, _ = _shuffled_groups(items, seed, needed=k)
    return [np.flatnonzero(ranks % k == fold).tolist() for fold in range(k)]


def fold_parts(
    items: Sequence[Item], k: int, seed: int
) -> Iterator[tuple[list[int], list[Item], list[Item]]]:
    """For each of `k` folds: its positions, the items outside it, and its own."""
    for fold in folds_by_item(items, k, seed):
        yield (
            fold,
            [items[row] for row in np.setdiff1d(np.arange(len(items)), fold)],
            [items[row] for row in fold],
        )


def _shuffled_groups(items: Sequence[Item], seed: int, needed: int) -> tuple[np.ndarray, int]:
    distinct, ranks = np.unique(_group_hashes(items, seed), return_inverse=True)
    if len(distinct) < needed:
        raise InputError(f"splitting needs {needed} different items or more, but there are {len(distinct)}")
    return ranks, len(distinct)


def _group_hashes(items: Sequence[Item], seed: int) -> np.ndarray:
    """For each row, the least seeded hash of its group's texts: a shuffle that ignores order and L1."""
    if not items:
        return np.empty(0, dtype=np.uint64)
    texts = [_identity(item) for item in items]
    nodes: dict[tuple[str, str], int] = {}
    by_text = [nodes.setdefault(("text", text), len(nodes)) for text in texts]
    by_id = [
        nodes.setdefault(("id", item.item_id), len(nodes)) if item.item_id else node
        for item, node in zip(items, by_text, strict=True)
    ]
    links = coo_array((np.ones(len(items)), (by_text, by_id)), shape=(len(nodes), len(nodes)))
    count, components = connected_components(links, directed=False)
    digests = b"".join(hashlib.sha256(f"{seed}:{text}".encode()).digest()[:8] for text in texts)
    least = np.full(count, np.iinfo(np.uint64).max, dtype=np.uint64)
    np.minimum.at(least, components[by_text], np.frombuffer(digests, dtype=">u8").astype(np.uint64))
    return least[components[by_text]]


def _identity(item: Item) -> str:
    if isinstance(item, VocabularyItem):
        return item.en_target_word.casefold()
    # Test forms shuffle the choices of one question.
    choices = sorted(choice.casefold() for choice in item.choices)
    return " ".join(" ".join((item.context, item.question, *choices)).casefold().split())
