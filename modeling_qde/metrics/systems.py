"""What is scored side by side: the model, a rival, and the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..model.items import Item
from .means import Means, group_means

MODEL, RIVAL = "model", "rival"
ZERO_R, STRATUM_MEAN, R2DE = "ZeroR", "group mean", "R2DE"


@dataclass(frozen=True)
class System:
    """`runs` has the shape (seeds, rows, 3): a prediction, and its interval's ends or NaN."""

    about: str
    runs: np.ndarray
    level: float | None = None
    states_direction: bool = True  # a plain file of predictions does not


def owner(system: str) -> str:
    """The system's name as the start of a sentence: "The model's"."""
    return f"The {system}'s" if system in (MODEL, RIVAL) else f"{system}'s"


def without_intervals(predictions: ArrayLike) -> np.ndarray:
    return np.pad(np.asarray(predictions, dtype=float)[:, None], ((0, 0), (0, 2)), constant_values=np.nan)


def mean_baselines(means: Means, items: Sequence[Item]) -> dict[str, np.ndarray]:
    return {
        ZERO_R: without_intervals([means["overall"]] * len(items)),
        STRATUM_MEAN: without_intervals(group_means(means, items)),
    }


def mean_name(system: str, items: Sequence[Item]) -> str:
    """A mean baseline in words."""
    if system == ZERO_R:
        return "the overall mean"
    stratum = items[0].stratum_column
    cells = {stratum: any(i.stratum for i in items), "scale": any(i.scale for i in items)}
    return "the mean of each " + (" and ".join(name for name, used in cells.items() if used) or stratum)


def baseline_systems(runs: Mapping[str, np.ndarray], items: Sequence[Item], source: str) -> dict[str, System]:
    """The baselines among `runs`, fitted on `source`, less a group mean that equals ZeroR."""
    names = [ZERO_R]
    if not np.array_equal(runs[ZERO_R], runs[STRATUM_MEAN], equal_nan=True):
        names.append(STRATUM_MEAN)
    systems = {name: System(f"{mean_name(name, items)} in {source}", runs[name]) for name in names}
    if R2DE in runs:
        systems[R2DE] = System(f"TF-IDF and a random forest, tuned and fitted on {source}", runs[R2DE])
    return systems
