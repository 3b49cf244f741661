import numpy as np
import pytest
from scipy.stats import t as student

import markov_tools as mt
from markov_tools.inference.resampling import reweighted

CHAIN = mt.MarkovChain([[0.8, 0.15, 0.05], [0.1, 0.7, 0.2], [0.3, 0.1, 0.6]], "abc")
PATH = mt.simulate(CHAIN, 5_000, seed=0)


def matrix(chain):
    return chain.matrix


def slowest(chain):
    return mt.spectrum(chain, 2).timescales[0]


def covers(found, truth):
    return np.mean((found.low <= truth) & (truth <= found.high))


@pytest.mark.parametrize("statistic", [matrix, mt.stationary, slowest])
def test_covers_the_truth_from_one_path(statistic):
    paths = (mt.simulate(CHAIN, 2_000, seed=seed) for seed in range(40))
    found = [mt.interval(path, statistic, seed=0, replicates=100) for path in paths]
    assert np.mean([covers(each, statistic(CHAIN)) for each in found]) >= 0.85


def test_width_on_a_markov_path_is_binomial():
    found, chain = mt.interval(PATH, matrix, seed=0), mt.estimate(PATH)
    error = np.sqrt(chain.matrix * (1 - chain.matrix) / chain.counts.matrix.sum(1, keepdims=True))
    assert np.array_equal(found.value, chain.matrix)
    assert np.mean((found.high - found.low) / (2 * 1.96 * error)) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("subjects", [3, 8, 30])
def test_subjects_who_differ_get_students_interval(subjects):
    rates = np.linspace(0.28, 0.32, subjects)
    paths = [mt.simulate([[1 - p, p], [p, 1 - p]], 50_000, seed=k) for k, p in enumerate(rates)]
    found = mt.interval(paths, lambda chain: chain.matrix[0, 1], seed=0, replicates=1_000)
    width = 2 * student.ppf(0.975, subjects - 1) * rates.std(ddof=1) / np.sqrt(subjects)
    assert found.blocks == subjects
    assert found.high - found.low == pytest.approx(width, rel=0.25)


def test_limits_of_a_probability_stay_probabilities():
    found = mt.interval([PATH[:100], PATH[100:200]], matrix, seed=0)
    assert found.low.min() >= 0 and found.high.max() <= 1


def test_a_state_seen_in_one_block_still_gets_a_wide_interval():
    path = [0, 1] * 2_000 + [2, 2, 2, 3, 2, 3, 3, 2] + [0, 1] * 2_050
    found = mt.interval(path, lambda chain: chain.matrix[2, 2], seed=0)
    assert found.value == 0.4 and found.high - found.low > 0.5 and found.failed == 0


def test_a_scrap_of_a_second_path_does_not_narrow_the_interval():
    alone = mt.interval(PATH, matrix, seed=0)
    both = mt.interval([PATH, PATH[:2]], matrix, seed=0)
    assert (both.high - both.low >= 0.6 * (alone.high - alone.low)).all()


@pytest.mark.parametrize("reversible", [False, True])
def test_a_single_exit_is_no_certainty(reversible):
    path = "aabb" * 50 + "cb" + "aabb" * 50
    found = mt.interval(path, matrix, seed=0, reversible=reversible)
    assert (found.high - found.low)[2].min() > 0.5 and (found.high - found.low)[:2].max() < 0.2


def test_an_absorbing_state_is_certain_however_briefly_it_is_seen():
    paths = [list("ab" * k + "z") for k in range(1, 12)] + [list("abzz")]
    found = mt.interval(paths, matrix, seed=0, absorbing=["z"])
    assert found.low[2].tolist() == found.high[2].tolist() == [0, 0, 1]


def test_pieces_between_gaps_are_not_taken_for_subjects():
    path = [None if t == 2_500 else state for t, state in enumerate(PATH)]
    assert mt.interval(path, matrix, seed=0).blocks == 64


def test_undefined_replicates_are_reported_and_count_against_the_limits():
    middle = mt.estimate(PATH).matrix[0, 0]

    def fragile(chain):
        if chain.matrix[0, 0] > middle:
            raise mt.MarkovError("undefined")
        return chain.matrix[0, 0]

    found = mt.interval(PATH, fragile, seed=0)
    assert 60 < found.failed < 140 and (found.low, found.high) == (-np.inf, np.inf)
    assert f"undefined on {found.failed} of 200" in repr(found)


def test_too_little_data_cannot_tell():
    found = mt.interval("abbaab", mt.stationary)
    assert np.isinf([found.low, found.high]).all() and "Cannot tell" in repr(found)


