"""Whole jobs without a mouse."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from transformers import AutoTokenizer

from tests.support.gui import build_page, control, settle, shown_text
from tests.support.specimens import specimen

MOST_TABS = 16


class Keyboard:
    def __init__(self, window, qtbot):
        self.window, self.qtbot = window, qtbot

    @property
    def focus(self):
        return QApplication.focusWidget()

    def press(self, keys):
        QTest.keySequence(self.focus, QKeySequence(keys))
        settle(self.qtbot, self.window.studio.jobs)

    def tab_to(self, name):
        passed = []
        while self.focus.accessibleName() != name:
            QTest.keyClick(self.focus, Qt.Key.Key_Tab)
            passed.append(self.focus.accessibleName())
            assert len(passed) <= MOST_TABS, passed
        return len(passed)

    def fill(self, name, text):
        self.tab_to(name)
        self.press("Ctrl+A")
        QTest.keyClicks(self.focus, text)
        settle(self.qtbot, self.window.studio.jobs)


@pytest.fixture
def keys(window, qtbot):
    with qtbot.waitActive(window):
        window.activateWindow()
    return Keyboard(window, qtbot)


def test_a_tokenizer_is_trained_tried_saved_and_uploaded(
    keys, window, answer, hub, english_file, tmp_path
):
    hub.sign_in()
    answer("open_files", [english_file])
    assert keys.tab_to("Add files") == 1
    keys.press("Return")
    assert keys.focus.isAncestorOf(control(window, "Sources"))
    keys.press("Ctrl+PgDown")
    keys.fill("Vocabulary size", "700")
    keys.press("Ctrl+R")
    keys.press("Alt+8")
    keys.fill("Text", "Guten Tag")
    previewed = build_page(window, "preview").tabs.panels["Encode"].preview.ids
    keys.press("Alt+9")
    keys.fill("Folder", str(tmp_path / "out"))
    keys.press("Return")
    assert (tmp_path / "out" / "tokenizer.json").exists()
    keys.fill("Repository name", "by-keys")
    keys.tab_to("Upload")
    keys.press("Space")
    assert keys.tab_to("Show my organisations") == 1
    assert "Uploaded to ada/by-keys" in shown_text(window)

    tokenizer = AutoTokenizer.from_pretrained("ada/by-keys")
    assert len(tokenizer) == 700
    assert tokenizer("Guten Tag")["input_ids"] == previewed


def test_tokens_show_the_focus_and_follow_the_arrow_keys(keys, window):
    window.studio.set_result(specimen())
    keys.press("Alt+8")
    keys.tab_to("Tokens")
    table = control(window, "Encoding")
    assert table.selected_rows() == [0]
    keys.press("Right")
    assert table.selected_rows() == [1]


def test_the_keys_for_steps_stay_in_the_lab(keys, window):
    keys.press("Ctrl+2")
    lab = window.show_workspace("lab")
    for press, page in [("Alt+3", "compare"), ("Ctrl+PgDown", "size"), ("Alt+8", "size")]:
        keys.press(press)
        assert lab.page(page).isVisible()
    shown = [action.text() for action in window.menus.steps if action.isVisible()]
    assert shown == ["Runs", "Inspect", "Compare", "Choose a size", "Sweep"]
    keys.press("Ctrl+1")
    assert window.build.key == "corpus"
    keys.press("Alt+8")
    assert window.build.page("preview").isVisible()


def test_the_keys_for_steps_pass_the_datasets_inputs_only_once_they_are_chosen(keys, window):
    dataset = window.show_workspace("dataset")
    for press in ("Ctrl+PgDown", "Alt+3", "Ctrl+PgUp"):
        keys.press(press)
        assert dataset.page("inputs").isVisible()
    window.studio.set_result(specimen())
    for press, page in [("Ctrl+PgDown", "length"), ("Alt+4", "fit"), ("Ctrl+PgUp", "rows")]:
        keys.press(press)
        assert dataset.page(page).isVisible()
