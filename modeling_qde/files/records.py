"""Sources whose rows name their own columns: Parquet, JSON Lines and Python's collections."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..model.errors import InputError
from .text import open_text
from .workbook import MAX_CELLS


def read_parquet(path: Path, count: int) -> Iterator[pd.DataFrame]:
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            first = 1
            for batch in file.iter_batches(count):
                kept = [place for place, name in enumerate(batch.column_names) if "__index_" not in name]
                yield _from_arrow(batch.select(kept), first)
                first += len(batch)
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a readable Parquet file ({error})") from None


def read_json_lines(path: Path, count: int) -> Iterator[pd.DataFrame]:
    with open_text(path) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
        while rows := {n: _json_object(f"{path}, line {n}", line) for n, line in islice(lines, count)}:
            yield _from_rows(rows)


def _json_object(place: str, line: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
        if "\\ud" in line.lower():
            json.dumps(row, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise InputError(f"{place}: an escape holds half of a Unicode character") from None
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "too large a value")
        raise InputError(f"{place}: not JSON ({cause}); write one object a line") from None
    if not isinstance(row, dict):
        raise InputError(f"{place}: not an object; write one {{...}} a line")
    return row


def from_python(source: Any) -> pd.DataFrame:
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
        return from_python(pd.DataFrame({name: list(cells) for name, cells in source.items()}, dtype=object))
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


def _from_arrow(table: pa.Table | pa.RecordBatch, first: int = 1) -> pd.DataFrame:
    flags = {pa.bool_(): pd.BooleanDtype()}  # one type for a column, whether or not this part has a blank
    frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True, types_mapper=flags.get)
    return frame.set_axis(range(first, first + len(frame)))
