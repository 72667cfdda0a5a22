"""Why a word that looks the same has different ids, and the merges that made it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from tokstudio.analysis.word import CONTEXTS, MAX_WORD_LENGTH, Node, WordReport
from tokstudio.gui.tasks import Jobs
from tokstudio.gui.theme import mono_font, theme
from tokstudio.gui.widgets.banner import Banner
from tokstudio.gui.widgets.boxes import GAP, SECTION, STRETCH, add, column, panel, row, scrolled
from tokstudio.gui.widgets.tables import CellTable
from tokstudio.gui.widgets.text import Label
from tokstudio.gui.widgets.tiles import Tile
from tokstudio.gui.widgets.tokenizer.entries import TokenizerEntry, TokenizerTask
from tokstudio.gui.widgets.tokens.view import TokenView
from tokstudio.jobs.lazy import lazy

_HINT = "A leading space, a capital or a place inside a word makes another token."
_COLUMNS = {
    "Look-alike": "Tokens that differ only in spaces, case or markers.",
    "Id": "",
    "Differs by": "",
}
_LEVEL, _BOX, _BETWEEN, _PADDING = 38, 22, 5, 5
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip


def named_rows(rows: dict[str, QWidget]) -> QFormLayout:
    form = QFormLayout()
    form.setHorizontalSpacing(SECTION)
    form.setVerticalSpacing(GAP)
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, widget in rows.items():
        form.addRow(Label(name, "muted"), widget)
    return form


class WordTile(Tile):
    def __init__(self, jobs: Jobs) -> None:
        word = QLineEdit("token", maxLength=MAX_WORD_LENGTH, placeholderText="A word")
        super().__init__("Same look, different ids", hint=_HINT, actions=[word])
        self.word = word
        word.setAccessibleName("Word")
        word.setFont(mono_font())
        word.setFixedWidth(180)
        self._entry: TokenizerEntry | None = None
        self.error = Banner()
        self.contexts = {name: TokenView(3, name=name) for name in CONTEXTS}
        for view in self.contexts.values():
            view.show_ids(True)
        self.look_alikes = CellTable("Look-alikes", _COLUMNS, wide=[2], numeric=[1], mono=[0])
        self.tree = MergeTreeView()
        self._tree_area = scrolled(self.tree)
        self._tree_area.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        title = Label("Merges, numbered in the order in which they were learned", "muted")
        self._merges = panel(column(title, self._tree_area))
        places, alike = named_rows({**self.contexts}), column(self.look_alikes, STRETCH)
        add(self.body, self.error, row((places, 1), (alike, 1)), self._merges)
        self.task = TokenizerTask(jobs, self, self._show, self.error.show_error)
        word.textEdited.connect(self.explain)

    def set_entry(self, entry: TokenizerEntry) -> None:
        self._entry = entry
        self.explain(self.word.text())

    def explain(self, word: str, token_id: int | None = None) -> None:
        if word != self.word.text():
            self.word.setText(word)
        if self._entry:
            self.task.ask(lazy.workflows.queries.inspect.word, self._entry, word, token_id)

    def _show(self, report: WordReport) -> None:
        self.error.clear()
        for name, spans in report.contexts.items():
            self.contexts[name].set_spans(spans)
        rows = [
            (each.label, each.id, each.difference or "(this token)") for each in report.look_alikes
        ]
        self.look_alikes.set_rows(rows)
        self.look_alikes.fit_height(5)
        self._merges.setVisible(bool(report.trees))
        self.tree.set_trees(report.trees or [])
        scroll_bar = self._tree_area.horizontalScrollBar().sizeHint().height()
        self._tree_area.setFixedHeight(self.tree.minimumHeight() + scroll_bar)


class _Box(NamedTuple):
    node: Node
    #: x of its middle, and how many merges lie under it.
    middle: float
    level: int
    children: tuple[_Box, ...]


class MergeTreeView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.trees: Sequence[Node] = ()
        self._font = mono_font()
        self._text_width = QFontMetricsF(self._font).horizontalAdvance
        self._roots: list[_Box] = []
        self.setAccessibleName("Merge tree")

    def set_trees(self, trees: Sequence[Node]) -> None:
        self.trees, self._roots, left = trees, [], 0.0
        for tree in trees:
            self._roots.append(self._place(tree, left))
            left += self._room(tree) + 2 * _BETWEEN
        levels = max((root.level for root in self._roots), default=0)
        self.setMinimumSize(round(left), levels * _LEVEL + _BOX + 2)
        self.setAccessibleDescription("; ".join(map(_spoken, trees)))
        self.update()

    def _words(self, node: Node) -> tuple[str, str]:
        return node.label, "" if node.rank is None else f" #{node.rank + 1:,}"

    def _width(self, node: Node) -> float:
        return self._text_width("".join(self._words(node))) + 2 * _PADDING

    def _room(self, node: Node) -> float:
        return max(self._width(node) + _BETWEEN, sum(map(self._room, node.children)))

    def _place(self, node: Node, left: float) -> _Box:
        room, children = self._room(node), []
        x = left + (room - sum(map(self._room, node.children))) / 2
        for child in node.children:
            children.append(self._place(child, x))
            x += self._room(child)
        level = max((child.level + 1 for child in children), default=0)
        return _Box(node, left + room / 2, level, tuple(children))

    def _area(self, box: _Box) -> QRectF:
        width, top = self._width(box.node), self.minimumHeight() - _BOX - 1 - box.level * _LEVEL
        return QRectF(box.middle - width / 2, top, width, _BOX)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            painter.setFont(self._font)
            for index, root in enumerate(self._roots):
                self._paint(painter, root, index)

    def _paint(self, painter: QPainter, box: _Box, color: int | None = None) -> None:
        area = self._area(box)
        for child in box.children:
            fork, top = area.bottom() + (_LEVEL - _BOX) / 2, self._area(child).top()
            corners = [
                (box.middle, area.bottom()),
                (box.middle, fork),
                (child.middle, fork),
                (child.middle, top),
            ]
            painter.setPen(QPen(theme.color("border_strong"), 1.5))
            painter.drawPolyline([QPointF(*corner) for corner in corners])
            self._paint(painter, child)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.color("hover") if color is None else theme.token_color(color))
        painter.drawRoundedRect(area, 4, 4)
        label, rank = self._words(box.node)
        split = self._text_width(rank)
        painter.setPen(theme.color("text"))
        painter.drawText(area.adjusted(0, 0, -split, 0), _CENTRED, label)
        painter.setPen(theme.color("muted" if color is None else "text"))
        painter.drawText(
            area.adjusted(area.width() - split - 2 * _PADDING, 0, 0, 0), _CENTRED, rank
        )


def _spoken(node: Node) -> str:
    return (
        f"{node.label} ({' + '.join(map(_spoken, node.children))})" if node.children else node.label
    )
