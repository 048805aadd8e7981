"""The times in an export, whose months may be named in any language."""

import re
import unicodedata
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd
from babel import Locale
from babel.localedata import locale_identifiers

from ..values import BadValue, to_times
from .cells import Texts

_CLOCK = re.compile(r"(?<!\d)(\d\d?)(?::|\s?[h時时시]\s?)(\d\d)(?::(\d\d))?")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_AFTERNOON = re.compile(r"(?i)(?<![a-z])p\.? ?m\b|下午|午後|오후")
_MORNING = re.compile(r"(?i)(?<![a-z])a\.? ?m\b\.?(?! \d)|上午|午前|오전")


def is_time(text: str) -> bool:
    return len(text) < 80 and bool(_CLOCK.search(text) and re.search(r"\d{4}|\d[./-]\d\d?[./-]\d", text))


def read_times(texts: Texts) -> np.ndarray | None:
    """Each cell's time, NaT where it has none; None if they cannot be read."""
    spellings = [unicodedata.normalize("NFKC", text) if is_time(text) else "" for text in texts.spellings]
    dates = [_CLOCK.split(text, maxsplit=1)[0] for text in spellings]
    months = _months({word for date in dates for word in _words(date)})
    dates = [_numeric(date, months) for date in dates]
    with suppress(BadValue):
        days = to_times(pd.Series(dates, dtype="str"))
        return (days + np.array([*map(_seconds, spellings)], "timedelta64[s]"))[texts.codes]
    return None


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{3,}", text.casefold())


def _numeric(date: str, months: dict[str, int]) -> str:
    month = next((months[word] for word in reversed(_words(date)) if word in months), None)
    year, day = _YEAR.search(date), re.search(r"\d+", _YEAR.sub("", date))
    if month and year and day:
        return f"{year[0]}-{month:02}-{day[0]:0>2}"
    return ("." if "." in date else "/").join(re.findall(r"\d+", date))


def _seconds(text: str) -> int:
    if not (clock := _CLOCK.search(text)):
        return 0
    hour, minute, second = (int(part or 0) for part in clock.groups())
    if (late := _AFTERNOON.search(text)) or _MORNING.search(text):
        hour = hour % 12 + 12 * bool(late)
    return (hour * 60 + minute) * 60 + second


def _months(words: set[str]) -> dict[str, int]:
    """The month names of the language that explains most of the words."""
    best: dict[str, int] = {}
    for language in ("en", *sorted(name for name in locale_identifiers() if len(name) == 2)) if words else ():
        months, others = _calendar(language)
        if len(words & months.keys()) > len(words & best.keys()):
            best = months
        if words <= months.keys() | others:
            return months
    return best


@cache
def _calendar(language: str) -> tuple[dict[str, int], set[str]]:
    """The words for the months, and for the days of the week."""
    locale = Locale.parse(language)
    months, days = (
        {
            word: number
            for context in ("format", "stand-alone")
            for width in ("abbreviated", "wide")
            for number, name in names[context][width].items()
            for word in _words(name)
        }
        for names in (locale.months, locale.days)
    )
    return months, set(days)
