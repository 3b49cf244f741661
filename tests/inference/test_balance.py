import numpy as np
import pytest

import markov_tools as mt

WEIGHTS = np.array([[1, 3, 1, 2], [3, 0, 2, 1], [1, 2, 4, 3], [2, 1, 3, 1]])
BALANCED = mt.MarkovChain(WEIGHTS / WEIGHTS.sum(axis=1, keepdims=True))
WELLS = mt.models.four_wells()
GRID = np.arange(625) // 125 * 5 + np.arange(625) % 25 // 5


def short_paths(chain, number, length, rng):
    steps = [np.zeros(number, int)]
    for _ in range(length - 1):
        steps.append((chain.matrix.cumsum(1)[steps[-1], :-1] < rng.random((number, 1))).sum(1))
    return np.transpose(steps)


def persistent(keep, length, rng):
    return ((-1) ** (rng.random(length) > keep).cumsum()).cumsum() % 5


def with_gaps(path, rng):
    return np.where(rng.random(len(path)) < 0.1, np.nan, path)


NO_CURRENT = {
    "four wells": lambda rng: mt.simulate(WELLS, 20_000, seed=rng),
    "coarse grid": lambda rng: GRID[mt.simulate(WELLS, 50_000, seed=rng)],
    "persistent": lambda rng: persistent(0.9, 2_000, rng),
    "very persistent": lambda rng: persistent(0.995, 10_000, rng),
    "200 steps": lambda rng: mt.simulate(BALANCED, 200, seed=rng),
    "one start": lambda rng: list(short_paths(BALANCED, 2_000, 3, rng)),
    "gaps": lambda rng: [with_gaps(mt.simulate(BALANCED, n, seed=rng), rng) for n in (300, 90)],
}


@pytest.mark.parametrize("name", NO_CURRENT)
def test_few_false_alarms(name):
    rng = np.random.default_rng(0)
    pvalues = np.array(
        [mt.detailed_balance_test(NO_CURRENT[name](rng), seed=rng).pvalue for _ in range(30)]
    )
    assert np.sum(pvalues <= 0.05) <= 5  # A true rate of 5% exceeds this once in 300 runs.
    assert np.isnan(pvalues).sum() <= 5


def test_finds_the_weak_drive_of_the_four_wells():
    chain = mt.models.four_wells(drive=0.1)
    found = [
        mt.detailed_balance_test(mt.simulate(chain, 200_000, seed=k), seed=k) for k in range(10)
    ]
    assert sum(each.conclusion == "current" for each in found) >= 7


def test_edges_name_the_driven_cycle_in_its_direction():
    flux = np.pad(WEIGHTS, (0, 2))
    flux[[3, 4, 5], [4, 5, 3]], flux[[4, 5, 3], [3, 4, 5]] = 1, 3
    path = mt.simulate(mt.MarkovChain(flux / flux.sum(1)[:, None], "abcxyz"), 20_000, seed=0)
    found = mt.detailed_balance_test(path, seed=0, false_discovery_rate=0.001)
    assert set(found.edges) == {("y", "x"), ("z", "y"), ("x", "z")}
    backwards = mt.detailed_balance_test(path[::-1], seed=0, false_discovery_rate=0.001)
    assert set(backwards.edges) == {edge[::-1] for edge in found.edges}


@pytest.mark.parametrize("path", ["ab" * 500, "abcbdb" * 100, "aaaa", [list("abc")] * 100])
def test_a_tree_has_no_cycle(path):
    found = mt.detailed_balance_test(path)
    assert found.pvalue == 1 and "no cycle can carry a current" in repr(found)


@pytest.mark.parametrize("path", ["abca", "abc" * 10, "ab" * 500 + "c" + "ab" * 500])
def test_too_little_data_cannot_tell(path):
    found = mt.detailed_balance_test(path, seed=0)
    assert found.conclusion == "cannot tell" and np.isnan(found.pvalue) and not found.edges


def test_relaxation_of_lumped_states_is_no_current():
    downhill = mt.MarkovChain(
        0.9 * np.eye(6, k=1) + 0.1 * np.eye(6, k=-1) + np.diag([0.1, 0, 0, 0, 0, 0.9])
    )
    for length in (4, 10):
        paths = short_paths(downhill, 1_000, length, np.random.default_rng(0)) % 3
        found = mt.detailed_balance_test(list(paths), seed=0)
        assert found.conclusion == "cannot tell" and "relaxation" in found.verdict


def test_short_markov_paths_from_one_start_can_show_a_current():
    rng = np.random.default_rng(0)
    draws = (list(short_paths(mt.models.ring(), 1_000, 8, rng)) for _ in range(10))
    assert sum(mt.detailed_balance_test(paths, seed=0).pvalue < 0.01 for paths in draws) >= 8


def test_separate_parts_and_lags():
    paths = [
        mt.simulate(mt.models.ring(5), 9_000, seed=0) + 10,
        mt.simulate(BALANCED, 9_000, seed=0),
    ]
    assert (10, 11) in mt.detailed_balance_test(paths, lag=3, seed=0).edges


def test_a_large_p_value_is_not_called_equilibrium_and_follows_the_seed():
    path = mt.simulate(BALANCED, 3_000, seed=0)
    found = mt.detailed_balance_test(np.concatenate([path, path[::-1]]), seed=1)
    assert found.conclusion == "no evidence" and "may remain" in repr(found)
    assert len({mt.detailed_balance_test(path, seed=1).pvalue for _ in range(2)}) == 1


def test_a_descent_that_winds_round_the_labels_and_stops_is_no_current():
    staircase = 0.9 * np.eye(20, k=1) + 0.1 * np.eye(20, k=-1) + np.diag([0.1, *[0] * 18, 0.9])
    paths = short_paths(mt.MarkovChain(staircase), 300, 50, np.random.default_rng(0)) % 3
    for data in list(paths), [mt.count(path) for path in paths]:
        assert mt.detailed_balance_test(data, seed=0).conclusion == "cannot tell"
        assert mt.estimate_entropy_production(data, seed=0).low <= 0


def test_a_lasting_current_shows_through_relaxation_and_memory():
    paths = short_paths(mt.models.ring(4, 0.4, 0.1), 50, 100, np.random.default_rng(0)).clip(max=2)
    assert mt.markov_test(list(paths)).conclusion == "memory"
    assert set(mt.detailed_balance_test(list(paths), seed=0).edges) == {(0, 1), (1, 2), (2, 0)}


@pytest.mark.parametrize("repeats", [2_000, 3_000, 5_000, 10_000])
def test_flows_that_cancel_exactly_are_no_current(repeats):
    path = np.tile([0, 1, 2, 0, 2, 1, 1, 0, 0], repeats)
    assert mt.detailed_balance_test(path, seed=0).conclusion != "current"


@pytest.mark.parametrize("back", [0, 30, 100, 300])
def test_a_walker_who_turns_once_or_never_cannot_tell(back):
    path = np.cumsum([-1] * back + [1] * (2_000 - back)) % 5
    assert mt.detailed_balance_test(path, seed=0).conclusion == "cannot tell"
    assert mt.estimate_entropy_production(path, seed=0).low <= 0


def test_separate_paths_or_random_stays_show_that_a_ring_is_one_way():
    paths = [np.arange(k, k + 30) % 3 for k in range(21)]
    timed = mt.simulate(mt.ContinuousChain(np.roll(np.eye(3), 1, axis=1)), time=300, seed=0)
    for record in paths, timed:
        assert mt.detailed_balance_test(record, seed=0).conclusion == "current"
