"""Columns of a bank that nothing read, and that seem to say something about its labels."""

import warnings

import pandas as pd
from scipy import stats

from ..files import Bank
from ..files.values import is_numeric
from ..model.cells import header_key

CHANCE = 0.001
MOST_COLUMNS, MOST_LEVELS, FEWEST_ROWS = 200, 30, 20
# Worked out from the same answers as the label, so unknown for a new item.
FROM_ANSWERS = (
    *("difficulty", "glmm_score", "proportion_correct", "percent_correct", "discrimination", "guessing"),
    *("a", "b", "c", "se", "responses", "infit", "outfit", "item_rest", "prediction", "lower", "upper"),
)


def promising_columns(bank: Bank) -> list[str]:
    """The spare headers whose cells go with the labels, beyond what the L1 or group explains."""
    if len(bank.table) != len(bank):
        return []
    labels = pd.Series([item.label for item in bank.items], dtype=float)
    left = labels - labels.groupby(
        pd.Series([f"{item.stratum}\t{item.scale}" for item in bank.items])
    ).transform("mean")
    spare = [name for name in bank.spare if header_key(name).removesuffix("_se") not in FROM_ANSWERS]
    with warnings.catch_warnings(action="ignore"):  # a constant column has no test, and so no chance
        return [name for name in spare[:MOST_COLUMNS] if _chance(bank, name, left) < CHANCE]


def _chance(bank: Bank, header: str, labels: pd.Series) -> float:
    texts = bank.table.texts(header).reset_index(drop=True)
    if (texts != "").sum() < FEWEST_ROWS:
        return 1.0
    if is_numeric(texts):
        return stats.spearmanr(bank.table.numbers(header, allow_blank=True), labels, nan_policy="omit").pvalue
    levels = [part for _, part in labels.groupby(texts)]
    return stats.f_oneway(*levels).pvalue if 1 < len(levels) <= MOST_LEVELS else 1.0
