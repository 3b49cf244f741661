"""The Sphinx extension, on small books."""

import re
import shutil
import zipfile

import nbformat
import pytest
from bs4 import BeautifulSoup

from tests.book.books import FRONT_MATTER, ROOT, build, small_book, write_book


def read_page(book, name):
    html = (book / "_build/html/chapters" / f"{name}.html").read_text(encoding="utf-8")
    return BeautifulSoup(html, "html.parser").article


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    return small_book(tmp_path_factory.getbasetemp())


def test_only_listed_pages_are_built(book):
    assert not list(book.glob("_build/html/**/unlisted*"))


def test_a_solution_is_folded_with_its_prose_code_and_output(book):
    solution = read_page(book, "01-weather").select_one("details.solution:not([open])").text
    assert all(part in solution for part in ["Start from state 1", "mt.distribution", "0.334"])
    assert "Where next" not in solution


def test_a_slow_cell_prints_its_lines_whole(book):
    assert (
        read_page(book, "02-distributions").select_one(".stream").text.strip() == "one line, slowly"
    )


def test_a_formula_stays_with_its_punctuation(book):
    bound = read_page(book, "02-distributions").select(".unbroken")
    assert [part.text for part in bound] == [r"(\(x\))", r"\(y\),", r"\(w\)."]
    assert bound[0].parent.text.startswith(r"A formula (\(x\)) keeps its marks, as do \(y\), \(z")


def test_the_notebook_spells_out_numbers_references_and_captions(book):
    notebook = nbformat.read(book / "_build/html/notebooks/01-weather.ipynb", 4)
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for expected in [
        "the chance of rain is 33.3% (Fig. 1.1)",
        "the rule of Chapter 2:",
        r"\tag{1.1}",
        "**Theorem 1.1 (A stationary start lasts)**",
        "Use (1.1) and Definition 1.1",
        "<details><summary>Answer</summary>",
        "**Fig. 1.2** The same curve",
        "Schulman [2016]",
    ]:
        assert expected in text


def test_the_repository_address_brings_binder_colab_and_an_install_cell(book):
    links = [link["href"] for link in read_page(book, "01-weather").select(".launch a")]
    notebook = "notebooks/01-weather.ipynb"
    assert links == [
        "run.html",
        f"../{notebook}",
        f"https://mybinder.org/v2/gh/OWNER/NAME/gh-pages?urlpath=lab/tree/{notebook}",
        f"https://colab.research.google.com/github/OWNER/NAME/blob/gh-pages/{notebook}",
    ]
    cells = nbformat.read(book / "_build/html" / notebook, 4).cells
    first_code = next(cell.source for cell in cells if cell.cell_type == "code")
    (wheel,) = book.glob("_build/html/*.whl")
    assert f'"https://github.com/OWNER/NAME/raw/gh-pages/{wheel.name}"' in first_code
    assert f"./{wheel.name}" in (book / "_build/html/binder/requirements.txt").read_text()


def test_the_bundle_holds_the_notebooks_and_a_wheel_of_the_library_alone(book):
    bundle = zipfile.ZipFile(book / "_build/html/markov-book.zip")
    program, wheel, _, *notebooks = bundle.namelist()
    assert (program, notebooks) == ("__main__.py", ["01-weather.ipynb", "02-distributions.ipynb"])
    files = zipfile.ZipFile(bundle.open(wheel)).namelist()
    assert "markov_tools/widgets/live/js/playground.js" in files
    assert all(name.startswith("markov_tools") for name in files)


def test_mentions_of_exercises_and_problems_are_links(book):
    paragraph = read_page(book, "02-distributions").select_one("p:-soup-contains('See')")
    assert [(link.text, link["href"]) for link in paragraph.select("a")] == [
        ("Exercise\n1.1", "01-weather.html#exercise-1-1-a-wet-start"),
        ("Problems 1.1", "01-weather.html#problem-1-1-a-dry-spell"),
        ("2.1", "#problem-2-1-stationary-or-not"),
        ("Exercise 1.1", "01-weather.html"),
    ]
    assert " ".join(paragraph.text.split()) == (
        "See Exercise 1.1, Problems 1.1 and 2.1, Exercise 1.1, Exercise 1.1 and Exercise 9.9."
    )


def test_print_has_a_still_and_the_solution_without_running_anything_again(book):
    assert "Executed notebook" not in build(book, "--builder", "latex")
    tex = (book / "_build/latex/markov-chains.tex").read_text(encoding="utf-8")
    assert tex.count(r"\sphinxincludegraphics") == 3
    assert "Sliders set to stay = 0.6" in tex
    assert "Start from state 1" in tex
    assert re.findall(r"\\chapter\{(\w+)", tex) == ["Tomorrow", "Distributions", "Run"]
    assert tex.index("Preface") < tex.index("Welcome") < tex.index(r"\appendix")
    assert tex.count(r"\caption{") == 3
    assert "a long spell of fog  " in tex and "mt-result" not in tex
    assert "{Theorem 1.1 (A stationary start lasts)}" in tex


def test_a_chapter_runs_again_when_the_library_changes_and_not_before(tmp_path):
    library = tmp_path / "library" / "markov_tools"
    shutil.copytree(ROOT / "markov_tools", library, ignore=shutil.ignore_patterns("__pycache__"))
    cell = "```{code-cell}\nfrom markov_tools.probe import WORD\nprint(WORD)\n```\n"
    book = write_book(tmp_path / "book", {"probe": f"{FRONT_MATTER}# Caf\u00e9\n\n{cell}"})

    def rebuild(word):
        (library / "probe.py").write_text(f"WORD = {word!r}", encoding="utf-8")
        return build(book, PYTHONPATH=str(library.parent))

    assert "Executed notebook" in rebuild("before")
    assert "Executed notebook" not in rebuild("before")
    rebuild("afterwards")
    page = read_page(book, "probe")
    assert "afterwards" in page.text
    assert [link.text for link in page.select(".launch a")] == ["Run this", "Download the notebook"]


def test_a_failing_cell_fails_the_next_build_too(tmp_path):
    write_book(tmp_path, {"broken": FRONT_MATTER + "# Broken\n\n```{code-cell}\n1 / 0\n```\n"})
    for _ in range(2):
        assert "ZeroDivisionError" in build(tmp_path, succeeds=False)


def test_theorems_keep_their_numbers_when_pages_are_read_in_parallel_or_edited(tmp_path):
    def theorem(label):
        return f":::{{prf:theorem}}\n:label: {label}\nTrue.\n:::\n\n"

    # Sphinx reads in parallel from six pages on.
    chapters = {
        f"c{k}": f"# C{k}\n\n{theorem(f't{k}')}{{prf:ref}}`t{7 - k}`\n" for k in range(1, 7)
    }
    build(write_book(tmp_path, chapters))
    for k in range(1, 7):
        page = read_page(tmp_path, f"c{k}")
        assert page.select_one(".caption-number").text.strip() == f"Theorem {k}.1"
        assert page.select_one("a.reference").text == f"Theorem {7 - k}.1"

    edited = chapters["c6"].replace("\n\n", "\n\n" + theorem("inserted"), 1)
    (tmp_path / "chapters/c6.md").write_text(edited, encoding="utf-8")
    build(tmp_path)
    assert read_page(tmp_path, "c1").select_one("a.reference").text == "Theorem 6.2"
