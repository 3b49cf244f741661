"""The observable representation, seen from any side."""

from functools import lru_cache
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from markov_tools.core.errors import MarkovError
from markov_tools.plots.canvas import (
    axes_or_new,
    blend,
    round_ticks,
    size_in_points,
    spot_areas,
)
from markov_tools.plots.style import GREY, PALE_GREY
from markov_tools.theory.chain import ChainLike, MarkovChain, as_chain
from markov_tools.theory.phases import Phases, phases
from markov_tools.theory.spectrum import observable_representation
from markov_tools.theory.stationary import recurrent_weights


def simplex(
    chain: ChainLike,
    dimension: int | None = None,
    azimuth: float = 20,
    elevation: float = 12,
    n: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each state at its place in the observable representation.

    A spot is larger for a likelier state, and mixes the colours of its phases. Lines join the
    phases' vertices. The chains drawn last are remembered, so turning one is quick.

    Parameters
    ----------
    chain : chain or matrix
    dimension : {1, 2, 3}, optional
        By default one fewer than the phases, or 2 if there is one phase. In one dimension, the
        vertical axis shows the stationary probability.
    azimuth, elevation : float
        The direction of view in three dimensions, in degrees: about the third axis, and above
        the plane of the first two.
    n : int, optional
        The number of phases to colour. By default, the number that `phases` finds.
    ax : Axes, optional
        Ordinary axes, also for three dimensions.

    Examples
    --------
    >>> ax = mt.plots.simplex(mt.models.four_wells(), azimuth=40)
    """
    chain = as_chain(chain)
    if dimension not in (None, 1, 2, 3):
        raise MarkovError(f"A simplex is drawn in 1, 2 or 3 dimensions, not {dimension!r}.")
    points, weights, found = _geometry(chain, dimension, n)
    pure = found.memberships > 0.998 * found.memberships.max(axis=0)
    corners = np.where(pure, weights[:, None], -1).argmax(axis=0)
    colours = blend(found.memberships)
    order = np.argsort(-weights)  # Small spots go on top of large ones.

    dimension = points.shape[1]
    ax = axes_or_new(ax, height=3.0 if dimension == 1 else 4.0, width=5.2)
    if dimension == 3:
        view = _view(azimuth, elevation)
        centred = points - (points[corners] if found.n > 3 else points).mean(axis=0)
        flat = centred @ view
        _frame_in_space(ax, view, radius=np.linalg.norm(centred, axis=1).max())
    else:
        flat = points if dimension == 2 else np.column_stack([points, weights])
        ax.set(xlabel="A₁", ylabel="A₂" if dimension == 2 else "stationary probability")
        ax.margins(0.09)
        round_ticks(ax.xaxis, ax.yaxis)
    if dimension > 1 and found.n <= 8:
        edges = [flat[list(pair)] for pair in combinations(corners, 2)]
        ax.add_collection(LineCollection(edges, colors=PALE_GREY, linewidths=1, zorder=1))
    largest = (size_in_points(ax).min() / 14) ** 2
    areas = spot_areas(weights, largest)[order]
    ax.scatter(
        flat[order, 0], flat[order, 1], s=areas, c=colours[order], alpha=0.8, linewidths=0, zorder=2
    )
    return ax


@lru_cache(maxsize=12)
def _geometry(
    chain: MarkovChain, dimension: int | None, n: int | None
) -> tuple[np.ndarray, np.ndarray, Phases]:
    found = phases(chain, n)
    if len(chain.shown) == 1:
        return np.zeros((1, 1)), np.ones(1), found
    dimension = dimension or min(found.n - 1 or 2, 3, len(chain) - 1)
    return (
        observable_representation(chain, dimension),
        chain.add_up(recurrent_weights(chain)),
        found,
    )


def _view(azimuth: float, elevation: float) -> np.ndarray:
    """Return the 3 by 2 matrix that projects space on to the page, without perspective."""
    turn, tilt = np.radians([azimuth, elevation])
    right = [np.cos(turn), np.sin(turn), 0]
    up = [-np.sin(turn) * np.sin(tilt), np.cos(turn) * np.sin(tilt), np.cos(tilt)]
    return np.column_stack([right, up])


def _frame_in_space(ax: Axes, view: np.ndarray, radius: float) -> None:
    """Fix limits that hold for every view, and show the three axes in a corner."""
    origin = radius * np.array([-0.92, -0.76])
    ax.add_collection(
        LineCollection([[origin, origin + 0.2 * radius * arm] for arm in view], colors=GREY, lw=1)
    )
    placed: list[np.ndarray] = []
    for name, arm in zip(["A₁", "A₂", "A₃"], view, strict=True):
        length = np.hypot(*arm)
        if length < 0.1:  # This axis points at the reader.
            continue
        spot = origin + radius * arm * (0.2 + 0.1 / length)
        if any(np.hypot(*(spot - other)) < 0.13 * radius for other in placed):
            spot[1] = placed[-1][1] + 0.13 * radius * (1 if spot[1] >= placed[-1][1] else -1)
        placed.append(spot)
        ax.text(spot[0], spot[1], name, ha="center", va="center", size=10, color=GREY)
    ax.set(xlim=(-1.28 * radius, 1.08 * radius), ylim=(-1.12 * radius, 1.08 * radius))
    ax.set_aspect("equal")
    ax.set_axis_off()
