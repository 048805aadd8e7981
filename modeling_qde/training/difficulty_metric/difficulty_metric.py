"""The `evaluate` metric. `evaluate.load` runs a copy of this file, so its imports are absolute."""

from collections.abc import Sequence

import datasets
import evaluate
import numpy as np
from numpy.typing import ArrayLike

from modeling_qde.metrics.errors import ALL, regression_metrics, stratum_rows


class DifficultyMetric(evaluate.Metric):
    """RMSE, MAE, Pearson and Spearman, overall (`rmse`) and for each L1 or group (`rmse_es`).

    Args:
        predictions: An estimate for each item, or a model's logits of shape (items, 1).
        references: Each item's label, on the same scale.
        strata: Optionally, each item's L1 or group.

    >>> DifficultyMetric().compute(predictions=[1, 2], references=[1, 4], strata=["es", "de"])["mae"]
    1.0
    """

    def _info(self) -> evaluate.MetricInfo:
        number = datasets.Value("float64")
        return evaluate.MetricInfo(
            description="Error and agreement between estimated and true item difficulty.",
            citation="",
            inputs_description=self.__doc__,
            features=datasets.Features({"predictions": number, "references": number}),
        )

    def add_batch(self, *, predictions: ArrayLike, references: ArrayLike) -> None:
        """Add a batch of estimates and their labels."""
        predicted, true = (np.asarray(values, dtype=float).ravel() for values in (predictions, references))
        super().add_batch(predictions=predicted, references=true)

    def _compute(
        self, predictions: list[float], references: list[float], strata: Sequence[str] | None = None
    ) -> dict[str, float]:
        predicted, true = np.array([predictions, references], dtype=float)
        if not np.isfinite(predicted - true).all():
            raise ValueError("an estimate or a label is missing; leave such items out, and say how many")
        if strata is not None and len(strata) != len(true):
            raise ValueError(f"there are {len(strata)} strata for {len(true)} items")
        return {
            name if stratum == ALL else f"{name}_{stratum}": value
            for stratum, rows in stratum_rows([""] * len(true) if strata is None else strata).items()
            for name, value in regression_metrics(predicted[rows], true[rows]).items()
        }
