import numpy as np
import pytest

import markov_tools as mt

MOTOR = mt.ContinuousChain([[0, 2, 1], [1e6, 0, 2e6], [2, 1, 0]], unit="s")


def test_ends_and_gaps_cut_stays():
    found = mt.dwell_times([[*"aabbba", None, *"abb"], list("bab")])
    assert found.lengths["a"].tolist() == [2, 1, 1, 1]
    assert found.cut_start["a"].tolist() == [True, False, True, False]
    assert found.cut_end["a"].tolist() == [False, True, False, False]
    assert found.lengths["b"].tolist() == [3, 2, 1, 1]
    assert found.cut["b"].tolist() == [False, True, True, True]
    assert found.test.conclusion == "cannot tell"


def test_means_are_those_of_the_fitted_chain():
    nights = mt.datasets.sleep()
    found = mt.dwell_times(nights)
    assert found.means == pytest.approx(1 / (1 - mt.estimate(nights).matrix.diagonal()))
    assert found.test.conclusion == "memory" and "Wake" in repr(found)


def test_jumps_merge_repeats_and_keep_the_last_stay():
    path = mt.Jumps([0, 1, 3, 4, 6, 7], ["a", "b", "b", None, "a", "b"], end=9, unit="h")
    found = mt.dwell_times(path)
    assert found.lengths["b"].tolist() == [3, 2] and found.cut_end["b"].all()
    assert found.means.tolist() == [1, np.inf] and found.unit == "h"


def test_survival_is_kaplan_and_meiers():
    # Stays in b of 1 and 3 end, and one of 2 is cut.
    found = mt.dwell_times(mt.Jumps([0, 1, 2, 3, 6, 7], "ababab", end=9))
    times, seen, law = found.survival("b")
    assert times.tolist() == [0, 1, 2, 3] and seen == pytest.approx([1, 2 / 3, 2 / 3, 0])
    assert law == pytest.approx(np.exp(-times / 3))


def censored(rng):
    lives, ends = rng.exponential(size=100), rng.uniform(0, 0.8, 100)
    return [
        mt.Jumps([0, life], "ab") if life < end else mt.Jumps([0], "a", end)
        for life, end in zip(lives, ends, strict=True)
    ]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: mt.simulate(mt.models.ring(), 1_000, seed=rng),
        lambda rng: mt.simulate(MOTOR, time=100, seed=rng),
        lambda rng: mt.Jumps(0.1 * rng.geometric(0.05, 5_000).cumsum(), np.arange(5_000) % 2),
        censored,
    ],
)
def test_few_false_alarms(draw):
    rng = np.random.default_rng(0)
    pvalues = np.array([mt.dwell_times(draw(rng)).test.pvalue for _ in range(60)])
    assert np.sum(pvalues <= 0.05) <= 8 and 0.35 < pvalues.mean() < 0.65


def test_names_the_state_with_a_timer():
    rng = np.random.default_rng(0)
    times = rng.gamma(np.tile([1, 3], 200)).cumsum()
    found = mt.dwell_times(mt.Jumps(times, "ab" * 200))
    assert found.pvalues[0] < 1e-6 < found.pvalues[1] and "in a are not exponential" in repr(found)


@pytest.mark.parametrize("paths", [mt.count("aab"), mt.Visits([0, 1], "ab"), [None, None]])
def test_refuses_data_without_stays(paths):
    with pytest.raises(mt.MarkovError):
        mt.dwell_times(paths)


def test_a_perfect_timer_is_not_taken_for_a_coarse_clock():
    assert mt.dwell_times(mt.Jumps(np.arange(100.0), "ab" * 50)).test.conclusion == "memory"
