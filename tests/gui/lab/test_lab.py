import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from tests.support.gui import click, control, row_text, settle, show_panel, shown_text, type_into
from tests.support.recipes import recipe_on
from tests.support.specimens import TEXT, saved, specimen
from tokstudio import Corpus
from tokstudio.gui.export.panel import ExportDialog
from tokstudio.gui.widgets.corpus.picker import CorpusPicker
from tokstudio.runs.store import RunStore
from tokstudio.workflows.open import open_tokenizer


@pytest.fixture
def done(qtbot, studio):
    return lambda: settle(qtbot, studio.jobs)


@pytest.fixture
def lab(window, done):
    def screen(key):
        shown = window.show_workspace("lab").show_page(key)
        done()
        return shown

    return screen


def names(screen):
    return [row_text(screen.table, row)[0] for row in range(screen.table.row_count)]


@pytest.mark.parametrize("key", ["runs", "inspect", "compare", "size", "sweep"])
def test_every_screen_says_what_to_do_when_there_is_nothing(lab, key):
    assert lab(key).view.state == "empty"


def test_runs_are_renamed_deleted_restored_and_compared_by_recipe(lab, done):
    small, large = saved(specimen(vocab_size=613), "small"), saved(specimen(), "large")
    (RunStore().folder / "broken").mkdir()
    screen = lab("runs")
    assert names(screen) == ["large", "small", "broken (cannot be read)"]
    screen.select(["broken"])
    assert "cannot read run.json" in shown_text(screen)
    screen.select([small.id, large.id])
    assert row_text(screen.details.differences, 0) == ["model.vocab_size", "900", "613"]

    screen.select([small.id])
    click(screen, "Rename")
    type_into(control(screen, "Name of the run", QLineEdit), "<s> mine")
    click(control(screen, "Name of the run").window(), "Rename")
    done()
    click(screen, "Delete")
    done()
    assert names(screen)[:2] == ["large", "broken (cannot be read)"]
    click(screen, "Undo")
    done()
    assert names(screen)[:2] == ["large", "<s> mine"]


def test_a_run_is_exported_and_reopened(window, lab, done, tmp_path):
    saved(specimen("bert"))
    screen = lab("runs")
    click(screen, "Export…")
    done()
    dialog = screen.findChild(ExportDialog)
    type_into(control(dialog, "Folder", QLineEdit), str(tmp_path / "out"))
    click(dialog.panel, "Export")
    done()
    dialog.close()
    assert (
        open_tokenizer(tmp_path / "out").tokenizer.get_vocab()
        == specimen("bert").tokenizer.get_vocab()
    )
    click(screen, "Open in Build")
    done()
    assert window.studio.recipe == specimen("bert").record.recipe
    assert window.build.isVisible() and window.studio.result and not window.studio.out_of_date


def test_inspect_shows_stages_explains_a_token_and_maps_a_selection(lab, done):
    saved(specimen("sentencepiece"))
    panel = show_panel(lab("inspect").tabs, "Stages")
    panel.input.box.set_text("🦙 Reply: x")
    done()
    labels = {name: [span.label for span in view.spans] for name, view in panel.rows.items()}
    assert labels["Normalized"] == ["🦙·Reply:·x"]
    assert labels["Pieces"] == ["🦙", "▁Reply:", "▁x"]
    assert labels["With template"] == ["<s>", *labels["Tokens"]]

    panel.rows["Tokens"].clicked.emit(1)
    done()
    assert panel.word.word.text() == " Reply:"
    assert [tree.label for tree in panel.word.tree.trees] == ["▁Reply:"]
    assert row_text(panel.word.look_alikes, 0)[0] == "▁Reply:"
    panel.input.box.select(2, 8)
    assert "token positions 5:6" in panel.positions.text()
    assert "start, end = 2, 8" in panel.snippet.text()


def test_a_tokenizer_is_opened_by_its_hub_name_and_a_bad_one_is_explained(lab, done, hub, tmp_path):
    hub.add("someone/words", {"tokenizer.json": specimen("wordlevel").trained.tokenizer_json})
    screen = lab("inspect")
    screen.chooser.open_button.open(tmp_path)
    done()
    assert "tokenizer.json" in screen.chooser.open_button.status.text()
    screen.chooser.open_button.open("someone/words")
    done()
    assert screen.chooser.combo.currentText() == "someone/words"
    assert screen.tabs.panels["Stages"].rows["With template"].spans[0].label == "[CLS]"


def test_a_sweep_with_a_share_set_aside_is_compared_on_it(window, lab, done):
    window.studio.set_recipe(recipe_on(TEXT))
    sweep = lab("sweep")
    type_into(sweep.sizes, "many")
    assert (sweep.start.isEnabled(), "not a size" in sweep.summary.text()) == (False, True)
    type_into(sweep.sizes, "400, 1k")
    sweep.held_out.setValue(20)
    click(sweep.start)
    done()
    click(sweep, "Compare them")
    screen = lab("compare")
    assert [bool(each.tokens.marked) for each in screen.text.rows] == [True, True]

    screen.tabs.setCurrentIndex(1)
    click(screen, "Measure")
    done()
    figures = screen.corpus.figures
    assert figures.account.summary.text().startswith("Read 1 file")
    assert [(each.vocab_size, each.overall.text) for each in figures.measurements] == [
        (1000, "held-out"),
        (400, "held-out"),
    ]
    assert "1,000" in figures.verdict.text()
    for plot in (figures.compression, figures.ranks, figures.lengths, figures.documents):
        assert ["held-out text" in series.name for series in plot.figure.series] == [True, True]
    screen.choices.item(0).setCheckState(Qt.CheckState.Unchecked)
    assert screen.corpus.view.state == "empty"


def test_held_out_files_are_chosen_and_a_lossy_tokenizer_gets_no_bar(lab, done, tmp_path):
    saved(specimen())
    saved(specimen("wordlevel"))
    (tmp_path / "new.txt").write_text("Der Reiher folgt dem Fluss.")
    screen = lab("compare")
    screen.tabs.setCurrentIndex(1)
    click(screen, "Choose text…")
    picker = screen.findChild(CorpusPicker)
    picker.set_corpus(Corpus.of(tmp_path / "new.txt"))
    click(picker.window(), "Use")
    click(screen, "Measure")
    done()
    figures = screen.corpus.figures
    assert [series.kind for series in figures.compression.figure.series] == ["bars", "points"]
    assert row_text(figures.table, 0)[1] == "held-out"
    assert "(lossy)" in row_text(figures.table, 0)[4]
    assert figures.table.columnWidth(0) > 150 and not figures.table.horizontalScrollBar().maximum()


def test_dragging_changes_the_preview_and_the_size_is_taken(window, lab, done):
    saved(specimen("bert"))
    saved(specimen())
    screen = lab("size")
    study = screen.study
    assert screen.runs.count() == 1
    assert 258 < study.chosen_size < 900
    assert study.rare.figure.series[0].y[-1] > 0
    study.input.box.set_text("the token")
    study.compression.dragged.emit(0)
    done()
    assert (study.chosen_size, study.count.text()) == (258, "9 tokens")
    study.rare.dragged.emit(898.0)
    done()
    assert study.count.text() == "2 tokens"
    assert study.stats["Embedding parameters"].value.text() == "0.69 M"

    study.vocab_size.setValue(613)
    click(screen, "Take this size")
    done()
    click(screen, "Open in Build")
    assert (
        window.studio.result.trained.tokenizer_json
        == specimen(vocab_size=613).trained.tokenizer_json
    )
