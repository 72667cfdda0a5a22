"""Rules for special tokens: their roles, the room that they take, and the template."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from tokstudio.recipe.assembly.assemble import reserved_tokens
from tokstudio.recipe.assembly.derived import (
    effective_model,
    has_byte_fallback,
    is_byte_level,
    space_marker,
    special_tokens,
)
from tokstudio.recipe.assembly.template import TEXTS, Part, layouts, missing_roles
from tokstudio.recipe.chat.template import chat_markers, end_of_turn
from tokstudio.recipe.models import WordLevel
from tokstudio.recipe.problems import Fix, Problem, remove, set_it
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.template import SpecialToken, with_role
from tokstudio.tokenizer.roles import Role
from tokstudio.tokenizer.spelling import BYTE_TOKENS, from_byte_chars


def token_problems(recipe: Recipe) -> Iterator[Problem]:
    texts: set[str] = set()
    roles: set[Role] = set()
    with_roles = {t.text for t in (*recipe.special_tokens, *special_tokens(recipe)) if t.roles}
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
        if token.plain and token.text in with_roles:
            message = "transformers skips every token that has a role, so this one cannot be plain."
            yield set_it(f"{field}.plain", message, "Let it be skipped", False)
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


def template_problems(recipe: Recipe) -> Iterator[Problem]:
    single, pair = layouts(recipe)
    if missing := missing_roles(recipe):
        tokens = reduce(with_role, missing, recipe.special_tokens)
        message = f"This template needs a token with the role {' and one with '.join(missing)}."
        yield Problem(
            "template.kind", message, Fix("Add what it needs", {"special_tokens": tokens})
        )
    if recipe.template.kind == "custom":
        yield from _custom_problems(recipe, "template.single", single, ["$A"])
        yield from _custom_problems(recipe, "template.pair", pair, ["$A", "$B"])
    least = max(len(single), len(pair))
    if recipe.template.max_length < least:
        message = "The template's own tokens would leave no room for text."
        yield set_it("template.max_length", message, f"Use {least}", least)
    added = {part.name for part in single + pair}
    # A chat format that ends its turns has taken the role eos from the user's token.
    frames = {"bos", "cls", "sep"} if end_of_turn(recipe) else {"bos", "eos", "cls", "sep"}
    for token in recipe.special_tokens:
        framing = [role for role in token.roles if role in frames]
        if framing and token.text not in added and token.text not in chat_markers(recipe):
            message = (
                f"{token.text} has the role {framing[0]}, but this template never adds it. That"
                " is usual when you add it yourself, as between documents. Otherwise choose a"
                " template that does."
            )
            yield Problem("template.kind", message, blocks=False)


def _custom_problems(
    recipe: Recipe, field: str, parts: list[Part], texts: list[str]
) -> Iterator[Problem]:
    if sorted(part.name for part in parts if part.name in TEXTS) != texts:
        message = f"This needs {' and '.join(texts)} exactly once, with spaces between the parts."
        default = type(recipe.template).model_fields[field.removeprefix("template.")].default
        yield set_it(field, message, f"Use {default}", default)
        return
    known = {token.text for token in special_tokens(recipe)} | set(TEXTS)
    for name in dict.fromkeys(part.name for part in parts if part.name not in known):
        tokens = (*recipe.special_tokens, SpecialToken(text=name))
        fix = Fix(f"Add {name}", {"special_tokens": tokens})
        yield Problem(field, f"{name} is not a special token.", fix)
