"""Random paths of a known chain."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.core.records import Jumps
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.engines.short_walks import is_short, short_walk
from markov_tools.engines.walking import AliasTable, alias_table, jump, walk
from markov_tools.theory.chain import ChainLike, MarkovChain, as_process, remembered
from markov_tools.theory.continuous import ContinuousChain
from markov_tools.theory.evolution import Initial, count_steps, initial_distribution
from markov_tools.theory.graph import class_of
from markov_tools.theory.stationary import recurrent_weights

LONGEST_PATH = 2_000_000_000


def simulate(
    chain: ChainLike,
    length: float | None = None,
    start: Hashable = None,
    initial: Initial = None,
    seed: Seed = None,
    *,
    steps: int | None = None,
    time: float | None = None,
) -> Any:
    """A random path.

    Parameters
    ----------
    chain
        A chain or a matrix.
    length
        The number of samples, the first included, for a chain with a lag of 1. At most 2e9.
        For a `ContinuousChain`, the time.
    start, initial
        The first state, or its distribution. With neither, an irreducible chain starts from its
        stationary vector, and any other chain is an error.
    seed
        Anything that ``numpy.random.default_rng`` takes. With the same seed, a longer path
        continues a shorter one, except on a dense matrix of over 512 states.
    steps, time
        Instead of `length`: the number of steps after the first sample, or the time that the path
        spans, in the chain's unit. The steps of a `ContinuousChain` are its jumps, at most 2e8, and
        there are fewer if it reaches a state that it never leaves.

    Returns
    -------
    ndarray or Jumps
        The labels, one `lag` apart. For a `ContinuousChain`, every jump with its exact time.

    Raises
    ------
    MarkovError
        If the lag is not 1 and neither `steps` nor `time` is named.

    See Also
    --------
    distribution, estimate

    References
    ----------
    A. J. Walker, ACM Trans. Math. Softw. 3, 253 (1977), for the alias method.
    D. T. Gillespie, J. Phys. Chem. 81, 2340 (1977), for continuous time.

    Examples
    --------
    >>> mt.simulate({"tick": {"tock": 1}, "tock": {"tick": 1}}, 3, start="tick").tolist()
    ['tick', 'tock', 'tick']
    >>> bulb = mt.ContinuousChain([[0, 0.5], [0, 0]], ["lit", "blown"])
    >>> mt.simulate(bulb, time=100, start="lit", seed=0).states.tolist()
    ['lit', 'blown']
    """
    model, rng = as_process(chain), random_generator(seed)
    chain = model.stepwise
    if isinstance(model, ContinuousChain):
        span = count_steps(chain, length, steps, time)
        most, until = (np.inf, float(time or length or 0)) if steps is None else (span, np.inf)
        return _jumps(model, _first_state(chain, start, initial, rng), most, until, rng)
    if length is not None:
        length = whole_number(length, "length", 1)
    samples = int(count_steps(chain, length, steps, time)) + (length is None)
    if samples > LONGEST_PATH:
        raise MarkovError(
            f"A path is limited to {LONGEST_PATH:,} samples. Simulate it in parts, each starting "
            "where the last ended, and add their counts."
        )
    first, labels = _first_state(chain, start, initial, rng), _label_array(chain)
    labels = chain.copy_out(labels)
    if is_short(chain.matrix, samples):
        return labels[short_walk(chain.matrix, first, samples, rng)]
    if labels.dtype.kind == "i" and chain.shown is chain:  # Writing these at once saves a pass.
        return walk(_table(chain), first, samples, labels, rng)
    rows = np.arange(len(chain), dtype=np.int32)
    return labels[walk(_table(chain), first, samples, rows, rng)]


def _jumps(
    model: ContinuousChain, first: int, most: float, until: float, rng: np.random.Generator
) -> Jumps:
    """Gillespie's method: walk the jump chain, and stay an exponential time in each state."""
    table, stays = _jump_table(model.stepwise)
    times, states = jump(table, first, stays, most, until, rng)
    labels = _label_array(model.stepwise)
    numbered = labels.dtype.kind == "i" and np.array_equal(labels, np.arange(len(labels)))
    end = until if until < np.inf else None
    path = Jumps(times, states if numbered else labels[states], end, unit=model._unit)
    if (tick := np.spacing(times[-1])) > stays.min() / 100:
        path.notes = (f"Times are rounded to {tick:.1g}, which distorts the shortest stays.",)
    return path


def _first_state(
    chain: MarkovChain, start: Hashable, initial: Initial, rng: np.random.Generator
) -> int:
    if start is not None or initial is not None:
        below = initial_distribution(chain, start, initial).cumsum()
    elif class_of(chain).any():
        raise MarkovError(
            "The chain is not irreducible, so the start matters. Give start= or initial=."
        )
    else:
        below = recurrent_weights(chain).cumsum()
    return int(below.searchsorted(rng.random() * below[-1], side="right"))


@remembered
def _table(chain: MarkovChain) -> AliasTable:
    return alias_table(chain.matrix)


@remembered
def _jump_table(ticks: MarkovChain) -> tuple[AliasTable, np.ndarray]:
    """The jump chain's table and the mean stays, from the stepwise form of a continuous chain."""
    model = ContinuousChain(ticks.moves / ticks.lag)
    with np.errstate(divide="ignore"):
        return alias_table(model.jump_chain().matrix), 1 / abs(model.rates.diagonal())


@remembered
def _label_array(chain: MarkovChain) -> np.ndarray:
    states: tuple[Any, ...] = chain.shown.states
    kinds = set(map(type, states))
    if kinds == {int} and (largest := max(map(abs, states))) < 2**63:
        return np.array(states, np.int32 if largest < 2**31 else np.int64)
    # A string array gives every sample the room of the longest label.
    if kinds in ({float}, {bool}) or (kinds == {str} and max(map(len, states)) <= 16):
        return np.array(states)
    return np.fromiter(states, object, len(states))
