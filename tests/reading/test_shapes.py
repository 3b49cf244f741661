import numpy as np
import pandas as pd
import pytest

import markov_tools as mt

STEPS = "x,y\nx,y\ny,z\nx,y\nz,x\ny,z\n"
COUNTS = [[0, 3, 0], [0, 0, 2], [1, 0, 0]]
SPELLS = "id,begin,end,state\n1,1,8,home\n1,9,10,away\n2,1,3,away\n2,4,10,home\n"
STAYS = [["home"] * 8 + ["away"] * 2, ["away"] * 3 + ["home"] * 7]
CLICKS = "ad > mail > shop\nmail > shop\nad > mail > shop\nshop > ad\n"
VISITS = [["ad", "mail", "shop"], ["mail", "shop"], ["ad", "mail", "shop"], ["shop", "ad"]]


@pytest.fixture
def table(write):
    return lambda text, **options: mt.read_paths(write(text), **options).table


@pytest.mark.parametrize(
    "text",
    [
        *(f"{h}\n{STEPS}" for h in ("state,next_state", "From,To", "prev_page,page")),
        "to,from\n" + STEPS[::-1],
        "source,target,n\nx,y,2\ny,z,2\nz,x,1\nx,y,1\n",
        ",x,y,z\nx,0,3,0\ny,0,0,2\nz,1,0,0\n",
        "from,x,y,z,Total\nx,,3,,3\ny,,,2,2\nz,1,,,1\nTotal,1,3,2,6\n",
    ],
)
def test_pairs_and_counts(write, text):
    paths = mt.read_paths(write(text))
    assert paths == [] and mt.count(paths).states == ("x", "y", "z")
    assert mt.count(paths).matrix.tolist() == COUNTS
    assert mt.estimate(paths).matrix.tolist() == [[0, 1, 0], [0, 0, 1], [1, 0, 0]]


def test_pairs_under_other_names_need_a_decision(table, read):
    text = "state,later\n" + STEPS
    with pytest.raises(mt.MarkovError, match='pairs="state,later"'):
        table(text)
    assert table(text, pairs="state,later").matrix.tolist() == COUNTS
    assert read(text, pairs="none") == [list("xxyxzy")]
    with pytest.raises(mt.MarkovError, match='pairs="state,next"'):
        table("state,next\n" + STEPS, state="state")


def test_a_count_under_another_name_needs_a_decision(table):
    text = "from,to,firms\n1,2,3\n2,3,2\n3,1,1\n"
    with pytest.raises(mt.MarkovError, match='weight="firms"'):
        table(text)
    assert table(text, weight="firms").matrix.tolist() == COUNTS


@pytest.mark.parametrize(
    "text",
    [
        "state,fog,clear\nfog,0.6,0.4\nclear,0.2,0.8\n",
        "state,clear,fog\nfog,0.4,0.6\nclear,0.8,0.2\n",
        ";fog;clear\nfog;0,6;0,4\nclear;0,2;0,8\n",
        "Weather\n\n,fog,clear\nfog,60%,40%\nclear,20%,80%\n",
        "a,b,state\n0.6,0.4,a\n0.2,0.8,b\n",
        "fog,clear\nfog,0.6,0.4\nclear,0.2,0.8\n",
        ",state,fog,clear\n0,fog,0.6,0.4\n1,clear,0.2,0.8\n",
        ",1,2\n1,0.6,0.4\n2,0.2,0.8\n",
        "from,to,p\na,a,0.6\na,b,0.4\nb,a,0.2\nb,b,0.8\n",
    ],
)
def test_a_matrix(table, text):
    assert isinstance(table(text), mt.MarkovChain)
    assert mt.stationary(table(text)) == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("text", ["fog,clear\n0.6,0.4\n0.2,0.8\n", "0.6 0.4\n0.2 0.8\n"])
def test_a_matrix_with_no_labels_on_its_rows_needs_the_option(table, text):
    with pytest.raises(mt.MarkovError, match="matrix="):
        table(text)
    assert mt.stationary(table(text, matrix="probabilities")) == pytest.approx([1 / 3, 2 / 3])


def test_numbers_in_any_order_may_label_a_matrix(table):
    counts = table(",3,1,2\n1,0,0,3\n3,0,1,0\n2,2,0,0\n", states="1,2,3")
    assert counts.matrix.tolist() == COUNTS


