"""The pictures of a report, as images that need no other file."""

import base64
import io
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch

from markov_tools import plots
from markov_tools.core.errors import MarkovError
from markov_tools.core.records import Jumps
from markov_tools.inference.hidden_samples import as_paths
from markov_tools.inference.intervals import Interval
from markov_tools.plots.canvas import as_text, blend, legend, palette
from markov_tools.plots.style import STYLE
from markov_tools.report.findings import Findings
from markov_tools.theory.stationary import recurrent_weights

# The browser sets the text, so labels in any script show, whatever fonts matplotlib has.
SVG_STYLE: Any = STYLE | {"svg.fonttype": "none", "svg.hashsalt": "report", "text.usetex": False}
SVG_STYLE |= {"figure.constrained_layout.use": False, "figure.autolayout": False}
MOST_VECTOR_STATES = 100
MOST_DRAWN_SAMPLES, MOST_DECODED_SAMPLES = 100_000, 10_000
MOST_NAMED_STATES = 8
MOST_STATES_WITH_ARROWS = 30
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def draw_all(found: Findings) -> dict[str, str]:
    """A data URI for each picture that the results allow."""
    chain, n = None if found.fit.problem else found.chain, len(found.states)
    drawings: dict[str, Callable[[Axes], Any]] = {
        "matrix": lambda ax: plots.matrix(chain or found.counts, ax=ax),
    }
    if found.occupancy is not None or found.settles:
        drawings["shares"] = partial(_shares, found)
    if found.fit.kind not in ("counts", "matrix"):
        drawings["path"] = lambda ax: _path(found, ax)
    if (times := found.timescales) is not None and len(times.lags) > 1:
        drawings["timescales"] = lambda ax: plots.timescales(times, ax=ax)
    if found.stays is not None and n <= MOST_NAMED_STATES:
        drawings["stays"] = partial(_stays, found)
    if (change := found.change) is not None and change.conclusion == "change":
        drawings["change"] = lambda ax: plots.change(change, ax=ax)
    if (comparison := found.comparison) is not None and comparison.rows:
        drawings["groups"] = lambda ax: plots.comparison(comparison, ax=ax)
    if found.phases is not None and found.phases.grouped:
        on_a_map = len(found.source.axes) == 2 and found.fit.kind != "hidden"
        drawings["map" if on_a_map else "phases"] = partial(_map if on_a_map else _simplex, found)
    if (coarse := found.coarse) is not None:
        drawings["coarse"] = lambda ax: plots.coarse_grain(coarse, ax=ax)
    if found.cycles and n <= MOST_STATES_WITH_ARROWS:
        edges = found.detailed_balance.edges if found.detailed_balance else ()
        clear = None if found.fit.kind == "matrix" else edges
        drawings["currents"] = lambda ax: plots.currents(chain, significant=clear, ax=ax)
    if (test := found.detailed_balance) is not None and len(test.flipped):
        drawings["balance"] = lambda ax: plots.balance_test(test, ax=ax)
    pictures = {}
    for name, drawing in drawings.items():
        try:
            pictures[name] = _render(drawing, many_points=n > MOST_VECTOR_STATES)
        except MarkovError as error:
            found.unavailable[f"{name}_picture"] = str(error)
    return pictures


def _shares(found: Findings, ax: Axes) -> None:
    bounds: Interval | None = found.intervals.get("stationary")
    shares: Any = found.stationary if found.settles else found.occupancy
    if not found.settles:
        plots.distribution(shares, found.states, ax=ax).set(ylabel=f"share of {found.counted}")
    elif bounds is None or len(found.states) > MOST_VECTOR_STATES:
        plots.distribution(shares, found.states, ax=ax)
    else:
        plots.intervals(bounds, ax=ax).set(xlabel="state", ylabel="stationary probability")
        ax.set_ylim(bottom=0)


def path_caption(found: Findings) -> str:
    """What the picture of the path shows."""
    paths, hidden = found.fit.paths, found.fit.kind == "hidden"
    most = MOST_DECODED_SAMPLES if hidden else MOST_DRAWN_SAMPLES
    cut = paths is not None and bool(np.diff(paths.bounds).max() > most)
    remarks = f", cut at {most:,} samples" * cut + ", with its likeliest hidden states" * hidden
    return f"The longest path{remarks}."


