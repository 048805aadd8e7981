"""The ways of getting numbers out of a language model. Each difficulty runs from 0, the easiest, to 1."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..files import Bank, item_groups
from ..files.splits import families_among
from ..model.errors import InputError, option
from ..model.items import Item
from .asking import Asker
from .prompts import LEVELS, PAPERS, comparison, rating

LARGE_STRATUM = 50  # an L1 or group with this many items in the bank is rated against its own kind


@dataclass(frozen=True)
class Column:
    """A number for each item, or NaN and the reason."""

    values: np.ndarray
    problems: list[str]

    @classmethod
    def blank(cls, count: int, problem: str) -> "Column":
        return cls(np.full(count, np.nan), [problem] * count)

    def put(self, row: int, value: float, problem: str) -> None:
        self.values[row], self.problems[row] = value, problem if np.isnan(value) else ""


def take_test(ask: Asker, items: Sequence[Item]) -> tuple[Column, np.ndarray]:
    """Whether the model answers each item rightly, and its probability of doing so where that is known."""
    tests = {row: test for row, item in enumerate(items) if (test := PAPERS[item.task].test(item))}
    correct, chance = Column.blank(len(items), "it has no answer to mark"), np.full(len(items), np.nan)
    for (row, test), answer in zip(tests.items(), ask([t.prompt for t in tests.values()]), strict=True):
        correct.put(row, test.is_right(answer.text) if answer.text else np.nan, answer.problem)
        if answer.chances:
            chance[row] = answer.mean({name: test.is_right(name) for name in test.prompt.options})
    return correct, chance


def compare(ask: Asker, items: Sequence[Item], bank: Bank, count: int) -> Column:
    """The share of `count` references that each item is judged harder than. No label is read.

    Every item meets the same references in the same places, so that a model's liking for the first or
    the second place favours none, and items that are rated later get the same scale.
    """
    column = Column.blank(len(items), "there is no other item to compare it with")
    for rows, pool in _pools(items, bank.items):
        references = list({bank.items[place].identity: bank.items[place] for place in pool}.values())[:count]
        if len(references) < 2:
            continue
        wins, problems = np.empty((len(references), len(rows))), [""] * len(rows)
        for turn, reference in enumerate(references):
            pairs = [(items[row], reference) if turn % 2 else (reference, items[row]) for row in rows]
            answers = ask([comparison(*pair) for pair in pairs])
            wins[turn] = [answer.mean({"A": turn % 2, "B": 1 - turn % 2}) for answer in answers]
            problems = [answer.problem or earlier for answer, earlier in zip(answers, problems, strict=True)]
        # A comparison that is missing counts as the other items' mean against that reference.
        known = np.ma.masked_invalid(wins)
        usual = known.mean(axis=1, keepdims=True)
        shares = ((known - usual).filled(0) + usual).mean(axis=0).filled(np.nan)
        shares[2 * known.count(axis=0) <= len(references)] = np.nan
        for row, share, problem in zip(rows, shares, problems, strict=True):
            column.put(row, share, problem)
    return column


@dataclass(frozen=True)
class Lesson:
    """Examples with their levels, and the rows that are rated with them."""

    examples: list[tuple[Item, str]]
    rows: list[int]


def plan_lessons(items: Sequence[Item], bank: Bank, count: int) -> tuple[list[Lesson], np.ndarray]:
    """Examples that span the bank's labels, and which items are those examples or of their families.

    Such an item would see its own label or a clone's, so it is not rated.
    """
    if not bank.higher_is:
        raise InputError(f"examples need a label of difficulty, not {bank.label_name}")
    families = item_groups(bank.items)
    size_of = np.bincount(families)[families]
    hardness = np.array([item.label for item in bank.items]) * (-1 if bank.higher_is == "easier" else 1)
    planned, used = [], []
    for rows, pool in _pools(items, bank.items):
        if len(pool) < count or not np.ptp(hardness[pool]):
            cause = f"{count} examples need as many labelled items, of more than one difficulty"
            raise InputError(cause, place=bank.table.name, remedy=f"use {option('method', 'pairwise')}")
        ordered, turn = sorted(pool, key=hardness.__getitem__), {place: n for n, place in enumerate(pool)}
        # The smallest family costs the fewest items.
        chosen = [min(band, key=lambda p: (size_of[p], turn[p])) for band in np.array_split(ordered, count)]
        chosen.sort(key=turn.__getitem__)  # in no order of difficulty, which a model would continue
        below = [
            (np.mean(hardness[pool] < hardness[p]) + np.mean(hardness[pool] <= hardness[p])) / 2
            for p in chosen
        ]
        levels = [LEVELS[int(share * len(LEVELS))] for share in below]
        planned.append(([(bank.items[p], level) for p, level in zip(chosen, levels, strict=True)], rows))
        used += chosen
    together = families_among(items, bank.items)
    shown = np.isin(together[: len(items)], together[len(items) :][np.isin(families, families[used])])
    return [Lesson(examples, [row for row in rows if not shown[row]]) for examples, rows in planned], shown


def rate_by_examples(ask: Asker, items: Sequence[Item], lessons: Sequence[Lesson]) -> Column:
    """The level that the model gives each item, weighted by its probabilities where they are known."""
    column = Column.blank(len(items), "it, or one of its family, served as an example")
    values = dict(zip(LEVELS, np.linspace(0, 1, len(LEVELS)).tolist(), strict=True))
    for lesson in lessons:
        answers = ask([rating(items[row], lesson.examples) for row in lesson.rows])
        for row, answer in zip(lesson.rows, answers, strict=True):
            column.put(row, answer.mean(values), answer.problem)
    return column


def _pools(items: Sequence[Item], bank: Sequence[Item]) -> Iterator[tuple[list[int], list[int]]]:
    """Rows of `items`, with the places in `bank` that they are rated against, in a fixed shuffled order."""
    keys = [(hashlib.sha256(item.identity.encode()).digest(), item.stratum) for item in bank]
    shuffled = sorted(range(len(bank)), key=keys.__getitem__)
    strata, rows = defaultdict(list), defaultdict(list)
    for place in shuffled:
        strata[bank[place].stratum].append(place)
    for row, item in enumerate(items):
        rows[item.stratum if len(strata[item.stratum]) >= LARGE_STRATUM else None].append(row)
    for stratum, rated in rows.items():
        yield rated, shuffled if stratum is None else strata[stratum]
