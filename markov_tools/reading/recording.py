"""`read_paths`: from files as people save them to paths of states."""

import glob
import os
from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from markov_tools.core.errors import MarkovError
from markov_tools.core.options import option
from markov_tools.core.wording import listing, plural, quote
from markov_tools.inference.counts import Counts
from markov_tools.reading import labels, measurements
from markov_tools.reading.cells import to_float
from markov_tools.reading.columns import combined, each, refuse
from markov_tools.reading.doubts import ask_about_whole_paths
from markov_tools.reading.grid import Grid, on_grid
from markov_tools.reading.observations import Observations, gather
from markov_tools.reading.options import Options
from markov_tools.reading.paths import to_records, to_samples, to_table, to_timing, to_weights
from markov_tools.reading.timeline import to_timeline
from markov_tools.reading.units import Step
from markov_tools.theory.chain import MarkovChain

FileName = str | os.PathLike[str]


class Recording(list):
    """A list of paths that knows how it was read.

    A path is a 1-D array of labels with None in its gaps; an array of measurements with NaN in
    its gaps; or `Jumps` or `Visits`.

    Attributes
    ----------
    names : list of str
        The subject or file of each path.
    files : list of str
        The files that were read.
    notes : list of str
        What was assumed, skipped or left as a gap. A report repeats them.
    dt, unit : float, str
        The time between samples and its unit, such as 30 and ``"seconds"``. With no clock they
        are 1 and ``"samples"``. The times of jumps and visits are in this unit.
    step : Step or None
        The same time, if there is one. It prints as a duration.
    groups, weights : list or None, array or None
        The group and the weight of each path, from `by` and `weight`.
    states : tuple or None
        The order of the states, if one was given.
    table : Counts, MarkovChain or None
        What a file of pairs, counts or probabilities holds. The list is then empty.
    measured : bool
        Whether the paths hold measurements and not labels.
    ranges : dict
        For binned measurements, the values that each state stands for.
    axes : tuple
        For each binned column, its ``name``, ``edges`` and ``period``, and the label of the
        ``first`` bin along those edges. Empty after `rename`.
    """

    step: Step | None = None
    dt: float = 1.0
    unit = "samples"
    groups: list[Hashable] | None = None
    weights: np.ndarray | None = None
    states: tuple[Hashable, ...] | None = None
    table: Counts | MarkovChain | None = None
    measured = False
    axes: tuple[measurements.Axis, ...] = ()

    def __init__(self, paths: Iterable[np.ndarray] = ()) -> None:
        super().__init__(paths)
        self.names: list[str] = []
        self.files: list[str] = []
        self.notes: list[str] = []
        self.ranges: dict[Any, str] = {}

    def __repr__(self) -> str:
        rows = "row" if self and not isinstance(self[0], np.ndarray) else "sample"
        size = f"{plural(len(self), 'path')}, {plural(sum(map(len, self)), rows)}"
        if self.table is not None:
            size = f"{type(self.table).__name__} with {plural(len(self.table), 'state')}"
        source = listing((Path(file).name for file in self.files), 3) or "a DataFrame"
        return "\n".join([f"{size} from {source}", *self.notes])


