"""What a run measures and records: the items that it met, its intervals and its held-out errors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..files.splits import families_among
from ..metrics.errors import rmse
from ..metrics.means import fit_means
from ..model.inference import intervals_for
from ..model.intervals import from_logit, join_forms
from ..model.items import Item
from ..model.modeling_base import DifficultyModel
from ..model.records import HELD_OUT, Run
from ..model.seen import with_items
from .recipe import Recipe, settings_of
from .results import Split, held_out_scores, split_scores


@dataclass(frozen=True)
class HeldOut:
    """The errors for the held-out items of each split in turn, on the scale that labels are learned on."""

    splits: Sequence[Split]
    errors: np.ndarray
    ungrouped: np.ndarray | None = None  # the errors with groups hidden, which size a new group's interval
    spread: dict[str, float] | None = None  # how the strata's errors compare, if more rows have shown it

    @property
    def items(self) -> list[Item]:
        return [item for _, held in self.splits for item in held]


def record_training(
    model: DifficultyModel,
    items: Sequence[Item],
    held_out: Sequence[Item],
    recipe: Recipe,
    base: Run | None = None,
) -> None:
    def public(name: str) -> str | None:  # a local path must not travel
        return None if name != "encoder" and Path(name).exists() else name

    config = model.config
    settings = settings_of(recipe, config.task) | {"encoder": public(recipe.encoder)}
    settings |= {"readers": list(map(public, recipe.readers))}
    config.record = Run(settings, train_rows=len(items), means=fit_means(items), base=base).to_json()
    model.seen = with_items(model.seen, config, items, held_out).to(model.device)
    config.seen_count = len(model.seen)


def record_held_out(model: DifficultyModel, by_form: Mapping[str, HeldOut], label_limit: int = 0) -> None:
    """Calibrate each form's intervals, and record the errors of the most complete, on the user's scale."""
    config, intervals = model.config, {}
    for form, held in by_form.items():
        families = families_among(held.items, held.splits[0][0])[: len(held.items)].tolist()
        found = intervals[form] = intervals_for(
            model, form, held.items, held.errors.tolist(), families, held.spread
        )
        if found and config.item_type.open_strata:
            ratio = (
                1.0 if held.ungrouped is None else round(rmse(held.ungrouped) / (rmse(held.errors) or 1), 2)
            )
            found["other_spread"] = max(1.0, ratio)
    config.intervals, config.label_limit = join_forms(intervals), label_limit

    def on_scale(items: Sequence[Item]) -> list[Item]:
        return [replace(item, label=from_logit(item.label or 0, label_limit)) for item in items]

    held = next(held for held in by_form.values() if held.items)
    values = [
        from_logit((i.label or 0) + error, label_limit)
        for i, error in zip(held.items, held.errors, strict=True)
    ]
    splits = [(on_scale(trained), on_scale(unseen)) for trained, unseen in held.splits]
    config.note(results={HELD_OUT: held_out_scores(splits, values)})
    model.accept_weights()


def record_split(model: DifficultyModel, name: str, items: Sequence[Item]) -> None:
    """Record the errors, and the intervals' coverage, on items that played no part in the run."""
    rows, run = model.predict(items, allow_unknown_l1=True), model.config.run
    if estimated := [
        (item, row) for item, row in zip(items, rows, strict=True) if row["prediction"] is not None
    ]:
        values, lower, upper = ([row[n] for _, row in estimated] for n in ("prediction", "lower", "upper"))
        scores = split_scores([item for item, _ in estimated], values, run.means, lower, upper)
        model.config.note(results=run.results | {name: scores})
