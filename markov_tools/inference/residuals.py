"""How blocks of data depart from one shared matrix, and whether they depart in the same way.

A *residual* is the count of a move less what the shared matrix expects of the same visits. Noise
gives independent blocks unrelated residuals, and a real difference makes them agree. Throughout,
`taken` counts each move in each block, and `chances` the steps from the state where it starts.
"""

import numpy as np
from scipy.sparse import csr_array

from markov_tools.engines.flipping import marks
from markov_tools.inference.counts import Counts

_MOST_RESIDUALS = 2_000_000


def visits(table: csr_array, counts: Counts) -> csr_array:
    """The steps from each state in each block, from a table like that of `Blocks`."""
    return table @ marks(counts.pairs[0], len(counts))


def commonest_moves(table: csr_array, counts: Counts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As many moves as fit in memory, with each block's count of each, and its chances at it."""
    rows, columns, totals = counts.pairs
    kinds = np.flatnonzero(rows != columns)
    kinds = kinds[np.argsort(-totals[kinds], kind="stable")[: _MOST_RESIDUALS // table.shape[0]]]
    return kinds, table[:, kinds].toarray(), visits(table, counts)[:, rows[kinds]].toarray()


def ratio(top: np.ndarray | float, bottom: np.ndarray) -> np.ndarray:
    """A quotient that is 0 where there is nothing to divide by."""
    return top / np.where(bottom > 1e-12, bottom, np.inf)


def residuals(
    taken: np.ndarray, chances: np.ndarray, axis: int | tuple[int, ...] = 0
) -> np.ndarray:
    """What each block took beyond its share of what all took."""
    excess = taken - chances * ratio(taken.sum(axis), chances.sum(axis))
    return excess * (abs(excess) > 1e-9 * chances)


def agreement(
    scores: np.ndarray, pull: np.ndarray, excess: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The products of each two blocks' `scores`, made to average 0 when there is only noise.

    Residuals must add up to 0, so two blocks disagree a little even then, and over thousands of
    moves that would pass for a finding. A block's `excess` shifts the shared matrix, in which it
    has the weight `shares`, and that shift lowers every block's scores by its `pull`.
    `scores` and `pull` are indexed by block, window and move; the others by block and move.
    """
    shift = ratio(excess, 1 - shares)[:, None]
    variance = (shift[:, 0] * excess).sum(axis=0)
    own, felt, pull = (
        part.reshape(len(scores), -1)
        for part in (scores, scores * shift - pull * variance / 2, pull)
    )
    shared = felt @ pull.T
    products = own @ own.T + shared + shared.T
    np.fill_diagonal(products, 0)
    return products


def similarity(taken: np.ndarray, chances: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """`agreement` with no windows: of the residuals themselves, in units of each move's `scale`."""
    excess, shares = ratio(residuals(taken, chances), scale), ratio(chances, chances.sum(axis=0))
    return agreement(excess[:, None], shares[:, None], excess, shares)
