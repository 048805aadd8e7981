"""A user's own columns, such as an author's rating or a Bloom level, as inputs of a model."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from .errors import InputError
from .input_sources import Block, Example, InputSource
from .items import Item

MAX_LEVELS = 200
BLANKS = ("", "-", "na", "n/a", "#n/a", "nan")


def _cell(item: Item, name: str) -> str:
    text = dict(item.covariates).get(name, "").casefold()
    return "" if text in BLANKS else text


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return value if math.isfinite(value := float(text)) else None
    return None


def describe_covariate(items: Sequence[Item], name: str) -> dict[str, Any]:
    """What a config keeps of a column: its usual value if it holds numbers, or else its common levels."""
    cells = [text for item in items if (text := _cell(item, name))]
    if not cells:
        raise InputError(f"the covariate {name} is blank for every training item")
    if len(numbers := [n for n in map(_number, cells) if n is not None]) == len(cells):
        return {"name": name, "usual": float(f"{sum(numbers) / len(numbers):.3g}")}
    # A level of one item could only be learned by heart, and may be that item's secret.
    levels = [level for level, count in Counter(cells).most_common(MAX_LEVELS) if count > 1]
    return {"name": name, "levels": sorted(levels)}


class Covariates(InputSource):
    """For each covariate: its number, or a column for each level, and then whether it is unknown."""

    name, reads_text = "covariate_values", False

    def blocks(self) -> list[Block]:
        return [
            Block(f"covariate {column['name']}{suffix}", width, "covariate", for_network=True)
            for column in self.config.covariates
            for suffix, width in (("", len(column.get("levels", [0]))), (" is unknown", 1))
            if width
        ]

    def encode(self, items: Sequence[Item], processor: object) -> list[Example]:
        return [
            {self.name: [x for column in self.config.covariates for x in _values(item, column)]}
            for item in items
        ]

    def condition(self, item: Item) -> str:
        unknown = [column["name"] for column in self.config.covariates if _values(item, column)[-1]]
        return f"whose {' and '.join(unknown)} is blank or new" if unknown else ""


def _values(item: Item, column: dict[str, Any]) -> list[float]:
    text = _cell(item, column["name"])
    if "levels" in column:
        return [*(float(text == level) for level in column["levels"]), float(text not in column["levels"])]
    if (number := _number(text)) is None and text:
        cause = f"its {column['name']} is {text!r}, where the model was trained on numbers"
        raise InputError(cause, place=f"the item {item.item_id or item.title[:60]!r}")
    return [column["usual"], 1.0] if number is None else [number, 0.0]
