"""Classical item analysis: shares correct, item-rest correlations, alpha, and who chose each option."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from .curves import LOCATION
from .design import Design
from .irt import Fit
from .matrix import earned, item_sums, per_answer, person_sums, with_values

_FEWEST = 10
"""The fewest answers from which a key is doubted."""


class Choice(NamedTuple):
    """One option of one item."""

    item: int
    option: int
    people: int
    share: float
    mean_ability: float
    option_rest: float


class RestScores:
    """For each answer, how well its person did on their other items.

    It is their share of those items' steps, adjusted for how hard those were, so that people with different
    forms compare fairly. Where all took the same items, it gives the same correlations as the rest score.
    """

    def __init__(self, design: Design, fit: Fit) -> None:
        answers = self.answers = design.answers
        self.earned = earned(answers).astype(np.float32)
        steps = design.steps.astype(np.float32)[answers.indices]
        # Near even chances, a logit is worth a quarter of the marks.
        gain = (
            self.earned
            + (design.steps * np.clip(fit.difficulty, -5, 5) / 4).astype(np.float32)[answers.indices]
        )
        total, possible = (
            per_answer(answers, person_sums(answers, part).astype(np.float32)) - part
            for part in (gain, steps)
        )
        self.has_rest = possible > 0
        self.count = item_sums(answers, self.has_rest)
        rest = total / np.maximum(possible, 1) * self.has_rest
        centre = (item_sums(answers, rest) / np.maximum(self.count, 1)).astype(np.float32)
        self.rest = (rest - centre[answers.indices]) * self.has_rest
        self.squares = item_sums(answers, self.rest**2)

    def item_rest(self) -> np.ndarray:
        """Each item's correlation with the rest; NaN where either does not vary."""
        score = self.earned * self.has_rest
        sums = (item_sums(self.answers, part)[:, None] for part in (score, score**2, score * self.rest))
        return self._correlation(*sums)[:, 0]

    def options(self, chosen: csr_array, fit: Fit) -> Iterator[Choice]:
        """The options that someone chose. `chosen` has the answers' pattern, and holds each option plus 2."""
        width = int(chosen.data.max()) + 1
        cell, size = chosen.indices.astype(np.intp) * width + chosen.data, chosen.shape[1] * width
        people, abilities, counted, rests = (
            np.bincount(cell, part, size).reshape(-1, width)
            for part in (None, _abilities_without(self.answers, fit), self.has_rest, self.rest)
        )
        correlation = self._correlation(counted, counted, rests)
        for item, at in np.argwhere(people):
            share, mean = people[item, at] / people[item].sum(), abilities[item, at] / people[item, at]
            yield Choice(item, at - 2, people[item, at], share, mean, correlation[item, at])

    def _correlation(self, total: np.ndarray, squares: np.ndarray, products: np.ndarray) -> np.ndarray:
        count = np.maximum(self.count[:, None], 1)
        spreads = squares - total**2 / count, self.squares[:, None]
        varies = (spreads[0] > 1e-6) & (spreads[1] > 1e-10 * count)
        return products / np.sqrt(np.where(varies, spreads[0] * spreads[1], np.nan))


def _abilities_without(answers: csr_array, fit: Fit) -> np.ndarray:
    """For each answer, its person's ability less that answer's own pull, which would flatter the key."""
    pulls = np.zeros((answers.shape[1], max(table.curve.steps for table in fit.tables) + 1, len(fit.grid)))
    for table in fit.tables:
        pulls[table.rows, : table.curve.steps + 1] = -table.scores[:, LOCATION]
    nearest = np.searchsorted((fit.grid[1:] + fit.grid[:-1]) / 2, fit.ability)
    pull = pulls[answers.indices, earned(answers), per_answer(answers, nearest)]
    return per_answer(answers, fit.ability) - per_answer(answers, fit.ability_se**2) * pull


def runs_backwards(item_rest: np.ndarray, share: np.ndarray, responses: np.ndarray) -> np.ndarray:
    """The items that abler people get wrong more often, by more than chance would give a sound item here."""
    if np.isnan(item_rest).all():
        return np.zeros(len(item_rest), bool)
    room = 2 * np.sqrt(share * (1 - share))  # a very easy or hard item cannot correlate much
    usual = max(np.nanmedian(item_rest / np.maximum(room, 0.1)), 0) * room
    noise = responses**-0.5
    # Most people seldom choose a wrong option, so a key that they agree on needs plain evidence against it.
    limit = np.where(share > 0.6, -2.5 * noise, np.minimum(0, usual - noise))
    return (responses >= _FEWEST) & (item_rest < limit)


def likelier_option(choices: list[Choice], key: int, backwards: bool) -> int | None:
    """The option whose choosers are plainly abler than the key's, if there is one."""
    responses = sum(choice.people for choice in choices)
    keyed = next((choice.option_rest for choice in choices if choice.option == key), 0)
    rivals = [c for c in choices if c.option not in (key, -1) and c.people >= 3 and c.option_rest > 0]
    if responses < _FEWEST or not rivals:
        return None
    best, noise = max(rivals, key=lambda choice: choice.option_rest), responses**-0.5
    plain = best.option_rest > max(np.nan_to_num(keyed) + 1.5 * noise, 2.5 * noise)
    return best.option if backwards or plain else None


def alpha(design: Design) -> float:
    """Cronbach's alpha, where everyone answered every item."""
    answers, items = design.answers, design.answers.shape[1]
    if not design.complete or items < 2:
        return np.nan
    table = with_values(answers, earned(answers)).toarray()
    total = table.sum(axis=1).var()
    return items / (items - 1) * (1 - table.var(axis=0, dtype=np.float32).sum() / total) if total else np.nan


def reliability(fit: Fit) -> float:
    """The share of the variance of abilities that the answers reveal."""
    return fit.ability.var() / (fit.ability.var() + (fit.ability_se**2).mean())
