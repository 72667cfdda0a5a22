import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from tests.support.gui import settle
from tests.support.specimens import word_list
from tokstudio.analysis.trace import Span
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry, TokenizerTask
from tokstudio.gui.widgets.tokens.text_input import SHOWN_CHARACTERS, ExactTextEdit
from tokstudio.gui.widgets.tokens.view import TokenView, describe_span
from tokstudio.jobs.lazy import lazy

AWKWARD = "a\xa0b\r\nc\u2028d\u2029e\t🦙␍¶\ufdd0\ufffc\u200f שלום\x00\n"


def paste(box, text):
    QGuiApplication.clipboard().setText(text)
    box.paste()


@pytest.fixture
def box(show):
    return show(ExactTextEdit())


def test_text_goes_in_and_comes_out_exactly(box):
    paste(box, AWKWARD)
    assert box.text() == AWKWARD
    box.select(4, 4)
    QTest.keyClicks(box, "x")
    QTest.keyClick(box, Qt.Key.Key_Return, Qt.KeyboardModifier.ShiftModifier)
    edited = AWKWARD[:4] + "x\n" + AWKWARD[4:]
    assert box.text() == edited
    box.select(2, 16)
    box.copy()
    assert QGuiApplication.clipboard().text() == edited[2:16]


def test_positions_count_an_emoji_once(box):
    box.set_text("🦙🦙 שלום heron")
    box.mark([(3, 7), (8, 13)])
    assert [mark.cursor.selectedText() for mark in box.extraSelections()] == ["שלום", "heron"]
    box.find("heron", box.document().FindFlag.FindBackward)
    assert box.selection() == (8, 13)


def test_the_character_under_the_mouse(box):
    box.set_text("🦙🦙\n🦙 heron")
    seen = []
    box.hovered.connect(seen.append)
    box.select(6, 6)
    QTest.mouseMove(box.viewport(), box.cursorRect().center() + QPoint(3, 0))
    QTest.mouseMove(box.viewport(), QPoint(500, 300))
    assert seen[-2:] == [6, -1]


@pytest.mark.parametrize("unit", ["word ", "A", "line\r\n"])
def test_a_megabyte_is_kept_whole_but_only_its_start_is_laid_out(box, unit):
    long = unit * (1_000_000 // len(unit))
    box.set_text("<>")
    box.select(1, 1)
    paste(box, long)
    assert box.document().characterCount() <= SHOWN_CHARACTERS + 1
    box.moveCursor(QTextCursor.MoveOperation.Start)
    QTest.keyClicks(box, "x")
    assert box.text() == f"x<{long}>"
    box.selectAll()
    QTest.keyClicks(box, "y")
    assert box.text() == "y"


def test_undo_does_not_take_a_long_paste_apart(box):
    box.set_text("before after")
    box.select(6, 6)
    paste(box, "long " * SHOWN_CHARACTERS)
    whole = box.text()
    box.undo()
    assert box.text() == whole


def test_spans_wrap_in_token_order_and_break_at_line_ends(show):
    view = show(TokenView())
    view.resize(300, 400)
    view.set_spans(
        [Span("שלום"), Span("עולם"), Span("↵", ends_line=True), Span("A" * 90), Span("z")]
    )
    first, second, _, long, last = map(view.span_rect, range(5))
    assert first.top() == second.top() < long.top() < last.top()
    assert first.right() < second.left()
    assert max(long.right(), last.right()) < view.width()
    assert [view.span_at(view.span_rect(i).center().toPoint()) for i in range(5)] == [*range(5)]


def test_spans_can_be_reached_and_copied_with_the_keyboard(show):
    view, clicks = show(TokenView()), []
    spans = [Span("·a", tokens=("Ġa",), ids=(7,)), Span("é", tokens=("Ã", "©"), ids=(8, 9))]
    view.set_spans(spans)
    view.clicked.connect(clicks.append)
    for key in (Qt.Key.Key_Right,) * 3 + (Qt.Key.Key_Space,):
        QTest.keyClick(view, key)
    QTest.keyClick(view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert (clicks, QGuiApplication.clipboard().text()) == ([1], "[7, 8, 9]")
    assert describe_span(spans[1]).splitlines() == ["'Ã'   id 8", "'©'   id 9"]


def test_a_tokenizer_is_sent_once_and_only_the_newest_text_is_answered(qtbot, jobs, monkeypatch):
    owner, answers, sent = QWidget(), [], []
    task, entry = (
        TokenizerTask(jobs, owner),
        TokenizerEntry(word_list({"[UNK]": 0, "sent-once": 1})),
    )
    start = task.start
    monkeypatch.setattr(task, "start", lambda *args: (sent.append(args[1].tokenizer), start(*args)))
    task.finished.connect(lambda preview: answers.append(len(preview.ids)))
    for burst in ((1, 2, 3), (4, 5, 6)):
        for words in burst:
            task.ask(lazy.workflows.preview.preview, entry, "a " * words)
        settle(qtbot, jobs)
    assert answers == [3, 6]
    assert sent.count(entry.source) == 1
