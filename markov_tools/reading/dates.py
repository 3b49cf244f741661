"""Dates, times of day and durations, turned into seconds."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.reading.cells import date_and_time
from markov_tools.reading.columns import coded, mostly, refuse
from markov_tools.reading.options import Options

BATCH = 100_000  # dates are parsed this many at a time, to save memory
_ORDERS = {"ymd": "%Y %m %d", "dmy": "%d %m %Y", "mdy": "%m %d %Y"}
_UNAMBIGUOUS = ("%d %b %Y", "%b %d %Y", "%b %Y", "%Y %b %d", "%Y %m %d", "%Y %m", "%m %Y", "%Y%m%d")
_UNKNOWN = "is not a date or time like the rest of the column. 2024-01-31 14:30:00 always works."
_TIME = re.compile(
    r"(\d{1,6}):([0-5]?\d)(?::([0-5]?\d))?(\.\d+)? ?(?:([AP])\.?M\.?)? ?"
    r"(Z|[A-Z]{3,5})? ?(?:([+-])(\d\d?):?(\d\d)?)?"
)


def to_seconds(column: pd.Series, subjects: np.ndarray | None, options: Options) -> np.ndarray:
    if column.dtype.kind == "m" or mostly(column, re.compile(r"\d+ days?\b").match):
        seconds = pd.to_timedelta(column.astype(object), errors="coerce") / pd.Timedelta(1, "s")
        refuse(column, seconds.isna() & column.notna(), _UNKNOWN)
        return seconds.to_numpy()
    stamps, zoned = (
        (column.to_numpy(), False) if column.dtype.kind == "M" else _to_stamps(column, options)
    )
    refuse(column, np.isnat(stamps) & column.notna(), _UNKNOWN)
    if np.nanmax(stamps).astype("M8[Y]") == np.datetime64("9999"):
        refuse(column, stamps == np.nanmax(stamps), "is a placeholder. Empty the cell, or mend it.")
    if options.zone and not zoned and subjects is not None:
        stamps = _to_utc(stamps, subjects, options.zone)
    return (stamps - np.nanmin(stamps)) / np.timedelta64(1, "s")


def _parse(texts: np.ndarray, form: str) -> np.ndarray:
    """What does not fit the form becomes NaT. Offsets are applied."""
    stamps = pd.to_datetime(texts, format=form, errors="coerce", utc=True, cache=False)
    return stamps.tz_localize(None).to_numpy("M8[us]")


def _to_stamps(column: pd.Series, options: Options) -> tuple[np.ndarray, bool]:
    """Each cell as a date and time, and whether they came with offsets from UTC."""
    if column.dtype == "category":  # Read each value only once.
        codes, _ = pd.factorize(column, use_na_sentinel=False)
        stamps, zoned = _to_stamps(column.drop_duplicates().astype(object), options)
        return stamps[codes], zoned
    cells = np.asarray(column, object)
    if pd.api.types.infer_dtype(cells, skipna=False) == "string" and re.match(
        r"\d{4}-\d\d-", cells[0]
    ):
        batches = np.array_split(cells, 1 + len(cells) // BATCH)
        stamps = np.concatenate([_parse(batch, "ISO8601") for batch in batches])
        signs = sum(sum(map("".join(batch).count, "+-Z")) for batch in batches)
        if not np.isnat(stamps).any() and signs / len(cells) in (2, 3):  # A date has two itself.
            return stamps, signs > 2 * len(cells)
    # Few dates and few times of day make up many timestamps, so each half is read on its own.
    halves = chain.from_iterable(map(date_and_time, map(str.strip, map(str, cells))))
    seen: dict[str, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(seen.__getitem__, halves), np.int32, 2 * len(cells)).reshape(-1, 2)
    codes[column.isna()] = -1
    times, zoned = times_of_day(coded(codes[:, 1], seen, column.index, "time"), column)
    times = (times * 1e6).round().astype("m8[us]")
    return _days(
        coded(codes[:, 0], seen, column.index, "date"), column, options.dates
    ) + times, zoned


def _time_of_day(cell: object) -> tuple[float, str]:
    """The seconds since midnight, and the zone: none, a name such as CET, or UTC for an offset."""
    if not (found := _TIME.fullmatch(str(cell or "0:00").strip().upper().replace(",", "."))):
        return np.nan, ""
    hour, minute, second, fraction, half, zone, sign, east, more = found.groups("")
    hours = int(hour) % 12 + 12 * (half == "P") if half else int(hour)
    offset = (60 * int(east) + int(more or 0)) * int(sign + "1") if sign else 0
    seconds = 60 * (60 * hours + int(minute) - offset) + int(second or 0) + float(fraction or 0)
    return seconds, "UTC" if sign or zone in ("Z", "GMT") else zone


def times_of_day(times: pd.Series, column: pd.Series) -> tuple[np.ndarray, bool]:
    """The seconds since midnight, and whether they are in UTC. `column` has the whole cells."""
    codes, texts = pd.factorize(times)
    seconds, zones = zip(*map(_time_of_day, np.asarray(texts)), (np.nan, ""), strict=True)
    refuse(column, np.isnan(seconds)[codes] & (codes >= 0), _UNKNOWN)
    refuse(
        column,
        (np.array(zones) != zones[0])[codes] & (codes >= 0),
        "differs from the first row in its time zone. Write offsets like +02:00 on every row, or "
        f"remove the zones and give {option('timezone')}.",
    )
    return np.array(seconds)[codes], zones[0] == "UTC"


def _days(dates: pd.Series, column: pd.Series, order: str | None) -> np.ndarray:
    """The date in each cell of `column`, which `dates` holds without its time of day."""
    codes, texts = pd.factorize(dates)
    fields = np.array([_fields(text) for text in texts], object)

    def read(forms: Iterable[str]) -> np.ndarray:
        """The dates in the one form that fits most of them."""
        forms = [*forms, *(form.replace("Y", "y") for form in forms if " " in form)]
        readings = {form: _parse(fields, form) for form in forms}
        best = min(forms, key=lambda form: np.isnat(readings[form]).sum())
        return _in_one_era(readings[best]) if "y" in best else readings[best]

    if order is None and re.fullmatch(r"\d\d?\.\d\d?\.\d+", texts[0]):
        order = "dmy"  # no country writes the month first with dots
    readings = {name: read([_ORDERS[name]]) for name in ([order] if order else _ORDERS)}
    valid = {name: days for name, days in readings.items() if not np.isnat(days).any()}
    # 31/01/24 could be in 2031, but read that way the days of one month would span decades.
    if "ymd" in valid and any(np.ptp(days) < np.ptp(valid["ymd"]) for days in valid.values()):
        del valid["ymd"]
    days, *rivals = list(valid.values()) or [
        min([*readings.values(), read(_UNAMBIGUOUS)], key=lambda days: np.isnat(days).sum())
    ]
    for rival in rivals:
        refuse(
            column,
            (rival != days)[codes] & (codes >= 0),
            "can be read in more than one order, like every date there. Say which with "
            f"{option('dates', 'dmy')} (day first), mdy (month first) or ymd.",
        )
    if not re.search(r"\d{4}", fields[0]) and not np.isnat(days).any():
        gaps = np.sort(_gaps_in_century(np.unique(days)))
        unclear = gaps[-1] < np.timedelta64(50 * 365, "D") and gaps[-1] < 3 * gaps[-2]
        refuse(column, unclear, "leaves the century in doubt. Write years in full.")
    return np.append(days, np.datetime64("NaT", "us"))[codes]


def _fields(text: str) -> str:
    """Reduce a date to its fields with spaces between them, and no day of the week."""
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b", "", text.lower())
    text = re.sub(r"q([1-4])$", lambda quarter: f" {3 * int(quarter[1]) - 2}", text)
    return " ".join(f[:3] if f.isalpha() else f for f in re.findall(r"\d+|[^\W\d]+", text))


def _gaps_in_century(days: np.ndarray) -> np.ndarray:
    return np.diff(days, append=days[0] + np.timedelta64(36_525, "D"))


def _in_one_era(days: np.ndarray) -> np.ndarray:
    """Two-digit years go round a circle. The recording starts after the longest gap in it."""
    if np.isnat(days).any():
        return days
    earlier = (pd.DatetimeIndex(days) - pd.DateOffset(years=100)).to_numpy("M8[us]")
    known = np.unique(days)
    return np.where(days > known[_gaps_in_century(known).argmax()], earlier, days)


def _to_utc(local_times: np.ndarray, subjects: np.ndarray, zone: ZoneInfo) -> np.ndarray:
    """Undo daylight saving. The order of the rows tells the two halves of a repeated hour."""
    local = pd.Series(local_times)
    stamps = local.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").copy()
    unsure = (stamps.isna() & local.notna()).to_numpy()
    for _, hour in local[unsure].groupby([subjects[unsure], local[unsure].dt.date]):
        summer = ~(hour.diff() <= pd.Timedelta(0)).cummax().to_numpy()
        stamps[hour.index] = hour.dt.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    if (skipped := stamps.isna() & unsure).any():
        raise MarkovError(
            f"{local[skipped].iloc[0]} does not exist in {zone}, where the clocks went forward. "
            f"If the recorder ignored daylight saving, leave out {option('timezone')}."
        )
    return stamps.dt.tz_convert(None).to_numpy()
