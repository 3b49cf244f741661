"""Maximum likelihood for the rates of given jumps, with a weight on each span of the data.

Jump ``k`` leads from ``tails[k]`` to ``heads[k]``. No weight can make a jump that was never seen,
and few events give replicates too short a tail. So each method also has *probes*, which take each
rate in turn as far as the likelihood allows.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy
from scipy.sparse import csr_array

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.paths import GAP
from markov_tools.core.records import Spans
from markov_tools.engines.climbing import Top, climb
from markov_tools.engines.snapshots import log_likelihood, share_out

MOST_STATES_FOR_UNSEEN = 30
_FEW_JUMPS = 10
_MOST_WORK = 4e6  # The number of rates, times the cube of the number of states.
_HOPELESS = 10  # A standard error that is this many times the rate.


class Fit(NamedTuple):
    """A rate for each allowed jump, and a mask of those that the data cannot fix."""

    rates: np.ndarray
    unfixed: np.ndarray
    log_likelihood: float

    def with_rate(self, k: int | np.integer, rate: float) -> "Fit":
        return self._replace(rates=np.where(np.arange(len(self.rates)) == k, rate, self.rates))


class FromJumps:
    """A rate is the number of its jumps, divided by the time spent in the state that they leave."""

    def __init__(self, spans: Spans, tails: np.ndarray, heads: np.ndarray) -> None:
        self.tails, self.heads, self.n = tails, heads, len(spans.states)
        self.source, self.length = spans.source, spans.length
        cells = spans.source * np.int64(self.n) + spans.target
        kinds = (tails * self.n + heads).searchsorted(cells)
        self.kinds = np.where(spans.target == GAP, len(tails), kinds)

    def totals(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each allowed jump, how often it was made, and for how long it was possible."""
        jumps = np.bincount(self.kinds, weights, len(self.tails) + 1)[:-1]
        return jumps, np.bincount(self.source, weights * self.length, self.n)[self.tails]

    def fit(self, weights: np.ndarray, near: Fit | None = None) -> Fit:
        jumps, times = self.totals(weights)
        rates, made = jumps / np.where(times > 0, times, 1), jumps > 0
        return Fit(rates, times == 0, float(jumps[made] @ np.log(rates[made]) - jumps.sum()))

    def probes(self, weights: np.ndarray, best: Fit, level: float) -> Iterator[Fit]:
        """Jeffreys' upper limit for each rare jump, and the rule of three for one never seen."""
        jumps, times = self.totals(weights)
        most = scipy.special.gammaincinv(jumps + 0.5, (1 + level) / 2).clip(-np.log1p(-level))
        for k in jumps.argsort()[: MOST_STATES_FOR_UNSEEN**2]:
            if jumps[k] < _FEW_JUMPS and times[k] > 0:
                yield best.with_rate(k, most[k] / times[k])

    def times_by_block(self, weights: np.ndarray, blocks: np.ndarray) -> csr_array:
        """The time that each block spends in each state."""
        return csr_array((weights * self.length, (blocks, self.source)), (blocks.max() + 1, self.n))

    def unmoved_noise(self, weights: np.ndarray, blocks: np.ndarray) -> np.ndarray:
        """Weights cannot move the rates of a state seen in one block. The gamma shapes that do."""
        jumps, times = self.totals(weights)
        squares = self.times_by_block(weights, blocks).power(2).sum(axis=0)
        crowding = squares[self.tails] / np.where(times > 0, times, 1) ** 2
        even = ((np.bincount(blocks, weights) / weights.sum()) ** 2).sum()
        return np.maximum(jumps, 1) / np.maximum(crowding - even, 1e-9)


