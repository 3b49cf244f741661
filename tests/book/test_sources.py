"""The chapters keep to the template in docs/contributing.md. Nothing is run here."""

import functools
import itertools
import re
from pathlib import Path

import jupytext
import pytest
import yaml

ROOT = Path(__file__).parents[2]
CHAPTERS = sorted(ROOT.glob("chapters/[0-9][0-9]-*.md"))
PAGES = sorted(ROOT.glob("chapters/*.md"))
NOTEBOOKS = [page for page in PAGES if "{code-cell}" in page.read_text(encoding="utf-8")]
ROLES = {"eval", "numref", "eq", "prf:ref", "cite:t", "cite:p"}
BOXES = {"admonition", "note", "warning", "dropdown"} | {
    f"prf:{kind}"
    for kind in ["definition", "theorem", "lemma", "proposition", "corollary", "example", "proof"]
}

each_chapter = pytest.mark.parametrize("page", CHAPTERS, ids=lambda page: page.stem)
each_notebook = pytest.mark.parametrize("page", NOTEBOOKS, ids=lambda page: page.stem)


@functools.cache
def read(page):
    return jupytext.read(page)


def cells(page, kind=None):
    return [cell for cell in read(page).cells if kind in (None, cell.cell_type)]


def prose(page):
    return "\n\n".join(cell.source for cell in cells(page, "markdown"))


def headings(text):
    return re.findall(r"^#+ .*", re.sub(r"(?ms)^```.*?^```", "", text), re.MULTILINE)


def exercises(page, kind="Exercise"):
    return re.findall(rf"^### {kind} (\d+\.\d+): \S", prose(page), re.MULTILINE)


def sliders(page):
    return [cell for cell in cells(page, "code") if "mt.explore(" in cell.source]


def solutions(page):
    """Each solution's heading cell, and the cells that JupyterLab folds under it."""
    everything = cells(page)
    for index, cell in enumerate(everything):
        if cell.cell_type == "markdown" and "#### Solution" in headings(cell.source):
            rest = everything[index + 1 :]
            body = itertools.takewhile(
                lambda cell: cell.cell_type == "code" or not headings(cell.source), rest
            )
            yield cell, list(body), rest


def test_the_chapters_are_numbered_from_1_to_21():
    assert [int(page.name[:2]) for page in CHAPTERS] == list(range(1, 22))


def test_the_contents_list_every_page_and_nothing_else():
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
    listed = [toc["root"]] + [entry["file"] for part in toc["parts"] for entry in part["chapters"]]
    assert sorted(ROOT / f"{name}.md" for name in listed) == sorted(
        [*PAGES, *ROOT.glob("docs/*.md")]
    )


def test_every_numbered_box_has_a_label_of_its_own():
    # A parallel build would let one chapter's label silently replace another's.
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    labels = re.findall(r"^:+\{prf:(?!proof).*\n(?::label: (\S+))?", text, re.MULTILINE)
    assert all(labels)
    assert sorted(labels) == sorted(set(labels))


@each_chapter
@pytest.mark.parametrize(("kind", "fewest"), [("Exercise", 5), ("Problem", 4)])
def test_there_are_enough_exercises_and_problems_numbered_in_order(page, kind, fewest):
    found = exercises(page, kind)
    assert len(found) >= fewest
    assert found == [f"{int(page.name[:2])}.{n}" for n in range(1, len(found) + 1)]


@each_chapter
def test_each_problem_has_its_heading_among_the_instructors_solutions(page):
    def problems(text):
        return [heading for heading in headings(text) if heading.startswith("### Problem ")]

    solved = (ROOT / "coursework/solutions" / f"{page.name[:2]}.md").read_text(encoding="utf-8")
    assert problems(solved) == problems(prose(page))


def test_every_exercise_and_problem_that_is_mentioned_exists():
    kinds = "Exercise", "Problem"
    known = {(kind, n) for page in CHAPTERS for kind in kinds for n in exercises(page, kind)}
    for page in [*PAGES, *ROOT.glob("docs/*.md")]:
        text = page.read_text(encoding="utf-8")
        assert set(re.findall(r"(Exercise|Problem)s?\s(\d+\.\d+)", text)) <= known, page.name


@each_chapter
def test_each_exercise_has_a_folded_solution_with_code(page):
    found = list(solutions(page))
    assert len(found) == len(exercises(page))
    for number, (heading, body, rest) in zip(exercises(page), found, strict=True):
        assert heading.source.strip() == "#### Solution", f"{number}: put +++ around the heading"
        assert heading.metadata.get("jp-MarkdownHeadingCollapsed"), f"{number} is not folded"
        assert any(cell.cell_type == "code" for cell in body), f"{number} runs no code"
        assert len(body) < len(rest), "end with '## Where next', or Run All opens the solution"
        assert re.match(r"(\(.*\)=\n+)?#{2,3} ", rest[len(body)].source.strip()), (
            f"{number}: put +++ before the next heading, or the prose above it stays unfolded"
        )


@each_chapter
def test_a_chapter_has_a_slider_a_quick_check_and_the_closing_sections(page):
    assert sliders(page)
    assert "{admonition} Quick check" in prose(page)
    sections = [heading[3:] for heading in headings(prose(page)) if heading.startswith("## ")]
    assert sections[-5:] == ["Summary", "Exercises", "Problems", "Notes", "Where next"]


@each_notebook
def test_figures_have_a_caption_and_alt_text(page):
    for cell in cells(page, "code"):
        if "mystnb" in cell.metadata or cell in sliders(page):
            options = cell.metadata.get("mystnb", {})
            assert options.get("figure", {}).get("caption"), cell.source
            assert options.get("image", {}).get("alt"), cell.source


@each_notebook
def test_code_that_is_shown_fits_the_page(page):
    for cell in cells(page, "code"):
        if "hide-input" not in cell.metadata.get("tags", []):
            assert [line for line in cell.source.splitlines() if len(line) > 82] == []


@each_notebook
def test_only_syntax_that_converts_to_a_plain_notebook_is_used(page):
    text = prose(page)
    assert set(re.findall(r"\{([a-z:]+)\}`", text)) <= ROLES
    assert set(re.findall(r"^:{3,}\{(.+?)\}", text, re.MULTILINE)) <= BOXES
    assert not re.findall(r"^ *```+\{.*|^ +:::.*", text, re.MULTILINE), "use unindented ::: fences"
    assert {tag for cell in cells(page) for tag in cell.metadata.get("tags", [])} <= {"hide-input"}


@each_notebook
def test_cells_install_download_and_silence_nothing(page):
    for cell in cells(page, "code"):
        assert not re.search(r"pip install|https?://|filterwarnings|simplefilter", cell.source)
