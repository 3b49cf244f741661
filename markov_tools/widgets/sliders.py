"""Sliders for a figure: one declaration, live in a notebook and pre-drawn on a web page."""

import os
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import ipywidgets
from matplotlib.figure import Figure

from markov_tools.widgets.controls import declare
from markov_tools.widgets.flipbook import Flipbook
from markov_tools.widgets.frames import FRAMES_FOLDER_VARIABLE, Camera
from markov_tools.widgets.panel import panel


def explore(draw: Callable[..., Figure], /, **parameters: Any) -> ipywidgets.VBox | Flipbook:
    """Give a figure one control for each parameter, as ``ipywidgets.interact`` does.

    Make the call the last line of a cell. In a notebook, moving a control calls
    ``draw``. What it prints, or the error that it raises, is shown with the picture.
    While the book is built, every frame is drawn in advance instead, so that the
    same controls work on the website with no Python behind them.

    Parameters
    ----------
    draw : callable
        Takes one value of each parameter, by name, and returns a matplotlib
        Figure: a new one or, faster, the same one with its artists updated. The
        picture must depend on the arguments alone, so seed any randomness. A
        default in the signature sets where a range or list starts. Global names
        keep the meaning that they had when `explore` was called.
    **parameters
        ``(0, 10)`` or ``(0, 1, 0.1)`` is a slider from the first number to the
        second, both included, in steps of the third. A single number is a slider
        around it. A list, range or 1-D array of numbers is a slider with just those
        stops. A list of words, or a dict from names to any values, is a dropdown.
        ``True`` or ``False`` is a checkbox. Each slider has a play button.

    Returns
    -------
    ipywidgets.VBox
        The controls, and below them the picture.

    Raises
    ------
    MarkovError
        If the parameters do not fit ``draw``, a list has over 100,000 values, or,
        in a book build alone, the controls have over 200 combinations.

    Examples
    --------
    >>> import matplotlib.pyplot as plt
    >>> import markov_tools as mt
    >>> def draw(steps=2):
    ...     fig, ax = plt.subplots()
    ...     ax.bar(range(5), mt.distribution(mt.models.five_states(), steps, start=1))
    ...     return fig
    >>> panel = mt.explore(draw, steps=range(10))
    >>> panel.children[0].label
    '2'
    """
    controls = declare(draw, parameters)
    camera = Camera(_with_frozen_names(draw))
    if folder := os.environ.get(FRAMES_FOLDER_VARIABLE):
        return Flipbook(camera, controls, Path(folder))
    return panel(camera, controls)


def _with_frozen_names(draw: Callable[..., Figure]) -> Callable[..., Figure]:
    """A copy of ``draw`` whose global names keep the meaning that they have now.

    Sliders are moved after later cells have run, and those reuse names such as ``fig``.
    """
    if not isinstance(draw, FunctionType):
        return draw
    notebook = draw.__globals__
    names = dict(notebook)

    def rebound(old: FunctionType) -> FunctionType:
        new = FunctionType(old.__code__, names, old.__name__, old.__defaults__, old.__closure__)
        new.__kwdefaults__ = old.__kwdefaults__
        return new

    for name, value in notebook.items():
        if isinstance(value, FunctionType) and value.__globals__ is notebook:
            names[name] = rebound(value)
    return rebound(draw)
