"""Grid files: which recipes are trained, and on what. Imports no torch."""

import math
import os
from dataclasses import dataclass, field, fields
from itertools import product
from pathlib import Path
from typing import Any, get_origin

from ..model.errors import InputError
from ..training.recipe import Recipe, load_recipe, read_settings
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


@dataclass(frozen=True)
class Grid:
    """`docs/experiments.md` describes each entry."""

    datasets: list[str] = field(default_factory=list)
    recipe: str = "default"
    settings: dict[str, Any] = field(default_factory=dict)
    vary: dict[str, list[Any]] = field(default_factory=dict)
    seeds: int = 1
    folds: int = 0
    pretraining: dict[str, Any] = field(default_factory=dict)
    search: dict[str, list[Any]] = field(default_factory=dict)
    trials: int = 20

    @property
    def cells(self) -> list[Cell]:
        """Every combination. The first is the reference that the others are compared with."""
        return [dict(zip(self.vary, values, strict=True)) for values in product(*self.vary.values())]

    def recipe_for(self, task: str, cell: Cell) -> Recipe:
        own = {str(name): value for name, value in (self.settings | cell).items() if name != PRETRAINED}
        return load_recipe(task, self.recipe, **own)


def load_grid(name: str | os.PathLike[str]) -> Grid:
    """A packaged grid by name, or a YAML file by path."""
    path, written = read_settings(name, FOLDER, "packaged grid")
    kinds = {entry.name: get_origin(entry.type) or entry.type for entry in fields(Grid)}
    check_settings(written, kinds, f"{path}: a grid")
    for entry, value in written.items():
        least = 0 if entry == "folds" else 1
        if type(value) is not kinds[entry] or (type(value) is int and value < least):
            wanted: dict[Any, str] = {list: "a list", dict: "lines of `name: value`", str: "a name"}
            raise InputError(f"{path}: {entry} must be {wanted.get(kinds[entry], f'{least} or more')}")
    grid = Grid(**written)
    for setting, values in (*grid.vary.items(), *grid.search.items()):
        if not isinstance(values, list) or not 0 < len(values) == len(set(map(repr, values))):
            raise InputError(f"{path}: {setting} needs a list of different values, as in [1, 2]")
    if not all(isinstance(value, bool) for value in grid.vary.get(PRETRAINED, ())):
        raise InputError(f"{path}: {PRETRAINED} takes false and true")
    check_settings(grid.search, SEARCHABLE, f"{path}: a search")
    if grid.search and (grid.folds or grid.seeds > 1 or grid.search.keys() & grid.vary.keys()):
        raise InputError(f"{path}: a search takes no folds, no seeds, and no setting that is also in vary")
    if (runs := math.prod(map(len, grid.vary.values())) * grid.seeds * (grid.folds or 1)) > MAX_RUNS:
        raise InputError(f"{path}: {runs:,} runs for each dataset are over the limit of {MAX_RUNS:,}")
    return grid
