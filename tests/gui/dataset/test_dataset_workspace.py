import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QGraphicsView

from tests.support.gui import PATIENCE, click, control, settle, shown_text, type_into
from tests.support.recipes import trained_on
from tests.support.rows import jsonl, numbers, numbers_tokenizer
from tokstudio import Source
from tokstudio.gui.dataset.length import snapped
from tokstudio.gui.dataset.workspace import DatasetWorkspace
from tokstudio.gui.widgets.tokenizer.entries import TokenizerList

RECORDS = [
    {"text": f"x {numbers(size - 1)}", "reply": "<b>no</b> 1", "label": index}
    for index, size in enumerate([2200, 100, 24])
]


@pytest.fixture
def go(qtbot, studio):
    """Click a button, and wait for the jobs that it starts."""

    def go(*target):
        click(*target)
        settle(qtbot, studio.jobs)

    return go


@pytest.fixture
def page(studio, show, qtbot, tmp_path):
    page = show(DatasetWorkspace(studio))
    page.receive(TokenizerList.of(studio).add("owner/numbers", numbers_tokenizer(max_length=1024)))
    corpus = jsonl(tmp_path / "a.jsonl", RECORDS)
    page.inputs.picker.add([Source(location=str(corpus))])
    settle(qtbot, studio.jobs)
    return page


def choose(combo, value):
    combo.setCurrentIndex(combo.findData(value))
    combo.activated.emit(combo.currentIndex())


def figures(page):
    return [stat.value.text() for stat in page.length.stats.values()]


def test_it_starts_from_the_tokenizer_just_trained_and_its_corpus(studio, show, english, qtbot):
    page = show(DatasetWorkspace(studio))
    assert "Choose a tokenizer and some text" in shown_text(page)
    assert not control(page, "Write dataset…").isEnabled()
    result = trained_on(english[:5000], vocab_size=300)
    studio.set_result(result)
    settle(qtbot, studio.jobs)
    assert (page.job.entry.source, page.job.corpus) == (result, result.record.recipe.corpus)
    assert control(page, "Write dataset…").isEnabled()


def test_the_figures_and_the_bars_follow_the_settings(page, go):
    go(page, "Next")
    type_into(page.length.form.control("stride"), "128")
    assert [bar[1:] for bar in page.length.bars.bars] == [(0, 1023), (896, 1919), (1792, 2199)]
    assert figures(page) == ["1", "1,176", "5", "49.61%"]
    assert sum(page.length.plot.figure.series[0].y) == 3
    page.length.bars.grab()

    choose(page.length.form.control("mode"), "truncate")
    assert page.length.bars.bars == [("Kept", 0, 1023), ("Dropped", 1024, 2199)]
    assert "tokens are dropped (50.60%)" in shown_text(page)
    page.length.bars.grab()


def test_a_click_on_the_plot_sets_the_maximum_length(page, go, qtbot):
    go(page, "Length")
    plot = page.length.plot
    qtbot.waitUntil(lambda: plot.canvas is not None and plot.canvas.isVisible(), timeout=PATIENCE)
    view = plot.canvas.findChild(QGraphicsView)
    view.grab()
    place = view.getViewBox().mapViewToScene(QPointF(np.log10(64), 0.5))
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=view.mapFromScene(place))
    assert page.length.form.control("max_length").value() == 64
    assert figures(page)[:2] == ["2", f"{2200 + 100 - 2 * 64:,}"]


def test_a_drag_lands_on_a_round_length():
    assert [snapped(x) for x in (0.2, 11.3, 500, 390, 1e12)] == [1, 11, 512, 384, 2**24]


def test_an_impossible_stride_blocks_writing_and_offers_the_largest(page, go):
    go(page, "Length")
    type_into(page.length.form.control("stride"), "1024")
    assert "largest stride that fits is 1023" in page.problem.text()
    assert not control(page, "Write dataset…").isEnabled()
    go(page, "Use 1,023")
    assert (page.job.settings.stride, page.problem.isVisible()) == (1023, False)


def test_first_rows_of_pairs(page, go):
    choose(page.inputs.pair, "reply")
    go(page, "First rows")
    document, source, size, ids, mask = page.rows.table.row_text(4)
    assert (document, size) == ("2", "26")
    assert source == f"{RECORDS[2]['text']} ‖ <b>no</b> 1"
    assert (ids[:9], ids[-9:], mask[:6]) == ("[0, 5, 6,", "27, 0, 6]", "[1, 1,")
    assert "label" in shown_text(page)


def test_the_fit_check_offers_the_length_that_the_model_takes(page, go, hub):
    config = '{"model_type": "roberta", "vocab_size": 3000, "max_position_embeddings": 514}'
    hub.add("owner/model", {"config.json": config})
    go(page, "Model fit")
    type_into(page.fit.model, "owner/missing")
    go(page, "Check")
    assert "owner/missing" in shown_text(page)
    type_into(page.fit.model, "owner/model")
    go(page, "Check")
    assert "resize_token_embeddings(3005)" in shown_text(page)
    go(page, "Use 512")
    assert "Rows have up to 512 tokens, and the model takes 512." in shown_text(page)


def test_writing_and_copying_as_code(page, go, answer, tmp_path):
    answer("save_file", tmp_path / "ids")
    go(page, "Write dataset…")
    assert pq.read_table(tmp_path / "ids.parquet")["label"].to_pylist() == [0, 0, 0, 1, 2]
    assert "Wrote 5 rows" in page.output.outcome.text()
    click(page.output.code.copy)
    assert "from_pretrained('owner/numbers')" in QGuiApplication.clipboard().text()

    # The dialog asked about "ids", so nobody has agreed to replace ids.parquet.
    page.job.update({"mode": "truncate"})
    go(page, "Write dataset…")
    assert pq.read_metadata(tmp_path / "ids.parquet").num_rows == 5
    go(page, "Replace it")
    assert "Dropped 1,176 tokens" in page.output.outcome.text()

    page.job.update({"mode": "pack"})
    go(page, "Flat .npy")
    go(page, "Write dataset…")
    assert len(np.load(tmp_path / "ids.npy")) == 2324 + 3


def test_cancel_writes_nothing(page, go, answer, tmp_path):
    page.job.update({"max_length": 1_000_000, "padding": "right"})
    page.inputs.picker.add([Source(location=str(jsonl(tmp_path / "b.jsonl", RECORDS[2:] * 9999)))])
    answer("save_file", tmp_path / "out" / "ids.parquet")
    click(page, "Write dataset…")
    go(page, "Cancel")
    assert "Cancelled" in page.output.outcome.text()
    assert not list(tmp_path.glob("out/*"))


def test_a_corpus_that_cannot_be_read_says_why(page, go, tmp_path):
    (tmp_path / "a.jsonl").unlink()
    go(page, "Length")
    assert (page.length.view.state, "does not exist" in shown_text(page)) == ("failed", True)


def test_the_workspace_loads_no_heavy_library():
    code = (
        "import sys, tokstudio.gui.dataset.workspace, tokstudio.dataset.report;"
        "assert not {'numba', 'pyarrow', 'transformers', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
