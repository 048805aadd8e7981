"""Infit and outfit mean squares."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .answers import item_sums, per_answer
from .information import chances
from .rasch import RaschFit

MISFIT = 1.3
"""An item misfits when a mean square is above this, and more than three standard errors above 1."""


class ItemFit(NamedTuple):
    infit: np.ndarray
    outfit: np.ndarray
    misfit: np.ndarray


def item_fit(answers: csr_array, fit: RaschFit) -> ItemFit:
    """Mean squares averaged over each person's posterior, so that 1 is expected on short tests too."""
    low, high = (chances(answers, fit.difficulty, fit.ability + side * fit.ability_se) for side in (-1, 1))
    right = answers.data > 0
    variance = (low * (1 - low) + high * (1 - high)) / 2
    count, information = item_sums(answers, np.ones_like(variance)), item_sums(answers, variance)
    infit = item_sums(answers, (right - low) ** 2 + (right - high) ** 2) / 2 / information
    # A squared standardised residual is the odds against the answer given, which are log-normal.
    surprise = answers.data * (fit.difficulty[answers.indices] - per_answer(answers, fit.ability))
    surprise += per_answer(answers, fit.ability_se**2 / 2)
    outfit = item_sums(answers, np.exp(surprise, out=surprise)) / count
    infit_se = np.sqrt(item_sums(answers, abs(variance * (1 - 4 * variance)))) / information
    outfit_se = np.sqrt(item_sums(answers, abs(1 / variance - 4))) / count
    misfit = (infit > np.maximum(MISFIT, 1 + 3 * infit_se)) | (outfit > np.maximum(MISFIT, 1 + 3 * outfit_se))
    return ItemFit(infit, outfit, misfit)
