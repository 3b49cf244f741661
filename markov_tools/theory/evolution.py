"""How a distribution changes with time, and how soon it forgets its start."""

from collections import deque
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError, positive_number, whole_number
from markov_tools.core.labels import is_pandas
from markov_tools.core.storage import refuse_if_large, to_dense
from markov_tools.theory.chain import SUM_TOLERANCE, ChainLike, MarkovChain, as_chain, as_process
from markov_tools.theory.continuous import (
    MOST_STATES_TO_SQUARE,
    ContinuousChain,
    stochastic_product,
    tick_counts,
)
from markov_tools.theory.graph import class_of, closed_classes, periods
from markov_tools.theory.stationary import recurrent_weights

_MOST_OPERATIONS = 1e11
Initial = ArrayLike | Mapping[Any, float] | None


def distribution(
    chain: ChainLike,
    after: float | None = None,
    start: Hashable = None,
    initial: Initial = None,
    *,
    steps: int | None = None,
    time: float | None = None,
    labelled: bool = False,
) -> np.ndarray:
    """The probability of each state at a later time: ``initial @ P**steps``.

    Parameters
    ----------
    chain
        A chain or a matrix.
    after
        How much later, where that has one meaning: the lag is 1, or time is continuous.
    start
        The label of the first state.
    initial
        Instead of `start`: a probability for each state, in order, or by label in a dict or Series.
        Whole numbers are head counts.
    steps, time
        Instead of `after`: how often the matrix is applied, or the time in the chain's unit.
    labelled
        Return a pandas Series, by state.

    Returns
    -------
    ndarray
        The probabilities or, from head counts, the mean head counts.

    Raises
    ------
    MarkovError
        If the lag is not 1 and neither `steps` nor `time` is named, or if `time` is not a whole
        number of steps.

    See Also
    --------
    stationary, mixing_time, simulate

    Examples
    --------
    >>> mt.distribution([[0.5, 0.5], [0.25, 0.75]], 2, start=0)
    array([0.375, 0.625])
    >>> census = mt.MarkovChain([[0.9, 0.1], [0.2, 0.8]], ["town", "country"], 10, "years")
    >>> mt.distribution(census, time=10, initial=[30, 70])
    array([41., 59.])
    """
    model, chain = as_process(chain), as_chain(chain)
    span = count_steps(chain, after, steps, time)
    if chain.continuous and steps is not None:
        raise MarkovError("A continuous chain takes no steps. Give time=, or use its jump_chain().")
    if not (chain.continuous or span.is_integer()):
        raise MarkovError(
            f"time={time} is not a whole number of steps of {chain.lag:g}. For the times between "
            "steps, use ContinuousChain.from_chain(chain)."
        )
    vector = initial_distribution(chain, start, initial)
    heads, n = vector.sum(), len(chain)
    # Rough costs: a call into NumPy is worth thousands of operations, and products run fastest.
    stepping = span * (chain.moves.size + 5_000)
    squaring = np.log2(span + 1) * (n**3 / 20 + 20_000)
    if stepping > _MOST_OPERATIONS:
        job = f"Taking {span:,.0f} steps in one go"
        refuse_if_large(n, MOST_STATES_TO_SQUARE, job, "Take fewer, or use stationary.")
    if stepping <= squaring or n > MOST_STATES_TO_SQUARE:
        vector = _step_by_step(chain, vector, span)
    elif isinstance(model, ContinuousChain):
        vector = vector @ model.at(span * chain.lag).matrix
    else:
        vector = by_squaring(to_dense(chain.matrix), vector, int(steps or after or span))
    return chain.result(chain.add_up(vector * (heads / vector.sum())), labelled)


def count_steps(chain: MarkovChain, bare: Any, steps: int | None, time: float | None) -> float:
    """The steps that the caller means. A bare number will do where it cannot be misread."""
    if sum(given is not None for given in (bare, steps, time)) != 1:
        raise MarkovError("Say how long in just one way: by a number, by steps= or by time=.")
    if bare is not None and chain.continuous:
        time = bare
    elif bare is not None and chain.lag != 1:
        raise MarkovError(
            f"One step of this chain takes {chain.lag:g} {chain.unit}, so {bare!r} could mean two "
            f"things. Say steps={bare!r}, or time={bare!r} for that many {chain.unit}."
        )
    if time is None:
        return float(whole_number(bare if steps is None else steps, "steps", 0))
    span = positive_number(time, "time", or_zero=True) / chain.lag
    whole = np.isclose(span, np.rint(span), 1e-12, 0)  # 0.3 / 0.1 is just under 3.
    return float(np.rint(span) if whole else span)


