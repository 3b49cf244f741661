"""Eigenvalues and right eigenvectors, each with an estimate of its error.

A *mode* with eigenvalue ``lambda`` is kept as its *shift* ``1 - lambda``, an eigenvalue of
``L = I - P``, because a slow mode's ``lambda`` rounds to 1. An eigensolver finds large eigenvalues
best. So the fast modes come from ``L``, and the slow ones from its inverse, which elimination
applies without loss.
"""

from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dgemm, dgemv
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs

from markov_tools.core.errors import MarkovError
from markov_tools.core.storage import Matrix, diagonal_matrix, refuse_if_large, to_dense
from markov_tools.engines.elimination import eliminate
from markov_tools.engines.graph import balancing_logs
from markov_tools.engines.solving import affordable_steps

MOST_STATES_FOR_ALL_MODES = 4_000
_ROUNDING = 1e-15
_SHARP_RANGE = 1e6  # One eigensolver gives nine digits over this range of sizes.
_NARROW_BASIS, _WIDE_BASIS = 24, 60  # Inverting spreads the slow modes apart; the others crowd.
Operator = Callable[[np.ndarray], np.ndarray]


class Modes(NamedTuple):
    """Shifts, eigenvectors in columns, and the likely error of each shift."""

    shifts: np.ndarray
    vectors: np.ndarray
    errors: np.ndarray

    def take(self, which: np.ndarray | slice) -> "Modes":
        return Modes(self.shifts[which], self.vectors[:, which], self.errors[which])

    def join(self, other: "Modes") -> "Modes":
        return Modes(*(np.concatenate(pair, axis=-1) for pair in zip(self, other, strict=True)))

    def by_shift(self) -> "Modes":
        return self.take(np.lexsort((self.shifts.imag, abs(self.shifts))))

    def real_basis(self) -> np.ndarray:
        """Real columns with the same span: a complex pair gives its real and imaginary parts."""
        vectors = self.scaled_vectors()
        return np.where(self.shifts.imag > 0, -vectors.imag, vectors.real)

    def scaled_vectors(self) -> np.ndarray:
        """The vectors, with the largest entry of each (the first, in a tie) made 1."""
        sizes = abs(self.vectors)
        largest = (sizes >= sizes.max(axis=0) * (1 - 1e-9)).argmax(axis=0)
        return self.vectors / self.vectors[largest, np.arange(len(largest))]


