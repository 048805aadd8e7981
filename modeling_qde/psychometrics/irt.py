"""The one estimator: marginal maximum likelihood for a connected block of answers, under any model."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from .curves import GUESS, LOCATION, NO_GUESS, OFFSETS, SLOPE
from .likelihood import Likelihood, Tables
from .linking import centred
from .matrix import lengths, person_sums, step_counts, with_values
from .objective import Beliefs, Point, diagonal
from .optimiser import maximise

MODELS = {"rasch": 1, "2pl": 2, "3pl": 3}
"""Each model's number of parameters for an item that is right or wrong."""

EXTREME_SCORE = 0.3
"""An item on which nobody got full marks, or nobody none, is estimated as if this many people had."""

USUAL_SLOPE, USUAL_GUESS, _PRIOR_SD = 1.2, 0.2, 0.5
"""The customary priors: a lognormal slope and a logit-normal guessing, each with this standard deviation."""

UNIT_ANCHORS = 3
"""When slopes are free, this many fixed difficulties set the scale's unit by their spread."""

# These keep the values finite on logs that say nothing about them, and weigh about as much as one person.
_MEAN_PRECISION, _SPREAD_PRECISION, _GROUP_SPREAD_PRECISION, _OFFSET_PRECISION = 0.02, 0.25, 2.0, 0.002
_WIDEST_PRIOR_SD = 3.0
_LOOSE_SPREAD, _ADAPTIVE_SPREAD_SD = 0.05, 0.15
_FAR, _FAR_PRECISION = 4.0, 1.0
_SPREADS, _SLOPES = (0.05, 8.0), (0.02, 12.0)


@dataclass(frozen=True)
class Design:
    """A block's answers. Every item has one, and every group a person."""

    answers: csr_array
    steps: np.ndarray
    """Each item's full marks, in steps."""
    group: np.ndarray
    """Each person's group, numbered from zero."""

    def take(self, people: np.ndarray) -> tuple["Design", np.ndarray]:
        """The design of some people alone, and the items that they answered."""
        answers = self.answers[people]
        items = np.flatnonzero(np.bincount(answers.indices))
        group = np.unique(self.group[people], return_inverse=True)[1]
        return Design(answers[:, items], self.steps[items], group), items


@dataclass(frozen=True)
class Model:
    parameters: int = 1
    ability_sd: float | None = None
    """The groups' typical spread, if it is fixed."""
    usual_sd: float = 1.0
    """The spread that sets the unit when slopes are free and nothing else does."""


class Known(NamedTuple):
    """What is known of each item beforehand; NaN where nothing is."""

    difficulty: np.ndarray
    sd: np.ndarray
    """Zero fixes the difficulty, and more makes it a normal prior."""
    discrimination: np.ndarray
    guessing: np.ndarray

    @classmethod
    def nothing(cls, items: int) -> "Known":
        return cls(*np.full((4, items), np.nan))

    def take(self, items: np.ndarray) -> "Known":
        return Known(*(column[items] for column in self))


@dataclass(frozen=True)
class Fit:
    """Estimates in logits. `items` and `groups` are rows of values, as `curves` lays them out."""

    items: np.ndarray
    items_se: np.ndarray
    groups: np.ndarray
    groups_se: np.ndarray
    information: np.ndarray
    """The precision that an item's answers give its difficulty, were the abilities known."""
    ability: np.ndarray
    ability_se: np.ndarray
    log_likelihood: float
    grid: np.ndarray
    tables: list[Tables] = field(repr=False)
    """The items' curves and people at each ability of `grid`."""
    unit_in_doubt: bool
    """Whether the test was adaptive and so thinly used that a prior had to hold the spread of abilities."""

    @property
    def difficulty(self) -> np.ndarray:
        return self.items[:, LOCATION]

    @property
    def se(self) -> np.ndarray:
        return self.items_se[:, LOCATION]

    @property
    def group_sd(self) -> np.ndarray:
        return np.exp(-self.groups[:, SLOPE])


