"""From measurements to states."""

from typing import Any

import numpy as np

from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.core.labels import gaps_in

MOST_BINS = 1_000_000


class Binned(np.ndarray):
    """A path of bin labels that also has the bins' ``.edges`` and ``.centres``."""

    edges: Any
    centres: Any

    def __array_finalize__(self, source: Any) -> None:
        self.__dict__.update(getattr(source, "__dict__", {}))  # A slice has the same bins.

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)  # A sum has no bins.

    def __reduce__(self) -> tuple[Any, ...]:
        return _with_bins, (np.asarray(self), self.edges, self.centres)


class BinnedPaths(list[Binned]):
    """Several paths of bin labels, with the ``.edges`` and ``.centres`` that they share."""

    edges: Any
    centres: Any


def discretize(values: Any, bins: Any, period: Any = None) -> Any:
    """Replace each measurement by the label of its bin.

    Parameters
    ----------
    values
        A 1-D series of numbers; a 2-D array or DataFrame with a column for each coordinate; or a
        list of such paths, which then share one set of bins. NaN and None are gaps.
    bins
        The number of equal bins between the smallest and the largest value, or the rising edges.
        A bin holds its left edge, and the last holds both. With several columns, one number for
        all, or a list with a number or edges for each.
    period
        For angles, such as 360. Values are wrapped, and equal bins span 0 to `period`, here and in
        `read_paths`; give edges to start elsewhere. With several columns, one period for all, or
        a list that has None for a column that is no angle.

    Returns
    -------
    Binned or BinnedPaths
        An array of labels 0, 1, ..., or a list of them for several paths, ready for `estimate`.
        Bin ``k`` spans ``.edges[k]`` to ``.edges[k + 1]``, with its middle at ``.centres[k]``.
        With gaps, the array holds floats and NaN. With several columns a label is a tuple, a gap
        is None, and ``.edges`` and ``.centres`` have an array for each column.

    Raises
    ------
    MarkovError
        If a value is infinite or lies beyond the given edges, or there are over a million bins.

    See Also
    --------
    estimate, implied_timescales, estimate_hidden

    Examples
    --------
    >>> path = mt.discretize([0.0, 0.2, 2.9, 1.4, 3.0], 3)
    >>> path.tolist(), path.centres
    ([0, 0, 2, 1, 2], array([0.5, 1.5, 2.5]))
    >>> mt.discretize([(0.0, 10), (1.0, -10)], [2, 4], period=[None, 360]).tolist()
    [(0, 0), (1, 3)]
    """
    several = isinstance(values, list) and any(_is_path(first) for first in values[:1])
    tables = [_as_table(path) for path in (values if several else [values])]
    if len(widths := {table.shape[1] for table in tables if len(table)}) != 1:
        raise MarkovError("The paths must hold some measurements, in the same number of columns.")
    (width,) = widths
    columns = np.concatenate([table.reshape(-1, width) for table in tables]).T
    settings = _one_each(bins, width, "bins"), _one_each(period, width, "period")
    numbers, edges = zip(*map(_bin_column, columns, *settings), strict=True)
    centres = tuple((each[:-1] + each[1:]) / 2 for each in edges)
    gaps = np.isnan(columns).any(axis=0)
    if width == 1:
        labels, shared = (
            np.where(gaps, np.nan, numbers[0]) if gaps.any() else numbers[0],
            (edges[0], centres[0]),
        )
    else:
        cells = zip(*(each.tolist() for each in numbers), strict=True)
        labels, shared = np.fromiter(cells, object, len(gaps)), (edges, centres)
        labels[gaps] = None
    if not several:
        return _with_bins(labels, *shared)
    ends = np.cumsum([len(table) for table in tables])
    paths = BinnedPaths(_with_bins(path, *shared) for path in np.split(labels, ends[:-1]))
    paths.edges, paths.centres = shared
    return paths


def _with_bins(labels: np.ndarray, edges: Any, centres: Any) -> Binned:
    path = labels.view(Binned)
    path.edges, path.centres = edges, centres
    return path


def _is_path(value: Any) -> bool:
    return isinstance(value, list) or getattr(value, "ndim", 0) > 0


def _as_table(path: Any) -> np.ndarray:
    try:
        table = np.ma.filled(path.astype(float), np.nan) if np.ma.isMA(path) else np.asarray(path)
        if table.dtype == object:
            table = np.where(gaps_in(table), np.nan, table)
        if table.dtype.kind in "cmM" or table.ndim not in (1, 2):
            raise TypeError(f"got {table.dtype} of shape {table.shape}")
        return (table if table.ndim == 2 else table[:, None]).astype(float, copy=False)
    except (TypeError, ValueError) as error:
        raise MarkovError(
            f"discretize needs real numbers, in one series or in columns ({error})."
        ) from None


def _one_each(setting: Any, width: int, name: str) -> list[Any]:
    if not (_is_path(setting) or isinstance(setting, tuple | range)):
        return [setting] * width
    if len(setting) == width:
        return list(setting)
    if width == 1 and name == "bins":
        return [setting]
    raise MarkovError(f"{name} has {len(setting)} entries, but there are {width} columns.")


def _bin_column(column: np.ndarray, bins: Any, period: Any) -> tuple[np.ndarray, np.ndarray]:
    present = column[~np.isnan(column)]
    if not len(present) or np.isinf(present).any():
        raise MarkovError("A column has no measurements, or infinite ones. Mark gaps with NaN.")
    if period is not None and not (
        isinstance(period, int | float | np.number) and 0 < period < np.inf
    ):
        raise MarkovError(f"period must be a positive number, such as 360, not {period!r}.")
    if np.ndim(bins):
        edges = _as_table(bins).flatten()
    elif (bins := whole_number(bins, "bins", 1)) > MOST_BINS:
        raise MarkovError(f"{bins:,} bins are more than the limit of {MOST_BINS:,}.")
    else:
        edges = np.histogram_bin_edges(present, bins, (0, float(period)) if period else None)
    if len(edges) < 2 or not (edges[1:] > edges[:-1]).all():
        raise MarkovError(f"bins must be a number, or at least two rising edges, not {bins!r}.")
    if period is not None:
        if not np.isclose(edges[-1] - edges[0], period):
            raise MarkovError(f"The edges must span exactly one period, {period}.")
        column = edges[0] + (column - edges[0]) % period
    elif present.min() < edges[0] or present.max() > edges[-1]:
        raise MarkovError(
            f"The values run from {present.min():g} to {present.max():g}, beyond the edges "
            f"{edges[0]:g} to {edges[-1]:g}. Widen them, to -inf and inf if need be."
        )
    return edges[1:-1].searchsorted(column, side="right"), edges
