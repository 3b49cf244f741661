"""The edges of a chain as an electrical network, which splits any flow into two parts.

An *edge* is a pair of states with steps between them. The *residual* on an edge is its steps one
way, less the number that the best reversible chain expects. Part of a residual only carries
probability from one state to another, as a voltage drives a current. The rest goes round cycles,
and is the *circulation*. Each edge conducts in proportion to the variance of its residual.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from markov_tools.core.errors import MarkovError
from markov_tools.core.storage import Entries, Matrix, assemble, suits_dense
from markov_tools.engines.elimination import eliminate
from markov_tools.engines.flipping import marks
from markov_tools.engines.reversible import fit_shares

MOST_EDGES = 3_000_000
SLOW_MODES = 12


class Resistors:
    """The edges that lie in sets of states where a current could run, and the reversible fit.

    Edge ``e`` runs from ``tails[e]`` to ``heads[e]``, which are positions in `states`. Settled
    paths in detailed balance send half of an edge's steps each way. For `relaxing` paths that share
    must be fitted, and it is 0 or 1 on an edge that was never part of a round trip. Apart from
    stays, `pairs` must list each step once.
    """

    def __init__(self, pairs: Entries, n: int, relaxing: bool = False) -> None:
        rows, columns, values = pairs
        self.relaxing = relaxing
        graph = csr_array((np.ones(len(rows)), np.array([rows, columns], np.int32)), (n, n))
        numbers = connected_components(graph, connection="strong" if relaxing else "weak")[1]
        kinds = np.flatnonzero((rows != columns) & (numbers[rows] == numbers[columns]))
        cells = np.minimum(rows, columns) * n + np.maximum(rows, columns)
        # A class with fewer edges than states is a tree.
        edges_in = np.bincount(numbers[np.unique(cells[kinds]) // n], minlength=n)
        has_cycle = (edges_in >= np.bincount(numbers, minlength=n))[numbers]
        kinds = kinds[has_cycle[rows[kinds]]]
        cells, edge = np.unique(cells[kinds], return_inverse=True)
        if len(cells) > MOST_EDGES:
            raise MarkovError(
                f"Steps join {len(cells):,} pairs of states, and the limit is {MOST_EDGES:,}. "
                "Merge states into fewer."
            )
        self.states = np.flatnonzero(has_cycle)
        self.tails, self.heads = (self.states.searchsorted(end) for end in np.divmod(cells, n))
        if not len(cells):
            return
        # These turn counts of each kind of step into counts along and against each edge.
        forward = rows[kinds] < columns[kinds]
        self.along, self.against = (
            csr_array((np.ones(way.sum()), (kinds[way], edge[way])), (len(rows), len(cells)))
            for way in (forward, ~forward)
        )
        self._fit(values @ self.along, values @ self.against, numbers[self.states])

    def _fit(self, along: np.ndarray, against: np.ndarray, numbers: np.ndarray) -> None:
        n, total = len(self.states), along + against
        # Bridges make one network of the classes. They lie on no cycle, so they change nothing.
        roots = np.unique(numbers, return_index=True)[1]
        bridges = np.full(len(roots) - 1, total.mean())
        tails = np.concatenate([self.tails, self.heads, roots[:-1], roots[1:]])
        heads = np.concatenate([self.heads, self.tails, roots[1:], roots[:-1]])
        order = np.argsort(tails * n + heads)
        tails, heads = tails[order], heads[order]
        totals = np.concatenate([total, total, bridges, bridges])[order]
        shares = np.full(len(order), 0.5)
        if self.relaxing:
            observed = np.concatenate([along, against, bridges / 2, bridges / 2])[order]
            shares = fit_shares(tails, heads, observed, totals, n).clip(1e-12, 1 - 1e-12)
        weights, edges = totals * shares * (1 - shares), order.argsort()[: len(total)]
        self.shares, self.variances = shares[edges], weights[edges]
        self._degrees = np.bincount(tails, weights)
        self._links = assemble(tails, heads, weights, n, suits_dense(n, len(tails)))
        anchor = np.where(np.arange(n) == self._degrees.argmax(), self._degrees, 0)
        self._potentials = _solver(self._links, anchor, weights.max() / weights.min())
        self._ends = marks(self.tails, n) - marks(self.heads, n)

    def split(self, flows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The circulation in each row of `flows`, and the potential that drives the rest of it."""
        potentials = self._potentials(flows @ self._ends)
        circulations = flows - self.variances * self.drops(potentials)
        rounding = 1e-9 * abs(flows).max(axis=1, keepdims=True)  # Off any cycle, nothing is left.
        return circulations * (abs(circulations) >= rounding), potentials

    def drops(self, potentials: np.ndarray) -> np.ndarray:
        """The fall of each row of potentials along each edge."""
        return potentials.take(self.tails, axis=1) - potentials.take(self.heads, axis=1)

    def batches(self, rows: int) -> list[slice]:
        """A few rows of flows at a time, so that no large copy is made."""
        return _slices(rows, 1 + 100_000 // len(self.tails))

    @cached_property
    def modes(self) -> tuple[np.ndarray, np.ndarray]:
        """The rates and shapes of the slowest modes. They ignore the direction of the steps.

        A few rounds of inverse iteration are enough: rough modes cost power, never validity.
        """
        n, degrees = len(self.states), self._degrees[:, None]
        shapes = np.random.default_rng(0).normal(size=(n, min(n - 1, SLOW_MODES + 4)))
        for done in range(5):
            if done:
                shapes = self._potentials((degrees * shapes).T).T
            shapes -= degrees.T @ shapes / degrees.sum()
            shapes = np.linalg.qr(np.sqrt(degrees) * shapes)[0] / np.sqrt(degrees)
        rates, mixture = eigh(shapes.T @ (degrees * shapes - self._links @ shapes))
        return np.maximum(rates[:SLOW_MODES], 1e-14), shapes @ mixture[:, :SLOW_MODES]

    def areas(self, flows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The area that each flow sweeps in the plane of each pair of modes, and its rate."""
        rates, shapes = self.modes
        first, second = np.triu_indices(len(rates), 1)
        areas = np.zeros((len(flows), len(first)))
        for part in _slices(flows.shape[1]):
            at, to = shapes[self.tails[part]], shapes[self.heads[part]]
            areas += flows[:, part] @ (at[:, first] * to[:, second] - at[:, second] * to[:, first])
        return areas, rates[first] + rates[second]

    def agreements(self, flows: np.ndarray) -> list[np.ndarray]:
        """For four ways to look at a flow, the matrix of inner products between the rows."""
        areas, rates = self.areas(flows)
        noise = np.linalg.norm(areas, axis=0)
        return [
            inner_products(flows, 1 / self.variances),  # Every cycle alike.
            inner_products(flows, 1 / np.sqrt(self.variances)),  # Busy cycles first.
            inner_products(areas, rates**-2.0),  # The widest loops first.
            inner_products(areas, 1 / (noise + 1e-4 * noise.max() + 1e-100) ** 2),  # All loops.
        ]


def _solver(links: Matrix, anchor: np.ndarray, spread: float) -> Callable[[np.ndarray], np.ndarray]:
    """From rows of currents into the states, to the voltages that carry them."""
    if len(anchor) <= 300 and spread < 1e4:  # A plain inverse is accurate, and needs no compiler.
        inverse = np.linalg.inv(np.diag(links.sum(axis=1) + anchor) - links)
        return lambda currents: currents @ inverse
    factors = eliminate(links, anchor)
    return lambda currents: np.array([factors.solve(row) for row in currents])


def inner_products(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """``rows * weights @ rows.T``."""
    total = np.zeros((len(rows), len(rows)))
    for part in _slices(len(weights)):
        total += rows[:, part] * weights[part] @ rows[:, part].T
    return total


def _slices(total: int, size: int = 10_000) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
