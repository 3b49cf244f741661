"""Counting the steps of observed paths."""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Sized
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError, positive_number, whole_number
from markov_tools.core.matrices import MatrixLike, read_matrix
from markov_tools.core.paths import (
    Coded,
    Paths,
    bounds_of,
    check_weights,
    encode,
    end_to_end,
    factorize,
    first_of,
    join,
    order_states,
    small_codes,
    split,
    stated,
    unsigned,
)
from markov_tools.core.storage import (
    MOST_DENSE_STATES,
    Entries,
    Matrix,
    assemble,
    entries,
    freeze,
    suits_dense,
)
from markov_tools.core.table import Table
from markov_tools.core.wording import plural
from markov_tools.engines.graph import class_numbers, members
from markov_tools.engines.tallying import Stretch, add_up, tally, windows
from markov_tools.inference.absorption import Endings, add_endings, endings_of, stay_absorbed

_WINDOW = 1 << 19  # The most samples of an array that are ever copied at once.
_LONG_PATH = 10_000  # Shorter paths are joined, so that a call serves many of them.


class ObservedClass(NamedTuple):
    """States that were seen to lead to each other."""

    states: tuple[Any, ...]
    closed: bool  # No step out of the class was seen.
    steps: float  # Those that stay inside it.


class DisconnectedError(MarkovError):
    """The observed steps do not join the states as the fit needs. `classes` says how they do."""

    def __init__(self, message: str, classes: Sequence[ObservedClass] = ()) -> None:
        super().__init__(message)
        self.classes = classes


