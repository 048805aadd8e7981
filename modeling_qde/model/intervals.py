"""Split conformal intervals: from the errors on items that a model did not train on."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from .errors import InputError

DEFAULT_LEVEL = 0.9
MIN_ITEMS = 20
MAX_SCORES = 999
POOLED_ROWS = 30  # a stratum's spread leans on the overall one as if on this many rows


def spreads(errors: Sequence[float], strata: Sequence[str]) -> dict[str, float]:
    """The typical error in each stratum, as a multiple of the typical error overall."""
    squares = defaultdict(list)
    for error, stratum in zip(errors, strata, strict=True):
        squares[stratum].append(error**2)
    overall = fmean(error**2 for error in errors) or 1.0
    return {
        stratum: math.sqrt((sum(within) / overall + POOLED_ROWS) / (len(within) + POOLED_ROWS))
        for stratum, within in squares.items()
    }


def calibrate_intervals(
    errors: Sequence[float], strata: Sequence[str], items: int, spread: dict[str, float] | None = None
) -> dict[str, Any] | None:
    """What a config stores, or None when fewer than `MIN_ITEMS` distinct items gave errors."""
    if items < MIN_ITEMS:
        return None
    spread = spread or spreads(errors, strata)
    scores = sorted(abs(e) / spread.get(s, 1.0) for e, s in zip(errors, strata, strict=True))
    if len(scores) > MAX_SCORES:
        ranks = (math.ceil(k * (len(scores) + 1) / (MAX_SCORES + 1)) for k in range(1, MAX_SCORES + 1))
        scores = [scores[rank - 1] for rank in ranks]
    return {"items": items, "spread": spread, "scores": [round(score, 5) for score in scores]}


def check_level(level: float) -> None:
    if not 0 < level < 1:
        raise InputError(f"the interval's level must be between 0 and 1, as in 0.9, not {level}")


def spread_of(intervals: dict[str, Any], stratum: str) -> float | None:
    return intervals["spread"].get(stratum, intervals.get("other_spread"))


def half_width(intervals: dict[str, Any] | None, stratum: str, level: float) -> float | None:
    """Half an interval's width, or None when the held-out items cannot support one at this level."""
    if intervals is None or (spread := spread_of(intervals, stratum)) is None:
        return None
    scores = intervals["scores"]
    rank = max(1, math.ceil(round(level * (len(scores) + 1), 9)))
    return scores[rank - 1] * spread if rank <= len(scores) else None
