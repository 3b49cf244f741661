"""The Tangled Nature model of evolution, of Hall, Christensen, di Collobiano and Jensen (2002).

Individuals carry a *genome* of bits, and those that share one form a *species*. Species help or
harm each other through fixed random *couplings*. Communities that help themselves last for a long
*quiet epoch*, until a mutant upsets them.
"""

from dataclasses import dataclass
from itertools import pairwise
from numbers import Real

import numpy as np
from scipy.sparse import csr_array

from markov_tools.core.compiled import kernel
from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.core.seeds import Seed, random_generator

GENOME_BITS = 20
DEATH = 0.2
LINKED_SHARE, STRONGEST_COUPLING = 0.25, 100.0
CROWDING = 0.1
FOUNDERS = 100
MOST_GENERATIONS = 200_000
_POOLED_GENERATIONS, _SAME_COMMUNITY = 10, 0.8


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """One run of the Tangled Nature model, with a row for each generation.

    Attributes
    ----------
    catch : ndarray of int
        The genome of one individual, picked at random at the end of each generation.
    genomes : ndarray of int
        Every genome that is in some census, in rising order.
    census : csr_array
        ``census[t, k]`` individuals had the genome ``genomes[k]`` at the end of generation ``t``.
    """

    catch: np.ndarray
    genomes: np.ndarray
    census: csr_array

    @property
    def population(self) -> np.ndarray:
        """The number of individuals at the end of each generation."""
        return self.census.sum(axis=1)

    def quiet_epochs(self, shortest: int = 200) -> list[tuple[int, int]]:
        """The ``(start, stop)`` of each quiet epoch of at least `shortest` generations.

        The census is pooled over ten generations at a time. An epoch goes on while the cosine
        between the next pooled census and the sum of the epoch's earlier ones is at least 0.8.
        """
        shortest = whole_number(shortest, "shortest", least=1)
        starts, community = [], np.zeros(len(self.genomes))
        for t in range(0, len(self.catch), _POOLED_GENERATIONS):
            now = self.census[t : t + _POOLED_GENERATIONS].sum(axis=0).astype(float)
            if now @ community <= _SAME_COMMUNITY * np.sqrt((now @ now) * (community @ community)):
                starts.append(t)
                community[:] = 0
            community += now
        stretches = pairwise([*starts, len(self.catch)])
        return [(start, stop) for start, stop in stretches if stop - start >= shortest]

    def __repr__(self) -> str:
        return f"History of {len(self.catch):,} generations and {len(self.genomes):,} species"


def tangled_nature_walk(
    generations: int = 3000, mutation: float = 0.01, seed: Seed = None
) -> History:
    """Evolve 100 founders with random genomes of 20 bits.

    In each update, one random individual dies with probability 0.2. Then another, of species
    ``a``, is replaced by two offspring with probability ``1 / (1 + exp(-f))``. Its fitness is
    ``f = sum(C[a, b] * Z[b]) / Z - 0.1 * Z``, where ``Z[b]`` counts species ``b`` and ``Z``
    everyone. A generation is ``Z / 0.2`` updates.

    A table of all the couplings would not fit in memory, so ``C[a, b]`` is a product of two random
    numbers, one for ``a XOR b`` and one for ``b``. Three quarters of the couplings are zero, as is
    ``C[a, a]``, and the rest lie between -100 and 100. These constants give a few hundred
    individuals, so that a run is quick. They are not those of any published run.

    Parameters
    ----------
    generations : int
        The length of the run, at most 200,000. It is shorter if the population dies out.
    mutation : float
        The probability that each bit of an offspring's genome flips.
    seed : optional
        Anything that `numpy.random.default_rng` takes. It sets the couplings too.

    Returns
    -------
    History
        The catch and the population in each generation.

    Examples
    --------
    >>> history = mt.models.tangled_nature_walk(5, seed=0)
    >>> history.catch.shape, history.population.shape
    ((5,), (5,))
    """
    generations = whole_number(generations, "generations", least=1, most=MOST_GENERATIONS)
    if not (isinstance(mutation, Real) and 0 <= mutation <= 1):
        raise MarkovError(f"mutation must be a probability, from 0 to 1, not {mutation!r}.")
    rng = random_generator(seed)
    possible = 2**GENOME_BITS
    links = rng.uniform(-1, 1, possible) * (rng.random(possible) < LINKED_SHARE)
    links[0] = 0  # a XOR a is 0, so no species acts on itself.
    influence = STRONGEST_COUPLING * rng.uniform(-1, 1, possible)
    founders = rng.choice(possible, FOUNDERS, replace=False)
    catch, ends, species, numbers = _evolve(
        links, influence, founders, generations, float(mutation), rng, work=20_000 * generations
    )
    genomes, columns = np.unique(species, return_inverse=True)
    census = csr_array((numbers, columns, ends), shape=(len(catch), len(genomes)))
    return History(catch, genomes, census)


@kernel
def _evolve(
    links: np.ndarray,
    influence: np.ndarray,
    founders: np.ndarray,
    generations: int,
    mutation: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the catch, and the census as row ends, genomes and their numbers."""
    # Past this size, crowding leaves a chance of breeding below 1e-17.
    individuals = np.zeros(int((STRONGEST_COUPLING + 40) / CROWDING), np.int64)
    abundance = np.zeros(len(links), np.int32)
    size, living = len(founders), list(founders)
    individuals[:size], abundance[founders] = founders, 1
    # Empty slices of a list tell numba the type of what they will hold.
    catch, ends, species, numbers = living[:0], [0], living[:0], living[:0]
    for _ in range(generations):
        for _ in range(round(size / DEATH)):
            if rng.random() < DEATH:
                victim = int(rng.random() * size)
                genome = individuals[victim]
                size -= 1
                individuals[victim] = individuals[size]
                abundance[genome] -= 1
                if not abundance[genome]:
                    living.remove(genome)
                if not size:
                    break
            parent = int(rng.random() * size)
            genome, support = individuals[parent], 0.0
            for other in living:
                support += links[genome ^ other] * influence[other] * abundance[other]
            if rng.random() < 1 / (1 + np.exp(CROWDING * size - support / size)):
                for place in (parent, size):
                    child = genome
                    for bit in range(GENOME_BITS):
                        if rng.random() < mutation:
                            child ^= 1 << bit
                    if not abundance[child]:
                        living.append(child)
                    abundance[child] += 1
                    individuals[place] = child
                size += 1
                abundance[genome] -= 1
                if not abundance[genome]:
                    living.remove(genome)
        if not size:
            break
        catch.append(individuals[int(rng.random() * size)])
        for genome in living:
            species.append(genome)
            numbers.append(abundance[genome])
        ends.append(len(species))
    return np.array(catch), np.array(ends), np.array(species), np.array(numbers)
