"""Measure how often the methods for currents and memory are right, where the truth is known.

python benchmarks/calibration_currents.py               # docs/methods-currents.md and -memory.md
python benchmarks/calibration_currents.py power stiff   # the tables or rows with either word

To tune a method, give another --first-seed, so that the reported seeds stay fresh.
"""

import time
import timeit
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from calibrating import Measure, Table, run
from numpy.random import Generator
from processes import (
    chain_of,
    crowd,
    lumped,
    persistent,
    reversible,
    reversible_ring,
    second_order,
    seen_as,
    spiral,
    walk,
    with_gaps,
)

import markov_tools as mt

Process = Callable[[Generator], list[Any]]


WELLS, WEAK, STRONG = (mt.models.four_wells(drive=drive) for drive in (0, 0.1, 0.2))
GRID = np.arange(625) // 125 * 5 + np.arange(625) % 25 // 5
RING, EVEN_RING = mt.models.ring(), mt.models.ring(3, 0.15, 0.15)
ONE_WAY, NEARLY_ONE_WAY = mt.models.ring(3, 0.5, 1e-5), mt.models.ring(3, 0.5, 2e-3)
DENSE, SMALL = mt.models.random_chain(25, seed=0), reversible(4, seed=0)
LARGE = reversible_ring(500, 50, seed=0)
RARE = mt.MarkovChain([[0.899, 0.1, 0.001], [0.1, 0.8, 0.1], [0.001, 0.1, 0.899]])
ILLNESS = mt.MarkovChain([[0.8, 0.15, 0.05], [0.1, 0.75, 0.15], [0, 0, 1]])

MOTOR = mt.ContinuousChain([[0, 2, 1], [1, 0, 2], [2, 1, 0]])
STIFF_MOTOR = mt.ContinuousChain([[0, 2, 1], [1e6, 0, 2e6], [2, 1, 0]])
IDLE = mt.ContinuousChain([[0, 2, 1], [1, 0, 1], [1, 2, 0]])
STIFF_IDLE = mt.ContinuousChain([[0, 2, 1], [1e6, 0, 1e6], [1, 2, 0]])
# The third state is entered in one jump of a hundred, and holds nearly all the time.
SLEEPER = mt.ContinuousChain([[0, 1e6, 5e3], [1e6, 0, 2e4], [2, 1, 0]])


def watched(chain: mt.ContinuousChain, subjects: int, time: float, start: Any = None) -> Process:
    """`Jumps` of each subject, watched for a random time with this mean."""

    def draw(rng: Generator) -> list[mt.Jumps]:
        times = time * rng.uniform(0.5, 1.5, subjects)
        return [mt.simulate(chain, time=each, start=start, seed=rng) for each in times]

    return draw


def snippets(chain: mt.ContinuousChain, subjects: int, time: float, start: Any = None) -> Process:
    """The same for many short records, which are far quicker to cut from one long one."""

    def draw(rng: Generator) -> list[mt.Jumps]:
        long = mt.simulate(chain, time=subjects * (2 * time + 4), seed=rng)
        begins = np.arange(subjects) * (2 * time + 4)
        if start is not None:
            entries = long.times[long.states == start]
            begins = entries[entries.searchsorted(begins).clip(max=len(entries) - 1)]
        ends = np.minimum(begins + time * rng.uniform(0.5, 1.5, subjects), long.end)
        firsts, lasts = long.times.searchsorted([begins, ends], side="right")
        return [
            mt.Jumps(long.times[first - 1 : last].clip(begin), long.states[first - 1 : last], end)
            for first, last, begin, end in zip(firsts, lasts, begins, ends, strict=True)
        ]

    return draw


def rounded(process: Process, tick: float) -> Process:
    """`Jumps` by a coarse clock, which loses the stays that fall between two ticks."""

    def on_clock(path: mt.Jumps) -> mt.Jumps:
        ticks = path.times // tick
        kept = np.diff(ticks, append=np.inf) > 0
        return mt.Jumps(ticks[kept] * tick, path.states[kept], path.end)

    return lambda rng: [on_clock(path) for path in process(rng)]


def counted(process: Process) -> Process:
    """A `Counts` for each path, as workers on other machines would send."""
    return lambda rng: [mt.count(path) for path in process(rng)]


def two_stages(length: int) -> Process:
    """`Jumps` whose stays are each the sum of two exponential times."""
    return lambda rng: [mt.Jumps(rng.gamma(2, size=length).cumsum(), np.arange(length) % 2)]


