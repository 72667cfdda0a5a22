import shutil

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QDialog, QLineEdit, QPlainTextEdit

from tests.support.corpus import saved
from tests.support.gui import PATIENCE, click, control, row_text, settle, shown_text, tick
from tests.support.remote import card
from tokstudio import Corpus
from tokstudio.corpus.errors import EncodingError
from tokstudio.corpus.record import Account, LeftOut, left_out_notice
from tokstudio.files import app_folder
from tokstudio.gui.wizard.corpus_page import CorpusPage


@pytest.fixture
def page(studio, show):
    return show(CorpusPage(studio))


@pytest.fixture
def wait(qtbot, studio):
    return lambda: settle(qtbot, studio.jobs)


@pytest.fixture
def add(page, answer, wait):
    def add(*paths):
        answer("open_files", list(paths))
        click(page, "Add files")
        wait()

    return add


def sources(page):
    return page.studio.recipe.corpus.sources


def first_lines(page):
    return control(page, "The text as it will be read", QPlainTextEdit).toPlainText()


def ticked(page):
    table = page.picker.details.fields
    items = [table.item(row, 0) for row in range(table.rowCount())]
    return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]


def listed(page):
    table = control(page, "Files")
    return [table.model().index(row, 0).data() for row in range(table.model().rowCount())]


def cells(page, column):
    table = page.picker.table
    return [table.item(row, column).text() for row in range(table.rowCount())]


def drop(page, data):
    event = (Qt.DropAction.CopyAction, data, Qt.MouseButton.NoButton, Qt.KeyboardModifier(0))
    QApplication.sendEvent(page, QDragEnterEvent(QPointF(5, 5), *event))
    QApplication.sendEvent(page, QDropEvent(QPointF(5, 5), *event))


def test_the_sample_is_surveyed_and_its_suggestion_taken(page, wait):
    assert "Drop files or folders here" in shown_text(page)
    click(page, "Try a sample")
    wait()
    assert "Drop files" not in shown_text(page)
    assert first_lines(page)
    assert page.findings.script.value.text() == "Latin"
    assert page.findings.words.figure.series[0].y[0] > 1000
    click(page, "Use suggestion")
    assert page.studio.recipe.model.vocab_size == 4000
    assert page.suggestion.text().startswith("Using the Byte-level preset")
    page.studio.update({"pre_tokenizers": [{"type": "Whitespace"}]})
    click(page, "Use suggestion")
    assert page.studio.recipe.pre_tokenizers[-1].type == "ByteLevel"


def test_sequences_get_their_preset(page, add, tmp_path):
    add(saved(tmp_path / "a.txt", "ACGTTGCAACGTACGT\n" * 50))
    click(page, "Use suggestion")
    assert (page.studio.recipe.preset, page.picker.corpus.documents) == ("dna", "sequence")


def test_dropping_files_and_text_then_removing_and_undoing(page, wait, english_file):
    files, text = QMimeData(), QMimeData()
    files.setUrls([QUrl.fromLocalFile(english_file)])
    text.setText("<b>bold</b>")
    for data in (files, files, text):
        drop(page, data)
    wait()
    assert cells(page, 0) == ["english.txt", "Pasted text"]
    assert first_lines(page) == "<b>bold</b>"
    QTest.keyClick(page.picker.table, Qt.Key.Key_Delete)
    click(page, "Remove source")
    assert not sources(page)
    assert "Drop files or folders here" in shown_text(page)
    assert not page.findings.isVisible()
    page.studio.undo()
    assert cells(page, 0) == ["english.txt"]


def test_pasting_text(page, wait):
    click(page, "Paste text")
    dialog = page.findChild(QDialog)
    assert not dialog.accept_button.isEnabled()
    control(dialog, "Text", QPlainTextEdit).insertPlainText("one\ntwo")
    click(dialog, "Add")
    wait()
    assert first_lines(page) == sources(page)[0].location == "one\ntwo"


def look_up(page, wait, button, name):
    click(page, button)
    dialog = page.findChildren(QDialog)[-1]
    dialog.name.setText(name)
    click(dialog, "Look up")
    wait()
    return dialog


def test_a_hub_dataset(page, wait, hub):
    hub.add("ada/herons", {"train.jsonl": '{"text": "From the Hub"}\n'}, kind="dataset")
    click(page, "Hub dataset")
    dialog = page.findChild(QDialog)
    name = control(dialog, "Dataset name", QLineEdit)
    for wrong in ("ada/her ons", "herons", ""):
        name.setText(wrong)
        assert not control(dialog, "Look up").isEnabled()
    name.setText(f"{hub.url}/datasets/ada/herons")
    wait()
    assert not dialog.accept_button.isEnabled() and hub.requests == []
    QTest.keyClick(name, Qt.Key.Key_Return)
    wait()
    assert dialog.found.rows.toPlainText() == "From the Hub" and dialog.found.sample.isHidden()
    click(dialog, "Add")
    wait()
    assert (sources(page)[0].location, first_lines(page)) == ("ada/herons", "From the Hub")


