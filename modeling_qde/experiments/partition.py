"""Which of a dataset's items train, which pick the epoch, and which are scored."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..evaluation.folds import Fold, folds_of
from ..evaluation.inputs import joined
from ..files import Bank, can_read, read_items
from ..files.splits import splittable
from ..model.errors import InputError
from ..training.sources import open_dataset
from ..training.validation import held_apart
from .grid import Grid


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


def open_partition(name: str, plan: Grid, reading: Mapping[str, Any], within_families: bool) -> Partition:
    """A dataset's last split is scored, and never picks an epoch. With folds, all items are, in turn.

    A search scores nothing, and leaves the test split alone.
    """
    splits = {"train": name} if can_read(name) else open_dataset(name)[0]
    names = [split for split in ("train", "validation", "test") if split in splits]
    banks = [read_items(splits[split], labelled=True, **reading) for split in names]
    covariates = sorted({c for cell in plan.cells for c in plan.recipe_for(banks[0].task, cell).covariates})
    banks = [read_items(bank, covariates=covariates) for bank in banks]
    train = joined(banks) if plan.folds else banks[0]
    train = replace(train, items=splittable(train.items, within_families))
    if plan.folds:
        return Partition(name, train, None, train, f"{plan.folds} folds", plan.folds)
    others = {split: held_apart(train, bank) for split, bank in zip(names[1:], banks[1:], strict=True)}
    if plan.search:
        return Partition(name, train, others.get("validation"), train, "", 0)
    if not others:
        raise InputError(f"{name} has no validation or test split to score; add `folds: 5` to the grid")
    last, scored = others.popitem()
    return Partition(name, train, others.get("validation"), scored, last, 0)
