import numpy as np
import pytest
from scipy.sparse import csr_array

import markov_tools as mt
from markov_tools.models import tangled_nature_walk
from markov_tools.models.tangled_nature import History, _evolve


@pytest.fixture(scope="module")
def history():
    return tangled_nature_walk(1000, seed=0)


def evolve_pair(coupling, generations, mutation=0.0):
    """Start from genomes 0 and 1, which act on each other and on no other species."""
    links, influence = np.zeros(2**20), np.zeros(2**20)
    links[1], influence[:2] = 1, coupling
    rng = np.random.default_rng(0)
    _, ends, species, numbers = _evolve(links, influence, np.arange(2), generations, mutation, rng)
    return np.add.reduceat(numbers, ends[:-1]), species, numbers


def test_a_seed_fixes_the_run(history):
    np.testing.assert_array_equal(tangled_nature_walk(100, seed=0).catch, history.catch[:100])
    assert (tangled_nature_walk(100, seed=1).catch != history.catch[:100]).any()


def test_python_and_machine_code_agree(history, monkeypatch):
    monkeypatch.setattr(_evolve, "_compiled", _evolve.__wrapped__)
    np.testing.assert_array_equal(tangled_nature_walk(5, seed=0).catch, history.catch[:5])


def test_the_catch_is_a_fair_sample_of_the_census(history):
    shares = history.census.toarray() / history.population[:, None]
    caught = shares[np.arange(1000), history.genomes.searchsorted(history.catch)]
    assert (history.census.data > 0).all()
    assert (caught > 0).all()
    assert caught.mean() == pytest.approx((shares**2).sum(axis=1).mean(), rel=0.1)


@pytest.mark.parametrize("coupling", [30, 80])
def test_two_partners_grow_until_births_balance_deaths(coupling):
    # A chance of breeding of 0.2 needs H = -ln 4, and H = coupling / 2 - 0.1 N.
    population, _, _ = evolve_pair(coupling, 300)
    assert population[50:].mean() == pytest.approx(10 * (coupling / 2 + np.log(4)), rel=0.02)


def test_each_bit_mutates_at_the_given_rate():
    # Mutants have no partner and never breed. Each birth makes two offspring and takes a parent,
    # so deaths balance births when mutants are 2 (1 - fidelity) of the population.
    _, species, numbers = evolve_pair(80, 500, mutation=0.005)
    mutants = numbers[species > 1].sum() / numbers.sum()
    assert mutants == pytest.approx(2 * (1 - 0.995**19), rel=0.05)


def test_without_mutation_only_founders_live():
    assert len(tangled_nature_walk(200, mutation=0, seed=0).genomes) <= 100


def test_a_run_ends_when_the_population_dies_out():
    history = tangled_nature_walk(200_000, mutation=0.5, seed=0)
    assert len(history.catch) == history.census.shape[0] < 200_000
    assert history.population.min() > 0


def test_quiet_epochs_are_the_long_stretches_of_one_community():
    communities = [[9, 9, 0, 0], [0, 0, 9, 0], [0, 9, 0, 9], [1, 9, 0, 8]]
    census = csr_array(np.repeat(communities, [300, 50, 100, 150], axis=0))
    history = History(np.zeros(600, int), np.arange(4), census)
    assert history.quiet_epochs() == [(0, 300), (350, 600)]
    assert history.quiet_epochs(shortest=50) == [(0, 300), (300, 350), (350, 600)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"generations": 0}, "generations"),
        ({"generations": 10**6}, "limit of 200,000"),
        ({"mutation": 1.5}, "probability"),
        ({"mutation": np.nan}, "probability"),
        ({"mutation": "low"}, "probability"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(mt.MarkovError, match=cause):
        tangled_nature_walk(**options)
