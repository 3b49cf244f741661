"""Measure how often the tests between groups, times and subjects are right.

python benchmarks/calibration_groups.py              # every table of docs/methods-groups.md
python benchmarks/calibration_groups.py panel cost   # the tables or rows that hold either word

To tune a method, give another --first-seed, so that the reported seeds stay fresh.
"""

import time
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from calibrating import Measure, Table, run
from numpy.random import Generator
from processes import TYPICAL, Process, crowd, persistent, reversible_ring, subjects, walk
from scipy.stats import chi2, chi2_contingency

import markov_tools as mt
from markov_tools.inference.subjects import subjects_test

NIGHTS, LABELS = mt.datasets.sleep_groups()
NIGHTS = [
    np.array([np.nan if s is None else mt.datasets.STAGES.index(s) for s in n]) for n in NIGHTS
]
PLAIN, SPARSE = mt.MarkovChain(TYPICAL), reversible_ring(500, 500, seed=0)
RARE = mt.MarkovChain([[0.897, 0.1, 0.003], [0.1, 0.8, 0.1], [0.003, 0.1, 0.897]])
FATAL = np.array([[0.8, 0.15, 0.05], [0.2, 0.6, 0.2], [0, 0, 1]])
WELLS = mt.models.four_wells(beta=4, size=9)


def switchers(number: int, mean: float, spread: float, length: int = 300) -> Process:
    """Each subject switches between two states with a chance of its own, uniform round `mean`."""

    def draw(rng: Generator) -> list[np.ndarray]:
        chances = mean + spread * rng.uniform(-1, 1, (number, 1))
        switches = (rng.random((number, length)) < chances).cumsum(axis=1)
        return list((switches + rng.integers(2, size=(number, 1))) % 2)

    return draw


def changing(first: np.ndarray, last: np.ndarray, paths: int, length: int) -> Process:
    """Paths from state 0 whose matrix slides from `first` to `last`. Absorption ends a path."""

    def draw(rng: Generator) -> list[np.ndarray]:
        samples = [np.zeros(paths, int)]
        for ladder in np.linspace(first, last, length - 1).cumsum(axis=2)[:, :, :-1]:
            samples.append((ladder[samples[-1]] < rng.random((paths, 1))).sum(axis=1))
        alive = (first.diagonal()[np.array(samples)] < 1).sum(axis=0)
        return [path[: steps + 1] for path, steps in zip(np.transpose(samples), alive, strict=True)]

    return draw


def varying(chances: np.ndarray) -> Process:
    """One path on two states, with this chance of a switch at each time."""
    return lambda rng: [(rng.random(len(chances)) < chances).cumsum() % 2]


def moods(length: int, lasting: int, paths: int = 1, extra: Any = 0) -> Process:
    """The chance of a switch is 0.1 or 0.4, by a hidden mood that lasts about so many steps."""

    def draw(rng: Generator) -> list[np.ndarray]:
        turns = (rng.random((paths, length)) < 1 / lasting).cumsum(axis=1)
        mood = (turns + rng.integers(2, size=(paths, 1))) % 2
        switches = (rng.random((paths, length)) < 0.1 + 0.3 * mood + extra).cumsum(axis=1)
        return list((switches + rng.integers(2, size=(paths, 1))) % 2)

    return draw


def verdict(found: Any) -> dict[str, float]:
    return {"p ≤ 0.05": found.pvalue <= 0.05, "Cannot tell": np.isnan(found.pvalue)}


def between(*processes: Process, truth: Any = 0, **options: Any) -> Measure:
    """`compare` on a group from each process. `truth` is the second's value less the first's."""

    def measure(rng: Generator) -> dict[str, float]:
        drawn = [process(rng) for process in processes]
        groups = np.arange(len(drawn)).repeat([len(paths) for paths in drawn])
        return judged(mt.compare(list(chain(*drawn)), groups, seed=rng, **options), truth)

    return measure


def judged(found: Any, truth: Any) -> dict[str, float]:
    limits = found.differences[list(found.differences)[-1]]
    held = (limits.low <= truth) & (truth <= limits.high)
    return {**verdict(found), "Covered": np.mean(held, where=limits.high > limits.low)}


def sleep_at_random(nights: int, first: int, **options: Any) -> Measure:
    def measure(rng: Generator) -> dict[str, float]:
        groups = rng.permutation(nights) < first
        return judged(mt.compare(NIGHTS[:nights], groups, seed=rng, **options), 0)

    return measure


