"""How likely each score is at each ability.

Every item has a row of values: its location, the log of its slope, the logit of its guessing, and an offset
for each middle step. A group of people is a row too, which each of its members "answers" once: its curve is
their normal density, with the mean as its location and one over the spread as its slope.

In the methods, `values[column]`, `ability` and `step` broadcast against each other.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

LOCATION, SLOPE, GUESS, OFFSETS = range(4)
NO_GUESS = -40.0
"""The logit that stands for no guessing."""


def logistic(logits: np.ndarray) -> np.ndarray:
    """Like scipy's `expit`, but several times faster in single precision."""
    return 1 / (1 + np.exp(np.minimum(-logits, 60)))


@dataclass(frozen=True)
class Curve(ABC):
    steps: int
    """The highest score."""
    width: int
    """How many of a row's values it reads."""

    @abstractmethod
    def log_chance(self, values: np.ndarray, ability: np.ndarray, step: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def scores(self, values: np.ndarray, ability: np.ndarray, step: np.ndarray) -> list[np.ndarray]:
        """The derivative of `log_chance` by each of the first `width` values."""

    def table(self, rows: np.ndarray, abilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`log_chance` by row, step and ability; and `scores` by row, value, step and ability."""
        at = rows.T[:, :, None, None], abilities, np.arange(self.steps + 1)[:, None]
        return self.log_chance(*at), np.stack(self.scores(*at), axis=1)

    def information(self, log_chance: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Each row's Fisher information, were it known that `counts` people stand at each ability."""
        people = np.maximum(counts.sum(axis=1, keepdims=True), 0)
        weighted = scores * (np.exp(log_chance) * people)[:, None]
        shape = *scores.shape[:2], -1
        return weighted.reshape(shape) @ scores.reshape(shape).mT


class RightOrWrong(Curve):
    """The Rasch model, the 2PL and the 3PL, at widths 1, 2 and 3."""

    def log_chance(self, values: np.ndarray, ability: np.ndarray, step: np.ndarray) -> np.ndarray:
        logits = np.exp(values[SLOPE]) * (ability - values[LOCATION])
        wrong = -np.logaddexp(0, logits)
        if self.width <= GUESS:
            return wrong + step * logits
        # The odds of a right answer are those of a guess, plus those of knowing over the chance of no guess.
        no_guess = -np.logaddexp(0, values[GUESS])
        return wrong + no_guess + step * np.logaddexp(logits - no_guess, values[GUESS])

    def scores(self, values: np.ndarray, ability: np.ndarray, step: np.ndarray) -> list[np.ndarray]:
        slope = np.exp(values[SLOPE])
        logits = slope * (ability - values[LOCATION])
        knows = logistic(logits)
        if self.width <= GUESS:
            surprise = step - knows
            return [-slope * surprise, *([logits * surprise] if self.width > SLOPE else [])]
        guess = logistic(values[GUESS])
        relative = step / (guess + (1 - guess) * knows) - 1
        surprise = knows * relative
        return [-slope * surprise, logits * surprise, guess * relative]


class PartialCredit(Curve):
    """The generalised partial credit model. At the location, no credit and full credit are equally likely."""

    def _log_chances(self, values: np.ndarray, ability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits = np.exp(values[SLOPE]) * (ability - values[LOCATION])
        offsets = [0, *values[OFFSETS : self.width], 0]
        weights = np.stack([step * logits - offset for step, offset in enumerate(offsets)])
        weights -= weights.max(axis=0)
        return logits, weights - np.log(np.exp(weights).sum(axis=0))

    def log_chance(self, values: np.ndarray, ability: np.ndarray, step: np.ndarray) -> np.ndarray:
        return np.choose(step, self._log_chances(values, ability)[1])

    def scores(self, values: np.ndarray, ability: np.ndarray, step: np.ndarray) -> list[np.ndarray]:
        logits, log_chances = self._log_chances(values, ability)
        chances = np.exp(log_chances)
        surprise = step - sum(k * chance for k, chance in enumerate(chances))
        offsets = [chances[k] - (step == k) for k in range(1, self.steps)]
        return [-np.exp(values[SLOPE]) * surprise, logits * surprise, np.zeros_like(surprise), *offsets]


class Population(Curve):
    """A group's normal density."""

    def log_chance(self, values: np.ndarray, ability: np.ndarray, step: np.ndarray) -> np.ndarray:
        distance = np.exp(values[SLOPE]) * (ability - values[LOCATION])
        return values[SLOPE] - (distance**2 + np.log(2 * np.pi)) / 2

    def scores(self, values: np.ndarray, ability: np.ndarray, step: np.ndarray) -> list[np.ndarray]:
        distance = np.exp(values[SLOPE]) * (ability - values[LOCATION])
        return [np.exp(values[SLOPE]) * distance, 1 - distance**2]

    def information(self, log_chance: np.ndarray, scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
        squares = 1 - scores[:, SLOPE, 0]
        precision = (scores[:, LOCATION, 0] ** 2).sum(axis=1) / squares.sum(axis=1)
        diagonal = np.c_[precision * counts.sum(axis=(1, 2)), 2 * (squares * counts[:, 0]).sum(axis=1)]
        return diagonal[:, None] * np.eye(2)


POPULATION = Population(steps=0, width=2)


def item_curve(steps: int, parameters: int) -> Curve:
    """The curve of an item with that many steps, in a model of one, two or three `parameters`."""
    return RightOrWrong(1, parameters) if steps == 1 else PartialCredit(steps, OFFSETS + steps - 1)
