"""Grid files: which recipes are trained, and on what. Imports no torch."""

import math
import os
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Any

from ..model.errors import InputError
from ..training.recipe import Count, Recipe, Size, load_recipe, read_settings, validated
from ..training.running import check_settings

FOLDER = Path(__file__).parent / "grids"
PRETRAINED = "pretrained"  # varied like a setting, though no recipe has it
MAX_RUNS = 10_000
# A search encodes the items once, so it takes only settings that leave them as they are.
SEARCHABLE = (
    *("learning_rate", "head_learning_rate", "scalar_learning_rate", "weight_decay", "warmup_steps"),
    *("batch_size", "encoder_dropout", "head_dropout", "layer_pooling", "token_pooling", "lora_rank"),
)

Cell = dict[str, Any]  # one value of each setting that is varied


@dataclass
class Grid:
    """`docs/experiments.md` describes each entry."""

    datasets: list[str] = field(default_factory=list)
    recipe: str = "default"
    settings: dict[str, Any] = field(default_factory=dict)
    vary: dict[str, list[Any]] = field(default_factory=dict)
    seeds: Size = 1
    folds: Count = 0
    pretraining: dict[str, Any] = field(default_factory=dict)
    search: dict[str, list[Any]] = field(default_factory=dict)
    trials: Size = 20

    @property
    def cells(self) -> list[Cell]:
        """Every combination. The first is the reference that the others are compared with."""
        return [dict(zip(self.vary, values, strict=True)) for values in product(*self.vary.values())]

    def recipe_for(self, task: str, cell: Cell) -> Recipe:
        chosen = {name: value for name, value in (self.settings | cell).items() if name != PRETRAINED}
        return load_recipe(task, self.recipe, **chosen)


def load_grid(name: str | os.PathLike[str]) -> Grid:
    """A packaged grid by name, or a YAML file by path."""
    path, written = read_settings(name, FOLDER, "packaged grid")
    check_settings(written, [entry.name for entry in fields(Grid)], f"{path}: a grid")
    grid = validated(Grid, written, str(path))
    for setting, values in (*grid.vary.items(), *grid.search.items()):
        if not 0 < len(values) == len(set(map(repr, values))):
            raise InputError(f"{path}: {setting} needs a list of different values, as in [1, 2]")
    if not all(isinstance(value, bool) for value in grid.vary.get(PRETRAINED, ())):
        raise InputError(f"{path}: {PRETRAINED} takes false and true")
    check_settings(grid.search, SEARCHABLE, f"{path}: a search")
    if grid.search and (grid.folds or grid.seeds > 1 or grid.search.keys() & grid.vary.keys()):
        raise InputError(f"{path}: a search takes no folds, no seeds, and no setting that is also in vary")
    if (runs := math.prod(map(len, grid.vary.values())) * grid.seeds * (grid.folds or 1)) > MAX_RUNS:
        raise InputError(f"{path}: {runs:,} runs for each dataset are over the limit of {MAX_RUNS:,}")
    return grid
