import csv
import json
from dataclasses import replace

import psutil
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from tests.support.gui import PATIENCE, click, row_text, settle, show_panel, shown_text, type_into
from tests.support.specimens import TEXT, specimen
from tokstudio.gui.tasks import Lane
from tokstudio.gui.wizard.result_pages import PreviewPage


@pytest.fixture
def done(qtbot, studio):
    return lambda: settle(qtbot, studio.jobs)


@pytest.fixture
def page_for(studio, show, done):
    pages = []  # The test may keep only a part of the page.

    def page_for(result):
        studio.set_recipe(result.record.recipe)
        studio.set_result(result)
        pages.append(show(PreviewPage(studio)))
        done()
        return pages[-1]

    return page_for


def stat(panel, name):
    return panel.stats[name].value.text()


def test_before_training_and_after_a_change_of_settings(studio, show, done):
    page = show(PreviewPage(studio))
    assert page.view.state == "empty"
    studio.set_recipe(specimen().record.recipe)
    studio.set_result(specimen())
    done()
    assert (page.view.state, page.stale.isVisible()) == ("content", False)
    assert show_panel(page.tabs, "Encode").inputs[0].box.text() in TEXT
    studio.update({"model.vocab_size": 300})
    assert page.stale.isVisible()


def test_a_pair_with_its_ids_types_unknowns_and_losses(page_for, done):
    panel = show_panel(page_for(specimen("bert")).tabs, "Encode")
    panel.inputs[0].box.set_text("The 🦙")
    panel.pair.setChecked(True)
    type_into(panel.inputs[1].box, "token")
    done()
    expected = specimen("bert").tokenizer.encode("The 🦙", "token")
    assert [span.label for span in panel.tokens.spans] == expected.tokens
    assert row_text(panel.table, 4) == ["4", "token", str(expected.ids[4]), "1", "1", "0–5"]
    assert (stat(panel, "Tokens"), stat(panel, "Unknown")) == ("6", "1")
    assert [text for kind, text in panel.decoded.changes if kind == "lost"] == ["The", "🦙"]
    click(panel, "Copy ids")
    assert json.loads(QGuiApplication.clipboard().text()) == expected.ids


def test_hovering_links_text_token_and_id_after_emoji_and_hebrew(page_for, done):
    panel = show_panel(page_for(specimen()).tabs, "Encode")
    box, text = panel.inputs[0].box, "🦙🦙 שלום\xa0x token"
    box.set_text(text)
    done()
    assert panel.preview.ids == specimen().tokenizer.encode(text).ids
    last = len(panel.tokens.spans) - 1
    QTest.mouseMove(panel.tokens.viewport(), panel.tokens.span_rect(last).center().toPoint())
    assert [mark.cursor.selectedText() for mark in box.extraSelections()] == [" token"]
    assert panel.table.selected_rows() == [len(panel.preview.ids) - 1]
    box.hovered.emit(1)
    assert (panel.tokens.highlighted, panel.table.selected_rows()) == ({1}, [4])
    panel.table.selectRow(2)
    assert panel.tokens.highlighted == {0}


def test_a_long_text_is_counted_whole(qtbot, page_for):
    panel = show_panel(page_for(specimen()).tabs, "Encode")
    panel.inputs[0].box.set_text(TEXT)
    expected = f"{len(specimen().tokenizer.encode(TEXT).ids):,}"
    qtbot.waitUntil(lambda: stat(panel, "Tokens") == expected, timeout=PATIENCE)
    assert len(panel.tokens.spans) < 5000
    assert "Only the start is shown" in shown_text(panel)


def test_typing_goes_on_after_the_worker_is_killed(studio, page_for, done):
    panel = show_panel(page_for(specimen()).tabs, "Encode")
    psutil.Process(studio.jobs.pid(Lane.PREVIEW)).kill()
    for text in ("a", "the token"):
        type_into(panel.inputs[0].box, text)
        done()
    assert (panel.preview.decoded, panel.error.text()) == ("the token", "")


def test_pasted_ids_are_decoded(page_for, done):
    tabs = page_for(specimen()).tabs
    panel = show_panel(tabs, "Decode")
    type_into(panel.ids.box, str(specimen().tokenizer.encode("<b>café").ids))
    done()
    assert panel.decoded.toPlainText() == "<b>café"
    type_into(panel.ids.box, "9999")
    done()
    assert "0 to 899" in panel.error.text()
    assert panel.decoded.toPlainText() == ""


def test_the_vocabulary_is_searched_counted_sorted_and_saved(page_for, done, answer, tmp_path):
    tabs = page_for(specimen()).tabs
    panel = show_panel(tabs, "Vocabulary")
    done()
    assert (panel.rows.row_count, stat(panel, "Embedding rows")) == (900, "900")
    assert sum(panel.lengths.figure.series[0].y) == 898
    click(panel, "Count")
    type_into(panel.search, "reply")
    panel.rows.horizontalHeader().setSortIndicator(3, Qt.SortOrder.DescendingOrder)
    done()
    assert row_text(panel.rows, 0)[1:] == ["·Reply", "ĠReply", "6", "Latin", "40"]
    assert panel.usage.text.text() == "Training text"
    panel.rows.selectRow(0)
    done()
    assert "Lines with this token" in shown_text(panel)

    type_into(panel.search, "<|")
    panel.unused.setChecked(True)
    done()
    answer("save_file", tmp_path / "unused.csv")
    click(panel, "Save as CSV")
    done()
    rows = csv.DictReader((tmp_path / "unused.csv").read_text("utf-8-sig").splitlines())
    assert [row["raw"] for row in rows] == ["<|endoftext|>", "<|pad|>"]


def test_a_failed_check_is_named_on_the_tab_and_comes_first(page_for):
    result = specimen()
    baked = result.trained.new_backend()
    baked.enable_truncation(4)
    tabs = page_for(
        replace(result, trained=replace(result.trained, tokenizer_json=baked.to_str()))
    ).tabs
    assert tabs.tabText(tabs.count() - 1).startswith("Health: 1 failure")
    tabs.setCurrentIndex(tabs.count() - 1)
    assert tabs.health.findings[0].status == "fail"
    assert tabs.health.findings[0].remedy in shown_text(tabs.health)
