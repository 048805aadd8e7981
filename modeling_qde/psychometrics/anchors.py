"""Whether a log's answers bear out a bank's anchors."""

import numpy as np

from ..model.errors import InputError, option
from .beliefs import UNIT_ANCHORS
from .design import MODEL_NAMES, MODELS, Model
from .irt import fit_irt
from .linking import Drift, centred, find_drift, slope_interval
from .references import Reference, not_logits
from .sample import Block, block_numbers

_LOGITS_PER_SHARE = 5.0


def choose_model(irt: str | None, anchors: Reference) -> str:
    """The model that was asked for, or else the simplest that can hold the anchors' curves."""
    values = anchors.values
    needed = (
        "3pl"
        if (values.guessing > 0).any()
        else "2pl"
        if (abs(values.discrimination - 1) > 0).any()
        else "rasch"
    )
    if irt and MODELS[irt] < MODELS[needed]:
        raise InputError(
            f"its difficulties come from the {MODEL_NAMES[needed]}, and mean something else in the "
            f"{MODEL_NAMES[irt]} model",
            place=anchors.name,
            remedy=f"use {option('irt', needed)}",
        )
    return irt or needed


def check_anchors(blocks: list[Block], anchors: Reference, model: Model, scaling: float) -> Drift:
    """Calibrate with the anchors' difficulties set free, and compare."""
    known, bank = anchors.known, anchors.values
    free, se = np.full((2, len(known)), np.nan)
    drift = Drift(free.copy(), se, np.zeros_like(known), np.zeros_like(known))
    shapes = bank._replace(difficulty=free.copy(), sd=free.copy())
    for block in blocks:
        if (here := known[block.items]).any():
            fit, items = fit_irt(block.design, model, shapes.take(block.items)), block.items[here]
            stretch = 1.0
            if (
                model.parameters > 1
                and np.isnan(bank.discrimination[items]).all()
                and len(items) >= UNIT_ANCHORS
            ):
                # The free fit took its unit from the people, and only the anchors' spread can convert it.
                stretch = bank.difficulty[items].std() / max(fit.difficulty[here].std(), 1e-6)
            free[items] = stretch * fit.difficulty[here]
            found = find_drift(
                free[items] - bank.difficulty[items], np.hypot(stretch * fit.se[here], bank.sd[items])
            )
            for whole, part in zip(drift, found, strict=True):
                whole[items] = part
    weights, number = 1 / (se[known] ** 2 + 0.02), block_numbers(blocks, len(known))[known]
    if anchors.doubted is not None:
        _check_logits(anchors.name, anchors.doubted, bank.difficulty[known], free[known], weights, number)
    low, high = slope_interval(bank.difficulty[known], free[known], weights, number)
    if high < 0:
        raise InputError(
            f"{anchors.name} runs against the answers: a higher difficulty must mean a harder item"
        )
    if low > 1.4 or (scaling > 1 and high < 1 / 1.4):
        raise InputError(
            f"{anchors.name} is in another unit: the answers spread its items {(low + high) / 2:.1f} times "
            f"as far. Anchors are in logits, or on the 1.7 scale with {option('scaling', 1.7)}"
        )
    return drift


def _check_logits(
    name: str,
    written: np.ndarray,
    given: np.ndarray,
    free: np.ndarray,
    weights: np.ndarray,
    block: np.ndarray,
) -> None:
    """Refuse values in the range of shares or of mean ratings, unless the answers show them to be logits."""

    def misfit(slope: float) -> float:
        return weights @ centred(free - slope * given, weights, block) ** 2

    if written.min() >= 0 and written.max() <= 1:
        # Twice the log odds beforehand: few files hold shares, but only one logit in three is in that range.
        suspicion = 2 * (len(written) * np.log(3) - np.log(20))
        if min(misfit(_LOGITS_PER_SHARE), misfit(-_LOGITS_PER_SHARE)) < misfit(1) + suspicion:
            raise not_logits(name, written, "shares correct")
    # Ratings would put these people near the middle of their range, far above a bank's own.
    if written.min() >= 1 and np.median(given - free) > 1.8 and misfit(1) > 3 * len(given):
        raise not_logits(name, written, "ratings")
