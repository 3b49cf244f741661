"""Rows are not steps: lay timed rows out on an even clock, with gaps where nothing was seen."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import percent, plural
from markov_tools.reading import capacity
from markov_tools.reading.options import Options
from markov_tools.reading.timeline import Timeline
from markov_tools.reading.units import DAY, MONTH, Step, duration, tidy

JITTER = 0.2  # an interval may miss the beat by this share of a step, as every real month does
SPARE_GAPS = 100_000  # Holes keep their length while they add no more than this to the samples.


class Grid(NamedTuple):
    """The code of each sample (-1 in a gap), and where each subject's samples start."""

    codes: np.ndarray
    starts: np.ndarray
    step: Step | None = None
    beat: float | None = None  # the time between the rows of an even clock


def on_grid(line: Timeline, may_be_log: bool, options: Options, notes: list[str]) -> Grid:
    """Lay the rows out. Unless they are wide or measured, they `may_be_log` of the changes."""
    intervals = line.intervals
    if not len(intervals):
        raise MarkovError(f"No subject has two rows, so there is no step. Check {option('id')}.")
    spells = line.found.shape == "spells"
    beat = None if spells else _even_beat(intervals, line.dated)
    # A log of the changes may close with a row that repeats its state.
    is_log = may_be_log and options.jumps is None and bool((line.changes | line.last).all())
    if options.step is not None:
        step = duration(options.step, "step", line.dated)
    elif size := beat or line.tick:
        step = Step(size, line.dated)
    elif spells:
        raise MarkovError(
            f"The spells do not begin and end on whole steps. Give {option('jumps', True)} to keep "
            f"their exact times, or {_offer('step', intervals.mean() / 10, line.dated)}."
        )
    else:
        raise MarkovError(_uneven(line, is_log))
    if spells:
        ticks = _ticks_held(line, step, 0.1 if step.monthly else 1e-6)
        ending = line.last | np.roll(line.last & (line.codes < 0), -1)
        held = np.where(line.codes < 0, 0, np.maximum(ticks, ending))
        gaps = np.where(line.codes < 0, ticks, 0)
        notes.append(f"Took a sample from the spells every {step}.")
    elif beat and abs(step.size / beat - 1) < 0.02 and options.max_gap is None:
        if options.dt is None:
            notes.append(f"The clock is even, with a step of {step}.")
        late = intervals > step.size * (1 + JITTER + 1e-9)  # A step is never stretched.
        if not late.any():
            return Grid(line.codes, np.flatnonzero(line.first), step, beat)
        held, gaps = np.ones(len(line.codes), np.int32), np.zeros(len(line.codes), np.float32)
        gaps[np.flatnonzero(~line.last)[late]] = np.maximum(
            np.rint(intervals[late] / step.size) - 1, 1
        )
    else:
        held, gaps = _resampled(line, step, beat, options, notes)
    if is_log and (holes := int(np.count_nonzero(gaps))) > 1 and options.max_gap is None:
        raise MarkovError(
            f"No row repeats its state, and {plural(holes, 'interval')} would be "
            f"gaps. If this is a log with a row at each change, give {option('jumps', True)}, or "
            f"{_bridging(step.size, line)} for equal steps. If rows are missing, give "
            f"{option('jumps', False)}."
        )
    return Grid(*_filled(line, held, gaps, step, notes), step, beat)


def _ticks_held(line: Timeline, step: Step, slack: float) -> np.ndarray:
    """How many ticks pass from each row to the next. A row `slack` late is still on its tick."""
    origins = line.times[line.first][np.cumsum(line.first) - 1]
    ticks = np.ceil((line.times - origins) / step.size - slack)
    return np.where(line.last, 0, np.diff(ticks, append=0))


