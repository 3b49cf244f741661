"""Grassmann-Taksar-Heyman elimination: solving ``(I - P) x = b`` with no subtraction.

Remove a state, and send every move that went there straight on to where it would have gone next.
What is left is the same chain, watched only on the other states. This is Gaussian elimination,
except that each pivot is the sum of the moves out of a state instead of ``1 - P[k, k]``. Nothing
cancels, so even an entry of size 1e-100 comes out with all its digits.

Each state may also *leak*: move to the outside for good. The method is that of W. K. Grassmann,
M. I. Taksar and D. P. Heyman, Oper. Res. 33, 1107 (1985). A sparse chain is taken one *front* at a
time: a small dense matrix on some states and all that they still reach.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from markov_tools.core.compiled import index, kernel
from markov_tools.core.errors import MarkovError
from markov_tools.core.storage import Matrix, assemble_moves, entries, submatrix
from markov_tools.engines.dissection import dissect

MOST_BYTES = 3_000_000_000
_PANEL = 48


def eliminate(moves: Matrix, leak: np.ndarray) -> "Factors | Thinned":
    """Prepare to solve with ``M = diag(moves.sum(axis=1) + leak) - moves``.

    Every state must lead to a leak. Then ``inv(M)[i, j]`` is the mean number of visits to ``j``
    from ``i``. Underflow shows as an infinite or NaN solution, which the caller must check for.
    """
    n = len(leak)
    if isinstance(moves, np.ndarray):
        front, factors = np.zeros((n + 1, n + 1)), np.empty((2, n * (n + 1) // 2))
        front[:n, :n], front[:n, n], pivots = moves, leak, np.empty(n)
        states = np.arange(n + 1)
        _eliminate_dense(
            front, states[:n], factors[0], factors[1], pivots, work=n * n * (min(n, _PANEL) + 6)
        )
        return Factors(states, np.array([0, n + 1]), states[n:], factors, pivots)
    first, links, chances = _both_ways(moves.indptr, moves.indices, moves.data, work=4 * moves.nnz)
    fronts = dissect(first, links, MOST_BYTES / 8)
    if fronts is None or (n > 1_000 and fronts.counts @ np.diff(fronts.starts) ** 2.0 > 1e8):
        loose = _loose_states(*entries(moves)[:2], n)
        if loose.sum() > n / 50:
            return Thinned(moves, leak, loose)
    if fronts is None:
        raise MarkovError(
            f"Solving for {n:,} states that are this widely connected would take more than "
            f"{MOST_BYTES / 1e9:.0f} GB. Merge states into fewer, or estimate the result from a "
            "simulated path."
        )
    states, starts, counts, _ = fronts
    size = int(counts @ (2 * (starts[1:] - starts[:-1]) - counts - 1)) // 2
    factors, pivots = np.empty((2, size)), np.empty(n)
    graph = first, links, chances, leak.astype(float)
    _eliminate_fronts(*graph, *fronts, factors[0], factors[1], pivots, work=20 * size)
    return Factors(states, starts, counts, factors, pivots)


@kernel
def _both_ways(starts: np.ndarray, ends: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """List each state's neighbours, with the chances of the move there and of the move back."""
    n = len(starts) - 1
    rows, room = np.empty(len(ends), np.int32), np.zeros(n + 1, np.int64)
    for i in range(n):
        for k in range(starts[i], starts[i + 1]):
            rows[k] = i
            room[ends[k] + 1] += 1
    room, arriving = room.cumsum(), np.empty(len(ends), np.int64)
    filled = room.copy()
    for k in range(len(ends)):  # Sort the moves by where they end.
        arriving[filled[ends[k]]] = k
        filled[ends[k]] += 1
    first, links = np.zeros(n + 1, np.int64), np.empty(2 * len(ends), np.int32)
    chances, listed, size = np.zeros((2 * len(ends), 2)), np.full(n, -1), 0
    for i in range(n):
        for k in range(starts[i], starts[i + 1]):
            links[size], chances[size, 0], listed[ends[k]] = ends[k], values[k], size
            size += 1
        for place in range(room[i], room[i + 1]):
            k = arriving[place]
            if listed[rows[k]] < first[i]:
                links[size], listed[rows[k]] = rows[k], size
                size += 1
            chances[listed[rows[k]], 1] += values[k]
        first[i + 1] = size
    return first, links[:size], chances


