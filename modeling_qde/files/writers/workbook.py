"""Excel workbooks."""

import datetime
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import pandas as pd

from ...model.errors import InputError
from .cells import flat_text, plain

# Excel's own limits.
MAX_ROWS, MAX_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
# A workbook spells the characters that XML lacks as _x000B_, which openpyxl leaves to its caller.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write_workbook(frames: Iterable[pd.DataFrame], path: Path) -> None:
    import openpyxl
    from openpyxl.cell.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.freeze_panes = "A2"

    def as_cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, _TO_ESCAPE.sub(lambda c: f"_x{ord(c[0]):04X}_", value))
        cell.data_type = "s"  # never a formula or an error code
        cell.quotePrefix = value.startswith(("=", "+", "-", "@"))  # nor after the user edits it
        return cell

    with closing(sheet):
        for row in sheet_rows(frames, path.name):
            sheet.append([as_cell(value) for value in row])
    book.save(path)


def sheet_rows(frames: Iterable[pd.DataFrame], name: str, added: int = 0) -> Iterator[list[object]]:
    """The header and the rows, checked against Excel's limits as if they had `added` more columns."""
    number = 0
    for frame in frames:
        rows, width = max(number, 1) + len(frame), frame.shape[1] + added
        if rows > MAX_ROWS or width > MAX_COLUMNS:
            raise _too_large(name, f"{rows:,} rows of {width:,} columns")
        for row in chain([] if number else [frame.columns], frame.itertuples(index=False, name=None)):
            number, cells = number + 1, [_sheet_cell(plain(value)) for value in row]
            for header, cell in zip(frame.columns, cells, strict=True):
                if isinstance(cell, str) and len(cell) > MAX_CELL_CHARACTERS:
                    raise _too_large(f"{name}, row {number}, column {header}", f"{len(cell):,} characters")
            yield cells


def _too_large(place: str, size: str) -> InputError:
    remedy = "write .csv, .jsonl or .parquet instead"
    return InputError(f"{size} are more than Excel holds", place=place, remedy=remedy)


def _sheet_cell(value: object) -> object:
    if isinstance(value, int) and abs(value) >= 10**15:  # Excel keeps 15 digits, which would spoil an id
        return str(value)
    native = isinstance(value, int | float | datetime.date | datetime.time | datetime.timedelta)
    return value if native and not getattr(value, "tzinfo", None) else flat_text(value) or None
