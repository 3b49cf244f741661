"""How long the paths stay in each state.

A Markov chain does not know how long it has been in a state, so it leaves an old stay as readily as
a new one. Sort the time spent in a state by the *age* of the stay, and the exits should fall evenly
over that time. A stay that was cut short adds its time but no exit, so it misleads nobody.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import scipy

from markov_tools.core.errors import MarkovError, name_some
from markov_tools.core.paths import GAP, Coded, Paths, encode
from markov_tools.core.records import gather, is_timed
from markov_tools.core.results import Result
from markov_tools.core.wording import listing
from markov_tools.inference.verdicts import SIGNIFICANT, Verdict, written

FEWEST_EXITS = 10
MOST_AGE_GROUPS = 8


@dataclass(frozen=True, eq=False, repr=False)
class DwellTimes(Result):
    """The result of `dwell_times`.

    Attributes
    ----------
    lengths, unit
        For each state's label, the length of each stay there, in the order of the paths.
    cut_start, cut_end, cut
        Masks laid out like `lengths`: the stays whose start, whose end, or either was not seen.
    means
        For each of `states`, the time there divided by the exits: the fitted chain's mean stay.
    test, pvalues
        The `Verdict` on whether all stays are a chain's, whose finding is ``"memory"``; and the
        p-value of each state alone, which is NaN where there are too few stays.
    continuous
        Whether the paths were `Jumps`.
    """

    states: tuple[Any, ...]
    unit: str
    lengths: dict[Any, np.ndarray]
    cut_start: dict[Any, np.ndarray]
    cut_end: dict[Any, np.ndarray]
    means: np.ndarray
    test: Verdict
    pvalues: np.ndarray
    continuous: bool
    notes: tuple[str, ...] = ()

    @property
    def cut(self) -> dict[Any, np.ndarray]:
        return {state: self.cut_start[state] | self.cut_end[state] for state in self.states}

    def survival(self, state: Hashable) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Some times, the share of stays that last longer, and the share in the fitted chain.

        The share is Kaplan and Meier's estimate. It leaves out the stays whose start was not seen,
        unless they are the most, as when all subjects begin in one state.
        """
        if state not in self.lengths:
            raise MarkovError(f"There is no state {state!r} among {name_some(self.states)}.")
        used = ~self.cut_start[state] | (self.cut_start[state].mean() > 0.5)
        cut = self.cut_end[state][used]
        spent = _time_at_risk(self.lengths[state][used], cut, self.continuous)
        times, place = np.unique(np.append(0, spent), return_inverse=True)
        exits = np.bincount(place[1:], ~cut)
        at_risk = np.bincount(place[1:])[::-1].cumsum()[::-1]
        rate = 1 / self.means[self.states.index(state)]
        law = np.exp(-rate * times) if self.continuous else (1 - rate) ** times
        return times, np.cumprod(1 - exits / at_risk), law

    def _heading(self) -> str:
        return f"{self.test.verdict}\nStays, with lengths in {self.unit}:"

    def _table(self) -> list[list[str]]:
        rows, cut = [["state", "stays", "cut", "mean", "longest", "p"]], self.cut
        for state, mean, pvalue in zip(self.states, self.means, self.pvalues, strict=True):
            lengths = self.lengths[state]
            sizes = f"{len(lengths):,}", f"{cut[state].sum():,}"
            p = "" if np.isnan(pvalue) else written(pvalue).removeprefix("p ").removeprefix("= ")
            rows.append([str(state), *sizes, f"{mean:.4g}", f"{lengths.max():.4g}", p])
        return rows


def dwell_times(paths: Paths, *, burn_in: int = 0) -> DwellTimes:
    """The stays in each state, and a test of whether a Markov chain could give them.

    A chain's stays are geometric, or exponential in continuous time. Other stays point to hidden
    states, to a timer, or to subjects who differ. Stays that are cut short do not mislead the test.

    Parameters
    ----------
    paths, burn_in
        As for `count`; or one `Jumps` or a list of them.

    Returns
    -------
    DwellTimes
        The stays' ``.lengths``, which are ``.cut`` by an end or a gap, and the ``.test``.

    Raises
    ------
    MarkovError
        If given `Counts` or `Visits`, which do not show the stays.

    See Also
    --------
    markov_test, select_order, estimate_hidden, plots.dwell_times

    References
    ----------
    E. L. Kaplan and P. Meier, J. Am. Stat. Assoc. 53, 457 (1958).

    Examples
    --------
    >>> stays = mt.dwell_times("aabbbabb")
    >>> stays.lengths["b"], stays.cut["b"]
    (array([3, 2]), array([False,  True]))
    >>> mt.dwell_times(mt.datasets.sleep()).test.conclusion
    'memory'
    """
    coded, durations, unit = read_sequence(paths, None, burn_in)
    coded = coded.restrict(tuple(compress(coded.states, coded.visits())))
    states, continuous = coded.states, durations is not None
    if not states:
        raise MarkovError("The paths are all gaps, so they have no stay.")
    lengths, cut_start, cut_end = _stays(coded, durations)
    means, scores = np.empty(len(states)), []
    for k, state in enumerate(states):
        spent = _time_at_risk(lengths[state], cut := cut_end[state], continuous)
        means[k] = np.inf if cut.all() else spent.sum() / np.count_nonzero(~cut)
        scores.append(_unevenness(spent, cut, continuous))
    statistics, degrees = np.transpose(scores)
    pvalues = np.where(degrees > 0, scipy.special.chdtrc(degrees, statistics), np.nan)
    test = _verdict(statistics.sum(), degrees.sum(), pvalues, states, continuous)
    notes = ("The stays are not weighted.",) * (coded.weights is not None)
    stays = lengths, cut_start, cut_end
    return DwellTimes(states, unit, *stays, means, test, pvalues, continuous, notes)


