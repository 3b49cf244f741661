"""The steps of any kind of record, as the methods for currents need them.

`Jumps` become the sequence of their states, with the time of each stay kept aside. With memory,
each sample becomes its history. Played backwards, a history turns into its mirror image, so the two
are one *node*, and a path between nodes can be tested like any other.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.core.options import option
from markov_tools.core.paths import GAP, Paths
from markov_tools.core.storage import Entries
from markov_tools.engines.flipping import flipped, marks, random_signs
from markov_tools.engines.words import look_like_pairs
from markov_tools.inference import blocks as blocking
from markov_tools.inference.blocks import FEWEST_BLOCKS, MOST_BLOCKS, Blocks, Observed
from markov_tools.inference.counts import Counts, as_tables, count
from markov_tools.inference.dwell import read_sequence
from markov_tools.inference.intervals import Interval
from markov_tools.inference.memory import markov_test
from markov_tools.inference.order import as_histories, refuse_if_unrepeated
from markov_tools.theory.histories import refuse_overlapping_states

ENOUGH_PATHS = 20  # With fewer, whole paths would make too few blocks.
_UNCHECKED = (
    "Each Counts was taken as independent. Only the paths can show a flow that turns round slowly, "
    "or that dies away."
)


@dataclass(frozen=True)
class Steps:
    """The paths or their `Counts`, and their total. `states` are the user's own, not histories."""

    data: Observed
    counts: Counts
    states: tuple[Any, ...]
    unit: str
    order: int = 1
    stays: np.ndarray | None = None  # For Jumps, the time that each sample lasts.
    notes: tuple[str, ...] = ()

    @property
    def overlap(self) -> int:
        """How many counted steps span any one moment."""
        return int(self.counts.lag) if self.counts.unit == "samples" else 1

    def rate(self, limits: Iterable[float], level: float, *notes: str, blocks: int = 0) -> Interval:
        """A rate of entropy production and its limits, in the unit of these steps."""
        named = {"samples": "nats a sample", "time units": "nats per unit of time"}
        unit = named.get(self.unit, f"nats per unit of time ({self.unit})")
        (value, low, high), notes = map(float, limits), self.notes + notes
        return Interval(value, low, high, level, self.states, blocks, notes=notes, unit=unit)

    @cached_property
    def mirrors(self) -> np.ndarray:
        """The row of each history's mirror image, or a number past the end if that is unseen."""
        n, histories = len(self.counts), self.counts.states
        if self.order == 1:
            return np.arange(n)
        place = {history: k for k, history in enumerate(histories)}
        return np.array([place.get(history[::-1], n) for history in histories])

    @cached_property
    def between_nodes(self) -> Entries:
        """``counts.pairs``, with each history and its mirror image in the earlier of their rows."""
        rows, columns, values = self.counts.pairs
        node = np.minimum(self.mirrors, np.arange(len(self.counts)))
        return node[rows], node[columns], values

    @cached_property
    def lengths(self) -> np.ndarray:
        return blocking.path_lengths(self.data, self.counts.lag)

    @property
    def whole_paths(self) -> bool:
        """Whether the blocks are whole paths, or else stretches of time."""
        return (
            isinstance(self.data, list) or blocking.effective_number(self.lengths) >= ENOUGH_PATHS
        )

    @cached_property
    def blocks(self) -> Blocks:
        """Stretches of time start short, to be merged later, unless that takes too much memory."""
        if self.whole_paths:
            return blocking.by_path(self.data, self.counts)
        most = 4 * MOST_BLOCKS if len(self.counts.pairs[0]) < 200_000 else MOST_BLOCKS
        number = np.clip(self.counts.total // (2 * self.counts.grain), 1, most)
        return blocking.by_time(self.data, self.counts, 2 ** int(np.log2(number)))

    @cached_property
    def markov_pvalue(self) -> float:
        """That of `markov_test`, which `Counts` cannot take."""
        data = self.data
        return np.nan if isinstance(data, list) else markov_test(data, self.counts.lag).pvalue

    @cached_property
    def times(self) -> csr_array:
        """The time that each block spends in each state, counted once for each step over it."""
        rows, table = self.counts.pairs[0], self.blocks.table
        if self.stays is None or isinstance(self.data, list):
            return table @ marks(rows, len(self.counts)) * self.counts.lag
        state = self.data.restrict(self.counts.states).codes
        block = np.arange(table.shape[0]).repeat(np.diff([0, *self.blocks.cuts[1:-1], len(state)]))
        kept, shape = state != GAP, (table.shape[0], len(self.counts))
        return csr_array((self.stays[kept], (block[kept], state[kept])), shape)

    def shifts(self, table: csr_array) -> csr_array:
        """Each block's arrivals at each state, less its departures."""
        rows, columns, _ = self.counts.pairs
        return table @ (marks(columns, len(self.counts)) - marks(rows, len(self.counts)))

    def still_relaxing(self, rng: np.random.Generator) -> bool:
        """Whether the paths, or their unbroken pieces, clearly end elsewhere than they start."""
        table = self.blocks.table
        if np.count_nonzero(self.lengths) >= FEWEST_BLOCKS and not self.whole_paths:
            table = blocking.by_path(self.data, self.counts).table
        shifts = self.shifts(table)
        products = (shifts @ shifts.T).toarray()
        sizes = flipped(products, random_signs(rng, 500, len(products)))
        return bool(np.mean(sizes >= products.sum()) < 0.02)


def read_steps(paths: Paths, lag: int | None, burn_in: int, order: int = 1) -> Steps:
    """The steps of paths, of `Jumps` or of a list of `Counts`."""
    order, tables = whole_number(order, "order", 1), as_tables(paths, None, burn_in, None)
    if tables is None:
        coded, stays, unit = read_sequence(paths, lag, burn_in)
        counts, states = count(coded, lag), coded.states
        _refuse_overlaps(counts if counts.lag == 1 else count(coded))
        if order > 1:
            coded = as_histories(coded, order, counts.lag)
            coded = coded.restrict(tuple(each for each in coded.states if len(each) == order))
            counts = count(coded, lag)
            refuse_if_unrepeated(count(coded._replace(weights=None), lag), order)
        return Steps(coded, counts, states, unit, order, stays)
    if len(tables) < FEWEST_BLOCKS:
        raise MarkovError(
            f"This needs the paths themselves, or a list of {FEWEST_BLOCKS} or more Counts, one "
            "for each path or long block. Only their differences show the size of the noise."
        )
    if order > 1:
        raise MarkovError("order needs the paths themselves: Counts hold only single steps.")
    _refuse_overlaps(counts := count(tables, lag))
    return Steps(tables, counts, counts.states, counts.unit, notes=(_UNCHECKED,))


def _refuse_overlaps(counts: Counts) -> None:
    rows, columns, _ = counts.pairs
    refuse_overlapping_states(counts.states, rows, columns)
    if look_like_pairs(rows, columns, len(counts)):
        raise MarkovError(
            "These states follow each other just as overlapping pairs of samples do, or positions "
            "with a heading. Such states always seem to circulate, since reversing time must "
            f"reverse them too. Pass the plain path, with {option('order', 2)}."
        )
