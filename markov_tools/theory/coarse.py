"""A small chain on the phases that relaxes as slowly as the whole chain does.

Relabelling a path by phase counts every wobble across a border as a passage, and makes the
timescales too short. Instead, blur each phase into a mixture of the slow modes alone. One step
turns such a mixture into another, and the coefficients are the coarse matrix.
"""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np

from markov_tools.core.errors import MarkovError, name_some
from markov_tools.engines.leading import exponents
from markov_tools.theory import phases as finding
from markov_tools.theory.chain import ChainLike, MarkovChain, Process, as_chain
from markov_tools.theory.continuous import ContinuousChain
from markov_tools.theory.hitting import some_rows
from markov_tools.theory.phases import Phases, slow_modes
from markov_tools.theory.spectrum import spectrum
from markov_tools.theory.stationary import recurrent_weights

LEAST_EXPLAINED = 0.5  # The share of each slow mode's variance that must lie between given sets.
Sets = Mapping[Hashable, Iterable[Hashable]] | Iterable[Iterable[Hashable]]


class Coarse(Process):
    """What the result of `coarse_grain` adds to a `MarkovChain` or a `ContinuousChain`.

    Attributes
    ----------
    exact
        The exact projection, in which an entry may be negative.
    adjustment
        The largest change in a probability, or a rate, that it took to make a chain of that.
    timescale_error
        The largest relative difference from the slow timescales of the whole chain.
    """

    exact: np.ndarray
    adjustment: float
    timescale_error: float


class CoarseChain(MarkovChain, Coarse):
    """A chain on phases."""


class CoarseRates(ContinuousChain, Coarse):
    """A chain on phases, in continuous time."""


def coarse_grain(
    chain: ChainLike, phases: Phases | int | Sets | None = None
) -> CoarseChain | CoarseRates:
    """A chain on the phases that keeps their weights and the slow timescales.

    Parameters
    ----------
    chain
        A chain or a matrix. It need not be reversible.
    phases
        The result of `phases`; or their number; or a list or dict of sets of labels that share out
        all the states. By default, ``phases(chain)``. Inside `interval`, pass fixed phases, so that
        they keep their order in every replicate.

    Returns
    -------
    MarkovChain or ContinuousChain
        Of the same kind as `chain`, with its lag and unit. The states are the phases' numbers, or
        the keys of the dict. No probability is negative: ``.adjustment`` and ``.timescale_error``
        say how far it had to move from the projection in ``.exact``.

    Raises
    ------
    MarkovError
        If a set is empty, if the sets overlap or miss a state, or if they are not what the slow
        modes tell apart.

    See Also
    --------
    phases, passage_time, reactive_flux

    References
    ----------
    S. Kube and M. Weber, J. Chem. Phys. 126, 024103 (2007), project on the slow modes. The choice
    of mixtures for given sets, and the mending of negative entries, are our own.

    Examples
    --------
    >>> P = [[0.5, 0.5, 0], [0.5, 0.49, 0.01], [0, 0.02, 0.98]]
    >>> coarse = mt.coarse_grain(P, {"asleep": [0, 1], "awake": [2]})
    >>> mt.stationary(coarse)
    array([0.8, 0.2])
    >>> mt.spectrum(coarse).timescales.round(1), mt.spectrum(P, 2).timescales.round(1)
    (array([39.7]), array([39.7]))
    """
    chain = as_chain(chain)
    if not isinstance(phases, Phases | Iterable):
        phases = finding.phases(chain, phases)
    names, shares = _shares(chain, phases)
    pi = recurrent_weights(chain)
    # Row a is the local equilibrium of phase a, or an even spread if the chain leaves it for good.
    lasting = pi @ (shares > 0.5) > 0
    inside = (shares * np.where(lasting, pi[:, None], 1)).T
    inside /= inside.sum(axis=1, keepdims=True)

    shifts, vectors = slow_modes(chain, len(names))
    on_phases = inside @ (vectors / abs(vectors).max(axis=0))
    blurred = not isinstance(phases, Phases) and _explained(vectors, inside) < LEAST_EXPLAINED
    if blurred or np.linalg.cond(on_phases / abs(on_phases).max(axis=0).clip(1e-4)) > 1e4:
        raise MarkovError(
            f"The {len(names)} slowest modes do not tell {name_some(names)} apart, so no chain on "
            "them has those timescales. Use the sets that phases(chain) finds, or relabel the "
            "paths by your sets and estimate a chain from those."
        )
    modes = np.linalg.solve(inside @ shares, on_phases)  # The slow modes of the coarse chain.
    change = (modes * -shifts @ np.linalg.inv(modes)).real  # P - I
    moves = _without_negatives(change, pi @ shares * lasting)

    coarse: CoarseChain | CoarseRates
    if chain.continuous:
        coarse, exact = CoarseRates(moves / chain.lag, names, chain.unit), change / chain.lag
    else:
        moves /= max(1, moves.sum(axis=1).max())
        matrix = moves + np.diag((1 - moves.sum(axis=1)).clip(0))
        coarse, exact = (
            CoarseChain(matrix, names, chain.lag, chain.unit),
            change + np.eye(len(names)),
        )
    coarse.exact, coarse.adjustment = exact, float(abs(coarse.matrix - exact).max())
    decays = np.sort(abs(exponents(shifts, chain.continuous).real))[1:] / chain.lag
    with np.errstate(all="ignore"):  # A mode may never decay, or do so at once.
        errors = abs(decays * spectrum(coarse).timescales - 1)
    coarse.timescale_error = float(errors[np.isfinite(errors)].max(initial=0))
    if coarse.timescale_error > 1e-6 or coarse.adjustment > 1e-9 * abs(exact).max():
        coarse.notes = (
            f"Mending negative entries moved others by up to {coarse.adjustment:.2g}, and the "
            f"timescales by up to {100 * coarse.timescale_error:.2g}%.",
        )
    if len(names) == 1 and isinstance(phases, Phases):
        coarse.notes = (phases.verdict,)
    return coarse


