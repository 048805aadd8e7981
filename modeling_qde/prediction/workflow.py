"""`predict`. Torch loads only once the input is known to be good."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from ..files import Bank, read_items, read_items_in_parts, refuse_clash, with_columns
from ..model.errors import InputError, ItemError, option
from ..model.intervals import DEFAULT_LEVEL, check_level
from ..processes import is_writer

ESTIMATES = ("prediction", "lower", "upper", "note", "truncated", "higher_is")
COLUMNS = (*ESTIMATES, "interval_level")


def predict(
    items: Any,
    model: Any = None,
    *,
    adapters: Sequence[Any] = (),
    level: float = DEFAULT_LEVEL,
    bank: Any = None,
    neighbours: int = 3,
    columns: Mapping[str, str] | None = None,
    precision: str = "auto",
    allow_unknown_l1: bool = False,
    overwrite: bool = False,
) -> pd.DataFrame:
    """The items' rows and columns, in order, with `prediction`, its interval and the scale's direction.

    `items` is a file, dicts, a data frame or a dataset. `model` is a folder, a Hub id or a loaded model, and
    the default vocabulary model when None. With `bank`, a table of labelled items, each row also gets its
    nearest `neighbours` there and their known values. Each of `adapters` serves the rows of its own L1.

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
    items: Any,
    model: Any,
    *,
    adapters: Sequence[Any],
    bank: Any,
    neighbours: int,
    columns: Mapping[str, str] | None,
    overwrite: bool,
    shared: bool = False,
    **options: Any,
) -> Iterator[tuple[Bank, pd.DataFrame]]:
    """`predict`, part by part, after every row has been checked. A launcher's processes work `shared`."""
    check_level(options["level"])
    parts: Callable[[], Iterable[Bank]] = (
        read_items_in_parts(items, columns)
        if isinstance(items, str | os.PathLike)
        else [read_items(items, columns=columns)].copy
    )
    total, l1s = 0, set()
    for part in parts():
        total += len(part)
        l1s |= {item.L1 for item in part.items if item.task == "vocabulary"}
    if not overwrite:
        refuse_clash(part.table, COLUMNS)
    if model is None and part.task != "vocabulary":
        raise InputError(
            f"{part.table.name} holds questions, and the default model is for vocabulary. Train a model "
            f"on your own bank (qde train), and name it with {option('model')}"
        )
    known = None if bank is None else read_items(bank, labelled=True, columns=columns, task=part.task)
    if neighbours < 1:
        raise InputError(f"the number of neighbours must be 1 or more, not {neighbours}")

    from ..model.inference import CHUNK_ITEMS, iter_predictions
    from ..pretrained import load_model
    from ..processes.group import join_processes, shared_out
    from .neighbours import Neighbours

    if shared:
        join_processes()
    model = load_model(model, adapters)
    for own in [part] if l1s <= set(model.known_strata) else parts():  # to name the row before any is scored
        check_items(model, own, options["allow_unknown_l1"])
    nearest = None if known is None else Neighbours(model, known, neighbours, options["precision"])
    explained: set[str] = set()

    def work(own: Sequence[Any]) -> Iterator[dict[str, Any]]:
        # Not the model's method, which is an earlier release's if it came with the code in its folder.
        return iter_predictions(model, own, explained=explained, **options)

    with _progress(total=total) as bar:
        for part in parts():
            rows: list[dict[str, Any]] = []
            for start in range(0, len(part), CHUNK_ITEMS):
                chunk = part.items[start : start + CHUNK_ITEMS]
                rows += shared_out(work, chunk) if shared else work(chunk)
                bar.update(len(chunk))
            new = dict(_frame(rows).items()) | {"interval_level": [options["level"]] * len(part)}
            yield part, with_columns(part.table, new | (nearest(part.items) if nearest else {}), overwrite)


def check_items(model: Any, bank: Bank, allow_unknown_l1: bool = False) -> None:
    """Raise an error that names the first row that `model` cannot score."""
    read_items(bank, task=model.config.task)
    l1s = () if allow_unknown_l1 else model.known_strata
    for row, item in enumerate(bank.items):
        try:
            item.check_stratum(l1s)
        except ItemError as error:
            raise error.at(bank.table.where(row, error.column)) from None


def estimate(model: Any, bank: Bank, **options: Any) -> pd.DataFrame:
    """The `ESTIMATES` of each item. `lower` and `upper` are NaN where there is no interval."""
    return _frame(list(_progress(model.iter_predict(bank.items, **options), total=len(bank))))


def _frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(ESTIMATES)).astype(
        {"prediction": float, "lower": float, "upper": float}
    )


def _progress(rows: Any = None, *, total: int) -> Any:
    return tqdm(rows, total=total, unit="item", delay=5, disable=None if is_writer() else True)
