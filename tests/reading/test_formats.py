import csv
import gzip
import json

import numpy as np
import pandas as pd
import pytest

import markov_tools as mt
from markov_tools.reading import capacity
from markov_tools.reading.table import read_cells

LONG = "who,t,mood\np,1,up\np,2,café\np,3,up\nq,1,café\nq,2,café\nq,3,up\n"
PATHS = [["up", "café", "up"], ["café", "café", "up"]]
COLUMNS = {"state": "mood", "id": "who", "time": "t"}
HEADER, *ROWS = LONG.splitlines()


def lists(paths):
    return [path.tolist() for path in paths]


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        *(LONG.replace(",", separator) for separator in (";", "\t", "|", ", ", " ; ", "   ")),
        *(LONG.replace("\n", end) for end in ("\r\n", "\r", ",\n", " \n", "\n\n", "\r\r\n")),
        "\ufeff" + LONG,
        "sep=;\n" + LONG.replace(",", ";"),
        "Moods, by day\n\n" + LONG,
        "Moods,,\n,,\nExported,2024-01-31,\n" + LONG + ",,\n,,\n",
        "Who and when,,Result\n" + LONG,
        LONG.replace(HEADER, "WHO , T,Mood "),
        LONG.replace(HEADER, HEADER + "\n,(days),"),
        LONG.replace("q,1", HEADER + "\nq,1"),
        LONG + "Total,12,\n",
        LONG.replace("p,2,café", "p,2, cafe\u0301 "),
        "\n".join(",".join(f'"{c}"' for c in line.split(",")) for line in LONG.splitlines()),
        "\n".join([HEADER, *(ROWS[i] for i in (2, 4, 0, 5, 3, 1))]),
        "\n".join("," + line for line in LONG.splitlines()),
        "\n".join([HEADER, *(f"{i},{row}" for i, row in enumerate(ROWS, 1))]),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    assert read(text, **COLUMNS) == PATHS


def test_gzip(read):
    assert read(gzip.compress(LONG.encode()), "DATA.CSV.GZ", **COLUMNS) == PATHS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_encodings_of_windows(read, encoding):
    assert read(LONG.encode(encoding), **COLUMNS) == PATHS


def test_odd_labels_do_not_make_utf8_pass_for_another_encoding(read):
    assert read("€\nÄ°\n°±\n" * 9, "x.txt") == [["€", "Ä°", "°±"] * 9]


def test_another_encoding_can_be_named(read):
    assert read("state\nлюди\nдым\n".encode("cp1251"), encoding="cp1251") == [["люди", "дым"]]


@pytest.mark.parametrize(
    "top",
    ["# t x y", "#t x y", "#! FIELDS t x y\n#! SET min -pi", "# x against t in a row\n# t x y"],
)
def test_a_header_in_a_comment_keeps_its_columns(read, top):
    assert read(top + "\n0 1 5\n1 2 6\n3 1 5\n4 2 5\n", "x.dat", state="x") == [[1, 2, None, 1, 2]]


@pytest.mark.parametrize("order", ["ppqq", "pqpq"])
def test_subjects_under_an_unknown_heading_are_not_joined(read, order):
    text = "firm,state\n" + "".join(f"{firm},{i % 3}\n" for i, firm in enumerate(order))
    with pytest.raises(mt.MarkovError, match=r"'firm' \(p, q\).*id="):
        read(text)
    assert len(read(text, id="firm")) == 2
    assert read(text, id="none") == read(text.replace("q,", "p,")) == [[0, 1, 2, 0]]


def test_a_subject_is_not_split_by_its_spelling(read):
    text = "id,state\nann,a\nAnn,b\nann,a\n"
    with pytest.raises(mt.MarkovError, match=r"line 3: 'Ann'.*spelling="):
        read(text)
    assert read(text, spelling="merge") == [list("aba")]


def test_conventional_column_names_need_no_options(read):
    assert read(LONG.replace(HEADER, "Subject ID,Time (s),State")) == PATHS
    assert read("id,mood\n1,a\n2,b\n3,a\n", state="mood") == [["a", "b", "a"]]
    assert read(",mood\n0,a\n1,b\n2,a\n") == [["a", "b", "a"]]
    assert read(",0\n0,5\n1,6\n2,5\n") == [[5, 6, 5]]


