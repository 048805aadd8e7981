"""`train`: files in, a saved model out."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ..files import Bank, Source, atomic_folder, check_folder, read_items
from ..model.errors import InputError
from ..model.records import Origin
from ..processes import is_writer
from .log_labels import label_from_log
from .recipe import load_recipe
from .running import checkpoint_folder
from .sources import open_dataset

if TYPE_CHECKING:
    from ..model.modeling_base import DifficultyModel


def train(
    items: Source | Bank | None,
    output: str | os.PathLike[str],
    *,
    validation: Source | None = None,
    dataset: str | None = None,
    log: Source | None = None,
    min_responses: int | None = None,
    recipe: str | os.PathLike[str] = "default",
    columns: Mapping[str, str] | None = None,
    overwrite: bool = False,
    **settings: object,
) -> "DifficultyModel":
    """Train on labelled items (a file, dicts, a data frame or a dataset), save the model and return it.

    The task follows from the columns, and `settings` override the recipe's. `dataset` names a corpus to use
    instead of `items`, and `log` an answer log from which the items get their labels. A run that was killed
    resumes when it is started again with the same items and settings.

    >>> model = train("bank.csv", "my-model", epochs=2)
    """
    check_folder(output, overwrite)
    if (items is None) == (dataset is None):
        raise InputError(
            'give either items, as in train("bank.csv", "out"), or train(None, "out", dataset="kvl")'
        )
    origin = Origin()
    if dataset:
        splits, origin = open_dataset(dataset)
        items, validation = splits["train"], splits.get("validation")
    if log is not None:
        items = label_from_log(items, log, columns, min_responses=min_responses)
    bank = read_items(items, labelled=True, columns=columns)
    checks = (
        None if validation is None else read_items(validation, labelled=True, columns=columns, task=bank.task)
    )
    if checks is not None:
        check_validation(bank, checks)
    plan = load_recipe(bank.task, recipe, **settings)

    from ..pretrained.models import quiet  # torch loads only once the inputs are known to be good
    from .fitting import fit
    from .measuring import record_split

    with checkpoint_folder(output, plan, bank.items, checks and checks.items) as checkpoints:
        model = fit(bank, plan, checkpoints, checks)
        model.config.note(recipe=Path(recipe).stem, dataset=origin)
        if checks and (plan.holdout or not plan.epochs):
            record_split(model, "validation", checks.items)
        if is_writer():
            with atomic_folder(output, overwrite) as folder, quiet():
                model.save_pretrained(folder)
    return model


def check_validation(bank: Bank, validation: Bank) -> None:
    """Refuse validation items that would give a wrong measure of the model."""
    if validation.higher_is != bank.higher_is:
        raise InputError(
            f"{bank.table.name} has {bank.label_name} and {validation.table.name} has "
            f"{validation.label_name}, which run in opposite directions"
        )
    texts, strata = {item.text for item in bank.items}, {item.stratum for item in bank.items}
    for row, item in enumerate(validation.items):
        if item.text in texts:
            raise InputError(
                f"{validation.table.where(row)}: this item is also in {bank.table.name}, so errors and "
                "intervals would look smaller than they are. Remove it from one, or give no validation items"
            )
        if bank.task == "vocabulary" and item.L1 not in strata:
            raise InputError(
                f"{validation.table.where(row, 'L1')}: {bank.table.name} has no items for {item.L1!r}"
            )
