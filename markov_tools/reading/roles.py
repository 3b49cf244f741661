"""Decide the shape of a table, and which of its columns has which role."""

import re
from collections.abc import Callable, Iterable
from itertools import product

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import listing, quote
from markov_tools.reading.cells import (
    PathCell,
    canonical,
    is_date,
    is_number,
    is_time_of_day,
    split_path,
)
from markov_tools.reading.columns import mostly, sample
from markov_tools.reading.layout import HEAD_ROWS
from markov_tools.reading.options import STATE, Options, as_list, name_key
from markov_tools.reading.table import Sheet

# The names that people give to columns, as `name_key` spells them.
SUBJECT = re.compile(
    r"id|(subject|subj|participant|patient|person|individual|animal|bird|mouse|user|customer"
    r"|session|night|recording|run|path|trajectory|track|walker)"
    r"([ .-]?(id|no|nr|number|name|local.identifier))?"
)
_UNIT = r"( ?[(\[].*[)\]]| (s|sec|seconds|ms|us|ns|ps|min|minutes|h|hours|utc))?"
CLOCK = re.compile(r"(time|time ?stamp|date|date.?time)" + _UNIT)
# These hold a clock only when they hold numbers: a day may also be "Monday".
COUNTER = re.compile(r"(t|onset|step|frame|epoch|sample|visit|wave|day|week|month|year)" + _UNIT)
_WHEN = r"(t|time|date|day|month|year|age)?[ .]?"
BEGIN = re.compile(rf"{_WHEN}(begin|start|onset|from)[ .]?{_WHEN}{_UNIT}")
END = re.compile(rf"{_WHEN}(end|stop|offset|finish|until|to)[ .]?{_WHEN}{_UNIT}")
DURATION = re.compile(r"(duration|dwell|stay|sojourn|length)([ .]?time)?" + _UNIT)
FROM = re.compile(r"(.+[ .])?(from|source|origin|before|prev|previous|old|current)([ .].+)?")
TO = re.compile(r"(.+[ .])?(to|target|destination|after|next|new)([ .].+)?|nextstate")
COUNT = re.compile(r"counts?|n|freq|frequency")
AMOUNT = re.compile(COUNT.pattern + "|weight|p|prob|probability")


def named(columns: Iterable[str], pattern: re.Pattern[str]) -> list[str]:
    return [column for column in columns if pattern.fullmatch(name_key(column))]


