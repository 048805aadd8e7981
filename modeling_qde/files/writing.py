"""Result tables, in the formats that are read."""

import datetime
import json
import math
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..model.cells import cell_text, header_key
from ..model.errors import InputError
from . import workbook
from .atomic import atomic_file, check_writable
from .reading import file_format
from .table import Table


def check_output(
    path: str | os.PathLike[str], *, inputs: Iterable[Any] = (), overwrite: bool = False
) -> None:
    """Refuse, before any long work, a table that could not be written or that would replace an input."""
    target = Path(path).expanduser()
    file_format(target)
    if target.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    check_writable(target.resolve())
    sources = [Path(source).expanduser() for source in inputs if isinstance(source, str | os.PathLike)]
    if not overwrite and target.exists() and any(s.exists() and target.samefile(s) for s in sources):
        raise InputError(f"{path} is also an input; name another output, or add --overwrite to replace it")


def refuse_clash(table: Table, names: Iterable[str]) -> None:
    """Refuse an input that already has a column that is about to be added."""
    if clashes := _clashes(table, names):
        raise InputError(
            f"{table.name} already has the column {', '.join(clashes)}; "
            "rename or remove it, or add --overwrite to replace it"
        )


def with_columns(table: Table, new: Mapping[str, Any], overwrite: bool = False) -> pd.DataFrame:
    """The input's rows and columns, in order, followed by `new`."""
    if not overwrite:
        refuse_clash(table, new)
    added = {name: list(values) for name, values in new.items()}
    kept = table.frame.drop(columns=_clashes(table, new))
    return pd.concat([kept, pd.DataFrame(added, index=kept.index)], axis=1)


def _clashes(table: Table, names: Iterable[str]) -> list[str]:
    keys = set(map(header_key, names))
    return [header for header in table.frame.columns if header_key(header) in keys]


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `frame` in the format that the extension names. It replaces an earlier file once whole."""
    write_parts([frame], path)


def write_parts(frames: Iterable[pd.DataFrame], path: str | os.PathLike[str]) -> None:
    """`write_table` for a table that comes in parts with the same columns. One part is held at a time."""
    kind = file_format(Path(path))
    with atomic_file(path) as temporary:
        if kind == "parquet":
            _write_parquet(frames, temporary)
        elif kind == "xlsx":
            workbook.write_workbook(_fitting_excel(_sheet_rows(frames), path), temporary)
        else:
            with temporary.open("w", encoding="utf-8", newline="") as file:
                for number, frame in enumerate(frames):
                    file.write(_json_lines(frame) if kind == "jsonl" else _delimited(frame, kind, not number))


def _json_lines(frame: pd.DataFrame) -> str:
    rows = frame.itertuples(index=False, name=None)
    return "".join(_json(dict(zip(frame.columns, row, strict=True))) + "\n" for row in rows)


def _delimited(frame: pd.DataFrame, kind: str, header: bool) -> str:
    flat = (
        frame.apply(lambda c: c.map(_flat_text) if c.dtype == object or c.dtype.kind == "M" else c)
        if len(frame)
        else frame
    )
    return flat.to_csv(sep="\t" if kind == "tsv" else ",", header=header, index=False, lineterminator="\r\n")


def _write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
    """A column has one type, which is known only after the last part, so the parts wait on disk."""
    files: list[Path] = []
    kinds = defaultdict(set)
    for number, frame in enumerate(frames):
        table = pa.table({str(name): _arrow_column(column) for name, column in frame.items()})
        files.append(path.with_name(f"{path.name}.{number}"))
        with pa.ipc.new_file(files[-1], table.schema) as waiting:
            waiting.write(table)
        for field in table.schema:
            kinds[field.name].add(field.type)
    schema = pa.schema({name: _common_type(own) for name, own in kinds.items()})
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for file in files:
            with pa.OSFile(str(file)) as part:
                writer.write_table(
                    pa.table(
                        list(map(_cast, pa.ipc.open_file(part).read_all().columns, schema.types)),
                        schema=schema,
                    )
                )


def _common_type(kinds: set[pa.DataType]) -> pa.DataType:
    """The type that holds all of `kinds`, or text where there is none that Parquet has."""
    try:
        schema = pa.unify_schemas([pa.schema({"": kind}) for kind in kinds], promote_options="permissive")
    except pa.ArrowException:
        return pa.large_string()
    return pa.large_string() if "struct<>" in str(schema[0].type) else schema[0].type


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    is_text = pa.types.is_large_string(kind) and column.type != kind
    return _texts(column.to_pylist()) if is_text else column.cast(kind, safe=False)


def _texts(cells: list[Any]) -> pa.Array:
    return pa.array([None if cell is None else _flat_text(cell) for cell in cells], pa.large_string())


def _plain(value: Any) -> Any:
    """A cell in Python's own types, with None for a missing one."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, float) and math.isinf(value):
        return str(value)  # neither JSON nor Excel has the number
    return None if pd.isna(value) else value


def _json(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, default=str)


def _flat_text(value: Any) -> str:
    value = _plain(value)
    return _json(value) if isinstance(value, list | dict) else cell_text(value)


def _arrow_column(column: pd.Series) -> pa.Array:
    if column.dtype != object:
        return pa.array(column)
    cells = [_plain(cell) for cell in column]
    kinds = {type(cell) for cell in cells if cell is not None}
    try:
        if len(kinds) <= 1 or kinds == {int, float}:
            return pa.array(cells)
    except (pa.ArrowException, OverflowError):
        pass
    # A Parquet column has one type, and a sheet's column may mix words, numbers and booleans.
    return _texts(cells)


def _sheet_rows(frames: Iterable[pd.DataFrame]) -> Iterator[list[Any]]:
    for number, frame in enumerate(frames):
        if not number:
            yield [str(header) for header in frame.columns]
        for row in frame.itertuples(index=False, name=None):
            yield [_sheet_cell(_plain(value)) for value in row]


def _sheet_cell(value: Any) -> Any:
    if isinstance(value, int) and abs(value) >= 10**15:  # Excel keeps 15 digits, which would spoil an id
        return str(value)
    native = isinstance(value, int | float | datetime.date | datetime.time | datetime.timedelta)
    return value if native and not getattr(value, "tzinfo", None) else _flat_text(value) or None


def _fitting_excel(rows: Iterator[list[Any]], path: str | os.PathLike[str]) -> Iterator[list[Any]]:
    advice = "more than Excel holds; write .csv, .jsonl or .parquet instead"
    headers = next(rows)
    for number, row in enumerate(chain([headers], rows), 1):
        if number > workbook.MAX_ROWS or len(row) > workbook.MAX_SHEET_COLUMNS:
            raise InputError(f"{path}: {number:,} rows of {len(row):,} columns are {advice}")
        for header, cell in zip(headers, row, strict=True):
            if isinstance(cell, str) and len(cell) > workbook.MAX_CELL_CHARACTERS:
                raise InputError(
                    f"{path}, row {number}, column {header}: {len(cell):,} characters are {advice}"
                )
        yield row
