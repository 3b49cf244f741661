import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import markov_tools as mt
from markov_tools.models import forager_walk


@pytest.fixture(scope="module")
def run():
    return forager_walk(seed=1)


def test_a_seed_fixes_the_run_and_a_short_track_starts_a_long_one(run):
    short = forager_walk(500, seed=1)
    np.testing.assert_array_equal(short.food, run.food)
    np.testing.assert_allclose(short.track, run.track[:500], atol=1e-9)
    assert not np.allclose(forager_walk(500, seed=2).track, short.track)


@pytest.mark.parametrize("seed", range(3))
def test_patches_lie_near_home_and_apart(seed):
    food = forager_walk(1, seed=seed).food
    assert food.shape == (5, 2)
    assert np.hypot(*food.T).max() <= 7
    assert pdist(food).min() >= 5


def test_meals_come_only_inside_a_patch_and_there_half_the_time(run):
    distances, ate = cdist(run.track, run.food), run.meals >= 0
    assert (distances[ate, run.meals[ate]] < 1).all()
    assert ate[distances.min(axis=1) < 1].mean() == pytest.approx(0.5, abs=0.01)


def test_it_searches_round_its_last_meal_until_its_patience_runs_out(run):
    times = np.arange(len(run.meals))
    last_meal = np.maximum.accumulate(np.where(run.meals >= 0, times, -1000))[:-1]
    searching = times[:-1] - last_meal < 24
    steps = np.diff(run.track, axis=0)
    np.testing.assert_allclose(np.hypot(*steps[~searching].T), 1.5)
    pull = (run.track[last_meal[searching]] - run.track[:-1][searching]) / 2
    np.testing.assert_allclose((steps[searching] - pull).std(axis=0), 0.4, rtol=0.02)


def test_with_no_patience_it_keeps_to_a_home_range_but_still_finds_new_ground():
    track = forager_walk(patience=0, seed=0).track
    cells = [len(np.unique(np.rint(track[:length]), axis=0)) for length in (10_000, 100_000)]
    assert np.hypot(*track.T).mean() < 10
    assert cells[1] > 1.1 * cells[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"length": 0}, "length"),
        ({"length": 10**8}, "limit of 10,000,000"),
        ({"patience": -1}, "patience"),
        ({"seed": "x"}, "seed"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(mt.MarkovError, match=cause):
        forager_walk(**options)
