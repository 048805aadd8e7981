"""Rasch difficulties by marginal maximum likelihood, for one connected block of answers."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from ..model.errors import InputError, option
from .answers import scores
from .information import Information
from .likelihood import Likelihood, Posterior

EXTREME_SCORE = 0.3
"""An item with all answers right or all wrong is estimated as if its score were this much less extreme."""

# These keep the group's mean and spread finite on logs that say nothing about them, and weigh far less
# than one person does.
_MEAN_PRECISION, _LOG_SD_PRECISION = 0.02, 0.25
_LOG_SD_RANGE = np.log([0.05, 8.0])
_SETTLED, _TOLERANCE, _MAX_STEPS = 0.2, 5e-4, 200


@dataclass(frozen=True)
class RaschFit:
    """Estimates in logits, in the order of the matrix's columns and rows."""

    difficulty: np.ndarray
    se: np.ndarray
    information: np.ndarray
    """The precision that an item's own answers give it, were the abilities known."""
    ability: np.ndarray
    ability_se: np.ndarray
    mean: float
    mean_se: float
    sd: float
    log_likelihood: float


def fit_rasch(
    answers: csr_array,
    prior_mean: np.ndarray | None = None,
    prior_sd: np.ndarray | None = None,
    ability_sd: float | None = None,
) -> RaschFit:
    """Fit a matrix from `answer_matrix`, in which every item has an answer.

    An item's `prior_sd` is zero to fix it at `prior_mean`, and infinite for no prior. If any item has a
    prior, the group's mean ability is estimated; otherwise it is the scale's zero.
    """
    size = answers.shape[1]
    if prior_mean is None or prior_sd is None:
        prior_mean, prior_sd = np.zeros(size), np.full(size, np.inf)
    lone = (scores(answers.T)[0] == 1) & np.isinf(prior_sd)
    if lone.all() or not lone.any():
        return _maximise(answers, prior_mean, prior_sd, ability_sd or (1 if lone.all() else None))
    # An item's only answer says nothing about who gave it, and many such items would inflate the spread.
    fit = _maximise(answers[:, ~lone], prior_mean[~lone], prior_sd[~lone], ability_sd)
    signs, variance = answers[:, lone].T, EXTREME_SCORE * (1 - EXTREME_SCORE)
    found = np.full((3, size), variance)
    found[:, ~lone] = fit.difficulty, fit.se, fit.information
    found[0, lone] = abs(signs) @ fit.ability - signs.sum(axis=1) * np.log(1 / EXTREME_SCORE - 1)
    found[1, lone] = np.sqrt(1 / variance + abs(signs) @ fit.ability_se**2)
    return replace(fit, difficulty=found[0], se=found[1], information=found[2])


def _maximise(
    answers: csr_array, prior_mean: np.ndarray, prior_sd: np.ndarray, ability_sd: float | None
) -> RaschFit:
    likelihood = Likelihood(answers)
    count, right = likelihood.responses, likelihood.item_scores
    # The vector of parameters is the difficulties, then the mean, then the log of the spread.
    centre, precision = np.zeros(len(count) + 2), np.zeros(len(count) + 2)
    with np.errstate(divide="ignore"):
        precision[:-2] = prior_sd**-2.0
    known = precision[:-2] > 0
    centre[:-2] = np.where(known, prior_mean, 0)
    values = np.append(1.15 * np.log((count - right + 0.5) / (right + 0.5)), [0, 0])
    if known.any():
        centre[-2] = np.median((centre - values)[:-2][known])
        values[:-1] += centre[-2]
    centre[-1] = np.log(ability_sd or 1)
    precision[-2] = _MEAN_PRECISION if known.any() else np.inf
    precision[-1] = np.inf if ability_sd else _LOG_SD_PRECISION
    values = np.where(np.isinf(precision), centre, values)
    pull = np.where(np.isinf(precision), 0, precision)
    tilt = np.append(np.where(known, 0, right - np.clip(right, EXTREME_SCORE, count - EXTREME_SCORE)), [0, 0])

    def evaluate(at: np.ndarray) -> tuple[float, Posterior]:
        posterior = likelihood(at[:-2], at[-2], np.exp(at[-1]))
        return posterior.log_likelihood + tilt @ (at - at[-2]) - pull @ (at - centre) ** 2 / 2, posterior

    height, posterior = evaluate(values)
    warming_up = not ability_sd
    for _ in range(_MAX_STEPS):
        first, second = posterior.moments[:2].sum(axis=1) * np.exp(-2 * values[-1])
        gradient = np.append(posterior.expected - right, [first - tilt.sum(), second - answers.shape[0]])
        gradient += tilt - pull * (values - centre)
        if values[-1] >= _LOG_SD_RANGE[1] or (values[-1] <= _LOG_SD_RANGE[0] and gradient[-1] < 0):
            precision[-1] = np.inf
        information = Information(answers, values, precision, posterior)
        step = information.step(gradient, hold_spread=True) if warming_up else None
        # The spread waits for the difficulties: on adaptive tests, moving it early ends at a false maximum.
        if step is None or abs(step).max() < _SETTLED:
            step, warming_up = information.step(gradient), False
        step /= max(1, abs(step).max() / 2)
        while abs(step).max() > _TOLERANCE:
            new_height, new_posterior = evaluate(values + step)
            if new_height > height + max(gradient @ step / 4, 0):
                break
            step /= 2
        else:
            break
        values, height, posterior = values + step, new_height, new_posterior
    else:
        raise InputError(f"the calibration did not converge; fix the spread with {option('ability_sd')}")

    values += step
    se = np.sqrt(information.variances())
    return RaschFit(
        difficulty=values[:-2],
        se=se[:-1],
        information=information.observed[:-1],
        ability=values[-2] + posterior.moments[0],
        ability_se=np.sqrt(posterior.variance),
        mean=float(values[-2]),
        mean_se=float(se[-1]),
        sd=float(np.exp(values[-1])),
        log_likelihood=posterior.log_likelihood,
    )
