"""Several files' answers as one set."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
import pandas as pd
from scipy.stats import chi2

from ...model.errors import InputError
from .cells import Texts
from .exports import distinct
from .matching import place_in_test
from .questions import Question

REPEATED = "not the first attempt"


@dataclass(frozen=True)
class Found:
    """Scored first answers. `person`, `item`, `credit` and `response` hold one value an answer."""

    name: str
    person: np.ndarray
    item: np.ndarray
    credit: np.ndarray
    response: Texts | None
    user_ids: list[str]
    anonymous: np.ndarray
    counts: np.ndarray | None
    groups: list[str] | None
    item_ids: list[str]
    questions: list[Question]
    numbered: bool
    """Whether the items are called 1, 2, 3, as those of any other test may be."""
    left_out: Counter[str]
    understood: list[str]


def join(files: Sequence[Found]) -> Found:
    """One id is one person, and one id or text one item. An answer in an earlier file is the earlier."""
    if len(files) == 1:
        return files[0]
    labels = distinct(PurePath(file.name).stem for file in files)
    persons, user_ids, groups, counts = _join_people(files, labels)
    files = [replace(file, person=person) for file, person in zip(files, persons, strict=True)]
    items, item_ids, questions, notes = _join_items(files, labels)

    person, item = np.concatenate(persons), np.concatenate(items)
    first = ~pd.Series(person.astype(np.int64) * len(item_ids) + item).duplicated().to_numpy()
    left_out: Counter[str] = Counter({REPEATED: (~first).sum()})
    for file in files:
        left_out.update(file.left_out)
    return Found(
        name=", ".join(file.name for file in files),
        person=person[first],
        item=item[first],
        credit=np.concatenate([file.credit for file in files])[first],
        response=_join_responses(files).take(first) if any(file.response for file in files) else None,
        user_ids=distinct(user_ids),
        anonymous=np.zeros(len(user_ids), bool),
        counts=np.array(counts) if any(file.counts is not None for file in files) else None,
        groups=groups if files[0].groups else None,
        item_ids=item_ids,
        questions=questions,
        numbered=False,
        left_out=left_out,
        understood=[
            *(line for file in files for line in file.understood),
            *notes,
            f"Together they have {len(np.unique(person)):,} people and {len(np.unique(item)):,} items.",
        ],
    )


def _join_people(
    files: Sequence[Found], labels: list[str]
) -> tuple[list[np.ndarray], list[str], list[str], list[int]]:
    """Each file's answers' people, and their ids, groups and counts. Row numbers hold within a file."""
    users: dict[Hashable, int] = {}
    user_ids: list[str] = []
    groups, counts, persons = [], [], []
    for file, label in zip(files, labels, strict=True):
        places = []
        for person, name in enumerate(file.user_ids):
            alone = file.anonymous[person] or file.counts is not None
            places.append(users.setdefault((label, name) if alone else name, len(users)))
            if places[-1] == len(user_ids):
                user_ids.append(f"{label}: {name}" if alone else name)
                groups.append(file.groups[person] if file.groups else "")
                counts.append(1 if file.counts is None else file.counts[person])
            elif file.groups and groups[places[-1]] != file.groups[person]:
                raise InputError("someone's group differs from that in an earlier file", place=file.name)
        persons.append(np.array(places, np.int32)[file.person])
    return persons, user_ids, groups, counts


def _join_responses(files: Sequence[Found]) -> Texts:
    codes, spellings = [], [""]
    for file in files:
        codes.append(file.response.codes + len(spellings) if file.response else np.zeros(len(file.item), int))
        spellings += file.response.spellings if file.response else []
    return Texts(np.concatenate(codes), spellings).map(str)


def _join_items(
    files: Sequence[Found], labels: list[str]
) -> tuple[list[np.ndarray], list[str], list[Question], list[str]]:
    """Each file's answers' items, the items' ids and questions, and notes on what was taken as one test."""
    places: dict[Hashable, int] = {}
    names: list[tuple[str, str]] = []
    items, questions, notes = [], [], []
    tests: dict[int, Found] = {}
    for number, file in enumerate(files):
        test = None
        if file.numbered:
            test = next((n for n, other in tests.items() if _same_test(other, file)), number)
            if tests and not (_has_text(file) and all(map(_has_text, tests.values()))):
                notes.append(
                    f"{file.name} is taken as another test, whose numbers mean other items."
                    if test == number
                    else f"{file.name} is taken as the same test as {files[test].name}."
                )
            tests.setdefault(test, file)
        texts = Counter(question.identity for question in file.questions)
        found = []
        for name, question in zip(file.item_ids, file.questions, strict=True):
            positional = test is not None and place_in_test(name) is not None
            keys: list[Hashable] = (
                [question.identity] if question.text and texts[question.identity] == 1 else []
            )
            if positional or not (keys and name.startswith(question.identity[0])):
                keys.append((test, name) if positional and test != min(tests) else name)
            found.append(next((places[key] for key in keys if key in places), len(names)))
            places |= dict.fromkeys(keys, found[-1])
            if found[-1] == len(names):
                names.append((name, labels[number] if positional else ""))
                questions.append(question)
            elif not questions[found[-1]].text:
                questions[found[-1]] = question
        items.append(np.array(found, np.int32)[file.item])
    shared = len({label for _, label in names if label}) > 1
    ids = distinct(f"{label}: {name}" if label and shared else name for name, label in names)
    return items, ids, questions, notes


def _has_text(file: Found) -> bool:
    return all(question.text for question in file.questions)


def _same_test(first: Found, second: Found) -> bool:
    """The same people would give the same answers, and others would find the same items hard."""
    if sorted(first.item_ids) != sorted(second.item_ids):
        return False
    item = pd.Index(first.item_ids).get_indexer(second.item_ids)
    for place, question in zip(item, second.questions, strict=True):
        known = first.questions[place]
        if any(a and b and a != b for a, b in zip(known.identity[:2], question.identity[:2], strict=True)):
            return False
        if known.text and question.text and known.identity != question.identity:
            return False
    count, items = len(item), (first.item, item[second.item])
    pairs = [
        file.person.astype(np.int64) * count + codes
        for file, codes in zip((first, second), items, strict=True)
    ]
    _, here, there = np.intersect1d(pairs[0], pairs[1], assume_unique=True, return_indices=True)
    if len(here) > min(map(len, pairs)) / 2:
        return bool(np.mean((first.credit[here] == 1) == (second.credit[there] == 1)) > 0.9)
    gap, variance = np.zeros(count), np.zeros(count)
    for sign, file, codes in zip((1, -1), (first, second), items, strict=True):
        right, wrong = (np.bincount(codes, share, count) + 0.5 for share in (file.credit, 1 - file.credit))
        gap += sign * np.log(right / wrong)
        variance += 1 / right + 1 / wrong + 0.05  # items drift a little between groups
    misfit = ((gap - np.average(gap, weights=1 / variance)) ** 2 / variance).sum()
    return bool(chi2.sf(misfit, max(count - 1, 1)) > 0.01)
