import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pytest

import markov_tools as mt
from markov_tools.report import page

LABELS = ["<b>bold</b>", "$x$", "$\\frac$", "{{ 7 * 7 }}", "睡眠\x1b"]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def report():
    chain = mt.MarkovChain(mt.models.five_states().matrix, LABELS)
    return mt.analyze(mt.simulate(chain, 3_000, seed=0))


def test_labels_stay_text_in_the_page_and_in_its_pictures(report):
    parsed = Parsed(report.to_html())
    assert set(LABELS[:4]) <= set(parsed.texts) and "bold" not in parsed.texts
    matrix = ElementTree.fromstring(base64.b64decode(parsed.links[1].split(",")[1]))
    assert {*LABELS[:4], "睡眠"} <= set(matrix.itertext())
    assert "\x1b" not in str(report)


def test_the_page_needs_no_other_file(report):
    parsed = Parsed(report.to_html())
    assert len(parsed.links) > 4 and all(link.startswith("data:") for link in parsed.links)
    assert "script" not in parsed.tags


def test_the_inline_report_leaves_the_notebook_alone(report):
    figures, settings = plt.get_fignums(), dict(plt.rcParams)
    html = report._repr_html_()
    assert not Parsed(html).tags & {"html", "body", "h1", "h2", "title"}
    rules = re.findall(r"^(.*?)\s*{", re.search(r"<style>(.*)</style>", html, re.S)[1], re.M)
    assert len(rules) > 10 and all(rule.startswith(".mt-report") for rule in rules)
    assert plt.get_fignums() == figures and dict(plt.rcParams) == settings


@pytest.mark.parametrize("path", ["aa", "ab", "abab" * 9, "aabbcc"])
def test_degenerate_paths_still_give_a_page(path):
    assert "<table" in mt.analyze(list(path)).to_html()


@pytest.mark.parametrize(("paths", "remark"), [(10, ""), (1, ", cut at 500 samples")])
def test_the_caption_says_so_only_if_the_path_was_cut(paths, remark, monkeypatch):
    monkeypatch.setattr("markov_tools.report.figures.MOST_DRAWN_SAMPLES", 500)
    samples = mt.simulate(mt.models.ring(), 1_000, seed=0)
    assert f">The longest path{remark}.<" in mt.analyze(list(samples.reshape(paths, -1))).to_html()


def test_thousands_of_states_give_a_short_report():
    walk = np.random.default_rng(0).integers(-2, 4, 60_000).cumsum() % 3000
    report = mt.analyze(walk)
    html, data = report.to_html(), report.to_dict()
    assert len(html) < 1_500_000 and html.count("<tr>") < 100
    assert len(str(report).splitlines()) < 30
    assert len(data["stationary"]) == 3000 and sum(data["counts"]["values"]) == len(walk) - 1


def test_a_failure_leaves_the_old_page(report, write, tmp_path, monkeypatch):
    file = write("old", "report.html")
    monkeypatch.setattr(page, "draw_all", lambda found: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        report.to_html(file)
    assert file.read_bytes() == b"old" and list(tmp_path.iterdir()) == [file]
