"""The facts of one training, as saved runs and model cards state them."""

from __future__ import annotations

from tokstudio.corpus.record import CorpusRecord
from tokstudio.recipe.options import Options
from tokstudio.recipe.recipe import Recipe


class Record(Options):
    recipe: Recipe
    corpus: CorpusRecord
    vocab_size: int
    seconds: float
    #: On the training text; 0 where it was not measured.
    bytes_per_token: float = 0
    curve: tuple[tuple[int, float], ...] = ()
    #: What the user should know about the result, such as why the vocabulary is smaller.
    notes: tuple[str, ...] = ()


class TextComparison(Options):
    """What the old and the new tokenizer make of one text."""

    text: str
    text_bytes: int
    tokens_before: int
    tokens_after: int
    unknown_before: int
    unknown_after: int

    @property
    def change(self) -> str:
        if self.tokens_after == self.tokens_before:
            return "no change"
        share = self.tokens_after / max(self.tokens_before, 1) - 1
        size = "under 0.1%" if abs(share) < 0.001 else f"{abs(share):.1%}"
        return f"{size} {'more' if share > 0 else 'fewer'}"

    @property
    def bytes_per_token(self) -> tuple[float, float]:
        before, after = max(self.tokens_before, 1), max(self.tokens_after, 1)
        return self.text_bytes / before, self.text_bytes / after

    def __str__(self) -> str:
        before, after = self.bytes_per_token
        unknown = f"; {self.unknown_before:,} unknown before, {self.unknown_after:,} after"
        return (
            f"{self.text}: {self.tokens_before:,} tokens before, {self.tokens_after:,} after "
            f"({self.change}); from {before:.2f} to {after:.2f} bytes per token"
            f"{unknown if self.unknown_before or self.unknown_after else ''}."
        )


class Comparison(Options):
    """The old tokenizer beside the new one."""

    size_before: int
    size_after: int
    texts: tuple[TextComparison, ...]
