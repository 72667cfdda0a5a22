"""What follows from a recipe, so that it cannot be set wrong."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import takewhile

from tokstudio.recipe.chat.template import chat_markers, end_of_turn
from tokstudio.recipe.models import Bpe, Model
from tokstudio.recipe.normalizers import Precompiled
from tokstudio.recipe.options import Step
from tokstudio.recipe.pre_tokenizers import CharDelimiterSplit, Metaspace
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.template import (
    MARKER_SETS,
    PARSED_MARKERS,
    SpecialToken,
    assigned,
    spare_slot,
    with_role,
)
from tokstudio.tokenizer.backend import BackendError, backend_errors
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.tokenizer.roles import usual_role

END_OF_WORD = "</w>"


def effective_model(recipe: Recipe) -> Model:
    """The model, with word ends marked where BPE could not otherwise put spaces back."""
    model = recipe.model
    if isinstance(model, Bpe) and not (
        model.end_of_word_suffix or model.continuing_subword_prefix or keeps_spaces(recipe)
    ):
        return model.replace(end_of_word_suffix=END_OF_WORD)
    return model


def has_byte_fallback(recipe: Recipe) -> bool:
    return getattr(recipe.model, "byte_fallback", False)


def special_tokens(recipe: Recipe) -> list[SpecialToken]:
    """The user's tokens, then an unknown token if one is needed, markers and spare slots.

    A token's id is its index.
    """
    tokens = recipe.special_tokens
    spells_everything = isinstance(recipe.model, Bpe) and (
        is_byte_level(recipe) or has_byte_fallback(recipe)
    )
    if not spells_everything:
        tokens = with_role(tokens, "unk")
    if any(usual_role(token.text) == "pad" for token in tokens):
        tokens = with_role(tokens, "pad")
    listed = _with_markers(recipe, tokens)
    if end := end_of_turn(recipe):
        listed = [assigned(token, "eos", token.text == end) for token in listed]
    taken = {token.text for token in listed}
    slots = map(spare_slot, range(recipe.spare_slots + len(taken)))
    spare = [text for text in slots if text not in taken][: recipe.spare_slots]
    return [*listed, *(SpecialToken(text=text) for text in spare)]


def _with_markers(recipe: Recipe, tokens: tuple[SpecialToken, ...]) -> list[SpecialToken]:
    """Markers that end the user's list, as when typed in to get a role, keep their own places."""
    of_chat = chat_markers(recipe)
    sets = (texts for name, texts in MARKER_SETS.items() if name in recipe.marker_sets)
    of_sets = [text for texts in sets for text in texts]
    markers = dict.fromkeys(of_chat + of_sets)
    managed = of_sets if recipe.template.legacy_chat else markers
    texts = [token.text for token in recipe.special_tokens]
    last = set(takewhile(lambda text: text in managed and texts.count(text) == 1, texts[::-1]))
    own = {token.text: token for token in tokens}
    placed = [token for token in tokens if token.text not in last] + [
        own.get(text, SpecialToken(text=text))
        for text in markers
        if text in last or text not in own
    ]
    parsed = PARSED_MARKERS.intersection(managed)
    return [t.replace(plain=True) if t.text in parsed and not t.roles else t for t in placed]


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
