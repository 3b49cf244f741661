"""The table in a source, as a DataFrame without the titles, comments and totals around it."""

import csv
import io
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import listing, plural
from markov_tools.reading import capacity, layout
from markov_tools.reading.cells import COMMENT, TOTAL, PathCell, is_word
from markov_tools.reading.columns import each, refuse
from markov_tools.reading.options import Options, name_key
from markov_tools.reading.sources import WORKBOOKS, kind_of, open_file

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+([eE][+-]\d+)?)?")


class Sheet(NamedTuple):
    """A column with no heading is called by its number, and a repeated heading gets its number."""

    name: str
    cells: pd.DataFrame
    has_header: bool
    separator: str | None = None
    joins: tuple[np.intp, ...] = ()  # the rows, now empty, that repeated the header


def read_table(source: Path | pd.DataFrame, options: Options, notes: list[str]) -> Sheet:
    if not isinstance(source, Path):
        return _from_frame("The DataFrame", pd.DataFrame(source), True, options)
    opened = open_file(source, options, notes)
    if isinstance(opened, bytearray):
        return _from_text(source, opened, options, notes)
    return _from_frame(str(source), opened, opened.columns.dtype.kind != "i", options)


def _labelled(
    frame: pd.DataFrame, headings: list[str], source: str, lines: Iterable[int]
) -> pd.DataFrame:
    """Name the columns, and give each row its place."""
    capacity.check_samples(len(frame), source)
    headings = headings + [""] * (frame.shape[1] - len(headings))
    names = [heading or str(k) for k, heading in enumerate(headings, 1)]
    times, given = Counter(names), Counter(headings)
    frame.columns = [
        name if times[name] == 1 or (heading and given[name] == 1) else f"{heading} #{k}".strip()
        for k, (name, heading) in enumerate(zip(names, headings, strict=True), 1)
    ]
    codes = [np.zeros(len(frame), np.int8), np.arange(len(frame), dtype=np.int32)]
    frame.index = pd.MultiIndex([[source], lines], codes, verify_integrity=False)
    return frame


def _from_frame(name: str, frame: pd.DataFrame, has_header: bool, options: Options) -> Sheet:
    """An index is a column like the others, unless it only numbers the rows."""
    if frame.empty:
        raise MarkovError(f"{name} holds no data.")
    numbered = frame.index.dtype.kind in "iu" and frame.index.name is None
    if not isinstance(frame.index, pd.RangeIndex):  # It may hold the labels of a matrix.
        numbered = numbered and set(frame.index[: layout.HEAD_ROWS]) != set(frame.columns)
    repeated = set(frame.index.names) <= set(frame.columns)
    frame = frame.reset_index(drop=numbered or repeated, allow_duplicates=True)
    for k, (_, column) in enumerate(list(frame.items())):
        if isinstance(column.dtype, pd.DatetimeTZDtype):
            frame.isetitem(k, column.dt.tz_convert(options.zone or "UTC").dt.tz_localize(None))
        elif not all(map(pd.api.types.is_hashable, column.iloc[: layout.HEAD_ROWS])):
            frame.isetitem(k, column.map(_as_cell, na_action="ignore"))
    headings = [str(heading).strip() for heading in frame.columns] if has_header else []
    return Sheet(name, _labelled(frame, headings, f"{name}, row", range(len(frame))), has_header)


def _as_cell(value: object) -> object:
    return PathCell(value) if isinstance(value, list | np.ndarray) else str(value)


@contextmanager
def _long_cells() -> Iterator[None]:
    """Lift the csv module's limit on a cell for a while: a whole path may stand in one."""
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def _all_rows(file: Path, content: bytearray, separator: str, skip: int) -> dict[int, list[str]]:
    # An extra empty line comes back as a row of its own, unless a quote is still open.
    *rows, (line, rest) = layout.split(chain(layout.lines_of(content), [""]), separator)
    if rest:
        raise MarkovError(f"{file}, line {line} has an unclosed quote.")
    return {line: layout.trimmed(row) for line, row in rows[skip:] if any(row)}


