import io
import itertools
import re

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import markov_tools as mt
from markov_tools.core.compiled import kernel
from markov_tools.widgets.frames import FRAMES_FOLDER_VARIABLE


def swatch(red=0.0, blue=0.0):
    """A figure whose colour tells which values it was drawn with."""
    return Figure(figsize=(1, 1), facecolor=(red, 0, blue))


def one():
    return 1.0


def pixels(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


def shown(panel):
    return pixels(panel.children[-1].value)


def test_moving_a_slider_replaces_the_bytes_of_one_image():
    panel = mt.explore(swatch, red=[0, 1], blue=np.array([0, 0.2]))
    red, blue, *_, image = panel.children
    assert shown(panel)[0, 0].tolist() == [0, 0, 0]
    red.index = 1
    assert shown(panel)[0, 0].tolist() == [255, 0, 0]
    blue.index = 1
    assert shown(panel)[0, 0].tolist() == [255, 0, 51]
    assert panel.children[-1] is image


def test_a_default_sets_the_start_despite_rounding():
    panel = mt.explore(lambda red=0.3: swatch(red), red=np.linspace(0, 1, 11))
    assert panel.children[0].label == "0.3"


def test_frames_are_drawn_on_demand_and_once():
    calls = []
    panel = mt.explore(lambda k: calls.append(k) or swatch(), k=np.arange(50))
    for index in [3, 0, 3]:
        panel.children[0].index = index
    assert calls == [0, 3]
    assert type(calls[0]) is int


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([1000, 200_000], ["1,000", "200,000"]),
        ([1999, 2000.0], ["1999", "2000"]),
        ([1e3, 1e8], ["1,000", "100,000,000"]),
        ([1 / 3, 1e-9, np.inf], ["0.333", "1e-09", "inf"]),
        ([0.9999, 0.99999], ["0.9999", "0.99999"]),
        (("wet", True), ["wet", "True"]),
    ],
)
def test_labels_are_short_and_distinct(values, labels):
    slider = mt.explore(lambda value: swatch(), value=values).children[0]
    assert [label for label, _ in slider.options] == labels


def test_fresh_and_updated_figures_look_the_same_and_none_stays_open():
    def fresh(height):
        fig, ax = plt.subplots(layout="constrained")
        ax.plot([0, height])
        ax.set(ylim=(0, 3), xlabel="time")
        return fig

    def updated(height):
        kept.axes[0].lines[0].set_ydata([0, height])
        return kept

    before = plt.get_fignums()
    kept = fresh(0)
    panels = [mt.explore(draw, height=[1, 2]) for draw in (fresh, updated)]
    first = shown(panels[0])
    for panel in panels:
        panel.children[0].index = 1
    assert np.array_equal(shown(panels[0]), shown(panels[1]))
    assert not np.array_equal(shown(panels[0]), first)
    assert plt.get_fignums() == before


@pytest.mark.parametrize("panel_index", [0, 1])
def test_labels_that_outgrow_the_layout_get_a_new_one(panel_index):
    figures = []

    def draw(label):
        figures.append(Figure(layout="constrained"))
        figures[-1].subplots(1, 2)[panel_index].set_yticks([0.5], [label])
        return figures[-1]

    mt.explore(draw, label=["1", "a much longer label"]).children[0].index = 1
    left, right = (axes.get_tightbbox() for axes in figures[-1].axes)
    assert 0 <= left.x0 < left.x1 <= right.x0


def test_later_cells_may_reuse_the_names_that_draw_reads():
    notebook = {"swatch": swatch}
    exec("top = 1\ndef scale(x): return top * x\ndef draw(x): return swatch(scale(x))", notebook)
    panel = mt.explore(notebook["draw"], x=[0, 1])
    notebook.update(top=0, swatch=None)
    panel.children[0].index = 1
    assert shown(panel)[0, 0, 0] == 255


