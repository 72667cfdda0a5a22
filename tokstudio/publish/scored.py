"""A vocabulary as SentencePiece keeps it, and llama.cpp after it: a type and a score for each id.

Both write ▁ for each space, may put one in front, and hand the model the whole text uncut. Their
BPE has no merges: it joins any two neighbours that spell a token, the highest score first.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from enum import IntEnum

from tokstudio.publish.changes import ExportError
from tokstudio.publish.obstacles import KEEP_THE_JSON, Obstacle, bpe_obstacles
from tokstudio.tokenizer.backend import Json
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.tokenizer.spelling import BYTE_TOKENS
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.tokenizer.vocabulary import merge_steps

MARKER = "▁"
_LEADING = [{"type": "Prepend", "prepend": text} for text in (MARKER, " ")]
_MARKING = {"type": "Replace", "pattern": {"String": " "}, "content": MARKER}


class TokenType(IntEnum):
    """Both formats number them so."""

    NORMAL = 1
    UNKNOWN = 2
    CONTROL = 3
    #: Found in a text as a special token is, but shown in decoded text.
    USER_DEFINED = 4
    UNUSED = 5
    BYTE = 6


def typed_tokens(tokenizer: Tokenizer) -> list[tuple[str, TokenType]]:
    """For each id. One that no token has gets a filler."""
    types = dict.fromkeys(BYTE_TOKENS if tokenizer.vocabulary.byte_fallback else (), TokenType.BYTE)
    for token in tokenizer.pipeline.added:
        types[token.content] = TokenType.CONTROL if token.special else TokenType.USER_DEFINED
    if unknown := tokenizer.vocabulary.unknown:
        types[unknown] = TokenType.UNKNOWN
    return [
        (token, types.get(token, TokenType.NORMAL)) if token else (f"[PAD{at}]", TokenType.UNUSED)
        for at, token in enumerate(tokenizer.tokens)
    ]


def has_leading_marker(tokenizer: Tokenizer) -> bool:
    return any(step in _LEADING for step in tokenizer.pipeline.normalizers[:1])


def scored_obstacles(tokenizer: Tokenizer, program: str) -> Iterator[Obstacle]:
    """For a BPE or Unigram model."""
    pipeline, model = tokenizer.pipeline, tokenizer.vocabulary
    if pipeline.space_marker != MARKER:
        yield Obstacle(
            f"{program} runs this model only with {MARKER} for spaces.",
            "Cut with Metaspace alone, as the sentencepiece and unigram presets do.",
        )
    for step in pipeline.normalizers[has_leading_marker(tokenizer) :]:
        if step != _MARKING:
            yield Obstacle(
                f"{program} cannot normalize as {step['type']} does.", "Remove that normalizer."
            )
    for step in pipeline.pre_tokenizers:
        yield from _cut_obstacles(tokenizer, step, program)
    if model.is_bpe:
        yield from bpe_obstacles(tokenizer, program)
        if model.whole_first:
            yield Obstacle(f"{program} always merges here.", "Turn ignore_merges off.")
    if model.byte_fallback and not tokenizer.spells_everything:
        yield Obstacle(f"{program} needs all 256 byte tokens.", "Add those that are missing.")
    if len(model.ids) < len(model):
        yield Obstacle(f"{program} cannot hold a token twice.", "Remove the repeated ones.")
    if any("\0" in token for token in model.tokens):
        yield Obstacle(
            f"{program} cannot hold a token with a NUL character.",
            "Remove those characters from the corpus.",
        )


def _cut_obstacles(tokenizer: Tokenizer, step: Json, program: str) -> Iterator[Obstacle]:
    """A cut that depends only on the characters beside it is needless if no token spans it."""
    model = tokenizer.vocabulary
    if step["type"] == "Metaspace":
        if step["prepend_scheme"] != "never":
            yield Obstacle(
                f"{program} would add the leading {MARKER} to a text that starts with a space too.",
                "Set Metaspace's leading marker to Never.",
            )
        spanning = (token for token in model.tokens if step["split"] and MARKER in token[1:])
    elif step["type"] == "Digits" and model.is_bpe and model.byte_fallback:
        numeric = (token for token in model.tokens if any(map(str.isnumeric, token)))
        cut = Pipeline.of((), [step]).cut
        spanning = (token for token in numeric if token not in BYTE_TOKENS and len(cut(token)) > 1)
    else:
        yield Obstacle(f"{program} cannot cut as {step['type']} does here.", "Remove that step.")
        return
    if token := next((each for each in spanning if each not in tokenizer.spelling.added), ""):
        yield Obstacle(
            f"{program} would use the token {token!r}, which {step['type']} cuts apart.",
            "Remove that token, or the cut.",
        )


def scores(tokenizer: Tokenizer, program: str) -> list[float]:
    """For each id. Under these, BPE by scores makes the very merges that this tokenizer makes."""
    model = tokenizer.vocabulary
    if model.is_bpe:
        ranks = _last_merges(tokenizer, program)
        return [-float(ranks.get(token, len(model.merges))) for token in tokenizer.tokens]
    return [*model.scores, *[0.0] * (len(tokenizer.tokens) - len(model))]


def _last_merges(tokenizer: Tokenizer, program: str) -> dict[str, int]:
    """The rank of the merge that completes each token.

    Two neighbours that spell a token have come about as they would in that token's text alone. So
    they are its last merge, if merging that text gives the token; else they must never be left.
    """
    model, backend = tokenizer.vocabulary, tokenizer.steady.backend.model
    ranks = {left + right: rank for (left, right), rank in model.ranks.items()}
    ways = Counter(map("".join, model.ranks))
    for token, kind in typed_tokens(tokenizer):
        if kind != TokenType.NORMAL or len(token) == 1:
            continue
        if ways[token] == 1 and [part.value for part in backend.tokenize(token)] == [token]:
            continue
        parts = list(token)
        for rank, _ in merge_steps(parts, model.ranks, model.markers):
            ranks[token] = rank
        if len(parts) == 2:
            raise ExportError(
                f"{program} would join {parts[0]!r} and {parts[1]!r}, for which there is no merge.",
                KEEP_THE_JSON,
            )
    return ranks
