"""Recipes that differ: those of a sweep, their names, and what sets two apart."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from tokstudio.errors import TokstudioError
from tokstudio.recipe.models import MODELS, Model, as_kind
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.recipe import Recipe

MAX_VARIANTS = 100
_ADAPTED = {"extend": "extended to", "shrink": "shrunk to", "retrain": "retrained to"}


class SweepOutcome(NamedTuple):
    """Either the id of the saved run, or why there is none."""

    name: str
    run_id: str = ""
    problem: str = ""


def variants(
    recipe: Recipe,
    *,
    sizes: Sequence[int] = (),
    models: Sequence[str] = (),
    presets: Sequence[str] = (),
) -> list[Recipe]:
    """Every combination, on the recipe's corpus. What is not listed stays as it is."""
    total = (len(sizes) or 1) * (len(models) or 1) * (len(presets) or 1)
    if total > MAX_VARIANTS:
        raise TokstudioError(f"That is {total:,} trainings.", f"Queue {MAX_VARIANTS} at most.")
    if recipe.base and not presets and (models or (sizes and recipe.base.action == "extend")):
        fixed = "model" if models else "size"
        raise TokstudioError(
            f"Build starts from an existing tokenizer, so a sweep cannot change its {fixed}.",
            "Choose presets too, to train anew, or change the recipe in Build.",
        )
    found = [
        start.replace(model=model).updated({"model.vocab_size": size})
        for start in [Recipe.from_preset(name, recipe.corpus) for name in presets] or [recipe]
        for model in [_as_kind(start.model, kind) for kind in models] or [start.model]
        for size in sizes or [recipe.model.vocab_size]
    ]
    return list(dict.fromkeys(found))


def _as_kind(model: Model, kind: str) -> Model:
    if kind not in MODELS:
        choices = ", ".join(MODELS)
        raise TokstudioError(f"There is no model {kind!r}.", f"Choose from: {choices}.")
    return as_kind(model, kind)


def variant_name(recipe: Recipe, vocab_size: int = 0) -> str:
    """Such as "Byte-level 32,000", "BERT with BPE 8,000" or "gpt2 extended to 58,257"."""
    size = f"{vocab_size or recipe.model.vocab_size:,}"
    if base := recipe.base:
        return f"{PurePath(base.tokenizer).name} {_ADAPTED[base.action]} {size}".strip()
    model = recipe.model.type
    if not (preset := PRESETS.get(recipe.preset)):
        return f"{model} {size}"
    if model == preset.values["model"]["type"]:
        return f"{preset.title} {size}"
    return f"{preset.title} with {model} {size}"


ABSENT = "(none)"


class Difference(NamedTuple):
    """`setting` is a dotted path, as in the recipe's file."""

    setting: str
    first: str
    second: str


def differences(first: Recipe, second: Recipe) -> list[Difference]:
    both = (recipe.model_dump(mode="json", exclude={"carried"}) for recipe in (first, second))
    return list(_between("", *both))


def _between(path: str, first: object, second: object) -> Iterator[Difference]:
    if first == second:
        return
    if isinstance(first, list) and isinstance(second, list):
        first, second = dict(enumerate(first)), dict(enumerate(second))
    if not (isinstance(first, dict) and isinstance(second, dict)):
        yield Difference(path, _shown(first), _shown(second))
    elif path != "model" and first.get("type") != second.get("type"):
        # The options of two different steps have nothing to do with each other.
        yield Difference(path, _shown(first), _shown(second))
    else:
        # Of two kinds of model, only the options that both have can be compared.
        for key in [key for key in first if key in second] if path == "model" else first | second:
            yield from _between(f"{path}.{key}".lstrip("."), first.get(key), second.get(key))


def _shown(value: object) -> str:
    match value:
        case None | "" | []:
            return ABSENT
        case str(name) | {"type": str(name)} | {"location": str(name)} | {"text": str(name)}:
            return name
    return json.dumps(value, ensure_ascii=False)
