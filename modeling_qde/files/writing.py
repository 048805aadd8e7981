"""Result tables."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..model.cells import header_key
from ..model.errors import InputError
from .atomic import atomic_file
from .formats.workbook import has_one_sheet
from .outputs import check_file_name, or_overwrite
from .reading import FilePath, read_in_parts
from .table import Table
from .writers import WRITERS
from .writers.workbook import sheet_rows


@dataclass(frozen=True)
class TableOutput:
    """A command's table, known by its headers.

    Args:
        always: The columns that every such result has.
        only: All that it can have, if it never carries a user's columns.

    >>> check_output("estimates.csv", TableOutput(("prediction", "lower", "upper")))
    """

    always: tuple[str, ...]
    only: tuple[str, ...] | None = None

    def check(self, path: Path, inputs: list[Path]) -> None:
        check_file_name(path, WRITERS)

    def may_replace(self, path: Path) -> bool:
        try:
            headers = set(next(read_in_parts(path, known=self.always)()).frame.columns)
        except InputError:
            return False
        fits = set(self.always) <= headers <= {*self.always, *(self.only or headers)}
        return fits and (path.suffix.lower() != ".xlsx" or has_one_sheet(path))


def check_fits(path: FilePath, frames: Iterable[pd.DataFrame], added: int = 0) -> None:
    """Refuse, before the work, rows that are too many, too wide or too long for the output's format.

    Args:
        path: The output. Only a workbook has limits, and only then are the frames read.
        frames: The input's rows, which the output will carry.
        added: How many columns the work will add.

    >>> check_fits("estimates.xlsx", [pd.DataFrame({"question": ["Why?"]})], added=4)
    """
    if Path(path).suffix.lower() == ".xlsx":
        deque(sheet_rows(frames, str(path), added), 0)


def refuse_clash(table: Table, names: Iterable[str]) -> None:
    """Refuse an input that already has a column that is about to be added.

    Args:
        table: The input.
        names: The new columns.

    >>> refuse_clash(read_table({"question": "Why?"}), ["prediction"])
    """
    if clashes := _clashes(table, names):
        cause = f"{table.name} already has the column {', '.join(clashes)}"
        raise InputError(cause, remedy=f"rename or remove it, {or_overwrite()}")


def with_columns(table: Table, new: Mapping[str, Iterable[object]], overwrite: bool = False) -> pd.DataFrame:
    """The input's rows and columns, in order, followed by new columns.

    Args:
        table: The input.
        new: Each new column's cells.
        overwrite: Whether they may replace columns of the same names.

    >>> list(with_columns(read_table({"question": "Why?"}), {"prediction": [0.5]}))
    ['question', 'prediction']
    """
    if not overwrite:
        refuse_clash(table, new)
    added = {name: list(values) for name, values in new.items()}
    kept = table.frame.drop(columns=_clashes(table, new))
    return pd.concat([kept, pd.DataFrame(added, index=kept.index)], axis=1)


def _clashes(table: Table, names: Iterable[str]) -> list[str]:
    keys = set(map(header_key, names))
    return [header for header in table.frame.columns if header_key(header) in keys]


def write_table(frame: pd.DataFrame, path: FilePath) -> None:
    """Write a table, which replaces an earlier file once it is whole.

    Args:
        frame: The rows.
        path: The file, whose extension names the format.

    >>> write_table(pd.DataFrame({"question": ["Why?"]}), "items.xlsx")
    """
    write_parts([frame], path)


def write_parts(frames: Iterable[pd.DataFrame], path: FilePath) -> None:
    """`write_table` for a table that comes in parts, of which one is held at a time.

    Args:
        frames: The parts, with the same columns.
        path: The file, whose extension names the format.

    >>> write_parts(pd.read_csv("items.csv", chunksize=1000), "items.parquet")
    """
    check_file_name(Path(path), WRITERS)
    with atomic_file(path) as temporary:
        WRITERS[Path(path).suffix.lower()](frames, temporary)
