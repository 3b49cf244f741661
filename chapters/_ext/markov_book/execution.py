"""How the chapters run in a build, and when they must run again."""

import hashlib
import os
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.parallel import make_chunks
from sphinx_proof.domain import ProofDomain

import markov_tools

MOST_KERNELS = 4
KERNEL_CONFIG = """\
c.InlineBackend.figure_formats = {"retina"}
c.IPKernelApp.log_level = "ERROR"
c.HistoryManager.enabled = False
# MyST-NB ends a line wherever the kernel happened to flush, so send printed text in one piece.
from ipykernel.iostream import OutStream
OutStream.flush_interval = 3600
"""


class ParallelProofDomain(ProofDomain):
    def merge_domaindata(self, docnames: Any, otherdata: Any) -> None:
        """Sphinx requires this, though sphinx-proof stores and merges its theorems elsewhere."""


def fingerprint(*folders: Path) -> str:
    """A digest that changes whenever a source file under the folders does."""
    digest = hashlib.sha256()
    for folder in folders:
        for file in sorted(folder.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                digest.update(file.relative_to(folder).as_posix().encode() + file.read_bytes())
    return digest.hexdigest()


def prepare_kernels(app: Sphinx) -> None:
    """Set what the chapters' kernels inherit."""
    home = app.outdir.parent / "ipython"
    profile = home / "profile_default"
    profile.mkdir(parents=True, exist_ok=True)
    (profile / "ipython_kernel_config.py").write_text(KERNEL_CONFIG, encoding="utf-8")
    os.environ["IPYTHONDIR"] = str(home)
    os.environ["TQDM_DISABLE"] = "1"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores go to whole chapters


def use_several_cores(app: Sphinx) -> None:
    """Do what ``sphinx-build --jobs`` does, which Jupyter Book has no option for."""
    app.parallel = min(os.cpu_count() or 1, MOST_KERNELS)
    # These take no part in reading pages, but do not say so.
    for name in ("sphinx-mathjax-offline", "sphinx_multitoc_numbering"):
        app.extensions[name].parallel_read_safe = True


def share_out_pages(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    """Each process gets a run of neighbouring pages, so deal the chapters into the first runs."""
    first_runs = sum(map(len, make_chunks(pages, app.parallel)[: app.parallel]))
    pages.sort(key=lambda page: not page.startswith("chapters/"))
    dealt = [pages[first : first_runs : app.parallel] for first in range(app.parallel)]
    pages[:first_runs] = [page for hand in dealt for page in hand]


def pages_that_failed(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> list[str]:
    """Run these again, or a second build would pass with the broken page in place."""
    runs = {page: data.get("exec_data") for page, data in getattr(env, "nb_metadata", {}).items()}
    return [page for page, run in runs.items() if run and not run["succeeded"]]


def setup(app: Sphinx) -> None:
    # Sphinx reads every page again, and so runs it, when an "env" value changes.
    code = fingerprint(Path(markov_tools.__file__).parent, Path(__file__).parent)
    app.add_config_value("code_fingerprint", code, "env")
    app.add_domain(ParallelProofDomain, override=True)
    app.connect("builder-inited", prepare_kernels)
    app.connect("builder-inited", use_several_cores)
    app.connect("env-before-read-docs", share_out_pages)
    app.connect("env-get-outdated", pages_that_failed)
