"""The arithmetic of the bootstrap: random weights for blocks, and limits from the replicates.

``table[b, k]`` counts the steps of kind ``k`` in block ``b``. A block's *share* is its fraction of
all the steps.
"""

from collections.abc import Iterator

import numpy as np
import scipy
from scipy.sparse import csr_array

from markov_tools.engines.flipping import marks

TIE_FACTOR = 5.5  # Theory gives 1 + 1 / (sqrt(2) - 1). The rest was set by calibration.


def widening(shares: np.ndarray, level: float, noise: np.ndarray | None = None) -> float:
    """How much to stretch the noise, since few blocks understate it and measure it poorly.

    `noise` is in proportion to each block's variance, which by default is as its share.
    """
    noise = shares if noise is None else noise / noise.sum()
    overlap, tilt = shares @ shares, noise - shares / 2
    # The blocks' deviations from their mean have the covariance diag(noise) - s t' - t s', for the
    # shares s and the tilts t. Its trace, and that of its square, give the degrees of freedom.
    shown = max(1 - 2 * shares @ tilt, 1e-15)
    square = noise @ (noise - 4 * shares * tilt) + 2 * (shares @ tilt) ** 2
    square += 2 * overlap * (tilt @ tilt)
    degrees = np.clip(shown**2 / max(square, 1e-300), 1, len(shares))
    # Random weights give too small a variance and, on two or three blocks, too short a tail.
    shortfall = np.sqrt((1 + overlap) / shown) * (1 + overlap**2)
    return float(student_factor(degrees, level) * shortfall)


def student_factor(degrees: float, level: float) -> float:
    """How much wider Student's interval is than the normal one."""
    tail = (1 + level) / 2
    return scipy.special.stdtrit(degrees, tail) / scipy.special.ndtri(tail)


def random_weights(shares: np.ndarray, number: int, rng: np.random.Generator) -> np.ndarray:
    """Every block gets the same evenly spaced exponential quantiles, in an order of its own."""
    quantiles = -np.log((np.arange(number) + 0.5) / number)
    weights = rng.permuted(np.tile(quantiles, (len(shares), 1)), axis=1)
    return weights / (shares @ weights)


def stretched(ratios: np.ndarray, stretch: float) -> np.ndarray:
    """Stretching the data, and not the limits, keeps a probability between 0 and 1."""
    return np.exp(np.clip(stretch * np.log(ratios), -30, 30))


def varied_counts(
    table: csr_array,
    rows: np.ndarray,
    grain: float,
    stretch: float,
    number: int,
    rng: np.random.Generator,
) -> Iterator[np.ndarray]:
    """For each replicate, the factor by which each count changes. `rows` says where each starts."""
    totals = table.sum(axis=0)
    shares = table.sum(axis=1) / totals.sum()
    # Weights cannot move a row that was seen in one block only. Add the noise that they miss.
    visits = table @ marks(rows, rows[-1] + 1)
    crowding = np.bincount(visits.indices, (visits.data / visits.sum(axis=0)[visits.indices]) ** 2)
    hidden = 1 - (1 - crowding[rows]) / (1 - shares @ shares or 1)  # 1 if all in one block.
    shape = np.maximum(totals / grain, 1) / np.maximum(hidden, 1e-9)
    weights = random_weights(shares, number, rng)
    for batch in np.array_split(weights, 1 + number * len(totals) // 4_000_000, axis=1):
        ratios = np.ascontiguousarray((table.T @ batch).T) / totals
        noise = rng.standard_gamma(shape, ratios.shape) / shape
        if len(noise) >= 40:  # A drift of the mean by chance would be taken for a bias.
            noise /= noise.mean(axis=0)
        yield from stretched(ratios, stretch) * noise


def has_odd_block(table: csr_array) -> bool:
    """Whether one block makes most of the noise in some column that is not rare."""
    totals = table.sum(axis=0)
    common = np.flatnonzero(totals >= 0.01 * totals.sum())
    excess = table[:, common].toarray() - np.outer(table.sum(axis=1), totals[common] / totals.sum())
    # The two sides are equal if one block makes all of the noise.
    return bool((abs((excess**3).sum(axis=0)) > 0.6 * (excess**2).sum(axis=0) ** 1.5).any())


def percentile_limits(
    table: np.ndarray, value: np.ndarray, level: float, stretch: float
) -> tuple[np.ndarray, np.ndarray]:
    """Bias-corrected percentiles of each column of replicates. NaN counts against both limits."""
    ndtr, ndtri = scipy.special.ndtr, scipy.special.ndtri
    size, undefined = len(table), np.isnan(table).sum(axis=0)
    below = (table < value).sum(axis=0) + ((table == value).sum(axis=0) + undefined) / 2
    # If most replicates fall above the estimate, the estimate probably lies above the truth.
    shift = 2 * ndtri((below + 0.5) / (size + 1)) / stretch
    reach, columns = ndtri((1 + level) / 2), np.arange(len(value))
    first, last = (
        np.clip(np.rint(ndtr(shift + side * reach) * (size + 1)).astype(int), 1, size) - 1
        for side in (-1, 1)
    )
    ordered = np.sort(table, axis=0)  # NaN goes last.
    low = np.where(first < undefined, -np.inf, ordered[np.maximum(first - undefined, 0), columns])
    high = np.where(last >= size - undefined, np.inf, ordered[last, columns])
    tail = round((1 - level) / 2 * (size + 1)) - 1
    beyond = _past_the_bias(table, value, ordered[tail], ordered[-1 - tail])
    return np.fmin.reduce([low, value, beyond]), np.fmax.reduce([high, value, beyond])


@np.errstate(all="ignore")
def _past_the_bias(
    table: np.ndarray, value: np.ndarray, low: np.ndarray, high: np.ndarray
) -> np.ndarray:
    """One plain percentile, moved far enough to allow for a tie.

    The largest of several equal values is biased in step with the noise, not with its square. A
    replicate has the noise twice over, so it lies only ``sqrt(2) - 1`` times the bias further out.
    """
    drift = table.mean(axis=0) - value
    edge = np.where(drift > 0, low, high)
    # A positive statistic is moved by a factor. A drift that its reciprocal lacks is no tie, but
    # the curvature that a time has as the reciprocal of a rate.
    ratio = np.median([1 - (value / table).mean(axis=0), drift / value, 0 * drift], axis=0)
    positive = np.minimum(table.min(axis=0), value) > 0
    moved = np.where(positive, edge * np.exp(-TIE_FACTOR * ratio), edge - TIE_FACTOR * drift)
    moved = np.where(table.min(axis=0) >= 0, np.maximum(moved, 0), moved)
    moved = np.where(table.max(axis=0) <= 1, np.minimum(moved, 1), moved)
    return np.where(np.isfinite(drift), moved, value)
