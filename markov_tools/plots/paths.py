"""A path over time, and how the error of an estimate falls as the path grows."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError
from markov_tools.core.paths import encode
from markov_tools.core.records import Jumps, Timed, Visits
from markov_tools.plots.canvas import as_text, axes_or_new, name_ticks
from markov_tools.plots.style import BLUE, VERMILION

MOST_SAMPLES = 2000  # A longer path has many samples to a pixel.


def path(
    samples: Iterable[Any] | Timed, states: Sequence[Hashable] | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the state of one path against time. Gaps stay empty.

    A path of more than 2,000 samples is drawn as a mark for each state that occurs in each
    short stretch of time, so that a brief visit still shows.

    Parameters
    ----------
    samples : string, list, 1-D array, Series, Jumps or Visits
        One path.
    states : sequence, optional
        The states from bottom to top. By default those visited, sorted where they can be.
    ax : Axes, optional

    Examples
    --------
    >>> ax = mt.plots.path(mt.simulate(mt.models.five_states(), 40, seed=0))
    """
    timed = samples if isinstance(samples, Timed) else None
    coded = encode(samples.states if isinstance(samples, Timed) else samples, states)
    codes, bounds, states = coded.codes, coded.bounds, coded.states
    clock = np.arange(len(codes)) if timed is None else timed.times
    if isinstance(timed, Jumps):  # The last stay runs to the end.
        codes, clock = np.append(codes, codes[-1]), np.append(clock, timed.end)
    if len(bounds) > 2:
        raise MarkovError(f"These are {len(bounds) - 1:,} paths. Plot one at a time.")
    level = np.append(np.arange(len(states)), np.nan)  # A gap's code is -1.
    ax = axes_or_new(ax, height=2.6)
    if isinstance(timed, Visits):  # What happened between visits is not known.
        ax.plot(clock, level[codes], "o", color=BLUE, ms=4)
    elif len(codes) <= MOST_SAMPLES:
        marker = "o" if len(codes) <= 80 and timed is None else ""
        ax.plot(
            clock, level[codes], drawstyle="steps-post", color=BLUE, lw=1.2, marker=marker, ms=4
        )
    else:
        stretch = -(-len(codes) // 600)
        starts = range(0, len(codes), stretch)
        present = [np.flatnonzero(np.bincount(codes[t : t + stretch] + 1)) - 1 for t in starts]
        times = np.repeat(clock[::stretch], [len(found) for found in present])
        size = float(np.clip(80 / len(states), 1, 10))
        ax.plot(times, level[np.concatenate(present)], "|", color=BLUE, ms=size, mew=0.8)
    name_ticks(ax.yaxis, states)
    unit = f" ({as_text(timed.unit)})" if timed is not None and timed.unit else ""
    ax.set(xlabel=f"time{unit}", ylabel="state", ylim=(-0.5, len(states) - 0.5))
    ax.locator_params(axis="x", nbins=6, integer=timed is None)
    return ax


def error_against_length(lengths: ArrayLike, errors: ArrayLike, ax: Axes | None = None) -> Axes:
    """Plot errors against path length on log scales, with a fitted power law and its slope.

    Parameters
    ----------
    lengths : array_like
        The path lengths.
    errors : array_like
        An error for each length, or a row of them for each of several runs.
    ax : Axes, optional

    Examples
    --------
    >>> ax = mt.plots.error_against_length([100, 10_000], [0.1, 0.01])
    >>> ax.get_legend().get_texts()[1].get_text()
    'fit, slope -0.50'
    """
    lengths, errors = np.asarray(lengths, dtype=float), np.atleast_2d(np.asarray(errors, float))
    if errors.shape[1:] != lengths.shape or len(np.unique(lengths)) < 2:
        raise MarkovError("Give at least two path lengths, and one error for each in every run.")
    if not ((lengths > 0).all() and (errors > 0).all()):
        raise MarkovError("Lengths and errors must be positive to go on a log scale.")
    slope, offset = np.polyfit(np.log(lengths), np.log(errors).mean(axis=0), 1)
    ax = axes_or_new(ax)
    ax.loglog(np.tile(lengths, len(errors)), errors.ravel(), "o", color=BLUE, label="measured")
    fit = np.exp(offset) * lengths**slope
    ax.loglog(lengths, fit, "--", color=VERMILION, label=f"fit, slope {slope:.2f}")
    ax.set(xlabel="path length $T$", ylabel="largest error")
    ax.minorticks_off()
    ax.legend(loc="upper right", frameon=False)
    return ax
