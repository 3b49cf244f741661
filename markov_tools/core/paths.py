"""Observed paths, in whatever form users have them, turned into integer codes.

A *path* is a sequence of *samples*, each the label of a state or a *gap* (None, NaN or pd.NA).
A string, list, 1-D array or Series is one path; a list of lists, arrays or Series is several.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError, name_some, whole_number
from markov_tools.core.labels import as_python, check_states, is_gap, is_pandas
from markov_tools.core.options import option
from markov_tools.core.table import Table

GAP = -1
SMALL_CODES = 2_048  # Integers from 0 up to this can serve as their own codes.
Paths: TypeAlias = Any  # Labels may be of any type, and come in any container.


class Coded(NamedTuple):
    """Paths laid end to end. Path k is ``codes[bounds[k]:bounds[k + 1]]``, with ``weights[k]``.

    A code is a position in `states`, or -1 for a gap. `codes` may be the user's own array, so
    it must not be written to.
    """

    codes: np.ndarray
    bounds: np.ndarray
    states: tuple[Any, ...]
    weights: np.ndarray | None = None

    def pieces(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each run of samples between gaps and ends starts, and where it stops."""
        gaps = np.flatnonzero(self.codes < 0) if self.codes.min() < 0 else self.bounds[:0]
        starts = np.sort(np.concatenate([self.bounds[:-1], gaps + 1]), kind="stable")
        stops = np.sort(np.concatenate([self.bounds[1:], gaps]), kind="stable")
        return starts[starts < stops], stops[starts < stops]

    def path_at(self, positions: np.ndarray) -> np.ndarray:
        """The number of the path in which each of these samples lies."""
        return self.bounds.searchsorted(positions, side="right") - 1

    def weight_at(self, positions: np.ndarray) -> np.ndarray:
        """The weight of each of these samples."""
        if self.weights is None:
            return np.ones(len(positions))
        return self.weights[self.path_at(positions)]

    def steps(self, lag: int) -> np.ndarray:
        """How many steps each path has."""
        starts, stops = self.pieces()
        steps = np.maximum(stops - starts - lag, 0)
        return np.bincount(self.path_at(starts), steps, len(self.bounds) - 1).astype(int)

    def step_starts(self, lag: int) -> np.ndarray:
        """The position of the first sample of every step."""
        starts, stops = self.pieces()
        steps = np.maximum(stops - starts - lag, 0)
        return (starts - steps.cumsum() + steps).repeat(steps) + np.arange(steps.sum())

    def visits(self) -> np.ndarray:
        """How many samples each state has."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.states))

    def restrict(self, states: tuple[Any, ...]) -> "Coded":
        """The paths over these states, with a gap wherever they are in another."""
        if states == self.states:
            return self
        place = {state: position for position, state in enumerate(states)}
        codes = np.array([*(place.get(state, GAP) for state in self.states), GAP], np.int32)
        return self._replace(codes=codes[self.codes], states=states)


def encode(
    paths: Paths,
    states: Iterable[Hashable] | None = None,
    burn_in: int = 0,
    weights: ArrayLike | None = None,
) -> Coded:
    """Number the states of the paths, after dropping `burn_in` samples from the start of each."""
    if isinstance(paths, Coded):
        if weights is None:
            return paths
        return paths._replace(weights=check_weights(weights, len(paths.bounds) - 1))
    states, weights = stated(paths, "states", states), stated(paths, "weights", weights)
    several = split(paths, burn_in)
    checked = None if weights is None else check_weights(weights, len(several))
    if checked is not None:  # A path of no weight must not even add a state.
        several = [path if weight else [] for path, weight in zip(several, checked, strict=True)]
    samples, bounds = join(several)
    codes, labels = factorize(samples)
    seen = np.zeros(len(labels) + 1, bool)  # The spare place at the end takes the gaps.
    seen[codes] = True
    ordered, position = order_states(labels, seen[:-1], states, len(codes))
    if not np.array_equal(position, np.arange(len(labels))):
        codes = np.append(position, GAP).astype(np.int32)[codes]
    return Coded(codes.astype(np.int32, copy=False), bounds, ordered, checked)


def stated(paths: Paths, option: str, given: Any = None) -> Any:
    """The option as given, or else as the file had it, for paths that come from `read_paths`."""
    return getattr(paths, option, None) if given is None and isinstance(paths, list) else given


def check_weights(weights: ArrayLike, paths: int) -> np.ndarray:
    """The weights as floats, if there is a sound one for each path."""
    array = np.asarray(weights)
    if array.dtype.kind not in "biuf" or array.shape != (paths,):
        raise MarkovError(
            f"weights must be a list with a number for each path, and so {paths:,} in all, "
            f"not {weights!r:.60}."
        )
    if not (np.isfinite(array).all() and array.min() >= 0 and array.any()):
        raise MarkovError("weights must be finite, not negative, and not all zero.")
    return array.astype(float)


def first_of(paths: Paths) -> Any:
    """What shows the kind of the data: the first item of a list, or else the data themselves."""
    several = isinstance(paths, list | tuple) and not isinstance(paths, Coded)
    return paths[0] if several and len(paths) else paths


def split(paths: Paths, burn_in: int = 0) -> list[Any]:
    """A list of the separate paths, each a list, a 1-D array or a pandas array."""
    burn_in = whole_number(burn_in, "burn_in", 0)
    _refuse_other_data(first_of(stated(paths, "table") or paths))
    outer = _as_sequence(paths)
    if len(outer) and isinstance(outer[0], Table):
        raise MarkovError(f"Pass several Counts as a list, not as a {type(paths).__name__}.")
    several = outer if len(outer) and _is_path(outer[0]) else [outer]
    kinds = set(map(type, several))
    if kinds != {list} and (kinds != {np.ndarray} or {path.ndim for path in several} != {1}):
        if not all(map(_is_path, several)):
            raise _mixed_error()
        several = [_as_sequence(path) for path in several]
    if not any(map(len, several)):
        raise MarkovError("The path is empty. It needs at least two samples.")
    if burn_in and burn_in >= (longest := max(map(len, several))):
        raise MarkovError(
            f"{option('burn_in', burn_in)} leaves nothing: the longest path has "
            f"{longest:,} samples."
        )
    return [path[burn_in:] for path in several] if burn_in else list(several)


def _refuse_other_data(data: object) -> None:
    kind = type(data).__name__
    if hasattr(data, "times") and hasattr(data, "states"):
        raise MarkovError(
            f"This call needs samples at equal steps of time, and {kind} have times of their own. "
            "Use estimate_rates, and then chain.at(time) for the matrix of one step."
        )
    if isinstance(data, Table):
        raise MarkovError(
            f"This needs the paths themselves, not {kind}: a table has lost the order of the steps."
        )


def _is_path(value: object) -> bool:
    return isinstance(value, list | np.ndarray | range) or _is_column(value)


def _is_column(value: Any) -> bool:
    return is_pandas(value, "Series", "Index", "DataFrame") or hasattr(value, "factorize")


def _mixed_error() -> MarkovError:
    return MarkovError(
        "Pass one path (a list of labels) or several (a list of lists, arrays or Series), not a "
        "mixture or a deeper nesting. A label must be hashable: write a pair as a tuple."
    )


def _as_sequence(path: Any) -> Any:
    if getattr(path, "ndim", 1) > 1:
        raise MarkovError(
            f"A 2-D table (here of shape {path.shape}) is ambiguous. If each row is a path, pass "
            "list(array). If each row is one sample with several coordinates, pass "
            "[tuple(row) for row in array], or bin it with discretize. From a DataFrame, pick a "
            "column. For a table of counts, use Counts(matrix)."
        )
    if isinstance(path, list):
        return path
    if isinstance(path, np.ndarray) and path.ndim:
        return path.tolist() if isinstance(path, np.ma.MaskedArray) else np.asarray(path)
    if _is_column(path):
        numeric = isinstance(path.dtype, np.dtype) and path.dtype.kind not in "mM"
        if numeric or is_pandas(path, "MultiIndex"):
            return path.to_numpy()
        return getattr(path, "array", path)
    if isinstance(path, Iterable) and not isinstance(path, Mapping | Set | np.ndarray):
        return list(path)
    hint = " Pass list(paths.values())." if isinstance(path, Mapping) else ""
    raise MarkovError(
        f"A path is a string, list, array or Series of labels, not a {type(path).__name__}.{hint}"
    )


def join(paths: Sequence[Any]) -> tuple[Any, np.ndarray]:
    """The paths end to end, and the bounds between them."""
    return end_to_end(paths), bounds_of(paths)


def bounds_of(paths: Sequence[Any]) -> np.ndarray:
    """Where each path would start, and the last would stop, if they were laid end to end."""
    return np.fromiter(chain([0], map(len, paths)), int, len(paths) + 1).cumsum()


def end_to_end(paths: Sequence[Any]) -> Any:
    """The samples of all the paths. A single path is not copied."""
    if len(paths) == 1:
        return paths[0]
    # NumPy would turn mixed kinds into one: 1 into "1", or a large integer into a float.
    dtypes = set(map(getattr, paths, repeat("dtype"), repeat(None)))
    kinds = {dtype.kind if isinstance(dtype, np.dtype) else None for dtype in dtypes}
    if isinstance(paths[0], np.ndarray) and len(kinds) == 1:
        return np.concatenate(paths)
    return list(chain.from_iterable(p if isinstance(p, list) else p.tolist() for p in paths))


def small_codes(samples: Any) -> int:
    """One more than the largest sample, if all are small non-negative integers; otherwise 0."""
    if not (isinstance(samples, np.ndarray) and samples.dtype.kind in "iu"):
        return 0
    # Read as unsigned, a negative number is large, so one pass checks both ends.
    size = int(unsigned(samples).max(initial=0)) + 1
    limit = 128 if samples.dtype == np.int8 else SMALL_CODES
    return size if size <= limit and samples.dtype.isnative else 0


def unsigned(integers: np.ndarray) -> np.ndarray:
    """The same memory, read as integers with no sign."""
    return integers.view(f"u{integers.itemsize}")


def factorize(samples: Any) -> tuple[np.ndarray, np.ndarray]:
    """Codes, and the labels that they stand for. Some of the labels may not occur."""
    if size := small_codes(samples):
        return samples, np.arange(size)
    if _is_column(samples):
        if is_pandas(samples, "Categorical"):
            return samples.codes, _label_array(samples.categories.tolist())
        codes, labels = samples.factorize()
        return codes, _label_array(labels.tolist())
    if isinstance(samples, np.ndarray):
        if samples.dtype.kind in "iufb" and len(samples) > 20_000:
            return _factorize_numbers(samples.astype(samples.dtype.newbyteorder("="), copy=False))
        if samples.dtype.kind == "U" and len(samples) > 20_000:
            codes, labels = _factorize_text(samples)
            if np.array_equal(labels[codes], samples):
                return codes, labels.astype(object)
        samples = list(samples) if samples.dtype.kind in "mM" else samples.tolist()
    try:
        code_of: dict[Any, int] = dict.fromkeys(samples, GAP)
    except TypeError:
        raise _mixed_error() from None
    present = [label for label in code_of if not is_gap(label)]
    code_of.update(zip(present, range(len(present)), strict=True))
    codes = np.fromiter(map(code_of.__getitem__, samples), np.int32, len(samples))
    return codes, _label_array(present)


def _factorize_numbers(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if samples.dtype.kind == "i":
        low, high = int(samples.min()), int(samples.max())
        if high - low < SMALL_CODES:
            return np.subtract(samples, low, dtype=np.int64), low + np.arange(high - low + 1)
    import pandas as pd

    return pd.factorize(samples.astype(float) if samples.dtype == np.float16 else samples)


def _factorize_text(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Tell strings apart by a checksum of their letters. Two can share one, so check the result."""
    letters = np.ascontiguousarray(samples).view(np.uint32).reshape(len(samples), -1)
    weights = np.random.default_rng(0).integers(2**32, size=letters.shape[1], dtype=np.uint32)
    codes, checksums = _factorize_numbers(letters @ weights)
    examples = np.empty(len(checksums), np.intp)
    examples[codes] = np.arange(len(codes))
    return codes, samples[examples]


