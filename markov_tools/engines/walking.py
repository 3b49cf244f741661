"""Random paths, drawn by Walker's alias method at a fixed cost a step.

Each row of the matrix is spread over a number of equally likely *slots*. A slot holds two next
states and a threshold between them, so one random number picks the slot and then the state.

A step must wait for the one before, which leaves most of a processor idle. So a long path is cut
into *lanes* that are walked side by side, each from a guessed start. Each lane is then walked again
from its true start, with the same random numbers, but only until the two walks meet: from there on
they agree. The path is exactly the one that a single walk would give.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from markov_tools.core.compiled import kernel
from markov_tools.core.errors import MarkovError
from markov_tools.core.storage import Matrix

MOST_JUMPS = 200_000_000
_LANES = 8
_SHORTEST_LANE = 2_000
_SLOT = np.dtype([("threshold", np.uint64), ("own", np.uint32), ("other", np.uint32)], align=True)
_PLACE = np.dtype([("first", np.uint32), ("mask", np.uint32)], align=True)
_ROOT_OF_HALF, _LOG_OF_TWO = np.sqrt(0.5).view(np.int64), np.log(2)
_LOG_SERIES = tuple(2 / k for k in range(19, 0, -2))  # log((1 + s) / (1 - s)) / s, in s**2.
AliasTable = tuple[np.ndarray, np.ndarray]


def walk(
    table: AliasTable, first: int, length: int, written: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A path from state `first`, in which state ``i`` appears as the integer ``written[i]``."""
    path, key = np.empty(length, written.dtype), rng.integers(2**64, dtype=np.uint64)
    _fill_path(path, first, partial(_walk, *table, written, key))
    return path


