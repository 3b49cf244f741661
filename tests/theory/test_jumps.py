"""Exact paths of continuous chains."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.stats import kstest

import markov_tools as mt
from markov_tools.engines.walking import _fill_times

RATES = np.array([[0, 2, 1], [0.5, 0, 0], [4, 6, 0.0]])


@pytest.mark.parametrize("store", [np.array, csr_array])
def test_stays_are_exponential_and_jumps_follow_the_rates(store):
    path = mt.simulate(mt.ContinuousChain(store(RATES)), steps=30_000, seed=0)
    assert (len(path), path.times[0], path.end) == (30_001, 0, path.times[-1])
    exits = RATES.sum(axis=1)
    assert kstest(np.diff(path.times) * exits[path.states[:-1]], "expon").pvalue > 0.001
    assert mt.estimate(path.states).matrix == pytest.approx(RATES / exits[:, None], abs=0.02)


def test_the_state_at_a_time_has_the_law_of_the_forward_equation():
    chain, rng = mt.ContinuousChain([[0, 1], [2, 0]], "ab"), np.random.default_rng(0)
    ends = [mt.simulate(chain, time=0.4, start="a", seed=rng).states[-1] for _ in range(2_000)]
    assert ends.count("b") / 2_000 == pytest.approx((1 - np.exp(-1.2)) / 3, abs=0.03)


def test_a_longer_time_continues_the_same_path():
    chain = mt.ContinuousChain(RATES, unit="s")
    short, long = mt.simulate(chain, 99.5, seed=1), mt.simulate(chain, time=900, seed=1)
    assert (short.end, short.unit) == (99.5, "s")
    assert np.array_equal(short.times, long.times[long.times < 99.5])
    assert len(mt.simulate(chain, time=0)) == len(mt.simulate(chain, steps=0)) == 1


def test_an_absorbed_path_stops():
    chain = mt.ContinuousChain([[0, 1], [0, 0]], [7, 3])
    timed, counted = (mt.simulate(chain, start=7, **how) for how in ({"time": 1e15}, {"steps": 9}))
    assert timed.states.tolist() == counted.states.tolist() == [7, 3]
    assert (timed.end, counted.end) == (1e15, counted.times[1])


def test_stiff_rates_never_repeat_a_time():
    path = mt.simulate(mt.ContinuousChain([[0, 1e-9], [1e9, 0]]), steps=1_000, seed=0)
    assert (np.diff(path.times) > 0).all()
    assert "rounded" in path.notes[0]


def test_an_endless_path_is_refused():
    with pytest.raises(mt.MarkovError, match="limit of 200,000,000 jumps"):
        mt.simulate(mt.ContinuousChain(RATES), time=1e12)


def test_a_stay_is_minus_the_logarithm_of_its_uniform_number():
    bits = np.uint64(5) + np.arange(2_000, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    expected = -np.log(((bits >> np.uint64(11)) + 0.5) / 2**53).cumsum()[:-1]
    for fill in (_fill_times, _fill_times._loop):
        with np.errstate(over="ignore"):
            fill(
                times := np.empty(2_000),
                np.zeros(2_000, np.int32),
                np.ones(1),
                np.inf,
                np.uint64(5),
            )
        assert times[1:] == pytest.approx(expected, rel=1e-14)
