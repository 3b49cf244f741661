"""Chains small enough to check by hand."""

import numpy as np

from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.theory.chain import MarkovChain

MOST_STATES = 10_000  # These matrices are dense, and this one takes 800 MB.


def five_states() -> MarkovChain:
    """Return the five-state chain of the mineti.dev article "Markov chains", with states 1 to 5.

    Returns
    -------
    MarkovChain

    Examples
    --------
    >>> (425 * mt.stationary(mt.models.five_states())).round()
    array([113., 114., 114.,  66.,  18.])
    """
    matrix = [
        [0.4, 0.6, 0.0, 0.0, 0.0],
        [0.0, 0.0, 0.9, 0.0, 0.1],
        [0.4, 0.0, 0.1, 0.5, 0.0],
        [0.2, 0.7, 0.0, 0.0, 0.1],
        [0.5, 0.0, 0.0, 0.5, 0.0],
    ]
    return MarkovChain(matrix, states=range(1, 6))


def random_chain(n: int = 25, seed: Seed = None) -> MarkovChain:
    """Draw a chain by Schulman's recipe: uniform entries, a zero diagonal, rows scaled to 1.

    Parameters
    ----------
    n : int
        The number of states, from 2 to 10,000. They are labelled 0 to ``n - 1``.
    seed : optional
        Anything that `numpy.random.default_rng` takes.

    Returns
    -------
    MarkovChain

    Examples
    --------
    >>> mt.models.random_chain(3, seed=0).matrix.diagonal()
    array([0., 0., 0.])
    """
    n = whole_number(n, "n", least=2, most=MOST_STATES)
    # Entries in (0, 1] are never zero, so the chain is irreducible at the first try.
    weights = 1 - random_generator(seed).random((n, n))
    np.fill_diagonal(weights, 0)
    return MarkovChain(weights / weights.sum(axis=1, keepdims=True))


def ring(n: int = 3, forward: float = 0.2, backward: float = 0.1) -> MarkovChain:
    """Return a walk round a ring of states 0 to ``n - 1``.

    Parameters
    ----------
    n : int
        The number of states, from 3 to 10,000.
    forward, backward : float
        The probabilities of a step from ``i`` to ``i + 1`` and to ``i - 1``. Otherwise the
        walker stays put. The ring carries a current unless the two are equal.

    Returns
    -------
    MarkovChain

    Examples
    --------
    >>> mt.models.ring(3, forward=0.2, backward=0.1).matrix
    array([[0.7, 0.2, 0.1],
           [0.1, 0.7, 0.2],
           [0.2, 0.1, 0.7]])
    """
    n = whole_number(n, "n", least=3, most=MOST_STATES)
    stay = 1 - (forward + backward)
    if not (forward >= 0 and backward >= 0 and stay > -1e-12):
        raise MarkovError(
            f"forward={forward} and backward={backward} must be probabilities "
            "that add up to at most 1."
        )
    matrix = np.zeros((n, n))
    here = np.arange(n)
    matrix[here, here] = stay if stay > 1e-12 else 0  # Rounding must not spoil a period.
    matrix[here, (here + 1) % n] = forward
    matrix[here, (here - 1) % n] = backward
    return MarkovChain(matrix)
