"""`train`: files in, a saved model out."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..files import FOLDER, Bank, Source, atomic_folder, check_output, read_items
from ..files.splits import splittable
from ..model.errors import InputError, option
from ..model.records import Origin
from ..processes import is_writer
from .log_labels import label_from_log
from .recipe import load_recipe
from .running import checkpoint_folder
from .sources import open_dataset
from .unused_columns import promising_columns
from .validation import held_apart

if TYPE_CHECKING:
    from ..model.modeling_base import DifficultyModel

logger = logging.getLogger(__name__)

LOG_OPTIONS = ("min_responses", "key", "ignore", "missing", "groups", "irt")


def train(
    items: Source | Bank | None,
    output: str | os.PathLike[str],
    *,
    validation: Source | None = None,
    dataset: str | None = None,
    log: Source | Sequence[Source] | None = None,
    recipe: str | os.PathLike[str] = "default",
    columns: Mapping[str, str] | None = None,
    label: str | None = None,
    higher_is: str | None = None,
    within_families: bool = False,
    overwrite: bool = False,
    **settings: Any,
) -> "DifficultyModel":
    """Train a model on labelled items, save it and return it. The task follows from the columns.

    A run that was killed resumes when it is started again with the same items and settings.

    Args:
        items: A file, dicts, a data frame or a dataset; or None, with `dataset`.
        output: The folder to save the model in.
        validation: Labelled items to hold out. By default, a part of `items`.
        dataset: A corpus, an exported folder or a Hub dataset, in place of `items`.
        log: Answers, in one file or several, from which the items get their labels.
        recipe: A packaged recipe's name, or a YAML file.
        columns: Your header for each column that has another name. The model remembers them.
        label: The column to learn, if it is not the usual one: `discrimination`, say.
        higher_is: "harder" or "easier", for a label whose name does not say.
        within_families: Hold out clones of training items, for a bank whose new items are more clones.
        overwrite: Replace a model that is already in `output`.
        settings: What to override in the recipe, such as `epochs` or `covariates`. With `log`, also
            `calibrate`'s `min_responses`, `key`, `ignore`, `missing`, `groups` and `irt`.

    >>> model = train("bank.csv", "my-model", covariates=["author_rating"])
    """
    of_log = {name: value for name in LOG_OPTIONS if (value := settings.pop(name, None)) is not None}
    logs = log if isinstance(log, list | tuple) else [log]
    inputs = [items, validation, dataset, recipe, settings.get("encoder"), of_log.get("key"), *logs]
    check_output(output, FOLDER, inputs=inputs, overwrite=overwrite)
    if (items is None) == (dataset is None):
        raise InputError(
            'give either items, as in train("bank.csv", "out"), or train(None, "out", dataset="kvl")'
        )
    if of_log and log is None:
        raise InputError(f"{option(next(iter(of_log)))} goes with {option('log')}")
    origin = Origin()
    if dataset:
        splits, origin = open_dataset(dataset)
        items, validation = splits["train"], splits.get("validation")
    label_options = {name: value for name, value in {"label": label, "higher_is": higher_is}.items() if value}
    reading: dict[str, Any] = {"columns": columns, **label_options}
    bank = read_items(items, labelled=True, **reading) if log is None else read_items(items, columns=columns)
    plan = load_recipe(bank.task, recipe, **settings)
    bank = read_items(bank, covariates=plan.covariates)
    if log is not None:
        bank = label_from_log(bank, log, columns, **of_log, label=label)
    elif useful := promising_columns(bank):
        logger.info(
            "Unused columns that go with the label: %s. If new items will have them too, and they do not "
            "come from the label, add %s.",
            *(", ".join(useful), option("covariates", [*plan.covariates, *useful])),
        )
    bank, checks = replace(bank, items=splittable(bank.items, within_families)), None
    if validation is not None:
        checks = read_items(validation, labelled=True, task=bank.task, covariates=plan.covariates, **reading)
        checks = held_apart(bank, checks)

    from ..pretrained.models import quiet  # torch loads only once the inputs are known to be good
    from .fitting import fit
    from .measuring import record_split

    with checkpoint_folder(output, plan, bank.items, checks and checks.items) as checkpoints:
        model = fit(bank, plan, checkpoints, checks)
        model.config.note(recipe=Path(recipe).stem, dataset=origin)
        model.config.columns, model.config.label_options = dict(columns or {}), label_options
        if checks and (plan.holdout or not plan.epochs):
            record_split(model, "validation", checks.items)
        if is_writer():
            with atomic_folder(output, overwrite) as folder, quiet():
                model.save_pretrained(folder)
    return model
