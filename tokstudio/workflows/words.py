"""A recipe's whole words: adding them to a tokenizer, and showing what else they change."""

from __future__ import annotations

from tokstudio.analysis.lens import Lens
from tokstudio.analysis.word_effects import WordEffect, effect_notes, word_effects
from tokstudio.corpus.survey.glimpse import sample_lines
from tokstudio.engine.adapt.shrink import shrink
from tokstudio.engine.adapt.words import WithWords, add_words
from tokstudio.engine.counts import Counts
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.bundle import Bundle
from tokstudio.recipe.recipe import Recipe

SAMPLE_LINES = 10_000


def with_whole_words(
    bundle: Bundle,
    recipe: Recipe,
    size: int | None,
    *,
    counts: Counts | None = None,
    progress: Progress = SILENT,
) -> tuple[Bundle, list[str]]:
    """The tokenizer with the recipe's words, and notes on the other words that they change.

    To stay within `size`, the tokens that `counts` uses least make way, or else the last learned.
    """
    needed: frozenset[str] = frozenset()
    notes: list[str] = []
    if recipe.whole_words:
        added = add_words(bundle, recipe.whole_words, progress=progress)
        notes = effect_notes(*effects_on_corpus(bundle, added, recipe, progress))
        bundle, needed = added.bundle, added.needed
    if size is not None and bundle.tokenizer.get_vocab_size() > size:
        bundle = shrink(bundle, counts, size, keep=needed, progress=progress)
    return bundle, notes


def effects_on_corpus(
    before: Bundle, added: WithWords, recipe: Recipe, progress: Progress
) -> tuple[list[WordEffect], int]:
    """Each word's effect, and how many lines of the corpus were searched for it."""
    lines = sample_lines(recipe.corpus, SAMPLE_LINES, progress=progress)
    lenses = Lens(before.steady), Lens(added.bundle.steady)
    return word_effects(*lenses, added.brought, lines), len(lines)
