"""A model's card, written from what its run recorded."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCardData

from ..files import atomic_file
from ..metrics.errors import ALL
from ..model.errors import InputError
from ..model.intervals import DEFAULT_LEVEL, half_width
from ..model.processing_qde import read_config
from ..pretrained.models import is_adapter, load_model
from ..pretrained.packaged.assembly import PACKED
from ..training.adapt import SETTINGS
from ..training.recipe import Recipe
from ..training.results import HELD_OUT, verdict
from .examples import example_items, required_libraries
from .markdown import NO_REPOSITORY, languages_of, render
from .provenance import Data, choose_licence, encoder_of, is_non_commercial, parts_of, runs
from .remote import check_repo_id

METRICS = {
    "rmse": "RMSE",
    "baseline_rmse": "RMSE of the mean",
    "mae": "MAE",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "coverage": f"{DEFAULT_LEVEL:.0%} interval coverage",
}


@dataclass(frozen=True)
class Split:
    """Recorded scores, under a name that says which items they are, and what else those items did."""

    name: str
    role: str
    scores: dict[str, dict[str, Any]]


def write_card(
    model: str | os.PathLike[str] | None,
    output: str | os.PathLike[str],
    *,
    repo_id: str | None = None,
    licence: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write the card of a saved model or adapter, or with None that of the default model.

    >>> write_card("my-model", "model_cards/my-model.md", repo_id="me/my-model")
    """
    target = Path(output).expanduser()
    if target.suffix.lower() != ".md":
        raise InputError(f"{output}: a card's name must end in .md")
    if target.exists() and not overwrite:
        raise InputError(f"{output} already exists; name a new file, or add --overwrite to replace it")
    if repo_id:
        check_repo_id(repo_id)
    source = PACKED if model is None else Path(model).expanduser()
    adapter = is_adapter(source)
    config = read_config(source) if source.is_dir() and not adapter else load_model(source).config
    card = model_card(config, repo_id, licence, adapter=adapter)
    with atomic_file(target) as path:
        path.write_text(card, encoding="utf-8")


def model_card(
    config: Any, repo_id: str | None, licence: str | None, *, adapter: bool = False, base: str | None = None
) -> str:
    """The card's text. `base` is the Hub id of an adapter's base."""
    record, parts = config.record, parts_of(config)
    licence = choose_licence(parts, licence)
    name = repo_id.partition("/")[2] if repo_id else f"qde-{config.task}"
    data, splits = [Data.of(run) for run in runs(record)], _splits(config)
    parent = base if adapter else encoder_of(record)
    corpus = data[0].corpus
    languages = languages_of(config.strata) if config.task == "vocabulary" else corpus and corpus.languages
    metadata = ModelCardData(
        model_name=name,
        library_name="peft" if adapter else "transformers",
        tags=["qde", "text-regression", "item-difficulty", "education"],
        language=list(languages) if languages else None,
        license=licence,
        base_model=parent,
        base_model_relation=parent and ("adapter" if adapter else "finetune"),
        datasets=[own.name for own in data if own.name and not own.corpus] or None,
        eval_results=[result for split in splits for result in _eval_results(data[0], split)] or None,
    )
    widths = {s: half_width(config.intervals, s, DEFAULT_LEVEL) for s in config.strata}
    return render(
        "model.md",
        metadata,
        name=name,
        place=repo_id or NO_REPOSITORY,
        config=config,
        record=record,
        adapter=adapter,
        base=base,
        encoder=encoder_of(record),
        data=data,
        splits=splits,
        metrics=METRICS,
        verdict=verdict(config) if HELD_OUT in record.get("results", ()) else None,
        level=f"{DEFAULT_LEVEL:.0%}",
        widths={stratum or ALL: width for stratum, width in widths.items() if width is not None},
        libraries=required_libraries(config, adapter),
        example=json.dumps(example_items(config)[0], ensure_ascii=False, indent=4),
        settings=_settings(config),
        parts=parts,
        licence=licence,
        non_commercial=any(is_non_commercial(part.licence) for part in parts),
    )


def _splits(config: Any) -> list[Split]:
    record = config.record
    data, settings = Data.of(record), record.get("settings", {})
    validation = "dev" if data.name == "kvl" else "validation"
    calibrated = ["calibrated the intervals"] * bool(config.intervals)
    splits = []
    for name, scores in record.get("results", {}).items():
        if name != HELD_OUT:
            name, role = validation if name == "validation" else name, "played no part in the run"
        elif not settings["epochs"] and "base" not in record:
            name = "cross-validation"
            role = ", and ".join(["are the training items, each predicted without its fold", *calibrated])
        else:
            name = validation if data.has_validation and not settings["holdout"] else "held-out"
            uses = ["chose the epoch", *["weighed the two heads"] * bool(config.kernel_points)]
            uses += ["decided whether to keep the adaptation"] * ("base" in record) + calibrated
            listed = " and ".join(filter(None, (", ".join(uses[:-1]), uses[-1])))
            role = f"also {listed}, so the figures may be a little too good"
        splits.append(Split(name, role, scores))
    return splits


def _eval_results(data: Data, split: Split) -> list[EvalResult]:
    return [
        EvalResult(
            task_type="text-regression",
            task_name="Item difficulty estimation",
            dataset_type=data.name or "private",
            dataset_name=f"{data.title}; the {split.name} items {split.role}",
            dataset_config=" ".join(stratum.split()),
            dataset_split=split.name,
            metric_type=metric,
            metric_name=title,
            metric_value=float(scores[metric]),
        )
        for stratum, scores in split.scores.items()
        for metric, title in METRICS.items()
        if metric in scores
    ]


def _settings(config: Any) -> dict[str, Any]:
    """The settings that took effect in the last run."""
    recorded = config.record.get("settings", {})
    fields = Recipe.__dataclass_fields__
    names = SETTINGS if "base" in config.record else fields
    return {
        name: recorded[name]
        for name in names
        if recorded.get(name) not in (None, []) and fields[name].metadata.get("task") in (None, config.task)
    }