def test_another_column_does_not_stand_in_for_an_empty_one(read):
    with pytest.raises(mt.MarkovError, match="empty or missing"):
        read("t,state,dose\n1,,5\n2,,6\n3,,5\n")


def test_guesses_can_be_switched_off(read):
    text = LONG.replace(HEADER, "subject,time,state")
    assert read(text, id="none", time="none") == [PATHS[0] + PATHS[1]]


def test_columns_of_a_table_with_no_header_go_by_number(read):
    assert read("\n".join(ROWS), id=1, time=2, state=3) == PATHS
    assert read("0.5 2\n0.7 1\n0.1 2\n", "x.dat", state="2") == [[2, 1, 2]]


@pytest.mark.parametrize("options", [{}, {"state": "mod"}])
def test_the_error_lists_the_columns(read, options):
    with pytest.raises(mt.MarkovError, match="who, t, mood"):
        read(LONG, **options)


def test_two_columns_with_one_name(read):
    with pytest.raises(mt.MarkovError, match="x #1, x #2"):
        read("x,x\na,b\nb,a\n", state="x")


@pytest.mark.parametrize("bad", ["p,2,up,down", "p,2,up,down,up", 'p,2,"up'])
def test_a_damaged_row_is_not_misread(read, bad):
    with pytest.raises(mt.MarkovError, match=r"more cells|too many cells|unclosed quote"):
        read(LONG.replace("p,2,café", bad), **COLUMNS)


def test_stray_quotes_do_not_swallow_rows(read):
    with pytest.raises(mt.MarkovError, match="stray quote"):
        read('t,state\n1,"a\n2,b\n3,a"\n4,b\n5,a\n')


@pytest.mark.parametrize(
    ("text", "name", "path"),
    [
        ("a\nb\na\nb\n", "x.txt", list("abab")),
        ("a\nb\na\nb\n", "x.csv", list("abab")),
        ("start\nb\na\nb\n", "x.txt", ["start", "b", "a", "b"]),
        ("mood\nb\na\nb\n", "x.csv", list("bab")),
        ("state\nb\na\nb\n", "x.txt", list("bab")),
        ("a\nstate\na\nb\n", "x.txt", ["a", "state", "a", "b"]),
        ("level\n1\n2\n1\n", "x.txt", [1, 2, 1]),
        ("3\n1\n2\n1\n", "x.csv", [3, 1, 2, 1]),
        ("# by the logger\na\nb\na\n", "x.txt", list("aba")),
        ("My moods\n\nmood\na\nb\na\n", "x.csv", list("aba")),
        ("stage 1\nstage 2\nstage 1\n", "x.txt", ["stage 1", "stage 2", "stage 1"]),
        ("a\nb, c\na\na\nb, c\n", "x.txt", ["a", "b, c", "a", "a", "b, c"]),
        ("a\nb\n\nb\na\n\n\n", "x.txt", ["a", "b", None, "b", "a"]),
        ("a\nb\n# lunch\na\nb\n", "x.txt", list("abab")),
        ("a\r\r\nb\r\r\na\r\r\n", "x.csv", list("aba")),
        ("a,b,a,c\n", "x.csv", list("abac")),
        ("1 2 1 3\n", "x.txt", [1, 2, 1, 3]),
    ],
)
def test_lists_of_labels(read, text, name, path):
    assert read(text, name) == [path]


def test_a_doubtful_header_is_reported_and_can_be_overruled(read, write):
    assert "header=False" in mt.read_paths(write("start\na\nb\na\n")).notes[0]
    assert read("start\na\nb\na\n", header=False) == [["start", "a", "b", "a"]]
    assert read("mood\na\nb\na\n", "x.txt", header=True) == [list("aba")]


def test_wide_tables(read):
    text = "id,jan,feb,mar,age\n1,a,b,a,30\n2,b,,a,41\n3,b,a,,52\n"
    assert read(text, wide="JAN:mar") == [list("aba"), ["b", None, "a"], list("ba")]
    assert read(text, wide="mar:jan", id="id", subject=3) == [list("ab")]
    assert read("id,x,y\n1,a,b\n2,b,a\n", wide=":") == [list("ab"), list("ba")]
    assert read("a,b,a\nb,a\nb,b,a,a\n", wide=":") == [list("aba"), list("ba"), list("bbaa")]


