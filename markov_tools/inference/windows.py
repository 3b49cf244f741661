"""Cutting time into *windows*, and counting the moves that each block makes in each."""

from typing import NamedTuple

import numpy as np

from markov_tools.core.paths import Coded
from markov_tools.engines.flipping import marks
from markov_tools.inference.blocks import between
from markov_tools.inference.counts import Counts, count
from markov_tools.inference.residuals import commonest_moves


class Timeline(NamedTuple):
    """For each step, where it starts and its time in its path; for each path, its steps."""

    coded: Coded
    counts: Counts
    starts: np.ndarray
    time: np.ndarray
    lengths: np.ndarray

    def tally(self, block: np.ndarray, window: np.ndarray) -> tuple[np.ndarray, ...]:
        """`commonest_moves` by block, window and move, given each step's block and window."""
        shape = block.max() + 1, window.max() + 1
        runs = np.flatnonzero(
            np.append(True, (block[1:] != block[:-1]) | (window[1:] != window[:-1]))
        )
        cuts = np.append(self.starts[runs], len(self.coded.codes))
        cells = marks(block[runs] * shape[1] + window[runs], shape[0] * shape[1]).T.tocsr()
        table = cells @ between(cuts, self.coded, self.counts).table
        table *= len(self.starts) / self.counts.total  # The scale of the weights means nothing.
        kinds, taken, chances = commonest_moves(table, self.counts)
        return kinds, taken.reshape(*shape, len(kinds)), chances.reshape(*shape, len(kinds))


def timeline(coded: Coded, lag: int) -> Timeline:
    counts = count(coded, lag)
    starts, lengths = coded.step_starts(counts.lag), coded.steps(counts.lag)
    return Timeline(coded, counts, starts, starts - coded.bounds[:-1].repeat(lengths), lengths)


def equal_windows(time: np.ndarray, windows: int) -> np.ndarray:
    """Bounds that share the steps out as evenly as whole times allow."""
    steps = np.bincount(time)[(first := time.min()) :]
    twice_before = 2 * steps.cumsum() - steps  # Half of each time's own steps count as before it.
    wanted = -(-2 * len(time) * np.arange(windows + 1) // windows)
    return first + np.unique(twice_before.searchsorted(wanted))
