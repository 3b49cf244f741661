"""Does one matrix hold at all times?

Time is cut into *windows*, and the data into independent blocks. A real change shows in each block
in the same way. Flipping the blocks' signs at random shows how much agreement noise gives.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError, positive_number, whole_number
from markov_tools.core.paths import Coded, Paths, encode
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.engines.flipping import distances, flipped, random_signs, rank
from markov_tools.inference.blocks import FEWEST_BLOCKS
from markov_tools.inference.counts import Counts, count
from markov_tools.inference.residuals import agreement, ratio, residuals, similarity
from markov_tools.inference.verdicts import SIGNIFICANT, Verdict
from markov_tools.inference.windows import BlockedPaths, equal_windows

FLIPS, MOST_WINDOWS = 1_999, 100
_STRETCHES, _BUNDLES = 24, 64  # Blocks in one long path, and in a panel of short ones.
_PIECES = 4  # Of each stretch, in which to look for slow memory.
_STANDS_OUT = 5  # A change must have this many times the variance of any wandering.
_FEWEST_MOVES, _FEWEST_STEPS = 10, 100
_WANDERING = (
    "the windows differ, but the matrix also wanders to and fro, as a slow hidden state would make "
    "it do. The record is too short to tell such memory from a lasting change"
)
_SORTING = (
    "No subject's own matrix need have changed. The pooled one also changes if subjects who differ "
    "sort themselves among the states, or drop out, as time goes on."
)


@dataclass(frozen=True, eq=False, repr=False)
class Change(Verdict):
    """A `Verdict` of ``"change"``, ``"no evidence"`` or ``"cannot tell"``, and where it changes.

    Attributes
    ----------
    size
        How far a move's probability in a window typically lies from its overall value, as a share
        of that value, with the noise taken out. 0.2 means by a fifth.
    bounds
        Window ``w`` holds the steps that start from the time ``bounds[w]`` up to ``bounds[w + 1]``,
        counted from the start of the path or of the period.
    window
        The window that differs most from the rest.
    edges, probabilities
        Up to four ``(from, to)`` moves that change most, and the probability of each (columns) in
        each window (rows). It is NaN where the window has no step from that state.
    """

    size: float = np.nan
    bounds: np.ndarray = field(default_factory=lambda: np.empty(0))
    window: int | None = None
    probabilities: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    step: float = 1
    unit: str = "samples"

    @property
    def clear(self) -> bool:
        """Whether the change is too sure (p <= 0.01) and too large (10%) to use one matrix."""
        return self.pvalue <= 0.01 and self.size >= 0.1

    def timed(self, step: float, unit: str) -> "Change":
        """The same result on a clock, on which one sample takes `step`."""
        new = replace(self, bounds=self.bounds * (step / self.step), step=step, unit=unit)
        if self.window is None:
            return new
        before, after = (f"{_span(x.bounds, self.window, x.step)} {x.unit}" for x in (self, new))
        return replace(new, verdict=self.verdict.replace(before, after))

    def _table(self) -> list[list[str]]:
        rows = [
            [_span(self.bounds, w, self.step), *(f"{p:.3g}" for p in row)]
            for w, row in enumerate(self.probabilities)
        ]
        return [[self.unit, *(f"{a} -> {b}" for a, b in self.edges)], *rows] if rows else []


def homogeneity_test(
    paths: Paths,
    windows: int = 4,
    period: float | None = None,
    seed: Seed = None,
    *,
    lag: int = 1,
    states: Iterable[Hashable] | None = None,
    burn_in: int = 0,
    weights: ArrayLike | None = None,
) -> Change:
    """Test whether one transition matrix holds at all times.

    Time is counted from the start of each path, so begin a late subject's path with gaps to put
    all on one calendar. Paths may start anywhere, be absorbed, differ and have memory. Of many
    paths, it is the pooled matrix that is tested.

    Parameters
    ----------
    paths, lag, states, burn_in, weights, seed
        As for `count` and `simulate`. Several paths must be independent.
    windows
        Into how many parts to cut time, from 2 to 100. They hold about equally many steps.
    period
        The samples in one cycle, such as 365.25 days. The windows are then equal parts of the
        cycle, and the test looks for seasons.

    Returns
    -------
    Change
        ``.pvalue``, the ``.size`` of the change, and the ``.window`` and ``.edges`` that show it.

    Raises
    ------
    MarkovError
        If given counts, which have lost the time of each step.

    See Also
    --------
    compare, markov_test

    References
    ----------
    T. W. Anderson and L. A. Goodman, Ann. Math. Statist. 28, 89 (1957), for the classical test.

    Examples
    --------
    >>> wet = mt.datasets.seattle_weather()["precipitation"] > 0
    >>> mt.homogeneity_test(wet, period=365.25, seed=0).conclusion
    'change'
    """
    if (windows := whole_number(windows, "windows", 2)) > MOST_WINDOWS:
        raise MarkovError(f"windows can be at most {MOST_WINDOWS}, not {windows:,}.")
    if period is not None and positive_number(period, "period") < 2:
        raise MarkovError(f"period is a number of samples, and must be at least 2, not {period}.")
    coded, rng = encode(paths, states, burn_in, weights), random_generator(seed)
    counts = count(coded, lag)
    if period is None:
        bounds = burn_in + equal_windows(coded, counts.lag, windows)
        turns = bounds[:-1]
    else:
        bounds = np.linspace(0, period, min(windows, int(period)) + 1)
        cycles = np.arange(0, burn_in + np.diff(coded.bounds).max(), period)
        turns = np.ceil(np.add.outer(cycles, bounds[:-1]).ravel()).astype(int)
    pieces, owner = _pieces(coded, counts)
    blocks = pieces._replace(blocks=pieces.blocks // _PIECES)
    kinds, taken, chances = blocks.tally((turns - burn_in).clip(0), len(bounds) - 1)
    products, misfit = _window_scores(taken, chances, owner)
    taken, chances = taken.sum(axis=0), chances.sum(axis=0)
    elsewhere = 1 - ratio(chances.max(axis=0), chances.sum(axis=0))
    moves = taken.sum(axis=0) @ elsewhere
    if reason := _shortage(blocks, period, moves, products, owner):
        return Change.cannot_tell(reason, states=counts.states, bounds=bounds)

    change = max(products.sum(), 0)
    # Memory alone makes neighbouring stretches agree, so they do not count.
    products[(distances(len(owner)) == 1) & (owner == owner[:, None]) & (owner >= 0)] = 0
    # Fitting a matrix to the blocks has used up some of their noise.
    used_up = len(set(owner)) / len(owner)
    drawn = flipped(products, random_signs(rng, FLIPS, len(owner))) / (1 - used_up)
    pvalue = rank(products.sum(), drawn)

    size = float(np.sqrt(change / taken.sum()))
    window, top = int(misfit.sum(axis=1).argmax()), np.argsort(-misfit.sum(axis=0))[:4]
    starts, ends = (counts.labels_at(part[kinds[top]]) for part in counts.pairs[:2])
    drift, pooled = period is None, period is None and bool(owner.min() < 0)
    how, start = ("with time", "the start") if drift else ("with the season", "the period's start")
    found = Change.judge(
        pvalue,
        "change",
        f"The {'pooled ' * pooled}matrix changes {how} (p), by about {size:.0%} of a move's "
        f"probability, and most in the steps that begin {_span(bounds, window)} samples after "
        f"{start}.",
        f"No evidence that the matrix changes {how} (p).",
        statistic=float(products.sum()),
        states=counts.states,
        blocks=len(owner),
        flipped=drawn,
        edges=tuple(zip(starts, ends, strict=True)),
        size=size,
        bounds=bounds,
        window=window,
        probabilities=(taken / np.where(chances > 0, chances, np.nan))[:, top],
    )
    if pvalue > SIGNIFICANT or not drift:
        return found
    if owner.max() >= 0 and change < _STANDS_OUT * _wandering(pieces, owner):
        doubt = f"Cannot tell: {_WANDERING}."
        return replace(found, conclusion="cannot tell", verdict=doubt, pvalue=np.nan)
    return replace(found, notes=(_SORTING,) * pooled)


def _span(bounds: np.ndarray, window: int, step: float = 1) -> str:
    """The times of a window's first and last steps."""
    first, last = (np.ceil(bounds[window : window + 2] / step - 1e-6) - [0, 1]) * step
    return f"{abs(first):,.10g}" + f" to {last:,.10g}" * bool(last > first)


