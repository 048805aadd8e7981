"""Parquet files."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from .cells import flat_text, plain


def write_parquet(frames: Iterable[pd.DataFrame], path: Path) -> None:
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
    return pa.array([None if cell is None else flat_text(cell) for cell in cells], pa.large_string())


def _arrow_column(column: pd.Series) -> pa.Array:
    if column.dtype != object:
        return pa.array(column)
    cells = [plain(cell) for cell in column]
    kinds = {type(cell) for cell in cells if cell is not None}
    try:
        if len(kinds) <= 1 or kinds == {int, float}:
            return pa.array(cells)
    except (pa.ArrowException, OverflowError):
        pass
    # A Parquet column has one type, and a sheet's column may mix words, numbers and booleans.
    return _texts(cells)
