"""Any file or Python collection of rows as a `Table`."""

import difflib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..model.cells import header_key
from ..model.errors import InputError
from .delimited import read_delimited
from .layout import repeated
from .names import ALL_COLUMNS
from .records import from_python, read_json_lines, read_parquet
from .table import Table, as_texts
from .workbook import read_workbook

FORMATS = {
    **dict.fromkeys((".csv", ".txt"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}


class Size(NamedTuple):
    """How much of a file is read at once: of CSV by characters, and of other formats by rows."""

    characters: int
    rows: int


PART, WHOLE = Size(1 << 19, 4096), Size(1 << 26, 1 << 30)


def file_format(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: the name must end in .csv, .tsv, .jsonl, .parquet or .xlsx")
    return FORMATS[path.suffix.lower()]


def read_table(
    source: Any, *, known: Collection[str] = (), columns: Mapping[str, str] | None = None
) -> Table:
    """Read a file, a dict, an iterable of dicts, a pandas frame or a `datasets.Dataset`.

    `known` holds the column names that the caller understands; they find the header under a title.
    `columns` maps such a name to the header that the source has for it.
    """
    if isinstance(source, Table):
        return source
    columns = _own_columns(known, columns)
    if not isinstance(source, str | os.PathLike):  # from Python, every row given gets a result or an error
        frame = from_python(source)
        return Table("the input", frame[_headers("the input", [frame])], known=known, columns=columns)
    path = Path(source).expanduser()
    frames = list(_frames(path, [*known, *columns.values()], WHOLE))
    headers = _headers(str(path), frames, drop_blank=True)
    frame = pd.concat([_under(headers, frame) for frame in frames])
    pa.default_memory_pool().release_unused()  # Arrow would keep its parsing buffers from NumPy
    return _table(path, frame, known, columns)


def read_in_parts(
    source: str | os.PathLike[str], *, known: Collection[str], columns: Mapping[str, str] | None = None
) -> Callable[[], Iterator[Table]]:
    """A function that goes through the rows that `read_table` would give, in bounded memory."""
    path, own = Path(source).expanduser(), _own_columns(known, columns)
    if not path.is_file() or path.stat().st_size <= PART.characters or file_format(path) == "xlsx":
        whole = read_table(path, known=known, columns=own)
        return lambda: iter([whole])
    frames = partial(_frames, path, [*known, *own.values()], PART)
    headers = _headers(str(path), frames(), drop_blank=True)
    return lambda: (_table(path, _under(headers, frame), known, own) for frame in frames())


def _own_columns(known: Collection[str], columns: Mapping[str, str] | None) -> Mapping[str, str]:
    if not known or not columns:
        return columns or {}
    check_mapping(columns, [*known, *ALL_COLUMNS])  # the other names are for another table of the command
    return {name: columns[name] for name in columns if header_key(name) in map(header_key, known)}


def _table(path: Path, frame: pd.DataFrame, known: Collection[str], columns: Mapping[str, str]) -> Table:
    unit = "line" if file_format(path) == "jsonl" else "row"
    return Table(str(path), frame, known=known, columns=columns, unit=unit)


def _headers(name: str, frames: Iterable[pd.DataFrame], drop_blank: bool = False) -> list[str]:
    """The columns of all frames. With `drop_blank`, one with neither header nor cells is left out."""
    used: dict[str, bool] = {}
    for frame in frames:
        if twice := repeated(list(frame.columns)):
            raise InputError(f"{name} has two columns called {twice[0]!r}; rename or remove one")
        for place, header in enumerate(frame.columns if len(frame) else (), 1):
            blank = drop_blank and header == f"column_{place}" and _holds(frame[header], "").all()
            used[header] = used.get(header, False) or not blank
    if not any(used.values()):
        raise InputError(f"{name} has no rows")
    return [header for header in used if used[header]]


def _under(headers: list[str], frame: pd.DataFrame) -> pd.DataFrame:
    if absent := [header for header in headers if header not in frame]:
        frame = frame.join(pd.DataFrame(np.full((len(frame), len(absent)), None), frame.index, absent))
    return frame[headers]


def check_mapping(columns: Mapping[str, str] | None, known: Collection[str]) -> None:
    """Refuse a `--column` for a name that nothing reads, which would otherwise be ignored."""
    for name, header in (columns or {}).items():
        if header_key(name) not in map(header_key, known):
            close = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean {close[0]}?" if close else "Put qde's name first and your header second."
            raise InputError(f"--column {name}={header}: no column called {name!r} is read here. {hint}")


def _frames(path: Path, known: Collection[str], size: Size) -> Iterator[pd.DataFrame]:
    """A file's rows that hold data, indexed by the numbers that the user sees."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file" if path.is_dir() else f"{path}: no such file")
    kind = file_format(path)
    frames: Iterable[pd.DataFrame]
    try:
        if kind == "xlsx":
            frames = [read_workbook(path, known)]
        elif kind == "parquet":
            frames = read_parquet(path, size.rows)
        elif kind == "jsonl":
            frames = read_json_lines(path, size.rows)
        else:
            frames = read_delimited(path, known, size.characters)
        yield from (frame for frame in map(_data_rows, frames) if len(frame))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}") from None


def _data_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows, and the header where joined files repeat it."""
    spare = _rows_equal_to(frame, [""] * frame.shape[1])
    headers = ["" if name == f"column_{place}" else name for place, name in enumerate(frame.columns, 1)]
    if sum(map(bool, headers)) > 1 and any(map(str.isalpha, "".join(headers))):
        spare = np.append(spare, _rows_equal_to(frame, headers))
    return frame.drop(index=frame.index[spare]) if len(spare) else frame


def _rows_equal_to(frame: pd.DataFrame, texts: list[str]) -> np.ndarray:
    rows = np.arange(len(frame), dtype=np.int32)
    for place, text in enumerate(texts):
        if len(rows):
            column = frame.iloc[:, place]
            rows = rows[_holds(column if len(rows) == len(frame) else column.iloc[rows], text)]
    return rows


def _holds(column: pd.Series, text: str) -> np.ndarray:
    return (as_texts(column).str.strip(" \t\r\n\xa0\u3000\ufeff") == text.strip()).to_numpy()