def read_paths(
    files: FileName | pd.DataFrame | Iterable[FileName | pd.DataFrame], **options: Any
) -> Recording:
    """Read paths of states from files or DataFrames.

    The formats are delimited text (also gzipped), xlsx, JSON and `.npy`. For any other, such as
    Parquet, pass what pandas reads. The options are those of `markov-tools analyze`:
    `--max-gap 2h` is `max_gap="2h"` here. The page "Input formats" explains each of them.

    Parameters
    ----------
    files : path, DataFrame, or a list of them
        File names, or patterns such as `"nights/*.json"`. No path spans two files.
    state, id, time : str or list of str, optional
        The columns of states, subjects and times, by name in any letter case or by number from 1.
        Columns with conventional names are found unasked; `"none"` switches that off.
    by, weight : str, optional
        The columns that give each path its group and its weight.
    subject : str or list, optional
        Keep only these subjects.
    wide, pairs, spells : str, optional
        Each row is a path (`"FIRST:LAST"`), a step (`"FROM,TO"`), or a stay (`"BEGIN,END"`, or
        the one column of its duration).
    ends : {"included", "excluded"}, optional
        Whether a spell includes its end, where the spells do not show it.
    split : str, optional
        Each cell is a path, with this mark between its states, or `"space"` or `"letters"`.
    matrix : {"counts", "probabilities", "none"}, optional
        The file is a square table. With `normalize=True`, its rows are divided by their sums.
    jumps, visits : bool
        Keep the exact times: there is a row for every change, or the rows are snapshots.
    step : str or number, optional
        Resample to this step, such as `"30min"`. `"rows"` makes each row a step.
    max_gap : str or number, optional
        When resampling, leave any longer interval as a gap.
    dt : str or number, optional
        The time between rows, such as `"30s"`, where the file does not give it.
    segment_length : int, optional
        Start a new path after every so many samples.
    dates : {"dmy", "mdy", "ymd"}, optional
        The order of dates such as 01/02/2024, where the column does not settle it.
    clock : {"hh:mm", "mm:ss", "year.month", "number"}, optional
        What times such as 12:30 or 2023.1 are, where the column does not settle it.
    timezone : str, optional
        The zone of local times, such as `"Europe/London"`, to undo daylight saving.
    bins, edges : number or list, optional
        Cut measurements into this many equal bins, or at these values.
    period : number or list, optional
        The period of an angle, such as 360; 0 for a column that is not one.
    discrete : bool
        Take the values as states although they look like measurements or IDs.
    measurements : bool or "auto"
        Keep the values as floats, for `estimate_hidden`. `"auto"` does so if they look measured.
    missing : value or list, optional
        Values that mark a gap, as an empty cell does. `""` says that no other value does.
    rename : dict or str, optional
        New names for states or bins: `{0: "dry", 1: "wet"}` or `"0=dry,1=wet"`. States that get
        the same name are merged.
    states : list or str, optional
        The order of the states, as in `"low,mid,high"`.
    spelling : {"merge", "keep"}, optional
        What to do with labels or subjects that differ only in letter case or a full stop.
    header, separator, decimal, sheet, encoding : optional
        How the file is laid out, where that cannot be told.

    Returns
    -------
    Recording
        A list of paths, for `analyze`, `estimate` or any other call that takes paths.

    Raises
    ------
    MarkovError
        If a file is damaged, or can be read in two ways. The message names the option to give.

    See Also
    --------
    analyze, discretize

    Examples
    --------
    >>> import pandas as pd
    >>> moods = pd.DataFrame({"day": [1, 2, 3, 5], "mood": ["up", "down", "down", "up"]})
    >>> paths = mt.read_paths(moods, state="mood", time="day")
    >>> paths[0].tolist(), paths.unit
    (['up', 'down', 'down', None, 'up'], 'days')
    """
    if unknown := options.keys() - Options.__dataclass_fields__.keys():
        raise TypeError(f"read_paths() has no option {listing(sorted(unknown))}")
    settings = Options(**options)
    sources = _expand(files)
    recording = Recording()
    recording.files = [str(source) for source in sources if isinstance(source, Path)]
    found = gather(sources, settings, recording.notes)
    single_steps, clocks = found.shape in ("pairs", "matrix"), found.columns["time"]
    timed = ("step", "max_gap", "jumps", "visits", "dates", "clock", "timezone")
    for name in filter(settings.gives, (*timed, "by", "segment_length", "measurements")):
        if single_steps:
            raise MarkovError(f"{option(name)} needs paths, but the data hold only single steps.")
        if name in timed and not clocks and not (name == "step" and settings.rows_are_steps):
            raise MarkovError(f"{option(name)} needs a clock. Name it with {option('time')}.")
    states = _read_states(recording, found, settings)
    if single_steps:
        recording.step, recording.dt, recording.unit = to_timing(None, 1, found, settings)
        recording.table = to_table(found, states[0], recording.states, settings, recording.notes)
        return recording
    try:
        subjects = _add_paths(recording, found, states, settings)
    except MarkovError as error:
        if found.shape != "long" or settings.time is not None or not clocks:
            raise
        raise MarkovError(
            f"{error} (Column {quote(clocks[0].name)} was taken for the clock. Name another with "
            f"{option('time')}, or give {option('time', 'none')} to go by the rows.)"
        ) from None
    _add_subjects(recording, found, subjects, settings)
    return recording


