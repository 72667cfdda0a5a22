"""A tokenizer's model, applied to many pieces at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from tokstudio.corpus.batch import Batch, in_order
from tokstudio.display import printable
from tokstudio.engine.arrays import Bytes, Flags, Ids, Ints, blocks, join_runs, runs_of
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.bpe import BpeModel
from tokstudio.engine.encode.trie import MISSING
from tokstudio.engine.encode.unigram import UnigramModel
from tokstudio.engine.encode.words import WordLevelModel, WordPieceModel
from tokstudio.engine.messages import EncodeError
from tokstudio.jit import kernel, lean_kernel
from tokstudio.progress import SILENT, Progress
from tokstudio.tokenizer.backend import Backend, backend_errors, require_small_stretch
from tokstudio.tokenizer.spelling import BYTE_CHARS
from tokstudio.tokenizer.vocabulary import ModelKind, Vocabulary

#: A bit that no id has, for telling where pieces start.
MARK = 1 << 30
#: Bytes of pieces between two checks for Cancel.
_BLOCK = 1 << 19
_CODE_POINTS = np.array([ord(char) for char in BYTE_CHARS], np.int64)


#: Each has `encode`, whose ids may run on past the last bound, and are MISSING for an absent
#: unknown token.
_Model = BpeModel | WordPieceModel | WordLevelModel | UnigramModel
_MODELS: dict[ModelKind, Callable[[Vocabulary], _Model]] = {
    "BPE": BpeModel,
    "WordPiece": WordPieceModel,
    "WordLevel": WordLevelModel,
    "Unigram": UnigramModel.of,
}
_built: WeakKeyDictionary[Vocabulary, PieceEncoder] = WeakKeyDictionary()


class EncodedBlock(NamedTuple):
    """The ids of some counted pieces, from the `first` on, and how often each piece occurs."""

    first: int
    ids: Ids
    bounds: Ints
    times: Ints

    def tally(self, frequencies: Ints) -> None:
        _tally(self.ids, self.bounds, self.times, frequencies)


class PieceEncoder:
    """Gives the ids that the library's model gives without dropout. Threads may share one."""

    def __init__(self, model: _Model) -> None:
        self._model = model

    @classmethod
    def of(cls, vocabulary: Vocabulary) -> PieceEncoder:
        """It is built once, and kept for as long as the vocabulary is."""
        if vocabulary not in _built:
            _built[vocabulary] = cls(_MODELS[vocabulary.kind](vocabulary))
        return _built[vocabulary]

    def only(self, kept: Flags) -> PieceEncoder:
        """As if the vocabulary had only these ids. Not for BPE, whose merges would change."""
        if kept.all():
            return self
        assert not isinstance(self._model, BpeModel)
        return PieceEncoder(self._model.only(kept))

    def frequencies(
        self, counts: Counts, size: int, progress: Progress = SILENT, *, added: bool = False
    ) -> Ints:
        """How often the model gives each of `size` ids. `added` counts added tokens too."""
        frequencies = added_frequencies(counts, size) if added else np.zeros(size, np.int64)
        for block in self.blocks(counts, progress):
            block.tally(frequencies)
        return frequencies

    def blocks(self, counts: Counts, progress: Progress) -> Iterator[EncodedBlock]:
        """All the pieces, encoded on all cores."""

        def encoded(block: tuple[int, int]) -> EncodedBlock:
            offsets, times = counts.offsets[block[0] : block[1] + 1], counts.counts[slice(*block)]
            ids, bounds = self.encode(counts.data, offsets, counts.byte_level, progress=progress)
            return EncodedBlock(block[0], ids, bounds, times.copy())

        return in_order(encoded, blocks(counts.offsets, _BLOCK))

    def encode_counted(self, counts: Counts, progress: Progress) -> tuple[Ids, Ints]:
        return self.encode(counts.data, counts.offsets, counts.byte_level, progress=progress)

    def encode(
        self, data: Bytes, offsets: Ints, byte_level: bool, *, progress: Progress = SILENT
    ) -> tuple[Ids, Ints]:
        """The ids of piece `i` are `ids[id_offsets[i] : id_offsets[i + 1]]`.

        With `byte_level` the pieces are raw bytes, not yet spelled in the byte-level alphabet.
        """
        parts = []
        for first, last in blocks(offsets, _BLOCK):
            progress.check()
            text = data[offsets[first] : offsets[last]].copy()
            bounds = offsets[first : last + 1].astype(np.int64) - offsets[first]
            parts.append(self._encode_block(text, bounds, byte_level))
        return join_runs(parts)

    def _encode_block(self, text: Bytes, offsets: Ints, byte_level: bool) -> tuple[Ids, Ints]:
        if byte_level and isinstance(self._model, BpeModel) and self._model.takes_bytes:
            return self._model.encode_bytes(text, offsets)
        if byte_level:
            text = _spell(text, offsets, np.empty(2 * len(text), np.uint8))
        ids, bounds = self._model.encode(text, offsets)
        ids = ids[: bounds[-1]].copy()
        if ids.min(initial=0) == MISSING:
            piece = np.searchsorted(bounds, ids.argmin(), "right") - 1
            shown = text[offsets[piece] : offsets[piece + 1]].tobytes().decode()[:40]
            raise EncodeError(f'it has no token for "{printable(shown)}" and no unknown token')
        return ids, bounds


def added_frequencies(counts: Counts, size: int) -> Ints:
    """Of `size` ids, with those of the added tokens filled in."""
    frequencies = np.zeros(size, np.int64)
    frequencies[list(counts.added)] = np.fromiter(counts.added.values(), np.int64)
    return frequencies


def backend_ids(backend: Backend, batch: Batch, *, marked: bool = False) -> tuple[Ids, Ints]:
    """The ids of each text as the library encodes it, on all cores, without the template."""
    require_small_stretch(np.diff(batch.offsets).max(initial=0))
    with backend_errors("The tokenizer failed on this text: run `tokstudio check` on it."):
        encode = backend.encode_batch if marked else backend.encode_batch_fast
        encodings = encode(batch.texts(), add_special_tokens=False)
    ids, offsets = runs_of([encoding.ids for encoding in encodings])
    if marked:
        words, _ = runs_of([[word or 0 for word in each.word_ids] for each in encodings])
        ids[np.diff(words, prepend=-1) != 0] |= MARK
    return ids, offsets


@lean_kernel
def _tally(ids: Ids, bounds: Ints, counts: Ints, frequencies: Ints) -> None:
    for piece in range(len(counts)):
        for at in range(bounds[piece], bounds[piece + 1]):
            frequencies[ids[at]] += counts[piece]


@kernel
def _spell(data: Bytes, offsets: Ints, text: Bytes) -> Bytes:
    """Write raw bytes in the byte-level alphabet, as UTF-8, and move `offsets` to match."""
    start = size = 0
    for piece in range(1, len(offsets)):
        for position in range(start, offsets[piece]):
            code = _CODE_POINTS[data[position]]
            wide = code >= 0x80
            text[size] = 0xC0 | code >> 6 if wide else code
            text[size + 1] = 0x80 | code & 0x3F
            size += 1 + wide
        start, offsets[piece] = offsets[piece], size
    return text[:size]
