"""The formats that are written, by the suffix that asks for each."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import pandas as pd

from .parquet import write_parquet
from .text import write_delimited, write_json_lines
from .workbook import write_workbook

WRITERS: dict[str, Callable[[Iterable[pd.DataFrame], Path], None]] = {
    **dict.fromkeys((".csv", ".txt"), partial(write_delimited, ",")),
    ".tsv": partial(write_delimited, "\t"),
    **dict.fromkeys((".jsonl", ".ndjson"), write_json_lines),
    ".parquet": write_parquet,
    ".xlsx": write_workbook,
}
