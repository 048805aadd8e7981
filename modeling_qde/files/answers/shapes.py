"""Tables that would be misread as wide, refused for their real cause."""

import re
from collections.abc import Collection
from itertools import combinations

from ...model.errors import InputError, option
from ..table import mapping
from . import words
from .cells import Texts
from .item_columns import family_of, is_about_people
from .marks import Mark, read_mark
from .sheet import Sheet

_MOST_COLUMNS_OF_A_LOG = 15


def refuse_other_shapes(sheet: Sheet) -> None:
    """Those whose headers are data come first, as other errors quote headers."""
    first, rest = sheet.headers[0], sheet.headers[1:]
    if len(rest) < 2 and re.search(r"[\dA-E]{5}$", " ".join(sheet.headers)):
        cause, remedy = "it has fixed-width answers, with nothing between them", "give each item a column"
    elif _are_answers(rest) or (len(first) > 1 and first in sheet.texts(0).spellings):
        cause, remedy = "it has no header", "add a first row that names the items"
    elif _has_items_in_rows(sheet):
        cause = "it seems to have a row for each item"
        remedy = f"transpose it, or if the rows are people, name their column with {mapping('user_id')}"
    elif _has_answers_in_rows(sheet):
        cause = "it seems to have a row for each answer, but under unknown headers"
        example = option("columns", dict.fromkeys(("user_id", "item_id", "correct"), "HEADER"))
        remedy = f"say which of {sheet.titles(range(len(sheet.headers)))} is which with {example}"
    else:
        return
    raise InputError(cause, place=sheet.name, remedy=remedy)


def _are_answers(headers: list[str]) -> bool:
    short = [text for text in headers if len(text) == 1 or read_mark(text).kind == Mark.NUMBER]
    return len(short) > len(headers) / 2 and len(set(short)) < len(short)


def _has_items_in_rows(sheet: Sheet) -> bool:
    first, rest = sheet.headers[0], sheet.headers[1:]

    def mostly(texts: list[str], families: Collection[str | None]) -> bool:
        return sum(family_of(text) in families for text in texts[:200]) > len(texts[:200]) / 2

    of_items = ("q", "i", *words.ITEM)
    of_people = is_about_people(first) and words.squeezed(first) not in words.ITEM
    if not rest or of_people or "user_id" in sheet.named or mostly(rest, of_items):
        return False
    if any(words.squeezed(text) in (*words.PERSON, *words.SCORE) for text in rest[:_MOST_COLUMNS_OF_A_LOG]):
        return False
    cells = sheet.texts(0).spellings
    if words.squeezed(first) in words.ITEM or mostly(cells, of_items):
        return True
    named_rows = len(cells) == len(sheet) > 3 and read_mark(cells[0]).kind == Mark.WORDS
    return named_rows and len(rest) > 3 * len(sheet) and mostly(rest, (None, "s", *words.PERSON))


def _has_answers_in_rows(sheet: Sheet) -> bool:
    """A long log has two columns that repeat, but hardly ever together."""
    if len(sheet.headers) > _MOST_COLUMNS_OF_A_LOG:
        return False
    person = sheet.find(words.PERSON, "user_id")
    places = {*sheet.free, person} - {sheet.find(words.ATTEMPT), sheet.find(words.TIME)}
    repeating = [p for p in range(len(sheet.headers)) if p in places and sheet.texts(p).repeat()]
    pairs = combinations(repeating, 2)
    return any(_cross(sheet.texts(a), sheet.texts(b), person in (a, b)) for a, b in pairs)


def _cross(first: Texts, second: Texts, one_is_people: bool) -> bool:
    rows, sizes = len(first.codes), (len(first.spellings), len(second.spellings))
    if max(sizes) <= 12 and not one_is_people:
        return False
    by_chance = sizes[0] * sizes[1] > 3 * rows and rows < 5 * sizes[0]  # as first names and surnames do
    return not by_chance and len(first.paired(second.codes)[1]) > 0.9 * rows
