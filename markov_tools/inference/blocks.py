"""Cutting the data into *blocks* that are nearly independent of each other.

Neighbouring steps of a path are not independent, but whole paths are, and long stretches of one
path nearly are. Our intervals and tests measure noise by how much the blocks disagree. They need
only each block's counts, so a list of `Counts` can stand in for the paths.
"""

from collections.abc import Hashable, Iterable
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from markov_tools.core.paths import Coded, Paths, encode
from markov_tools.core.storage import Entries
from markov_tools.engines.tallying import Stretch, count_pairs
from markov_tools.inference.absorption import stay_absorbed
from markov_tools.inference.counts import Counts, as_tables

MOST_BLOCKS = 64
FEWEST_BLOCKS = 8
Observed: TypeAlias = Coded | list[Counts]


class Blocks(NamedTuple):
    """``table[b, k]`` counts, in block ``b``, the ``k``-th kind of step in ``counts.pairs``.

    It runs from ``cuts[b]`` to ``cuts[b + 1]``, among the samples or in the list of `Counts`.
    If its steps were independent, its variance would be in proportion to ``noise[b]``.
    """

    table: csr_array
    cuts: np.ndarray
    noise: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        """The fraction of all steps that lies in each block."""
        return self.table.sum(axis=1) / self.table.sum()


def observed(
    paths: Paths,
    states: Iterable[Hashable] | None = None,
    burn_in: int = 0,
    weights: ArrayLike | None = None,
) -> Observed:
    """The data in a form that can be cut into blocks."""
    return as_tables(paths, states, burn_in, weights) or encode(paths, states, burn_in, weights)


def path_lengths(data: Observed, lag: int) -> np.ndarray:
    """How many steps each path has, times its weight."""
    if not isinstance(data, Coded):
        return np.array([part.total for part in data])
    return data.steps(lag) if data.weights is None else data.steps(lag) * data.weights


def effective_number(sizes: np.ndarray) -> float:
    """How many equal parts these unequal ones are worth."""
    sizes = sizes.astype(float)
    return float(sizes.sum() ** 2 / (sizes @ sizes)) if sizes.any() else 0.0


def each_path(data: Observed, counts: Counts) -> Blocks:
    """A block for each path, even for one that has no steps."""
    data = _as_counted(data, counts)
    return between(_bounds(data), data, counts)


def by_path(data: Observed, counts: Counts) -> Blocks:
    """A block for each path or, if there are very many, for each run of whole paths."""
    return _in_runs(_as_counted(data, counts), counts, MOST_BLOCKS)


def by_time(data: Observed, counts: Counts, number: int) -> Blocks:
    """`number` stretches of time, each with the same number of samples that are not gaps.

    Counts cannot be cut, so a list of them is only merged, until there are no more than `number`.
    """
    data = _as_counted(data, counts)
    if not isinstance(data, Coded):
        return _in_runs(data, counts, number)
    gaps = np.flatnonzero(data.codes < 0)
    cuts = np.linspace(0, len(data.codes) - len(gaps), number + 1).astype(int)
    cuts += (gaps - np.arange(len(gaps))).searchsorted(cuts, side="right")
    return _without_empty(between(cuts, data, counts))


def _as_counted(data: Observed, counts: Counts) -> Observed:
    return stay_absorbed(data, counts.endings, counts.lag) if isinstance(data, Coded) else data


def _bounds(data: Observed) -> np.ndarray:
    return data.bounds if isinstance(data, Coded) else np.arange(len(data) + 1)


def _in_runs(data: Observed, counts: Counts, most: int) -> Blocks:
    lengths, cuts = path_lengths(data, counts.lag), _bounds(data)
    if np.count_nonzero(lengths) > most:
        ends = np.append(0, lengths.cumsum())
        inner = ends.searchsorted(np.linspace(0, ends[-1], most + 1)[1:-1] * (1 - 1e-12))
        cuts = cuts[[0, *inner, -1]]
    else:
        cuts = np.append(cuts[:-1][lengths > 0], cuts[-1])
    return _without_empty(between(cuts, data, counts))


def _without_empty(blocks: Blocks) -> Blocks:
    if len(filled := np.flatnonzero(np.diff(blocks.table.indptr))) == len(blocks.noise):
        return blocks
    cuts = blocks.cuts[[0, *filled[1:], -1]]
    return Blocks(blocks.table[filled], cuts, blocks.noise[filled])


def between(cuts: np.ndarray, data: Observed, counts: Counts) -> Blocks:
    """Each step goes to the block in which it starts. Steps that `counts` lacks are left out."""
    place = {label: position for position, label in enumerate(counts.states)}

    def positions(part: Coded | Counts) -> np.ndarray:
        return np.array([place.get(label, -1) for label in part.states], int)

    if not isinstance(data, Coded):
        starts, rows, columns, values = _in_a_row([part.pairs for part in data])
        at = np.concatenate([positions(part) for part in data])
        first = np.cumsum([0, *map(len, data)])[starts]
        rows, columns = rows + first, columns + first
        grains = np.array([part.grain for part in data])[starts]
    elif data.weights is None and len(data.codes) > 500 * len(cuts):  # Long enough to tally.
        stretches = (_stretch(data, start, stop + counts.lag) for start, stop in pairwise(cuts))
        tallies = [count_pairs([stretch], len(data.states), counts.lag) for stretch in stretches]
        numbers, rows, columns, values = _in_a_row(tallies)
        starts, at, grains = cuts[numbers], positions(data), np.ones(len(values))
    else:
        starts, at = data.step_starts(counts.lag), positions(data)
        rows, columns = data.codes[starts], data.codes[starts + counts.lag]
        values = grains = data.weight_at(starts)
    rows, columns = at[rows], at[columns]
    cells, wanted = rows * len(counts) + columns, counts.pairs[0] * len(counts) + counts.pairs[1]
    kind = wanted.searchsorted(cells)
    known = (wanted.take(kind, mode="clip") == cells) & (rows >= 0) & (columns >= 0) & (values > 0)
    block, values = cuts.searchsorted(starts[known], side="right") - 1, values[known].astype(float)
    table = csr_array((values, (block, kind[known])), shape=(len(cuts) - 1, len(wanted)))
    return Blocks(table, cuts, np.bincount(block, values * grains[known], len(cuts) - 1))


def _in_a_row(parts: list[Entries]) -> list[np.ndarray]:
    """The part, row, column and value of every entry."""
    numbers = np.arange(len(parts)).repeat([len(values) for _, _, values in parts])
    return [numbers, *map(np.concatenate, zip(*parts, strict=True))]


def _stretch(coded: Coded, start: int, stop: int) -> Stretch:
    """These samples, and the bounds of the paths among them."""
    codes, bounds = coded.codes[start:stop], coded.bounds
    inner = bounds[bounds.searchsorted(start + 1) : bounds.searchsorted(start + len(codes))]
    return codes, np.concatenate([[0], inner - start, [len(codes)]])
