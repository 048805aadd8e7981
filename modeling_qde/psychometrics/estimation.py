"""Fitting a log's blocks, on the scale that anchors and priors give them."""

from dataclasses import replace

import numpy as np

from ..model.errors import InputError, option
from .blocks import Block
from .linking import Drift, Link, centred, find_drift, fit_link, slope_interval
from .rasch import RaschFit, fit_rasch
from .references import Reference

STRETCH_LIMIT = 3.0
"""Priors are refused when their unit is plainly more than this many times too large or too small."""

_NEUTRAL_SD, _LINK_ROUNDS = 1.5, 6


def by_item(blocks: list[Block], values: list[np.ndarray]) -> np.ndarray:
    """Join one array per block in the order of the whole matrix's columns."""
    return np.concatenate(values)[np.argsort(np.concatenate([block.items for block in blocks]))]


def block_numbers(blocks: list[Block]) -> np.ndarray:
    return by_item(blocks, [np.full(len(block.items), n) for n, block in enumerate(blocks)])


def check_anchors(blocks: list[Block], anchors: Reference, ability_sd: float | None, scaling: float) -> Drift:
    """Calibrate without the anchors, and see whether the answers bear them out."""
    known = anchors.known
    free, se = np.full((2, len(known)), np.nan)
    drift = Drift(free.copy(), se, np.zeros_like(known), np.zeros_like(known))
    for block in blocks:
        if (here := known[block.items]).any():
            fit, items = fit_rasch(block.answers, ability_sd=ability_sd), block.items[here]
            free[items] = fit.difficulty[here]
            found = find_drift(
                free[items] - anchors.difficulty[items], np.hypot(fit.se[here], anchors.sd[items])
            )
            for whole, part in zip(drift, found, strict=True):
                whole[items] = part
    weights, number = 1 / (se[known] ** 2 + 0.02), block_numbers(blocks)[known]
    low, high = slope_interval(anchors.difficulty[known], free[known], weights, number)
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


def fit_blocks(
    blocks: list[Block], anchors: Reference, links: np.ndarray, priors: Reference, ability_sd: float | None
) -> tuple[list[RaschFit], Link | None]:
    """Fit each block with the anchors in `links` fixed, and with the other items' priors."""
    mean, sd = np.where(links, anchors.difficulty, np.nan), np.where(links, 0.0, np.inf)

    def fit_all() -> list[RaschFit]:
        return [fit_rasch(block.answers, mean[block.items], sd[block.items], ability_sd) for block in blocks]

    has = priors.known & ~anchors.known
    link, added = None, np.zeros(len(has))
    if has.any():
        numbers = block_numbers(blocks)
        number, anchored = numbers[has], np.bincount(numbers, links)[numbers[has]] > 0
        x = centred(priors.difficulty[has], np.ones(len(number)), number)
        level = priors.difficulty[has] - x
        # The first round gives all items one wide prior, so the predictions have no part in their own test.
        mean[has], sd[has] = level, _NEUTRAL_SD
        fits = fit_all()
        for _ in range(_LINK_ROUNDS):
            noise = 1 / by_item(blocks, [fit.information for fit in fits])[has]
            estimate = by_item(blocks, [fit.difficulty for fit in fits])[has]
            y = estimate + (estimate - mean[has]) * noise / sd[has] ** 2 - level  # the prior's pull undone
            if link is None:
                _check_priors(priors.name, *slope_interval(x, y, 1 / (noise + 0.1), number))
            link = fit_link(x, priors.sd[has], y, noise, number)
            # Without anchors the predictions are the only origin, and the group's mean takes up any gap.
            new_mean, new_sd = (
                level + anchored * link.shift + link.stretch * x,
                link.widening * priors.sd[has],
            )
            if max(abs(new_mean - mean[has]).max(), abs(new_sd - sd[has]).max()) < 0.01:
                break
            mean[has], sd[has] = new_mean, new_sd
            fits = fit_all()
        assert link is not None
        prior_share = noise / (noise + sd[has] ** 2)
        added[has] = prior_share**2 * ((x * link.stretch_se) ** 2 + anchored * link.shift_se**2)
    else:
        fits = fit_all()

    for n, (block, fit) in enumerate(zip(blocks, fits, strict=True)):
        fixed = links[block.items]
        weights = fit.information[fixed] / fit.information[fixed].sum()
        origin = ((weights * anchors.sd[block.items][fixed]) ** 2).sum()  # from the anchors' own errors
        se = np.sqrt(fit.se**2 + added[block.items] + origin)
        fits[n] = replace(fit, se=se, mean_se=np.sqrt(fit.mean_se**2 + origin))
    return fits, link


def _check_priors(name: str, low: float, high: float) -> None:
    if high < 0:
        raise InputError(
            f"{name} runs against the answers: the items that it calls harder were easier. If its "
            f"predictions run the other way, add a higher_is column or give {option('priors_higher_is')}"
        )
    if high < 1 / STRETCH_LIMIT or low > STRETCH_LIMIT:
        raise InputError(
            f"{name} cannot be linked to the answers: one unit of its predictions is worth {low:.2f} to "
            f"{high:.2f} in this log, where about 1 is expected. Check that the ids match and that the model "
            f"was trained on difficulties in logits, or calibrate without {option('priors')}"
        )
