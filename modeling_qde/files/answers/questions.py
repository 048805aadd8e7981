"""Which question a column holds for each person, and what an export tells of it."""

from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from . import words
from .cells import Entries, Texts
from .exports import distinct
from .keys import parts, spelled
from .sheet import Sheet


class Question(NamedTuple):
    text: str = ""
    choices: tuple[str, ...] = ()
    key: str = ""

    @property
    def identity(self) -> tuple[str, ...]:
        return (spelled(self.text), ";".join(parts(self.key)), *sorted(self.choices))


def _question(summary: str, key: str) -> Question:
    """Moodle runs a question and its choices together: `stem: one; two`, with or without line breaks."""
    key = spelled(key)
    for mark in ("\n: ", ": "):
        stem, found, rest = summary.rpartition(mark)
        choices = tuple(part.strip() for part in rest.split("\n; " if "\n; " in rest else "; "))
        fits = {*parts(key)} <= {*parts(";".join(choices))}
        if found and stem and len(choices) > 1 and (fits if key else "\n" in mark):
            return Question(stem.strip(), choices, key)
    return Question(summary, (), key)


def find_questions(sheet: Sheet, entries: Entries, by_column: bool) -> tuple[Entries, list[Question]]:
    """Give each question an item of its own, where a column holds different ones for different people.

    Random questions differ in their text or their key, and a test's versions in the order of their items.
    `by_column` says that the items are places in a test rather than ids.
    """
    place = sheet.find(words.VERSION) if by_column else None
    versions = None if place is None else sheet.texts(place).take(entries.row)
    if not (entries.question or entries.key or versions) or not len(entries.row):
        return entries, [Question()] * len(entries.item_ids)
    blank = Texts(np.zeros(len(entries.row), np.int8), [""])
    cells = (entries.question or blank, entries.key or blank, versions or blank)
    case = entries.item
    for part in cells:
        case = part.paired(case)[0]
    firsts = np.unique(case, return_index=True)[1]
    cases = [
        (int(entries.item[i]), cells[2].at(i), _question(cells[0].at(i), cells[1].at(i))) for i in firsts
    ]
    if not by_column:
        known = {item: question for item, _, question in reversed(cases)}
        return entries, [known.get(item, Question()) for item in range(len(entries.item_ids))]

    held: dict[int, set[tuple[str, ...]]] = defaultdict(set)
    for column, _, question in cases:
        held[column].add(question.identity)
    many_versions = len({version for _, version, _ in cases}) > 1
    places: dict[tuple[object, ...], int] = {}
    names: list[str] = []
    item_of, columns, questions = np.empty(len(cases), np.int32), [], []
    for i in sorted(range(len(cases)), key=lambda i: (*cases[i][:2], cases[i][2].identity)):
        column, version, question = cases[i]
        drawn = bool(question.text) and len(held[column]) > 1  # it may come up in other columns too
        item_of[i] = places.setdefault((None if drawn else column, version, question.identity), len(places))
        if item_of[i] == len(names):
            name = question.identity[0] if drawn else entries.item_ids[column]
            names.append(name + (f" (version {version})" if many_versions else ""))
            columns.append(entries.columns[column])
            questions.append(question)
    if many_versions:
        sheet.claim(place)
        sheet.understood.append("Each key version has items of its own, as their order may differ.")
    elif mixed := Counter(len(found) > 1 for found in held.values())[True]:
        sheet.understood.append(f"Columns that hold several questions, now told apart: {mixed:,}.")
    return replace(
        entries, item=item_of[case], item_ids=distinct(names), columns=np.array(columns)
    ), questions
