"""Put the live figures of `markov_tools.live` on the page."""

import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from markov_book.sliders import stills_with_html
from markov_tools.widgets.live.scripts import STYLE, for_page

MOUNT = re.compile(r'<div data-live="(\w+)"')


def join_still_and_mount(app: Sphinx, doctree: nodes.document) -> None:
    for bundle, still, mount in stills_with_html(doctree, MOUNT):
        note = nodes.emphasis(text="A still of a figure that is live on the book's website.")
        parts = still, mount, nodes.paragraph("", "", note)
        bundle.replace_self(nodes.container("", *parts, classes=["live-figure"]))


def add_scripts(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    """Give a page the scripts of its own figures, and no others."""
    names = sorted(set(MOUNT.findall(context.get("body", ""))))
    folder = app.outdir / "_static" / "live"
    for name in names:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.js").write_text(for_page(name), encoding="utf-8")
        app.add_js_file(f"live/{name}.js", loading_method="defer")
    if names:
        (folder / "live.css").write_text(STYLE, encoding="utf-8")
        app.add_css_file("live/live.css")


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", join_still_and_mount)
    app.connect("html-page-context", add_scripts)
