"""Groups of people, found from the forms that they took.

People who were given different forms may differ in ability, and then need a distribution each. But where
their own answers chose the form, as in a multi-stage test, they are one population: a distribution for each
route would count those answers twice.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, ndtr

from .matrix import lengths, with_values

MIN_FORM = 10
"""The fewest people that make a form."""

_MOST_FORMS, _MOST_MISSES, _COMPARED = 100, 4, 1000
_COVERED = 0.8
"""A log is one of forms if they account for this share of its people."""


def find_groups(answers: csr_array) -> np.ndarray:
    """Number each person's group, largest first."""
    one = np.zeros(answers.shape[0], int)
    if answers.nnz == np.prod(answers.shape):
        return one
    seen = with_values(answers, np.ones(answers.nnz, np.float32))
    forms, form = _find_forms(seen)
    if len(forms) < 2 or (form >= 0).mean() < _COVERED:
        return one
    together = _cut_short(forms)
    taken = [answers[np.flatnonzero(form == n)[:_COMPARED]] for n in range(len(forms))]
    routed = np.zeros(len(forms), bool)
    for pair in np.argwhere(np.triu(forms @ forms.T, 1)):
        common = np.flatnonzero(forms[pair].all(axis=0))
        if not routed[pair].all() and _routed(*(taken[n][:, common].toarray() for n in pair)):
            routed[pair] = True
    if routed[form[form >= 0]].mean() > 0.5:  # the other forms are routes too, if less plainly
        return one
    label = connected_components(csr_array(together | np.outer(routed, routed)), directed=False)[1]
    form[form < 0] = (seen[form < 0] @ forms.T).argmax(axis=1)
    by_size = np.argsort(-np.bincount(label[form]), kind="stable")
    return np.argsort(by_size)[label[form]]


def _find_forms(seen: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Each form's items, and each person's form or -1. People may have skipped some of their form's items."""
    form, misses = np.full(seen.shape[0], -1), 0
    forms: list[np.ndarray] = []
    length = lengths(seen)
    pattern = seen @ np.random.default_rng(0).random(seen.shape[1])
    _, pattern, frequency = np.unique(pattern, return_inverse=True, return_counts=True)
    waiting = np.lexsort((abs(length - np.median(length)), -frequency[pattern]))
    while len(waiting) >= MIN_FORM and len(forms) < _MOST_FORMS and misses < _MOST_MISSES + len(forms):
        items = first = seen[waiting[:1]].toarray()[0] > 0
        # The first person's items grow into what most people like them answered.
        for share in (0.6, 0.75, 0.9):
            alike = waiting[(seen @ items)[waiting] >= share * length[waiting]]
            if len(alike) < MIN_FORM:
                break
            longer = alike[length[alike] >= np.median(length[alike])]
            items = first | (seen[longer].sum(axis=0) > 0.67 * len(longer))
        else:
            alike = waiting[(seen @ items)[waiting] == length[waiting]]
        if len(alike) >= MIN_FORM:
            form[alike] = len(forms)
            forms.append(items)
            waiting = waiting[form[waiting] < 0]
        else:
            waiting, misses = waiting[pattern[waiting] != pattern[waiting[0]]], misses + 1
    return np.array(forms, bool).reshape(-1, seen.shape[1]), form


def _cut_short(forms: np.ndarray) -> np.ndarray:
    """Which forms are a part of another, as when people run out of time or a test stops after mistakes.

    A form that holds two others with little in common is a bridge between them, and stays apart.
    """
    shared, size = forms.astype(np.float32) @ forms.T.astype(np.float32), forms.sum(axis=1)
    within, apart = shared == size[:, None], 2 * shared < np.minimum.outer(size, size)
    return within & ~((apart @ within) & within).any(axis=0)


def _routed(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether the answers to two forms' common items chose between them, by a plain or weighted sum."""
    # Someone who skipped a common item has no score that could be compared.
    one, other = (np.maximum(rows[rows.all(axis=1)], 0).astype(float) for rows in (one, other))
    if min(len(one), len(other)) < MIN_FORM / 2:
        return False
    people, items = len(one) + len(other), one.shape[1]
    totals = one.sum(axis=1), other.sum(axis=1)
    found, expected = _overlap(*totals)
    if not found:  # two groups far apart would leave few people near the cut
        return items <= 2 or expected > max(1.5, 0.01 * people)
    # Scores that pile up at one end are no normal group's, and a cut that parts few is no route.
    piled = any(np.mean(total == end) > 0.5 for total in totals for end in (0, max(map(max, totals))))
    if piled or found > 0.7 * min(len(one), len(other)):
        return False
    if _far_fewer(found, expected):
        return True
    if min(len(one), len(other)) < 4 * items:  # weights could part so few by chance
        return False
    weights = _parting_weights(one, other)
    return _far_fewer(*_overlap(one @ weights, other @ weights))


def _overlap(one: np.ndarray, other: np.ndarray) -> tuple[int, float]:
    """The people on the wrong side of the best cut, and how many two normal groups would have at theirs."""
    lower, higher = sorted((np.sort(one), np.sort(other)), key=np.mean)
    scores = np.unique(np.r_[lower, higher, higher[-1] + 1])
    cuts = (scores[1:] + scores[:-1]) / 2
    found = len(lower) - np.searchsorted(lower, cuts) + np.searchsorted(higher, cuts)
    below, above = (ndtr((cuts - group.mean()) / (group.std() + 1e-9)) for group in (lower, higher))
    return found.min(), (len(lower) * (1 - below) + len(higher) * above).min()


def _far_fewer(found: int, expected: float) -> bool:
    return found < min(0.75 * expected, expected - 2.5 * np.sqrt(expected)) or (not found and expected > 3)


def _parting_weights(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The slopes of a logistic regression of the form on the answers."""
    inputs = np.pad(np.r_[one, other], ((0, 0), (0, 1)), constant_values=1)
    second, weights, ridge = np.arange(len(inputs)) >= len(one), np.zeros(inputs.shape[1]), 0.05
    for _ in range(8):
        chance = expit(inputs @ weights)
        curvature = inputs.T * (chance * (1 - chance)) @ inputs + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, (second - chance) @ inputs - ridge * weights)
    return weights[:-1]
