"""The sum over edges of net flow times log-ratio, with each factor taken from other blocks."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import scipy
from scipy.sparse import csr_array

from markov_tools.engines.resistors import inner_products


class EdgeTable(NamedTuple):
    """A row for each block and a column for each edge, which counts with the given sign.

    `flows` holds half the net circulation, and then as many rows of the noise that was absorbed.
    """

    along: csr_array
    against: csr_array
    flows: np.ndarray
    variances: np.ndarray
    signs: np.ndarray


def cross_fit(
    edges: EdgeTable, shares: np.ndarray, apart: np.ndarray, level: float
) -> tuple[float, float, float]:
    """The entropy produced in all, and its limits. `shares` divides the time among the blocks."""
    blocks, (flows, absorbed), ways = len(apart), np.split(edges.flows, 2), edges[:2]
    totals, net = [way.sum(axis=0) for way in ways], 2 * flows.sum(axis=0, dtype=float)

    def log_ratios(without: Iterable[int]) -> np.ndarray:
        # Half a step each way keeps the ratio finite, and removes most of the logarithm's bias.
        along, against = (
            total - sum(_row(way, b) for b in without) + 0.5
            for way, total in zip(ways, totals, strict=True)
        )
        return edges.signs * np.log(along / against)

    overall = log_ratios([])
    # A block's term is its share of the estimate; its influence is the loss from leaving it out.
    terms, influences = np.empty(blocks), np.empty(blocks)
    for b, flow in enumerate(flows):
        terms[b] = 2 * flow @ log_ratios([b, *np.flatnonzero(~apart[b])])
        influences[b] = net @ overall - (net - 2 * flow) @ log_ratios([b])
    slopes = 2 * edges.signs / edges.variances  # Near balance, the entropy is `slopes @ flow**2`.
    products = inner_products(flows, slopes)
    value = terms.sum() - inner_products(absorbed, slopes).trace()

    # Measure the noise about the mean of the blocks, which may be of unequal size.
    centring = np.eye(blocks) - shares[:, None]
    noise = centring @ products @ centring.T * apart * ~np.eye(blocks, dtype=bool)
    influences = centring @ (influences - products.diagonal())
    scatter = influences @ influences / (1 - shares @ shares)
    t = scipy.special.stdtrit(1 / (shares @ shares) - 1, (1 + level) / 2)
    return value, *_limits(value, products.trace(), 2 * (noise**2).sum(), scatter, t, level)


def _row(matrix: csr_array, b: int) -> np.ndarray:
    """One row of a sparse matrix, written out; much quicker than indexing."""
    stored = slice(*matrix.indptr[b : b + 2])
    return np.bincount(matrix.indices[stored], matrix.data[stored], matrix.shape[1])


def _limits(
    value: float, typical: float, floor: float, scatter: float, t: float, level: float
) -> tuple[float, float]:
    """The true values from which the estimate lies `t` standard errors away.

    Noise times noise has the mean `typical` and the variance `floor`. The estimate's variance is
    ``floor + growth * truth``, and `scatter` is that of the blocks' influences.
    """
    # The growth depends on the direction of the current. Pool the direction seen with that of
    # typical noise, so that there is one even if the blocks cancel.
    typical = max(typical, np.sqrt(floor) / 10)
    growth = (scatter + 2 * floor) / (max(value + typical, 0) + typical or 1)
    middle = value + t**2 * growth / 2
    reach = t * np.sqrt(floor + growth * max(value + t**2 * growth / 4, 0))
    low = middle - reach if value > t * np.sqrt(floor) else value - t * np.sqrt(floor)
    if floor:  # Squared noise has the long upper tail of a chi-square, so the low limit must fall.
        degrees, tail = 2 * typical**2 / floor, (1 - level) / 2
        low -= max(
            typical * (scipy.special.chdtri(degrees, tail) / degrees - 1)
            + scipy.special.ndtri(tail) * floor**0.5,
            0,
        )
    return low, middle + reach


def one_way_beyond_chance(along: np.ndarray, against: np.ndarray) -> bool:
    """Whether more edges were crossed one way only, and more often, than fair coins would give."""
    crossings = np.sort((along + against)[along * against == 0])
    totals = np.sort(along + against)
    # For each such edge: how many as busy or busier are one-way, and how many should be.
    seen = len(crossings) - crossings.searchsorted(crossings)
    expected = np.cumsum(np.exp2(1 - totals[::-1].clip(1, 1000)))[::-1][
        totals.searchsorted(crossings)
    ]
    return bool(
        (scipy.special.gammainc(seen, expected) < 0.005).any()
    )  # The tail of Poisson's law.