def _label_array(labels: list[Any]) -> np.ndarray:
    return np.fromiter(map(as_python, labels), object, len(labels))


def order_states(
    labels: np.ndarray, seen: np.ndarray, states: Iterable[Hashable] | None, samples: int
) -> tuple[tuple[Any, ...], np.ndarray]:
    """The final order of the states, and the place in it of each label that was `seen`."""
    kept = seen.nonzero()[0]
    position = np.full(len(labels), GAP)
    if states is not None:
        ordered = check_states(states)
        place = {label: k for k, label in enumerate(ordered)}
        found = labels[kept].tolist()
        if unknown := [label for label in found if label not in place]:
            raise MarkovError(
                f"The path visits {name_some(unknown)}, which {option('states')} does not list. "
                "Add it there, or replace it with None to make it a gap."
            )
        position[kept] = [place[label] for label in found]
        return ordered, position
    if len(kept) >= 5 and len(kept) > 0.7 * samples and _has_fractions(labels[kept]):
        raise MarkovError(
            f"{len(kept):,} of the {samples:,} samples are different numbers, so they look like "
            "measurements, not states. Put them into bins with discretize."
        )
    with suppress(TypeError):  # Labels that cannot be compared stay in order of first appearance.
        kept = kept[labels[kept].argsort()]
    position[kept] = np.arange(len(kept))
    found = labels[kept].tolist()
    if labels.dtype.kind in "fO" and all(type(x) is float and x % 1 == 0 for x in found):
        found = list(map(int, found))  # Integers become floats as soon as one of them is NaN.
    return tuple(found), position


def _has_fractions(labels: np.ndarray) -> bool:
    return labels.dtype.kind in "fO" and any(type(x) is float and x % 1 for x in labels.tolist())