class Factors(NamedTuple):
    """The fronts, and each state's moves out and in when it was removed, as shares of its pivot."""

    states: np.ndarray
    starts: np.ndarray
    counts: np.ndarray
    shares: np.ndarray
    pivots: np.ndarray

    def solve(self, b: np.ndarray, left: bool = False) -> np.ndarray:
        """The vector with ``M @ x == b``, or with ``x @ M == b`` if `left`."""
        x = np.zeros(len(b) + 1)
        x[:-1] = b
        exits, arrivals = self.shares[0], self.shares[1]
        down, up = (exits, arrivals) if left else (arrivals, exits)
        _substitute(*self[:3], down, up, self.pivots, x, work=5 * len(down) + 10 * len(x))
        return x[:-1]


def _eliminate(
    front: np.ndarray,
    states: np.ndarray,
    exits: np.ndarray,
    arrivals: np.ndarray,
    pivots: np.ndarray,
) -> int:
    """Remove `states`, the first in the front. Give the number of factors that this stores."""
    size, stored = len(front), 0
    for start in range(0, len(states), _PANEL):
        stop = min(len(states), start + _PANEL)
        # In a large front, the moves among later states wait for one matrix product.
        reach = stop if size - start > _PANEL else size
        for i in range(start, size - 1):
            end = size if i < stop else reach
            for k in range(start, min(i, stop)):
                arriving = front[i, k]
                if arriving != 0:
                    for j in range(index(k + 1), index(end)):
                        front[i, j] += arriving * front[k, j]
            if i < stop:
                pivot = 0.0
                for j in range(index(i + 1), index(size)):
                    pivot += front[i, j]
                for j in range(index(i + 1), index(size)):
                    front[i, j] /= pivot
                pivots[states[i]] = pivot
        if reach < size:
            _add_detours(front, start, stop)
        for k in range(start, stop):
            pivot = pivots[states[k]]
            for j in range(index(k + 1), index(size)):
                exits[index(stored)], arrivals[index(stored)] = front[k, j], front[j, k] / pivot
                stored += 1
    return stored


def _add_detours(front: np.ndarray, start: int, stop: int) -> None:
    onward = front[start:stop, stop:].copy()
    for top in range(stop, len(front), 2 * _PANEL):  # In strips that fit the processor's cache.
        detours = np.dot(front[top : top + 2 * _PANEL, start:stop].copy(), onward)
        for i in range(len(detours)):
            for j in range(index(stop), index(len(front))):
                front[top + i, j] += detours[i, j - index(stop)]


_eliminate_dense = kernel(_eliminate)


@kernel
def _eliminate_fronts(
    first: np.ndarray,
    links: np.ndarray,
    chances: np.ndarray,
    leak: np.ndarray,
    states: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
    parents: np.ndarray,
    exits: np.ndarray,
    arrivals: np.ndarray,
    pivots: np.ndarray,
) -> None:
    place, gone = np.zeros(len(leak) + 1, index), np.zeros(len(leak), np.bool_)
    begun, stored = [(-1, np.zeros((0, 0)))], 0
    for f in range(len(counts) - 1, -1, -1):
        members, count = states[starts[f] : starts[f + 1]], counts[f]
        _begin(f, members, begun, place)
        front = begun.pop()[1]
        for k in range(count):
            state, gone[members[k]] = members[k], True
            front[k, -1] += leak[state]
            for link in range(first[state], first[state + 1]):
                if not gone[links[link]]:
                    front[k, place[links[link]]] += chances[link, 0]
                    front[place[links[link]], k] += chances[link, 1]
        stored += _eliminate(front, members[:count], exits[stored:], arrivals[stored:], pivots)
        parent = parents[f]
        if parent >= 0:  # Hand on the detours through this side of the cut.
            _begin(parent, states[starts[parent] : starts[parent + 1]], begun, place)
            onward, places = begun[-1][1], place[members]
            for i in range(index(count), index(len(members))):
                for j in range(index(count), index(len(members))):
                    onward[places[i], places[j]] += front[i, j]


