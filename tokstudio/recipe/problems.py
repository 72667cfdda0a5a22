"""A fault in a recipe, where it is, and how to fix it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from tokstudio.errors import TokstudioError


@dataclass(frozen=True)
class Fix:
    """A button's label, and the changes to hand to `Recipe.updated`."""

    label: str
    changes: Mapping[str, object] = field(hash=False)


@dataclass(frozen=True)
class Problem:
    """`field` is a dotted path, such as "pre_tokenizers.0.pattern"."""

    field: str
    message: str
    fix: Fix | None = None
    #: A problem that does not block is advice: the recipe can still be trained.
    blocks: bool = True

    def __str__(self) -> str:
        remedy = f" Fix: {self.fix.label}." if self.fix else ""
        return f"{self.field}: {self.message}{remedy}" if self.field else self.message + remedy


class RecipeError(TokstudioError):
    """The recipe cannot be trained. `problems` holds every reason."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))


def set_it(field: str, message: str, label: str, value: object, *, blocks: bool = True) -> Problem:
    """A problem that is fixed by giving its own field a value."""
    return Problem(field, message, Fix(label, {field: value}), blocks)


def remove(recipe: object, field: str, label: str = "Remove this step") -> Fix:
    """Remove the list item that `field`, such as "normalizers.2.pattern", lies in."""
    group, index, *_ = field.split(".")
    items = list(getattr(recipe, group))
    del items[int(index)]
    return Fix(label, {group: items})


def move(recipe: object, field: str, position: int, label: str) -> Fix:
    group, index = field.split(".")
    items = list(getattr(recipe, group))
    items.insert(position, items.pop(int(index)))
    return Fix(label, {group: items})
