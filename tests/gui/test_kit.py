import csv
from itertools import product

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QTextDocumentFragment
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QGraphicsView

from tests.support.gui import PATIENCE, click, shown_text, type_into
from tokstudio.gui.theme import theme
from tokstudio.gui.widgets.options_form import OptionsForm
from tokstudio.gui.widgets.plots.plot import Plot
from tokstudio.gui.widgets.plots.series import Series
from tokstudio.gui.widgets.text import tooltip
from tokstudio.recipe.card import Card


def contrast(*colors):
    """The ratio of WCAG 2, which asks for 4.5 between text and its background."""

    def luminance(color):
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    dark, light = sorted(luminance(color.getRgbF()) for color in colors)
    return (light + 0.05) / (dark + 0.05)


@pytest.mark.parametrize("name", ["light", "dark"])
def test_text_is_legible_on_every_background(name):
    theme.choose(name)
    papers = ["window", "sidebar", "surface", "sunken", "hover", "accent_soft"]
    pairs = [*product(["text", "muted", "accent_text"], papers), ("on_accent", "accent")]
    pairs += [(tone, f"{tone}_soft") for tone in ("info", "success", "warning", "danger")]
    assert [pair for pair in pairs if contrast(*map(theme.color, pair)) < 4.5] == []
    assert min(contrast(theme.color("text"), theme.token_color(i)) for i in range(6)) >= 4.5


def test_a_tooltip_shows_markup_as_it_is():
    text = "<s> &amp;  <img src=x>"
    assert QTextDocumentFragment.fromHtml(tooltip(text)).toPlainText() == text


def test_a_form_does_not_disturb_a_list_that_is_being_typed(show):
    form = show(OptionsForm(Card()))
    form.changed.connect(lambda *_: form.set_options(form.options))
    type_into(form.control("languages"), "en,  hi,")
    assert form.options.languages == ("en", "hi")
    assert form.control("languages").text() == "en,  hi,"


@pytest.fixture
def plot(show, qtbot):
    plot = show(Plot("Title", "Size", "Ratio", log_x=True))
    plot.set_series([Series("=1+1", [10, 100, 1000], [1.5, 2.5, 3.5]), Series("b", [0], [1])])
    qtbot.waitUntil(plot.save_png.isEnabled, timeout=PATIENCE)
    plot.grab()
    return plot


def test_a_plot_names_the_nearest_value_and_follows_new_ones(plot):
    far_right = QPointF(plot.width(), 0)
    assert plot.canvas.describe(far_right) == "=1+1\nSize: 1,000\nRatio: 3.5"
    plot.set_series([Series("=1+1", [10, 500], [1.5, 4]), Series("b", [], [])])
    assert plot.canvas.describe(far_right) == "=1+1\nSize: 500\nRatio: 4"


def test_a_plot_is_saved_as_a_picture_and_as_inert_numbers(plot, answer, tmp_path):
    answer("save_file", tmp_path / "plot.png")
    click(plot.save_png)
    assert QImage(tmp_path / "plot.png").size() == plot.canvas.size()
    answer("save_file", tmp_path / "plot.csv")
    click(plot.save_csv)
    rows = list(csv.reader((tmp_path / "plot.csv").read_text("utf-8-sig").splitlines()))
    assert rows[:2] == [["Series", "Size", "Ratio"], ["'=1+1", "10", "1.5"]]
    answer("save_file", tmp_path / "plot.csv" / "under-a-file.csv")
    click(plot.save_csv)
    assert "Could not write" in shown_text(plot)


def test_a_click_in_a_plot_moves_its_handle(plot, qtbot):
    plot.set_handle(10)
    viewport = plot.canvas.findChild(QGraphicsView).viewport()
    with qtbot.waitSignal(plot.dragged) as heard:
        QTest.mouseClick(viewport, Qt.MouseButton.LeftButton)
    assert 50 < heard.args[0] < 200
