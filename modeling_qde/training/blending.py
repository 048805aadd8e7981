"""The network's errors, and its weight against the kernel head."""

import numpy as np

from ..model.errors import FailedTraining
from ..model.inference import Examples, estimates
from ..model.modeling_base import DifficultyModel

PULL_ROWS = 20
WILD_ESTIMATE = 20  # standard deviations from the mean label


def network_errors(model: DifficultyModel, examples: Examples, precision: str) -> np.ndarray:
    """The errors of a model whose `kernel_weight` is still 0, on the labels' scale."""
    if not examples:
        return np.empty(0)
    config, values = model.config, estimates(model, examples, precision).double().numpy()
    if not np.abs(values - config.label_mean).mean() < WILD_ESTIMATE * config.label_std:
        raise FailedTraining("its estimates are far outside the labels' range")
    return values - [example["labels"] for example in examples]


def blend(network: np.ndarray, kernel: np.ndarray) -> tuple[float, np.ndarray]:
    """From the two heads' held-out errors, the kernel head's best weight and the errors of that blend."""
    steps = kernel - network
    pull = (
        PULL_ROWS * (steps @ steps) / max(len(steps), 1) + 1e-12
    )  # towards equal weights, which few rows cannot overrule
    weight = round(float(np.clip((pull / 2 - steps @ network) / (steps @ steps + pull), 0, 1)), 3)
    return weight, network + weight * steps
