"""A user's table: its cells as typed, and its columns by the names that the package knows."""

import copy
import difflib
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA

from ..model.cells import NO_BREAK_SPACES, cell_text, quoted
from ..model.errors import InputError, option
from ..model.headers import INVISIBLE, header_key
from .names import OTHER_NAMES
from .values import BadValue, is_numeric, refuse, to_flags, to_numbers, to_shares, to_times


@dataclass
class Extras:
    """What a file says beside its cells."""

    left_out: list[tuple[str, str]] = field(default_factory=list)  # the name and kind of each question
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # by header and code
    column_labels: dict[str, str] = field(default_factory=dict)
    typed: dict[str, str] = field(default_factory=dict)  # headers as they were before they were made distinct


class Table:
    """Rows under their original headers. Every method takes a column's canonical name or its header.

    `frame` arrives indexed by the row numbers that the user sees; they are kept for messages.
    """

    def __init__(
        self,
        name: str,
        frame: pd.DataFrame,
        *,
        known: Collection[str] = (),
        columns: Mapping[str, str] | None = None,
        unit: str = "row",
        extras: Extras | None = None,
    ) -> None:
        self.name = name
        self.frame = frame.reset_index(drop=True)
        self._row_numbers = frame.index
        self._unit = unit
        extras = extras or Extras()
        self.left_out, self._typed = extras.left_out, extras.typed
        self.value_labels, self.column_labels = extras.value_labels, extras.column_labels
        self._known = {header_key(name) for name in known}
        self._headers: dict[str, list[str]] = {}
        for header in frame.columns:
            self._headers.setdefault(header_key(header), []).append(header)
        self.mapped: dict[str, str | None] = {}
        for canonical, header in (columns or {}).items():
            self.mapped[header_key(canonical)] = (
                self.find(header, f" to read {canonical} from") if header else None
            )

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def headers(self) -> list[str]:
        """The headers as typed, by position, with "" for a blank one."""
        typed = (self._typed.get(header, header) for header in self.frame.columns)
        return ["" if re.fullmatch(r"column_\d+", header) else header for header in typed]

    def find(self, header: str, purpose: str = "") -> str:
        """A header that the user named, in the table's spelling, whatever it is read as."""
        if found := [header] if header in self.frame.columns else self._headers.get(header_key(header)):
            return found[0]
        close = difflib.get_close_matches(header, list(self.frame.columns), n=1)
        hint = f"Did you mean {close[0]!r}?" if close else self._listing()
        raise InputError(f"{self.name} has no column {header!r}{purpose}. {hint}")

    def also_mapping(self, columns: Mapping[str, str]) -> "Table":
        """The table with each of these mappings whose header it has, unless either side is mapped already."""
        table = copy.copy(self)
        table.mapped = dict(self.mapped)
        for name, header in columns.items():
            if not header and not self.has(name):
                table.mapped[header_key(name)] = None
            elif header_key(header) in self._headers and self.find(header) not in self.mapped.values():
                table.mapped.setdefault(header_key(name), self.find(header))
        return table

    def take(self, rows: Sequence[int] | np.ndarray) -> "Table":
        """The rows at these positions, which keep their numbers in messages."""
        table = copy.copy(self)
        table.frame, table._row_numbers = (
            self.frame.iloc[rows].reset_index(drop=True),
            self._row_numbers[rows],
        )
        return table

    def header(self, name: str) -> str | None:
        """The header of the column that `name` is read from, if there is one."""
        key = header_key(name)
        if key in self.mapped:
            return self.mapped[key]
        found = self._headers.get(key, [])
        if key in self._known:
            # Where key is mapped to Correct, the column Correct is the key and nothing else.
            found = [header for header in found if header not in self.mapped.values()]
        elif name in found:
            return name
        if len(found) > 1:
            raise InputError(f"{self.name}: the columns {found[0]!r} and {found[1]!r} both mean {name}")
        return found[0] if found else None

    def has(self, name: str) -> bool:
        return self.header(name) is not None

    def require(self, *names: str) -> None:
        """Raise an error that names each missing column, and the header that may have been meant."""
        if missing := [name for name in names if not self.has(name)]:
            hints = " ".join(filter(None, map(self.suggest, missing))) or (
                f"{self._listing()} If one of them is {missing[0]}, add {mapping(missing[0])}."
            )
            raise InputError(f"{self.name} has no column {', '.join(missing)}. {hints}")

    def spare_headers(self) -> dict[str, str]:
        """The headers that are not read under any known name, by their `header_key`."""
        unknown = {key: headers[0] for key, headers in self._headers.items() if key not in self._known}
        return {key: header for key, header in unknown.items() if header not in self.mapped.values()}

    def suggest(self, name: str) -> str:
        """A sentence about an unused header that is a misspelling of `name` or means the same, or ""."""
        key = header_key(name)
        spare = self.spare_headers()
        close = [other for other in spare if is_misspelling(other, key)]
        close += [other for other in OTHER_NAMES.get(key, ()) if other in spare]
        return f"If {spare[close[0]]!r} is {name}, add {mapping(name, spare[close[0]])}." if close else ""

    def where(self, i: int, column: str | None = None) -> str:
        """The place of the row at position `i` as the user sees it: "items.csv, row 7, column L1"."""
        place = f"{self.name}, {self._unit} {self._row_numbers[i]}"
        return place if column is None else f"{place}, column {(self.header(column) or column).strip()}"

    def texts(self, name: str) -> pd.Series:
        """The column as stripped NFC text in an Arrow-backed series, with "" for a blank."""
        self.require(name)
        texts = as_texts(self.frame[self.header(name)])
        if not texts.str.contains("^ | $|[^ -~]").any():  # the usual log: no copy of millions of cells
            return texts
        if not texts.str.isascii().all():
            texts = texts.str.replace(INVISIBLE.pattern, "", regex=True).str.normalize("NFC")
            texts = texts.str.replace(NO_BREAK_SPACES.pattern, " ", regex=True)
        return texts.str.strip()

    def numbers(self, name: str, *, allow_blank: bool = False, percent: float | None = None) -> np.ndarray:
        """The column as finite floats, with a decimal point or comma. An allowed blank is NaN.

        With `percent`, a cell may have a per cent sign, and that is the value of 100%.
        """
        return self._convert(name, partial(to_shares, full=percent) if percent else to_numbers, allow_blank)

    def canonical_texts(self, name: str) -> list[str]:
        """Numbers with a decimal point and "" for a missing one; in any other column, the cells as typed."""
        if not is_numeric(texts := self.texts(name)):
            return texts.tolist()
        return [cell_text(number) for number in self.numbers(name, allow_blank=True).tolist()]

    def flags(self, name: str, *, allow_blank: bool = False) -> np.ndarray:
        """Scores as floats from 0 to 1: 0/1, TRUE/FALSE or partial credit. An allowed blank is NaN."""
        return self._convert(name, to_flags, allow_blank)

    def times(self, name: str, *, allow_blank: bool = False) -> np.ndarray:
        """The column as `datetime64[us]`, in UTC where a zone is given. An allowed blank is NaT."""
        return self._convert(name, to_times, allow_blank)

    def _convert(self, name: str, parse: Callable[[pd.Series], np.ndarray], allow_blank: bool) -> np.ndarray:
        texts = self.texts(name)
        try:
            values = parse(texts)
            if not allow_blank:
                refuse(pd.isna(values), "stands for a missing value, but one is needed")
        except BadValue as error:
            text = texts.iloc[error.position]
            cause = f"{quoted(text)} {error}" if text else "it is empty"
            raise InputError(cause, place=self.where(error.position, name)) from None
        return values

    def _listing(self) -> str:
        headers = [quoted(header) for header in self.frame.columns[:20]]
        return f"Its columns are {', '.join(headers)}{', ...' if self.frame.shape[1] > 20 else ''}."


def is_misspelling(header: str, name: str) -> bool:
    """Whether one slip of the hand, or two in a long name, would make `header` of `name`."""
    slips = (len(name) > 3) + (len(name) > 9)
    return OSA.distance(header.replace("_", ""), name.replace("_", ""), score_cutoff=slips) <= slips


def mapping(name: str, header: str = "HEADER") -> str:
    return option("columns", {name: header})


def as_texts(column: pd.Series) -> pd.Series:
    """`cell_text` of every cell, without a Python object a row where the column has one type."""
    if column.dtype == object:
        return pd.Series([cell_text(cell) for cell in column], index=column.index, dtype="str")
    if column.dtype.kind in "iuM" or isinstance(column.dtype, pd.StringDtype) or column.dtype.kind == "U":
        texts = column.astype("str")
        return texts.fillna("") if texts.hasnans else texts
    try:
        codes, distinct = pd.factorize(column)
    except NotImplementedError:  # Arrow's lists and structs
        return as_texts(column.astype(object))
    texts = pd.array([*map(cell_text, distinct), ""], dtype="str")
    return pd.Series(texts.take(codes), index=column.index)
