"""Distinct pieces and how often each occurs: all that training needs from a corpus."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Counts:
    """The order of the pieces means nothing, and no result may depend on it."""

    #: Piece `i` is `data[offsets[i] : offsets[i + 1]]`, as the model would be given it.
    data: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    counts: NDArray[np.int64]
    #: True if the pieces are raw bytes, not yet spelled in the byte-level alphabet; else UTF-8.
    byte_level: bool = False
    #: The size of the text that was counted, before normalizing and with weights applied.
    text_bytes: int = 0
    #: How often each added token, by id, was found and cut out. Those never found are absent.
    added: Mapping[int, int] = field(default_factory=dict)
    #: How many characters the text has, before normalizing.
    characters: int = 0
    #: How often each character occurs before normalizing, if the pipeline may delete some.
    alphabet: Mapping[str, int] = field(default_factory=dict)
    #: The pieces that occur once, but that a weight counts several times. None if there are none.
    singles: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, pieces: Mapping[bytes, int], *, byte_level: bool = False) -> Counts:
        return cls(
            np.frombuffer(bytearray().join(pieces), np.uint8),
            np.cumsum([0, *map(len, pieces)], dtype=np.int64),
            np.fromiter(pieces.values(), np.int64, len(pieces)),
            byte_level,
            sum(len(piece) * count for piece, count in pieces.items()),
        )

    def __len__(self) -> int:
        return len(self.counts)

    def piece(self, index: int) -> bytes:
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes()
