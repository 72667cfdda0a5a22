"""A template as a list of parts. It names tokens; their ids are looked up after training."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.backend import Json
from tokstudio.tokenizer.post_processor import PostProcessor
from tokstudio.tokenizer.roles import Role

TEXTS = ("$A", "$B")

# The ready-made templates, in roles. A second role stands in where no token has the first.
_BY_ROLE = {
    "none": ("$A", "$A $B"),
    "bert": ("cls $A sep", "cls $A sep $B:1 sep:1"),
    "roberta": ("bos $A eos", "bos $A eos eos $B eos"),
    "bos": ("bos $A", "bos $A bos $B"),
    "eos": ("$A eos", "$A eos $B eos"),
    "bos_eos": ("bos $A eos", "bos $A eos bos $B eos"),
}
_STAND_IN: dict[Role, Role] = {"cls": "bos", "sep": "eos", "bos": "cls", "eos": "sep"}


@dataclass(frozen=True)
class Part:
    """`name` is "$A", "$B" or a special token's text."""

    name: str
    type_id: int = 0

    def __str__(self) -> str:
        return f"{self.name}:{self.type_id}" if self.type_id else self.name


def layouts(recipe: Recipe) -> tuple[list[Part], list[Part]]:
    """The parts for a single text and for a pair. A role that no token has keeps its own name."""
    template = recipe.template
    if template.kind == "custom":
        names = [token.text for token in recipe.special_tokens]
        return _parse(template.single, names), _parse(template.pair, names)
    texts = {str(role): _token_for(recipe, role) for role in _STAND_IN}
    single, pair = (
        [Part(texts.get(part.name) or part.name, part.type_id) for part in _parse(text, [])]
        for text in _BY_ROLE[template.kind]
    )
    return single, pair


def missing_roles(recipe: Recipe) -> list[Role]:
    """The roles that a ready-made template needs and no token has."""
    single = _BY_ROLE.get(recipe.template.kind, ("",))[0].split()
    return [role for role in _STAND_IN if role in single and not _token_for(recipe, role)]


def post_processor_of(recipe: Recipe, ids: Mapping[str, int]) -> PostProcessor:
    if recipe.template.kind == "none":
        return PostProcessor()
    single, pair = layouts(recipe)
    named = sorted({part.name for part in single + pair} - set(TEXTS))
    template = {
        "type": "TemplateProcessing",
        "single": [_part_json(part) for part in single],
        "pair": [_part_json(part) for part in pair],
        "special_tokens": {n: {"id": n, "ids": [ids[n]], "tokens": [n]} for n in named},
    }
    return PostProcessor(template)


def _part_json(part: Part) -> Json:
    if part.name in TEXTS:
        return {"Sequence": {"id": part.name[1], "type_id": part.type_id}}
    return {"SpecialToken": {"id": part.name, "type_id": part.type_id}}


def _token_for(recipe: Recipe, role: Role) -> str | None:
    return recipe.token_for(role) or recipe.token_for(_STAND_IN[role])


def _parse(text: str, names: list[str]) -> list[Part]:
    # Known names are tried first, because they may hold a space or a colon.
    known = "".join(re.escape(name) + "|" for name in sorted(names, key=len, reverse=True) if name)
    found = re.findall(rf"({known}\S+?)(?::([0-9]{{1,3}}))?(?=\s|$)", text)
    return [Part(name, int(type_id or 0)) for name, type_id in found]
