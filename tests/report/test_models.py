"""Reports on every kind of data, through the command line."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import markov_tools as mt
from markov_tools.report.command import main

RING = [[-3, 2, 1], [1, -3, 2], [2, 1, -3]]


@pytest.fixture
def report(write, tmp_path):
    def report(table, *options, page=True):
        file = write(table if isinstance(table, str) else table.to_csv(index=False))
        html = ["--html", str(tmp_path / "report.html")] * page
        arguments = ["analyze", str(file), "--json", *html, *options]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        data = json.loads(result.stdout, parse_constant=pytest.fail)
        assert [part for part in data["unavailable"] if "picture" in part] == []
        return data | {"page": (tmp_path / "report.html").read_text("utf-8") if page else ""}

    return report


def long(paths, **columns):
    rows = [(k, state) for k, path in enumerate(paths) for state in path]
    table = pd.DataFrame(rows, columns=["id", "state"])
    return table.assign(**{name: np.array(values)[table["id"]] for name, values in columns.items()})


def covers(data, part, truth, entry=()):
    low, high = (np.array(data[f"{part}_interval"][side], float)[entry] for side in ("low", "high"))
    return np.all((low < truth) & (truth < high))


def test_every_time_is_in_the_clocks_unit(report):
    table = long([mt.simulate(mt.models.ring(), 3_000, seed=0)])
    bare, timed = report(table, page=False), report(table, "--dt", "30s", "--title", "<Ring>")
    assert (bare["unit"], timed["unit"], timed["dt"]) == ("samples", "seconds", 30)
    assert timed["slowest_timescale"] == pytest.approx(30 * bare["slowest_timescale"])
    low = [each["slowest_timescale_interval"]["low"] for each in (bare, timed)]
    assert low[1] == pytest.approx(30 * low[0])
    assert timed["cycles"][0]["flow"] == pytest.approx(bare["cycles"][0]["flow"] / 30)
    rates = [each["entropy_production"]["value"] for each in (bare, timed)]
    assert rates[1] == pytest.approx(rates[0] / 30)
    assert "samples" not in "".join(timed["summary"].values())
    assert timed["command"] == "markov-tools analyze data.csv --dt 30s --title '<Ring>'"
    assert "<h1>&lt;Ring&gt;</h1>" in timed["page"] and "seed 0" in timed["page"]


@pytest.mark.parametrize(("lag", "time"), [(1, 10), (5, 12.2)])
def test_the_time_to_absorption_has_an_interval_at_any_lag(report, lag, time):
    stays = np.random.default_rng(0).geometric(0.1, 2_000)
    table = long([["ill"] * stay + ["dead"] for stay in stays])
    data = report(table, "--absorbing=dead", f"--lag={lag}", "--states=ill,dead", page=lag == 1)
    assert data["states"] == ["ill", "dead"]
    assert data["absorption"]["mean_times"][0] == pytest.approx(time, rel=0.05)
    assert covers(data, "absorption", data["absorption"]["mean_times"][0], 0)
    assert "95% interval" in data["summary"]["Absorption"]


def test_a_matrix_gives_what_a_matrix_allows(report):
    data = report("state,fog,clear\nfog,0.6,0.4\nclear,0.2,0.8\n")
    assert data["stationary"] == pytest.approx([1 / 3, 2 / 3])
    assert data["counts"] is data["stationary_interval"]["low"] is data["markov"]["pvalue"] is None


def test_counts_give_intervals_but_no_tests(report):
    data = report("from,to,count\nx,x,70\nx,y,30\ny,x,40\ny,y,60\n")
    assert data["matrix_interval"]["low"][0][1] == pytest.approx(0.22, abs=0.02)
    assert "lost the order" in data["summary"]["Markov?"]


def test_a_log_of_jumps_shows_its_current(report):
    path = mt.simulate(mt.ContinuousChain(RING), time=1_000, seed=0)
    data = report(pd.DataFrame({"time": path.times, "state": path.states}), "--jumps")
    assert np.array(data["rates"]) == pytest.approx(np.array(RING), rel=0.15)
    assert data["detailed_balance"]["conclusion"] == "current"
    assert data["entropy_production"]["low"] < np.log(2) < data["entropy_production"]["high"]
    assert data["stays"]["conclusion"] == "no evidence"


def test_visits_with_exact_deaths(report):
    chain = mt.ContinuousChain([[0, 0.5, 0], [0.2, 0, 0.4], [0, 0, 0]], ["well", "ill", "dead"])
    rng, rows = np.random.default_rng(0), []
    for subject in range(300):
        path = mt.simulate(chain, time=8, start="well", seed=rng)
        death = path.times[-1] if path.states[-1] == "dead" else 8
        times = np.append(0, np.sort(rng.uniform(0, 8, 6)))
        times = np.append(times[times < death], death)
        rows += zip(
            [subject] * 8,
            times,
            path.states[path.times.searchsorted(times, "right") - 1],
            strict=False,
        )
    options = "--visits", "--exact=dead", "--allowed=well:ill,ill:well,ill:dead"
    data = report(pd.DataFrame(rows, columns=["id", "time", "state"]), *options)
    well = data["states"].index("well")
    assert data["absorption"]["mean_times"][well] == pytest.approx(5.5, rel=0.15)
    assert covers(data, "absorption", data["absorption"]["mean_times"][well], well)
    rate = data["rates"][well][data["states"].index("ill")]
    assert f"well -> ill: {rate:.3g} (" in data["summary"]["Rates"]
    assert "ruled out" in data["page"] and "Share of visits" in data["page"]


def test_sleep_is_told_why_it_is_not_markov_and_how_the_groups_differ(report):
    nights, groups = mt.datasets.sleep_groups()
    data = report(long(nights, group=groups), "--by=group")
    assert data["markov"]["conclusion"] == "memory"
    assert "--order" in data["summary"]["Causes"] and "--hidden" in data["summary"]["Causes"]
    assert data["comparison"]["pvalue"] < 0.001
    assert "healthy: 25, apnea: 55" in data["summary"]["Groups"]


def test_with_its_memory_a_reversible_walker_shows_no_current(report):
    turns = np.where(np.random.default_rng(0).random(5_000) < 0.2, -1, 1)
    data = report(long([turns.cumprod().cumsum() % 3]), "--order=2")
    assert data["memory"]["order"] == 2 and len(data["histories"]) == 6
    assert data["stationary"] == pytest.approx([1 / 3] * 3, abs=0.02)
    assert data["detailed_balance"]["conclusion"] != "current"


def test_a_matrix_that_changes_has_no_long_run(report):
    rng = np.random.default_rng(0)
    careers = np.zeros((500, 12), int)
    for year in range(1, 12):
        careers[:, year] = careers[:, year - 1] ^ (rng.random(500) < 0.04 * year)
    data = report(long(careers))
    assert data["stationary"] is None and "changes with time" in data["summary"]["Long run"]
    assert "Time spent" in data["summary"]


def test_hidden_states_of_the_ion_channel(report):
    data = report(pd.DataFrame({"current": mt.datasets.ion_channel()}), "--hidden=3")
    assert data["log_likelihood"] > 609 and len(data["hidden"]["means"]) == 3
    assert 58 < data["slowest_timescale"] < 60
    assert covers(data, "slowest_timescale", 59)
    assert f"sd {max(data['hidden']['deviations']):.3g}]" in data["summary"]["Long run"]


def test_alanine_from_angles_to_passage_times(report):
    table = pd.DataFrame(np.concatenate(mt.datasets.alanine()), columns=["phi", "psi"])
    options = "--state=phi,psi --bins=12 --period=360 --segment-length=20 --dt=1ps --lag=2 --trim"
    data = report(table, *options.split())
    assert data["slowest_timescale"] == pytest.approx(28.5, abs=0.1)
    assert data["phases"]["weights"] == pytest.approx([0.87, 0.13], abs=0.01)
    assert np.array(data["passage_times"]) == pytest.approx(
        np.array([[0, 207], [30.5, 0]]), rel=0.01
    )
    assert covers(data, "passage_times", 207, (0, 1)) and covers(data, "slowest_timescale", 28.5)
    assert "A map of the two binned columns" in data["page"]


def test_a_finely_sampled_ring_has_no_phases():
    path = mt.simulate(mt.ContinuousChain(RING).at(0.005), steps=50_000, seed=0)
    assert "No states group together" in str(mt.analyze(path))


def test_the_start_can_be_dropped_and_the_phases_chosen():
    path = [9] * 50 + mt.simulate(mt.models.metropolis(np.ones(6)), 3_000, seed=0).tolist()
    found = mt.analyze(path, burn_in=50, phases=2)
    assert found.states == tuple(range(6))
    assert set(found.phases.members) == {(0, 1, 2), (3, 4, 5)}
