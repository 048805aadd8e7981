"""The answers in a plain table with a row a person and a column an item."""

import math
from collections import Counter
from dataclasses import replace
from itertools import dropwhile

import numpy as np

from ...model.errors import InputError, option
from . import words
from .cells import Entries, Texts
from .item_columns import family_of, find_items, find_total, is_about_people, split_header
from .marks import read_mark
from .rows import leave_out_summaries, take_key, take_maxima
from .shapes import refuse_other_shapes
from .sheet import NO_ANSWER, Sheet


def read_wide(sheet: Sheet, keyed: bool) -> Entries:
    refuse_other_shapes(sheet)
    entries = _item_cells(sheet, keyed)
    key = take_key(sheet, entries)
    maximum = (None if key else take_maxima(sheet, entries)) or entries.maximum
    leave_out_summaries(sheet, entries)
    entries = replace(entries, key=key, maximum=maximum).take(sheet.is_person[entries.row])
    sheet.left_out[NO_ANSWER] += sheet.is_person.sum() * len(entries.item_ids) - len(entries.row)
    return entries


def _item_cells(sheet: Sheet, keyed: bool) -> Entries:
    places = np.array([*dropwhile(lambda place: is_about_people(sheet.headers[place]), sheet.free)], int)
    names, maxima = (
        np.array([split_header(sheet.headers[place]) for place in places], object).reshape(-1, 2).T
    )
    row, column, cells = sheet.filled(places.tolist(), gap="NA")  # as R writes most of a sparse table
    everything = Entries(row, column, names.tolist(), places)
    is_item = find_items(everything, cells, len(sheet), maxima != "", keyed)
    if (total := find_total(everything, cells, is_item)) is not None:
        is_item[total] = False
    if not is_item.any():
        raise InputError(
            f"none of its columns holds answers; they are {sheet.titles(range(len(sheet.headers)))}",
            place=sheet.name,
            remedy="give a column for each item, or the columns user_id, item_id and correct",
        )
    places, maxima, kept = places[is_item], maxima[is_item], is_item[column]
    ids = [name or f"column_{place + 1}" for name, place in zip(names[is_item], places, strict=True)]
    if twice := [name for name, count in Counter(ids).items() if count > 1]:
        raise InputError(
            f"two columns are called {twice[0]!r}", place=sheet.name, remedy="rename or remove one"
        )
    sheet.claim(*places)
    if not is_item.all():
        row, column = row[kept], (np.cumsum(is_item, dtype=np.int32) - 1)[column[kept]]
        cells = cells.take(kept).compact()
    return Entries(row, column, ids, places, cells, Texts(column, maxima.tolist()) if maxima.any() else None)


def take_counts(sheet: Sheet) -> np.ndarray | None:
    """How many people each row stands for, if a column says so."""
    place = sheet.find(words.COUNT, "count")
    if place is None and (place := _beside_patterns(sheet)) is None:
        return None
    counts = sheet.texts(place).each(lambda text: read_mark(text).value, float)
    whole = (counts >= 0) & (counts <= 1e9) & (counts == np.round(counts))
    if "count" not in sheet.named:
        people = sheet.find((*words.PERSON, *words.NAME), "user_id") is not None
        if not (counts > 1).any() or (people and not sheet.headers[place].lower().startswith("freq")):
            return None
    if not whole.all():
        remedy = f"if the column does not count people, give {option('ignore', [sheet.headers[place]])}"
        raise sheet.error((~whole).argmax(), place, "it is not a whole number of people", remedy)
    sheet.claim(place)
    sheet.is_person &= counts > 0
    sheet.understood.append(f"Each row counts as many people as {sheet.title(place)} says.")
    return counts.astype(np.int64)


def _beside_patterns(sheet: Sheet) -> int | None:
    """A first or last column of counts, whatever its name: the others hold most patterns, and none twice."""
    if not 3 < len(sheet.free) < 16 or len(sheet) < 8:
        return None
    columns = {place: sheet.texts(place) for place in sheet.free}
    for place in (max(columns), min(columns)):
        counts, others = columns[place], [texts for other, texts in columns.items() if other != place]
        if (
            family_of(sheet.headers[place]) is None
            and all(text.isdecimal() and text != "0" for text in counts.spellings)
            and 3 * len(sheet) >= math.prod(len(texts.spellings) for texts in others)
            and len({*zip(*(texts.codes.tolist() for texts in others), strict=True)}) == len(sheet)
        ):
            return place
    return None
