"""Answer logs with known parameters, for tests, benchmarks and planning a pilot."""

import numpy as np
import pandas as pd
from scipy.special import expit


def simulate_log(
    difficulty: np.ndarray,
    ability: np.ndarray,
    rng: np.random.Generator,
    length: int | None = None,
    discrimination: np.ndarray | float = 1.0,
    guessing: np.ndarray | float = 0.0,
) -> pd.DataFrame:
    """A long log in which each person answers `length` items at random, or all. Ids are array positions."""
    length = length or len(difficulty)
    # Dealing from shuffled decks gives every item about as many answers.
    hands = len(difficulty) // length
    decks = [rng.permutation(len(difficulty))[: hands * length] for _ in range(-(-len(ability) // hands))]
    person = np.repeat(np.arange(len(ability)), length)
    item = np.concatenate(decks)[: len(person)]
    slope, guess = (np.broadcast_to(values, len(difficulty))[item] for values in (discrimination, guessing))
    chance = guess + (1 - guess) * expit(slope * (ability[person] - difficulty[item]))
    correct = rng.random(len(person)) < chance
    return pd.DataFrame({"user_id": person, "item_id": item, "correct": correct.astype(np.int8)})
