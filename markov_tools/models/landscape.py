"""A walker on a square grid, in the four-well potential of Schulman (2016)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.core.storage import freeze
from markov_tools.models.sampler import accept_or_stay
from markov_tools.theory.chain import MarkovChain

LARGEST_SIZE = 2_000
HALF_WIDTH = 2.0
WELL_DEPTH, WELL_STEEPNESS = 1.0356, 5.0
WALL_HEIGHT, WALL_STEEPNESS = 0.0230, 0.25
VALLEY_STEEPNESS = 4.0


class Landscape(MarkovChain):
    """A chain whose states are sites in a plane, each with a potential."""

    def __init__(
        self, matrix: ArrayLike, coordinates: ArrayLike, potential: ArrayLike, minima: Iterable[int]
    ) -> None:
        super().__init__(matrix)
        self._coordinates = np.array(coordinates, dtype=float)
        self._potential = np.array(potential, dtype=float)
        self._minima = tuple(minima)
        if self._coordinates.shape != (len(self), 2) or self._potential.shape != (len(self),):
            raise MarkovError(f"Give one (x, y) and one potential for each of {len(self)} states.")

    @property
    def coordinates(self) -> np.ndarray:
        """The ``(x, y)`` of each state, in an array of shape ``(n, 2)``."""
        return freeze(self._coordinates)

    @property
    def potential(self) -> np.ndarray:
        """The potential ``V`` of each state."""
        return freeze(self._potential)

    @property
    def minima(self) -> tuple[int, ...]:
        """The label of the lowest state in each well."""
        return self._minima


def four_wells(beta: float = 6, drive: float = 0, size: int = 25, alpha: float = 0.15) -> Landscape:
    """Return a Metropolis walk in a potential with wells near ``(±1, ±1)``.

    The walker proposes each of its four neighbours with probability 1/4, and stays put at a
    wall. It accepts a move ``(dx, dy)`` from ``(x, y)`` with probability
    ``min(1, exp(-beta * (dV - W)))``, with the work ``W = drive * (x * dy - y * dx)``.

    Parameters
    ----------
    beta : float
        The inverse temperature. With no drive, the stationary vector is proportional to
        ``exp(-beta * V)``.
    drive : float
        The strength of a push round the origin, anticlockwise if positive.
    size : int
        The number of sites along each side of the square from -2 to 2, at most 2,000.
    alpha : float
        The depth of two valleys along ``x = ±1``, which join each lower well to the one above.

    Returns
    -------
    Landscape
        A sparse chain. Its states number the sites row by row from the lower left, so
        ``values.reshape(size, size)`` is indexed ``[y, x]``. Its `minima` are in the order lower
        left, lower right, upper left, upper right.

    Examples
    --------
    >>> wells = mt.models.four_wells()
    >>> wells.minima
    (156, 168, 456, 468)
    >>> wells.coordinates[wells.index(168)]
    array([ 1., -1.])
    """
    size = whole_number(size, "size", least=2, most=LARGEST_SIZE)
    if not (np.isfinite([beta, drive, alpha]).all() and beta >= 0):
        raise MarkovError(
            f"beta={beta}, drive={drive} and alpha={alpha} must be finite, and beta not negative."
        )
    sites = np.arange(size * size)
    row, column = np.divmod(sites, size)
    # Whole numbers up to the last step keep the grid exactly symmetric about the origin.
    x, y = ((2 * k - (size - 1)) * HALF_WIDTH / (size - 1) for k in (column, row))
    potential = _potential(x, y, alpha)

    source = np.tile(sites, 4)
    destination = np.concatenate(
        [
            (row + up).clip(0, size - 1) * size + (column + right).clip(0, size - 1)
            for right, up in [(1, 0), (-1, 0), (0, 1), (0, -1)]
        ]
    )
    dx, dy = x[destination] - x[source], y[destination] - y[source]
    work = drive * (x[source] * dy - y[source] * dx)
    climb = potential[destination] - potential[source] - work
    acceptance = np.exp(-beta * climb.clip(min=0))
    if acceptance.min() < 1e-300:
        raise MarkovError(
            f"At beta={beta} and drive={drive}, some steps are too unlikely for floating point "
            "(below 1e-300). Lower one of them."
        )

    quadrants = [(side * x > 0) & (level * y > 0) for level in (-1, 1) for side in (-1, 1)]
    minima = [int(np.where(inside, potential, np.inf).argmin()) for inside in quadrants]
    matrix = accept_or_stay(source, destination, 1 / 4, acceptance, len(sites))
    return Landscape(matrix, np.column_stack([x, y]), potential, minima)


def _potential(x: np.ndarray, y: np.ndarray, alpha: float) -> np.ndarray:
    """Add four Gaussian wells, the walls and two valleys, as Schulman does."""

    def two_dips(z: np.ndarray, steepness: float) -> np.ndarray:
        return np.exp(-steepness * (z - 1) ** 2) + np.exp(-steepness * (z + 1) ** 2)

    wells = -WELL_DEPTH * two_dips(x, WELL_STEEPNESS) * two_dips(y, WELL_STEEPNESS)
    walls = WALL_HEIGHT * (np.exp(WALL_STEEPNESS * x**4) + np.exp(WALL_STEEPNESS * y**4))
    return wells + walls - alpha * two_dips(x, VALLEY_STEEPNESS)