def _begin(
    f: int, members: np.ndarray, begun: list[tuple[int, np.ndarray]], place: np.ndarray
) -> None:
    """Make front `f` the last of those begun, and note the place of each member in it."""
    if begun[-1][0] != f:
        begun.append((f, np.zeros((len(members), len(members)))))
    for k in range(len(members)):
        place[members[k]] = k


@kernel
def _substitute(
    states: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
    down: np.ndarray,
    up: np.ndarray,
    pivots: np.ndarray,
    x: np.ndarray,
) -> None:
    """Pass each value on to the states removed later. Then come back, and collect from them."""
    near, at = np.empty(len(x)), 0
    for f in range(len(counts) - 1, -1, -1):
        first, size = starts[f], starts[f + 1] - starts[f]
        for j in range(size):
            near[j] = x[index(states[index(first + j)])]
        for k in range(counts[f]):
            value = near[k]
            for j in range(size - k - 1):
                near[index(k + 1 + j)] += value * down[index(at + j)]
            near[k] = value / pivots[states[first + k]]
            at += size - k - 1
        for j in range(size - 1):
            x[index(states[index(first + j)])] = near[j]
    for f in range(len(counts)):
        first, size = starts[f], starts[f + 1] - starts[f]
        for j in range(size):
            near[j] = x[index(states[index(first + j)])]
        for k in range(counts[f] - 1, -1, -1):
            at -= size - k - 1
            total = 0.0
            for j in range(size - k - 2, -1, -1):
                total += up[index(at + j)] * near[index(k + 1 + j)]
            near[k] += total
            x[states[first + k]] = near[k]


def _loose_states(rows: np.ndarray, columns: np.ndarray, n: int) -> np.ndarray:
    """Mask of states with few moves in and out, no two of them neighbours."""
    new_moves = np.bincount(rows, minlength=n) * np.bincount(columns, minlength=n)
    # Ties are broken at random, or a line of states would give up only its end.
    rank = new_moves + np.random.default_rng(0).random(n)
    loose = new_moves <= 12
    loose[np.where(rank[rows] > rank[columns], rows, columns)] = False
    return loose


class Thinned:
    """Elimination of many loosely tied states at once, and then of the rest.

    Trees, stars and chains that reset to one state have no thin levels to cut, but they melt
    away in a few such rounds.
    """

    @np.errstate(all="ignore")
    def __init__(self, moves: csr_array, leak: np.ndarray, loose: np.ndarray) -> None:
        self._loose, self._rest = np.flatnonzero(loose), np.flatnonzero(~loose)
        self._exits = moves[self._loose][:, self._rest]
        self._arrivals = moves[self._rest][:, self._loose]
        self._pivots = self._exits.sum(axis=1) + leak[self._loose]
        detours = self._arrivals @ (diags_array(1 / self._pivots) @ self._exits)
        rows, columns, values = entries(submatrix(moves, self._rest) + detours)
        self._others = eliminate(
            assemble_moves(rows, columns, values, len(self._rest)),
            leak[self._rest] + self._arrivals @ (leak[self._loose] / self._pivots),
        )

    @np.errstate(all="ignore")
    def solve(self, b: np.ndarray, left: bool = False) -> np.ndarray:
        """The vector with ``M @ x == b``, or with ``x @ M == b`` if `left`."""
        into, out = (self._exits.T, self._arrivals.T) if left else (self._arrivals, self._exits)
        x = np.empty(len(b))
        direct = b[self._loose] / self._pivots
        x[self._rest] = self._others.solve(b[self._rest] + into @ direct, left)
        x[self._loose] = direct + out @ x[self._rest] / self._pivots
        return x
