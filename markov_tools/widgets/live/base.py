"""What every live figure shares: checked settings, and a still picture for the book."""

import json
import os
from collections.abc import Callable, Iterable
from html import escape
from numbers import Real
from typing import Any, cast

import matplotlib.pyplot as plt
from anywidget import AnyWidget
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from traitlets import Bool, TraitType

from markov_tools.core.errors import MarkovError, whole_number
from markov_tools.plots.style import WIDTH
from markov_tools.widgets.frames import FRAMES_FOLDER_VARIABLE, Camera, still_and_html
from markov_tools.widgets.live.scripts import STYLE


class Setting(TraitType[Any, Any]):
    """An attribute that Python and the figure share. ``check(value, name)`` gives what to keep."""

    def __init__(self, check: Callable[[Any, str], Any], **conversions: Callable[..., Any]) -> None:
        super().__init__()
        self.check = check
        self.tag(sync=True, **conversions)

    def validate(self, widget: object, value: object) -> Any:
        return self.check(value, str(self.name))


def number(least: float, most: float, whole: bool = False) -> Setting:
    """A setting that takes a number in this range."""

    def check(value: Any, name: str) -> float:
        if not (isinstance(value, Real) and least <= float(value) <= most):
            raise MarkovError(f"{name} must be a number from {least} to {most}, not {value!r}.")
        return whole_number(value, name, int(least)) if whole else float(value)

    return Setting(check)


def one_of(options: Iterable[object]) -> Setting:
    """A setting that takes one of these values."""
    allowed = list(options)

    def check(value: object, name: str) -> object:
        if value not in allowed:
            raise MarkovError(f"{name} must be one of {allowed}, not {value!r}.")
        return allowed[allowed.index(value)]

    return Setting(check)


def panels(count: int, height: float = 3.0) -> list[Axes]:
    """A row of axes for a still."""
    figure = plt.figure(figsize=(WIDTH, height), layout="constrained")
    return list(figure.subplots(1, count, squeeze=False)[0])


class LiveFigure(AnyWidget):
    """A widget in a notebook. In a book build: a still, and the state from which to start."""

    _css = STYLE

    def still(self) -> Axes:
        """Draw a picture for print, and return any of its axes."""
        raise NotImplementedError

    def open(self) -> None:
        if FRAMES_FOLDER_VARIABLE not in os.environ:  # or every page would store its widgets too
            super().open()

    def __repr__(self) -> str:
        return f"<live figure {type(self).__name__}: run this cell in Jupyter to see it>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        if FRAMES_FOLDER_VARIABLE not in os.environ:
            return super()._repr_mimebundle_(**options)
        plumbing = {*AnyWidget.class_trait_names(), "_esm", "_css", "_anywidget_id"}
        state = self.get_state([key for key in self.keys if key not in plumbing])
        text = escape(json.dumps(state, separators=(",", ":"), allow_nan=False))
        picture = Camera(lambda: cast(Figure, self.still().figure)).shoot({})
        html = f'<div data-live="{type(self).__name__}" data-state="{text}"></div>'
        return still_and_html(picture, html)


class Moving(LiveFigure):
    """A live figure with a walker, which takes ``speed`` steps a second while ``playing``."""

    speed = number(0.5, 10_000)
    playing = Bool(False).tag(sync=True)
