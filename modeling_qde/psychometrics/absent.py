"""People who were absent, and were given a zero for every item."""

import numpy as np
from scipy.special import pdtrc

from .curves import LOCATION
from .design import Design, Model
from .irt import Fit, fit_irt
from .matrix import earned, lengths, person_sums, with_values

_SHORTEST = 4
"""On fewer answers than this, a score of zero is nothing unusual."""


def find_absent(design: Design) -> tuple[np.ndarray, np.ndarray]:
    """The people who scored nothing, if they are far more than the others' abilities can explain.

    Also those of them to leave out: as many stay as would have scored nothing anyway.
    """
    total = person_sums(design.answers, earned(design.answers))
    judged = lengths(design.answers) >= _SHORTEST
    zeros, nobody = np.flatnonzero(judged & (total == 0)), np.empty(0, int)
    if len(zeros) < max(2, 0.005 * len(total), 0.6 * (judged & (total == 1)).sum()):
        return nobody, nobody
    if (judged & (total > 0)).sum() < 5:
        return nobody, nobody
    staying, expected = -1, 0.0
    # Leaving out a true zero makes the rest look abler, so the expected ones return until the number settles.
    while int(expected) > staying * 1.05:
        staying = int(expected)
        present = np.ones(len(total), bool)
        present[zeros] = False
        present[zeros[np.linspace(0, len(zeros) - 1, staying).astype(int)]] = True
        rest = design.take(present)[0]
        chance = _chance_of_zero(rest, fit_irt(rest, Model()))[(judged & (total > 0))[present]]
        expected = (chance / (1 - np.minimum(chance, 0.99))).sum()
        if pdtrc(len(zeros) - 1, 2 * expected + 0.02) > 0.002:
            return nobody, nobody
    return zeros, np.flatnonzero(~present)


def _chance_of_zero(design: Design, fit: Fit) -> np.ndarray:
    """Each person's chance of scoring nothing on their items, before their answers are seen."""
    log_chance = np.empty((len(design.steps), len(fit.grid)))
    for table in fit.tables:
        log_chance[table.rows] = table.log_chance[:, 0]
    # A small group can look very narrow once its weakest are gone, so the usual spread is the least assumed.
    sd, grid = np.maximum(fit.group_sd, 1)[:, None], fit.grid
    density = np.exp(-(((grid - fit.groups[:, LOCATION, None]) / sd) ** 2) / 2)
    density /= density.sum(axis=1, keepdims=True)
    seen = with_values(design.answers, np.ones(design.answers.nnz))
    return (np.exp(seen @ log_chance) * density[design.group]).sum(axis=1)
