"""Which of a dataset's items train, which pick the epoch, and which are scored."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..evaluation.inputs import joined
from ..files import Bank, fold_parts, read_items
from ..files.reading import FORMATS
from ..model.errors import InputError
from ..training.sources import open_dataset
from ..training.workflow import check_validation


class Split(NamedTuple):
    train: Bank
    validation: Bank | None  # without it, a part of `train` picks the epoch
    rows: list[int]  # of the scored items
    items: list[Any]


@dataclass(frozen=True)
class Data:
    name: str
    train: Bank
    validation: Bank | None
    scored: Bank
    scored_name: str
    folds: int

    def splits(self, seed: int) -> Iterator[Split]:
        """The splits that together predict each scored item once."""
        if not self.folds:
            yield Split(self.train, self.validation, list(range(len(self.scored))), self.scored.items)
            return
        for rows, outside, inside in fold_parts(self.scored.items, self.folds, seed):
            yield Split(replace(self.scored, items=outside), None, rows, inside)


def open_data(name: str, folds: int, columns: Mapping[str, str] | None, scored: bool = True) -> Data:
    """A dataset's last split is scored, and never picks an epoch. With `folds`, all items are, in turn.

    Where nothing is `scored`, as in a search, the test split is left alone.
    """
    splits = {"train": name} if Path(name).suffix.lower() in FORMATS else open_dataset(name)[0]
    banks = {
        split: read_items(splits[split], labelled=True, columns=columns)
        for split in ("train", "validation", "test")
        if split in splits
    }
    if folds:
        everything = joined(list(banks.values()))
        return Data(name, everything, None, everything, f"{folds} folds", folds)
    train = banks.pop("train")
    for bank in banks.values():
        check_validation(train, bank)
    if not scored:
        return Data(name, train, banks.get("validation"), train, "", 0)
    if not banks:
        raise InputError(f"{name} has no validation or test split to score; add `folds: 5` to the grid")
    last, bank = banks.popitem()
    return Data(name, train, banks.get("validation"), bank, last, 0)