def test_subsets_become_sources_and_a_large_choice_a_sample(page, wait, hub, monkeypatch):
    monkeypatch.setattr("tokstudio.gui.widgets.corpus.remote.SAMPLE_BYTES", 5000)
    files = {
        "en/train.txt": "<b>heron\n" * 400,
        "en/test.txt": "egret",
        "no/train.txt": "hegre\n" * 400,
    }
    about = card(*({"config_name": name, "data_dir": name} for name in ("en", "no")))
    hub.add("ada/birds", files | {"README.md": about}, kind="dataset")
    dialog = look_up(page, wait, "Hub dataset", "ada/birds")
    found, table = dialog.found, dialog.found.table
    assert [[table.item(at, place).text() for place in range(4)] for at in range(3)] == [
        ["en", "train", "1", "3.6 KB"],
        ["en", "test", "1", "5 bytes"],
        ["no", "train", "1", "2.4 KB"],
    ]
    assert found.rows.toPlainText().startswith("<b>heron") and "no/train.txt" not in hub.served
    assert not dialog.accept_button.isEnabled()
    table.selectRow(2)
    wait()
    assert found.rows.toPlainText().startswith("hegre")
    for row, is_large in ((0, False), (2, True)):
        table.item(row, 0).setCheckState(Qt.CheckState.Checked)
        assert found.sample.isVisible() == is_large
    assert "2 sources, 2 files, 6 KB. Training will fetch what the sample needs." in shown_text(
        dialog
    )
    click(dialog, "Add")
    wait()
    assert cells(page, 0) == ["ada/birds (en)", "ada/birds (no)"]
    assert page.picker.corpus.sample_bytes == 5000 and "en/test.txt" not in hub.served


def test_a_dataset_that_cannot_be_read_says_why_before_it_is_added(page, wait, hub):
    dialog = look_up(page, wait, "Hub dataset", "ada/shut")
    assert "no dataset ada/shut" in shown_text(dialog) and not dialog.accept_button.isEnabled()
    hub.add("ada/shut", {"a.txt": "one"}, kind="dataset").gated = True
    click(dialog, "Try again")
    wait()
    assert "accept its terms" in dialog.found.rows.toPlainText()
    click(dialog, "Cancel")
    assert not sources(page)


def test_a_signed_address_is_not_in_the_draft_and_can_be_given_again(page, wait, hub, studio):
    hub.web_query = "signature=SECRET"
    url = f"{hub.host('a.txt', 'From afar')}?{hub.web_query}"
    click(look_up(page, wait, "Address", url), "Add")
    wait()
    assert first_lines(page) == "From afar"
    studio.autosave.save(studio.recipe)
    assert not [path for path in app_folder("data").rglob("*.*") if b"SECRET" in path.read_bytes()]
    studio.update({"corpus": Corpus.model_validate(studio.recipe.corpus.model_dump())})
    wait()
    assert "Give the whole address again" in shown_text(page)
    click(look_up(page, wait, "Address", url), "Add")
    wait()
    assert (len(sources(page)), first_lines(page)) == (1, "From afar")


def test_one_choice_of_field_serves_every_file_that_asks(page, add, wait, tmp_path):
    add(*(saved(tmp_path / f"{name}.csv", "title,body\nHerons,They wait\n") for name in "ab"))
    assert cells(page, 1) == ["Choose its text field"] * 2
    assert row_text(page.picker.details.fields, 1) == ["body", "They wait"]
    tick(page, "body")
    wait()
    assert [source.text_field for source in sources(page)] == ["body", "body"]
    assert (cells(page, 1), first_lines(page)) == (["CSV"] * 2, "They wait")
    tick(page, "title")
    wait()
    assert [source.text_field for source in sources(page)] == [("body", "title")] * 2
    assert (ticked(page), first_lines(page)) == (["title", "body"], "They wait\nHerons")
    page.picker.table.selectRow(0)
    wait()
    page.picker.details.fields.setCurrentCell(1, 0)
    QTest.keyClick(page.picker.details.fields, Qt.Key.Key_Space)
    wait()
    assert [source.text_field for source in sources(page)] == ["title", ("body", "title")]


