"""Sliders with a kernel: ipywidgets that call ``draw`` when they are moved."""

import functools
import traceback
from collections.abc import Sequence
from html import escape
from typing import Any

import ipywidgets

from markov_tools.core.compiled import separate_job
from markov_tools.widgets.controls import Choice, Control, Span, title_of, values_at
from markov_tools.widgets.frames import Camera, quick_png, screen_width

FRAMES_KEPT = 256
PLAY_INTERVAL_MS = 400
FELT_WORK = 100_000  # Loop passes that would make each move lag, if left to Python.
WHOLE_ROW = "auto / 1 / auto / -1"


def panel(camera: Camera, controls: Sequence[Control]) -> ipywidgets.VBox:
    inputs = [_input(control) for control in controls]
    message = ipywidgets.HTML(layout={"grid_area": WHOLE_ROW})
    # One Image whose bytes are replaced: clearing an output and drawing anew would flicker.
    image = ipywidgets.Image(layout={"grid_area": WHOLE_ROW, "max_width": "100%"})

    @functools.lru_cache(FRAMES_KEPT)
    def frame(*settings: float) -> tuple[bytes, int, str]:
        picture = camera.shoot(values_at(controls, settings))
        return quick_png(picture), screen_width(picture), camera.printed

    def show() -> None:
        try:
            image.value, image.width, printed = frame(*(widget.value for widget in inputs))
        except Exception as error:
            # Jupyter hides errors in callbacks, which would leave the old picture standing.
            message.value = _as_text(camera.printed) + _failure(error)
            image.layout.visibility = "hidden"
        else:
            message.value = _as_text(printed)
            image.layout.visibility = None

    def move(_change: object) -> None:
        with separate_job():  # or small moves would add up, until one waits for the compiler
            show()

    players = []
    for row, (control, widget) in enumerate(zip(controls, inputs, strict=True), start=1):
        widget.observe(move, "value")
        widget.layout.grid_area = f"{row} / 1"
        if isinstance(control, Span) or control.kind == "slider":
            players.append(_player(control, widget, row))
    with separate_job(FELT_WORK):  # The time to compile is now, while the cell runs.
        show()
    grid = {"display": "grid", "grid_template_columns": "minmax(0, 32em) auto 1fr"}
    return ipywidgets.VBox([*inputs, *players, message, image], layout=grid)


def _input(control: Control) -> ipywidgets.ValueWidget:
    look: dict[str, Any] = {
        "description": title_of(control),
        "style": {"description_width": "initial"},
        "layout": {"width": "auto"},
    }
    if isinstance(control, Span):
        ends = {"min": control.low, "max": max(control.start, control.stop(control.size - 1))}
        look |= {**ends, "step": control.step, "value": control.start}
        if isinstance(control.step, int):
            return ipywidgets.IntSlider(**look)
        return ipywidgets.FloatSlider(readout_format=".10", **look)
    if control.kind == "checkbox":
        return ipywidgets.Checkbox(value=bool(control.start), indent=False, **look)
    selection = ipywidgets.SelectionSlider if control.kind == "slider" else ipywidgets.Dropdown
    options = [(label, index) for index, label in enumerate(control.labels)]
    return selection(options=options, value=control.start, **look)


def _player(control: Control, slider: ipywidgets.ValueWidget, row: int) -> ipywidgets.Play:
    player = ipywidgets.Play(
        max=control.size - 1,
        interval=PLAY_INTERVAL_MS,
        show_repeat=False,
        layout={"grid_area": f"{row} / 2", "width": "8em"},
    )
    conversions = None if isinstance(control, Choice) else (control.index, control.stop)
    ipywidgets.link((slider, "value"), (player, "value"), conversions)
    return player


def _as_text(text: str, style: str = "") -> str:
    style += "white-space:pre-wrap;word-break:normal;line-height:1.3;margin:0"
    return f'<pre style="{style}">{escape(text)}</pre>' if text else ""


def _failure(error: Exception) -> str:
    cause = _as_text(f"{type(error).__name__}: {error}", "color:var(--jp-error-color1,crimson);")
    where = _as_text("".join(traceback.format_tb(error.__traceback__)))
    return f"{cause}<details><summary>Traceback</summary>{where}</details>"
