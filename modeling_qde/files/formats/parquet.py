"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ...model.errors import InputError
from ..records import from_arrow
from .format import Format, Request


def read(path: Path, request: Request) -> Iterator[pd.DataFrame]:
    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            first = 1
            for batch in file.iter_batches(request.rows):
                kept = [place for place, name in enumerate(batch.column_names) if "__index_" not in name]
                yield from_arrow(batch.select(kept), first)
                first += len(batch)
    except pa.ArrowException as error:
        raise InputError(f"{path} is not a readable Parquet file ({error})") from None


FORMAT = Format((".parquet",), read, streams=True)
