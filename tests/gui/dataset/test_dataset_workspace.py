import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QGraphicsView

from tests.support.gui import PATIENCE, click, control, row_text, settle, shown_text, type_into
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
def workspace(studio, show, qtbot, tmp_path):
    workspace = show(DatasetWorkspace(studio))
    entry = TokenizerList.of(studio).add("owner/numbers", numbers_tokenizer(max_length=1024))
    workspace.page("inputs").take([entry])
    corpus = jsonl(tmp_path / "a.jsonl", RECORDS)
    workspace.page("inputs").picker.add([Source(location=str(corpus))])
    settle(qtbot, studio.jobs)
    return workspace


def choose(combo, value):
    combo.setCurrentIndex(combo.findData(value))
    combo.activated.emit(combo.currentIndex())


def figures(workspace):
    return [stat.value.text() for stat in workspace.page("length").stats.values()]


def test_it_starts_from_the_tokenizer_just_trained_and_its_corpus(studio, show, english, qtbot):
    workspace = show(DatasetWorkspace(studio))
    assert "Choose a tokenizer and some text" in shown_text(workspace)
    assert not control(workspace, "Write dataset…").isEnabled()
    result = trained_on(english[:5000], vocab_size=300)
    studio.set_result(result)
    settle(qtbot, studio.jobs)
    assert (workspace.job.entry.source, workspace.job.corpus) == (
        result,
        result.record.recipe.corpus,
    )
    assert control(workspace, "Write dataset…").isEnabled()


def test_the_figures_and_the_bars_follow_the_settings(workspace, go):
    go(workspace, "Next")
    type_into(workspace.page("length").form.control("stride"), "128")
    assert [bar[1:] for bar in workspace.page("length").bars.bars] == [
        (0, 1023),
        (896, 1919),
        (1792, 2199),
    ]
    assert figures(workspace) == ["1", "1,176", "5", "49.61%"]
    assert sum(workspace.page("length").plot.figure.series[0].y) == 3
    workspace.page("length").bars.grab()

    choose(workspace.page("length").form.control("mode"), "truncate")
    assert workspace.page("length").bars.bars == [("Kept", 0, 1023), ("Dropped", 1024, 2199)]
    assert "tokens are dropped (50.60%)" in shown_text(workspace)
    workspace.page("length").bars.grab()


def test_a_click_on_the_plot_sets_the_maximum_length(workspace, go, qtbot):
    go(workspace, "Length")
    plot = workspace.page("length").plot
    qtbot.waitUntil(lambda: plot.canvas is not None and plot.canvas.isVisible(), timeout=PATIENCE)
    view = plot.canvas.findChild(QGraphicsView)
    view.grab()
    place = view.getViewBox().mapViewToScene(QPointF(np.log10(64), 0.5))
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=view.mapFromScene(place))
    assert workspace.page("length").form.control("max_length").value() == 64
    assert figures(workspace)[:2] == ["2", f"{2200 + 100 - 2 * 64:,}"]


def test_a_drag_lands_on_a_round_length():
    assert [snapped(x) for x in (0.2, 11.3, 500, 390, 1e12)] == [1, 11, 512, 384, 2**24]


def test_an_impossible_stride_blocks_writing_and_offers_the_largest(workspace, go):
    go(workspace, "Length")
    type_into(workspace.page("length").form.control("stride"), "1024")
    assert "largest stride that fits is 1023" in workspace.problem.text()
    assert not control(workspace, "Write dataset…").isEnabled()
    go(workspace, "Use 1,023")
    assert (workspace.job.settings.stride, workspace.problem.isVisible()) == (1023, False)


def test_first_rows_of_pairs(workspace, go):
    choose(workspace.page("inputs").pair, "reply")
    go(workspace, "First rows")
    document, source, size, ids, mask = row_text(workspace.page("rows").table, 4)
    assert (document, size) == ("2", "26")
    assert source == f"{RECORDS[2]['text']} ‖ <b>no</b> 1"
    assert (ids[:9], ids[-9:], mask[:6]) == ("[0, 5, 6,", "27, 0, 6]", "[1, 1,")
    assert "label" in shown_text(workspace)


