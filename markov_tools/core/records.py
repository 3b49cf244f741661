"""Paths in continuous time: states, with the times at which they were entered or seen."""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError, name_some
from markov_tools.core.paths import GAP, encode, first_of
from markov_tools.core.results import Result
from markov_tools.core.wording import plural


class Timed(Result):
    """What `Jumps` and `Visits` share. ``states[k]`` belongs to ``times[k]``."""

    notes: tuple[str, ...] = ()
    # A record from a file knows each row's number there, and what the file calls a row.
    source = "row"
    lines: np.ndarray | None = None

    def __init__(
        self,
        times: ArrayLike,
        states: Iterable[Hashable],
        *,
        name: Hashable = None,
        unit: str | None = None,
    ) -> None:
        self.name, self.unit = name, unit
        if np.asarray(times).dtype.kind not in "iuf" or np.ndim(times) != 1:
            raise self.error("times must be a list of numbers, such as days since the start.")
        self.times = np.asarray(times, float)
        self.states = states if isinstance(states, np.ndarray) else np.fromiter(states, object)
        if not 0 < len(self.times) == len(self.states):
            raise self.error(f"There are {len(self.times)} times for {len(self.states)} states.")
        rising = self.times[1:] > self.times[:-1]
        if not (rising.all() and -np.inf < self.times[0] <= self.times[-1] < np.inf):
            if not (finite := np.isfinite(self.times)).all():
                raise self.error("The time is missing or infinite.", finite.argmin())
            before, now = self.times[(row := rising.argmin() + 1) - 1], self.times[row]
            fault = "repeats" if now == before else f"runs backwards from {before:g}"
            raise self.error(f"The time {now:g} {fault}. Times must rise.", row)

    def error(
        self, cause: str, row: int | np.integer | None = None, number: int | None = None
    ) -> MarkovError:
        """An error that names the subject, or else its `number`, and the row. Both count from 0."""
        subject = number if self.name is None else self.name
        place = [f"subject {subject!r}"] * (subject is not None)
        if row is not None:
            place += [f"row {row}" if self.lines is None else f"{self.source} {self.lines[row]}"]
        return MarkovError(f"At {', '.join(place)}: {cause}" if place else cause)

    def __len__(self) -> int:
        return len(self.times)

    def _heading(self) -> str:
        span = f"from time {self.times[0]:g} to {getattr(self, 'end', self.times[-1]):g}"
        unit = f" ({self.unit})" * bool(self.unit)
        return f"{type(self).__name__} with {plural(len(self), 'row')}, {span}{unit}"

    def _table(self) -> list[list[str]]:
        rows = zip(self.times[:10], self.states[:10], strict=True)
        more = [["...", "..."]] * (len(self) > 10)
        return [["time", "state"], *([f"{time:g}", str(state)] for time, state in rows), *more]


class Jumps(Timed):
    """A path in which every change of state was seen.

    Parameters
    ----------
    times
        When each stay began, in rising order.
    states
        The state of each stay. None marks a stretch that was not watched.
    end
        When watching stopped. The last stay runs until then. By default it has no length.
    name, unit
        The subject and the unit of time, for messages and for printing.

    See Also
    --------
    Visits, estimate_rates

    Examples
    --------
    >>> mt.Jumps([0, 1.5, 2.25], ["shut", "open", "shut"], end=4)
    Jumps with 3 rows, from time 0 to 4
    time  state
       0   shut
     1.5   open
    2.25   shut
    """

    def __init__(
        self,
        times: ArrayLike,
        states: Iterable[Hashable],
        end: float | None = None,
        *,
        name: Hashable = None,
        unit: str | None = None,
    ) -> None:
        super().__init__(times, states, name=name, unit=unit)
        last = self.times[-1]
        if not (end is None or (isinstance(end, Real) and last <= end < np.inf)):
            raise self.error(f"end={end!r} must be a finite number, and not before {last:g}.")
        self.end = float(last if end is None else end)


class Visits(Timed):
    """Snapshots of one subject at any times. Anything may have happened between them.

    Parameters
    ----------
    times
        When the subject was seen, in rising order.
    states
        The state at each of those times. None marks a missed visit.
    name, unit
        The subject and the unit of time, for messages and for printing.

    See Also
    --------
    Jumps, estimate_rates

    Examples
    --------
    >>> mt.Visits([0, 0.7, 2.5], ["well", "ill", "well"], unit="years")
    Visits with 3 rows, from time 0 to 2.5 (years)
    time  state
       0   well
     0.7    ill
     2.5   well
    """


class Spans(NamedTuple):
    """Records laid end to end, with an entry for each stay, or for each wait between two visits.

    `source` and `target` are positions in `states`. A stay that was cut short by a gap or by the
    end has the target -1. `path` is a position in `records`, and `row` is where the span starts.
    """

    source: np.ndarray
    target: np.ndarray
    length: np.ndarray
    path: np.ndarray
    row: np.ndarray
    states: tuple[Any, ...]
    unit: str | None
    records: list[Any]

    @property
    def of_jumps(self) -> bool:
        return isinstance(self.records[0], Jumps)

    def only(self, kept: np.ndarray) -> "Spans":
        """The spans in the mask `kept`."""
        return self._replace(**{name: getattr(self, name)[kept] for name in self._fields[:5]})

    def error(self, cause: str, span: int | np.integer) -> MarkovError:
        """An error that names the subject, and the row at which this span ends."""
        record, row = self.records[self.path[span]], self.row[span] + 1
        codes = encode(record.states, self.states).codes
        row += np.argmax(codes[row:] == self.target[span])  # Past repeats and missed visits.
        return record.error(cause, row, int(self.path[span]))


def is_timed(paths: object) -> bool:
    """Whether this is a `Jumps` or a `Visits`, or a list of them."""
    return isinstance(paths, Spans) or isinstance(first_of(paths), Timed)


def gather(paths: Any, states: Iterable[Hashable] | None = None) -> Spans:
    """The spans of one or several `Jumps`, or of one or several `Visits`."""
    if isinstance(paths, Spans):
        return paths
    records = list(paths) if isinstance(paths, Iterable) else [paths]
    jumps = all(isinstance(record, Jumps) for record in records)
    if not (records and (jumps or all(isinstance(record, Visits) for record in records))):
        raise MarkovError(
            "Pass Jumps(times, states) if every change was seen, or Visits(times, states) for "
            "snapshots, or a list of one of these kinds."
        )
    if len(units := list({record.unit for record in records} - {None})) > 1:
        raise MarkovError(f"The records must share one unit of time, not {name_some(units)}.")
    coded = encode([record.states for record in records], states)
    path = np.arange(len(records)).repeat(np.diff(coded.bounds))
    codes, times = coded.codes, np.concatenate([record.times for record in records])
    if jumps:  # A row that repeats its state continues the stay.
        rows = np.flatnonzero(np.diff(codes, prepend=GAP) | np.diff(path, prepend=-1))
    else:
        rows = np.flatnonzero(codes != GAP)
    source, path, start = codes[rows], path[rows], times[rows]
    last = np.diff(path, append=-1) != 0
    target, stop = np.where(last, GAP, np.roll(source, -1)), np.roll(start, -1)
    if jumps:
        stop[last] = [record.end for record in records]
    row, unit = rows - coded.bounds[path], units[0] if units else None
    spans = Spans(source, target, stop - start, path, row, coded.states, unit, records)
    return spans.only((source if jumps else target) != GAP)
