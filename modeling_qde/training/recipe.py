"""Recipes: the settings of a training run, kept in small YAML files. Imports no torch."""

import difflib
import math
import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import yaml

from ..model.errors import InputError
from ..model.records import Encoding, LayerPooling, Precision, TokenPooling

FOLDER = Path(__file__).parent / "recipes"
POSITIVE = {
    "encoder_layers",
    "batch_size",
    "gradient_accumulation",
    "learning_rate",
    "pooled_layers",
    "head_size",
}
FRACTIONS = {"encoder_dropout", "head_dropout", "holdout"}


@dataclass(frozen=True)
class Recipe:
    """Every setting, with its value when a file leaves it out. `docs/training.md` describes them."""

    encoder: str
    english_encoder: str | None = None
    encoder_layers: int | None = None
    encoder_dropout: float | None = None
    lora_rank: int = 0
    freeze_embeddings: bool = True

    max_length: int = 128
    input_fields: list | None = field(default=None, metadata={"task": "vocabulary"})
    encoding: Encoding = field(default="correct", metadata={"task": "question"})
    layer_pooling: LayerPooling = "none"
    pooled_layers: int = 4
    token_pooling: TokenPooling = "cls"
    head_size: int | None = field(default=None, metadata={"task": "vocabulary"})
    head_dropout: float = 0.1
    multi_task: bool = field(default=True, metadata={"task": "vocabulary"})
    features: bool = False
    word_vectors: bool = field(default=False, metadata={"task": "vocabulary"})
    readers: list = field(default_factory=list, metadata={"task": "vocabulary"})
    rival_words: int = field(default=12_000, metadata={"task": "vocabulary"})
    kernel_points: int = 0

    epochs: float = 3
    batch_size: int = 32
    gradient_accumulation: int = 1
    learning_rate: float = 2e-5
    head_learning_rate: float | None = None
    scalar_learning_rate: float = 1e-2
    weight_decay: float = 0.01
    warmup_steps: float = 0.05
    schedule: Literal["linear", "cosine", "constant_with_warmup"] = "linear"
    patience: int = 0
    holdout: float | None = None
    precision: Precision = "auto"
    seed: int = 0


def read_settings(name: str | os.PathLike[str], folder: Path, kind: str) -> tuple[Path, dict[Any, Any]]:
    """The YAML file that is packaged in `folder` under `name`, or else at that path, and what it holds."""
    packaged = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    path = packaged.get(str(name), Path(name))
    if not path.is_file():
        raise InputError(f"{name} is neither a file nor a {kind}; those are {', '.join(packaged)}")
    try:
        written = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(written, dict):
        raise InputError(f"{path} must hold lines of the form `name: value`")
    return path, written


def load_recipe(task: str, name: str | os.PathLike[str] = "default", /, **overrides: Any) -> Recipe:
    """A packaged recipe by name, or a YAML file by path, with `overrides` on top.

    >>> load_recipe("vocabulary", "paper", epochs=2).epochs
    2.0
    """
    path, written = read_settings(name, FOLDER / task, f"{task} recipe")
    settings = {key: _checked(task, str(key), value, f"{path}: ") for key, value in written.items()}
    settings = overridden(settings, {key: _checked(task, key, value, "") for key, value in overrides.items()})
    if "encoder" not in settings:
        raise InputError(f"{path} names no encoder")
    recipe = Recipe(**settings)
    if not recipe.epochs and not recipe.kernel_points:
        raise InputError("with epochs at 0 and no kernel_points, nothing would be trained")
    if task == "vocabulary" and (recipe.kernel_points or recipe.readers) and not recipe.features:
        raise InputError(
            "kernel_points and readers need features; without them, set kernel_points=0 and readers=[]"
        )
    return recipe


def overridden(settings: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """`overrides` on top of `settings`. What those say of their own encoder does not hold for another."""
    dropped = ("english_encoder", "encoder_layers") if "encoder" in overrides else ()
    return {name: value for name, value in settings.items() if name not in dropped} | overrides


def _checked(task: str, name: str, value: Any, place: str) -> Any:
    known = {
        setting.name: setting for setting in fields(Recipe) if setting.metadata.get("task", task) == task
    }
    if name not in known:
        hint = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(name, known, 1))
        raise InputError(f"{place}{name} is not a setting of {task} recipes{hint}")
    kind = known[name].type
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise InputError(f"{place}{name} must be one of {', '.join(get_args(kind))}, not {value!r}")
        return value
    kinds: tuple[Any, ...] = get_args(kind) or (kind,)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if float in kinds and type(value) in (int, str):  # YAML reads 2e-5 as text
        try:
            value = float(value)
        except ValueError:
            raise InputError(f"{place}{name} must be a number, not {value!r}") from None
    if not isinstance(value, kinds) or (isinstance(value, bool) and bool not in kinds):
        raise InputError(f"{place}{name} must be of type {kinds[0].__name__}, not {value!r}")
    if type(value) in (int, float):
        limit = 1 if name in FRACTIONS else math.inf
        if not 0 <= value < limit or (value == 0 and name in POSITIVE):
            bounds = ("above 0" if name in POSITIVE else "0 or more") + (" and below 1" if limit == 1 else "")
            raise InputError(f"{place}{name} must be {bounds}, not {value}")
    return value
