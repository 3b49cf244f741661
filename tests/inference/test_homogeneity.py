"""Change with time, and differences between subjects."""

import numpy as np
import pytest

import markov_tools as mt
from markov_tools.inference.subjects import subjects_test


def switching(chances, rng):
    """A path for each row of `chances`, which holds the chance of a switch at each time."""
    switches = (rng.random(np.shape(chances)) < chances).cumsum(axis=1)
    return list((switches + rng.integers(2, size=(len(switches), 1))) % 2)


def keeps_going(paths, length, keep, rng):
    turns = (rng.random((paths, length)) > keep).cumsum(axis=1) + rng.integers(2, size=(paths, 1))
    return list((((-1) ** turns).cumsum(axis=1) + rng.integers(5, size=(paths, 1))) % 5)


def absorbed(rng):
    return [np.append(np.zeros(stay, int), 1) for stay in rng.geometric(0.2, 100)]


def unequal(lengths, rng):
    return [switching(np.full((1, n), rng.uniform(0.05, 0.5)), rng)[0] for n in lengths]


STEADY = {
    "memory": lambda rng: keeps_going(1, 2_000, 0.9, rng),
    "absorbed from one start": absorbed,
    "three subjects": lambda rng: unequal([200, 600, 2_000], rng),
    "many subjects": lambda rng: unequal(range(10, 200, 10), rng),
    "sparse counts": lambda rng: rng.integers(40, size=1_000),
}


@pytest.mark.parametrize("name", STEADY)
def test_a_fixed_matrix_seldom_alarms(name):
    rng = np.random.default_rng(0)
    pvalues = np.array(
        [mt.homogeneity_test(STEADY[name](rng), seed=rng).pvalue for _ in range(100)]
    )
    assert not np.isnan(pvalues).any()
    assert (pvalues <= 0.05).sum() <= 11


def test_a_slow_hidden_state_is_not_taken_for_a_change():
    rng = np.random.default_rng(0)
    moods = (rng.random((60, 5_000)) < 1 / 500).cumsum(axis=1) % 2
    found = [mt.homogeneity_test(path, seed=rng) for path in switching(0.1 + 0.3 * moods, rng)]
    assert sum(one.conclusion == "change" for one in found) <= 7
    unsure = [one for one in found if one.conclusion == "cannot tell"]
    assert len(unsure) >= 7
    assert all("wanders" in one.verdict and not one.clear for one in unsure)


@pytest.mark.parametrize(
    "chances",
    [
        np.linspace(0.05, 0.6, 20_000),
        np.repeat([0.1, 0.5], [1_850, 3_150]),
        np.repeat([0.1, 0.4, 0.1], [1_500, 1_500, 2_000]),
    ],
    ids=["drift", "step", "episode"],
)
def test_a_strong_change_is_not_taken_for_wandering(chances):
    assert mt.homogeneity_test(switching([chances], np.random.default_rng(0)), seed=0).clear


def test_seattle_has_seasons_and_no_weeks_or_drift():
    wet = mt.datasets.seattle_weather()["precipitation"] > 0
    found = mt.homogeneity_test(wet, period=365.25, seed=0)
    assert found.clear
    assert "drift" in mt.homogeneity_test(wet[:400], period=365.25).verdict
    assert found.window == 2  # July to September.
    assert mt.homogeneity_test(wet, seed=0).conclusion == "no evidence"
    assert mt.homogeneity_test(wet, 7, period=7, seed=0).conclusion == "no evidence"


def test_a_panel_shows_the_size_and_place_of_its_change():
    chances = np.tile([0, 0.2, 0.2, 0.2, 0.4], (20_000, 1))
    found = mt.homogeneity_test(switching(chances, np.random.default_rng(0)), seed=0)
    assert found.clear
    assert found.bounds.tolist() == [0, 1, 2, 3, 4]
    assert found.verdict.startswith("The pooled matrix changes")
    assert found.window == 3
    assert found.size == pytest.approx(np.std(chances[0, 1:]) / 0.25, abs=0.02)
    assert found.probabilities[:, 0] == pytest.approx(chances[0, 1:], abs=0.02)


