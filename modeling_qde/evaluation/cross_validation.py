"""`cross_validate`: how well a recipe would do on a bank's next items."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..files import read_items
from ..files.reading import Columns
from ..files.splits import ALONE, splittable
from ..metrics.systems import MODEL, System
from ..metrics.verdict import errors_by_input
from ..model.errors import InputError
from ..model.intervals import DEFAULT_LEVEL
from ..model.records import Run
from ..training.recipe import Recipe, load_recipe
from .folds import Fold, folds_of, out_of_fold, with_baselines
from .inputs import Sources, joined, read_banks
from .result import Evaluation

if TYPE_CHECKING:
    from ..training.encoding import Memo


def cross_validate(
    items: Sources,
    folds: int = 5,
    *,
    seeds: int = 1,
    within_families: bool = False,
    recipe: str | os.PathLike[str] = "default",
    columns: Columns | None = None,
    label: str | None = None,
    higher_is: str | None = None,
    **settings: object,
) -> Evaluation:
    """Predict each fold of `items` by a model, and by baselines, fitted on the others. No model is kept.

    Args:
        items: Labelled items: a file, dicts, a data frame, a dataset, or a list of files.
        folds: How many folds. Each family of items lies in one.
        seeds: How many times to draw new folds and train anew.
        within_families: Let clones lie in different folds, for a bank whose new items are more clones.
        recipe: A packaged recipe's name, or a YAML file.
        columns: Your header for each column that has another name.
        label: The column to learn, if it is not the usual one.
        higher_is: "harder" or "easier", for a label whose name does not say.
        settings: What to override in the recipe, such as `covariates`.

    >>> cross_validate("bank.csv", 5, seeds=3).verdict
    """
    if seeds < 1:
        raise InputError(f"the number of seeds must be 1 or more, not {seeds}")
    banks = read_banks(items, {"columns": columns, "label": label, "higher_is": higher_is})
    plan = load_recipe(banks[0].task, recipe, **settings)
    bank = joined([read_items(each, covariates=plan.covariates) for each in banks])
    bank = replace(bank, items=splittable(bank.items, within_families))
    drawn = {seed: folds_of(bank, folds, seed) for seed in range(plan.seed, plan.seed + seeds)}

    from ..training.build import choose_encoder  # torch loads only once the inputs are known to be good

    plan = replace(plan, encoder=choose_encoder(plan, bank.items), english_encoder=None)  # one for all folds
    memo: Memo = {}
    inputs = []

    def predict(fold: Fold, seed: int) -> dict[str, ArrayLike]:
        run, rows = _train_and_predict(replace(plan, seed=seed), fold, memo)
        inputs.append(errors_by_input(run))
        return {MODEL: [[row["prediction"], row["lower"], row["upper"]] for row in rows]}

    grouping = "item" if bank.items[0].family == ALONE else "family"
    about = f"the recipe {Path(recipe).stem}, in {folds} folds grouped by {grouping}"
    model = System(about, out_of_fold(drawn, predict, "Model")[MODEL], DEFAULT_LEVEL)
    notes = [f"Each figure is the mean over {seeds} seeds."] if seeds > 1 else []
    none = np.zeros(len(bank), dtype=bool)
    result = Evaluation(bank, {MODEL: model}, none, none, notes, inputs=pd.DataFrame(inputs).mean().to_dict())
    return with_baselines(result, drawn, "the other folds")


def _train_and_predict(recipe: Recipe, fold: Fold, memo: "Memo") -> tuple[Run, list[dict[str, Any]]]:
    from ..training.encoding import predict_with
    from ..training.fitting import fit

    with tempfile.TemporaryDirectory(prefix="qde-fold-") as checkpoints:
        model = fit(fold.train, recipe, Path(checkpoints), memo=memo)
    return model.config.run, predict_with(model, fold.items, recipe, memo)
