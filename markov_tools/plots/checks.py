"""Pictures of how sure we are: intervals, the two model checks and the test for a current."""

from collections.abc import Hashable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.sparse import issparse

from markov_tools.core.errors import MarkovError
from markov_tools.inference.intervals import Interval
from markov_tools.inference.lags import ChapmanKolmogorov, ImpliedTimescales
from markov_tools.inference.verdicts import Verdict
from markov_tools.plots.canvas import as_text, axes_or_new, legend, log_scale, name_ticks, palette
from markov_tools.plots.style import BLUE, GREY, PALE_GREY, VERMILION


def timescales(result: ImpliedTimescales, ax: Axes | None = None) -> Axes:
    """Plot implied timescales against the lag. In the grey region they are shorter than it.

    Parameters
    ----------
    result
        From `markov_tools.implied_timescales`.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> path = mt.simulate(mt.models.five_states(), 2_000, seed=0)
    >>> ax = mt.plots.timescales(mt.implied_timescales(path, [1, 2, 3], k=2))
    """
    ax, order, unit = axes_or_new(ax), result.lags.argsort(), as_text(result.unit, 20)
    lags, times = result.lags[order], _drawable(result.timescales[order])
    lines = []
    for k, colour in enumerate(palette(times.shape[1])):
        lines += ax.plot(lags, times[:, k], "o-", ms=4, color=colour)
        if result.low is not None and result.high is not None:
            band = _drawable(result.low[order, k]), _drawable(result.high[order, k])
            ax.fill_between(lags, *band, color=colour, alpha=0.2, lw=0)
    seen = np.append(times[np.isfinite(times)], lags[0] if np.isnan(times).all() else [])
    log_scale(ax, seen.min() / 2, seen.max() * 2)
    ax.set(xlabel=f"lag τ ({unit})", ylabel=f"implied timescale ({unit})")
    between = np.geomspace(lags[0], lags[-1], 100)
    ax.fill_between(between, seen.min() / 2, between, color=PALE_GREY, alpha=0.6, lw=0, zorder=0)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    legend(ax, lines[:8], [f"t{digit}" for digit in "₁₂₃₄₅₆₇₈"[: len(lines)]])
    return ax


def chapman_kolmogorov(result: ChapmanKolmogorov, ax: Axes | None = None) -> Axes:
    """Plot the chance of being in the same set later: observed as dots, predicted as lines.

    Parameters
    ----------
    result
        From `markov_tools.chapman_kolmogorov`.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> path = mt.simulate(mt.models.ring(), 2_000, seed=0)
    >>> ax = mt.plots.chapman_kolmogorov(mt.chapman_kolmogorov(path, 1, 5, seed=0))
    """
    ax, order = axes_or_new(ax), result.times.argsort()
    times, lines = result.times[order], []
    for a, colour in enumerate(palette(len(result.sets))):
        seen = result.observed[order, a, a]
        lines += ax.plot(times, result.predicted[order, a, a], color=colour)
        ax.vlines(times, result.low[order, a, a], result.high[order, a, a], color=colour, lw=1)
        ax.plot(times, seen, "o", ms=5, color=colour)
    ax.set_xlabel(f"time ({as_text(result.unit, 20)}); dots observed, lines predicted")
    ax.set_ylabel("chance of the same set")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    legend(ax, lines, [as_text(name, 12) for name in result.sets])
    return ax


def intervals(
    result: Interval, names: Sequence[Hashable] | None = None, ax: Axes | None = None
) -> Axes:
    """Plot each estimate as a dot on its interval. A dotted line marks an infinite limit.

    Parameters
    ----------
    result
        From `markov_tools.interval`.
    names
        A label for each entry. By default the states, or the steps between them.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> path = mt.simulate(mt.models.five_states(), 2_000, seed=0)
    >>> ax = mt.plots.intervals(mt.interval(path, mt.stationary, seed=0))
    """
    if issparse(result.value) or np.size(result.value) > 10_000:
        raise MarkovError("There are too many intervals to draw. Let the statistic return fewer.")
    value, low, high = (np.ravel(part) for part in (result.value, result.low, result.high))
    if names is None and len(axes := result.labels) == 2:
        names = [f"{start}→{end}" for start in axes[0] for end in axes[1]]
    elif names is None:
        names = axes[0] if len(axes) == 1 else range(len(value))
    if len(names) != len(value):
        raise MarkovError(f"There are {len(value)} intervals but {len(names)} names.")
    ax, places = axes_or_new(ax, height=3.0), np.arange(len(value))
    ax.vlines(places, *np.where(np.isfinite([low, high]), [low, high], value), color=BLUE)
    ax.plot(places, value, "o", color=BLUE, ms=5 if len(value) <= 50 else 2)
    unbounded = places[~(np.isfinite(low) & np.isfinite(high))]
    ax.vlines(unbounded, 0, 1, transform=ax.get_xaxis_transform(), color=GREY, ls=":", lw=1)
    what = as_text(result.unit, 20) or "estimate"
    ax.set(xlim=(-0.5, len(value) - 0.5), ylabel=f"{what}, {100 * result.level:g}% interval")
    name_ticks(ax.xaxis, names)
    return ax


def balance_test(result: Verdict, ax: Axes | None = None) -> Axes:
    """Plot the observed circulation against what random flips of the blocks give.

    Parameters
    ----------
    result
        From `markov_tools.detailed_balance_test`.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> path = mt.simulate(mt.models.ring(), 500, seed=0)
    >>> ax = mt.plots.balance_test(mt.detailed_balance_test(path, seed=0))
    """
    ax = axes_or_new(ax, height=3.0)
    ax.set(xlabel="squared circulation (noise averages 1)", ylabel="number of flips")
    if not len(result.flipped):
        ax.text(0.5, 0.5, result.conclusion, ha="center", transform=ax.transAxes)
        ax.set(xticks=[], yticks=[])
        return ax
    bars = ax.stairs(*np.histogram(result.flipped, bins=40), fill=True, color=GREY)
    line = ax.axvline(result.statistic, color=VERMILION)
    legend(ax, [bars, line], ["flipped at random", f"observed, {result.p_text}"])
    return ax


def _drawable(times: np.ndarray) -> np.ndarray:
    """A log axis has no place for 0 or infinity."""
    return np.where((times > 0) & (times < np.inf), times, np.nan)
