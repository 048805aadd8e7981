"""Which choices a key names. Keys are letters, texts or positions, and a column is settled as a whole."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from string import ascii_lowercase
from typing import NamedTuple

from .cells import quoted
from .errors import ItemError, option
from .headers import header_word

MAX_CHOICES = 200
MIXED = "mixed"  # letters in some rows and texts in others
_STYLES = {
    "letter": "a letter or a choice's number",
    "text": "the choice's text",
    "from_1": "a position from 1",
    "from_0": "a position from 0",
}
_SEPARATOR = re.compile(r"(?:[\s,;|/&+、]|\band\b)+")
_LABEL = re.compile(r"\(?(\w|\d\d)(?:\.0+)?[.)]?")
_NUMBER = re.compile(r"[-+]?(?:\d++(?:[.,]\d++)?|[.,]\d++)")


class Keyed(NamedTuple):
    """A row's choices and keys as typed.

    `labels` are what the bank calls the choices, `headers` their columns, and `likely` the style that the
    row's layout has by custom.
    """

    choices: Sequence[str]
    keys: Sequence[str]
    labels: Sequence[str] = ()
    headers: Sequence[str] = ()
    likely: str = ""


def settle_style(rows: Iterable[Keyed], column: str) -> str:
    """The style that reads the most rows. If two read them all, and differently, that is an error."""
    counts: Counter[str] = Counter()
    disputes: dict[tuple[str, str], Keyed] = {}
    likely, total, open_answers = set(), 0, False
    for row in rows:
        if not row.choices:
            open_answers |= not is_lettered(row.keys)
        elif row.keys:
            readings = {style: _places(row, style) for style in _STYLES}
            counts.update(style for style, places in readings.items() if places)
            counts[MIXED] += bool(readings["letter"] or readings["text"])
            likely.add(row.likely)
            total += 1
            for pair in combinations(_STYLES, 2):
                if readings[pair[0]] != readings[pair[1]] and (pair != ("letter", "text") or _clashes(row)):
                    disputes.setdefault(pair, row)
    if not total:
        return "text" if open_answers else "letter"
    best = [style for style in _STYLES if counts[style] == max(counts.values())]
    if not best or counts[best[0]] < total:
        return best[0] if best and best[0].startswith("from") else MIXED
    if "letter" in best:
        best = [style for style in best if not style.startswith("from")]
    elif customary := [style for style in best if style in likely]:
        return customary[0]
    for pair in combinations(best, 2):
        if pair in disputes:
            raise _two_readings(disputes[pair], best, column)
    return best[0]


def correct_places(row: Keyed, style: str, column: str) -> tuple[int, ...]:
    """The sorted positions of the choices that a row's keys name."""
    if style == MIXED and _clashes(row):
        raise _two_readings(row, ["letter", "text"], column)
    places: set[int] = set()
    for key in row.keys:
        if not (found := _read(key, row, style)):
            raise _no_match(key, row, style, column)
        places.update(found)
    return tuple(sorted(places))


def names_choices(row: Keyed) -> bool:
    """Whether a row's keys are letters or texts of its choices."""
    return bool(_places(row, MIXED))


def is_lettered(keys: Iterable[str]) -> bool:
    return all(re.fullmatch(r"\(?[A-Za-z][.)]?", part) for key in keys for part in _SEPARATOR.split(key))


def letter(place: int) -> str:
    return ascii_lowercase[place].upper() if place < len(ascii_lowercase) else str(place + 1)


def _places(row: Keyed, style: str) -> set[int]:
    found = [_read(key, row, style) for key in row.keys]
    return {place for places in found for place in places} if all(found) else set()


def _read(key: str, row: Keyed, style: str) -> list[int]:
    if style == "text":
        return _by_text(key, row.choices)
    if style.startswith("from"):
        first = int(style[-1])
        return _by_labels(key, [str(first + place) for place in range(len(row.choices))])
    return _by_letters(key, row) or (_by_text(key, row.choices) if style == MIXED else [])


