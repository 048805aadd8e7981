"""`read_answers`: any answer files in, one matrix of first attempts out."""

import difflib
import os
from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from ...model.cells import cell_text
from ...model.errors import InputError, option
from ...model.headers import header_key
from ..reading import Columns, Source, columns_among, read_grid
from ..table import mapping
from .assembly import assemble
from .cells import Entries, tidy
from .exports import read_export
from .joining import REPEATED, Found, join
from .keys import Key, KeySource, read_key
from .layouts import LONG, WIDE, Layout, find_layout
from .long import read_long
from .matching import place_in_test
from .people import find_groups, find_people, first_attempts
from .result import Answers
from .scoring import score
from .shapes import refuse_other_shapes
from .sheet import Sheet, listed
from .wide import read_wide, take_counts

AnswerSources: TypeAlias = Source | Sequence[Source]
LOG_COLUMNS = ("user_id", "item_id", "correct", "timestamp", "attempt", "count")


def read_answers(
    sources: AnswerSources,
    *,
    columns: Columns | None = None,
    key: KeySource | None = None,
    ignore: Iterable[str] = (),
    missing: Iterable[str | float] = (),
    groups: str | None = None,
    partial_credit: bool = True,
) -> Answers:
    """Read people's first answers from logs, tables, or the exports of testing systems.

    Args:
        sources: A file, a frame or dicts; or a list of files or frames, to be read together.
        columns: The headers of `user_id`, `item_id`, `correct`, `timestamp`, `attempt` or `count`.
        key: The right options: a file, a mapping from item to option, or the options in the columns' order.
        ignore: Columns or items to leave out.
        missing: Further codes for no answer.
        groups: The header of a column that gives each person's group.
        partial_credit: Whether marks short of full count as steps, rather than as wrong.

    >>> answers = read_answers({"id": ["ann", "bob"], "q1": ["A", "B"], "q2": ["C", "C"]}, key="AC")
    >>> answers.scores.toarray().tolist()
    [[1, 1], [-1, 1]]
    """
    named = {header_key(name): header for name, header in columns_among(LOG_COLUMNS, columns).items()}
    named |= {"groups": groups} if groups else {}
    right = None if key is None else read_key(key)
    ignored, codes = dict.fromkeys(_texts(ignore), False), _texts(missing)
    files = []
    for source in _each(sources):
        sheet = Sheet(read_grid(source, known=(*LOG_COLUMNS[:4], *named.values())))
        files.append(_read_sheet(sheet, named, right, ignored, codes))
    found = join(files)
    if unknown := [name for name, met in ignored.items() if not met]:
        raise InputError(f"{option('ignore', unknown)} names no column or item of {found.name}")
    return assemble(found, partial_credit)


def _each(sources: AnswerSources) -> Sequence[Source]:
    several = isinstance(sources, list | tuple) and sources
    if several and all(isinstance(source, str | os.PathLike | pd.DataFrame) for source in several):
        return several
    return [sources]


def _texts(values: Iterable[object]) -> list[str]:
    values = [values] if isinstance(values, str | int | float) else values
    return [tidy(cell_text(value)) for value in values]


def _read_sheet(
    sheet: Sheet, named: Columns, key: Key | None, ignored: dict[str, bool], missing: Collection[str]
) -> Found:
    """`ignored` records which of its names were met."""
    _name_columns(sheet, named)
    dropped = set()
    for name in ignored:
        dropped.update(places := sheet.places(name))
        ignored[name] |= bool(places)
    sheet.claim(*dropped)
    layout, entries, counts = _find_answers(sheet, keyed=key is not None)
    if unwanted := [item for item, name in enumerate(entries.item_ids) if name in ignored]:
        ignored |= {entries.item_ids[item]: True for item in unwanted}
        entries = entries.take(~np.isin(entries.item, unwanted))
    people = find_people(sheet, layout)
    sheet.person = people.rows.codes
    entries, credit, questions = score(sheet, layout, entries, key, missing)
    if not len(credit):
        raise InputError(f"{sheet.name} has no answers")
    first = first_attempts(sheet, layout, entries)
    if not first.all():
        sheet.left_out[REPEATED] += (~first).sum()
        entries, credit = entries.take(first), credit[first]
    person = sheet.person[entries.row]
    if counts is not None:
        by_row, counts = counts, np.zeros(len(people.anonymous), np.int64)
        counts[person] = by_row[entries.row]

    answered = entries.count()
    names = [entries.item_ids[item][:40] for item in np.flatnonzero(answered)]
    count = np.count_nonzero(np.bincount(person)) if counts is None else counts.sum()
    opening = [
        f"{sheet.name} is read as {layout.name}.",
        f"People: {count:,}, " + (f"by {sheet.titles(people.columns)}." if people.columns else "by row."),
        f"Items: {len(names):,} ({listed(names, most=8 if len(names[0]) < 20 else 2)}).",
    ]
    if empty := [name[:40] for name, n in zip(entries.item_ids, answered, strict=True) if not n]:
        sheet.understood.append(
            f"Items left out, as they are ignored or have no marked answer: {listed(empty)}."
        )
    if unused := {*sheet.free, *dropped}:
        sheet.understood.append(f"Columns left out: {sheet.titles(unused)}.")
    return Found(
        name=sheet.name,
        person=person,
        item=entries.item,
        credit=credit,
        response=entries.response,
        user_ids=people.rows.spellings,
        anonymous=people.anonymous,
        counts=counts,
        groups=find_groups(sheet, people.rows),
        item_ids=entries.item_ids,
        questions=questions,
        numbered=_is_numbered(layout, entries.item_ids),
        left_out=sheet.left_out,
        understood=opening + sheet.understood,
    )


def _is_numbered(layout: Layout, item_ids: list[str]) -> bool:
    """A log's ids are the user's own, and so are a table's unless they simply count from 1."""
    numbers = {*map(place_in_test, item_ids)}
    if layout.columns:
        return numbers != {None}
    return not layout.long and numbers == {*range(1, len(numbers) + 1)}


def _name_columns(sheet: Sheet, named: Columns) -> None:
    for part, header in named.items():
        if places := sheet.places(header):
            sheet.named[part] = places[0]
        elif header and part != "item_id":  # which may be meant for the bank beside the answers
            refuse_other_shapes(sheet)
            close = difflib.get_close_matches(header, sheet.headers, n=1)
            asked = option("groups", header) if part == "groups" else mapping(part, header)
            raise InputError(
                f"it has no column for {asked}",
                place=sheet.name,
                remedy=f"did you mean {close[0]!r}?" if close else f"it has {sheet.titles(sheet.free)}",
            )
    sheet.claim(*sheet.named.values())


def _find_answers(sheet: Sheet, keyed: bool) -> tuple[Layout, Entries, np.ndarray | None]:
    """The layout, its answers, and how many people each row stands for."""
    if "correct" not in sheet.named and (export := find_layout(sheet.headers)):
        return export[0], read_export(sheet, *export), None
    if entries := read_long(sheet):
        return LONG, entries, None
    counts = take_counts(sheet)
    return WIDE, read_wide(sheet, keyed), counts
