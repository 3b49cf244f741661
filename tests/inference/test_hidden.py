"""Hidden Markov models, against sums over every hidden path and against known truths."""

import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import markov_tools as mt
from markov_tools.inference import hidden_fitting as fitting

P = np.array([[0.95, 0.05], [0.1, 0.9]])
HIDDEN = mt.simulate(P, 3_000, seed=0)
NOISE = np.random.default_rng(0).normal(size=(3_000, 2))
TRACE = HIDDEN + 0.25 * NOISE[:, 0]
PAIRS = np.column_stack([TRACE, 500 - 100 * HIDDEN + 40 * NOISE[:, 1]])
WORDS = np.where(np.where(NOISE[:, 0] > 1, 1 - HIDDEN, HIDDEN), "up", "down").astype(object)
WORDS[NOISE[:, 1] > 1] = "flat"


def fit(paths, n=2, **options):
    return mt.estimate_hidden(paths, n, seed=0, **options)


@pytest.mark.parametrize(
    ("data", "short"),
    [
        (TRACE, [0.4, np.nan, 0.7, 0.5, -0.2, 0.6, 1.3]),
        (PAIRS, np.array([[0.4, 450], [np.nan, 380], [np.nan, np.nan], [0.6, np.nan], [0, 470]])),
        (WORDS, ["up", None, "flat", "down", "down", "up", "down"]),
    ],
)
def test_score_posterior_and_decoding_agree_with_every_hidden_path(data, short):
    model = fit(data)

    def density(state, x):
        if hasattr(model, "labels"):
            return 1 if x is None else model.outputs[state, model.labels.index(x)]
        return np.nanprod(norm.pdf(x, model.means[state], model.deviations[state]))

    paths = np.array(list(product([0, 1], repeat=len(short))))
    chances = model.initial[paths[:, 0]] * model.matrix[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    chances *= [np.prod(list(map(density, path, short))) for path in paths]
    assert model.score(short) == pytest.approx(np.log(chances.sum()))
    assert model.score([short, short]) == pytest.approx(2 * np.log(chances.sum()))
    assert model.posterior(short)[:, 1] == pytest.approx(chances @ paths / chances.sum())
    assert model.decode(short).tolist() == paths[chances.argmax()].tolist()
    assert [path.tolist() for path in model.decode([short])] == [model.decode(short).tolist()]
    assert 0 <= model.log_likelihood - model.score(data) < 1
    assert model.chain.matrix == pytest.approx(P, abs=0.03)
    assert not model.notes


@pytest.mark.parametrize("seed", range(3))
def test_the_ion_channel_reaches_its_best_optimum_from_any_seed(seed):
    for n, least in {2: -1945.7, 3: 609.1, 4: 1811.0}.items():
        model = mt.estimate_hidden(mt.datasets.ion_channel(), n, seed)
        assert model.log_likelihood >= least
        assert (np.diff(model.means) > 0).all()
        assert n == 2 or 58 <= round(mt.spectrum(model.chain, 2).timescales[0]) <= 60


def test_twelve_levels_are_all_found():
    hidden = mt.simulate(0.9 * np.eye(12) + 0.1 / 12, 3_000, seed=0)
    assert fit(hidden + 0.25 * NOISE[:, 0], 12).means == pytest.approx(range(12), abs=0.1)


def test_a_rare_level_in_a_long_record_is_found():
    trace = np.tile(HIDDEN, 20) + np.random.default_rng(1).normal(0, 0.2, 60_000)
    trace[31_300:31_330] = 9 + 0.2 * NOISE[:30, 0]
    assert fit(trace, 3).means == pytest.approx([0, 1, 9], abs=0.1)


def test_states_that_differ_only_in_spread_or_that_never_last():
    spread = fit(NOISE[:, 0] * (1 + 30 * HIDDEN))
    assert np.sort(spread.deviations) == pytest.approx([1, 31], rel=0.1)
    cycle = fit(np.arange(3_000) % 3 + 0.001 * NOISE[:, 0], 3)
    assert cycle.matrix.tolist() == [[0, 1, 0], [0, 0, 1], [1, 0, 0]]
    assert cycle.deviations == pytest.approx(0.001, rel=0.1)


@pytest.mark.parametrize(("scale", "offset"), [(1e-12, 0), (1e9, 0), (1, 1e9)])
def test_the_unit_of_measurement_does_not_matter(scale, offset):
    model, plain = fit(TRACE * scale + offset), fit(TRACE)
    assert (model.means - offset) / scale == pytest.approx(plain.means, abs=1e-3)
    assert model.matrix == pytest.approx(plain.matrix, abs=1e-3)


def damaged(where, values):
    trace = TRACE.copy()
    trace[where] = values
    return trace


DAMAGED = {
    "rounded": (TRACE * 2).round() / 2,
    "clipped": TRACE.clip(0, 1),
    "stuck": damaged(slice(1_000, 1_300), TRACE[1_000]),
    "one outlier": damaged(500, 1e6),
    "a code for missing": damaged(slice(None, None, 150), -9999),
    "outliers": damaged(slice(None, None, 200), 300 * NOISE[:15, 1]),
    "gaps": damaged(NOISE[:, 1] > 0.5, np.nan),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_damaged_measurements_capture_no_state(name):
    model = fit(DAMAGED[name])
    assert model.means == pytest.approx([0, 1], abs=0.15)
    assert model.matrix == pytest.approx(P, abs=0.03)
    assert np.mean(model.decode(DAMAGED[name]) == HIDDEN) > 0.87
    for n in (2, 3):
        surplus = fit(DAMAGED[name], n)
        assert surplus.deviations.min() > 0.02
        assert surplus.posterior(DAMAGED[name]).sum(axis=0).min() > 4


def test_rounding_as_coarse_as_the_levels_invents_no_steps():
    assert fit((HIDDEN + 0.3 * NOISE[:, 0]).round()).matrix == pytest.approx(P, abs=0.03)


def test_levels_with_no_noise_are_read_exactly():
    model = fit(2.5 * HIDDEN)
    assert model.means == pytest.approx([0, 2.5], abs=0.01)
    assert (model.decode(2.5 * HIDDEN) == HIDDEN).all()


def test_every_container_gives_the_same_fit():
    gappy = DAMAGED["gaps"]
    masked = np.ma.masked_array(TRACE, np.isnan(gappy))
    forms = [
        masked.tolist(),
        masked,
        pd.Series(gappy, dtype="Float64"),
        gappy[:, None],
        [gappy, []],
    ]
    assert [fit(x).log_likelihood for x in forms] == pytest.approx([fit(gappy).log_likelihood] * 5)
    forms = [pd.DataFrame(PAIRS), [PAIRS], list(map(tuple, PAIRS))]
    assert [fit(x).log_likelihood for x in forms] == pytest.approx([fit(PAIRS).log_likelihood] * 3)
    assert np.isnan(gappy).any() and DAMAGED["one outlier"][500] == 1e6


def test_whole_numbers_are_labels_unless_told():
    assert fit(np.where(NOISE[:, 0] > 1, np.nan, HIDDEN)).labels == (0, 1)
    counts = (20 * TRACE).astype(int)
    assert "outputs='gaussian'" in fit(counts).notes[0]
    assert fit(counts, outputs="gaussian").means == pytest.approx([0, 20], abs=1)
    assert fit(WORDS, labels=["up", "flat", "down"]).outputs[0].argmax() == 0


def test_no_step_joins_two_paths():
    model = fit([k % 2 + 0.1 * NOISE[10 * k : 10 * k + 10, 0] for k in range(100)])
    assert model.matrix.tolist() == [[1, 0], [0, 1]]
    assert model.initial == pytest.approx([0.5, 0.5])


def test_the_number_of_states():
    model = fit(TRACE, range(1, 5))
    assert len(model) == 2 and list(model.held_out) == [1, 2, 3, 4]
    assert len(fit(NOISE[:, 0], range(1, 4))) == 1
    assert "do not support 3 hidden states" in fit(TRACE, 3).notes[0]


def test_the_chain_works_with_other_calls_in_its_own_unit():
    model = pickle.loads(pickle.dumps(fit(TRACE, step=0.5, unit="ms")))
    assert mt.stationary(model.chain) == pytest.approx(mt.stationary(model))
    assert mt.hitting_times(model.chain, 1)[0] == pytest.approx(0.5 / model.matrix[0, 1])
    assert "ms" in repr(model) and "deviation" in model._repr_html_()


def test_intervals_match_those_of_the_seen_chain_when_the_noise_is_slight():
    def leaving(chain):
        return chain.matrix[0, 1]

    hidden = mt.interval(HIDDEN + 0.01 * NOISE[:, 0], leaving, seed=0, fit=mt.estimate_hidden, n=2)
    seen = mt.interval(HIDDEN, leaving, seed=0)
    assert (hidden.low, hidden.high) == pytest.approx((seen.low, seen.high), rel=0.1)


def test_the_interval_for_three_subjects_reaches_beyond_the_most_extreme():
    offsets = np.array([-0.1, 0, 0.1])
    paths = [HIDDEN + 0.01 * NOISE[:, 0] + offset for offset in offsets]
    found = mt.interval(paths, lambda model: model.means[0], seed=0, fit=mt.estimate_hidden, n=2)
    students = 4.303 * offsets.std(ddof=1) / np.sqrt(3)
    assert (found.low, found.high) == pytest.approx((-students, students), rel=0.25)


def test_skipping_unlikely_states_loses_nothing():
    rng, n = np.random.default_rng(0), 14
    matrix, ends = rng.dirichlet([0.2] * n, n), np.array([0, 40])
    table = np.exp(-60 * rng.random((40, n)))
    ahead, behind = [table[0] / n], [np.ones(n)]
    for t in range(1, 40):
        ahead.append(ahead[-1] @ matrix * table[t])
        behind.insert(0, matrix @ (table[-t] * behind[0]))
    ahead, behind, likelihood = np.array(ahead), np.array(behind), ahead[-1].sum()
    steps = matrix * (ahead[:-1].T @ (table * behind)[1:]) / likelihood
    foreseen = np.zeros(table.shape)
    found = fitting.forward(table, foreseen, ends, np.full(n, 1 / n), matrix)
    (counts,) = fitting.backward(table, foreseen, ends, matrix, ends)
    assert found == pytest.approx(np.log(likelihood), abs=1e-10)
    assert table == pytest.approx(ahead * behind / likelihood, abs=1e-12)
    assert counts[:, :n] == pytest.approx(steps, abs=1e-12)


def test_a_step_never_seen_has_an_upper_limit():
    hidden = mt.simulate([[0.9, 0.1, 0], [0.1, 0.8, 0.1], [0, 0.1, 0.9]], 3_000, seed=0)
    trace = hidden + 0.05 * NOISE[:, 0]
    found = mt.interval(trace, lambda m: m.matrix[0, 2], seed=0, fit=mt.estimate_hidden, n=3)
    assert found.low == 0 and 3 < found.high * np.sum(hidden == 0) < 5


def test_the_linear_refit_is_close_to_a_real_one():
    paths = np.split(HIDDEN + 0.8 * NOISE[:, 0], 30)
    model, weights = fit(paths), np.append(np.full(4, 2.0), np.ones(26))
    refit, _ = fitting.linear_refit(model._fit.model, model._record, model._record.bounds)
    real = fit(paths + paths[:4]).matrix
    error = fitting.parts(refit(weights))[1] - real
    assert abs(error).max() < 0.25 * abs(model.matrix - real).max()


@pytest.mark.parametrize(
    ("paths", "n", "cause"),
    [
        (TRACE[:40], 6, "do not support 6 hidden states"),
        (TRACE, 0, "at least 1"),
        (TRACE, 51, "from 1 to 50"),
        (TRACE, [], "from 1 to 50"),
        (np.ones(100), 2, "never changes"),
        ("aaaaaaaa", 2, "fewer than two labels"),
        ([np.nan] * 50, 2, "fewer than two labels"),
        (damaged(3, np.inf), 2, "infinite"),
        ([[x] for x in TRACE], 2, "one sample"),
        ([PAIRS, PAIRS[:, :1]], 2, "same number of columns"),
        (TRACE.reshape(10, 300), 2, "list"),
        ([], 2, "empty"),
    ],
)
def test_bad_input_is_named(paths, n, cause):
    with pytest.raises(mt.MarkovError, match=cause):
        fit(paths, n)


def test_new_data_must_suit_the_model():
    with pytest.raises(mt.MarkovError, match="never puts out"):
        fit(WORDS).decode(["up", "sideways"])
    with pytest.raises(mt.MarkovError, match="2 columns"):
        fit(PAIRS).score(TRACE)