def test_the_fit_check_offers_the_length_that_the_model_takes(workspace, go, hub):
    config = '{"model_type": "roberta", "vocab_size": 3000, "max_position_embeddings": 514}'
    hub.add("owner/model", {"config.json": config})
    go(workspace, "Model fit")
    type_into(workspace.page("fit").model, "owner/missing")
    go(workspace, "Check")
    assert "owner/missing" in shown_text(workspace)
    type_into(workspace.page("fit").model, "owner/model")
    go(workspace, "Check")
    assert "resize_token_embeddings(3005)" in shown_text(workspace)
    go(workspace, "Use 512")
    assert "Rows have up to 512 tokens, and the model takes 512." in shown_text(workspace)


def test_writing_and_copying_as_code(workspace, go, answer, tmp_path):
    answer("save_file", tmp_path / "ids")
    go(workspace, "Write dataset…")
    assert pq.read_table(tmp_path / "ids.parquet")["label"].to_pylist() == [0, 0, 0, 1, 2]
    assert "Wrote 5 rows" in workspace.output.outcome.text()
    assert workspace.output.account.summary.text().startswith("Read 1 file")
    click(workspace.output.code.copy)
    assert "from_pretrained('owner/numbers')" in QGuiApplication.clipboard().text()

    # The dialog asked about "ids", so nobody has agreed to replace ids.parquet.
    workspace.job.update({"mode": "truncate"})
    go(workspace, "Write dataset…")
    assert pq.read_metadata(tmp_path / "ids.parquet").num_rows == 5
    go(workspace, "Replace it")
    assert "Dropped 1,176 tokens" in workspace.output.outcome.text()

    workspace.job.update({"mode": "pack"})
    go(workspace, "Flat .npy")
    go(workspace, "Write dataset…")
    assert len(np.load(tmp_path / "ids.npy")) == 2324 + 3


def test_shards_and_a_cluster(workspace, go, answer, tmp_path):
    page = workspace.page("write")
    page.shard_size.setValue(1)
    workspace.job.update({"max_length": 150_000, "padding": "right"})
    answer("save_file", tmp_path / "ids.parquet")
    go(workspace, "Write dataset…")
    assert len(list(tmp_path.glob("ids-*-of-00003.parquet"))) == 3
    assert "ids-*-of-00003.parquet (3 files" in page.outcome.text()

    # The dialog asked about ids.parquet, and not about its shards.
    page.cluster.setText("no://address")
    go(workspace, "Write dataset…")
    go(workspace, "Replace it")
    assert "Dask" in page.outcome.text()


def test_cancel_writes_nothing(workspace, go, answer, tmp_path):
    workspace.job.update({"max_length": 1_000_000, "padding": "right"})
    workspace.page("inputs").picker.add(
        [Source(location=str(jsonl(tmp_path / "b.jsonl", RECORDS[2:] * 9999)))]
    )
    answer("save_file", tmp_path / "out" / "ids.parquet")
    click(workspace, "Write dataset…")
    go(workspace, "Cancel")
    assert "Cancelled" in workspace.output.outcome.text()
    assert not list(tmp_path.glob("out/*"))


def test_a_corpus_that_cannot_be_read_says_why(workspace, go, tmp_path):
    (tmp_path / "a.jsonl").unlink()
    go(workspace, "Length")
    assert (workspace.page("length").view.state, "does not exist" in shown_text(workspace)) == (
        "failed",
        True,
    )


def test_the_workspace_loads_no_heavy_library():
    code = (
        "import sys, tokstudio.gui.dataset.workspace, tokstudio.dataset.report;"
        "assert not {'numba', 'pyarrow', 'transformers', 'huggingface_hub'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
