"""Columns of measurements: as numbers, or cut into bins that are named by their ranges."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import listing, quote
from markov_tools.inference.binning import discretize
from markov_tools.reading.columns import combined, each, to_floats, to_numbers
from markov_tools.reading.labels import MOST_UNQUESTIONED, ask_about_codes
from markov_tools.reading.options import Options, as_list


class Axis(NamedTuple):
    """A binned column. The bin `first` starts at ``edges[0]``, and the others follow in a ring."""

    name: str
    edges: np.ndarray
    period: float | None
    first: int = 0


def looks_measured(column: pd.Series) -> bool:
    """Whether the values are numbers, and too many or too fine to be labels."""
    numbers = pd.Series(to_floats(column)).dropna()
    measured = (numbers % 1).any() or numbers.nunique() > MOST_UNQUESTIONED
    return bool(measured and 2 * len(numbers) > column.count())


def to_measurements(column: pd.Series, options: Options) -> pd.Series:
    numbers = to_numbers(column, f"Mend the cell, or declare it with {option('missing')}.")
    ask_about_codes(column, numbers[column.notna()], options)
    return pd.Series(numbers, column.index, name=column.name)


def to_points(columns: list[pd.Series]) -> tuple[np.ndarray, np.ndarray]:
    """A code for each row, and the numbers, or rows of them, that the codes stand for."""
    points, codes = np.column_stack(columns), np.zeros(len(columns[0]), np.int64)
    for numbers in points.T:  # Equal rows share a code, so that a row given twice is known.
        codes = pd.factorize(codes * len(codes) + pd.factorize(numbers, use_na_sentinel=False)[0])[
            0
        ]
    distinct = np.empty((codes.max() + 1, len(columns)))
    distinct[codes] = points
    codes[np.isnan(points).all(axis=1)] = -1
    return codes, distinct if len(columns) > 1 else distinct[:, 0]


def to_bins(
    columns: list[pd.Series], options: Options, notes: list[str]
) -> tuple[pd.Series, tuple[Axis, ...], dict[Any, str]]:
    """One column of bin labels, its axes, and the range of values that each label stands for."""
    periods = _per_column(options.period, len(columns), "period")
    counts = _per_column(options.bins, len(columns), "bins")
    binned, axes, spans = [], [], []
    for column, count, period in zip(columns, counts, periods, strict=True):
        bins = discretize(column.to_numpy(), _bins(count, period, options), period or None)
        binned.append(each(pd.Series(np.asarray(bins), column.index, name=column.name), int))
        axis, n = Axis(str(column.name), bins.edges, period or None), len(bins.edges) - 1
        cuts = listing((edge for edge in _spell(axis.edges) if "inf" not in edge), 13)
        notes.append(f"Cut column {quote(column.name)} into {n} bins, numbered from 0, at {cuts}.")
        # Angles given from -180 to 180 keep the labels of `discretize`, but are shown that way.
        if count and column.min() < 0 and column.abs().max() <= 0.501 * period:
            axis = axis._replace(edges=axis.edges - n // 2 * period / n, first=n - n // 2)
        axes.append(axis)
        spans.append(np.roll([_span(*ends) for ends in pairwise(_spell(axis.edges))], axis.first))
    states = combined(binned)
    ranges = {
        state: ", ".join(str(span[k]) for span, k in zip(spans, as_list(state), strict=True))
        for state in states.cat.categories
    }
    return states, tuple(axes), ranges


def _numbers(value: object, name: str) -> list[float]:
    try:
        return [float(part) for item in as_list(value) for part in str(item or 0).split(",")]
    except ValueError:
        raise MarkovError(f"{option(name)} takes numbers, not {value!r}.") from None


def _per_column(value: object, columns: int, name: str) -> list[float]:
    numbers = _numbers(value, name) or [0]
    if len(numbers) not in (1, columns):
        raise MarkovError(
            f"{option(name)} takes one number, or one for each state column, not {len(numbers)}."
            + (f" To say where to cut, use {option('edges')}." if name == "bins" else "")
        )
    return numbers * (columns // len(numbers))


def _bins(count: float, period: float, options: Options) -> int | np.ndarray:
    if options.edges is not None:
        cuts = np.unique(_numbers(options.edges, "edges"))
        if not np.isfinite(cuts).all():
            raise MarkovError(f"{option('edges')} takes finite numbers: where to cut.")
        return np.r_[cuts, cuts[0] + period] if period else np.r_[-np.inf, cuts, np.inf]
    if not (2 <= count <= 100_000 and count.is_integer()):
        raise MarkovError(f"{option('bins')} must be a whole number from 2 to 100,000.")
    return int(count)


def _span(low: str, high: str) -> str:
    if low == "-inf":
        return f"below {high}"
    return f"{low} or more" if high == "inf" else f"{low} to {high}"


def _spell(edges: np.ndarray) -> list[str]:
    """The edges with as few digits as tell them apart."""
    finite = edges[np.isfinite(edges)]
    finest = np.diff(finite).min() if len(finite) > 1 else 0
    if not finest:
        return [f"{edge:g}" for edge in edges]
    decimals = 2 - int(np.floor(np.log10(finest)))
    return [f"{round(float(edge), decimals) + 0.0:.12g}" for edge in edges]
