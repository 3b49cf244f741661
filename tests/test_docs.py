"""The examples in the README and the docs, run as they are written."""

import re
from pathlib import Path

import numpy as np
import pytest
from dask.distributed import Client, LocalCluster

import markov_tools as mt

ROOT = Path(__file__).parents[1]


def run_example(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    names = {"__name__": "__main__"}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    return names


def test_the_readme_example_prints_what_its_comments_say(capsys):
    names = run_example("README.md")
    share, phases = capsys.readouterr().out.splitlines()[:2]
    assert float(share) == pytest.approx(mt.stationary(names["wells"]).max(), rel=0.4)
    assert phases.startswith("4 phases")
    assert mt.detailed_balance_test(names["path"], seed=0).pvalue < 0.01
    found = mt.estimate_entropy_production(names["path"], seed=0)
    assert found.value == pytest.approx(0.00115, rel=0.4)
    assert 0.00115 < found.low < 0.0012  # The README says that this interval just misses.


def test_the_first_example_analyses_a_table(capsys):
    names = run_example("docs/which-call.md")
    assert names["chain"].states == ("drizzle", "fog", "rain", "snow", "sun")
    assert "Long run" in capsys.readouterr().out


def test_the_guide_names_only_calls_that_exist():
    text = (ROOT / "docs/which-call.md").read_text(encoding="utf-8")
    ours, others = text.split("## Coming from another package")
    calls = re.findall(r"`(\w+)[`(.]", ours) + re.findall(r"^\| `(\w+)", others, re.MULTILINE)
    assert len(calls) > 40
    assert set(calls) <= set(mt.__all__)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"(`+).*?\1", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_dask_recipe_counts_a_folder_on_a_cluster(tmp_path):
    rng = np.random.default_rng(0)
    paths = [rng.integers(first, first + 4, 2_000) for first in range(-3, 7)]
    for number, path in enumerate(paths):
        np.save(tmp_path / f"{number}.npy", path)
    count_folder = run_example("docs/performance.md")["count_folder"]
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster):
        counts = sum(count_folder(tmp_path))
        assert cluster.scheduler.n_tasks >= len(paths)
    assert counts.states == tuple(range(-3, 10))
    assert np.array_equal(counts.matrix, mt.count(paths).matrix)
