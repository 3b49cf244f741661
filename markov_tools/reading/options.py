"""What a user can say about their files."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.core.options import option

Several: TypeAlias = str | float | Iterable[Hashable] | None  # one value, a list, or "a,b"

STATE = re.compile(r"states?|(sleep )?stages?|labels?|status")
CHOICES = {
    "dates": ("dmy", "mdy", "ymd"),
    "clock": ("hh:mm", "mm:ss", "year.month", "number"),
    "decimal": (".", ","),
    "spelling": ("merge", "keep"),
    "ends": ("included", "excluded"),
    "matrix": ("counts", "probabilities", "none"),
}
_ONE_OF_EACH = (
    ("wide", "pairs", "spells", "matrix", "time"),
    ("wide", "pairs", "matrix", "state"),
    ("wide", "pairs", "spells", "matrix", "split"),
    ("bins", "edges", "discrete", "measurements"),
    ("jumps", "visits", "step"),
    ("jumps", "visits", "segment_length"),
    ("jumps", "visits", "max_gap"),
    ("jumps", "visits", "measurements"),
    ("rename", "measurements"),
    ("states", "measurements"),
)


@dataclass(frozen=True)
class Options:
    """The options of `read_paths`, which documents them."""

    state: Several = None
    id: Several = None
    time: Several = None
    by: str | int | None = None
    weight: str | int | None = None
    subject: Several = None
    wide: Several = None
    pairs: Several = None
    spells: Several = None
    ends: str | None = None
    split: str | None = None
    matrix: str | None = None
    normalize: bool = False
    jumps: bool | None = None
    visits: bool = False
    step: str | float | None = None
    max_gap: str | float | None = None
    dt: str | float | None = None
    segment_length: int | None = None
    dates: str | None = None
    clock: str | None = None
    timezone: str | None = None
    bins: Several = None
    edges: Several = None
    period: Several = None
    discrete: bool = False
    measurements: bool | str = False
    missing: Several = None
    rename: Mapping[Any, Hashable] | Several = None
    states: Several = None
    spelling: str | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if getattr(self, name) not in (None, *allowed):
                raise MarkovError(f"{option(name)} must be one of {', '.join(map(repr, allowed))}.")
        for names in _ONE_OF_EACH:
            if len(given := [option(name) for name in names if self.gives(name)]) > 1:
                raise MarkovError(f"{given[0]} cannot be combined with {given[1]}.")
        if self.period is not None and not self.binned:
            raise MarkovError(
                f"{option('period')} is for binned angles: give {option('bins')} too."
            )
        if self.segment_length is not None:
            whole_number(self.segment_length, option("segment_length"), 2)

    def gives(self, *names: str) -> bool:
        """Whether any of these options is set, to something other than 'none'."""
        values = (getattr(self, name) for name in names)
        return any(v is not False and as_list(v) not in ([], ["none"], ["auto"]) for v in values)

    @property
    def binned(self) -> bool:
        return self.gives("bins", "edges")

    @property
    def rows_are_steps(self) -> bool:
        return str(self.step).lower() in ("row", "rows")

    @property
    def whole_rows(self) -> bool:
        """Whether rows with no header are paths, which may then be of any lengths."""
        return self.wide == ":" and not self.gives("id", "by", "weight")

    @property
    def zone(self) -> ZoneInfo | None:
        try:
            return ZoneInfo(self.timezone) if self.timezone else None
        except (KeyError, ValueError, OSError):
            raise MarkovError(
                f"{option('timezone', self.timezone)} is not known. Use a name like Europe/London."
            ) from None

    @cached_property
    def column_names(self) -> set[str]:
        """The letters and digits of the columns that the user named. 1 to 999 are positions."""
        roles = self.state, self.id, self.time, self.wide, self.pairs, self.spells, self.by
        given = [str(name) for role in roles for name in as_list(role)]
        parts = {_letters(part) for name in given for part in (name, *re.split("[,:]", name))}
        return {part for part in parts if not re.fullmatch(r"|none|[1-9]\d{0,2}", part)}

    def names_among(self, cells: Iterable[str]) -> int:
        """How many of the user's columns these cells name; with none, whether one says 'state'."""
        if self.column_names:
            return len(self.column_names.intersection(map(_letters, set(cells))))
        return any(STATE.fullmatch(name_key(cell)) for cell in cells)


def as_list(value: object) -> list:
    """Let an option take one value or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def name_key(name: object) -> str:
    """What is left of a column's name without letter case, spacing or a comment's mark."""
    return re.sub(r"[\s_]+|^#(?=.)", " ", str(name)).strip().casefold()


def _letters(name: str) -> str:
    return re.sub(r"\W", "", name_key(name))
