import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import markov_tools as mt
from markov_tools.core.options import in_shell


def table(times, states=None):
    states = states or [f"s{i % 3}" for i in range(len(times))]
    return "when;x\n" + "".join(f"{t};{s}\n" for t, s in zip(times, states, strict=True))


def cycle(length):
    return [f"s{i % 3}" for i in range(length)]


def minutes(offsets):
    return pd.Timestamp("2024-01-31") + pd.to_timedelta(np.asarray(offsets), unit="min")


@pytest.fixture
def timed(write):
    def timed(times, states=None, **options):
        paths = mt.read_paths(write(table(times, states)), state="x", time="when", **options)
        return paths[0].tolist(), str(paths.step)

    return timed


def test_holes_become_gaps(timed):
    path = ["s0", "s1", "s2", None, None, "s0", "s1"]
    assert timed(minutes([0, 10, 20, 50, 60])) == (path, "10 min")
    assert timed(["0,1", "0,2", "0,3", "0,6", "0,7"]) == (path, "0.1")


def test_jitter_and_drift_are_not_holes(timed):
    rng = np.random.default_rng(0)
    assert timed(minutes(np.arange(500) * 10 + rng.uniform(-0.8, 0.8, 500))) == (
        cycle(500),
        "10 min",
    )
    assert timed(minutes(rng.uniform(10, 10.5, 500).cumsum()))[0] == cycle(500)


