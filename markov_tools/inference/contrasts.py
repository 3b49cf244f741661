"""How far groups of blocks lie apart, in their matrices or in a statistic.

Each way gives a score to shuffle, each group's value, and the limits of its difference from the
first group's. The scores are *studentized*, divided by their noise as each group shows it, so that
a group which is only more varied than another does not pass for a different one. A few blocks show
their noise poorly, which shuffles cannot know, so each way also gives a p-value like Welch's.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy.sparse import csr_array, issparse

from markov_tools.core.errors import MarkovError
from markov_tools.inference.counts import Counts
from markov_tools.inference.resampling import progress
from markov_tools.inference.residuals import commonest_moves, ratio, residuals, similarity, visits

MOST_NUMBERS = 5_000  # That a statistic may return.


class Contrast(NamedTuple):
    score: Callable[[np.ndarray], np.ndarray]  # Of each shuffle in members[shuffle, group, block].
    pvalue: float
    values: np.ndarray  # For each group.
    limits: np.ndarray  # For each group but the first: the difference, its low limit and its high.


def by_matrix(table: csr_array, counts: Counts, members: np.ndarray, level: float) -> Contrast:
    """Do blocks of one group agree more than blocks of different groups?"""
    _, taken, chances = commonest_moves(table, counts)
    excess = residuals(taken, chances)
    scale = np.linalg.norm(excess, axis=0)
    products = similarity(taken, chances, scale)
    squares, sizes = products**2, table.sum(axis=1) / table.sum()
    shared = ((members @ chances > 0).sum(axis=0) > 1).any()

    def contrast_and_variance(dealt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weight = 1 / (dealt @ sizes)
        within, noise = ((_sums(dealt, part) * dealt).sum(axis=2) for part in (products, squares))
        contrast = (weight * within).sum(axis=1) - products.sum()
        return contrast, abs((weight * (weight - 2) * noise).sum(axis=1) + squares.sum())

    def score(dealt: np.ndarray) -> np.ndarray:
        contrast, variance = contrast_and_variance(dealt)
        return ratio(contrast, np.sqrt(2 * variance)) * (1 if shared else np.nan)

    scatter = [(ratio(residuals(taken[own], chances[own]), scale) ** 2).sum() for own in members]
    weight, number = 1 / (members @ sizes), members.sum(axis=1)
    noise = (weight - 1) * scatter * number / (number - 1)
    # The more moves vary on their own, the steadier is the sum of their squares.
    moves = ratio(noise.sum() ** 2 / (len(members) - 1), contrast_and_variance(members[None])[1])
    between = weight @ (ratio(members @ excess, scale) ** 2).sum(axis=1)
    pvalue = _welch_pvalue(between, noise[:, None], number[:, None], np.maximum(moves, 1))
    found = np.stack([_probabilities(table[own], counts) for own in members], axis=1)
    limits = [_newcombe(found[:, [0, g]], level) for g in range(1, len(members))]
    return Contrast(score, pvalue, found[0], np.array(limits))


def _newcombe(two_groups: np.ndarray, level: float) -> np.ndarray:
    """Join Wilson's limits for each group, at the independent steps that would be as noisy."""
    p, variance, degrees, seen = two_groups
    variance = np.where(variance > 0, variance, ratio(p * (1 - p), seen))
    trials = np.where(variance > 0, ratio(p * (1 - p), variance), seen)
    room = ratio(_welch(variance, degrees, level) ** 2, trials)
    pull = room * (0.5 - p) / (1 + room)
    reach = np.sqrt(abs(room * p * (1 - p) + room**2 / 4)) / (1 + room)
    down, up = reach - pull, reach + pull
    return _limits(p[1] - p[0], np.hypot(down[1], up[0]), np.hypot(up[1], down[0]))


def _probabilities(table: csr_array, counts: Counts) -> np.ndarray:
    """Each step's probability, its variance from block to block, the degrees, and the visits."""
    rows, steps = counts.pairs[0], table.tocoo()
    chances = visits(table, counts).toarray()
    seen = chances.sum(axis=0)
    shares = ratio(chances, seen)
    p = table.sum(axis=0) / np.where(seen > 0, seen, np.nan)[rows]
    # The sum of squared residuals, multiplied out so that the table stays sparse.
    inflation, cells = ratio(1, 1 - shares), (steps.row, rows[steps.col])
    terms = steps.data * (steps.data - 2 * p[steps.col] * chances[cells]) * inflation[cells]
    squares = (
        np.bincount(steps.col, terms, len(rows)) + p**2 * (chances**2 * inflation).sum(0)[rows]
    )
    degrees = np.maximum(ratio(1, (shares**2).sum(axis=0)) - 1, 1)
    variance = ratio(np.where(squares > 1e-9, squares, 0), seen[rows] ** 2)
    return np.array([p, variance, degrees[rows], seen[rows]])


