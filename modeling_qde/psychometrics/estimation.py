"""Fitting a log's blocks, on the scale that anchors and priors give them."""

import numpy as np

from ..model.errors import InputError, option
from .curves import LOCATION
from .design import Known, Model
from .irt import Fit, fit_irt
from .linking import Link, centred, fit_link, slope_interval
from .references import Reference
from .sample import Block, block_numbers, by_item

STRETCH_LIMIT = 3.0
"""Priors are refused when their unit is plainly more than this many times too large or too small."""

_NEUTRAL_SD, _LINK_ROUNDS = 1.5, 6


def fit_blocks(
    blocks: list[Block], anchors: Reference, links: np.ndarray, priors: Reference, model: Model
) -> tuple[list[Fit], Link | None]:
    """Fit each block with the anchors in `links` fixed, and with the other items' priors."""
    known = anchors.values._replace(
        difficulty=np.where(links, anchors.values.difficulty, np.nan), sd=np.where(links, 0.0, np.nan)
    )
    if (has := priors.known & ~anchors.known).any():
        fits, link, added = _fit_with_priors(blocks, known, priors, has, model)
    else:
        fits, link, added = _fit_all(blocks, known, model), None, np.zeros(len(has))
    for block, fit in zip(blocks, fits, strict=True):
        fixed = links[block.items]
        weights = fit.information[fixed] / fit.information[fixed].sum()
        origin = ((weights * anchors.values.sd[block.items][fixed]) ** 2).sum()  # from the anchors' errors
        fit.items_se[:, LOCATION] = np.sqrt(fit.se**2 + added[block.items] + origin)
        fit.groups_se[:, LOCATION] = np.sqrt(fit.groups_se[:, LOCATION] ** 2 + origin)
    return fits, link


def _fit_all(blocks: list[Block], known: Known, model: Model) -> list[Fit]:
    return [fit_irt(block.design, model, known.take(block.items)) for block in blocks]


def _fit_with_priors(
    blocks: list[Block], known: Known, priors: Reference, has: np.ndarray, model: Model
) -> tuple[list[Fit], Link, np.ndarray]:
    """The fits, the link from predictions to their scale, and the variance that it adds to each item."""
    mean, sd, size = known.difficulty, known.sd, len(has)
    numbers = block_numbers(blocks, size)
    number, anchored = numbers[has], np.bincount(numbers, sd == 0)[numbers[has]] > 0
    prediction, prediction_sd = priors.values.difficulty[has], priors.values.sd[has]
    x = centred(prediction, np.ones(len(number)), number)
    level = prediction - x
    # The first round gives all items one wide prior, so the predictions have no part in their own test.
    mean[has], sd[has] = level, _NEUTRAL_SD
    fits = _fit_all(blocks, known, model)
    for attempt in range(_LINK_ROUNDS):
        noise = 1 / by_item(blocks, [fit.information for fit in fits], size)[has]
        estimate = by_item(blocks, [fit.difficulty for fit in fits], size)[has]
        y = estimate + (estimate - mean[has]) * noise / sd[has] ** 2 - level  # the prior's pull undone
        if not attempt:
            _check_priors(priors.name, *slope_interval(x, y, 1 / (noise + 0.1), number))
        link = fit_link(x, prediction_sd, y, noise, number)
        # Without anchors the predictions are the only origin, and the group's mean takes up any gap.
        new_mean, new_sd = level + anchored * link.shift + link.stretch * x, link.widening * prediction_sd
        if max(abs(new_mean - mean[has]).max(), abs(new_sd - sd[has]).max()) < 0.01:
            break
        mean[has], sd[has] = new_mean, new_sd
        fits = _fit_all(blocks, known, model)
    added, prior_share = np.zeros(size), noise / (noise + sd[has] ** 2)
    added[has] = prior_share**2 * ((x * link.stretch_se) ** 2 + anchored * link.shift_se**2)
    return fits, link, added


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
