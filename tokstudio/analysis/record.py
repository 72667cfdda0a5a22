"""The facts of one training, as saved runs and model cards state them."""

from __future__ import annotations

from tokstudio.analysis.loss import Loss
from tokstudio.corpus.record import CorpusRecord
from tokstudio.display import byte_size, percent
from tokstudio.recipe.options import Options
from tokstudio.recipe.recipe import Recipe

TRAINING_TEXT = "training text"
TRAINING_SAMPLE = "sample of the training text"
#: Only runs of format 1 have a figure on this.
WEIGHTED_TEXT = "weighted training text"


class Record(Options):
    recipe: Recipe
    corpus: CorpusRecord
    vocab_size: int
    seconds: float
    #: Of the training text, without weights. None where it was not measured.
    loss: Loss | None = None
    #: Of the final tokenizer; 0 where it was not measured.
    bytes_per_token: float = 0
    curve: tuple[tuple[int, float], ...] = ()
    #: The name and the size of the text that those two are true of.
    measured_on: str = TRAINING_TEXT
    measured_bytes: int = 0
    #: What the user should know about the result, such as why the vocabulary is smaller.
    notes: tuple[str, ...] = ()

    @property
    def measured_text(self) -> str:
        """Such as "training text (3 MB), without weights"."""
        size = f" ({byte_size(self.measured_bytes)})" if self.measured_bytes else ""
        weights = self.loss and self.recipe.corpus != self.recipe.corpus.unweighted()
        return f"{self.measured_on}{size}{', without weights' if weights else ''}"

    def figures(self) -> list[str]:
        """A line for each, loss first, that names its text and holds none of it."""
        lines = [f"Coverage of the {TRAINING_TEXT}: {self.loss}"] if self.loss else []
        if self.bytes_per_token:
            lines.append(f"Bytes per token on the {self.measured_text}: {self.bytes_per_token:.2f}")
        return lines

    def warnings(self) -> list[str]:
        """Those of the notes that tell of a noticeable loss."""
        return self.loss.warnings(TRAINING_TEXT) if self.loss else []


class TextComparison(Options):
    """What the old and the new tokenizer make of one text."""

    text: str
    text_bytes: int
    tokens_before: int
    tokens_after: int
    unknown_before: int
    unknown_after: int
    #: Shares of the text, as in `Loss`. Runs of format 1 lack them.
    lost_before: float | None = None
    lost_after: float | None = None

    @property
    def lost(self) -> tuple[str, ...]:
        shares = (self.lost_before, self.lost_after)
        return tuple("–" if share is None else percent(share) for share in shares)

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
        lost = "{} lost before, {} after; ".format(*self.lost)
        return (
            f"{self.text}: {lost if self.lost_before or self.lost_after else ''}"
            f"{self.tokens_before:,} tokens before, {self.tokens_after:,} after "
            f"({self.change}); from {before:.2f} to {after:.2f} bytes per token."
        )


class Comparison(Options):
    """The old tokenizer beside the new one."""

    size_before: int
    size_after: int
    texts: tuple[TextComparison, ...]
