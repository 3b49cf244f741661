"""How much data it takes to see a current."""

import numpy as np

from markov_tools.core.errors import MarkovError
from markov_tools.core.storage import entries
from markov_tools.engines.resistors import Resistors
from markov_tools.inference.resampling import check_probability
from markov_tools.inference.verdicts import SIGNIFICANT
from markov_tools.theory.chain import ChainLike, MarkovChain, as_chain, as_process
from markov_tools.theory.continuous import ContinuousChain
from markov_tools.theory.currents import entropy_production
from markov_tools.theory.histories import HistoryChain
from markov_tools.theory.spectrum import spectrum
from markov_tools.theory.stationary import stationary

SHORTEST_USEFUL_PATH = 100.0


def steps_to_detect(chain: ChainLike, power: float = 0.8) -> float:
    """About how long a path must be for `detailed_balance_test` to find this chain's current.

    The answer is good to about a factor of two. An estimated chain has false currents too, which
    make it too small.

    Parameters
    ----------
    chain
        A chain in discrete or continuous time, or a matrix.
    power
        The wanted chance of a p-value below 0.05.

    Returns
    -------
    float
        A time in the chain's unit, to two digits, and an int if it is whole. It is ``inf`` for a
        chain in detailed balance.

    Raises
    ------
    MarkovError
        If the chain has memory, or several closed classes.

    See Also
    --------
    detailed_balance_test, entropy_production

    Examples
    --------
    >>> 4_000 < mt.steps_to_detect(mt.models.ring(3, forward=0.16, backward=0.14)) < 9_000
    True
    >>> mt.steps_to_detect(mt.models.ring(3, forward=0.15, backward=0.15))
    inf
    """
    check_probability(power, "power", 0.8)
    model = as_process(chain)
    if isinstance(model, HistoryChain):
        raise MarkovError("steps_to_detect needs a first-order chain. Simulate this one instead.")
    if entropy_production(model) == 0:
        return np.inf
    chain, step = as_chain(model), model.lag
    if isinstance(model, ContinuousChain):  # The test sees only the sequence of the jumps.
        chain, step = model.jump_chain(), -1 / (stationary(model) @ model.rates.diagonal())
    rows, columns, probabilities = entries(chain.matrix)
    flux = stationary(chain)[rows] * probabilities
    # Steps that no path will ever take would only upset the arithmetic.
    kept = flux > 1e-30
    flux = flux[kept]
    network = Resistors((rows[kept], columns[kept], flux), len(chain))
    if not len(network.tails):
        return np.inf
    # The real test must also learn the noise, and cannot see a cycle before the path has closed it.
    steps = 1.25 * _steps_with_known_noise(network, flux, power) + 8 * _time_to_explore(chain)
    time = float(f"{steps * step:.2g}")
    return int(time) if time.is_integer() else time


def _steps_with_known_noise(network: Resistors, flux: np.ndarray, power: float) -> float:
    # Over T steps the circulation is T * current, plus sqrt(T) times Gaussian noise. The noise
    # has a fixed seed, so that one chain always gets one answer.
    rng, edges = np.random.default_rng(0), len(network.tails)
    flows = np.empty((1 + int(np.clip(1e8 / edges, 60, 600)), edges))
    flows[0] = flux @ (network.along - network.against) / 2
    for some in network.batches(len(flows) - 1):
        noise = flows[1:][some]
        noise[:] = network.split(np.sqrt(network.variances) * rng.normal(size=noise.shape))[0]
    views = [(each[0, 0], each[0, 1:], each.diagonal()[1:]) for each in network.agreements(flows)]

    def evidence(steps: float) -> np.ndarray:
        """The test's sum of inverse p-values, for each draw of the noise, taken both ways."""
        total = np.zeros((2, len(flows) - 1))
        for signal, cross, noise in views:
            sizes = steps * signal + np.outer([-2, 2], np.sqrt(steps) * cross) + noise
            total += 1 / (len(flows) - np.sort(noise).searchsorted(sizes))
        return total

    threshold = np.quantile(evidence(0), 1 - SIGNIFICANT)
    steps = SHORTEST_USEFUL_PATH
    for factor in (10, 1.05):
        while steps < 1e60 and np.mean(evidence(steps * factor) > threshold) < power:
            steps *= factor
    return steps if steps < 1e60 else np.inf


def _time_to_explore(chain: MarkovChain) -> float:
    """``1 / abs(1 - lambda)`` for the slowest mode that holds a fair share of probability."""
    modes = spectrum(chain, min(len(chain), 8))
    squares = abs(modes.vectors[:, 1:]) ** 2
    widespread = (stationary(chain) @ squares) ** 2 > 0.05 * stationary(chain) @ squares**2
    return float((1 / abs(1 - modes.values[1:][widespread]).clip(1e-16)).max(initial=0))
