"""Which items the answers put on one scale."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from .matrix import per_answer

MIN_LINK = 5
"""The fewest people in common that join two blocks of items."""

_NEIGHBOURS = 8


class Part(NamedTuple):
    """A block's rows and columns of the whole matrix, and its answers."""

    people: np.ndarray
    items: np.ndarray
    answers: csr_array


def _components(size: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return connected_components(csr_array((np.ones(len(one)), (one, other)), (size, size)), directed=False)[1]


def _surely_linked(answers: csr_array) -> np.ndarray:
    """Label the items that each of `MIN_LINK` separate sets of people connects by itself, in linear time."""
    people, items = answers.shape
    size = people + MIN_LINK * items
    fold = np.random.default_rng(0).permutation(people).astype(np.int32) % MIN_LINK
    copies = answers.indices * MIN_LINK + per_answer(answers, people + fold)
    starts = np.pad(answers.indptr, (0, size - people), mode="edge")
    graph = csr_array((np.ones(answers.nnz), copies, starts), (size, size))
    labels = connected_components(graph, directed=False)[1][people:]
    return np.unique(labels.reshape(items, MIN_LINK), axis=0, return_inverse=True)[1]


def label_blocks(answers: csr_array) -> np.ndarray:
    """Number each item's block.

    Sets of items merge while they have `MIN_LINK` people in common. A set most of whose people also
    answered elsewhere is no block of its own, and joins the set with which it shares most.
    """
    label = _surely_linked(answers)
    while (size := label.max() + 1) > 1:
        visits = csr_array((np.ones(answers.nnz, bool), label[answers.indices], answers.indptr.copy()))
        visits.sum_duplicates()
        sets, reach = visits.indices, np.diff(visits.indptr)
        person = per_answer(visits, np.arange(len(reach)))
        # Pairing only a person's neighbouring sets keeps the work linear for those who answered everything.
        shared = csr_array((size, size))
        for gap in range(1, _NEIGHBOURS + 1):
            at = np.flatnonzero(person[gap:] == person[:-gap])
            shared += csr_array((np.ones(len(at)), (sets[at], sets[at + gap])), (size, size))
        shared += shared.T
        one, other = (shared >= MIN_LINK).nonzero()
        if not len(one):
            one = np.flatnonzero(2 * np.bincount(sets, reach[person] > 1) > np.bincount(sets))
            if not len(one):
                break
            other = shared[one].argmax(axis=1)
        label = _components(size, one, other)[label]
    return label


def split_blocks(answers: csr_array) -> list[Part]:
    """The blocks, largest first. Someone who answered in two blocks is in both."""
    label = label_blocks(answers)
    if not label.any():
        return [Part(np.arange(answers.shape[0]), np.arange(answers.shape[1]), answers)]
    by_item, blocks = answers.T.tocsr(), []
    for items in np.split(np.argsort(label, kind="stable"), np.cumsum(np.bincount(label))[:-1]):
        part = by_item[items]
        people, rows = np.unique(part.indices, return_inverse=True)
        blocks.append(Part(people, items, csr_array((part.data, rows, part.indptr)).T.tocsr()))
    return sorted(blocks, key=lambda block: (-len(block.items), block.items[0]))
