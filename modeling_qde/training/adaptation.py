"""Fitting a vocabulary model to one new L1: a new scale, new kernel weights, and LoRA in a tuned network."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import set_seed

from ..files import Bank, fold_parts, item_groups
from ..metrics.errors import rmse
from ..metrics.means import fit_means
from ..model.adapters import Adaptation, write_note
from ..model.inference import by_block, estimates, run_batches
from ..model.items import Item
from ..model.modeling_base import DifficultyModel
from .blending import blend, network_errors
from .encoding import Encoded, Memo, encode
from .finetune import run_trainer
from .fitting import FEWEST_ITEMS, FOLDS, hold_out
from .kernel import adapt_head, head_errors
from .kernel_data import kernel_data
from .labels import as_learned, label_limit, label_scale
from .measuring import HeldOut, record_held_out, record_training
from .recipe import Recipe
from .results import Split

NOTED = (
    *("strata", "label_name", "higher_is", "label_limit", "label_mean", "label_std", "scale_offsets"),
    *("kernel_weight", "reduced_kernel_weights", "network_corrects", "intervals", "typical"),
)
ADAPTER = "default"  # peft's name for a model's first adapter


@dataclass
class Part:
    """The items that are complete enough for one form, cut down to it."""

    items: list[Item]
    folds: list[list[int]]  # the places of the items that each split holds out

    @property
    def scored(self) -> list[int]:
        return [row for fold in self.folds for row in fold]

    def held_out(self, errors: np.ndarray) -> HeldOut:
        """The `errors` of the `scored` items, with their splits."""
        splits: list[Split] = [
            (
                [self.items[row] for row in np.setdiff1d(range(len(self.items)), fold)],
                [self.items[row] for row in fold],
            )
            for fold in self.folds
        ]
        return HeldOut(splits, errors)


def fit_adapter(
    model: DifficultyModel, bank: Bank, recipe: Recipe, checkpoints: Path, memo: Memo | None = None
) -> PeftModel:
    """A `PeftModel` for the L1 of `bank`. It changes `model` in place, so do not use that as a base again."""
    started, config, learned = time.monotonic(), model.config, as_learned(bank)
    set_seed(recipe.seed)
    if config.network_corrects:  # the kernel heads give the estimate, so there is no network to tune
        recipe = replace(recipe, epochs=0, holdout=None)
    items, held_out = hold_out(learned, None, recipe) if recipe.epochs else (learned.items, [])
    parts, memo = _parts(model, items, held_out, recipe.seed), {} if memo is None else memo

    def read(some: list[Item]) -> Encoded:
        return encode(model, some, recipe, memo)

    standard = {form: _standard_estimates(model, read(part.items), recipe) for form, part in parts.items()}
    line = _rescale(model, learned, items, _standard_estimates(model, read(items), recipe))
    before = {form: line(standard[form]) - [i.label for i in part.items] for form, part in parts.items()}
    record_training(model, items, held_out, recipe, base=config.run)
    adapted = get_peft_model(model, _lora(model, recipe))
    rescaled = {name: tensor.clone() for name, tensor in model.state_dict().items() if f".{ADAPTER}." in name}
    shares = config.kernel_weight, config.reduced_kernel_weights
    if recipe.epochs:
        config.kernel_weight, config.reduced_kernel_weights = 0.0, {}
        run_trainer(model, recipe, read(items), read(held_out), checkpoints)
    after, weights = {}, {}
    for form, part in parts.items():
        weights[form], after[form] = _adapt(model, form, read(part.items), part, before[form], recipe)
    before = {form: errors[parts[form].scored] for form, errors in before.items()}

    rmse_before, rmse_after = (rmse(next(iter(errors.values()))) for errors in (before, after))
    if not (improved := rmse_after < rmse_before):
        model.load_state_dict(rescaled, strict=False)
    config.kernel_weight, config.reduced_kernel_weights = shares
    if improved and model.heads:
        config.kernel_weight = weights.pop(config.served_forms[0], config.kernel_weight)
        config.reduced_kernel_weights = config.reduced_kernel_weights | weights
    held = {form: parts[form].held_out(errors) for form, errors in (after if improved else before).items()}
    _record(model, read(learned.items), held, bank)
    config.note(rmse_before=round(rmse_before, 4), rmse_after=round(rmse_after, 4))
    config.note(kept="adapted" if improved else "rescaled", seconds=round(time.monotonic() - started))
    return adapted


def _adaptation(model: DifficultyModel) -> Adaptation:
    """The adapter's copy, which peft keeps beside the base's."""
    return cast(Any, model.adaptation).modules_to_save[ADAPTER]


def _parts(model: DifficultyModel, items: list[Item], held_out: list[Item], seed: int) -> dict[str, Part]:
    """A part for each form that enough items reach. Without `held_out` items, each is held out in turn."""
    parts = {}
    for form in model.config.served_forms:
        kept, held = ([item.reduced(form) for item in some if item.has(form)] for some in (items, held_out))
        if held and kept:
            parts[form] = Part(kept + held, [list(range(len(kept), len(kept) + len(held)))])
        elif kept and not held_out and len(set(item_groups(kept))) >= FEWEST_ITEMS:
            parts[form] = Part(kept, [list(fold) for fold, _, _ in fold_parts(kept, FOLDS, seed)])
    return parts


def _standard_estimates(model: DifficultyModel, encoded: Encoded, recipe: Recipe) -> np.ndarray:
    values = estimates(model, encoded.examples, recipe.precision).double().numpy()
    return (values - model.config.label_mean) / model.config.label_std


@torch.no_grad()
def _rescale(
    model: DifficultyModel, bank: Bank, items: list[Item], standard: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Put all heads on the new labels' scale, by the line from the base's estimates of `items`; return it."""
    config, l1 = model.config, items[0].stratum
    stratum = config.strata.index(l1) if l1 in config.strata else -1
    config.update(label_scale(bank, items) | {"strata": [l1]})
    targets = (np.array([item.label for item in items]) - config.label_mean) / config.label_std
    slope = float(np.mean((standard - standard.mean()) * targets) / (standard.var() + 1e-6))
    intercept = float(-slope * standard.mean())
    model.regressor.out.weight *= slope
    model.regressor.out.bias.mul_(slope).add_(0 if config.network_corrects else intercept)
    scale = slope * torch.tensor([stratum >= 0, True], device=model.device)
    for form, head in model.heads.items():
        weights = model.adaptation.of(form)
        weights.coefficients.copy_(head.coefficients[[stratum, -1]] * scale[:, None])
        weights.offsets.copy_(head.offsets[[stratum, -1]] * scale)
        weights.offsets[-1] += intercept
    return lambda values: (slope * values + intercept) * config.label_std + config.label_mean


