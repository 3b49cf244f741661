"""The thermodynamic uncertainty relation: a steady current costs entropy."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import scipy

from markov_tools.core.errors import MarkovError
from markov_tools.core.paths import Paths
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.engines.flipping import merging
from markov_tools.inference.blocks import FEWEST_BLOCKS, effective_number
from markov_tools.inference.counts import Counts
from markov_tools.inference.intervals import Interval
from markov_tools.inference.resampling import check_probability
from markov_tools.inference.steps import read_steps

_TOO_FEW = "Cannot tell: the blocks or the crossings are too few to measure their noise."
_RELAXING = (
    "The paths end in other states than they start in, so the crossings that this could explain "
    "were left out."
)


def entropy_bound(
    paths: Paths,
    edges: Iterable[tuple[Hashable, Hashable]],
    seed: Seed = None,
    *,
    level: float = 0.95,
    burn_in: int = 0,
) -> Interval:
    """A lower bound on the entropy production, from how steadily the paths cross some edges.

    Count +1 for each step along one of the edges, and -1 for each step against it. If that count
    has the mean ``j t`` and the variance ``v t`` after a long time ``t``, the bound is
    ``2 j**2 / v``. In discrete time it is ``log(1 + 2 j**2 / v)``. It needs no reverse step to have
    been seen, and holds for any Markov process behind the observed states.

    Parameters
    ----------
    paths, burn_in
        As for `detailed_balance_test`. `Counts` must be at lag 1.
    edges
        A list of ``(from, to)`` pairs.
    seed, level
        As for `interval`.

    Returns
    -------
    Interval
        The bound, in nats per unit of time, and limits for the bound. The entropy production
        itself may lie far above ``.high``.

    Raises
    ------
    MarkovError
        If an edge names an unknown state, joins a state to itself, or is listed twice.

    See Also
    --------
    estimate_entropy_production, detailed_balance_test

    References
    ----------
    A. C. Barato and U. Seifert, Phys. Rev. Lett. 114, 158101 (2015). T. R. Gingrich, J. M.
    Horowitz, N. Perunov and J. L. England, Phys. Rev. Lett. 116, 120601 (2016). For discrete time,
    K. Proesmans and C. Van den Broeck, EPL 119, 20001 (2017). The limits are our own.

    Examples
    --------
    >>> ring = mt.ContinuousChain([[-3, 2, 1], [1, -3, 2], [2, 1, -3]])
    >>> found = mt.entropy_bound(mt.simulate(ring, time=20_000, seed=0), [(0, 1)], seed=0)
    >>> 0.4 < found.low < 2 / 3 < found.high < 1
    True
    """
    check_probability(level, "level", 0.95)
    steps = read_steps(paths, None, burn_in)
    if steps.overlap > 1:
        raise MarkovError("The bound follows every step, so it needs Counts at lag 1.")
    pairs = list(edges) if isinstance(edges, Iterable) else [edges]
    signs, table = _signs(steps.counts, pairs), steps.blocks.table
    crossings = steps.counts.pairs[2] @ abs(signs) / steps.counts.grain
    number = table.shape[0]
    if not steps.whole_paths:  # Longer blocks show slow noise, and more blocks measure it better.
        number = min(number, max(int(np.sqrt(crossings)), 1))
    merge = merging(table.shape[0], number)
    net, times = merge @ (table @ signs), merge @ steps.times.sum(axis=1)
    shares = times / times.sum()
    scatter = ((net - shares * net.sum()) ** 2).sum()
    few = number < FEWEST_BLOCKS or effective_number(times) < 2
    if few or crossings < FEWEST_BLOCKS**2 or scatter < 1e-9:
        return steps.rate((np.nan, 0, np.inf), level, _TOO_FEW, blocks=number)

    # Probability that only moves from the starts to the ends can cross each edge once.
    relaxing = steps.still_relaxing(random_generator(seed))
    drift = abs(steps.shifts(table).sum(axis=0)).sum() / 2 * len(pairs) if relaxing else 0
    error, degrees = np.sqrt(scatter / (1 - shares @ shares)), 1 / (shares @ shares) - 1
    least, most = max(abs(net.sum()) - drift, 0) / error, (abs(net.sum()) + drift) / error
    # The count and its standard error are both uncertain. Add the two reaches in quadrature.
    tail = (1 - level) / 2
    shrink, grow = np.sqrt(scipy.special.chdtri(degrees, [1 - tail, tail]) / degrees) - 1
    low = max(least - np.hypot(scipy.special.ndtri(tail), least * shrink), 0)
    high = most + np.hypot(scipy.special.ndtri(tail), most * grow)
    unbiased = max(least**2 * (1 - 2 / max(degrees, 2)) - 1, low**2)
    bounds = 2 * np.array([unbiased, low**2, high**2]) / times.sum() * steps.counts.grain
    if steps.stays is None:
        bounds = np.log1p(bounds * steps.counts.lag) / steps.counts.lag
    return steps.rate(bounds, level, *[_RELAXING] * relaxing, blocks=number)


def _signs(counts: Counts, pairs: list[Any]) -> np.ndarray:
    """What each kind of step in ``counts.pairs`` adds to the net count."""
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise MarkovError(f"edges must be a list of (from, to) pairs, not {pairs!r:.60}.")
    tails, heads = np.array([[counts.index(label) for label in pair] for pair in pairs]).T
    along, against = tails * len(counts) + heads, heads * len(counts) + tails
    if len({*along, *against}) < 2 * len(pairs):
        raise MarkovError(
            "Each edge must join two different states, and be listed once, in one direction. "
            "Steps against it are subtracted."
        )
    cells = counts.pairs[0] * len(counts) + counts.pairs[1]
    return np.isin(cells, along) * 1.0 - np.isin(cells, against)