def test_numbers_and_times_as_headings_of_a_wide_table_are_its_clock(read):
    text = "id,2001,2002,2003,2005\np,1,2,1,2\nq,2,2,1,1\n"
    assert read(text, wide="2001:2005") == [[1, 2, 1, None, 2], [2, 2, 1, None, 1]]
    assert read("09:00,09:30,10:00\na,b,a\nb,b,a\n", wide="09:00:09:30") == [["a", "b"], ["b", "b"]]


def test_workbooks(tmp_path):
    table = pd.DataFrame({"day": pd.date_range("2024-01-30", periods=4), "x": ["NA", 1, None, 1.0]})
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame(["Read me"]).to_excel(book, sheet_name="Notes", header=False, index=False)
        table.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    paths = mt.read_paths(tmp_path / "book.xlsx", state="x", missing="")
    assert lists(paths) == [["NA", "1", None, "1"]]
    assert str(paths.step) == "1 day"


def test_two_sheets_of_data_need_a_choice(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name in ("aab", "abb"):
            pd.DataFrame({"state": list(name)}).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(mt.MarkovError, match=r"aab, abb.*sheet="):
        mt.read_paths(tmp_path / "book.xlsx")
    assert lists(mt.read_paths(tmp_path / "book.xlsx", sheet="ABB")) == [list("abb")]


@pytest.mark.parametrize(
    ("data", "paths"),
    [
        ([1, 2.0, None, float("nan"), 10**20], [[1, 2, None, None, 10**20]]),
        (["None", "a", "None"], [["None", "a", "None"]]),
        ([["a", "b"], ["b", "a", "a"]], [list("ab"), list("baa")]),
        ([{"t": 2, "state": "a"}, {"t": 1, "state": "b"}], [list("ba")]),
        ({"name": "x", "t": [2, 1], "state": ["a", "b"]}, [list("ba")]),
    ],
)
def test_json(read, data, paths):
    assert read(json.dumps(data), "x.json") == paths


def test_npy(tmp_path):
    def saved(array, **options):
        np.save(tmp_path / "x.npy", array)
        return lists(mt.read_paths(tmp_path / "x.npy", **options))

    assert saved(np.array([1, 2, -1, 1], ">i2"), missing=-1) == [[1, 2, None, 1]]
    assert saved([1.0, np.nan, 2.0]) == [[1, None, 2]]
    assert saved(np.array([(1, b"a"), (0, b"b")], [("t", int), ("state", "S1")])) == [list("ba")]
    assert saved([b"a", b"b"]) == [list("ab")]
    assert saved(["a", "b", "a"]) == [list("aba")]
    assert saved([[1, 2, 1], [2, 2, 1]], wide=":") == [[1, 2, 1], [2, 2, 1]]
    with pytest.raises(mt.MarkovError, match=r"state=.*wide="):
        saved([[1, 2, 1], [2, 2, 1]])
    with pytest.raises(mt.MarkovError, match="cannot be read"):
        saved(np.array([{}, {}]))


def test_files_are_separate_paths_with_the_same_labels(write, tmp_path):
    write("1\n2\n1\n", "a.txt"), write("2.0\nW\n2.0\nW\n", "b.txt")
    paths = mt.read_paths(tmp_path / "*.txt")
    assert lists(paths) == [["1", "2", "1"], ["2", "W", "2", "W"]]
    assert paths.names == ["a", "b"]
    with pytest.raises(mt.MarkovError, match="given twice"):
        mt.read_paths([tmp_path / "a.txt", tmp_path / "*.txt"])


def test_one_subject(read):
    assert read(LONG, subject="q", **COLUMNS) == PATHS[1:]
    with pytest.raises(mt.MarkovError, match=r"no subject 'r'.*p, q"):
        read(LONG, subject="r", **COLUMNS)


@pytest.mark.parametrize(
    "name", ["x.csv", "x.txt", "x.csv.gz", "x.xlsx", "x.json", "x.npy", "x.xls"]
)
@pytest.mark.parametrize(
    "content", [b"", b"\n \n", b"[]", b"{}", b"state\n", b"\x00\x01\x00", b"\x89PNG\xff\xfe"]
)
def test_files_with_no_data_never_give_a_traceback(write, content, name):
    with pytest.raises(mt.MarkovError):
        mt.count(mt.read_paths(write(content, name)))


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(mt.MarkovError, match="no file"):
        mt.read_paths(tmp_path / "nothing.csv")
    with pytest.raises(mt.MarkovError, match="is a folder"):
        mt.read_paths(tmp_path)


def test_the_size_limit_applies_after_unpacking(read, monkeypatch):
    monkeypatch.setattr(capacity, "MAX_FILE_BYTES", 1000)
    for content, name in [(b"a\nb\n" * 500, "x.txt"), (gzip.compress(b"a\nb\n" * 500), "x.gz")]:
        with pytest.raises(mt.MarkovError, match="limit"):
            read(content, name)


def test_the_limit_on_samples_holds_for_every_format(tmp_path, read, monkeypatch):
    monkeypatch.setattr(capacity, "MAX_SAMPLES", 10)
    np.save(tmp_path / "x.npy", np.arange(11) % 2)
    for source in (tmp_path / "x.npy", pd.Series(list("ab") * 6)):
        with pytest.raises(mt.MarkovError, match="limit of 10"):
            mt.read_paths(source)
    with pytest.raises(mt.MarkovError, match="limit of 10"):
        read("a\nb\n" * 6)


def test_a_named_encoding_is_obeyed(read, write):
    mixed = "state\ncafé\n".encode() + "thé\n".encode("cp1252")
    with pytest.raises(mt.MarkovError, match="line 3 is not utf-8"):
        read(mixed, encoding="utf-8")
    assert read(("\ufeff" + LONG).encode("utf-16-be"), encoding="utf-16", **COLUMNS) == PATHS
    assert "Windows-1252" in mt.read_paths(write(LONG.encode("cp1252")), **COLUMNS).notes[0]
    with pytest.raises(mt.MarkovError, match="unknown encoding"):
        read(LONG, encoding="klingon")


@pytest.mark.parametrize("separator", [" ", ","])
def test_one_long_line(read, separator):
    words = ["walking", "resting", "walking", "feeding"] * 6250
    assert read(separator.join(words), "x.txt") == [words]


def test_errors_and_formulas_in_a_workbook_are_counted(tmp_path):
    cells = ["a", "#N/A", "b", "=A2", "#DIV/0!", "a"]
    pd.DataFrame({"state": cells}).to_excel(tmp_path / "book.xlsx", index=False)
    paths = mt.read_paths(tmp_path / "book.xlsx")
    assert lists(paths) == [["a", None, "b", None, None, "a"]]
    assert "1 formula" in paths.notes[0] and "2 cells with an error" in paths.notes[1]


def test_dates_read_the_same_in_small_batches(read, monkeypatch):
    monkeypatch.setattr("markov_tools.reading.dates.BATCH", 2)
    labels = [f"a label of some length, number {k % 3}" for k in range(9)]
    assert read("\n".join([*labels, "# the end"]), separator="tab") == [labels]
    text = "".join(f"2024-01-0{k + 1} 00:00:00;{label}\n;\n" for k, label in enumerate(labels))
    assert read("time;state\n" + text) == [labels]


def test_a_dataframe_reads_like_its_file():
    clock = pd.date_range("2024-03-30 23:00", periods=3, freq="h", tz="Europe/London")
    frame = pd.DataFrame(
        {"id": [7] * 3 + [8] * 3, "state": [*PATHS[0], *PATHS[1]]}, clock.append(clock)
    )
    before = frame.copy()
    paths = mt.read_paths(frame.iloc[[2, 0, 5, 1, 4, 3]])
    assert (lists(paths), paths.names, paths.dt, paths.unit) == (PATHS, ["7", "8"], 1, "hours")
    assert frame.equals(before)
    assert lists(mt.read_paths(pd.Series([1, None, 2], dtype="Int64"))) == [[1, None, 2]]


def test_an_ordered_categorical_orders_the_states():
    levels = pd.Categorical(["low", "high", None, "mid"], ["low", "mid", "high"], ordered=True)
    assert mt.read_paths(pd.DataFrame({"level": levels})).states == ("low", "mid", "high")


def test_the_table_stage_on_its_own(write):
    text = 'Class list\nEmail:;x\n\nStudent ID;Note;Note\n007;"a\nb";Zoë\n;;\n8;;O\u2019Neil\n'
    header, rows = read_cells(write(text.encode("cp1252")), ["studentid", "email"])
    assert header == ["Student ID", "Note", "Note"]
    assert rows == {5: ["007", "a\nb", "Zoë"], 8: ["8", "", "O\u2019Neil"]}


def test_long_cells_leave_the_limit_of_the_csv_module_as_it_was(read, write):
    cell = "a > b > " * 20_000 + "a"
    assert len(read(f"path\n{cell}\n")[0]) == 40_001
    assert read_cells(write(f"id,path\n1,{cell}\n"))[1] == {2: ["1", cell]}
    with pytest.raises(mt.MarkovError):
        read("state\n")
    assert csv.field_size_limit() < len(cell)


def test_a_list_in_a_json_record_is_a_path_and_not_a_label(read):
    paths = [list("aba"), list("bc"), list("aba"), list("cab")]
    assert read(json.dumps([{"path": path} for path in paths]), "x.json") == paths
    assert read(json.dumps({"path": paths}), "x.json") == paths


def test_a_short_sheet_of_data_is_not_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, size in (("long", 9), ("short", 4)):
            pd.DataFrame({"mood": list("ab") * size}).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(mt.MarkovError, match=r"long, short.*sheet="):
        mt.read_paths(tmp_path / "book.xlsx")


def test_utf16_with_no_mark_is_not_read_in_the_wrong_order(read):
    content = "state\ncafé\nthé\n".encode("utf-16-be")
    with pytest.raises(mt.MarkovError, match='encoding="utf-16-be"'):
        read(content, encoding="utf-16")
    assert read(content, encoding="utf-16-be") == [["café", "thé"]]


def test_the_decimal_comma_of_one_file_does_not_multiply_another(write):
    files = [write("t;x\n1;1,5\n2;2,5\n", "a.csv"), write("t,x\n1,1.234\n2,2.345\n", "b.csv")]
    assert lists(mt.read_paths(files, measurements=True)) == [[1.5, 2.5], [1.234, 2.345]]
    assert lists(mt.read_paths(files)) == [[1.5, 2.5], [1.234, 2.345]]


def test_files_with_different_clocks_are_not_joined(write):
    def clocked(*headings):
        files = [write(f"{h},state\n0,a\n1,b\n", f"{k}.csv") for k, h in enumerate(headings)]
        return mt.read_paths(files)

    assert clocked("time (s)", "time_sec", "time").unit == "seconds"
    with pytest.raises(mt.MarkovError, match="differ in their unit of time"):
        clocked("time (s)", "time (ms)")
    with pytest.raises(mt.MarkovError, match="only one has a clock"):
        clocked("time", "k")


def test_a_missing_code_does_not_take_labels_that_resemble_it(read):
    text = "state\n011\n11\n1_1\n11.0\n8\n"
    assert read(text, missing=11) == [["011", None, "1_1", None, "8"]]


def test_a_comment_among_paths_is_noted(write):
    paths = mt.read_paths(write("a,b,a\n# later, b\nb,a\n"), wide=":")
    assert lists(paths) == [list("aba"), list("ba")] and "at line 2" in paths.notes[0]


def test_a_sheet_of_notes_is_passed_over_with_a_note(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Read me": ["By Ann"]}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame({"mood": list("ab") * 9}).to_excel(book, sheet_name="Data", index=False)
    paths = mt.read_paths(tmp_path / "book.xlsx")
    assert lists(paths) == [list("ab") * 9] and "sheet 'Data'" in paths.notes[0]


def test_comments_among_pairs_are_no_states(write):
    paths = mt.read_paths(write("from,to\na,b\n# lunch\nb,a\n# lunch\na,b\nb,b\na,a\n"))
    assert paths.table.states == ("a", "b") and paths.table.matrix.sum() == 5


def test_names_that_start_like_a_comment_are_kept(read):
    assert read("id,state\n# 1,a\n# 1,b\n# 2,b\n# 2,a\n") == [list("ab"), list("ba")]


@pytest.mark.parametrize("text", ["state\n1\n2\nstate\n2\n1\n", ",x\n0,1\n1,2\n,x\n0,2\n1,1\n"])
def test_files_joined_end_to_end_keep_a_gap(read, text):
    options = {"state": "x", "time": "none", "id": "none"} if "x" in text else {}
    assert read(text, **options) == [[1, 2, None, 2, 1]]


def test_a_last_column_with_no_heading_does_not_shift_the_others(read):
    assert read("t,state,\n1,a,x\n2,b,y\n3,a,z\n", state="state") == [list("aba")]
