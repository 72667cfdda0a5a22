"""Special tokens, what is added around a text, and the limits that a model puts on it."""

from __future__ import annotations

from typing import Literal

from tokstudio.recipe.options import Options, option
from tokstudio.tokenizer.roles import ROLES, USUAL_NAMES, Role, usual_role

TemplateKind = Literal["none", "bert", "roberta", "bos", "eos", "bos_eos", "custom"]
TEMPLATE_TITLES = {
    "none": "None",
    "bert": "BERT",
    "roberta": "RoBERTa",
    "bos": "BOS only",
    "eos": "EOS only",
    "bos_eos": "BOS and EOS",
    "custom": "Custom",
}


class Template(Options):
    """The special tokens that go around every text or pair of texts."""

    kind: TemplateKind = option(
        "none",
        "Template",
        "Pick the one that your model's architecture expects.",
        choices=TEMPLATE_TITLES,
    )
    single: str = option("$A", "Single text", "$A is the text. Name special tokens as they are.")
    pair: str = option("$A $B:1", "Pair", "$B is the second text. Add :1 to give a part type id 1.")
    max_length: int = option(
        2048,
        "Maximum length",
        "The most tokens that your model takes. Texts are cut to it only on truncation=True.",
        ge=1,
        le=100_000_000,
    )
    padding_side: Literal["right", "left"] = option(
        "right",
        "Padding side",
        "Right for training and encoders; left for generating in batches.",
        choices={"right": "Right", "left": "Left"},
    )
    chat: Literal["none", "chatml", "custom"] = option(
        "none",
        "Chat format",
        "How a conversation becomes one text. Its marker tokens are added for you.",
        choices={"none": "None", "chatml": "ChatML", "custom": "Custom Jinja"},
    )
    chat_template: str = option(
        "", "Jinja template", "Rendered in a sandbox, with the list `messages`.", multiline=True
    )
    #: Chat as recipes of format 1 had it: ChatML knows only text and leaves the eos role alone,
    #: no marker is plain, and listing one moves it.
    legacy_chat: bool = False


class SpecialToken(Options):
    """A token that is never split. One token may have several roles, as in GPT-2."""

    text: str
    roles: tuple[Role, ...] = ()
    #: A plain token survives `skip_special_tokens=True`, so that a parser sees it in the output.
    plain: bool = False


MarkerSet = Literal["tools", "thinking", "fim"]
#: Under the names that llama.cpp and other servers look for.
MARKER_SETS: dict[MarkerSet, tuple[str, ...]] = {
    "tools": ("<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>"),
    "thinking": ("<think>", "</think>"),
    "fim": ("<|fim_prefix|>", "<|fim_middle|>", "<|fim_suffix|>", "<|fim_pad|>"),
}
PARSED_MARKERS = frozenset(MARKER_SETS["tools"] + MARKER_SETS["thinking"])


def spare_slot(index: int) -> str:
    return f"<|reserved_{index}|>"


def assigned(token: SpecialToken, role: Role, has_it: bool) -> SpecialToken:
    if has_it == (role in token.roles):
        return token
    roles = [each for each in ROLES if (has_it if each == role else each in token.roles)]
    return token.replace(roles=roles, plain=False)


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
