"""What the estimator is given: a block's answers, the model, and what is known of the items."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

MODELS = {"rasch": 1, "2pl": 2, "3pl": 3}
"""Each model's number of parameters for an item that is right or wrong."""
MODEL_NAMES = {"rasch": "Rasch", "2pl": "2PL", "3pl": "3PL"}


@dataclass(frozen=True)
class Design:
    """A block's answers. Every item has one, and every group a person."""

    answers: csr_array
    steps: np.ndarray
    """Each item's full marks, in steps."""
    group: np.ndarray
    """Each person's group, numbered from zero."""

    @property
    def complete(self) -> bool:
        """Whether everyone answered every item."""
        return self.answers.nnz == len(self.steps) * len(self.group)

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

    @property
    def spread(self) -> float:
        return self.ability_sd or self.usual_sd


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