def test_the_encoding_is_shown_and_can_be_changed(page, add, wait, tmp_path):
    text = "Le garçon a préféré le café crème."
    add(saved(tmp_path / "a.txt", text.encode("cp1252")))
    box = control(page, "Encoding", QComboBox)
    assert (box.currentText(), first_lines(page)) == ("Western (Windows-1252) (found)", text)
    box.setCurrentIndex(box.findData("cp1251"))
    wait()
    assert first_lines(page) == text.encode("cp1252").decode("cp1251")


def test_bad_records_can_be_skipped(page, add, wait, tmp_path):
    add(saved(tmp_path / "a.jsonl", '{"text": "good"}\n{oops\n'))
    assert "a.jsonl, line 2" in page.picker.details.banner.text()
    click(page, "Skip bad records")
    wait()
    assert page.studio.recipe.corpus.skip_bad
    assert "Skipping 1 bad record" in page.picker.details.banner.text()


def test_a_missing_file_can_be_tried_again(page, add, wait, tmp_path):
    add(tmp_path / "late.txt")
    assert "does not exist" in page.picker.details.banner.text()
    saved(tmp_path / "late.txt", "here now")
    click(page, "Try again")
    wait()
    assert (first_lines(page), page.studio.sample_lines) == ("here now", ["here now"])


def test_a_fault_that_only_training_meets_gets_its_remedy(page, add, english_file):
    add(english_file)
    error = EncodingError("english.txt, line 9", "utf-8", "cp1252")
    error.source = 0
    page.studio.training.failed.emit(error)
    click(page, "Read as Western (Windows-1252)")
    assert sources(page)[0].encoding == "cp1252"


def test_a_folder_lists_what_is_left_out_and_takes_a_weight(page, add, answer, wait, tmp_path):
    for name in ("in/a.txt", "in/b.txt", "in/.git/config", "other.txt"):
        saved(tmp_path / name, "some text")
    add(tmp_path / "other.txt")
    answer("choose_folder", tmp_path / "in")
    click(page, "Add folder")
    wait()
    assert cells(page, 1)[1] == "2 files · text · 1 left out"
    account = page.picker.details.account
    assert account.summary.text() == "Read 2 files (18 bytes). Left out 1 folder."
    click(page, "Details")
    assert control(page, "What was read and left out").toPlainText() == "Left out: .git/ (hidden)"
    page.picker.details.weight.setValue(2)
    assert (sources(page)[1].weight, cells(page, 3)) == (2, ["20%", "80%"])


def test_a_pattern_that_matches_nothing_is_said(page, add, wait, english_file):
    add(english_file)
    page.picker.form.control("exclude").setText("clinets")
    wait()
    assert "The exclude pattern 'clinets' matches nothing" in shown_text(page)


def test_several_text_fields_are_typed_with_commas_and_shown(page, add, wait, tmp_path):
    add(saved(tmp_path / "a.jsonl", '{"title": "Herons", "body": "They wait."}'))
    QTest.keyClicks(page.picker.form.control("text_field"), "title, body")
    wait()
    assert page.studio.recipe.corpus.text_field == ("title", "body")
    assert first_lines(page) == "Herons\nThey wait."
    page.picker.details.edited.emit("text_field", ["body", "title"])
    wait()
    assert ticked(page) == ["title", "body"]
    assert first_lines(page) == "They wait.\nHerons"


@pytest.fixture
def folder(tmp_path):
    saved(tmp_path / "in" / "a.png", b"\x89PNG\r\n\x1a\n" + bytes(200))
    for name in ("b.txt", "deep/Cafe\u0301 <b>.txt", "deep/z.txt", ".git/config"):
        saved(tmp_path / "in" / name, f"Text of {name}")
    return tmp_path / "in"


@pytest.mark.parametrize("packed", ["", "zip", "gztar"])
def test_any_file_can_be_found_and_read(page, add, wait, folder, packed):
    add(shutil.make_archive(folder, packed, folder.parent, "in") if packed else folder)
    assert first_lines(page) == "Text of b.txt"
    QTest.keyClicks(control(page, "Find a file"), "DEEP txt")
    wait()
    assert len(listed(page)) == 2
    control(page, "Files").selectRow(1)
    wait()
    assert first_lines(page) == "Text of deep/z.txt"
    control(page, "Find a file").setText("café")
    wait()
    assert first_lines(page) == "Text of deep/Cafe\u0301 <b>.txt"


