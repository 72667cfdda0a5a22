"""Tokens as coloured spans that wrap like text."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QFont,
    QFontMetrics,
    QFontMetricsF,
    QGuiApplication,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from tokstudio.analysis.trace import Span
from tokstudio.display import printable
from tokstudio.gui.theme import mono_font, theme
from tokstudio.gui.widgets.text import tooltip

_EDGE = 2
_LEADING = 5
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip | Qt.TextFlag.TextSingleLine
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_BY_TAB = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
PADDING = 3
SPACING = 2
# No line holds more characters, so longer labels are never measured whole.
_LONGEST_PART = 200


class TokenView(QAbstractScrollArea):
    """Paints only the lines in sight. With `max_lines` it is as tall as its content, up to that.

    Special tokens are outlined and unknown ones dashed, so colour is never the only signal.
    """

    #: The index of the span under the mouse or the arrow keys, or -1.
    hovered = Signal(int)
    clicked = Signal(int)

    def __init__(self, max_lines: int | None = None, *, name: str = "Tokens") -> None:
        super().__init__()
        self.spans: Sequence[Span] = ()
        self.highlighted: frozenset[int] = frozenset()
        self.marked: frozenset[int] = frozenset()
        self._max_lines = max_lines
        self._show_ids = False
        self._current = -1
        self._font = mono_font()
        self._small_font = QFont(self._font)
        self._small_font.setPointSizeF(self._font.pointSizeF() * 0.78)
        self._flow = Flow(self._font, self._small_font)
        self._chip_height = QFontMetrics(self._font).height() + 5
        self._lines: list[list[Chip]] = [[]]
        self._line_height = self._chip_height + _LEADING
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setMouseTracking(True)
        self._arrange()

    def set_spans(self, spans: Sequence[Span], marked: Iterable[int] = ()) -> None:
        """`marked` spans get a bar under them, to point out a difference."""
        self.spans, self.marked = spans, frozenset(marked)
        self.highlighted, self._current = frozenset(), -1
        self.setAccessibleDescription(" ".join(span.label[:100] for span in spans[:200]))
        self._arrange()

    def show_ids(self, shown: bool) -> None:
        self._show_ids = shown
        self._arrange()

    def highlight(self, indices: Iterable[int], *, reveal: bool = False) -> None:
        """Frame these spans. `reveal` scrolls to the first."""
        self.highlighted = frozenset(indices)
        if reveal and self.highlighted:
            area, bar = self.span_rect(min(self.highlighted)), self.verticalScrollBar()
            if area.top() < 0 or area.bottom() > self.viewport().height():
                bar.setValue(bar.value() + round(area.top()) - _EDGE)
        self.viewport().update()

    def span_at(self, point: QPoint) -> int:
        line = (point.y() + self.verticalScrollBar().value() - _EDGE) // self._line_height
        chips = self._lines[line] if 0 <= line < len(self._lines) else []
        x = point.x() - _EDGE
        return next((chip.number for chip in chips if chip.x - 1 <= x <= chip.x + chip.width), -1)

    def span_rect(self, index: int) -> QRectF:
        """Where a span starts, in the viewport."""
        for line, chips in enumerate(self._lines):
            if chips and chips[0].number <= index <= chips[-1].number:
                return self._rect(next(chip for chip in chips if chip.number == index), line)
        return QRectF()

    def sizeHint(self) -> QSize:
        return QSize(240, 3 * self._line_height)

    def minimumSizeHint(self) -> QSize:
        return QSize(80, self._line_height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        captions = [
            " ".join(map(str, span.ids)) if self._show_ids else span.caption for span in self.spans
        ]
        # The scroll bar's room is always kept, so that its coming and going moves nothing.
        room = max(self.width() - self.verticalScrollBar().sizeHint().width() - 2 * _EDGE, 60)
        self._lines = self._flow.lines(self.spans, captions, room)
        caption_height = QFontMetrics(self._small_font).height() if any(captions) else 0
        self._line_height = self._chip_height + caption_height + _LEADING
        if self._max_lines:
            self.setFixedHeight(min(len(self._lines), self._max_lines) * self._line_height + _EDGE)
        bar = self.verticalScrollBar()
        bar.setRange(0, max(len(self._lines) * self._line_height + _EDGE - self.height(), 0))
        bar.setPageStep(self.height())
        bar.setSingleStep(self._line_height)
        self.viewport().update()

    def _rect(self, chip: Chip, line: int) -> QRectF:
        top = _EDGE + line * self._line_height - self.verticalScrollBar().value()
        return QRectF(_EDGE + chip.x, top, chip.width, self._chip_height)

    def paintEvent(self, event: QPaintEvent) -> None:
        first = self.verticalScrollBar().value() // self._line_height
        in_sight = self._lines[first : first + self.height() // self._line_height + 2]
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            for line, chips in enumerate(in_sight, first):
                for chip in chips:
                    self._paint_shape(painter, chip, self._rect(chip, line))
                    self._paint_words(painter, chip, self._rect(chip, line))

    def _paint_shape(self, painter: QPainter, chip: Chip, area: QRectF) -> None:
        fill, pen = theme.token_color(chip.number), QPen(Qt.PenStyle.NoPen)
        match self.spans[chip.number].kind:
            case "special":
                fill, pen = theme.color("sunken"), QPen(theme.color("muted"), 1)
            case "plain":
                fill.setAlpha(0)
            case "unknown":
                fill = theme.color("danger_soft")
                pen = QPen(theme.color("danger"), 1, Qt.PenStyle.DashLine)
        if chip.number in self.highlighted or chip.number == self._current:
            pen = QPen(theme.color("text"), 2)
        painter.setPen(pen)
        painter.setBrush(fill)
        painter.drawRoundedRect(area.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
        if chip.number in self.marked:
            bar = QRectF(area.left() + 1, area.bottom(), area.width() - 2, 3)
            painter.fillRect(bar, theme.color("warning"))

    def _paint_words(self, painter: QPainter, chip: Chip, area: QRectF) -> None:
        times_width = self._flow.small_width(chip.times)
        painter.setFont(self._font)
        painter.setPen(theme.color("text"))
        painter.drawText(area.adjusted(0, 0, -times_width, 0), _CENTRED, chip.label)
        painter.setFont(self._small_font)
        corner = QRectF(area.right() - PADDING - times_width, area.top(), times_width, 14)
        painter.drawText(corner, _CENTRED, chip.times)
        painter.setPen(theme.color("muted"))
        under = self._line_height - self._chip_height - _LEADING
        below = QRectF(area.left(), area.bottom() + 1, area.width(), under)
        painter.drawText(below, _CENTRED, chip.caption)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            index = self.span_at(event.pos())
            words = describe_span(self.spans[index]) if index >= 0 else ""
            QToolTip.showText(event.globalPos(), tooltip(words), self)
            return True
        if event.type() == QEvent.Type.Leave:
            self._point_at(-1)
        return super().viewportEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._point_at(self.span_at(event.position().toPoint()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self.span_at(event.position().toPoint())) >= 0:
            self.clicked.emit(index)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """There is no frame to show the focus, so a token does."""
        super().focusInEvent(event)
        if self.spans and event.reason() in _BY_TAB:
            self._point_at(0)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self._point_at(-1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if event.matches(QKeySequence.StandardKey.Copy):
            ids = [each for span in self.spans for each in span.ids]
            labels = [span.label for span in self.spans]
            QGuiApplication.clipboard().setText(str(ids) if ids else " ".join(labels))
        elif self.spans and key in _STEPS:
            self._point_at(min(max(self._current + _STEPS[Qt.Key(key)], 0), len(self.spans) - 1))
            self.highlight([self._current], reveal=True)
        elif self._current >= 0 and key == Qt.Key.Key_Space:
            self.clicked.emit(self._current)
        else:
            super().keyPressEvent(event)

    def _point_at(self, index: int) -> None:
        if index != self._current:
            self._current = index
            self.viewport().update()
            self.hovered.emit(index)


def describe_span(span: Span) -> str:
    """The raw strings and ids behind a span, and where it came from."""
    raw = [printable(repr(token[:200])) for token in span.tokens] or [span.label]
    lines = [f"{token}   id {each}" for token, each in zip(raw, span.ids, strict=False)] or raw
    if span.kind == "unknown":
        lines.append("Unknown: the vocabulary cannot spell this text")
    if span.sequence is None:
        lines.append("Added by the template")
    elif span.end:
        lines.append(f"Characters {span.start} to {span.end}")
    return "\n".join(lines)


class Chip(NamedTuple):
    """A span on one line. A span that is longer than a line has several."""

    #: Of its span.
    number: int
    x: int
    width: int
    label: str
    #: "×3" for three tokens that share a character.
    times: str
    caption: str


class Flow:
    """Chips always run left to right in token order, so no script can reorder them."""

    def __init__(self, font: QFont, small_font: QFont) -> None:
        self._width = lru_cache(1 << 15)(QFontMetricsF(font).horizontalAdvance)
        self.small_width = lru_cache(1 << 15)(QFontMetricsF(small_font).horizontalAdvance)
        # After a keystroke nearly every token is one that has been measured before.
        self._shapes = lru_cache(1 << 13)(self._measure)

    def lines(self, spans: Sequence[Span], captions: Sequence[str], room: int) -> list[list[Chip]]:
        lines: list[list[Chip]] = [[]]
        x = 0
        for index, (span, caption) in enumerate(zip(spans, captions, strict=True)):
            times = f"×{len(span.ids)}" if len(span.ids) > 1 else ""
            for label, width in self._shapes(span.label, times, caption, room):
                if x and x + width > room:
                    lines.append([])
                    x = 0
                lines[-1].append(Chip(index, x, width, label, times, caption))
                x += width + SPACING
            if span.ends_line:
                x = room + 1
        return lines

    def _measure(self, label: str, times: str, caption: str, room: int) -> list[tuple[str, int]]:
        """The label and width of each of a span's chips."""
        beside, least = self.small_width(times), max(self.small_width(caption), 4)
        return [
            (part, math.ceil(max(self._width(part) + beside, least)) + 2 * PADDING)
            for part in self._parts(label, room - 2 * PADDING)
        ]

    def _parts(self, label: str, room: int) -> Iterator[str]:
        start = 0
        while True:
            part = label[start : start + _LONGEST_PART]
            while len(part) > 1 and (width := self._width(part)) > room:
                part = part[: max(1, min(len(part) - 1, int(len(part) * room / width)))]
            yield part
            start += len(part)
            if start >= len(label):
                return