def until_death(paths: int, length: int, lost: bool) -> Process:
    """Patients whose records stop at death, at the end of the study, or when they are lost."""

    def draw(rng: Generator) -> list[np.ndarray]:
        ends = rng.integers(2, length + 1, paths) if lost else [length] * paths
        lives = zip(crowd(ILLNESS, paths, length)(rng), ends, strict=True)
        return [path[: min(end, np.count_nonzero(path < 2) + 1)] for path, end in lives]

    return draw


@cache
def on_histories(n: int, order: int) -> mt.MarkovChain:
    """A random chain of this order. History ``h`` ends in the state ``h % n``."""
    rows, matrix = np.arange(n**order)[:, None], np.zeros((n**order, n**order))
    chances = np.random.default_rng(order).dirichlet([3] * n, n**order)
    matrix[rows, (rows * n + np.arange(n)) % n**order] = chances
    return mt.MarkovChain(matrix)


def with_memory(chain: mt.MarkovChain, n: int, *lengths: int) -> Process:
    return seen_as(np.arange(len(chain)) % n, walk(chain, *lengths))


def hidden_arrow() -> tuple[mt.MarkovChain, float]:
    """A chain of order 2 whose single steps are all balanced, and its entropy production.

    It rests between steps forward, and runs when it goes back.
    """
    moves = np.array([[3, 5, 2], [5, 2, 3], [2, 3, 5]]) / 10  # Among stay, forward, back.
    turn = np.roll(np.eye(3), 1, axis=1)
    matrix = sum(
        np.kron(np.outer(moves[:, k], np.eye(3)[k]), np.linalg.matrix_power(turn, k))
        for k in range(3)
    )
    mirror = [0, 2, 1]
    return mt.MarkovChain(matrix), (moves * np.log(moves / moves[mirror][:, mirror].T)).sum() / 3


def rejections(test: Callable[..., Any], process: Process, **options: Any) -> Measure:
    def measure(rng: Generator) -> dict[str, float]:
        pvalue = test(process(rng), seed=rng, **options).pvalue
        return {"p ≤ 0.05": pvalue <= 0.05, "Cannot tell": np.isnan(pvalue)}

    return measure


balance = partial(rejections, mt.detailed_balance_test)
memory = partial(rejections, mt.markov_test)
stays = partial(rejections, lambda paths, seed: mt.dwell_times(paths).test)


def planned(chain: Any) -> Measure:
    """The test, on a path as long as `steps_to_detect` advises."""
    length = cache(lambda: int(mt.steps_to_detect(chain)))
    return lambda rng: {"Length": length(), **balance(walk(chain, length()))(rng)}


def edges(length: int) -> Measure:
    """A driven triangle hangs on a reversible chain. Only its three edges carry a current."""
    flux = np.pad(np.ones((8, 8)), (0, 2))
    flux[[7, 8, 9], [8, 9, 7]], flux[[8, 9, 7], [7, 8, 9]] = 2, 1
    process, true = walk(chain_of(flux), length), {(7, 8), (8, 9), (9, 7)}

    def measure(rng: Generator) -> dict[str, float]:
        found = set(mt.detailed_balance_test(process(rng), seed=rng).edges)
        return {"False": len(found - true) / max(len(found), 1), "Found": len(found & true) / 3}

    return measure


def coverage(method: Callable[..., Any], truth: float, process: Process, **options: Any) -> Measure:
    def measure(rng: Generator) -> dict[str, float]:
        found = method(process(rng), seed=rng, **options)
        return {
            "Truth": truth,
            "Mean": found.value,
            "Covered": found.low <= truth <= found.high,
            "No upper limit": np.isinf(found.high),
        }

    return measure


def entropy(chain: Any, process: Process, **options: Any) -> Measure:
    truth = chain if isinstance(chain, float) else mt.entropy_production(chain)
    return coverage(mt.estimate_entropy_production, truth, process, **options)


def bound(chain: Any, process: Process, edges: Any = ((0, 1),)) -> Measure:
    """The truth comes from the leading eigenvalue of the matrix, tilted along the edges."""
    signs = np.zeros((len(chain), len(chain)))
    signs[tuple(np.transpose(edges))] = 1
    tilted = [chain.matrix * np.exp(tilt * (signs - signs.T)) for tilt in (-0.01, 0, 0.01)]
    growth = np.linalg.eigvals(tilted).real.max(axis=1)
    continuous = isinstance(chain, mt.ContinuousChain)
    down, still, up = growth if continuous else np.log(growth)
    precision = round((up - down) ** 2 / 2 / (up - 2 * still + down), 8)
    truth = precision if continuous else np.log1p(precision)
    return coverage(mt.entropy_bound, truth, process, edges=edges)


