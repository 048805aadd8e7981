"""Which columns of a plain wide table are items."""

import re
from collections import Counter

import numpy as np

from . import words
from .cells import Entries, Texts
from .layouts import POINTS
from .marks import Mark, read_mark

_NUMBERED = re.compile(r"((?:[^\W\d_]{1,20}+[\W_]{0,2}+){0,2}+|#)\d")
_HASH = re.compile(r"(?=.+[a-f])[0-9a-f-]{7,}")
_MOST_FAMILIES = 6
_UNIT = r"(?:pts?|points?|marks?|p|pkt|punkte?|be|puntos?|pontos?|punti|punten|балл\w{0,2}|分|点)\.?"
_WITH_MAXIMUM = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<name>.{{1,300}}?) ?[(\[](?:max\.?:?|out of|/) ?{POINTS} ?(?:{_UNIT})?[)\]]",
        rf"(?P<name>.{{1,300}}?) ?[(\[]{POINTS} ?{_UNIT}[)\]]",
        rf"(?P<name>[^\W\d]{{1,12}}\.? ?\d{{1,3}}[a-z]?) ?[/(\[] ?{POINTS}[)\]]?",
    )
]


def split_header(header: str) -> tuple[str, str]:
    """An item's name, and its most points if they are there: `Q1 /2`, `Q1 (2)`, `Essay [10 marks]`."""
    match = next(filter(None, (pattern.fullmatch(header) for pattern in _WITH_MAXIMUM)), None)
    return (match["name"], match["maximum"]) if match else (header, "")


def family_of(header: str) -> str | None:
    """What comes before the number in a header such as `Q12` or `Item 3b`."""
    match = None if _HASH.fullmatch(header) else _NUMBERED.match(header)
    return words.squeezed(match[1]) if match else None


def is_about_people(header: str) -> bool:
    tokens = words.tokens(header)
    if len(tokens) > 4 or "?" in header:
        return False
    if any(map(str.isdigit, tokens)):
        return any(token in words.TOTAL or token in words.DETAIL for token in tokens)
    return "".join(tokens) in words.ABOUT or any(token in words.ABOUT for token in tokens)


def find_items(entries: Entries, cells: Texts, rows: int, stated: np.ndarray, keyed: bool) -> np.ndarray:
    """Which columns are items. `stated` marks those whose header gives their most points.

    Where most are numbered (`q1`, `q2`), those are. Otherwise all are, but for the columns at either end that
    plainly are about people: a vocabulary test may ask for "age" or "school" among its other words.
    """
    headers = entries.item_ids
    case, column, texts = entries.cases(cells)
    times, (kinds, values, _) = np.bincount(case), texts.each(read_mark, float).reshape(-1, 3).T

    def mostly(holds: np.ndarray) -> np.ndarray:
        return np.bincount(column, times * (holds - 0.5), len(headers)) >= 0

    scored, variety = mostly(kinds != Mark.WORDS), np.bincount(column, minlength=len(headers))
    beyond = ~mostly((kinds == Mark.BLANK) | ((values >= 0) & (values <= 1)))
    like_ids = beyond & ~stated & (variety > rows / 2) & ((variety > 11) | (variety == rows))
    about = np.array([*map(is_about_people, headers)], bool)
    like_answers = ~like_ids
    if not keyed and scored[~like_ids & ~about].sum() >= (~like_ids & ~about).sum() / 2:
        like_answers &= scored

    families = [None if no else family_of(header) for header, no in zip(headers, about, strict=True)]
    sizes = Counter(
        family for family, yes in zip(families, like_answers | scored | keyed, strict=True) if yes
    )
    large = {family for family, size in sizes.items() if family is not None and size > 1}
    numbered = np.array([f in large or (len(large) > 1 and f is not None) for f in families], bool)
    others = like_answers & ~about & ~numbered
    later = (others & (numbered.cumsum() > 0)).sum()  # facts about people mostly come first, or are few
    if (
        0 < len(large) <= _MOST_FAMILIES
        and others.sum() <= numbered.sum()
        and later <= max(2, numbered.sum() / 4)
    ):
        long = np.array(
            [len(text.split()) > 4 or "?" in text or bool(_HASH.fullmatch(text)) for text in headers]
        )
        return numbered | (long & others) | (stated & ~about)
    plain = np.flatnonzero(like_answers & ~about & np.array([*map(bool, headers)], bool))
    return np.isin(np.arange(len(headers)), range(plain[0], plain[-1] + 1) if len(plain) else ())


def find_total(entries: Entries, cells: Texts, is_item: np.ndarray) -> int | None:
    """Among the items, a column that is the sum of all others, whatever it is called."""
    values = np.nan_to_num([read_mark(text).value for text in cells.spellings])
    if is_item.sum() < 4 or values.max(initial=0) <= 1:
        return None
    values = values[cells.codes] * is_item[entries.item]
    largest = int(np.bincount(entries.item, values).argmax())
    gap = np.bincount(entries.row, np.where(entries.item == largest, -values, values))
    misses, scored = np.count_nonzero(abs(gap) > 0.05), np.count_nonzero(values[entries.item == largest])
    return largest if misses < scored / 10 else None
