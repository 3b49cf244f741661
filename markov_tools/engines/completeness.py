"""A check that a search for the leading modes has missed none.

A search near 1 can miss a lasting oscillation, and any search can miss the second copy of a
repeated eigenvalue. So remove the modes that were found, and see that the rest decay faster.
"""

from contextlib import suppress

import numpy as np
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

from markov_tools.core.errors import MarkovError
from markov_tools.engines.elimination import eliminate
from markov_tools.engines.graph import balancing_logs
from markov_tools.engines.modes import Laplacian, Modes, Operator

_STEPS_A_ROUND = 24
_ROUNDS_A_MODE = 60
_FAINT = 1e-4  # A random vector holds this little of a given mode once in 10,000 times.


def none_slower(laplacian: Laplacian, found: Modes, shift: float) -> bool:
    """Whether no mode that was not found has a shift well below this one."""
    step, without_found = laplacian.step, _remover(found)
    vector = np.random.default_rng(1).normal(size=laplacian.n)
    if laplacian.widely_linked and shift > 1e-8:  # Half steps put the slowest modes first.
        limit = 1 - shift / 2.4
        return _all_shrink(lambda v: without_found(step(v) + v) / 2 / limit, vector, shift)
    for _ in range(12):
        vector = shift * without_found(laplacian.inverse(vector / np.linalg.norm(vector)))
    return bool(np.linalg.norm(vector) < 1.2)


def _remover(found: Modes) -> Operator:
    basis = np.linalg.qr(found.real_basis())[0]
    return lambda vector: vector - basis @ (vector @ basis)


def none_larger(laplacian: Laplacian, found: Modes, modulus: float) -> bool:
    """Whether every mode that was not found has ``abs(lambda)`` below this modulus."""
    if modulus < 1e-6:
        return False
    step, without_found = laplacian.step, _remover(found)
    vector = np.random.default_rng(1).normal(size=laplacian.n)
    if modulus < 0.9 and (power := laplacian.eight_steps):
        return _all_shrink(lambda v: without_found(power(v)) / modulus**8, vector, 1 - modulus)
    if modulus < 0.9 or (laplacian.widely_linked and modulus < 1 - 1e-8):
        return _all_shrink(lambda v: without_found(step(v)) / modulus, vector, 1 - modulus)
    margin = abs(found.shifts).max() - (1 - modulus)
    if margin < 1e-6 and balancing_logs(laplacian.moves) is not None:
        # Too slow to wait for. But all eigenvalues are real, so look only for negative ones.
        for _ in range(6):
            vector = (vector - step(vector)) / (1 + modulus)
        margin = 0
    leap = _leap(laplacian, modulus, margin)
    for _ in range(min(_ROUNDS_A_MODE * len(found.shifts), int(4e8 / laplacian.moves.size))):
        for _ in range(_STEPS_A_ROUND):
            vector = step(vector)
        vector = without_found(leap(vector / modulus**_STEPS_A_ROUND))
        if not _FAINT < (size := np.linalg.norm(vector)) < 1e12:
            return bool(size <= _FAINT)
    return False


def _all_shrink(operator: Operator, start: np.ndarray, shift: float) -> bool:
    """A second, rough search, for modes that crowd too closely to wait for them to part."""
    linear = LinearOperator((len(start), len(start)), matvec=operator, dtype=float)
    tolerance = min(1e-4, shift / 100)
    basis = 40 if len(start) <= 1_000 else 60  # More states crowd their modes more closely.
    try:
        values = eigs(
            linear, 2, v0=start, ncv=basis, maxiter=150, tol=tolerance, return_eigenvectors=False
        )
    except ArpackError:
        return False
    return abs(values).max() < 1


def _leap(laplacian: Laplacian, modulus: float, margin: float) -> Operator:
    """An operator that does the work of many steps on the slow modes.

    With ``z = lambda / modulus``, it multiplies a mode by ``(z - a) / (1 - a z)``. Like ``z``, that
    is below 1 in size just where the mode decays faster than `modulus`, but by much more. `margin`
    is about how much faster the slowest unseen mode decays.
    """
    if 0 < margin < 0.1:
        leak = (margin**2 / (2 * _STEPS_A_ROUND)) ** (1 / 3)  # Shares the work with plain steps.
        a = modulus / (1 + leak)
        with suppress(MarkovError):  # If the chain is too large to eliminate, steps must do.
            solve = eliminate(laplacian.moves, np.full(laplacian.n, leak)).solve
            return lambda vector: ((1 - a * a) * (1 + leak) * solve(vector) - vector) / a
    return lambda vector: vector
