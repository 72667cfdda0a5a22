"""Rules for one normalizer or pre-tokenizer step, whatever stands beside it."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from functools import lru_cache

from tokenizers import Regex, normalizers

from tokstudio.recipe.assembly.pipeline import pieces
from tokstudio.recipe.normalizers import BertNormalizer, Precompiled, Prepend, Replace, StripAccents
from tokstudio.recipe.options import PatternStep, Step
from tokstudio.recipe.pre_tokenizers import CharDelimiterSplit, Metaspace, Split, UnicodeScripts
from tokstudio.recipe.problems import Problem, remove, set_it
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.backend import BackendError, backend_errors

# A pattern that backtracks without end does so on a run of one kind of character.
_RUNS = "".join(f"{char * 40}\u2603\n" for char in "aA1 .") + string.printable
_LOOKS_LIKE_REGEX = re.compile(r"\\[dswpDSWP]|\[.+\][+*]|\(\?")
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
    pattern = f"{field}.pattern"
    if not step.pattern:
        yield Problem(pattern, "Type a pattern.", remove(recipe, field))
    elif not step.regex:
        if _LOOKS_LIKE_REGEX.search(step.pattern):
            message = "This looks like a regular expression, but is matched letter for letter."
            yield set_it(f"{field}.regex", message, "Use it as a regex", True, blocks=False)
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
