"""Many cells of an answer file at once, held so that each spelling is looked at only once."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from itertools import compress
from typing import NamedTuple, Self, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...model.cells import clean
from ..table import as_texts

_UNTIDY = "^[ ']| $|[^ -~]"


class Texts(NamedTuple):
    """Cells as places in a list of spellings."""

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

    def repeat(self) -> bool:
        """Whether a spelling has two cells or more, on average."""
        return 2 * len(self.spellings) <= len(self.codes)

    def paired(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A code for each cell's number and text together, and for each such code the two that it joins."""
        codes, pairs = pd.factorize(numbers.astype(np.int64) * len(self.spellings) + self.codes)
        return codes, np.column_stack(np.divmod(pairs, max(len(self.spellings), 1)))

    def at(self, i: int | np.intp) -> str:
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

    @property
    def given(self) -> Texts:
        """The cells that make an answer: its marks, or else its response."""
        return cast(Texts, self.score or self.response)

    def take(self, keep: np.ndarray) -> Self:
        if keep.all():
            return self
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        texts = {name: part.take(keep) for name, part in parts.items() if isinstance(part, Texts)}
        return replace(self, row=self.row[keep], item=self.item[keep], **texts)  # type: ignore[arg-type]

    def count(self, which: np.ndarray | None = None) -> np.ndarray:
        """How many answers each item has, among `which`."""
        return np.bincount(self.item if which is None else self.item[which], minlength=len(self.item_ids))

    def cases(self, texts: Texts) -> tuple[np.ndarray, np.ndarray, Texts]:
        """The distinct pairs of an item and a text: each answer's pair, and each pair's item and text."""
        case, pairs = texts.paired(self.item)
        return case, pairs[:, 0], Texts(pairs[:, 1], texts.spellings)


def tidy(text: str) -> str:
    """A cell without what its author could not see, or the mark that keeps `-` from being a formula."""
    return clean(
        re.sub(r"^'(?=[-=+@])", "", text).replace("\u202f", " ").replace("\u2007", " "), "of answers"
    )


def numbers_as_texts(numbers: np.ndarray | pd.Series) -> Texts:
    codes, distinct = pd.factorize(numbers, use_na_sentinel=False)
    return encoded(joined([pd.Series(distinct)])).take(codes)


def joined(columns: Iterable[pd.Series]) -> pa.ChunkedArray:
    chunks: list[pa.Array] = []
    for column in columns:
        array = pa.array(column.array if column.dtype == "str" else as_texts(column).array, pa.large_string())
        chunks += getattr(array, "chunks", [array])
    cells = pa.chunked_array(chunks, pa.large_string())
    return cells.fill_null("") if cells.null_count else cells


def encoded(cells: pa.ChunkedArray) -> Texts:
    coded = cells.dictionary_encode().combine_chunks()
    texts = Texts(coded.indices.to_numpy(), coded.dictionary.to_pylist())
    return texts.map(tidy) if pc.any(pc.match_substring_regex(coded.dictionary, _UNTIDY)).as_py() else texts
