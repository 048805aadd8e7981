"""What is known about items beforehand: a bank's anchors and a model's predictions."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..files import Table, read_table
from ..files.answers import AMBIGUOUS, Answers, match_table
from ..files.predictions import read_estimates
from ..files.reading import Columns, Source
from ..model.cells import header_key
from ..model.errors import InputError
from .design import Known

ANCHOR_COLUMNS = ("item_id", "difficulty", "se", "discrimination", "guessing", "scale")
BOUND = 5.0
"""Difficulties are reported within this distance of zero."""
_IF_LOGITS = "convert them to logits or, if they are logits, name their scale in a column called scale"

_VOCABULARY_COLUMNS = ("en_target_word", "L1_source_word", "GLMM_score")
_USUAL_LEVEL, _UNKNOWN_SD = 0.9, 1.0


@dataclass(frozen=True)
class Reference:
    """A file's values in logits and its scale labels, one per item of the log; NaN where there is none."""

    name: str
    values: Known
    scale: np.ndarray
    unused: int = 0
    """Rows whose item is not in the log."""
    doubted: np.ndarray | None = None
    """All the file's difficulties as written, unless it shows by its other columns that they are logits."""

    @classmethod
    def empty(cls, size: int) -> "Reference":
        return cls("", Known.nothing(size), np.full(size, "", object))

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.values.difficulty)

    def among(self, items: np.ndarray) -> "Reference":
        """The same, knowing only of the items that are marked."""
        return replace(self, values=Known(*np.where(items, self.values, np.nan)))


def read_anchors(source: Source, log: Answers, columns: Columns, scaling: float) -> Reference:
    """Read `item_id` and `difficulty`, and whichever other `ANCHOR_COLUMNS` are given."""
    table = _read(source, columns)
    if not table.has("difficulty") and table.has("a") and table.has("b") and not table.has("d"):
        table = _read(source, {**columns, "difficulty": "b"})
    table.require("difficulty")
    difficulty, se = table.numbers("difficulty"), np.nan_to_num(_optional_numbers(table, "se"))
    _refuse(table, se < 0, "se", "a standard error cannot be negative")
    # The columns a, b and c are an item's parameters, unless they are its choices.
    lettered = not table.has("b") or table.texts("b").equals(table.texts("difficulty"))
    a, c = (
        letter if lettered and table.has(letter) and not table.has(name) else name
        for letter, name in (("a", "discrimination"), ("c", "guessing"))
    )
    discrimination, guessing = _optional_numbers(table, a), _optional_numbers(table, c)
    _refuse(
        table, (discrimination <= 0) | (discrimination > 20), a, "a discrimination is above 0 and at most 20"
    )
    _refuse(table, (guessing < 0) | (guessing >= 1), c, "a chance of guessing is from 0 to below 1")
    found = _align(table, log, Known(difficulty, se, discrimination, guessing), scaling)
    if any(map(table.has, ("scale", "se", a, c))):
        return found
    if len(difficulty) > 2 and (difficulty >= 1).all() and not (difficulty % 1).any():
        raise not_logits(table.name, difficulty, "ratings")
    return replace(found, doubted=difficulty)


def read_priors(
    source: Source, log: Answers, columns: Columns, higher_is: str | None, scaling: float
) -> Reference:
    """Read the output of `qde predict`, turned so that higher is harder."""
    estimates = read_estimates(source, columns)
    table, prediction = estimates.table, estimates.prediction
    table.require("lower", "upper")
    _refuse(table, estimates.lower == estimates.upper, "lower", "it must be below upper")
    if estimates.higher_is not in (None, "harder", "easier"):
        raise InputError(f"it predicts no difficulties: higher is {estimates.higher_is}", place=table.name)
    if higher_is and estimates.higher_is not in (None, higher_is):
        raise InputError(f"{table.name} says that higher is {estimates.higher_is}, not {higher_is}")
    vocabulary = any(map(table.has, _VOCABULARY_COLUMNS))
    easiness = (estimates.higher_is or higher_is or ("easier" if vocabulary else "harder")) == "easier"
    level = np.nan_to_num(estimates.level, nan=_USUAL_LEVEL)
    sd = (estimates.upper - estimates.lower) / (2 * ndtri((1 + level) / 2))
    values = Known.nothing(len(table))._replace(
        difficulty=-prediction if easiness else prediction, sd=np.nan_to_num(sd, nan=_UNKNOWN_SD)
    )
    found = _align(table, log, values, scaling)
    given = prediction[~np.isnan(prediction)]
    if not table.has("scale") and len(given):
        # No model knows a difficulty to within 0.3 logits.
        if given.min() >= 0 and given.max() <= 1 and np.median(values.sd) < 0.3:
            raise not_logits(table.name, given, "shares correct")
        if not vocabulary and len(given) > 2 and given.min() >= 1:
            raise not_logits(table.name, given, "ratings")
    return found