def _resampled(
    line: Timeline, step: Step, beat: float | None, options: Options, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Each tick takes the latest row. The row before a hole or the end always gets a tick."""
    intervals = line.intervals
    usual = beat or _longest_usual(intervals)
    longest = 1.5 * max(step.size, tidy(usual, line.dated))
    if options.max_gap is not None:
        longest = duration(options.max_gap, "max_gap", line.dated).size
    elif not beat:  # The rare long intervals of an irregular clock trail off. Holes stand apart.
        tail = np.unique(intervals[(intervals >= usual) & (intervals <= 4 * usual)])
        longest = max(longest, tail[np.argmax(np.append(tail[1:] > 1.5 * tail[:-1], True))])
    hole = (np.diff(line.times, append=0) > longest * (1 + 1e-9)) & ~line.last
    ticks = _ticks_held(line, step, 0.1 * min(1.0, float(np.median(intervals)) / step.size))
    held = np.where(hole | line.last, 1, ticks)
    notes.append(
        f"Resampled every {step}: each sample is the latest row. An interval longer than "
        f"{Step(longest, line.dated)} is a hole ({option('max_gap')})."
    )
    if (repeats := 1 - np.count_nonzero(held) / held.sum()) > 0.05:
        notes.append(
            f"The step is finer than the clock, so {percent(repeats)} of the samples repeat a row. "
            "That is right for a log of changes; for snapshots it makes states look more lasting "
            f"than they are, which {option('visits', True)} or "
            f"{_offer('step', usual, line.dated)} avoids."
        )
    return held, np.where(hole, np.maximum(ticks - 1, 1), 0)


def _filled(
    line: Timeline, held: np.ndarray, gaps: np.ndarray, step: Step, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Repeat each row for as long as it is `held`, and put its `gaps` after it."""
    remedy = f"Give a longer {option('step')}, or look for a mistyped time."
    capacity.check_samples(samples := held.sum(), f"A step of {step}", remedy)
    if lost := np.sum((held == 0) & (line.codes >= 0)):
        rows = f"{plural(lost, 'row')} of {len(held):,}"
        notes.append(f"{rows} fell between ticks, and gave no sample.")
    if len(holes := np.flatnonzero(gaps)):
        after = int(gaps.argmax()) + 1
        length = Step(line.times[after] - line.times[after - 1], line.dated)
        notes.append(
            f"Left {plural(len(holes), 'hole')} as gaps. The longest ({length} between rows) ends "
            f"at {line.place(after)}."
        )
        if gaps.sum() > samples + SPARE_GAPS:
            gaps = np.minimum(gaps, most := (samples + SPARE_GAPS) // len(holes))
            notes.append(f"To save memory, no hole is kept longer than {most:,.0f} samples.")
    held, gaps = held.astype(np.int32, copy=False), gaps.astype(np.int32)
    codes = np.insert(line.codes, holes + 1, -1).repeat(np.insert(held, holes + 1, gaps[holes]))
    lengths = np.add.reduceat(held + gaps, np.flatnonzero(line.first), dtype=int)
    return codes, np.cumsum(lengths) - lengths


def _even_beat(intervals: np.ndarray, dated: bool) -> float | None:
    """The step of a clock that is even but for jitter and holes, or None."""
    if np.ptp(intervals) == 0 and intervals[0] < 28 * DAY:
        return tidy(float(intervals[0]), dated, within=1e-6)
    ticks = intervals[intervals <= intervals.min() * (1 + JITTER) / (1 - JITTER)]
    mean = float(ticks.mean())
    beat = tidy(mean, dated, within=min(0.02, float(ticks.std()) / mean + 1e-6))
    months = round(mean / MONTH) if dated else 0
    if months and np.ptp(ticks) < 4.1 * DAY and abs(mean - months * MONTH) < 2.5 * DAY:
        fixed_length = len(ticks) > 3 and np.ptp(ticks) < 7200  # such as every 28 days
        beat = beat if fixed_length else months * MONTH
    beats = np.rint(intervals / beat)
    # A recorder that is restarted comes back off the beat, but that is rare.
    off_beat = (beats < 10) & (np.abs(intervals / beat - beats) > JITTER + 1e-9)
    uneven = np.mean(beats == 1) < 0.5 or off_beat.sum() > max(1, 0.05 * len(beats))
    return None if uneven or _slower_stretches(beats).any() else beat


def _slower_stretches(beats: np.ndarray) -> np.ndarray:
    """Mark runs of equal holes that are too long for chance: there the clock had another rate."""
    starts, regular = np.flatnonzero(np.diff(beats, prepend=0)), np.mean(beats == 1)
    lengths = np.diff(starts, append=len(beats))
    # If samples were lost at random, this is the log chance of a hole of each size.
    log_chance = np.log(max(regular, 1e-9)) + (beats[starts] - 1) * np.log1p(1e-9 - regular)
    unlikely = lengths * log_chance + np.log(len(beats)) < np.log(1e-3)
    return np.repeat((beats[starts] > 1) & (lengths >= 5) & unlikely, lengths)


def _longest_usual(intervals: np.ndarray) -> float:
    """The longest interval that belongs to the clock, and is not a hole in it."""
    median = np.median(intervals)
    common = np.quantile(intervals[intervals <= 10 * median], 0.95, method="lower")
    slower = intervals[_slower_stretches(np.maximum(np.rint(intervals / median), 1))]
    return float(max(common, np.quantile(slower, 0.9, method="lower") if len(slower) else 0))


def _offer(name: str, length: float, dated: bool, at_most: float = np.inf) -> str:
    """An option with a round length of time."""
    rounded = tidy(length, dated)
    rounded = rounded if rounded <= at_most * (1 + 1e-9) else tidy(0.9 * at_most, dated, 0.1)
    text = str(Step(rounded, dated)).replace(" ", "")
    return option(name, text if dated else int(text) if text.isdecimal() else float(text))


def _bridging(step: float, line: Timeline) -> str:
    longest = 2 * line.intervals.max()
    return f"{_offer('step', step, line.dated)} and {_offer('max_gap', longest, line.dated)}"


def _uneven(line: Timeline, is_log: bool) -> str:
    intervals, dated = line.intervals, line.dated
    shares: Counter[str] = Counter()
    rounded = np.exp(np.rint(np.log(intervals) * 200) / 200)
    for length, number in zip(*np.unique(rounded, return_counts=True), strict=True):
        shares[str(Step(tidy(length, dated), dated))] += number
    common = [f"{length} ({percent(n / len(intervals))})" for length, n in shares.most_common(4)]
    stay = float(np.median(line.take(line.changes | line.last).intervals))
    resample = _offer("step", min(_longest_usual(intervals), stay), dated, stay)
    if is_log:  # No step need be finer than every interval.
        resample = _bridging(max(tidy(stay / 5, dated, 0.3), intervals.min()), line)
    return (
        f"The clock is uneven, so rows are not steps. The commonest intervals are "
        f"{', '.join(common)}; they range from {Step(intervals.min(), dated)} to "
        f"{Step(intervals.max(), dated)}. Give {option('jumps', True)} if there is a row for every "
        f"change of state, or {option('visits', True)} if the rows are snapshots. Or resample with "
        f"{resample}, or give {option('step', 'rows')} if each row is one step whatever its time."
    )
