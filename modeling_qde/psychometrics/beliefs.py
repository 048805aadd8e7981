"""The priors, the constraints that define the scale, and the values that the estimator starts from."""

import numpy as np
from scipy.special import binom, expit, logit

from .curves import GUESS, LOCATION, NO_GUESS, OFFSETS, SLOPE
from .design import Design, Known, Model
from .matrix import person_sums
from .objective import Beliefs

EXTREME_SCORE = 0.3
"""An item on which nobody got full marks, or nobody none, is estimated as if this many people had."""
UNIT_ANCHORS = 3
"""When slopes are free, this many fixed difficulties set the scale's unit by their spread."""

# The customary priors: a lognormal slope, a logit-normal guessing and a normal location.
_USUAL_SLOPE, _USUAL_GUESS, _PRIOR_SD, _WIDEST_PRIOR_SD = 1.2, 0.2, 0.5, 3.0
_LOCATION_SDS = 2.0, 12.0
# These keep values finite on logs that say nothing about them, and weigh about as much as one person.
_MEAN_PRECISION, _SPREAD_PRECISION, _GROUP_SPREAD_PRECISION, _OFFSET_PRECISION = 0.02, 0.25, 2.0, 0.002
_SPREADS, _SLOPES = (0.05, 8.0), (0.02, 12.0)


def beliefs_and_start(
    design: Design, model: Model, known: Known, counts: np.ndarray, left_out: np.ndarray
) -> tuple[Beliefs, np.ndarray]:
    """`counts` are the items' `step_counts`. The values of items that are `left_out` are held still."""
    items, top = len(design.steps), design.steps.max()
    shape = items + design.group.max() + 1, OFFSETS + top - 1
    # Every value is fixed, at zero, until a part below sets it free.
    centre, tilt = np.zeros((2, *shape))
    precision, lowest, highest = (np.full(shape, limit) for limit in (np.inf, -np.inf, np.inf))
    beliefs = Beliefs(centre, precision, tilt, lowest, highest, np.zeros((2, *shape)))
    of_items, of_groups = (
        Beliefs(*(array[..., rows, :] for array in beliefs)) for rows in (np.s_[:items], np.s_[items:])
    )

    _believe_shapes(of_items, design.steps, model, known, counts.sum(axis=1))
    location = _rough_locations(of_items.centre, design.steps, counts, model.spread)
    placed = ~np.isnan(known.difficulty)
    origin = np.median((known.difficulty - location)[placed]) if placed.any() else 0
    centre[:, LOCATION] = origin
    _believe_locations(of_items, model, known, counts.sum(axis=1), len(of_groups.centre))
    _believe_groups(of_groups, np.bincount(design.group), model, known)
    _tilt(of_items, of_groups, design, counts, ~left_out & ~placed)
    of_items.precision[left_out] = np.inf

    start = centre.copy()
    start[:items, LOCATION] = np.where(known.sd == 0, known.difficulty, origin + location)
    width = shape[1] if top > 1 else max(model.parameters, SLOPE + 1)
    return Beliefs(*(array[..., :width] for array in beliefs)), start[:, :width]


def _believe_shapes(
    items: Beliefs, steps: np.ndarray, model: Model, known: Known, responses: np.ndarray
) -> None:
    """Slopes, guessing, and the offsets of middle steps."""
    items.centre[:, GUESS] = NO_GUESS
    if model.parameters > 1:
        given = known.discrimination[known.discrimination > 0]
        usual = np.log(given).mean() if len(given) else np.log(_USUAL_SLOPE / model.spread)
        items.centre[:, SLOPE] = usual - np.log(steps) / 2  # each of many steps tells less
        # Without guessing, the prior fades as answers come, which leaves the usual maximum likelihood.
        fading = np.clip(responses / 150, _PRIOR_SD, _WIDEST_PRIOR_SD)
        items.precision[:, SLOPE] = (fading if model.parameters == 2 else _PRIOR_SD) ** -2
        items.lowest[:, SLOPE], items.highest[:, SLOPE] = np.log(_SLOPES) - np.log(model.spread)
    if model.parameters == 3:
        items.centre[steps == 1, GUESS], items.precision[steps == 1, GUESS] = (
            logit(_USUAL_GUESS),
            _PRIOR_SD**-2,
        )
    for column, values in ((SLOPE, np.log(known.discrimination)), (GUESS, logit(known.guessing))):
        rows = ~np.isnan(values)
        items.centre[rows, column], items.precision[rows, column] = np.maximum(values[rows], NO_GUESS), np.inf
    for step in range(1, steps.max()):  # as if the score were a count of equally hard parts
        rows, column = steps > step, OFFSETS + step - 1
        items.centre[rows, column] = -np.log(binom(steps[rows], step))
        items.precision[rows, column] = _OFFSET_PRECISION