def _read_states(recording: Recording, found: Observations, options: Options) -> list[pd.Series]:
    """Give the cells their meaning: columns of measurements, or else one of bins or labels."""
    notes, cells = recording.notes, found.columns["state"]
    if any(column.dtype.kind in "mM" for column in cells):
        raise MarkovError(f"The states cannot be times. Name their column with {option('state')}.")
    told = options.gives("bins", "edges", "discrete", "rename", "states", "jumps", "visits")
    recording.measured = options.gives("measurements")
    if options.measurements == "auto" and not told and found.shape not in ("pairs", "matrix"):
        recording.measured = any(map(measurements.looks_measured, cells))
    numeric = recording.measured or options.binned
    columns = [labels.without_missing(column, numeric, options, notes) for column in cells]
    if numeric:
        columns = [measurements.to_measurements(column, options) for column in columns]
    if recording.measured:
        return columns
    if options.binned:
        states, recording.axes, recording.ranges = measurements.to_bins(columns, options, notes)
    else:
        if found.shape == "long" and options.split is None and not options.discrete:
            ask_about_whole_paths(each(columns[0], str))
        columns = [labels.to_labels(column, options, notes) for column in columns]
        for column in columns if found.shape != "matrix" else ():
            numbers = np.array([to_float(label) for label in column.cat.categories])
            labels.ask_about_codes(column, numbers, options)
            if len(columns) > 1 and not options.discrete:
                labels.refuse_if_not_states(column, column.cat.codes.to_numpy())
        states = combined(columns)
    labels.refuse_too_many(states)
    if options.rename is not None:
        new = labels.new_names(states.cat.categories.tolist(), options.rename)
        spans = pd.Series([span for _, span in sorted(recording.ranges.items())], dtype=object)
        merged = spans.groupby(np.array([new[old] for old in sorted(recording.ranges)], object))
        states, recording.axes = each(states, new.get), ()
        recording.ranges = merged.agg("; ".join).to_dict()
    seen = states.cat.categories.tolist()
    if options.states is not None:
        recording.states = labels.in_order(seen, options.states, notes)
    elif getattr(cells[0].dtype, "ordered", False) and not options.binned:
        with suppress(MarkovError):  # The source's order may not cover renamed states.
            recording.states = labels.in_order(seen, cells[0].cat.categories, [])
    return [states]


def _add_paths(
    recording: Recording, found: Observations, states: list[pd.Series], options: Options
) -> np.ndarray:
    """Fill the recording, and give the subject of each path."""
    notes, timed = recording.notes, found.columns["time"]
    if recording.measured:
        codes, values = measurements.to_points(states)
    else:
        codes, values = states[0].cat.codes.to_numpy(), states[0].cat.categories.to_numpy()
    line = to_timeline(found, codes, options, notes)
    if not (options.binned or options.discrete or recording.measured):
        labels.refuse_if_not_states(states[0], line.codes)
    if options.jumps or options.visits:
        recording[:], subjects, recording.unit = to_records(line, values, options, notes)
        return subjects
    if timed and not options.rows_are_steps:
        may_be_log = found.shape == "long" and not (options.binned or recording.measured)
        grid = on_grid(line, may_be_log, options, notes)
    else:
        if timed:
            notes.append("The rows were put in order of time, and each is one step.")
            line = line.take(np.diff(line.rows, prepend=-1) != 0)  # A spell may have two.
        grid = Grid(line.codes, np.flatnonzero(line.first))
    timing = to_timing(grid.step, grid.beat or 1, found, options)
    recording.step, recording.dt, recording.unit = timing
    recording[:], owners = to_samples(grid, values, options, notes)
    return found.subjects[line.rows[line.first]][owners]


def _add_subjects(
    recording: Recording, found: Observations, subjects: np.ndarray, options: Options
) -> None:
    """Give each path its name, its group and its weight."""

    def one_each(column: pd.Series, values: np.ndarray, what: str) -> np.ndarray:
        firsts = pd.Series(values).groupby(found.subjects).first()
        own = firsts.reindex(found.subjects).to_numpy()
        second = f"is its subject's second {what}. For separate paths, add it to {option('id')}."
        refuse(column, pd.isna(own), f"leaves its subject with no {what}.")
        refuse(column, (own != values) & column.notna(), second)
        return firsts[subjects].to_numpy()

    parts: Counter[int] = Counter()
    for k in subjects.tolist():
        parts[k] += 1
        recording.names.append(found.names[k] + f", part {parts[k]}" * bool(options.segment_length))
    if empty := [name for k, name in enumerate(found.names) if k not in parts]:
        paths = plural(len(empty), "path")
        recording.notes.append(f"Left out {paths} with no state: {listing(empty)}.")
    for column in found.columns["by"]:
        groups = labels.settle_spellings(each(column, labels.as_name), options, recording.notes)
        recording.groups = labels.as_labels(one_each(column, groups.to_numpy(object), "group"))
    for column in found.columns["weight"]:
        recording.weights = one_each(column, to_weights(column), "weight")


def _expand(files: object) -> list[Path | pd.DataFrame]:
    found: list[Path | pd.DataFrame] = []
    single = isinstance(files, str | os.PathLike | pd.DataFrame | pd.Series)
    for name in files if isinstance(files, Iterable) and not single else [files]:
        if isinstance(name, pd.DataFrame | pd.Series):
            found.append(name)
        elif isinstance(name, str | os.PathLike):
            pattern = os.path.expanduser(name)
            matches = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern))
            if not matches:
                raise MarkovError(f"There is no file {name}.")
            found += map(Path, matches)
        else:
            raise MarkovError(
                f"read_paths takes file names or DataFrames, not {type(name).__name__}."
            )
    if not found:
        raise MarkovError("No file was given.")
    for file, times in Counter(file.resolve() for file in found if isinstance(file, Path)).items():
        if times > 1:
            raise MarkovError(f"{file} is given twice, which would count its steps twice.")
    return found
