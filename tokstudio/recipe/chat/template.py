"""Chat formats: their Jinja template and the marker tokens that it needs.

Jinja is imported only for a recipe that has a chat format.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING

from tokstudio.errors import TokstudioError
from tokstudio.recipe.layout import TEXTS, layouts
from tokstudio.recipe.problems import Fix, Problem
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.special_tokens import Role

if TYPE_CHECKING:
    from tokstudio.recipe.chat.sandbox import Rendered

CONVERSATION = (
    {"role": "user", "content": "What is a token?"},
    {"role": "assistant", "content": "A piece of text with an id."},
)
# The mask covers the end marker too, so that a model learns to stop.
_CHATML = r"""{%- for message in messages %}
    {{- '<|im_start|>' + message['role'] + '\n' }}
    {%- if message['role'] == 'assistant' %}
        {%- generation %}{{ message['content'] + '<|im_end|>' }}{% endgeneration %}
    {%- else %}
        {{- message['content'] + '<|im_end|>' }}
    {%- endif %}
    {{- '\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
    {{- '<|im_start|>assistant\n' }}
{%- endif %}
"""
_CHATML_MARKERS = ("<|im_start|>", "<|im_end|>")
#: <|user|>, <｜User｜>, <<SYS>>, <start_of_turn>, </s> and [/INST].
_MARKER = re.compile(
    r"<[|｜][^\s<>|｜]{1,60}[|｜]>|<</?\w{1,60}>>|</?[A-Za-z_]\w{0,60}>|\[/?[A-Z][A-Z_]{1,60}\]"
)
_FIELD = "template.chat_template"


def chat_template(recipe: Recipe) -> str | None:
    if recipe.template.chat == "chatml":
        return chatml(recipe)
    return recipe.template.chat_template if recipe.template.chat == "custom" else None


def chatml(recipe: Recipe) -> str:
    """ChatML that starts as this recipe's texts do: `apply_chat_template` adds nothing itself."""
    bos = recipe.token_for("bos")
    # GPT-2's BOS is its end-of-text token, which its texts do not start with.
    start = _added_first(recipe) or ([bos] if bos and bos != recipe.token_for("eos") else [])
    return "".join(f"{{{{- {'bos_token' if t == bos else repr(t)} }}}}\n" for t in start) + _CHATML


def chat_markers(recipe: Recipe) -> list[str]:
    """The markers that the template writes. Each becomes one special token."""
    if recipe.template.chat == "chatml":
        return list(_CHATML_MARKERS)
    return list(_markers(recipe.template.chat_template)) if recipe.template.chat == "custom" else []


def roles_of(recipe: Recipe) -> dict[Role, str]:
    return {role: token.text for token in recipe.special_tokens for role in token.roles}


def render_chat(template: str, roles: Mapping[Role, str]) -> Rendered:
    """The example conversation. Raises `ChatTemplateError`."""
    return _rendered(template, tuple(roles.items()))


def chat_problems(recipe: Recipe) -> list[Problem]:
    template = chat_template(recipe)
    if template is None:
        return []
    use_chatml = Fix("Start from ChatML", {_FIELD: chatml(recipe)})
    if not template.strip():
        return [Problem(_FIELD, "The chat template is empty.", use_chatml)]
    roles = roles_of(recipe)
    try:
        rendered = render_chat(template, roles)
    except TokstudioError as error:
        return [Problem(_FIELD, str(error))]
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
def _rendered(template: str, roles: tuple[tuple[Role, str], ...]) -> Rendered:
    from tokstudio.recipe.chat.sandbox import render

    tokens = {f"{role}_token": text for role, text in roles}
    variables = {"messages": list(CONVERSATION), "tools": None, "documents": None, **tokens}
    # A template's branch for the generation prompt must work too.
    render(template, **variables, add_generation_prompt=True)
    return render(template, **variables, add_generation_prompt=False)


@lru_cache(maxsize=8)
def _markers(template: str) -> tuple[str, ...]:
    from tokstudio.recipe.chat.sandbox import ChatTemplateError, literal_texts, render

    try:
        texts = literal_texts(template)
        # A marker may be put together from parts, as in '<|' + message['role'] + '|>'.
        texts.append(_rendered(template, (("bos", " "), ("eos", " "))).text)
    except ChatTemplateError:
        return ()  # `chat_problems` reports it.
    with suppress(ChatTemplateError):  # Not every format has a system message.
        messages = [{"role": "system", "content": "Be brief."}, *CONVERSATION]
        texts.append(render(template, messages=messages, bos_token=" ", eos_token=" ").text)
    return tuple(dict.fromkeys(marker for text in texts for marker in _MARKER.findall(text)))
