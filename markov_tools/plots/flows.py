"""Probability currents as arrows."""

from collections.abc import Hashable, Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from markov_tools.core.storage import Matrix, entries
from markov_tools.models.landscape import Landscape
from markov_tools.plots.canvas import axes_or_new, footnote, legend
from markov_tools.plots.landscapes import MAP_HEIGHT, MAP_WIDTH, draw_ground
from markov_tools.plots.networks import (
    CIRCLE_STATES,
    NAMED_STATES,
    Network,
    default_positions,
)
from markov_tools.plots.positions import Positions, locate
from markov_tools.plots.style import BLUE, GREY, VERMILION
from markov_tools.theory.chain import ChainLike, as_process
from markov_tools.theory.currents import between_states
from markov_tools.theory.currents import currents as net_flows

CAPTIONED_STATES = 7
MOST_ARROWS = 3000
FAINTEST = 0.05  # as a share of the largest current

# An arrow from 0 to 1: the real parts run along it, and the imaginary parts across.
_HALF_ARROW = np.array([0.05 + 0.11j, 0.5 + 0.11j, 0.45 + 0.36j])
ARROW = np.concatenate([_HALF_ARROW, [1], _HALF_ARROW[::-1].conj()])


def currents(
    chain: ChainLike,
    positions: Positions | None = None,
    significant: Iterable[tuple[Hashable, Hashable]] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each net flow of probability as an arrow, wider where it is stronger.

    Currents below 5% of the largest are left out. A chain of more than 24 states with no positions
    shows only its strongest, among at most 12 named states, and a note on the plot says so.

    Parameters
    ----------
    chain : chain or matrix
    positions : Landscape, dict or array of shape (n, 2), optional
        The ``(x, y)`` of each state. For an estimate, pass the landscape that its path came
        from. By default a landscape uses its own sites, and other states stand in a circle.
    significant : list of (from, to), optional
        The currents that stand out from noise, such as ``detailed_balance_test(path).edges``.
        They are drawn in colour, however weak, and the rest in grey.
    ax : Axes, optional

    Examples
    --------
    >>> ax = mt.plots.currents(mt.models.four_wells(drive=0.2))
    >>> ax = mt.plots.currents(mt.models.ring(), significant=[(0, 1)])
    """
    chain = as_process(chain)
    if positions is None and isinstance(chain, Landscape):
        positions = chain
    # The layout follows the steps, so it holds still when the currents change.
    steps = between_states(chain.stepwise, chain.stepwise.moves)
    return draw_flow(net_flows(chain), chain.states, steps, positions, significant, ax)


def draw_flow(
    net: Matrix,
    states: tuple[Hashable, ...],
    steps: Matrix,
    positions: Positions | None,
    significant: Iterable[tuple[Hashable, Hashable]] | None,
    ax: Axes | None,
) -> Axes:
    """Draw the positive entries of `net`. With no positions, lay the states out to suit `steps`."""
    crowded = len(states) > NAMED_STATES
    on_map = isinstance(positions, Landscape) or (crowded and positions is not None)

    source, destination, flow = entries(net * (net > 0))
    marked = _among(states, source, destination, significant or ())
    strength = flow / (flow.max(initial=0) or 1)
    wanted = np.flatnonzero(marked | (strength >= FAINTEST))
    shown = wanted[np.lexsort((flow[wanted], marked[wanted]))][-MOST_ARROWS:]
    if crowded and not on_map:
        shown = shown[len(shown) - _fitting_in_circle(source[shown], destination[shown]) :]
    source, destination, flow = source[shown], destination[shown], flow[shown]
    strength, marked = strength[shown], marked[shown]
    colours = to_rgba_array([BLUE if significant is None else GREY, VERMILION])[marked.astype(int)]

    if positions is not None and on_map:
        ax = axes_or_new(ax, MAP_HEIGHT, MAP_WIDTH)
        colours[~marked, 3] = 0.5 + 0.5 * strength[~marked]
        points = locate(states, positions)
        _arrows_on_map(ax, points, source, destination, strength, colours)
        draw_ground(ax, positions)
    else:
        ax = axes_or_new(ax)
        if positions is None and not crowded:
            positions = default_positions(len(states), *steps.nonzero())
        _arrows_between_names(ax, states, positions, source, destination, flow, strength, colours)

    if significant is not None:
        kinds = {True: (VERMILION, "stands out"), False: (GREY, "may be noise")}
        drawn = [kind for clear, kind in kinds.items() if clear in marked] or [kinds[False]]
        legend(ax, [Line2D([], [], color=c, lw=3) for c, _ in drawn], [name for _, name in drawn])
    if len(wanted) > len(shown):
        footnote(ax, f"the {len(shown):,} strongest of {len(wanted):,} currents")
    elif not len(wanted):
        footnote(ax, "no current")
    return ax


def _among(
    states: tuple[Hashable, ...],
    source: np.ndarray,
    destination: np.ndarray,
    edges: Iterable[tuple[Hashable, Hashable]],
) -> np.ndarray:
    """Tell which currents are listed in `edges`, which may name states that were trimmed."""
    place = {state: k for k, state in enumerate(states)}
    listed = [place[i] * len(states) + place[j] for i, j in edges if i in place and j in place]
    return np.isin(source * len(states) + destination, listed)


def _fitting_in_circle(source: np.ndarray, destination: np.ndarray) -> int:
    """Count the arrows, from the last back, whose states are still few enough to be named."""
    ends = np.column_stack([source, destination])[::-1].ravel()
    first_seen = np.sort(np.unique(ends, return_index=True)[1])
    return len(source) if len(first_seen) <= CIRCLE_STATES else first_seen[CIRCLE_STATES] // 2


def _arrows_on_map(
    ax: Axes,
    points: np.ndarray,
    source: np.ndarray,
    destination: np.ndarray,
    strength: np.ndarray,
    colours: np.ndarray,
) -> None:
    sites = points @ np.array([1, 1j])
    step = (sites[destination] - sites[source])[:, None]
    ax.update_datalim(points)
    if len(step):
        # Long arrows get the same heads as short ones.
        unit = np.minimum(np.abs(step), min(np.median(np.abs(step)), np.ptp(points) / 15))
        along = np.where(ARROW.real > 0.1, np.abs(step) - (1 - ARROW.real) * unit, 0.05 * unit)
        across = ARROW.imag * unit * (0.55 + 0.75 * strength[:, None])
        outline = sites[source, None] + (along + 1j * across) * np.exp(1j * np.angle(step))
        corners = np.stack([outline.real, outline.imag], axis=-1)
        ax.add_collection(PolyCollection(list(corners), facecolors=colours, linewidths=0, zorder=3))
    ax.autoscale_view()


def _arrows_between_names(
    ax: Axes,
    states: tuple[Hashable, ...],
    positions: Positions | None,
    source: np.ndarray,
    destination: np.ndarray,
    flow: np.ndarray,
    strength: np.ndarray,
    colours: np.ndarray,
) -> None:
    if positions is None:  # Make room by drawing only the states that the arrows touch.
        if not len(source):
            ax.set_axis_off()
            return
        touched, ends = np.unique([source, destination], return_inverse=True)
        states, (source, destination) = tuple(states[k] for k in touched), ends.reshape(2, -1)
        points = default_positions(len(states), source, destination)
    else:
        points = locate(states, positions)
    captions = [f"{value:.2g}" for value in flow] if len(states) <= CAPTIONED_STATES else []
    network = Network(ax, states, points, source, destination)
    network.draw(to_rgba_array([GREY]), colours, 0.8 + 3.2 * strength, captions)
