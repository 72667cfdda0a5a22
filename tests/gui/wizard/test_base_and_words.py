import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support.adapting import ENGLISH, ids_of, russian
from tests.support.gui import click, control, row_text, settle, shown_text, type_into
from tests.support.recipes import recipe_on, trained_on
from tokstudio.gui.wizard.base_panel import BasePanel
from tokstudio.gui.wizard.whole_words import WholeWordsPanel
from tokstudio.recipe.base import Base
from tokstudio.tokenizer.filenames import SNIPPET


@pytest.fixture
def panel(studio, show):
    studio.set_recipe(recipe_on(russian(1), base=Base(add=100)))
    return show(BasePanel(studio))


@pytest.fixture
def old(tmp_path):
    return str(trained_on(ENGLISH, vocab_size=600).save_pretrained(tmp_path / "old"))


def enter(qtbot, panel, location):
    type_into(panel.location, location)
    assert "Opening" not in shown_text(panel)
    QTest.keyClick(panel.location, Qt.Key.Key_Return)
    settle(qtbot, panel.studio.jobs)


def test_choosing_renaming_and_training_shows_before_and_after(qtbot, studio, panel, old):
    enter(qtbot, panel, old)
    assert "BPE  ·  600 tokens  ·  2 special or added" in shown_text(panel)
    assert "Before and after" not in shown_text(panel)

    click(panel, "Rename reserved tokens")
    panel.renames.old.setCurrentIndex(1)
    type_into(panel.renames.new, "<b>")
    click(panel, "Rename")
    assert "<|pad|>  →  <b>" in shown_text(panel)

    studio.train()
    settle(qtbot, studio.jobs)
    tokenizer = studio.result.tokenizer
    assert tokenizer.token_to_id("<b>") == 1
    assert "From 600 to 700 tokens" in shown_text(panel)
    assert row_text(panel.result.table, 0)[3] == f"{len(ids_of(tokenizer, russian(1))):,}"
    assert panel.result.snippet.text() == studio.result.attachments[SNIPPET]

    click(panel, "Keep <|pad|>")
    assert studio.recipe.base.rename == ()
    assert "Out of date" in shown_text(panel)


def test_each_action_shows_its_own_number(studio, panel):
    control(panel, "Tokens to add").setValue(50)
    click(panel, "Shrink it")
    assert "Tokens to add" not in shown_text(panel)
    control(panel, "Vocabulary size").setValue(400)
    assert studio.recipe.base == Base(action="shrink", add=50)
    assert studio.recipe.model.vocab_size == 400


def test_a_wrong_path_is_explained_until_it_is_corrected(qtbot, studio, panel, old):
    enter(qtbot, panel, old + "-typo")
    assert "There is no file or folder" in shown_text(panel)
    studio.update({"base.tokenizer": old})
    settle(qtbot, studio.jobs)
    assert panel.location.text() == old
    assert "600 tokens" in shown_text(panel) and "There is no" not in shown_text(panel)


def test_whole_words_show_the_other_words_that_they_change(qtbot, studio, show):
    studio.set_recipe(recipe_on(ENGLISH, "bert", vocab_size=400))
    words = show(WholeWordsPanel(studio))
    assert not words.button.isEnabled()
    control(words, "Whole words").setPlainText("arb\nzyx")
    click(words.button)
    settle(qtbot, studio.jobs)
    rows = [row_text(words.table, row) for row in range(words.table.row_count)]
    assert (rows[0][0], rows[0][2], rows[-1][0], rows[-1][3]) == ("arb", "arb", "zyx", "0")
    assert any("arbiter" in row[0] and row[2].startswith("arb | ") for row in rows)

    studio.update({"whole_words": ["arb"]})
    assert not words.table.isVisible()


def test_a_refused_word_comes_with_a_button_that_removes_it(qtbot, studio, show):
    studio.set_recipe(recipe_on(ENGLISH, vocab_size=400, whole_words=["arb", "Jean-François"]))
    words = show(WholeWordsPanel(studio))
    click(words.button)
    settle(qtbot, studio.jobs)
    assert "cannot be one token" in shown_text(words)
    click(words, "Remove it from the list")
    assert studio.recipe.whole_words == ("arb",)
