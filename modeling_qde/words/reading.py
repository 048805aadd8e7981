"""What a user hands over: a list of words, a table with a column of them, or running text."""

import os
import re
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import median
from typing import Literal, TypeAlias

import pandas as pd

from ..files import Table, can_read, read_table, read_text
from ..model.cells import header_key
from ..model.errors import InputError, option
from ..model.headwords import headword
from .lexicon import Lexicon

Kind = Literal["list", "text"]
Source: TypeAlias = str | os.PathLike[str] | Iterable[str] | Iterable[Mapping[str, object]] | pd.DataFrame

WORD = "en_target_word"
MAX_MEGABYTES = 10
TEXT_SUFFIXES = ("", ".txt", ".text", ".md")
_NAMES = (WORD, "word", "English", "English word", "target word", "headword", "lemma", "term", "vocabulary")
_HEADERS = frozenset(header_key(name + plural) for name in _NAMES for plural in ("", "s"))
_LIST_WORDS, _LONG_LINE = 3, 12  # the words on the median line of a list, and on a line of prose
_GLOSS = r"(?<=[^\W\d]|[)\]])(?:\.?\t| [-–—] | ?=)"
_TITLE_ROWS = 5
_MARKS = re.compile(
    r"^\s*(?:\d+[.)]\s*|[-–•*]\s+)"  # a number or bullet before the word
    r"|(?<=\w)(?:\s*\([^()]*\)|\s*\[[^\[\]]*\]|\s+(?:n|v|adj|adv)\.?)\s*$|[,;.]\s*$"  # a remark after it
)


def entry_word(cell: str) -> str:
    """The word that an entry of a list stands for: `3. to borrow (v)` is `borrow`."""
    return headword(_MARKS.sub("", cell))


def read_source(
    source: Source, kind: Kind | None, columns: Mapping[str, str] | None, lexicon: Lexicon
) -> str | tuple[Table, str]:
    """Running text, or else a table and the header of its words."""
    if not isinstance(source, str | os.PathLike):
        rows = source if isinstance(source, pd.DataFrame | Mapping) else list(map(_as_row, source))
        table = read_table(rows, known=[WORD], columns=columns)
        return (table, table.frame.columns[0]) if table.frame.shape[1] == 1 else _with_words(table, lexicon)
    path = Path(source).expanduser()
    if not os.path.isfile(path):  # noqa: PTH113 (Path's method raises on a text that is too long for a name)
        remedy = f"give a text itself as {option('text')}" if re.search(r"\s", str(source)) else ""
        raise InputError("no such file", place=str(path)[:200], remedy=remedy)
    check_size(path.stat().st_size, str(path))
    if path.suffix.lower() in TEXT_SUFFIXES:
        return read_pasted(read_text(path), str(path), kind, columns, lexicon)
    if not can_read(path):
        raise InputError("it is neither plain text nor a table", place=str(path), remedy="save it as .txt")
    table, header = _with_words(read_table(path, known=[WORD], columns=columns), lexicon)
    return "\n\n".join(table.texts(header)) if kind == "text" else (table, header)


def read_pasted(
    text: str, name: str, kind: Kind | None, columns: Mapping[str, str] | None, lexicon: Lexicon
) -> str | tuple[Table, str]:
    """`read_source` for the contents of a text file, which errors call `name`."""
    check_size(len(text), name)
    lines = [line for line in text.lstrip("\ufeff").splitlines() if line.strip()]
    if not lines:
        raise InputError("it holds no words", place=name)
    if kind != "text" and (columns or _has_header(lines[:_TITLE_ROWS])):
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "table.csv")).write_text(text, encoding="utf-8", newline="")
            try:
                table = read_table(path, known=[WORD], columns=columns)
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from None
        table.name = name
        return _with_words(table, lexicon)
    rows = _entries(lines, lexicon)
    if (kind or _kind_of([row[0] for row in rows])) == "text":
        return text
    width = max(map(len, rows), default=0)
    cells = [row + [""] * (width - len(row)) for row in rows]
    frame = pd.DataFrame(cells).rename(columns={0: WORD, 1: "column_2"})
    return Table(name, frame, known=[WORD]), WORD


def check_size(size: int, name: str) -> None:
    if size > MAX_MEGABYTES << 20:
        raise InputError(f"it is over the limit of {MAX_MEGABYTES} MB", place=name, remedy="split it")


def _as_row(entry: object) -> object:
    return entry if isinstance(entry, Mapping) else {WORD: entry}


def _has_header(lines: list[str]) -> bool:
    """Whether the first line that is as full as the last ones heads a column of words."""
    rows = [re.split("[,;\t|]", line) for line in lines]
    cells = next(row for row in rows if len(row) >= min(map(len, rows[-2:])))
    names = {header_key(cell.strip(' "')) for cell in cells}
    if len(cells) == 1:  # alone on its line, `word` may be the list's first word
        return header_key(WORD) in names
    is_brief = all(len(cell.split()) <= _LIST_WORDS for cell in cells)
    return bool(names & _HEADERS) and is_brief and len(rows) > 1 and len(rows[-1]) >= len(cells)


def _entries(lines: list[str], lexicon: Lexicon) -> list[list[str]]:
    """Each line's word and, where it has one, the translation or definition that follows it."""
    after_commas = [entry_word(part) for line in lines[:200] for part in re.split("[,;]", line)[1:] if part]
    are_english = 2 * sum(all(map(lexicon.find, part.split())) for part in after_commas) > len(after_commas)
    has_prose = any(len(line.split()) > 2 * _LIST_WORDS for line in lines)
    separator = _GLOSS if are_english or has_prose else _GLOSS + "|[,;](?=.)"
    return [[cell.strip() for cell in re.split(separator, line.strip(), maxsplit=1)] for line in lines]


def _kind_of(lines: list[str]) -> Kind:
    bare = [_MARKS.sub("", line) for line in lines]
    lengths = [len(line.split()) for line in bare]
    in_long_lines = sum(length for length in lengths if length > _LONG_LINE)
    sentences = sum(
        " " in line and typed.endswith((".", "!", "?")) for line, typed in zip(bare, lines, strict=True)
    )
    with_commas = sum("," in line or ";" in line for line in bare)
    is_text = 2 * in_long_lines > sum(lengths) or 2 * max(sentences, with_commas) > len(lines)
    return "text" if is_text or median(lengths) > _LIST_WORDS else "list"


def _with_words(table: Table, lexicon: Lexicon) -> tuple[Table, str]:
    """The table and its column of words. Of several with a fitting header, that is the most English."""
    if header := table.header(WORD):
        return table, header
    headers = list(table.frame.columns)
    if fitting := [header for header in headers if header_key(header) in _HEADERS]:
        return table, max(
            fitting, key=lambda h: sum(bool(lexicon.find(entry_word(cell))) for cell in table.texts(h)[:200])
        )
    if len(headers) > 1:
        raise InputError(
            f"no column is headed as words; its first row has {', '.join(map(repr, headers[:12]))}",
            place=table.name,
            remedy=f"head the English words `word`, or add {option('columns', {WORD: 'HEADER'})}",
        )
    cells = [headers[0], *table.texts(headers[0])]  # a bare column has no header, or has it under a title
    titles = next(n for n, cell in enumerate([*cells[:_TITLE_ROWS], ""]) if len(cell.split()) < 2)
    if titles < len(cells) and header_key(cells[titles]) in _HEADERS:
        return Table(table.name, pd.DataFrame({cells[titles]: cells[titles + 1 :]})), cells[titles]
    return Table(table.name, pd.DataFrame({WORD: cells}), known=[WORD]), WORD
