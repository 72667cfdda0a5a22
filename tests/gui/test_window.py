import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support.gui import build_page, click, control, settle, type_into
from tests.support.recipes import recipe_on
from tokstudio.engine.count import store
from tokstudio.files import app_folder
from tokstudio.gui.keeping import Settings
from tokstudio.gui.studio import Studio
from tokstudio.gui.theme import theme
from tokstudio.gui.window import MainWindow
from tokstudio.recipe.recipe import Recipe


def choose(window, label):
    window.menus.actions[label].trigger()


@pytest.fixture
def reopen(studio, show):
    """Opens another window, as at the next start."""

    def reopen():
        window = MainWindow(settings := Settings())
        window.attach(Studio(studio.jobs, settings))
        return show(window)

    return reopen


def test_the_rail_jumps_anywhere_and_builds_only_the_pages_visited(window, qtbot):
    wizard = window.build
    click(window.build.rail, "Train")
    click(wizard, "Back")
    assert wizard.key == "template"
    assert sorted(wizard.sheets) == ["corpus", "template", "train"]
    assert [key for key, step in window.build.rail.buttons.items() if step.isChecked()] == [
        "template"
    ]
    qtbot.waitUntil(lambda: wizard.sheets["template"].height() > wizard.height() - 70)
    QTest.keyClick(wizard, Qt.Key.Key_Escape)
    assert wizard.isVisible()


def test_recipes_are_saved_opened_and_listed_as_recent(window, studio, answer, tmp_path):
    recipe, path = recipe_on("text", "bert"), tmp_path / "a&b.toml"
    studio.set_recipe(recipe)
    answer("save_file", path)
    choose(window, "Save recipe")
    studio.update({"model.vocab_size": 99})
    assert window.isWindowModified() and "a&b.toml" in window.windowTitle()
    choose(window, "New recipe")
    assert studio.recipe == Recipe.from_preset()
    choose(window, "Undo")
    assert studio.recipe.model.vocab_size == 99

    window.menus.recent.aboutToShow.emit()
    window.menus.recent.actions()[0].trigger()
    assert studio.recipe == recipe and not window.isWindowModified()


def test_a_bad_recipe_file_changes_nothing(window, studio, answer, tmp_path):
    studio.update({"model.vocab_size": 99})
    (path := tmp_path / "bad.toml").write_text("format = [")
    answer("open_file", path)
    choose(window, "Open recipe…")
    assert "not a recipe" in window.notice.text()
    assert studio.recipe.model.vocab_size == 99


def test_typing_a_value_is_undone_and_redone_at_once(window, studio):
    click(page := build_page(window, "pre_tokenizer"), "Advanced")
    field = control(page, "Pattern")
    type_into(field, "[a-z]+")
    choose(window, "Undo")
    assert studio.recipe == Recipe.from_preset()
    choose(window, "Redo")
    assert field.text() == "[a-z]+"


def test_the_draft_is_on_disk_without_closing(window, studio, reopen, qtbot):
    studio.set_recipe(recipe := recipe_on("text\r\n\x00", "bert"))
    qtbot.waitUntil(studio.autosave.path.exists)
    assert reopen().studio.recipe == recipe


def test_closing_keeps_the_last_change_and_the_theme(window, studio, reopen):
    choose(window, "Dark theme")
    studio.update({"model.vocab_size": 99})
    window.close()
    theme.choose("light")
    assert reopen().studio.recipe.model.vocab_size == 99
    assert theme.name == "dark"


def sizes(*windows):
    return [window.studio.recipe.model.vocab_size for window in windows]


def take_other_draft(window):
    window.menus.drafts.aboutToShow.emit()
    (other,) = window.menus.drafts.actions()
    other.trigger()


@pytest.mark.parametrize("earlier_draft", [False, True])
def test_the_drafts_of_two_windows_both_come_back(studio, reopen, earlier_draft):
    if earlier_draft:
        Recipe.from_preset("bert").save(studio.autosave.path)
    pair = reopen(), reopen()
    for window, size in zip(pair, (111, 222), strict=True):
        window.studio.update({"model.vocab_size": size})
    for window in pair:
        window.close()

    window = reopen()
    assert "Other drafts" in window.notice.text()
    (first,) = sizes(window)
    window.studio.update({"model.vocab_size": first + 1})
    take_other_draft(window)
    choose(window, "Undo")
    assert sizes(window) == [333 - first]
    take_other_draft(window)
    assert sizes(window) == [first + 1]

    second = reopen()
    take_other_draft(window)
    assert "open in another window" in window.notice.text()
    assert sizes(window, second) == [first + 1, 333 - first]


