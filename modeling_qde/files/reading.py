"""Any file or Python collection of rows as a `Table`."""

import difflib
import io
import json
import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..cells import header_key
from ..errors import InputError
from .delimited import read_delimited, read_text
from .layout import repeated
from .names import ALL_COLUMNS
from .table import Table, as_texts
from .workbook import MAX_CELLS, read_workbook

FORMATS = {
    **dict.fromkeys((".csv", ".txt"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
}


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
    columns = columns or {}
    if known:  # the other names are for another table of the same command
        check_mapping(columns, [*known, *ALL_COLUMNS])
        columns = {name: columns[name] for name in columns if header_key(name) in map(header_key, known)}
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        name, unit = str(path), "line" if FORMATS.get(path.suffix.lower()) == "jsonl" else "row"
        frame = _read_file(path, [*known, *columns.values()])
    else:
        name, unit = "the input", "row"
        frame = _from_python(source)
    if twice := repeated(list(frame.columns)):
        raise InputError(f"{name} has two columns called {twice[0]!r}; rename or remove one")
    if isinstance(source, str | os.PathLike):  # from Python, every row given gets a result or an error
        frame = _data_only(frame)
    pa.default_memory_pool().release_unused()  # Arrow would keep its parsing buffers from NumPy
    if frame.empty:
        raise InputError(f"{name} has no rows")
    return Table(name, frame, known=known, columns=columns, unit=unit)


def check_mapping(columns: Mapping[str, str] | None, known: Collection[str]) -> None:
    """Refuse a `--column` for a name that nothing reads, which would otherwise be ignored."""
    for name, header in (columns or {}).items():
        if header_key(name) not in map(header_key, known):
            close = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean {close[0]}?" if close else "Put qde's name first and your header second."
            raise InputError(f"--column {name}={header}: no column called {name!r} is read here. {hint}")


def _read_file(path: Path, known: Collection[str]) -> pd.DataFrame:
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file" if path.is_dir() else f"{path}: no such file")
    kind = file_format(path)
    try:
        if kind == "xlsx":
            return read_workbook(path, known)
        if kind == "parquet":
            return _read_parquet(path)
        return _read_json_lines(path) if kind == "jsonl" else read_delimited(path, known)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}") from None


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            table = file.read()
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a readable Parquet file ({error})") from None
    return _from_arrow(
        table.select([i for i, name in enumerate(table.column_names) if "__index_" not in name])
    )


def _read_json_lines(path: Path) -> pd.DataFrame:
    rows = {}
    for number, line in enumerate(io.StringIO(read_text(path), newline=None), 1):
        if not line.strip():
            continue
        try:
            rows[number] = json.loads(line)
            if "\\ud" in line.lower():
                json.dumps(rows[number], ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise InputError(f"{path}, line {number}: an escape holds half of a Unicode character") from None
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large a value")
            raise InputError(f"{path}, line {number}: not JSON ({cause}); write one object a line") from None
        if not isinstance(rows[number], dict):
            raise InputError(f"{path}, line {number}: not an object; write one {{...}} a line")
    return _from_rows(rows)


def _from_python(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        frame = source.reset_index(drop=not any(source.index.names) or source.index.name in source.columns)
        return frame.set_axis(list(map(str, frame.columns)), axis=1).set_axis(range(1, len(frame) + 1))
    if hasattr(source, "column_names") and isinstance(source, Mapping):
        raise InputError(f"the input has the splits {', '.join(source)}; pass one, as in data['train']")
    if hasattr(source, "with_format") and hasattr(source, "num_rows"):  # a Dataset
        return _from_arrow(source.with_format("arrow")[:])
    if isinstance(source, Mapping):
        if not source or not all(pd.api.types.is_list_like(cells) for cells in source.values()):
            return _from_rows({1: source})
        if len({len(cells) for cells in source.values()}) > 1:
            raise InputError("the input's columns differ in length")
        return _from_python(pd.DataFrame({name: list(cells) for name, cells in source.items()}, dtype=object))
    if not isinstance(source, Iterable):
        raise InputError(f"expected a path, dicts, a DataFrame or a Dataset, not {type(source).__name__}")
    rows = dict(enumerate(source, 1))
    for number, row in rows.items():
        if not isinstance(row, Mapping):
            raise InputError(f"the input, row {number}: expected a dict, not {type(row).__name__}")
    return _from_rows(rows)


def _from_rows(rows: Mapping[int, Mapping[Any, Any]]) -> pd.DataFrame:
    headers = dict.fromkeys(header for row in rows.values() for header in row)
    if len(headers) > 1000 and len(headers) * len(rows) > MAX_CELLS:
        raise InputError(
            f"{len(rows):,} rows with {len(headers):,} different keys are over the limit of "
            f"{MAX_CELLS:,} cells; give an answer log in long form"
        )
    cells = {str(h): pd.Series([row.get(h) for row in rows.values()], dtype=object) for h in headers}
    return pd.DataFrame(cells).set_axis(list(rows)) if cells else pd.DataFrame()


def _from_arrow(table: pa.Table) -> pd.DataFrame:
    frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    return frame.set_axis(range(1, len(frame) + 1))


def _data_only(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop columns with neither header nor cells, empty rows, and the header where joined files repeat it."""
    unnamed = [name for place, name in enumerate(frame.columns, 1) if name == f"column_{place}"]
    frame = frame.drop(columns=[name for name in unnamed if _holds(frame[name], "").all()])
    spare = _rows_equal_to(frame, [""] * frame.shape[1])
    if frame.shape[1] > 1 and any(map(str.isalpha, "".join(frame.columns))):
        spare = np.append(spare, _rows_equal_to(frame, list(frame.columns)))
    return frame.drop(index=frame.index[spare]) if len(spare) else frame


def _rows_equal_to(frame: pd.DataFrame, texts: list[str]) -> np.ndarray:
    rows = np.arange(len(frame), dtype=np.int32)
    for header, text in zip(frame.columns, texts, strict=True):
        if len(rows):
            column = frame[header]
            rows = rows[_holds(column if len(rows) == len(frame) else column.iloc[rows], text)]
    return rows


def _holds(column: pd.Series, text: str) -> np.ndarray:
    return (as_texts(column).str.strip(" \t\r\n\xa0\u3000\ufeff") == text.strip()).to_numpy()
