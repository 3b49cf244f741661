"""Pictures of memory: how long the stays last, and how far back it pays to look."""

from collections.abc import Hashable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from markov_tools.inference.dwell import DwellTimes
from markov_tools.inference.order import CLEAR_GAIN, OrderSelection
from markov_tools.plots.canvas import as_text, axes_or_new, footnote, legend, log_scale, palette
from markov_tools.plots.style import BLUE, PALE_GREY, VERMILION

MOST_CURVES = 6


def dwell_times(
    result: DwellTimes, states: Sequence[Hashable] | None = None, ax: Axes | None = None
) -> Axes:
    """Plot the share of stays that outlast each time. A Markov chain's would follow the dashes.

    Parameters
    ----------
    result
        What `markov_tools.dwell_times` returned.
    states
        The states to draw. By default, the six that are left most often.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> ax = mt.plots.dwell_times(mt.dwell_times(mt.datasets.sleep()), ["Wake", "REM"])
    """
    ax, lines, lowest = axes_or_new(ax), [], 0.5
    if states is None:
        exits = {state: np.count_nonzero(~cut) for state, cut in result.cut_end.items()}
        busiest = sorted(exits, key=exits.__getitem__, reverse=True)[:MOST_CURVES]
        states = [state for state in result.states if state in busiest and exits[state]]
        if (more := np.count_nonzero(list(exits.values())) - len(states)) > 0:
            footnote(ax, f"and {more:,} more states")
    elif isinstance(states, str):
        states = [states]
    for state, colour in zip(states, palette(len(states)), strict=True):
        times, seen, law = result.survival(state)
        if result.continuous:
            lines += ax.step(times, seen, where="post", color=colour)
        else:  # A staircase would seem to lie above the law that its corners follow.
            lines += ax.plot(times, np.where(seen > 0, seen, np.nan), "o", ms=3.5, color=colour)
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        ax.plot(times, law, "--", color=colour, lw=1.2)
        lowest = min(lowest, seen[seen > 0].min())
    name = "exponential" if result.continuous else "geometric"
    log_scale(ax, lowest / 2, 1.2)
    ax.set_xlim(left=0)
    ax.set(xlabel=f"time ({as_text(result.unit)}); dashes show the {name} law")
    ax.set(ylabel="share of stays that last longer")
    if lines:
        legend(ax, lines, [as_text(state, 12) for state in states])
    return ax


def order_scores(result: OrderSelection, ax: Axes | None = None) -> Axes:
    """Plot how much better each order predicts than the chosen one. A bar that misses 0 is clear.

    Parameters
    ----------
    result
        What `markov_tools.select_order` returned. Order 0 would set the scale, and is left out.
    ax
        The axes to draw on. By default, those of a new figure.

    Examples
    --------
    >>> ax = mt.plots.order_scores(mt.select_order(mt.datasets.sleep()))
    """
    ax, gains = axes_or_new(ax, height=3.0), result.scores - result.scores[result.order]
    ax.axhline(0, color=PALE_GREY, lw=1)
    reach = CLEAR_GAIN * result.errors
    ax.errorbar(result.orders[1:], gains[1:], reach[1:], fmt="o-", ms=5, color=BLUE, elinewidth=1)
    chosen = ax.plot(result.order, 0, "o", ms=11, mfc="none", mew=2, color=VERMILION)
    ax.set(xlabel="order", ylabel="held-out gain (nats a step)")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    legend(ax, chosen, ["chosen"])
    return ax
