"""Lengths of time: their units, and how users write them."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import quote

DAY = 86_400.0
MONTH = 30.436875 * DAY  # the mean


class Unit(NamedTuple):
    name: str
    short: str
    seconds: float
    spellings: str


UNITS = (
    Unit("years", "years", 12 * MONTH, "y|yrs?|years?"),
    Unit("months", "months", MONTH, "mo|months?"),
    Unit("weeks", "weeks", 7 * DAY, "w|weeks?"),
    Unit("days", "days", DAY, "d|days?"),
    Unit("hours", "h", 3600.0, "h|hrs?|hours?"),
    Unit("minutes", "min", 60.0, "m|mins?|minutes?"),
    Unit("seconds", "s", 1.0, "s|secs?|seconds?"),
    Unit("ms", "ms", 1e-3, "ms|msec|milliseconds?"),
    Unit("us", "us", 1e-6, "[u\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}]s|microseconds?"),
    Unit("ns", "ns", 1e-9, "ns|nanoseconds?"),
    Unit("ps", "ps", 1e-12, "ps|picoseconds?"),
    Unit("fs", "fs", 1e-15, "fs|femtoseconds?"),
)
_AMOUNT = re.compile(r"(\d*\.?\d+(?:e[+-]?\d+)?) ?([^\W\d]*) ?")


def unit_called(word: str) -> Unit | None:
    return next((unit for unit in UNITS if re.fullmatch(unit.spellings, word)), None)


def unit_in(heading: object) -> str | None:
    """The unit of a clock called "days" or "time (s)". A bare "y" or "s" is no unit."""
    words = re.findall(r"[^\W_]+", str(heading).casefold())
    unit = unit_called(words[-1]) if len("".join(words)) > 1 else None
    return unit.name if unit else None


def natural_unit(seconds: float, calendar: bool) -> Unit:
    """The largest unit that fits into this time. Months and years only for a `calendar`."""
    fitting = (unit for unit in UNITS if seconds >= 0.999 * unit.seconds and unit.name != "weeks")
    return next((unit for unit in fitting if calendar or unit.seconds < MONTH), UNITS[-1])


@dataclass(frozen=True)
class Step:
    """The time between samples: seconds if `dated`, else in the time column's own unit."""

    size: float
    dated: bool

    @property
    def monthly(self) -> bool:
        return self.size >= 0.99 * MONTH and abs(self.size / MONTH % 1 - 0.5) > 0.499

    def __str__(self) -> str:
        if not self.dated:
            return f"{self.size:.6g}"
        unit = natural_unit(self.size, self.monthly or self.size > 24 * MONTH)
        amount = float(f"{self.size / unit.seconds:.3g}")
        singular = amount == 1 and unit.seconds >= DAY
        return f"{amount:g} {unit.short[:-1] if singular else unit.short}"


def duration(value: object, name: str, dated: bool | None = None) -> Step:
    """Read an option such as "30s", "1h30min" or 0.5. `dated` says whether it needs a unit."""
    text = str(value.item() if isinstance(value, np.number) else value).strip().replace(",", ".")
    if hasattr(value, "total_seconds"):
        text = f"{value.total_seconds()}s"
    parts = _AMOUNT.findall(text.lower())
    units = [unit_called(word) for _, word in parts]
    sizes = [unit.seconds if unit else 1 for unit in units]
    step = Step(sum(float(n) * size for (n, _), size in zip(parts, sizes, strict=True)), all(units))
    known = step.dated or [word for _, word in parts] == [""]
    unclear = _AMOUNT.sub("", text.lower()) or text.endswith("M")  # 1M: a month, or a minute?
    if unclear or not known or not 0 < step.size < np.inf or dated not in (None, step.dated):
        like = "a duration such as 30s, 10min, 1h, 7d or 1month"
        if dated is False:
            like = "a positive number with no unit, since the times are plain numbers"
        raise MarkovError(f"{option(name)} must be {like}, not {quote(value)}.")
    return step


def tidy(length: float, dated: bool, within: float = 0.02) -> float:
    """The roundest length near this one: 1802 seconds are 30 minutes."""
    unit = natural_unit(1.1 * length, calendar=False).seconds if dated else 1.0
    roundings = (unit * float(f"{length / unit:.{digits}g}") for digits in range(1, 17))
    if dated and abs(round(length / unit) * unit / length - 1) <= within:
        return round(length / unit) * unit
    return next((near for near in roundings if abs(near / length - 1) <= within), length)