@_long_cells()
def _from_text(file: Path, content: bytearray, options: Options, notes: list[str]) -> Sheet:
    is_book = kind_of(file) in WORKBOOKS
    source = f"{file}, {'row' if is_book else 'line'}"
    separator = "\t" if is_book else layout.find_separator(content, options)
    head = dict(islice(layout.split(layout.lines_of(content), separator), layout.HEAD_ROWS))
    expected = is_book or kind_of(file) in (".csv", ".tsv")
    headings, skip = layout.find_header(list(head.values()), content, expected, options, notes)
    body = [row for row in map(layout.trimmed, list(head.values())[skip:]) if row]
    body = [row for row in body if not COMMENT.match(row[0])] or body
    one_line = len(body) == 1 < len(body[0]) and not (headings or options.gives("state", "split"))
    if not body or (one_line and name_key(body[0][0]) in ("from", "state")):
        raise MarkovError(f"{file} {'has a header but' if body or headings else 'holds'} no data.")
    if not headings and (options.whole_rows or (one_line and options.wide is None)):
        rows = _all_rows(file, content, separator, skip)
        cells = [
            row[0] if row[0].startswith(("# ", "```")) else PathCell(row) for row in rows.values()
        ]
        frame = _labelled(pd.DataFrame({0: cells}), [], source, list(rows))
        return Sheet(str(file), _without_remarks(frame, notes), False, separator)

    width, start = len(headings) or max(map(len, body)), list(head)[skip]
    points = separator != ";" and not options.decimal
    as_text = [c for c in range(width) if not (points and _are_plain_numbers(body, c))]
    try:  # A spare column catches rows that have a separator too many.
        frame = _parse(content, separator, start, max(map(len, head.values())) + 1, as_text)
    except pd.errors.ParserError as error:
        raise MarkovError(
            f"{file}: a row has too many cells or an unclosed quote (counting from line {start}: "
            f"{str(error).split('C error:')[-1].strip()}). Mend it, or give {option('separator')}."
        ) from error
    frame = _labelled(frame, headings, source, range(start, start + len(frame)))
    frame = _without_remarks(frame, notes)
    named = list(filter(is_word, frame.columns.intersection(headings)))
    alike = np.flatnonzero(frame[named[0]].isin(named[:1])) if named else ()
    if joins := tuple(k for k in alike if [str(x).strip() for x in frame.iloc[k][named]] == named):
        notes.append(f"Skipped {plural(len(joins), 'repeat')} of the header.")
        frame = frame.mask(np.isin(np.indices(frame.shape)[0], joins))
    remedy = f"Put quotes around a value that holds the separator, or give {option('separator')}."
    for _, spare in frame.iloc[:, width:].items():
        refuse(spare, spare.notna(), f"gives the row more cells than the table has. {remedy}")
    return Sheet(str(file), frame.iloc[:, :width], bool(headings), separator, joins)


def _are_plain_numbers(rows: list[list[str]], column: int) -> bool:
    """Whether pandas may read a column as numbers. As names, 007 is not 7, nor 1.10 1.1."""
    texts = [row[column] for row in rows if column < len(row) and row[column]]
    if len(set(texts)) <= 100 or not all(map(_PLAIN_NUMBER.fullmatch, texts)):
        return False
    numbers = np.array(texts, float)
    measured = re.search(r"\.\d{3}", " ".join(texts)) and len(set(numbers)) == len(set(texts))
    return bool(measured or (np.diff(numbers) > 0).all())


class _Draining(io.RawIOBase):
    """A stream that frees its bytes as they are read, to make room for the table."""

    def __init__(self, content: bytearray) -> None:
        self.content = content

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = min(len(buffer), len(self.content))
        buffer[:size], self.content[:size] = self.content[:size], b""
        return size


def _parse(
    content: bytearray, mark: str, start: int, width: int, as_text: list[int]
) -> pd.DataFrame:
    text = io.TextIOWrapper(io.BufferedReader(_Draining(content)), "utf-8")
    for _ in range(start - 1):
        text.readline()
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            text,
            sep=r"\s+" if mark == " " else mark,
            names=range(width),
            dtype=dict.fromkeys(as_text, object),  # "category" would turn 007 into 7
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    # In a long table, a column whose values repeat becomes categorical, which is far quicker.
    if len(frame) < 1000 * width:
        return frame
    repeating = {c for c in as_text if frame[c].iloc[:1000].nunique(dropna=False) < 990}
    columns = {c: each(frame[c], str.strip) if c in repeating else frame[c] for c in frame}
    return pd.DataFrame(columns, copy=False)


def _without_remarks(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop comments and closing totals."""
    first = frame.iloc[:, 0]
    ending = np.flatnonzero(first.iloc[-1000:].notna())[-3:] + max(len(first) - 1000, 0)
    alone = frame.iloc[:, 1:2].isna().to_numpy().all(axis=1) & (first.dtype.kind == "O")
    alone[alone] = frame.iloc[alone, 2:].isna().to_numpy().all(axis=1)
    cells = [x for x in (*first[alone].unique(), *first.iloc[ending]) if isinstance(x, str)]
    remarks = {x for x in cells if COMMENT.match(x)}
    remarks |= {x for x in first.iloc[ending[~alone[ending]]] if TOTAL.fullmatch(str(x).strip())}
    rows = np.flatnonzero(first.isin(remarks)) if remarks else ending[:0]
    once = ~first.iloc[rows].duplicated(keep=False).to_numpy()  # What comes again may be data.
    if len(rows := rows[once | (alone[rows] & (frame.shape[1] > 2))]):
        lines, texts = listing(frame.index[rows].get_level_values(1)), listing(first.iloc[rows], 3)
        notes.append(f"Skipped comments or totals, at line {lines}: {texts}.")
        frame = frame.iloc[np.delete(np.arange(len(frame)), rows)]
    return frame


@_long_cells()
def read_cells(
    file: str | os.PathLike[str], headings: Iterable[str] = ()
) -> tuple[list[str], dict[int, list[str]]]:
    """The header of a table, and its rows as stripped text, by the line on which each starts.

    The header is the row with most of the `headings`, whatever their case and punctuation.
    """
    options = Options(state=list(headings), header=True)
    if not isinstance(content := open_file(Path(file), options, []), bytearray):
        raise MarkovError(f"{file} is neither text nor a workbook.")
    separator = layout.find_separator(content, options)
    rows = _all_rows(Path(file), content, separator, 0)
    header, skip = layout.find_header(list(rows.values()), content, True, options, [])
    rows = {line: row for line, row in list(rows.items())[skip:] if row != layout.trimmed(header)}
    width = max(map(len, [header, *rows.values()]))
    header, *cells = (row + [""] * (width - len(row)) for row in (header, *rows.values()))
    return header, dict(zip(rows, cells, strict=True))
