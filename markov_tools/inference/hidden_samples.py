"""A user's recording, made ready for a hidden Markov model."""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from markov_tools.core.errors import MarkovError, name_some
from markov_tools.core.labels import gaps_in, is_gap
from markov_tools.core.paths import Paths, encode, join, split, stated
from markov_tools.core.wording import plural
from markov_tools.inference.hidden_outputs import Categorical, Gaussian, Law

_MOST_LABELS = 30  # More different whole numbers than this look like measurements.


class Record(NamedTuple):
    """Paths end to end, none of them empty: rows of measurements, or the codes of labels."""

    samples: np.ndarray
    bounds: np.ndarray
    law: Law

    def part(self, cuts: np.ndarray, chosen: np.ndarray) -> "Record":
        """The chosen ones of the stretches between `cuts`. A stretch left out ends a path."""
        kept = chosen.repeat(np.diff(cuts))
        place = np.append(0, kept.cumsum())
        bounds = np.union1d(place[self.bounds], place[cuts[:-1][~chosen]])
        return Record(self.samples[kept], bounds, self.law)

    def cuts(self, number: int) -> np.ndarray:
        """The bounds of about `number` equal stretches, which keep short paths whole."""
        even = np.linspace(0, len(self.samples), number + 1).astype(int)
        ends = self.bounds[self.bounds.searchsorted(even)]
        return np.unique(np.where(ends - even < even[1], ends, even))

    @property
    def seen(self) -> np.ndarray:
        """A mask of the samples that are not gaps."""
        return self.samples >= 0 if self.samples.ndim == 1 else ~np.isnan(self.samples).all(axis=1)


def read(
    paths: Paths, outputs: str | None, labels: Iterable[Hashable] | None
) -> tuple[Record, tuple[str, ...]]:
    """The record to fit, and notes on what was done to it."""
    if outputs not in (None, "gaussian", "labels"):
        raise MarkovError(f"outputs must be 'gaussian' or 'labels', not {outputs!r}.")
    if stated(paths, "weights") is not None:
        raise MarkovError("These paths have weights, which a hidden Markov model does not take.")
    several = as_paths(paths)
    if outputs is None:
        outputs = "gaussian" if labels is None and _are_measurements(join(several)[0]) else "labels"
    if outputs == "labels":
        coded = encode(several, stated(paths, "states", labels))
        if np.count_nonzero(coded.visits()) < 2:
            raise MarkovError("The paths show fewer than two labels, and so no hidden states.")
        many = len(coded.states) > _MOST_LABELS and isinstance(coded.states[0], Real)
        note = "The numbers were read as labels. For measurements, pass outputs='gaussian'."
        record = Record(coded.codes.astype(int), np.unique(coded.bounds), Categorical(coded.states))
        return record, (note,) * many
    samples, bounds = measurements(several)
    notes: list[str] = []
    law = Gaussian(*np.transpose([_tame(column, notes) for column in samples.T]))
    if law.distinct.max() <= 3:
        notes.append("The samples take so few values that outputs='labels' may suit them better.")
    return Record(samples, np.unique(bounds), law), tuple(notes)


def read_like(fitted: Record, paths: Paths, mend: bool = True) -> tuple[Record, np.ndarray]:
    """New paths for a model of the `fitted` record, and the bounds of all, even empty ones."""
    several, law = as_paths(paths), fitted.law
    if isinstance(law, Categorical):
        coded = encode(several)
        if unknown := [label for label in coded.states if label not in law.labels]:
            remedy = "Replace it with None to make it a gap."
            raise MarkovError(f"The model never puts out {name_some(unknown)}. {remedy}")
        samples, bounds = coded.restrict(law.labels)[:2]
        return Record(samples, np.unique(bounds), law), bounds
    samples, bounds = measurements(several)
    if (given := samples.shape[1]) != (needed := len(law.scale)):
        raise MarkovError(f"The model has {plural(needed, 'column')}, and these samples {given}.")
    for column, known in zip(samples.T, fitted.samples.T, strict=True) if mend else ():
        beyond = (column < np.nanmin(known)) | (column > np.nanmax(known))
        column[beyond & _strays(column)] = np.nan
    return Record(samples, np.unique(bounds), law), bounds


