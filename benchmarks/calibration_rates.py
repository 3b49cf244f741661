"""Measure how often the intervals for rates hold the truth.

python benchmarks/calibration_rates.py                    # the figures in docs/methods-rates.md
python benchmarks/calibration_rates.py stiff --seeds 50   # the rows whose names hold the word

To tune a method, give another --first-seed, so that the reported seeds stay fresh.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from calibrating import Measure, Table, run
from numpy.random import Generator

import markov_tools as mt

RING = mt.ContinuousChain([[0, 2, 1], [1, 0, 2], [2, 1, 0]])
RARE = mt.ContinuousChain([[0, 1, 0.01], [1, 0, 1], [0.02, 1, 0]])
STIFF = mt.ContinuousChain([[0, 1, 0], [1e6, 0, 1e6], [0, 2, 0]])
ILLNESS = mt.ContinuousChain([[0, 0.3, 0.05], [0.2, 0, 0.4], [0, 0, 0]])
FLICKER = mt.ContinuousChain([[0, 1e6, 0], [1e6, 0, 2], [0, 1, 0]])
SWITCH = mt.ContinuousChain([[0, 1], [2, 0]])
IN_A_ROW = mt.ContinuousChain(np.eye(4, k=1))
Records = Callable[[mt.ContinuousChain, Generator], list[Any]]


def watched(subjects: int, time: float, start: int | None = None, spread: float = 0) -> Records:
    """With a `spread`, each subject's clock runs at its own speed, which averages 1."""

    def record(chain: mt.ContinuousChain, rng: Generator) -> mt.Jumps:
        speed = rng.uniform(1 - spread, 1 + spread)
        path = mt.simulate(chain, time=time * speed, start=start, seed=rng)
        return mt.Jumps(path.times / speed, path.states, time)

    return lambda chain, rng: [record(chain, rng) for _ in range(subjects)]


def visited(
    subjects: int, number: int, waits: tuple[float, float], exact: int | None = None
) -> Records:
    """Each subject starts in state 0. The waits are even on a logarithmic scale."""

    def record(chain: mt.ContinuousChain, rng: Generator) -> mt.Visits:
        times = np.append(
            0, np.exp(rng.uniform(np.log(waits[0]), np.log(waits[1]), number - 1)).cumsum()
        )
        path = mt.simulate(chain, time=times[-1], start=0, seed=rng)
        if path.states[-1] == exact:
            times = np.append(times[times < path.times[-1]], path.times[-1])
        return mt.Visits(times, path.states[path.times.searchsorted(times, "right") - 1])

    return lambda chain, rng: [record(chain, rng) for _ in range(subjects)]


def stiff_visits(chain: mt.ContinuousChain, rng: Generator) -> list[mt.Visits]:
    """40 subjects, each seen at a pace of its own, from once in 1e-7 to once in 1."""
    records = []
    for wait in np.geomspace(1e-7, 1, 40):
        path = mt.simulate(chain.at(wait), steps=100, start=rng.integers(3), seed=rng)
        records.append(mt.Visits(wait * np.arange(101), path))
    return records


def coverage(truth: mt.ContinuousChain, records: Records, exact: int | None = None) -> Measure:
    """Of each rate, and the chance of being in state 0 at time 1. No other jump is allowed."""
    possible = truth.rates > 0
    allowed = [tuple(pair) for pair in np.argwhere(possible).tolist()]

    def statistic(chain: mt.ContinuousChain) -> np.ndarray:
        whole = np.isfinite(chain.rates).all()
        return np.append(chain.rates[possible], chain.at(1).matrix[0, 0] if whole else np.nan)

    def measure(rng: Generator) -> dict[str, Any]:
        found = mt.interval(records(truth, rng), statistic, seed=rng, allowed=allowed, exact=exact)
        held = (found.low <= statistic(truth)) & (statistic(truth) <= found.high)
        endless = np.isinf(found.high[:-1]).mean()
        return {
            "Rates (worst to best)": held[:-1],
            "A probability": held[-1],
            "No upper limit": endless,
        }

    return measure


def jumps() -> Table:
    return {
        "one record, 600 jumps": coverage(RING, watched(1, 200)),
        "one record, 30 jumps": coverage(RING, watched(1, 10)),
        "3 subjects": coverage(RING, watched(3, 30)),
        "8 subjects": coverage(RING, watched(8, 10)),
        "20 subjects who differ": coverage(RING, watched(20, 50, spread=0.6)),
        "stiff, 1 to 1e6": coverage(STIFF, watched(20, 10)),
        "rare, often unseen": coverage(RARE, watched(20, 20)),
        "100 subjects, 84% never jump": coverage(ILLNESS, watched(100, 0.5, start=0)),
    }


def visits() -> Table:
    return {
        "100 subjects, exact deaths": coverage(ILLNESS, visited(100, 6, (0.3, 2), 2), 2),
        "6 subjects": coverage(SWITCH, visited(6, 30, (0.05, 1))),
        "one record": coverage(SWITCH, visited(1, 200, (0.05, 1))),
        "200 subjects, 84% never jump": coverage(ILLNESS, visited(200, 4, (0.1, 0.25))),
        "equal rates in a row": coverage(IN_A_ROW, visited(50, 4, (0.3, 2))),
        "stiff, 1 to 1e6": coverage(FLICKER, stiff_visits),
    }


if __name__ == "__main__":
    run({jumps: 300, visits: 100}, first_seed=0)
