"""`analyze`: from paths to a report."""

import os
import uuid
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.core.labels import is_pandas
from markov_tools.core.paths import Paths, stated
from markov_tools.core.seeds import Seed, random_generator
from markov_tools.core.wording import shorten
from markov_tools.reading.recording import FileName, Recording
from markov_tools.report import export, summary
from markov_tools.report.checks import check_long_run, check_model
from markov_tools.report.findings import Findings
from markov_tools.report.fitting import fit_chain
from markov_tools.report.properties import CYCLING_PARTS, add_properties, work_of
from markov_tools.report.settings import Settings

DATA_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".gz", ".xlsx", ".xlsm", ".json", ".npy")


class Report(Findings):
    """What `analyze` found. It prints as a summary, and shows in full in a notebook.

    A result that could not be computed is None, and `unavailable` says why. Every time and rate is
    in `unit`, that of the recording's clock.

    Attributes
    ----------
    states, counts, occupancy
        The states, the observed steps between them, and the share of samples in each.
    chain
        The fitted chain; None if the counts are disconnected and no option says what to do.
    stationary, slowest_timescale, phases, cycles
        Properties of that chain. There are at most ten cycles, the strongest.
    coarse, passage_times
        For two to six phases, the results of `coarse_grain` and of `passage_time` between them.
    absorption_times, absorption_chances
        With ``absorbing=``, the mean time to absorption and the chance of each ending.
    intervals : dict of Interval
        For ``"stationary"``, ``"slowest_timescale"``, ``"absorption"``, ``"passage_times"`` and
        ``"matrix"``. The last holds one entry for each kind of observed step, in the order of
        ``counts.pairs``; of any other model, for each row and column in ``cells["matrix"]``.
    markov, timescales, change, comparison, detailed_balance, entropy_production
        The results of `markov_test`, `implied_timescales`, `homogeneity_test`, `compare`,
        `detailed_balance_test` and, if there is a current, `estimate_entropy_production`.
    memory, stays, subjects
        If the Markov test fails, the results of `select_order`, of `dwell_times`, and of a test
        of whether the subjects differ.
    unavailable : dict
        The reason for each missing part.
    """

    def to_dict(self) -> dict[str, Any]:
        """The results as lists, numbers and text, with None for whatever is not finite."""
        return export.as_dict(self)

    def to_html(self, file: FileName | None = None) -> str | None:
        """Write one self-contained page to `file`, or with no file return it as text.

        An existing file is replaced only once the new page is complete.
        """
        from markov_tools.report.page import as_html

        if file is None:
            return as_html(self, whole_page=True)
        target = check_destination(file, self.source.files)
        draft = target.with_name(f".{uuid.uuid4().hex}.html")
        try:
            draft.write_text(as_html(self, whole_page=True), encoding="utf-8", errors="replace")
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        except OSError as error:
            raise MarkovError(f"{file} cannot be written: {error.strerror}.") from error
        finally:
            draft.unlink(missing_ok=True)
        return None

    def __repr__(self) -> str:
        return summary.as_text(self)

    def _repr_html_(self) -> str:
        from markov_tools.report.page import as_html

        return as_html(self, whole_page=False)