def chi_square(nights: int, first: int) -> Measure:
    """Anderson and Goodman's test, which takes every step for independent evidence."""
    tables = np.array([mt.count(night, states=range(5)).matrix for night in NIGHTS[:nights]])

    def measure(rng: Generator) -> dict[str, float]:
        groups = rng.permutation(nights) < first
        rows = np.stack([tables[groups].sum(axis=0), tables[~groups].sum(axis=0)], axis=1)
        tests = [chi2_contingency(row[:, row.any(axis=0)], correction=False) for row in rows]
        pvalue = chi2.sf(sum(test.statistic for test in tests), sum(test.dof for test in tests))
        return {"p ≤ 0.05": pvalue <= 0.05}

    return measure


def in_time(process: Process, **options: Any) -> Measure:
    def measure(rng: Generator) -> dict[str, float]:
        found = mt.homogeneity_test(process(rng), seed=rng, **options)
        return {**verdict(found), "Clear": found.clear, "Size": np.nan_to_num(found.size)}

    return measure


def among(process: Process) -> Measure:
    return lambda rng: verdict(subjects_test(process(rng), seed=rng))


def slowest(fitted: mt.MarkovChain) -> float:
    return mt.spectrum(fitted, 2).timescales[0]


def equal_groups() -> Table:
    calm, wild = switchers(40, 0.2, 0.02), switchers(8, 0.2, 0.15)
    return {
        "Sleep, 12 and 13 healthy nights at random": sleep_at_random(25, 12),
        "Sleep, 10 and 70 nights at random": sleep_at_random(80, 10),
        "5 and 5 subjects who differ": between(*[subjects([500] * 5)] * 2),
        "Three groups of 6 who differ": between(*[subjects([200] * 6)] * 3),
        "40 alike and 8 varied": between(calm, wild),
        "40 alike and 4 varied": between(calm, switchers(4, 0.2, 0.15)),
        "40 varied and 8 alike": between(switchers(40, 0.2, 0.15), switchers(8, 0.2, 0.02)),
        "10 and 20 with memory": between(
            persistent(5, 0.95, 200, 10), persistent(5, 0.95, 200, 20)
        ),
        "500 paths of 5 from one start, and 10 of 500": between(
            crowd(PLAIN, 500, 5), walk(PLAIN, *[500] * 10)
        ),
        "Rare steps, 6 and 24 paths": between(walk(RARE, *[500] * 6), walk(RARE, *[500] * 24)),
        "500 states, 5 paths of 4,000 and 25 of 400": between(
            walk(SPARSE, *[4_000] * 5), walk(SPARSE, *[400] * 25)
        ),
        "Stationary vector, sleep at random": sleep_at_random(25, 12, statistic=mt.stationary),
        "Timescale, 20 alike and 8 varied": between(
            switchers(20, 0.2, 0.02), wild, statistic=slowest
        ),
    }


def chi_square_on_sleep() -> Table:
    return {"12 and 13 healthy nights at random": chi_square(25, 12)}


def unequal_groups() -> Table:
    low, high, step = switchers(15, 0.2, 0.05), switchers(15, 0.24, 0.05), 0.04 - 0.08 * np.eye(2)
    return {
        "Switching 0.2 and 0.24, 15 subjects each": between(low, high, truth=step),
        "The same, by timescale": between(
            low, high, truth=1 / np.log(0.6) - 1 / np.log(0.52), statistic=slowest
        ),
        "Switching 0.2 and 0.3, 4 subjects each": between(
            switchers(4, 0.2, 0.05), switchers(4, 0.3, 0.05), truth=2.5 * step
        ),
    }


