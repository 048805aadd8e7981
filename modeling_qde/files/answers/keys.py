"""Chosen options, scored by a key."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ...model.cells import as_list, cell_text
from ...model.errors import InputError, option
from ..reading import FilePath, can_read, read_grid
from ..text import read_text
from . import words
from .cells import Entries, Texts, tidy
from .marks import Mark, read_mark
from .matching import by_id
from .sheet import Sheet, listed

KeySource: TypeAlias = FilePath | Mapping[str, object] | Sequence[object] | pd.DataFrame
_LETTERS = re.compile(r"[A-Ha-h](?:[ ,;|/]++[A-Ha-h])++")


class Key(NamedTuple):
    """The right options, with their items' ids unless they follow the order of the columns."""

    options: list[str]
    item_ids: list[str] | None = None


def read_key(source: KeySource) -> Key:
    if isinstance(source, Mapping):
        return Key([*map(_option, source.values())], [tidy(cell_text(item)) for item in source])
    if isinstance(source, str) and not can_read(source):
        return Key(_split(source))
    if not isinstance(source, str | os.PathLike | pd.DataFrame):
        return Key([*map(_option, source)])
    if not isinstance(source, pd.DataFrame) and (path := Path(source).expanduser()).is_file():
        text = read_text(path).strip() if path.suffix.lower() in (".txt", ".csv", ".tsv") else ""
        one_list = "\n" not in text or not re.search(r"[,;\t]", text)
        if (
            one_list
            and {*map(len, options := _split(text))} == {1}
            and len({*map(str.isdigit, options)}) == 1
        ):
            return Key(options)
    return _from_table(Sheet(read_grid(source, known=("item_id", "key"))))


def _option(value: object) -> str:
    several = as_list(value)
    return tidy(cell_text(value) if several is None else "; ".join(map(cell_text, several)))


def _split(text: str) -> list[str]:
    parts = [*map(str.strip, re.split("[,;]", text))] if re.search("[,;]", text) else text.split() or [""]
    return parts if len(parts) > 1 else list(parts[0])


def _from_table(sheet: Sheet) -> Key:
    """A row an item, or one row under the items' headers."""

    def cells(place: int) -> list[str]:
        return [*map(_option, sheet.table.frame.iloc[:, place])]

    key = sheet.find(words.KEY)
    sheet.claim(key)
    item = sheet.find((*words.ITEM, "id", "number", "no", "nr"))
    if key is not None and (item is not None or len(sheet.headers) <= 2):
        place = next(iter(sheet.free), None) if item is None else item
        return Key(cells(key), None if place is None else cells(place))
    if len(sheet) == 1:
        return Key([cells(place)[0] for place in range(len(sheet.headers))], sheet.headers)
    if len(sheet.headers) == 2:
        headless = len(sheet.headers[1]) == 1
        return Key([sheet.headers[1]] * headless + cells(1), [sheet.headers[0]] * headless + cells(0))
    raise InputError(
        "it is not clear where the key is", place=sheet.name, remedy="give the columns item_id and key"
    )


def keys_for(sheet: Sheet, entries: Entries, key: Key) -> Texts:
    """For each answer, its item's right option; blank where the key has none."""
    count = len(entries.item_ids)
    if key.item_ids is None:
        if len(key.options) != count:
            raise InputError(
                f"the key has {len(key.options):,} options for {count:,} items: {listed(entries.item_ids)}",
                place=sheet.name,
                remedy=f"name the items in a key file, or leave columns out with {option('ignore')}",
            )
        return Texts(entries.item, key.options)
    rows = list(dict.fromkeys(zip(key.item_ids, key.options, strict=True)))
    ids = pd.Index([item for item, _ in rows])
    if ids.has_duplicates:
        raise InputError(f"the key has different options for {ids[ids.duplicated()][0]!r}", remedy="keep one")
    places = by_id(entries.item_ids, [*ids])
    if (places < 0).all():
        raise InputError(f"the key names none of its items: {listed(entries.item_ids)}", place=sheet.name)
    return Texts(entries.item, [rows[place][1] if place >= 0 else "" for place in places])


def spelled(text: str) -> str:
    return " ".join(text.split())


def as_letters(text: str) -> str:
    """One spelling for the letters marked on a sheet: `c, a` is `AC`."""
    if len(text) == 1 or _LETTERS.fullmatch(text):
        return "".join(sorted(re.findall(r"\w", text.upper()))) or text
    return spelled(text)


def parts(text: str) -> tuple[str, ...]:
    """The options in a response that has several, in whatever order they were shown."""
    return tuple(sorted(filter(None, map(spelled, text.split(";")))))


def _loosely(text: str) -> str | float:
    mark = read_mark(text)
    return mark.value if mark.kind == Mark.NUMBER and np.isnan(mark.maximum) else text.casefold()


def compare(sheet: Sheet, entries: Entries, responses: Texts, keys: Texts, exact: np.ndarray) -> np.ndarray:
    """1 for each response that is its key, 0 for another, and NaN without a key.

    Case and the spelling of numbers count only for the items that are `exact`, whose options are listed.
    """
    pair, items, rights = entries.cases(keys)
    codes, cases = responses.paired(pair)
    items, rights = items[cases[:, 0]], rights.take(cases[:, 0])
    givens = Texts(cases[:, 1], responses.spellings)
    several = np.bincount(items, givens.each(len, int) > 1, len(exact)) > 0
    credit = np.full(len(cases), np.nan, np.float32)
    for case, item in enumerate(items):
        given, right = givens.at(case), rights.at(case)
        if not right:
            continue
        if exact[item]:
            credit[case] = given == right
        elif not several[item] and re.fullmatch("[A-H]{2,8}", right):  # any one of them will do
            credit[case] = bool(given) and given in right
        else:
            credit[case] = [*map(_loosely, parts(given))] == [*map(_loosely, parts(right))]
    keyed = np.bincount(items, ~np.isnan(credit), len(exact)) > 0
    never = keyed & (np.bincount(items, credit == 1, len(exact)) == 0)
    if never.sum() > keyed.sum() / 2:
        raise InputError(
            f"nobody chose the key's option in {never.sum():,} of {keyed.sum():,} items",
            place=sheet.name,
            remedy="write the key as the answers are written: as letters, numbers or texts",
        )
    return credit[codes]
