"""How much of a text a model has no tokens for. One unknown token may hide a whole line."""

from __future__ import annotations

import heapq
import itertools
import math
import unicodedata
from collections.abc import Iterable

import numpy as np

from tokstudio.display import visible
from tokstudio.engine.arrays import Ids, Ints, offsets_of
from tokstudio.engine.characters import by_character, piece_characters, piece_lengths
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.pieces import EncodedBlock
from tokstudio.progress import Progress
from tokstudio.tokenizer.spelling import BYTE_CHARS
from tokstudio.tokenizer.tokenizer import Tokenizer

EXAMPLES = 4
_LONGEST_EXAMPLE = 24


def _takes_bytes(tokenizer: Tokenizer) -> bool:
    """Whether each piece is the bytes of whole characters."""
    steps = tokenizer.pipeline.step_types
    return steps[-1:] == ["ByteLevel"] and steps.count("ByteLevel") == 1


def listed(texts: Iterable[str]) -> str:
    return ", ".join(
        visible(text[:_LONGEST_EXAMPLE]) + "…" * (len(text) > _LONGEST_EXAMPLE) for text in texts
    )


class UnknownText:
    """Is shown every block of the encoded pieces. What their known tokens do not spell is lost."""

    def __init__(self, tokenizer: Tokenizer, counts: Counts, progress: Progress) -> None:
        self._tokenizer, self._counts, self._progress = tokenizer, counts, progress
        self._unknown_id = tokenizer.vocabulary.unknown_id
        #: BPE without an unknown token leaves no trace, so all its pieces are looked at.
        self._drops = self._unknown_id is None and not tokenizer.spells_everything
        self._drops_bytes = (
            self._drops and _takes_bytes(tokenizer) and not any(tokenizer.vocabulary.markers)
        )
        #: For each piece, its characters that are lost, times its count.
        self._lost = np.zeros(len(counts), np.int64)
        #: The characters that each id spells, or -1 until that is needed.
        self._spelled = np.full(len(tokenizer.tokens), -1, np.int64)
        if self._unknown_id is not None:
            self._spelled[self._unknown_id] = 0
        self.tokens = 0

    def add(self, block: EncodedBlock) -> None:
        counts, suspects = self._counts, np.full(len(block.times), self._drops)
        if self._unknown_id is not None:
            places = np.flatnonzero(block.ids == self._unknown_id)
            owners = np.searchsorted(block.bounds, places, "right") - 1
            self.tokens += int(block.times[owners].sum())
            suspects[owners] = True
        if self._drops_bytes or not suspects.any():
            return
        pieces = np.flatnonzero(suspects) + block.first
        ids = block.ids[np.repeat(suspects, np.diff(block.bounds))]
        spelled = offsets_of(self._lengths(ids))[offsets_of(np.diff(block.bounds)[suspects])]
        lost = piece_lengths(counts, pieces) - np.diff(spelled)
        self._lost[pieces] = lost.clip(0) * counts.counts[pieces]

    def _lengths(self, ids: Ids) -> Ints:
        spelling, tokens = self._tokenizer.spelling, self._tokenizer.tokens
        for token_id in np.unique(ids[self._spelled[ids] < 0]).tolist():
            token = tokens[token_id]
            # Where more steps follow ByteLevel, the pieces are spelled as the tokens are.
            is_spelled = spelling.byte_level and not self._counts.byte_level
            data = token.encode() if is_spelled else spelling.parts(token).data
            self._spelled[token_id] = sum(byte & 0xC0 != 0x80 for byte in data)
        return self._spelled[ids]

    def found(self) -> tuple[int, str]:
        """How many characters of the text are lost, and the worst cases."""
        if self._drops_bytes:
            return self._with_absent_bytes()
        if not (lost := int(self._lost.sum())):
            return 0, ""
        if self._tokenizer.pipeline.decomposes:
            lost = math.ceil(math.fsum(map(self._composed, np.flatnonzero(self._lost).tolist())))
        least = max(np.sort(self._lost)[-EXAMPLES:][0], 1)
        worst = np.flatnonzero(self._lost >= least).tolist()
        worst = heapq.nsmallest(
            EXAMPLES, worst, key=lambda at: (-self._lost[at], self._counts.piece(at))
        )
        texts = [self._text(at).strip() or self._text(at) for at in worst]
        vocabulary = self._tokenizer.vocabulary
        if vocabulary.kind in ("BPE", "Unigram") and not self._tokenizer.pipeline.byte_level:
            # These lose single characters, which a long piece would hide.
            absent = (char for char in dict.fromkeys("".join(texts)) if char not in vocabulary.ids)
            texts = list(itertools.islice(absent, EXAMPLES)) or texts
        return lost, listed(texts)

    def _text(self, at: int) -> str:
        text, marker = (
            self._counts.piece(at).decode(errors="replace"),
            self._tokenizer.spelling.space,
        )
        return text.replace(marker or " ", " ")

    def _composed(self, at: int) -> float:
        """A piece's loss in characters as they are written: NFD makes three of a Korean one."""
        text = self._text(at)
        return int(self._lost[at]) * len(unicodedata.normalize("NFC", text)) / len(text)

    def _with_absent_bytes(self) -> tuple[int, str]:
        """A character is lost with any one of its bytes."""
        counts, ids = self._counts, self._tokenizer.vocabulary.ids
        absent = {byte for byte, char in enumerate(BYTE_CHARS) if char not in ids}
        every = by_character(piece_characters(counts, self._progress)[1])
        lost = {char: times for char, times in every.items() if absent & set(char.encode())}
        return sum(lost.values()), listed(heapq.nlargest(EXAMPLES, lost, key=lost.__getitem__))
