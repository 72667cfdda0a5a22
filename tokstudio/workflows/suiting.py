"""Fits a preset to its text just before training, from a quick look at the corpus."""

from __future__ import annotations

import re
from collections.abc import Iterator

import regex

from tokstudio.corpus.survey.glimpse import glimpse, spread
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus
from tokstudio.recipe.languages import (
    NEEDS,
    TURKISH,
    added_for_languages,
    depends_on_language,
    with_language_steps,
)
from tokstudio.recipe.models import WordLevel
from tokstudio.recipe.recipe import Recipe

_BUDGET = 200_000
_MOST_SOURCES = 100
_SLICE = 2000
#: The share of the characters that a language's telltale letters must have.
_PRESENT = 0.0005
#: In a Turkish corpus, the least share of the text whose lines hold one of these letters, and the
#: least share of the i's, dotted or not, that only Turkish has. Kurdish, say, has ş but no ı.
_TURKISH_LINE = re.compile("[ıİğĞşŞəƏ]")
_TURKISH_LINES, _TURKISH_IS = 0.6, 0.1
_ONE_WORD = regex.compile(r"[\w'’.-]{1,30}")
_NEARLY_ALL = 0.9
_WORD_LIST = (
    "The corpus is a list of words, so the minimum frequency is 1: each can become a token."
)


def suited(recipe: Recipe, progress: Progress = SILENT) -> tuple[Recipe, list[str]]:
    """The recipe to train and to export, and a sentence for each change."""
    model = recipe.model
    counts_words = isinstance(model, WordLevel) and model.bars_singles and model.min_frequency == 2
    if not (counts_words or depends_on_language(recipe)):
        return recipe, []
    sample = _Sample(recipe.corpus, progress)
    needs = sample.language_needs()
    recipe, notes = with_language_steps(recipe, needs), added_for_languages(recipe, needs)
    if counts_words and sample.is_word_list():
        return recipe.with_options(min_frequency=1), [*notes, _WORD_LIST]
    return recipe, notes


def language_needs(corpus: Corpus, *, progress: Progress = SILENT) -> frozenset[str]:
    """Which of `NEEDS` the text has."""
    return _Sample(corpus, progress).language_needs()


class _Sample:
    def __init__(self, corpus: Corpus, progress: Progress) -> None:
        #: Text from each source, and how much of the weighted corpus a character of it stands for.
        self._texts: list[tuple[str, float]] = []
        sources = spread(corpus.sources, _MOST_SOURCES)
        budget = _BUDGET // len(sources)
        for source in sources:
            seen = glimpse(corpus, source, budget, progress)
            text = "\n".join(seen.running_texts())
            slices = [text[at : at + _SLICE] for at in range(0, len(text), _SLICE)]
            if text := "".join(spread(slices, 1 + budget // _SLICE)):
                self._texts.append((text, source.weight * seen.written_bytes / len(text.encode())))

    def language_needs(self) -> frozenset[str]:
        size = sum(scale * len(text) for text, scale in self._texts)
        needs = {
            name for name, need in NEEDS.items() if self._count(need.letters) > _PRESENT * size
        }
        if TURKISH in needs:
            in_turkish = sum(
                scale * (len(line) + 1)
                for line, scale in self._lines()
                if _TURKISH_LINE.search(line)
            )
            few_is = self._count("ıİ") < _TURKISH_IS * self._count("ıİiI")
            if few_is or in_turkish < _TURKISH_LINES * size:
                needs.remove(TURKISH)
        return frozenset(needs)

    def is_word_list(self) -> bool:
        """Whether nearly every line is one word, which is on no other line."""
        words = {line: scale for line, scale in self._lines() if _ONE_WORD.fullmatch(line)}
        listed = sum(scale * len(word) for word, scale in words.items())
        return listed > _NEARLY_ALL * sum(scale * len(line) for line, scale in self._lines())

    def _count(self, letters: str) -> float:
        return sum(scale * text.count(letter) for text, scale in self._texts for letter in letters)

    def _lines(self) -> Iterator[tuple[str, float]]:
        return ((line.strip(), scale) for text, scale in self._texts for line in text.splitlines())
