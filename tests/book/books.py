"""The books that the tests look at: the real one, and a small one made from the template."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build" / "html"
TOC = yaml.safe_load((ROOT / "_toc.yml").read_text(encoding="utf-8"))
PAGES = [TOC["root"], *(entry["file"] for part in TOC["parts"] for entry in part["chapters"])]


def source(page):
    return (ROOT / f"{page}.md").read_text(encoding="utf-8")


NOTEBOOKS = [page for page in PAGES if "kernelspec:" in source(page).partition("\n#")[0]]
TEMPLATE = source("docs/contributing").split("`````markdown\n")[1].split("`````")[0]
FRONT_MATTER = TEMPLATE.partition("(ch-")[0]
FEATURES = f"""{FRONT_MATTER}# Distributions

See Exercise
1.1, *Problems 1.1 and 2.1*, [Exercise 1.1](01-weather.md), `Exercise 1.1` and Exercise 9.9.

A formula ($x$) keeps its marks, as do $y$, $z$ and $w$.

```{{code-cell}} ipython3
import time

print("one line,", end=" ")
time.sleep(0.5)
print("slowly")
```

```{{code-cell}} ipython3
import matplotlib.pyplot as plt

import markov_tools as mt

mt.estimate(["sun", "sun", "rain", "$5", "sun", "a long spell of fog", "rain", "sun"])
```

```{{code-cell}} ipython3
---
mystnb:
  figure: {{caption: Every kind of control.}}
  image: {{alt: A line that rises.}}
---
def draw(sky, dashed, first_year):
    print(sky, dashed, first_year)
    fig, ax = plt.subplots(figsize=(4, 2))
    ax.plot([first_year, 2002], ls="--" if dashed else "-", label=sky)
    ax.set(xlabel="time")
    ax.legend(loc="upper left", bbox_to_anchor=(1.1, 1))
    return fig


mt.explore(draw, sky=["dry", "wet"], dashed=True, first_year=(1999, 2001))
```

## Problems

### Problem 2.1: Stationary or not

```{{eval-rst}}
.. autofunction:: markov_tools.phases
```

## Glossary

Phase
: A set of states.

Quasi-stationary distribution
: What lasts for a while.

Stationary distribution
: What lasts.
"""


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def built_site():
    if not (SITE / "index.html").exists():
        unavailable("the site is not built: run `make book`")
    return SITE


def write_book(folder, chapters):
    """A book with the real configuration, and the given texts as its chapters."""
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    config["sphinx"]["local_extensions"] = {"markov_book": str(ROOT / "chapters" / "_ext")}
    config["sphinx"]["config"]["bibtex_bibfiles"] = [str(ROOT / "chapters" / "references.bib")]
    part = {"numbered": 1, "chapters": [{"file": f"chapters/{name}"} for name in chapters]}
    files = {f"chapters/{name}.md": text for name, text in chapters.items()}
    appendices = [{"file": "chapters/run"}, {"file": "bibliography"}]
    parts = [part, {"caption": "Appendices", "chapters": appendices}]
    files["chapters/run.md"] = source("chapters/run")
    files["index.md"] = "# Front\n\n## Welcome\n"
    files["bibliography.md"] = source("chapters/bibliography")
    files["_config.yml"] = yaml.safe_dump(config)
    files["_toc.yml"] = yaml.safe_dump({"format": "jb-book", "root": "index", "parts": parts})
    (folder / "chapters").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@functools.cache
def small_book(scratch):
    """The template, and a chapter with all else that the extension acts on. Built once a run."""
    book = write_book(scratch / "small", {"01-weather": TEMPLATE, "02-distributions": FEATURES})
    (book / "unlisted.md").write_text("# Unlisted\n", encoding="utf-8")
    build(book, BOOK_REPOSITORY="https://github.com/OWNER/NAME.git")
    return book


def build(folder, *options, succeeds=True, **environment):
    """Build with warnings as errors, and with ASCII as Python's default encoding."""
    command = ["-c", "from jupyter_book.cli.main import main; main()", "build", str(folder)]
    ascii_locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    result = subprocess.run(
        [sys.executable, *command, "--warningiserror", "--keep-going", *options],
        cwd=folder,
        env=os.environ | ascii_locale | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert (result.returncode == 0) == succeeds, result.stdout
    return result.stdout
