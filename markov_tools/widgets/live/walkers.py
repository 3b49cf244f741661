"""Live figures in which the reader watches walkers."""

from typing import Any

import numpy as np
import traitlets
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy import sparse
from traitlets import Dict, List, validate

from markov_tools import models, plots
from markov_tools.core.errors import MarkovError
from markov_tools.plots.canvas import blend, legend
from markov_tools.theory.chain import MarkovChain
from markov_tools.theory.phases import phases
from markov_tools.theory.simulation import simulate
from markov_tools.theory.spectrum import observable_representation
from markov_tools.theory.stationary import stationary
from markov_tools.widgets.live.base import Moving, Setting, number, one_of, panels
from markov_tools.widgets.live.scripts import for_notebook

MOST_SITES = 2_500
_X = np.linspace(-1.5, 1.5, 60)
TWO_WELLS = 2 * (_X**2 - 1) ** 2 - 0.15 * _X

# For each rule, the ways in which a step can go: one walker's move, the other's, and the chance.
_LAZY = {-1: 0.25, 0: 0.5, 1: 0.25}
RULES = {
    "independent": [(a, b, p * q) for a, p in _LAZY.items() for b, q in _LAZY.items()],
    "take turns": [(-1, 0, 0.25), (1, 0, 0.25), (0, -1, 0.25), (0, 1, 0.25)],
    "mirror": [(a, -a, p) for a, p in _LAZY.items()],
    "copy": [(a, a, p) for a, p in _LAZY.items()],
}


def _heights(potential: ArrayLike, name: str) -> list[float]:
    heights = np.asarray(potential)
    numbers = heights.ndim == 1 and heights.dtype.kind in "iuf"
    if not (numbers and 2 <= len(heights) <= 200 and np.isfinite(heights).all()):
        raise MarkovError("potential must be a list of 2 to 200 finite numbers, one a site.")
    return heights.astype(float).tolist()


