"""The window and the corpus's files: changes to them, saves beside them, and their counts."""

import os

import pytest

from tests.support.corpus import saved, segments
from tests.support.gui import PATIENCE, build_page, click, settle, show_panel, shown_text
from tokstudio.engine.count.store import usage
from tokstudio.gui.widgets.plots.plot import Plot
from tokstudio.recipe.recipe import Recipe
from tokstudio.workflows.queries.changes import look_for_changes


@pytest.fixture
def source(window, studio, qtbot, tmp_path, english):
    """The one file of a folder that the window has trained on, with "Keep the counts" off."""
    path = saved(tmp_path / "data" / "a.txt", english[:30_000])
    studio.settings.set("cache_counts", False)
    studio.set_recipe(Recipe.from_preset("bytelevel", path.parent, vocab_size=500))
    studio.train()
    settle(qtbot, studio.jobs)
    return path


def test_a_result_is_out_of_date_while_its_corpus_differs(window, studio, qtbot, source):
    text, page = source.read_bytes(), build_page(window, "export")
    source.write_bytes(text.swapcase())
    qtbot.waitUntil(lambda: studio.out_of_date, timeout=PATIENCE)
    assert "data has changed on disk since training" in shown_text(page)
    assert "data has changed on disk" in shown_text(build_page(window, "preview"))
    source.write_bytes(text)
    qtbot.waitUntil(lambda: not studio.out_of_date, timeout=PATIENCE)
    assert "has changed" not in shown_text(window)


def test_only_other_text_counts_as_a_change(studio, source):
    record, looks = studio.result.record, {}

    def changed():
        looks.update(found := look_for_changes(record.recipe.corpus, record.corpus, looks))
        return [each for _, each in found.values()]

    os.utime(source, (1, 1))
    record.recipe.save(source.with_name("recipe.toml"))
    assert changed() == [False]
    saved(source.with_name("b.txt"), "more")
    assert changed() == [True]
    source.parent.rename(source.parent.with_name("moved"))
    assert changed() == []


def test_no_job_keeps_counts_unless_the_setting_says_so(window, studio, qtbot, source):
    def count_in_the_lab():
        size = window.show_workspace("lab").show_page("size")
        settle(qtbot, studio.jobs)
        click(size.take_size)
        settle(qtbot, studio.jobs)
        panel = show_panel(build_page(window, "preview").tabs, "Vocabulary").usage
        settle(qtbot, studio.jobs)
        click(panel.count)
        settle(qtbot, studio.jobs)
        assert panel.usage is not None

    count_in_the_lab()
    assert usage().entries == 0
    studio.settings.set("cache_counts", True)
    count_in_the_lab()
    assert usage().entries > 0


def test_saves_neither_replace_the_corpus_nor_join_it(window, studio, qtbot, source, answer):
    text = segments(source.parent)
    plot = build_page(window, "corpus").findChild(Plot)
    table = show_panel(build_page(window, "preview").tabs, "Vocabulary")
    settle(qtbot, studio.jobs)
    for save in (plot._save_csv, table._save, window.menus.actions["Save recipe as…"].trigger):
        for path in (source.with_name("saved.toml"), source):
            answer("save_file", path)
            save()
            settle(qtbot, studio.jobs)
        assert source.with_name("saved.toml").exists()
        assert segments(source.parent) == text
    assert "part of the corpus" in plot._error.text()
