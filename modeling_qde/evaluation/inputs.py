"""Labelled items from one file or several, and files of predictions joined to them by id."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..files import Bank, Source, Table, read_items
from ..files.predictions import read_estimates
from ..files.reading import Columns
from ..metrics.scales import check_scale
from ..metrics.systems import System
from ..model.cells import quoted
from ..model.errors import InputError
from ..model.items import normalise_l1

MAX_PARTS = 1000
Sources = Source | Sequence[Source]


def short_name(source: str | os.PathLike[str]) -> str:
    """A name for a page that others will read: at most the last two parts of a path."""
    return "/".join(Path(source).parts[-2:])


def several(source: Sources) -> list[Source]:
    """The tables in `source`, which is one table or a list of them."""
    source = list(source) if isinstance(source, Iterator) else source
    if isinstance(source, list | tuple) and source and not isinstance(source[0], Mapping):
        return list(source)
    return [source]


def read_banks(source: Sources, reading: Mapping[str, Any], like: Bank | None = None) -> list[Bank]:
    """Items of one task with labels on one scale, that of `like` if given. `reading` is for `read_items`."""
    banks = []
    for each in several(source):
        bank = read_items(each, labelled=True, task=like.task if like else None, **reading)
        like = like or bank
        check_scale(like, bank.table.name, bank.label_name, bank.higher_is)
        banks.append(bank)
    items = joined(banks).items
    for what, values in (
        ("L1s or groups", {i.stratum for i in items}),
        ("parts of speech", {i.pos for i in items}),
    ):
        if len(values) > MAX_PARTS:
            raise InputError(f"{banks[0].table.name} has {len(values):,} {what}; the limit is {MAX_PARTS:,}")
    return banks


def joined(banks: Sequence[Bank]) -> Bank:
    """All items in one bank. Its table is only good for its name."""
    return replace(banks[0], items=[item for bank in banks for item in bank.items])


def read_predictions(
    source: Sources, banks: Sequence[Bank], columns: Columns | None
) -> tuple[System, list[str]]:
    """The predictions for `banks`, from one table or from one for each, and notes on how they were joined."""
    files = [read_estimates(each, columns) for each in several(source)]
    if len(files) not in (1, len(banks)):
        raise InputError(
            f"{len(files)} files of predictions for {len(banks)} of items: give one, or one for each"
        )
    runs, notes, levels = [], [], set()
    for file, served in zip(files, [banks] if len(files) == 1 else [[bank] for bank in banks], strict=True):
        table, name = file.table, short_name(file.table.name)
        check_scale(served[0], table.name, None, file.higher_is or served[0].higher_is)
        if len(files) > 1:
            _check_pairing(table, served[0], banks)
            notes.append(f"{name} was joined to {short_name(served[0].table.name)}.")
        rows = _join(table, served)
        runs.append(np.column_stack([file.prediction, file.lower, file.upper])[rows])
        levels |= {level for level in file.level[rows].tolist() if level > 0}
        if spare := len(table) - len(rows):
            notes.append(f"Rows of {name} that match no item, and are not scored: {spare:,}.")
    if len(levels) > 1:
        raise InputError(f"{table.name}: intervals of the levels {sorted(levels)} are mixed; use one level")
    about = ", ".join(dict.fromkeys(Path(file.table.name).name for file in files))
    stated = all(file.higher_is for file in files)
    return System(about, np.concatenate(runs)[None], min(levels, default=None), stated), notes


def _check_pairing(table: Table, bank: Bank, banks: Sequence[Bank]) -> None:
    """KVL's ids are the same in every L1, so files in the wrong order would join; their folders tell."""
    folder = Path(table.name).parent.name
    if folder and folder in {i.stratum for i in joined(banks).items} - {i.stratum for i in bank.items}:
        raise InputError(
            f"{table.name} seems to be for {folder}, but {bank.table.name} is not; "
            "give the predictions in the same order as the items"
        )


def _join(table: Table, banks: Sequence[Bank]) -> list[int]:
    """For each item in turn, the position of its prediction."""
    column = banks[0].items[0].stratum_column
    by_stratum = table.has(column) and all(bank.table.has(column) for bank in banks)
    strata = table.texts(column).tolist() if by_stratum else [""] * len(table)
    strata = list(map(normalise_l1, strata)) if column == "L1" else strata
    hint = "" if by_stratum else f". Ids that repeat across {column}s need the column {column} in both files"

    def index(keys: list[tuple[str, str]], places: list[tuple[Table, int]]) -> dict[tuple[str, str], int]:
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
    wanted = index([(i.item_id or "", i.stratum if by_stratum else "") for i in joined(banks).items], places)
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
