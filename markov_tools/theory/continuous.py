"""Chains in continuous time.

The *rate* ``Q[i, j]`` is the probability, per unit of time, of a jump from ``i`` to ``j``. Let a
clock tick at random, faster than any state is left, and jump at a tick with probability ``Q[i, j]``
times the mean time between ticks. That is the same process (Jensen's *uniformization*), and its
ticks are an ordinary chain, on which every call of `theory` already works.
"""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from markov_tools.core.errors import MarkovError, positive_number
from markov_tools.core.matrices import MatrixLike, read_matrix
from markov_tools.core.storage import (
    Matrix,
    diagonal_matrix,
    freeze,
    refuse_if_large,
    stored_like,
    to_dense,
)
from markov_tools.theory.chain import SUM_TOLERANCE, ChainLike, MarkovChain, Process, as_process

MOST_STATES_TO_SQUARE = 3_000


class ContinuousChain(Process):
    """A rate matrix with a label for each state. It cannot be changed once made.

    Parameters
    ----------
    rates
        ``rates[i][j]`` is the rate of jumps from ``i`` to ``j``, in any form that `MarkovChain`
        takes. Each row must sum to 0, or have 0 on the diagonal, which is then filled in.
    states
        A hashable label for each row.
    unit
        The name of the unit of time, such as ``"years"``.

    Raises
    ------
    MarkovError
        If a rate is negative or missing, or a diagonal entry does not balance its row.

    See Also
    --------
    estimate_rates, MarkovChain

    References
    ----------
    J. R. Norris, *Markov Chains*, Cambridge University Press (1997), chapters 2 and 3.

    Examples
    --------
    >>> mt.ContinuousChain([[0, 1], [2, 0]], ["shut", "open"], unit="ms")
    ContinuousChain with 2 states (time in ms)
    from \\ to  shut  open
         shut    -1     1
         open     2    -2
    """

    misfit = 0.0  # See `from_chain`.

    def __init__(
        self, rates: MatrixLike, states: Iterable[Hashable] | None = None, unit: str | None = None
    ) -> None:
        matrix, self._states, _, self.notes = read_matrix(rates, states, "rates")
        given = matrix.diagonal()
        jumps = matrix - diagonal_matrix(given, like=matrix)
        exits = jumps.sum(axis=1)
        if (wrong := (given != 0) & (abs(given + exits) > 10 * SUM_TOLERANCE * exits)).any():
            raise MarkovError(
                f"Row {self._states[wrong.argmax()]!r} sums to {(given + exits)[wrong][0]:.9g}, "
                "not 0. Put 0 on the diagonal to have it filled in. If these are the "
                "probabilities of one step, use ContinuousChain.from_chain."
            )
        self._matrix = freeze(jumps - diagonal_matrix(exits, like=jumps))
        self._unit = unit or "time units"

    @staticmethod
    def from_chain(chain: ChainLike) -> "ContinuousChain":
        """The rates behind a step matrix, so that a yearly matrix gives a monthly one.

        Parameters
        ----------
        chain
            A chain or a matrix, with at most 100 states. The rates are per unit of its time.

        Returns
        -------
        ContinuousChain
            Its ``.at(chain.lag)`` is the chain, to 1e-9, if such rates are found. If not, it is the
            nearest found in least squares, ``.misfit`` is the largest error in a probability, and
            ``.notes`` says so.

        References
        ----------
        R. B. Israel, J. S. Rosenthal and J. Z. Wei, Math. Finance 11, 245 (2001).

        Examples
        --------
        >>> yearly = mt.MarkovChain([[0.9, 0.1], [0, 1]], ["sound", "broken"], 12, "months")
        >>> mt.ContinuousChain.from_chain(yearly).at(1).matrix.round(5)
        array([[0.99126, 0.00874],
               [0.     , 1.     ]])
        """
        from markov_tools.engines import embedding  # SciPy's optimizers are slow to import.

        if not isinstance(chain := as_process(chain), MarkovChain):
            raise MarkovError("from_chain needs a chain of order 1 that moves in steps.")
        refuse_if_large(len(chain), 100, "Finding rates", "Merge states with coarse_grain.")
        P = to_dense(chain.matrix)
        rates, solutions, certain = embedding.embed(P)
        found = ContinuousChain(rates / chain.lag, chain.states, chain.unit)
        if solutions > 1:
            found.notes = ("Other rates give the same matrix. These go round cycles the least.",)
        elif not solutions:
            found.misfit = embedding.misfit(rates, P)
            found.notes = (
                f"No rates {'' if certain else 'were found that '}give this matrix exactly. These "
                f"are the nearest found, and miss a probability by up to {found.misfit:.2g}.",
            )
        if np.linalg.eigvals(rates).real.min() < -20 or (found.misfit and np.linalg.det(P) <= 0):
            found.notes += (
                "The matrix does not fix the fastest rates: larger ones may do as well.",
            )
        return found

    @property
    def rates(self) -> Any:
        """The read-only rate matrix, dense or sparse. Its rows sum to 0."""
        return self.matrix

    def at(self, time: float) -> MarkovChain:
        """The chain that is seen by looking once in each `time`: ``exp(time * rates)``.

        The limit is 3,000 states.
        """
        ticks = positive_number(time, "time") / self.stepwise.lag
        remedy = "Use distribution(chain, time=...) for one start."
        refuse_if_large(len(self), MOST_STATES_TO_SQUARE, "The matrix at a time", remedy)
        # A short time needs few ticks. Squaring then doubles it. Nothing is ever subtracted.
        doublings = max(0, int(np.ceil(np.log2(ticks))) + 4)
        tick, power = to_dense(self.stepwise.matrix), np.zeros((len(self), len(self)))
        for chance in tick_counts(ticks / 2.0**doublings)[::-1]:
            power = power @ tick + chance * np.eye(len(self))
        for _ in range(doublings):
            power = stochastic_product(power, power)
        return MarkovChain(power, self.states, time, self._unit)

    def timed(self, dt: float, unit: str) -> "ContinuousChain":
        """The same chain with its times in `unit`, `dt` of which make its present one."""
        rates = self.stepwise.moves / (self.stepwise.lag * positive_number(dt, "dt"))
        chain = ContinuousChain(stored_like(rates, self._matrix), self.states, unit)
        chain.notes, chain.misfit = self.notes, self.misfit
        return chain

    def jump_chain(self) -> MarkovChain:
        """The chain of the states in the order of their visits, whatever the stays' lengths."""
        exits = -self._matrix.diagonal()
        return MarkovChain(self._stepping(np.where(exits > 0, exits, 1)), self.states, 1, "jumps")

    @cached_property
    def stepwise(self) -> MarkovChain:
        # Dividing by a power of two changes no digit. Half the ticks or more change nothing.
        clock = 2.0 ** (np.frexp(-self._matrix.diagonal().min())[1] + 1)
        steps = self._stepping(np.full(len(self), clock))
        ticks = MarkovChain(steps, self.states, 1 / clock, self._unit)
        ticks.continuous = True
        return ticks

    def _stepping(self, clocks: np.ndarray) -> Matrix:
        """The step matrix, if each state has a clock that ticks at this rate."""
        steps = self._matrix.copy()
        if isinstance(steps, np.ndarray):
            steps /= clocks[:, None]
        else:
            steps.data /= clocks.repeat(np.diff(steps.indptr))
        return steps + diagonal_matrix(np.ones(len(self)), like=steps)

    def _heading(self) -> str:
        unit = f" (time in {self._unit})" * (self._unit != "time units")
        return f"{type(self).__name__} with {len(self):,} state{'s' * (len(self) > 1)}{unit}"


def tick_counts(mean: float) -> np.ndarray:
    """The Poisson probabilities of 0, 1, 2, ... ticks, until the rest is far below rounding."""
    ticks = np.arange(int(mean + 12 * np.sqrt(mean) + 14))
    chances = np.exp(scipy.special.xlogy(ticks, mean) - mean - scipy.special.gammaln(ticks + 1))
    return chances / chances.sum()


def stochastic_product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The product of two transition matrices, with rows that still sum to 1."""
    product = first @ second
    product /= product.sum(axis=1, keepdims=True)  # Or rounding doubles with every squaring.
    return product
