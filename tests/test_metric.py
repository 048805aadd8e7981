"""The metric as `evaluate.load` gives it."""

import evaluate
import numpy as np
import pytest

from modeling_qde.training.difficulty_metric import METRIC_PATH


def test_the_loaded_metric_takes_logits_and_refuses_a_missing_estimate():
    metric = evaluate.load(METRIC_PATH, keep_in_memory=True)
    found = metric.compute(
        predictions=np.array([[1], [2], [4]]), references=[1, 4, 5], strata=["a", "a", "b"]
    )
    expected = {"rmse": (5 / 3) ** 0.5, "mae": 1, "spearman": 1, "rmse_a": 2**0.5, "mae_b": 1}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    with pytest.raises(ValueError, match="missing"):
        metric.compute(predictions=[1, None], references=[1, 2])