def test_an_infinite_estimate_cannot_tell():
    found = mt.interval("aabcabbc" * 50, mt.entropy_production, seed=0)
    assert found.low == -np.inf and "estimate_entropy_production" in found.note


def test_options_reach_every_replicate():
    path = ["start", *PATH]
    found = mt.interval(path, mt.entropy_production, trim=True, reversible=True, lag=2, seed=0)
    assert found.high < 1e-12 and "'start'" in found.note and found.states == tuple("abc")
    games = [list("ab" * k + "z") for k in range(1, 30)]
    found = mt.interval(games, lambda c: mt.hitting_times(c, ["z"])[0], absorbing=["z"], seed=0)
    assert found.low < found.value == pytest.approx(30) and found.high > 30


def test_large_and_sparse_matrices():
    for n in (40, 2_100):
        path = mt.simulate(mt.models.ring(n, 0.8, 0.1), 20_000, seed=0)
        found = mt.interval(path, matrix, seed=0, replicates=40)
        assert found.low[0, 1] < found.value[0, 1] < found.high[0, 1]
        assert found.high[0, 5] > 0 or "Only the stored entries" in found.note


def test_one_seed_gives_one_result():
    first, again, other = (mt.interval(PATH, slowest, seed=seed).low for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("paths", "statistic", "level", "cause"),
    [
        (PATH, matrix, 95, "between 0 and 1"),
        (PATH, "matrix", 0.95, "function of a chain"),
        (PATH, mt.spectrum, 0.95, "real numbers"),
        (PATH, lambda chain: [chain.matrix, 1], 0.95, "real numbers"),
        (PATH, lambda c: c.matrix[c.matrix > mt.estimate(PATH).matrix[0, 0]], 0.95, "shape"),
        (mt.reverse_ergodic(PATH), matrix, 0.95, "paths themselves"),
        ("ababcdcd", matrix, 0.95, "not strongly connected"),
    ],
)
def test_bad_input(paths, statistic, level, cause):
    with pytest.raises(mt.MarkovError, match=cause):
        mt.interval(paths, statistic, level, seed=0)


def test_the_slowest_of_tied_modes_is_covered():
    tied = mt.MarkovChain(0.5 * np.eye(20) + 0.5 / 20)

    def second(chain):
        return np.sort(abs(np.linalg.eigvals(chain.matrix)))[-2]

    paths = (mt.simulate(tied, 5_000, seed=seed) for seed in range(15))
    found = [mt.interval(path, second, seed=0, replicates=100) for path in paths]
    assert min(each.value for each in found) > 0.5
    assert np.mean([covers(each, 0.5) for each in found]) >= 0.8


def test_a_single_table_gets_binomial_limits():
    table = mt.Counts([[70, 30], [40, 60]], lag=0.5, unit="years")
    found = mt.interval(table, lambda chain: chain.matrix[0, 1], seed=0, replicates=2_000)
    assert (found.low, found.high) == pytest.approx((0.217, 0.395), abs=0.01)
    assert "one chain" in found.note and "any time is in years" in repr(found)


@pytest.mark.parametrize("number", [3, 150])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_list_of_counts_gives_what_its_paths_give(number, weighted):
    paths = [*np.array_split(PATH, number), ["a", "d", "d", None, "d", "a", "a"]]
    weights = np.arange(len(paths)) % 5 + 0.5 if weighted else None
    found, expected = (
        mt.interval(data, matrix, seed=0, weights=weights)
        for data in ([mt.count(path) for path in paths], paths)
    )
    assert found.states == expected.states and found.blocks == expected.blocks
    assert found.low == pytest.approx(expected.low) and found.high == pytest.approx(expected.high)


def test_only_the_ratios_of_weights_matter():
    paths = [*np.array_split(PATH, 9), list("adda")]
    plain, heavy = (mt.interval(paths, matrix, seed=0, weights=w) for w in (None, [1e3] * 10))
    assert heavy.low == pytest.approx(plain.low) and heavy.high == pytest.approx(plain.high)


def test_labelled_statistics_keep_their_labels():
    plain = mt.interval(PATH, mt.stationary, seed=0)
    found = mt.interval(PATH, lambda c: c.label(mt.stationary(c)).sort_values(), seed=0)
    assert found.high[list("abc")].tolist() == plain.high.tolist()
    assert [line.split()[0] for line in repr(plain).splitlines()[2:]] == list("abc")
    frame = mt.interval(PATH, lambda chain: chain.label(chain.matrix), seed=0)
    assert frame.low.loc["c", "a"] < 0.3 < frame.high.loc["c", "a"]
    assert "<th" in frame._repr_html_()


