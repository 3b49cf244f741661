"""Find the separator and the header of a text. States come again, and headings do not."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile

import numpy as np

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import plural, quote
from markov_tools.reading.cells import (
    ARROW,
    COMMENT,
    is_date,
    is_number,
    is_word,
    split_path,
    to_float,
)
from markov_tools.reading.options import STATE, Options

HEAD_ROWS = 1000  # the layout is worked out from this many rows
MAX_TITLE_ROWS = 100
NO_SEPARATOR = "\x1f"  # which text never holds
_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}
_MARKED_WORD = re.compile(r'^#!?(?: FIELDS)? ([^\s"]+)')


def lines_of(content: bytearray) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")


def split(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The line on which each row starts, and its cells."""
    if separator == " ":  # NumPy and PLUMED put the header in a comment, whose mark is no column.
        lines = (_MARKED_WORD.sub(r'"# \1"', " ".join(line.split())) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 1
    for row in reader:
        yield start, [cell.strip() for cell in row]
        start = reader.line_num + 1


def trimmed(row: list[str]) -> list[str]:
    return row[: next((i for i in range(len(row), 0, -1) if row[i - 1]), 0)]


def find_separator(content: bytearray, options: Options) -> str:
    """The separator that cuts the lines most evenly."""
    if options.separator is not None:
        if len(separator := _NAMED.get(options.separator, options.separator)) != 1:
            raise MarkovError(f"{option('separator')} is one character, or the word tab or space.")
        return separator
    lines = [line.strip(" \n") for line in islice(lines_of(content), HEAD_ROWS) if line.strip()]
    lines = [line for line in lines if not line.startswith("# ")] or lines
    evenness = {}
    # The comma loses a tie, since it may be a decimal comma.
    for separator in (mark for mark in "\t;|," if any(mark in line for line in lines)):
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
        first = next((i for i, row in enumerate(rows) if len(row) > 1), len(rows))
        widths = [len(row) for row in rows[first:] if len(row) > 1]
        even = len(widths) >= 0.8 * (len(rows) - first) and first <= 2 * len(widths)
        one_column = first > 0 and all(len(r) <= 2 and is_number(",".join(r)) for r in rows[first:])
        is_decimal = separator == "," and (options.decimal == "," or one_column)
        splits_paths = separator == options.split and options.state is None
        if widths and (even or options.wide is not None) and not (is_decimal or splits_paths):
            evenness[separator] = max(Counter(widths).values())
    if evenness:
        return max(evenness, key=evenness.__getitem__)
    # Tell columns set apart by spaces from labels such as 'slow walk' and 'stage 2'.
    rows = [line.split() for line in lines if not line.startswith("#")] or [[]]
    body = rows[len(rows) // 2 :]
    even = len(rows[-1]) > 1 and len(set(map(len, body))) == 1
    figures = len(rows) == 1 or all(is_number(cell) for row in body for cell in row)
    headed = len(rows[0]) == len(rows[-1]) and rows.count(rows[0]) == 1
    spaced = options.wide or (even and (figures or (headed and options.names_among(rows[0]))))
    paths = options.gives("split") or ARROW.search(" ".join(rows[-1]))
    return " " if spaced and not paths else NO_SEPARATOR


def find_header(
    rows: list[list[str]], content: bytearray, expected: bool, options: Options, notes: list[str]
) -> tuple[list[str], int]:
    """The headings, if any, and the rows above the data. A CSV file is `expected` to have some."""
    whole, rows = rows, list(map(trimmed, rows))
    filled = {i: sum(map(bool, r)) for i, r in enumerate(rows) if r and not COMMENT.match(r[0])}
    if not filled:
        return [], len(rows)
    if options.header is not False and (named := _named_header(rows, options)) is not None:
        top, has_header = named, True
    elif max(filled.values()) > 1:
        top, has_header = _top_of_table(rows, filled, options)
    else:
        lines = {i: rows[i][-1] for i in filled}
        top, has_header = _top_of_list(lines, content, expected, options, notes)
    if titles := [" ".join(row).strip() for row in rows[:top] if row]:
        notes.append(f"Skipped {plural(len(titles), 'line')} above the data: {quote(titles[0])}.")
    if not (has_header if options.header is None else options.header):
        return [], top
    skip = top + 1
    for row in takewhile(lambda row: row and COMMENT.match(row[0]), rows[skip:]):
        if len(row) == len(rows[top]) > 1 and not COMMENT.match(rows[top][0]):
            break  # a subject called "# 1"
        skip += 1
    if _is_units_row(rows[skip:]):
        notes.append(f"Skipped a row of units: {quote(' '.join(rows[skip]).strip())}.")
        skip += 1
    # R's write.table gives the names of the rows no heading.
    below = [row for row in rows[skip:] if row]
    unheaded = {len(row) - 1 for row in below} == {len(whole[top])}
    if unheaded and len({row[0] for row in below}) == len(below):
        return ["", *whole[top]], skip
    return whole[top], skip


def _recurs(rows: list[list[str]], top: int) -> bool:
    """Whether a word in this row comes again below it."""
    header, below = rows[top], rows[top + 1 :]
    like_header = len(header) > 1 or STATE.fullmatch("".join(header).lower())
    if like_header and 3 * below.count(header) <= len(below):  # as where files were joined
        below = [row for row in below if row != header]
    words = [(i, text) for i, text in enumerate(header) if is_word(text)]
    return any(row[i : i + 1] == [word] for i, word in words for row in below)


def _named_header(rows: list[list[str]], options: Options) -> int | None:
    """The row that has most of the columns that the user named, or else a state column."""
    width = Counter(len(row) for row in rows if row).most_common(1)[0][0]

    def score(top: int) -> tuple[int, bool]:
        is_full = len(rows[top]) >= width
        remark = not rows[top] or (COMMENT.match(rows[top][0]) and len(rows[top]) != width)
        possible = not remark and (is_full or options.column_names)
        return options.names_among(rows[top]) if possible else 0, is_full

    best = max(range(min(len(rows), MAX_TITLE_ROWS)), key=score)
    among_data = any(_recurs(rows, top) for top in range(best + 1) if len(rows[top]) >= width)
    return best if score(best)[0] and (options.column_names or not among_data) else None


def _top_of_table(
    rows: list[list[str]], filled: dict[int, int], options: Options
) -> tuple[int, bool]:
    """The first row that is no title, and whether it is a header."""
    usual = Counter(filled.values()).most_common(1)[0][0]
    for top in filled:
        words = set(filter(is_word, rows[top]))
        starts = sorted(next(filter(None, row)) for row in rows[top + 1 :] if row)
        is_matrix = len(set(starts)) > 1 and starts == sorted(rows[top][-len(starts) :])
        if is_matrix and (words or not rows[top][0]) and not options.wide:
            return top, True
        # In a wide table, a state may come again in any column.
        others = (row for row in rows[top:] if row != rows[top] and options.wide)
        if len(filled) == 1 or _recurs(rows, top) or any(map(words.intersection, others)):
            return top, False
        if not words or filled[top] + (not rows[top][0]) >= usual:  # The corner may be empty.
            break
    # Headings may be dates, or numbers that run steadily as the rows below do not.
    figures = [text for text in rows[top] if text and text not in words]
    if all(map(is_date, figures)):
        return top, len(figures) != 1
    steps = np.diff(list(map(to_float, figures)))
    steady = len(steps) > 0 and abs(np.sign(steps).mean()) == 1
    if not words and rows[top][0]:
        steady = len(steps) > 2 and set(steps) == {1}
    rising = [(np.diff(list(map(to_float, r[1:]))) > 0).all() for r in rows[top + 1 :][:20] if r]
    return top, bool(steady and 2 * sum(rising) <= len(rising)) or rows[top] == ["", "0"]


def _top_of_list(
    lines: dict[int, str], content: bytearray, expected: bool, options: Options, notes: list[str]
) -> tuple[int, bool]:
    """The same for one value a line. A word that leads and never comes again may be a heading."""
    mark = options.split if options.gives("split") else None
    seen = Counter(state.strip() for line in lines.values() for state in split_path(line, mark))

    def is_data(i: int) -> bool:
        again = f"\n{lines[i]}\n".encode()
        return seen[lines[i]] != 1 or not is_word(lines[i]) or content.count(again) > (i > 0)

    lead = next(filter(is_data, islice(lines, MAX_TITLE_ROWS)), min(lines))
    words = [i for i in lines if i < lead]
    if (
        words
        and options.header is not False
        and not any(is_word(lines[i]) for i in lines if i >= lead)
    ):
        return words[-1], True
    title = next((i for i in words if " " in lines[i] and i + 1 not in lines), -1)
    top = next(i for i in lines if i > title)
    if top < lead and options.header is None:
        notes.append(
            f"{quote(lines[top])} comes first and never again: read as a "
            f"{'heading' if expected else 'state'} ({option('header', not expected)} says not)."
        )
    return top, top < lead and expected


def _is_units_row(rows: list[list[str]]) -> bool:
    """Whether the first row has only words, used nowhere else, and mostly over figures."""
    units = {i: text for i, text in enumerate(rows[0]) if text} if len(rows) > 2 else {}
    if not units or not all(map(is_word, units.values())) or _recurs(rows, 0):
        return False
    columns = [{row[i] for row in rows[1:] if i < len(row)} - {""} for i in units]
    over_figures = sum(bool(column) and not any(map(is_word, column)) for column in columns)
    return max(map(len, rows)) > 1 and 2 * over_figures >= len(units)
