"""How an option or a step is declared, once, for forms, validation and the manual."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tokstudio.recipe.problems import Problem, RecipeError


class Options(BaseModel):
    """A frozen group of options. Its docstring's first paragraph is the help that users see."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    def replace(self, **changes: object) -> Self:
        """A validated copy with some fields changed."""
        with explained():
            return type(self).model_validate({**dict(self), **changes})


def option(
    default: Any,
    title: str,
    description: str,
    *,
    ge: float | None = None,
    le: float | None = None,
    advanced: bool = False,
    zero: str = "",
    multiline: bool = False,
    choices: dict[str, str] | None = None,
) -> Any:
    """Declare an option. `zero` names what 0 means; `choices` gives each value's label."""
    hints: dict[str, Any] = {
        "advanced": advanced,
        "zero": zero,
        "multiline": multiline,
        "choices": choices or {},
    }
    return Field(
        default, title=title, description=description, ge=ge, le=le, json_schema_extra=hints
    )


@contextmanager
def explained(origin: str = "") -> Iterator[None]:
    """Turn pydantic's complaints into problems, each with its field."""
    try:
        yield
    except ValidationError as error:
        raise RecipeError(
            Problem(origin + _dotted(fault["loc"]), f"{fault['msg']}.") for fault in error.errors()
        ) from None


def _dotted(location: tuple[int | str, ...]) -> str:
    # pydantic puts a step's type, such as "BPE", in the path. Field names are lower case.
    return ".".join(str(part) for part in location if not str(part)[:1].isupper())


class Step(Options):
    """One step. Its fields carry the names that tokenizer.json gives them."""

    type: str

    def as_json(self) -> dict[str, Any]:
        """The step as tokenizer.json holds it."""
        return self.model_dump()


# An escape, a class, or in the group an interval with a second quantifier after it.
_PATTERN_PART = re.compile(
    r"\\[pPx]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|\[[^\[\]]*\]|[^\\\]])*+\]"
    r"|(\{(?:\d+,?\d*|,\d+)\}(?=\+)|\{\d+\}(?=\?)).",
    re.DOTALL,
)


def without_stacked_repeats(pattern: str) -> str:
    """`x{1,3}+` and `x{2}?` without their last sign, which Oniguruma reads as a second repeat."""
    return _PATTERN_PART.sub(lambda part: part[1] or part[0], pattern)


class PatternStep(Step):
    """A step that looks for a regular expression or for literal text."""

    pattern: str = option("", "Pattern", "What to look for.")
    regex: bool = option(
        True,
        "Pattern is a regular expression",
        "Turn this off to match the pattern letter for letter.",
    )
    #: Lets a pattern such as `x{1,3}+` through, as recipes of format 1 did.
    stacked_repeats: bool | None = None

    def as_json(self) -> dict[str, Any]:
        step = self.model_dump(exclude={"regex", "stacked_repeats"})
        return step | {"pattern": {"Regex" if self.regex else "String": self.pattern}}
