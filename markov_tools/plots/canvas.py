"""What all the plots share: axes to draw on, and state labels that stay plain text."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, StrMethodFormatter
from numpy.typing import ArrayLike

from markov_tools.core.errors import MarkovError
from markov_tools.core.results import text_width
from markov_tools.plots.fonts import fonts_for
from markov_tools.plots.style import COLOURS, GREY, HEIGHT, INK, STYLE, WIDTH

FONT_SIZE = 11
LETTER_WIDTH = 0.62 * FONT_SIZE  # in points, on average


def axes_or_new(ax: Axes | None, height: float = HEIGHT, width: float = WIDTH) -> Axes:
    """Return `ax`, or the axes of a new figure in the book's style."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt  # A report brings its own axes, and need not wait for this.

    # A notebook's first figure turns on interactive mode, which leaving the context would undo.
    figure = plt.figure(figsize=(width, height), facecolor="white")
    with plt.rc_context(STYLE):
        figure.set_layout_engine("constrained")
        return figure.add_subplot()


def size_in_points(ax: Axes) -> np.ndarray:
    """Return the width and height of the room that `ax` has."""
    room = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return np.asarray(room.size) * 72 / ax.figure.dpi


def as_text(label: Hashable, longest: int = 16) -> str:
    """Spell a label on one short line, so that matplotlib does not read it as mathematics."""
    text = " ".join(str(label).split())
    if len(text) > longest:  # Long names often differ only at one end, so keep both.
        text = text[: longest // 2] + "…" + text[len(text) - (longest - 1) // 2 :]
    return text.replace("$", r"\$")


def name_ticks(axis: Axis, states: Sequence[Hashable], room: float | None = None) -> None:
    """Name the states at positions 0, 1, ... of an axis: all that fit, evenly spaced."""
    across = axis.axis_name == "x"  # type: ignore[attr-defined]
    room = room or size_in_points(axis.axes)[0 if across else 1]
    widest = LETTER_WIDTH * (1 + max(text_width(as_text(state)) for state in states))
    turned = across and widest > 6 * LETTER_WIDTH and widest * len(states) > room
    fitting = max(2, int(room / (widest if across and not turned else 1.3 * FONT_SIZE)))
    positions = np.arange(len(states))
    if len(states) > fitting:
        spaced = MaxNLocator(min(fitting, 8), integer=True, steps=[1, 2, 5, 10])
        positions = np.intersect1d(positions, spaced.tick_values(0, len(states) - 1)).astype(int)
    if turned:
        axis.set_tick_params(labelrotation=90)
    names = [as_text(states[k]) for k in positions.tolist()]
    axis.set_ticks(positions, names, fontfamily=fonts_for(names))


def legend(ax: Axes, handles: Sequence[Artist], names: Iterable[Hashable]) -> None:
    """Put a legend in a row above the axes, where it hides nothing."""
    # Matplotlib drops a name that begins with "_", so each gets a zero-width space in front.
    texts = ["\u200b" + str(name) for name in names]
    ax.legend(
        handles,
        texts,
        prop={"family": fonts_for(texts), "size": rcParams["legend.fontsize"]},
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=min(len(texts), 4),
        frameon=False,
        borderaxespad=0,
        borderpad=0.1,
        handlelength=1.2,
        handletextpad=0.4,
        columnspacing=1,
    )


def round_ticks(*axes: Axis, most: int = 5) -> None:
    """Put a few ticks on each axis, at round numbers."""
    for axis in axes:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))


def log_scale(ax: Axes, low: float, high: float) -> None:
    """Make the vertical axis logarithmic, with plain numbers: formulas are slow to set."""
    ax.set(yscale="log", ylim=(low, high))
    if high < 100 * low:  # Too narrow a range for powers of ten alone to mark.
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.yaxis.set_minor_locator(NullLocator())


def colour_bar(ax: Axes, image: ScalarMappable, label: str, extend: str = "neither") -> None:
    """Put a colour bar beside a square plot, about as tall as it."""
    width, height = size_in_points(ax)
    shrink = min(1, 0.8 * width / height)
    ax.figure.colorbar(image, ax=ax, label=label, extend=extend, shrink=shrink, pad=0.03)


def footnote(ax: Axes, text: str) -> None:
    """Say in a corner what a plot leaves out."""
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1}
    ax.text(0.99, 0.01, text, transform=ax.transAxes, ha="right", va="bottom", size=9, bbox=box,
            color=GREY, zorder=10)  # fmt: skip


def palette(n: int) -> np.ndarray:
    """Return `n` colours as RGBA rows, repeating after the eighth."""
    return to_rgba_array(COLOURS)[np.arange(n) % len(COLOURS)]


def legible_inks(backgrounds: np.ndarray) -> np.ndarray:
    """Return white for each dark RGBA background, and ink for a pale or empty one."""
    dark = (backgrounds[..., :3] @ [0.3, 0.6, 0.1] < 0.5) & (backgrounds[..., 3] > 0)
    return to_rgba_array([INK, "white"])[dark.astype(int)]


def blend(memberships: np.ndarray) -> np.ndarray:
    """Mix the phases' colours for each state, in proportion to its memberships."""
    return (memberships @ palette(memberships.shape[1])).clip(0, 1)


def spot_areas(weights: np.ndarray, largest: float) -> np.ndarray:
    """Size spots by the square root of their weight, so that rare states can still be seen.

    Only a state with a twentieth of the weight can get the `largest` area, or an even spread
    would become one blot.
    """
    return largest * (0.025 + 0.975 * np.sqrt(weights / max(weights.max(), weights.sum() / 20)))


def one_each(values: ArrayLike, states: Sequence[Hashable]) -> np.ndarray:
    """Return `values` as floats, checking that there is one for each state."""
    numbers = np.asarray(values, dtype=float)
    if numbers.shape != (len(states),):
        raise MarkovError(
            f"There are {len(states)} states but values of shape {numbers.shape}. "
            "Give one value a state."
        )
    return numbers
