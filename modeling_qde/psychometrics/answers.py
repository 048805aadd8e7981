"""The sparse matrix of answers that the array functions share.

A row is a person and a column an item; an entry is +1 for a right answer and -1 for a wrong one.
"""

import numpy as np
from scipy.sparse import csr_array


def answer_matrix(person: np.ndarray, item: np.ndarray, correct: np.ndarray) -> csr_array:
    """Build the matrix from zero-based codes. Each pair of person and item may occur once."""
    signs = np.where(correct, np.int8(1), np.int8(-1))
    return csr_array((signs, (person.astype(np.int32), item.astype(np.int32))))


def with_values(answers: csr_array, values: np.ndarray) -> csr_array:
    """The same pattern, holding one given value per answer."""
    return csr_array((values, answers.indices, answers.indptr), shape=answers.shape)


def per_answer(answers: csr_array, by_person: np.ndarray) -> np.ndarray:
    """Each person's value, repeated for each of their answers."""
    return np.repeat(by_person, np.diff(answers.indptr))


def item_sums(answers: csr_array, values: np.ndarray) -> np.ndarray:
    """Sum one value per answer over each item."""
    return with_values(answers, values).T @ np.ones(answers.shape[0])


def scores(answers: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of answers and of right answers in each row. Transpose the matrix for the items'."""
    ones = np.ones(answers.shape[1], dtype=np.int32)
    count = abs(answers) @ ones
    return count, (count + answers @ ones) // 2
