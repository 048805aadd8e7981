"""A recipe and a bank in, a trained and calibrated model out, in memory."""

import logging
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import set_seed

from ..files import Bank, fold_parts, item_groups, split_by_item
from ..files.splits import splittable
from ..metrics.errors import rmse
from ..metrics.means import fit_means
from ..model.inference import by_block, run_batches
from ..model.intervals import MIN_ITEMS, spreads
from ..model.items import Item
from ..model.modeling_base import DifficultyModel
from ..model.records import ALL, HELD_OUT
from ..processes.group import best_device
from .blending import blend, network_errors
from .build import build_model, choose_encoder
from .encoding import Encoded, Memo, encode, predict_with
from .finetune import finetune, history, refuse_collapse
from .kernel import fit_head, head_errors
from .kernel_data import kernel_data
from .labels import as_learned, label_limit
from .measuring import HeldOut, record_held_out, record_training
from .recipe import Recipe
from .running import check_enough

logger = logging.getLogger(__name__)

FEWEST_ITEMS = 5
FOLDS = 5
COVARIATE_POINTS = 256


def prepare(
    bank: Bank, recipe: Recipe, validation: Bank | None, memo: Memo | None
) -> tuple[DifficultyModel, Encoded, Encoded]:
    """An untrained model, the items that are to train it, and those that are held out."""
    check_enough(bank, FEWEST_ITEMS, "training")
    set_seed(recipe.seed)
    bank = as_learned(replace(bank, items=splittable(bank.items)))
    validation = validation and as_learned(validation)
    items, held_out = hold_out(bank, validation, recipe) if recipe.epochs else (bank.items, [])
    recipe = replace(recipe, encoder=choose_encoder(recipe, items), english_encoder=None)
    logger.info("Training on %s rows with the encoder %s", f"{len(items):,}", recipe.encoder)
    model = build_model(recipe, bank, items, memo).to(best_device())
    train, held = (encode(model, part, recipe, memo) for part in (items, held_out))
    if model.feature_count:
        model.feature_encoder.standardise.fit(run_batches(model, train.examples, model.feature_values))
    record_training(model, items, held_out, recipe)
    return model, train, held


def fit(
    bank: Bank, recipe: Recipe, checkpoints: Path, validation: Bank | None = None, memo: Memo | None = None
) -> DifficultyModel:
    """Train a model on `bank`. `validation` picks the epoch and calibrates, unless there is a `holdout`."""
    started, memo = time.monotonic(), {} if memo is None else memo
    bank = replace(bank, items=splittable(bank.items))
    model, train, held = prepare(bank, recipe, validation, memo)
    config, forms = model.config, model.config.served_forms
    if recipe.epochs:
        config.note(history=history(finetune(model, recipe, train, held, checkpoints)))
        refuse_collapse(model.eval().requires_grad_(True), train.examples, recipe.precision)
        parts = {form: [item.reduced(form) for item in held.having(form).items] for form in forms}
        unseen = {form: encode(model, items, recipe, memo) for form, items in parts.items()}
        # All the network's errors come first, while no kernel head has a share in its estimates.
        errors = {form: network_errors(model, unseen[form].examples, recipe.precision) for form in forms}
        by_form = {f: _add_kernel(model, recipe, f, train.having(f), unseen[f], errors[f]) for f in forms}
    else:
        by_form = {form: _fit_kernel_alone(model.eval(), recipe, form, train.having(form)) for form in forms}
        model.rely_on_kernel()
    inputs = (
        run_batches(model, train.examples, model.kernel_inputs, recipe.precision)
        if model.heads
        else torch.empty(0)
    )
    families = zip(train.items, item_groups(train.items), strict=True)
    named = [replace(item, family=str(family)) for item, family in families]
    config.typical = model.find_typical(named, by_block(model, inputs))
    record_held_out(model, by_form, label_limit(bank))
    # The baselines are on the user's scale, which `train.items` are not.
    trained, held_out = hold_out(bank, validation, recipe) if recipe.epochs else (bank.items, [])
    config.note(means=fit_means(trained))
    if recipe.covariates and recipe.reads_text:
        alone = _errors_alone(replace(bank, items=trained), held_out, recipe, checkpoints, memo)
        config.note(rmse_alone=config.run.rmse_alone | alone)
    config.note(seconds=round(time.monotonic() - started))
    return model


def _errors_alone(
    bank: Bank, held: list[Item], recipe: Recipe, checkpoints: Path, memo: Memo
) -> dict[str, float]:
    """The held-out RMSE of a model of the text alone, and of one of the covariates alone."""
    logger.info("Training on the text alone and on the covariates alone, for comparison")
    bare: dict[str, Any] = {"features": False, "readers": [], "word_vectors": False, "epochs": 0}
    points, found = recipe.kernel_points or COVARIATE_POINTS, {}
    for name, part in {
        "text": replace(recipe, covariates=[], holdout=None),
        "covariates": replace(recipe, reads_text=False, kernel_points=points, **bare),
    }.items():
        model = fit(bank, part, checkpoints / name, replace(bank, items=held) if held else None, memo)
        found[name] = model.config.run.results[HELD_OUT][ALL]["rmse"]
        if held and not part.epochs:
            rows = zip(predict_with(model, held, part, memo), held, strict=True)
            found[name] = round(
                rmse([row["prediction"] - i.label for row, i in rows if row["prediction"] is not None]), 4
            )
    return found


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


def _add_kernel(
    model: DifficultyModel, recipe: Recipe, form: str, train: Encoded, held: Encoded, network: np.ndarray
) -> HeldOut:
    """Fit that form's kernel head, if there is one, and weigh it against the `network`'s held-out errors."""
    config, splits = model.config, [(train.items, held.items)]
    if not model.heads:
        return HeldOut(splits, network)
    logger.info("Fitting the kernel head")
    head = model.heads[form]
    fitted = fit_head(head, kernel_data(model, train, recipe.precision, form), recipe.seed)[0]
    kernel = blind = network
    if held.items:
        kernel, blind = (
            head_errors(head, kernel_data(model, held, recipe.precision, form)).numpy() * config.label_std
        )
    weight, errors = blend(network, kernel)
    if form != config.served_forms[0]:
        config.reduced_kernel_weights[form] = weight
    else:
        config.kernel_weight = weight
        config.note(rmse_alone={"network": round(rmse(network), 4), "kernel": round(rmse(kernel), 4)})
    # The training rows show far more steadily than the held-out few how the strata's errors compare.
    spread = spreads(fitted.tolist(), [item.stratum for item in train.items])
    return HeldOut(splits, errors, errors + weight * (blind - kernel), spread)


def _fit_kernel_alone(model: DifficultyModel, recipe: Recipe, form: str, train: Encoded) -> HeldOut:
    """With a frozen encoder, cross-validation is cheap: every item both trains and calibrates."""
    logger.info("Fitting the kernel head")
    folds, outside, inside = zip(*fold_parts(train.items, FOLDS, recipe.seed), strict=True)
    errors = fit_head(
        model.heads[form], kernel_data(model, train, recipe.precision, form), recipe.seed, folds
    )
    grouped, ungrouped = errors[:, np.concatenate(folds)].numpy() * model.config.label_std
    return HeldOut(list(zip(outside, inside, strict=True)), grouped, ungrouped)
