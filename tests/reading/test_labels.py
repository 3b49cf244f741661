import numpy as np
import pandas as pd
import pytest

import markov_tools as mt
from markov_tools.reading import capacity


def column(values):
    return "x\n" + "".join(f"{value}\n" for value in values)


@pytest.mark.parametrize(
    ("cells", "path"),
    [
        (["1", "1.0", "2.50", "2.5", "+1"], [1, 1, 2.5, 2.5, 1]),
        (["1", "1.0", "W", "W"], ["1", "1", "W", "W"]),
        (["None", "NA", "a", "None", "NA"], ["None", "NA", "a", "None", "NA"]),
        (["1", "None", "2", "None"], ["1", "None", "2", "None"]),
        (["1", "NA", "2", "NaN", "1"], [1, None, 2, None, 1]),
        (["01", "001", "1", "01"], ["01", "001", "1", "01"]),
        ([2**53, 2**53 + 1, 2**53], [2**53, 2**53 + 1, 2**53]),
        (["a", "A", "a", "A"], ["a", "A", "a", "A"]),
    ],
)
def test_labels(read, cells, path):
    assert read(column(cells), state="x") == [path]


def test_nothing_is_kept_or_lost_in_silence(write):
    def notes(cells):
        return " ".join(mt.read_paths(write(column(cells)), state="x").notes)

    assert 'missing="NA"' in notes(["a", "NA", "a"])
    assert "held NA: read as gaps" in notes([1, "NA", 2])
    assert notes([-1, 0, 1]) == ""


@pytest.mark.parametrize("missing", [-1, "-1", "-1.0", [-1, "?"]])
def test_missing_matches_numbers_however_they_are_spelled(read, missing):
    assert read(column([1, -1, 2, "-1.00", 1]), missing=missing) == [[1, None, 2, None, 1]]


def test_two_spellings_of_a_word_need_a_decision(read):
    text = column(["walk", "rest", "Walk", "walk"])
    with pytest.raises(mt.MarkovError, match=r"line 4: 'Walk'.*spelling="):
        read(text)
    assert read(text, spelling="merge") == [["walk", "rest", "walk", "walk"]]
    assert read(text, spelling="keep") == [["walk", "rest", "Walk", "walk"]]


def test_several_columns_make_tuples(read):
    assert read("x,y\n0,a\n1,\n1,a\n", state="x,y") == [[(0, "a"), None, (1, "a")]]


@pytest.mark.parametrize(
    "values",
    [
        np.arange(5000),
        [f"user{i}" for i in np.arange(3000).repeat(10)],
        np.tile(np.arange(3000), 10),
        np.random.default_rng(0).normal(size=5000),
        np.random.default_rng(0).normal(size=5000).round(1),
        np.random.default_rng(0).integers(3000, size=30_000),
    ],
    ids=["row number", "subject", "subject by time", "measured", "rounded", "integer measurement"],
)
def test_an_id_or_a_measurement_is_not_taken_for_states(read, values):
    with pytest.raises(mt.MarkovError, match="bins="):
        read(column(values), state="x")
    assert len(read(column(values), state="x", discrete=True)[0]) == len(values)


def test_thousands_of_real_states_are_accepted(read):
    walk = np.random.default_rng(0).integers(-2, 4, 40_000).cumsum() % 3000
    assert read(column(walk)) == [walk.tolist()]


def test_the_limit_on_states(read, monkeypatch):
    monkeypatch.setattr(capacity, "MAX_STATES", 10)
    with pytest.raises(mt.MarkovError, match="limit of 10 states"):
        read(column(range(11)), discrete=True)


@pytest.mark.parametrize(
    "text",
    [
        "t,x\n1,-5.5\n2,1200.25\n3,900\n4,2.5e3\n",
        "t;x\n1;-5,5\n2;1200,25\n3;900\n4;2500\n",
        "t;x\n1;\u22125,5\n2;1.200,25\n3;900\n4;2\u00a0500\n",
        't,x\n1,-5.5\n2,"1,200.25"\n3,900\n4,"2,500"\n',
        "x\n-5,5\n1200,25\n900\n2500,0\n",
    ],
)
def test_numbers_in_any_convention(read, text):
    assert read(text, state="x", edges=[0, 1000, 2000]) == [[0, 2, 1, 3]]


@pytest.mark.parametrize(
    ("text", "decimal"), [('t,x\n1,"1,200"\n2,900\n', "."), ("t;x\n1;1.200\n2;900\n", ",")]
)
def test_an_ambiguous_mark_needs_a_decision(read, text, decimal):
    with pytest.raises(mt.MarkovError, match=r"line 2.*decimal="):
        read(text, bins=2)
    assert read(text, bins=2, decimal=decimal) == [[1, 0]]


