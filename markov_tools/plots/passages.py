"""Passages from one set of states to another: their routes and their times."""

from collections.abc import Hashable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.sparse import csr_array, dok_array

from markov_tools.core.errors import MarkovError
from markov_tools.core.storage import refuse_if_large, to_dense
from markov_tools.plots.canvas import as_text, axes_or_new, footnote, legend, round_ticks
from markov_tools.plots.diagrams import diagram
from markov_tools.plots.flows import draw_flow
from markov_tools.plots.fonts import fonts_for
from markov_tools.plots.positions import Positions, locate
from markov_tools.plots.style import BLUE, GREEN, GREY, VERMILION
from markov_tools.theory import pathways
from markov_tools.theory.chain import ChainLike, as_chain
from markov_tools.theory.coarse import Coarse
from markov_tools.theory.continuous import MOST_STATES_TO_SQUARE, ContinuousChain
from markov_tools.theory.evolution import by_squaring
from markov_tools.theory.pathways import ReactiveFlux
from markov_tools.theory.stationary import recurrent_weights

MOST_LINKS_A_STATE = 4  # A lattice with diagonal steps has no more.
MOST_PATHWAYS = 20


def reactive_flux(
    flux: ReactiveFlux, positions: Positions | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the net reactive flow as arrows. On a map, mark the two sets and the strongest pathway.

    Where states on a map have many links each, only the twenty strongest pathways are drawn.

    Parameters
    ----------
    flux : ReactiveFlux
        What `markov_tools.reactive_flux` returned.
    positions : Landscape, dict or array of shape (n, 2), optional
        As for `currents`.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = mt.plots.reactive_flux(mt.reactive_flux(mt.models.ring(5), [0], [2]))
    """
    if not isinstance(flux, ReactiveFlux):
        raise MarkovError("This draws the result of mt.reactive_flux(chain, source, target).")
    net, n = flux.net, len(flux.states)
    if tangled := positions is not None and (net > 0).sum() > max(MOST_LINKS_A_STATE * n, 100):
        net, row = dok_array((n, n)), {state: k for k, state in enumerate(flux.states)}
        for route, flow in flux.pathways(MOST_PATHWAYS):
            for start, end in pairwise(route):
                net[row[start], row[end]] += flow
        net = csr_array(net)
    ax = draw_flow(net, flux.states, net, positions, None, ax)
    if tangled:
        share = sum(flow for _, flow in flux.pathways(MOST_PATHWAYS)) / flux.total
        footnote(ax, f"the strongest pathways, with {share:.0%} of the flow")
    if positions is not None and ax.axison:
        place = dict(zip(flux.states, locate(flux.states, positions), strict=True))

        def spots(labels: Iterable[Hashable]) -> np.ndarray:
            return np.transpose([place[label] for label in labels])

        few = len(flux.source) + len(flux.target) <= 20
        marked: dict[str, Any] = (
            {"ms": 9, "mec": "white", "zorder": 6} if few else {"ms": 5, "zorder": 4}
        )
        marks = ax.plot(*spots(flux.source), "s", color=GREEN, **marked)
        marks += ax.plot(*spots(flux.target), "o", color=VERMILION, **marked)
        marks += ax.plot(*spots(flux.pathways(1)[0][0]), color="black", lw=1.2, zorder=5)
        legend(ax, marks, ["source", "target", "strongest"])
    else:
        ends = [", ".join(map(as_text, labels[:3])) for labels in (flux.source, flux.target)]
        ax.set_title("from {} to {}".format(*ends), family=fonts_for(ends))
    return ax


def coarse_grain(coarse: Coarse, ax: Axes | None = None) -> Axes:
    """Draw the chain between phases, with the weight of each phase in its name.

    An arrow carries the chance of that move per unit of time. One below a thousandth of the
    likeliest move from its phase is left out.

    Parameters
    ----------
    coarse : MarkovChain or ContinuousChain
        What `markov_tools.coarse_grain` returned.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = mt.plots.coarse_grain(mt.coarse_grain(mt.models.four_wells()))
    """
    if not isinstance(coarse, Coarse):
        raise MarkovError("This draws the result of mt.coarse_grain(chain, phases).")
    weights = recurrent_weights(chain := coarse.stepwise)
    names = [f"{name}: {weight:.0%}" for name, weight in zip(coarse.states, weights, strict=True)]
    moves = to_dense(chain.moves) / chain.lag
    ax = diagram(ContinuousChain(moves * (moves > 1e-3 * moves.max(axis=1)[:, None]), names), ax)
    ax.set_title(f"rates, with time in {as_text(chain.unit)}")
    return ax


def passage_time(
    chain: ChainLike, source: Iterable[Hashable], target: Iterable[Hashable], ax: Axes | None = None
) -> Axes:
    """Plot the chance of not having arrived yet, beside the exponential with the same mean.

    Where the two agree, one rate describes the passage.

    Parameters
    ----------
    chain, source, target
        As for `markov_tools.passage_time`. The limit is 3,000 states.
    ax : Axes, optional

    Returns
    -------
    Axes

    Examples
    --------
    >>> ax = mt.plots.passage_time(mt.models.ring(5), [0], [2])
    """
    chain = as_chain(chain)
    starts, goals = pathways.two_sets(chain, source, target)
    start = pathways.local_equilibrium(chain, starts)
    if not np.isfinite(mean := pathways.mean_times(chain, [start], goals)[0]):
        raise MarkovError("Arrival is not certain, so there is no mean time to draw.")
    refuse_if_large(len(chain), MOST_STATES_TO_SQUARE, "This plot", "Coarse-grain the chain first.")
    stopped = to_dense(chain.moves) * ~goals[:, None]
    if chain.continuous:
        leap = ContinuousChain(stopped / chain.lag).at(stride := mean / 20).matrix
    else:
        steps = int(np.ceil(mean / chain.lag / 20))
        stopped += np.diag(np.maximum(1 - stopped.sum(axis=1), 0))
        leap, stride = by_squaring(stopped, np.eye(len(chain)), steps), steps * chain.lag
    times, waiting = np.arange(0, 4 * mean + stride, stride), []
    for _ in times:
        waiting.append(start[~goals].sum())
        start = start @ leap
    ax = axes_or_new(ax, height=3.2)
    curves = ax.plot(times, waiting, color=BLUE)
    curves += ax.plot(times, np.exp(-times / mean), "--", color=VERMILION)
    curves.append(ax.axvline(mean, color=GREY, lw=1))
    ax.set(xlabel=f"time ({as_text(chain.unit)})", ylabel="chance of not having arrived")
    ax.set(xlim=(0, times[-1]), ylim=(0, 1.02))
    round_ticks(ax.xaxis)
    legend(ax, curves, ["chain", "exponential", f"mean {mean:.4g}"])
    return ax