class Laplacian:
    """``L = I - P``, from the moves, the closed classes, and the stationary weights in each.

    Modes come by rising size of shift, after one still mode for each closed class.
    """

    def __init__(self, moves: Matrix, closed: list[np.ndarray], weights: np.ndarray) -> None:
        self.moves, self.closed, self.weights, self.n = moves, closed, weights, len(weights)
        self.exits = moves @ np.ones(self.n)

    @cached_property
    def widely_linked(self) -> bool:
        """Whether a whole search with P is likely to be quicker than one sparse elimination."""
        return not isinstance(self.moves, np.ndarray) and affordable_steps(self.moves) >= 500

    @cached_property
    def _matrix(self) -> Matrix:
        return self.moves + diagonal_matrix(1 - self.exits, like=self.moves)

    def step(self, vector: np.ndarray) -> np.ndarray:
        """Multiplication by P."""
        return _product(self._matrix, vector)

    def dense(self) -> np.ndarray:
        """The matrix itself, with a diagonal that is summed, not subtracted."""
        refuse_every_mode(self.n)
        return np.diag(self.exits) - to_dense(self.moves)

    @cached_property
    def _anchors(self) -> list[int]:
        return [states[self.weights[states].argmax()] for states in self.closed]

    @cached_property
    def _solve_anchored(self) -> Operator:
        """The inverse of L with a leak at the likeliest state of each closed class."""
        system = eliminate(self.moves, np.isin(np.arange(self.n), self._anchors).astype(float))
        if not system.solve(np.ones(self.n)).max() < 1e280:
            raise MarkovError("The slowest mode lasts over 1e280 steps, and is lost in rounding.")
        return system.solve

    def still_modes(self, count: int | None = None) -> Modes:
        """Modes with eigenvalue 1: the constant, then the chance of ending in each later class."""
        anchors = self._anchors[1:count]
        chances = [self._solve_anchored(np.arange(self.n) == anchor) for anchor in anchors]
        zeros = np.zeros(1 + len(anchors))
        return Modes(zeros, np.column_stack([np.ones(self.n), *chances]), zeros)

    @cached_property
    def _without_still(self) -> Operator:
        still, means = self.still_modes().vectors, np.zeros((len(self.closed), self.n))
        for row, states in zip(means, self.closed, strict=True):
            row[states] = self.weights[states]
        means[1:] -= means[0]  # Now means @ still is the identity.
        return lambda vector: vector - still.dot(means.dot(vector))

    def inverse(self, vector: np.ndarray) -> np.ndarray:
        """Apply the inverse of L to the modes that change, and drop those that do not."""
        return self._without_still(self._solve_anchored(self._without_still(vector)))

    @cached_property
    def eight_steps(self) -> Operator | None:
        """P to the 8th without its still modes, which spreads crowded modes apart for a search.

        None if steps cost more than the search itself, or a mode stands out and would drown others.
        """
        dense, changing = isinstance(self.moves, np.ndarray), self._without_still
        if self.moves.size > (10_000_000 if dense else 20 * self.n):
            return None
        vectors = [np.random.default_rng(0).normal(size=self.n)]
        for _ in range(8):
            vectors.append(changing(self.step(vectors[-1])))
        sizes = np.linalg.norm(vectors, axis=1)
        steady = sizes[0] * (sizes[1] / sizes[0]) ** 8
        if not steady / 100 < sizes[8] < steady * 100:
            return None
        if dense:
            power = changing(self._matrix)
            for _ in range(3):
                power = _product(power, power)
            return partial(_product, power)
        return lambda vector: changing(reduce(lambda v, _: self.step(v), range(8), vector))

    def all_modes(self) -> Modes:
        """Every mode."""
        matrix, logs, scale = self.dense(), balancing_logs(self.moves), self.exits.max()
        modes = _general_modes(matrix) if logs is None else _reversible_modes(matrix, logs)
        modes = modes._replace(errors=modes.errors + _ROUNDING * scale).by_shift()
        modes = modes.take(slice(len(self.closed), None))
        blurred = np.count_nonzero(abs(modes.shifts) < scale / _SHARP_RANGE)
        # The inverse sharpens the slowest. With a leak, it sharpens those near the leak in size.
        done, leak = 0, 0.0
        while done < blurred:
            slow = self._modes_of_inverse(leak)
            reach = _SHARP_RANGE * (leak or abs(slow.shifts[0]))
            sharp = int(min(blurred, np.count_nonzero(abs(slow.shifts) < reach)))
            if slow.errors[done:sharp].sum() < modes.errors[done:sharp].sum():
                kept = modes.take(slice(done)).join(slow.take(slice(done, sharp)))
                modes = kept.join(modes.take(slice(sharp, None)))
            done, leak = sharp, reach * _SHARP_RANGE
        return self.still_modes().join(modes)

    def _modes_of_inverse(self, leak: float) -> Modes:
        solve = eliminate(self.moves, np.full(self.n, leak)).solve if leak else self.inverse
        inverse = np.apply_along_axis(solve, 0, np.eye(self.n))
        values, vectors, errors = _general_modes(inverse)
        # The solver's own scaling spoils the entries of rare states. One product restores them.
        modes = _inverted(Modes(values, inverse @ vectors, errors), leak)
        return modes.take(slice(len(self.closed), None) if leak else slice(-len(self.closed)))

    def worth_searching(self, count: int) -> bool:
        """Whether a search for `count` modes is quicker than finding all of them."""
        return self.n > max(60, 6 * count)

    def slowest_modes(self, count: int) -> Modes | None:
        """About `count` modes of the smallest shifts; None if the search fails."""
        if count <= len(self.closed):
            return self.still_modes(count)
        if self.widely_linked and (modes := self._from_steps(count, "LR")):
            # These have the smallest real parts, so none of smaller size has been passed over.
            return modes.take(abs(modes.shifts) <= modes.shifts.real.max() * (1 + 1e-9))
        found = self._search(self.inverse, count - len(self.closed), _NARROW_BASIS)
        return None if found is None else self.still_modes().join(_inverted(found))

    def largest_modes(self, count: int) -> Modes | None:
        """About `count` modes of the largest ``abs(lambda)``; None if the search fails."""
        if count > len(self.closed) and (power := self.eight_steps):
            # ARPACK loosens its tolerance for eigenvalues below 1e-10, so scale them up.
            found = self._search(lambda v: 1e30 * power(v), count - len(self.closed), 32)
            if found is not None and not found.errors.any():
                # Two modes can have nearly the same 8th power. One step tells them apart.
                basis = np.linalg.qr(found.real_basis())[0]
                changes = basis - self.step(basis)
                shifts, mixtures = np.linalg.eig(basis.T @ changes)
                vectors = basis @ mixtures
                if abs(changes @ mixtures - shifts * vectors).max() < 100 * _ROUNDING:
                    modes = Modes(shifts, vectors, found.errors + 100 * _ROUNDING)
                    return self.still_modes().join(modes.by_shift())
        return self._from_steps(count, "LM")

    def _from_steps(self, count: int, which: str) -> Modes | None:
        found, closed = self._search(self.step, count, _WIDE_BASIS, which), len(self.closed)
        if found is None or np.count_nonzero(abs(1 - found.shifts) < 1e-8) != closed:
            return None
        modes = Modes(1 - found.shifts, found.vectors, found.errors + 100 * _ROUNDING).by_shift()
        return self.still_modes().join(modes.take(slice(closed, None)))

    def _search(
        self, operator: Operator, count: int, least_basis: int, which: str = "LM"
    ) -> Modes | None:
        """The operator's own largest eigenvalues, by Arnoldi iteration."""
        n, rng = self.n, np.random.default_rng(0)

        def attempt() -> tuple[np.ndarray, np.ndarray]:
            linear = LinearOperator((n, n), matvec=operator, dtype=float)
            restarts = 30 if n <= 1_000 else 300  # Soon it is quicker to find every mode.
            basis = min(n, max(2 * count + 1, least_basis))
            start = rng.random(n)
            return eigs(
                linear, count, which=which, v0=start, ncv=basis, maxiter=restarts, tol=1e-14
            )

        try:
            (values, vectors), errors = attempt(), np.zeros(count)
            # Modes that live on rare states, or are nearly parallel, can be made of rounding.
            rare = (self.weights @ abs(vectors) ** 2).min() < 1e-12
            if rare or np.linalg.eigvalsh(vectors.conj().T @ vectors)[0] < 1e-4:
                errors = _distance_to(attempt()[0], values)
        except ArpackError:
            return None
        # The search may have stopped between the two halves of a complex pair.
        return Modes(values, vectors, errors).take(np.isin(values.conj(), values))


