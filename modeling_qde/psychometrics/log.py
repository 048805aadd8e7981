"""A user's answer log, long or wide, as a matrix of first attempts."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..files import Table, read_table
from ..files.values import BadValue, to_flags
from ..model.errors import InputError
from .answers import answer_matrix

LOG_COLUMNS = ("user_id", "item_id", "correct", "timestamp")
_COLUMNS_AT_ONCE = 100


@dataclass(frozen=True)
class Log:
    """Ids are sorted, so that the order of a file's rows changes no estimate."""

    name: str
    answers: csr_array
    user_ids: pd.Index
    item_ids: pd.Index
    user_order: np.ndarray
    """Each person's place in the file."""
    item_order: np.ndarray
    blank: int
    repeated: int
    partial_credit: int


class _Ids(NamedTuple):
    codes: np.ndarray
    ids: pd.Index
    order: np.ndarray


def _encode(texts: pd.Series) -> _Ids:
    codes, ids = pd.factorize(texts)
    order = ids.argsort()
    return _Ids(np.argsort(order).astype(np.int32)[codes], ids[order], order)


def _read_ids(table: Table, name: str) -> _Ids:
    found = _encode(table.texts(name))
    if found.ids[0] == "":
        raise InputError(f"{table.where(int(found.codes.argmin()), name)}: it is empty")
    return found


def read_log(source: Any, columns: Mapping[str, str] | None = None) -> Log:
    """Read a log. A table with neither `item_id` nor `correct` is wide: a row a person, a column an item."""
    table = read_table(source, known=LOG_COLUMNS, columns=columns)
    if table.has("item_id") or table.has("correct"):
        table.require("user_id", "item_id", "correct")
        users, items = _read_ids(table, "user_id"), _read_ids(table, "item_id")
        credit = table.flags("correct", allow_blank=True)
        rows = np.flatnonzero(~np.isnan(credit))
        blank, item, credit = len(credit) - len(rows), items.codes[rows], credit[rows]
    else:
        id_column = _id_column(table)
        numbers = pd.Series(range(1, len(table) + 1), dtype="str")
        users = _read_ids(table, id_column) if id_column else _encode(numbers)
        headers = [name for name in table.frame.columns if name not in (id_column, table.header("timestamp"))]
        items = _encode(pd.Series([unicodedata.normalize("NFC", name.strip()) for name in headers]))
        rows, places, credit = _wide_cells(table, headers)
        blank, item = 0, items.codes[places]
    if not len(rows):
        raise InputError(f"{table.name} has no answers")
    person = users.codes[rows]
    first = _first_attempts(table, rows, person.astype(np.int64) * len(items.ids) + item)
    credit = credit[first]
    answers = answer_matrix(person[first], item[first], credit == 1)
    answers.resize(len(users.ids), len(items.ids))
    return Log(
        name=table.name,
        answers=answers,
        user_ids=users.ids,
        item_ids=items.ids,
        user_order=users.order,
        item_order=items.order,
        blank=blank,
        repeated=len(rows) - len(credit),
        partial_credit=int(((credit > 0) & (credit < 1)).sum()),
    )


def _id_column(table: Table) -> str | None:
    """`user_id`, or else a first column whose values mostly differ and are not scores."""
    if table.has("user_id"):
        return table.header("user_id")
    header = table.frame.columns[0]
    texts = table.texts(header)
    try:
        to_flags(texts)
    except BadValue:
        return header if texts.nunique() > len(texts) / 2 and header != table.header("timestamp") else None
    return None


def _wide_cells(table: Table, headers: list[str]) -> tuple[np.ndarray, ...]:
    """The row, the place in `headers` and the credit of each cell that is not blank."""
    parts = [(np.empty(0, int), np.empty(0, int), np.empty(0))]
    for start in range(0, len(headers), _COLUMNS_AT_ONCE):
        cells = pd.concat(map(table.texts, headers[start : start + _COLUMNS_AT_ONCE]), ignore_index=True)
        try:
            credit = to_flags(cells).reshape(-1, len(table))
        except BadValue as error:
            place, row = divmod(error.position, len(table))
            hints = " ".join(filter(None, map(table.suggest, LOG_COLUMNS[:3])))
            raise InputError(
                f"{table.where(row, headers[start + place])}: {cells[error.position][:60]!r} {error}. "
                "The log was read as wide, with a column for each item; a long log has the columns "
                f"user_id, item_id and correct. {hints}".strip()
            ) from None
        places, rows = np.nonzero(~np.isnan(credit))
        parts.append((rows, start + places, credit[places, rows]))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def _first_attempts(table: Table, rows: np.ndarray, pair: np.ndarray) -> np.ndarray:
    """Mark each pair of person and item's earliest answer; the file's order settles ties."""
    keep = np.ones(len(pair), bool)
    if np.diff(np.sort(pair)).all():
        return keep
    contested = np.flatnonzero(pd.Series(pair).duplicated(keep=False))
    if table.has("timestamp"):
        times = table.times("timestamp", allow_blank=True)[rows[contested]]
        if np.isnat(times).any():
            place = table.where(rows[contested[np.isnat(times).argmax()]], "timestamp")
            raise InputError(f"{place}: a time is needed, since this person answered the item more than once")
        contested = contested[np.argsort(times, kind="stable")]
    keep[contested] = ~pd.Series(pair[contested]).duplicated()
    return keep
