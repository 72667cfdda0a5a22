"""Special tokens and their roles."""

from __future__ import annotations

from tokstudio.recipe.options import Options
from tokstudio.tokenizer.roles import USUAL_NAMES, Role, usual_role


class SpecialToken(Options):
    """A token that is never split. One token may have several roles, as in GPT-2."""

    text: str
    roles: tuple[Role, ...] = ()


def spare_slot(index: int) -> str:
    return f"<|reserved_{index}|>"


def with_role(tokens: tuple[SpecialToken, ...], role: Role) -> tuple[SpecialToken, ...]:
    """The tokens with `role` filled: by one whose name suggests it, or else by a new one."""
    if any(role in token.roles for token in tokens):
        return tokens
    for index, token in enumerate(tokens):
        if usual_role(token.text) == role:
            return (
                *tokens[:index],
                token.replace(roles=(*token.roles, role)),
                *tokens[index + 1 :],
            )
    return (*tokens, SpecialToken(text=USUAL_NAMES[role][0], roles=(role,)))