@pytest.mark.parametrize("values", [[1, 0], [0, 1]])
def test_an_error_shows_whole_in_place_of_the_picture_and_the_slider_goes_on_working(values):
    def draw(x):
        figure = plt.figure(figsize=(1, 1))
        if x == 0:
            raise ValueError("first line\n<second> line")
        return figure

    slider, *_, message, image = mt.explore(draw, x=values).children
    slider.label = "0"
    assert "ValueError: first line\n&lt;second&gt; line" in message.value
    assert image.layout.visibility == "hidden"
    assert plt.get_fignums() == []
    slider.label = "1"
    assert (message.value, image.layout.visibility) == ("", None)
    assert pixels(image.value).shape == (140, 140, 3)


def test_a_function_that_returns_no_figure_is_told_so():
    assert "returned Axes" in mt.explore(lambda x: swatch().subplots(), x=[0]).children[-2].value


def test_what_draw_prints_is_shown_afresh_even_from_the_cache(capsys):
    slider, *_, message, _ = mt.explore(lambda x: print(f"<{x}>") or swatch(), x=[1, 2]).children
    for slider.label in "212":
        assert re.findall(r"&lt;(\d)&gt;", message.value) == [slider.label]
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    "given", [(0, 10), (1, 9, 2), (0.0, 1, 0.1), (-1.0, 2), (0, 10**12), 5, 0.5]
)
def test_tuples_and_numbers_are_the_ranges_that_interact_makes_of_them(given):
    ours = mt.explore(lambda x: swatch(), x=given).children[0]
    theirs = ipywidgets.interactive(lambda x: None, x=given).children[0]
    assert type(ours) is type(theirs)
    for trait in ["min", "max", "step", "value"]:
        assert getattr(ours, trait) == pytest.approx(getattr(theirs, trait))


def test_a_range_starts_at_the_default_and_plays_through_round_numbers():
    calls = []
    slider, player, *_ = mt.explore(
        lambda x=0.25: calls.append(x) or swatch(), x=(0, 0.4, 0.1)
    ).children
    for index in range(5):
        player.value = index
    assert calls == [0.25, 0, 0.1, 0.2, 0.3, 0.4]
    slider.value = 0.1
    assert player.value == 1


def test_true_is_a_checkbox_and_words_and_dicts_are_dropdowns():
    calls = []
    panel = mt.explore(
        lambda **values: calls.append(values) or swatch(),
        log=True,
        sky=["dry", "wet"],
        rows={"one": [1], "two": [1, 2]},
        length=["1e4", "1e5"],
    )
    log, sky, rows, *_ = panel.children
    kinds = [type(widget).__name__ for widget in panel.children[:5]]
    assert kinds == ["Checkbox", "Dropdown", "Dropdown", "SelectionSlider", "Play"]
    log.value, sky.label, rows.label = False, "wet", "two"
    assert calls[0] == {"log": True, "sky": "dry", "rows": [1], "length": "1e4"}
    assert calls[-1] == {"log": False, "sky": "wet", "rows": [1, 2], "length": "1e4"}


@pytest.mark.parametrize("layout", [None, "constrained"])
@pytest.mark.parametrize("part", ["xlabel", "title", "legend", "figure legend"])
def test_nothing_is_cropped(layout, part):
    def draw(present):
        figure = Figure(figsize=(3, 1.5), layout=layout)
        axes = figure.subplots()
        axes.plot([0, 1], label="a curve")
        if present and part.endswith("legend"):
            owner = axes if part == "legend" else figure
            owner.legend(loc="upper left", bbox_to_anchor=(1.1, 1), labelcolor="red")
        elif present:
            getattr(axes, f"set_{part}")("wide " * 12, color="red")
        return figure

    panel = mt.explore(draw, present=False)
    panel.children[0].value = True
    picture = shown(panel)
    assert (picture == [255, 0, 0]).all(axis=2).any()
    for edge in picture[0], picture[-1], picture[:, 0], picture[:, -1]:
        assert (edge == 255).all()