def test_an_archive_in_a_folder_opens_into_its_members(page, add, wait, folder, tmp_path):
    saved(tmp_path / "outer" / "a.txt", "First")
    shutil.make_archive(tmp_path / "outer" / "b", "zip", folder / "deep")
    add(tmp_path / "outer")
    control(page, "Files").selectRow(1)
    wait()
    assert listed(page) == ["a.txt", "b.zip/Cafe\u0301 <b>.txt", "b.zip/z.txt"]
    assert first_lines(page).startswith("Text of deep/Caf")


def test_a_web_page_shows_its_words_and_a_damaged_file_its_fault(page, add, wait, tmp_path):
    saved(tmp_path / "in" / "a.html", "<style>p {}</style><p>The <b>her</b>on&amp;egret</p>")
    saved(tmp_path / "in" / "b.jsonl", '{"text": "good"}\n{oops\n')
    add(tmp_path / "in")
    assert first_lines(page) == "The heron&egret"
    control(page, "Files").selectRow(1)
    wait()
    assert "b.jsonl, line 2" in page.picker.details.browser.notice.text()
    assert first_lines(page) == "good"


def test_what_is_left_out_of_any_source_is_named_with_its_reason(page, add, wait, folder):
    add(folder, saved(folder.parent / "other.txt", "Other"))
    notice = page.picker.left_out
    assert notice.isVisible() and notice.property("tone") == "warning"
    assert notice.text().splitlines() == [
        "1 folder and 1 file will not be read.",
        "•  An image: in/a.png",
        "•  Hidden: in/.git/",
    ]
    click(page, "Show them")
    wait()
    assert listed(page) == ["a.png", ".git/"]
    assert (page.picker.details.browser.notice.text(), first_lines(page)) == (
        "Left out: an image.",
        "",
    )


def test_a_part_of_a_document_is_not_named_as_if_it_were_the_whole():
    part = LeftOut(unit="page", reason="scanned", name="a.pdf", count=2)
    assert left_out_notice([("in", Account(left_out=(part,)))]) == [
        "2 pages",
        "Scanned: 2 pages of a.pdf",
    ]


def test_the_page_follows_changes_on_disk(page, add, wait, qtbot, folder):
    add(folder)
    control(page, "Files").selectRow(listed(page).index("deep/z.txt"))
    wait()
    saved(folder / "deep" / "z.txt", "Цапля стоит и ждёт. " * 50)
    (folder / "a.png").unlink()
    qtbot.waitUntil(lambda: first_lines(page).startswith("Цапля"), timeout=PATIENCE)
    qtbot.waitUntil(lambda: "a.png" not in listed(page), timeout=PATIENCE)
    wait()
    assert page.findings.script.value.text() == "Cyrillic"
    assert page.picker.left_out.property("tone") == "info"
    assert any("Цапля" in line for line in page.studio.sample_lines)


def test_a_frequency_list_says_so_and_its_counts_can_be_turned_off(page, add, wait, tmp_path):
    add(saved(tmp_path / "a.csv", "Word,Frequency\nant,2\nbee,900\n"))
    assert "as often as “Frequency” says" in shown_text(page)
    assert "frequency list" in cells(page, 1)[0]
    assert "900 ×  bee" in page.picker.details.browser.text.toPlainText()
    box = control(page, "Count field", QComboBox)
    box.setCurrentIndex(box.findData("none"))
    wait()
    assert sources(page)[0].count_field == "none"
    assert "frequency list" not in shown_text(page).lower()


def test_counts_are_offered_and_a_bad_one_has_remedies(page, add, wait, tmp_path):
    add(saved(tmp_path / "a.csv", "Wort;Anzahl\nder;12\ndie;2,5\n"))
    click(page, "Use as counts")
    wait()
    assert "line 3: the count '2,5' in 'Anzahl' is not a whole number" in shown_text(page)
    click(page, "Read without counts")
    wait()
    assert sources(page)[0].count_field == "none"
    assert not page.picker.survey.sources[0].error


def test_repeated_lines_are_shown_and_counted_once_on_request(page, add, tmp_path):
    add(saved(tmp_path / "a.txt", "<b>Home</b>\none\n<b>Home</b>\ntwo\n"))
    assert page.findings.repeated.value.text() == "25%"
    assert "2 ×  <b>Home</b>" in shown_text(page)
    control(page, "Count repeated lines once").click()
    assert page.studio.recipe.corpus.distinct_lines


@pytest.mark.parametrize(("count", "last"), [(6, "Reason 5: 5.txt"), (7, "And 2 more reasons")])
def test_a_last_reason_is_named_and_not_counted(count, last):
    items = [LeftOut(unit="file", reason=f"reason {n}", name=f"{n}.txt") for n in range(count)]
    assert left_out_notice([("in", Account(left_out=tuple(items)))])[6:] == [last]
