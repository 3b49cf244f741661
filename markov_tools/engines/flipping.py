"""Blocks of data as rows whose signs can be flipped, and how long such blocks must be.

Everything works on `products`, the matrix of inner products between the blocks' flows.
"""

import numpy as np
from scipy.sparse import csr_array

FEWEST_STRETCHES = 24  # With fewer, a likeness between neighbours cannot be seen.


def random_signs(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Fair coin tosses, as +1 and -1."""
    return rng.integers(0, 2, shape, np.int8) * 2.0 - 1


def flipped(products: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The squared size of the total of the rows, for each choice of their signs."""
    return np.einsum("fb,fb->f", signs @ products, signs)


def pvalues(values: np.ndarray) -> np.ndarray:
    """For each value, the share of all of them that are as large, give or take rounding."""
    smaller = np.sort(values).searchsorted(values - 1e-6 * abs(values) - 1e-12 * abs(values).max())
    return (len(values) - smaller) / len(values)


def rank(observed: float, drawn: np.ndarray) -> float:
    """The p-value of a statistic among random draws. Ties count against it."""
    return float(pvalues(np.append(observed, drawn))[0])


def independent_blocks(views: list[np.ndarray]) -> int:
    """Make blocks eight times as long as the longest that still resemble their neighbours.

    `views` holds the products of short stretches of time, for each way of looking at a flow.
    """
    trial = len(views[0])
    number = round(trial / 4)
    if all(_seldom_turns(each) for each in views[:2]):
        return 0
    supports = (_support(_merged(each, number)) for each in views)
    if any(support.sum() > 0.9 * abs(support).sum() for support in supports):
        return number  # A flow that only waxes and wanes needs no longer blocks.
    while trial >= FEWEST_STRETCHES:
        if any(_neighbours_alike(_merged(each, trial)) for each in views):
            number = round(trial / 8)
        trial //= 2
    return number


def _support(products: np.ndarray) -> np.ndarray:
    """How strongly each block flows the same way as those far from it."""
    return (products * (distances(len(products)) > len(products) / 8)).sum(axis=1)


def _seldom_turns(products: np.ndarray) -> bool:
    """Whether the flow does turn right round, but so seldom that few directions were drawn.

    Noise can turn a block too, but seldom the next one as well.
    """
    support = _support(products)
    opposed = np.count_nonzero(support < -0.75 * np.median(abs(support)))
    spells = np.count_nonzero(np.diff(support < 0, prepend=False) & (support < 0))
    return bool(0 < 2 * spells <= min(int(opposed), len(support) / 24))


def _neighbours_alike(products: np.ndarray) -> bool:
    """Whether the direction of a block's flow, whatever its strength, foretells the next one's."""
    number = len(products)
    lengths = np.sqrt(abs(products.diagonal()) + 1e-4 * abs(products).max() + 1e-100)
    cosines = products / np.outer(lengths, lengths)
    cosines -= cosines.mean(axis=0)  # A steady current makes all blocks alike, so take it away.
    cosines -= cosines.mean(axis=1, keepdims=True)
    correlation = cosines.trace(1) / max(cosines.trace(), number / 10)
    return bool(correlation > max(0.2, 2.5 / np.sqrt(number)))


def distances(number: int) -> np.ndarray:
    """How far apart in time each two blocks are."""
    return abs(np.subtract.outer(np.arange(number), np.arange(number)))


def marks(places: np.ndarray, n: int) -> csr_array:
    """A row for each of `places`, with a 1 in that column. ``table @ marks`` adds up columns."""
    size = len(places)
    return csr_array((np.ones(size, np.float32), places, np.arange(size + 1)), (size, n))


def merging(before: int, after: int) -> csr_array:
    """The matrix that adds up runs of neighbouring blocks, to leave fewer and longer ones."""
    return marks(np.arange(before) * after // before, after).T.tocsr()


def _merged(products: np.ndarray, number: int) -> np.ndarray:
    """The inner products of the blocks, once they are merged into `number`."""
    starts = -(-np.arange(number) * len(products) // number)
    return np.add.reduceat(np.add.reduceat(products, starts), starts, axis=1)