def chosen(order: int, process: Process) -> Measure:
    def measure(rng: Generator) -> dict[str, float]:
        found = mt.select_order(process(rng)).order
        return {"Right": found == order, "Too high": found > order}

    return measure


def false_alarms() -> Table:
    return {
        "Four wells, 2e4 steps": balance(walk(WELLS, 20_000)),
        "Four wells, 2e5 steps": balance(walk(WELLS, 200_000)),
        "Four wells on a 5 by 5 grid, 2e4 steps": balance(seen_as(GRID, walk(WELLS, 20_000))),
        "Four wells on a 5 by 5 grid, 2e5 steps": balance(seen_as(GRID, walk(WELLS, 200_000))),
        "The grid at lag 20, 5e4 steps": balance(seen_as(GRID, walk(WELLS, 50_000)), lag=20),
        "Four wells, 40 paths of 500 from one well": balance(
            walk(WELLS, *[500] * 40, start=WELLS.minima[0])
        ),
        "5-ring, keeps direction 0.9, 2e4 steps": balance(persistent(5, 0.9, 20_000)),
        "5-ring, keeps direction 0.9, 500 steps": balance(persistent(5, 0.9, 500)),
        "5-ring, keeps direction 0.9, 5,000 steps, order 2": balance(
            persistent(5, 0.9, 5_000), order=2
        ),
        "7-ring, keeps direction 0.995, 2e4 steps": balance(persistent(7, 0.995, 20_000)),
        "5-ring, keeps direction 0.995, 2,000 steps": balance(persistent(5, 0.995, 2_000)),
        "5-ring, keeps direction 0.999, 2,000 steps": balance(persistent(5, 0.999, 2_000)),
        "5-ring, keeps direction 0.99, 200 steps": balance(persistent(5, 0.99, 200)),
        "5-ring, keeps direction 0.99, 30 paths of 50": balance(persistent(5, 0.99, 50, paths=30)),
        "4 states, 200 steps": balance(walk(SMALL, 200)),
        "12 states, 200 steps": balance(walk(reversible(12, seed=0), 200)),
        "500 sparse states, 1e4 steps": balance(walk(LARGE, 10_000)),
        "4 states, 3 unequal paths with gaps": balance(with_gaps(walk(SMALL, 3_000, 300, 30))),
        "4 states, 3,000 paths of 3 from one start": balance(crowd(SMALL, 3_000, 3)),
        "4 states, 2,000 paths of 10 from one start": balance(crowd(SMALL, 2_000, 10)),
        "Jumps, stiff, time 500": balance(watched(STIFF_IDLE, 1, 500)),
        "Jumps, 3 subjects, time 50": balance(watched(IDLE, 3, 50)),
        "Jumps, 300 subjects, time 0.4": balance(snippets(IDLE, 300, 0.4)),
        "Jumps, 300 subjects from one start, time 1": balance(snippets(IDLE, 300, 1, 0)),
        "Lumped states, 3,000 paths of 3 from one start": balance(lumped(3_000, 3)),
        "Lumped states, 1,000 paths of 8 from one start": balance(lumped(1_000, 8)),
        "Spiral stairs, 300 paths of 50 from the top": balance(spiral(300, 50)),
        "Counts, 4 states, 8 paths of 500": balance(counted(walk(SMALL, *[500] * 8))),
        "Counts, spiral stairs, 60 paths of 50 from the top": balance(counted(spiral(60, 50))),
    }


def power() -> Table:
    arrow = with_memory(hidden_arrow()[0], 3, 500)
    eight = walk(mt.models.ring(3, 0.16, 0.14), *[800] * 8)
    lumps = seen_as(np.array([0, 1, 2, 2, 2]), walk(mt.models.ring(5, 0.6, 0.1), 1_000))
    return {
        "Four wells, drive 0.1, 2e5 steps": balance(walk(WEAK, 200_000)),
        "Four wells, drive 0.2, 2e5 steps": balance(walk(STRONG, 200_000)),
        "3-ring, 1,000 paths of 8 from one start": balance(crowd(RING, 1_000, 8)),
        "3-ring, forward 0.9, back 0.05, 300 steps": balance(
            walk(mt.models.ring(3, 0.9, 0.05), 300)
        ),
        "A driven 5-ring seen as 3 states, 1,000 steps": balance(lumps),
        "Balanced steps with an arrow in their order, 500 steps, order 2": balance(arrow, order=2),
        "Weak 3-ring, 8 paths of 800": balance(eight),
        "Weak 3-ring, 8 paths of 800, as Counts": balance(counted(eight)),
        "Jumps, stiff, time 100": balance(watched(STIFF_MOTOR, 1, 100)),
        "Jumps, 300 subjects, time 0.4": balance(snippets(MOTOR, 300, 0.4)),
        "Jumps, 300 subjects from one start, time 1": balance(snippets(MOTOR, 300, 1, 0)),
    }


