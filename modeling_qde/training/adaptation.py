"""Fitting a vocabulary model to one new L1: a new scale, LoRA in the network, and a new kernel for the L1."""

import time
from pathlib import Path

import numpy as np
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import set_seed

from ..files import Bank
from ..metrics.errors import rmse
from ..model.adapters import Adaptation, write_note
from ..model.inference import Examples, estimates
from ..model.items import Item
from ..model.modeling_base import DifficultyModel
from .blending import blend, network_errors
from .encoding import encode
from .finetune import run_trainer
from .fitting import hold_out
from .kernel import adapt_head, head_errors
from .kernel_data import kernel_data
from .kernel_rows import KernelData
from .labels import label_scale
from .measuring import HeldOut, record_held_out, record_training
from .recipe import Recipe

NOTED = ("strata", "label_name", "higher_is", "label_mean", "label_std", "kernel_weight", "intervals")


def fit_adapter(model: DifficultyModel, bank: Bank, recipe: Recipe, checkpoints: Path) -> PeftModel:
    """A `PeftModel` for the L1 of `bank`. It changes `model` in place, so do not use that as a base again."""
    started, config = time.monotonic(), model.config
    set_seed(recipe.seed)
    items, held_out = hold_out(bank, None, recipe)
    encoded = encode(model, [*items, *held_out], recipe)
    trained, unseen = torch.arange(len(encoded.items)).split([len(items), len(held_out)])
    train, held = encoded.part(trained.tolist()), encoded.part(unseen.tolist())
    before = _rescale(model, bank, items, encoded.examples, recipe.precision)[len(items) :]
    base_weight, config.kernel_weight = config.kernel_weight, 0.0
    record_training(model, items, held_out, recipe, base=config.run)

    linears = {
        n.rpartition(".")[2] for n, m in model.encoder.named_modules() if isinstance(m, torch.nn.Linear)
    }
    lora = LoraConfig(
        r=recipe.lora_rank,
        lora_alpha=2 * recipe.lora_rank,
        target_modules=rf"encoder\..*\.({'|'.join(sorted(linears))})",
        modules_to_save=["regressor", "adaptation"],
    )
    adapted = get_peft_model(model, lora)
    adaptation = model.adaptation.modules_to_save["default"]
    untrained = {name: tensor.clone() for name, tensor in model.state_dict().items() if ".default." in name}
    run_trainer(model, recipe, train, held, checkpoints)
    after = network_errors(model, held.examples, recipe.precision)
    if config.kernel_points:
        data = kernel_data(model, encoded, recipe.precision)
        _add_kernel(model, adaptation, data[trained], recipe.seed)
        kernel = head_errors(model.kernel_head, data[unseen], adaptation)[0].numpy() * config.label_std
        config.kernel_weight, after = blend(after, kernel)

    improved = rmse(after) < rmse(before)
    if not improved or config.kernel_points:
        model.load_state_dict(
            {n: t for n, t in untrained.items() if not improved or "adaptation" in n}, strict=False
        )
    if not improved:
        config.kernel_weight = base_weight
    elif config.kernel_points:
        _add_kernel(
            model, adaptation, data, recipe.seed
        )  # items are scarce, and their errors are measured by now
    record_held_out(
        model, {config.served_forms[0]: HeldOut([(items, held_out)], after if improved else before)}
    )
    config.note(rmse_before=round(rmse(before), 4), rmse_after=round(rmse(after), 4))
    config.note(kept="adapted" if improved else "rescaled", seconds=round(time.monotonic() - started))
    write_note(
        adaptation,
        {name: getattr(config, name) for name in NOTED}
        | {"adapted_from": config.base_id, "beats_mean": config.run.beats_mean},
    )
    return adapted


@torch.no_grad()
def _rescale(
    model: DifficultyModel, bank: Bank, items: list[Item], encoded: Examples, precision: str
) -> np.ndarray:
    """Put both heads on the new labels' scale, by the line through `items`, and return all rows' errors."""
    config = model.config
    standard = (estimates(model, encoded, precision).double().numpy() - config.label_mean) / config.label_std
    vars(config).update(label_scale(bank, items))
    targets = (np.array([example["labels"] for example in encoded]) - config.label_mean) / config.label_std
    x, y = standard[: len(items)], targets[: len(items)]
    slope = float(np.mean((x - x.mean()) * y) / (x.var() + 1e-6))
    intercept = float(-slope * x.mean())
    model.regressor.out.weight *= slope
    model.regressor.out.bias.mul_(slope).add_(intercept)
    if config.kernel_points:
        stratum, head = encoded[0]["strata"], model.kernel_head
        scale = slope * torch.tensor([stratum >= 0, True], device=model.device)
        model.adaptation.coefficients.copy_(head.coefficients[[stratum, -1]] * scale[:, None])
        model.adaptation.offsets.copy_(head.offsets[[stratum, -1]] * scale)
        model.adaptation.offsets[-1] += intercept
        for example in encoded:
            example["strata"] = 0
    config.strata = [items[0].L1]
    return (slope * standard + intercept - targets) * config.label_std


def _add_kernel(model: DifficultyModel, adaptation: Adaptation, data: KernelData, seed: int) -> None:
    """Add to `adaptation` a Gaussian process of what the base's kernel leaves unexplained."""
    adapt_head(model.kernel_head, adaptation, data, seed)
