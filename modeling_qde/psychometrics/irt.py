"""The one estimator: marginal maximum likelihood for a connected block of answers, under any model."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import logit

from .beliefs import EXTREME_SCORE, beliefs_and_start
from .curves import LOCATION, SLOPE
from .design import Design, Known, Model
from .likelihood import Likelihood, Tables, derivatives
from .linking import centred
from .matrix import lengths, person_sums, step_counts, with_values
from .objective import Point, diagonal
from .optimiser import maximise

_ADAPTIVE_SPREAD_SD = 0.15
"""The prior on the log of the spread, for an adaptive test that cannot show it."""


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
        lone, model = ~lone, replace(model, ability_sd=model.spread)
    if lone.any():
        answers = with_values(answers, answers.data * ~lone[answers.indices]).copy()
        answers.eliminate_zeros()
    likelihood = Likelihood(answers, design.steps, design.group, model.parameters)
    beliefs, start = beliefs_and_start(design, model, known, counts, lone)
    point, step, se = maximise(Point(likelihood, beliefs, start))
    if unit_in_doubt := np.isnan(known.difficulty).all() and _adapts_too_well(design, point, se):
        beliefs.precision[items:, SLOPE] = _ADAPTIVE_SPREAD_SD**-2
        point, step, se = maximise(Point(likelihood, beliefs, start))

    values = point.values + step
    grid, tables = likelihood.histogram(values)
    ability, variance = point.posterior.mean, point.posterior.moments[0]
    precision = np.where(point.free, point.prior_precision, 1e9) + 1e-4
    precision[:, LOCATION] = 1e-4  # an item's other values are as unsure as their priors leave them
    blocks = derivatives(tables, values.shape)[1] + diagonal(precision)
    information = 1 / np.linalg.inv(blocks)[:items, LOCATION, LOCATION]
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
    answers, group, items = design.answers, design.group, len(design.steps)
    # Twice the error that the spread would have, were the abilities known.
    loose = np.maximum(0.05, np.sqrt(2 / np.bincount(group)))
    if (se[items:, SLOPE] < loose).any() or design.complete:
        return False
    faced = person_sums(answers, point.values[answers.indices, LOCATION]) / lengths(answers)
    faced, ability = (centred(each, np.ones(len(group)), group) for each in (faced, point.posterior.mean))
    correlation = faced @ ability / (np.linalg.norm(faced) * np.linalg.norm(ability) + 1e-6)
    return correlation > max(0.3, 4 / np.sqrt(len(group)))