@pytest.mark.parametrize("paths", [PATH, np.array_split(PATH, 2), np.array_split(PATH, 20)])
def test_any_estimator_can_be_resampled(paths):
    found = mt.interval(paths, matrix, seed=0, fit=lambda p: mt.estimate(p), replicates=100)
    plain = mt.interval(PATH, matrix, seed=0)
    assert np.mean((found.high - found.low) / (plain.high - plain.low)) == pytest.approx(
        1, abs=0.25
    )


@pytest.mark.parametrize("fit", [mt.reverse_ergodic, lambda paths: mt.reverse_ergodic(paths)])
@pytest.mark.parametrize("paths", [PATH, np.array_split(PATH, 3), [*PATH[:99], None, *PATH[99:]]])
def test_looping_invents_no_step_between_blocks(paths, fit):
    found, plain = (mt.interval(paths, matrix, seed=0, fit=each) for each in (fit, None))
    assert np.array_equal(found.value, mt.reverse_ergodic(paths).matrix) and "Added" in found.note
    assert found.high - found.low == pytest.approx(plain.high - plain.low, rel=0.1)


def test_the_steps_that_loop_many_short_paths_are_noisy_too():
    pairs = list(np.random.default_rng(0).integers(2, size=(1_000, 1)).repeat(2, axis=1))
    found = mt.interval(pairs, mt.stationary, seed=0, fit=mt.reverse_ergodic)
    assert found.high - found.low == pytest.approx(2 * 1.96 * np.sqrt(0.25 / 1_000), rel=0.2)


def test_a_fit_that_loops_other_states_is_not_given_the_counts_of_the_paths():
    def swapped(paths):
        return mt.reverse_ergodic(
            [np.where(p == "a", "b", np.where(p == "b", "a", p)) for p in paths]
        )

    found = mt.interval([PATH], matrix, seed=0, fit=swapped, replicates=40)
    assert 0.6 < found.low[0, 0] < 0.7 < found.high[0, 0] < 0.78


def test_one_odd_subject_does_not_leave_a_limit_to_the_seed():
    # One of these nights is 44% N1. With 20,000 replicates the upper limit is 0.163.
    nights = [mt.count(night) for night in mt.datasets.sleep()]
    highs = [mt.interval(nights, mt.stationary, seed=seed).high[0] for seed in range(6)]
    assert highs == pytest.approx([0.163] * 6, abs=0.015)


@pytest.mark.parametrize(
    ("odd", "replicates", "fits"), [(False, None, 200), (True, None, 1_000), (True, 50, 50)]
)
def test_only_an_odd_subject_costs_more_replicates(odd, replicates, fits):
    paths, chains = np.array_split(PATH, 20) + [["a"] * 250] * odd, []
    mt.interval(paths, lambda chain: chains.append(chain) or 0, seed=0, replicates=replicates)
    assert len(chains) == 1 + fits


def test_a_model_can_offer_its_own_replicates():
    values = np.random.default_rng(0).normal(size=12)

    class Mean:
        def __init__(self, weights):
            self.mean = np.average(values, weights=weights)

        def replicates(self, number, level, rng):
            return reweighted(Mean, np.ones(12), number, level, rng)

    found = mt.interval(None, lambda m: m.mean, seed=0, fit=lambda _: Mean(None), replicates=1_000)
    width = 2 * student.ppf(0.975, 11) * values.std(ddof=1) / np.sqrt(12)
    assert found.high - found.low == pytest.approx(width, rel=0.15)


def test_a_chain_with_memory():
    found = mt.interval(PATH, matrix, seed=0, order=2)
    assert covers(found, np.tile(CHAIN.matrix, (3, 1))) >= 0.8
    certain = mt.interval("aabb" * 100, matrix, seed=0, order=2)
    assert (certain.high - certain.low) == pytest.approx(0.03, abs=0.002)


def test_an_unknown_fit_that_never_varies_is_not_certain():
    found = mt.interval("ab" * 200, float, seed=0, fit=lambda paths: 0.0, replicates=40)
    assert (found.low, found.high) == (-np.inf, np.inf) and "Cannot tell" in found.note


def test_a_time_that_rests_on_two_events_is_not_taken_for_a_tie():
    table = mt.Counts([[98, 2]], ["ill", "dead"])
    found = mt.interval(table, lambda c: mt.hitting_times(c, "dead")[0], absorbing="dead", seed=0)
    assert found.value == pytest.approx(50) and 10 < found.low < 20  # The exact limit is 14.2.