@pytest.mark.parametrize(
    ("draw", "parameters", "cause"),
    [
        (swatch(), {"red": [0]}, "needs a function"),
        (swatch, {}, "needs a parameter"),
        (swatch, {"red": None}, "'red' needs a range"),
        (swatch, {"red": (1, 2, 4)}, r"give a list: \[1, 2, 4\]"),
        (swatch, {"red": (1, 0)}, "no such range"),
        (swatch, {"red": (0, 1, 0)}, "no such range"),
        (swatch, {"red": (0, np.inf)}, "no such range"),
        (swatch, {"red": (1, 2)}, "default, 0.0"),
        (swatch, {"red": "abc"}, "not str"),
        (swatch, {"red": {0, 1}}, "not set"),
        (swatch, {"red": itertools.count()}, "not count"),
        (swatch, {"red": []}, "at least one value"),
        (swatch, {"red": np.eye(2)}, "flat list"),
        (swatch, {"red": [[0], [1]]}, "numbers and strings, not list"),
        (swatch, {"green": [0]}, "green"),
        (lambda red, blue: None, {"red": [0]}, "blue"),
        (swatch, {"red": [0.5, 1]}, "default, 0.0"),
        (swatch, {"red": range(10**12)}, "limit is 100,000"),
    ],
)
def test_a_bad_declaration_names_its_cause(draw, parameters, cause):
    with pytest.raises(mt.MarkovError, match=cause):
        mt.explore(draw, **parameters)


def test_in_a_build_every_frame_is_saved_with_the_last_slider_fastest(monkeypatch, tmp_path):
    monkeypatch.setenv(FRAMES_FOLDER_VARIABLE, str(tmp_path))
    flipbook = mt.explore(lambda red, blue=1: swatch(red, blue), red=[0, 1], blue=[0, 0.2, 1])
    data, _ = flipbook._repr_mimebundle_()
    names = re.search('data-frames="(.*?)"', data["text/html"])[1].split()
    colours = [tuple(pixels((tmp_path / name).read_bytes())[0, 0, ::2]) for name in names]
    assert colours == list(itertools.product([0, 255], [0, 51, 255]))
    assert pixels(data["image/png"])[0, 0].tolist() == [0, 0, 255]


def test_only_a_build_limits_the_frames(monkeypatch, tmp_path):
    mt.explore(swatch, red=range(20), blue=range(20))
    monkeypatch.setenv(FRAMES_FOLDER_VARIABLE, str(tmp_path))
    for red in range(20), (0, 10**12):
        with pytest.raises(mt.MarkovError, match="frames, and the limit is 200"):
            mt.explore(swatch, red=red, blue=range(20))


def test_values_stay_text_in_the_page(monkeypatch, tmp_path):
    monkeypatch.setenv(FRAMES_FOLDER_VARIABLE, str(tmp_path))
    data, _ = mt.explore(
        lambda name: print(name) or swatch(), name=['"><b>', "x"]
    )._repr_mimebundle_()
    assert "<b>" not in data["text/html"]


def test_small_moves_never_add_up_to_a_wait_for_the_compiler(nothing_compiled):
    loop = kernel(one)
    slider, *_ = mt.explore(lambda x: swatch(loop(work=90_000)), x=range(10)).children
    for slider.index in range(10):
        assert loop._compiled is None


@pytest.mark.parametrize(("first", "second"), [(200_000, 1), (1, 10**7)])
def test_a_heavy_loop_is_compiled_with_the_first_frame_that_needs_it(
    first, second, nothing_compiled
):
    loop = kernel(one)
    slider, *_ = mt.explore(lambda work: swatch(loop(work=work)), work=[first, second]).children
    assert (loop._compiled is not None) == (first > second)
    slider.index = 1
    assert loop._compiled is not None
