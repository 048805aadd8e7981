"""Columns of text as numbers, scores and times, a whole column at once. Blanks become NaN or NaT."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

_NUMBER = r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?"
_AS_ASCII = str.maketrans("−–－＋．，０１２３４５６７８９", "---+.,0123456789")
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-")
# Excel writes its booleans in the language of the installation.
RIGHT = ("true", "t", "yes", "y", "correct", "right", "wahr", "verdadero", "verdadeiro", "vrai")
WRONG = ("false", "f", "no", "n", "incorrect", "wrong", "falsch", "falso", "faux")
_DAY_AND_MONTH = r"^(?P<first>\d{1,2})[/.-](?P<second>\d{1,2})[/.-](?P<year>\d{4}|\d{2})\b"


class BadValue(Exception):
    """The first unreadable value of a column: its position, and what to say after quoting it."""

    def __init__(self, faulty: pd.Series | np.ndarray, cause: str) -> None:
        super().__init__(cause)
        self.position = int(np.argmax(np.asarray(faulty)))


def refuse(faulty: pd.Series | np.ndarray, cause: str) -> None:
    if faulty.any():
        raise BadValue(faulty, cause)


def to_numbers(texts: pd.Series, cause: str = "is not a number") -> np.ndarray:
    if not texts.str.isascii().all():
        texts = texts.str.translate(_AS_ASCII)
    numeric = texts.str.fullmatch(_NUMBER)
    refuse(~numeric & ~texts.str.lower().isin(MISSING), cause)
    _refuse_thousands(texts.where(numeric, ""))
    numbers = pc.cast(pa.array(texts.where(numeric).str.replace(",", ".")), pa.float64())
    values = np.array(numbers, dtype=float)
    refuse(np.isinf(values), "is too large")
    return values


def is_numeric(texts: pd.Series) -> bool:
    """Whether a column holds numbers, and otherwise only marks for a missing one."""
    numeric = texts.str.translate(_AS_ASCII).str.fullmatch(_NUMBER)
    return bool(numeric.any() and (numeric | texts.str.lower().isin(MISSING)).all())


def to_shares(texts: pd.Series, full: float) -> np.ndarray:
    """Numbers, of which those with a per cent sign are scaled so that 100% is `full`."""
    signed = texts.str.endswith(("%", "％")).to_numpy()
    return to_numbers(texts.str.replace(r"\s*[%％]$", "", regex=True)) / np.where(signed, 100 / full, 1)


def _refuse_thousands(texts: pd.Series) -> None:
    """1,234 is a fraction only among numbers with a decimal comma, and 1.234 only where there are none."""
    if not (commas := texts.str.contains(",", regex=False)).any():
        return
    points = texts.str.contains(".", regex=False)
    grouped = texts.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
    cause = "is ambiguous; use one decimal mark, best a point, and no thousands mark"
    decimal_comma = (commas & ~grouped).any()
    if not decimal_comma or (points & ~grouped).any():
        refuse(grouped & commas, cause)
    if decimal_comma:
        refuse(grouped & points, cause)


def to_flags(texts: pd.Series) -> np.ndarray:
    codes, spellings = pd.factorize(texts)
    words = pd.Series(spellings).str.lower()
    words = words.mask(words.isin(RIGHT), "1").mask(words.isin(WRONG), "0")
    cause = "is not a score; use 1 or TRUE for right, 0 or FALSE for wrong, or partial credit between them"
    try:
        scores = to_numbers(words, cause)
        refuse((scores < 0) | (scores > 1), cause)
    except BadValue as error:
        raise BadValue(codes == error.position, str(error)) from None
    return scores[codes]


def to_times(texts: pd.Series) -> np.ndarray:
    with suppress(pa.ArrowInvalid):  # plain ISO 8601, which Arrow reads many times faster than pandas
        pc.cast(pa.array(texts.iloc[:100]), pa.timestamp("us"))  # failing on all rows would be slow
        return np.array(pc.cast(pa.array(texts), pa.timestamp("us")), dtype="datetime64[us]")
    blank = texts.str.lower().isin(MISSING)
    if (blank | texts.str.fullmatch(_NUMBER)).all():
        return _from_numbers(to_numbers(texts))
    codes, spellings = pd.factorize(texts.mask(blank))
    try:
        times = _from_spellings(pd.Series(spellings))
    except BadValue as error:
        raise BadValue(codes == error.position, str(error)) from None
    return np.append(times, np.datetime64("NaT", "us"))[codes]


def _from_numbers(numbers: np.ndarray) -> np.ndarray:
    """Excel's days, or Unix time in the unit that its size implies. Any other count keeps its order."""
    size = np.nanmax(np.abs(numbers), initial=0)
    if size < 100_000:
        return np.datetime64("1899-12-30", "us") + np.round(numbers * 86_400e3).astype("timedelta64[ms]")
    unit = next((unit for unit in (1e6, 1e3, 1.0, 1e-3) if size * unit < 1e17), None)
    if unit is None:
        raise BadValue(np.abs(numbers) == size, "is too large for a time")
    return np.round(numbers * unit).astype("datetime64[us]")


def _from_spellings(texts: pd.Series) -> np.ndarray:
    texts = _year_first(texts.str.replace(r"[年月]", "-", regex=True).str.replace("日", " "))
    texts = texts.str.replace("[\u00a0\u202f]", " ", regex=True).str.strip()
    # dateutil would complete "May" or "10:30" with today's date.
    cause = "is not a date and time; write it as 2024-01-31 14:30:00"
    refuse(~texts.str.contains(r"\d{4}|\d[ -][A-Za-z]{3,9}[ -]\d\d"), cause)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        usual = guess_datetime_format(texts.iloc[0]) or "ISO8601"
    times = np.full(len(texts), np.datetime64("NaT", "us"))
    for spelling in ("ISO8601", usual, "mixed"):  # from the fastest to the most tolerant
        left = np.isnat(times)
        parsed = pd.to_datetime(texts[left], format=spelling, utc=True, errors="coerce")
        times[left] = parsed.dt.tz_localize(None).to_numpy("datetime64[us]")
    refuse(np.isnat(times), cause)
    return times


def _year_first(texts: pd.Series) -> pd.Series:
    """Rewrite 31/01/2024 and 1/31/24 as 2024-1-31, taking the order from the column as a whole."""
    parts = pc.extract_regex(pa.array(texts), _DAY_AND_MONTH)
    first, second = (
        np.array(pc.cast(pc.struct_field(parts, name), pa.float64())) for name in ("first", "second")
    )
    if np.isnan(first).all():
        return texts
    dotted = texts.str.match(r"\d{1,2}\.\d{1,2}\.").any()  # nobody writes the month first with dots
    day_first, month_first = (first > 12).any() or dotted, (second > 12).any()
    advice = "write the dates year first, as in 2024-01-31"
    if day_first and month_first:
        raise BadValue(second > 12, f"has the month first, but other rows have the day first; {advice}")
    if not day_first and not month_first:
        refuse(np.abs(first - second) > 0, f"is ambiguous: the day or the month could be first; {advice}")
    pattern = re.sub(r"\?P<\w+>", "", _DAY_AND_MONTH)
    texts = texts.str.replace(pattern, r"\3-\2-\1" if day_first else r"\3-\1-\2", regex=True)
    short_year = ~np.isnan(first) & ~texts.str.match(r"\d{4}")
    return texts.mask(short_year, "20" + texts)