class Counts(Table):
    """How often each step was observed: ``matrix[i, j]`` steps from state ``i`` to state ``j``.

    `count` makes these from paths; call the class itself to wrap a published table. ``a + b`` adds
    two of them by label. The matrix is dense up to 2,000 states, and sparse above.

    Parameters
    ----------
    matrix, states
        As for `MarkovChain`. A crosstab is matched by its labels, and its totals are left out.
    lag, unit
        The time that one step takes, and the name of its unit, such as ``5, "years"``.

    Raises
    ------
    MarkovError
        If a count is negative or missing.

    See Also
    --------
    count, estimate, interval

    Examples
    --------
    >>> mt.Counts([[5, 2], [2, 1]], ["dry", "wet"]) + mt.count(["wet", "snow"])
    Counts with 3 states and 11 steps
    from \\ to  dry  snow  wet
          dry    5     0    2
         snow    0     0    0
          wet    2     1    1
    """

    _unit: str | None = "samples"
    # How much one independent observation adds to a count: more with weights, or if steps overlap.
    grain: float = 1
    # How the paths ended, by absorbing state. None for a table that does not come from paths.
    endings: Endings | None = None

    def __init__(
        self,
        matrix: MatrixLike,
        states: Iterable[Hashable] | None = None,
        lag: float = 1,
        unit: str | None = None,
    ) -> None:
        table, self._states, _, self.notes = read_matrix(matrix, states, "counts")
        rows, columns, values = entries(table)
        whole = (values % 1 == 0).all() and values.sum() < 2**62
        self.pairs = rows, columns, values.astype(np.int64) if whole else values
        self._lag = positive_number(lag, "lag")
        self._unit = unit or ("samples" if isinstance(self._lag, int) else None)

    @classmethod
    def from_pairs(cls, pairs: Entries | np.ndarray, states: Any, lag: float) -> "Counts":
        """Counts from entries or a dense table that are known to be sound, with no checks."""
        counts = cls.__new__(cls)
        counts._states, counts._lag = states, lag
        if not isinstance(pairs, np.ndarray):
            counts.pairs = pairs
        elif 100 < len(pairs) <= MOST_DENSE_STATES and pairs[::16].astype(bool).mean() > 0.15:
            counts._matrix = freeze(pairs)  # With few zeros, listing the entries would be slow.
        else:
            counts.pairs = entries(pairs)
        return counts

    def like(self, pairs: Entries, states: tuple[Any, ...] | None = None) -> "Counts":
        """Other counts that were made in the same way as these."""
        counts = Counts.from_pairs(pairs, self.states if states is None else states, self.lag)
        counts._unit, counts.grain, counts.endings = self._unit, self.grain, self.endings
        return counts

    @cached_property
    def pairs(self) -> Entries:
        """The rows, columns and values of the nonzero counts, in reading order."""
        return entries(self._matrix)

    @cached_property
    def _matrix(self) -> Matrix:  # type: ignore[override]
        return freeze(assemble(*self.pairs, len(self), dense=len(self) <= MOST_DENSE_STATES))

    @property
    def is_listed(self) -> bool:
        """Whether `pairs` is at hand. If not, `matrix` is, and has few zeros."""
        return "pairs" in vars(self)

    @cached_property
    def departures(self) -> np.ndarray:
        """The number of steps that start from each state."""
        if not self.is_listed:
            return self._matrix.sum(axis=1)
        rows, _, values = self.pairs
        return np.bincount(rows, values, len(self)).astype(values.dtype)

    @property
    def total(self) -> Any:
        """The number of steps."""
        return self.departures.sum().item()

    @property
    def changes(self) -> Any:
        """The number of steps that change the state."""
        rows, columns, values = self.pairs
        return values[rows != columns].sum().item()

    @property
    def graph(self) -> Matrix:
        """A matrix that is positive for each step that was seen, dense or sparse as suits it."""
        rows, columns, _ = self.pairs
        n = len(self)
        return assemble(rows, columns, np.ones(len(rows)), n, suits_dense(n, len(rows)))

    @cached_property
    def classes(self) -> list[ObservedClass]:
        """The sets of states that were seen to lead to each other, those with most steps first."""
        full = not self.is_listed and _two_steps_from_first(self._matrix > 0)
        if full or not (numbers := class_numbers(self.graph)).any():
            return [ObservedClass(self.states, True, self.total)]
        rows, columns, values = self.pairs
        inside = numbers[rows] == numbers[columns]
        steps = np.bincount(numbers[rows], values * inside, len(self)).astype(values.dtype)
        exits = np.bincount(numbers[rows], ~inside, len(self))
        found = [
            ObservedClass(self.labels_at(states), not exits[number], steps[number].item())
            for number, states in enumerate(members(numbers))
        ]
        return sorted(found, key=lambda each: -each.steps)

    def restrict(self, keep: np.ndarray) -> "Counts":
        """The counts between the states in this mask, such as ``counts.select(labels)``."""
        if keep.all():
            return self
        rows, columns, values = self.pairs
        position, inside = keep.cumsum() - 1, keep[rows] & keep[columns]
        pairs = position[rows[inside]], position[columns[inside]], values[inside]
        return self.like(pairs, self.labels_at(np.flatnonzero(keep)))

    def __add__(self, other: "Counts") -> "Counts":
        return _add([self, other]) if isinstance(other, Counts) else NotImplemented

    def __radd__(self, other: int) -> "Counts":
        return self if other == 0 else NotImplemented  # The built-in sum starts from 0.

    def __reduce__(self) -> tuple[Any, ...]:
        kept = {name: getattr(self, name) for name in ("_unit", "grain", "endings", "notes")}
        return Counts.from_pairs, (self.pairs, self.states, self.lag), kept

    def _heading(self) -> str:
        return f"{super()._heading()} and {round(self.total, 2):,} steps"


# Counts, and the labels of their rows. In an array, a million labels merge far more quickly.
Part = tuple[Counts, np.ndarray | list[Any]]


def _two_steps_from_first(seen: np.ndarray) -> bool:
    """Whether two steps lead from the first state to every other, and back: a quick proof."""
    return bool(seen[seen[0]].any(axis=0).all() and (seen & seen[:, 0].copy()).any(axis=1).all())


