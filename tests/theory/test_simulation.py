import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import markov_tools as mt
from markov_tools.engines import short_walks, walking


@pytest.mark.parametrize(("n", "degree"), [(3, 3), (25, 25), (60, 4)])
def test_steps_follow_the_matrix(tangle, n, degree):
    matrix = tangle(n, degree, seed=0)
    counts = mt.count(mt.simulate(matrix, 1e6, seed=0)).matrix
    expected = counts.sum(axis=1, keepdims=True) * matrix
    assert not counts[matrix == 0].any()
    assert stats.chisquare(counts[matrix > 0], expected[matrix > 0], ddof=n - 1).pvalue > 1e-3


def test_a_short_path_on_many_states_follows_the_matrix():
    n, hops, chances = 1_003, [0, 1, 32, 500, 1_002], [0.1, 0.2, 0.3, 0.15, 0.25]
    matrix = sum(p * np.roll(np.eye(n), hop, axis=1) for hop, p in zip(hops, chances, strict=True))
    assert short_walks.is_short(matrix, 20_000)
    path = mt.simulate(mt.MarkovChain(matrix, range(5, n + 5)), 20_000, start=7, seed=0)
    taken, times = np.unique(np.diff(path) % n, return_counts=True)
    assert (path[0], path.min(), path.max(), taken.tolist()) == (7, 5, n + 4, hops)
    assert stats.chisquare(times, times.sum() * np.array(chances)).pvalue > 1e-3


def test_a_draw_that_rounding_carries_past_the_row_takes_a_possible_step():
    matrix = np.tile([0.25, 0.75 - 1e-15, 0], (3, 1))
    path = short_walks._search_rows(matrix, np.ones((3, 1)), 0, np.array([1 - 1e-16]), work=1)
    assert path.tolist() == [0, 1]


def test_successive_steps_are_independent():
    path = mt.simulate(np.full((8, 8), 1 / 8), 900_000, seed=0)
    assert stats.chisquare(np.bincount(path.reshape(-1, 3) @ [64, 8, 1])).pvalue > 1e-3


def test_the_table_holds_even_a_rare_step_at_its_rate():
    row = np.array([1e-9, 0.3, 0, 1e-12, 0.5, 0.2 - 1e-9 - 1e-12])
    slots, places = walking.alias_table(np.tile(row, (6, 1)))
    slots = slots[: places[0]["mask"] + 1]
    share, rates = slots["threshold"] / 2.0**64, np.zeros(6)
    np.add.at(rates, slots["own"], share)
    np.add.at(rates, slots["other"], 1 - share)
    assert_allclose(rates / len(share), row, rtol=1e-7)


@pytest.mark.parametrize(
    "chain",
    [mt.models.random_chain(9, seed=0), mt.models.four_wells(), np.roll(np.eye(7), 1, axis=1)],
    ids=["walks meet at once", "walks meet late", "walks never meet"],
)
def test_lanes_give_the_path_of_a_single_walk(chain, monkeypatch):
    in_lanes = [mt.simulate(chain, 200_003, seed=seed) for seed in range(5)]
    monkeypatch.setattr(walking, "_SHORTEST_LANE", np.inf)
    for seed, path in enumerate(in_lanes):
        assert np.array_equal(mt.simulate(chain, 200_003, seed=seed), path)


def test_one_seed_gives_one_path_however_it_is_run(stored, tangle, monkeypatch):
    matrix = tangle(9, 4, seed=2)
    compiled = mt.simulate(matrix, 200_000, seed=5)
    for loop in (walking._walk, walking._fill_slots):
        monkeypatch.setattr(loop, "_compiled", None)
        monkeypatch.setattr(loop, "_work_done", -np.inf)
    assert mt.simulate(stored(matrix), 500, seed=5).tolist() == compiled[:500].tolist()
    assert mt.simulate(matrix, 500, seed=6).tolist() != compiled[:500].tolist()


@pytest.mark.parametrize(
    "states", [(1, 0), (-5, 10**12), (1, 10**30), ("a", "bc"), (1, "1"), ((0, 0), (0, 1)), (0.5, 1)]
)
def test_the_path_holds_labels(states):
    path = mt.simulate(mt.MarkovChain([[0, 1], [1, 0]], states), 3, start=states[1])
    assert path.shape == (3,)
    assert path.tolist() == [states[1], states[0], states[1]]


def test_integers_are_wide_enough_for_arithmetic():
    assert mt.simulate([[1]], 2).dtype == np.int32


def test_the_default_start_is_stationary():
    chain, rng = mt.MarkovChain([[0.5, 0.5], [0.25, 0.75]]), np.random.default_rng(0)
    ones = sum(int(mt.simulate(chain, 1, seed=rng)[0]) for _ in range(2000))
    assert stats.binomtest(ones, 2000, 2 / 3).pvalue > 1e-3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"length": 5}, "not irreducible"),
        ({"length": 0, "start": 0}, "length"),
        ({"length": 1e12, "start": 0}, "limited"),
        ({"length": 5, "start": 2}, "no state 2"),
        ({"length": 5, "start": 0, "seed": -1}, "seed"),
    ],
)
def test_bad_arguments(options, cause):
    with pytest.raises(mt.MarkovError, match=cause):
        mt.simulate([[0.5, 0.5], [0, 1]], **options)
