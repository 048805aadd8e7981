"""The sparse matrix of answers that the array functions share.

A row is a person and a column an item. An entry is the number of steps earned, or -1 for none, so a right
answer is 1 and a wrong one -1.
"""

import numpy as np
from scipy.sparse import csr_array


def answer_matrix(person: np.ndarray, item: np.ndarray, earned: np.ndarray) -> csr_array:
    """Build the matrix from zero-based codes. Each pair of person and item may occur once."""
    entries = np.where(earned, earned, -1).astype(np.int8)
    return csr_array((entries, (person.astype(np.int32), item.astype(np.int32))))


def earned(answers: csr_array) -> np.ndarray:
    """The steps earned by each answer."""
    return np.maximum(answers.data, 0)


def lengths(answers: csr_array) -> np.ndarray:
    """Each person's number of answers."""
    return np.diff(answers.indptr)


def with_values(answers: csr_array, values: np.ndarray) -> csr_array:
    """The same pattern, holding one given value per answer."""
    return csr_array((values, answers.indices, answers.indptr), shape=answers.shape)


def per_answer(answers: csr_array, by_person: np.ndarray) -> np.ndarray:
    """Each person's value, repeated for each of their answers."""
    return np.repeat(by_person, lengths(answers), axis=-1)


def person_sums(answers: csr_array, values: np.ndarray) -> np.ndarray:
    """Sum one value per answer over each person."""
    return with_values(answers, values) @ np.ones(answers.shape[1])


def item_sums(answers: csr_array, values: np.ndarray) -> np.ndarray:
    """Sum one value per answer over each item."""
    return with_values(answers, values).T @ np.ones(answers.shape[0])


def step_counts(answers: csr_array, steps: np.ndarray) -> np.ndarray:
    """How many people earned each number of steps, in a row for each item."""
    width = int(steps.max()) + 1
    cells = answers.indices * width + earned(answers)
    return np.bincount(cells, minlength=len(steps) * width).reshape(-1, width)
