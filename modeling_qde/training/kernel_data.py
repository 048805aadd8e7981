"""A bank as a kernel head reads it."""

import numpy as np
import torch

from ..files import item_groups
from ..model.inference import run_batches
from ..model.modeling_base import DifficultyModel
from .encoding import Encoded
from .kernel_rows import STARTS, KernelData


def kernel_data(
    model: DifficultyModel, encoded: Encoded, precision: str, form: str | None = None
) -> KernelData:
    """The rows as the head of `form` reads them; by default that of the most complete one."""
    (items, examples), config = encoded, model.config
    columns = model.columns_of(form or config.served_forms[0])
    centred = [e["labels"] - e.get("offsets", 0.0) - config.label_mean for e in examples]
    start, families = STARTS[config.task], item_groups(items)
    if start.errs_by_id and config.run.settings.get("public_data"):
        ids = [f"{family} {item.item_id}" for family, item in zip(families, items, strict=True)]
        families = np.unique(ids, return_inverse=True)[1]
    return KernelData(
        inputs=run_batches(model, examples, lambda batch: model.kernel_inputs(batch)[:, columns], precision),
        strata=torch.tensor([example["strata"] for example in examples]),
        families=torch.from_numpy(families),
        targets=torch.tensor(centred) / config.label_std,
        label_variances=(torch.tensor([item.label_se or 0.0 for item in items]) / config.label_std).square(),
        start=start,
    )