def test_what_a_matrix_holds_can_be_said(table):
    assert isinstance(table(",a,b\na,70,30\nb,40,60\n", matrix="counts"), mt.Counts)
    assert table("1,2\n3,4\n", matrix="counts").matrix.tolist() == [[1, 2], [3, 4]]
    thirds = ",a,b,c\n" + "".join(f"{state},0.33,0.33,0.33\n" for state in "abc")
    with pytest.raises(mt.MarkovError, match="normalize"):
        table(thirds)
    assert table(thirds, normalize=True).matrix == pytest.approx(np.full((3, 3), 1 / 3))


def test_a_final_state_needs_no_row(table):
    chain = table(",ill,well,dead\nill,0.5,0.3,0.2\nwell,0.1,0.9,0\n", dt="1year")
    assert chain.matrix[2].tolist() == [0, 0, 1] and chain.unit == "years"


def test_a_crosstab_is_a_table_of_counts():
    crosstab = pd.crosstab(pd.Series(list("xxyxzy")), pd.Series(list("yyzyxz")))
    assert mt.read_paths(crosstab).table.matrix.tolist() == COUNTS


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (SPELLS, {}),
        ("id,start,stop,state\n1,8,10,away\n1,0,8,home\n2,0,3,away\n2,3,10,home\n", {}),
        ("id,state,days\n1,home,8\n1,away,2\n2,away,3\n2,home,7\n", {"spells": "days"}),
        *(
            (
                "id,from,to,place\n1,{0},{7},home\n1,{8},{9},away\n2,{0},{2},away\n2,{3},{9},home\n".format(
                    *pd.date_range("2024-01-01 09:00", periods=10, freq=freq).strftime(form)
                ),
                {},
            )
            for freq, form in [("D", "%Y-%m-%d"), ("MS", "%Y-%m"), ("min", "%H:%M")]
        ),
    ],
)
def test_spells(read, text, options):
    assert read(text, **options) == STAYS


def test_spells_as_jumps(write):
    [path] = mt.read_paths(write("start,end,state\n0,1.5,a\n1.5,2,b\n3,4.5,a\n"), jumps=True)
    assert (path.times.tolist(), path.end) == ([0, 1.5, 2, 3], 4.5)
    assert list(path.states) == ["a", "b", None, "a"]


def test_a_last_spell_with_no_end_is_kept(read):
    for end in ("", "NA"):
        assert read(f"start,end,state\n0,2,ill\n2,{end},dead\n") == [["ill", "ill", "dead"]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,5,a\n5,9,b\n7,12,a", r"line 3.*overlaps"),
        ("0,5,a\n5,4,b", r"line 3.*ends before"),
        ("0,5,a\n8,9,b", 'ends="included"'),
        ("0,1.5,a\n1.5,2.25,b", "jumps=True"),
    ],
)
def test_doubtful_spells(read, rows, message):
    with pytest.raises(mt.MarkovError, match=message):
        read("begin,end,state\n" + rows)


def test_durations_are_not_ignored(read):
    with pytest.raises(mt.MarkovError, match='spells="duration"'):
        read("state,duration\na,3\nb,1\na,2\n")


@pytest.mark.parametrize("name", ["x.txt", "x.csv"])
def test_a_path_on_each_line(read, name):
    assert read(CLICKS, name) == read(CLICKS.replace(" > ", "->"), name) == VISITS
    assert read("a > b > c\nc > a\n", name) == [list("abc"), list("ca")]
    assert read("path\n" + CLICKS) == VISITS


@pytest.mark.parametrize("mark", ["-", "/", "space"])
def test_paths_with_another_mark_need_a_decision(read, mark):
    text = CLICKS.replace(" > ", mark.replace("space", " "))
    with pytest.raises(mt.MarkovError, match=f'split="{mark}"'):
        read(text, "x.txt")
    assert read(text, "x.txt", split=mark) == VISITS


def test_paths_of_letters(read):
    text = "AABBBAAB\nBBAAABAB\nABBBBBBA\n"
    with pytest.raises(mt.MarkovError, match='split="letters"'):
        read(text, "x.txt")
    assert read(text, "x.txt", split="letters") == list(map(list, text.split()))


