"""The flow round cycles in each block of the data: the raw material for judging a current.

In detailed balance, a block's circulation is as likely to have one sign as the other. The work here
is to choose blocks so long that their signs are independent, and to notice when none are.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy.sparse import csr_array

from markov_tools.core.options import option
from markov_tools.core.paths import GAP
from markov_tools.engines import flipping
from markov_tools.engines.resistors import Resistors, inner_products
from markov_tools.inference.blocks import FEWEST_BLOCKS, by_path, effective_number
from markov_tools.inference.resampling import progress
from markov_tools.inference.steps import ENOUGH_PATHS, Steps

TOO_FEW = "too few steps go round a cycle to separate a current from noise"
LINGERS = (
    "the flow keeps its direction for so long that a longer record might reverse it; record for "
    f"longer, or take {ENOUGH_PATHS} separate paths"
)
_MOST_WINDINGS = 10  # That relaxation is taken to explain, where only `Counts` are at hand.


class Circulation(NamedTuple):
    """The circulation of each block, in rows that can be treated as independent.

    `merge` makes these blocks from those of the `Steps`. `rows` holds the circulations, and below
    them a random stand-in for the noise that the fit absorbed from each. `apart[b, c]` is False for
    neighbours in time, which share a little noise. `lingers` says that the record is too short for
    the flow to forget its direction.
    """

    steps: Steps
    network: Resistors
    merge: csr_array
    rows: np.ndarray
    apart: np.ndarray
    lingers: bool

    def flipped_sizes(self, flips: int, rng: np.random.Generator) -> np.ndarray:
        """A row for each way of looking: the size of the total as it is, and then when flipped."""
        blocks = len(self.apart)
        signs = flipping.random_signs(rng, 1 + flips, 2 * blocks)
        signs[0] = np.arange(2 * blocks) < blocks  # The data as they are, with no stand-in noise.
        apart = np.pad(self.apart, (0, blocks), constant_values=True)
        views = (apart * each / (each.trace() or 1) for each in self.network.agreements(self.rows))
        sizes = np.array([flipping.flipped(products, signs) for products in views])
        if not self.steps.whole_paths:  # Neighbours may be too slightly alike for it to show.
            mean = sizes.any(axis=1, keepdims=True)  # Noise averages 1, unless nothing flows.
            sizes[:, 1:] += (sizes[:, 1:] - mean) * 2.5 / blocks
        return sizes

    def _clear_edges(self, rate: float) -> tuple[np.ndarray, np.ndarray]:
        """The edges chosen by Benjamini and Hochberg's rule on t-tests, and their flows' signs."""
        rows, blocks = self.rows, len(self.apart)
        net, squares = rows[:blocks].sum(axis=0, dtype=float), np.einsum("be,be->e", rows, rows)
        variance = (squares - net**2 / blocks).clip(1e-100) * blocks / (blocks - 1)
        tested = np.flatnonzero(squares)
        clarity = abs(net[tested]) / np.sqrt(variance[tested])
        order = np.argsort(-clarity, kind="stable")
        pvalues = 2 * scipy.special.stdtr(blocks - 1, -clarity[order])
        passing = np.flatnonzero(pvalues <= rate * np.arange(1, len(order) + 1) / len(order))
        chosen = tested[order[: passing.max(initial=-1) + 1]]
        return chosen, np.sign(net[chosen])

    def clear_steps(self, rate: float) -> tuple[tuple[Any, Any], ...]:
        """The labels at the two ends of each clear edge, in the direction of its flow."""
        (edges, signs), counts = self._clear_edges(rate), self.steps.counts
        kinds, places = (self.network.along + self.network.against)[:, edges].nonzero()
        kinds = kinds[np.unique(places, return_index=True)[1]]  # A kind of step seen on each edge.
        starts, ends = (counts.labels_at(side[kinds]) for side in counts.pairs[:2])
        tails, heads, _ = self.steps.between_nodes
        against = (tails[kinds] < heads[kinds]) != (signs > 0)
        mirror = (lambda label: label[::-1]) if self.steps.order > 1 else (lambda label: label)
        seen = zip(starts, ends, against, strict=True)
        return tuple((mirror(end), mirror(at)) if turn else (at, end) for at, end, turn in seen)

    def fades(self) -> str:
        """The doubt, if the paths relax and their second halves cross no clear edge repeatedly.

        A path that only relaxes may drift across an edge once, or wind round for a while and stop.
        """
        steps, data, counts = self.steps, self.steps.data, self.steps.counts
        if not self.network.relaxing:
            return ""
        remedy = f"use longer paths, and {option('burn_in')} to drop the starts"
        if steps.stays is not None:
            remedy = "watch for longer, and drop the starts"
        if isinstance(data, list):  # Counts have no halves, and their pieces show only as ends.
            remedy = f"count with {option('burn_in')} to drop the starts, or pass the paths"
            late = counts.pairs[2] / _MOST_WINDINGS
            pieces = max(len(data), abs(steps.shifts(steps.blocks.table)).sum() / counts.grain / 2)
        else:
            lengths = np.diff(data.bounds)
            early = np.arange(len(data.codes)) < (data.bounds[:-1] + lengths // 2).repeat(lengths)
            halves = data._replace(codes=np.where(early, GAP, data.codes))
            late, pieces = by_path(halves, counts).table.sum(axis=0), len(halves.pieces()[0])
        edges, signs = self._clear_edges(0.05)
        net = late @ (self.network.along - self.network.against)
        if (net[edges] * signs > counts.grain * pieces).any():
            return ""
        return (
            "the paths end in other states than they start in, and relaxation with hidden memory "
            f"could mimic the flow seen; {remedy}"
        )


def circulate(
    network: Resistors, steps: Steps, table: csr_array, rng: np.random.Generator
) -> Circulation | None:
    """Find the circulations, and merge stretches of time until they forget each other.

    Returns None if there are too few blocks, or if a few of them hold all the circulation.
    """
    number, lingers, whole_paths = table.shape[0], False, steps.whole_paths
    if number < (FEWEST_BLOCKS if whole_paths else flipping.FEWEST_STRETCHES):
        return None
    flows = np.empty((number, len(network.tails)), np.float32)
    potentials = np.empty((number, len(network.states)))
    shares = network.shares
    residuals = table @ (network.along * (1 - shares) - network.against * shares).tocsr()
    for some in progress(network.batches(number), "circulation"):
        flows[some], potentials[some] = network.split(residuals[some].toarray())
    if not whole_paths:
        number = flipping.independent_blocks(network.agreements(flows))
        # A path that leaves nothing to chance never forgets which way it set out.
        clockwork = steps.stays is None and np.bincount(steps.counts.pairs[0]).max() == 1
        lingers, number = number < FEWEST_BLOCKS or clockwork, max(number, FEWEST_BLOCKS)
    merge, rounding = flipping.merging(len(flows), number), 1e-5 * abs(flows).max(axis=0)
    flows, potentials = merge @ flows, merge @ potentials
    flows[abs(flows) < rounding] = 0  # These flows cancel.
    sizes = np.sqrt(inner_products(flows, 1 / network.variances).diagonal())
    if flows.any() and effective_number(sizes) < 4:
        return None
    rows = np.pad(flows, [(0, number), (0, 0)])
    if network.relaxing or not whole_paths:  # Settled paths can be reversed with no error at all.
        # An error in the potential leaks into each block through the edges that the block used.
        used = merge @ table @ ((network.along + network.against) * (shares * (1 - shares))).tocsr()
        errors = flipping.random_signs(rng, number, number) @ potentials
        for some in network.batches(number):
            leaks = used[some].toarray() * network.drops(errors[some])
            rows[number:][some] = network.split(leaks)[0]
    apart = whole_paths | (flipping.distances(number) != 1)
    return Circulation(steps, network, merge, rows, apart, lingers)
