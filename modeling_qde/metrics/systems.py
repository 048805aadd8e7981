"""What is scored side by side: the model, a rival, and the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..model.items import Item
from .errors import rmse
from .means import Means, group_means, labels_of

MODEL, RIVAL = "model", "rival"
ZERO_R, STRATUM_MEAN, SHRUNK_MEAN, R2DE = "ZeroR", "group mean", "shrunk mean", "R2DE"
MEANS = STRATUM_MEAN, ZERO_R, SHRUNK_MEAN


@dataclass(frozen=True)
class System:
    """`runs` has the shape (seeds, rows, 3): a prediction and its interval's ends, or NaN."""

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
    kinds = {STRATUM_MEAN: "within", SHRUNK_MEAN: "shrunk"}  # a record of format 1 lacks the second
    runs = {name: group_means(means, items, kind) for name, kind in kinds.items() if kind in means}
    return {
        n: without_intervals(run) for n, run in ({ZERO_R: [means["overall"]] * len(items)} | runs).items()
    }


def mean_name(system: str, items: Sequence[Item]) -> str:
    """A mean baseline in words."""
    if system == ZERO_R:
        return "the overall mean"
    stratum = items[0].stratum_column
    cells = {stratum: any(i.stratum for i in items), "scale": any(i.scale for i in items)}
    each = " and ".join(name for name, used in cells.items() if used) or stratum
    return f"the mean of each {each}" + " (shrunk)" * (system == SHRUNK_MEAN)


def baselines_among(runs: Mapping[str, np.ndarray], items: Sequence[Item]) -> list[str]:
    """The baselines in `runs`, less any mean that says the same as an earlier one."""
    names = [ZERO_R]
    for name, least in ((STRATUM_MEAN, 1e-9), (SHRUNK_MEAN, 0.05)):  # in standard deviations of the labels
        gaps = (rmse((runs[name] - runs[other])[..., 0]) for other in names)
        if name in runs and min(gaps) > least * (labels_of(items).std() or 1):
            names.append(name)
    return names + [R2DE] * (R2DE in runs)


def baseline_systems(runs: Mapping[str, np.ndarray], items: Sequence[Item], source: str) -> dict[str, System]:
    """The baselines among `runs`, which were fitted on `source`."""
    r2de = f"TF-IDF and a random forest, tuned and fitted on {source}"
    return {
        name: System(r2de if name == R2DE else f"{mean_name(name, items)} in {source}", runs[name])
        for name in baselines_among(runs, items)
    }
