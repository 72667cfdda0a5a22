"""Words that become the same when a pipeline strips their marks."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import regex

from tokstudio.display import counted
from tokstudio.recipe.assembly.derived import pieces
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.backend import BackendError

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_SHOWN = 8


def folded(text: str) -> str:
    """Texts that differ only in case or in Unicode form give the same, in Turkish too."""
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return plain.replace("ı", "i").replace("i\u0307", "i")


def collisions(recipe: Recipe, lines: Iterable[str]) -> list[list[str]]:
    """Groups of words that differ in more than case, yet would get the same ids."""
    steps = recipe.normalizers
    if not any(step.type == "StripAccents" or getattr(step, "strip_accents", 0) for step in steps):
        return []
    groups: defaultdict[str, dict[str, str]] = defaultdict(dict)
    try:
        for word in dict.fromkeys(word for line in lines for word in _WORD.findall(line)):
            stripped = "".join(pieces(word, steps, ()))
            groups[stripped].setdefault(folded(word), word)
    except BackendError:
        return []  # The rules report the broken step.
    return [list(words.values()) for words in groups.values() if len(words) > 1]


def collision_note(recipe: Recipe, lines: Iterable[str]) -> str:
    """A sentence that lists them, or nothing if there are none."""
    groups = collisions(recipe, lines)
    if not groups:
        return ""
    listed = "; ".join(" = ".join(words[:4]) for words in groups[:_SHOWN])
    more = f"; and {counted(len(groups) - _SHOWN, 'more group')}" if groups[_SHOWN:] else ""
    return f"In a sample of your text, stripping marks makes these words the same: {listed}{more}."
