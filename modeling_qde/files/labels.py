"""Which column is a bank's label, which way it runs, and how precise each value is."""

import logging
import re

import numpy as np

from ..model.errors import InputError, option
from ..model.headers import header_key, header_word
from .names import LABEL_COLUMNS, LABELS
from .table import Table, mapping

logger = logging.getLogger(__name__)

DIRECTIONS = ("easier", "harder")
_FULL_MARKS = {"proportion_correct": 1, "percent_correct": 100}
# What classical item statistics call the share of right answers.
_SHARE = re.compile(
    r"(p|pval|pvalue|pplus|facility(index)?|(percent(age)?|pct|prop(ortion)?|share|p)?correct)"
)


def find_label(table: Table, label: str | None, needed: bool) -> str | None:
    """The label's name: `label`, or else one that was mapped, or else the first of `LABELS`."""
    if label:
        name = next((name for name in LABEL_COLUMNS if header_key(name) == header_key(label)), label)
        if needed and not table.has(name):
            table.find(name, " to use as the label")
        return name if table.has(name) else None
    present = [name for name in LABELS if table.has(name)]
    present = [name for name in present if header_key(name) in table.mapped] or present
    if {"GLMM_score", "difficulty"} <= set(present):
        if not needed:
            return None
        cause = f"{table.name} has both GLMM_score and difficulty, which run in opposite directions"
        raise InputError(cause, remedy=f"choose one, as in {option('label', 'difficulty')}")
    if needed and not present:
        raise InputError(
            f"{table.name} has no label column: difficulty (higher is harder), or GLMM_score, "
            f"proportion_correct or percent_correct (higher is easier). {_hint(table)}"
        )
    return present[0] if present else None


def find_direction(table: Table, name: str, higher_is: str | None) -> str | None:
    """What a higher label means. Discrimination is neither easier nor harder."""
    if higher_is and higher_is not in DIRECTIONS:
        raise InputError(f"{option('higher_is')} is easier or harder, not {higher_is!r}")
    if higher_is or name == "discrimination":
        return higher_is
    header = table.header(name) or name
    either = " or ".join(option("higher_is", way) for way in DIRECTIONS)
    if name not in LABELS:
        raise InputError(f"{table.name}: does a higher {header} mean easier or harder? Add {either}.")
    if LABELS[name] == "harder" and (_is_share(header) or header_word(header) == "glmmscore"):
        raise InputError(
            f"{table.name}: {header!r} is read as {name}, where higher is harder, but its name "
            f"says the opposite. {_share_hint(table, header)} To state its direction, add {either}."
        )
    return LABELS[name]


def read_labels(table: Table, name: str, stated: bool) -> list[tuple[float, float | None, float | None]]:
    """Each row's label, standard error and count of answers. `stated` tells if a direction was given."""
    values = table.numbers(name, percent=_FULL_MARKS.get(name))
    if name in _FULL_MARKS:
        _check_share(table, name, values)
    elif name == "difficulty" and not stated and len(values) >= 20 and 0 <= values.min() < values.max() <= 1:
        logger.warning(
            "Every difficulty in %s lies between 0 and 1, and is read as higher is harder. If these are "
            "shares of right answers, add %s.",
            *(table.name, mapping("proportion_correct", table.header(name) or name)),
        )
    # Beside a difficulty, a plain `se` is that of the difficulty.
    shared = name == "difficulty" or not table.has("difficulty") or table.mapped.get("se")
    precision = [column for column in (f"{name}_se", *["se"] * bool(shared)) if table.has(column)]
    errors = _amounts(table, precision[0] if precision else None)
    counts = _amounts(table, "responses" if table.has("responses") else None)
    return list(zip(values.tolist(), errors, counts, strict=True))


def _amounts(table: Table, name: str | None) -> list[float | None]:
    if name is None:
        return [None] * len(table)
    try:
        values = table.numbers(name, allow_blank=True)
        if (values < 0).any():
            raise InputError("it is negative", place=table.where(int(np.argmax(values < 0)), name))
    except InputError as error:
        remedy = f"if the column says nothing of the label's precision, add {mapping(name, '')}"
        raise InputError(error.cause, place=error.place, remedy=remedy) from None
    return [None if np.isnan(value) else value for value in values.tolist()]


def _check_share(table: Table, name: str, values: np.ndarray) -> None:
    full, header = _FULL_MARKS[name], table.header(name) or name
    if (outside := (values < 0) | (values > full)).any():
        row = int(outside.argmax())
        remedy = (
            f"for percentages, add {mapping('percent_correct', header)}" if full < values[row] <= 100 else ""
        )
        raise InputError(
            f"{values[row]:g} is not from 0 to {full}", place=table.where(row, name), remedy=remedy
        )
    if full > 1 and 0 < values.max() <= 1:  # a spreadsheet shows 0.58 as 58%
        cause = f"{table.name}: no value of {header} is over 1, so they seem not to be percentages"
        raise InputError(cause, remedy=f"for proportions, add {mapping('proportion_correct', header)}")


def _is_share(header: str) -> bool:
    return bool(_SHARE.fullmatch(header_word(header))) and (header_word(header) != "correct" or "%" in header)


def _share_hint(table: Table, header: str) -> str:
    try:
        values = table.numbers(header, allow_blank=True, percent=100)
    except InputError:
        return ""
    name = "percent_correct" if (values > 1).any() else "proportion_correct"
    return f"If {header!r} is the share of right answers, add {mapping(name, header)}."


def _hint(table: Table) -> str:
    shares = [_share_hint(table, header) for header in table.spare_headers().values() if _is_share(header)]
    other = (
        f"Name another column with {option('label', 'HEADER')}, and its direction with {option('higher_is')}."
    )
    return " ".join(filter(None, (*map(table.suggest, LABELS), *shares, other)))
