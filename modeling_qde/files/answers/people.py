"""Who gave the answers, and which of their attempts came first."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from . import words
from .cells import Entries, Texts
from .layouts import Layout
from .long import lacking
from .marks import values_of
from .rows import MOST_PERSON_COLUMNS
from .sheet import Sheet
from .times import is_time, read_times


class People(NamedTuple):
    rows: Texts
    """Each row's person."""
    columns: list[int]
    anonymous: np.ndarray
    """For each person, whether a row's number stands in for an id."""


def find_people(sheet: Sheet, layout: Layout) -> People:
    place = sheet.find(words.PERSON[:1], "user_id")
    ids, columns = _likeliest_ids(sheet, layout) if place is None else (sheet.texts(place), [place])
    if layout.long and not columns:
        raise lacking(sheet, "user_id")
    if (
        (layout.long or place is not None)
        and "" in ids.spellings
        and (blank := ~ids.each(bool) & sheet.is_person).any()
    ):
        raise sheet.error(blank.argmax(), columns[0], "it is empty")
    sheet.claim(*columns)
    spellings, codes = list(ids.spellings), ids.codes
    if "" in spellings:
        rows = np.flatnonzero(ids.each("".__eq__))
        codes = codes.copy()
        codes[rows] = len(spellings) + np.arange(len(rows))
        spellings += [f"row {row + 1}" if columns else str(row + 1) for row in rows.tolist()]
    counted = place is None and not layout.long and ids.spellings == [str(n + 1) for n in range(len(sheet))]
    return People(
        Texts(codes, spellings), columns, counted | (np.arange(len(spellings)) >= len(ids.spellings))
    )


def _likeliest_ids(sheet: Sheet, layout: Layout) -> tuple[Texts, list[int]]:
    """The first candidate that tells about as many people apart as any does."""
    rows = sheet.is_person.sum()
    repeats_likely = _time_column(sheet) is not None or sheet.find(words.ATTEMPT, "attempt") is not None
    fewest = 0 if layout.long else max(1, rows / (10 if repeats_likely else 2))
    found = []
    for columns in _candidates(sheet, layout):
        ids = _ids(sheet, columns, zero_is_blank=not layout.long)
        used = ids.codes[sheet.is_person & ids.each(bool)]
        count = np.count_nonzero(np.bincount(used))
        if len(used) >= 0.8 * rows and count > fewest:
            found.append((0 if layout.long and count == rows else count, ids, columns))  # a log's row numbers
    most = max((count for count, _, _ in found), default=0)
    nobody: tuple[Texts, list[int]] = Texts(np.zeros(len(sheet), np.int32), [""]), []
    return next(((ids, columns) for count, ids, columns in found if count >= 0.8 * most), nobody)


def _candidates(sheet: Sheet, layout: Layout) -> Iterator[list[int]]:
    """Addresses, ids, names, and failing those the columns that a file opens with."""
    places = [place for place in islice(sheet.free, MOST_PERSON_COLUMNS) if place or not layout.numbers_rows]
    keys = {place: words.squeezed(sheet.headers[place]) for place in places}
    known = [[place] for place in places if sheet.texts(place).each(lambda text: "@" in text).mean() > 0.5]
    known += [[place] for word in words.PERSON for place in places if keys[place] == word]
    names = [place for place in places if keys[place] in words.NAME]
    yield from [*known, names] if names else known
    if not known and not names and places[:1] == [0] and not layout.long:
        time = _time_column(sheet)
        opening = [p for n, p in enumerate(places) if p == n and p < (1 if time is None else time)]
        yield [place for place in opening if len(sheet.texts(place).spellings) > min(6, len(sheet) / 2)]


def _ids(sheet: Sheet, columns: list[int], zero_is_blank: bool) -> Texts:
    """The cells of `columns` as one id. Scanners write 0 where none was filled in."""
    ids = Texts(np.zeros(len(sheet), np.int32), [""])
    for cells in map(sheet.texts, columns):
        codes, pairs = cells.paired(ids.codes)
        ids = Texts(codes, [f"{ids.spellings[a]} {cells.spellings[b]}".strip() for a, b in pairs.tolist()])
    zero = zero_is_blank and ids.each(lambda text: not text.strip("0")).sum() > 1
    return ids.map(lambda text: "" if text == "anonymous" or (zero and not text.strip("0")) else text)


def _time_column(sheet: Sheet) -> int | None:
    if (place := sheet.find(words.TIME, "timestamp")) is not None:
        return place
    for place in islice(sheet.free, MOST_PERSON_COLUMNS):
        sample = sheet.table.frame.iloc[:20, place].astype(str)
        if sum(is_time(str(text)) for text in sample) > len(sample) / 2:
            return place
    return None


def first_attempts(sheet: Sheet, layout: Layout, entries: Entries) -> np.ndarray:
    """Mark each person's earliest answer to each item."""
    pair = entries.item.astype(np.int64) * (sheet.person.max() + 1) + sheet.person[entries.row]
    keep = np.ones(len(pair), bool)
    if (pair[1:] > pair[:-1]).all() or np.diff(np.sort(pair)).all():  # a wide table's are in order
        return keep
    contested = np.flatnonzero(pd.Series(pair).duplicated(keep=False))
    rows = entries.row[contested]
    order, basis = [-rows if layout.newest_first else rows], "the order of the rows"
    for place, values in _orders(sheet, layout, rows):
        order, basis = [*order, values], sheet.title(place)
        sheet.claim(place)
    contested = contested[np.lexsort(order)]
    keep[contested] = ~pd.Series(pair[contested]).duplicated()
    sheet.understood.append(f"Of repeated attempts the first counts, by {basis}.")
    return keep


def _orders(sheet: Sheet, layout: Layout, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """The columns that order those rows, the more decisive last."""
    needed = "is needed, since this person answered the item more than once"
    if (place := _time_column(sheet)) is not None:
        if place == sheet.find(words.TIME, "timestamp") and not layout.columns:
            times = sheet.table.times(sheet.table.frame.columns[place], allow_blank=True)[rows]
            if np.isnat(times).any():
                raise sheet.error(rows[np.isnat(times).argmax()], place, f"a time {needed}")
            yield place, times
        elif (found := read_times(sheet.texts(place))) is not None:
            yield place, found[rows]
    if (place := sheet.find(words.ATTEMPT, "attempt")) is not None:
        numbers = values_of(sheet.texts(place))[rows]
        if np.isnan(numbers).any():
            raise sheet.error(rows[np.isnan(numbers).argmax()], place, f"the attempt's number {needed}")
        yield place, numbers


def find_groups(sheet: Sheet, people: Texts) -> list[str] | None:
    """Each person's group, if the user named a column."""
    if (place := sheet.named.get("groups")) is None:
        return None
    labels = sheet.table.value_labels.get(sheet.table.frame.columns[place], {})
    cells = sheet.texts(place).map(lambda code: labels.get(code, code))
    rows = np.flatnonzero(sheet.is_person)[::-1]
    if (blank := ~cells.each(bool) & sheet.is_person).any():
        raise sheet.error(blank.argmax(), place, "it is empty", "give everyone a group")
    group = np.zeros(len(people.spellings), np.int32)
    group[people.codes[rows]] = cells.codes[rows]
    if (other := (group[people.codes] != cells.codes) & sheet.is_person).any():
        raise sheet.error(other.argmax(), place, "this person is in another group in an earlier row")
    return [cells.spellings[code] for code in group]
