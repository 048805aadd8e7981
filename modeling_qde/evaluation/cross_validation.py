"""`cross_validate`: how well a recipe would do on a bank's next items."""

import os
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..files.reading import Columns
from ..metrics.systems import MODEL, System, baseline_systems
from ..model.errors import InputError
from ..model.intervals import DEFAULT_LEVEL
from ..training.recipe import Recipe, load_recipe
from .folds import Fold, fit_baselines, folds_of, out_of_fold
from .inputs import Sources, joined, read_banks
from .result import Evaluation

if TYPE_CHECKING:
    from ..training.encoding import Memo


def cross_validate(
    items: Sources,
    folds: int = 5,
    *,
    seeds: int = 1,
    recipe: str | os.PathLike[str] = "default",
    columns: Columns | None = None,
    **settings: object,
) -> Evaluation:
    """Predict each fold of `items` by a model, and by baselines, fitted on the others. No model is kept.

    Args:
        items: Labelled items: a file, dicts, a data frame, a dataset, or a list of files.
        folds: How many folds. All rows of an item share one.
        seeds: How many times to draw new folds and train anew.
        recipe: A packaged recipe's name, or a YAML file.
        columns: Your header for each column that has another name.
        settings: What to override in the recipe.

    >>> cross_validate("bank.csv", 5, seeds=3).verdict
    """
    if seeds < 1:
        raise InputError(f"the number of seeds must be 1 or more, not {seeds}")
    bank = joined(read_banks(items, columns))
    plan = load_recipe(bank.task, recipe, **settings)
    predicted = partial(out_of_fold, partial(folds_of, bank, folds), range(plan.seed, plan.seed + seeds))
    runs = predicted(partial(_train_and_predict, plan, {})) | predicted(fit_baselines)
    about = f"the recipe {Path(recipe).stem}, in {folds} folds grouped by item"
    systems = {MODEL: System(about, runs[MODEL], DEFAULT_LEVEL)}
    systems |= baseline_systems(runs, bank.items, "the other folds")
    notes = [f"Each figure is the mean over {seeds} seeds."] if seeds > 1 else []
    return Evaluation(bank, systems, np.zeros(len(bank), dtype=bool), notes)


def _train_and_predict(recipe: Recipe, memo: "Memo", fold: Fold, seed: int) -> dict[str, list[list[float]]]:
    from ..training.fitting import fit

    with tempfile.TemporaryDirectory(prefix="qde-fold-") as checkpoints:
        model = fit(fold.train, replace(recipe, seed=seed), Path(checkpoints), memo=memo)
    # A rare L1 may lie wholly in one fold.
    rows = model.predict(fold.items, precision=recipe.precision, allow_unknown_l1=True)
    return {MODEL: [[row["prediction"], row["lower"], row["upper"]] for row in rows]}
