"""A text at each stage of a pipeline, as spans that are ready to display."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from tokenizers import Encoding

from tokstudio.tokenizer.backend import Backend, backend_of
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.tokenizer.tokenizer import Tokenizer, spelling_of

#: "plain" is text that is not cut into anything, and so has no colour.
SpanKind = Literal["text", "special", "unknown", "plain"]

# A Unigram model that knows nothing returns each piece whole, as one unknown token that keeps
# its text. So the library itself cuts out added tokens, normalizes, splits and tracks offsets.
_ECHO_MODEL = {"type": "Unigram", "unk_id": 0, "vocab": [["\U0010ffff\x00never\U0010ffff", 0.0]]}


class Span(NamedTuple):
    """One piece or token, or several tokens that share a character."""

    label: str
    kind: SpanKind = "text"
    #: Small print under the label, such as a type id.
    caption: str = ""
    #: The characters that it came from, in text number `sequence`; None for a template's token.
    start: int = 0
    end: int = 0
    sequence: int | None = 0
    #: The position of its first token in the encoding. A piece has no ids.
    position: int = 0
    tokens: tuple[str, ...] = ()
    ids: tuple[int, ...] = ()
    ends_line: bool = False

    def overlaps(self, start: int, end: int, sequence: int = 0) -> bool:
        return self.sequence == sequence and self.start < end and start < self.end


@dataclass(frozen=True)
class Trace:
    """What happens to a text before the model sees it."""

    normalized: str
    pieces: list[Span]


def trace(pipeline: Pipeline, text: str) -> Trace:
    """The normalized text and the pieces."""
    spelling, ((normalized, encoding),) = spelling_of(pipeline), echo(pipeline, [text])
    pieces = [
        Span(
            spelling.readable(piece),
            "special" if added else "text",
            start=start,
            end=end,
            position=position,
            tokens=(piece,),
            ends_line=spelling.bytes_of(piece).endswith(b"\n"),
        )
        for position, (piece, added, (start, end)) in enumerate(
            zip(encoding.tokens, encoding.ids, encoding.offsets, strict=True)
        )
    ]
    return Trace(normalized, pieces)


def echo(pipeline: Pipeline, texts: Sequence[str]) -> Iterator[tuple[str, Encoding]]:
    """Each normalized text, and its pieces as an encoding's tokens. Only added ones have an id."""
    cut = _echoing(pipeline).encode_batch(texts)
    if pipeline.normalizer:
        whole = _echoing(replace(pipeline, pre_tokenizer=None)).encode_batch(texts)
        texts = ["".join(each.tokens) for each in whole]
    return zip(texts, cut, strict=True)


@lru_cache(maxsize=16)
def _echoing(pipeline: Pipeline) -> Backend:
    return backend_of(**pipeline.json(), model=_ECHO_MODEL)


def token_spans(tokenizer: Tokenizer, encoding: Encoding) -> list[Span]:
    """An encoding's tokens, with the bytes of one character in one span."""
    return _spans(tokenizer, encoding.ids, encoding.offsets, sequence_ids(encoding))


def text_spans(tokenizer: Tokenizer, text: str) -> list[Span]:
    """A text's tokens, without the template."""
    return token_spans(tokenizer, tokenizer.encode(text, template=False))


def id_spans(tokenizer: Tokenizer, ids: Sequence[int]) -> list[Span]:
    """Spans for ids that come from no text."""
    return _spans(tokenizer, ids, [(0, 0)] * len(ids), [0] * len(ids))


def _spans(
    tokenizer: Tokenizer,
    ids: Sequence[int],
    offsets: Sequence[tuple[int, int]],
    sequences: Sequence[int | None],
) -> list[Span]:
    # Not `Encoding.tokens`, where Unigram shows an unknown token as the text that it lost.
    tokens = [tokenizer.backend.id_to_token(each) or f"<id {each}>" for each in ids]
    # A text repeats its tokens, and a keystroke waits for this.
    readable, bytes_of = cache(tokenizer.spelling.readable), cache(tokenizer.spelling.bytes_of)
    return [
        Span(
            readable(*tokens[first:stop]),
            _kind(tokenizer, tokens[first], sequences[first]),
            start=offsets[first][0],
            end=offsets[stop - 1][1],
            sequence=sequences[first],
            position=first,
            tokens=tuple(tokens[first:stop]),
            ids=tuple(ids[first:stop]),
            ends_line=bytes_of(tokens[stop - 1]).endswith(b"\n"),
        )
        for first, stop in _whole_characters(list(map(bytes_of, tokens)))
    ]


def sequence_ids(encoding: Encoding) -> list[int | None]:
    """Which text each token is from; None for the tokens that the template added."""
    return [
        None if added else sequence or 0
        for sequence, added in zip(encoding.sequence_ids, encoding.special_tokens_mask, strict=True)
    ]


def _kind(tokenizer: Tokenizer, token: str, sequence: int | None) -> SpanKind:
    if sequence is None:
        return "special"
    if token == tokenizer.vocabulary.unknown:
        return "unknown"
    return "special" if token in tokenizer.spelling.added else "text"


def _whole_characters(tokens: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Ranges of tokens, each as short as it can be without ending inside a character."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="ignore")
    first = 0
    for stop, token in enumerate(tokens, 1):
        decoder.decode(token)
        if not decoder.getstate()[0] or stop == len(tokens):
            yield first, stop
            first = stop
