"""The cells of a clock, turned into numbers: seconds, unless they are plain numbers already."""

import re

import numpy as np
import pandas as pd

from markov_tools.core.options import option
from markov_tools.core.wording import quote
from markov_tools.reading import dates
from markov_tools.reading.cells import is_time_of_day
from markov_tools.reading.columns import each, mostly, refuse, sample, to_numbers
from markov_tools.reading.options import Options
from markov_tools.reading.units import DAY, unit_in

_YEAR, _MONTH = r"((?:18|19|20|21)\d\d)", "(0[1-9]|1[0-2])"
_COMPACT = _YEAR + _MONTH + r"(?:(0[1-9]|[12]\d|3[01])(?:([01]\d|2[0-3])(\d\d)?(\d\d)?)?)?(?:\.0)?"


def to_times(
    column: pd.Series, subjects: np.ndarray | None, options: Options, notes: list[str]
) -> tuple[np.ndarray, bool]:
    """The time of each row, and whether it is in seconds. Durations have no `subjects`."""
    if mostly(column):
        numbers = to_numbers(column, "Mend or delete the row.")
        if options.clock == "number" or (column := _undisguised(column, numbers, options)) is None:
            return numbers, False
    if mostly(column, is_time_of_day):
        return _without_dates(column, subjects, options, notes), True
    return dates.to_seconds(column, subjects, options), True


def _undisguised(column: pd.Series, numbers: np.ndarray, options: Options) -> pd.Series | None:
    """Respell dates and times that pass for numbers: 20240131, 12.2023, 2023.12, 930 or 9.30."""

    def all_like(form: str) -> bool:
        if not all(re.fullmatch(form, cell) for cell in sample(column, 20)):
            return False
        return all(re.fullmatch(form, str(cell).strip()) for cell in column.dropna().unique())

    def in_full(cell: object) -> str:
        fields = enumerate(re.findall(_COMPACT, str(cell))[0])
        return "{}-{}-{} {}:{}:{}".format(*(x or ("01" if k == 2 else "00") for k, x in fields))

    known, by_calendar = (
        numbers[column.notna()],
        unit_in(column.name) in (None, "years", "months"),
    )
    if all_like(_COMPACT):
        return each(column, in_full)
    if by_calendar and all_like(rf"(0?[1-9]|1[0-2])\.{_YEAR}") and np.ptp(known) > 0.5:
        return each(column, lambda cell: str(cell).replace(".", "/"))
    if (by_calendar or options.clock) and all_like(rf"{_YEAR}\.({_MONTH}|[1-9])"):
        return _months(each(column, lambda cell: str(cell).strip()), options)
    refuse(column, options.clock == "year.month", "starts a column that is not all year.month.")
    if not options.clock and not (_skips_to_hundreds(known[:5000]) and _skips_to_hundreds(known)):
        return None
    refuse(
        column,
        not options.clock and numbers == known.max(),
        "may be in two parts, since the last two digits never reach 60. If so, give "
        f"{option('clock', 'hh:mm')} or mm:ss; if not, {option('clock', 'number')}.",
    )
    digits = pd.Series(numbers * _shift(known), column.index, name=column.name).round()
    return each(digits, lambda n: f"{n // 100:.0f}:{n % 100:02.0f}")


def _shift(numbers: np.ndarray) -> int:
    """What makes 930 of 9.30, and leaves 930 as it is."""
    return 100 if numbers.max() < 100 or (numbers % 1).any() else 1


def _skips_to_hundreds(numbers: np.ndarray) -> bool:
    """Whether a clock goes from 59 or so to 100, too regularly for chance."""
    digits = np.unique((numbers * _shift(numbers)).round(6))
    later = digits[digits // 100 > digits[0] // 100] % 100
    below_60 = 45 <= (digits % 100).max() < 60 and not (digits % 1).any()
    return bool(below_60 and len(digits) >= 12 and len(set(later)) >= 4)


def _months(column: pd.Series, options: Options) -> pd.Series:
    """Whatever has treated 2023.10 as a number has made it 2023.1."""
    texts = column.cat.categories.tolist()
    written = {text[5:] for text in texts}
    refuse(
        column,
        options.clock != "year.month" and max(map(len, written)) == 1,
        f"may be a year and a month, or a decimal number. Give {option('clock', 'year.month')} or "
        f"{option('clock', 'number')}. Write quarters as 2023Q1.",
    )
    padded = any(month.startswith("0") for month in written)
    if not padded and "10" not in written:
        last = max((text[:4], int(text[5:])) for text in texts)
        ones = [x for x in texts if x[5:] == "1" and last >= (x[:4], 9 + ("2" in written))]
        cause = "may be January, or an October that lost its 0. Write months as 2023-01."
        refuse(column, column.isin(ones), cause)
    return each(column, lambda x: f"{x[:4]}-{x[5:].ljust(2, '0') if padded else x[5:].zfill(2)}")


def _without_dates(
    column: pd.Series, subjects: np.ndarray | None, options: Options, notes: list[str]
) -> np.ndarray:
    """Times of day, or the readings of a stopwatch. In 12:30 the 12 may be hours or minutes."""
    paired = each(column, lambda x: bool(re.fullmatch(r"\s*\d+:\d\d?([.,]\d+)?\s*", str(x))))
    paired, seconds = paired.isin([True]).to_numpy(), dates.times_of_day(column, column)[0]
    said = re.search(r"(h:mm)|m:ss|min\W+sec", str(column.name).lower())
    clock = options.clock or (said and ("hh:mm" if said[1] else "mm:ss"))
    if not clock and (seconds[paired] % 1).any():
        clock = "mm:ss"
    elif not clock and paired.any():
        # A stopwatch starts near 0 and stops anywhere. A day starts later, or runs to midnight.
        known = np.unique(seconds[column.notna()])
        to_midnight = known[-1] + np.diff(known).min(initial=3600) >= DAY
        falls = pd.Series(seconds).groupby(0 * seconds if subjects is None else subjects).diff()
        by_day = known[0] >= 5 * 3600 or to_midnight or falls.abs().max() > 22 * 3600
        stopwatch = re.search(r"video|elapsed|\d ?m?s", f"{column.name} {options.step}".lower())
        doubt = subjects is None or stopwatch or not (by_day or options.rows_are_steps)
        refuse(
            column,
            paired & bool(doubt or known[-1] > DAY),
            f"may be hours and minutes, or minutes and seconds. Give {option('clock', 'hh:mm')} "
            f"or {option('clock', 'mm:ss')}.",
        )
        first = quote(column.iloc[paired.argmax()])
        notes.append(f"Read {first} as a time of day ({option('clock', 'mm:ss')} says otherwise).")
    if clock == "mm:ss":
        seconds = np.where(paired, seconds // 60 + seconds % 1, seconds)
    dial = 3600 if clock == "mm:ss" and paired[column.notna()].all() else DAY
    if subjects is None or np.nanmax(seconds) > dial:
        return seconds
    # Where a subject's rows are in order, 00:00 follows 23:59, or 59:59.
    change = pd.Series(seconds).groupby(subjects).diff()
    for direction in (1, -1):
        wraps = direction * change < -dial / 2
        in_order = (wraps | ~(direction * change < 0)).groupby(subjects).transform("all")
        turns = direction * wraps.groupby(subjects).cumsum() * in_order
        seconds = seconds + dial * turns.to_numpy()
    return seconds
