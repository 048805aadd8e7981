"""`evaluate`: a model or its predictions, beside the baselines. Torch loads only for a model."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..files import Bank, can_read, item_groups, read_items
from ..files.reading import Columns
from ..files.splits import kin_of, splittable
from ..metrics.means import fit_means
from ..metrics.scales import check_scale
from ..metrics.systems import MODEL, RIVAL, System, baseline_systems, mean_baselines
from ..metrics.verdict import Verdict, errors_by_input
from ..model.errors import InputError, option
from ..model.intervals import DEFAULT_LEVEL
from ..model.items import VocabularyItem
from ..model.records import HELD_OUT, Run
from ..prediction import check_items, estimate, reading_options
from .folds import Fold, with_baselines
from .inputs import Sources, joined, read_banks, read_predictions, several, short_name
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
    label: str | None = None,
    higher_is: str | None = None,
    within_families: bool = False,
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
        label: The column to score against, if it is not the usual one or the model's.
        higher_is: "harder" or "easier", for a label whose name does not say.
        within_families: Count clones as separate items, for a bank whose new items are more clones.
        precision: "auto", "fp32" or "bf16".
        allow_unknown_l1: Whether to score an L1 that the model was not trained on.

    >>> result = evaluate("test.csv", "my-model", train="train.csv")
    >>> result.verdict, result.row()["rmse"], result.row("R2DE")["rmse"]
    """
    if model is not None and predictions is not None:
        raise InputError("give a model or predictions, not both; a second one goes in " + option("against"))
    sources: dict[str, Any] = {MODEL: model if predictions is None else predictions}
    named = [MODEL] * (predictions is None)  # the sources that are models
    if against is not None:
        sources[RIVAL] = several(against)[0] if _is_model(against) else against
        named += [RIVAL] * _is_model(against)
    reading = reading_options(sources[named[0]] if named else None, labelled=not label) | {"columns": columns}
    reading |= {name: value for name, value in {"label": label, "higher_is": higher_is}.items() if value}
    banks = read_banks(items, reading)
    bank, notes = joined(banks), list[str]()
    training, (seen, kin) = None, np.zeros((2, len(bank)), dtype=bool)
    if train is not None:
        given = joined(read_banks(train, reading | {"covariates": ()}, like=bank))
        training, seen = _without_evaluated(given, bank, notes)
        kin = kin_of(bank.items, given.items)

    systems, models = {}, {}
    for name in sorted(sources, key=named.count):  # files first: their faults show at once
        if name in named:
            models[name], systems[name] = _run(sources[name], banks, precision, allow_unknown_l1)
            seen |= models[name].has_seen(bank.items)
        else:
            systems[name], joining = read_predictions(sources[name], banks, columns)
            notes += joining
    runs = [opened.config.run for opened in models.values()]
    scored = replace(bank, items=splittable(bank.items, within_families))
    result = Evaluation(scored, {name: systems[name] for name in sources}, seen, kin & ~seen, notes)
    if MODEL in models:
        first = models[MODEL]
        result = replace(result, weights=learned_weights(first), inputs=errors_by_input(first.config.run))
    if training is None:
        return _with_known_means(result, runs).without_blanks()
    return with_baselines(
        result, {0: [Fold(training, list(range(len(bank))), bank.items)]}, "the training items"
    )


def _is_model(source: object) -> bool:
    if isinstance(source, list | tuple):
        return len(source) == 1 and _is_model(source[0])
    return not can_read(source) if isinstance(source, str | os.PathLike) else callable(source)


def _run(source: Model, banks: list[Bank], precision: str, any_l1: bool) -> "tuple[DifficultyModel, System]":
    if source is None and banks[0].task != VocabularyItem.task:
        raise InputError(
            f"{banks[0].table.name} holds questions, and the default model is for vocabulary",
            remedy=f"give {option('model')}, {option('predictions')} or, to try a recipe, {option('folds')}",
        )
    from ..pretrained import load_model

    model, about = load_model(source), "the default model" if source is None else "the given model"
    about = short_name(source) if isinstance(source, str | os.PathLike) else about
    banks = [read_items(bank, covariates=model.config.covariate_names) for bank in banks]
    for bank in banks:
        check_items(model, bank, any_l1)
    check_scale(banks[0], about, model.config.label_name, model.config.higher_is)
    found = estimate(model, joined(banks), precision=precision, allow_unknown_l1=any_l1)
    return model, System(about, found[["prediction", "lower", "upper"]].to_numpy(float)[None], DEFAULT_LEVEL)


def _without_evaluated(given: Bank, bank: Bank, notes: list[str]) -> tuple[Bank, np.ndarray]:
    """The training items that are not evaluated, and which evaluated rows were among those given."""
    trained, evaluated = ({item.identity for item in side.items} for side in (given, bank))
    kept = [item for item in given.items if item.identity not in evaluated]
    if (count := len(set(item_groups(kept, clones=False)))) < FEWEST_TRAINING_ITEMS:
        raise InputError(
            f"the baselines need {FEWEST_TRAINING_ITEMS} or more items that are not in {bank.table.name}, "
            f"and {given.table.name} has {count}",
            remedy=f"to evaluate on the training items, use {option('folds')}",
        )
    if dropped := len(given) - len(kept):
        notes.append(
            f"Training rows that are also evaluated, and so were kept from the baselines: {dropped:,}."
        )
    return replace(given, items=kept), np.array([item.identity in trained for item in bank.items])


def _with_known_means(result: Evaluation, runs: Sequence[Run]) -> Evaluation:
    """The result beside the only baselines that there are without the training items."""
    items, notes, train = result.bank.items, list(result.notes), option("train")
    means = next((run.means for run in runs if run.means), None)
    source = "the training items, as recorded in the model" if means else "the evaluated items themselves"
    if not means:
        notes.append(f"These means have seen the labels, which flatters them; {train} gives fair ones.")
    if items[0].wording():
        notes.append(f"R2DE is left out: it needs the training items ({train}).")
    if runs:
        from ..model.seen import is_known_alone

        if not all(is_known_alone(item) or met for item, met in zip(items, result.seen, strict=True)):
            notes.append(
                f"A model knows words without a context only as its whole training file; {train} finds each."
            )
    if any(HELD_OUT in run.results and Verdict.recorded(run).has_clones for run in runs):
        notes.append(
            f"The training items included clones; without {train}, any more of them pass for new items."
        )
    found = {name: run[None] for name, run in mean_baselines(means or fit_means(items), items).items()}
    return replace(result, systems=result.systems | baseline_systems(found, items, source), notes=notes)
