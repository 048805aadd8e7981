"""`predict`. Torch loads only once the input is known to be good."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from tqdm.auto import tqdm

from ..errors import InputError
from ..files import Bank, read_items, refuse_clash, with_columns
from ..intervals import DEFAULT_LEVEL, check_level
from ..items import ItemError
from ..rows import check_l1

ESTIMATES = ("prediction", "lower", "upper", "truncated", "higher_is")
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
    check_level(level)
    read = read_items(items, columns=columns)
    if not overwrite:
        refuse_clash(read.table, COLUMNS)
    if model is None and read.task != "vocabulary":
        raise InputError(
            f"{read.table.name} holds questions, and the default model is for vocabulary. Train a model "
            "on your own bank with `qde train`, and name it with --model"
        )
    known = None if bank is None else read_items(bank, labelled=True, columns=columns, task=read.task)
    if neighbours < 1:
        raise InputError(f"the number of neighbours must be 1 or more, not {neighbours}")

    from ..loading import load_model
    from .neighbours import nearest

    model = load_model(model, adapters)
    estimates = estimate(model, read, level=level, precision=precision, allow_unknown_l1=allow_unknown_l1)
    new = {name: estimates[name] for name in ESTIMATES}
    new["interval_level"] = [level] * len(read)
    if known is not None:
        new |= nearest(model, read, known, neighbours, precision)
    return with_columns(read.table, new, overwrite)


def check_items(model: Any, bank: Bank, allow_unknown_l1: bool = False) -> None:
    """Raise an error that names the first row that `model` cannot score."""
    read_items(bank, task=model.config.task)
    l1s = () if allow_unknown_l1 else model.known_strata
    for row, item in enumerate(bank.items):
        try:
            check_l1(item, l1s)
        except ItemError as error:
            raise InputError(f"{bank.table.where(row, error.column)}: {error.cause}") from None


def estimate(model: Any, bank: Bank, **options: Any) -> pd.DataFrame:
    """The `ESTIMATES` of each item. `lower` and `upper` are NaN where there is no interval."""
    check_items(model, bank, options.get("allow_unknown_l1", False))
    rows = tqdm(
        model.iter_predict(bank.items, **options), total=len(bank), unit="item", delay=5, disable=None
    )
    return pd.DataFrame(list(rows), columns=list(ESTIMATES)).astype({"lower": float, "upper": float})
