"""Chat formats: their Jinja template and the marker tokens that it needs.

Jinja is imported only for a recipe that has a chat format.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import takewhile

from tokstudio.recipe.assembly.template import TEXTS, layouts
from tokstudio.recipe.chat.chatml import LEGACY_TEMPLATE, MARKERS, TEMPLATE
from tokstudio.recipe.chat.trial import CONVERSATION, Rendered, Trial, run_watched
from tokstudio.recipe.problems import Fix, Problem
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.roles import END_OF_TURN, Role

_FIELD = "template.chat_template"
_assumed: ContextVar[Trial | None] = ContextVar("assumed", default=None)


def chat_template(recipe: Recipe) -> str | None:
    if recipe.template.chat == "chatml":
        return chatml(recipe)
    return recipe.template.chat_template if recipe.template.chat == "custom" else None


def chatml(recipe: Recipe) -> str:
    """ChatML that starts as this recipe's texts do: `apply_chat_template` adds nothing itself."""
    bos = recipe.token_for("bos")
    # GPT-2's BOS is its end-of-text token, which its texts do not start with.
    start = _added_first(recipe) or ([bos] if bos and bos != recipe.token_for("eos") else [])
    turns = LEGACY_TEMPLATE if recipe.template.legacy_chat else TEMPLATE
    return "".join(f"{{{{- {'bos_token' if t == bos else repr(t)} }}}}\n" for t in start) + turns


def end_of_turn(recipe: Recipe) -> str | None:
    """The marker that the chat format makes the eos token, so that generation stops there."""
    template = recipe.template
    return END_OF_TURN if template.chat == "chatml" and not template.legacy_chat else None


def chat_markers(recipe: Recipe) -> list[str]:
    """The markers that the template writes. Each becomes one special token."""
    if recipe.template.chat == "chatml":
        return list(MARKERS)
    return list(try_chat(recipe).markers)


def roles_of(recipe: Recipe) -> dict[Role, str]:
    return {role: token.text for token in recipe.special_tokens for role in token.roles}


def try_chat(recipe: Recipe) -> Trial:
    """What comes of the recipe's chat format. For a new custom one, this waits for a process."""
    template, custom = chat_template(recipe), recipe.template.chat == "custom"
    if not template:
        return Trial()
    if custom and (assumed := _assumed.get()):
        return assumed
    return _tried(template, tuple(roles_of(recipe).items()), custom)


@contextmanager
def assuming(trial: Trial) -> Iterator[None]:
    """Inside, `trial` stands for that of any custom template, so that nothing waits."""
    before = _assumed.set(trial)
    try:
        yield
    finally:
        _assumed.reset(before)


def chat_problems(recipe: Recipe) -> list[Problem]:
    template = chat_template(recipe)
    if template is None:
        return []
    found = _template_problems(recipe, template)
    if recipe.template.legacy_chat and recipe.template.chat == "chatml":
        message = "This is the ChatML of tokstudio 0.1: it has no tools, and sets no end token."
        fix = Fix("Use today's ChatML", {"template.legacy_chat": False})
        found.append(Problem("template.chat", message, fix, blocks=False))
    return found


def _template_problems(recipe: Recipe, template: str) -> list[Problem]:
    use_chatml = Fix("Start from ChatML", {_FIELD: chatml(recipe)})
    if not template.strip():
        return [Problem(_FIELD, "The chat template is empty.", use_chatml)]
    _, rendered, error = try_chat(recipe)
    if rendered is None:
        return [Problem(_FIELD, error)] if error else []
    roles = roles_of(recipe)
    if any(message["content"] not in rendered.text for message in CONVERSATION):
        return [Problem(_FIELD, "The template leaves out a message's content.", use_chatml)]
    return _start_problems(recipe, template, rendered.text) + _advice(template, rendered, roles)


def _start_problems(recipe: Recipe, template: str, text: str) -> list[Problem]:
    added = "".join(_added_first(recipe))
    start = added or recipe.token_for("bos")
    if start and text.startswith(start * 2):
        return [Problem(_FIELD, f"A conversation starts with {start} twice. Write it once.")]
    if added and not text.startswith(added):
        fix = Fix(f"Start it with {added}", {_FIELD: f"{{{{- {added!r} }}}}\n{template}"})
        return [Problem(_FIELD, f"Every text starts with {added}, but no conversation does.", fix)]
    if added:
        message = (
            f"apply_chat_template gives one {added}. A conversation that is rendered to text and "
            "then encoded gets a second, unless you pass add_special_tokens=False."
        )
        fix = Fix(f"Let only the chat format add {added}", {"template.kind": "none"})
        only_start = recipe.template.kind == "bos"
        return [Problem("template.chat", message, fix if only_start else None, blocks=False)]
    return []


def _advice(template: str, rendered: Rendered, roles: Mapping[Role, str]) -> list[Problem]:
    messages = [
        f"The template uses {role}_token, but no token has that role, so nothing is written."
        for role in ("bos", "eos")
        if re.search(rf"\b{role}_token\b", template) and role not in roles
    ]
    if not rendered.assistant:
        messages.append(
            "There is no assistant mask. For one, put the assistant's text between "
            "{% generation %} and {% endgeneration %}."
        )
    return [Problem(_FIELD, message, blocks=False) for message in messages]


def _added_first(recipe: Recipe) -> list[str]:
    names = (part.name for part in layouts(recipe)[0])
    return list(takewhile(lambda name: name not in TEXTS, names))


@lru_cache(maxsize=8)
def _tried(template: str, roles: tuple[tuple[Role, str], ...], custom: bool) -> Trial:
    tokens = {f"{role}_token": text for role, text in roles}
    if custom:
        return run_watched(template, tokens)
    from tokstudio.recipe.chat.sandbox import run

    return run(template, tokens)
