"""Work on whole columns. The index of a column holds the file and the line of each cell."""

import re
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import quote
from markov_tools.reading.cells import is_number, python_spelling, to_float


def place(index: pd.Index, row: int | np.integer) -> str:
    return "{} {}".format(*index[row])


def refuse(column: pd.Series, bad: ArrayLike, cause: str) -> None:
    """If any cell is marked, raise an error that says where the first one is."""
    if np.any(bad):
        row = np.argmax(bad)
        cell = "the empty cell" if pd.isna(column.iloc[row]) else quote(column.iloc[row])
        name = quote(column.name)
        raise MarkovError(f"{place(column.index, row)}: {cell} in column {name} {cause}")


def sample(column: pd.Series, size: int = 1000) -> list[str]:
    """The first cells that hold something, as text."""
    cells = pd.Series(column.array[:size]).dropna()
    return [str(cell).strip() for cell in cells]


def mostly(column: pd.Series, test: Callable[[str], object] = is_number) -> bool:
    cells = sample(column)[:20]
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def coded(codes: np.ndarray, values: Iterable, index: pd.Index, name: Hashable) -> pd.Series:
    """A categorical column of ``values[codes]``. Equal values merge; None and -1 are empty."""
    merged, distinct = pd.factorize(np.fromiter(values, object))
    categories = pd.Index(distinct, object, tupleize_cols=False)
    cells = pd.Categorical.from_codes(np.append(merged, -1).astype(np.int32)[codes], categories)
    return pd.Series(cells, index, name=name)


def each(column: pd.Series, function: Callable[[Any], object]) -> pd.Series:
    """Apply a function once to each value, however many cells hold it."""
    codes, values = pd.factorize(column)
    cells = values if values.dtype.kind in "mM" else np.asarray(values)
    return coded(codes, map(function, cells), column.index, column.name)


def combined(columns: list[pd.Series]) -> pd.Series:
    """One tuple a row from several categorical columns, and nothing where any of them is empty."""
    if len(columns) == 1:
        return columns[0]
    parts = pd.DataFrame(dict(enumerate(column.array for column in columns)))
    codes = parts.groupby(list(parts), observed=True, sort=False).ngroup().fillna(-1).astype(int)
    tuples = parts.loc[codes[codes >= 0].drop_duplicates().sort_values().index].to_numpy(object)
    name = ", ".join(str(column.name) for column in columns)
    return coded(codes.to_numpy(), map(tuple, tuples), columns[0].index, name)


def to_floats(column: pd.Series) -> np.ndarray:
    """What is no number becomes NaN."""
    with suppress(ValueError, TypeError):
        return column.astype(float).to_numpy()
    codes, values = pd.factorize(column)
    return np.append([to_float(value) for value in values], np.nan)[codes]


def to_numbers(column: pd.Series, remedy: str = "Mend the cell.") -> np.ndarray:
    numbers = to_floats(column)
    refuse(column, ~np.isfinite(numbers) & column.notna(), f"is not a finite number. {remedy}")
    return numbers


def with_points(column: pd.Series, decimal: str | None, semicolons: bool) -> pd.Series:
    """Write the numbers of a column with a decimal point, so that no later stage meets a comma."""
    if column.dtype.kind != "O" or not any(map(is_number, sample(column, 100))):
        return column
    texts = list(map(str, column.dropna().unique()))
    commas = "," in "".join(texts)
    if not commas and (decimal == "." or not (decimal or semicolons)):
        return column
    fits = ([mark for mark in ".," if python_spelling(text, mark)] for text in texts)
    mark = decimal or next((marks[0] for marks in fits if len(marks) == 1), None)
    if mark is None:  # Each mark is before three digits. With semicolons, a comma is decimal.
        marked = [text for text in texts if is_number(text) and re.search("[.,]", text)]
        clear = semicolons and ("." not in "".join(marked) if commas else marked == texts)
        remedy = f"Name the decimal mark with {option('decimal', '.')} or {option('decimal', ',')}"
        cause = f"may have a decimal mark or a thousands mark. {remedy}"
        refuse(column, column.isin(marked) & (not clear), cause)
        mark = "," if commas else "."
    spelled = {text: python_spelling(text, mark) for text in texts}
    stray = [text for text, number in spelled.items() if not number and is_number(text)]
    refuse(column, column.isin(stray), f"lacks the decimal mark of the others, {quote(mark)}.")
    return each(column, lambda cell: spelled[str(cell)] or cell)
