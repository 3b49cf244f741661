"""First passage: how long until the chain reaches a set, and whether it does."""

from collections.abc import Hashable, Iterable

import numpy as np

from markov_tools.core.errors import MarkovError, name_some
from markov_tools.core.storage import Matrix
from markov_tools.engines.graph import leads_to
from markov_tools.engines.solving import mean_total
from markov_tools.theory.chain import ChainLike, MarkovChain, as_chain
from markov_tools.theory.graph import class_of


def hitting_times(
    chain: ChainLike, targets: Iterable[Hashable], *, labelled: bool = False
) -> np.ndarray:
    """The mean time to reach any of `targets`, from each state.

    Parameters
    ----------
    chain
        A chain or a matrix.
    targets
        The labels of the states to reach.
    labelled
        Return a pandas Series, by state.

    Returns
    -------
    ndarray
        Times in the chain's unit: 0 on the targets, and ``inf`` where arrival is not certain.

    Raises
    ------
    MarkovError
        If there is no target, or a time is too long for floating point.

    See Also
    --------
    hitting_probabilities, passage_time

    Examples
    --------
    >>> mt.hitting_times([[1, 0, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]], [0])
    array([0., 4., 6.])
    """
    chain = as_chain(chain)
    times = times_to(chain, some_rows(chain, targets, "targets"))
    return chain.result(chain.average(times), labelled)


def hitting_probabilities(
    chain: ChainLike,
    targets: Iterable[Hashable],
    avoid: Iterable[Hashable] = (),
    *,
    labelled: bool = False,
) -> np.ndarray:
    """The chance of reaching any of `targets` before any of `avoid`, from each state.

    With nothing to avoid this is the probability of absorption; otherwise it is the committor.

    Parameters
    ----------
    chain
        A chain or a matrix.
    targets, avoid
        The labels of the states to reach, and of those not to reach first.
    labelled
        Return a pandas Series, by state.

    Returns
    -------
    ndarray
        A probability for each state: 1 on the targets, and 0 on the avoided states.

    Raises
    ------
    MarkovError
        If there is no target, or a state is in both sets.

    See Also
    --------
    hitting_times, reactive_flux

    Examples
    --------
    >>> mt.hitting_probabilities([[0.5, 0.5, 0], [0.25, 0, 0.75], [0, 1, 0]], [2], avoid=[0])
    array([0.  , 0.75, 1.  ])
    """
    chain = as_chain(chain)
    won, lost = some_rows(chain, targets, "targets"), chain.rows_of(avoid)
    if (won & lost).any():
        both = name_some(chain.labels_at(np.flatnonzero(won & lost)))
        raise MarkovError(f"A state cannot be both a target and avoided, but {both} is.")
    return chain.result(chain.average(chances_of(chain.moves, won, lost)), labelled)


def some_rows(chain: MarkovChain, labels: Iterable[Hashable], name: str) -> np.ndarray:
    """A mask of the rows of these states, of which there must be one at least."""
    if not (chosen := chain.rows_of(labels)).any():
        raise MarkovError(f"{name} is empty. Name at least one state.")
    return chosen


def times_to(chain: MarkovChain, arrived: np.ndarray) -> np.ndarray:
    """First-step analysis: each step before arrival adds one lag to the time."""
    may_fail = np.zeros(len(chain), bool)
    if class_of(chain).any():  # Within one class, arrival is certain.
        may_fail = leads_to(chain.moves, ~leads_to(chain.moves, arrived), through=~arrived)
    times = mean_total(chain.moves, ~(arrived | may_fail), np.ones(len(chain))) * chain.lag
    times[may_fail] = np.inf
    return times


def chances_of(moves: Matrix, won: np.ndarray, lost: np.ndarray) -> np.ndarray:
    """First-step analysis: each step before the outcome adds its own chance of winning."""
    undecided = leads_to(moves, won, through=~lost) & ~won
    chances = mean_total(moves, undecided, moves.dot(won))
    chances[won] = 1
    return np.minimum(chances, 1)
