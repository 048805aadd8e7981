"""Excel workbooks, read and written."""

import logging
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import pandas as pd

from ...model.errors import InputError
from ..layout import HEADER_SEARCH_ROWS, MAX_CELLS, find_header, name_columns
from .format import Format, Request

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.cell import Cell
    from openpyxl.worksheet.worksheet import Worksheet

logger = logging.getLogger(__name__)
Places = list[tuple[int, int]]

MAX_UNPACKED_BYTES = 500_000_000
# Excel's own limits.
MAX_ROWS, MAX_SHEET_COLUMNS, MAX_CELL_CHARACTERS = 1_048_576, 16_384, 32_767
# A workbook spells the characters that XML lacks as _x000B_, which openpyxl leaves to its caller.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")


def read(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    """The visible sheet whose header has the most known names."""
    import openpyxl

    try:
        with ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            cause = (
                f"{path} unpacks to {size // 10**6:,} MB, over the limit of {MAX_UNPACKED_BYTES // 10**6} MB"
            )
            raise InputError(cause, remedy="save the sheet as CSV")
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about styles and extensions, which hold no cells
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheet = _choose_sheet(path, book, request.known)
            uncomputed: Places = []
            rows = list(_rows(path, sheet, uncomputed))
            if uncomputed:
                _restore_formulas(path, rows, uncomputed, openpyxl.load_workbook(file, True)[sheet.title])
    except InputError:
        raise
    except (BadZipFile, KeyError, ParseError, ValueError, OSError) as error:
        cause = f"{path} is not a readable .xlsx workbook ({error})"
        raise InputError(cause, remedy="save it again, without a password") from None
    if not any(rows):
        return
    place, _ = find_header(rows[:HEADER_SEARCH_ROWS], request.known)
    width = max(map(len, rows[place:]))
    _check_size(path, width * (len(rows) - place))
    yield pd.DataFrame(
        [row + [None] * (width - len(row)) for row in rows[place + 1 :]],
        columns=name_columns(rows[place], width),
        index=range(place + 2, len(rows) + 1),
        dtype=object,
    )


def _choose_sheet(path: Path, book: "Workbook", known: Collection[str]) -> "Worksheet":
    scores = {}
    for sheet in book.worksheets:
        head = list(islice(_rows(path, sheet, []), HEADER_SEARCH_ROWS))
        if sheet.sheet_state == "visible" and any(head):
            scores[sheet.title] = find_header(head, known)[1][0]
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise InputError(
            f"{path}: the sheets {best[0]!r} and {best[1]!r} could each be the table; "
            "put all rows on one sheet, or hide the sheets that are not to be read"
        )
    if len(scores) > 1:
        logger.info("Reading the sheet %r of %s", best[0], path)
    return book[best[0]] if best else book.worksheets[0]


def _rows(path: Path, sheet: "Worksheet", uncomputed: Places) -> Iterator[list[object]]:
    """Each row's values. Cells that exist without a value, and so may be formulas, go into `uncomputed`."""
    from openpyxl.cell.read_only import EMPTY_CELL

    sheet.reset_dimensions()  # the recorded size is often wrong, and would cut rows off
    cells = 0
    for i, row in enumerate(sheet.iter_rows()):
        cells += len(row) + 1
        _check_size(path, cells)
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


def _check_size(path: Path, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{path} is over the limit of {MAX_CELLS:,} cells in a sheet; save it as CSV")


def write_workbook(rows: Iterator[list[object]], path: Path) -> None:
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
        for row in rows:
            sheet.append([as_cell(value) for value in row])
    book.save(path)


FORMAT = Format((".xlsx",), read, streams=False)
