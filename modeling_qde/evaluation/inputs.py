"""Labelled items from one file or several, and files of predictions joined to them by id."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..files import Bank, Table, read_items, read_table
from ..model.cells import header_key, quoted
from ..model.errors import InputError
from ..model.items import ITEM_TYPES, normalise_l1
from .systems import System, without_intervals

MAX_PARTS = 1000
_KEYS = ("item_id", "L1", "group")
_COLUMNS = (*_KEYS, "prediction", "lower", "upper", "interval_level", "higher_is")
Columns = Mapping[str, str] | None


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def short_name(source: Any) -> str:
    """A name for a page that others will read: at most the last two parts of a path."""
    return "/".join(Path(source).parts[-2:])


def several(source: Any) -> list[Any]:
    """The tables in `source`, which is one table or a list of them."""
    source = list(source) if isinstance(source, Iterator) else source
    listed = isinstance(source, list | tuple) and source and not isinstance(source[0], Mapping)
    return list(source) if listed else [source]


def read_banks(source: Any, columns: Columns, like: Bank | None = None) -> list[Bank]:
    """Labelled items of one task, with labels that run one way: those of `like`, if given."""
    banks = []
    for each in several(source):
        bank = read_items(each, labelled=True, columns=columns, task=like.task if like else None)
        like = like or bank
        check_direction(like, bank.table.name, bank.higher_is)
        banks.append(bank)
    for name in ("stratum", "en_target_pos"):
        if (count := len({getattr(item, name, None) for item in joined(banks).items})) > MAX_PARTS:
            what = "L1s or groups" if name == "stratum" else "parts of speech"
            raise InputError(f"{banks[0].table.name} has {count:,} {what}; the limit is {MAX_PARTS:,}")
    return banks


def joined(banks: Sequence[Bank]) -> Bank:
    """All items in one bank. Its table is only good for its name."""
    return replace(banks[0], items=[item for bank in banks for item in bank.items])


def check_direction(bank: Bank, other: str, higher_is: str | None) -> None:
    if higher_is != bank.higher_is:
        raise InputError(
            f"{bank.table.name} has {bank.label_name}, where higher is {bank.higher_is}, "
            f"but in {other} higher is {higher_is}, so they cannot be compared. Put both on one scale, "
            "and call the labels difficulty if higher is harder and GLMM_score if higher is easier"
        )


def read_predictions(source: Any, banks: Sequence[Bank], columns: Columns) -> tuple[System, list[str]]:
    """The predictions for `banks`, from one table or from one for each, and notes on how they were joined."""
    tables = [_read(each, columns or {}) for each in several(source)]
    if len(tables) not in (1, len(banks)):
        raise InputError(
            f"{len(tables)} files of predictions for {len(banks)} of items: give one, or one for each"
        )
    runs, notes, levels = [], [], set()
    for table, own in zip(tables, [banks] if len(tables) == 1 else [[bank] for bank in banks], strict=True):
        if len(tables) > 1:
            _check_pairing(table, own[0], banks)
            notes.append(f"{short_name(table.name)} was joined to {short_name(own[0].table.name)}.")
        rows = _join(table, own)
        runs.append(_values(table, own[0])[rows])
        if table.has("interval_level"):
            levels |= {x for x in table.numbers("interval_level", allow_blank=True)[rows].tolist() if x > 0}
        if spare := len(table) - len(rows):
            notes.append(
                f"Rows of {short_name(table.name)} that match no item, and are not scored: {spare:,}."
            )
    if len(levels) > 1:
        raise InputError(
            f"{tables[0].name}: intervals of the levels {sorted(levels)} are mixed; use one level"
        )
    about = ", ".join(dict.fromkeys(Path(table.name).name for table in tables))
    stated = all(table.has("higher_is") for table in tables)
    return System(about, np.concatenate(runs)[None], min(levels, default=None), stated), notes


def _read(source: Any, columns: Mapping[str, str]) -> Table:
    # The items' file may need a mapping for its id or group that this one does not.
    keys = {name: header for name, header in columns.items() if header_key(name) in map(header_key, _KEYS)}
    if keys:
        plain = read_table(source, known=[*_COLUMNS, *columns.values()])
        columns = {name: header for name, header in columns.items() if name not in keys or plain.has(header)}
    table = read_table(source, known=_COLUMNS, columns=columns)
    if not is_path(source):
        table.name = "the table of predictions"
    table.require("item_id", "prediction")
    return table


def _check_pairing(table: Table, bank: Bank, banks: Sequence[Bank]) -> None:
    """KVL's ids are the same in every L1, so files in the wrong order would join; their folders tell."""
    folder = Path(table.name).parent.name
    if folder and folder in {i.stratum for i in joined(banks).items} - {i.stratum for i in bank.items}:
        raise InputError(
            f"{table.name} seems to be for {folder}, but {bank.table.name} is not; "
            "give the predictions in the same order as the items"
        )


def _values(table: Table, bank: Bank) -> np.ndarray:
    if table.has("higher_is"):
        for row, direction in table.texts("higher_is").str.lower().drop_duplicates().items():
            if direction not in ("harder", "easier"):
                raise InputError(f"{table.where(row, 'higher_is')}: it must be harder or easier")
            check_direction(bank, table.name, direction)
    values = without_intervals(table.numbers("prediction"))
    if table.has("lower") or table.has("upper"):
        values[:, 1], values[:, 2] = (table.numbers(name, allow_blank=True) for name in ("lower", "upper"))
        if len(crossed := np.flatnonzero(values[:, 1] > values[:, 2])):
            raise InputError(f"{table.where(crossed[0], 'lower')}: it is above upper")
    return values


def _join(table: Table, banks: Sequence[Bank]) -> list[int]:
    """For each item in turn, the position of its prediction."""
    column = ITEM_TYPES[banks[0].stratum_column.task]
    by_stratum = table.has(column) and all(bank.table.has(column) for bank in banks)
    strata = table.texts(column).tolist() if by_stratum else [""] * len(table)
    strata = list(map(normalise_l1, strata)) if column == "L1" else strata
    hint = "" if by_stratum else f". Ids that repeat across {column}s need the column {column} in both files"

    def index(keys: list[tuple[Any, str]], places: list[tuple[Table, int]]) -> dict[tuple[str, str], int]:
        found: dict[tuple[str, str], int] = {}
        for position, (key, (source, row)) in enumerate(zip(keys, places, strict=True)):
            if not key[0]:
                raise InputError(f"{source.where(row, 'item_id')}: it is empty")
            if (first := found.setdefault(key, position)) != position:
                other, place = places[first]
                raise InputError(f"{source.where(row)}: {_named(key)} is also in {other.where(place)}{hint}")
        return found

    for bank in banks:
        bank.table.require("item_id")
    places = [(bank.table, row) for bank in banks for row in range(len(bank))]
    wanted = index([(i.item_id, i.stratum if by_stratum else "") for i in joined(banks).items], places)
    given = index(
        list(zip(table.texts("item_id"), strata, strict=True)), [(table, i) for i in range(len(table))]
    )
    if missing := [key for key in wanted if key not in given]:
        source, row = places[wanted[missing[0]]]
        spare = next((f"; it has {_named(key)}, which no item has" for key in given if key not in wanted), "")
        raise InputError(
            f"{source.where(row)}: {table.name} has no prediction for {_named(missing[0])} "
            f"(rows without one: {len(missing):,} of {len(wanted):,}){spare}"
        )
    return [given[key] for key in wanted]


def _named(key: tuple[str, str]) -> str:
    return f"the id {quoted(key[0])}" + (f" in {quoted(key[1])}" if key[1] else "")
