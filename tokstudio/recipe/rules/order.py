"""Rules for steps that are each sound but lose or invent text together."""

from __future__ import annotations

from collections.abc import Iterator

from tokstudio.recipe.assembly.pipeline import pieces
from tokstudio.recipe.normalizers import BertNormalizer, StripAccents
from tokstudio.recipe.options import Step
from tokstudio.recipe.pre_tokenizers import ByteLevel, CharDelimiterSplit, Metaspace, UnicodeScripts
from tokstudio.recipe.problems import Fix, Problem, move, remove, set_it
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.rules.steps import each_step
from tokstudio.tokenizer.backend import BackendError


def order_problems(recipe: Recipe) -> Iterator[Problem]:
    steps = list(each_step(recipe))
    for kind in ("ByteLevel", "Metaspace"):
        for field in [field for field, step in steps if step.type == kind][1:]:
            yield Problem(field, f"{kind} is applied twice.", remove(recipe, field))
    if field := next((field for field, step in steps if step.type == "ByteLevel"), ""):
        yield from _byte_level_problems(recipe, field)
    else:
        yield from _metaspace_problems(recipe)
    types = [step.type for step in recipe.normalizers]
    for index, step in enumerate(recipe.normalizers):
        if isinstance(step, StripAccents) and not {"NFD", "NFKD"} & set(types[:index]):
            fixed = [*recipe.normalizers[:index], {"type": "NFD"}, *recipe.normalizers[index:]]
            message = "Letters such as é keep their accents unless NFD takes them apart first."
            fix = Fix("Add NFD", {"normalizers": fixed})
            yield Problem(f"normalizers.{index}", message, fix, blocks=False)


def _byte_level_problems(recipe: Recipe, field: str) -> Iterator[Problem]:
    group, index = field.split(".")
    siblings = getattr(recipe, group)
    message = "Later steps would see stand-ins for bytes, not the text."
    if group == "normalizers" and any(step.type != "ByteLevel" for step in recipe.pre_tokenizers):
        later = [step for step in recipe.pre_tokenizers if step.type != "ByteLevel"]
        changes = {
            **remove(recipe, field).changes,
            "pre_tokenizers": [*later, ByteLevel(use_regex=False)],
        }
        yield Problem(field, message, Fix("Make it the last pre-tokenizer", changes))
    elif any(step.type != "ByteLevel" for step in siblings[int(index) + 1 :]):
        yield Problem(field, message, move(recipe, field, len(siblings), "Move it to the end"))
    for other, step in each_step(recipe):
        match step:
            case ByteLevel(add_prefix_space=True) if len(recipe.pre_tokenizers) > 1:
                message = "This would add a space to every piece that an earlier step has cut."
                yield set_it(f"{other}.add_prefix_space", message, "Add no space", False)
            case BertNormalizer(handle_chinese_chars=True):
                message = "ByteLevel would keep the spaces that this puts around Chinese."
                yield set_it(f"{other}.handle_chinese_chars", message, "Turn it off", False)
            case Metaspace():
                message = "ByteLevel keeps spaces itself, so they need no marker."
                yield Problem(other, message, remove(recipe, other))
            case _ if other.startswith("pre_tokenizers") and _drops_spaces(step):
                message = f"{step.type} drops what separates words, so decoding would join them."
                yield Problem(other, message, remove(recipe, other))


def _metaspace_problems(recipe: Recipe) -> Iterator[Problem]:
    for index, step in enumerate(recipe.pre_tokenizers):
        before = recipe.pre_tokenizers[:index]
        marks_every_piece = isinstance(step, Metaspace) and step.prepend_scheme == "always"
        if marks_every_piece and before and not any(map(_drops_spaces, before)):
            field = f"pre_tokenizers.{index}"
            message = "This would add a space to every piece that an earlier step has cut."
            yield Problem(field, message, move(recipe, field, 0, "Move it to the start"))


def _drops_spaces(step: Step) -> bool:
    if isinstance(step, CharDelimiterSplit | UnicodeScripts):
        return True
    if step.type in ("ByteLevel", "Metaspace"):
        return False
    try:
        return " " not in "".join(pieces("a a", (), [step]))
    except BackendError:
        return False
