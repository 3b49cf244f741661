"""A short path on a large dense chain, where an alias table would cost more than it saves."""

import numpy as np

from markov_tools.core.compiled import kernel
from markov_tools.core.storage import Matrix

_STRIDE = 32


def is_short(matrix: Matrix, length: int) -> bool:
    """Whether the table would take long to build, and longer than searching a row at every step."""
    n = matrix.shape[0]
    return isinstance(matrix, np.ndarray) and n > 512 and length < 200 * n


def short_walk(matrix: np.ndarray, first: int, length: int, rng: np.random.Generator) -> np.ndarray:
    """A path of row numbers, by the textbook method, but passing `_STRIDE` columns at a time."""
    strides = np.add.reduceat(matrix, np.arange(0, len(matrix), _STRIDE), axis=1)
    work = length * (strides.shape[1] + _STRIDE)
    return _search_rows(matrix, strides, first, rng.random(length - 1), work=work)


@kernel
def _search_rows(
    matrix: np.ndarray, strides: np.ndarray, first: int, draws: np.ndarray
) -> np.ndarray:
    """Take the probabilities of the row from the random number, until it is used up."""
    path, n = np.full(len(draws) + 1, first), len(matrix)
    for t, left in enumerate(draws):
        state, k = path[t], 0
        while k < strides.shape[1] - 1 and strides[state, k] <= left:
            left, k = left - strides[state, k], k + 1
        j = k * _STRIDE
        while j < n and matrix[state, j] <= left:
            left, j = left - matrix[state, j], j + 1
        path[t + 1] = j if j < n else matrix[state].argmax()  # Only rounding can pass the end.
    return path
