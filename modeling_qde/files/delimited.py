"""CSV and TSV files, read by Arrow with every cell as text."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ..errors import InputError
from .layout import HEADER_SEARCH_ROWS, MAX_COLUMNS, find_header, name_columns

logger = logging.getLogger(__name__)

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030"]
_BLOCK_BYTES = 16 << 20


def read_text(path: Path) -> str:
    """A file in UTF-8, UTF-16, or Excel's Western or Chinese encoding."""
    data = path.read_bytes()
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"] or ""
    try:
        text = data.decode(encoding)
    except (LookupError, UnicodeDecodeError):
        raise InputError(f"{path} is not text in a known encoding; save it as UTF-8") from None
    if not encoding.lower().startswith("utf") and not text.isascii():
        logger.info("Reading %s as %s", path, encoding)
    return text


def read_delimited(path: Path, known: Collection[str]) -> pd.DataFrame:
    text = read_text(path)
    delimiter, rows, ends = _sniff(text[:_BLOCK_BYTES], known, "\t" if path.suffix.lower() == ".tsv" else ",")
    if not any(rows):
        return pd.DataFrame()
    place, _ = find_header(rows, known)
    header, first_row = rows[place], place + 2
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{path}: {len(header):,} columns are over the limit of {MAX_COLUMNS:,}")
    quoted = _check_quotes(path, text, ends[place], delimiter)
    body = memoryview(text.encode())[len(text[: ends[place]].encode()) :]
    del text
    # Some exports end every row but the header with a delimiter, or the reverse.
    widths = Counter(len(row) for row in rows[place + 1 :] if any(row))
    width = widths.most_common(1)[0][0] if widths else len(header)
    if any(cell.strip() for cell in header[width:]):
        width = len(header)
    frame = _parse(path, body, delimiter, quoted, width, first_row)
    for extra in frame.columns[len(header) :]:
        if len(filled := frame.index[frame[extra].str.strip() != ""]):
            raise _ragged(path, filled[0], width, len(header), delimiter)
    frame.columns = name_columns(header, width)
    return frame


def _sniff(head: str, known: Collection[str], usual: str) -> tuple[str, list[list[str]], list[int]]:
    """The delimiter that gives the best header, with the first rows and the offset at which each ends."""
    readings = []
    for delimiter in dict.fromkeys(usual + ",;\t|"):
        stream = io.StringIO(head, newline="")
        rows, ends = [], []
        with suppress(csv.Error):  # a very long cell: the rows before it will do
            for row in islice(csv.reader(stream, delimiter=delimiter), HEADER_SEARCH_ROWS):
                rows.append(row)
                ends.append(stream.tell())
        place, score = find_header(rows, known)
        even = sum(len(row) == len(rows[place]) for row in rows[place:])
        readings.append(((*score, even), delimiter, rows, ends))
    return max(readings, key=lambda reading: reading[0])[1:]


def _check_quotes(path: Path, text: str, start: int, delimiter: str) -> bool:
    """Whether quotes enclose cells. Arrow would let one that is never closed swallow the rows after it."""
    inside = rf"[^{delimiter}\r\n]"
    sound = re.compile(rf'(?:[^"]++|(?<!{inside})"(?:[^"]++|"")*+" *+(?!{inside})|(?<={inside})")*+')
    match = sound.match(text, start) if '"' in text else None
    if match is None or match.end() == len(text):
        return True
    if delimiter == "\t":  # plain TSV has no quoting, so a cell may well begin with a quotation
        return False
    line = text.count("\n", 0, match.end()) + 1
    raise InputError(
        f"{path}, line {line}: a cell opens with a quotation mark that does not close at its end; "
        'enclose the whole cell in quotes and double those inside it ("")'
    )


def _parse(
    path: Path, body: memoryview, delimiter: str, quoted: bool, width: int, first_row: int
) -> pd.DataFrame:
    names = [str(place) for place in range(width)]
    skipped: list[int] = []
    faults: list[InputError] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(delimiter, "").strip():
            skipped.append(row.number - 1)
            return "skip"
        faults.append(_ragged(path, first_row + row.number - 1, row.actual_columns, width, delimiter))
        return "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body or b"\n"),
            # One thread, or Arrow does not number the rows that it reports.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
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
        faults.append(InputError(f"{path}: a row is over the limit of {_BLOCK_BYTES >> 20} MB"))
        raise faults[0] from None
    numbers = pd.RangeIndex(first_row, first_row + len(table) + len(skipped))
    return table.to_pandas().set_axis(np.delete(numbers, skipped) if skipped else numbers)


def _ragged(path: Path, row: int, found: int, expected: int, delimiter: str) -> InputError:
    advice = f"put a cell that holds {delimiter!r} in quotes" if found > expected else "is the row complete?"
    return InputError(f"{path}, row {row}: expected {expected} cells, found {found}; {advice}")
