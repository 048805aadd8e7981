"""CSV and TSV files, read by Arrow with every cell as text."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ...model.errors import InputError
from ..formulas import unescape_formula
from ..layout import HEADER_SEARCH_ROWS, MAX_COLUMNS, find_header, name_columns
from ..text import AnyPath, open_text
from .format import Format, Request

_ROW_BYTES = 16 << 20
_ESCAPED = re.compile(r"'[-+=@\t\r]")


def read(path: AnyPath, request: Request) -> Iterator[pd.DataFrame]:
    known, characters = request.known, request.characters
    with open_text(path) as file:
        delimiter, rows, ends = _sniff(file, known, "\t" if path.suffix.lower() == ".tsv" else ",")
        if not any(rows):
            return
        place, _ = find_header(rows, known)
        header, first_row = list(map(unescape_formula, rows[place])), place + 2
        if len(header) > MAX_COLUMNS:
            raise InputError(f"{path}: {len(header):,} columns are over the limit of {MAX_COLUMNS:,}")
        # Some exports end every row but the header with a delimiter, or the reverse.
        widths = Counter(len(row) for row in rows[place + 1 :] if any(row))
        width = widths.most_common(1)[0][0] if widths else len(header)
        if any(cell.strip() for cell in header[width:]):
            width = len(header)
        elif (
            request.lenient
            and list(widths) == [len(header) + 1]
            and all(r[-1] for r in rows[place + 1 :] if r)
        ):
            header.insert(0, "")  # R's write.table gives the row names no header

        def blocks(quoted: bool) -> Iterator[str]:
            return _whole_rows(path, file, *ends[place], delimiter if quoted else None, characters)

        quoted = True
        if delimiter == "\t":  # plain TSV has no quoting, so a cell may well begin with a quotation
            try:
                deque(blocks(quoted), 0)
            except InputError:
                quoted = False
        for block in blocks(quoted):
            frame, first_row = _parse(
                path, block.encode(), delimiter, quoted, width, first_row, request.lenient
            )
            for extra in frame.columns[len(header) :]:
                if len(filled := frame.index[frame[extra].str.strip() != ""]):
                    raise _ragged(path, filled[0], width, len(header), delimiter)
            if _ESCAPED.search(block):
                frame = frame.apply(_unescaped)
            yield frame.set_axis(name_columns(header, width), axis=1)


def _unescaped(column: pd.Series) -> pd.Series:
    marked = column.str.startswith("'")
    return column.mask(marked, column[marked].map(unescape_formula)) if marked.any() else column


def _sniff(
    file: TextIO, known: Collection[str], usual: str
) -> tuple[str, list[list[str]], list[tuple[int, int]]]:
    """The delimiter that gives the best header, the first rows, and the offset and line where each ends."""
    readings = []
    for delimiter in dict.fromkeys(usual + ",;\t|"):
        file.seek(0)
        reader, rows, ends = csv.reader(iter(file.readline, ""), delimiter=delimiter), [], []
        with suppress(csv.Error):  # a very long cell: the rows before it will do
            for row in islice(reader, HEADER_SEARCH_ROWS):
                rows.append(row)
                ends.append((file.tell(), reader.line_num))
                if file.buffer.tell() > _ROW_BYTES:
                    break
        place, (matches, width) = find_header(rows, known)
        # A share, since a wrong delimiter cuts quoted cells into many more rows.
        fits = [len(row) == len(rows[place]) for row in rows[place:] if row]
        even = round(sum(fits) / max(len(fits), 1), 1)
        # A comma is the likeliest of them to stand inside cells, so it loses a tie.
        readings.append(((matches, width > 1, even, width, delimiter != ","), delimiter, rows, ends))
    return max(readings, key=lambda reading: reading[0])[1:]


def _whole_rows(
    path: AnyPath, file: TextIO, offset: int, line: int, delimiter: str | None, characters: int
) -> Iterator[str]:
    """The text from `offset` on, in blocks that end with a row. Without a `delimiter`, quotes are plain text.

    Quotes are checked here, as Arrow would let one that is never closed swallow the rows after it.
    """
    inside = rf"[^{delimiter or ''}\r\n]"
    cells = rf'(?:[^"\r\n]++|(?<!{inside})"(?:[^"]++|"")*+" *+(?!{inside})|(?<={inside})")*+'
    sound_rows = re.compile(rf"(?:{cells}(?:\r\n?|\n|\Z))*+")
    file.seek(offset)
    rest = ""
    while len(rest) <= _ROW_BYTES and (more := file.read(characters) + file.readline()):
        text = rest + more
        sound = sound_rows.match(text) if delimiter and '"' in text else None
        block, rest = (text[: sound.end()], text[sound.end() :]) if sound else (text, "")
        line += block.count("\n")
        if block:
            yield block
    if rest and (sound := re.match(cells, rest)):
        line += rest.count("\n", 0, sound.end()) + 1
        raise InputError(
            f"{path}, line {line}: a cell opens with a quotation mark that does not close at its end; "
            'enclose the whole cell in quotes and double those inside it ("")'
        )


def _parse(
    path: AnyPath, body: bytes, delimiter: str, quoted: bool, width: int, first_row: int, lenient: bool
) -> tuple[pd.DataFrame, int]:
    """The rows in `body`, indexed by their numbers, and the number of the next."""
    names = [str(place) for place in range(width)]
    skipped: list[int] = []
    mended: dict[int, list[str]] = {}
    faults: list[InputError] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        cells = row.text.split(delimiter)
        if quoted and '"' in row.text and len(row.text) < csv.field_size_limit():
            cells = next(csv.reader([row.text], delimiter=delimiter))
        blank_end = not "".join(cells[width:]).strip()
        if not "".join(cells).strip() or (lenient and blank_end and len(cells) == row.actual_columns):
            skipped.append(row.number - 1)
            if "".join(cells).strip():
                mended[first_row + row.number - 1] = (cells + [""] * width)[:width]
            return "skip"
        faults.append(_ragged(path, first_row + row.number - 1, row.actual_columns, width, delimiter))
        return "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # One thread, or Arrow does not number the rows that it reports.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_ROW_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char='"' if quoted else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        faults.append(InputError(f"{path}: a row is over the limit of {_ROW_BYTES >> 20} MB"))
        raise faults[0] from None
    numbers = pd.RangeIndex(first_row, first_row + len(table) + len(skipped))
    frame = table.to_pandas().set_axis(np.delete(numbers, skipped) if skipped else numbers)
    if mended:
        frame = pd.concat(
            [frame, pd.DataFrame(list(mended.values()), list(mended), names, "str")]
        ).sort_index()
    return frame, numbers.stop


def _ragged(path: AnyPath, row: int, found: int, expected: int, delimiter: str) -> InputError:
    advice = f"put a cell that holds {delimiter!r} in quotes" if found > expected else "is the row complete?"
    return InputError(f"{path}, row {row}: expected {expected} cells, found {found}; {advice}")


FORMAT = Format((".csv", ".tsv", ".txt", ".tab", ".dat"), read, streams=True)
