"""Intervals for rates."""

import numpy as np
import pytest
from scipy.optimize import brentq

import markov_tools as mt


def rates(chain):
    return chain.rates


def test_a_long_record_has_the_poisson_error():
    path = mt.simulate(mt.ContinuousChain([[0, 1], [2, 0]]), steps=8_000, seed=0)
    found = mt.interval(path, rates, seed=0)
    assert (found.high - found.low)[0, 1] == pytest.approx(2 * 1.96 / np.sqrt(4_000), rel=0.3)


def test_an_unseen_jump_gets_the_rule_of_three_unless_it_is_ruled_out():
    path = mt.Jumps(range(301), np.arange(301) % 3)
    found = mt.interval(path, rates, seed=0)
    assert (found.low[0, 2], found.high[0, 2]) == pytest.approx((0, 0.03), rel=0.01)
    assert mt.interval(path, rates, seed=0, allowed=[(0, 1), (1, 2), (2, 0)]).high[0, 2] == 0


def test_a_state_that_one_subject_visited_still_has_noise():
    odd = mt.Jumps(range(101), "cd" * 50 + "c")
    usual = [mt.Jumps(range(101), "ab" * 50 + "a")] * 30
    found = mt.interval([odd, *usual], lambda chain: chain.rates[2, 3], seed=0)
    assert (found.low, found.high) == pytest.approx((0.74, 1.3), abs=0.1)


def test_subjects_who_differ_widen_the_interval():
    chain = mt.ContinuousChain([[0, 1], [1, 0]])
    paths = [mt.simulate(chain, steps=500, seed=seed) for seed in range(12)]
    mixed = [mt.Jumps(path.times * (1 + k % 2), path.states) for k, path in enumerate(paths)]
    alike, unlike = (mt.interval(each, rates, seed=0) for each in (paths, mixed))
    assert (unlike.high / unlike.low)[0, 1] > (alike.high / alike.low)[0, 1] ** 2


def test_one_odd_subject_does_not_leave_a_limit_to_the_seed():
    # One of these nights is 44% N1. With 200 replicates, this limit ranges from 0.14 to 0.18.
    nights = [mt.Jumps(range(len(night)), night) for night in mt.datasets.sleep()]
    highs = [mt.interval(nights, mt.stationary, seed=seed).high[0] for seed in range(4)]
    assert highs == pytest.approx([0.163] * 4, abs=0.015)


def test_visits_cover_the_likelihood_limit_of_a_jump_never_seen():
    records = [mt.Visits([0, 2], "aa")] * 50
    found = mt.interval(records, rates, seed=0, allowed=[("a", "b")])
    assert found.high[0, 1] == pytest.approx(1.96**2 / 2 / 100, rel=0.04)


def test_a_rate_with_no_upper_limit_says_so():
    """With 45 changes in 100, a chance of 1/2 is not ruled out, and only endless rates give it."""
    pairs = ["ab", "ba"] * 22 + ["ab"] + ["aa", "bb"] * 27 + ["aa"]
    found = mt.interval([mt.Visits([0, 1], pair) for pair in pairs], rates, seed=0, replicates=40)
    assert found.value[0, 1] == pytest.approx(-np.log(0.1) / 2, rel=0.03)
    assert 0 < found.low[0, 1] < found.high[0, 1] == np.inf


def test_visits_reach_the_profile_limit():
    records = [mt.Visits([0, 1], pair) for pair in ["ab"] * 2 + ["aa"] * 98]

    def excess(p):
        return 2 * np.log(0.02 / p) + 98 * np.log(0.98 / (1 - p)) - 1.96**2 / 2

    found = mt.interval(records, rates, seed=0, absorbing="b", replicates=40)
    assert found.high[0, 1] > -0.97 * np.log1p(-brentq(excess, 0.02, 0.5))


def test_an_unfixed_rate_has_no_limits():
    found = mt.interval(mt.Visits(range(20), "ab" * 10), rates, seed=0, replicates=40)
    assert np.isinf(found.high).all()
    assert "cannot fix" in found.note