def not_logits(name: str, values: np.ndarray, kind: str) -> InputError:
    cause = f"its values, from {values.min():.3g} to {values.max():.3g}, look like {kind} and not like logits"
    return InputError(cause, place=name, remedy=_IF_LOGITS)


def _read(source: Source, columns: Columns) -> Table:
    known = (*ANCHOR_COLUMNS, "question", "context", "choices")
    others = {name: header for name, header in columns.items() if header_key(name) != header_key("item_id")}
    table = read_table(source, known=known, columns=others)
    # The log's name for item_id applies here only if this file needs it too.
    if others == columns or table.has("item_id"):
        return table
    return read_table(source, known=known, columns=columns)


def _optional_numbers(table: Table, name: str) -> np.ndarray:
    return table.numbers(name, allow_blank=True) if table.has(name) else np.full(len(table), np.nan)


def _refuse(table: Table, faulty: np.ndarray, column: str, cause: str) -> None:
    if faulty.any():
        raise InputError(cause, place=table.where(int(faulty.argmax()), column))


def _align(table: Table, log: Answers, values: Known, scaling: float) -> Reference:
    scale = table.texts("scale").to_numpy(object) if table.has("scale") else np.full(len(table), "", object)
    place = _places(table, log, pd.DataFrame({**values._asdict(), "scale": scale}))
    found = Known(*np.where(place >= 0, values.take(np.maximum(place, 0)), np.nan))
    if not (used := ~np.isnan(found.difficulty)).any():
        example = (
            f"; their ids look like {table.texts('item_id')[0]!r} and {log.item_ids[0]!r}"
            if table.has("item_id")
            else ""
        )
        raise InputError(f"no item of {table.name} is in {log.name}{example}")
    if (size := np.median(np.maximum(abs(found.difficulty), found.sd)[used])) > BOUND:
        raise InputError(
            f"{table.name} cannot be linked to the answers: its values are typically {size:.3g} in size, "
            f"but difficulties in logits lie between -{BOUND:g} and {BOUND:g}",
            remedy="convert them to logits",
        )
    found = found._replace(difficulty=scaling * found.difficulty, sd=scaling * found.sd)
    return Reference(
        table.name,
        found,
        np.where(used, scale[np.maximum(place, 0)], ""),
        len(table) - int((place >= 0).sum()),
    )


def _places(table: Table, log: Answers, rows: pd.DataFrame) -> np.ndarray:
    """Each item's row, or a negative number. An id may come twice only with the same values."""
    if not (table.has("question") and "question" in log.questions):
        table.require("item_id")
    place = match_table(log, table)
    if (unsure := place == AMBIGUOUS).any() and table.has("item_id"):
        ids = table.texts("item_id")
        repeated = ids.isin(log.item_ids[unsure]) & ids.duplicated(keep=False)
        distinct = rows.assign(id=ids)[repeated].drop_duplicates()
        twice = rows.index.isin(distinct.index[distinct["id"].duplicated()])
        one_l1 = "; keep only the rows for the L1 of the people in the log" if table.has("L1") else ""
        _refuse(table, twice, "item_id", f"an earlier row gives this item another value{one_l1}")
        place[log.item_ids.get_indexer(distinct["id"])] = distinct.index
    return place
