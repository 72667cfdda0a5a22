"""A form made from declared options, with a control for each that is chosen by its type."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Literal, TypeVar, cast, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import QSignalBlocker, Qt, Signal, SignalInstance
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

from tokstudio.display import printable
from tokstudio.gui.theme import mono_font
from tokstudio.gui.widgets.banner import ProblemList
from tokstudio.gui.widgets.boxes import SECTION, STRETCH, TIGHT, add, column, row
from tokstudio.gui.widgets.buttons import Disclosure
from tokstudio.gui.widgets.text import Label, fit_lines
from tokstudio.recipe.corpus import as_text_field, field_names
from tokstudio.recipe.options import Options
from tokstudio.recipe.problems import RecipeError

AnyOptions = TypeVar("AnyOptions", bound=Options)
CONTROL_WIDTH = 230


def explanation(kind: type[Options]) -> str:
    """What a group of options is for: the first paragraph of its docstring."""
    return " ".join((kind.__doc__ or "").partition("\n\n")[0].split())


def option_names(options: Options) -> list[str]:
    """The fields that are declared with `option`, and so have a control."""
    return [name for name, field in type(options).model_fields.items() if hints(field)]


class Field(QWidget):
    """A control with its name and a sentence of help: beside them, or under them if `wide`."""

    def __init__(
        self, title: str, help_text: str, control: QWidget, *, wide: bool = False, path: str = ""
    ) -> None:
        super().__init__()
        control.setAccessibleName(title)
        control.setAccessibleDescription(help_text)
        self.problems = ProblemList(path)
        layout = column(spacing=TIGHT + 2)
        self.setLayout(layout)
        explanation = [Label(help_text, "caption", wrap=True)] if help_text else []
        if isinstance(control, QCheckBox):
            add(layout, column(control, row(*explanation, margins=(25, 0, 0, 0)), spacing=1))
        elif wide:
            add(layout, column(Label(title, "strong"), *explanation, spacing=1), control)
        else:
            control.setFixedWidth(CONTROL_WIDTH)
            words = column(Label(title, "strong"), *explanation, spacing=1)
            line = row((words, 1), control, spacing=SECTION)
            line.setAlignment(control, Qt.AlignmentFlag.AlignTop)
            add(layout, line)
        add(layout, self.problems)


class OptionsForm(QWidget, Generic[AnyOptions]):
    """Controls for the options named in `fields`, or for all that are declared with `option`.

    `path` is where the group sits in a recipe, so that problems find their fields. `wide` names
    options whose control takes the full width. Advanced options fold away.
    """

    #: The user changed an option: its name and its new value. `options` is up to date by then.
    changed = Signal(str, object)

    def __init__(
        self,
        options: AnyOptions,
        fields: Sequence[str] | None = None,
        *,
        path: str | None = None,
        wide: Collection[str] = (),
    ) -> None:
        super().__init__()
        declared = type(options).model_fields
        names = option_names(options) if fields is None else fields
        self.options = options
        self.fields: dict[str, Field] = {}
        self.advanced = Disclosure("Advanced")
        self._editors = {name: make_editor(declared[name]) for name in names}
        layout = column(spacing=12)
        self.setLayout(layout)
        for name in names:
            field = self.fields[name] = self._field(name, declared[name], name in wide)
            (self.advanced.body if hints(declared[name])["advanced"] else layout).addWidget(field)
        layout.addWidget(self.advanced)
        self.advanced.setVisible(self.advanced.body.count() > 0)
        self.set_options(options)
        if path is not None:
            self.set_path(path)

    def control(self, name: str) -> QWidget:
        return self._editors[name].widget

    def set_path(self, path: str) -> None:
        for name, field in self.fields.items():
            field.problems.field = f"{path}.{name}".lstrip(".")

    def set_options(self, options: AnyOptions) -> None:
        """Show these values, without emitting `changed` or disturbing what is being typed."""
        self.options = options
        for name, editor in self._editors.items():
            if editor.read() != (value := getattr(options, name)):
                with QSignalBlocker(editor.widget):
                    editor.write(value)

    def _field(self, name: str, declared: FieldInfo, wide: bool) -> Field:
        editor = self._editors[name]
        editor.edited.connect(partial(self._edited, name))
        wide = wide or hints(declared)["multiline"]
        return Field(declared.title or name, declared.description or "", editor.widget, wide=wide)

    def _edited(self, name: str, *_: object) -> None:
        value = self._editors[name].read()
        problems = self.fields[name].problems
        try:
            self.options = self.options.replace(**{name: value})
        except RecipeError as error:
            problems.show_problems(error.problems, lambda fix: None)
            return
        if not problems.field:
            problems.show_problems((), lambda fix: None)
        self.changed.emit(name, value)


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


class _Ticks(QWidget):
    """Any number of a few choices."""

    changed = Signal()

    def __init__(self, labels: Mapping[str, str]) -> None:
        super().__init__()
        self._boxes = {value: QCheckBox(label) for value, label in labels.items()}
        self.setLayout(row(*self._boxes.values(), STRETCH, spacing=SECTION))
        for box in self._boxes.values():
            box.setAccessibleName(box.text())
            box.toggled.connect(self.changed)

    def ticked(self) -> tuple[str, ...]:
        return tuple(value for value, box in self._boxes.items() if box.isChecked())

    def tick(self, values: Collection[str]) -> None:
        for value, box in self._boxes.items():
            box.setChecked(value in values)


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
    if get_origin(kind) is tuple and hints(field)["choices"]:
        ticks = _Ticks(hints(field)["choices"])
        return Editor(ticks, ticks.ticked, ticks.tick, ticks.changed)
    if get_origin(kind) is Literal or hints(field)["choices"]:
        return _choice(field)
    text = _lines() if hints(field)["multiline"] else _line()
    if get_origin(kind) is tuple:
        return _list(text, "\n" if hints(field)["multiline"] else ", ")
    return _one_or_several(text) if kind == str | tuple[str, ...] else text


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
    labels = hints(field)["choices"]
    for value in get_args(field.annotation) or labels:
        combo.addItem(labels.get(value, str(value)), value)

    def write(value: object) -> None:
        if combo.findData(value) < 0:  # Where any text is allowed, a saved recipe may hold another.
            combo.addItem(printable(str(value)), value)
        combo.setCurrentIndex(combo.findData(value))

    return Editor(combo, combo.currentData, write, combo.currentIndexChanged)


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


def _one_or_several(text: Editor) -> Editor:
    """Names with commas between them. A single name is a string."""
    names = _list(text, ", ")
    return Editor(
        text.widget,
        lambda: as_text_field(cast(tuple[str, ...], names.read())),
        lambda value: names.write(field_names(value)),
        text.edited,
    )