def _product(matrix: Matrix, other: np.ndarray) -> np.ndarray:
    """``matrix @ other``, on the threads that ARPACK uses: NumPy's own would compete with them."""
    if not isinstance(matrix, np.ndarray):
        return matrix @ other
    return dgemv(1, matrix.T, other, trans=1) if other.ndim == 1 else dgemm(1, other.T, matrix.T).T


def refuse_every_mode(n: int) -> None:
    """Stop, if there are too many states to find all their modes."""
    remedy = "Ask for a few of the slowest, as in spectrum(chain, k=5)."
    refuse_if_large(n, MOST_STATES_FOR_ALL_MODES, "Finding every mode", remedy)


def _general_modes(matrix: np.ndarray) -> Modes:
    shifts, vectors = np.linalg.eig(matrix)
    errors = np.zeros(len(shifts))
    if np.linalg.slogdet(vectors)[1] < -15:
        # Where eigenvectors are nearly parallel, rounding can move the eigenvalues far.
        # Solving again, in reverse order and with the last digits changed, shows how far.
        noise = 1 + 10 * _ROUNDING * np.random.default_rng(0).normal(size=matrix.shape)
        errors = _distance_to(np.linalg.eigvals((matrix * noise)[::-1, ::-1]), shifts)
    return Modes(shifts, vectors, errors)


def _reversible_modes(matrix: np.ndarray, logs: np.ndarray) -> Modes:
    """In detailed balance the matrix is similar to a symmetric one, whose eigenvalues are safe."""
    root = np.sqrt(abs(matrix))
    shifts, vectors = np.linalg.eigh(np.copysign(root * root.T, matrix))
    vectors = vectors * np.exp(np.maximum((logs.min() - logs) / 2, -700))[:, None]
    vectors /= abs(vectors).max(axis=0)

    def misfit(candidates: np.ndarray) -> np.ndarray:
        return abs(matrix @ candidates - candidates * shifts).max(axis=0)

    # Undoing the symmetry magnifies rounding on rare states, and misses transient ones.
    if (first_misfit := misfit(vectors)).max() > 1e-11:
        values, direct = np.linalg.eig(matrix)
        direct = direct[:, values.argsort()]
        direct = direct.real + direct.imag  # Rounding can turn two equal values into a pair.
        direct /= abs(direct).max(axis=0)
        vectors = np.where(misfit(direct) < first_misfit, direct, vectors)
    return Modes(shifts, vectors, np.zeros(len(shifts)))


def _inverted(modes: Modes, leak: float = 0) -> Modes:
    """The modes of L, from those of the inverse of ``L + leak``."""
    values, vectors, errors = modes
    noise = 10 * _ROUNDING * abs(values).max()
    leaking = 1 / np.where(abs(values) > noise, values, noise)
    return Modes(leaking - leak, vectors, (errors + noise) * abs(leaking) * abs(leaking)).by_shift()


def _distance_to(others: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.array([abs(others - value).min() for value in values])
