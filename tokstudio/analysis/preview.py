"""What one tokenizer makes of one text or pair, and what comes back from decoding it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel

from tokstudio.analysis.trace import Span, sequence_ids, token_spans
from tokstudio.tokenizer.tokenizer import Tokenizer

# Words change whole, which reads better than letters do. CJK characters stand alone.
_UNITS = re.compile(r"[^\W\u2e80-\U0010ffff]{1,30}|.", re.DOTALL)


class Change(NamedTuple):
    """A stretch of text that decoding kept, lost or added."""

    kind: Literal["same", "lost", "added"]
    text: str


@dataclass(frozen=True)
class Preview:
    """The lists have one item a token, the template's included. Nothing is cut or padded."""

    ids: list[int]
    tokens: list[str]
    #: Characters (code points) of the text that `sequence_ids` names.
    offsets: list[tuple[int, int]]
    type_ids: list[int]
    attention_mask: list[int]
    #: 0 for the text, 1 for its pair, None for the template's tokens.
    sequence_ids: list[int | None]
    #: The text's own tokens, decoded without the template's.
    decoded: str
    decoded_pair: str | None
    #: Whether decoding gives back exactly what was given.
    exact: bool
    unknown_count: int
    text_bytes: int
    spans: list[Span] = field(repr=False)

    def positions(self, start: int, end: int, sequence: int = 0) -> list[int]:
        """The positions of the tokens that hold any of the characters `start` to `end`."""
        return [
            position
            for position, (first, stop) in enumerate(self.offsets)
            if self.sequence_ids[position] == sequence and first < end and start < stop
        ]


def preview_text(tokenizer: Tokenizer, text: str, pair: str | None = None) -> Preview:
    encoding = tokenizer.encode(text, pair)
    ids, sequences, spans = encoding.ids, sequence_ids(encoding), token_spans(tokenizer, encoding)

    def decoded(sequence: int) -> str:
        return tokenizer.decode([i for i, of in zip(ids, sequences, strict=True) if of == sequence])

    first, second = decoded(0), None if pair is None else decoded(1)
    return Preview(
        ids=ids,
        tokens=encoding.tokens,
        offsets=encoding.offsets,
        type_ids=encoding.type_ids,
        attention_mask=encoding.attention_mask,
        sequence_ids=sequences,
        decoded=first,
        decoded_pair=second,
        exact=(first, second) == (text, pair),
        unknown_count=sum(span.kind == "unknown" for span in spans),
        text_bytes=len((text + (pair or "")).encode()),
        spans=spans,
    )


def changes(text: str, decoded: str) -> list[Change]:
    """The fewest losses and additions that turn a text into its decoding. For short texts."""
    found: list[Change] = []
    old, new = _UNITS.findall(text), _UNITS.findall(decoded)
    for step in Indel.opcodes(old, new):
        before = "".join(old[step.src_start : step.src_end])
        after = "".join(new[step.dest_start : step.dest_end])
        if step.tag == "equal":
            found.append(Change("same", before))
        elif step.tag == "insert":
            found.append(Change("added", after))
        else:
            # What was lost reads better before what took its place.
            replaced = bool(found) and found[-1].kind == "added"
            found.insert(len(found) - replaced, Change("lost", before))
    return found


def mask_snippet(location: str, text: str, start: int, end: int) -> str:
    """Python that keeps the labels of the characters `start` to `end` and masks the rest."""
    return f"""\
from transformers import AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained({location!r})
text = {text!r}
start, end = {start}, {end}  # the characters to learn from

encoded = tokenizer(text, return_offsets_mapping=True)
labels = [
    token_id if first < end and start < last else -100
    for token_id, (first, last) in zip(encoded["input_ids"], encoded["offset_mapping"])
]
"""