class Roles:
    """The columns that the user named, and those with conventional names for the other roles.

    The `shape` is long, spells, wide, split (a path in a cell), pairs or matrix. In wide tables
    and pairs, `state` runs along the row; in a matrix, it is the column that labels the rows. For
    spells, `time` is the beginning and the end, or else the duration alone.
    """

    def __init__(self, table: Sheet, options: Options) -> None:
        self.table, self.cells, self.options, self.shape = table, table.cells, options, "long"
        filled = dict(self.cells.iloc[:HEAD_ROWS].notna().any().items())
        self.columns = [
            c for c in filled if filled[c] or named([c], STATE) or self.cells[c].count()
        ]
        self.state, self.id, self.time = map(self._given, ("state", "id", "time"))
        self.by, self.weight = self._given("by", most=1), self._given("weight", most=1)
        if len({*self.state, *self.id, *self.time}) < len(self.state + self.id + self.time):
            raise MarkovError("The states, the subjects and the times need different columns.")
        self._find_shape()
        if self.shape != "matrix" and (self.shape == "wide" or len(self.free) > (not self.state)):
            if options.id is None:
                self.id = [c for c in named(self.free, SUBJECT) if not self._names_rows(c)]
            if options.time is None and self.shape == "long":
                self.time = self._guess_clock()
        if self.shape == "wide":
            others = self.id + self.by + self.weight
            self.state = [c for c in self._span() if c not in others] or self._span()
        elif self.shape != "matrix":
            self.state = self.state or self._guess_state()

    @property
    def free(self) -> list[str]:
        used = {*self.state, *self.id, *self.time, *self.by, *self.weight}
        return [column for column in self.columns if column not in used]

    def holding(self, columns: list[str], test: Callable[[str], bool] = is_number) -> list[str]:
        return [column for column in columns if mostly(self.cells[column], test)]

    def labels(self, column: str) -> set[str]:
        return set(map(canonical, set(sample(self.cells[column]))))

    def share_labels(self, one: str, other: str) -> bool:
        first, second = self.labels(one), self.labels(other)
        return 2 * len(first & second) >= min(len(first), len(second)) > 0

    def named_pair(self, columns: list[str]) -> list[str]:
        """Two columns whose names say that one state follows the other."""
        before, after = named(columns, FROM), named(columns, TO)
        for pair in product(before, after):
            if pair[0] != pair[1] and self.share_labels(*pair):
                return list(pair)
        # One name may be the other with a word added, as in page and next page.
        for marked, bare in product(before + after, columns):
            key, stem = name_key(marked), name_key(bare)
            lone_word = key in ("next", "prev", "previous") and STATE.fullmatch(stem)
            if marked != bare and (stem in key or lone_word) and len(stem) > 1:
                return [marked, bare] if marked in before else [bare, marked]
        return []

    def _error(self, fault: str, remedy: str = "") -> MarkovError:
        columns = "Its columns are" if self.table.has_header else "Its columns go by number"
        return MarkovError(
            f"{self.table.name}: {fault} {columns}: {listing(self.cells, 40)}.{remedy}"
        )

    def _find(self, name: object) -> str | None:
        """Look a column up by its exact name, then in any letter case, then by number from 1."""
        for same in (str, name_key):
            if len(found := [c for c in self.cells if same(c) == same(name)]) == 1:
                return found[0]
        return next((c for k, c in enumerate(self.cells, 1) if str(k) == str(name).strip()), None)

    def _given(self, role: str, most: int = 100) -> list[str]:
        """The columns that an option names."""
        found = []
        for name in as_list(getattr(self.options, role)):
            for part in [name] if self._find(name) else str(name).split(","):
                if column := self._find(part):
                    found.append(column)
                elif role == "state" or name_key(part) != "none":
                    raise self._error(f"there is no column {quote(part)} for {option(role)}.")
        if len(found) > most or (role == "pairs" and len(found) == 1):
            raise self._error(
                f"{option(role)} takes {'two columns' if most > 1 else 'one column'}."
            )
        return found

    def _span(self) -> list[str]:
        text, columns = ":".join(map(str, as_list(self.options.wide))), list(self.cells)
        for cut in (i for i, character in enumerate(text) if character == ":"):  # 09:00:17:30 has 3
            first = self._find(text[:cut]) if text[:cut] else self.columns[0]
            last = self._find(text[cut + 1 :]) if text[cut + 1 :] else self.columns[-1]
            if first and last:
                i, j = columns.index(first), columns.index(last)
                return columns[i : j + 1] or columns[j : i + 1][::-1]
        raise self._error(f"{option('wide')} takes two columns, as FIRST:LAST, not {quote(text)}.")

    def _find_shape(self) -> None:
        options = self.options
        candidates = self.state or named(self.free, STATE) or self.free
        if lists := [
            c for c in candidates[:100] if PathCell in map(type, self.cells[c].array[:20])
        ]:
            self.shape, self.state = "split", lists[:1]
        elif options.wide is not None:
            self.shape = "wide"
        elif (labels := self._matrix_labels()) or options.gives("matrix"):
            self.shape, self.state = "matrix", labels
        elif spells := self._given("spells", most=2) or self._guess_spells():
            self.shape, self.time = "spells", spells
        elif pairs := self._given("pairs", most=2) or self._guess_pairs():
            self.shape, self.state = "pairs", pairs
            if options.weight is None:
                self.weight = self.holding(named(self.free, AMOUNT))[:1]
        elif options.gives("split") or (options.split is None and not options.discrete):
            paths = [column for column in candidates if self._holds_paths(column)]
            if options.gives("split") or len(paths) == 1:
                self.shape, self.state = "split", self.state or (paths if len(paths) == 1 else [])

    def _matrix_labels(self) -> list[str]:
        """The column, if any, whose cells name the other columns once each."""
        told = self.options.gives(
            "state", "pairs", "spells", "split", "time", "id", "bins", "edges"
        )
        squarish = self.table.has_header and len(self.cells) < 2 * len(self.columns) + 20
        if told or self.options.matrix == "none" or not squarish:
            return []
        for column in self.columns[:2] + self.columns[-1:] + named(self.columns, STATE):
            labels = [canonical(cell).casefold() for cell in sample(self.cells[column])]
            headings = {canonical(c).casefold() for c in self.cells if c != column}
            shared = headings.intersection(labels)
            enough = len(labels) > 1 or self.options.gives("matrix")
            if enough and len(set(labels)) == len(labels) < 2 * len(shared):
                return [] if named([column], SUBJECT) else [column]
        return []

    def _guess_spells(self) -> list[str]:
        options = self.options
        if (
            options.spells is not None
            or options.time is not None
            or options.gives("pairs", "split")
        ):
            return []
        begins = self.holding(named(self.free, BEGIN), lambda x: is_number(x) or is_date(x))
        spells = begins[:1] + [c for c in named(self.cells, END) if c not in self.state][:1]
        rest = [c for c in self.free if c not in spells and not named([c], SUBJECT)]
        if len(spells) < 2 or named(rest, CLOCK):
            return []
        # Numbers under "from" and "to" may also be states, beside their count.
        has_state = self.state or named(rest, STATE) or self.holding(rest) != rest
        return spells if has_state or not named(spells, FROM) else []

    def _guess_pairs(self) -> list[str]:
        if self.options.pairs or self.options.gives("state", "time", "split", "jumps", "visits"):
            return []
        pair = self.named_pair(self.free)
        return [] if set(named(self.free, STATE)) - set(pair) else pair

    def _holds_paths(self, column: str) -> bool:
        """Whether some cell is like 'ad > mail > shop'. Labels such as 'C>T' and '>50' are not."""
        paths = [split_path(cell, self.options.split) for cell in sample(self.cells[column])]
        lengths = [len(path) for path in paths if len(path) > 1 and all(path)]
        return max(lengths, default=0) > 2 and len(lengths) > len(paths) / 5

    def _names_rows(self, column: str) -> bool:
        """Whether a column called 'id' never repeats, and so names rows and not subjects."""
        by_sample = self.shape in ("long", "spells") and name_key(column) == "id"
        ids = self.cells[column]
        return by_sample and ids.iloc[:HEAD_ROWS].dropna().is_unique and ids.dropna().is_unique

    def _guess_clock(self) -> list[str]:
        clocks, counters = named(self.free, CLOCK), named(self.free, COUNTER)
        candidates = clocks + counters or self.free
        hours = self.holding(candidates, is_time_of_day)
        if dates := [c for c in self.holding(candidates, is_date) if c not in hours]:
            timed = any(":" in x.removesuffix(" 00:00:00") for x in sample(self.cells[dates[0]]))
            return dates[:1] + ([] if timed else hours[:1])
        calendar = [self._find(part) for part in ("year", "month", "day")]
        if not hours and not clocks and all(calendar[:2]):
            return [c for c in calendar if c in counters]
        # A clock that we cannot read must give an error, and not be passed over.
        return (hours + self.holding(clocks + counters) + clocks)[:1]

    def _guess_state(self) -> list[str]:
        # pandas and R write the numbers of the rows first, with no heading.
        numbers = [
            c for c in ("1", "index") if c in self.cells and self.cells[c].dropna().is_unique
        ]
        numbers = [c for c in numbers if sample(self.cells[c], 3) in (list("012"), list("123"))]
        headed = [c for c in self.free if c not in numbers]
        for candidates in (named(self.free, STATE), self.free, headed):
            if len(candidates) == 1:
                return candidates
        commas = self.table.separator == "," and list(self.cells) == ["1", "2"]
        raise self._error(
            "which column holds the states?",
            f" Choose with {option('state')}. Or give {option('wide', 'FIRST:LAST')} if each row "
            f"is a path, {option('pairs')} if it is a step, or {option('matrix')} for a matrix."
            + f" For single numbers with a decimal comma, give {option('decimal', ',')}"
            * commas,
        )