@pytest.mark.parametrize("cell", ["about 3", "inf", "#DIV/0!"])
def test_a_bad_measurement_is_named(read, cell):
    with pytest.raises(mt.MarkovError, match=f"line 4: '{cell}'"):
        read(column([1.5, 2.5, cell, 0.5, 3.5]), state="x", bins=2)


def test_files_share_their_bins(write):
    files = [write(column([0, 1, "", 4]), "a.csv"), write(column([6, 10]), "b.csv")]
    paths = mt.read_paths(files, bins=2)
    assert [path.tolist() for path in paths] == [[0, 0, None, 0], [1, 1]]
    assert paths.ranges == {0: "0 to 5", 1: "5 to 10"}


def test_angles_wrap_round(read):
    [path] = read(column([10, 370, -350, 100, -170, 190]), bins=4, period=360)
    assert path[0] == path[1] == path[2] != path[3] != path[4] == path[5]
    assert read(column([350, 10, 180]), edges="90,270", period=360) == [[1, 1, 0]]


def test_several_measured_columns(read):
    text = "r,angle\n0,10\n1,370\n,5\n1,200\n"
    paths = read(text, state="r,angle", bins="2,4", period="0,360")
    assert paths == [[(0, 0), (1, 0), None, (1, 2)]]


@pytest.mark.parametrize(
    "cells", [[0, 1, 2, -1], [1, 2, -999, 1], [1, 2, 3, 99], ["W", -1, "W", -1]]
)
def test_a_code_far_from_the_others_needs_a_decision(read, cells):
    code = next(cell for cell in cells if cell in (-1, -999, 99))
    with pytest.raises(mt.MarkovError, match=f"line .*missing={code}"):
        read(column(cells), state="x")
    assert list(map(str, read(column(cells), state="x", missing="")[0])) == list(map(str, cells))
    assert str(code) not in map(str, read(column(cells), state="x", missing=code)[0])


def test_a_code_among_measurements_needs_a_decision(read):
    with pytest.raises(mt.MarkovError, match=r"line 3.*missing=-999"):
        read(column([0.5, -999, 1.5]), bins=2)


def test_the_order_of_the_states(write):
    file = write(column(["mid", "low", "high", "mid", "low"]))
    paths = mt.read_paths(file, states="low,mid,high,top")
    assert paths.states == mt.count(paths).states == ("low", "mid", "high")
    assert "never seen: top" in paths.notes[-1]
    with pytest.raises(mt.MarkovError, match="'high', which states= does not list"):
        mt.read_paths(file, states="low,mid")


@pytest.mark.parametrize("bins", [2, 3, 12])
def test_angles_have_the_labels_of_discretize_and_their_own_range(bins):
    angles = pd.DataFrame({"a": [-110, 170, -10, 10], "b": [10, 350, 200, 100]})
    paths = mt.read_paths(angles, state="a,b", bins=bins, period=360)
    assert paths[0].tolist() == mt.discretize(angles, bins, period=360).tolist()
    for labels, axis in zip(np.transpose(paths[0].tolist()), paths.axes, strict=True):
        places = axis.edges.searchsorted(angles[axis.name]) - 1
        assert ((places + axis.first) % bins == labels).all()
    if bins == 2:
        assert paths.ranges[1, 0] == "-180 to 0, 0 to 180"


def test_renaming_merges_states_and_their_ranges(write):
    paths = mt.read_paths(write(column([0, 1, 2, 3])), bins=3, rename="0=out,2=out,1=in")
    assert paths[0].tolist() == ["out", "in", "out", "out"]
    assert paths.ranges == {"out": "0 to 1; 2 to 3", "in": "1 to 2"}


def test_many_names_that_look_like_numbers_stay_apart(write):
    for names in ([f"{k:03}" for k in range(150)] + ["7"], [f"1.{k}" for k in range(1, 150)]):
        text = "subject,state\n" + "".join(f"{name},a\n{name},b\n" for name in names)
        assert mt.read_paths(write(text)).names == names


def test_measurements_stay_floats(write):
    file = write("t,x,y\n1,0.5,1\n2,NA,2\n3,1.5,\n5,2.5,4\n")
    paths = mt.read_paths(file, state="x", measurements="auto")
    assert paths.measured
    np.testing.assert_equal(paths[0], [0.5, np.nan, 1.5, np.nan, 2.5])
    [path] = mt.read_paths(file, state="x,y", measurements=True)
    np.testing.assert_equal(path.T, [[0.5, np.nan, 1.5, np.nan, 2.5], [1, 2, np.nan, np.nan, 4]])
    assert not mt.read_paths(file, state="y", measurements="auto").measured


def test_a_long_table_keeps_its_labels_as_a_short_one_does(read):
    cells, path = ["01", "1 ", "", "001", "1.0"], ["01", "1", None, "001", "1"]
    assert read(column(cells * 1000)) == [path * 1000]