def _explained(vectors: np.ndarray, inside: np.ndarray) -> float:
    """The least share, over mixtures of the modes, of the variance that lies between the sets."""
    roots = np.sqrt(inside)
    modes = np.linalg.qr(roots.sum(axis=0)[:, None] * vectors)[0]
    return float(np.linalg.svd(roots @ modes, compute_uv=False).min() ** 2)


def _shares(chain: MarkovChain, phases: Phases | Sets) -> tuple[tuple[Hashable, ...], np.ndarray]:
    """The names of the phases, and the share of each of the chain's rows in each phase."""
    if isinstance(phases, np.ndarray) and len(phases) == len(chain.shown):
        raise MarkovError(
            "This has a row for each state. Pass the result of phases(chain) itself, or a list of "
            "labels for each phase."
        )
    if isinstance(phases, Phases):
        place = dict(zip(phases.states, range(len(phases.states)), strict=True))
        rows = np.array([place.get(label, -1) for label in chain.shown.states])
        shares = chain.copy_out(phases.memberships[rows] * (rows >= 0)[:, None])
        names: tuple[Hashable, ...] = tuple(range(phases.n))
    else:
        sets = phases if isinstance(phases, Mapping) else dict(enumerate(phases))
        columns = [some_rows(chain, labels, f"The phase {name!r}") for name, labels in sets.items()]
        names, shares = tuple(sets), np.reshape(columns, (-1, len(chain))).T.astype(float)
    totals = shares.sum(axis=1).round()
    for wrong, fault in ((totals > 1, "several"), (totals < 1, "none")):
        if wrong.any():
            states = name_some(chain.labels_at(np.flatnonzero(wrong)))
            raise MarkovError(f"Each state must be in one phase, but {states} is in {fault}.")
    if not shares.any(axis=0).all():
        raise MarkovError(f"The chain has no state of phase {shares.any(axis=0).argmin()}.")
    return names, shares


def _without_negatives(change: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The moves between phases. Adding one flux to both directions of a pair keeps the weights."""
    moves = change - np.diag(change.diagonal())
    flux = weights[:, None] * moves
    shortfall = -np.minimum(flux, flux.T).clip(max=0) * np.outer(weights > 0, weights > 0)
    return (moves + shortfall / np.where(weights > 0, weights, 1)[:, None]).clip(0)