def fit_irt(design: Design, model: Model, known: Known | None = None) -> Fit:
    """Fit a block. If no difficulty is `known`, the scale's zero is its people's mean ability."""
    answers, items = design.answers, design.answers.shape[1]
    known = known or Known.nothing(items)
    counts = step_counts(answers, design.steps)
    # An item's only answer says nothing about who gave it, and many such items would inflate the spread.
    lone = (counts.sum(axis=1) == 1) & np.isnan(known.difficulty)
    if lone.all():
        lone, model = ~lone, replace(model, ability_sd=model.ability_sd or model.usual_sd)
    if lone.any():
        answers = with_values(answers, answers.data * ~lone[answers.indices]).copy()
        answers.eliminate_zeros()
    likelihood = Likelihood(answers, design.steps, design.group, model.parameters)
    beliefs, start = _beliefs(design, model, known, counts, lone)
    point, step, se = maximise(Point(likelihood, beliefs, start))
    if unit_in_doubt := np.isnan(known.difficulty).all() and _adapts_too_well(design, point, se):
        beliefs.precision[items:, SLOPE] = _ADAPTIVE_SPREAD_SD**-2
        point, step, se = maximise(Point(likelihood, beliefs, start))

    values = point.values + step
    grid, tables = likelihood.histogram(values)
    ability, variance = point.posterior.mean, point.posterior.moments[0]
    precision = np.where(point.free, point.prior_precision, 1e9) + 1e-4
    precision[:, LOCATION] = 1e-4
    information = 1 / np.linalg.inv(point.observed + diagonal(precision))[:items, LOCATION, LOCATION]
    if lone.any():
        answer = design.answers[:, lone].T.tocsr()
        share = np.clip(answer.data / design.steps[lone], EXTREME_SCORE, 1 - EXTREME_SCORE)
        information[lone] = share * (1 - share)
        values[:items][lone, LOCATION] = ability[answer.indices] - logit(share)
        se[:items][lone, LOCATION] = np.sqrt(1 / information[lone] + variance[answer.indices])
    log_likelihood = point.posterior.log_likelihood + np.vdot(point.score - point.gradient / 2, step)
    return Fit(
        values[:items],
        se[:items],
        values[items:],
        se[items:],
        information,
        ability,
        np.sqrt(variance),
        log_likelihood,
        grid,
        tables[:-1],
        bool(unit_in_doubt),
    )


def _adapts_too_well(design: Design, point: Point, se: np.ndarray) -> bool:
    """Whether abler people got harder items, and the answers then say little about their spread."""
    answers, items = design.answers, len(design.steps)
    loose = np.maximum(
        _LOOSE_SPREAD, np.sqrt(2 / np.bincount(design.group))
    )  # twice what the sample alone gives
    if (se[items:, SLOPE] < loose).any() or answers.nnz == np.prod(answers.shape):
        return False
    faced = person_sums(answers, point.values[answers.indices, LOCATION]) / lengths(answers)
    faced, ability = (
        centred(each, np.ones(len(faced)), design.group) for each in (faced, point.posterior.mean)
    )
    return (
        faced @ ability
        > max(0.3, 4 / np.sqrt(len(faced))) * np.linalg.norm(faced) * np.linalg.norm(ability) + 1e-9
    )


