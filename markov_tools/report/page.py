"""A report as HTML. The template escapes everything, so labels stay text."""

from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from scipy.sparse import coo_array

from markov_tools.core.wording import listing, percent, shorten
from markov_tools.report import summary
from markov_tools.report.figures import draw_all, path_caption
from markov_tools.report.findings import Findings
from markov_tools.report.wording import loop, name, number, per, singular, span

ARROW = "\N{RIGHTWARDS ARROW}"
MOST_ROWS = 15
MOST_STATES_IN_A_GRID = 6

_TEMPLATES = Environment(
    loader=PackageLoader("markov_tools.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass
class Listing:
    """A table whose first `names` columns are text. A cell may be a (value, remark) pair."""

    caption: str
    headings: list[str]
    rows: list[list[Any]]
    total: int
    names: int = 1


def as_html(found: Findings, whole_page: bool) -> str:
    """The report as a page, or as a fragment whose styles apply to itself alone."""
    source = summary.source(found)
    return _TEMPLATES.get_template("page.html" if whole_page else "report.html").render(
        report=found,
        whole_page=whole_page,
        title=found.title or "Markov analysis" + f" of {source}" * bool(source),
        files=[Path(file).name for file in found.source.files],
        read=summary.what_was_read(found),
        made_by=summary.made_by(found),
        answers=summary.answers(found, ARROW),
        pictures=draw_all(found),
        tables={
            "classes": _classes(found),
            "steps": _steps(found),
            "shares": _shares(found),
            "absorption": _absorption(found),
            "timescales": _timescales(found),
            "phases": _phases(found),
            "passages": _passages(found),
            "cycles": _cycles(found),
        },
        listing=listing,
        per=per(found),
        path_caption=path_caption(found),
    )


def _largest(values: np.ndarray) -> np.ndarray:
    """The positions to list: all of them in order if they are few, else those of the largest."""
    if len(values) <= MOST_ROWS:
        return np.arange(len(values))
    return np.argsort(-values, kind="stable")[:MOST_ROWS]


def _classes(found: Findings) -> Listing | None:
    classes = found.classes
    rows = [
        [listing(c.states, 6), "never" if c.closed else "yes", f"{c.steps:,.0f}", percent(share)]
        for c, share in classes[:MOST_ROWS]
    ]
    caption = "Classes: sets of states that were seen to lead to each other."
    headings = ["States", "Left?", "Steps inside", f"Share of {found.counted}"]
    return Listing(caption, headings, rows, len(classes)) if len(classes) > 1 else None


def _steps(found: Findings) -> Listing:
    chain, counts = found.chain, found.counts
    matrix = found.table.matrix
    ends = [shorten(state, 40) for state in found.states]
    starts = [shorten(listing(each), 60) for each in getattr(chain, "histories", ())] or ends
    counted = chain and counts and starts is ends and found.fit.kind != "hidden"
    listed = coo_array(counts.matrix if counted and counts else matrix)
    shown = [(listed.row[k], listed.col[k]) for k in _largest(listed.data)]
    in_grid = len(ends) <= MOST_STATES_IN_A_GRID and len(starts) <= MOST_STATES_IN_A_GRID**2

    def cell(i: int, j: int) -> tuple[str, ...]:
        remarks = [
            span(found, part, int(k))
            for part, (rows, columns) in (found.cells.items() if found.intervals else ())
            for k in np.flatnonzero((rows == i) & (columns == j))
        ]
        if counted and counts:
            remarks.append(f"n = {counts.matrix[i, j]:,.0f}")
        if found.continuous and chain and i == j:
            return ("",)
        if found.continuous and chain and (found.states[i], found.states[j]) not in chain.allowed:
            return "ruled out", *remarks
        return number(matrix[i, j]) if chain else f"{matrix[i, j]:,.0f}", *filter(None, remarks)

    what = "Count" if chain is None else "Rate" if found.continuous else "Probability"
    extras = f", {per(found)}" + ", with 95% intervals" * ("matrix" in found.intervals)
    seen = "two visits in a row showed it" if found.fit.kind == "visits" else "it was seen"
    extras += f"; n is how often {seen}" * bool(counted)
    if in_grid:
        grid = [[start, *(cell(i, j) for j in range(len(ends)))] for i, start in enumerate(starts)]
        caption = f"The {what.lower()} of each change from row to column{extras}."
        return Listing(caption, ["From", *ends], grid, len(grid))
    rows = [[starts[i], ends[j], cell(i, j)] for i, j in shown]
    return Listing(f"The leading steps{extras}.", ["From", "To", what], rows, listed.nnz, names=2)


def _shares(found: Findings) -> Listing | None:
    seen, weights = found.occupancy, found.stationary
    rows: list[list[Any]] = [
        [name(found, found.states[i], in_prose=False)]
        + ([] if seen is None else [number(seen[i])])
        + ([] if weights is None else [(number(weights[i]), span(found, "stationary", i))])
        for i in _largest(found.weights)
    ]
    headings = ["State"] + [f"Share of {found.counted}"] * (seen is not None)
    headings += ["Stationary"] * (weights is not None)
    caption = "The weight of each state."
    return Listing(caption, headings, rows, len(found.states)) if len(headings) > 1 else None


def _absorption(found: Findings) -> Listing | None:
    times, chances = found.absorption_times, found.absorption_chances
    if times is None:
        return None
    going = np.flatnonzero(times > 0)
    rows: list[list[Any]] = [
        [
            name(found, found.states[i], in_prose=False),
            (number(times[i]), span(found, "absorption", i)),
            *(percent(h[i]) for h in chances.values()),
        ]
        for i in going[_largest(found.weights[going])]
    ]
    headings = ["From", "Mean time", *(f"Ends in {shorten(state, 40)}" for state in chances)]
    caption = f"The time until absorption, in {found.unit}, and where it happens."
    return Listing(caption, headings, rows, len(going))


def _timescales(found: Findings) -> Listing | None:
    if (result := found.timescales) is None:
        return None
    rows: list[list[Any]] = [
        [number(lag), *("-" if np.isnan(time) else number(time) for time in times)]
        for lag, times in zip(result.lags, result.timescales, strict=True)
    ]
    headings = ["Lag", "Slowest", "Second", "Third"][: len(rows[0])]
    return Listing(f"Lags and implied timescales, in {found.unit}.", headings, rows, len(rows))


def _passages(found: Findings) -> Listing | None:
    if (times := found.passage_times) is None or found.coarse is None:
        return None
    rows: list[list[Any]] = [
        [
            f"Phase {a} {ARROW} {b}",
            number(found.coarse.matrix[a, b]),
            (number(times[a, b]), span(found, "passage_times", (a, b))),
        ]
        for a, b in permutations(range(len(times)), 2)
    ]
    step = f"{'Rate' if found.continuous else 'Chance'} {per(found)}"
    caption = f"The chain between the phases, and the mean passage times in {found.unit}. "
    caption += " ".join(found.coarse.notes)
    return Listing(caption, ["Passage", step, "Mean time"], rows, len(rows))


def _phases(found: Findings) -> Listing | None:
    if found.phases is None or not found.phases.grouped:
        return None
    rows: list[list[Any]] = []
    for phase, weight in enumerate(found.phases.weights[:MOST_ROWS]):
        members = summary.phase_members(found, phase)
        rows.append([f"{phase}: {{{listing(members, 6)}}}", f"{len(members):,}", percent(weight)])
    caption = "Each phase, by its likeliest states."
    return Listing(caption, ["Phase", "States", "Weight"], rows, found.phases.n)


def _cycles(found: Findings) -> Listing | None:
    if not found.cycles:
        return None
    test = found.detailed_balance
    clear = set(test.edges if test else ())
    rows: list[list[Any]] = []
    for states, flow in found.cycles[:5]:
        arrows = sum(edge in clear for edge in zip(states, states[1:] + states[:1], strict=True))
        text = loop(states, ARROW)
        rows.append([text, f"{flow:.2g}", f"{arrows} of {len(states):,}"])
    caption = f"The strongest cycles of the chain, and their net flow per {singular(found.unit)}."
    if found.fit.kind != "matrix" and (test is None or test.conclusion != "current"):
        caption += " Noise alone makes such cycles, and these have not been shown to be more."
    return Listing(caption, ["Cycle", "Flow", "Clear arrows"], rows, len(rows))
