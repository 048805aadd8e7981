"""Recipes: the settings of a training run, kept in small YAML files. Imports no torch."""

import difflib
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml
from pydantic import Field, TypeAdapter, ValidationError

from ..model.errors import InputError
from ..model.records import Encoding, LayerPooling, Precision, TokenPooling

FOLDER = Path(__file__).parent / "recipes"
Count = Annotated[int, Field(ge=0, strict=True)]
Size = Annotated[int, Field(gt=0, strict=True)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Share = Annotated[float, Field(ge=0, lt=1)]
Settings = TypeVar("Settings")


@dataclass(frozen=True)
class Recipe:
    """Every setting, with its value when a file leaves it out. `docs/training.md` describes them."""

    encoder: str
    english_encoder: str | None = None
    encoder_layers: Size | None = None
    encoder_dropout: Share | None = None
    lora_rank: Count = 0
    freeze_embeddings: bool = True

    prompt: str | None = None
    max_length: Count = 128
    input_fields: list[str] | None = field(default=None, metadata={"task": "vocabulary"})
    encoding: Encoding = field(default="correct", metadata={"task": "question"})
    layer_pooling: LayerPooling = "none"
    pooled_layers: Size = 4
    token_pooling: TokenPooling = "cls"
    head_size: Size | None = field(default=None, metadata={"task": "vocabulary"})
    head_dropout: Share = 0.1
    multi_task: bool = field(default=True, metadata={"task": "vocabulary"})
    features: bool = False
    word_vectors: bool = field(default=False, metadata={"task": "vocabulary"})
    readers: list[str] = field(default_factory=list, metadata={"task": "vocabulary"})
    rival_words: Count = field(default=12_000, metadata={"task": "vocabulary"})
    kernel_points: Count = 0
    public_data: bool = False
    covariates: list[str] = field(default_factory=list)
    reads_text: bool = True

    epochs: Amount = 3
    batch_size: Size = 32
    gradient_accumulation: Size = 1
    learning_rate: Annotated[Amount, Field(gt=0)] = 2e-5
    head_learning_rate: Amount | None = None
    scalar_learning_rate: Amount = 1e-2
    weight_decay: Amount = 0.01
    warmup_steps: Amount = 0.05
    schedule: Literal["linear", "cosine", "constant_with_warmup"] = "linear"
    patience: Count = 0
    holdout: Share | None = None
    precision: Precision = "auto"
    seed: Count = 0


def settings_of(recipe: Recipe, task: str) -> dict[str, Any]:
    """The settings that mean something for that task."""
    return {f.name: getattr(recipe, f.name) for f in fields(recipe) if f.metadata.get("task", task) == task}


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


def load_recipe(task: str, name: str | os.PathLike[str] = "default", /, **overrides: object) -> Recipe:
    """A packaged recipe by name, or a YAML file by path, with `overrides` on top.

    >>> load_recipe("vocabulary", "paper", epochs=2).epochs
    2.0
    """
    path, written = read_settings(name, FOLDER / task, f"{task} recipe")
    settings = overridden(written, overrides)
    known = settings_of(Recipe(""), task)
    for key in map(str, settings):
        if key not in known:
            hint = "".join(f"did you mean {near}?" for near in difflib.get_close_matches(key, known, 1))
            place = "" if key in overrides else str(path)
            raise InputError(f"{key} is not a setting of {task} recipes", place=place, remedy=hint)
    recipe = validated(Recipe, settings, str(path), given=overrides)
    if not recipe.epochs and not recipe.kernel_points:
        raise InputError("with epochs at 0 and no kernel_points, nothing would be trained")
    if not recipe.reads_text and (recipe.epochs or not recipe.covariates):
        raise InputError("without reads_text, a recipe needs covariates and epochs at 0")
    if recipe.readers and not recipe.features:
        raise InputError("readers need features; without them, set readers=[]")
    return recipe


def overridden(settings: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """`overrides` on top of `settings`. What those say of their own encoder does not hold for another."""
    dropped = ("english_encoder", "encoder_layers") if "encoder" in overrides else ()
    if dropped and "encoder" in settings.get("readers", ()):  # the further readers were chosen to go with it
        settings = settings | {"readers": ["encoder"]}
    return {name: value for name, value in settings.items() if name not in dropped} | overrides


def validated(
    kind: type[Settings], values: Mapping[str, Any], path: str, given: Collection[str] = ()
) -> Settings:
    """`values` as the dataclass `kind`. A fault lies in the file at `path`, unless it was `given`."""
    plain = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in values.items()
    }
    try:
        return TypeAdapter(kind).validate_python(plain)
    except ValidationError as error:
        fault = error.errors()[0]
        name, wanted = str(fault["loc"][0]), fault["msg"].replace("Input should", "must")
        cause = (
            f"{name} is missing" if fault["type"] == "missing" else f"{name} {wanted}, not {fault['input']!r}"
        )
        raise InputError(cause, place="" if name in given else path) from None
