"""Families of items, and splits that keep each family on one side."""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..model.errors import InputError
from ..model.items import Item

FEWEST_FAMILIES = 5
ALONE = "\0"  # the `family` of an item whose clones count as other items


def item_groups(items: Sequence[Item], *, clones: bool = True) -> np.ndarray:
    """A number for each row's family. The numbers count from 0 and do not depend on the order of the rows.

    Rows that share an id or a `family_key` are always joined. With `clones`, so are those that share a
    `family`, a template or a passage.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    from .clones import related  # scipy is slow to import

    keys = sorted({item.family_key for item in items})
    nodes: dict[Hashable, int] = {key: place for place, key in enumerate(keys)}
    rows = [nodes[item.family_key] for item in items]
    marks: list[tuple[int, Hashable]] = []
    texts = set()
    for row, item in zip(rows, items, strict=True):
        if item.item_id:
            marks.append((row, ("id", item.item_id)))
        if clones and item.family != ALONE:
            if item.family:
                marks.append((row, ("family", item.family)))
            if text := item.wording():
                texts.add(worded := (item.wording("question"), text))
                marks.append((row, ("text", worded)))
    links = [(row, nodes.setdefault(mark, len(nodes))) for row, mark in marks]
    if ordered := tuple(sorted(texts)):
        links += [(nodes["text", ordered[a]], nodes["text", ordered[b]]) for a, b in related(ordered)]
    graph = coo_array((np.ones(len(links)), np.array(links, dtype=int).reshape(-1, 2).T), (len(nodes),) * 2)
    return connected_components(graph, directed=False)[1][rows]


def families_among(items: Sequence[Item], others: Sequence[Item]) -> np.ndarray:
    """`item_groups` of `items` and then `others`, whose ids are ignored: two files may both count from 1."""
    return item_groups([*items, *(replace(other, item_id=None) for other in others)])


def kin_of(items: Sequence[Item], others: Sequence[Item]) -> np.ndarray:
    """Which of `items` have a relative among `others`."""
    # KVL's splits, like other word lists, count a word as a noun and as a verb apart.
    marks = list(zip(families_among(items, others).tolist(), (i.pos for i in (*items, *others)), strict=True))
    taken = set(marks[len(items) :])
    return np.array([mark in taken for mark in marks[: len(items)]], dtype=bool)


def splittable(items: Sequence[Item], within_families: bool = False) -> list[Item]:
    """The items, with each marked `ALONE` if that is asked for or they have too few families to split."""
    families = len(set(item_groups(items)))
    if within_families or families < min(FEWEST_FAMILIES, len(set(item_groups(items, clones=False)))):
        return [replace(item, family=ALONE) for item in items]
    return list(items)


def split_by_item(items: Sequence[Item], fraction: float, seed: int) -> tuple[list[int], list[int]]:
    """Positions of the kept rows and of the held-out ones: `fraction` of the families, and at least one."""
    if not 0 < fraction < 1:
        raise InputError(f"the held-out fraction must be between 0 and 1, not {fraction}")
    groups, order, sizes = _shuffled_families(items, seed, needed=2)
    # A family too large for the held-out part comes last.
    order.sort(key=lambda family: sizes[family] > max(1, fraction * sum(sizes)))
    held = np.isin(groups, order[: min(max(round(fraction * len(order)), 1), len(order) - 1)])
    return np.flatnonzero(~held).tolist(), np.flatnonzero(held).tolist()


def folds_by_item(items: Sequence[Item], k: int, seed: int) -> list[list[int]]:
    """The positions of the held-out rows in each of `k` folds, which are as even as families allow."""
    if k < 2:
        raise InputError(f"cross-validation needs 2 folds or more, not {k}")
    groups, order, sizes = _shuffled_families(items, seed, needed=k)
    folds, filled = np.empty(len(order), dtype=int), np.zeros(k)
    for family in sorted(order, key=lambda family: -sizes[family]):
        folds[family] = filled.argmin()
        filled[folds[family]] += sizes[family]
    return [np.flatnonzero(folds[groups] == fold).tolist() for fold in range(k)]


def fold_parts(
    items: Sequence[Item], k: int, seed: int
) -> Iterator[tuple[list[int], list[Item], list[Item]]]:
    """For each of `k` folds: its positions, the items outside it, and those inside."""
    for fold in folds_by_item(items, k, seed):
        outside = np.setdiff1d(np.arange(len(items)), fold)
        yield fold, [items[row] for row in outside], [items[row] for row in fold]


def _shuffled_families(
    items: Sequence[Item], seed: int, needed: int
) -> tuple[np.ndarray, list[int], list[int]]:
    """Each row's family; the families in an order that ignores the rows' order and L1; and their sizes."""
    groups = item_groups(splittable(items))
    members = dict(zip((item.family_key for item in items), groups.tolist(), strict=True))
    shuffled = sorted(members, key=lambda key: hashlib.sha256(f"{seed}:{key}".encode()).digest())
    order = list(dict.fromkeys(members[key] for key in shuffled))
    if len(order) < needed:
        counted = "families of items" if len(order) < len(members) else "different items"
        raise InputError(f"splitting needs {needed} {counted} or more, but there are {len(order)}")
    return groups, order, np.bincount(list(members.values())).tolist()