class metropolis(Moving):
    """Set the temperature and step size of a Metropolis walker, and watch its histogram form.

    Parameters
    ----------
    potential : array_like, optional
        The height ``V`` of each site on a line. The default has two wells.
    temperature : float
        From 0.05 to 5. The target is proportional to ``exp(-V / temperature)``.
    reach : int
        The longest step proposed, up to 200. All shorter ones, to either side, are as likely.

    Attributes
    ----------
    visits : list of int
        The histogram, as of the last pause.

    Examples
    --------
    >>> figure = mt.live.metropolis([0, 0, 0], reach=1)
    >>> figure.chain.matrix[1]
    array([0.5, 0. , 0.5])
    """

    _esm = for_notebook("metropolis")
    potential = Setting(_heights)
    temperature = number(0.05, 5)
    reach = number(1, 200, whole=True)
    visits: "List[int]" = List().tag(sync=True)

    def __init__(
        self, potential: ArrayLike | None = None, temperature: float = 1, reach: int = 3
    ) -> None:
        potential = TWO_WELLS if potential is None else potential
        super().__init__(potential=potential, temperature=temperature, reach=reach, speed=300)

    def _weights(self) -> np.ndarray:
        return np.exp((min(self.potential) - np.array(self.potential)) / self.temperature)

    @property
    def chain(self) -> MarkovChain:
        """The sampler at the present settings."""
        sites = np.arange(len(self.potential))
        apart = abs(sites[:, None] - sites)
        proposal = ((apart > 0) & (apart <= self.reach)) / (2 * self.reach)
        np.fill_diagonal(proposal, (1 - proposal.sum(axis=1)).clip(0))
        return models.metropolis(self._weights(), proposal)

    def still(self) -> Axes:
        left, right = panels(2)
        weights, sites = self._weights(), range(len(self.potential))
        left.plot(self.potential)
        left.set(xlabel="site", ylabel="potential $V$")
        path = np.asarray(simulate(self.chain, 2000, start=len(sites) // 6, seed=0))
        bars = right.bar(sites, np.bincount(path, minlength=len(sites)) / len(path), width=1)
        (target,) = right.plot(weights / weights.sum(), color=plots.COLOURS[1])
        right.set(xlabel="site", ylabel="share of 2,000 steps")
        legend(right, [bars[0], target], ["visits", "target"])
        return left


class wells(Moving):
    """Follow a walker on a landscape and, at once, in its observable representation.

    Parameters
    ----------
    terrain : Landscape, optional
        Up to 2,500 sites. The default is ``models.four_wells()``. It is fixed once given.
    azimuth, elevation : float
        The direction of view in degrees, as in `plots.simplex`.

    Attributes
    ----------
    site : int or None
        The site that is lit in both pictures.

    Examples
    --------
    >>> figure = mt.live.wells(mt.models.four_wells(beta=4))
    >>> figure.site = 168
    """

    _esm = for_notebook("wells")
    _sites = Dict().tag(sync=True)
    site = traitlets.Any(None).tag(sync=True)
    azimuth = number(-360, 360)
    elevation = number(-90, 90)

    def __init__(
        self, terrain: models.Landscape | None = None, azimuth: float = 20, elevation: float = 12
    ) -> None:
        self._terrain = terrain = models.four_wells() if terrain is None else terrain
        if not isinstance(terrain, models.Landscape) or len(terrain) > MOST_SITES:
            raise MarkovError(
                f"wells takes a landscape of at most {MOST_SITES:,} sites, such as "
                "mt.models.four_wells()."
            )
        rows = sparse.lil_array(terrain.matrix)
        memberships = phases(terrain, len(terrain.minima)).memberships
        sites = {
            "places": terrain.coordinates.round(4).tolist(),
            "potential": terrain.potential.round(3).tolist(),
            "points": observable_representation(terrain, 3).round(3).tolist(),
            "weights": (stationary(terrain) / stationary(terrain).max()).round(4).tolist(),
            "colours": (255 * blend(memberships)[:, :3]).astype(int).tolist(),
            "neighbours": [list(map(int, row)) for row in rows.rows],
            "chances": [[float(f"{p:.6g}") for p in row] for row in rows.data],
            "minima": list(terrain.minima),
        }
        super().__init__(
            _sites=sites, azimuth=azimuth, elevation=elevation, speed=300, playing=True
        )

    @validate("site")
    def _check_site(self, proposal: Any) -> int | None:
        return None if proposal.value is None else self._terrain.index(proposal.value)

    def still(self) -> Axes:
        left, right = panels(2)
        plots.memberships(self._terrain, ax=left)
        plots.simplex(self._terrain, 3, self.azimuth, self.elevation, ax=right)
        return left


class coupling(Moving):
    """Race two walkers from opposite sides of a ring until they meet.

    Each alone is the lazy walk ``models.ring(size, 0.25, 0.25)``. The chance that they have not
    met by step ``t`` bounds the total variation distance between their distributions.

    Parameters
    ----------
    size : int
        The number of states: a multiple of 4, so that mirrored walkers can meet, up to 24.
    rule : {"independent", "take turns", "mirror", "copy"}
        How the two walkers' moves are tied together.

    Attributes
    ----------
    meetings : list of int or None
        The meeting time of each race, as of the last pause. A race is given up after
        ``10 * size**2`` steps, and then has None.

    Examples
    --------
    >>> figure = mt.live.coupling(size=8)
    >>> figure.rule = "mirror"
    """

    _esm = for_notebook("coupling")
    _rules = Dict().tag(sync=True)
    size = one_of(range(4, 25, 4))
    rule = one_of(RULES)
    meetings: "List[int | None]" = List().tag(sync=True)

    def __init__(self, size: int = 12, rule: str = "independent") -> None:
        super().__init__(size=size, rule=rule, speed=10, _rules=RULES)

    def still(self) -> Axes:
        n, (ax,) = self.size, panels(1)
        ring, start = models.ring(n, 0.25, 0.25).matrix, np.eye(n)
        gap_moves = sum(p * np.roll(start, b - a, axis=1) for a, b, p in RULES[self.rule])
        difference, gap, curves = start[0] - start[n // 2], start[n // 2], []
        for _ in range(n * n // 2 + 1):
            curves.append((gap.sum(), abs(difference).sum() / 2))
            difference, gap = difference @ ring, (gap @ gap_moves) * (1 - start[0])
        legend(ax, ax.plot(curves), [f"not yet met ({self.rule})", "distance"])
        ax.set(xlabel="step $t$", ylabel="probability", ylim=(0, 1.05))
        return ax
