"""How a report writes its numbers, intervals, states and cycles."""

from collections.abc import Callable, Hashable
from types import EllipsisType

import numpy as np

from markov_tools.core.wording import shorten
from markov_tools.report.findings import Findings

UNKNOWN = "too few steps to tell"


def name(found: Findings, state: Hashable, in_prose: bool = True) -> str:
    """A state's label, with the values that it stands for if it is a bin or is hidden."""
    text = shorten(state, 40)
    if not isinstance(state, str) and in_prose:
        text = f"state {text}"
    if found.fit.kind != "hidden":
        return f"{text} [{found.source.ranges[state]}]" if state in found.source.ranges else text
    model, row = found.chain, found.chain.index(state)
    if getattr(model, "means", None) is None:
        return f"{text} [mostly {shorten(model.labels[model.outputs[row].argmax()], 40)}]"
    levels = zip(np.ravel(model.means[row]), np.ravel(model.deviations[row]), strict=True)
    spelled = ", ".join(f"mean {number(mean)}, sd {number(sd)}" for mean, sd in levels)
    return f"{text} [{spelled}]"


def loop(states: tuple[Hashable, ...], arrow: str = "->", limit: int = 8) -> str:
    """Spell a cycle.

    >>> loop(("a", "b", "c"))
    'a -> b -> c -> a'
    """
    shown = [shorten(state, 40) for state in states[:limit]]
    more = [f"({len(states) - limit:,} more)"] * (len(states) > limit)
    return f" {arrow} ".join([*shown, *more, shown[0]])


def number(value: float) -> str:
    """Three significant figures, with no exponent in the everyday range."""
    if not np.isfinite(value):
        return "unknown" if np.isnan(value) else "infinite"
    if 0.9995 <= value < 1:
        return f"{value:.{min(1 - int(np.log10(1 - value)), 9)}f}"
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:.3g}"


def between(low: float, high: float, write: Callable[[float], str] = number) -> str:
    if not np.isfinite(high):
        return f"at least {write(low)}" if np.isfinite(low) else UNKNOWN
    return f"{write(low)} to {write(high)}" if np.isfinite(low) else f"at most {write(high)}"


def span(
    found: Findings,
    part: str,
    entry: int | tuple[int, ...] | EllipsisType = ...,
    write: Callable[[float], str] = number,
) -> str:
    """The interval of one entry of a part, or nothing if there is none."""
    if (bounds := found.intervals.get(part)) is None:
        return ""
    low, high = (float(np.asarray(side)[entry]) for side in (bounds.low, bounds.high))
    return between(low, high, write) if low < high else ""


def singular(unit: str) -> str:
    """One of a unit: "hour" for "hours", but "ms" for "ms"."""
    return unit.removesuffix("s") if len(unit) > 2 else unit


def per(found: Findings) -> str:
    """The time to which the entries of the matrix refer."""
    if found.continuous:
        return f"per {singular(found.unit)}"
    step = found.chain.lag if found.chain else found.dt * found.asked.lag
    unitless = step == 1 and found.unit in ("samples", "steps")
    return "in one step" + f" of {duration(found, step)}" * (not unitless)


def duration(found: Findings, time: float, limits: str = "") -> str:
    """A time and its interval, both in the report's unit."""
    unit = singular(found.unit) if number(time) == "1" else found.unit
    remark = "too few steps for an interval" if limits == UNKNOWN else f"95% interval {limits}"
    return f"{number(time)} {unit}" + f" ({remark})" * bool(limits)