def _step_by_step(chain: MarkovChain, vector: np.ndarray, span: float) -> np.ndarray:
    arrivals, staying = chain.moves.T, chain.matrix.diagonal()
    if not chain.continuous:
        for _ in range(int(span)):
            vector = arrivals @ vector + staying * vector
        return vector
    mixture = np.zeros(len(vector))
    for chance in tick_counts(span):
        mixture += chance * vector
        vector = arrivals @ vector + staying * vector
    return mixture


def by_squaring(power: np.ndarray, vector: np.ndarray, steps: int) -> np.ndarray:
    """``vector @ power**steps``, in as many products as `steps` has binary digits."""
    while steps:
        if steps & 1:
            vector = vector @ power
        if steps := steps >> 1:
            power = stochastic_product(power, power)
    return vector


def initial_distribution(chain: MarkovChain, start: Hashable, initial: Any) -> np.ndarray:
    """The probabilities or head counts that the caller gave, as `start` or as `initial`."""
    if (start is None) == (initial is None):
        raise MarkovError("Give either start (a state) or initial (a probability for each state).")
    shown = chain.shown
    vector = np.zeros(len(shown))
    positions: Any = range(len(shown))
    initial = initial if start is None else {shown.states[shown.index(start)]: 1}
    if isinstance(initial, Mapping) or is_pandas(initial, "Series"):
        positions = [shown.index(label) for label, _ in initial.items()]
        initial = [value for _, value in initial.items()]
    try:
        np.add.at(vector, positions, np.asarray(initial, float).reshape(len(positions)))
    except (TypeError, ValueError):
        raise MarkovError(
            f"initial must hold a probability for each of the {len(shown)} states. "
            "To begin at one state, use start=."
        ) from None
    heads = 0 < vector.sum() < np.inf and not (vector % 1).any()
    if not (vector.min() >= 0 and (heads or abs(vector.sum() - 1) <= SUM_TOLERANCE)):
        raise MarkovError(
            "initial must have no negative entry, and must sum to 1 or hold whole head counts, but "
            f"its smallest entry is {vector.min():.9g} and its sum is {vector.sum():.9g}."
        )
    return chain.share_out(vector if heads else vector / vector.sum())


def mixing_time(chain: ChainLike, epsilon: float = 0.25) -> float:
    """The first time at which every start is within `epsilon` of stationary, in total variation.

    Parameters
    ----------
    chain
        A chain or a matrix, with at most 3,000 states. With memory, every history is a start, and
        the distance is that between distributions of histories.
    epsilon
        The distance that counts as mixed.

    Returns
    -------
    int or float
        The time, in the chain's unit.

    Raises
    ------
    MarkovError
        If the chain never mixes, since it is periodic or has several closed classes.

    See Also
    --------
    spectrum, distribution

    References
    ----------
    D. A. Levin and Y. Peres, *Markov Chains and Mixing Times*, 2nd ed., AMS (2017).

    Examples
    --------
    >>> mt.mixing_time([[0.999, 0.001], [0.002, 0.998]])
    327
    """
    model, chain = as_process(chain), as_chain(chain)
    if not (isinstance(epsilon, Real) and 1e-12 <= epsilon < 1):
        raise MarkovError(f"epsilon must be at least 1e-12 and below 1, not {epsilon!r}.")
    remedy = "spectrum(chain, 2).timescales gives the slowest timescale instead."
    refuse_if_large(len(chain), MOST_STATES_TO_SQUARE, "The mixing time", remedy)
    closed = closed_classes(chain)
    if len(closed) > 1:
        raise MarkovError(f"The chain never mixes: it has {len(closed):,} closed classes.")
    if (period := periods(chain)[class_of(chain)[closed[0][0]]]) > 1:
        raise MarkovError(
            f"The chain never mixes: it has period {period}. The lazy chain (I + P) / 2 does mix."
        )
    pi = recurrent_weights(chain)
    if isinstance(model, ContinuousChain):  # Look so often that the time is right to six digits.
        chain = model.at(chain.lag / 2**20)

    def mixed(power: np.ndarray) -> bool:
        return abs(power - pi).sum(axis=1).max() / 2 <= epsilon

    # Double the time until it is enough, then settle its binary digits from the top.
    # Digits past the 50th are below the accuracy of the matrix.
    powers = deque([(1, to_dense(chain.matrix))], maxlen=50)
    while not mixed(powers[-1][1]):
        steps, power = powers[-1]
        if steps > 1e280:
            raise MarkovError("The chain takes more than 1e280 steps to mix.")
        powers.append((2 * steps, stochastic_product(power, power)))
    powers.pop()
    too_few, reached = powers.pop() if powers else (0, np.eye(len(chain)))
    if mixed(reached):
        return 0
    for steps, power in reversed(powers):
        if not mixed(further := stochastic_product(reached, power)):
            too_few, reached = too_few + steps, further
    return (too_few + 1) * chain.lag