def read_sequence(
    paths: Paths, lag: int | None, burn_in: int
) -> tuple[Coded, np.ndarray | None, str]:
    """The paths, and the unit of time. `Jumps` have a sample for each stay, and its duration."""
    if not is_timed(paths):
        return encode(paths, burn_in=burn_in), None, "samples"
    spans = gather(paths)
    if not spans.of_jumps:
        raise MarkovError(
            "This needs Jumps, in which every change was seen. Visits hide what happened between "
            "them: fit those with estimate_rates, and put limits on any property with interval."
        )
    if lag not in (None, 1) or burn_in:
        raise MarkovError("lag and burn_in count samples, so they do not apply to Jumps.")
    if (spans.target == GAP).all():
        raise MarkovError("These records hold no jump.")
    cuts = np.flatnonzero(spans.target == GAP) + 1
    bounds = spans.path.searchsorted(np.arange(len(spans.records) + 1))
    codes = np.insert(spans.source, cuts, GAP)
    coded = Coded(codes, bounds + cuts.searchsorted(bounds, side="right"), spans.states)
    return coded, np.insert(spans.length, cuts, 0), spans.unit or "time units"


def _stays(coded: Coded, durations: np.ndarray | None) -> list[dict[Any, np.ndarray]]:
    """For each state: the length of each stay, and whether its start and its end were cut."""
    codes, breaks = coded.codes, np.zeros(len(coded.codes) + 1, bool)
    breaks[np.concatenate(coded.pieces())] = True
    changes = np.flatnonzero(breaks | np.diff(codes, prepend=GAP, append=GAP).astype(bool))
    state = codes[changes[:-1]] + 1  # The gaps come first, and are dropped.
    order = state.astype(np.min_scalar_type(len(coded.states))).argsort(kind="stable")
    length = np.diff(changes) if durations is None else durations[changes[:-1]]
    cut, ends = breaks[changes], np.bincount(state).cumsum()[:-1]
    return [
        dict(zip(coded.states, np.split(column[order], ends)[1:], strict=True))
        for column in (length, cut[:-1], cut[1:])
    ]


def _time_at_risk(lengths: np.ndarray, cut: np.ndarray, continuous: bool) -> np.ndarray:
    """The time in which each stay could be seen to end. No step follows a path's last sample."""
    return lengths if continuous else lengths - cut


def _unevenness(spent: np.ndarray, cut: np.ndarray, continuous: bool) -> tuple[float, int]:
    """Pearson's statistic for one state's exits among its age groups, and its degrees."""
    exits, total = np.count_nonzero(~cut), spent.sum()
    rarer = exits if continuous else min(exits, total - exits)  # Staying can be the rare event.
    if rarer < FEWEST_EXITS:
        return 0.0, 0
    ages, stays = np.unique(np.append(0, spent), return_counts=True)
    # The time spent at ages up to each of these. It grows linearly between them.
    younger = np.append(0, np.cumsum(np.diff(ages) * stays[:0:-1].cumsum()[::-1]))
    groups = min(round(rarer ** (1 / 3)), MOST_AGE_GROUPS)
    limits = np.interp(np.arange(1, groups) * total / groups, younger, ages)
    if not continuous:
        limits = np.rint(limits).clip(1)
    else:  # Tied lengths show the ticks of a coarse clock. A group must end just after a tick.
        ticks, rounding = ages[ages.searchsorted(limits)], 1e-4 * total / exits
        tied = (abs(ages - ticks[:, None]) < rounding) @ stays > 1
        limits = np.where(tied & (ticks - limits < total / exits / 4), ticks + rounding, limits)
    limits = np.unique(limits)
    limits = limits[(1 - np.interp(limits, ages, younger) / total) * rarer >= 3]
    expected = exits * np.diff(np.interp([0, *limits, np.inf], ages, younger)) / total
    seen = np.bincount(limits.searchsorted(spent[~cut]), minlength=len(expected))
    variance = expected if continuous else expected * (total - exits) / (total - 1)
    return float(((seen - expected) ** 2 / variance).sum()), len(limits)


def _verdict(
    statistic: float, degrees: float, pvalues: np.ndarray, states: tuple[Any, ...], continuous: bool
) -> Verdict:
    if not degrees:
        reason = "no state has enough stays, of enough lengths, to test their law"
        return Verdict.cannot_tell(reason, states=states)
    law, pvalue = (
        "exponential" if continuous else "geometric",
        float(scipy.special.chdtrc(degrees, statistic)),
    )
    clear = np.count_nonzero(pvalues <= SIGNIFICANT / np.isfinite(pvalues).sum())
    where = f" in {listing([states[k] for k in pvalues.argsort()[:clear]], 6)}" * bool(clear)
    return Verdict.judge(
        pvalue,
        "memory",
        f"The stays{where} are not {law} (p): the chance of leaving depends on how long a stay "
        "has lasted.",
        f"The stays fit the {law} law (p); a small departure may remain.",
        statistic=float(statistic),
        states=states,
        degrees=float(degrees),
    )
