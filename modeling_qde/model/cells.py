"""One row's cells as clean text, whatever a file, a spreadsheet or pandas made of them."""

import ast
import html
import json
import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from .errors import InputError, ItemError

_BLOCKS = "p|div|br|hr|li|ul|ol|dl|dt|dd|tr|table|caption|h[1-6]|blockquote|pre|section|figure|center"
_INLINE = "a|b|i|u|s|em|strong|span|font|sub|sup|code|small|mark|td|th|math|body|html|style|script"
_ATTRIBUTES = r"""(?:\s++[\w:-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]++)|\s++(?:nowrap|controls)\b)*+"""

_IS_HTML = re.compile(rf"</(?:{_BLOCKS}|{_INLINE})>|<br\s*+/?>|<(?:img|p|div|span)\s++[\w-]++=|\A<p>.", re.I)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b[^<>]*+>.*?(?:</\1>|\Z)", re.I | re.S)
_TAG = re.compile(rf"<(/?)([a-z][a-z0-9]*+(?::[a-z]++)?){_ATTRIBUTES}\s*+/?>", re.I)
_ENTITY = re.compile(r"&(?:[a-z][a-z0-9]{1,30}|#\d{1,7}|#x[0-9a-f]{1,6});", re.I)
_MARKDOWN_IMAGE = re.compile(r"!\[[^\[\]]*+\]\([^()]*+\)")

IMAGE = "[image]"
_OPENING = {"img": f" {IMAGE} ", "sup": "^", "td": " ", "th": " "}
_LINE_BREAKS = frozenset(_BLOCKS.replace("h[1-6]", "h1|h2|h3|h4|h5|h6").split("|"))


def plain_text(text: str) -> str:
    """What a reader of `text` would see, with `[image]` for each picture.

    >>> plain_text("<p>Is x<sup>2</sup> &gt; 0 if a < b?</p>")
    'Is x^2 > 0 if a < b?'
    """
    if _IS_HTML.search(text):
        shown = _TAG.sub(_stand_in, " ".join(_HIDDEN.sub("", text).split()))
        lines = (" ".join(_unescape(line).split()) for line in shown.split("\n"))
        # A lone tag, such as the choice "<br>" in a question about HTML, is content.
        text = "\n".join(filter(None, lines)) or (text if _TAG.fullmatch(text) else "")
    else:
        text = _unescape(text)
    return _MARKDOWN_IMAGE.sub(IMAGE, text)


def _stand_in(tag: re.Match[str]) -> str:
    name = tag[2].lower()
    if name in _LINE_BREAKS:
        return "\n"
    return "" if tag[1] else _OPENING.get(name, "")


def _unescape(text: str) -> str:
    # html.unescape alone also takes entities without their semicolon, and so spoils "x&not y".
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


MAX_CELL_CHARACTERS = 1_000_000

# Left by pasting and exports, and invisible to the author: controls, soft hyphens, zero-width spaces, BOMs.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u2060\ufeff]")
_QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_PRINTED_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED.pattern})\s*+,?\s*+)*+\]")


@lru_cache(maxsize=1024)
def header_key(header: object) -> str:
    """What the spellings of a header share: `Item ID`, `item-id` and `item_id` are one column."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", str(header)))
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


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
    text = _INVISIBLE.sub("", plain_text(text) if markup else text).replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).strip()


def as_list(cell: object) -> list[object] | None:
    """The entries of a list, or of one written in a cell by JSON, Python or NumPy; otherwise None."""
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, list | tuple):
        return list(cell)
    if not isinstance(cell, str) or len(cell) > MAX_CELL_CHARACTERS or not cell.lstrip().startswith("["):
        return None
    try:
        return json.loads(cell, parse_float=str, parse_int=str, strict=False)
    except (ValueError, RecursionError):
        return _printed_list(cell) if _PRINTED_LIST.fullmatch(cell.strip()) else None


def _printed_list(text: str) -> list[str] | None:
    # Entry by entry, because NumPy prints no commas and Python would join ['a' 'b'] into one string.
    try:
        return [ast.literal_eval(entry) for entry in _QUOTED.findall(text)]
    except (SyntaxError, ValueError):
        return None


class Row:
    """A mapping whose columns are found under any spelling of their header."""

    def __init__(self, row: Mapping[str, object]) -> None:
        if not hasattr(row, "items"):
            raise InputError(f"an item is a dict of its columns, not a {type(row).__name__}")
        self.cells: dict[str, list[object]] = {}
        for header, cell in row.items():
            self.cells.setdefault(header_key(header), []).append(cell)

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
