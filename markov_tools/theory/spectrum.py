"""The spectrum of a chain, and the picture of its states that the slow modes draw."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.core.results import Result
from markov_tools.core.storage import to_dense
from markov_tools.core.wording import plural
from markov_tools.engines.leading import exponents, leading_modes
from markov_tools.engines.modes import Laplacian, Modes, refuse_every_mode
from markov_tools.theory.chain import ChainLike, MarkovChain, as_chain
from markov_tools.theory.graph import class_of, closed_classes, periods
from markov_tools.theory.stationary import recurrent_weights


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum(Result):
    """Eigenvalues and right eigenvectors. They are complex only if some eigenvalue is.

    Attributes
    ----------
    values
        The eigenvalues by falling modulus, with 1 first. In continuous time, those of the rate
        matrix by falling real part, with 0 first.
    timescales
        ``-lag / log(abs(value))`` for each of ``values[1:]``, or ``-1 / value.real`` in continuous
        time; ``inf`` if the mode never decays.
    vectors
        ``vectors[:, k]`` belongs to ``values[k]``, and its largest entry is 1. With memory, each
        entry is then averaged over the histories that end in that state.
    states, unit
        The labels of the rows of `vectors`, and the unit of the timescales.
    notes
        Says if rounding has blurred any eigenvalue.
    """

    values: np.ndarray
    timescales: np.ndarray
    vectors: np.ndarray
    states: tuple[Hashable, ...]
    unit: str
    notes: tuple[str, ...]

    def _heading(self) -> str:
        return ""

    def _table(self) -> list[list[str]]:
        rows = [["mode", "eigenvalue", f"timescale ({self.unit})", "largest at"]]
        for k, value in enumerate(self.values):
            number = f"{value:.5g}" if value.imag else f"{value.real:.6g}"
            peak = str(self.states[abs(self.vectors[:, k]).round(9).argmax()])
            rows.append([str(k), number, *([f"{self.timescales[k - 1]:.5g}", peak] if k else [])])
        return rows


def spectrum(chain: ChainLike, k: int | None = None) -> Spectrum:
    """The modes that decay most slowly: their eigenvalues, timescales and eigenvectors.

    Timescales far beyond 1e16 steps are still accurate, although their eigenvalues round to 1.

    Parameters
    ----------
    chain
        A chain or a matrix.
    k
        The number of modes, counting the stationary one. The default is all of them, for up to
        4,000 states.

    Returns
    -------
    Spectrum
        With ``.values``, ``.timescales`` and ``.vectors``.

    Raises
    ------
    MarkovError
        If rounding could change a timescale of more than a step by 0.1%, or a search of a large
        chain cannot show that it has missed no mode.

    See Also
    --------
    phases, observable_representation, implied_timescales

    References
    ----------
    D. A. Levin and Y. Peres, *Markov Chains and Mixing Times*, 2nd edition, AMS (2017).

    Examples
    --------
    >>> mt.spectrum(mt.MarkovChain([[0.9, 0.1], [0.3, 0.7]], ["dry", "wet"], unit="days"))
    mode  eigenvalue  timescale (days)  largest at
       0           1
       1         0.6            1.9576         wet
    """
    chain = as_chain(chain)
    k = len(chain) if k is None else whole_number(k, "k", 1)
    if k > len(chain):
        raise MarkovError(f"The chain has {plural(len(chain), 'eigenvalue')}, not {k}.")
    if k == len(chain):
        refuse_every_mode(k)
    modes, decay, blurred = _leading(chain, k)
    if not modes.shifts.imag.any():
        modes = Modes(modes.shifts.real, modes.vectors.real, modes.errors)
    values = 0 - modes.shifts / chain.lag if chain.continuous else 1 - modes.shifts
    with np.errstate(divide="ignore"):
        timescales = chain.lag / decay[1:]
    note = (
        f"From mode {blurred.argmax()} on, some eigenvalues are lost in rounding. Those modes die "
        "within a step, and any that cannot be told from 0 is given as 0."
    )
    vectors, notes = chain.average(modes.scaled_vectors()), (note,) if blurred.any() else ()
    return Spectrum(values, timescales, vectors, chain.shown.states, chain.unit, notes)


def observable_representation(
    chain: ChainLike, dimension: int, *, labelled: bool = False
) -> np.ndarray:
    """Coordinates for each state, in which states that the chain mixes quickly lie close together.

    Parameters
    ----------
    chain
        A chain or a matrix.
    dimension
        The number of coordinates. They are the slowest-decaying eigenvectors after the constant
        one, each scaled so that its largest entry is 1. A complex pair gives its real part and
        then its imaginary part, which together span its plane.
    labelled
        Return a pandas DataFrame, with a row for each state and the modes numbered from 1.

    Returns
    -------
    ndarray
        A row for each state, and a column for each coordinate.

    Raises
    ------
    MarkovError
        If there are too few states, or for the reasons that `spectrum` gives.

    See Also
    --------
    spectrum, phases

    References
    ----------
    B. Gaveau, L. S. Schulman and L. J. Schulman, Imaging geometry through dynamics: the observable
    representation, *Journal of Physics A* 39, 10307-10321 (2006).

    Examples
    --------
    >>> line = [[0.9, 0.1, 0], [0.1, 0.8, 0.1], [0, 0.1, 0.9]]
    >>> mt.observable_representation(line, 1).round(6) + 0
    array([[ 1.],
           [ 0.],
           [-1.]])
    """
    chain = as_chain(chain)
    dimension, n = whole_number(dimension, "dimension", 1), len(chain.shown)
    if dimension >= n:
        raise MarkovError(f"{n} states span at most {n - 1} dimensions, not {dimension}.")
    points = _leading(chain, dimension + 1)[0].real_basis()[:, 1:]
    result = chain.result(chain.average(points), labelled)
    return result.set_axis(range(1, dimension + 1), axis=1) if labelled else result


@np.errstate(divide="ignore")
def timescales_of(chain: MarkovChain, first: int, stop: int, checked: bool = True) -> np.ndarray:
    """The timescales of modes `first` to ``stop - 1``, as quickly as many refits need them.

    Unless `checked`, a search of a large chain is not proved to have missed no mode.
    """
    if len(chain) <= 50:  # Eigenvalues alone are as accurate, away from 0 and 1.
        shifts = 1 - np.linalg.eigvals(to_dense(chain.matrix))
        decay = np.sort(exponents(shifts, chain.continuous).real)[first:stop]
        if ((decay > 1e-7) & (decay < 9)).all():
            return chain.lag / decay
    return chain.lag / _leading(chain, min(stop, len(chain)), checked)[1][first:]


def laplacian_of(chain: MarkovChain) -> Laplacian:
    """The chain as the eigensolvers take it."""
    return Laplacian(chain.moves, closed_classes(chain), recurrent_weights(chain))


def _leading(
    chain: MarkovChain, k: int, checked: bool = True
) -> tuple[Modes, np.ndarray, np.ndarray]:
    # A closed class of period d has exactly d eigenvalues on the unit circle.
    lasting = periods(chain)[class_of(chain)[[rows[0] for rows in closed_classes(chain)]]].sum()
    return leading_modes(laplacian_of(chain), k, lasting, chain.continuous, checked)