def as_paths(paths: Paths) -> list[Any]:
    """A list of paths. A 2-D table is one path, with a row for each sample."""
    tables = paths if isinstance(paths, list) and len(paths) else [paths]
    if getattr(tables[0], "ndim", 1) != 2:
        return split(paths)
    tables = [table if np.ma.isMaskedArray(table) else np.asarray(table) for table in tables]
    if len({table.shape[1:] for table in tables}) > 1:
        raise MarkovError("Every path needs the same number of columns.")
    return tables


def _are_measurements(samples: Any) -> bool:
    if getattr(samples, "ndim", 1) == 2:
        return True
    if not (isinstance(samples, np.ndarray) and samples.dtype != object):
        samples = [np.nan if is_gap(sample) else sample for sample in samples]
        if not all(isinstance(sample, Real | tuple) for sample in samples):
            return False
        if tuples := [sample for sample in samples if isinstance(sample, tuple)]:
            return any(isinstance(part, float) and part % 1 for row in tuples for part in row)
        samples = np.array(samples)
    if samples.dtype.kind != "f":
        return False
    # Whole-number labels become floats as soon as one of them is a gap.
    values = samples[np.isfinite(samples)]
    whole = len(values) < len(samples) and (values == values.round()).all()
    return not (whole and len(np.unique(values)) <= _MOST_LABELS)


def measurements(several: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """A fresh table of floats with NaN for each gap, and the bounds of the paths in it."""
    samples, bounds = join(
        [path.tolist() if np.ma.isMaskedArray(path) else path for path in several]
    )
    try:
        if not (isinstance(samples, np.ndarray) and samples.dtype.kind in "fiub"):
            cells = np.array(list(samples), object)
            samples = np.where(gaps_in(cells), np.nan, cells)
        table = np.array(samples, float, order="C").reshape(len(samples), -1)
    except (TypeError, ValueError) as error:
        raise MarkovError(f"Each sample needs as many numbers as the rest ({error}).") from None
    if (abs(table) > 1e100).any():
        raise MarkovError("A measurement is infinite, or over 1e100. Mark it as a gap with NaN.")
    return table, bounds


def _tame(column: np.ndarray, notes: list[str]) -> tuple[float, ...]:
    """Mend in place what would capture a state. Returns the column's fields of `Gaussian`."""
    if (stray := _strays(column)).any():
        notes.append(
            f"Took as gaps {plural(stray.sum(), 'lone value')} far from all the rest, such as "
            f"{column[stray][0]:.6g}."
        )
        column[stray] = np.nan
    present = column[~np.isnan(column)]
    values, repeats = np.unique(present, return_counts=True)
    if len(values) < 2:
        raise MarkovError(
            "A column of measurements never changes, so it shows no hidden state. Leave it out. "
            "(The rows of a 2-D table are samples. If each is a path, pass list(array).)"
        )
    rounding = max(np.quantile(np.diff(values), 0.25, method="lower"), 1e-12 * np.ptp(values))
    # A state that shrinks onto a value repeated by clipping, or by a stuck sensor, gains no end.
    around = np.pad(repeats, 1)
    if len(stuck := values[repeats > 5 + 3 * np.maximum(around[:-2], around[2:])]):
        changes = abs(np.diff(present[~np.isin(present, stuck)]))
        # The lower quartile of the changes is 0.45 deviations, so this is half the noise.
        noise = 1.1 * np.quantile(changes, 0.25) if len(changes) > 10 else 0
        if noise > rounding / 2:
            held = np.isin(column, stuck)
            column[held] += np.random.default_rng(0).normal(0, noise, held.sum())
            notes.append(
                f"{held.sum():,} samples are exactly {name_some(stuck.tolist(), 3)}, as if clipped "
                f"or stuck. They were spread by {noise:.2g}, so that no state shrinks onto them."
            )
    return present.mean(), present.std(), rounding, len(values)


def _strays(column: np.ndarray) -> np.ndarray:
    """Mask of the values that lie far beyond all the rest, neither last, nor form a level."""
    present, stray = column[~np.isnan(column)], np.zeros(len(column), bool)
    if len(present) < 20:
        return stray
    for side in (1, -1):
        values = side * present
        # The highest level that lasts three samples, or that 1% of the samples reach.
        lasting = np.minimum(np.minimum(values[:-2], values[2:]), values[1:-1]).max()
        low, high = np.quantile(values[:: 1 + len(values) // 5_000], [0.05, 0.99], method="lower")
        high = max(high, lasting)
        far = values[values > 2.5 * high - 1.5 * low]
        if len(far) and high > low and not (len(far) >= 10 and 0 < far.std() < high - low):
            stray |= side * column >= far.min()
    return stray
