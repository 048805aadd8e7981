"""What every answer file becomes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

MAX_STEPS = 10
"""An item with more distinct marks than this allows has them rounded to tenths of its full marks."""


@dataclass(frozen=True)
class Options:
    """What people chose, for the items whose key is known."""

    chosen: np.ndarray
    """For each entry of `Answers.scores.data`, a place in its item's `names`; -1 for none."""
    names: list[tuple[str, ...]]
    """Each item's options as the file spells them. Empty for an item without options or a key."""
    key: np.ndarray
    """Each item's right option, as a place in its `names`; -1 where they are empty."""


@dataclass(frozen=True)
class Answers:
    """People's first answers. Ids are sorted, so that the order of a file's rows changes no estimate."""

    name: str
    scores: csr_array
    """A row a person, a column an item and an entry an answer: the steps earned, or -1 for none."""
    steps: np.ndarray
    """Each item's full marks in steps: 1 for an item that is right or wrong."""
    credit: np.ndarray
    """`credit[item, step]` is the share of full marks that a step stands for; NaN past the item's last."""
    user_ids: pd.Index
    item_ids: pd.Index
    user_order: np.ndarray
    """Each person's place in the file."""
    item_order: np.ndarray
    counts: np.ndarray | None
    """How many people each row stands for, in a file of patterns."""
    groups: pd.Categorical | None
    """Each person's group, where a column was named."""
    options: Options | None
    questions: pd.DataFrame
    """A row an item: `question`, `choices` and `key`, as far as the file has them. Often no columns."""
    left_out: dict[str, int]
    """The answers that each rule removed. It always has "no answer" and "not the first attempt"."""
    understood: tuple[str, ...]
    """Sentences on how the files were read. They name no person."""