def _rough_locations(shapes: np.ndarray, steps: np.ndarray, counts: np.ndarray, spread: float) -> np.ndarray:
    share = (counts @ np.arange(counts.shape[1]) / steps + 0.5) / (counts.sum(axis=1) + 1)
    guess = expit(shapes[:, GUESS])
    knowing = np.maximum((share - guess) / (1 - guess), np.minimum(share, guess / 2))
    return -logit(knowing) * np.sqrt(np.exp(-2 * shapes[:, SLOPE]) + spread**2 / 3)


def _believe_locations(
    items: Beliefs, model: Model, known: Known, responses: np.ndarray, groups: int
) -> None:
    placed = ~np.isnan(known.difficulty)
    # An item with hardly any slope, or that all only guess, could lie anywhere. Groups need more room.
    sd = np.clip(responses / 50, *_LOCATION_SDS) * np.sqrt(groups) * model.spread
    items.precision[:, LOCATION] = (model.parameters > 1) / sd**2
    if placed.sum() >= UNIT_ANCHORS:
        items.centre[:, LOCATION] = known.difficulty[placed].mean()
    items.centre[placed, LOCATION] = known.difficulty[placed]
    with np.errstate(divide="ignore"):
        items.precision[placed, LOCATION] = known.sd[placed] ** -2.0


def _believe_groups(groups: Beliefs, sizes: np.ndarray, model: Model, known: Known) -> None:
    """Unless the items set them, the zero is the people's mean and the unit the groups' typical spread."""
    groups.centre[:, SLOPE] = -np.log(model.spread)
    groups.precision[:, LOCATION] = _MEAN_PRECISION
    groups.precision[:, SLOPE] = _SPREAD_PRECISION if len(sizes) == 1 else _GROUP_SPREAD_PRECISION
    groups.highest[:, SLOPE], groups.lowest[:, SLOPE] = -np.log(_SPREADS)
    has_unit = (
        model.parameters == 1 or (known.discrimination > 0).any() or (known.sd == 0).sum() >= UNIT_ANCHORS
    )
    for column, held in (
        (LOCATION, np.isnan(known.difficulty).all()),
        (SLOPE, model.ability_sd or not has_unit),
    ):
        if held and len(sizes) == 1:
            groups.precision[:, column] = np.inf
        elif held:
            groups.constraints[column, :, column] = sizes / np.linalg.norm(sizes)


def _tilt(items: Beliefs, groups: Beliefs, design: Design, counts: np.ndarray, free: np.ndarray) -> None:
    """A lowest or highest score that nobody got borrows a part of a person from its neighbour."""
    steps = design.steps
    for end, neighbour, sign in ((0 * steps, 0 * steps + 1, 1), (steps, steps - 1, -1)):
        unseen = free & (counts[np.arange(len(steps)), end] == 0)
        items.tilt[unseen, LOCATION] += sign * EXTREME_SCORE
        stepped = unseen & (steps > 1)
        items.tilt[stepped, OFFSETS + neighbour[stepped] - 1] += EXTREME_SCORE
    if items.tilt.any():  # it acts on the distance from the item's people, so they feel the opposite
        felt = (items.tilt[:, LOCATION] / counts.sum(axis=1))[design.answers.indices]
        groups.tilt[:, LOCATION] = -np.bincount(design.group, person_sums(design.answers, felt))
