"""The rules that a recipe must meet. They need no corpus and are quick enough for a keystroke."""

from __future__ import annotations

from collections.abc import Iterator

from tokstudio.recipe.card import card_problems
from tokstudio.recipe.chat.template import chat_problems
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.problems import Problem, RecipeError
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.rules.model import model_problems
from tokstudio.recipe.rules.steps import order_problems, step_problems
from tokstudio.recipe.rules.tokens import template_problems, token_problems
from tokstudio.recipe.unused import require_used


def problems(recipe: Recipe) -> list[Problem]:
    """Every problem at once: those that block training, and advice."""
    return list(_problems(recipe))


def require_trainable(recipe: Recipe) -> None:
    if blocking := [problem for problem in _problems(recipe) if problem.blocks]:
        raise RecipeError(blocking)
    require_used(recipe)


def advice(recipe: Recipe) -> list[Problem]:
    """The advice on the user's own choices, without what holds for the untouched preset too."""
    usual = problems(Recipe.from_preset(recipe.preset)) if recipe.preset in PRESETS else []
    return [problem for problem in _problems(recipe) if not problem.blocks and problem not in usual]


def _problems(recipe: Recipe) -> Iterator[Problem]:
    base = recipe.base
    learns_nothing = base is not None and base.action == "extend" and not base.add
    if not recipe.corpus.sources and not learns_nothing:
        yield Problem("corpus.sources", "There is no text to learn from. Add a file or a folder.")
    yield from card_problems(recipe.card)
    if base is not None:
        if not base.tokenizer.strip():
            yield Problem("base.tokenizer", "Choose the tokenizer to start from.")
        return
    yield from model_problems(recipe)
    yield from step_problems(recipe)
    yield from order_problems(recipe)
    yield from token_problems(recipe)
    yield from template_problems(recipe)
    yield from chat_problems(recipe)