def marked_edges() -> Table:
    return {"A driven triangle among 10 states, 1e4 steps": edges(10_000)}


def planned_length() -> Table:
    return {
        "3-ring": planned(RING),
        "10-ring, weak drive": planned(mt.models.ring(10, 0.26, 0.24)),
        "25 dense states": planned(DENSE),
        "Four wells, drive 0.2": planned(STRONG),
        "Jumps, stiff": planned(STIFF_MOTOR),
    }


def entropy_production() -> Table:
    arrow, truth = hidden_arrow()
    return {
        "Four wells, 2e5 steps": entropy(WELLS, walk(WELLS, 200_000)),
        "Four wells, drive 0.2, 2e5 steps": entropy(STRONG, walk(STRONG, 200_000)),
        "4 states in balance, 2,000 steps": entropy(SMALL, walk(SMALL, 2_000)),
        "3-ring in balance, 500 steps": entropy(EVEN_RING, walk(EVEN_RING, 500)),
        "3-ring, 500 steps": entropy(RING, walk(RING, 500)),
        "3-ring, 2e4 steps": entropy(RING, walk(RING, 20_000)),
        "Counts, 3-ring, 8 paths of 500": entropy(RING, counted(walk(RING, *[500] * 8))),
        "3-ring, 2,000 paths of 6 from one start": entropy(RING, crowd(RING, 2_000, 6)),
        "3-ring, forward 0.5, back 1e-5, 5,000 steps": entropy(ONE_WAY, walk(ONE_WAY, 5_000)),
        "3-ring, forward 0.5, back 0.002, 5,000 steps": entropy(
            NEARLY_ONE_WAY, walk(NEARLY_ONE_WAY, 5_000)
        ),
        "25 dense states, 5,000 steps": entropy(DENSE, walk(DENSE, 5_000)),
        "25 dense states, 5e4 steps": entropy(DENSE, walk(DENSE, 50_000)),
        "5-ring, keeps direction 0.999, 2,000 steps": entropy(0.0, persistent(5, 0.999, 2_000)),
        "Order 2: 5-ring, keeps direction 0.9, 5,000 steps": entropy(
            0.0, persistent(5, 0.9, 5_000), order=2
        ),
        "Order 2: 3-ring, 5,000 steps": entropy(RING, walk(RING, 5_000), order=2),
        "Order 2: balanced steps with an arrow, 5,000 steps": entropy(
            float(truth), with_memory(arrow, 3, 5_000), order=2
        ),
        "Jumps, time 500": entropy(MOTOR, watched(MOTOR, 1, 500)),
        "Jumps, stiff, time 500": entropy(STIFF_MOTOR, watched(STIFF_MOTOR, 1, 500)),
        "Jumps, stiff, in balance, time 500": entropy(STIFF_IDLE, watched(STIFF_IDLE, 1, 500)),
        "Jumps, stiff, about 100 long stays": entropy(SLEEPER, watched(SLEEPER, 1, 33)),
        "Jumps, 3 subjects, time 50": entropy(MOTOR, watched(MOTOR, 3, 50)),
        "Jumps, 300 subjects, time 0.4": entropy(MOTOR, snippets(MOTOR, 300, 0.4)),
        "Jumps, 300 subjects from one start, time 1": entropy(MOTOR, snippets(MOTOR, 300, 1, 0)),
    }


def uncertainty_bound() -> Table:
    around = [(0, 1), (1, 2), (2, 0)]
    return {
        "Jumps, time 2,000": bound(MOTOR, watched(MOTOR, 1, 2_000)),
        "Jumps, in balance, time 500": bound(IDLE, watched(IDLE, 1, 500)),
        "Jumps, stiff, time 500": bound(STIFF_MOTOR, watched(STIFF_MOTOR, 1, 500)),
        "Jumps, 3 subjects, time 50": bound(MOTOR, watched(MOTOR, 3, 50)),
        "Jumps, 300 subjects, time 0.4, all edges": bound(MOTOR, snippets(MOTOR, 300, 0.4), around),
        "3-ring, 2e4 steps": bound(RING, walk(RING, 20_000)),
        "3-ring, forward 0.5, back 1e-5, 5,000 steps": bound(ONE_WAY, walk(ONE_WAY, 5_000)),
    }


