"""`evaluate`: a model or its predictions, beside the baselines. Torch loads only for a model."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..files import Bank, item_groups
from ..files.reading import FORMATS
from ..metrics.means import fit_means
from ..model.errors import InputError
from ..model.intervals import DEFAULT_LEVEL
from .inputs import (
    Columns,
    check_direction,
    is_path,
    joined,
    read_banks,
    read_predictions,
    several,
    short_name,
)
from .result import Evaluation
from .systems import MODEL, R2DE, RIVAL, System, baseline_systems, mean_baselines, without_intervals
from .weights import learned_weights

logger = logging.getLogger(__name__)

FEWEST_TRAINING_ITEMS = 3


def evaluate(
    items: Any,
    model: Any = None,
    *,
    predictions: Any = None,
    against: Any = None,
    train: Any = None,
    columns: Columns = None,
    precision: str = "auto",
    allow_unknown_l1: bool = False,
) -> Evaluation:
    """Score `model`, or a table of `predictions` joined by id, on labelled items.

    `items`, `predictions` and `train` are each a file, dicts, a data frame, a dataset, or a list of files.
    `against` is a second model or table of predictions, for a paired comparison. The baselines are fitted
    on `train`, which R2DE needs; without it they are the means that the model recorded.

    >>> result = evaluate("test.csv", "my-model", train="train.csv")
    >>> result.verdict, result.row()["rmse"], result.row("R2DE")["rmse"]
    """
    if model is not None and predictions is not None:
        raise InputError("give a model or predictions, not both; a second one goes in `against`")
    banks = read_banks(items, columns)
    bank = joined(banks)
    if model is None and predictions is None and bank.task != "vocabulary":
        raise InputError(
            f"{bank.table.name} holds questions, and the default model is for vocabulary. Name a model with "
            "--model or its estimates with --predictions, or cross-validate a recipe with --folds"
        )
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
            models[name], systems[name] = _run(
                sources[name], banks, precision=precision, allow_unknown_l1=allow_unknown_l1
            )
            seen |= models[name].has_seen(bank.items)
        else:
            systems[name], joining = read_predictions(sources[name], banks, columns)
            notes += joining
            seen |= overlap
    systems = {name: systems[name] for name in sources} | _baselines(
        bank, training, list(models.values()), notes
    )
    return Evaluation(bank, systems, seen, notes, learned_weights(models[MODEL]) if MODEL in models else {})


def _is_model(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return len(source) == 1 and _is_model(source[0])
    return Path(source).suffix.lower() not in FORMATS if is_path(source) else hasattr(source, "has_seen")


def _run(source: Any, banks: Sequence[Bank], **options: Any) -> tuple[Any, System]:
    from ..prediction import check_items, estimate
    from ..pretrained import load_model

    model = load_model(source)
    about = (
        short_name(source)
        if is_path(source)
        else "the default model"
        if source is None
        else "the given model"
    )
    for bank in banks:
        check_items(model, bank, options["allow_unknown_l1"])
    check_direction(banks[0], about, model.config.higher_is)
    runs = [estimate(model, bank, **options)[["prediction", "lower", "upper"]].to_numpy() for bank in banks]
    return model, System(about, np.concatenate(runs)[None], DEFAULT_LEVEL)


def _training_items(banks: Sequence[Bank], bank: Bank, notes: list[str]) -> tuple[list[Any], np.ndarray]:
    """The training items that are not evaluated, and which evaluated rows were among those given."""
    given = joined(banks).items
    trained, evaluated = ({item.text.casefold() for item in own} for own in (given, bank.items))
    kept = [item for item in given if item.text.casefold() not in evaluated]
    if (count := len(set(item_groups(kept)))) < FEWEST_TRAINING_ITEMS:
        raise InputError(
            f"the baselines need {FEWEST_TRAINING_ITEMS} or more items that are not in {bank.table.name}, "
            f"and {banks[0].table.name} has {count}. To evaluate on the training items, use --folds"
        )
    if dropped := len(given) - len(kept):
        notes.append(
            f"Training rows that are also evaluated, and so were kept from the baselines: {dropped:,}."
        )
    return kept, np.array([item.text.casefold() in trained for item in bank.items])


def fit_baselines(train: Sequence[Any], test: Sequence[Any], seed: int = 0) -> dict[str, np.ndarray]:
    """What each baseline predicts for `test`."""
    runs = mean_baselines(fit_means(train), test)
    if train[0].task == "question":
        from .r2de import r2de

        logger.info("Tuning and fitting R2DE")
        runs[R2DE] = without_intervals(r2de(train, test, seed))
    return runs


def _baselines(
    bank: Bank, training: list[Any] | None, models: list[Any], notes: list[str]
) -> dict[str, System]:
    recorded = [model.config.record["means"] for model in models if "means" in model.config.record]
    if training:
        runs, source = fit_baselines(training, bank.items), "the training items"
    elif recorded:
        runs, source = mean_baselines(recorded[0], bank.items), "the training items, as recorded in the model"
    else:
        runs, source = mean_baselines(fit_means(bank.items), bank.items), "the evaluated items themselves"
        notes.append(
            "These means have seen the labels, so they are a little hard to beat; --train gives fair ones."
        )
    if not training and bank.task == "question":
        notes.append("R2DE is left out: it needs the training items (--train).")
    return baseline_systems({name: run[None] for name, run in runs.items()}, bank.items, source)
