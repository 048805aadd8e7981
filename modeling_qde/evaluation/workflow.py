"""`evaluate`: a model or its predictions, beside the baselines. Torch loads only for a model."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ..files import Bank, can_read, item_groups
from ..files.reading import Columns
from ..metrics.means import Means, fit_means
from ..metrics.systems import MODEL, RIVAL, System, baseline_systems, mean_baselines
from ..model.errors import InputError, option
from ..model.intervals import DEFAULT_LEVEL
from .folds import Fold, fit_baselines
from .inputs import Sources, check_direction, joined, read_banks, read_predictions, several, short_name
from .result import Evaluation
from .weights import learned_weights

if TYPE_CHECKING:
    from ..model.modeling_base import DifficultyModel

Model: TypeAlias = "str | os.PathLike[str] | DifficultyModel | None"

FEWEST_TRAINING_ITEMS = 3


def evaluate(
    items: Sources,
    model: Model = None,
    *,
    predictions: Sources | None = None,
    against: "Model | Sources" = None,
    train: Sources | None = None,
    columns: Columns | None = None,
    precision: str = "auto",
    allow_unknown_l1: bool = False,
) -> Evaluation:
    """Score `model`, or a table of `predictions` joined by id, on labelled items.

    Args:
        items: Labelled items: a file, dicts, a data frame, a dataset, or a list of files.
        model: A folder, a Hub id or a loaded model. Without it or `predictions`, the default model.
        predictions: One table with `item_id` and `prediction`, or one for each file of `items`.
        against: A second model or table of predictions, for a paired comparison.
        train: The items to fit the baselines on. Without them, the model's recorded means, and no R2DE.
        columns: Your header for each column that has another name.
        precision: "auto", "fp32" or "bf16".
        allow_unknown_l1: Whether to score an L1 that the model was not trained on.

    >>> result = evaluate("test.csv", "my-model", train="train.csv")
    >>> result.verdict, result.row()["rmse"], result.row("R2DE")["rmse"]
    """
    if model is not None and predictions is not None:
        raise InputError("give a model or predictions, not both; a second one goes in " + option("against"))
    banks = read_banks(items, columns)
    bank = joined(banks)
    notes: list[str] = []
    training, overlap = None, np.zeros(len(bank), dtype=bool)
    if train is not None:
        training, overlap = _training_items(read_banks(train, columns, like=bank), bank, notes)

    sources = {MODEL: model if predictions is None else predictions}
    if against is not None:
        sources[RIVAL] = several(against)[0] if _is_model(against) else against
    is_model = {MODEL: predictions is None, RIVAL: _is_model(against)}
    systems, seen, models = {}, np.zeros(len(bank), dtype=bool), {}
    for name in sorted(sources, key=is_model.__getitem__):  # files first: their faults show at once
        if is_model[name]:
            models[name], systems[name] = _run(sources[name], banks, precision, allow_unknown_l1)
            seen |= models[name].has_seen(bank.items)
        else:
            systems[name], joining = read_predictions(sources[name], banks, columns)
            notes += joining
            seen |= overlap
    recorded = next((m.config.run.means for m in models.values() if m.config.run.means), None)
    systems = {name: systems[name] for name in sources} | _baselines(bank, training, recorded, notes)
    return Evaluation(bank, systems, seen, notes, learned_weights(models[MODEL]) if MODEL in models else {})


def _is_model(source: object) -> bool:
    if isinstance(source, list | tuple):
        return len(source) == 1 and _is_model(source[0])
    return not can_read(source) if isinstance(source, str | os.PathLike) else callable(source)


def _run(source: Model, banks: list[Bank], precision: str, any_l1: bool) -> "tuple[DifficultyModel, System]":
    if source is None and banks[0].task != "vocabulary":
        raise InputError(
            f"{banks[0].table.name} holds questions, and the default model is for vocabulary",
            remedy=f"give {option('model')}, {option('predictions')} or, to try a recipe, {option('folds')}",
        )
    from ..prediction import check_items, estimate
    from ..pretrained import load_model

    model, about = load_model(source), "the default model" if source is None else "the given model"
    about = short_name(source) if isinstance(source, str | os.PathLike) else about
    for bank in banks:
        check_items(model, bank, any_l1)
    check_direction(banks[0], about, model.config.higher_is)
    found = estimate(model, joined(banks), precision=precision, allow_unknown_l1=any_l1)
    return model, System(about, found[["prediction", "lower", "upper"]].to_numpy(float)[None], DEFAULT_LEVEL)


def _training_items(banks: Sequence[Bank], bank: Bank, notes: list[str]) -> tuple[Bank, np.ndarray]:
    """The training items that are not evaluated, and which evaluated rows were among those given."""
    given = joined(banks).items
    trained, evaluated = ({item.identity for item in side} for side in (given, bank.items))
    kept = [item for item in given if item.identity not in evaluated]
    if (count := len(set(item_groups(kept)))) < FEWEST_TRAINING_ITEMS:
        raise InputError(
            f"the baselines need {FEWEST_TRAINING_ITEMS} or more items that are not in {bank.table.name}, "
            f"and {banks[0].table.name} has {count}. To evaluate on the training items, use {option('folds')}"
        )
    if dropped := len(given) - len(kept):
        notes.append(
            f"Training rows that are also evaluated, and so were kept from the baselines: {dropped:,}."
        )
    return replace(banks[0], items=kept), np.array([item.identity in trained for item in bank.items])


def _baselines(
    bank: Bank, training: Bank | None, recorded: Means | None, notes: list[str]
) -> dict[str, System]:
    if training:
        runs, source = fit_baselines(Fold(training, [], bank.items)), "the training items"
    elif recorded:
        runs, source = mean_baselines(recorded, bank.items), "the training items, as recorded in the model"
    else:
        runs, source = mean_baselines(fit_means(bank.items), bank.items), "the evaluated items themselves"
        notes.append(
            f"These means have seen the labels, which flatters them; {option('train')} gives fair ones."
        )
    if not training and bank.items[0].wording():
        notes.append(f"R2DE is left out: it needs the training items ({option('train')}).")
    return baseline_systems({name: run[None] for name, run in runs.items()}, bank.items, source)