def _beliefs(
    design: Design, model: Model, known: Known, counts: np.ndarray, lone: np.ndarray
) -> tuple[Beliefs, np.ndarray]:
    """The priors and the values to start from."""
    steps, items, sizes = design.steps, len(design.steps), np.bincount(design.group)
    width = OFFSETS + steps.max() - 1 if steps.max() > 1 else max(model.parameters, 2)
    shape = items + len(sizes), max(width, OFFSETS)
    centre, plateau, tilt = np.zeros((3, *shape))
    precision, lowest, highest = np.full(shape, np.inf), np.full(shape, -np.inf), np.full(shape, np.inf)
    item, group, responses = slice(items), slice(items, None), counts.sum(axis=1)
    spread = model.ability_sd or model.usual_sd

    centre[item, GUESS] = NO_GUESS
    if model.parameters > 1:
        given = known.discrimination[~np.isnan(known.discrimination)]
        centre[item, SLOPE] = np.log(given).mean() if len(given) else np.log(USUAL_SLOPE / spread)
        precision[item, SLOPE] = _PRIOR_SD**-2
        lowest[item, SLOPE], highest[item, SLOPE] = np.log(np.divide(_SLOPES, spread))
    if model.parameters == 2:  # the prior fades as answers come, to give the usual maximum likelihood
        precision[item, SLOPE] = np.clip(responses / 150, _PRIOR_SD, _WIDEST_PRIOR_SD) ** -2
    if model.parameters == 3:
        centre[item, GUESS] = np.where(steps == 1, logit(USUAL_GUESS), NO_GUESS)
        precision[item, GUESS] = np.where(steps == 1, _PRIOR_SD**-2, np.inf)
    for column, given in ((SLOPE, np.log(known.discrimination)), (GUESS, logit(known.guessing))):
        rows = np.flatnonzero(~np.isnan(given))
        centre[rows, column], precision[rows, column] = np.maximum(given[rows], NO_GUESS), np.inf
    precision[item, OFFSETS:][np.arange(1, shape[1] - GUESS) < steps[:, None]] = _OFFSET_PRECISION

    start = centre.copy()
    share = (counts @ np.arange(counts.shape[1]) / steps + 0.5) / (responses + 1)
    guess = 1 / (1 + np.exp(-centre[item, GUESS]))
    share = np.maximum((share - guess) / (1 - guess), np.minimum(share, guess / 2))
    start[item, LOCATION] = -logit(share) * np.sqrt(np.exp(-2 * centre[item, SLOPE]) + spread**2 / 3)
    placed = ~np.isnan(known.difficulty)
    origin = np.median((known.difficulty - start[item, LOCATION])[placed]) if placed.any() else 0
    start[:, LOCATION] += origin
    centre[:, LOCATION] = origin
    plateau[item, LOCATION] = _FAR * spread * ~placed
    precision[item, LOCATION] = _FAR_PRECISION / spread**2 if model.parameters > 1 else 0
    with np.errstate(divide="ignore"):
        precision[item, LOCATION][placed] = known.sd[placed] ** -2.0
    centre[item, LOCATION][placed] = known.difficulty[placed]
    precision[item][lone] = np.inf

    centre[group, SLOPE] = start[group, SLOPE] = -np.log(spread)
    precision[group, LOCATION] = _MEAN_PRECISION
    precision[group, SLOPE] = _SPREAD_PRECISION if len(sizes) == 1 else _GROUP_SPREAD_PRECISION
    highest[group, SLOPE], lowest[group, SLOPE] = -np.log(_SPREADS)
    items_set_unit = (
        model.parameters == 1 or (known.discrimination > 0).any() or (known.sd == 0).sum() >= UNIT_ANCHORS
    )
    held = [LOCATION] * (not placed.any()) + [SLOPE] * (bool(model.ability_sd) or not items_set_unit)
    constraints = np.zeros((len(held), *shape))
    for constraint, column in zip(constraints, held, strict=True):
        constraint[group, column] = sizes / np.linalg.norm(sizes)
        if len(sizes) == 1:
            precision[group, column] = np.inf

    # An unseen score borrows a part of a person from its neighbour.
    for end, sign, offset in ((0, 1, 0), (steps, -1, steps - 2)):
        rows = np.flatnonzero((counts[np.arange(items), end] == 0) & ~lone & ~placed)
        tilt[rows, LOCATION] += sign * EXTREME_SCORE
        middle = rows[steps[rows] > 1]
        tilt[middle, OFFSETS + np.broadcast_to(offset, items)[middle]] += EXTREME_SCORE
    if tilt.any():  # it acts on the distance from the item's people, so they feel the opposite
        felt = with_values(design.answers, np.ones(design.answers.nnz)) @ (tilt[item, LOCATION] / responses)
        tilt[group, LOCATION] = -np.bincount(design.group, felt)
    arrays = (
        array[..., :width] for array in (centre, precision, plateau, tilt, lowest, highest, constraints)
    )
    return Beliefs(*arrays), np.where(np.isinf(precision), centre, start)[:, :width]
