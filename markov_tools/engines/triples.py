"""Runs of three states, and whether the first says anything of the third."""

import numpy as np


def triples(codes: np.ndarray, n: int) -> tuple[np.ndarray, ...]:
    """Each distinct run of three codes with no gap in it, and how often it occurs."""
    unbroken = (codes[:-2] | codes[1:-1] | codes[2:]) >= 0
    codes = codes.astype(np.int32 if n**3 < 2**31 else np.int64, copy=False)  # Sorts quicker.
    steps, kinds = (codes[:-2] * n + codes[1:-1])[unbroken], None
    if n**3 >= 2**63:
        kinds, steps = np.unique(steps, return_inverse=True)
    cells, times = np.unique(steps * n + codes[2:][unbroken], return_counts=True)
    steps = cells // n if kinds is None else kinds[cells // n]
    return steps // n, steps % n, cells % n, times


def excess_likeness(
    n: int, before: np.ndarray, now: np.ndarray, after: np.ndarray, times: np.ndarray
) -> tuple[float, float, int]:
    """The score above its mean under shuffling, half its variance, and the visits that count."""
    visits = np.bincount(now, times, n)
    usable = visits[now] >= 4
    before, now, after, times = before[usable], now[usable], after[usable], times[usable]
    visits = np.maximum(visits, 4)

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(now, times * values, n)

    def likeness(other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The score for sharing each visit's neighbour, and its sum over the other visits."""
        kind = np.unique(now * n + other, return_inverse=True)[1]
        alike = np.bincount(kind, times)[kind]
        # Pearson's weight is 1 / alike. Damping it keeps one coincidence from deciding the test.
        weight = 1 / (alike + np.sqrt(visits[now]) / 2)
        return weight, weight * (alike - 1)

    def covariance(both: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The sum over pairs of visits of a product of two scores, centred for shuffling."""
        ends = total(first) * total(second) / (visits - 1) - 2 * total(first * second)
        return total(both) + ends / (visits - 2)

    (came, came_sum), (left, left_sum) = likeness(before), likeness(after)
    excess = visits @ covariance(came * left * (times - 1), came_sum, left_sum)
    spreads = covariance(came * came_sum, came_sum, came_sum)
    spreads *= covariance(left * left_sum, left_sum, left_sum)
    degrees = float(spreads @ (visits / (visits - 3)))
    return float(excess), degrees, int(times.sum())