class FromVisits:
    """No formula gives these rates, so Newton's method climbs the likelihood.

    It works on ``log(1 + rate * exposure)``, which lets a rate reach 0 or span many powers of ten.
    """

    def __init__(
        self, spans: Spans, tails: np.ndarray, heads: np.ndarray, exact: np.ndarray
    ) -> None:
        n, source, target, length = len(spans.states), spans.source, spans.target, spans.length
        if len(tails) * n**3 > _MOST_WORK:
            raise MarkovError(
                f"Visits can fit at most {int(_MOST_WORK / n**3):,} rates among {n:,} states, not "
                f"{len(tails):,}. Merge states, or list fewer with {option('allowed')}."
            )
        self.tails, self.heads, self.exact = tails, heads, exact
        self.waits = share_out(source, target, length, n)
        seen = np.bincount(source, minlength=n) + 1
        time = np.bincount(source, length, n) + length.mean()
        changes = np.bincount(source * n + target, minlength=n * n)[tails * n + heads]
        self.exposure, self.visits = time[tails], seen[tails]
        self.crude = (changes + 0.5) / self.exposure
        self.ceiling = np.log1p(1e5 / length.min() * self.exposure)

    def fit(self, weights: np.ndarray, near: Fit | None = None) -> Fit:
        tally = self.waits.tally(weights)
        if near is None:
            tops = [self._climb(tally, self.crude, 1e-6)]
            # Where waits outlast the stays, many jumps go unseen, and there can be a higher top.
            if np.bincount(self.tails, np.expm1(tops[0].point) / self.visits).max() > 1:
                tops.append(self._climb(tally, 5 * self.crude, 1e-6))
            top = max(tops, key=lambda top: top.height + 1e-3 * top.converged)
            # One more step measures the curvature at the very top, where a ridge is truly flat.
            top = self._climb(tally, self._rates(top), 1e-3) if top.converged else top
        else:
            top = self._climb(tally, near.rates, 0.1)
        if not top.converged:
            raise MarkovError(
                "The search for the rates did not converge. Merge states, or list fewer jumps "
                f"with {option('allowed')}."
            )
        jumps = np.expm1(top.point)
        # An error of less than one jump between visits is no sign of trouble, even in a rate of 0.
        vague = top.spread * (1 + jumps) > _HOPELESS * (jumps + self.visits)
        return Fit(self._rates(top), vague | (top.point > self.ceiling - 2), top.height)

    def probes(self, weights: np.ndarray, best: Fit, level: float) -> Iterator[Fit]:
        """The best fits at both ends of each rate's profile likelihood interval."""
        tally, drop = self.waits.tally(weights), scipy.special.ndtri((1 + level) / 2) ** 2 / 2
        for k in np.flatnonzero(~best.unfixed):
            for side, endless in ((-1, 0), (1, np.inf)):
                rates, bounded = self._limit(tally, best, k, side, drop)
                yield (found := best._replace(rates=rates))
                if not bounded:
                    yield found.with_rate(k, endless)

    def _limit(
        self, tally: np.ndarray, best: Fit, k: int | np.integer, side: int, drop: float
    ) -> tuple[np.ndarray, bool]:
        """Move rate `k` up or down, and refit the rest, until the log-likelihood falls by `drop`.

        Returns the rates there, and whether it ever falls so far.
        """
        rates, held = best.rates.copy(), np.arange(len(best.rates)) == k
        start = inner = np.log1p(rates[k] * self.exposure[k])

        @cache
        def excess(place: float) -> float:
            if place == start:
                return -np.sqrt(drop)
            rates[k] = np.expm1(place) / self.exposure[k]
            top = self._climb(tally, rates, 0.02, held)
            rates[:] = self._rates(top)
            return np.sqrt(max(best.log_likelihood - top.height, 0)) - np.sqrt(drop)

        edge = min(start, 1e-3) if side < 0 else self.ceiling[k] - 2
        for doublings in range(99):
            outer = start + side * min(2 ** (doublings + 1 - start / 1.5), abs(edge - start))
            if excess(outer) > 0:
                scipy.optimize.brentq(excess, inner, outer, xtol=abs(outer - inner) / 50)
                return rates, True
            if np.isclose(inner := outer, edge):
                break
        return rates, False

    def _rates(self, top: Top) -> np.ndarray:
        return np.expm1(top.point) / self.exposure

    def _climb(
        self,
        tally: np.ndarray,
        rates: np.ndarray,
        tolerance: float,
        held: np.ndarray | bool = False,
    ) -> Top:
        n, tails, heads = self.waits.n, self.tails, self.heads

        def height_and_slopes(points: np.ndarray) -> tuple[float, np.ndarray]:
            Q = np.zeros((len(points), n, n), points.dtype)
            Q[:, tails, heads] = np.expm1(points) / self.exposure
            Q[:, range(n), range(n)] = -Q.sum(axis=2)
            batches = np.array_split(Q, min(1 + Q.size // 4_000, len(Q)))  # To spare the memory.
            found = [log_likelihood(q, tally, self.waits.shortest, self.exact) for q in batches]
            height, slopes = found[0][0], np.concatenate([slopes for _, slopes in found])
            slopes = slopes[:, tails, heads] - slopes[:, tails, tails]
            return height, slopes * np.exp(points) / self.exposure

        return climb(
            height_and_slopes, np.log1p(rates * self.exposure), self.ceiling, tolerance, held
        )
