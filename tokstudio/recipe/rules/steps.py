"""Rules for normalizer and pre-tokenizer steps: each on its own, and their order."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from functools import lru_cache

from tokenizers import Regex, normalizers

from tokstudio.recipe.assembly.derived import pieces
from tokstudio.recipe.normalizers import BertNormalizer, Precompiled, Prepend, Replace, StripAccents
from tokstudio.recipe.options import PatternStep, Step, without_stacked_repeats
from tokstudio.recipe.pre_tokenizers import (
    ByteLevel,
    CharDelimiterSplit,
    Metaspace,
    Split,
    UnicodeScripts,
)
from tokstudio.recipe.problems import Fix, Problem, move, remove, set_it
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.backend import BackendError, backend_errors

# A pattern that backtracks without end does so on a run of one kind of character.
_RUNS = "".join(f"{char * 40}\u2603\n" for char in "aA1 .") + string.printable
_LOOKS_LIKE_REGEX = re.compile(r"\\[dswpDSWP]|\[.+\][+*]|\(\?")
_STACKED = (
    r"Unlike tiktoken, the library repeats a repeat that has + or ? after its braces: \p{N}{1,3}+"
    r" matches all of 1234567. If you mean that, write (?:\p{N}{1,3})+."
)
_STRIPS_VOWELS = "Stripping marks also removes the vowels of Hindi or Thai: कुल becomes कल."


def each_step(recipe: Recipe) -> Iterator[tuple[str, Step]]:
    """Each step with its field, in the order in which text meets them."""
    for group in ("normalizers", "pre_tokenizers"):
        for index, step in enumerate(getattr(recipe, group)):
            yield f"{group}.{index}", step


def step_problems(recipe: Recipe) -> Iterator[Problem]:
    for field, step in each_step(recipe):
        match step:
            case PatternStep():
                yield from _pattern_problems(recipe, field, step)
            case Metaspace(replacement=marker) if len(marker) != 1 or marker.isalnum():
                message = "The marker must be one character, and not a letter or a digit."
                yield set_it(f"{field}.replacement", message, "Use ▁", "▁")
            case CharDelimiterSplit(delimiter=delimiter) if len(delimiter) != 1:
                message = "The delimiter must be one character."
                yield set_it(f"{field}.delimiter", message, "Use a space", " ")
            case Prepend(prepend=""):
                message = "Type the text that goes in front."
                yield Problem(f"{field}.prepend", message, remove(recipe, field))
            case Precompiled() if not _runs(step):
                message = "This is not a SentencePiece character map. Paste the whole value."
                yield Problem(f"{field}.precompiled_charsmap", message, remove(recipe, field))
            case StripAccents():
                yield Problem(field, _STRIPS_VOWELS, remove(recipe, field), blocks=False)
            case BertNormalizer(strip_accents=True):
                field += ".strip_accents"
                yield set_it(field, _STRIPS_VOWELS, "Keep marks", False, blocks=False)
            case UnicodeScripts():
                message = (
                    "This drops spaces, and characters such as newer emoji, at a piece's start."
                )
                yield Problem(field, message, remove(recipe, field), blocks=False)


def _pattern_problems(recipe: Recipe, field: str, step: PatternStep) -> Iterator[Problem]:
    pattern, meant = f"{field}.pattern", without_stacked_repeats(step.pattern)
    if not step.pattern:
        yield Problem(pattern, "Type a pattern.", remove(recipe, field))
    elif not step.regex:
        if _LOOKS_LIKE_REGEX.search(step.pattern):
            message = "This looks like a regular expression, but is matched letter for letter."
            yield set_it(f"{field}.regex", message, "Use it as a regex", True, blocks=False)
    elif not step.stacked_repeats and meant != step.pattern:
        yield set_it(pattern, _STACKED, "Repeat only once", meant)
    elif fault := _regex_fault(step.pattern, replaces=isinstance(step, Replace)):
        literal = set_it(f"{field}.regex", fault, "Match it letter for letter", False)
        yield Problem(pattern, fault, literal.fix)


@lru_cache(maxsize=256)
def _regex_fault(pattern: str, *, replaces: bool) -> str:
    try:
        with backend_errors():
            compiled = Regex(pattern)
    except BackendError as error:
        return f"Not a valid regular expression: {error.cause.removeprefix('Oniguruma error: ')}"
    try:
        pieces(_RUNS, (), [Split(pattern=pattern)])
    except BackendError:
        return "This pattern backtracks without end on ordinary text. Avoid repeats inside repeats."
    if replaces and _matches_nothing(compiled):
        return "This pattern can match an empty text, which crashes the library. Try + for *."
    return ""


def _matches_nothing(compiled: Regex) -> bool:
    # Replacing with one character can only lengthen a text where a match was empty.
    replace = normalizers.Replace(compiled, "\0")
    try:
        with backend_errors():
            return any(len(replace.normalize_str(text)) > 1 for text in "aA1 .\n\u2603")
    except BackendError:
        return True


@lru_cache(maxsize=4)
def _runs(step: Precompiled) -> bool:
    try:
        pieces(_RUNS + "ﬁé漢😀", [step], ())
    except BackendError:
        return False
    return True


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
