"""Put each subject's observations in the order of time. Spells become a log of their changes."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import plural, quote
from markov_tools.reading.cells import MISSING_WORDS, is_time_of_day
from markov_tools.reading.clock import to_times
from markov_tools.reading.columns import each, mostly, place, refuse
from markov_tools.reading.observations import Observations
from markov_tools.reading.options import Options, name_key
from markov_tools.reading.units import DAY, MONTH


@dataclass
class Timeline:
    """Observations sorted by subject and time."""

    found: Observations
    rows: np.ndarray  # their places in `found`
    codes: np.ndarray  # of the states
    first: np.ndarray  # marks the start of each subject
    times: np.ndarray
    dated: bool = False  # whether the times are seconds
    tick: float | None = None  # for spells: the finest time that their clock tells

    @property
    def last(self) -> np.ndarray:
        return np.roll(self.first, -1)

    @property
    def intervals(self) -> np.ndarray:
        return np.diff(self.times)[~self.first[1:]]

    @property
    def changes(self) -> np.ndarray:
        return self.first | (self.codes != np.roll(self.codes, 1))

    def place(self, k: int) -> str:
        return place(self.found.columns["state"][0].index, self.rows[k])

    def refuse(self, wrong: np.ndarray, fault: str) -> None:
        if wrong.any():
            name = self.found.names[self.found.subjects[self.rows[wrong.argmax()]]]
            raise MarkovError(f"{self.place(int(wrong.argmax()))}, subject {quote(name)}: {fault}")

    def take(self, keep: np.ndarray) -> "Timeline":
        rows = self.rows[keep]
        first = np.diff(self.found.subjects[rows], prepend=np.int32(-1)) > 0
        return replace(self, rows=rows, codes=self.codes[keep], first=first, times=self.times[keep])


def to_timeline(
    found: Observations, codes: np.ndarray, options: Options, notes: list[str]
) -> Timeline:
    """With no clock, the rows keep their order, and their times are all 0."""
    n, subjects, clocks = len(codes), found.subjects, found.columns["time"]
    times, ends, dated = np.broadcast_to(0.0, n), None, False
    for clock in clocks[:1] if found.shape == "spells" else clocks:
        refuse(clock, clock.isna(), "gives no time. Fill it in, or delete the row.")
    if found.shape == "spells":
        times, ends, dated = _read_spells(clocks, subjects, options, notes)
    elif clocks:
        times, dated = to_times(_one_clock(clocks), subjects, options, notes)
    first = np.diff(subjects, prepend=np.int32(-1)) != 0
    line = Timeline(found, np.arange(n, dtype=np.int32), codes, first, times, dated)
    if (subjects[1:] < subjects[:-1]).any() or ((times[1:] < times[:-1]) & ~first[1:]).any():
        line = line.take(np.lexsort((times, subjects)))
    if clocks:
        line = _without_repeats(line, ends, notes)
    return line if ends is None else _as_log(line, ends[line.rows], options, notes)


def _one_clock(parts: list[pd.Series]) -> pd.Series:
    """Join a date with a time of day, or a year with a month and a day."""
    if len(parts) == 1:
        return parts[0]
    texts = []
    for part in parts:
        # A spreadsheet's date comes with a midnight of its own, and a DataFrame's hour with a day.
        cells = each(part, lambda x: re.sub(r"^0 days | 00:00:00$|\.0$", "", str(x).strip()))
        hourly = name_key(part.name) == "hour" and mostly(cells)
        texts.append(np.asarray(cells, object) + ":00" * hourly)
    name = ",".join(str(part.name) for part in parts)
    return pd.Series(map(" ".join, zip(*texts, strict=True)), parts[0].index, object, name)


def _without_repeats(line: Timeline, ends: np.ndarray | None, notes: list[str]) -> Timeline:
    """A row given twice is read once. Two states at one time are an error."""
    again = np.append(False, line.times[1:] == line.times[:-1]) & ~line.first
    if not len(later := np.flatnonzero(again)):
        return line
    same = line.codes[later] == line.codes[later - 1]
    if ends is not None:
        same &= np.isclose(ends[line.rows[later]], ends[line.rows[later - 1]], 0, 0, equal_nan=True)
    if not same.all():
        again[later[same]] = False
        earlier = line.place(later[same.argmin()] - 1).rsplit(", ", 1)[-1]
        hint = f" If the clocks went back then, give {option('timezone')}." if line.dated else ""
        line.refuse(
            again,
            f"the time is repeated from {earlier}. "
            f"Name the column that tells subjects apart with {option('id')}, or delete the wrong "
            f"row.{hint}",
        )
    notes.append(
        f"Left out {plural(len(later), 'row')} with the same subject, time and state as another. "
        f"The first is {line.place(later[0])}."
    )
    return line.take(~again)


def _read_spells(
    clocks: list[pd.Series], subjects: np.ndarray, options: Options, notes: list[str]
) -> tuple[np.ndarray, np.ndarray, bool]:
    """When each spell begins and ends, and whether these are seconds."""
    if len(clocks) == 1:
        lengths, dated = to_times(clocks[0], None, options, notes)
        refuse(clocks[0], lengths < 0, "is a negative duration.")
        ends = pd.Series(lengths).groupby(subjects).cumsum()
        return ends.groupby(subjects).shift(fill_value=0).to_numpy(), ends.to_numpy(), dated
    # Read as one column, they share an order of day and month.
    end = each(clocks[1], lambda x: None if str(x).strip().lower() in MISSING_WORDS else x)
    both = pd.concat([clocks[0].astype(object), end.astype(object)]).rename(clocks[0].name)
    times, dated = to_times(both, np.append(subjects, ~subjects), options, notes)
    begins, ends = np.split(times, 2)
    if mostly(both, is_time_of_day):  # A spell may run past midnight.
        overnight = np.maximum(np.ceil((begins - ends) / DAY), 0)
        ends = ends + DAY * overnight * (np.nanmax(begins) > 3600)
    return begins, ends, dated


def _as_log(line: Timeline, ends: np.ndarray, options: Options, notes: list[str]) -> Timeline:
    """Give a spell a closing row with no state, unless the next one follows straight on."""
    following = np.where(line.last, np.nan, np.roll(line.times, -1))
    line.refuse(ends < line.times, "this spell ends before it begins.")
    tick = _tick(np.append(line.times, ends[~np.isnan(ends)]), line.dated)
    if tick and len(line.found.columns["time"]) == 2:
        # Spells 1-8 and 9-10 include their ends, while spells 1-9 and 9-11 do not.
        meeting, adjacent = following == ends, np.abs((following - ends) / tick - 1) < 0.1
        included = options.ends == "included" if options.ends else adjacent.sum() > meeting.sum()
        if options.ends is None and not (meeting | adjacent).any():
            raise MarkovError(
                "No spell follows straight on from another, so it is unclear whether a spell "
                f"includes its end. Give {option('ends', 'included')} or excluded."
            )
        notes.append(f"Each spell {'includes' if included else 'stops just before'} its end.")
        ends = np.where(adjacent, following, ends + tick) if included else ends
    line.refuse(ends > following, "this spell overlaps the next one.")
    if n := np.isnan(ends).sum():
        notes.append(f"{plural(n, 'spell')} with no end: each lasts to the next, if any.")
    closed = np.where(line.last, ends > line.times, ends < following)
    log = line.take(np.arange(len(ends)).repeat(1 + closed))
    closing = np.cumsum(1 + closed)[closed] - 1
    log.times[closing], log.codes[closing], log.tick = ends[closed], -1, tick
    return log


def _tick(times: np.ndarray, dated: bool) -> float | None:
    """The longest of a month, a day, a minute and a second (or 1) that fits all the times."""
    times = np.unique(times)
    far_apart = dated and len(times) > 2 and np.diff(times).min() > 27 * DAY
    if far_apart and np.allclose(times / MONTH, np.rint(times / MONTH), 0, 0.1):
        return MONTH
    return next((t for t in ((DAY, 60.0, 1.0) if dated else (1.0,)) if not (times % t).any()), None)