def jump(
    table: AliasTable,
    first: int,
    stays: np.ndarray,
    most: float,
    until: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The times and states of a path in continuous time, where `stays` has each state's mean stay.

    The path ends after `most` jumps, at the time `until`, or in a state whose stay is infinite.
    """
    key, time_key = rng.integers(2**64, size=2, dtype=np.uint64)
    walk_on = partial(_walk, *table, np.arange(len(stays), dtype=np.int32), key)
    length = int(min(32, most + 1))
    while True:  # The keys fix the path, so a short try shows how much room the whole will need.
        times, states = np.empty(length), np.empty(length, np.int32)
        _fill_path(states, first, walk_on)
        made = _fill_times(times, states, stays, until, time_key, work=8 * length)
        if made < length or length > most:
            return times[:made], states[:made]
        needed = min(most + 1, max(1.05 * until / float(times[-1]), 1.5) * length)
        if needed > MOST_JUMPS + 1 and length > 4e6:
            raise MarkovError(
                f"At this pace the path would pass the limit of {MOST_JUMPS:,} jumps. Simulate a "
                "shorter time, or take snapshots with simulate(chain.at(lag), time=...)."
            )
        length = int(min(needed, 24 * length))


@kernel
def _fill_times(
    times: np.ndarray, states: np.ndarray, stays: np.ndarray, until: float, key: np.uint64
) -> int:
    """Write when each stay begins, and count those that begin in time."""
    # A stay is -log(u) times its mean, for a uniform u. Written out, the logarithm is done for
    # several u at once, in a third of the time of NumPy's exponential numbers.
    for t in range(len(times)):
        bits = _random_bits(key, t)
        digits = np.float64(np.int64(bits >> np.uint64(11)) + 0.5).view(np.int64)  # Of u * 2**53.
        power = (digits - _ROOT_OF_HALF) >> 52
        near_one = np.int64(digits - (power << 52)).view(np.float64)
        s, series = (near_one - 1) / (near_one + 1), 0.0
        for coefficient in _LOG_SERIES:
            series = series * (s * s) + coefficient
        times[t] = (53 - power) * _LOG_OF_TWO - s * series
    clock = 0.0
    for t in range(len(times)):
        times[t], later = clock, clock + times[t] * stays[states[t]]
        if not clock < later < until:
            later = max(later, np.nextafter(clock, np.inf))  # Even the shortest stay takes time.
            if not later < until:
                return t + 1
        clock = later
    return len(times)


def _fill_path(path: np.ndarray, first: int, walk: Callable[..., None]) -> None:
    def walk_on(state: int, start: int, stop: int) -> int:
        states = np.array([state], np.uint32)
        walk(states, start, path[None, start:stop], work=4 * (stop - start))
        return int(states[0])

    state, done, lane_length = first, 0, len(path) // _LANES
    if lane_length >= _SHORTEST_LANE:
        lanes = path[: _LANES * lane_length].reshape(_LANES, lane_length)
        guessed_ends = np.full(_LANES, first, np.uint32)
        walk(guessed_ends, 0, lanes, work=4 * len(path))
        for guessed_end in guessed_ends:
            lane_stop, stride, met = done + lane_length, 256, state == first
            while done < lane_stop and not met:
                stop = min(done + stride, lane_stop)
                guessed = path[stop - 1]
                state = walk_on(state, done, stop)
                done, stride, met = stop, 2 * stride, path[stop - 1] == guessed
            state, done = int(guessed_end) if met else state, lane_stop
    walk_on(state, done, len(path))


def alias_table(matrix: Matrix) -> AliasTable:
    """The slots, and for each state its first slot and a bit mask that picks among its slots."""
    n = matrix.shape[0]
    if isinstance(matrix, np.ndarray):
        nonzeros = (matrix != 0).sum(axis=1, dtype=np.int32)
        columns = np.arange(n, dtype=np.int32)[None].repeat(n, axis=0)
        rows = np.arange(n + 1) * n, columns.ravel(), matrix.ravel()
    else:
        nonzeros = np.diff(matrix.indptr)
        rows = matrix.indptr.astype(int), matrix.indices.astype(np.int32), matrix.data
    sizes = 1 << np.frexp(nonzeros - 1)[1].astype(np.int64)  # The next power of two.
    places = np.empty(n, _PLACE)
    places["first"], places["mask"] = sizes.cumsum() - sizes, sizes - 1
    slots = np.zeros(sizes.sum(), _SLOT)
    _fill_slots(*rows, sizes, slots, work=8 * len(slots) + matrix.size)
    return slots, places


@kernel
def _fill_slots(
    starts: np.ndarray,
    columns: np.ndarray,
    probabilities: np.ndarray,
    sizes: np.ndarray,
    slots: np.ndarray,
) -> None:
    """Vose's pairing: top up each underfull slot from an overfull one."""
    share = np.empty(sizes.max())
    queue = np.empty(sizes.max(), np.uint32)  # Underfull slots at the front, the rest at the back.
    first = 0
    for state, size in enumerate(sizes):
        row, filled = slots[first : first + size], 0
        for entry in range(starts[state], starts[state + 1]):
            if probabilities[entry] > 0:
                share[filled] = probabilities[entry] * size
                row[filled]["own"] = columns[entry]
                filled += 1
        for k in range(filled, size):
            share[k], row[k]["own"] = 0.0, row[filled - 1]["own"]
        underfull, overfull = 0, size
        for k in range(size):
            row[k]["other"] = row[k]["own"]
            queue[underfull] = queue[overfull - 1] = k  # One of the two is kept, with no branch.
            underfull += share[k] < 1
            overfull -= share[k] >= 1
        taken = 0
        while taken < overfull < size:
            small, large = queue[taken], queue[overfull]
            row[small]["threshold"] = np.uint64(share[small] * 2.0**64)
            row[small]["other"] = row[large]["own"]
            share[large] = max(share[large] + share[small] - 1, 0.0)
            taken += 1
            overfull += share[large] < 1  # If it has given too much, it joins the underfull.
        first += size


@kernel
def _walk(
    slots: np.ndarray,
    places: np.ndarray,
    written: np.ndarray,
    key: np.uint64,
    states: np.ndarray,
    start: int,
    lanes: np.ndarray,
) -> None:
    """Fill the lanes, which begin at time `start`, and move each lane's state along."""
    for t in range(lanes.shape[1]):
        for lane in range(len(states)):
            state, bits = states[lane], _random_bits(key, start + lane * lanes.shape[1] + t + 1)
            lanes[lane, t] = written[state]
            slot = slots[places[state]["first"] + (bits & places[state]["mask"])]
            own, other = slot["own"], slot["other"]
            states[lane] = own if bits < slot["threshold"] else other


def _random_bits(key: np.uint64, time: int) -> np.uint64:
    """SplitMix64 scrambles the time into 64 random bits, so any step can be repeated."""
    bits = key + np.uint64(time) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
