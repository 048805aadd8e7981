"""The kernel head's view of a bank, and its weight against the network."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from ..files import item_groups
from ..metrics.errors import rmse
from ..model.errors import FailedTraining
from ..model.inference import estimates, run_batches
from .kernel import STARTS, KernelData
from .readers import Encoded

PULL_ROWS = 20
WILD_ESTIMATE = 20  # standard deviations from the mean label


def kernel_data(model: Any, encoded: Encoded, precision: str) -> KernelData:
    items, examples = encoded
    config, widths = model.config, torch.tensor(model.kernel_blocks())
    centred = [e["labels"] - e.get("offsets", 0.0) - config.label_mean for e in examples]
    return KernelData(
        inputs=run_batches(model, examples, model.kernel_inputs, precision),
        blocks=torch.arange(len(widths)).repeat_interleave(widths),
        strata=torch.tensor([example["strata"] for example in examples]),
        groups=torch.from_numpy(item_groups(items)),
        targets=torch.tensor(centred) / config.label_std,
        start=STARTS[config.task],
    )


def kernel_errors(model: Any, data: KernelData, weights: Any = None) -> torch.Tensor:
    """The kernel head's errors, in standard units."""
    chunks = zip(data.inputs.split(2048), data.strata.split(2048), strict=True)
    return torch.cat([model.kernel_head(*chunk, weights) for chunk in chunks]) - data.targets


def without_strata(data: KernelData) -> KernelData:
    return replace(data, strata=torch.full_like(data.strata, -1))


def network_errors(model: Any, examples: list[Any], precision: str) -> np.ndarray:
    """The errors of a model whose `kernel_weight` is still 0, on the labels' scale."""
    config, values = model.config, estimates(model, examples, precision).double().numpy()
    if not np.abs(values - config.label_mean).mean() < WILD_ESTIMATE * config.label_std:
        raise FailedTraining("its estimates are far outside the labels' range")
    return values - [example["labels"] for example in examples]


def blend(config: Any, network: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Set `kernel_weight` from the two heads' held-out errors, and return the errors of their blend."""
    steps = kernel - network
    pull = PULL_ROWS * np.mean(steps**2) + 1e-12  # towards equal weights, which few rows cannot overrule
    config.kernel_weight = round(
        float(np.clip((pull / 2 - steps @ network) / (steps @ steps + pull), 0, 1)), 3
    )
    config.record["rmse_alone"] = {"network": round(rmse(network), 4), "kernel": round(rmse(kernel), 4)}
    return network + config.kernel_weight * steps
