"""Li et al.'s Table 3: whether the POS task lowers RMSE more where the POS head is more accurate."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from ..metrics.bootstrap import CONFIDENCE
from ..metrics.errors import ALL
from .tables import Comparison


def pos_regression(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Multi-task less single-task RMSE on POS accuracy, with a fixed effect for each dataset and L1."""
    points = pd.DataFrame(
        [point for each in comparisons for point in _points(each)],
        columns=["condition", "accuracy", "change"],
    ).dropna()
    design = pd.get_dummies(points["condition"], drop_first=True, dtype=float)
    design.insert(0, "intercept", 1.0)
    return least_squares(design.assign(**{"POS accuracy": points["accuracy"]}), points["change"].to_numpy())


def _points(comparison: Comparison) -> Iterator[tuple[str, float, float]]:
    for multi, single in comparison.twins("multi_task", True, False):
        parts = comparison.scorer.parts
        for l1 in [part for part in parts if part != ALL] or [ALL]:
            changes = comparison.rmse(multi, parts[l1]) - comparison.rmse(single, parts[l1])
            for hits, change in zip(multi.pos_hits, changes[:, 0], strict=True):
                yield f"{comparison.data.name}, {l1}", pd.Series(hits[parts[l1]]).mean(), change


def least_squares(design: pd.DataFrame, outcome: np.ndarray) -> pd.DataFrame:
    """Coefficients with their classical errors, or no rows where the points cannot determine them."""
    x, freedom = design.to_numpy(dtype=float), len(design) - design.shape[1]
    if freedom < 1 or np.linalg.matrix_rank(x) < x.shape[1]:
        return pd.DataFrame()
    inverse = np.linalg.pinv(x)
    coefficients = inverse @ outcome
    errors = np.sqrt(np.square(outcome - x @ coefficients).sum() / freedom * np.square(inverse).sum(1))
    low, high = stats.t.interval(CONFIDENCE, freedom, coefficients, errors)
    t = coefficients / errors
    columns = {"coefficient": coefficients, "coefficient_low": low, "coefficient_high": high, "se": errors}
    return pd.DataFrame(
        {"predictor": design.columns, **columns, "t": t, "p": 2 * stats.t.sf(abs(t), freedom)}
    )
