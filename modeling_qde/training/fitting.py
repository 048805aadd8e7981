"""A recipe and a bank in, a trained and calibrated model out, in memory."""

import logging
import time
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from transformers import set_seed

from ..files import Bank, fold_parts, item_groups, split_by_item
from ..metrics.errors import rmse
from ..model.inference import run_batches
from ..model.intervals import MIN_ITEMS, spreads
from ..model.items import Item
from ..model.modeling_base import DifficultyModel
from ..processes.group import best_device
from .blending import blend, network_errors
from .build import build_model, choose_encoder
from .encoding import Encoded, Memo, encode
from .finetune import finetune, history, warn_of_collapse
from .kernel_data import fit_head, head_errors, kernel_data
from .recipe import Recipe
from .results import record_held_out, record_training
from .running import check_enough

logger = logging.getLogger(__name__)

FEWEST_ITEMS = 5
FOLDS = 5


def prepare(
    bank: Bank, recipe: Recipe, validation: Bank | None, memo: Memo | None
) -> tuple[DifficultyModel, Encoded, Encoded]:
    """An untrained model, the items that are to train it, and those that are held out."""
    check_enough(bank, FEWEST_ITEMS, "training")
    set_seed(recipe.seed)
    items, held_out = hold_out(bank, validation, recipe) if recipe.epochs else (bank.items, [])
    recipe = replace(recipe, encoder=choose_encoder(recipe, items), english_encoder=None)
    logger.info("Training on %s rows with the encoder %s", f"{len(items):,}", recipe.encoder)
    model = build_model(recipe, bank, items).to(best_device())
    train, held = (encode(model, part, recipe, memo) for part in (items, held_out))
    if model.feature_count:
        model.feature_encoder.standardise.fit(run_batches(model, train.examples, model.feature_values))
    record_training(model, items, held_out, {"settings": asdict(recipe)})
    return model, train, held


def fit(
    bank: Bank, recipe: Recipe, checkpoints: Path, validation: Bank | None = None, memo: Memo | None = None
) -> DifficultyModel:
    """Train a model on `bank`. `validation` picks the epoch and calibrates, unless there is a `holdout`."""
    started = time.monotonic()
    model, train, held = prepare(bank, recipe, validation, memo)
    if recipe.epochs:
        state = finetune(model, recipe, train, held, checkpoints)
        model.config.note(history=history(state))
        warn_of_collapse(model.eval(), train.examples, recipe.precision)
        _finish_network(model.requires_grad_(True), recipe, train, held)
    else:
        _fit_kernel_alone(model.eval(), recipe, train)
    model.config.note(seconds=round(time.monotonic() - started))
    return model


def hold_out(bank: Bank, validation: Bank | None, recipe: Recipe) -> tuple[list[Item], list[Item]]:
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


def _finish_network(model: DifficultyModel, recipe: Recipe, train: Encoded, held: Encoded) -> None:
    """Fit the kernel head if there is one, weigh it against the network, and calibrate."""
    config, spread, ungrouped = model.config, None, None
    errors = network = network_errors(model, held.examples, recipe.precision)
    if recipe.kernel_points:
        logger.info("Fitting the kernel head")
        data, unseen = (kernel_data(model, part, recipe.precision) for part in (train, held))
        # The training rows show far more steadily than the held-out few how the strata's errors compare.
        spread = spreads(
            fit_head(model.kernel_head, data, recipe.seed)[0].tolist(), [i.stratum for i in train.items]
        )
        kernel, blind = head_errors(model.kernel_head, unseen).numpy() * config.label_std
        config.kernel_weight, errors = blend(network, kernel)
        config.note(rmse_alone={"network": round(rmse(network), 4), "kernel": round(rmse(kernel), 4)})
        ungrouped = errors + config.kernel_weight * (blind - kernel)
    record_held_out(model, held.items, errors, [(train.items, held.items)], spread, ungrouped)


def _fit_kernel_alone(model: DifficultyModel, recipe: Recipe, train: Encoded) -> None:
    """With a frozen encoder, cross-validation is cheap: every item both trains and calibrates."""
    logger.info("Fitting the kernel head")
    folds, outside, inside = zip(*fold_parts(train.items, FOLDS, recipe.seed), strict=True)
    errors = fit_head(model.kernel_head, kernel_data(model, train, recipe.precision), recipe.seed, folds)
    model.config.kernel_weight = 1.0
    grouped, ungrouped = errors[:, np.concatenate(folds)].numpy() * model.config.label_std
    splits = list(zip(outside, inside, strict=True))
    record_held_out(model, [item for held in inside for item in held], grouped, splits, ungrouped=ungrouped)
