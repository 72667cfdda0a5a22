"""What follows from a recipe, so that it cannot be set wrong."""

from __future__ import annotations

from tokstudio.recipe.assembly.pipeline import is_byte_level, keeps_spaces
from tokstudio.recipe.chat.template import chat_markers
from tokstudio.recipe.models import Bpe, Model
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.special_tokens import SpecialToken, spare_slot, with_role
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
    """The user's tokens, then an unknown token if one is needed, chat markers and spare slots.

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
    taken = {token.text for token in tokens}
    markers = [text for text in chat_markers(recipe) if text not in taken]
    taken.update(markers)
    slots = map(spare_slot, range(recipe.spare_slots + len(taken)))
    spare = [text for text in slots if text not in taken][: recipe.spare_slots]
    return [*tokens, *(SpecialToken(text=text) for text in markers + spare)]
