"""Rules for special tokens, their roles, and the room that they take."""

from __future__ import annotations

from collections.abc import Iterator

from tokstudio.recipe.assembly.assemble import reserved_tokens
from tokstudio.recipe.assembly.derived import effective_model, has_byte_fallback, special_tokens
from tokstudio.recipe.assembly.pipeline import is_byte_level, space_marker
from tokstudio.recipe.models import WordLevel
from tokstudio.recipe.problems import Fix, Problem, remove, set_it
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.special_tokens import with_role
from tokstudio.tokenizer.roles import Role
from tokstudio.tokenizer.spelling import BYTE_TOKENS, from_byte_chars


def token_problems(recipe: Recipe) -> Iterator[Problem]:
    texts: set[str] = set()
    roles: set[Role] = set()
    for index, token in enumerate(recipe.special_tokens):
        field = f"special_tokens.{index}"
        if (
            fault := "This token is listed twice."
            if token.text in texts
            else _fault(recipe, token.text)
        ):
            yield Problem(f"{field}.text", fault, remove(recipe, field, "Remove this token"))
        elif token.text.isalnum():
            message = f"{token.text} would be cut out of every word that holds it."
            bracketed = f"[{token.text}]"
            yield set_it(f"{field}.text", message, f"Use {bracketed}", bracketed, blocks=False)
        if taken := [role for role in token.roles if role in roles]:
            message = f"Only one token can have the role {taken[0]}."
            left = [role for role in token.roles if role not in roles]
            yield set_it(f"{field}.roles", message, "Take the role from this one", left)
        texts.add(token.text)
        roles.update(token.roles)
    if not any("pad" in token.roles for token in special_tokens(recipe)):
        fix = Fix(
            "Add a padding token", {"special_tokens": with_role(recipe.special_tokens, "pad")}
        )
        message = "No token has the role pad, so batches cannot be padded."
        yield Problem("special_tokens", message, fix, blocks=False)
    yield from _size_problems(recipe)


def _fault(recipe: Recipe, text: str) -> str:
    if not text.strip():
        return "A special token needs visible text."
    if len(text) == 1 and text.isascii():
        return f"Every {text} in a text would become this token, and vanish on decoding."
    if has_byte_fallback(recipe) and text in BYTE_TOKENS:
        return "Byte fallback uses this name for a byte."
    if is_byte_level(recipe) and from_byte_chars(text) != text.encode():
        return "At byte level its accented letters stand for other bytes. Use ASCII."
    model = effective_model(recipe)
    prefix = getattr(model, "continuing_subword_prefix", "")
    for marker in (space_marker(recipe).strip(), getattr(model, "end_of_word_suffix", "")):
        if marker and marker in text:
            return f"Decoding would turn its {marker} into a space."
    if prefix and text.startswith(prefix):
        return f"Decoding would take its {prefix} for the continuation prefix."
    return ""


def _size_problems(recipe: Recipe) -> Iterator[Problem]:
    """Sizes that no corpus could make work. The engine refuses the rest, after counting."""
    if is_byte_level(recipe) and not isinstance(recipe.model, WordLevel):
        least = len(reserved_tokens(recipe)) + 256
        if recipe.model.vocab_size < least:
            message = f"The special tokens and the 256 bytes alone take {least:,} entries."
            yield set_it("model.vocab_size", message, f"Use {least:,}", least)
