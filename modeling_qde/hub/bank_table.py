"""Checked items as a table under qde's column names, which reads back as the same items."""

import html
from collections.abc import Sequence
from string import ascii_uppercase

import pyarrow as pa

from ..files import read_items
from ..model.errors import InputError
from ..model.items import Item
from ..model.markup import plain_text

_MARKUP = ("question", "context", "choices")


def to_table(items: Sequence[Item], label: str) -> pa.Table:
    """The items' fields, covariates and labels. A column that is blank throughout is left out."""
    columns: dict[str, list] = {}
    fields = [vars(item) for item in items]
    for name in (name for name in (*items[0].required, *items[0].optional) if name in fields[0]):
        columns[name] = [_escaped(row[name]) if name in _MARKUP else row[name] or "" for row in fields]
    if "correct" in fields[0]:
        columns |= _keys(columns, [row["correct"] for row in fields])
    for place, (name, _) in enumerate(items[0].covariates):
        columns.setdefault(name, [item.covariates[place][1] for item in items])
    for name, field in ((label, "label"), (f"{label}_se", "label_se"), ("responses", "responses")):
        columns[name] = [row[field] for row in fields]
    return pa.table(
        {name: cells for name, cells in columns.items() if any(c not in ("", [], None) for c in cells)}
    )


def _escaped(text: str | tuple[str, ...]) -> object:
    """Text such as `<b>x</b>`, which was typed with entities, must not be cleaned a second time."""
    if isinstance(text, tuple):
        return list(map(_escaped, text))
    return text if plain_text(text) == text else html.escape(text, quote=False)


def _keys(columns: dict[str, list], correct: list[tuple[int, ...]]) -> dict[str, list[str]]:
    """Letters, unless choices such as "A" or "B" would make them ambiguous, or there are too few."""
    if all(place < len(ascii_uppercase) for places in correct for place in places):
        letters = {"key": [", ".join(ascii_uppercase[place] for place in places) for places in correct]}
        try:
            if [vars(item)["correct"] for item in read_items(columns | letters).items] == correct:
                return letters
        except InputError:
            pass
    return {"key_from_0": [", ".join(map(str, places)) for places in correct]}
