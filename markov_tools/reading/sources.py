"""Open a file of any kind: as text with a layout still to be found, or as a DataFrame."""

import gzip
import io
import json
import re
import warnings
import zipfile
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import listing, plural, quote, shorten
from markov_tools.reading import capacity
from markov_tools.reading.cells import PathCell
from markov_tools.reading.options import Options, name_key

_UNREAD = re.compile(r"\.(xlsb?|ods|jsonl|npz|parquet|feather|dta|sav|mat|h5|zip|bz2|xz)")
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}  # likeliest first
WORKBOOKS = (".xlsx", ".xlsm")


def kind_of(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def open_file(file: Path, options: Options, notes: list[str]) -> bytearray | pd.DataFrame:
    """Text comes as UTF-8, and a workbook as text with tabs. An unknown kind is taken for text."""
    if _UNREAD.fullmatch(kind := kind_of(file)):
        raise MarkovError(
            f"{file}: {kind} files cannot be read. Save it as CSV, xlsx or .npy, or open it "
            "with pandas and give the DataFrame to read_paths."
        )
    if not file.is_file():
        raise MarkovError(f"{file} is a folder or a device. Name files, as in {file / '*.csv'}")
    try:
        capacity.check_bytes(file.stat().st_size, file)
        if kind in WORKBOOKS:
            cells = _from_workbook(file, options, notes)
            return bytearray(cells.to_csv(sep="\t", header=False, index=False), "utf-8")
        if file.suffix.lower() == ".npy":  # Mapped, so that too long an array is refused unread.
            return _from_array(file, np.load(file, mmap_mode="r"), options)
        if kind == ".npy":
            return _from_array(file, np.load(io.BytesIO(_unpacked(file))), options)
        text = _decoded(_unpacked(file), file, options.encoding, notes)
        return _from_json(file, text, options) if kind == ".json" else bytearray(text, "utf-8")
    except (MarkovError, MemoryError):
        raise
    except Exception as error:  # gzip, zip, XML, JSON and .npy parsers have errors of their own
        cause = getattr(error, "strerror", None) or shorten(error, 200)
        raise MarkovError(f"{file} cannot be read: {cause}.") from error


def _unpacked(file: Path) -> bytes:
    if file.suffix.lower() != ".gz":
        return file.read_bytes()
    with gzip.open(file) as stream:
        capacity.check_bytes(stream.seek(capacity.MAX_FILE_BYTES + 1), file)
        stream.seek(0)
        return stream.read()


def _decoded(content: bytes, file: Path, encoding: str | None, notes: list[str]) -> str:
    if encoding is None and not content.isascii():
        from charset_normalizer import from_bytes

        fits = from_bytes(content, cp_isolation=list(_ENCODINGS), threshold=float("inf"))
        encoding = min((fit.encoding for fit in fits), key=list(_ENCODINGS).index, default="utf_8")
        if encoding != "utf_8":
            notes.append(f"Read as {_ENCODINGS[encoding]}. {option('encoding')} names another.")
    try:
        text = content.decode(encoding or "ascii").replace("\ufeff", "").rstrip("\0\x1a")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise MarkovError(
            f"{file}, line {line} is not {error.encoding} text. Save the file as UTF-8, or name "
            f"the right {option('encoding')}."
        ) from None
    if "\0" in text or "\u0a00" in text:  # The second is a newline with its two bytes swapped.
        raise MarkovError(
            f"{file} holds NUL or swapped bytes, so it is not plain text. Save it as UTF-8, or "
            f"name its encoding, such as {option('encoding', 'utf-16-be')} or utf-16-le."
        )
    # Python's csv module, used carelessly on Windows, ends lines with two returns.
    return re.sub(r"\r(\r?\n)?", "\n", text) if "\r" in text else text


def _from_array(file: Path, array: np.ndarray, options: Options) -> pd.DataFrame:
    if array.ndim not in (1, 2) or array.dtype.kind == "c":
        raise MarkovError(
            f"{file} holds an array of {array.dtype} and shape {array.shape}. A path is a 1-D "
            "array of labels or real numbers, and a table is a 2-D one."
        )
    capacity.check_samples(array.size, str(file))
    array = np.array(array.squeeze(), array.dtype.newbyteorder("="), ndmin=1)
    if array.ndim == 2 and options.whole_rows:
        return pd.DataFrame({0: map(PathCell, array.tolist())})
    return pd.DataFrame(array)


def _from_json(file: Path, text: str, options: Options) -> pd.DataFrame:
    data = json.loads(text, parse_constant=lambda word: None if word == "NaN" else word)
    if isinstance(data, dict):
        columns = {key: value for key, value in data.items() if isinstance(value, list)}
        if len(set(map(len, columns.values()))) == 1:
            return pd.DataFrame(columns, dtype=object)
    kinds = set(map(type, data)) if isinstance(data, list) else {dict, list}
    if len(kinds) > 1 and kinds & {dict, list}:
        raise MarkovError(
            f"{file} must hold a list of labels, a list of such lists, a list of records, or an "
            "object whose lists are columns of one length."
        )
    if kinds == {list} and not options.gives("state", "wide", "pairs", "matrix"):
        points = (options.binned or options.measurements) and max(map(len, data)) <= 3 < len(data)
        data = data if points else {0: data}  # Whether a point is a short path, `roles` will ask.
    return pd.DataFrame({0: data} if kinds == {list} and options.whole_rows else data, dtype=object)


def _from_workbook(file: Path, options: Options, notes: list[str]) -> pd.DataFrame:
    from openpyxl import load_workbook
    from openpyxl.cell.cell import ERROR_CODES

    def cells(title: str, rows: int | None = None) -> pd.DataFrame:
        book[title].reset_dimensions()  # Some programs store wrong ones.
        return pd.DataFrame(map(list, islice(book[title].values, rows)), dtype=object)

    with zipfile.ZipFile(file) as archive:
        capacity.check_bytes(sum(member.file_size for member in archive.infolist()), file)
    with warnings.catch_warnings(action="ignore"):  # openpyxl's remarks on styles
        with closing(load_workbook(file, read_only=True, data_only=True)) as book:
            heads = {page.title: cells(page.title, 50) for page in book.worksheets}
            values = cells(title := _choose_sheet(file, heads, options))
        with closing(load_workbook(file, read_only=True)) as book:
            typed = cells(title) if values.isna().any(axis=None) else values
    if len(heads) > 1:
        notes.append(f"Read the sheet {quote(title)}. {option('sheet')} names another.")
    if unsaved := typed.count().sum() - values.count().sum():
        notes.append(
            f"Read {plural(unsaved, 'formula')} with no stored value as empty. To store the "
            "values, open the workbook in a spreadsheet and save it."
        )
    if n := (errors := values.isin(ERROR_CODES)).to_numpy().sum():
        notes.append(f"Read {plural(n, 'cell')} with an error, such as #N/A, as empty.")
    return values.mask(errors)


def _choose_sheet(file: Path, heads: dict[str, pd.DataFrame], options: Options) -> str:
    """The sheet that the user named; or the only one with the right columns, or with data."""
    cells = {
        t: [str(x) for x in head.to_numpy().flat if x is not None] for t, head in heads.items()
    }
    titles = [title for title in heads if cells[title]]
    if options.sheet is not None:
        titles = [title for title in heads if name_key(title) == name_key(options.sheet)]
    elif len(titles) > 1:  # A sheet of notes is short, and no cell comes again as a state would.
        data = [t for t in titles if len(heads[t]) > 10 or len(set(cells[t])) < len(cells[t])]
        titles = [title for title in titles if options.names_among(cells[title])] or data
    if len(titles) != 1:
        raise MarkovError(f"{file} has the sheets {listing(heads)}. Choose with {option('sheet')}.")
    return titles[0]
