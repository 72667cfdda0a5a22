from PySide6.QtWidgets import QComboBox

from tests.support.exports import small_result
from tests.support.gui import click, control, settle, shown_text, type_into
from tokstudio.gui.widgets.dialogs import Dialog
from tokstudio.gui.widgets.tokenizer.chooser import TokenizerChooser
from tokstudio.gui.wizard.base_panel import BasePanel
from tokstudio.workflows.convert import convert


def choose(dialog, name, title):
    assert not dialog.accept_button.isEnabled()
    control(dialog, name, QComboBox).setCurrentText(title)


def test_opening_asks_for_the_split(studio, show, qtbot, jobs, tmp_path):
    chooser = show(TokenizerChooser(studio))
    chooser.open_button.open(convert(small_result("gpt2"), "merges", tmp_path)[0])
    settle(qtbot, jobs)
    dialog = chooser.findChild(Dialog)
    choose(dialog, "Split", "A regular expression")
    type_into(control(dialog, "Split pattern"), r"\S+|\s")
    click(dialog, "Open")
    settle(qtbot, jobs)
    assert chooser.entry.subject.pipeline.cut("a, b") == ["a,", "Ġ", "b"]


def test_a_base_keeps_its_answers_until_another_is_named(studio, show, qtbot, jobs, tmp_path):
    (path,) = convert(small_result("bert"), "vocab", tmp_path)
    studio.update({"base": {"tokenizer": str(path)}})
    panel = show(BasePanel(studio))
    settle(qtbot, jobs)
    click(panel, "Answer…")
    dialog = panel.findChild(Dialog)
    choose(dialog, "Casing", "Lower case")
    click(dialog, "Open")
    settle(qtbot, jobs)
    assert studio.recipe.base.given() == {"casing": "lower"}
    assert "WordPiece  ·  400 tokens" in shown_text(panel)
    type_into(panel.location, "other")
    assert studio.recipe.base.source == "other"
