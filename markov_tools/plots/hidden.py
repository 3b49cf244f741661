"""A recording, with the hidden states that a model reads in it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.core.paths import Paths
from markov_tools.inference.hidden import HiddenModel
from markov_tools.inference.hidden_samples import as_paths, measurements
from markov_tools.plots.canvas import axes_or_new, legend
from markov_tools.plots.paths import path
from markov_tools.plots.style import COLOURS, GREY


def decoded(model: HiddenModel, samples: Paths, column: int = 0, ax: Axes | None = None) -> Axes:
    """Plot one path, above a coloured band that shows its most likely hidden states.

    Measurements also get a line at the mean of the decoded state.

    Parameters
    ----------
    model
        From `estimate_hidden`.
    samples
        One path. Pass a slice of a long one to see the detail.
    column
        Which measurement to draw, if each sample has several.
    ax

    Examples
    --------
    >>> current = mt.datasets.ion_channel()
    >>> ax = mt.plots.decoded(mt.estimate_hidden(current, 3, seed=0), current[:1500])
    """
    if not isinstance(model, HiddenModel):
        raise MarkovError("Pass the model from estimate_hidden first, and then one path.")
    if len(several := as_paths(samples)) > 1:
        raise MarkovError(f"These are {len(several):,} paths. Plot one at a time.")
    (states,) = model.decode(several)
    ax = axes_or_new(ax, height=3.0)
    changes = np.flatnonzero(np.diff(states)) + 1
    starts, stops = np.append(0, changes), np.append(changes, len(states))
    levels = None
    if hasattr(model, "labels"):
        path(several[0], model.labels, ax).set_ylabel("label")
        ax.lines[-1].set_color(GREY)
    else:
        means = model.means.reshape(len(model), -1)
        if whole_number(column, "column", 0) >= means.shape[1]:
            raise MarkovError(f"column must be less than {means.shape[1]}, not {column}.")
        ax.plot(measurements(several)[0][:, column], color=GREY, lw=0.6)
        ax.set(xlabel="time", ylabel="measurement")
        levels = means[:, column]
    low, high = ax.get_ylim()
    band = (low - 0.08 * (high - low), 0.07 * (high - low))
    colours = [COLOURS[state % len(COLOURS)] for state in model.states]
    for state, colour in enumerate(colours):
        begin, end = starts[states[starts] == state], stops[states[starts] == state]
        ax.broken_barh(list(zip(begin, end - begin, strict=True)), band, color=colour, lw=0)
        if levels is not None:
            ax.hlines(np.full(len(begin), levels[state]), begin, end, colour, lw=2.2, zorder=3)
    ax.set(xlim=(0, len(states)), ylim=(band[0], high))
    if len(model) <= len(COLOURS):
        legend(ax, [Patch(color=colour) for colour in colours], model.states)
        ax.get_legend().set_title("hidden state")  # type: ignore[union-attr]
    return ax
