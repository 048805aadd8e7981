"""What is known about items beforehand: a bank's anchors and a model's predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..files import Table, read_table
from ..model.cells import header_key
from ..model.errors import InputError
from .log import Log

ANCHOR_COLUMNS = ("item_id", "difficulty", "se", "scale")
PRIOR_COLUMNS = ("item_id", "prediction", "lower", "upper", "interval_level", "higher_is", "scale")
BOUND = 5.0
"""Difficulties are reported within this distance of zero."""

_VOCABULARY_COLUMNS = ("en_target_word", "L1_source_word", "GLMM_score")
_USUAL_LEVEL, _UNKNOWN_SD = 0.9, 1.0


@dataclass(frozen=True)
class Reference:
    """Difficulties with their errors and scale labels, one per item of the log; NaN where there is none."""

    name: str
    difficulty: np.ndarray
    sd: np.ndarray
    scale: np.ndarray
    unused: int = 0
    """Rows whose item is not in the log."""

    @classmethod
    def empty(cls, size: int) -> "Reference":
        return cls("", np.full(size, np.nan), np.full(size, np.nan), np.full(size, "", object))

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.difficulty)

    def take(self, items: np.ndarray, scaling: float) -> "Reference":
        """The values for some items, in logits."""
        values = scaling * self.difficulty[items], scaling * self.sd[items], self.scale[items]
        return Reference(self.name, *values, self.unused)


def read_anchors(source: Any, log: Log, columns: Mapping[str, str]) -> Reference:
    """Read `item_id` and `difficulty`, and `se` and `scale` where they are given."""
    table = _read(source, ANCHOR_COLUMNS, columns)
    table.require("item_id", "difficulty")
    se = np.nan_to_num(_optional_numbers(table, "se"))
    _refuse(table, se < 0, "se", "a standard error cannot be negative")
    return _align(table, log, table.numbers("difficulty"), se)


def read_priors(source: Any, log: Log, columns: Mapping[str, str], higher_is: str | None) -> Reference:
    """Read the output of `qde predict`, turned so that higher is harder."""
    table = _read(source, PRIOR_COLUMNS, columns)
    table.require("item_id", "prediction", "lower", "upper")
    prediction = table.numbers("prediction")
    lower, upper = (table.numbers(name, allow_blank=True) for name in ("lower", "upper"))
    _refuse(table, np.isnan(lower) != np.isnan(upper), "lower", "give both ends of the interval, or neither")
    _refuse(table, lower >= upper, "lower", "it must be below upper")
    _refuse(table, (prediction < lower) | (prediction > upper), "prediction", "it is outside its interval")
    level = np.nan_to_num(_optional_numbers(table, "interval_level"), nan=_USUAL_LEVEL)
    _refuse(table, (level <= 0) | (level >= 1), "interval_level", "it must be between 0 and 1, as in 0.9")
    sd = np.nan_to_num((upper - lower) / (2 * ndtri((1 + level) / 2)), nan=_UNKNOWN_SD)
    return _align(table, log, np.where(_is_easiness(table, higher_is), -prediction, prediction), sd)


def _is_easiness(table: Table, higher_is: str | None) -> bool:
    if not table.has("higher_is"):
        return higher_is == "easier" if higher_is else any(map(table.has, _VOCABULARY_COLUMNS))
    stated = table.texts("higher_is").str.lower()
    _refuse(table, ~stated.isin(["harder", "easier"]), "higher_is", "it must be harder or easier")
    _refuse(
        table, stated != stated[0], "higher_is", "it differs from the first row's; use one model's output"
    )
    if higher_is and higher_is != stated[0]:
        raise InputError(f"{table.name} says that higher is {stated[0]}, not {higher_is}")
    return stated[0] == "easier"


def _read(source: Any, known: tuple[str, ...], columns: Mapping[str, str]) -> Table:
    without_id = {name: header for name, header in columns.items() if header_key(name) != "item_id"}
    table = read_table(source, known=known, columns=without_id)
    # The log's name for item_id applies here only if this file needs it too.
    if without_id == columns or table.has("item_id"):
        return table
    return read_table(source, known=known, columns=columns)


def _optional_numbers(table: Table, name: str) -> np.ndarray:
    return table.numbers(name, allow_blank=True) if table.has(name) else np.full(len(table), np.nan)


def _refuse(table: Table, faulty: np.ndarray | pd.Series, column: str, cause: str) -> None:
    if faulty.any():
        raise InputError(f"{table.where(int(faulty.argmax()), column)}: {cause}")


def _align(table: Table, log: Log, difficulty: np.ndarray, sd: np.ndarray) -> Reference:
    scale = table.texts("scale") if table.has("scale") else ""
    rows = pd.DataFrame({"id": table.texts("item_id"), "difficulty": difficulty, "sd": sd, "scale": scale})
    used = rows["id"].isin(log.item_ids)
    if not used.any():
        raise InputError(
            f"no item of {table.name} is in {log.name}; "
            f"their ids look like {rows['id'][0]!r} and {log.item_ids[0]!r}"
        )
    rows_used = rows[used].drop_duplicates()
    twice = rows.index.isin(rows_used.index[rows_used["id"].duplicated()])
    one_l1 = "; keep only the rows for the L1 of the people in the log" if table.has("L1") else ""
    _refuse(table, twice, "item_id", f"an earlier row gives this item another value{one_l1}")
    if (size := np.median(np.maximum(abs(difficulty), sd)[used])) > BOUND:
        raise InputError(
            f"{table.name} cannot be linked to the answers: its values are typically {size:.3g} in size, "
            f"but difficulties in logits lie between -{BOUND:g} and {BOUND:g}; convert them to logits"
        )
    found = rows_used.set_index("id").reindex(log.item_ids)
    return Reference(
        table.name,
        found["difficulty"].to_numpy(),
        found["sd"].to_numpy(),
        found["scale"].fillna("").to_numpy(object),
        int((~used).sum()),
    )
