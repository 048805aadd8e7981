"""Excel workbooks."""

import re
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from ..archive import open_archive, unreadable
from ..layout import HEADER_SEARCH_ROWS
from ..sheets import check_size, choose_sheet, sheet_frame
from .format import Format, Request

if TYPE_CHECKING:
    from openpyxl.cell import Cell
    from openpyxl.worksheet.worksheet import Worksheet

Places = list[tuple[int, int]]

# A workbook spells the characters that XML lacks as _x000B_, which openpyxl leaves to its caller.
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")


def read(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    """The visible sheet whose header has the most known names."""
    import openpyxl

    try:
        with open_archive(path, ".xlsx workbook"), path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about styles and extensions, which hold no cells
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            heads = {
                sheet.title: list(islice(_rows(path, sheet, []), HEADER_SEARCH_ROWS)) for sheet in visible
            }
            title = choose_sheet(path, heads, request.known)
            uncomputed: Places = []
            rows = list(_rows(path, book[title], uncomputed))
            if uncomputed:
                _restore_formulas(path, rows, uncomputed, openpyxl.load_workbook(file, True)[title])
    except (KeyError, SyntaxError, OSError) as error:  # each XML parser's error is a SyntaxError
        raise unreadable(path, ".xlsx workbook", error) from None
    yield sheet_frame(path, rows, request.known)


def has_one_sheet(path: Path) -> bool:
    with open_archive(path) as archive:
        return sum(bool(re.fullmatch(r"xl/worksheets/[^/]+", name)) for name in archive.namelist()) == 1


def _rows(path: Path, sheet: "Worksheet", uncomputed: Places) -> Iterator[list[object]]:
    """Each row's values. Cells that exist without a value, and so may be formulas, go into `uncomputed`."""
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # the recorded size is often wrong, and would cut rows off
    cells = 0
    for i, row in enumerate(sheet.iter_rows()):
        cells += len(row) + 1
        check_size(path, cells)
        values = [_shown(cell) for cell in row]
        uncomputed += [
            (i, j)
            for j, cell in enumerate(row)
            if cell is not EMPTY_CELL and cell.value is None and cell.data_type == "n"
        ]
        while values and values[-1] is None:
            values.pop()
        yield values


def _restore_formulas(path: Path, rows: list[list[object]], places: Places, sheet: "Worksheet") -> None:
    """pandas saves the text "=2+2" as a formula with no result. Its text is all that there is to read."""
    typed = list(_rows(path, sheet, []))
    for i, j in places:
        if j < len(typed[i]) and isinstance(typed[i][j], str):
            rows[i] += [None] * (j + 1 - len(rows[i]))
            rows[i][j] = typed[i][j]


def _shown(cell: "Cell") -> object:
    """A cell as Excel shows it: the number 7 under the format 000 is the id 007."""
    if isinstance(cell.value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), cell.value)
    if type(cell.value) is int and len(cell.number_format) > 1 and not cell.number_format.strip("0"):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


FORMAT = Format((".xlsx", ".xlsm"), read)
