"""Where a block's answers contradict the model that was fitted to them, or are too few for it."""

from collections.abc import Iterator

import numpy as np

from ..model.errors import option
from .curves import LOCATION, SLOPE
from .design import MODEL_NAMES, MODELS
from .irt import Fit
from .item_analysis import reliability
from .item_fit import residuals

ENOUGH = {"2pl": 200, "3pl": 1000}
"""The answers an item needs before they, more than the priors, decide its discrimination and guessing."""

# A departure is reported when it is both this many standard errors, and large enough to matter.
_GUESSING_Z, _GUESSING = 2.5, 0.13
_SLOPE_Z, _SLOPE_SD = 3.5, 0.2
_NOTHING_IN_COMMON = 0.06
"""The mean item-rest correlation below which the items measure nothing."""


def diagnose(
    fit: Fit, irt: str, responses: np.ndarray, item_rest: np.ndarray, sound: np.ndarray
) -> Iterator[str]:
    """A sentence for each contradiction, with its remedy. `sound` items' keys are not in doubt."""
    if fit.unit_in_doubt:
        yield (
            "The test is adaptive, and its answers say little about how far apart the people are. Their "
            "spread was taken to be near 1, so the whole scale may be too narrow or too wide. Settle its "
            f"unit with {option('anchors')} or {option('ability_sd')}."
        )
    known = ~np.isnan(item_rest)
    if known.any() and np.average(item_rest[known], weights=responses[known]) < _NOTHING_IN_COMMON:
        yield (
            "The items measure nothing in common: people who get one right do no better on the others, so "
            "the difficulties mean little. Check that the key belongs to this test and is in its order."
        )
        return
    if irt != "3pl" and sound.sum() > 2:
        guessing, slopes = _departures(fit, sound, MODELS[irt] > 1)
        if guessing:
            yield (
                f"The {MODEL_NAMES[irt]} model does not fit: {'the items have unequal slopes, and ' * slopes}"
                "weak people get hard items right too often, as when they guess, so those look easier than "
                f"they are. Use {option('irt', '3pl')}."
            )
        elif slopes:
            yield (
                "The Rasch model does not fit: the items have unequal slopes, so their difficulties depend "
                f"on who answered. Use {option('irt', '2pl')}."
            )
    if np.median(responses) < ENOUGH.get(irt, 0):
        yield (
            f"The sample is too small for the {MODEL_NAMES[irt]}, which needs about {ENOUGH[irt]:,} "
            "answers an item: what it adds to the difficulties comes largely from its priors. Collect more "
            "answers; only the Rasch model does well with few."
        )


def _departures(fit: Fit, sound: np.ndarray, slopes_fitted: bool) -> tuple[bool, bool]:
    """Score tests for guessing that all items share, and for slopes that differ."""
    # For each item, three ways to bend its curve: their information, and in a fourth row their scores.
    sums = np.zeros((len(fit.items), 4, 3))
    for table in fit.tables:
        chance, residual, variance = residuals(table)
        values = fit.items[table.rows, :, None]
        logits = np.exp(values[:, SLOPE]) * (fit.grid - values[:, LOCATION])
        bends = np.stack(
            [np.ones_like(logits), logits, (table.curve.steps == 1) / (chance[:, 1] + 0.1)], axis=1
        )
        weighted = bends * table.counts.sum(axis=1, keepdims=True) * variance
        found = (table.counts * residual).sum(axis=1, keepdims=True)
        sums[table.rows] = np.concatenate([weighted, found], axis=1) @ bends.mT
    sums = _given_first(sums[sound])

    weight, score = sums[:, 0, 0] + 1e-9, sums[:, -1, 0]
    scatter, items = (score**2 / weight).sum() - score.sum() ** 2 / weight.sum(), len(weight)
    # Abilities were estimated as if slopes were equal, which hides a part of their spread.
    slope_sd = np.sqrt(max(scatter - items, 0) / weight.sum()) / max(reliability(fit), 0.5)
    slopes = not slopes_fitted and scatter > items + _SLOPE_Z * np.sqrt(2 * items) and slope_sd > _SLOPE_SD

    information, score = _given_first(sums if slopes_fitted else sums.sum(axis=0)[None]).sum(axis=0)[:, 0]
    noise = np.sqrt(max(information, 1e-9) * max(scatter / items, 1))
    return score > _GUESSING_Z * noise and score > _GUESSING * information, bool(slopes)


def _given_first(sums: np.ndarray) -> np.ndarray:
    """What the other bends add once the first is fitted."""
    return sums[:, 1:, 1:] - sums[:, 1:, :1] * sums[:, :1, 1:] / (sums[:, :1, :1] + 1e-9)
