"""Which of a dataset's items train, which pick the epoch, and which are scored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ..evaluation.folds import Fold, folds_of
from ..evaluation.inputs import joined
from ..files import Bank, can_read, read_items
from ..files.splits import splittable
from ..model.errors import InputError
from ..training.sources import open_dataset
from ..training.validation import held_apart


@dataclass(frozen=True)
class Partition:
    name: str
    train: Bank
    validation: Bank | None
    scored: Bank
    scored_name: str
    fold_count: int

    def folds(self, seed: int) -> list[Fold]:
        """The folds that together predict each scored item once."""
        if self.fold_count:
            return folds_of(self.scored, self.fold_count, seed)
        return [Fold(self.train, list(range(len(self.scored))), self.scored.items, self.validation)]


def open_partition(
    name: str, folds: int, columns: Mapping[str, str] | None, scored: bool = True
) -> Partition:
    """A dataset's last split is scored, and never picks an epoch. With `folds`, all items are, in turn.

    Where nothing is `scored`, as in a search, the test split is left alone.
    """
    splits = {"train": name} if can_read(name) else open_dataset(name)[0]
    banks = {
        split: read_items(splits[split], labelled=True, columns=columns)
        for split in ("train", "validation", "test")
        if split in splits
    }
    if folds:
        everything = joined(list(banks.values()))
        everything = replace(everything, items=splittable(everything.items))
        return Partition(name, everything, None, everything, f"{folds} folds", folds)
    train = banks.pop("train")
    banks = {split: held_apart(train, bank) for split, bank in banks.items()}
    if not scored:
        return Partition(name, train, banks.get("validation"), train, "", 0)
    if not banks:
        raise InputError(f"{name} has no validation or test split to score; add `folds: 5` to the grid")
    last, bank = banks.popitem()
    return Partition(name, train, banks.get("validation"), bank, last, 0)
