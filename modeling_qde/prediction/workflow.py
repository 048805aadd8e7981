"""`predict`. Torch loads only once the input is known to be good."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
from tqdm.auto import tqdm

from ..files import (
    Bank,
    Source,
    Table,
    check_fits,
    read_items,
    read_items_in_parts,
    refuse_clash,
    with_columns,
)
from ..model.errors import InputError, ItemError, option
from ..model.intervals import DEFAULT_LEVEL, check_level
from ..model.items import Item, VocabularyItem
from ..processes import is_writer
from .reading import Name, reading_options

if TYPE_CHECKING:
    from ..model.modeling_base import DifficultyModel

ESTIMATES = ("prediction", "lower", "upper", "note", "truncated", "higher_is")
COLUMNS = (*ESTIMATES, "interval_level")
SECOND_NOTE = "prediction_note"
NEIGHBOUR_COLUMNS = 4


def predict(
    items: Source | Bank,
    model: "Name | DifficultyModel | None" = None,
    *,
    adapters: Sequence[Name] = (),
    level: float = DEFAULT_LEVEL,
    bank: Source | Bank | None = None,
    neighbours: int = 3,
    columns: Mapping[str, str] | None = None,
    precision: str = "auto",
    allow_unknown_l1: bool = False,
    overwrite: bool = False,
) -> pd.DataFrame:
    """The items' rows and columns, in order, with `prediction`, its interval and a `note` on any blank.

    Args:
        items: A file, dicts, a data frame or a dataset.
        model: A folder, a Hub id or a loaded model. By default, the packaged vocabulary model.
        adapters: Adapters of that model. Each serves the rows of its L1.
        level: The share of true values that the intervals are to hold.
        bank: Labelled items, of which each row gets the nearest, with their known values.
        neighbours: How many of those.
        columns: Your header for each column that has another name. A model remembers those of its training.
        precision: "auto", "fp32" or "bf16".
        allow_unknown_l1: Estimate, with no interval, for an L1 that the model lacks.
        overwrite: Replace the input's own columns of estimates, if it has any.

    >>> predict("examples/vocabulary.csv")[["en_target_word", "prediction", "lower", "upper"]]
    """
    parts = predict_in_parts(
        items,
        model,
        adapters=adapters,
        bank=bank,
        neighbours=neighbours,
        columns=columns,
        overwrite=overwrite,
        level=level,
        precision=precision,
        allow_unknown_l1=allow_unknown_l1,
    )
    return pd.concat([frame for _, frame in parts], ignore_index=True)


def predict_in_parts(
    items: Source | Bank,
    model: "Name | DifficultyModel | None" = None,
    *,
    adapters: Sequence[Name] = (),
    bank: Source | Bank | None = None,
    neighbours: int = 3,
    columns: Mapping[str, str] | None = None,
    overwrite: bool = False,
    level: float = DEFAULT_LEVEL,
    precision: str = "auto",
    allow_unknown_l1: bool = False,
    output: Name | None = None,
    shared: bool = False,
) -> Iterator[tuple[Bank, pd.DataFrame]]:
    """`predict`, part by part, once every row is checked and known to fit the `output` that it is meant for.

    A launcher's processes work `shared`.
    """
    check_level(level)
    if neighbours < 1:
        raise InputError(f"the number of neighbours must be 1 or more, not {neighbours}")
    reading = reading_options(model)
    parts: Callable[[], Iterable[Bank]] = (
        read_items_in_parts(items, columns, **reading)
        if isinstance(items, str | os.PathLike)
        else [read_items(items, columns=columns, **reading)].copy
    )
    total, strata = 0, set()
    for part in parts():
        total += len(part)
        strata |= {item.stratum for item in part.items}
    names = {name: _note_column(part.table) if name == "note" else name for name in COLUMNS}
    if not overwrite:
        refuse_clash(part.table, names.values())
    if output:
        added = len(COLUMNS) + (bank is not None) * NEIGHBOUR_COLUMNS * neighbours
        check_fits(output, (some.table.frame for some in parts()), added)
    if model is None and part.task != VocabularyItem.task:
        raise InputError(
            f"{part.table.name} holds questions, and the default model is for vocabulary",
            remedy=f"train a model on your own bank (qde train), and name it with {option('model')}",
        )
    known = None if bank is None else read_bank(bank, model, columns, part.task)

    from ..model.inference import CHUNK_ITEMS, iter_predictions
    from ..pretrained import load_model
    from ..processes.group import join_processes, shared_out
    from .neighbours import Neighbours

    if shared:
        join_processes()
    loaded = load_model(model, adapters)
    for some in [part] if strata <= set(loaded.known_strata) else parts():  # before any row is scored
        check_items(loaded, some, allow_unknown_l1)
    nearest = None if known is None else Neighbours(loaded, known, neighbours, precision)
    options: dict[str, Any] = {"level": level, "precision": precision, "allow_unknown_l1": allow_unknown_l1}
    explained: set[str] = set()

    def work(chunk: Sequence[Item]) -> Iterator[dict[str, Any]]:
        # Not the model's method, which is an earlier release's if it came with the code in its folder.
        return iter_predictions(loaded, chunk, explained=explained, **options)

    with _progress(total=total) as bar:
        for part in parts():
            rows: list[dict[str, Any]] = []
            for start in range(0, len(part), CHUNK_ITEMS):
                chunk: Sequence[Item] = part.items[start : start + CHUNK_ITEMS]
                rows += shared_out(work, chunk) if shared else work(chunk)
                bar.update(len(chunk))
            new = dict(_frame(rows).assign(interval_level=level).rename(columns=names).items())
            yield part, with_columns(part.table, new | (nearest(part.items) if nearest else {}), overwrite)


def read_bank(
    bank: Source | Bank,
    model: "Name | DifficultyModel | None",
    columns: Mapping[str, str] | None,
    task: str | None = None,
) -> Bank:
    """Labelled items, read as the model's training items were."""
    return read_items(
        bank, labelled=True, columns=columns, task=task, **reading_options(model, labelled=True)
    )


def _note_column(table: Table) -> str:
    """A `note` that is not beside an earlier interval is the user's own, and stays."""
    headers = list(table.frame.columns)
    note = table.header("note")
    is_users = note is not None and headers[headers.index(note) - 1] != "upper"
    return SECOND_NOTE if is_users else "note"


def check_items(model: "DifficultyModel", bank: Bank, allow_unknown_l1: bool = False) -> None:
    """Raise an error that names the first row that `model` cannot score."""
    read_items(bank, task=model.config.task)
    strata = () if allow_unknown_l1 else model.known_strata
    for row, item in enumerate(bank.items):
        try:
            item.check_stratum(strata)
        except ItemError as error:
            raise error.at(bank.table.where(row, error.column)) from None


def estimate(model: "DifficultyModel", bank: Bank, **options: object) -> pd.DataFrame:
    """The `ESTIMATES` of each item, with NaN for a blank."""
    return _frame(list(_progress(model.iter_predict(bank.items, **options), total=len(bank))))


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(ESTIMATES)).astype(dict.fromkeys(ESTIMATES[:3], float))


def _progress(rows: Iterable[dict[str, Any]] | None = None, *, total: int) -> tqdm:
    return tqdm(rows, total=total, unit="item", delay=5, disable=None if is_writer() else True)
