"""Colours, icons, the type scale and the style sheet, in a light and a dark version."""

from __future__ import annotations

import string
import tomllib
from functools import cache
from typing import Any, Literal

from PySide6.QtCore import QObject, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QIcon,
    QPainter,
    QPaintEvent,
    QPalette,
    QPixmap,
)
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QWidget

from tokstudio.files import resource

ThemeChoice = Literal["system", "light", "dark"]

_SCALE = {"caption": 0.9, "heading": 1.1, "figure": 1.5, "title": 1.7}
_SMALLEST_BODY = 10.0
_PALETTE = {
    "window": ("Window",),
    "surface": ("Base", "Button", "ToolTipBase", "Light"),
    "sunken": ("AlternateBase",),
    "border": ("Mid", "Midlight", "Dark"),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "disabled": ("PlaceholderText",),
    "accent": ("Highlight", "Accent"),
    "accent_text": ("Link", "LinkVisited"),
    "on_accent": ("HighlightedText",),
}


@cache
def _values(name: str) -> dict[str, Any]:
    return tomllib.loads(resource(f"themes/{name}.toml").read_text(encoding="utf-8"))


class Theme(QObject):
    """The application's look. Ask for a colour when painting, or again on `changed`."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.name = "light"
        self._choice: str | None = None

    def color(self, name: str) -> QColor:
        """A colour of resources/themes/light.toml, such as "muted" or "danger_soft"."""
        return QColor(_values(self.name)["colors"][name])

    def token_color(self, index: int) -> QColor:
        """The background of a text's `index`th token. The "text" colour reads well on it."""
        return self._cycled("tokens", index)

    def series_color(self, index: int) -> QColor:
        return self._cycled("series", index)

    def choose(self, choice: str) -> None:
        """Use "light" or "dark"; anything else follows the system."""
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        if self._choice is None:
            self._prepare(app)
        self._choice = choice
        self._apply()

    def _cycled(self, key: str, index: int) -> QColor:
        colors = _values(self.name)[key]
        return QColor(colors[index % len(colors)])

    def _prepare(self, app: QApplication) -> None:
        app.setStyle("Fusion")
        font = app.font()
        font.setPointSizeF(max(font.pointSizeF(), _SMALLEST_BODY))
        app.setFont(font)
        app.styleHints().colorSchemeChanged.connect(self._apply)

    def _apply(self) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        system = "dark" if app.styleHints().colorScheme() == Qt.ColorScheme.Dark else "light"
        name = self._choice if self._choice in ("light", "dark") else system
        if name != self.name or not app.styleSheet():
            self.name = name
            app.setPalette(self._palette())
            app.setStyleSheet(self._style_sheet(app.font().pointSizeF()))
            self.changed.emit()

    def _palette(self) -> QPalette:
        palette = QPalette(self.color("surface"), self.color("window"))
        for name, roles in _PALETTE.items():
            for role in roles:
                palette.setColor(QPalette.ColorRole[role], self.color(name))
        for role in _PALETTE["text"]:
            group = QPalette.ColorGroup.Disabled
            palette.setColor(group, QPalette.ColorRole[role], self.color("disabled"))
        return palette

    def _style_sheet(self, body_size: float) -> str:
        sheet = string.Template(resource("themes/style.qss").read_text(encoding="utf-8"))
        sizes = {f"{role}_size": f"{body_size * scale:.1f}" for role, scale in _SCALE.items()}
        folder = resource("themes").as_posix()
        return sheet.substitute(_values(self.name)["colors"], folder=folder, **sizes)


def mono_font() -> QFont:
    """For code, patterns and tokens."""
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(QApplication.font().pointSizeF() * 0.95)
    return font


theme = Theme()


_SVG = (
    '<svg viewBox="0 0 24 24"><path d="{path}" fill="none" stroke="{color}" stroke-width="1.9" '
    'stroke-linecap="round" stroke-linejoin="round"/></svg>'
)


@cache
def _paths() -> dict[str, str]:
    return tomllib.loads(resource("icons.toml").read_text(encoding="utf-8"))


def renderer(name: str, color: str) -> QSvgRenderer:
    """For widgets that paint an icon themselves."""
    return QSvgRenderer(_SVG.format(path=_paths()[name], color=theme.color(color).name()).encode())


def icon(name: str, color: str = "muted") -> QIcon:
    """An icon in the present theme. A `Button` or `IconView` follows the theme by itself."""
    return _icon(name, color, theme.name)


@cache
def _icon(name: str, color: str, theme_name: str) -> QIcon:
    result = QIcon()
    for mode, shade in ((QIcon.Mode.Normal, color), (QIcon.Mode.Disabled, "disabled")):
        drawing = renderer(name, shade)
        for side in (16, 32):
            pixmap = QPixmap(side, side)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                drawing.render(painter)
            result.addPixmap(pixmap, mode)
    return result


class IconView(QWidget):
    """An icon by itself, as an ornament."""

    def __init__(self, name: str, color: str = "muted", size: int = 18) -> None:
        super().__init__()
        self.setFixedSize(QSize(size, size))
        self._name, self._color = name, color

    def set_icon(self, name: str, color: str) -> None:
        self._name, self._color = name, color
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            renderer(self._name, self._color).render(painter)
