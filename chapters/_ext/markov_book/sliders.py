"""Put the pre-drawn sliders of `markov_tools.explore` on the page."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from markov_tools.widgets.frames import FRAMES_FOLDER_VARIABLE

FRAME_LIST = re.compile(r'<div class="explore-controls" data-frames="([^"]*)"')


def frames_folder(app: Sphinx) -> Path:
    return app.outdir.parent / "frames"


def select_static_sliders(app: Sphinx) -> None:
    os.environ[FRAMES_FOLDER_VARIABLE] = str(frames_folder(app))


def stills_with_html(
    doctree: nodes.document, opening: re.Pattern[str]
) -> Iterator[tuple[nodes.Element, nodes.image, nodes.raw]]:
    """Each output whose HTML opens like this, with its two parts, of which MyST-NB would keep one.

    The still is an ordinary image, so it has alt text, is printed, and shows without scripts.
    """
    for html in list(doctree.findall(nodes.raw)):
        if opening.match(html.astext()):
            bundle = html.parent.parent
            still = next(bundle.findall(nodes.image))
            still["classes"].append("no-scaled-link")
            html["classes"] = []  # the theme would paint HTML output light in the dark theme
            yield bundle, still, html


def join_still_and_controls(app: Sphinx, doctree: nodes.document) -> None:
    for bundle, still, controls in stills_with_html(doctree, FRAME_LIST):
        values = next(bundle.findall(nodes.literal_block)).astext()
        note = nodes.paragraph("", "", nodes.emphasis(text=values))
        in_print = nodes.container("", note, classes=["explore-still-note"])
        bundle.replace_self(nodes.container("", still, controls, in_print, classes=["explore"]))


def copy_frames(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    names = " ".join(FRAME_LIST.findall(context.get("body", ""))).split()
    if names:
        app.add_js_file("explore.js", loading_method="defer")
        (app.outdir / "_frames").mkdir(exist_ok=True)
    for name in names:
        shutil.copyfile(frames_folder(app) / name, app.outdir / "_frames" / name)


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", select_static_sliders)
    app.connect("doctree-read", join_still_and_controls)
    app.connect("html-page-context", copy_frames)