def test_the_place_of_a_change_is_a_time_on_any_clock():
    path = switching([np.repeat([0.1, 0.1, 0.5, 0.1], 1_000)], np.random.default_rng(0))[0]
    found = mt.homogeneity_test(np.append(path, 0), seed=0)
    assert "begin 2,000 to 2,999 samples" in found.verdict and found.p_text in found.verdict
    timed = found.timed(0.001, "seconds")
    assert "begin 2 to 2.999 seconds" in timed.verdict and "1 to 1.999" in repr(timed)
    assert timed.bounds == pytest.approx(range(5))


@pytest.mark.parametrize("period", [None, 7, 30.5])
def test_each_window_holds_the_steps_that_start_in_it(period):
    rng = np.random.default_rng(0)
    paths = [rng.choice([0, 1, np.nan], n, p=[0.5, 0.4, 0.1]) for n in (900, 0, 40, 300, 5)]
    found = mt.homogeneity_test(paths, 3, period, seed=0, burn_in=2)
    time, before, after = np.hstack([[np.arange(len(x))[2:-1], x[2:-1], x[3:]] for x in paths])
    window = np.digitize(time % (period or np.inf), found.bounds) - 1
    start, end = found.edges[0]
    chances = [
        np.mean(after[(window == w) & (before == start) & (after >= 0)] == end) for w in range(3)
    ]
    assert found.probabilities[:, 0] == pytest.approx(chances)


def test_a_slight_change_is_sure_but_not_clear():
    path = switching([np.repeat([0.3, 0.32], 100_000)], np.random.default_rng(0))
    found = mt.homogeneity_test(path, seed=0)
    assert found.conclusion == "change"
    assert not found.clear


def test_a_state_that_one_window_never_visits():
    rng = np.random.default_rng(0)
    found = mt.homogeneity_test(np.append(rng.integers(2, size=500), rng.integers(3, size=500)))
    assert found.conclusion == "change"
    assert set(found.edges[:2]) == {(0, 2), (1, 2)}


def test_leading_gaps_set_the_calendar_and_weights_pick_the_paths():
    rng = np.random.default_rng(0)
    early, late = (switching(np.full((30, 20), chance), rng) for chance in (0.1, 0.5))
    paths = early + [[None] * 20 + path.tolist() for path in late]
    assert mt.homogeneity_test(paths, seed=0).clear
    first = mt.homogeneity_test(paths, seed=0, weights=[5] * 30 + [0] * 30)
    assert first.pvalue == mt.homogeneity_test(early, seed=0).pvalue


@pytest.mark.parametrize(
    "path", ["ab", "abba" * 10, "a" * 500, "a" * 300 + "b" * 300, [["a", "b"], ["b", "a"]] * 50]
)
def test_cannot_tell(path):
    for found in (mt.homogeneity_test(path), subjects_test(path)):
        assert found.conclusion == "cannot tell"
        assert repr(found).startswith("Cannot tell")
    assert not mt.homogeneity_test(path).clear


def test_a_path_without_noise_does_not_change():
    assert mt.homogeneity_test("abc" * 100).pvalue == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [({"windows": 1}, "at least 2"), ({"windows": 101}, "at most"), ({"period": 0.5}, "period")],
)
def test_bad_options(options, message):
    with pytest.raises(mt.MarkovError, match=message):
        mt.homogeneity_test("abba" * 100, **options)


def test_counts_have_lost_the_time():
    with pytest.raises(mt.MarkovError, match="paths themselves"):
        mt.homogeneity_test(mt.count("abba"))


@pytest.mark.parametrize(("number", "length"), [(3, 3_000), (30, 300), (600, 17)])
def test_subjects_differ_and_memory_does_not_pass_for_it(number, length):
    rng = np.random.default_rng(0)
    chances = np.linspace(0.05, 0.6, number)[:, None].repeat(length, axis=1)
    assert subjects_test(switching(chances, rng), seed=0).conclusion == "different"
    assert subjects_test(keeps_going(number, length, 0.9, rng), seed=0).conclusion != "different"