def count(
    paths: Paths,
    lag: int | None = None,
    states: Iterable[Hashable] | None = None,
    burn_in: int = 0,
    *,
    weights: ArrayLike | None = None,
    absorbing: Iterable[Hashable] = (),
) -> Counts:
    """Count the observed steps. None is counted across a gap, or from one path to the next.

    Parameters
    ----------
    paths
        One path (a string, list, 1-D array or Series of labels), or a list of several. None, NaN
        and pd.NA are gaps. A list of `Counts` is added up. With no `weights` or `absorbing`, an
        integer array is never copied, so it may be memory-mapped.
    lag
        A step joins two samples this far apart, 1 by default. Every such pair is counted.
    states
        The states and their order. By default, those seen: sorted if they can be, and otherwise
        in order of first appearance.
    burn_in
        How many samples to leave out at the start of each path.
    weights
        A number for each path, such as a survey weight. Each of its steps counts that much.
    absorbing
        States in which the process ends. A path that stops in one is taken to stay there, which
        matters at a lag above 1.

    Returns
    -------
    Counts

    Raises
    ------
    MarkovError
        If there is no step to count, or a path leaves an absorbing state.

    See Also
    --------
    estimate, discretize

    Examples
    --------
    >>> mt.count("aabcabbc").matrix
    array([[1, 2, 0],
           [0, 1, 2],
           [1, 0, 0]])
    """
    if (tables := as_tables(paths, states, burn_in, weights)) is not None:
        counts = tables[0] if len(tables) == 1 else _add(tables)
        if lag not in (None, counts.lag):
            raise MarkovError(
                f"These counts are at lag {counts.lag}. For lag {lag}, count the paths again."
            )
        return counts
    lag = whole_number(1 if lag is None else lag, "lag", 1)
    weighted = stated(paths, "weights", weights) is not None
    absorbs = lag > 1 and (not isinstance(absorbing, Sized) or len(absorbing) > 0)
    if weighted or absorbs or isinstance(paths, Coded):
        coded = encode(paths, states, burn_in, weights)
        endings = endings_of(coded, absorbing, lag)
        coded = stay_absorbed(coded, endings, lag)
        counts, bounds = _count_coded(coded, lag), coded.bounds
    else:
        several, endings = split(paths, burn_in), Endings((), {})
        bounds = bounds_of(several)
        parts = _count_in_parts(several, bounds, lag)
        counts = _merge(parts, stated(paths, "states", states), bounds[-1])
    counts.grain, counts.endings = counts.grain * lag, endings
    return _unless_empty(counts, bounds)


def count_with_ends(paths: Paths, burn_in: int) -> tuple[Counts, np.ndarray, np.ndarray]:
    """The counts at lag 1, and the rows in which each piece between gaps starts and ends."""
    if isinstance(paths, Coded) or stated(paths, "weights") is not None:
        counts = count(coded := encode(paths, burn_in=burn_in))
    else:  # Numbering the states in order would copy the paths, and take three times as long.
        samples, bounds = join(split(paths, burn_in))
        codes, labels = factorize(samples)
        part = _count_part([(codes, bounds)], labels, 1)
        counts = _unless_empty(_merge([part], stated(paths, "states"), len(codes)), bounds)
        coded = Coded(codes, bounds, (*labels,))
    starts, stops = coded.pieces()
    firsts, lasts = (
        np.array([counts.index(coded.states[code]) for code in coded.codes[ends].tolist()])
        for ends in (starts, stops - 1)
    )
    return counts, firsts, lasts


def _unless_empty(counts: Counts, bounds: np.ndarray) -> Counts:
    if counts.total:
        return counts
    lag, longest = counts.lag, int(np.diff(bounds).max())
    cause = (
        f"the longest path has {plural(longest, 'sample')}, and a step needs {lag + 1:,}"
        if longest <= lag
        else "every pair of samples that far apart has a gap on or between them"
    )
    raise MarkovError(f"There is no step to count at lag {lag:,}: {cause}.")


def as_tables(
    paths: Paths, states: Iterable[Hashable] | None, burn_in: int, weights: ArrayLike | None
) -> list[Counts] | None:
    """The data as a list of weighted `Counts`, or None if they are paths."""
    paths = stated(paths, "table") or paths
    if not isinstance(first_of(paths), Counts):
        return None
    tables = [paths] if isinstance(paths, Counts) else list(paths)
    if not all(isinstance(table, Counts) for table in tables):
        raise MarkovError("Pass a list of paths or a list of Counts, not a mixture.")
    if states is not None or burn_in:
        raise MarkovError("states and burn_in apply to paths. Give them to count instead.")
    if weights is None:
        return tables
    return list(map(_weighted, tables, check_weights(weights, len(tables))))


