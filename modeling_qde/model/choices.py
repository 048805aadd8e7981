"""A question's choices, and which of them its key names."""

import re
import unicodedata
from string import ascii_lowercase

from .cells import Row, as_list, clean, quoted
from .errors import ItemError

CHOICE_COLUMNS = tuple(f"choice_{letter}" for letter in ascii_lowercase)
MAX_CHOICES = 200

_SEPARATOR = re.compile(r"(?:[\s,;|/&+]|\band\b)+")
_LETTER = re.compile(r"\(?([A-Za-z])[.)]?")
_NUMBER = re.compile(r"[-+]?(?:\d++(?:[.,]\d++)?|[.,]\d++)")


def read_choices(row: Row) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """The choices and the sorted positions of the correct ones.

    A blank choice (a picture, say) keeps its place, so that the letters after it stay true.
    """
    columns = [column for column in CHOICE_COLUMNS if column in row.cells]
    choices = _from_list(row.cell("choices"))
    lettered = _from_columns(row, columns)
    if choices and lettered and choices != lettered:
        raise ItemError("choices", f"it disagrees with {columns[0]} to {columns[-1]}; keep one of the two")
    choices = choices or lettered
    keys = _keys(row.cell("key"), choices)
    if keys and not choices:
        if not all(_LETTER.fullmatch(part) for key in keys for part in _SEPARATOR.split(key)):
            return tuple(keys), tuple(range(len(keys)))  # an open question and its accepted answers
        if not columns:
            raise ItemError(
                "key",
                f"{quoted(keys[0])} names a choice, but there are none; "
                "give them in choices, or in choice_a, choice_b, ...",
            )
        choices = [""] * len(columns)
    return tuple(choices), tuple(sorted({place for key in keys for place in _places(key, choices)}))


def _from_list(cell: object) -> list[str]:
    entries = as_list(cell)
    if entries is None:
        if isinstance(cell, dict) or clean(cell, "choices"):
            raise ItemError(
                "choices",
                f'{quoted(str(cell))} is not a list; write ["one", "two"], or use choice_a, choice_b, ...',
            )
        return []
    if len(entries) > MAX_CHOICES:
        raise ItemError("choices", f"{len(entries):,} choices are over the limit of {MAX_CHOICES}")
    return [clean(entry, "choices", markup=True) for entry in entries]


def _from_columns(row: Row, columns: list[str]) -> list[str]:
    for expected, found in zip(CHOICE_COLUMNS, columns, strict=False):
        if expected != found:
            raise ItemError(expected, f"it is missing, though there is a {found}")
    choices = [row.text(column, markup=True) for column in columns]
    while choices and not choices[-1]:
        choices.pop()
    return choices


def _keys(cell: object, choices: list[str]) -> list[str]:
    entries = as_list(cell)
    if entries is None or (isinstance(cell, str) and cell.strip() in choices):  # "[0, 1]" may be a choice
        entries = [cell]
    if len(entries) > MAX_CHOICES:
        raise ItemError("key", f"{len(entries):,} keys are over the limit of {MAX_CHOICES}")
    return [key for entry in entries if (key := clean(entry, "key", markup=True))]


def _places(key: str, choices: list[str]) -> list[int]:
    by_letter = _by_letters(key, len(choices))
    by_text = [place for place, choice in enumerate(choices) if choice == key]
    if by_letter and by_text and len(key) == 1 and by_letter[0] not in by_text:
        raise ItemError(
            "key",
            f"{key!r} is both a letter and the text of choice {_letter(by_text[0])}; "
            f"write ({key.upper()}) or ({_letter(by_text[0])}) to say which is meant",
        )
    if by_letter and (not by_text or len(key) == 1):
        return by_letter
    if by_text := by_text or _by_loose_text(key, choices):
        if len(by_text) > 1:
            raise ItemError("key", f"{quoted(key)} is the text of several choices; give the letter instead")
        return by_text
    parts = re.split(r"[;|]", key, maxsplit=MAX_CHOICES)
    several = [_by_loose_text(part.strip(), choices) for part in parts]
    if all(len(places) == 1 for places in several):
        return [places[0] for places in several]
    raise ItemError(
        "key",
        f"{quoted(key)} matches none of the {len(choices)} choices; "
        f"give a letter from A to {_letter(min(len(choices), 26) - 1)}, or the choice's text",
    )


def _by_letters(key: str, count: int) -> list[int]:
    """The places that `B`, `(b)`, `A, C` or `AC` name; none unless every letter has a choice."""
    key = unicodedata.normalize("NFKC", key).replace("、", ",")  # as typed on a Chinese keyboard
    run_together = re.fullmatch("[A-Z]+", key) and len(set(key)) == len(key)
    matches = [_LETTER.fullmatch(part) for part in (key if run_together else _SEPARATOR.split(key)) if part]
    places = [ascii_lowercase.index(match[1].lower()) if match else count for match in matches]
    return places if all(place < count for place in places) else []


def _by_loose_text(key: str, choices: list[str]) -> list[int]:
    wanted = _loose(key)
    return [place for place, choice in enumerate(choices) if choice and _loose(choice) == wanted]


def _loose(text: str) -> str | float:
    """Text without its case and spacing; a number by its value, since spreadsheets rewrite 0.50 as 0.5."""
    if _NUMBER.fullmatch(text) and not re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        return float(text.replace(",", "."))
    return " ".join(text.casefold().split())


def _letter(place: int) -> str:
    return ascii_lowercase[place].upper() if place < len(ascii_lowercase) else str(place + 1)
