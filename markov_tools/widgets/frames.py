"""Turn figures into pictures: the frames of a slider, and the stills of a book build."""

import contextlib
import io
import operator
from collections.abc import Callable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import LayoutEngine
from matplotlib.transforms import Bbox
from PIL import Image

from markov_tools.core.errors import MarkovError

# A book build sets this to the folder that it copies into the site.
FRAMES_FOLDER_VARIABLE = "MARKOV_TOOLS_FRAMES"
DOTS_PER_INCH = 140
SCREEN_PIXELS_PER_INCH = 110
MARGIN_INCHES = 0.05


class Camera:
    """Call ``draw`` and photograph the figure that it returns.

    Laying a figure out costs more than painting it, and makes the axes jump from
    frame to frame. So the last layout is kept until something no longer fits.
    What still sticks out of the figure makes the picture larger.
    """

    def __init__(self, draw: Callable[..., Figure]) -> None:
        self._draw = draw
        self._figure: Figure | None = None
        self._engine: LayoutEngine | None = None
        self._plan: object = None
        self._boxes: list[Bbox] = []
        self._label_room: list[int] = []
        self._bleeds = False
        self._view: Bbox | None = None
        self.printed = ""

    def shoot(self, values: Mapping[str, Any]) -> Image.Image:
        """The picture for one value of each parameter. What ``draw`` prints goes to `printed`."""
        figure = self._call_draw(values)
        if figure is not self._figure:
            FigureCanvasAgg(figure)
            figure.set_dpi(DOTS_PER_INCH)
            self._figure, self._engine = figure, figure.get_layout_engine()
        if self._engine is None:
            return _paint(figure, _view_of(figure))
        figure.set_layout_engine("none")
        plan, label_sizes = _plan_of(figure), _label_sizes(figure)
        if plan == self._plan and all(map(operator.le, label_sizes, self._label_room)):
            for axes, box in zip(figure.axes, self._boxes, strict=True):
                takes_part = axes.get_in_layout()
                axes.set_position(box)
                axes.set_in_layout(takes_part)
            picture = _paint(figure, self._view)
            if self._bleeds or not _touches_edge(picture):
                return picture
        self._engine.execute(figure)
        self._plan, self._label_room = plan, label_sizes
        self._boxes = [axes.get_position(original=True) for axes in figure.axes]
        self._view = _view_of(figure)
        picture = _paint(figure, self._view)
        self._bleeds = _touches_edge(picture)  # then a new layout would not help next time
        return picture

    def _call_draw(self, values: Mapping[str, Any]) -> Figure:
        open_before, output = set(plt.get_fignums()), io.StringIO()
        try:
            with contextlib.redirect_stdout(output):
                figure = self._draw(**values)
        finally:
            self.printed = output.getvalue()
            for number in set(plt.get_fignums()) - open_before:
                plt.close(number)
        if not isinstance(figure, Figure):
            raise MarkovError(
                f"The function given to explore returned {type(figure).__name__}, not a "
                "matplotlib Figure. End it with `return fig`, or `return ax.figure`."
            )
        plt.close(figure)  # or the notebook would show it a second time
        return figure


def _plan_of(figure: Figure) -> object:
    """What two figures must share for the layout of one to serve the other."""
    if figure.subfigs:
        return object()  # the layout moves subfigures too, so it is never reused
    specs = [axes.get_subplotspec() for axes in figure.axes]
    return figure.bbox.bounds, len(figure.legends), [spec and spec.get_geometry() for spec in specs]


def _label_sizes(figure: Figure) -> list[int]:
    """In characters and lines, which cost far less to measure than pixels."""
    sizes = []
    for axes in figure.axes:
        sizes.append(max((len(label.get_text()) for label in axes.get_yticklabels()), default=0))
        legend = axes.get_legend()
        sizes.append(max((len(t.get_text()) for t in legend.texts), default=0) if legend else 0)
        titles = axes.get_title(), axes.get_xlabel(), axes.get_ylabel()
        sizes += [len(title.splitlines()) for title in titles]
    return sizes


def _view_of(figure: Figure) -> Bbox | None:
    """The box, in inches, that holds the figure and all its labels. None if the figure does."""
    # Matplotlib 3.9 leaves out the length of an axis's label, unless it is named.
    labels = [axis.label for ax in figure.axes if ax.axison for axis in (ax.xaxis, ax.yaxis)]
    artists = [*figure.get_default_bbox_extra_artists(), *labels]
    page, drawn = figure.bbox_inches, figure.get_tightbbox(bbox_extra_artists=artists)
    if all(page.padded(0.01).contains(*corner) for corner in drawn.get_points()):
        return None
    # A stray label may lie miles away.
    return Bbox.intersection(Bbox.union([page, drawn.padded(MARGIN_INCHES)]), page.expanded(5, 5))


def _paint(figure: Figure, view: Bbox | None) -> Image.Image:
    if view is not None:
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=DOTS_PER_INCH, bbox_inches=view)
        return Image.open(file).convert("RGB")
    canvas = figure.canvas
    assert isinstance(canvas, FigureCanvasAgg)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _touches_edge(picture: Image.Image) -> bool:
    pixels = np.asarray(picture)
    edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return bool((edge != edge[0]).any())


def screen_width(picture: Image.Image) -> int:
    """The width in CSS pixels at which a picture matches the notebook's other figures."""
    return round(picture.width * SCREEN_PIXELS_PER_INCH / DOTS_PER_INCH)


def still_and_html(picture: Image.Image, html: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """A cell's output in a book build, with its metadata. The page keeps both parts."""
    data = {"image/png": quick_png(picture), "text/html": html}
    return data, {"image/png": {"width": screen_width(picture)}}


def quick_png(picture: Image.Image) -> bytes:
    """Encode for a reader who is waiting."""
    buffer = io.BytesIO()
    picture.save(buffer, "png", compress_level=1)
    return buffer.getvalue()


def small_webp(picture: Image.Image) -> bytes:
    """Encode for a reader who is downloading."""
    buffer = io.BytesIO()
    few_colours = picture.quantize(256, Image.Quantize.FASTOCTREE)
    few_colours.save(buffer, "webp", lossless=True, method=1, quality=0)
    return buffer.getvalue()
