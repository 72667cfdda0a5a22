"""Rules for the template and the length limit."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from tokstudio.recipe.assembly.derived import special_tokens
from tokstudio.recipe.assembly.template import TEXTS, Part, layouts, missing_roles
from tokstudio.recipe.problems import Fix, Problem, set_it
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.special_tokens import SpecialToken, with_role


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
    for token in recipe.special_tokens:
        framing = [role for role in token.roles if role in ("bos", "eos", "cls", "sep")]
        if framing and token.text not in added:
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