def test_samples_lost_at_random_leave_the_clock_even(timed):
    kept = np.flatnonzero(np.random.default_rng(0).random(5000) < 0.7)
    path, _ = timed(kept, jumps=False)
    assert [t for t, state in enumerate(path) if state] == list(kept - kept[0])


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y"),
        *("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%Y%m%d", "%a, %d %b %Y %H:%M:%S GMT"),
        *("%Y-%m-%dT%H:%M:%S.%fZ", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates_in_any_spelling(timed, form):
    days = pd.date_range("2023-12-20", periods=60)
    assert timed(days.strftime(form)[::-1], cycle(60)[::-1]) == (cycle(60), "1 day")


def test_day_and_month_are_not_guessed(timed):
    days = ["01/02/2024", "02/02/2024", "03/02/2024"]
    with pytest.raises(mt.MarkovError, match=r"line 2: '01/02/2024'.*dates="):
        timed(days)
    assert timed(days, dates="dmy")[1] == "1 day"
    assert timed(days, dates="mdy")[1] == "1 month"


@pytest.mark.parametrize(
    ("frequency", "form", "step"),
    [
        ("MS", "%Y-%m-%d", "1 month"),
        ("ME", "%Y-%m-%d", "1 month"),
        ("MS", "%Y-%m", "1 month"),
        ("MS", "%Y%m", "1 month"),
        ("MS", "%b %Y", "1 month"),
        ("QS", "%Y-%m-%d", "3 months"),
        ("YS", "%Y-%m-%d", "1 year"),
        ("28D", "%Y-%m-%d", "28 days"),
    ],
)
def test_calendar_clocks(timed, frequency, form, step):
    stamps = pd.date_range("2001-01-01", periods=61, freq=frequency).strftime(form)
    path = cycle(60)
    assert timed(stamps.delete(20)) == ([*path[:20], None, *path[20:]], step)


def test_a_date_and_a_time_in_columns_of_their_own(read):
    text = "date,time,state\n2024-01-31,23:30,a\n2024-02-01,00:30,c\n2024-02-01,00:00,b\n"
    assert read(text) == [list("abc")]
    hourly = "date,hour,state\n2024-01-02,0,b\n2024-01-01,23,a\n"
    assert read(hourly, time="date,hour") == [list("ab")]
    assert read("year,month,state\n2024,1,c\n2023,11,a\n2023,12,b\n") == [list("abc")]


def test_times_of_day_run_on_past_midnight(timed):
    assert timed(["23:59:00", "23:59:30", "00:00:00", "00:00:30"]) == (cycle(4), "30 s")


@pytest.mark.parametrize(
    "times",
    [
        ["00:00", "00:30", "01:00"],
        ["1:10", "1:40", "2:10"],
        ["23:30", "24:00", "24:30"],
        ["59:00", "59:30", "00:00"],
        ["59:30", "1:00:00", "1:00:30"],
    ],
)
def test_minutes_are_not_taken_for_hours(timed, times):
    with pytest.raises(mt.MarkovError, match=r'line 2.*clock="hh:mm" or clock="mm:ss"'):
        timed(times)
    assert timed(times, clock="mm:ss") == (cycle(3), "30 s")


def test_what_settles_hours_or_minutes(timed, write):
    assert timed(["00:00", "00:30", "01:00"], clock="hh:mm") == (cycle(3), "30 min")
    assert timed(["09:00", "09:30", "10:00"]) == (cycle(3), "30 min")
    assert timed(["23:00", "23:30", "00:00"]) == (cycle(3), "30 min")
    assert timed([f"{hour}:00" for hour in range(24)]) == (cycle(24), "1 h")
    assert timed(["09:59.5", "10:00.0", "10:00.5"]) == (cycle(3), "500 ms")
    assert timed(["0:00", "0:07", "1:02"], step="rows")[0] == cycle(3)
    for heading, step in (("time (mm:ss)", "30 s"), ("Time [hh:mm]", "30 min")):
        assert str(mt.read_paths(write(f"{heading},state\n9:00,a\n9:30,b\n")).step) == step


def test_spells_on_a_stopwatch(read):
    ends = "start,end,state\n0:58,1:00,a\n1:00,1:03,b\n"
    lengths = "state,duration\na,0:02\nb,0:03\n"
    for text, options in ((ends, {}), (lengths, {"spells": "duration"})):
        with pytest.raises(mt.MarkovError, match="clock="):
            read(text, **options)
        assert read(text, clock="mm:ss", **options) == [list("aabbb")]


def test_durations_do_not_run_past_midnight(read):
    text = "state,duration\na,14:00:00\nb,01:00:00\n"
    assert read(text, spells="duration", step="1h") == [list("a" * 14 + "b")]


@pytest.mark.parametrize(
    "spell",
    [
        "{0.year}.{0.month:02}".format,
        "{0.year}.{0.month}".format,
        "{0.year},{0.month:02}".format,
        "{0.month}.{0.year}".format,
        lambda day: round(day.year + day.month / 100, 2),
    ],
)
def test_a_year_and_a_month_are_no_decimal_number(timed, spell):
    months = pd.date_range("2023-01", periods=26, freq="MS")
    assert timed(list(map(spell, months))) == (cycle(26), "1 month")


def test_doubtful_years_and_months(timed):
    early = ["2023.1", "2023.2", "2023.3"]
    with pytest.raises(mt.MarkovError, match=r'clock="year.month" or clock="number"'):
        timed(early)
    assert timed(early, clock="year.month") == (cycle(3), "1 month")
    assert timed(early, clock="number") == (cycle(3), "0.1")
    assert timed(["2023.5", "2023.75", "2024.0"]) == (cycle(3), "0.25")
    with pytest.raises(mt.MarkovError, match=r"line 3.*October"):
        timed(["2023.9", "2023.1", "2023.11"])
    frame = pd.DataFrame({"month": [2023.09, 2023.1, 2023.11], "state": list("abc")})
    assert mt.read_paths(frame)[0].tolist() == list("abc")


@pytest.mark.parametrize("form", ["%H%M", "%H.%M"])
def test_a_time_with_no_colon_is_no_plain_number(timed, form):
    times = minutes(540 + 5 * np.arange(30)).strftime(form)
    with pytest.raises(mt.MarkovError, match=r"never reach 60.*clock="):
        timed(times)
    assert timed(times, clock="hh:mm") == (cycle(30), "5 min")


@pytest.mark.parametrize("form", ["%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S"])
def test_timestamps_of_digits_alone(timed, form):
    assert timed(minutes(60 * np.arange(200)).strftime(form)) == (cycle(200), "1 h")


@pytest.mark.parametrize("start", ["2024-03-30 22:00", "2024-10-26 22:00"])
def test_daylight_saving(timed, start):
    stamps = pd.date_range(start, periods=20, freq="30min", tz="Europe/Paris")
    assert timed(stamps) == (cycle(20), "30 min")
    assert timed(stamps.tz_localize(None), timezone="Europe/Paris") == (cycle(20), "30 min")
    assert timed(pd.date_range(start, periods=9, tz="Europe/Paris")) == (cycle(9), "1 day")


def test_a_repeated_time_is_an_error(timed):
    with pytest.raises(mt.MarkovError, match=r"line 4, .* is repeated .*line 3.*id=.*timezone="):
        timed(minutes([0, 10, 10, 20]))


@pytest.mark.parametrize("bad", ["", "yesterday", "2024-02-30", "2024-02-02 00:00Z"])
def test_a_bad_time_is_named(timed, bad):
    with pytest.raises(mt.MarkovError, match=r"line [24]"):
        timed(["2024-01-31", "2024-02-01", bad, "2024-02-03"])


def test_a_clock_that_changes_its_rate_is_uneven(timed):
    offsets = np.cumsum([10] * 60 + [30] * 20 + [60] * 20)
    with pytest.raises(mt.MarkovError, match=r"uneven.*10 min \(59.6%\).*30 min.*step=.1h"):
        timed(minutes(offsets), ["a"] * 50 + ["b"] * 50)
    assert timed(minutes(offsets), step="rows")[0] == cycle(100)


def test_the_suggested_step_works(timed):
    times = np.random.default_rng(0).exponential(7, 300).cumsum()
    states = list("aaaabbbbcc") * 30
    for stamps in (times, minutes(times)):
        with pytest.raises(mt.MarkovError, match="uneven") as error:
            timed(stamps, states)
        path, _ = timed(
            stamps, states, step=str(error.value).split("step=")[1].split(",")[0].strip('"')
        )
        assert len(path) > 50 and path.count(None) < 0.05 * len(path)


def test_a_clock_that_was_not_named_is_still_checked(read):
    text = table([0, 1, 3.5, 4, 9, 9.3]).replace("when", "time")
    with pytest.raises(mt.MarkovError, match=r'uneven.*time="none"'):
        read(text, state="x")


def test_a_clock_that_cannot_be_read_is_not_passed_over(read):
    with pytest.raises(mt.MarkovError, match=r"line 2: '2. Mai 2024'.*time=.none"):
        read("date;state\n2. Mai 2024;b\n1. Mai 2024;a\n")


def test_rows_taken_as_steps_are_still_put_in_order(read):
    assert read("time,state\n9,c\n0,a\n2,b\n", step="rows") == [list("abc")]


def test_resampling_does_not_blend_unnamed_subjects(read):
    text = "tag,time,state\nx,0,a\nx,10,a\nx,20,a\ny,3,b\ny,13,b\ny,23,b\n"
    with pytest.raises(mt.MarkovError, match=r"'tag'.*id="):
        read(text, step=10)
    assert read(text, step=10, id="tag") == [list("aaa"), list("bbb")]


def test_elapsed_times(timed):
    assert timed(pd.to_timedelta([22, 23, 24, 25], unit="h")) == (cycle(4), "1 h")


@pytest.mark.parametrize("step", ["10min", "30 mins", "1h", "0.025d"])
def test_resampling_weighs_by_time_and_not_by_rows(timed, step):
    offsets = np.cumsum([10] * 600 + [60] * 100)
    path, _ = timed(minutes(offsets), ["a"] * 600 + ["b"] * 100, step=step)
    assert path.count("b") / len(path) == pytest.approx(0.5, abs=0.01)


def test_resampling_bridges_no_long_hole(timed):
    stamps = minutes([0, 10, 20, 30, 40, 100, 110, 120])
    assert timed(stamps, list("abcdefgh"), step="20min")[0] == [*"ace", None, None, *"fh"]
    assert timed(stamps, list("abcdefgh"), step="20min", max_gap="1h")[0] == list("aceeefh")


@pytest.mark.parametrize("step", ["30", "0min", "-1h", "soon", "1M", "1us"])
def test_bad_steps(timed, step):
    with pytest.raises(mt.MarkovError, match="step="):
        timed(minutes([0, 10, 20]), step=step)


def test_resampling_keeps_the_row_that_ends_a_path(read):
    text = "time,state\n0,ok\n0.7,ill\n2.5,dead\n"
    assert read(text, step=1, max_gap=100) == [["ok", "ill", "ill", "dead"]]
    assert read(text + "9,ok\n", step=1, max_gap=2) == [
        ["ok", "ill", "ill", "dead", *[None] * 5, "ok"]
    ]


def test_rows_between_ticks_are_counted(write):
    paths = mt.read_paths(write("t,state\n0,a\n1,a\n2,b\n3,b\n4,a\n"), step=2)
    assert "2 rows of 5 fell between ticks" in paths.notes[-1]


@pytest.mark.parametrize("options", [{}, {"step": 1}])
def test_a_log_of_jumps_is_not_read_as_holes(timed, options):
    times = [0, 1, 2, 5, 6, 7, 9, 10]
    with pytest.raises(mt.MarkovError, match=r"No row repeats.*jumps=True.*jumps=False"):
        timed(times, **options)
    assert len(timed(times, step=1, max_gap=6)[0]) == 11


def test_an_uneven_clock_offers_continuous_time_and_a_short_step(timed):
    times = np.random.default_rng(0).exponential(1, 300).cumsum()
    for states in (cycle(300), list("aabcb") * 60):
        with pytest.raises(mt.MarkovError, match=r"jumps=True.*visits=True.*step=") as error:
            timed(times, states)
        mean_stay = np.ptp(times) / sum(a != b for a, b in pairwise(states))
        assert float(re.search(r"step=([\d.]+)", str(error.value))[1]) <= mean_stay


@pytest.mark.parametrize("name", ["seconds", "ts", "elapsed", "trial", "zeit"])
@pytest.mark.parametrize("order", [[5, 4, 3, 2, 1, 0], [3, 0, 5, 1, 4, 2]])
def test_a_clock_of_any_name_is_not_ignored(read, name, order):
    text = f"{name},state\n" + "".join(f"{10 * t},s{t % 3}\n" for t in order)
    with pytest.raises(mt.MarkovError, match=f'time="{name}"'):
        read(text)
    assert read(text, time=name) == [cycle(6)]


def test_a_counter_with_holes_or_restarts_is_not_ignored(read):
    for counter in ([1, 2, 3, 7, 8, 9], [1, 2, 3, 4, 1, 2]):
        with pytest.raises(mt.MarkovError, match='time="k"'):
            read("k,state\n" + "".join(f"{k},s{k % 3}\n" for k in counter))
    assert read("k,state\n1,a\n2,b\n3,a\n") == [list("aba")]


def test_a_row_given_twice_is_read_once(write):
    paths = mt.read_paths(write(table(minutes([0, 10, 10, 20]), list("abbc"))))
    assert paths[0].tolist() == list("abc")
    assert any("1 row with the same" in note and "line 4" in note for note in paths.notes)


@pytest.mark.parametrize("form", ["%d/%m/%y", "%m/%d/%y", "%d-%b-%y"])
def test_two_digit_years_stay_in_one_era(timed, form):
    days = pd.date_range("1965-01-01", "1972-12-31")
    assert timed(days.strftime(form)) == (cycle(len(days)), "1 day")


def test_far_dates_are_read_or_named(timed):
    try:
        assert timed(["1659-12-30", "1659-12-31", "1660-01-01"]) == (cycle(3), "1 day")
    except mt.MarkovError as error:  # pandas 2 stops at 1677
        assert "line 2" in str(error)
    with pytest.raises(mt.MarkovError, match="line 4: '9999-12-31'"):
        timed(["2024-01-30", "2024-01-31", "9999-12-31"])


def test_a_wrong_year_costs_no_memory(write):
    stamps = pd.date_range("2024-01-01", periods=1001, freq="s").astype(str).tolist()
    stamps[-1] = stamps[-1].replace("2024", "2042")
    paths = mt.read_paths(write(table(stamps)))
    assert len(paths[0]) < 200_000 and mt.count(paths).matrix.sum() == 999
    assert any("line 1002" in note for note in paths.notes)


@pytest.mark.parametrize(
    ("text", "options", "dt", "unit"),
    [
        ("a\nb\na\n", {}, 1, "samples"),
        ("a\nb\na\n", {"dt": "30s"}, 30, "seconds"),
        ("a\nb\na\n", {"dt": "1h30min"}, 1.5, "hours"),
        ("a\nb\na\n", {"dt": 0.5}, 0.5, "time units"),
        ("frame,state\n0,a\n10,b\n20,a\n", {"dt": "2ps"}, 2, "ps"),
        ("t,state\n0,a\n2,b\n4,a\n", {}, 2, "time units"),
        ("time (ms),state\n0,a\n2,b\n4,a\n", {}, 2, "ms"),
        ("date,state\n2024Q1,a\n2024Q2,b\n2024Q3,a\n", {}, 3, "months"),
        ("date,state\n2024-01-01,a\n2024-01-08,b\n", {}, 7, "days"),
    ],
)
def test_the_unit_of_time(write, text, options, dt, unit):
    paths = mt.read_paths(write(text), **options)
    assert (paths.dt, paths.unit) == (dt, unit)


def test_segments(write):
    paths = mt.read_paths(write("\na\nb\n\nb\na\na\nb\n"), segment_length=3)
    assert [path.tolist() for path in paths] == [list("ab"), list("baa"), ["b"]]
    assert paths.names[1] == "data, part 2" and "whole segments" in paths.notes[-2]
    assert "1 missing sample at the ends" in paths.notes[-1]


def test_a_log_of_jumps(write):
    text = "id,years,state\np,0,a\np,1.5,b\np,2,b\np,2.5,a\np,4,a\nq,3,b\nq,1,a\n"
    p, q = mt.read_paths(write(text), time="years", jumps=True)
    assert (p.times.tolist(), list(p.states), p.end) == ([0, 1.5, 2.5], list("aba"), 4)
    assert (q.name, q.unit, q.times.tolist(), q.end) == ("q", "years", [1, 3], 3)


def test_visits(write):
    text = "id,date,state\np,2024-01-01,1\np,2024-01-04,\np,2024-01-09,1\np,2024-01-12,2\n"
    [p] = mt.read_paths(write(text), visits=True)
    assert isinstance(p, mt.Visits) and p.unit == "days"
    assert (p.times.tolist(), list(p.states)) == ([0, 8, 11], [1, 1, 2])
    assert "line 5" in str(p.error("A fault.", 2))
    with pytest.raises(mt.MarkovError, match=r"line 6.*subject 'p'"):
        mt.read_paths(write(text + "p,2024-01-12,1\n"), visits=True)


def test_errors_speak_the_language_of_the_shell(timed):
    with in_shell(), pytest.raises(mt.MarkovError, match=r"--jumps .*--visits .*--step rows"):
        timed([0, 1, 3.5, 4, 9, 9.3])
