"""How the answers lie about each item's fitted curve. Everything is averaged over people's posteriors."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .curves import LOCATION
from .irt import Fit
from .likelihood import Tables

MISFIT = 1.3
"""An item misfits when a mean square is above this, and more than three standard errors above 1."""

_BANDS = 6


class ItemFit(NamedTuple):
    infit: np.ndarray
    outfit: np.ndarray
    misfit: np.ndarray


def residuals(table: Tables) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By item, step and ability: the chance, the step less the expected score, and that score's variance."""
    chance, step = np.exp(table.log_chance), np.arange(table.curve.steps + 1)[:, None]
    residual = step - (chance * step).sum(axis=1, keepdims=True)
    return chance, residual, (chance * residual**2).sum(axis=1, keepdims=True) + 1e-9


def item_fit(fit: Fit) -> ItemFit:
    """Mean squares, of which 1 is expected on short tests too. An item that was not fitted has none."""
    squares, errors = np.empty((2, 2, len(fit.items)))
    for table in fit.tables:
        chance, residual, variance = residuals(table)
        scatter = np.maximum((chance * residual**4).sum(axis=1, keepdims=True) - variance**2, 0)
        for measure, weight in enumerate((np.ones_like(variance), 1 / variance)):
            parts = (weight * variance, weight * residual**2, weight**2 * scatter)
            expected, found, noise = ((table.counts * part).sum(axis=(1, 2)) for part in parts)
            expected[expected == 0] = np.nan
            squares[measure, table.rows], errors[measure, table.rows] = (
                found / expected,
                noise**0.5 / expected,
            )
    high = squares > np.maximum(MISFIT, 1 + 3 * errors)
    return ItemFit(squares[0], squares[1], high[0] | high[1])


def observed_curves(fit: Fit, wanted: np.ndarray) -> Iterator[tuple[int, float, float, float, float]]:
    """For bands of about equally many people: the item, ability, people, and observed and fitted score.

    Scores are shares of the item's steps.
    """
    for table in fit.tables:
        share = np.arange(table.curve.steps + 1) / table.curve.steps
        for at in np.flatnonzero(wanted[table.rows] & table.counts.any(axis=(1, 2))):
            people = table.counts[at].sum(axis=0)
            edges = np.linspace(0, people.sum(), int(np.clip(people.sum() / 10, 3, _BANDS)) + 1)
            scores = share @ table.counts[at], people * (share @ np.exp(table.log_chance[at]))
            ability, observed, fitted = (
                np.diff(np.interp(edges, np.cumsum(people), np.cumsum(sums))) / edges[1]
                for sums in (people * fit.grid, *scores)
            )
            for band in zip(ability, observed, fitted, strict=True):
                yield table.rows[at], band[0], edges[1], *band[1:]


def information_curve(fit: Fit) -> np.ndarray:
    """What the items of an average person's test say about each ability of the fit's grid."""
    total = np.zeros(len(fit.grid))
    for table in fit.tables:
        by_item = (np.exp(table.log_chance) * table.scores[:, LOCATION] ** 2).sum(axis=1)
        total += table.counts.sum(axis=(1, 2)) @ by_item
    return total / len(fit.ability)
