"""What one cell says, if it is a mark."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...model.errors import option
from ..values import MISSING, RIGHT, WRONG
from .cells import Texts

_NUMBER = r"[-+]?(?:[0-9]{1,15}(?:[.,][0-9]*+)?|[.,][0-9]++)(?:e[-+]?[0-9]{1,2})?"
_MARK = re.compile(rf"({_NUMBER}) ?(?:/ ?({_NUMBER})|(%))?")
_MISSING_CODE = re.compile(r"[6-9]|9[0-9]|9+[6-9]|([6-8])\1+")


class Mark(IntEnum):
    NUMBER, BLANK, WORDS = range(3)


class Reading(NamedTuple):
    kind: Mark
    value: float = math.nan
    maximum: float = math.nan


@lru_cache(maxsize=4096)
def read_mark(text: str) -> Reading:
    """`1`, `0,5`, `TRUE`, `3 / 4` or `50%`."""
    text = unicodedata.normalize("NFKC", text).lower().replace("−", "-")
    if text in RIGHT or text in WRONG:
        return Reading(Mark.NUMBER, float(text in RIGHT))
    if not (match := _MARK.fullmatch(text)):
        return Reading(Mark.BLANK if text in MISSING else Mark.WORDS)
    value, most = (float(part.replace(",", ".")) if part else math.nan for part in match.groups()[:2])
    if abs(value) > 1e30 or abs(most) > 1e30:
        return Reading(Mark.WORDS)
    return Reading(Mark.NUMBER, value / 100, 1) if match[3] else Reading(Mark.NUMBER, value, most)


def is_missing_code(value: float) -> bool:
    return value <= -1 or bool(_MISSING_CODE.fullmatch(f"{value:g}"))


def among(codes: Collection[str]) -> Callable[[str], bool]:
    """A test for the cells that spell one of `codes`, in any case or as the same number."""

    def spelling(text: str) -> str | float:
        return read_mark(text).value if re.fullmatch(_NUMBER, text) else text.casefold()

    wanted = set(map(spelling, codes))
    return lambda text: spelling(text) in wanted


def values_of(texts: Texts) -> np.ndarray:
    return texts.each(lambda text: read_mark(text).value, np.float32)


def shown(text: str) -> str:
    """A cell for a message, unless it might be someone's name."""
    return "its text" if re.search(r"[^\W\d]{2}|[^ -~]|\d{5}", text) else repr(text[:20])


def if_missing(*codes: str) -> str:
    return f"if it stands for no answer, give {option('missing', list(codes) or None)}"
