"""The `evaluate` metric that `Trainer` reports. It is defined here, so it needs no network."""

from collections.abc import Callable, Sequence

import datasets
import evaluate
import numpy as np
from numpy.typing import ArrayLike
from transformers import EvalPrediction

from ..metrics.errors import ALL, regression_metrics, stratum_rows
from ..model.items import Item


class DifficultyMetric(evaluate.Metric):
    """RMSE, MAE, Pearson and Spearman, overall (`rmse`) and for each L1 or group (`rmse_es`).

    >>> DifficultyMetric().compute(predictions=[1, 2], references=[1, 4], strata=["es", "de"])["mae"]
    1.0
    """

    def __init__(self) -> None:
        super().__init__(keep_in_memory=True)

    def _info(self) -> evaluate.MetricInfo:
        number = datasets.Value("float64")
        features = datasets.Features({"predictions": number, "references": number})
        return evaluate.MetricInfo(description="Difficulty regression", citation="", features=features)

    def _compute(
        self, predictions: list[float], references: list[float], strata: Sequence[str] | None = None
    ) -> dict[str, float]:
        scores = {}
        for stratum, rows in stratum_rows(strata or [""] * len(references)).items():
            for name, value in regression_metrics(
                np.take(predictions, rows), np.take(references, rows)
            ).items():
                scores[name if stratum == ALL else f"{name}_{stratum}"] = value
        return scores


def metrics_for(
    items: Sequence[Item], pos_labels: Sequence[str]
) -> Callable[[EvalPrediction], dict[str, float]]:
    """`compute_metrics` for a `Trainer` whose evaluation set holds `items`, in their order."""

    def compute(outputs: EvalPrediction) -> dict[str, float]:
        logits, *rest = (
            outputs.predictions if isinstance(outputs.predictions, tuple) else (outputs.predictions,)
        )
        strata = [item.stratum for item in items]
        scores = DifficultyMetric().compute(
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
