"""A ranking as text, HTML, a frame and a chart."""

import datetime as dt
import io
import math
import sys
from xml.etree import ElementTree

import matplotlib
import pytest
from matplotlib.figure import Figure

from streamfeat import Ranking
from streamfeat._render import charts, fonts

matplotlib.use("agg")


def ranking(scores):
    return Ranking._of(scores, len(scores))


def axes():
    return Figure().add_subplot()


def test_columns_line_up_in_any_script():
    assert str(ranking({("new", "york"): 12.5, "味道": 0.25, "a\x1b[0m": -1.0})).splitlines() == [
        "rank  feature   score",
        "   1  new york  12.50",
        "   2  味道       0.25",
        "   3  a\\x1b[0m  -1.00",
    ]


def test_small_empty_and_infinite_scores():
    assert str(ranking({"a": 0.000012346})).endswith("0.00001235")
    assert str(ranking({"a": math.inf, "b": 0.0})).split()[-4:] == ["inf", "2", "b", "0.0000"]
    assert str(Ranking()) == "rank  feature  score"


def test_html_has_bars_and_keeps_features_as_text():
    table = ElementTree.fromstring(ranking({"<script>&": 2.0, "$x$": 0.5})._repr_html_())
    assert [row[1].text for row in table.find("tbody")] == ["<script>&", "$x$"]
    assert [bar.get("style").split(";")[0] for bar in table.iter("div")] == ["width:100.0%", "width:25.0%"]
    assert "tex2jax_ignore" in table.get("class")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_to_frame(library):
    frame = ranking({("a", "b"): 2.0, ("c", "d"): 1.0}).to_frame(library)
    assert [tuple(pair) for pair in frame["feature"]] == [("a", "b"), ("c", "d")]
    assert list(frame["score"]) == [2.0, 1.0]
    assert list(Ranking().to_frame(library).columns) == ["feature", "score"]


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        Ranking().to_frame()


def test_bars_are_best_first_and_never_mathematics():
    ax = ranking({"$\\nonsense$": 3.0, ("new", "york"): 2.0, "low": -1.0}).plot()
    ax.figure.savefig(io.BytesIO())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["$\\nonsense$", "new york", "low"]
    assert [bar.get_width() for bar in ax.patches] == [3.0, 2.0, -1.0]
    assert ax.yaxis_inverted()
    matplotlib.pyplot.close(ax.figure)


@pytest.mark.filterwarnings("error")
def test_empty_charts():
    for ax in (Ranking().plot(axes()), Ranking.plot_ranks({}, ax=axes())):
        ax.figure.savefig(io.BytesIO())
        assert not ax.lines and not ax.texts


def test_without_a_font_there_is_one_warning_and_no_boxes(monkeypatch):
    monkeypatch.setattr(fonts, "_installed", dict)
    with pytest.warns(UserWarning, match="no installed font") as caught:
        ax = ranking({"味道": 2.0, "很好": 1.0}).plot(axes())
        ax.figure.savefig(io.BytesIO())
    assert len(caught) == 1 and ax.get_yticklabels()[0].get_text() == "\\u5473\\u9053"


@pytest.mark.filterwarnings("error")
def test_another_font_supplies_what_the_first_lacks():
    # matplotlib ships a font with this letter, though its default has none.
    ax = ranking({"\u210a": 1.0}).plot(axes())
    ax.figure.savefig(io.BytesIO())
    (label,) = ax.get_yticklabels()
    assert label.get_text() == "\u210a" and len(label.get_fontfamily()) == 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["pdf", "eps", "svg", "png"])
def test_format_characters_are_escapes_but_for_joiners(form):
    ax = ranking({"a\ufeffb": 3.0, "\u00ad\u070f\U000e0067": 2.0, "a\u200cb\u200d": 1.0}).plot(axes())
    ax.figure.savefig(io.BytesIO(), format=form)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names == ["a\\ufeffb", "\\xad\\u070f\\U000e0067", "a\u200cb\u200d"]


def test_times_on_the_axis_do_not_run_into_each_other():
    days = [dt.datetime(1987, 4, 1) + dt.timedelta(day) for day in range(0, 63, 2)]
    ax = Ranking.plot_ranks(dict.fromkeys(days, ranking({"a": 1.0})), 1, axes())
    ax.figure.savefig(io.BytesIO())
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert len(boxes) > 2 and not any(map(type(boxes[0]).overlaps, boxes, boxes[1:]))


def test_episodes_show_the_highest_peaks_in_their_order():
    steps = [{"noise": 2.0}, {"first": 30.0, "noise": 1.0}, {"second": 90.0, "first": 20.0}, {}]
    charts.episodes(ax := axes(), dict(enumerate(map(ranking, steps))), 2)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["first", "second"]
    (dots,) = ax.collections
    assert (dots.get_offsets().tolist(), list(dots.get_array())) == ([[2, 0], [1, 0], [2, 1]], [2, 1, 1])
    assert ax.get_xlim()[1] >= 3


@pytest.mark.parametrize("positions", [[10, 20, 30], [dt.datetime(2024, 1, day) for day in (1, 2, 3)]])
def test_ranks_along_a_stream(positions):
    steps = [{"a": 2.0, "b": 1.0}, {"a": 3.0, "b": 2.0, "c": 1.0}, {"c": 3.0, "a": 2.0, "b": 1.0}]
    ax = Ranking.plot_ranks(dict(zip(positions, map(ranking, steps), strict=True)), 2, axes())
    ax.figure.savefig(io.BytesIO())
    assert [text.get_text() for text in ax.texts] == ["c", "a"]
    assert [list(line.get_ydata()) for line in ax.lines] == [[4, 3, 1], [1, 1, 2]]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["1", "2", "3", "lower"]


def test_mixed_features_become_text_in_polars():
    assert ranking({1: 2.0, "aa": 1.0}).to_frame("polars")["feature"].to_list() == ["1", "aa"]
