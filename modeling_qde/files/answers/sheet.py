"""One answer file while it is read: its cells by position, and what has been found out so far."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...model.cells import clean, quoted
from ...model.errors import InputError
from ...model.headers import header_key
from ..table import Table, as_texts
from .words import squeezed

NO_ANSWER = "no answer"
_UNTIDY = "^[ ']| $|[^ -~]"


class Texts(NamedTuple):
    """Many cells as places in a list of spellings, so that each spelling is looked at once."""

    codes: np.ndarray
    spellings: list[str]

    def each(self, read: Callable[[str], object], dtype: type = bool) -> np.ndarray:
        """`read` of every cell."""
        return np.array([read(text) for text in self.spellings], dtype)[self.codes]

    def take(self, which: np.ndarray) -> "Texts":
        return Texts(self.codes[which], self.spellings)

    def map(self, change: Callable[[str], str]) -> "Texts":
        """The changed cells; those that now read the same share a code."""
        places: dict[str, int] = {}
        return Texts(
            self.each(lambda text: places.setdefault(change(text), len(places)), np.int32), [*places]
        )

    def compact(self) -> "Texts":
        """Without the spellings that no cell has."""
        used = np.bincount(self.codes, minlength=len(self.spellings)) > 0
        return Texts((np.cumsum(used, dtype=np.int32) - 1)[self.codes], [*compress(self.spellings, used)])

    def at(self, i: int) -> str:
        return self.spellings[self.codes[i]]


@dataclass(frozen=True)
class Entries:
    """A file's answers as text. `row`, `item` and each `Texts` hold one value an answer."""

    row: np.ndarray
    item: np.ndarray
    item_ids: list[str]
    columns: np.ndarray
    """The column that each item's answers are in."""
    score: Texts | None = None
    maximum: Texts | None = None
    response: Texts | None = None
    key: Texts | None = None
    question: Texts | None = None

    def take(self, keep: np.ndarray) -> Self:
        if keep.all():
            return self
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        texts = {name: part.take(keep) for name, part in parts.items() if isinstance(part, Texts)}
        return replace(self, row=self.row[keep], item=self.item[keep], **texts)  # type: ignore[arg-type]

    def count(self, which: np.ndarray | None = None) -> np.ndarray:
        """How many answers each item has, among `which`."""
        return np.bincount(self.item if which is None else self.item[which], minlength=len(self.item_ids))

    def pairs(self, texts: Texts) -> np.ndarray:
        """A number for each answer's item and text together."""
        return self.item.astype(np.int64) * len(texts.spellings) + texts.codes

    def tally(self, texts: Texts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The distinct pairs of an item and a code of `texts`, and how often each occurs."""
        times = pd.Series(self.pairs(texts)).value_counts(sort=False)
        item, code = np.divmod(times.index.to_numpy(), max(len(texts.spellings), 1))
        return item, code, times.to_numpy()


class Sheet:
    """Columns are known by their place, since headers may repeat. No message quotes a cell with words."""

    def __init__(self, table: Table) -> None:
        self.table, self.name = table, table.name
        self.headers = [tidy(header) for header in table.headers]
        self.free = dict.fromkeys(range(len(self.headers)))
        """The columns that have no part yet, in order."""
        self.named: dict[str, int] = {}
        """The columns that the user gave a part."""
        self.is_person = np.ones(len(table), bool)
        self.person = np.empty(0, np.int32)
        """Each row's person, once they are known."""
        self.understood: list[str] = []
        self.left_out: Counter[str] = Counter()
        self._texts: dict[int, Texts] = {}

    def __len__(self) -> int:
        return len(self.table)

    def places(self, header: str) -> list[int]:
        """The columns that the user means by `header`."""
        exact = [place for place, text in enumerate(self.headers) if text == tidy(header)]
        return exact or [p for p, text in enumerate(self.headers) if header_key(text) == header_key(header)]

    def find(self, words: Sequence[str], part: str = "") -> int | None:
        """The column that the user named for `part`, or else the free one under the earliest of `words`."""
        if part in self.named:
            return self.named[part]
        found = {squeezed(self.headers[place]): place for place in reversed(self.free)}
        return next((found[word] for word in words if word in found), None)

    def claim(self, *places: int | None) -> None:
        for place in places:
            if place is not None:
                self.free.pop(place, None)

    def texts(self, place: int) -> Texts:
        if place not in self._texts:
            column = self.table.frame.iloc[:, place]
            numeric = column.dtype.kind in "iuf"
            self._texts[place] = _numbers_as_texts(column) if numeric else _encoded(_joined([column]))
        return self._texts[place]

    def filled(self, places: Sequence[int]) -> tuple[np.ndarray, np.ndarray, Texts]:
        """The row, the position in `places` and the text of every cell there that is not empty."""
        rows, numbers, texts = {}, {}, {}
        for position, (_, column) in enumerate(self.table.frame.iloc[:, places].items()):
            if column.dtype.kind in "iuf":  # spelled out only once they are counted
                values = column.to_numpy(float, na_value=np.nan)
                rows[position] = np.flatnonzero(values == values)
                numbers[position] = values[rows[position]]
            else:
                cells = _joined([column])
                rows[position] = np.flatnonzero(pc.binary_length(cells).to_numpy() > 0)
                texts[position] = cells.take(rows[position]).combine_chunks()
        first = _numbers_as_texts(np.concatenate([[], *numbers.values()]))
        second = _encoded(pa.chunked_array([*texts.values()], pa.large_string()))
        order = [*numbers, *texts]
        row = np.concatenate([np.empty(0, int), *map(rows.get, order)], dtype=np.int32)
        position = np.repeat(np.array(order, np.int32), [len(rows[place]) for place in order])
        codes = np.concatenate([first.codes, second.codes + len(first.spellings)], dtype=np.int32)
        return row, position, Texts(codes, first.spellings + second.spellings)

    def cells(self, places: Sequence[int], row: np.ndarray, column: np.ndarray) -> Texts:
        """The texts at those rows and positions in `places`."""
        cells = _joined(self.table.frame.iloc[:, place] for place in places)
        return _encoded(cells).take(column.astype(np.int64) * len(self) + row)

    def title(self, place: int) -> str:
        return quoted(" ".join(self.headers[place].split())) if self.headers[place] else f"column {place + 1}"

    def titles(self, places: Collection[int]) -> str:
        return listed([self.title(place) for place in sorted(places)])

    def error(self, row: int, place: int, cause: str, remedy: str = "") -> InputError:
        header = " ".join(self.headers[place].split())[:60] or place + 1
        return InputError(cause, place=f"{self.table.where(int(row))}, column {header}", remedy=remedy)

    def error_at(self, entries: Entries, faulty: np.ndarray, cause: str, remedy: str = "") -> InputError:
        """An error about the first faulty answer."""
        first = faulty.argmax()
        return self.error(entries.row[first], entries.columns[entries.item[first]], cause, remedy)

    def leave_out_rows(self, rows: np.ndarray, what: str) -> None:
        if len(rows):
            self.is_person[rows] = False
            numbers = [self.table.where(row).removeprefix(f"{self.name}, ") for row in rows[:6]]
            self.understood.append(f"{what} {listed(numbers, len(rows))}.")


def tidy(text: str) -> str:
    """A cell without what its author could not see, or the mark that keeps `-` from being a formula."""
    return clean(
        re.sub(r"^'(?=[-=+@])", "", text).replace("\u202f", " ").replace("\u2007", " "), "of answers"
    )


def listed(names: Sequence[str], count: int = 0, most: int = 12) -> str:
    """The first few of `count` names."""
    more = (count or len(names)) - len(names[:most])
    return ", ".join(names[:most]) + (f" and {more:,} more" if more else "")


def _numbers_as_texts(numbers: np.ndarray | pd.Series) -> Texts:
    codes, distinct = pd.factorize(numbers, use_na_sentinel=False)
    return _encoded(_joined([pd.Series(distinct)])).take(codes)


def _joined(columns: Iterable[pd.Series]) -> pa.ChunkedArray:
    chunks = []
    for column in columns:
        array = pa.array(column.array if column.dtype == "str" else as_texts(column).array, pa.large_string())
        chunks += getattr(array, "chunks", [array])
    cells = pa.chunked_array(chunks, pa.large_string())
    return cells.fill_null("") if cells.null_count else cells


def _encoded(cells: pa.ChunkedArray) -> Texts:
    coded = cells.dictionary_encode().combine_chunks()
    texts = Texts(coded.indices.to_numpy(), coded.dictionary.to_pylist())
    return texts.map(tidy) if pc.any(pc.match_substring_regex(coded.dictionary, _UNTIDY)).as_py() else texts
