"""A table of items, checked row by row."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from rapidfuzz.distance import OSA

from ..model.errors import InputError, ItemError
from ..model.items import ITEM_TYPES, Item
from .names import ITEM_COLUMNS, LABELS
from .reading import Columns, FilePath, Source, read_in_parts, read_table
from .table import Table, mapping

_LIKE_CHOICES = re.compile(r"options|alternatives|(choice|option|alternative|distractor)_?[a-e1-5]")


@dataclass(frozen=True)
class Bank:
    """Items in the order of the table's rows. `label_name` is the table's label column, if it has one."""

    table: Table
    task: str
    items: list[Item]  # all VocabularyItem or all QuestionItem
    label_name: str | None

    @property
    def higher_is(self) -> str | None:
        """What a higher label means: "easier" or "harder"."""
        return LABELS.get(self.label_name or "")

    def __len__(self) -> int:
        return len(self.items)


def read_items(
    source: Source | Bank, *, labelled: bool = False, columns: Columns | None = None, task: str | None = None
) -> Bank:
    """Read vocabulary items or questions from anything that `read_table` takes.

    With `labelled`, every row needs a finite label. With `task`, the items must be of that kind.

    >>> read_items([{"question": "2 + 2?", "difficulty": "-1,5"}], labelled=True).items[0].label
    -1.5
    """
    if isinstance(source, Bank):
        _find_task(source.table, task or source.task)
        bank = source
    else:
        table = read_table(source, known=ITEM_COLUMNS, columns=columns)
        task = _find_task(table, task)
        _refuse_near_misses(table, ITEM_TYPES[task].optional)
        bank = Bank(table, task, _check_rows(table, task), _find_label(table, columns, labelled))
    if not labelled or all(item.label is not None for item in bank.items):
        return bank
    name = bank.label_name or _find_label(bank.table, columns, labelled)
    if name is None:
        hint = " ".join(filter(None, map(bank.table.suggest, LABELS))) or f"Add {mapping('difficulty')}."
        raise InputError(
            f"{bank.table.name} has no label column: difficulty (higher is harder) "
            f"or GLMM_score (higher is easier). {hint}"
        )
    labels = bank.table.numbers(name).tolist()
    return replace(bank, items=[replace(i, label=x) for i, x in zip(bank.items, labels, strict=True)])


def read_items_in_parts(path: FilePath, columns: Columns | None = None) -> Callable[[], Iterator[Bank]]:
    """A function that goes through a file's items in bounded memory."""
    tables = read_in_parts(path, known=ITEM_COLUMNS, columns=columns)
    return lambda: (read_items(table, columns=columns) for table in tables())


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
    table.require(*ITEM_TYPES[task].required)
    return task


def _refuse_near_misses(table: Table, optional: tuple[str, ...]) -> None:
    """An optional column under a wrong name would be passed over, and the estimates made without it."""
    spare = table.spare_headers()
    lacks_choices = "choices" in optional and not table.has("choices") and not table.has("choice_a")
    for key, header in spare.items():
        for name in ("context", "group", *["choices"] * lacks_choices):
            if OSA.distance(key, name, score_cutoff=1) <= 1 and name in optional and not table.has(name):
                raise InputError(
                    f"{table.name} has a column {header!r} but no {name}. "
                    f"{table.suggest(name)} If not, rename it."
                )
        if lacks_choices and _LIKE_CHOICES.fullmatch(key):
            name = "choices" if key.endswith("s") else "choice_a"
            raise InputError(
                f"{table.name}: the column {header!r} seems to hold choices, which are read from choices "
                "or from choice_a, choice_b, ... Rename such columns, or map each, "
                f"as in {mapping(name, header)}."
            )


def _check_rows(table: Table, task: str) -> list[Item]:
    kind = ITEM_TYPES[task]
    names = [name for name in (*kind.required, *kind.optional) if table.has(name)]
    items = []
    for i, cells in enumerate(
        zip(*(table.frame[table.header(name)].tolist() for name in names), strict=True)
    ):
        try:
            items.append(kind.from_row(dict(zip(names, cells, strict=True))))
        except ItemError as error:
            raise error.at(table.where(i, error.column)) from None
    return items


def _find_label(table: Table, columns: Columns | None, needed: bool) -> str | None:
    present = [name for name in LABELS if table.has(name)]
    if len(present) > 1:
        chosen = {name.casefold() for name in columns or ()}
        present = [name for name in present if name.casefold() in chosen]
        if len(present) != 1 and needed:
            raise InputError(
                f"{table.name} has both GLMM_score and difficulty, which run in opposite directions; "
                f"choose one, as in {mapping('difficulty', 'difficulty')}"
            )
    return present[0] if len(present) == 1 else None
