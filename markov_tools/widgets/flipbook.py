"""Sliders without a kernel: every frame saved as a file, behind HTML inputs."""

import hashlib
import itertools
import json
import math
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

from markov_tools.core.errors import MarkovError
from markov_tools.widgets.controls import Choice, Control, title_of, values_at
from markov_tools.widgets.frames import Camera, small_webp, still_and_html

MAX_FRAMES = 200


class Flipbook:
    """The output of `explore` in a book build: a still, and the HTML that brings it to life."""

    def __init__(self, camera: Camera, controls: Sequence[Control], folder: Path) -> None:
        _check_size(controls)
        choices = [control.listed() for control in controls]
        start = tuple(choice.start for choice in choices)
        still = camera.shoot(values_at(choices, start))
        printed, files, texts = camera.printed, [], []
        folder.mkdir(parents=True, exist_ok=True)
        # The last slider varies fastest; the page's script counts in the same order.
        for position in itertools.product(*(range(choice.size) for choice in choices)):
            drawn = position == start
            frame = small_webp(still if drawn else camera.shoot(values_at(choices, position)))
            texts.append(printed if drawn else camera.printed)
            files.append(hashlib.sha256(frame).hexdigest()[:16] + ".webp")
            (folder / files[-1]).write_bytes(frame)

        parts = "".join(map(_labelled_input, choices)) + _printed_text(texts, printed)
        html = f'<div class="explore-controls" data-frames="{" ".join(files)}">{parts}</div>'
        settings = ", ".join(f"{title_of(c)} = {c.labels[c.start]}" for c in choices)
        self._data, self._metadata = still_and_html(still, html)
        self._data["text/plain"] = f"Sliders set to {settings}. {printed}".strip()

    def _repr_mimebundle_(self, **_options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        return self._data, self._metadata


def _check_size(controls: Sequence[Control]) -> None:
    frames = math.prod(control.size for control in controls)
    if frames > MAX_FRAMES:
        sizes = " x ".join(f"{control.size:,} ({control.name})" for control in controls)
        raise MarkovError(
            f"These sliders have {sizes} = {frames:,} frames, and the limit is {MAX_FRAMES}, "
            "since a web page needs every frame drawn in advance. List fewer values."
        )


def _labelled_input(control: Choice) -> str:
    labels, title = control.labels, escape(title_of(control))
    shared = f'aria-label="{title}" autocomplete="off"'
    if control.kind == "checkbox":
        field = f'<input type="checkbox" {shared}{" checked" * control.start}>'
    elif control.kind == "dropdown":
        options = "".join(
            f"<option{' selected' * (index == control.start)}>{escape(label)}</option>"
            for index, label in enumerate(labels)
        )
        field = f"<select {shared}>{options}</select>"
    else:
        field = (
            f'<input type="range" {shared} min="0" max="{len(labels) - 1}" '
            f'value="{control.start}" data-labels="{escape(json.dumps(labels))}">'
            f'<output style="min-width: {max(map(len, labels))}ch">'
            f"{escape(labels[control.start])}</output>"
        )
    return f"<label><span>{title}</span>{field}</label>"


def _printed_text(texts: list[str], first: str) -> str:
    lines = max(len(text.splitlines()) for text in texts)
    shape = f'data-printed="{escape(json.dumps(texts))}" style="min-height: {lines}lh"'
    return f"<samp {shape}>{escape(first)}</samp>" if lines else ""