@pytest.mark.parametrize("labels", [["<50", ">50"], ["AAA", "AA", "BBB"], ["non-rem", "rem"]])
def test_labels_with_marks_stay_labels(read, labels):
    assert read("\n".join(labels * 3), "x.txt") == [labels * 3]


def test_a_path_in_a_cell_with_its_weight(write):
    file = write("user,path,count\nu,a > b > a,3\nv,b > a,1\n")
    with pytest.raises(mt.MarkovError, match='weight="count"'):
        mt.read_paths(file)
    paths = mt.read_paths(file, weight="count")
    assert paths.names == ["u", "v"] and mt.count(paths).matrix.tolist() == [[0, 3], [4, 0]]


def test_a_long_row_far_down_a_wide_file(write):
    file = write("in,out\n" * 1100 + "in,look,look,pay,out\n")
    assert mt.count(mt.read_paths(file, wide=":")).matrix.sum() == 1104


def test_groups_and_weights(write):
    text = "id,arm,w,state\np,1,2,a\nq,2,.5,b\np,1,2,b\nq,2,.5,b\nr,2,1,\n"
    paths = mt.read_paths(write(text), by="arm", weight="w")
    assert (paths.names, paths.groups, paths.weights.tolist()) == (["p", "q"], [1, 2], [2, 0.5])
    wide = mt.read_paths(write("id,arm,x,y\np,c,a,b\nq,d,b,b\n"), wide="x:y", by="arm", subject="q")
    assert wide.groups == ["d"]
    with pytest.raises(mt.MarkovError, match=r"line 7: '2'.*second group"):
        mt.read_paths(write(text + "p,2,2,a\n"), by="arm")


def test_subjects_that_follow_each_other_on_one_clock_are_not_joined(read):
    with pytest.raises(mt.MarkovError, match='id="cell"'):
        read("cell,t,state\nx,0,a\nx,1,b\ny,2,a\ny,3,b\n")
    with pytest.raises(mt.MarkovError, match='id="visitor_id"'):
        read("visitor_id,state\nx,a\ny,b\ny,a\nx,b\ny,b\n")


def test_spells_run_past_midnight(read):
    text = "start,end,state\n22:00,23:00,a\n23:00,01:00,b\n01:00,02:00,a\n"
    assert read(text, step="1h") == [list("abba")]
    assert read("start,end,state\n23:00,01:00,b\n01:00,02:00,a\n", step="1h") == [list("bba")]


@pytest.mark.parametrize(
    "text",
    ["state,a,b\na,0.6,n/a\nb,0.2,0.8\n", "from,to,count\n"],
)
def test_a_damaged_table_is_never_a_path(read, text):
    with pytest.raises(mt.MarkovError):
        read(text)


def test_a_column_of_sizes_beside_a_matrix_is_no_state(table):
    with pytest.raises(mt.MarkovError, match="column that is no state"):
        table(",a,b,n\na,0.6,0.4,120\nb,0.2,0.8,75\n")


def test_a_flag_is_not_the_other_half_of_a_pair(read):
    assert read("state,new\n1,0\n2,1\n2,1\n1,0\n3,1\n") == [[1, 2, 2, 1, 3]]


def test_row_numbers_that_fall_are_not_ignored(read):
    with pytest.raises(mt.MarkovError, match='time="id"'):
        read("id,state\n3,c\n2,b\n1,a\n")


def test_years_may_fall_along_a_wide_table(read):
    assert read("2022,2021,firm\nb,a,x\nc,a,y\n", wide="2022:2021") == [list("ab"), list("ac")]


def test_an_empty_row_of_a_dataframe_is_a_gap():
    frame = pd.DataFrame({"x": ["a", None, "b"], "y": [5, None, 2]})
    assert mt.read_paths(frame, state="x")[0].tolist() == ["a", None, "b"]


def test_tables_that_only_a_dataframe_can_hold():
    assert mt.read_paths(pd.DataFrame([[6, 4], [2, 8]], [1, 2], [1, 2])).table.states == (1, 2)
    assert [p.tolist() for p in mt.read_paths(pd.DataFrame({"path": VISITS}))] == VISITS
    clock = pd.date_range("2020", periods=3, freq="100ns")
    paths = mt.read_paths(pd.DataFrame({"time": clock, "state": list("aba")}))
    assert (paths.dt, paths.unit) == (100, "ns")
