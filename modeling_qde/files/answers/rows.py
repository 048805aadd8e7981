"""Rows that are not people: a key, the most points, and averages."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

import numpy as np

from ...model.errors import InputError
from . import words
from .cells import Entries, Texts
from .marks import Mark, read_mark, values_of
from .sheet import Sheet

_EDGE = 10
"""How many rows at the top and at the bottom are searched for a label."""
MOST_PERSON_COLUMNS = 40


def _labelled(sheet: Sheet, labels: Sequence[str], anywhere: Sequence[str] = ()) -> np.ndarray:
    """The rows near either end in which the columns that tell people apart hold only one of the `labels`."""
    places = [*islice(sheet.free, MOST_PERSON_COLUMNS), *sheet.named.values()]
    columns = [texts for texts in map(sheet.texts, places) if len(texts.spellings) > len(sheet) / 10 + 1]
    rows = {*range(len(sheet))[:_EDGE], *range(len(sheet))[-_EDGE:]}
    for texts in columns if anywhere else ():
        rows.update(np.flatnonzero(texts.each(anywhere.__contains__))[:_EDGE].tolist())
    found = []
    for row in sorted(rows):
        cells = [texts.at(row) for texts in columns if (texts.codes == texts.codes[row]).sum() <= 3]
        cells = [text for text in cells if re.search(r"[^\W\d]", text) and read_mark(text).kind != Mark.BLANK]
        if cells and sheet.is_person[row] and all(_is_label(text, labels) for text in cells):
            found.append(row)
    return np.array(found, int)


def _is_label(text: str, labels: Sequence[str]) -> bool:
    tokens = words.tokens(text)
    return "".join(tokens) in labels or "".join(t for t in tokens if t not in words.OF_ALL) in labels


def take_key(sheet: Sheet, entries: Entries) -> Texts | None:
    """For each answer, its item's cell in the row of the key. A row of counts may be called "correct" too."""

    def is_key(cells: Texts) -> bool:
        right = values_of(cells)
        return np.isnan(right).mean() > 0.5 or (right == values_of(entries.given)).sum() > 1.5 * len(
            cells.spellings
        )

    return _take_row(sheet, entries, _labelled(sheet, words.KEY, ("KEY", "Key", "key")), is_key, "The key")


def take_maxima(sheet: Sheet, entries: Entries) -> Texts | None:
    """For each answer, its item's cell in the row of the most points. Max is also a name."""

    def are_maxima(cells: Texts) -> bool:
        most = values_of(cells)
        return (most > 0).mean() > 0.9 and (values_of(entries.given) > most).mean() < 0.1

    rows = [row for row in _labelled(sheet, words.MAXIMUM) if not 2 < row < len(sheet) - 6]
    return _take_row(sheet, entries, rows, are_maxima, "The most points")


def _take_row(
    sheet: Sheet, entries: Entries, rows: Iterable[int], fits: Callable[[Texts], bool], what: str
) -> Texts | None:
    found = {}
    for row in rows:
        cells, there = [""] * len(entries.item_ids), entries.row == row
        for item, code in zip(entries.item[there], entries.given.codes[there], strict=True):
            cells[item] = entries.given.spellings[code]
        if fits(Texts(entries.item, cells)):
            found[row] = tuple(cells)
    if len(set(found.values())) > 1:
        raise InputError(
            f"{what.lower()} is given in several rows that differ",
            place=sheet.table.where(max(found)),
            remedy="give each version of the test a file of its own",
        )
    sheet.leave_out_rows(np.array([*found], int), f"{what} is in")
    return Texts(entries.item, list(found[min(found)])) if found else None


def leave_out_summaries(sheet: Sheet, entries: Entries) -> None:
    summary = np.zeros(len(sheet), bool)
    summary[_labelled(sheet, words.SUMMARY)] = True
    summary[_nameless_tail(sheet)] = True
    if entries.score is not None:
        summary |= _with_fractions(sheet, entries, entries.score)
    unsure = _labelled(sheet, words.SUMMARY_OR_NAME)
    for row in (*unsure, *unsure[::-1]):  # beside another row that is no person
        summary[row] |= (summary | ~sheet.is_person)[max(row - 1, 0) : row + 2].any()
    sheet.leave_out_rows(np.flatnonzero(summary & sheet.is_person), "Left out as averages or totals:")


def _nameless_tail(sheet: Sheet) -> list[int]:
    """The last rows, where they have a label but lack the names, addresses and times that the others have."""
    columns = [*map(sheet.texts, islice(sheet.free, MOST_PERSON_COLUMNS))]
    rows = range(len(sheet))[-5 * _EDGE :]
    wordy = np.array([[read_mark(texts.at(row)).kind == Mark.WORDS for row in rows] for texts in columns])
    if len(wordy) < 3 or (usual := wordy.mean(axis=1) > 0.7).sum() < 3:
        return []
    return list(rows[np.flatnonzero(wordy[usual].sum(axis=0) > 1).max() + 1 :])


def _with_fractions(sheet: Sheet, entries: Entries, scores: Texts) -> np.ndarray:
    """The few full rows that hold numbers such as 0.74, where people's marks are whole or halves."""
    fine = scores.each(lambda text: read_mark(text).value % 0.5 > 0)
    count = np.bincount(entries.row[fine], minlength=len(sheet))
    found = count > max(2, len(entries.item_ids) / 2)
    return found & ((count > 0).sum() <= max(2, len(sheet) / 10)) & (len(sheet) > 5)
