"""Rate matrices estimated from jumps, or from visits at uneven times."""

from collections.abc import Hashable, Iterable
from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.storage import MOST_DENSE_STATES, Matrix, assemble, diagonal_matrix, freeze
from markov_tools.core.wording import listing
from markov_tools.engines.bootstrap import has_odd_block, stretched
from markov_tools.inference.rates_fitting import Fit, FromJumps
from markov_tools.inference.rates_problem import Pair, Problem, pose
from markov_tools.inference.resampling import Replicates, reweighted
from markov_tools.theory.continuous import ContinuousChain

_MOST_SUBJECTS = 500  # More are dealt into this many blocks.


class RateEstimate(ContinuousChain):
    """A continuous chain fitted to data. Made by `estimate_rates`.

    Attributes
    ----------
    log_likelihood
        Of the data, given the first state of each record.
    allowed
        The ``(from, to)`` jumps whose rates were fitted.
    unfixed
        Those whose rates the data cannot fix. They are NaN in `rates`, and a call that needs the
        whole matrix raises `MarkovError`.
    """

    def __init__(self, problem: Problem, fit: Fit, notes: tuple[str, ...] = ()) -> None:
        self._problem, self._fit, self.notes = problem, fit, notes
        self._states, self._unit = problem.states, problem.unit or "time units"
        n, tails, heads = len(self), problem.method.tails, problem.method.heads
        rates = np.where(fit.unfixed, np.nan, fit.rates)
        kept = rates != 0
        jumps = assemble(tails[kept], heads[kept], rates[kept], n, n <= MOST_DENSE_STATES)
        self._matrix = freeze(jumps - diagonal_matrix(np.bincount(tails, rates, n), like=jumps))
        self.log_likelihood = fit.log_likelihood * problem.scale
        if self.unfixed:
            self.notes += (self._why_unfixed(),)

    @property
    def allowed(self) -> tuple[Pair, ...]:
        return self._pairs(slice(None))

    @property
    def unfixed(self) -> tuple[Pair, ...]:
        return self._pairs(self._fit.unfixed)

    def replicates(self, number: int, level: float, rng: np.random.Generator) -> Replicates:
        """How `interval` varies this fit."""
        problem, best = self._problem, self._fit
        method, weights, blocks = problem.method, problem.weights, _blocks(problem.paths)
        shape, odd = None, False
        if isinstance(method, FromJumps):
            shape, several = method.unmoved_noise(weights, blocks), np.ptp(problem.paths) > 0
            odd = several and has_odd_block(method.times_by_block(weights, blocks))

        def refit(draw: np.ndarray | Fit) -> RateEstimate:
            if isinstance(draw, Fit):
                return RateEstimate(problem, draw)
            # Stretch the rates, not the weights: no weights lead beyond the most extreme subject.
            rates = method.fit(weights * draw[blocks] ** (1 / varied.stretch), best).rates
            ratios = np.divide(rates, best.rates, np.ones(len(rates)), where=best.rates > 0)
            rates *= stretched(ratios + 1e-300, varied.stretch - 1)
            noise = 1 if shape is None else rng.gamma(shape, 1 / shape)
            return RateEstimate(problem, best._replace(rates=rates * noise))

        varied = reweighted(refit, np.bincount(blocks, weights), number, level, rng)
        probes = method.probes(weights, best, level)
        return varied._replace(probes=probes, notes=self.notes + varied.notes, wants_more=odd)

    def _pairs(self, chosen: np.ndarray | slice) -> tuple[Pair, ...]:
        tails, heads = self._problem.method.tails[chosen], self._problem.method.heads[chosen]
        return tuple(zip(self.labels_at(tails), self.labels_at(heads), strict=True))

    def _why_unfixed(self) -> str:
        cause = (
            "no time was spent in the state that they leave."
            if isinstance(self._problem.method, FromJumps)
            else "very different rates fit as well. Visits must come sooner than the state "
            f"changes. Merge states, or list fewer jumps with {option('allowed')}."
        )
        arrows = listing(f"{tail!r} -> {head!r}" for tail, head in self.unfixed)
        return f"The data cannot fix the rates of {arrows}: {cause}"

    def _stepping(self, clocks: np.ndarray) -> Matrix:
        if not np.isfinite(self._matrix.diagonal()).all():
            raise MarkovError(self._why_unfixed())
        return super()._stepping(clocks)

    def _heading(self) -> str:
        return f"{super()._heading()}, from {self._problem.summary}"


def _blocks(paths: np.ndarray) -> np.ndarray:
    """The block of each span: its subject or, in a lone record, its stretch of time."""
    if paths[0] != paths[-1]:
        return np.unique(paths, return_inverse=True)[1] % _MOST_SUBJECTS
    stretches = min(len(paths), max(20, isqrt(len(paths))), 64)
    return np.arange(len(paths)) * stretches // len(paths)


def estimate_rates(
    paths: Any,
    allowed: Iterable[Pair] | None = None,
    absorbing: Iterable[Hashable] | Hashable = (),
    exact: Iterable[Hashable] | Hashable = (),
    *,
    states: Iterable[Hashable] | None = None,
    weights: ArrayLike | None = None,
) -> RateEstimate:
    """The rate matrix under which the records are most likely.

    Parameters
    ----------
    paths
        A `Jumps` or a `Visits`, or a list of one kind with an entry for each subject. The times of
        the visits must not depend on changes that have not been seen yet.
    allowed
        The ``(from, to)`` jumps that are possible. By default, all of them.
    absorbing
        States that are never left.
    exact
        Absorbing states whose row in `Visits` gives the very time of entry, as for a death.
    states
        The order of the states. By default they are sorted.
    weights
        A sampling weight for each record, as for `count`. A heavy record is still one subject.

    Returns
    -------
    RateEstimate
        A `ContinuousChain` with ``.log_likelihood``. A rate that the data cannot fix is NaN, and is
        named in ``.unfixed`` and ``.notes``.

    Raises
    ------
    MarkovError
        If a record makes a change that `allowed` or `absorbing` rules out, nothing was seen of what
        follows a state, or the search does not converge. For visits, the number of rates times the
        cube of the number of states is limited to 4e6: every jump among 21 states.

    See Also
    --------
    interval, ContinuousChain.from_chain, estimate

    References
    ----------
    J. D. Kalbfleisch and J. F. Lawless, J. Amer. Statist. Assoc. 80, 863 (1985), for visits.
    R. Kay, Biometrics 42, 855 (1986), for exact times of death.

    Examples
    --------
    >>> mt.estimate_rates(mt.Jumps([0, 4, 5], ["shut", "open", "shut"], end=9, unit="ms"))
    RateEstimate with 2 states (time in ms), from 2 jumps in 1 record
    from \\ to   open    shut
         open     -1       1
         shut  0.125  -0.125
    >>> patients = [mt.Visits([0, 2], ["ill", end]) for end in ("ill", "ill", "ill", "cured")]
    >>> mt.estimate_rates(patients, absorbing="cured").at(2).matrix.round(6)
    array([[1.  , 0.  ],
           [0.25, 0.75]])
    """
    problem = pose(paths, allowed, absorbing, exact, states, weights)
    return RateEstimate(problem, problem.method.fit(problem.weights), problem.notes)
