"""Cutting time, the position in each path, into *windows*, and counting the moves in each."""

from typing import NamedTuple

import numpy as np

from markov_tools.core.paths import Coded
from markov_tools.engines.flipping import marks
from markov_tools.inference.blocks import between
from markov_tools.inference.counts import Counts
from markov_tools.inference.residuals import commonest_moves


class BlockedPaths(NamedTuple):
    """Paths in blocks: the block ``blocks[k]`` runs on from the sample ``firsts[k]``."""

    coded: Coded
    counts: Counts
    firsts: np.ndarray
    blocks: np.ndarray

    def tally(self, turns: np.ndarray, windows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """`commonest_moves` by block, window and move. The windows take turns at these times."""
        coded, counts, firsts, blocks = self
        reached = turns.searchsorted(np.diff(coded.bounds))
        turn = np.arange(reached.sum()) - (reached.cumsum() - reached).repeat(reached)
        cuts = coded.bounds[:-1].repeat(reached) + turns[turn]
        place = cuts.searchsorted(firsts, side="right")
        cuts, turn = np.insert(cuts, place, firsts), np.insert(turn, place, turn[place - 1])
        block = blocks.repeat(np.diff(place[1:], prepend=0, append=len(cuts) - len(place)) + 1)
        cells = marks(block * windows + turn % windows, (blocks.max() + 1) * windows).T.tocsr()
        table = cells @ between(np.append(cuts, len(coded.codes)), coded, counts).table
        table *= coded.steps(counts.lag).sum() / counts.total  # The weights' scale means nothing.
        kinds, taken, chances = commonest_moves(table, counts)
        shape = blocks.max() + 1, windows, len(kinds)
        return kinds, taken.reshape(shape), chances.reshape(shape)


def equal_windows(coded: Coded, lag: int, windows: int, tick: int = 1) -> np.ndarray:
    """Bounds that share the steps out as evenly as whole ticks allow."""
    starts, stops = coded.pieces()
    runs = np.array([starts, stops - lag]) - coded.bounds[coded.path_at(starts)]
    begun, ended = np.sort(runs[:, runs[1] > runs[0]])
    # The steps up to a time grow linearly between the times at which runs begin or end.
    times = np.union1d(begun, ended)
    running = (begun.searchsorted(times, "right") - ended.searchsorted(times, "right"))[:-1]
    totals = (running * np.diff(times)).cumsum()
    k = totals.searchsorted(wanted := totals[-1] * np.arange(windows + 1) / windows)
    first, *inner, last = (times[k + 1] - (totals[k] - wanted) / running[k]) / tick
    ticks = np.floor(first), *np.ceil(np.subtract(inner, 0.5)), np.ceil(last)
    return tick * np.unique(ticks).astype(int)
