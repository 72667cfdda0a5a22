"""Drawing a `Figure` with pyqtgraph. Only `plot` imports this, as it is slow to load."""

from __future__ import annotations

import html
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QPointF, QRect, Qt, Signal
from PySide6.QtGui import (
    QCursor,
    QFontMetrics,
    QGuiApplication,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from tokstudio.gui.theme import theme
from tokstudio.gui.widgets.boxes import GAP, SECTION, column
from tokstudio.gui.widgets.plots.series import Figure, Series, number_text
from tokstudio.gui.widgets.text import tooltip

_SYMBOLS = "ostd"
_MOST_MARKED_POINTS = 24
_CATEGORY_LENGTH = 18
_LINE_ROOM = 20

Floats = NDArray[np.float64]
# Lines differ in more than colour.
_DASHES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)
_SWATCH = 22


class _Axis(pg.AxisItem):  # type: ignore[misc]
    """Plain numbers, also on a logarithmic scale."""

    def logTickValues(self, low: float, high: float, size: float, linear: Any) -> Any:
        """As many round numbers in each decade as have room for their labels."""
        widest = QFontMetrics(self.font()).horizontalAdvance(number_text(10 ** math.floor(high)))
        label = widest + _LINE_ROOM / 2 if self.orientation == "bottom" else _LINE_ROOM
        room = size / max(high - low, 1e-9) / label
        factors = range(1, 10) if room > 20 else (1, 2, 5) if room > 3.3 else (1,)
        decades = range(math.floor(low), math.ceil(high) + 1, math.ceil(1 / max(room, 0.01)))
        ticks = (decade + math.log10(factor) for decade in decades for factor in factors)
        shown = [tick for tick in ticks if low <= tick <= high]
        return [(None, shown)] if len(shown) > 1 else linear

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [number_text(10**value if self.logMode else round(value, 9)) for value in values]


class Canvas(QWidget):
    dragged = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        axes = {side: _Axis(side, maxTickLength=0) for side in ("left", "bottom")}
        self._view = pg.PlotWidget(axisItems=axes, enableMenu=False)
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._view.setAntialiasing(True)
        self._plot = self._view.getPlotItem()
        self._plot.setMouseEnabled(False, False)
        self._plot.hideButtons()
        self._plot.showGrid(y=True, alpha=0.5)
        self._plot.layout.setContentsMargins(2, 8, 14, 2)
        self._legend = Legend()
        self._cursor = pg.ScatterPlotItem(size=11)
        self._handle = pg.InfiniteLine(movable=True)
        self._handle.addMarker("o", 0.92, 12)
        self._handle.setCursor(Qt.CursorShape.SizeHorCursor)
        self._handle.sigDragged.connect(lambda line: self._drag_to(line.value()))
        self._handle_x: float | None = None
        self._figure = Figure("", "")
        #: Each series' points, in the axes' own units.
        self._points: list[tuple[Floats, Floats]] = []
        self._items: list[Any] = []
        self.setLayout(column((self._view, 1), self._legend, spacing=0))
        self._view.scene().sigMouseMoved.connect(self._hover)
        self._view.scene().sigMouseClicked.connect(self._click)
        theme.changed.connect(self._redraw)

    def draw(self, figure: Figure) -> None:
        shown, self._figure = self._figure, figure
        if _look(figure) != _look(shown) or any(s.kind == "bars" for s in figure.series):
            self._redraw()
            return
        # A live curve only grows, and new items and axes at every report would slow the window.
        self._points = [self._placed(series) for series in figure.series]
        for item, points in zip(self._items, self._points, strict=True):
            item.setData(*_finite(*points))

    def set_handle(self, x: float | None) -> None:
        self._handle_x = x
        self._handle.setVisible(x is not None)
        self._handle.setPen(theme.color("accent_text"), width=2)
        self._handle.setHoverPen(theme.color("accent_text"), width=4)
        if x is not None:
            self._handle.setValue(float(_scaled([x], self._figure.log_x)[0]))

    def describe(self, position: QPointF) -> str:
        """Mark and name the value nearest to a position in the scene."""
        box = self._plot.getViewBox()
        at, (x_unit, y_unit) = box.mapSceneToView(position), box.viewPixelSize()
        candidates = []
        for number, (x, y) in enumerate(self._points):
            # Mostly by x, so that a bar or a curve is hit anywhere above or below it.
            distance = np.hypot((x - at.x()) / x_unit, (y - at.y()) / y_unit / 20)
            if np.isfinite(distance).any():
                candidates.append((np.nanmin(distance), number, int(np.nanargmin(distance))))
        if not candidates:
            return ""
        _, number, index = min(candidates)
        figure, series, (x, y) = self._figure, self._figure.series[number], self._points[number]
        self._cursor.setData([x[index]], [y[index]], pen=theme.color("text"), brush=None)
        across = f"{figure.x_label}: {figure.x_text(series.x[index])}".removeprefix(": ")
        return f"{series.name}\n{across}\n{figure.y_label}: {number_text(series.y[index])}".strip()

    def leaveEvent(self, event: QEvent) -> None:
        self._cursor.clear()

    def _click(self, event: Any) -> None:
        if self._handle_x is not None:
            self._drag_to(self._plot.getViewBox().mapSceneToView(event.scenePos()).x())

    def _drag_to(self, position: float) -> None:
        low, high = self._plot.getViewBox().viewRange()[0]
        position = min(max(position, low), high)
        self.dragged.emit(10**position if self._figure.log_x else position)

    def _hover(self, position: QPointF) -> None:
        QToolTip.showText(QCursor.pos(), tooltip(self.describe(position)), self)

    def _redraw(self) -> None:
        figure = self._figure
        self._plot.clear()
        self._legend.set_series(figure.series)
        self._style_axes()
        self._points = [self._placed(series) for series in figure.series]
        self._items = [self._item(number, series) for number, series in enumerate(figure.series)]
        for item in self._items:
            self._plot.addItem(item)
        for x, label in figure.marks:
            self._plot.addItem(self._mark(x, label))
        self._cursor.clear()
        self._plot.addItem(self._cursor, ignoreBounds=True)
        self._plot.addItem(self._handle, ignoreBounds=True)
        self.set_handle(self._handle_x)

    def _style_axes(self) -> None:
        figure, muted = self._figure, theme.color("muted")
        self._view.setBackground(theme.color("surface"))
        sides = (("bottom", figure.x_label, figure.log_x), ("left", figure.y_label, figure.log_y))
        for side, label, logarithmic in sides:
            axis = self._plot.getAxis(side)
            axis.logMode = logarithmic
            axis.setZValue(-1000)  # Grid lines go behind the bars.
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1, tickTextOffset=6)
            axis.setPen(theme.color("border_strong"))
            axis.setTextPen(muted)
            axis.setLabel(html.escape(label), color=muted.name())
        names = [(x, name[:_CATEGORY_LENGTH]) for x, name in enumerate(figure.categories)]
        self._plot.getAxis("bottom").setTicks([names] if names else None)

    def _placed(self, series: Series) -> tuple[Floats, Floats]:
        x, y = _scaled(series.x, self._figure.log_x), _scaled(series.y, self._figure.log_y)
        if series.kind == "bars":
            bars = [other for other in self._figure.series if other.kind == "bars"]
            place = next(index for index, other in enumerate(bars) if other is series)
            x = x + (place - (len(bars) - 1) / 2) * self._bar_width()
        return x, y

    def _bar_width(self) -> float:
        bars = [_scaled(s.x, self._figure.log_x) for s in self._figure.series if s.kind == "bars"]
        gaps = np.diff(np.unique(np.concatenate(bars)))
        return float(0.8 * (np.nanmin(gaps) if len(gaps) else 1) / len(bars))

    def _item(self, number: int, series: Series) -> Any:
        index = series.color_index(number)
        color = theme.series_color(index)
        x, y = _finite(*self._points[number])
        if series.kind == "bars" and len(x):
            width, no_pen = self._bar_width(), pg.mkPen(None)
            return pg.BarGraphItem(x=x, height=y, width=width, brush=color, pen=no_pen)
        return pg.PlotDataItem(
            x,
            y,
            pen=line_pen(index) if series.kind == "line" else None,
            symbol=_SYMBOLS[index % len(_SYMBOLS)] if _is_marked(series) else None,
            symbolSize=7,
            symbolPen=None,
            symbolBrush=color,
            antialias=True,
        )

    def _mark(self, x: float, label: str) -> Any:
        muted = theme.color("muted")
        return pg.InfiniteLine(
            float(_scaled([x], self._figure.log_x)[0]),
            pen=pg.mkPen(muted, style=Qt.PenStyle.DashLine),
            label=label.replace("{", "{{").replace("}", "}}"),
            labelOpts={"color": muted, "position": 0.5},
        )