def _lora(model: DifficultyModel, recipe: Recipe) -> LoraConfig:
    """LoRA in each of the encoder's matrices. peft needs one even where none is tuned: it stays at zero."""
    linears = [f"encoder.{n}" for n, m in model.encoder.named_modules() if isinstance(m, torch.nn.Linear)]
    kinds = "|".join(sorted({name.rpartition(".")[2] for name in linears}))
    return LoraConfig(
        r=recipe.lora_rank,
        lora_alpha=2 * recipe.lora_rank,
        target_modules=rf"encoder\..*\.({kinds})" if recipe.epochs else re.escape(linears[-1]),
        modules_to_save=["regressor", "adaptation"],
    )


def _adapt(
    model: DifficultyModel, form: str, encoded: Encoded, part: Part, before: np.ndarray, recipe: Recipe
) -> tuple[float, np.ndarray]:
    """Adapt that form's kernel head, if any. Returns its share of an estimate, and the `scored` errors."""
    config, scored = model.config, part.scored
    if not config.network_corrects:
        network = network_errors(model, encoded.part(scored).examples, recipe.precision)
    if not model.heads:
        return 0.0, network
    head, weights = model.heads[form], _adaptation(model).of(form)
    data = kernel_data(model, encoded, recipe.precision, form)
    if config.network_corrects:  # the head need not learn what a further trained network adds to it
        added = torch.from_numpy(before / config.label_std).float() - head_errors(head, data, weights)[0]
        data = replace(data, targets=data.targets - added)
    kernel = adapt_head(head, weights, data, recipe.seed, part.folds)[0, scored].numpy() * config.label_std
    return (1.0, kernel) if config.network_corrects else blend(network, kernel)


def _record(model: DifficultyModel, encoded: Encoded, held: dict[str, HeldOut], bank: Bank) -> None:
    """Measure the adapted model, and write all that it replaces of its base's config into the adapter."""
    config = model.config
    inputs = run_batches(model, encoded.examples, model.kernel_inputs) if model.heads else torch.empty(0)
    config.typical = model.find_typical(encoded.items, by_block(model, inputs))
    record_held_out(
        model, dict.fromkeys(config.served_forms, HeldOut([([], [])], np.empty(0))) | held, label_limit(bank)
    )
    config.note(means=fit_means(bank.items))
    note = {name: getattr(config, name) for name in NOTED}
    note |= {"adapted_from": config.base_id, "beats_mean": config.run.beats_mean}
    write_note(_adaptation(model), note)