def _clashes(row: Keyed) -> bool:
    """Whether a key is one choice's label and, exactly, another's text."""
    typed = [key for key in row.keys if key in row.choices or _NUMBER.fullmatch(key)]
    readings = ((_by_letters(key, row), _by_text(key, row.choices)) for key in typed)
    return any(labelled and written and labelled != written for labelled, written in readings)


def _by_letters(key: str, row: Keyed) -> list[int]:
    """The places that `B`, `(b)`, `A, C`, `AC`, `Option B` or `B) hen` name, or the bank's own labels."""
    count = len(row.choices)
    if not _LABEL.fullmatch(key) and (written := _matching(key, row.choices)):
        return written if len(written) == 1 else []  # DC, beside the choices ac and dc, is no pair of letters
    for labels in (row.labels, ascii_lowercase):
        if places := _by_labels(key, labels[:count]):
            return places
    if re.fullmatch("[A-Z]+", run := unicodedata.normalize("NFKC", key)) and len(set(run)) == len(run):
        return _by_labels(" ".join(run), ascii_lowercase[:count])
    if both := re.fullmatch(r"(\(?\w[.)])\s+(.+)", key):
        places = _by_labels(both[1], ascii_lowercase[:count])
        return places if places == _matching(both[2], row.choices) else []
    headers = row.headers[:count] if len(key) > 2 else ()
    return [place for place, header in enumerate(headers) if header_word(header) == header_word(key)]


def _by_labels(key: str, labels: Sequence[str]) -> list[int]:
    parts = _SEPARATOR.split(unicodedata.normalize("NFKC", key).casefold(), maxsplit=MAX_CHOICES)
    named = [match[1] if (match := _LABEL.fullmatch(part)) else part for part in parts if part]
    places = {label: place for place, label in enumerate(labels)}
    return [places[name] for name in named] if all(name in places for name in named) else []


def _by_text(key: str, choices: Sequence[str]) -> list[int]:
    if places := _matching(key, choices):
        return places if len(places) == 1 else []
    several = [_matching(part.strip(), choices) for part in re.split(r"[;|]", key, maxsplit=len(choices))]
    return [places[0] for places in several] if all(len(places) == 1 for places in several) else []


def _matching(key: str, choices: Sequence[str]) -> list[int]:
    if exact := [place for place, choice in enumerate(choices) if choice and choice == key]:
        return exact
    wanted = _loose(key)
    return [place for place, choice in enumerate(choices) if choice and _loose(choice) == wanted]


def _loose(text: str) -> str | float:
    """Text without its case and spacing; a number by its value, since spreadsheets rewrite 0.50 as 0.5."""
    if _NUMBER.fullmatch(text) and not re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        return float(text.replace(",", "."))
    return " ".join(text.casefold().split())


def _two_readings(row: Keyed, styles: Sequence[str], column: str) -> ItemError:
    named = {style: ", ".join(map(letter, sorted(_places(row, style)))) for style in styles}
    readings = " or ".join(f"{named[style]} as {_STYLES[style]}" for style in styles)
    letters = " or ".join(f"({name})" for name in dict.fromkeys(named.values()))
    stated = " or ".join(option("columns", {f"key_{style}": column}) for style in styles)
    cause = f"the key {quoted(', '.join(row.keys))} could mean choice {readings}"
    return ItemError(column, cause, f"write {letters}, or say how keys are written with {stated}")


def _no_match(key: str, row: Keyed, style: str, column: str) -> ItemError:
    if len(_matching(key, row.choices)) > 1:
        return ItemError(column, f"{quoted(key)} is the text of several choices", "give the letter instead")
    count = len(row.choices)
    if style == MIXED:
        remedy = f"give a letter from A to {letter(min(count, 26) - 1)}, or the choice's text"
    else:
        remedy = f"each key in this column is read as {_STYLES[style]}"
    return ItemError(column, f"{quoted(key)} matches none of the {count} choices", remedy)