def _pieces(coded: Coded, counts: Counts) -> tuple[BlockedPaths, np.ndarray]:
    """The paths in pieces, four to a block; and the long path that owns each block, or -1.

    A path with over an eighth of the steps is cut into stretches. The others stay whole.
    """
    starts, lengths = coded.step_starts(counts.lag), coded.steps(counts.lag)
    long, before = lengths * FEWEST_BLOCKS > len(starts), lengths.cumsum() - lengths
    ranks = before[(lengths > 0) & ~long]
    pieces, owner = np.arange(len(ranks)) % _BUNDLES * _PIECES, [-1] * min(len(ranks), _BUNDLES)
    for path, length in zip(np.flatnonzero(long), lengths[long], strict=True):
        number = min(max(FEWEST_BLOCKS, round(_STRETCHES * length / len(starts))), length)
        own = np.arange(number * _PIECES)
        firsts = np.ceil(own * length / len(own)).astype(int).clip(max=length - 1)
        ranks = np.append(ranks, before[path] + firsts)
        pieces, owner = np.append(pieces, len(owner) * _PIECES + own), owner + [int(path)] * number
    order = ranks.argsort(kind="stable")
    return BlockedPaths(coded, counts, starts[ranks[order]], pieces[order]), np.array(owner)


def _window_scores(
    taken: np.ndarray, chances: np.ndarray, owner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pearson's misfit less its noise, shared out by pairs of blocks, and by window and move."""
    scores, pull = np.zeros((2, *taken.shape))
    excess, shares = np.zeros((2, *taken[:, 0].shape))
    families = [owner == path for path in np.unique(owner)]
    for own in families:  # A long path is held against its own matrix, since subjects differ.
        seen = chances[own]
        residual, share = residuals(taken[own], seen, (0, 1)), ratio(seen, seen.sum(axis=(0, 1)))
        excess[own], shares[own] = residual.sum(axis=1), share.sum(axis=1)
        # What a block shows in all windows alike is no sign of change.
        scores[own] = residual - share.sum(axis=0) * excess[own, None]
        pull[own] = share - share.sum(axis=0) * shares[own, None]
    expected = taken.sum(axis=0) - residuals(taken.sum(axis=0), chances.sum(axis=0))
    scores, pull = (part / np.sqrt(np.maximum(expected, 1)) for part in (scores, pull))
    products = np.tensordot(scores, scores, ((1, 2), (1, 2)))
    for own in families:
        products[np.ix_(own, own)] = agreement(scores[own], pull[own], excess[own], shares[own])
    return products, scores.sum(axis=0) ** 2 - (scores**2).sum(axis=0)


def _wandering(pieces: BlockedPaths, owner: np.ndarray) -> float:
    """The misfit of the long paths that two jumps in each cannot explain; 0 if noise can.

    Two jumps take up most of a drift, a step or one episode. Slow memory goes on between them, and
    makes nearby pieces agree.
    """
    _, *tallies = pieces.tally(np.array([0]), 1)
    terms = []
    for path in np.unique(owner[owner >= 0]):
        own = np.flatnonzero(owner.repeat(_PIECES) == path)
        taken, chances = (part[own, 0] for part in tallies)
        scale, cuts = np.sqrt(np.maximum(taken.sum(axis=0), 1)), {0, len(taken)}
        for _ in range(3):  # Fit 0, 1 and 2 jumps. Each goes where the residuals have piled up.
            parts = [(taken[a:b], chances[a:b]) for a, b in pairwise(sorted(cuts))]
            piled = np.vstack([residuals(*part) for part in parts]).cumsum(axis=0) / scale
            cuts.add(1 + int(np.linalg.norm(piled, axis=1).argmax()))
        for part in parts:
            products = similarity(*part, scale) * len(taken) / 2
            terms += [*products.diagonal(1), *products.diagonal(2)]
    return sum(terms) if sum(terms) > np.linalg.norm(terms) else 0


def _shortage(
    blocks: BlockedPaths,
    period: float | None,
    moves: float,
    products: np.ndarray,
    owner: np.ndarray,
) -> str:
    """Why these data are too few to test, if they are."""
    coded, lag = blocks.coded, blocks.counts.lag
    if period and owner.min() == owner.max() >= 0 and np.ptp(coded.step_starts(lag)) < 1.5 * period:
        return "the path hardly repeats its period, so seasons would look like drift"
    if moves < _FEWEST_MOVES * lag:
        return "too few moves start from states that more than one window visits"
    if owner.max() >= 0 and coded.steps(lag).sum() < _FEWEST_STEPS * lag:
        return "there are too few steps to measure the noise"
    if 0 < products.any(axis=1).sum() < FEWEST_BLOCKS:
        return "too few paths, or parts of a path, have moves to compare"
    return ""
