"""Measure how often the intervals are right, on processes whose truth is known.

python benchmarks/calibration.py              # the figures in docs/methods.md, and more
python benchmarks/calibration.py tied wells   # the tables or rows whose names hold either word

To tune a method, give another --first-seed, so that the reported seeds stay fresh.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from calibrating import Measure, Table, run
from numpy.random import Generator
from processes import Process, chain_of, crowd, population, reversible, subjects, walk, with_gaps

import markov_tools as mt
from markov_tools.theory.spectrum import timescales_of

Statistic = Callable[[Any], Any]


WELLS, SMALL_WELLS = mt.models.four_wells(), mt.models.four_wells(beta=4, size=9)
RING, SMALL = mt.models.ring(), reversible(4, seed=0)
STICKY = mt.MarkovChain([[0.97, 0.02, 0.01], [0.03, 0.9, 0.07], [0.01, 0.09, 0.9]])
RARE = mt.MarkovChain([[0.899, 0.1, 0.001], [0.1, 0.8, 0.1], [0.001, 0.1, 0.899]])
HOPS = chain_of(np.array([[9978, 9, 0, 13], [9, 9978, 13, 0], [0, 13, 9978, 9], [13, 0, 9, 9978]]))
BRIEF = mt.MarkovChain([[0.9, 0.08, 0.02], [0.3, 0.7, 0], [0.9, 0.1, 0]])
TRAP = chain_of(np.array([[880, 20, 0, 100], [900, 0, 100, 0], [20, 0, 980, 0], [3, 0, 1, 6]]))
ILLNESS = mt.MarkovChain([[0.85, 0.1, 0.05], [0.1, 0.7, 0.2], [0, 0, 1]])


def covered(found: Any, truth: Any) -> dict[str, float]:
    return {
        "Covered": np.mean((found.low <= truth) & (truth <= found.high)),
        "Unbounded": np.mean(np.isinf(found.high - found.low)),
    }


def coverage(statistic: Statistic, truth: Any, process: Callable[..., Any], **fit: Any) -> Measure:
    true = cache(lambda: statistic(truth))
    return lambda rng: covered(mt.interval(process(rng), statistic, seed=rng, **fit), true())


def matrix(chain: mt.MarkovChain) -> np.ndarray:
    return chain.matrix


def entry(rows: Any, columns: Any) -> Statistic:
    """Entries of the matrix, whose states are 0, 1, 2, ..."""
    return lambda chain: chain.matrix[rows, columns]


def well_bottoms(chain: mt.MarkovChain) -> np.ndarray:
    return mt.stationary(chain)[[chain.index(site) for site in WELLS.minima]]


def crossing(chain: mt.MarkovChain) -> float:
    return mt.hitting_times(chain, [WELLS.minima[0]])[chain.index(WELLS.minima[1])]


def slowest(chain: mt.MarkovChain) -> float:
    return timescales_of(chain, 1, 2)[0]


def tied(n: int) -> mt.MarkovChain:
    """All but one of its eigenvalues are 1/2."""
    return mt.MarkovChain(0.5 * np.eye(n) + 0.5 / n)


def touring(chain: mt.MarkovChain, length: int) -> Process:
    """A path that joins all the states. The rare one that does not gives no estimate to judge."""

    def draw(rng: Generator) -> list[np.ndarray]:
        paths = walk(chain, length)(rng)
        return paths if len(mt.count(paths).classes[0].states) == len(chain) else draw(rng)

    return draw


def followed_up(patients: int, years: int) -> Process:
    """Paths that stop at death, or when the patient is lost, which is at random."""

    def draw(rng: Generator) -> list[np.ndarray]:
        paths = np.array(crowd(ILLNESS, patients, years)(rng))
        stops = np.minimum((paths != 2).sum(axis=1) + 1, rng.integers(2, years + 1, patients))
        return [path[:stop] for path, stop in zip(paths, stops, strict=True)]

    return draw


def weighted(paths: int, spread: float) -> Measure:
    """Subjects who differ, with log-normal weights."""

    def measure(rng: Generator) -> dict[str, float]:
        weights = rng.lognormal(0, spread, paths)
        return coverage(matrix, population(), subjects([200] * paths), weights=weights)(rng)

    return measure


def counted(process: Process) -> Callable[[Generator], mt.Counts]:
    return lambda rng: mt.count(process(rng))


def ordinary_data() -> Table:
    sticky, uneven = walk(STICKY, 5_000), [3_000, 1_000, 1_000, 500, 300, 200, 100, 50]
    return {
        "Matrix, 3 states, 5,000 steps": coverage(matrix, STICKY, sticky),
        "Matrix, 4 states, 300 steps": coverage(matrix, SMALL, walk(SMALL, 300)),
        "Stationary vector, 3 states, 5,000 steps": coverage(mt.stationary, STICKY, sticky),
        "Slowest timescale, 3 states, 5,000 steps": coverage(slowest, STICKY, sticky),
        "Slowest timescale at lag 10": coverage(slowest, STICKY, sticky, lag=10),
        "Slowest timescale, 4 phases, about 40 hops": coverage(
            slowest, HOPS, walk(HOPS, 20_000), trim=True
        ),
        "Plain entropy production, 3-ring, 5,000 steps": coverage(
            mt.entropy_production, RING, walk(RING, 5_000)
        ),
        "Matrix, 2 paths of 3,000": coverage(matrix, STICKY, walk(STICKY, 3_000, 3_000)),
        "Matrix, 500 paths of 10": coverage(matrix, STICKY, crowd(STICKY, 500, 10)),
        "Matrix, 30 subjects who differ": coverage(matrix, population(), subjects([500] * 30)),
        "Matrix, 5 subjects who differ": coverage(matrix, population(), subjects([500] * 5)),
        "Matrix, 8 subjects, unequal paths": coverage(matrix, population(), subjects(uneven)),
        "Matrix, 20 subjects, unequal weights": weighted(20, 1),
        "Matrix, 100 subjects, very unequal weights": weighted(100, 1.5),
        "Matrix, from one table of 300 steps": coverage(matrix, SMALL, counted(walk(SMALL, 300))),
        "Matrix, by a fit of the user's, 8 subjects": coverage(
            matrix, population(), subjects([500] * 8), fit=partial(mt.estimate)
        ),
        "Matrix, by the looped estimate, 5,000 steps": coverage(
            matrix, STICKY, sticky, fit=mt.reverse_ergodic
        ),
    }


def hard_cases() -> Table:
    five_years = mt.MarkovChain(np.linalg.matrix_power(ILLNESS.matrix, 5))
    deaths = partial(coverage, entry([0, 1], [2, 2]), five_years, lag=5, absorbing=[2])
    return {
        "Slowest of 19 tied timescales, 5,000 steps": coverage(
            slowest, tied(20), walk(tied(20), 5_000)
        ),
        "Slowest of 5 tied timescales": coverage(slowest, tied(6), walk(tied(6), 5_000)),
        "Slowest of 2 tied timescales": coverage(slowest, tied(3), walk(tied(3), 5_000)),
        "Steps seen about 5 times": coverage(entry([0, 2], [2, 0]), RARE, walk(RARE, 15_000)),
        "Steps seen about once": coverage(entry([0, 2], [2, 0]), RARE, walk(RARE, 3_000)),
        "A step of 0.9 from a state seen about 8 times": coverage(
            entry(2, 0), BRIEF, touring(BRIEF, 500)
        ),
        "Passage time past a trap that is often unseen": coverage(
            lambda chain: mt.hitting_times(chain, [0])[1], TRAP, touring(TRAP, 1_500)
        ),
        "Death within lag 5, 300 patients, many lost": deaths(followed_up(300, 15)),
        "The same, with gaps": deaths(with_gaps(followed_up(300, 15))),
    }


def large_chains() -> Table:
    n = 2_100
    ring, sites = mt.models.ring(n, 0.85, 0.1), np.arange(0, n, 7)
    wells = walk(WELLS, 200_000)
    return {
        "Stationary weight of each minimum, four wells, 2e5 steps": coverage(
            well_bottoms, WELLS, wells, trim=True
        ),
        "Passage time between two of those minima": coverage(crossing, WELLS, wells, trim=True),
        "Slowest timescale, four wells on 81 sites, 2e4 steps": coverage(
            slowest, SMALL_WELLS, walk(SMALL_WELLS, 20_000), trim=True
        ),
        "Steps of 0.85 round 2,100 states, each seen about 10 times": coverage(
            entry(sites, sites + 1), ring, walk(ring, 10 * n)
        ),
    }


if __name__ == "__main__":
    run({ordinary_data: 400, hard_cases: 400, large_chains: 200})
