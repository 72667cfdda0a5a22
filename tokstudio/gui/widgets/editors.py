"""The control for one declared option, chosen by its type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import Qt, SignalInstance
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QLineEdit,
    QListView,
    QPlainTextEdit,
    QWidget,
)

from tokstudio.gui.theme import mono_font
from tokstudio.gui.widgets.text import fit_lines


class SpinBox(QDoubleSpinBox):
    """A number that scrolling the page past it does not change."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setGroupSeparatorShown(True)
        self.setDecimals(0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class ComboBox(QComboBox):
    """A choice that scrolling the page past it does not change."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setView(QListView())  # The default view ignores the style sheet's padding.
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


@dataclass(frozen=True)
class Editor:
    widget: QWidget
    read: Callable[[], object]
    write: Callable[[Any], object]
    edited: SignalInstance


def hints(field: FieldInfo) -> dict[str, Any]:
    """What `option` declared beyond the type and the range."""
    return field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}


def make_editor(field: FieldInfo) -> Editor:
    kind = field.annotation
    if kind is bool:
        box = QCheckBox(field.title or "")
        return Editor(box, box.isChecked, box.setChecked, box.toggled)
    if kind in (int, float):
        return _number(field)
    if get_origin(kind) is Literal:
        return _choice(field)
    text = _lines() if hints(field)["multiline"] else _line()
    if get_origin(kind) is tuple:
        return _list(text, "\n" if hints(field)["multiline"] else ", ")
    return text


def _number(field: FieldInfo) -> Editor:
    def bound(name: str, default: float) -> float:
        return next(
            (getattr(rule, name) for rule in field.metadata if hasattr(rule, name)), default
        )

    spin = SpinBox()
    whole = field.annotation is int
    if not whole:
        spin.setDecimals(3 if 0 < bound("ge", 0) < 0.01 else 2)
        spin.setSingleStep(0.05)
    spin.setRange(bound("ge", 0), bound("le", 1e15))
    spin.setSpecialValueText(hints(field)["zero"])
    spin.setCorrectionMode(QAbstractSpinBox.CorrectionMode.CorrectToNearestValue)
    read = (lambda: int(spin.value())) if whole else spin.value
    return Editor(spin, read, spin.setValue, spin.valueChanged)


def _choice(field: FieldInfo) -> Editor:
    combo = ComboBox()
    for value in get_args(field.annotation):
        combo.addItem(hints(field)["choices"].get(value, str(value)), value)
    return Editor(
        combo,
        combo.currentData,
        lambda value: combo.setCurrentIndex(combo.findData(value)),
        combo.currentIndexChanged,
    )


def _line() -> Editor:
    line = QLineEdit()
    line.setFont(mono_font())

    def write(text: str) -> None:
        line.setText(text)
        line.setCursorPosition(0)

    return Editor(line, line.text, write, line.textChanged)


def _lines() -> Editor:
    box = QPlainTextEdit(tabChangesFocus=True)
    box.setFont(mono_font())
    fit_lines(box, 5)
    return Editor(box, box.toPlainText, box.setPlainText, box.textChanged)


def _list(text: Editor, separator: str) -> Editor:
    def read() -> tuple[str, ...]:
        items = str(text.read()).split(separator[0])
        return tuple(filter(None, map(str.strip, items)))

    return Editor(text.widget, read, lambda items: text.write(separator.join(items)), text.edited)
