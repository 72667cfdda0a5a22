"""Whether a PDF's text layer gives the words that its pages show.

A PDF holds shapes, and need not say which letters they are. The signs of that are words that no
language has. They are only some of the wrong words, so a script with many is wrong throughout.
"""

from __future__ import annotations

from collections import Counter

import regex

from tokstudio.corpus.extraction.messages import Unreadable
from tokstudio.display import script_of

_NO_LETTER = r"\0-\x08\x0b-\x1f\x7f-\x9f\p{Co}\p{Cn}\ufffd"
_WORD = regex.compile(rf"[\p{{L}}\p{{M}}\u200c\u200d{_NO_LETTER}]+")
_LETTER = regex.compile(r"\p{L}")
_SHAPED = r"[\u0590-\u06ff\u0900-\u0dff]"
_FOREIGN = r"[A-Za-z\xc0-\u052f]"
_BROKEN = regex.compile(
    rf"[{_NO_LETTER}]"  # A shape without a letter.
    r"|^\p{M}|[\u093e-\u094d]{2}"  # A sign with nothing before it, or on another.
    r"|^[وبفك]?ا[اأإآ]ل"  # The letters of a ligature in the wrong order.
    rf"|{_FOREIGN}{_SHAPED}|{_SHAPED}{{3}}{_FOREIGN}"  # A shape that was given another's letter.
)
#: A letter that only ends words at the start, or a capital at the end.
_BACKWARDS = regex.compile(r"^[ةىךםןףץ]\p{L}|^(?:eht|\p{Ll}{3,}\p{Lu})$")
#: What old fonts give that put other alphabets in the places of Latin letters.
_NO_LATIN = regex.compile(r"^(?=.*[a-z])(?:(?![aeiouyAEIOUY])[A-Za-z]){2,}$|[a-z][A-Z]$|[À-ÿ]{4}")
_MOST_WRONG = 0.05
_MOST_BACKWARDS = 0.03
_MOST_ODD = 0.3
_FEW = 3
_REMEDY = "Add the document that it was made from, or run its pages through text recognition (OCR)."


def legible(text: str) -> tuple[str, int]:
    """The text without its garbled words, and their number. An error if they are much of it."""
    counts = Counter(_WORD.findall(text))
    scripts = {word: _script(word) for word in counts}
    words, wrong, backwards = Counter[str](), Counter[str](), Counter[str]()
    garbled, odd = set(), 0
    for word, count in counts.items():
        script = scripts[word]
        words[script] += count
        if _BACKWARDS.match(word):
            backwards[script] += count
        if _BROKEN.search(word):
            wrong[script] += count
            garbled.add(word)
        elif _NO_LATIN.search(word):
            odd += count
    turned = {each for each in words if backwards[each] >= max(_FEW, _MOST_BACKWARDS * words[each])}
    lost = turned | {each for each in words if wrong[each] >= max(_FEW, _MOST_WRONG * words[each])}
    garbled |= {word for word in counts if scripts[word] in lost}
    dropped, total = sum(counts[word] for word in garbled), counts.total()
    if dropped > _MOST_ODD * total or odd > max(10, _MOST_ODD * total):
        fault = "words spelled backwards" if turned else "garbled words"
        raise Unreadable(f"a PDF whose text layer gives {fault}", _REMEDY)
    if garbled:
        text = regex.sub(f"({_WORD.pattern}) ?", lambda it: it[0] * (it[1] not in garbled), text)
    return text, dropped


def _script(word: str) -> str:
    letter = _LETTER.search(word)
    return script_of(letter[0]) if letter else ""
