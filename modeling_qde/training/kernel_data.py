"""The kernel head's view of a bank: its inputs, its fit and its errors."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..files import item_groups
from ..model.adapters import Adaptation
from ..model.inference import run_batches
from ..model.kernel import KernelHead
from ..model.modeling_base import DifficultyModel
from .encoding import Encoded
from .kernel import STARTS, KernelData, fit_kernel, fit_prior


def kernel_data(
    model: DifficultyModel, encoded: Encoded, precision: str, form: str | None = None
) -> KernelData:
    """The rows as the head of `form` reads them; by default that of the most complete one."""
    form = form or model.config.served_forms[0]
    items, examples = encoded
    config, widths = model.config, torch.tensor([block.width for block in model.blocks_of(form)])
    centred = [e["labels"] - e.get("offsets", 0.0) - config.label_mean for e in examples]
    return KernelData(
        inputs=run_batches(model, examples, model.kernel_inputs, precision)[:, model.columns_of(form)],
        blocks=torch.arange(len(widths)).repeat_interleave(widths),
        strata=torch.tensor([example["strata"] for example in examples]),
        groups=torch.from_numpy(item_groups(items)),
        targets=torch.tensor(centred) / config.label_std,
        start=STARTS[config.task],
    )


def head_errors(head: KernelHead, data: KernelData, weights: Adaptation | None = None) -> Tensor:
    """Each row's error in standard units: first with its stratum known, then with it hidden."""
    hidden = replace(data, strata=torch.full_like(data.strata, -1))
    found = [
        torch.cat(
            [head(*chunk, weights) for chunk in zip(d.inputs.split(2048), d.strata.split(2048), strict=True)]
        )
        for d in (data, hidden)
    ]
    return torch.stack(found) - data.targets


def fit_head(head: KernelHead, data: KernelData, seed: int, folds: Sequence[list[int]] = ()) -> Tensor:
    """Fit `head` to all rows. Returns `head_errors` for each row, by a fit without its fold if it has one."""
    prior = fit_prior(data, seed)  # its settings move too little to flatter the folds
    errors = torch.zeros(2, len(data.targets))
    for fold in map(torch.tensor, folds):
        fit_kernel(head, data[torch.ones(len(data.targets)).index_fill(0, fold, 0).nonzero()[:, 0]], prior)
        errors[:, fold] = head_errors(head, data[fold])
    fit_kernel(head, data, prior)
    return errors if folds else head_errors(head, data)
