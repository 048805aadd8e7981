"""A model's card, written from what its run recorded."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import EvalResult, ModelCardData

from ..files import TextOutput, atomic_file, check_output
from ..files.corpora import find_corpus
from ..model.configuration_qde import OLDEST_TRANSFORMERS, DifficultyConfig
from ..model.intervals import DEFAULT_LEVEL, half_width, of_form
from ..model.records import ALL, HELD_OUT, Origin, Scores
from ..pretrained.models import is_adapter, load_model, read_config
from ..pretrained.packaged.assembly import PACKED
from ..pretrained.secrecy import gives_away
from ..training.adapt import SETTINGS
from ..training.results import verdict
from .markdown import NO_REPOSITORY, render
from .metadata import languages_of
from .provenance import choose_licence, encoder_of, is_non_commercial, parts_of, title_of, word_table_notice
from .remote import check_repo_id
from .verification import example_items, required_libraries

METRICS = {
    "rmse": "RMSE",
    "baseline_rmse": "RMSE of the mean",
    "mae": "MAE",
    "pearson": "Pearson",
    "spearman": "Spearman",
    "coverage": f"{DEFAULT_LEVEL:.0%} interval coverage",
}


@dataclass(frozen=True)
class Measured:
    """Recorded scores, under a name that says which items they are, and what else those items did."""

    name: str
    role: str
    scores: Scores


def write_card(
    model: str | os.PathLike[str] | None,
    output: str | os.PathLike[str],
    *,
    repo_id: str | None = None,
    licence: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write the card of a saved model or adapter.

    Args:
        model: Its folder or Hub id. None is the packaged model.
        output: The Markdown file to write.
        repo_id: OWNER/NAME, for the card's title and snippet.
        licence: The Hub licence id that the card states.
        overwrite: Replace a file at `output`.

    >>> write_card("my-model", "model_cards/my-model.md", repo_id="me/my-model")
    """
    check_output(output, TextOutput((".md",)), overwrite=overwrite)
    if repo_id:
        check_repo_id(repo_id)
    source = PACKED if model is None else Path(model).expanduser()
    adapter = is_adapter(source)
    config = read_config(source) if source.is_dir() and not adapter else load_model(source).config
    card = model_card(config, repo_id, licence, adapter=adapter, leak=gives_away(source))
    with atomic_file(output) as path:
        path.write_text(card, encoding="utf-8")


def model_card(
    config: DifficultyConfig,
    repo_id: str | None,
    licence: str | None,
    *,
    adapter: bool = False,
    base: str | None = None,
    leak: str = "",
) -> str:
    """The card's text. `base` is the Hub id of an adapter's base, and `leak` what it gives away."""
    run, parts = config.run, parts_of(config)
    licence = choose_licence(parts, licence)
    name = repo_id.partition("/")[2] if repo_id else f"qde-{config.task}"
    splits, parent = _splits(config), base if adapter else encoder_of(run)
    corpora = {earlier.dataset.name: find_corpus(earlier.dataset.name) for earlier in run.lineage}
    corpus = corpora[run.dataset.name]
    metadata = ModelCardData(
        model_name=name,
        library_name="peft" if adapter else "transformers",
        tags=["qde", "text-regression", "item-difficulty", "education"],
        language=languages_of(config.languages) or (list(corpus.languages) if corpus else None),
        license=licence,
        base_model=parent,
        base_model_relation=parent and ("adapter" if adapter else "finetune"),
        datasets=[name for name in corpora if name and not corpora[name]] or None,
        eval_results=[result for split in splits for result in _eval_results(run.dataset, split)] or None,
    )
    return render(
        f"{config.task}.md",
        metadata,
        name=name,
        place=repo_id or NO_REPOSITORY,
        config=config,
        run=run,
        adapter=adapter,
        base=base,
        leak=leak,
        data=title_of(run.dataset),
        corpora=list(filter(None, corpora.values())),
        splits=splits,
        metrics=METRICS,
        verdict=verdict(config) if HELD_OUT in run.results else None,
        level=f"{DEFAULT_LEVEL:.0%}",
        widths=_widths(config),
        libraries=required_libraries(config, adapter),
        oldest=OLDEST_TRANSFORMERS,
        example=_as_python(example_items(config)[0]),
        settings=_settings(config),
        parts=parts,
        word_table_notice=word_table_notice,
        licence=licence,
        non_commercial=any(is_non_commercial(part.licence) for part in parts),
    )


def _splits(config: DifficultyConfig) -> list[Measured]:
    run, corpus = config.run, find_corpus(config.run.dataset.name)
    validation = corpus.validation_name if corpus else "validation"
    calibrated = ["calibrated the intervals"] * bool(config.intervals)
    splits = []
    for name, scores in run.results.items():
        if name != HELD_OUT:
            name, role = validation if name == "validation" else name, "played no part in the run"
        elif not run.settings["epochs"] and not run.base:
            name = "cross-validation"
            role = ", and ".join(["are the training items, each predicted without its fold", *calibrated])
        else:
            name = (
                validation if run.dataset.has_validation and not run.settings.get("holdout") else "held-out"
            )
            uses = ["chose the epoch", *["weighed the two heads"] * bool(config.kernel_points)]
            uses += ["decided whether to keep the adaptation"] * bool(run.base) + calibrated
            listed = " and ".join(filter(None, (", ".join(uses[:-1]), uses[-1])))
            role = f"also {listed}, so the figures may be a little too good"
        splits.append(Measured(name, role, scores))
    return splits


def _eval_results(data: Origin, split: Measured) -> list[EvalResult]:
    return [
        EvalResult(
            task_type="text-regression",
            task_name="Item difficulty estimation",
            dataset_type=data.name or "private",
            dataset_name=f"{title_of(data)}; the {split.name} items {split.role}",
            dataset_config=" ".join(stratum.split()) or None,
            dataset_split=split.name,
            metric_type=metric,
            metric_name=title,
            metric_value=float(scores[metric]),
        )
        for stratum, scores in split.scores.items()
        for metric, title in METRICS.items()
        if metric in scores
    ]


def _widths(config: DifficultyConfig) -> dict[str, dict[str, float | None]]:
    """Half an interval's width, by stratum and by how complete the item is."""
    widths = {
        stratum or ALL: {
            form: half_width(of_form(config.intervals, form), stratum, DEFAULT_LEVEL)
            for form in config.served_forms
        }
        for stratum in config.strata
    }
    return {stratum: by_form for stratum, by_form in widths.items() if any(by_form.values())}


def _settings(config: DifficultyConfig) -> dict[str, object]:
    """The settings that took effect in the last run."""
    run = config.run
    names = SETTINGS if run.base else sorted(run.settings)
    return {name: run.settings[name] for name in names if run.settings.get(name) not in (None, [])}


def _as_python(item: Mapping[str, object]) -> str:
    lines = (": ".join(json.dumps(part, ensure_ascii=False) for part in pair) for pair in item.items())
    return "{\n" + "".join(f"    {line},\n" for line in lines) + "}"
