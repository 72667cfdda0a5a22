"""What tiktoken can run: bytes, one pattern, and merges in the order of their tokens' ids."""

from __future__ import annotations

from collections.abc import Iterator

from tokstudio.publish.obstacles import (
    KEEP_THE_JSON,
    Obstacle,
    added_token_obstacles,
    bpe_obstacles,
)
from tokstudio.recipe.splits import named_split, one_pattern
from tokstudio.tokenizer.spelling import BYTE_CHARS
from tokstudio.tokenizer.tokenizer import Tokenizer

_NAMED = "Choose the Qwen, Llama 3, GPT-2 or GPT-4o split."


def ranks_obstacle(tokenizer: Tokenizer) -> Obstacle | None:
    """Why its files cannot even be written."""
    return next(_ranks_obstacles(tokenizer), None)


def _ranks_obstacles(tokenizer: Tokenizer) -> Iterator[Obstacle]:
    model, pipeline = tokenizer.vocabulary, tokenizer.pipeline
    if not (model.is_bpe and pipeline.byte_level):
        yield Obstacle("tiktoken runs only byte-level BPE.", "Start from the bytelevel preset.")
    if pipeline.normalizer:
        yield Obstacle("tiktoken has no normalizer.", "Remove the normalizer's steps.")
    if not one_pattern(pipeline):
        reason = "tiktoken cuts with one regular expression, and adds no leading space."
        yield Obstacle(reason, _NAMED)
    if not model.ids.keys() >= set(BYTE_CHARS):
        yield Obstacle("tiktoken needs a token for each of the 256 bytes.", KEEP_THE_JSON)


def obstacles(tokenizer: Tokenizer) -> Iterator[Obstacle]:
    yield from _ranks_obstacles(tokenizer)
    yield from bpe_obstacles(tokenizer, "tiktoken")
    yield from added_token_obstacles(tokenizer, "tiktoken")


def doubts(tokenizer: Tokenizer) -> Iterator[Obstacle]:
    """What only a conversion, which tries the real library, can settle."""
    model, trial = tokenizer.vocabulary, "Converting to tiktoken tries it."
    if not named_split(tokenizer.pipeline):
        reason = "tiktoken reads patterns in its own way, and skips text that none matches."
        yield Obstacle(reason, f"{_NAMED} {trial}")
    made = model.merge_ids[2]
    if (made[1:] < made[:-1]).any():
        yield Obstacle("tiktoken merges in the order of the ids, and this BPE does not.", trial)