def _path(found: Findings, ax: Axes) -> None:
    """The start of the longest path."""
    if (paths := found.fit.paths) is None:
        plots.path(max(found.fit.data, key=len), found.states, ax=ax)
        return
    k = np.diff(paths.bounds).argmax()
    if found.fit.kind == "hidden":
        plots.decoded(found.fit.chain, as_paths(found.fit.data)[k][:MOST_DECODED_SAMPLES], ax=ax)
        _tick_by_the_clock(found, ax)
        ax.set_xlabel(f"time ({as_text(found.unit)})")
        return
    codes = paths.codes[paths.bounds[k] : paths.bounds[k + 1]][:MOST_DRAWN_SAMPLES]
    labels = np.fromiter([*paths.states, None], object)[codes]
    times = found.dt * np.arange(len(codes))
    plots.path(Jumps(times, labels, unit=found.unit), paths.states, ax=ax)


def _stays(found: Findings, ax: Axes) -> None:
    assert found.stays is not None
    plots.dwell_times(replace(found.stays, unit=found.unit), ax=ax)
    _tick_by_the_clock(found, ax)
    ax.locator_params(axis="x", nbins=4)


def _tick_by_the_clock(found: Findings, ax: Axes) -> None:
    """The plot counts samples, so its ticks are put in the report's unit."""
    ax.xaxis.set_major_formatter(lambda samples, _: f"{samples * found.dt:g}")


def _map(found: Findings, ax: Axes) -> None:
    """The phases over the two binned columns. A bin that was not visited stays white."""
    assert found.phases is not None
    across, up = found.source.axes
    colours = np.ones((len(up.edges) - 1, len(across.edges) - 1, 4))
    columns, rows = np.transpose(found.states)
    colours[rows, columns] = blend(found.phases.memberships)
    colours[rows, columns, 3] = 0.3 + 0.7 * np.sqrt(found.weights / found.weights.max())
    edges = []
    for axis in (across, up):  # A bin with no end is drawn as wide as the others.
        finite = axis.edges[np.isfinite(axis.edges)]
        width = np.diff(finite).mean() if len(finite) > 1 else 1
        edges.append(axis.edges.clip(finite[0] - width, finite[-1] + width))
    colours = np.roll(colours, (-up.first, -across.first), axis=(0, 1))
    ax.pcolormesh(*edges, colours, rasterized=True)
    ax.set(xlabel=as_text(across.name, 40), ylabel=as_text(up.name, 40))
    keys = [Patch(color=colour) for colour in palette(min(found.phases.n, 8))]
    legend(ax, keys, [f"phase {a}" for a in range(len(keys))])


def _simplex(found: Findings, ax: Axes) -> None:
    """The observable representation, with the names of the states if they are few."""
    plots.simplex(found.chain, n=found.asked.phases, ax=ax)
    if len(found.states) > MOST_NAMED_STATES:
        return
    spots, chain = np.empty((len(found.states), 2)), found.chain.stepwise
    largest_first = np.argsort(-chain.add_up(recurrent_weights(chain)))
    spots[largest_first] = ax.collections[-1].get_offsets()
    ax.margins(0.2)
    places: dict[tuple, list[int]] = {}  # the states of a phase often coincide
    for i, cell in enumerate(np.rint(4 * (spots - spots.min(0)) / (np.ptp(spots, axis=0) + 1e-12))):
        places.setdefault(tuple(cell), []).append(i)
    for group in places.values():
        text = ", ".join(as_text(found.states[i], 12) for i in group)
        ax.annotate(text, spots[group].mean(0), (0, 11), textcoords="offset points", ha="center")


def _render(drawing: Callable[[Axes], Any], many_points: bool) -> str:
    with rc_context(SVG_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently|No installed font")
        figure = Figure(figsize=(4.8, 3.5), layout=(layout := ConstrainedLayoutEngine()))
        FigureCanvasSVG(figure)
        ax = figure.add_subplot()
        drawing(ax)
        for collection in ax.collections:
            collection.set_rasterized(many_points)
        for line in ax.lines:
            line.set_rasterized(len(line.get_path()) > 2_500)
        layout.execute(figure)
        figure.set_layout_engine(None)  # With an engine, saving would draw everything twice.
        text = io.StringIO()
        figure.savefig(text, format="svg", dpi=200, metadata=dict.fromkeys(("Date", "Creator")))
    svg = _NOT_XML.sub("", text.getvalue())
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()
