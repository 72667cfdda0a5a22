"""Encodes a long document a segment at a time, and gives the ids that the whole would get.

A cut changes the tokens near it: a word is halved, a prefix space appears, a run of digits is
grouped from another place. So each segment is encoded together with the end of the one before,
and that overlap is also encoded alone, as a bridge:

    text so far    ---------------------=======|
    bridge                            ~~=====~~|
    next segment                      =======--|-----------------

The bridge ends where the first encoding ends and starts where the second starts, so its ids can
be laid against both. Where all three agree, both cuts are out of reach and we cross over.
They must agree on where pieces start too, since a run of unknown tokens looks the same however it
is grouped. Where they do not agree, the text is not cut.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Ids
from tokstudio.engine.encode.bulk import BulkEncoder
from tokstudio.engine.encode.pieces import MARK

#: Bytes that two encodings share.
OVERLAP = 8192
#: A shorter bridge proves nothing.
_SHORTEST_BRIDGE = 16
#: Starts that are tried for the overlap, to fall in step with a split into groups of fixed size.
_SHIFTS = 32


class Segment(NamedTuple):
    """`ids` encode `overlap + text`, with marks."""

    overlap: bytes
    text: bytes
    ids: Ids


def encode_segment(encoder: BulkEncoder, before: bytes, text: bytes) -> Segment:
    """The costly half of the work, for any thread. `before` is the text that leads up to it."""
    overlap = _tail(before, OVERLAP) if encoder.repeatable else b""
    return Segment(overlap, text, _ids(encoder, overlap + text))


class LongDocument:
    """Takes a document's segments in order, and hands back ids as soon as they are certain."""

    def __init__(self, encoder: BulkEncoder) -> None:
        self._encoder = encoder
        #: The text since the last crossing, its ids unless it has grown since it was encoded,
        #: and how many of them were handed back already.
        self._text = bytearray()
        self._ids: Ids | None = None
        self._given = 0
        self._retry_size = 0

    def add(self, segment: Segment) -> Ids:
        if not self._encoder.repeatable:
            return segment.ids & ~MARK
        if not self._text:
            self._text, self._ids = bytearray(segment.text), segment.ids
            return segment.ids[:0]
        if len(self._text) >= self._retry_size:
            if (certain := self._cross(segment)) is not None:
                return certain & ~MARK
            # Waiting for twice the text keeps the total work linear.
            self._retry_size = 2 * len(self._text)
        self._text += segment.text
        self._ids = None
        return segment.ids[:0]

    def finish(self) -> Ids:
        return self._held_ids()[self._given :] & ~MARK

    def _held_ids(self) -> Ids:
        return _ids(self._encoder, bytes(self._text)) if self._ids is None else self._ids

    def _cross(self, segment: Segment) -> Ids | None:
        held = self._held_ids()
        for shift in range(_SHIFTS):
            overlap = _tail(self._text, OVERLAP - shift)
            bridge = _ids(self._encoder, overlap)
            middle, most = len(bridge) // 2, len(bridge) * 3 // 4
            crossing = len(held) - len(bridge) + middle
            if len(bridge) < _SHORTEST_BRIDGE or crossing < self._given:
                return None
            if not np.array_equal(held[-most:], bridge[-most:]):
                continue
            prepared = overlap == segment.overlap
            following = segment.ids if prepared else _ids(self._encoder, overlap + segment.text)
            if not np.array_equal(following[:most], bridge[:most]):
                return None
            certain = held[self._given : crossing]
            self._text, self._ids = bytearray(overlap) + segment.text, following
            self._given, self._retry_size = middle, 0
            return certain
        return None


def _tail(text: bytes | bytearray, size: int) -> bytes:
    """At most the last `size` bytes, starting with a whole character."""
    return text[-size:].decode(errors="ignore").encode()


def _ids(encoder: BulkEncoder, text: bytes) -> Ids:
    batch = Batch(np.frombuffer(text, np.uint8), np.array([0, len(text)], np.int64))
    return encoder.encode(batch, marked=True)[0]
