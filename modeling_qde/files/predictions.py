"""A table of estimates, as `predict` writes it or as another system does."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..model.cells import header_key
from ..model.errors import InputError
from .reading import Columns, Source, read_table
from .table import Table

_KEYS = ("item_id", "L1", "group")
_COLUMNS = (*_KEYS, "scale", "prediction", "lower", "upper", "interval_level", "higher_is", "note")
_DIRECTIONS = ("harder", "easier", "more discriminating")


@dataclass(frozen=True)
class Estimates:
    """A value for each row of `table`, or NaN. `higher_is` is None where the table does not say."""

    table: Table
    prediction: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    level: np.ndarray
    higher_is: str | None


def read_estimates(source: Source, columns: Columns | None = None) -> Estimates:
    """Read and check predictions. One may be blank only where the row's `note` gives a reason."""
    table = _read(source, columns or {})
    table.require("item_id", "prediction", *(("lower", "upper") * any(map(table.has, ("lower", "upper")))))
    prediction, lower, upper, level = (
        table.numbers(name, allow_blank=True) if table.has(name) else np.full(len(table), np.nan)
        for name in ("prediction", "lower", "upper", "interval_level")
    )

    def refuse(faulty: np.ndarray | pd.Series, column: str, cause: str) -> None:
        if faulty.any():
            raise InputError(cause, place=table.where(int(faulty.argmax()), column))

    unexplained = table.texts("note") == "" if table.has("note") else True
    refuse(np.isnan(prediction) & unexplained, "prediction", "it is empty or missing, and no note says why")
    refuse(np.isnan(lower) != np.isnan(upper), "lower", "give both ends of the interval, or neither")
    refuse(lower > upper, "lower", "it is above upper")
    refuse((prediction < lower) | (prediction > upper), "prediction", "it is outside its interval")
    refuse((level <= 0) | (level >= 1), "interval_level", "it must be between 0 and 1, as in 0.9")
    if not table.has("higher_is"):
        return Estimates(table, prediction, lower, upper, level, None)
    stated = table.texts("higher_is").str.lower()
    refuse(~stated.isin(_DIRECTIONS), "higher_is", "it must be harder or easier")
    refuse(stated != stated[0], "higher_is", "it differs from the first row's; use one model's output")
    return Estimates(table, prediction, lower, upper, level, stated[0])


def _read(source: Source, columns: Columns) -> Table:
    # Another file of the command may need a mapping for its id or group that this one does not.
    if keys := [name for name in columns if header_key(name) in map(header_key, _KEYS)]:
        plain = read_table(source, known=[*_COLUMNS, *columns.values()])
        columns = {name: header for name, header in columns.items() if name not in keys or plain.has(header)}
    return read_table(source, known=_COLUMNS, columns=columns)
