"""Tallying the steps between integer codes. A negative code is a gap."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import numpy as np
from scipy.sparse import coo_array

from markov_tools.core.compiled import kernel
from markov_tools.core.storage import Entries, entries

_THREADS = min(os.cpu_count() or 1, 4)
_MOST_CELLS = 2_048**2
Stretch: TypeAlias = tuple[np.ndarray, np.ndarray]  # Samples, and the bounds of the paths in them.


def count_pairs(stretches: Sequence[Stretch], n: int, lag: int) -> Entries:
    """The rows, columns and values of the nonzero counts of steps between codes below `n`."""
    found, _ = tally(stretches, n, lag)
    return entries(found) if isinstance(found, np.ndarray) else found


def tally(
    stretches: Sequence[Stretch], n: int, lag: int
) -> tuple[np.ndarray | Entries, np.ndarray]:
    """The counts, as a table unless it would be nearly all zeros, and a mask of the codes seen."""
    seen, samples = np.zeros(n, bool), sum(len(codes) for codes, _ in stretches)

    def listed(codes: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        cells = np.empty(len(codes), np.int64)
        return cells[: _visit_steps(codes, bounds, n, lag, seen, cells, False, work=2 * len(codes))]

    def filled(share: Sequence[Stretch]) -> np.ndarray:
        table = np.zeros(n * n, np.int64)
        for codes, bounds in share:
            _visit_steps(codes, bounds, n, lag, seen, table, True, work=2 * len(codes))
        return table.reshape(n, n)

    if n * n > min(_MOST_CELLS, 10_000 + 10 * samples):
        cells = np.concatenate([listed(*stretch) for stretch in stretches])
        cells, values = np.unique(cells, return_counts=True)
        rows, columns = np.divmod(cells, n)
        seen[columns] = True
        return (rows, columns, values), seen
    if (threads := min(_THREADS, samples // (500_000 + n * n))) < 2:
        table = filled(stretches)
    else:
        if len(stretches) == 1 and len(stretches[0][1]) == 2:
            stretches = windows(stretches[0][0], lag, samples // threads + 1)
        with ThreadPoolExecutor(threads - 1) as pool:
            others = pool.map(filled, [stretches[k::threads] for k in range(1, threads)])
            table = filled(stretches[::threads])
            for other in others:
                table += other
    return table, seen | table.any(axis=0)


def windows(samples: np.ndarray, lag: int, size: int) -> list[Stretch]:
    """Views of one path that overlap just enough to hold each step once."""
    starts = range(0, max(len(samples) - lag, 1), size)
    views = [samples[start : start + size + lag] for start in starts]
    return [(view, np.array([0, len(view)])) for view in views]


def add_up(rows: np.ndarray, columns: np.ndarray, values: np.ndarray, n: int) -> Entries:
    """Entries in reading order, with the values of repeated cells added."""
    if n * n > 10_000 + 4 * len(rows):
        return entries(coo_array((values, (rows, columns)), shape=(n, n)).tocsr())
    table = np.zeros(n * n, values.dtype)
    np.add.at(table, rows * np.int64(n) + columns, values)
    return entries(table.reshape(n, n))


def add_entries(first: Entries, second: Entries, n: int) -> Entries:
    """The entries of the sum of two matrices."""
    rows, columns, values = map(np.concatenate, zip(first, second, strict=True))
    return add_up(rows, columns, values, n)


@kernel
def _visit_steps(
    codes: np.ndarray,
    bounds: np.ndarray,
    n: int,
    lag: int,
    seen: np.ndarray,
    out: np.ndarray,
    as_table: bool,
) -> int:
    """Find each step's cell ``from * n + to``; tally it in a table, or add it to a list.

    Samples that end no step are marked in `seen`. Returns the number of steps. For unsigned codes
    the compiler drops the test for a gap.
    """
    steps = 0
    for k in range(len(bounds) - 1):
        path = codes[bounds[k] : bounds[k + 1]]
        t = 0
        while t < len(path):
            # The first `lag` samples after a gap end no step.
            run = 0
            while t < len(path) and run < lag:
                run = run + 1 if path[t] >= 0 else 0
                if run:
                    seen[path[t]] = True
                t += 1
            starts, ends = path[t - run :], path[t:]
            for j in range(len(ends)):
                if ends[j] < 0:
                    break
                cell = np.uint64(starts[j]) * np.uint64(n) + np.uint64(ends[j])
                if as_table:
                    out[cell] += 1
                else:
                    out[steps] = cell
                steps += 1
                t += 1
    return steps
