"""Excel's older and binary workbooks, and OpenDocument's."""

from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from zipfile import is_zipfile

import pandas as pd

from ..archive import open_archive, unreadable
from ..layout import HEADER_SEARCH_ROWS
from ..sheets import check_size, choose_sheet, sheet_frame
from .format import Format, Request


def read(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    def rows(title: str, count: int | None = None) -> list[list[object]]:
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        check_size(path, (sheet.total_height + 1) * (sheet.total_width + 1))
        found = sheet.to_python(skip_empty_area=False, nrows=count) if sheet.height else []
        return [list(map(_as_typed, row)) for row in found]

    try:
        with open_archive(path, "workbook") if is_zipfile(path) else nullcontext(), path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)  # which goes by the content, not by the name
            visible = [
                sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
            ]
            heads = {title: rows(title, HEADER_SEARCH_ROWS) for title in visible}
            frame = sheet_frame(path, rows(choose_sheet(path, heads, request.known)), request.known)
    except BaseException as error:
        # A fault inside the library arrives as a PanicException, which cannot be imported.
        if isinstance(error, CalamineError) or type(error).__name__ == "PanicException":
            raise unreadable(path, "workbook", error) from None
        raise
    yield frame


def _as_typed(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    return None if cell == "" else cell


FORMAT = Format((".xls", ".xlsb", ".ods"), read)
