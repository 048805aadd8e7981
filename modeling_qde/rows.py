"""Checks on the rows that are handed to a model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

from .errors import InputError
from .items import ITEM_TYPES, ItemError


def read_rows(rows: Iterable[Any], task: str, l1s: Sequence[str], start: int = 0) -> list[Any]:
    """Checked items from dicts. An error counts the rows from `start + 1`."""
    kind = ITEM_TYPES[task]
    items = []
    for number, row in enumerate(rows, start + 1):
        if not (isinstance(row, Mapping) or is_dataclass(row)):
            raise InputError(
                f"item {number} must be a dict with {', '.join(kind.required)}, not {type(row).__name__}"
            )
        try:
            items.append(kind.from_row(row) if isinstance(row, Mapping) else row)
            check_l1(items[-1], l1s)
        except ItemError as error:
            raise InputError(f"item {number}: {error}") from None
    return items


def check_l1(item: Any, l1s: Sequence[str]) -> None:
    """Refuse a vocabulary item whose L1 is not among `l1s`. With none given, any L1 passes."""
    if item.task == "vocabulary" and l1s and item.L1 not in l1s:
        raise ItemError(
            "L1",
            f"the model was trained on {', '.join(l1s)}, not {item.L1!r}. Adapt it with `qde adapt`, or ask "
            "for a rough estimate with no interval: --allow-unknown-l1 (allow_unknown_l1=True in Python)",
        )
