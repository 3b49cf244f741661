"""Keep a formula on one line with the punctuation that touches it.

A browser may break on either side of a formula, and so start a line with a full stop.
"""

import re

from docutils import nodes
from sphinx.application import Sphinx

OPENING, CLOSING = re.compile(r"[(“]+\Z"), re.compile(r"\A[.,;:?!)”]+")


def take(line: nodes.Element, place: int, marks: re.Pattern[str]) -> str:
    """Cut the marks out of the text at this place in the line, if there are any."""
    text = line[place] if 0 <= place < len(line) else None
    if not (isinstance(text, nodes.Text) and (found := marks.search(text))):
        return ""
    line[place] = nodes.Text(marks.sub("", text))
    return found[0]


def bind_punctuation(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if app.builder.format != "html":
        return
    for formula in list(doctree.findall(nodes.math)):
        line = formula.parent
        place = line.index(formula)
        before, after = take(line, place - 1, OPENING), take(line, place + 1, CLOSING)
        if before or after:
            parts = nodes.Text(before), formula, nodes.Text(after)
            line[place] = nodes.inline("", "", *parts, classes=["unbroken"])


def setup(app: Sphinx) -> None:
    app.connect("doctree-resolved", bind_punctuation)
