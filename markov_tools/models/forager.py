"""An animal that looks for patches of food on an endless plain.

It knows nothing of where the food is. It travels fast and fairly straight until it happens on a
meal, searches slowly round the place of its last meal, and travels on when it has gone hungry for
too long. Its heading and hunger are hidden, so its track alone is not a Markov chain.
"""

from dataclasses import dataclass

import numpy as np

from markov_tools.core.compiled import kernel
from markov_tools.core.errors import whole_number
from markov_tools.core.seeds import Seed, random_generator

PATCH_RADIUS, MEAL_CHANCE = 1.0, 0.5
PATCHES, FOOD_RANGE, PATCH_SPACING = 5, 7.0, 5.0
SEARCH_STEP, SEARCH_PULL = 0.4, 0.5
TRAVEL_STEP, WANDER, HOME_PULL = 1.5, 0.4, 0.04
LONGEST_TRACK = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Foraging:
    """A forager's track, with the truth that an observer would not have.

    Attributes
    ----------
    track : ndarray of shape (length, 2)
        The ``(x, y)`` of the animal at each time.
    food : ndarray of shape (5, 2)
        The centre of each patch, a disc of radius 1.
    meals : ndarray of shape (length,)
        The number of the patch at which the animal ate at each time, or -1 for no meal.
    """

    track: np.ndarray
    food: np.ndarray
    meals: np.ndarray

    def __repr__(self) -> str:
        return f"Foraging for {len(self.track):,} samples among {len(self.food)} patches"


def forager_walk(length: int = 100_000, patience: int = 24, seed: Seed = None) -> Foraging:
    """Scatter five patches of food round the origin, and follow an animal that starts there.

    The patches lie within 7 of the origin, and at least 5 apart. Inside one, the animal finds a
    meal with probability 1/2 at each step. The food never runs out.

    While it searches, it moves halfway to the place of its last meal, plus a random step of
    about 0.4 in each coordinate. While it travels, it covers 1.5 a step, on a heading that wanders
    and bends towards the origin. There is no wall.

    Parameters
    ----------
    length : int
        The number of samples, at most 1e7. With one seed, a short track is the start of a long one.
    patience : int
        How many steps the animal searches for after a meal, before it travels on.
    seed : optional
        Anything that `numpy.random.default_rng` takes. It sets the patches too.

    Returns
    -------
    Foraging
        The track, and the patches of food.

    Examples
    --------
    >>> run = mt.models.forager_walk(1000, seed=0)
    >>> run.track.shape, run.food.shape
    ((1000, 2), (5, 2))
    """
    length = whole_number(length, "length", least=1, most=LONGEST_TRACK)
    patience = min(whole_number(patience, "patience", least=0), LONGEST_TRACK)
    rng = random_generator(seed)
    food = _scatter_food(rng)
    track, meals = np.empty(length, complex), np.full(length, -1)
    heading = np.exp(2j * np.pi * rng.random())
    _roam(food, patience, heading, rng, track, meals, work=4 * length)
    return Foraging(_as_pairs(track), _as_pairs(food), meals)


def _scatter_food(rng: np.random.Generator) -> np.ndarray:
    """Draw whole layouts until one has no two patches close together."""
    while True:
        food = FOOD_RANGE * np.sqrt(rng.random(PATCHES)) * np.exp(2j * np.pi * rng.random(PATCHES))
        if (abs(food[:, None] - food)[np.triu_indices(PATCHES, 1)] >= PATCH_SPACING).all():
            return food


def _as_pairs(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])


@kernel
def _roam(
    food: np.ndarray,
    patience: int,
    heading: complex,
    rng: np.random.Generator,
    track: np.ndarray,
    meals: np.ndarray,
) -> None:
    """Fill in the track and the meals. A point ``(x, y)`` is the complex number ``x + iy``."""
    here, last_meal, hunger = 0j, 0j, patience
    for t in range(len(track)):
        track[t] = here
        for patch in range(len(food)):
            if abs(here - food[patch]) < PATCH_RADIUS and rng.random() < MEAL_CHANCE:
                meals[t], last_meal, hunger = patch, here, 0
        jitter = complex(rng.standard_normal(), rng.standard_normal())
        if hunger < patience:
            here += SEARCH_PULL * (last_meal - here) + SEARCH_STEP * jitter
        else:
            heading += WANDER * jitter - HOME_PULL * here
            heading /= abs(heading)
            here += TRAVEL_STEP * heading
        hunger += 1
