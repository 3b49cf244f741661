"""The modes that last longest: which searches to try, and what rounding has spoiled."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from markov_tools.core.errors import MarkovError
from markov_tools.engines.completeness import none_larger
from markov_tools.engines.modes import MOST_STATES_FOR_ALL_MODES, Laplacian, Modes

# Spare modes keep a complex pair whole, and open a margin to the modes that are not found.
_SPARE_MODES, _MANY_SPARE_MODES = 3, 40


@np.errstate(divide="ignore", invalid="ignore")
def exponents(shifts: np.ndarray, continuous: bool) -> np.ndarray:
    """The ``z`` for which each mode goes as ``exp(-z * steps)``. Its real part is the decay rate.

    That is ``-log(lambda)``, found without rounding a tiny shift away. If the steps are the random
    ticks of a chain in `continuous` time, it is the shift itself.
    """
    if continuous:
        return shifts
    near_one = np.log1p(abs(shifts) ** 2 - 2 * shifts.real) / 2
    decay = 0 - np.where(abs(shifts) < 0.5, near_one, np.log(abs(1 - shifts)))
    return decay - 1j * np.angle(1 - shifts)


def leading_modes(
    laplacian: Laplacian, k: int, lasting: int, continuous: bool, checked: bool
) -> tuple[Modes, np.ndarray, np.ndarray]:
    """The `k` modes that decay most slowly, their decay rates, and a mask of the blurred ones.

    `lasting` modes are known never to decay. Only a mode that dies within a step may be blurred.
    """
    if k <= len(laplacian.closed):
        return laplacian.still_modes(k), np.zeros(k), np.zeros(k, bool)
    if laplacian.worth_searching(k + _SPARE_MODES):
        for found in _searches(laplacian, k):
            if found is not None and len(found.shifts) >= k:
                modes, decay, blurred = _by_decay(found, k, lasting, continuous)
                modulus = 1 - decay[-1] if continuous else np.exp(-decay[-1])
                if not blurred.any() and (not checked or none_larger(laplacian, found, modulus)):
                    return modes, decay, blurred
        if laplacian.n > MOST_STATES_FOR_ALL_MODES:
            raise MarkovError(
                f"The {k} leading eigenvalues could not be told apart from the others, or from "
                "rounding. Try a smaller k, or merge states into at most "
                f"{MOST_STATES_FOR_ALL_MODES:,}, where all of them can be found."
            )
    modes, decay, blurred = _by_decay(laplacian.all_modes(), k, lasting, continuous)
    if (lost := blurred & (decay < 1)).any():
        raise MarkovError(
            f"The timescale of mode {lost.argmax()} is lost in rounding. "
            f"Only the first {lost.argmax()} can be given: ask for k={lost.argmax()}."
        )
    return modes, decay, blurred


def _searches(laplacian: Laplacian, k: int) -> Iterator[Modes | None]:
    """What each way of searching finds, the most promising first."""
    steps_first = isinstance(laplacian.moves, np.ndarray) or laplacian.widely_linked
    if steps_first:
        yield laplacian.largest_modes(k + _SPARE_MODES)
    with suppress(MarkovError):  # Too large to eliminate, which the other search does not need.
        yield (found := laplacian.slowest_modes(k + _SPARE_MODES))
        # Slow drift round a long loop needs a wider margin.
        if found is not None and abs(found.shifts).max() < 0.1 and laplacian.n > 1_000:
            yield laplacian.slowest_modes(k + _MANY_SPARE_MODES)
    if not steps_first:
        yield laplacian.largest_modes(k + _SPARE_MODES)


def _by_decay(
    modes: Modes, k: int, lasting: int, continuous: bool
) -> tuple[Modes, np.ndarray, np.ndarray]:
    decay, moduli = exponents(modes.shifts, continuous).real.copy(), abs(1 - modes.shifts)
    on_circle = np.argsort(abs(decay), kind="stable")[:lasting]
    decay[on_circle[abs(decay[on_circle]) < 1e-9]] = 0
    blurred = modes.errors >= 1e-3 * np.where(decay < 1, decay, moduli)
    blurred[on_circle] = decay[on_circle] != 0
    # Rounding scatters a repeated eigenvalue of 0 over a circle, which can be wide.
    zero = (decay >= 1) & (moduli < 50 * modes.errors)
    # One of that crowd may have moved little by chance. A sound eigenvalue hardly moves at all.
    zero |= (
        (decay >= 1) & (moduli < moduli[zero].max(initial=0) * 2) & (modes.errors > moduli / 1e6)
    )
    modes, decay[zero] = modes._replace(shifts=np.where(zero, 1, modes.shifts)), np.inf
    blurred &= moduli > 1e-6
    # Modes whose decay differs only by rounding keep their order.
    order = decay.argsort(kind="stable")
    tier = np.concatenate([[0], np.cumsum(decay[order][1:] > decay[order][:-1] * (1 + 1e-10))])
    order = order[np.lexsort((order, tier))][:k]
    return modes.take(order), decay[order], blurred[order]
