"""Split conformal intervals: from the errors on items that a model did not train on."""

import decimal
import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate
from statistics import fmean
from typing import Any

from .errors import InputError

Intervals = dict[str, Any]

DEFAULT_LEVEL = 0.9
MIN_ITEMS = 20
MAX_SCORES, MAX_REDUCED_SCORES = 999, 199  # all forms' scores must fit in an adapter's note
MARGIN = 0.01  # of a bounded label's range, added at each end so that its bounds have finite logits
POOLED_ROWS = 30  # a stratum's spread leans on the overall one as if on this many rows


def spreads(
    errors: Sequence[float], strata: Sequence[str], pooled_rows: int = POOLED_ROWS
) -> dict[str, float]:
    """The typical error in each stratum, as a multiple of the typical error overall."""
    squares = defaultdict(list)
    for error, stratum in zip(errors, strata, strict=True):
        squares[stratum].append(error**2)
    overall = fmean(error**2 for error in errors) or 1.0
    return {
        stratum: round(math.sqrt((sum(within) / overall + pooled_rows) / (len(within) + pooled_rows)), 2)
        for stratum, within in squares.items()
    }


def to_logit(label: float, limit: int) -> float:
    """A label on the scale that it is learned on: a logit if it lies between 0 and `limit`, else itself."""
    return math.log((label / limit + MARGIN) / (1 + MARGIN - label / limit)) if limit else label


def from_logit(value: float, limit: int) -> float:
    return limit * min(max((1 + (1 + 2 * MARGIN) * math.tanh(value / 2)) / 2, 0.0), 1.0) if limit else value


def calibrate_intervals(
    errors: Sequence[float],
    strata: Sequence[str],
    families: Sequence[Hashable],
    spread: dict[str, float] | None = None,
    conditions: Sequence[str] | None = None,
    most_scores: int = MAX_SCORES,
    digits: int = 5,
) -> Intervals | None:
    """What a config stores, or None when fewer than `MIN_ITEMS` families gave errors.

    Each family counts once, however many rows it has. `conditions` say what each row lacks, such as a
    covariate, and a common one gets a width of its own. Scores are rounded up to `digits` significant ones.
    """
    if (count := len(set(families))) < MIN_ITEMS:
        return None
    spread, conditions = spread or spreads(errors, strata), conditions or [""] * len(errors)
    scores = [abs(e) / spread.get(s, 1.0) for e, s in zip(errors, strata, strict=True)]
    widths, rows = spreads(scores, conditions, pooled_rows=0), Counter(conditions)
    widths = {condition: width or 1.0 for condition, width in widths.items() if rows[condition] >= MIN_ITEMS}
    kept = [
        (x / widths[c], family)
        for x, c, family in zip(scores, conditions, families, strict=True)
        if c in widths
    ]
    kept.sort(key=lambda pair: pair[0])
    sizes = Counter(family for _, family in kept)
    below, size = list(accumulate(1 / sizes[family] for _, family in kept)), min(len(sizes), most_scores)
    ranks = (min(k * (len(sizes) + 1) / (size + 1), len(sizes)) for k in range(1, size + 1))
    upward = decimal.Context(digits, decimal.ROUND_UP)
    quantiles = [float(upward.create_decimal(f"{kept[bisect(below, rank - 1e-6)][0]:.7g}")) for rank in ranks]
    return {"items": count, "spread": spread, "conditions": widths, "scores": quantiles}


def join_forms(by_form: Mapping[str, Intervals | None]) -> Intervals | None:
    """One record: that of the most complete form that has any, with the others' inside it."""
    measured = next(filter(None, by_form.values()), None)
    return measured and measured | {
        "forms": {form: found for form, found in by_form.items() if found is not measured}
    }


def of_form(intervals: Intervals | None, form: str) -> Intervals | None:
    return intervals and intervals.get("forms", {}).get(form, intervals)


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"the interval's level must be between 0 and 1, as in 0.9, not {level}")


def half_width(intervals: Intervals | None, stratum: str, level: float, condition: str = "") -> float | None:
    """Half an interval's width on the scale of `to_logit`, or None where `why_no_interval` has a reason."""
    if intervals is None or why_no_interval(intervals, stratum, level, condition):
        return None
    spread = intervals["spread"].get(stratum, intervals.get("other_spread"))
    return intervals["scores"][_rank(intervals, level) - 1] * spread * _widths(intervals)[condition]


def why_no_interval(intervals: Intervals | None, stratum: str, level: float, condition: str = "") -> str:
    if intervals is None:
        return (
            f"the errors of these weights were not measured on {MIN_ITEMS} or more unrelated held-out items"
        )
    if stratum not in intervals["spread"] and "other_spread" not in intervals:
        return f"the model's errors were not measured for {stratum!r}"
    if condition not in _widths(intervals):
        return f"the model's errors were not measured for items {condition or 'with all their covariates'}"
    if _rank(intervals, level) > len(intervals["scores"]):
        return f"{intervals['items']} held-out items are too few for the level {level}"
    return ""


def _widths(intervals: Intervals) -> dict[str, float]:
    return intervals.get("conditions", {"": 1.0})


def _rank(intervals: Intervals, level: float) -> int:
    return max(1, math.ceil(round(level * (len(intervals["scores"]) + 1), 9)))
