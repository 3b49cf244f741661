"""The Python side of the live figures. tests/browser/test_live.py drives their JavaScript."""

import html
import json
import re

import numpy as np
import pytest
from scipy import sparse

import markov_tools as mt
from markov_tools.widgets.frames import FRAMES_FOLDER_VARIABLE
from markov_tools.widgets.live import scripts


def test_an_edit_comes_back_as_a_chain_with_its_labels_and_time_unit():
    figure = mt.playground(mt.MarkovChain(np.eye(2), [7, (1, 2)], lag=5, unit="years"))
    seen = []
    figure.observe(lambda change: seen.append(change.new), "chain")
    P = [[0.5, 0.25, 0.25], [0, 1, 0], [1, 0, 0]]
    figure.set_state({"chain": {"names": ["7", "(1, 2)", "new"], "P": P}})
    assert seen == [figure.chain]
    assert figure.chain.states == (7, (1, 2), "new")
    assert (figure.chain.lag, figure.chain.unit) == (5, "years")
    assert figure.chain.matrix.tolist() == P


def test_a_state_added_to_numbered_states_is_a_number():
    figure = mt.playground([[1]])
    figure.set_state({"chain": {"names": ["0", "1"], "P": [[0, 1], [1, 0]]}})
    assert figure.chain.states == (0, 1)


def test_python_can_set_any_kind_of_matrix():
    figure = mt.playground()
    figure.chain = sparse.eye_array(2, format="csr")
    assert figure.get_state("chain") == {"chain": {"names": ["0", "1"], "P": [[1, 0], [0, 1]]}}


@pytest.mark.parametrize("reach", [1, 3, 200])
def test_the_sampler_has_the_boltzmann_distribution(reach):
    V = np.array([1000, 1002, 1001, 1000.5])
    weights = np.exp((1000 - V) / 0.5)
    chain = mt.live.metropolis(V, temperature=0.5, reach=reach).chain
    assert mt.stationary(chain) == pytest.approx(weights / weights.sum())


@pytest.mark.parametrize("rule", mt.live.walkers.RULES)
def test_under_every_coupling_each_walker_alone_is_the_lazy_walk(rule):
    for walker in (0, 1):
        law = np.zeros(3)
        for way in mt.live.walkers.RULES[rule]:
            law[way[walker] + 1] += way[2]
        assert law.tolist() == [0.25, 0.5, 0.25]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("playground", {"chain": np.eye(11)}, "at most 10 states, not 11"),
        ("playground", {"chain": [[0.5, 0.6], [0, 1]]}, "sums to 1.1"),
        ("playground", {"chain": mt.MarkovChain(np.eye(2), [1, "1"])}, "look alike"),
        ("playground", {"chain": mt.ContinuousChain([[0, 1], [1, 0]])}, "chain.at"),
        ("playground", {"speed": float("nan")}, "speed must be a number"),
        ("triangle", {"chain": np.eye(2)}, "takes 3 states"),
        ("triangle", {"steps": 1.5}, "whole number"),
        ("board", {"jumps": {4: 14, 14: 30}}, "where another begins"),
        ("board", {"jumps": [4, 14]}, "where each jump leads"),
        ("metropolis", {"potential": [0, np.inf]}, "finite"),
        ("metropolis", {"temperature": 0}, "from 0.05 to 5"),
        ("are_you_random", {"tosses": "HTX"}, "H and T"),
        ("wells", {"terrain": np.eye(3)}, "takes a landscape"),
        ("film", {"forward": "high"}, "forward must be a number"),
        ("coupling", {"size": 10}, "size must be"),
        ("coupling", {"rule": "glue"}, "mirror"),
    ],
)
def test_a_bad_setting_is_named(name, options, message):
    with pytest.raises(mt.MarkovError, match=message):
        getattr(mt.live, name)(**options)


def test_a_bad_assignment_leaves_the_figure_as_it_was():
    figure = mt.live.wells(mt.models.four_wells(size=9))
    figure.site = np.int64(80)
    with pytest.raises(mt.MarkovError):
        figure.site = 81
    assert json.dumps(figure.get_state("site")) == '{"site": 80}'


def test_in_a_book_a_figure_is_a_still_and_its_state_with_labels_as_text(monkeypatch):
    monkeypatch.setenv(FRAMES_FOLDER_VARIABLE, "1")
    label = '"><b>$x^'
    figure = mt.playground(mt.MarkovChain([[1]], [label]))
    data, _ = figure._repr_mimebundle_()
    (state,) = re.fullmatch(r'<div \S+ data-state="([^"<]*)"></div>', data["text/html"]).groups()
    assert json.loads(html.unescape(state))["chain"]["names"] == [label]
    assert data["image/png"].startswith(b"\x89PNG")
    assert figure.comm is None


def test_all_the_scripts_together_fit_on_one_page():
    assert sum(len(scripts.for_page(name).encode()) for name in mt.live.__all__) < 300_000
