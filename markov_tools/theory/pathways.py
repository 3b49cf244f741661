"""From one set of states to another: how long it takes, how often, and by which routes.

A *reactive* stretch of a path runs from its last visit to the *source* to its next arrival in the
*target*. Transition path theory describes all such stretches of a stationary path.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from markov_tools.core.errors import MarkovError, name_some, whole_number
from markov_tools.core.results import Result
from markov_tools.core.storage import Matrix, stored_like, submatrix
from markov_tools.engines.flows import forward_part, net_flow, routes
from markov_tools.engines.graph import class_numbers, leads_to
from markov_tools.engines.solving import long_run_visits
from markov_tools.theory.chain import ChainLike, MarkovChain, as_chain
from markov_tools.theory.currents import between_states, stationary_flux
from markov_tools.theory.hitting import chances_of, some_rows, times_to
from markov_tools.theory.stationary import recurrent_weights


def passage_time(chain: ChainLike, source: Iterable[Hashable], target: Iterable[Hashable]) -> float:
    """The mean time from one set of states to another, starting in local equilibrium.

    Parameters
    ----------
    chain
        A chain or a matrix.
    source, target
        Lists of labels, such as two of ``phases(chain).members``. The start is drawn from the
        stationary vector within `source`. If the chain leaves `source` for good, it is drawn from
        the equilibrium that would hold if those exits were shut.

    Returns
    -------
    float
        The time, in the chain's unit; ``inf`` if arrival is possible but not certain.

    Raises
    ------
    MarkovError
        If a set is empty, if the sets overlap, or if the target cannot be reached.

    See Also
    --------
    hitting_times, reactive_flux, coarse_grain

    Examples
    --------
    >>> mt.passage_time([[0.75, 0.25], [0.5, 0.5]], [0], [1])
    4.0
    """
    chain = as_chain(chain)
    starts, goals = two_sets(chain, source, target)
    return mean_times(chain, [local_equilibrium(chain, starts)], goals)[0]


def local_equilibrium(chain: MarkovChain, inside: np.ndarray) -> np.ndarray:
    """The distribution of a chain that has been within the mask `inside` for long."""
    weights = recurrent_weights(chain) * inside
    if not weights.any():
        # The histories with which paths start never recur, so the work is done on the states.
        shares = chain.share_out(np.ones(len(chain.shown)))
        moves = between_states(chain, _scaled(chain.moves, shares, 1, chain.moves))
        weights = chain.add_up(inside.astype(float))
        within = submatrix(moves, kept := np.flatnonzero(weights))
        if class_numbers(within).any():
            raise MarkovError(
                f"{_named(chain, inside)} has no equilibrium: the chain leaves it for good, and "
                "its states do not all lead to each other. Use hitting_times."
            )
        weights[kept] = long_run_visits(within) if len(kept) > 1 else 1
        weights = chain.share_out(weights)
    return weights / weights.sum()


def mean_times(chain: MarkovChain, starts: list[np.ndarray], goals: np.ndarray) -> list[float]:
    """The mean time to the mask `goals`, from each of the distributions `starts`."""
    times = times_to(chain, goals)
    return [float(start[start > 0] @ times[start > 0]) for start in starts]


@dataclass(frozen=True, eq=False, repr=False)
class ReactiveFlux(Result):
    """The reactive stretches of a stationary path. Flows and rates are per `unit` of time.

    Attributes
    ----------
    forward
        For each state, the chance of reaching the target before the source.
    backward
        For each state, the chance that the path was in the source more lately than in the target.
    net
        ``net[i, j]`` is the reactive flow from ``i`` to ``j``, less its reverse, or 0 if that is
        negative. It is dense or sparse as the chain is.
    total
        How often a reactive stretch begins.
    rate
        The same, per unit of the time for which the source was the last of the two sets visited.
    states, source, target
        The labels of all the states, and of the two sets.
    """

    forward: np.ndarray
    backward: np.ndarray
    net: Any
    total: float
    rate: float
    states: tuple[Hashable, ...]
    source: tuple[Hashable, ...]
    target: tuple[Hashable, ...]
    unit: str
    notes: tuple[str, ...] = ()

    def pathways(self, most: int = 100) -> list[tuple[tuple[Hashable, ...], float]]:
        """The `most` strongest routes, as ``(labels, flow)`` pairs with the strongest first.

        Each is the route with the widest bottleneck in the flow that the earlier ones leave. The
        flows of all routes add up to `total`; on a large chain the first hundred may not.
        """
        sets = set(self.source), set(self.target)
        ends = [np.array([label in each for label in self.states]) for each in sets]
        found = islice(routes(self.net, *ends), whole_number(most, "most", 1))
        return [(tuple(self.states[k] for k in route.tolist()), flow) for route, flow in found]

    def _heading(self) -> str:
        return (
            f"Reactive flux from {name_some(self.source, 3)} to {name_some(self.target, 3)}\n"
            f"Total {self.total:.4g} and rate {self.rate:.4g}, with time in {self.unit}"
        )

    def _table(self) -> list[list[str]]:
        rows = [["strongest pathways", "share"]]
        for route, flow in self.pathways(5):
            stops = (
                route
                if len(route) < 6
                else (route[0], "...", route[len(route) // 2], "...", route[-1])
            )
            rows.append([" > ".join(map(str, stops)), f"{flow / self.total:.1%}"])
        return rows


def reactive_flux(
    chain: ChainLike, source: Iterable[Hashable], target: Iterable[Hashable]
) -> ReactiveFlux:
    """How often, and by which routes, the chain passes from `source` to `target`.

    The chain need not be reversible.

    Parameters
    ----------
    chain
        A chain or a matrix.
    source, target
        Lists of labels.

    Returns
    -------
    ReactiveFlux
        The committors, the net flow, its total and the rate. ``.pathways()`` lists the routes.

    Raises
    ------
    MarkovError
        If a set is empty, if the sets overlap, or if the chain does not keep passing between them.

    See Also
    --------
    hitting_probabilities, passage_time

    References
    ----------
    P. Metzner, C. Schütte and E. Vanden-Eijnden, Multiscale Model. Simul. 7, 1192 (2009).

    Examples
    --------
    >>> P = [[0.5, 0.3, 0.2, 0], [0.2, 0.4, 0.1, 0.3], [0.1, 0.2, 0.5, 0.2], [0.1, 0.1, 0.2, 0.6]]
    >>> mt.reactive_flux(P, [0], [3])
    Reactive flux from {0} to {3}
    Total 0.0641 and rate 0.1403, with time in steps
    strongest pathways  share
             0 > 1 > 3  58.6%
             0 > 2 > 3  34.5%
         0 > 2 > 1 > 3   6.9%
    """
    chain = as_chain(chain)
    starts, goals = two_sets(chain, source, target)
    flux, pi = stationary_flux(chain), recurrent_weights(chain)
    if not pi[starts].any():
        raise MarkovError(
            f"The chain leaves {_named(chain, starts)} for good, so no flux from it lasts. "
            "Use hitting_probabilities and passage_time."
        )
    forward = chances_of(chain.moves, goals, starts)
    # Played backwards, the chain moves along each flux the other way.
    backward = chances_of(_scaled(flux.T, chain.lag / pi.clip(1e-300), 1, flux), starts, goals)
    reactive = _scaled(flux, backward, forward, flux)
    total = float(reactive.sum(axis=1)[starts].sum())
    net = stored_like(forward_part(net_flow(between_states(chain, reactive))), chain.shown.matrix)
    return ReactiveFlux(
        chain.average(forward),
        chain.average(backward),
        net,
        total,
        total / float(pi @ backward),
        chain.shown.states,
        chain.labels_at(np.flatnonzero(starts)),
        chain.labels_at(np.flatnonzero(goals)),
        chain.unit,
    )


def _scaled(matrix: Matrix, rows: np.ndarray, columns: np.ndarray | int, like: Matrix) -> Matrix:
    return stored_like(matrix * rows[:, None] * columns, like)


def two_sets(
    chain: MarkovChain, source: Iterable[Hashable], target: Iterable[Hashable]
) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the rows of the two sets, if a passage between them is possible."""
    starts, goals = some_rows(chain, source, "source"), some_rows(chain, target, "target")
    if (starts & goals).any():
        both = _named(chain, starts & goals)
        raise MarkovError(f"A state cannot be in both source and target, but {both} is.")
    if not leads_to(chain.moves, goals)[starts].any():
        raise MarkovError(
            f"The target {_named(chain, goals)} cannot be reached from {_named(chain, starts)}."
        )
    return starts, goals


def _named(chain: MarkovChain, rows: np.ndarray) -> str:
    return name_some(chain.labels_at(np.flatnonzero(rows)))
