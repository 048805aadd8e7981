"""Checked items from whatever a model is handed: a dict, a dict of columns, a dataset or a data frame."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import is_dataclass
from typing import Any, TypeGuard

from .cells import Row
from .errors import InputError, ItemError
from .headers import header_key
from .items import Item


def is_one_item(given: object, kind: type[Item]) -> bool:
    """Whether `given` is a single row, rather than several or a dict of columns."""
    if not isinstance(given, Mapping):
        return isinstance(given, str) or is_item(given)
    cell = Row(given).cells.get(header_key(kind.required[0]), [""])[0]
    return not (isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) > 0)


def as_rows(given: Any, kind: type[Item]) -> Iterable[Any]:
    """The rows of one item, a dict of columns, a data frame, a dataset or any other iterable."""
    if is_one_item(given, kind):
        return [given]
    if isinstance(given, Mapping):
        if len({len(column) if isinstance(column, Sized) else None for column in given.values()}) > 1:
            raise InputError("in a dict of columns, all must be lists of one length")
        return [dict(zip(given, cells, strict=True)) for cells in zip(*given.values(), strict=True)]
    return given.to_dict("records") if hasattr(given, "iloc") else given


def read_rows(
    rows: Iterable[object],
    kind: type[Item],
    strata: Sequence[str] = (),
    covariates: Sequence[str] = (),
    start: int = 0,
) -> list[Item]:
    """Checked items from dicts, for a model that knows `strata`. Errors count rows from `start + 1`."""
    items = []
    for number, row in enumerate(rows, start + 1):
        try:
            items.append(
                kind.from_row(_as_mapping(row, kind, number), covariates) if not is_item(row) else row
            )
            items[-1].check_stratum(strata)
        except ItemError as error:
            raise error.at(f"item {number}: {error.place}") from None
    return items


def is_item(row: object) -> TypeGuard[Item]:
    """A model that came with its code has item classes of its own, so the class cannot be asked."""
    return is_dataclass(row)


def _as_mapping(row: object, kind: type[Item], number: int) -> Mapping[str, Any]:
    if not isinstance(row, Mapping):
        raise InputError(
            f"item {number} must be a dict with {', '.join(kind.required)}, not {type(row).__name__}"
        )
    return row
