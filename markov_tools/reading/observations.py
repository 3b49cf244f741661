"""Whatever the shape of a table, list its observations: subject, time and state, one a row."""

from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import coo_array

from markov_tools.core.errors import MarkovError
from markov_tools.core.matrices import read_matrix
from markov_tools.core.options import option
from markov_tools.core.wording import listing, plural, quote
from markov_tools.reading import capacity
from markov_tools.reading.cells import canonical, is_date, is_number, split_path
from markov_tools.reading.columns import coded, combined, each, refuse, to_numbers, with_points
from markov_tools.reading.doubts import ask_about_columns
from markov_tools.reading.labels import as_name, settle_spellings
from markov_tools.reading.options import Options, as_list
from markov_tools.reading.roles import Roles
from markov_tools.reading.table import Sheet, read_table
from markov_tools.reading.units import unit_in

_ROLES = ("state", "time", "by", "weight")
_ROW = {"long": "sample", "spells": "stay", "wide": "path", "split": "path", "pairs": "step"}


class Observations(NamedTuple):
    """Observations in the order of the file. For pairs and matrices, every two are a step."""

    shape: str
    subjects: np.ndarray  # of each observation, as positions in `names`
    names: list[str]
    columns: dict[str, list[pd.Series]]  # for each role: state, time, by (the group) and weight

    def take(self, rows: np.ndarray) -> "Observations":
        columns = {role: [c.iloc[rows] for c in own] for role, own in self.columns.items()}
        return self._replace(subjects=self.subjects[rows], columns=columns)


def gather(sources: list[Path | pd.DataFrame], options: Options, notes: list[str]) -> Observations:
    """The observations of all the sources. A subject never spans two of them."""
    remarks: dict[str, list[str]] = {}
    parts, files = [], [s.name if isinstance(s, Path) else "DataFrame" for s in sources]
    for source, file in zip(sources, files, strict=True):
        own: list[str] = []
        parts.append(_observe(read_table(source, options, own), file.split(".")[0], options, own))
        for remark in own:
            remarks.setdefault(remark, []).append(file)
    for remark, where in remarks.items():
        notes.append(remark if len(where) >= len(files) else f"{listing(where, 3)}: {remark}")
    found = parts[0] if len(parts) == 1 else _joined(parts, files)
    chosen = {as_name(name) or "" for name in as_list(options.subject)}
    if absent := chosen.difference(found.names):
        raise MarkovError(
            f"There is no subject {listing(map(quote, sorted(absent)))}. The subjects (see "
            f"{option('id')}) are: {listing(found.names, 20)}."
        )
    names, kept = pd.Series(found.names), np.array([not chosen or n in chosen for n in found.names])
    if len(parts) > 1 and names[kept].duplicated().any():
        names += " in " + np.repeat(files, [len(part.names) for part in parts]).astype(object)
    if chosen:
        others = plural((~kept).sum(), "other subject")
        notes.append(f"Kept {listing(sorted(chosen))}, and left out {others}.")
        found = found.take(kept[found.subjects])
        found = found._replace(subjects=(np.cumsum(kept) - 1)[found.subjects])
    return found._replace(names=names[kept].tolist())


def _observe(table: Sheet, name: str, options: Options, notes: list[str]) -> Observations:
    roles = Roles(table, options)
    if roles.shape == "matrix":
        return _from_matrix(table, roles.state, name, options, notes)
    # Where only the order of the rows tells the time, a row with no state is a gap.
    untimed = roles.shape == "long" and not (roles.id or roles.time)
    filled = roles.cells.iloc[:, 0].notna().to_numpy(copy=True)
    filled[~filled] = roles.cells[~filled].notna().to_numpy().any(axis=1)
    if not filled.any():
        raise MarkovError(f"{table.name} holds no data.")
    filled[list(table.joins)] = untimed
    if not filled.all() and not (untimed and (table.separator is None or not roles.free)):
        if empty := np.sum(~filled[: len(filled) - filled[::-1].argmax()]):
            notes.append(f"Skipped {plural(empty, 'empty row')} among the data.")
        roles.cells = roles.cells[filled]
    subjects, names = (
        _subjects(roles, notes) if roles.id else (np.zeros(len(roles.cells), np.int32), [name])
    )
    ask_about_columns(roles, subjects)
    if table.cells.shape[1] > 1 or roles.shape != "long":
        notes.append(_describe(roles))
    columns = {role: [roles.cells[c] for c in getattr(roles, role)] for role in _ROLES}
    found = Observations(roles.shape, subjects, names, columns)
    if roles.shape not in ("long", "spells"):
        found = _unfolded(found, roles)
    # Each file has its own decimal mark. Where it is the point, the label 1,5 is no number.
    semicolons, measured = table.separator == ";", options.binned or options.measurements
    for role in ("time", "weight", "state") if measured else ("time", "weight"):
        found.columns[role] = [
            with_points(c, options.decimal, semicolons) for c in found.columns[role]
        ]
    if not measured and (options.decimal == "," or (semicolons and not options.decimal)):
        found.columns["state"] = [each(c, _with_point) for c in found.columns["state"]]
    return found


def _with_point(label: object) -> object:
    return str(label).replace(",", ".") if is_number(str(label)) else label


def _subjects(roles: Roles, notes: list[str]) -> tuple[np.ndarray, list[str]]:
    """Number the subjects that one or more columns define."""
    ids = [settle_spellings(each(roles.cells[c], as_name), roles.options, notes) for c in roles.id]
    remedy = f"Fill it in on every row, or give {option('id', 'none')}."
    for column in ids:
        refuse(column, column.isna(), f"names no subject. {remedy}")
    who = combined(ids).cat
    return who.codes.to_numpy(np.int32), list(map(" ".join if ids[1:] else str, who.categories))


