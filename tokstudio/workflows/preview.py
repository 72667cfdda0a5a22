"""Encoding a text and decoding ids, to look at."""

from __future__ import annotations

import re
from typing import NamedTuple

from tokstudio.analysis.preview import Preview, preview_text
from tokstudio.analysis.trace import Span, id_spans
from tokstudio.errors import TokstudioError
from tokstudio.workflows.open import TokenizerSource, open_tokenizer

MAX_PASTED_IDS = 20_000
_IGNORED_LABEL = -100


class TokenCount(NamedTuple):
    tokens: int
    unknown_count: int
    text_bytes: int


class Decoding(NamedTuple):
    text: str
    spans: list[Span]


def preview(tokenizer: TokenizerSource, text: str, pair: str | None = None) -> Preview:
    """Encode a text or a pair, with the template, and decode it again.

    `tokenizer` is a training's result, a folder, a tokenizer.json or a Hub name.
    """
    return preview_text(open_tokenizer(tokenizer), text, pair)


def token_count(tokenizer: TokenizerSource, text: str, pair: str | None = None) -> TokenCount:
    """Only the counts, for a text too long to show."""
    opened = open_tokenizer(tokenizer)
    ids = opened.encode(text, pair).ids
    unknown = 0 if opened.unknown_id is None else ids.count(opened.unknown_id)
    return TokenCount(len(ids), unknown, len((text + (pair or "")).encode()))


def decode_ids(tokenizer: TokenizerSource, pasted: str) -> Decoding:
    """Decode ids as people paste them: `1 2`, `[1, 2]` or `tensor([[1, 2]], dtype=int64)`."""
    opened = open_tokenizer(tokenizer)
    ids = _parse_ids(pasted)
    for token_id in ids:
        if not (0 <= token_id < len(opened.tokens) and opened.tokens[token_id]):
            raise TokstudioError(
                f"No token has the id {token_id}.",
                f"This tokenizer's ids run from 0 to {len(opened.tokens) - 1}.",
            )
    return Decoding(opened.decode(ids), id_spans(opened, ids))


def _parse_ids(pasted: str) -> list[int]:
    start, end = pasted.find("["), pasted.rfind("]")
    words = re.findall(r"[^\s,;\[\]()]+", pasted[start:end] if 0 <= start < end else pasted)
    if len(words) > MAX_PASTED_IDS:
        raise TokstudioError(f"There are {len(words):,} ids.", f"Paste {MAX_PASTED_IDS:,} at most.")
    for word in words:
        if not re.fullmatch(r"-?[0-9]{1,12}", word):
            raise TokstudioError(
                f"{word[:20]!r} is not an id.", "Paste whole numbers, between spaces or commas."
            )
    return [token_id for token_id in map(int, words) if token_id != _IGNORED_LABEL]
