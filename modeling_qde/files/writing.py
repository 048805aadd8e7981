"""Result tables, in the formats that are read."""

import datetime
import json
import math
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..model.cells import cell_text, header_key
from ..model.errors import InputError
from .atomic import atomic_file, check_file, or_overwrite
from .formats import workbook
from .reading import FilePath
from .table import Table

Writer = Callable[[Iterable[pd.DataFrame], Path], None]


def check_output(path: FilePath, *, inputs: Iterable[object] = (), overwrite: bool = False) -> None:
    """Refuse, before any long work, a table that could not be written or that would replace an input."""
    target = Path(path).expanduser()
    _writer(target)
    check_file(path)
    sources = [Path(source).expanduser() for source in inputs if isinstance(source, str | os.PathLike)]
    if not overwrite and target.exists() and any(s.exists() and target.samefile(s) for s in sources):
        raise InputError(f"{path} is also an input", remedy=f"name another output, {or_overwrite()}")


def refuse_clash(table: Table, names: Iterable[str]) -> None:
    """Refuse an input that already has a column that is about to be added."""
    if clashes := _clashes(table, names):
        cause = f"{table.name} already has the column {', '.join(clashes)}"
        raise InputError(cause, remedy=f"rename or remove it, {or_overwrite()}")


def with_columns(table: Table, new: Mapping[str, Iterable[object]], overwrite: bool = False) -> pd.DataFrame:
    """The input's rows and columns, in order, followed by `new`."""
    if not overwrite:
        refuse_clash(table, new)
    added = {name: list(values) for name, values in new.items()}
    kept = table.frame.drop(columns=_clashes(table, new))
    return pd.concat([kept, pd.DataFrame(added, index=kept.index)], axis=1)


def _clashes(table: Table, names: Iterable[str]) -> list[str]:
    keys = set(map(header_key, names))
    return [header for header in table.frame.columns if header_key(header) in keys]


def write_table(frame: pd.DataFrame, path: FilePath) -> None:
    """Write `frame` in the format that the extension names. It replaces an earlier file once whole."""
    write_parts([frame], path)


def write_parts(frames: Iterable[pd.DataFrame], path: FilePath) -> None:
    """`write_table` for a table that comes in parts with the same columns. One part is held at a time."""
    write = _writer(Path(path))
    with atomic_file(path) as temporary:
        write(frames, temporary)


def _writer(path: Path) -> Writer:
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"the name must end in one of {', '.join(WRITERS)}", place=str(path))
    return WRITERS[path.suffix.lower()]


def _write_json_lines(frames: Iterable[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for frame in frames:
            rows = frame.itertuples(index=False, name=None)
            file.writelines(_json(dict(zip(frame.columns, row, strict=True))) + "\n" for row in rows)


def _write_delimited(delimiter: str, frames: Iterable[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, frame in enumerate(frames):
            flat = frame.apply(lambda c: c.map(_flat_text) if c.dtype == object or c.dtype.kind == "M" else c)
            flat.to_csv(file, sep=delimiter, header=not number, index=False, lineterminator="\r\n")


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
    schema = pa.schema({name: _common_type(types) for name, types in kinds.items()})
    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for file in files:
            with pa.OSFile(str(file)) as part:
                columns = pa.ipc.open_file(part).read_all().columns
                writer.write_table(pa.table(list(map(_cast, columns, schema.types)), schema=schema))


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


def _texts(cells: list[object]) -> pa.Array:
    return pa.array([None if cell is None else _flat_text(cell) for cell in cells], pa.large_string())


def _plain(value: object) -> object:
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


def _json(value: object) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, default=str)


def _flat_text(value: object) -> str:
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


def _sheet_rows(frames: Iterable[pd.DataFrame], name: str) -> Iterator[list[object]]:
    advice = "more than Excel holds; write .csv, .jsonl or .parquet instead"
    number = 0
    for frame in frames:
        for row in chain([] if number else [frame.columns], frame.itertuples(index=False, name=None)):
            number, cells = number + 1, [_sheet_cell(_plain(value)) for value in row]
            if number > workbook.MAX_ROWS or len(row) > workbook.MAX_SHEET_COLUMNS:
                raise InputError(f"{name}: {number:,} rows of {len(row):,} columns are {advice}")
            for header, cell in zip(frame.columns, cells, strict=True):
                if isinstance(cell, str) and (size := len(cell)) > workbook.MAX_CELL_CHARACTERS:
                    raise InputError(
                        f"{name}, row {number}, column {header}: {size:,} characters are {advice}"
                    )
            yield cells


def _sheet_cell(value: object) -> object:
    if isinstance(value, int) and abs(value) >= 10**15:  # Excel keeps 15 digits, which would spoil an id
        return str(value)
    native = isinstance(value, int | float | datetime.date | datetime.time | datetime.timedelta)
    return value if native and not getattr(value, "tzinfo", None) else _flat_text(value) or None


WRITERS: dict[str, Writer] = {
    **dict.fromkeys((".csv", ".txt"), partial(_write_delimited, ",")),
    ".tsv": partial(_write_delimited, "\t"),
    **dict.fromkeys((".jsonl", ".ndjson"), _write_json_lines),
    ".parquet": _write_parquet,
    ".xlsx": lambda frames, path: workbook.write_workbook(_sheet_rows(frames, path.name), path),
}