def _unfolded(found: Observations, roles: Roles) -> Observations:
    """From a row for each path or step, to one for each of its samples."""
    cells, headings, rows = roles.cells, roles.state, np.arange(len(roles.cells), dtype=np.int32)
    if roles.shape != "pairs":  # Each row is a subject of its own.
        names = [f"row {line}" for line in cells.index.get_level_values(1)]
        names = [found.names[k] for k in found.subjects] if roles.id or len(rows) == 1 else names
        found = found._replace(subjects=rows, names=names)
    if roles.shape == "split":
        paths = [split_path(cell, roles.options.split) for cell in cells[headings[0]]]
        repeats, samples = rows.repeat(list(map(len, paths))), np.fromiter(chain(*paths), object)
    else:
        repeats, samples = rows.repeat(len(headings)), cells[headings].to_numpy(object).ravel()
    capacity.check_samples(len(samples), roles.table.name)
    found = found._replace(columns=found.columns | {"state": [], "time": []}).take(repeats)
    index, name = cells.index[repeats], ":".join(dict.fromkeys([headings[0], headings[-1]]))
    codes, values = pd.factorize(samples)
    found.columns["state"] = [coded(codes, values, index, name)]
    timed = roles.table.has_header and (
        all(map(is_number, headings)) or all(map(is_date, headings))
    )
    if timed and roles.shape == "wide" and not roles.options.rows_are_steps:
        along_rows = np.tile(np.arange(len(headings)), len(rows))
        found.columns["time"] = [coded(along_rows, headings, index, "headings")]
    return found


def _from_matrix(
    table: Sheet, labels: list[str], name: str, options: Options, notes: list[str]
) -> Observations:
    """The two states of each entry, one after the other, with the entry as their weight."""
    cells = table.cells.dropna(how="all")
    unnamed = [c for k, c in enumerate(cells, 1) if c.lstrip("#") == str(k)]
    # An unnamed column is no state if it is empty, or stands before the labels to number the rows.
    spare = [c for c in unnamed if not cells[c].count() or (labels and c == cells.columns[0])]
    entries = cells.drop(columns=labels + spare)
    index = cells.index.repeat(entries.shape[1])
    column = pd.Series(entries.to_numpy(object).ravel(), index, object, "entries")
    column = each(column, lambda cell: str(cell).rstrip("% "))
    numbers = to_numbers(with_points(column, options.decimal, table.separator == ";"))
    notes.append("The file is a matrix, with steps from row to column.")
    if empty := np.isnan(numbers).sum():
        notes.append(f"Read {plural(empty, 'empty cell')} as 0.")
    starts = list(map(canonical, cells[labels[0]])) if labels else None
    ends = list(map(canonical, entries)) if table.has_header else None
    frame = pd.DataFrame(np.nan_to_num(numbers).reshape(entries.shape), starts, ends)
    square = read_matrix(frame, None, "counts")
    notes += square.notes
    steps = coo_array(square.matrix)
    codes, index = np.column_stack([steps.row, steps.col]).ravel(), index[:1].repeat(2 * steps.nnz)
    states = coded(codes, square.states, index, "labels").cat.as_ordered()
    columns = {
        "state": [states],
        "time": [],
        "by": [],
        "weight": [pd.Series(steps.data.repeat(2), index)],
    }
    return Observations("matrix", np.zeros(len(codes), np.int32), [name], columns)


def _describe(roles: Roles) -> str:
    columns = {"states": roles.state, "subjects": roles.id, "times": roles.time}
    columns |= {"groups": roles.by, "weights": roles.weight}
    parts = [f"{what} from {listing(map(quote, c), 3)}" for what, c in columns.items() if c]
    if roles.shape == "long":
        parts += [f"one path a file (no {option('id')})"] * (not roles.id)
        parts += [f"one step a row (no {option('time')})"] * (not roles.time)
    return f"Each row is a {_ROW[roles.shape]}: {'; '.join(parts)}."


def _joined(parts: list[Observations], files: list[str]) -> Observations:
    """Files are read as one table, so they must agree in shape and in their unit of time."""
    shapes: dict[tuple, str] = {}
    units: dict[str, str] = {}
    for part, file in zip(parts, files, strict=True):
        shape = part.shape if part.shape in ("spells", "pairs", "matrix") else "paths"
        shapes[shape, *map(len, part.columns.values())] = file
        units |= {unit: file for clock in part.columns["time"] if (unit := unit_in(clock.name))}
    if len(shapes) > 1:
        raise MarkovError(
            f"{listing(shapes.values())} differ in shape, or only one has a clock. Name the clock "
            f"with {option('time')}, or give {option('time', 'none')} to go by the rows."
        )
    if len(units) > 1:
        raise MarkovError(f"{listing(units.values())} differ in their unit of time. Convert one.")
    capacity.check_samples(sum(len(part.subjects) for part in parts), "Joining the files")
    columns = {}
    for role in _ROLES:
        alike = zip(*(part.columns[role] for part in parts), strict=True)
        columns[role] = [pd.concat(pieces).rename(pieces[0].name) for pieces in alike]
    before = np.cumsum([0] + [len(part.names) for part in parts]).tolist()
    subjects = np.concatenate([part.subjects + before[i] for i, part in enumerate(parts)])
    return Observations(
        parts[0].shape, subjects, [n for part in parts for n in part.names], columns
    )
