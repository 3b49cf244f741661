"""Steps that were never seen.

Every replicate gives them probability 0. Yet a step of probability ``3 / N`` is missed in ``N``
visits one time in twenty. So we *probe*: fit again as if it had that probability, and widen the
limits to cover the result. Giving every unseen step a little probability in every replicate would
not do: it joins wells that lie far apart, and so biases all that is slow.
"""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse

from markov_tools.core.errors import MarkovError
from markov_tools.core.labels import is_pandas
from markov_tools.core.matrices import read_matrix
from markov_tools.core.options import option
from markov_tools.core.storage import Entries
from markov_tools.core.table import Table
from markov_tools.engines.tallying import add_entries, add_up
from markov_tools.inference.counts import Counts
from markov_tools.inference.estimates import Estimate
from markov_tools.inference.order import HistoryEstimate
from markov_tools.inference.resampling import progress

MOST_SINGLE_PROBES = 100
MOST_CELLS_IN_A_PROBE = 1_000_000
MOST_CELLS_SEARCHED = 100_000_000


class Unseen:
    """The steps that a fitted chain lacks, and that nothing rules out.

    They are dealt into *layers*, each of which holds at most one step from each state.
    """

    def __init__(self, model: Estimate | HistoryEstimate, allowed: Any, level: float) -> None:
        self.refit: Callable[[Entries], Any]
        if isinstance(model, Estimate):
            chain, self.refit = model, model.refit
            allowed = None if allowed is None else allowed_steps(allowed, model.counts)
        else:
            chain, self.refit = model.base, lambda pairs: model.rebuilt(model.base.refit(pairs))
            allowed = _steps_between_histories(model, allowed)
        self.counts, self.allowed, self.n = chain.counts, allowed, len(chain)
        self.layers = self.n if allowed is None else int(np.diff(allowed.indptr).max())
        self.open = ~chain.select(list(chain.absorbing))
        self.seen = self.counts.pairs[0] * self.n + self.counts.pairs[1]
        # Steps that were accepted as one-way stay so: only classes that are linked may gain a step.
        self.class_of = np.zeros(self.n, int)
        if not (chain.absorbing or chain.added):
            for number, found in enumerate(self.counts.classes[1:], 1):
                self.class_of[[chain.index(label) for label in found.states]] = number
        self.links = np.unique(self._class_cells(*self.counts.pairs[:2]))
        # The extra steps that give a probability p with (1 - p) ** visits == 1 - level.
        departures = np.maximum(self.counts.departures, 1e-100)
        self.extra = departures * np.expm1(
            -np.log1p(-level) / np.maximum(departures / self.counts.grain, 1)
        )

    def _class_cells(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.class_of[rows] * np.int64(self.n) + self.class_of[columns]

    def steps(self, layers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows and columns of the unseen steps in these layers."""
        rows, columns = np.arange(self.n).repeat(len(layers)), np.tile(layers, self.n)
        if self.allowed is not None:
            stored = self.allowed.indptr[rows] + columns
            exists = stored < self.allowed.indptr[rows + 1]
            rows, columns = rows[exists], self.allowed.indices[stored[exists]]
        cells = rows * self.n + columns
        unseen = self.seen.take(self.seen.searchsorted(cells), mode="clip") != cells
        linked = np.isin(self._class_cells(rows, columns), self.links)
        wanted = unseen & self.open[rows] & linked
        return rows[wanted], columns[wanted]

    def probe(self, rows: np.ndarray, columns: np.ndarray) -> Entries:
        """The counts, had these steps been as common as they might be. A row's steps share that."""
        extra = self.extra[rows] / np.bincount(rows, minlength=self.n)[rows]
        return add_entries(self.counts.pairs, (rows, columns, extra), self.n)

    def widen(
        self, evaluate: Callable[[Entries], np.ndarray], low: np.ndarray, high: np.ndarray
    ) -> list[str]:
        """Move the limits out, in place, and return any notes."""
        stuck = np.isclose(low, high, 1e-9, 0)
        zero = stuck & (low == 0)

        def cover(steps: tuple[np.ndarray, np.ndarray], where: np.ndarray | bool) -> bool:
            if not len(steps[0]):
                return False
            found = evaluate(self.probe(*steps))
            np.fmin(low, found, out=low, where=where)
            np.fmax(high, found, out=high, where=where)
            return bool((abs(found[zero]) > 1e-14).any())

        # If the unseen steps are few, try each. It comes with its reverse, if that is unseen too.
        if self.n * self.layers <= min(len(self.seen) + 100 * self.n, MOST_CELLS_IN_A_PROBE):
            rows, columns = self.steps(np.arange(self.layers))
            edges = np.minimum(rows, columns) * self.n + np.maximum(rows, columns)
            if len(distinct := np.unique(edges)) <= MOST_SINGLE_PROBES:
                for edge in distinct:
                    cover((rows[edges == edge], columns[edges == edge]), True)
                return []
        # Among many, one matters only to an entry that the steps seen cannot move at all.
        if not stuck.any():
            return []
        groups = 1 + self.n * self.layers // MOST_CELLS_IN_A_PROBE
        searched = zero.any() and self.n * self.layers <= MOST_CELLS_SEARCHED
        for first in progress(range(groups if searched else 1), "unseen steps"):
            layers = np.arange(first, self.layers, groups)
            if cover(self.steps(layers), stuck) and searched:
                for layer in progress(layers, "unseen steps, one by one"):
                    cover(self.steps(np.array([layer])), zero)
        if searched or not zero.any():
            return []
        high[zero] = np.inf
        return [
            "Cannot tell how far above 0 an entry may be: there are too many unseen steps to try. "
            f"Name the possible ones in {option('allowed')}."
        ]


def allowed_steps(allowed: Any, counts: Counts) -> csr_array:
    """The steps that can occur between the states of `counts`, at their lag."""
    name = option("allowed").rstrip("=")
    graph, labels = _read_allowed(allowed, counts.states)
    lag = allowed.lag if isinstance(allowed, Table) else 1
    reach = graph
    for _ in range(1, 1 if counts.endings is None else round(counts.lag / lag)):
        reach = reach @ graph
    place = {label: position for position, label in enumerate(labels)}
    if missing := [label for label in counts.states if label not in place]:
        raise MarkovError(f"{name} has no state {missing[0]!r}, which the paths visit.")
    kept = [place[label] for label in counts.states]
    reach = csr_array(reach[kept][:, kept])
    rows, columns, _ = counts.pairs
    if not (possible := reach[rows, columns]).all():
        start, end = counts.labels_at(np.array([rows, columns])[:, possible.argmin()])
        raise MarkovError(f"The step {start!r} -> {end!r} was seen, but {name} rules it out.")
    return reach


def _read_allowed(allowed: Any, states: tuple[Any, ...]) -> tuple[csr_array, tuple[Hashable, ...]]:
    if isinstance(allowed, Table):
        return csr_array(allowed.matrix != 0), allowed.states
    labelled = isinstance(allowed, Mapping) or is_pandas(allowed, "DataFrame")
    if not (labelled or issparse(allowed) or isinstance(allowed, np.ndarray)):
        allowed = list(allowed) if np.iterable(allowed) else [allowed]
        if all(isinstance(step, tuple) and len(step) == 2 for step in allowed):
            labels = tuple(dict.fromkeys([*states, *(end for step in allowed for end in step)]))
            place = {label: position for position, label in enumerate(labels)}
            stays = [(label, label) for label in labels]
            cells = np.array([[place[end] for end in step] for step in allowed + stays]).T
            return csr_array((np.ones(cells.shape[1], bool), tuple(cells))), labels
    try:
        matrix, labels, _, _ = read_matrix(allowed, None, "probabilities")
    except MarkovError as error:
        raise MarkovError(
            "allowed must be a list of (from, to) tuples, or a chain or matrix whose zeros are "
            f"impossible. {error}"
        ) from None
    by_position = not labelled and len(labels) == len(states) and set(states) != set(labels)
    return csr_array(matrix != 0), states if by_position else labels


def _steps_between_histories(model: HistoryEstimate, allowed: Any) -> csr_array:
    """For each history and each next state, the history that follows, or else one that ends so."""
    histories, last = model.histories, model.stepwise.last
    possible = np.ones((len(histories), len(model)), bool)
    if allowed is not None:
        rows, columns, values = model.counts.pairs
        seen = add_up(last[rows], last[columns], values, len(model))
        possible = allowed_steps(allowed, model.counts.like(seen, model.states))[last].toarray()
    place = {history: position for position, history in enumerate(histories)}
    alike = {history[-1]: position for position, history in enumerate(histories)}
    rows, ends = possible.nonzero()
    steps = zip(rows.tolist(), model.labels_at(ends), strict=True)
    nexts = [place.get((*histories[row][1:], end), alike[end]) for row, end in steps]
    return csr_array((np.ones(len(rows), bool), (rows, nexts)), (len(histories),) * 2)