def test_one_window_does_not_undo_the_settings_of_another(reopen):
    pair = reopen(), reopen()
    pair[0].studio.settings.set("cache_counts", False)
    for window in pair:
        window.close()
    assert not reopen().studio.caches_counts


@pytest.mark.parametrize("by_menu", [False, True])
def test_closing_asks_before_it_cancels_a_training(window, studio, slow_training, answer, by_menu):
    def close():
        if by_menu:
            choose(window, "Quit")
        else:  # As the button of the title bar does.
            QApplication.sendEvent(window.windowHandle(), QCloseEvent())

    slow_training.hold_at = "any"
    studio.set_recipe(recipe_on("some text"))
    studio.train()
    answer("confirm", False)
    close()
    assert window.isVisible() and studio.jobs.at_stake() == ["A training"]
    answer("confirm", True)
    close()
    assert not window.isVisible() and not studio.jobs.at_stake()


@pytest.mark.parametrize("damage", [b"\xff\x00{", b"[1]", b"format = 1\nmodel = 3"])
def test_damaged_files_are_set_aside_with_a_message(studio, reopen, damage):
    files = (studio.autosave.path, studio.settings.path)
    for path in files:
        path.parent.mkdir(parents=True)
        path.write_bytes(damage)
    window = reopen()
    assert window.studio.recipe == Recipe.from_preset()
    for path in files:
        (aside,) = path.parent.iterdir()
        assert aside.read_bytes() == damage and str(aside) in window.notice.text()


def test_settings_of_the_wrong_type_are_ignored(studio, reopen):
    studio.settings.path.parent.mkdir(parents=True)
    studio.settings.path.write_text('{"theme": 1, "geometry": "é", "recent_recipes": [1, "a"]}')
    assert reopen().menus.files.recent == ["a"]


def test_a_draft_that_cannot_be_written_gives_a_message(window, studio, qtbot):
    app_folder("data").write_text("a file in the folder's place")
    studio.update({"model.vocab_size": 99})
    qtbot.waitUntil(lambda: "will not be there next time" in window.notice.text())


def test_the_count_cache_is_cleared_from_the_menu(window, studio, english_file, qtbot):
    studio.set_recipe(Recipe.from_preset("gpt2", english_file, vocab_size=300))
    choose(window, "Train now")
    settle(qtbot, studio.jobs)
    assert store.usage().entries == 1
    choose(window, "Clear the count cache")
    settle(qtbot, studio.jobs)
    assert store.usage().entries == 0 and "freed" in window.notice.text()


def test_a_bug_on_any_thread_shows_one_dialog_with_details_to_copy(window, qtbot, caplog):
    for _ in range(2):
        thread = threading.Thread(target=window.faults.report, args=[KeyError("<b>lost</b>")])
        thread.start()
        thread.join()
    qtbot.waitUntil(lambda: window.faults.dialog is not None)
    click(window.faults.dialog, "Copy")
    assert "KeyError: '<b>lost</b>'" in QGuiApplication.clipboard().text()
    assert caplog.text.count("KeyError") == 2
    click(window.faults.dialog, "Close")
    assert window.faults.dialog is None


def test_tab_follows_the_layout_even_for_controls_that_came_late(window, qtbot):
    page = build_page(window, "pre_tokenizer")
    click(page, "Advanced")
    click(page, "Add a step")
    click(page, "Digits")
    with qtbot.waitActive(window):
        window.activateWindow()
    control(page, "Invert").setFocus()
    names = []
    for _ in range(5):
        QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Tab)
        names.append(QApplication.focusWidget().accessibleName())
    digits = ["Move Digits up", "Move Digits down", "Remove Digits", "One digit a piece"]
    assert names == [*digits, "Move ByteLevel up"]
