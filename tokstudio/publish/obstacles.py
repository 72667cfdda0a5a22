"""Why another program would give other ids. Here are the reasons that several programs share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tokstudio.publish.changes import ExportError
from tokstudio.tokenizer.tokenizer import Tokenizer

KEEP_THE_JSON = "Use the tokenizer.json, which describes it exactly."


class Obstacle(NamedTuple):
    """Two sentences: what would go wrong, and what to change."""

    reason: str
    fix: str

    def __str__(self) -> str:
        return f"{self.reason} {self.fix}"


def bpe_obstacles(tokenizer: Tokenizer, program: str) -> Iterator[Obstacle]:
    if any(tokenizer.vocabulary.markers):
        yield Obstacle(
            f"{program} has no word markers such as </w> or ##.",
            "Use a split that keeps spaces, as the bytelevel and sentencepiece presets do.",
        )


def added_token_obstacles(tokenizer: Tokenizer, program: str) -> Iterator[Obstacle]:
    """Such a program finds an added token wherever its very text stands, and nowhere else."""
    for token in tokenizer.pipeline.added:
        if token.single_word:
            difference = "would also find {!r} inside words"
        elif token.lstrip or token.rstrip:
            difference = "would keep the spaces around {!r}"
        elif token.normalized and tokenizer.pipeline.normalizer:
            difference = "would look for {!r} before it normalizes"
        else:
            continue
        yield Obstacle(
            f"{program} {difference.format(token.content)}.",
            "Add that token without single_word, lstrip, rstrip and normalized.",
        )


def require_same_ids(
    tokenizer: Tokenizer, program: str, encode: Callable[[str], list[int]], texts: Sequence[str]
) -> None:
    """`encode` is the other program's, and adds no tokens of its own."""
    ours = tokenizer.steady.backend.encode_batch_fast(texts, add_special_tokens=False)
    for text, encoding in zip(texts, ours, strict=True):
        if encode(text) != encoding.ids:
            raise ExportError(f"{program} would give other ids for {text[:60]!r}.", KEEP_THE_JSON)