def fixed_matrix() -> Table:
    return {
        "One path of 200": in_time(walk(PLAIN, 200)),
        "One path of 5,000, lag 5, 10 windows": in_time(walk(PLAIN, 5_000), windows=10, lag=5),
        "Four wells on 81 sites, 2e4 steps": in_time(walk(WELLS, 20_000)),
        "500 states, 1e4 steps": in_time(walk(SPARSE, 10_000)),
        "Keeps direction 0.95, 2,000 steps": in_time(persistent(5, 0.95, 2_000)),
        "Moods of 50 steps, 5,000 steps": in_time(moods(5_000, 50)),
        "Moods of 500 steps, 5,000 steps": in_time(moods(5_000, 500)),
        "Moods of 100 steps, 1,000 steps": in_time(moods(1_000, 100)),
        "Moods of 2,000 steps, 5,000 steps": in_time(moods(5_000, 2_000)),
        "Moods of 150 steps, seasons, four years": in_time(moods(1_461, 150), period=365.25),
        "Moods of 20 steps, seasons, four years": in_time(moods(1_461, 20), period=365.25),
        "3 subjects who differ, unequal paths": in_time(subjects([300, 1_000, 3_000])),
        "30 subjects who differ, unequal paths": in_time(subjects(range(20, 620, 20))),
        "Panel, 1,000 paths of 6 from one start": in_time(crowd(PLAIN, 1_000, 6)),
        "Panel, 500 paths until absorbed": in_time(changing(FATAL, FATAL, 500, 40)),
        "Panel, 20 paths until absorbed": in_time(changing(FATAL, FATAL, 20, 40)),
        "Panel, 200 paths of 12 with moods": in_time(moods(12, 10, 200)),
        "Panel, 500 subjects who differ, paths of 9": in_time(switchers(500, 0.3, 0.3, 9)),
        "Panel, 500 states, 300 paths of 30": in_time(walk(SPARSE, *[30] * 300)),
    }


def changing_matrix() -> Table:
    settled, days = 0.6 * TYPICAL + 0.4 * np.eye(3), np.arange(1_461)
    return {
        "Switching jumps from 0.2 to 0.3, 2,000 steps": in_time(
            varying(np.repeat([0.2, 0.3], 1_000))
        ),
        "Switching drifts from 0.2 to 0.3, 5,000 steps": in_time(
            varying(np.linspace(0.2, 0.3, 5_000))
        ),
        "Switching drifts from 0.05 to 0.6, 5,000 steps": in_time(
            varying(np.linspace(0.05, 0.6, 5_000))
        ),
        "Switching jumps by 0.15, with moods of 50, 5,000 steps": in_time(
            moods(5_000, 50, extra=np.repeat([0, 0.15], 2_500))
        ),
        "Seasons from 0.2 to 0.4, four years": in_time(
            varying(0.3 + 0.1 * np.cos(2 * np.pi * days / 365.25)), period=365.25
        ),
        "Panel, 500 careers of 8 years, moves fall by 40%": in_time(
            changing(TYPICAL, settled, 500, 9)
        ),
        "Panel, 500 subjects who differ, all from one start": in_time(
            lambda rng: [path ^ path[0] for path in switchers(500, 0.3, 0.3, 9)(rng)]
        ),
    }


def equal_subjects() -> Table:
    return {
        "2 Markov paths of 2,000": among(walk(PLAIN, 2_000, 2_000)),
        "30 Markov paths of 200": among(walk(PLAIN, *[200] * 30)),
        "500 paths until absorbed": among(changing(FATAL, FATAL, 500, 40)),
        "500 careers that change with time": among(
            changing(TYPICAL, np.full((3, 3), 1 / 3), 500, 13)
        ),
        "30 paths of 200, keep direction 0.95": among(persistent(5, 0.95, 200, 30)),
        "500 paths of 13, keep direction 0.8": among(persistent(5, 0.8, 13, 500)),
        "3 paths of 2,000, moods of 100": among(moods(2_000, 100, 3)),
        "30 paths of 200, moods of 100": among(moods(200, 100, 30)),
    }


def unequal_subjects() -> Table:
    return {
        "3 subjects, paths of 2,000": among(subjects([2_000] * 3)),
        "30 subjects, paths of 500": among(subjects([500] * 30)),
        "500 subjects, paths of 13, switching 0 to 0.6": among(switchers(500, 0.3, 0.3, 13)),
    }


def print_cost() -> None:
    """CPU time on 1e6 samples of 4,000 states."""
    path = mt.simulate(reversible_ring(4_000, 20_000, seed=0), 10**6, seed=0)[: 10**6]
    for number in (1, 100, 50_000):
        paths = list(path.reshape(number, -1))
        jobs: dict[str, Any] = {
            "homogeneity_test": mt.homogeneity_test,
            "subjects_test": subjects_test,
        }
        if number > 1:
            jobs["compare"] = lambda paths: mt.compare(paths, np.arange(len(paths)) % 2)
        for name, job in jobs.items():
            began = time.process_time()
            job(paths)
            print(f"{name} on {number:,} paths: {time.process_time() - began:.2f} s")


TABLES: Sequence[Callable[[], Table]] = [
    equal_groups,
    chi_square_on_sleep,
    unequal_groups,
    fixed_matrix,
    changing_matrix,
    equal_subjects,
    unequal_subjects,
]


if __name__ == "__main__":
    run(dict.fromkeys(TABLES, 400), print_cost)
