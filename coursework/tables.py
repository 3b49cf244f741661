"""CSV files that pass through a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from coursework.storage import write_text
from markov_tools import MarkovError
from markov_tools.reading.table import read_cells

FORMULA = r"\s*[=+\-@]"
AGAIN = " (again)"


def heading_of(text: str) -> str:
    """Make "Student ID", "student_id" and "StudentID" one heading."""
    return re.sub(r"[\W_]", "", text.casefold())


def read_table(
    file: Path, needed: Sequence[str], others: Sequence[str] = ()
) -> list[tuple[int, dict[str, str]]]:
    """Return (line number, row) for the rows under a header that has one of the `needed` headings.

    The `others` help to find the header. A heading that is repeated gets AGAIN added to it.
    """
    names, table = read_cells(file, [*needed, *others])
    header: list[str] = []
    for name in names:
        while name and heading_of(name) in map(heading_of, header):
            name += AGAIN
        header.append(name)
    if not set(needed) & set(map(heading_of, header)):
        raise MarkovError(f'{file} needs a header row with a column "{needed[0]}".')
    rows = []
    for number, cells in table.items():
        pairs = list(zip(header, cells, strict=True))
        if stray := [cell for name, cell in pairs if cell and not name]:
            raise MarkovError(
                f'{file}, line {number}: "{stray[0]}" is in a column with no heading. '
                "Name the column, or put quotes round a value that holds the separator."
            )
        rows.append((number, {name: _unquote(cell) for name, cell in pairs if name}))
    return rows


def refuse_repeats(file: Path, row: Mapping[str, str], used: Iterable[str]) -> None:
    for name in used:
        if heading_of(name + AGAIN) in map(heading_of, row):
            raise MarkovError(f'{file} has two columns called "{name}".')


def read_number(text: str, most: float | None, where: str) -> float | None:
    """A number as people type it, from 0 to `most` if that is given. None for an empty cell."""
    if not text:
        return None
    plain = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-").replace(",", ".")
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([Ee][+-]\d\d)?", plain):
        raise MarkovError(f'{where}: "{text}" is not a number such as 7.5 or -10.')
    number = float(plain)
    if most is not None and not 0 <= number <= most:
        raise MarkovError(f"{where}: {text} is not between 0 and {most:g}.")
    return number


def write_table(file: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Write numbers as numbers, and text so that no spreadsheet takes it for a formula."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(_quote, columns))
    writer.writerows([_quote(row.get(column)) for column in columns] for row in rows)
    # Excel reads a CSV as UTF-8 only if it begins with a byte-order mark.
    write_text(file, "\ufeff" + buffer.getvalue())


def _quote(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.12g}"
    return f"'{value}" if isinstance(value, str) and re.match(FORMULA, value) else value


def _unquote(cell: str) -> str:
    return re.sub(f"^'(?={FORMULA})", "", unicodedata.normalize("NFC", cell))