def markov_paths() -> Table:
    return {
        "Four wells, 2e4 steps": memory(walk(WELLS, 20_000)),
        "25 dense states, 1,000 steps": memory(walk(DENSE, 1_000)),
        "4 states, 100 steps": memory(walk(SMALL, 100)),
        "500 sparse states, 1e4 steps": memory(walk(LARGE, 10_000)),
        "Rare steps, lag 5, with gaps": memory(with_gaps(walk(RARE, 5_000)), lag=5),
        "2,000 paths of 4 from one start": memory(crowd(SMALL, 2_000, 4)),
        "2,000 patients until death, lag 3": memory(until_death(2_000, 12, False), lag=3),
        "The same, with many lost": memory(until_death(2_000, 12, True), lag=3),
    }


def second_order_paths() -> Table:
    return {
        "3 states, goes back 10% of the time": memory(second_order(3, 0.1, 2_000)),
        "20 states, goes back 20% of the time": memory(second_order(20, 0.2, 2_000)),
    }


def markov_stays() -> Table:
    return {
        "Four wells, 2e4 steps": stays(walk(WELLS, 20_000)),
        "3-ring, 150 steps": stays(walk(RING, 150)),
        "25 dense states, 2e5 steps": stays(walk(reversible(25, seed=0), 200_000)),
        "Rare steps, 5,000 steps, with gaps": stays(with_gaps(walk(RARE, 5_000))),
        "500 patients until death, many lost": stays(until_death(500, 6, True)),
        "Jumps, stiff, time 500": stays(watched(STIFF_MOTOR, 1, 500)),
        "Jumps, 3 subjects, time 5": stays(watched(MOTOR, 3, 5)),
        "Jumps, 300 subjects, time 0.1": stays(snippets(MOTOR, 300, 0.1)),
        "Jumps, time 3,000, clock ticks of 0.01": stays(rounded(watched(MOTOR, 1, 3_000), 0.01)),
    }


def other_stays() -> Table:
    two_speeds = chain_of(np.array([[8, 0, 2], [0, 1, 2], [2, 2, 4]]))
    return {
        "A slow and a fast state seen as one, 1,000 steps": stays(
            seen_as(np.array([0, 0, 1]), walk(two_speeds, 1_000))
        ),
        "Jumps, stays in two stages, 200 jumps": stays(two_stages(200)),
    }


def right_order() -> Table:
    return {
        "Order 1, 3 states, 5,000 steps": chosen(1, walk(RING, 5_000)),
        "Order 1, 25 states, 5,000 steps": chosen(1, walk(DENSE, 5_000)),
        "Order 1, 500 paths of 10": chosen(1, crowd(SMALL, 500, 10)),
        "Order 2, keeps direction 0.9, 2,000 steps": chosen(2, persistent(5, 0.9, 2_000)),
        "Order 2, 3 states, 10 paths of 500": chosen(
            2, with_memory(on_histories(3, 2), 3, *[500] * 10)
        ),
        "Order 3, 3 states, 5,000 steps": chosen(3, with_memory(on_histories(3, 3), 3, 5_000)),
        "Order 3, 3 states, 500 steps": chosen(3, with_memory(on_histories(3, 3), 3, 500)),
    }


TABLES = [
    false_alarms,
    power,
    marked_edges,
    planned_length,
    entropy_production,
    uncertainty_bound,
    markov_paths,
    second_order_paths,
    markov_stays,
    other_stays,
    right_order,
]


def print_cost() -> None:
    """CPU time of the test on 1e7 four-well steps, against counting their pairs with bincount."""
    path = mt.simulate(WELLS, 10**7, seed=0)
    jobs = lambda: mt.detailed_balance_test(path), lambda: np.bincount(path[:-1] * 625 + path[1:])
    test, count = (min(timeit.repeat(job, timer=time.process_time, number=1)) for job in jobs)
    print(f"\nCost of the test on 1e7 steps: {test:.2f} s, {test / count:.1f} times bincount's")


if __name__ == "__main__":
    run(dict.fromkeys(TABLES, 200), print_cost)
