"""What one system predicted."""

import math
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Outcome:
    """The arrays have a line for each seed and a column for each scored item. `weights` has each run's."""

    predictions: np.ndarray
    pos_hits: np.ndarray  # NaN without a POS head or a POS label
    held_out_rmse: float = math.nan
    weights: list[dict[str, dict[str, float]]] = field(default_factory=list)
