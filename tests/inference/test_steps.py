"""The test for a current and the entropy estimate, on each kind of record."""

import numpy as np
import pytest

import markov_tools as mt

METHODS = [mt.detailed_balance_test, mt.estimate_entropy_production]
MOTOR = mt.ContinuousChain([[0, 2, 1], [1e6, 0, 2e6], [2, 1, 0]], "abc", unit="s")


def persistent(keep, length, seed=0):
    return ((-1) ** (np.random.default_rng(seed).random(length) > keep).cumsum()).cumsum() % 5


def test_jumps_give_nats_per_unit_of_time():
    path = mt.simulate(MOTOR, time=2_000, seed=0)
    found = mt.estimate_entropy_production(path, seed=0)
    assert 0.8 < found.low < mt.entropy_production(MOTOR) < found.high < 1.3 and "(s)" in found.unit
    slow = mt.Jumps(60 * path.times, path.states, 60 * path.end)
    assert mt.estimate_entropy_production(slow, seed=0).high == pytest.approx(found.high / 60)
    assert set(mt.detailed_balance_test(path, seed=0).edges) == {*zip("abc", "bca", strict=True)}


def test_censored_stays_and_subjects_who_never_jump_add_their_time():
    paths = [mt.simulate(MOTOR, time=0.2, start="a", seed=seed) for seed in range(1_500)]
    found = mt.estimate_entropy_production(paths, seed=0)
    plain = mt.entropy_production(mt.estimate_rates(paths))
    assert found.value == pytest.approx(plain, rel=0.06)


def test_time_that_was_not_watched_is_left_out():
    path = mt.simulate(MOTOR, time=500, seed=0)
    paused = mt.Jumps([*path.times, 500], [*path.states, None], end=5_000)
    values = [mt.estimate_entropy_production(each, seed=0).value for each in (path, paused)]
    assert values[0] == pytest.approx(values[1])


@pytest.mark.parametrize(
    ("number", "back", "length", "start"),
    [(20, 0.18, 200, None), (100, 0.18, 200, None), (20, 0.05, 2_000, 0)],
)
def test_counts_match_the_paths(number, back, length, start):
    ring = mt.models.ring(4, 0.2, back)
    paths = [mt.simulate(ring, length, start=start, seed=k) for k in range(number)]
    tables = [mt.count(path, lag=2) for path in paths]
    for method, field in zip(METHODS, ["pvalue", "high"], strict=True):
        sent, whole = method(tables, seed=0), method(paths, 2, seed=0)
        assert getattr(sent, field) == pytest.approx(getattr(whole, field))
        assert "Only the paths" in repr(sent)


def test_memory_shows_an_arrow_that_single_steps_hide():
    moves = mt.MarkovChain(np.array([[3, 5, 2], [5, 2, 3], [2, 3, 5]]) / 10, [0, 1, -1])
    path = np.cumsum(mt.simulate(moves, 20_000, seed=0)) % 3
    first, second = (mt.estimate_entropy_production(path, order=k, seed=0) for k in (1, 2))
    assert first.low < 0 < first.high < 0.003
    assert 0.23 < second.low < 0.3 * np.log(2.5) < second.high < 0.32
    edges = mt.detailed_balance_test(path, order=2, seed=0).edges
    assert ((0, 0), (0, 1)) in edges and ((1, 0), (0, 0)) not in edges


def test_a_higher_order_adds_nothing_to_a_first_order_chain():
    path = mt.simulate(mt.models.ring(), 50_000, seed=0)
    values = [mt.estimate_entropy_production(path, order=k, seed=0).value for k in (1, 2, 3)]
    assert values == pytest.approx([values[0]] * 3, rel=0.03)


def test_a_walker_who_keeps_its_direction_produces_nothing():
    found = mt.estimate_entropy_production(persistent(0.9, 20_000), order=2, seed=0)
    assert found.low <= 0 <= found.high < 0.002


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("spell", [lambda a, b: (a, b), "{}-{}".format, lambda a, b: 5 * a + b])
@pytest.mark.parametrize("lag", [1, 3])
def test_overlapping_pairs_point_to_order(method, spell, lag):
    path = persistent(0.6, 1_000).tolist()
    with pytest.raises(mt.MarkovError, match="order=2"):
        method(list(map(spell, path, path[1:])), lag)


def test_a_one_way_cycle_of_long_and_short_stays_is_not_taken_for_pairs():
    machine = [[0.8, 0.2, 0, 0], [0, 0, 1, 0], [0, 0, 0.7, 0.3], [1, 0, 0, 0]]
    path = mt.simulate(machine, 2_000, seed=0)
    assert mt.detailed_balance_test(path, seed=0).conclusion == "current"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("paths", "options", "cause"),
    [
        (mt.Visits([0, 1, 2], "abc"), {}, "estimate_rates"),
        (mt.Jumps([0, 1, 2], "abc"), {"lag": 2}, "do not apply"),
        (mt.Jumps([0], "a", 5), {}, "no jump"),
        (mt.count("abca"), {}, "8 or more"),
        ([mt.count("abca")] * 8, {"order": 2}, "paths themselves"),
        (np.random.default_rng(0).integers(5, size=300), {"order": 5}, "too high"),
    ],
)
def test_refusals_name_the_cause(method, paths, options, cause):
    with pytest.raises(mt.MarkovError, match=cause):
        method(paths, **options)


def test_one_stay_that_holds_nearly_all_the_time_cannot_tell():
    path = mt.simulate(MOTOR, time=200, seed=0)
    stuck = mt.Jumps(path.times, path.states, end=1e6)
    for found in mt.estimate_entropy_production(stuck), mt.entropy_bound(stuck, [("a", "b")]):
        assert np.isnan(found.value) and "Cannot tell" in found.note
