"""`experiment`: a grid file in, tables of results out. Torch loads once the inputs are checked."""

import importlib.util
import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..files import TableOutput, check_output, write_table
from ..model.errors import InputError, option
from ..training.pretrain import Paths, pretrain_on, pretraining_recipe, read_paragraphs
from ..training.recipe import Recipe, overridden
from ..training.running import fingerprint
from .grid import PRETRAINED, Cell, Grid, load_grid
from .partition import Partition, open_partition
from .pos_regression import pos_regression
from .tables import Comparison, Row

logger = logging.getLogger(__name__)

RUNS = "qde-runs"
TABLES = {  # with the columns by which each is known
    "results": ("scored", "system", "change"),
    "effects": ("setting", "against", "change"),
    "weights": ("dataset", "kind", "name"),
    "pos_regression": ("predictor", "coefficient"),
    "search": ("dataset", "held_out_rmse"),
}

Work = list[tuple[Partition, list[Recipe]]]  # each dataset, with the recipe of each cell


def experiment(
    grid: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    datasets: Sequence[str | os.PathLike[str]] = (),
    documents: Paths = (),
    columns: Mapping[str, str] | None = None,
    label: str | None = None,
    higher_is: str | None = None,
    within_families: bool = False,
    overwrite: bool = False,
    **settings: object,
) -> dict[str, pd.DataFrame]:
    """Run a packaged grid or a YAML file, write its tables into the folder `output`, and return them.

    Args:
        grid: A packaged grid's name, or a YAML file.
        output: The folder. Runs that it already holds are not repeated.
        datasets: Names of datasets or files of labelled items, in place of the grid's.
        documents: Text files, for a grid that pre-trains its encoders.
        columns: Your header for each column that has another name.
        label: The column to learn, if it is not the usual one.
        higher_is: "harder" or "easier", for a label whose name does not say.
        within_families: Count clones as separate items, for a bank whose new items are more clones.
        overwrite: Replace a file that has the name of a table, and is none.
        settings: What to override in the grid's fixed settings.

    >>> experiment("li-small", "runs/li")["effects"]
    """
    plan, folder = load_grid(grid), Path(output).expanduser()
    if varied := sorted(settings.keys() & {*plan.vary, *plan.search}):
        raise InputError(f"the grid {grid} varies {varied[0]}, so it cannot be set; edit a copy of the grid")
    plan.settings = overridden(plan.settings, settings)
    if folder.exists() and any(folder.iterdir()) and not (folder / RUNS).is_dir():
        raise InputError(f"{output} is not empty and holds no experiment; name a new folder")
    if plan.search and not importlib.util.find_spec("optuna"):
        raise InputError("a search needs Optuna: pip install optuna")
    if not (names := [str(name) for name in datasets or plan.datasets]):
        raise InputError(f"the grid {grid} names no datasets; add {option('datasets')}")
    for name, marks in TABLES.items():
        check_output(folder / f"{name}.csv", TableOutput(marks), inputs=names, overwrite=overwrite)
    reading = {"columns": columns, "label": label, "higher_is": higher_is}
    sources = [open_partition(name, plan, reading, within_families) for name in names]
    recipes = [[plan.recipe_for(data.train.task, cell) for cell in plan.cells] for data in sources]
    if plan.search:
        plan.search = _checked_space(plan, sources[0].train.task)
    paragraphs: list[str] = []
    if any(plan.vary.get(PRETRAINED, ())):
        pretraining_recipe(plan.pretraining)
        if not documents:
            raise InputError(
                f"the grid {grid} pre-trains its encoders; name text files with {option('documents')}"
            )
        paragraphs = read_paragraphs(documents)

    (folder / RUNS).mkdir(parents=True, exist_ok=True)
    work = [
        (data, list(map(partial(_with_encoder, plan, paragraphs, folder, data), plan.cells, planned)))
        for data, planned in zip(sources, recipes, strict=True)
    ]
    tables = (_search if plan.search else _compare)(plan, work, folder / RUNS)
    tables = {name: table for name, table in tables.items() if len(table)}
    for name in TABLES:
        if name in tables:
            write_table(tables[name], folder / f"{name}.csv")
        else:  # another grid's, which would pass for this one's
            (folder / f"{name}.csv").unlink(missing_ok=True)
    return tables


def _checked_space(plan: Grid, task: str) -> dict[str, list[Any]]:
    """The search's values as a recipe reads them."""
    if not plan.recipe_for(task, plan.cells[0]).epochs:
        raise InputError(f"the recipe {plan.recipe} has no epochs, so there is no training to search")
    return {
        name: [getattr(plan.recipe_for(task, plan.cells[0] | {name: value}), name) for value in values]
        for name, values in plan.search.items()
    }


def _with_encoder(
    plan: Grid, paragraphs: list[str], folder: Path, data: Partition, cell: Cell, recipe: Recipe
) -> Recipe:
    """The recipe, on a copy of its encoder that is pre-trained on the documents if the cell says so."""
    from ..training.build import choose_encoder

    recipe = replace(recipe, encoder=choose_encoder(recipe, data.train.items), english_encoder=None)
    if not cell.get(PRETRAINED):
        return recipe
    pretraining = pretraining_recipe(plan.pretraining | {"encoder": recipe.encoder})
    encoder = folder / RUNS / fingerprint(pretraining, paragraphs)
    if not encoder.exists():
        logger.info("Pre-training %s", recipe.encoder)
        pretrain_on(paragraphs, pretraining, encoder)
    return replace(recipe, encoder=str(encoder.resolve()))


def _compare(plan: Grid, work: Work, folder: Path) -> dict[str, pd.DataFrame]:
    from .runs import Runner

    comparisons = []
    for data, recipes in work:
        runner, outcomes = Runner(folder, data, plan.seeds), []
        for number, (cell, recipe) in enumerate(zip(plan.cells, recipes, strict=True), 1):
            logger.info("%s, cell %d of %d: %s", data.name, number, len(recipes), cell)
            outcomes.append(runner.outcome(recipe))
        comparisons.append(Comparison(data, plan.cells, outcomes, runner.baselines()))
    makers: dict[str, Callable[[Comparison], Iterator[Row]]] = {
        "results": Comparison.results,
        "effects": partial(Comparison.effects, vary=plan.vary),
        "weights": Comparison.learned_weights,
    }
    tables = {
        name: pd.DataFrame([{"dataset": each.data.name} | row for each in comparisons for row in make(each)])
        for name, make in makers.items()
    }
    if len(plan.vary.get("multi_task", ())) == 2:
        tables["pos_regression"] = pos_regression(comparisons)
    return tables


def _search(plan: Grid, work: Work, folder: Path) -> dict[str, pd.DataFrame]:
    from .search import search

    trials = [
        {"dataset": data.name, **cell, **trial}
        for data, recipes in work
        for cell, recipe in zip(plan.cells, recipes, strict=True)
        for trial in search(folder, data, recipe, plan.search, plan.trials)
    ]
    return {"search": pd.DataFrame(trials)}
