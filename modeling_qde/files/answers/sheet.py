"""One answer file while it is read: its cells by position, and what has been found out so far."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...model.cells import quoted
from ...model.errors import InputError
from ...model.headers import header_key
from ..table import Table
from .cells import Entries, Texts, encoded, joined, numbers_as_texts, tidy
from .words import squeezed

NO_ANSWER = "no answer"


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
            self._texts[place] = numbers_as_texts(column) if numeric else encoded(joined([column]))
        return self._texts[place]

    def filled(self, places: Sequence[int], gap: str = "") -> tuple[np.ndarray, np.ndarray, Texts]:
        """The row, the position in `places` and the text of every cell there that is not empty.

        A well-filled column's cells that read `gap` are passed over too, which saves holding them.
        """
        rows, numbers, texts = {}, {}, {}
        for position, (_, column) in enumerate(self.table.frame.iloc[:, places].items()):
            if column.dtype.kind in "iuf":  # spelled out only once they are counted
                values = column.to_numpy(float, na_value=np.nan)
                rows[position] = np.flatnonzero(values == values)
                numbers[position] = values[rows[position]]
            else:
                cells = joined([column])
                used = pc.binary_length(cells).to_numpy() > 0
                if gap and used.mean() > 0.5:
                    used &= pc.not_equal(cells, pa.scalar(gap, cells.type)).to_numpy()
                rows[position] = np.flatnonzero(used)
                texts[position] = cells.take(rows[position]).combine_chunks()
        first = numbers_as_texts(np.concatenate([[], *numbers.values()]))
        second = encoded(pa.chunked_array([*texts.values()], pa.large_string()))
        order = [*numbers, *texts]
        row = np.concatenate([np.empty(0, int), *(rows[i] for i in order)], dtype=np.int32)
        positions = np.repeat(np.array(order, np.int32), [len(rows[i]) for i in order])
        codes = np.concatenate([first.codes, second.codes + len(first.spellings)], dtype=np.int32)
        return row, positions, Texts(codes, first.spellings + second.spellings)

    def cells(self, places: Sequence[int], row: np.ndarray, column: np.ndarray) -> Texts:
        """The texts at those rows and positions in `places`."""
        cells = joined(self.table.frame.iloc[:, place] for place in places)
        return encoded(cells).take(column.astype(np.int64) * len(self) + row)

    def title(self, place: int) -> str:
        return quoted(" ".join(self.headers[place].split())) if self.headers[place] else f"column {place + 1}"

    def titles(self, places: Collection[int]) -> str:
        return listed([self.title(place) for place in sorted(places)[:30]], len(places), most=30)

    def error(self, row: int | np.intp, place: int, cause: str, remedy: str = "") -> InputError:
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


def listed(names: Sequence[str], count: int = 0, most: int = 12) -> str:
    """The first few of `count` names."""
    more = (count or len(names)) - len(names[:most])
    return ", ".join(names[:most]) + (f" and {more:,} more" if more else "")