def analyze(
    paths: Paths,
    lag: int = 1,
    absorbing: Iterable[Hashable] = (),
    trim: bool = False,
    reducible: bool = False,
    close: bool = False,
    seed: Seed = 0,
    *,
    burn_in: int = 0,
    order: int = 1,
    hidden: int | None = None,
    phases: int | None = None,
    allowed: Iterable[tuple[Hashable, Hashable]] | None = None,
    exact: Iterable[Hashable] = (),
    states: Iterable[Hashable] | None = None,
    groups: Iterable[Hashable] | None = None,
    title: str = "",
) -> Report:
    """Estimate a chain from paths, check it, and look for phases and currents.

    No step is invented unless `close` asks for it. States that are seen only where paths start,
    with under 1% of the steps, are trimmed, and the report says so. If the counts are disconnected
    in any other way, it gives them and their classes, withholds the long-run results, and explains
    the choices below.

    Parameters
    ----------
    paths
        One path or a list of them; `Jumps` or `Visits`; `Counts`; a `MarkovChain`; or the result of
        `read_paths`. A string is refused, since it may be a file name.
    lag, absorbing, trim, reducible, burn_in, order, states
        As for `estimate`.
    close
        Use `reverse_ergodic`. The added steps enter no interval and no test.
    seed
        For the intervals and tests. By default the same data give the same report.
    hidden
        Fit this many hidden states, with `estimate_hidden`.
    phases
        The number of phases. By default the separation between the rates of the modes decides.
    allowed, exact
        As for `estimate_rates`. In equal steps, `allowed` is that of `interval`.
    groups
        A label for each path, to `compare` the groups. By default, those that were read.
    title
        A heading for the report.

    Returns
    -------
    Report

    Raises
    ------
    MarkovError
        If there is no step to count, or an option does not suit the data.

    See Also
    --------
    read_paths, estimate, interval

    Examples
    --------
    >>> report = mt.analyze(mt.simulate(mt.models.ring(), 5_000, seed=0))
    >>> report.detailed_balance.conclusion, report.cycles[0][0], report.phases.n
    ('current', (0, 1, 2), 1)
    """
    listed_files = isinstance(paths, list | tuple) and paths and all(map(_is_data_file, paths))
    if isinstance(paths, str | bytes | os.PathLike) or listed_files:
        raise MarkovError(
            "analyze takes paths of states, and this may be a file name. For files, call "
            "analyze(read_paths(files)); for a string of one-letter states, analyze(list(text))."
        )
    if is_pandas(paths, "DataFrame") or _is_matrix(paths):
        raise MarkovError(
            "Say what this table holds: pass read_paths(table) for a DataFrame of observations, "
            "MarkovChain(table) for probabilities, or Counts(table) for counts."
        )
    random_generator(seed)  # a bad seed is the caller's error, not a part that failed
    phases = None if phases is None else whole_number(phases, "phases", 1)
    hidden = None if hidden is None else whole_number(hidden, "hidden", 1)
    asked = Settings(
        lag, absorbing, trim, reducible, close, seed, burn_in, order, hidden, phases, allowed, exact
    )
    call = "".join(f", {name}={shorten(repr(value), 200)}" for name, value in asked.given().items())
    groups = stated(paths, "groups", groups)
    report = Report(
        fit_chain(paths, states, asked),
        asked,
        paths if isinstance(paths, Recording) else Recording(),
        None if groups is None else list(groups),
        title,
        f"mt.analyze(paths{call})",
    )
    if groups is not None and report.fit.kind in ("counts", "matrix"):
        raise MarkovError("groups= names the group of each path, and a table has no paths.")
    check_model(report)
    if report.fit.problem:
        withheld = ("matrix", "stationary", *CYCLING_PARTS)
        report.unavailable |= dict.fromkeys(withheld, "Withheld. " + report.fit.problem)
    elif lasting := add_properties(report, work := work_of(report.chain)):
        check_long_run(report, lasting, work)
    return report


def check_destination(file: FileName, inputs: Iterable[FileName]) -> Path:
    """The place to write a page, unless writing there would fail or destroy data."""
    target = Path(file).expanduser().resolve()
    if not target.parent.is_dir():
        raise MarkovError(f"{file} cannot be written: there is no folder {Path(file).parent}.")
    if not target.exists():
        return target
    if not target.is_file():
        raise MarkovError(f"{file} is not a file. Give a name such as report.html.")
    if any(os.path.exists(source) and target.samefile(source) for source in inputs):
        raise MarkovError(f"{file} is one of the inputs. Give the report another name.")
    # In `--html *.csv`, the shell hands us the first recording as the report's name.
    if target.suffix.lower() in DATA_SUFFIXES:
        raise MarkovError(f"{file} exists and looks like data. Give a name such as report.html.")
    return target


def _is_matrix(rows: Any) -> bool:
    """Whether these are the rows of a transition matrix, which would pass for short paths."""
    try:
        if not (isinstance(rows, list | tuple | np.ndarray) and len(rows[0]) == len(rows)):
            return False
        numbers = np.asarray(rows, float)
    except (TypeError, ValueError, LookupError):
        return False
    return bool((numbers % 1).any() and np.allclose(numbers.sum(axis=-1), 1, 0.02))


def _is_data_file(item: Any) -> bool:
    named = isinstance(item, str | os.PathLike) and Path(item).suffix.lower() in DATA_SUFFIXES
    return named and os.path.isfile(item)
