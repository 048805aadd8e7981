"""A table of items, checked row by row."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..model.errors import InputError, ItemError
from ..model.headers import header_key
from ..model.items import ITEM_TYPES, Item
from .formats import delimited, find_format
from .item_rows import ItemRows, key_style, with_usual_headers
from .labels import find_direction, find_label, read_labels
from .names import EXAMPLE_COLUMN, ITEM_COLUMNS, LABEL_COLUMNS, LABELS, RATING_NOTE, USUAL_HEADERS
from .reading import Columns, FilePath, Source, read_in_parts, read_table
from .table import Table
from .unread import refuse_unread

logger = logging.getLogger(__name__)

_FOR_WORDS = "For a plain word list or a running text, use `qde words`."


@dataclass(frozen=True)
class Bank:
    """Items in the order of the table's rows.

    `label_name` is the label's column, if there is one, and `higher_is` says whether a higher label is
    "easier" or "harder". `spare` holds the headers that nothing read.
    """

    table: Table
    task: str
    items: list[Item]
    label_name: str | None
    higher_is: str | None = None
    spare: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "higher_is", self.higher_is or LABELS.get(self.label_name or ""))

    def __len__(self) -> int:
        return len(self.items)

    def take(self, rows: Sequence[int]) -> "Bank":
        """The items at these positions, with their rows."""
        return replace(self, table=self.table.take(rows), items=[self.items[row] for row in rows])


def read_items(
    source: Source | Bank,
    *,
    labelled: bool = False,
    columns: Columns | None = None,
    task: str | None = None,
    covariates: Sequence[str] = (),
    label: str | None = None,
    higher_is: str | None = None,
    remembered: Columns | None = None,
    keep_examples: bool = False,
) -> Bank:
    """Read vocabulary items or questions.

    Args:
        source: A table or a question bank, as `read_table` takes it.
        labelled: Whether every row needs a label. Otherwise none is read.
        columns: For a name that qde reads, the source's header for it, or "" if it has no such column.
        task: "vocabulary" or "question", if the items must be of that kind.
        covariates: Further columns that each item is to carry.
        label: The label's column, if it is not the usual one.
        higher_is: "easier" or "harder": what a higher label means.
        remembered: A mapping like `columns`, used only where the source has the header.
        keep_examples: Whether labelled items include those that `qde rate` showed as examples.

    >>> read_items([{"question": "2 + 2?", "difficulty": "-1,5"}], labelled=True).items[0].label
    -1.5
    """
    if isinstance(source, Bank):
        _find_task(source.table, task or source.task)
        bank = source
    else:
        needed, if_present = _split_mapping(columns, labelled)
        with _pointing_to_words(_is_bare_text(source)):
            table = read_table(source, known=ITEM_COLUMNS, columns=needed, usual=USUAL_HEADERS)
        rows = _item_rows(table, if_present, remembered, task, [*covariates, label or ""], source)
        refuse_unread(rows)
        bank = _checked(rows, key_style([rows]))
    if covariates and tuple(covariates) != tuple(name for name, _ in bank.items[0].covariates):
        bank = _with_covariates(bank, covariates)
    if not labelled:
        return bank if bank.label_name else replace(bank, label_name=find_label(bank.table, label, False))
    if not keep_examples:
        bank = _without_examples(bank)
    return _with_labels(bank, label, higher_is)


def read_items_in_parts(
    path: FilePath,
    columns: Columns | None = None,
    *,
    task: str | None = None,
    covariates: Sequence[str] = (),
    remembered: Columns | None = None,
) -> Callable[[], Iterator[Bank]]:
    """A function that goes through a file's items, without their labels, in bounded memory.

    Args:
        path: The file.
        columns: As in `read_items`, and so are `task`, `covariates` and `remembered`.

    >>> sum(len(bank) for bank in read_items_in_parts("items.csv")())
    """
    needed, if_present = _split_mapping(columns, labelled=False)
    with _pointing_to_words(_is_bare_text(path)):
        tables = read_in_parts(path, known=ITEM_COLUMNS, columns=needed, usual=USUAL_HEADERS)

    def parts() -> Iterator[ItemRows]:
        return (_item_rows(table, if_present, remembered, task, covariates, path) for table in tables())

    refuse_unread(next(parts()))
    style = key_style(parts())
    return lambda: (read_items(_checked(rows, style), covariates=covariates) for rows in parts())


def _split_mapping(columns: Columns | None, labelled: bool) -> tuple[Columns, Columns]:
    """The mappings whose headers the table must have, and those of labels that are not needed."""
    unneeded = () if labelled else set(map(header_key, LABEL_COLUMNS))
    if_present = {name: header for name, header in (columns or {}).items() if header_key(name) in unneeded}
    return {name: header for name, header in (columns or {}).items() if name not in if_present}, if_present


def _item_rows(
    table: Table,
    if_present: Columns,
    remembered: Columns | None,
    task: str | None,
    others: Sequence[str],
    source: object,
) -> ItemRows:
    """`others` are the columns that the user named for other uses, which no usual name may claim."""
    names = set(map(header_key, ITEM_COLUMNS))
    earlier = {name: header for name, header in (remembered or {}).items() if header_key(name) in names}
    table = table.also_mapping(if_present).also_mapping(earlier)
    keys = set(map(header_key, (*others, EXAMPLE_COLUMN, RATING_NOTE)))
    reserved = [header for header in table.frame.columns if header_key(header) in keys]
    table = with_usual_headers(table, reserved)
    rows = ItemRows(table, ITEM_TYPES[_find_task(table, task)], reserved)
    if isinstance(source, str | os.PathLike):
        rows.drop_unused()
    return rows


def _find_task(table: Table, wanted: str | None) -> str:
    if wanted is not None and wanted not in ITEM_TYPES:
        raise InputError(f"the task is {' or '.join(ITEM_TYPES)}, not {wanted!r}")
    complete = [task for task, kind in ITEM_TYPES.items() if all(map(table.has, kind.required))]
    if wanted and complete and wanted not in complete:
        raise InputError(
            f"{table.name} holds {complete[0]} items, but {wanted} items are needed here, "
            f"with the columns {', '.join(ITEM_TYPES[wanted].required)}"
        )
    begun = [task for task, kind in ITEM_TYPES.items() if any(map(table.has, kind.required))]
    task = wanted or [*complete, *begun, "question"][0]
    with _pointing_to_words(table.frame.shape[1] < 3 or table.name.lower().endswith(".txt")):
        table.require(*ITEM_TYPES[task].required)
    return task


def _is_bare_text(source: object) -> bool:
    if not isinstance(source, str | os.PathLike) or Path(source).suffix.lower() != ".txt":
        return False
    return find_format(Path(source).expanduser()) is delimited.FORMAT


@contextmanager
def _pointing_to_words(likely: bool) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if likely:
            raise InputError(f"{str(error).rstrip('.')}. {_FOR_WORDS}") from None
        raise


def _checked(rows: ItemRows, style: str) -> Bank:
    items = []
    for place, cells in enumerate(rows.rows(style)):
        try:
            items.append(rows.kind.from_row(cells))
        except ItemError as error:
            raise rows.locate(error, place) from None
    return Bank(rows.table, rows.kind.task, items, None, spare=tuple(rows.spare))


def _with_covariates(bank: Bank, names: Sequence[str]) -> Bank:
    headers = [bank.table.header(name) or bank.table.find(name, " to use as a covariate") for name in names]
    cells = zip(*map(bank.table.canonical_texts, headers), strict=True)
    items = [
        replace(item, covariates=tuple(zip(names, row, strict=True)))
        for item, row in zip(bank.items, cells, strict=True)
    ]
    return replace(bank, items=items, spare=tuple(header for header in bank.spare if header not in headers))


def _without_examples(bank: Bank) -> Bank:
    if not bank.table.has(EXAMPLE_COLUMN):
        return bank
    shown = bank.table.numbers(EXAMPLE_COLUMN, allow_blank=True) == 1
    if shown.all():
        raise InputError(f"every item of {bank.table.name} served as an example for `qde rate`")
    if shown.any():
        logger.info("Left out %d items that served as examples for `qde rate`.", shown.sum())
    return bank.take(np.flatnonzero(~shown).tolist()) if shown.any() else bank


def _with_labels(bank: Bank, label: str | None, higher_is: str | None) -> Bank:
    same = not label or header_key(label) == header_key(bank.label_name)
    if same and all(item.label is not None for item in bank.items):
        return bank if higher_is in (None, bank.higher_is) else replace(bank, higher_is=higher_is)
    name = find_label(bank.table, label or bank.label_name, needed=True)
    assert name is not None
    if bank.table.header(name) in (bank.table.header(other) for other, _ in bank.items[0].covariates):
        raise InputError(f"{name} is the label, so it cannot be a covariate too")
    direction = find_direction(bank.table, name, higher_is)
    fields = read_labels(bank.table, name, stated=bool(higher_is))
    items = [
        replace(item, label=value, label_se=error, responses=count)
        for item, (value, error, count) in zip(bank.items, fields, strict=True)
    ]
    spare = tuple(header for header in bank.spare if header != bank.table.header(name))
    return Bank(bank.table, bank.task, items, name, direction, spare)
