"""Special tokens and their roles."""

from __future__ import annotations

from tokstudio.recipe.options import Options
from tokstudio.tokenizer.tokenizer import ROLES, Role


class SpecialToken(Options):
    """A token that is never split. One token may have several roles, as in GPT-2."""

    text: str
    roles: tuple[Role, ...] = ()


def spare_slot(index: int) -> str:
    return f"<|reserved_{index}|>"


#: The names that tokens of each role usually have. The first is the one we give a new token.
USUAL_NAMES: dict[Role, tuple[str, ...]] = {
    "unk": ("[UNK]", "<unk>", "<|unk|>"),
    "pad": ("[PAD]", "<pad>", "<|pad|>"),
    "bos": ("<s>", "[BOS]", "<bos>", "<|begin_of_text|>", "<|startoftext|>"),
    "eos": ("</s>", "[EOS]", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "cls": ("[CLS]", "<cls>"),
    "sep": ("[SEP]", "<sep>"),
    "mask": ("[MASK]", "<mask>"),
}


def usual_role(text: str) -> Role | None:
    """The role that a token's name suggests."""
    name = text.lower()
    return next((role for role in ROLES if name in map(str.lower, USUAL_NAMES[role])), None)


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
