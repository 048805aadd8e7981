"""One row's cells as clean text, whatever a file, a spreadsheet or pandas made of them."""

import ast
import json
import re
import unicodedata
from collections.abc import Mapping

from .errors import InputError, ItemError
from .headers import INVISIBLE, RENAMED, header_key, usual_header
from .markup import plain_text

MAX_CELL_CHARACTERS = 1_000_000
NO_BREAK_SPACES = re.compile("[\xa0\u2007\u202f]")

_QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_PRINTED_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED.pattern})\s*+,?\s*+)*+\]")


def cell_text(cell: object) -> str:
    """A cell as its author typed it, and "" for a missing one.

    Spreadsheets turn the word TRUE into a boolean, and pandas turns the id 7 into 7.0.
    """
    if isinstance(cell, str):
        return cell
    if hasattr(cell, "tolist"):  # NumPy's scalars
        cell = cell.tolist()
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    text = str(cell)
    return "" if text in ("None", "nan", "<NA>", "NaT") else text


def quoted(text: str) -> str:
    """A cell quoted for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def clean(cell: object, column: str, *, markup: bool = False) -> str:
    """A cell as stripped NFC text; with `markup`, HTML becomes plain text."""
    if isinstance(cell, list | tuple | set | bytes | Mapping) or getattr(cell, "shape", None):
        raise ItemError(column, f"expected text, found a value of type {type(cell).__name__}")
    text = cell_text(cell)
    if len(text) > MAX_CELL_CHARACTERS:
        raise ItemError(column, f"{len(text):,} characters are over the limit of {MAX_CELL_CHARACTERS:,}")
    if re.search("[\ud800-\udfff]", text):
        raise ItemError(column, f"{quoted(text)} holds half of a Unicode character; retype it")
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    text = NO_BREAK_SPACES.sub(" ", INVISIBLE.sub("", plain_text(text) if markup else text))
    return unicodedata.normalize("NFC", text).strip()


def as_list(cell: object) -> list[object] | None:
    """The entries of a list, or of one written in a cell by JSON, Python or NumPy; otherwise None."""
    value = as_value(cell)
    return list(value) if isinstance(value, list | tuple) else None


def as_value(cell: object) -> object:
    """The list or mapping that a cell spells out, or else the cell."""
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if (
        not isinstance(cell, str)
        or len(cell) > MAX_CELL_CHARACTERS
        or not cell.lstrip().startswith(("[", "{"))
    ):
        return cell
    try:
        return json.loads(cell, parse_float=str, parse_int=str, strict=False)
    except (ValueError, RecursionError):
        return (_printed_list(cell) if _PRINTED_LIST.fullmatch(cell.strip()) else None) or cell


def _printed_list(text: str) -> list[str] | None:
    # Entry by entry, because NumPy prints no commas and Python would join ['a' 'b'] into one string.
    try:
        return [ast.literal_eval(entry) for entry in _QUOTED.findall(text)]
    except (SyntaxError, ValueError):
        return None


class Row:
    """A mapping whose columns are found under any spelling of their header, or under a usual name."""

    def __init__(self, row: Mapping[str, object]) -> None:
        if not hasattr(row, "items"):
            raise InputError(f"an item is a dict of its columns, not a {type(row).__name__}")
        if isinstance(nested := row.get("question"), Mapping) and "stem" in nested:  # as in ARC's own files
            row = {**row, **nested, "question": nested["stem"]}
        self.headers = tuple(str(header) for header, _ in row.items())
        self.cells: dict[str, list[object]] = {}
        for header, cell in row.items():
            self.cells.setdefault(header_key(header), []).append(cell)
        for name in RENAMED:
            if usual := usual_header(name, self.headers):
                self.cells[name] = self.cells[header_key(usual)]

    def __contains__(self, column: str) -> bool:
        return header_key(column) in self.cells

    def cell(self, column: str) -> object:
        cell, *others = self.cells.get(header_key(column), [None])
        if others:
            raise ItemError(column, "it is given twice, in different spellings; keep one")
        return cell

    def text(self, column: str, *, markup: bool = False) -> str:
        return clean(self.cell(column), column, markup=markup)

    def require(self, *columns: str) -> None:
        for column in columns:
            if column not in self:
                raise ItemError(column, f"it is missing; the item needs {', '.join(columns)}")
