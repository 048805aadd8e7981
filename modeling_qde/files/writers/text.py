"""CSV, TSV and JSON Lines."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from ..formulas import escape_formula
from .cells import flat_text, to_json


def write_json_lines(frames: Iterable[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for frame in frames:
            rows = frame.itertuples(index=False, name=None)
            file.writelines(to_json(dict(zip(frame.columns, row, strict=True))) + "\n" for row in rows)


def write_delimited(delimiter: str, frames: Iterable[pd.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, frame in enumerate(frames):
            flat = frame.apply(_as_written).rename(columns=lambda header: escape_formula(str(header)))
            flat.to_csv(file, sep=delimiter, header=not number, index=False, lineterminator="\r\n")


def _as_written(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biuf":
        return column
    return column.astype(object).map(lambda c: escape_formula(c if isinstance(c, str) else flat_text(c)))
