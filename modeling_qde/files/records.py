"""Rows that name their own columns, from Python's collections or from Arrow."""

from collections.abc import Iterable, Mapping

import pandas as pd
import pyarrow as pa

from ..model.errors import InputError
from .layout import MAX_CELLS


def from_python(source: object) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        frame = source.reset_index(drop=not any(source.index.names) or source.index.name in source.columns)
        return frame.set_axis(list(map(str, frame.columns)), axis=1).set_axis(range(1, len(frame) + 1))
    if hasattr(source, "column_names") and isinstance(source, Mapping):
        raise InputError(f"the input has the splits {', '.join(source)}; pass one, as in data['train']")
    if hasattr(source, "with_format") and hasattr(source, "num_rows"):  # a Dataset
        return from_arrow(source.with_format("arrow")[:])
    if isinstance(source, Mapping):
        if not source or not all(pd.api.types.is_list_like(cells) for cells in source.values()):
            return from_rows({1: source})
        if len({len(cells) for cells in source.values()}) > 1:
            raise InputError("the input's columns differ in length")
        return from_python(pd.DataFrame({name: list(cells) for name, cells in source.items()}, dtype=object))
    if not isinstance(source, Iterable):
        raise InputError(f"expected a path, dicts, a DataFrame or a Dataset, not {type(source).__name__}")
    rows = dict(enumerate(source, 1))
    for number, row in rows.items():
        if not isinstance(row, Mapping):
            raise InputError(f"the input, row {number}: expected a dict, not {type(row).__name__}")
    return from_rows(rows)


def from_rows(rows: Mapping[int, Mapping[str, object]]) -> pd.DataFrame:
    headers = dict.fromkeys(header for row in rows.values() for header in row)
    if len(headers) > 1000 and len(headers) * len(rows) > MAX_CELLS:
        raise InputError(
            f"{len(rows):,} rows with {len(headers):,} different keys are over the limit of "
            f"{MAX_CELLS:,} cells; give an answer log in long form"
        )
    cells = {str(h): pd.Series([row.get(h) for row in rows.values()], dtype=object) for h in headers}
    return pd.DataFrame(cells).set_axis(list(rows)) if cells else pd.DataFrame()


def from_arrow(table: pa.Table | pa.RecordBatch, first: int = 1) -> pd.DataFrame:
    flags = {pa.bool_(): pd.BooleanDtype()}  # one type for a column, whether or not this part has a blank
    frame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True, types_mapper=flags.get)
    return frame.set_axis(range(first, first + len(frame)))
