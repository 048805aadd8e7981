"""What `Trainer` reports after each epoch."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from transformers import EvalPrediction

from ..model.items import Item
from .difficulty_metric.difficulty_metric import DifficultyMetric


def metrics_for(
    items: Sequence[Item], pos_labels: Sequence[str]
) -> Callable[[EvalPrediction], dict[str, float]]:
    """`compute_metrics` for a `Trainer` whose evaluation set holds `items`, in their order."""

    def compute(outputs: EvalPrediction) -> dict[str, float]:
        logits, *rest = (
            outputs.predictions if isinstance(outputs.predictions, tuple) else (outputs.predictions,)
        )
        strata = [item.stratum for item in items]
        scores = DifficultyMetric(keep_in_memory=True).compute(
            predictions=logits[:, 0], references=outputs.label_ids, strata=strata
        )
        if rest and (hits := [hit for hit in pos_hits(items, rest[0], pos_labels) if hit is not None]):
            scores["pos_accuracy"] = float(np.mean(hits))
        return scores

    return compute


def pos_hits(items: Sequence[Item], logits: ArrayLike, pos_labels: Sequence[str]) -> list[bool | None]:
    """Whether the POS head is right about each item, and None for an item without a POS label."""
    return [
        pos_labels[guess] == item.pos if item.pos else None
        for item, guess in zip(items, np.asarray(logits).argmax(1), strict=True)
    ]
