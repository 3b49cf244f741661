from collections import Counter

import numpy as np
import pytest

import markov_tools as mt


def persistent(keep, length, seed=0):
    return ((-1) ** (np.random.default_rng(seed).random(length) > keep).cumsum()).cumsum() % 5


@pytest.mark.parametrize(("order", "lag"), [(2, 1), (3, 1), (2, 3)])
def test_rows_are_the_shares_of_each_word_and_no_word_spans_a_break(order, lag):
    pieces = [np.random.default_rng(seed).integers(2, size=150).tolist() for seed in range(3)]
    model = mt.estimate([[*pieces[0], None, *pieces[1]], pieces[2]], lag, order=order)
    span = order * lag + 1
    words = Counter(tuple(p[t : t + span : lag]) for p in pieces for t in range(151 - span))
    counts = np.array([[words[*history, state] for state in (0, 1)] for history in model.histories])
    assert len(counts) == 2**order and model.counts.total == words.total()
    assert model.matrix == pytest.approx(counts / counts.sum(axis=1, keepdims=True))
    assert model.log_likelihood == pytest.approx((counts * np.log(model.matrix)).sum())


def test_histories_too_long_for_one_number():
    path = np.tile(np.random.default_rng(0).integers(50, size=200), 3).tolist()
    model = mt.estimate(path, order=25)
    assert set(model.histories) == {tuple(path[t : t + 25]) for t in range(200)}


def test_a_history_seen_only_at_the_end_is_left_out():
    model = mt.estimate("abcb" * 30 + "b", order=2)
    assert ("b", "b") not in model.histories and model.dropped == ()
    assert mt.stationary(model) == pytest.approx([0.25, 0.5, 0.25]) and "1 history" in repr(model)


def test_real_sleep_needs_no_options():
    nights = mt.datasets.sleep()
    order = mt.select_order(nights).order
    weights = mt.stationary(mt.estimate(nights, order=order))
    assert order > 1 and weights == pytest.approx(mt.stationary(mt.estimate(nights)), abs=0.02)


def test_a_final_state_is_not_trimmed_unasked():
    paths = [list("ababd"), list("abad")] * 20
    with pytest.raises(mt.MarkovError, match="absorbing"):
        mt.estimate(paths, order=2)
    assert mt.estimate(paths, order=2, trim=True).dropped == ("d",)


@pytest.mark.parametrize("option", [{}, {"reducible": True}])
def test_a_funnel_keeps_its_start_and_its_shortest_paths(option):
    paths = [list(path) for path in ("sx", "sacp", "sbcx", "sacppp")] * 10
    model = mt.estimate(paths, order=2, absorbing=["p", "x"], **option)
    chances = dict(zip(model.states, mt.hitting_probabilities(model, ["p"]), strict=True))
    assert [chances[state] for state in "sab"] == pytest.approx([0.5, 1, 0])


def test_absorbed_paths_stay_absorbed_at_a_lag():
    lives = np.random.default_rng(0).geometric(0.1, 2_000)
    model = mt.estimate([[0] * life + [1] for life in lives], 5, order=2, absorbing=[1])
    assert mt.hitting_times(model, [1])[0] == pytest.approx(12.2, rel=0.06)


def test_a_weight_is_worth_copies():
    first, second = persistent(0.8, 500), persistent(0.5, 500, seed=1)
    weighted = mt.estimate([first, second], order=2, weights=[2, 1])
    assert weighted.matrix == pytest.approx(mt.estimate([first, first, second], order=2).matrix)


def test_inside_interval():
    def onward(model):
        return model.matrix[model.histories.index((0, 1)), 2]

    found = mt.interval(persistent(0.9, 5_000), onward, order=2, seed=0, replicates=40)
    assert 0.83 < found.low < 0.9 < found.high < 0.96


@pytest.mark.parametrize(
    ("paths", "order", "cause"),
    [
        (np.random.default_rng(0).integers(5, size=300), 5, "seen only once"),
        ([list("aba")] * 9, 3, "4 samples in a row"),
        ("ab" * 100, 50, "the limit"),
        ([list("abc" * 20), list("cba" * 20)], 2, "do not connect"),
    ],
)
def test_too_high_an_order_names_its_cause(paths, order, cause):
    with pytest.raises(mt.MarkovError, match=f"too high.*{cause}"):
        mt.estimate(paths, order=order)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_selects_the_true_order(order):
    def draw(seed):  # Each sample copies the one `order` back, or else flips it.
        flips = np.random.default_rng(seed).random((1_000, order)) < 0.3
        return (flips.cumsum(axis=0) % 2).ravel()

    found = [mt.select_order(draw(seed)) for seed in range(10)]
    assert sum(each.order == order for each in found) >= 9
    entropy = -0.3 * np.log(0.3) - 0.7 * np.log(0.7)
    assert np.mean([each.scores[order] for each in found]) == pytest.approx(-entropy, abs=0.015)


def test_selection_says_where_it_stopped():
    assert "may be longer" in repr(mt.select_order("aaabbb" * 100, 2))
    assert "too short" in repr(mt.select_order([list("abc"), list("cba")] * 30))
    assert "Order 0" in repr(mt.select_order(np.random.default_rng(0).integers(3, size=500)))
    with pytest.raises(mt.MarkovError, match="too few"):
        mt.select_order("abcabcabb")
