"""The book's Sphinx extension, which ``_config.yml`` loads."""

from pathlib import Path

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.typing import ExtensionMetadata

from markov_book import (
    downloads,
    execution,
    exercises,
    glossary,
    live,
    notebooks,
    numbering,
    printing,
    punctuation,
    resolved,
    sliders,
    solutions,
)


def add_static_folder(app: Sphinx, config: Config) -> None:
    config.html_static_path.append(str(Path(__file__).parent / "static"))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("config-inited", add_static_folder)
    app.add_css_file("book.css")
    app.add_js_file("book.js", loading_method="defer")
    for part in (
        downloads,
        execution,
        exercises,
        glossary,
        live,
        notebooks,
        numbering,
        printing,
        punctuation,
        resolved,
        sliders,
        solutions,
    ):
        part.setup(app)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
