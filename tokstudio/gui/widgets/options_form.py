"""A form made from the declaration of a group of options."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from typing import Generic, TypeVar

from pydantic.fields import FieldInfo
from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from tokstudio.gui.widgets.banner import ProblemList
from tokstudio.gui.widgets.boxes import SECTION, TIGHT, add, column, row
from tokstudio.gui.widgets.buttons import Disclosure
from tokstudio.gui.widgets.editors import hints, make_editor
from tokstudio.gui.widgets.text import Label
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
