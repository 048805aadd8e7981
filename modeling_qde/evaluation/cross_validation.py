"""`cross_validate`: how well a recipe would do on a bank's next items."""

import logging
import os
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..files import Bank, fold_parts
from ..model.errors import InputError
from ..model.intervals import DEFAULT_LEVEL
from ..training.recipe import Recipe, load_recipe
from .inputs import Columns, joined, read_banks
from .result import Evaluation
from .systems import MODEL, System, baseline_systems
from .workflow import fit_baselines

logger = logging.getLogger(__name__)


def cross_validate(
    items: Any,
    folds: int = 5,
    *,
    seeds: int = 1,
    recipe: str | os.PathLike[str] = "default",
    columns: Columns = None,
    **settings: Any,
) -> Evaluation:
    """Predict each fold of `items` by a model, and by baselines, fitted on the other folds.

    All rows of an item share a fold. Each of the `seeds` draws new folds and trains anew, and `settings`
    override the recipe's. No model is kept.

    >>> cross_validate("bank.csv", 5, seeds=3).verdict
    """
    if seeds < 1:
        raise InputError(f"the number of seeds must be 1 or more, not {seeds}")
    bank = joined(read_banks(items, columns))
    plan = load_recipe(bank.task, recipe, **settings)
    runs: dict[str, np.ndarray] = defaultdict(lambda: np.full((seeds, len(bank), 3), np.nan))
    memo: dict[str, Any] = {}
    for run in range(seeds):
        seeded = replace(plan, seed=plan.seed + run)
        for number, (fold, train, test) in enumerate(fold_parts(bank.items, folds, seeded.seed), 1):
            logger.info("Fold %d of %d, seed %d", number, folds, seeded.seed)
            runs[MODEL][run, fold] = _train_and_predict(replace(bank, items=train), test, seeded, memo)
            for name, values in fit_baselines(train, test, seeded.seed).items():
                runs[name][run, fold] = values
    about = f"the recipe {Path(recipe).stem}, in {folds} folds grouped by item"
    systems = {MODEL: System(about, runs[MODEL], DEFAULT_LEVEL)}
    systems |= baseline_systems(runs, bank.items, "the other folds")
    notes = [f"Each figure is the mean over {seeds} seeds."] if seeds > 1 else []
    return Evaluation(bank, systems, np.zeros(len(bank), dtype=bool), notes)


def _train_and_predict(train: Bank, test: list[Any], recipe: Recipe, memo: dict[str, Any]) -> np.ndarray:
    from ..training.fitting import fit

    with tempfile.TemporaryDirectory(prefix="qde-fold-") as checkpoints:
        model = fit(train, recipe, Path(checkpoints), memo=memo)
    # A rare L1 may lie wholly in one fold.
    rows = model.predict(test, precision=recipe.precision, allow_unknown_l1=True)
    return np.array([[row["prediction"], row["lower"], row["upper"]] for row in rows], dtype=float)
