"""A recipe's normalizer and pre-tokenizer as the library runs them, and what they do to spaces."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from tokstudio.recipe.normalizers import Precompiled
from tokstudio.recipe.options import Step
from tokstudio.recipe.pre_tokenizers import CharDelimiterSplit, Metaspace
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.backend import BackendError, backend_errors
from tokstudio.tokenizer.pipeline import Pipeline


@lru_cache(maxsize=64)
def steps_pipeline(normalizers: tuple[Step, ...], pre_tokenizers: tuple[Step, ...]) -> Pipeline:
    first, second = ([step.as_json() for step in each] for each in (normalizers, pre_tokenizers))
    return Pipeline.of(first, second)


def pieces(text: str, normalizers: Iterable[Step], pre_tokenizers: Iterable[Step]) -> list[str]:
    """What these steps make of a text. Raises `BackendError` if one of them is broken."""
    normalizers = tuple(normalizers)
    if any(isinstance(step, Precompiled) and not step.has_header() for step in normalizers):
        raise BackendError("The character map is empty or cut off.")
    with backend_errors():
        return steps_pipeline(normalizers, tuple(pre_tokenizers)).cut(text)


def is_byte_level(recipe: Recipe) -> bool:
    return steps_pipeline(recipe.normalizers, recipe.pre_tokenizers).byte_level


def space_marker(recipe: Recipe) -> str:
    """The character that stands for a space in the pieces, before any byte-level spelling."""
    return steps_pipeline(recipe.normalizers, recipe.pre_tokenizers).space_marker or " "


def keeps_spaces(recipe: Recipe) -> bool:
    """Whether the pieces still say where words were separated."""
    if is_byte_level(recipe):
        return True  # The rules refuse a step that drops them before ByteLevel.
    if any(isinstance(step, CharDelimiterSplit) for step in recipe.pre_tokenizers):
        return any(_marks_every_piece(step) for step in recipe.pre_tokenizers[-1:])
    marker = space_marker(recipe)
    # A normalizer that removes spaces does so on purpose, so only the marking one is asked.
    marking = [step for step in recipe.normalizers if steps_pipeline((step,), ()).space_marker]
    try:
        one, two = (
            "".join(pieces(text, marking, recipe.pre_tokenizers)).count(marker)
            for text in ("a", "a a")
        )
    except BackendError:
        return True  # The rules report the broken step; nothing is derived from it.
    return two > one


def _marks_every_piece(step: Step) -> bool:
    return isinstance(step, Metaspace) and step.prepend_scheme == "always"
