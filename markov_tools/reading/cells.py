"""What the text in one cell looks like: a number, a date, a word, or a whole path."""

import re
import unicodedata
from collections.abc import Sequence

from markov_tools.core.labels import is_gap

MISSING_WORDS = {"na", "nan", "n/a", "#n/a", "<na>", "null"}
COMMENT = re.compile(r"#[\s!]|[#@]$|@TYPE|//|```|sep=")
TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.IGNORECASE)
ARROW = re.compile(r"\s*(?:[-=]*>+|\N{RIGHTWARDS ARROW})\s*")

# Numbers as people write them, by decimal mark: 1234.5, 1,234.5, 1.234,5 and 1 234,5.
_NUMBER = {
    ".": re.compile(r"[+-]?(([1-9]\d{0,2}([, ']\d{3})+|\d+)(\.\d*)?|\.\d+)([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(([1-9]\d{0,2}([. ']\d{3})+|\d+)(,\d*)?|,\d+)([eE][+-]?\d+)?"),
}
_RESPELL = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_CODE = re.compile(r"[+-]?0\d.*|\d+[eE]\d+|.*\d[ ',]\d.*")  # 007, 2E1 and "1 200" are names
# Only for telling dates from headings and labels. Reading them is left to pandas.
_DATE = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{4}[-/]\d\d?|\d\d?/\d{4}|\d{4}[- ]?q[1-4]|\d+ days?"
    r"|([a-z]+,? )?(\d\d?\W*)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\W\d]*\d\d",
    re.IGNORECASE,
)


class PathCell(tuple):
    """A cell that holds a list of states, as a line of a file or a list in JSON does."""


def python_spelling(text: str, decimal: str = ".") -> str | None:
    """Respell a number as Python writes it, or give None if it is no number."""
    if not (text := text.strip()).isascii():
        text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    return text.translate(_RESPELL[decimal]) if _NUMBER[decimal].fullmatch(text) else None


def to_float(cell: object) -> float:
    return float(python_spelling(str(cell)) or "nan")


def is_number(text: str) -> bool:
    return bool(python_spelling(text, ".") or python_spelling(text, ","))


def as_number(label: str) -> int | float | None:
    """The number that a label spells, if any. Whole numbers are exact, however long."""
    spelled = None if label[:1].isalpha() else python_spelling(label)
    if spelled is None or len(spelled) > 100 or _CODE.fullmatch(label):
        return None
    if whole := re.fullmatch(r"([+-]?\d+)\.?0*", spelled):
        return int(whole[1])
    number = float(spelled)
    return int(number) if number.is_integer() else number


def canonical(label: object) -> str:
    """One spelling for labels that are the same: 1 and 1.0, or é in its two Unicode forms."""
    label = label.decode(errors="backslashreplace") if isinstance(label, bytes) else label
    text = unicodedata.normalize("NFC", " ".join(str(label).strip("\0\u200b\ufeff").split()))
    number = as_number(text)
    return text if number is None else str(number)


def date_and_time(text: str) -> tuple[str, str]:
    """Cut a timestamp into its date and its time of day; either may be empty."""
    if (colon := text.find(":")) < 0:
        return text, ""
    cut = max(text.rfind(" ", 0, colon), text.rfind("T", 0, colon), text.rfind("_", 0, colon))
    return text[: max(cut, 0)], text[cut + 1 :]


def is_date(text: str) -> bool:
    """Whether the text looks like a date, a time of day, or both."""
    date, time = date_and_time(text)
    timed = re.match(r"\d+:\d\d", time)
    return bool(_DATE.fullmatch(date.rstrip(", ")) and (timed or not time) if date else timed)


def is_time_of_day(text: str) -> bool:
    return bool(re.match(r"\d+:\d\d", text))


def is_word(text: str) -> bool:
    return bool(text) and not (is_number(text) or is_date(text) or text.lower() in MISSING_WORDS)


def split_path(cell: object, mark: str | None) -> Sequence[str]:
    """The states in a cell that holds a whole path. With no mark, arrows separate them."""
    if isinstance(cell, PathCell):
        return cell
    cell = "" if is_gap(cell) else str(cell).strip()
    if mark is None:
        return ARROW.split(cell)
    if mark in ("letters", ""):
        return list(cell)
    return cell.split(None if mark in ("space", " ") else mark)
