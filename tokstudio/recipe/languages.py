"""The steps that some languages need, because lower case and NFKC know of no language."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from tokstudio.recipe.normalizers import Normalizer, Replace
from tokstudio.recipe.recipe import Recipe


def _before_lower_case(steps: Sequence[Normalizer]) -> int | None:
    """And before marks are stripped, which would make I of İ."""
    lowering = [s.type == "Lowercase" or getattr(s, "lowercase", False) for s in steps]
    stripping = [s.type == "StripAccents" or getattr(s, "strip_accents", False) for s in steps]
    firsts = [found.index(True) for found in (lowering, stripping) if any(found)]
    return min(firsts) if any(lowering) else None


def _after_nfkc(steps: Sequence[Normalizer]) -> int | None:
    return next((at + 1 for at, step in enumerate(steps) if step.type == "NFKC"), None)


@dataclass(frozen=True)
class Need:
    #: The ISO 639 codes of the languages that have it, and letters that give them away.
    codes: str
    letters: str
    #: Where in a normalizer the steps go, or None if it has no use for them.
    place: Callable[[Sequence[Normalizer]], int | None]
    #: The pattern and the content of each Replace step.
    steps: tuple[tuple[str, str], ...]
    note: str


_TURKIC = "tr tur az aze azj crh gag"
#: The one need that harms other languages, so that it takes more to bring it in.
TURKISH = "turkish"
NEEDS = {
    TURKISH: Need(
        _TURKIC,
        "ıİ",
        _before_lower_case,
        ((r"İ|I\u0307", "i"), (r"I(?!\p{M})", "ı")),
        "Lower case is that of Turkish and Azeri: İ becomes i, and I becomes ı.",
    ),
    "some turkish": Need(
        _TURKIC,
        "ıİ",
        _before_lower_case,
        (("İ", "i"),),
        "İ becomes i, as in Turkish. For the sake of the other languages, so does I.",
    ),
    "greek": Need(
        "el ell gre grc",
        "ςΣ",
        _before_lower_case,
        ((r"(?<=[\p{L}\p{M}])Σ(?![\p{L}\p{M}])", "ς"),),
        "At the end of a Greek word, Σ becomes ς.",
    ),
    "thai": Need(
        "th tha",
        "\u0e33",
        _after_nfkc,
        ((r"\u0E4D\u0E32", "\u0e33"),),
        "The Thai vowel that NFKC takes apart is put together again.",
    ),
    "armenian": Need(
        "hy hye",
        "և",
        _after_nfkc,
        (("եւ", "և"),),
        "The Armenian letter և, which NFKC takes apart, is put together again.",
    ),
    "lao": Need(
        "lo lao",
        "\u0eb3",
        _after_nfkc,
        ((r"\u0ECD\u0EB2", "\u0eb3"),),
        "The Lao vowel that NFKC takes apart is put together again.",
    ),
}


def depends_on_language(recipe: Recipe) -> bool:
    places = (need.place(recipe.normalizers) for need in NEEDS.values())
    return recipe.suit_languages and not recipe.base and any(at is not None for at in places)


def with_language_steps(recipe: Recipe, found: Collection[str]) -> Recipe:
    """With the steps for the card's languages, and for the needs that were `found` in the text."""
    steps = list(recipe.normalizers)
    for need, missing in _unmet(recipe, found):
        at = need.place(steps)
        steps[at:at] = missing
    return recipe.model_copy(update={"normalizers": tuple(steps)})


def added_for_languages(recipe: Recipe, found: Collection[str]) -> list[str]:
    """What `with_language_steps` adds, in sentences."""
    return [need.note for need, _ in _unmet(recipe, found)]


def _unmet(recipe: Recipe, found: Collection[str]) -> Iterator[tuple[Need, list[Replace]]]:
    if not depends_on_language(recipe):
        return
    codes = {re.split("[-_]", code.strip().lower())[0] for code in recipe.card.languages}
    named = {name for name, need in NEEDS.items() if not codes.isdisjoint(need.codes.split())}
    if not codes.issubset(_TURKIC.split()):
        named.discard(TURKISH)
    needed = named.union(found)
    if TURKISH in needed:
        needed.discard("some turkish")
    for name, need in NEEDS.items():
        if name in needed and need.place(recipe.normalizers) is not None:
            steps = [Replace(pattern=pattern, content=content) for pattern, content in need.steps]
            if missing := [step for step in steps if step not in recipe.normalizers]:
                yield need, missing