def by_statistic(
    fit: Callable[[np.ndarray], Any],
    statistic: Callable[[Any], Any],
    members: np.ndarray,
    states: tuple[Hashable, ...],
    level: float,
) -> Contrast:
    """Leave out each block in turn to see what it adds (the jackknife), and compare those parts."""
    template = _numbers(statistic(fit(np.ones(members.shape[1], bool))))

    def measure(chosen: np.ndarray) -> np.ndarray:
        try:
            chain = fit(chosen)
            value = _numbers(statistic(chain))
        except MarkovError:
            return np.full(template.size, np.nan)
        if value.shape != template.shape or (value.ndim and chain.states != states):
            return np.full(template.size, np.nan)
        return np.where(np.isfinite(value), value, np.nan).ravel()

    group, sizes = members.argmax(axis=0), members.sum(axis=1, keepdims=True)
    values, blocks = np.array([measure(own) for own in members]), np.arange(len(group))
    rest = np.array(
        [measure(members[group[b]] & (blocks != b)) for b in progress(blocks, "compare")]
    )
    spread = np.vstack([(len(x) - 1) * (x.mean(axis=0) - x) for x in (rest[m] for m in members)])
    variance = np.array([spread[own].var(axis=0, ddof=1) for own in members]) / sizes
    parts = values[group] + spread
    parts = parts[:, np.isfinite(parts).all(axis=0)]
    varies = np.ptp(parts, axis=0) > 1e-9 * abs(parts).max(axis=0)
    parts = (parts - parts.mean(axis=0))[:, varies] / parts.std(axis=0)[varies]

    def score(dealt: np.ndarray) -> np.ndarray:
        means = _sums(dealt, parts) / sizes
        weight = (sizes - 1) / np.maximum(_sums(dealt, parts**2) / sizes - means**2, 1e-9)
        means -= np.average(means, 1, weight, keepdims=True)
        return (weight * means**2).sum(axis=1).max(axis=1, initial=0 if len(varies) else np.nan)

    noise = (1 - sizes / len(group)) * [parts[own].var(axis=0, ddof=1) for own in members]
    pvalue = _welch_pvalue(((members @ parts) ** 2 / sizes).sum(axis=0), noise, sizes)
    limits, shape = [], template.shape
    for pair in ([0, g] for g in range(1, len(values))):
        reach = _welch(variance[pair], sizes[pair] - 1, level) * np.sqrt(variance[pair].sum(axis=0))
        limits.append(_limits(values[pair[1]] - values[0], reach, reach).reshape(3, *shape))
    return Contrast(score, pvalue, values.reshape(-1, *shape), np.array(limits))


def _numbers(value: Any) -> np.ndarray:
    if (size := np.prod(getattr(value, "shape", ()))) > MOST_NUMBERS:
        raise MarkovError(f"The statistic may return {MOST_NUMBERS:,} numbers, not {size:,}.")
    try:
        array = value.toarray() if issparse(value) else np.asarray(value)
        return array.astype(float, casting="safe")
    except (TypeError, ValueError):
        raise MarkovError(f"The statistic must return real numbers, not {value!r:.60}.") from None


def _welch(variance: np.ndarray, degrees: np.ndarray, level: float) -> np.ndarray:
    """Student's factor for the difference of two estimates, with Welch's degrees of freedom."""
    shares = (variance + 1e-300) / (variance + 1e-300).sum(axis=0)
    degrees = 1 / (shares**2 / degrees).sum(axis=0)
    distinct, place = np.unique(degrees.round(1), return_inverse=True)  # The quantile is slow.
    return scipy.special.stdtrit(distinct, (1 + level) / 2)[place]


def _welch_pvalue(
    between: np.ndarray, noise: np.ndarray, sizes: np.ndarray, terms: np.ndarray | int = 1
) -> float:
    """The least p-value of the sums of squares `between` groups, each of so many `terms`.

    `noise` is what each group (rows) adds to each sum by chance. With two groups and one term, this
    is Welch's test, and with more groups that of Brown and Forsythe (Technometrics 16, 1974).
    """
    total = (noise := noise + 1e-100).sum(axis=0)
    degrees = total**2 / (noise**2 / (sizes - 1)).sum(axis=0)
    return float(
        scipy.special.fdtrc(terms * (len(noise) - 1), terms * degrees, between / total).min(
            initial=1
        )
    )


def _limits(value: np.ndarray, down: np.ndarray, up: np.ndarray) -> np.ndarray:
    """A value and its limits, which are infinite where they are unknown."""
    return np.array([value, np.fmax(value - down, -np.inf), np.fmin(value + up, np.inf)])


def _sums(members: np.ndarray, values: np.ndarray) -> np.ndarray:
    """``members @ values``, as one large product and not many small ones."""
    return np.tensordot(members, values, 1)