def _is_marked(series: Series) -> bool:
    return series.kind == "points" or len(series.x) <= _MOST_MARKED_POINTS


def _look(figure: Figure) -> object:
    """All of a figure but its values."""
    styles = [(each.name, each.kind, each.color, _is_marked(each)) for each in figure.series]
    return replace(figure, series=()), styles


def _finite(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    shown = np.isfinite(x) & np.isfinite(y)
    return x[shown], y[shown]


def _scaled(values: Any, logarithmic: bool) -> Floats:
    numbers = np.asarray(values, dtype=np.float64)
    return np.log10(np.where(numbers > 0, numbers, np.nan)) if logarithmic else numbers


def line_pen(index: int) -> QPen:
    width = 2 * QGuiApplication.primaryScreen().devicePixelRatio()  # Cosmetic pens do not scale.
    pen = QPen(theme.series_color(index), width, _DASHES[index % len(_DASHES)])
    pen.setCosmetic(True)
    return pen


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._series: Sequence[Series] = ()

    def set_series(self, series: Sequence[Series]) -> None:
        self._series = series if len(series) > 1 else ()
        self._fit()
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.color("surface"))
            for number, (series, area) in enumerate(zip(self._series, self._areas(), strict=True)):
                pen = line_pen(series.color_index(number))
                x, y = area.left(), area.center().y() + 1
                if series.kind == "line":
                    painter.setPen(pen)
                    painter.drawLine(x, y, x + _SWATCH, y)
                else:
                    painter.fillRect(x + _SWATCH - 10, y - 5, 10, 10, pen.color())
                room = area.adjusted(_SWATCH + GAP, 0, 0, 0)
                middle = Qt.TextElideMode.ElideMiddle
                name = self.fontMetrics().elidedText(series.name, middle, room.width())
                painter.setPen(theme.color("text"))
                painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, name)

    def _fit(self) -> None:
        self.setFixedHeight(max((area.bottom() + 2 for area in self._areas()), default=0))

    def _areas(self) -> Iterator[QRect]:
        metrics, x, y = self.fontMetrics(), 0, 0
        for series in self._series:
            width = min(_SWATCH + GAP + metrics.horizontalAdvance(series.name) + 2, self.width())
            if x and x + width > self.width():
                x, y = 0, y + metrics.height()
            yield QRect(x, y, width, metrics.height())
            x += width + SECTION