def _weighted(counts: Counts, weight: float) -> Counts:
    rows, columns, values = counts.pairs if weight else (part[:0] for part in counts.pairs)
    scaled = counts.like((rows, columns, values * weight), None if weight else ())
    scaled.grain, scaled.endings = counts.grain * weight, add_endings([counts.endings], weight)
    return scaled


def _add(tables: Sequence[Counts]) -> Counts:
    first = tables[0]
    for other in tables:
        if (other.lag, other.unit) != (first.lag, first.unit):
            raise MarkovError(
                f"Counts at lag {first.lag} ({first.unit}) and at lag {other.lag} ({other.unit}) "
                "cannot be added. Count both at one lag."
            )
    shared = all(table.states in (first.states, ()) for table in tables)
    parts = [(table, list(table.states)) for table in tables]
    counts = _merge(parts, first.states if shared else None, samples=2**62)
    squares = sum(table.grain * table.total for table in tables)
    counts._unit, counts.grain = first._unit, squares / counts.total if squares else 1
    counts.endings = add_endings([table.endings for table in tables])
    return counts


def _count_coded(coded: Coded, lag: int) -> Counts:
    n = len(coded.states)
    if coded.weights is None:
        return Counts.from_pairs(tally([(coded.codes, coded.bounds)], n, lag)[0], coded.states, lag)
    starts = coded.step_starts(lag)
    weights = coded.weight_at(starts)
    pairs = add_up(coded.codes[starts], coded.codes[starts + lag], weights, n)
    counts = Counts.from_pairs(pairs, coded.states, lag)
    counts.grain = weights @ weights / (weights.sum() or 1)
    return counts


def _count_in_parts(paths: list[Any], bounds: np.ndarray, lag: int) -> Iterator[Part]:
    """Counts that each have the labels of their own part, so that no long path is copied whole."""
    long = np.flatnonzero(bounds[1:] - bounds[:-1] >= _LONG_PATH).tolist()
    runs = pairwise(sorted({0, len(paths), *long, *(k + 1 for k in long)}))
    stretches = [(end_to_end(paths[a:b]), bounds[a : b + 1] - bounds[a]) for a, b in runs]
    if all(sizes := [small_codes(samples) for samples, _ in stretches]):
        gapless = [(unsigned(samples), inner) for samples, inner in stretches]
        yield _count_part(gapless, np.arange(max(sizes)), lag)
        return
    for samples, inner in stretches:
        is_array = len(inner) == 2 and isinstance(samples, np.ndarray)
        parts = windows(samples, lag, max(_WINDOW, lag)) if is_array else [(samples, inner)]
        for part, part_bounds in parts:
            codes, labels = factorize(part)
            yield _count_part([(codes, part_bounds)], labels, lag)


def _count_part(stretches: list[Stretch], labels: np.ndarray, lag: int) -> Part:
    found, seen = tally(stretches, len(labels), lag)
    return Counts.from_pairs(found, range(len(labels)), lag).restrict(seen), labels[seen]


def _merge(labelled: Iterable[Part], states: Iterable[Hashable] | None, samples: int) -> Counts:
    """Add up counts that each have their own labels, and put the states in order."""
    parts, names = zip(*labelled, strict=True)
    codes, labels = factorize(end_to_end(names))
    seen = np.bincount(codes, minlength=len(labels)) > 0
    ordered, position = order_states(labels, seen, states, samples)
    position = position.astype(np.int32)[codes]
    if len(parts) == 1 and np.array_equal(position, np.arange(len(ordered))):
        parts[0]._states = ordered
        return parts[0]
    places = np.split(position, np.cumsum(list(map(len, parts)))[:-1])
    rows, columns = (
        np.concatenate([place[part.pairs[axis]] for part, place in zip(parts, places, strict=True)])
        for axis in (0, 1)
    )
    values = np.concatenate([part.pairs[2] for part in parts])
    return Counts.from_pairs(add_up(rows, columns, values, len(ordered)), ordered, parts[0].lag)
