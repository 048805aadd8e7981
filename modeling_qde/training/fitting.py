"""A recipe and a bank in, a trained and calibrated model out, in memory."""

import logging
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import set_seed

from ..files import Bank, fold_parts, item_groups, split_by_item
from ..model.inference import run_batches
from ..model.intervals import MIN_ITEMS, spreads
from ..processes.group import best_device
from .blending import blend, kernel_data, kernel_errors, network_errors, without_strata
from .build import build_model, choose_encoder
from .finetune import finetune, warn_of_collapse
from .kernel import fit_kernel, fit_prior
from .readers import Encoded, Memo, encode
from .recipe import Recipe
from .results import record_held_out, record_training
from .running import check_enough

logger = logging.getLogger(__name__)

FEWEST_ITEMS = 5
FOLDS = 5


def prepare(
    bank: Bank, recipe: Recipe, validation: Bank | None, memo: Memo | None
) -> tuple[Any, Encoded, Encoded]:
    """An untrained model, the items that are to train it, and those that are held out."""
    check_enough(bank, FEWEST_ITEMS, "training")
    set_seed(recipe.seed)
    items, held_out = hold_out(bank, validation, recipe) if recipe.epochs else (bank.items, [])
    recipe = replace(recipe, encoder=choose_encoder(recipe, items), english_encoder=None)
    logger.info("Training on %s rows with the encoder %s", f"{len(items):,}", recipe.encoder)
    model = build_model(recipe, bank, items).to(best_device())
    train, held = (encode(model, part, recipe, memo) for part in (items, held_out))
    if recipe.features:
        model.feature_encoder.standardise.fit(run_batches(model, train.examples, model.feature_values))
    record_training(model, items, held_out, {"settings": asdict(recipe)})
    return model, train, held


def fit(
    bank: Bank, recipe: Recipe, checkpoints: Path, validation: Bank | None = None, memo: Memo | None = None
) -> Any:
    """Train a model on `bank`. `validation` picks the epoch and calibrates, unless there is a `holdout`."""
    started = time.monotonic()
    model, train, held = prepare(bank, recipe, validation, memo)
    if recipe.epochs:
        state = finetune(model, recipe, train, held, checkpoints)
        model.config.record["history"] = [
            {
                "epoch": log["epoch"],
                **{n: log[f"eval_{n}"] for n in ("rmse", "pos_accuracy") if f"eval_{n}" in log},
            }
            for log in state.log_history
            if "eval_rmse" in log
        ]
        warn_of_collapse(model.eval(), train.examples, recipe.precision)
        _finish_network(model.requires_grad_(True), recipe, train, held)
    else:
        _fit_kernel_alone(model.eval(), recipe, train)
    model.config.record["seconds"] = round(time.monotonic() - started)
    return model


def hold_out(bank: Bank, validation: Bank | None, recipe: Recipe) -> tuple[list[Any], list[Any]]:
    """The items that train, and those that do not."""
    if validation and not recipe.holdout:
        return bank.items, validation.items
    groups = item_groups(bank.items)
    # A small bank gives up to a quarter of its items, to have enough for intervals.
    fraction = recipe.holdout or max(0.1, min(0.25, 2 * MIN_ITEMS / len(set(groups))))
    kept, held = split_by_item(bank.items, fraction, recipe.seed)
    # A stratum too small to land on both sides is worth more in training.
    trained = {bank.items[i].stratum for i in kept}
    needed = {groups[i] for i in held if bank.items[i].stratum not in trained}
    chosen = {i for i in held if groups[i] not in needed} or set(held)
    return [x for i, x in enumerate(bank.items) if i not in chosen], [bank.items[i] for i in sorted(chosen)]


def _finish_network(model: Any, recipe: Recipe, train: Encoded, held: Encoded) -> None:
    """Fit the kernel head if there is one, weigh it against the network, and calibrate."""
    errors, spread, ungrouped = network_errors(model, held.examples, recipe.precision), None, None
    if recipe.kernel_points:
        logger.info("Fitting the kernel head")
        data = kernel_data(model, train, recipe.precision)
        fit_kernel(model.kernel_head, data, fit_prior(data, recipe.seed))
        # The training rows show far more steadily than the held-out few how the strata's errors compare.
        spread = spreads(kernel_errors(model, data).tolist(), [item.stratum for item in train.items])
        unseen, config = kernel_data(model, held, recipe.precision), model.config
        kernel, blind = (
            kernel_errors(model, d).numpy() * config.label_std for d in (unseen, without_strata(unseen))
        )
        errors = blend(config, errors, kernel)
        ungrouped = errors + config.kernel_weight * (blind - kernel)
    record_held_out(model, held.items, errors, [(train.items, held.items)], spread, ungrouped)


def _fit_kernel_alone(model: Any, recipe: Recipe, train: Encoded) -> None:
    """With a frozen encoder, cross-validation is cheap: every item both trains and calibrates."""
    logger.info("Fitting the kernel head")
    items, data = train.items, kernel_data(model, train, recipe.precision)
    errors, splits = [], []
    prior = fit_prior(data, recipe.seed)  # its settings move too little to flatter the folds
    for fold, outside, inside in fold_parts(items, FOLDS, recipe.seed):
        kept = np.setdiff1d(np.arange(len(items)), fold)
        fit_kernel(model.kernel_head, data[torch.tensor(kept)], prior)
        unseen = data[torch.tensor(fold)]
        errors.append(torch.stack([kernel_errors(model, d) for d in (unseen, without_strata(unseen))]))
        splits.append((outside, inside))
    fit_kernel(model.kernel_head, data, prior)
    model.config.kernel_weight = 1.0
    grouped, ungrouped = torch.cat(errors, 1).numpy() * model.config.label_std
    record_held_out(
        model, [item for _, held in splits for item in held], grouped, splits, ungrouped=ungrouped
    )
