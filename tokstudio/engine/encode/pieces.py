"""A tokenizer's model, applied to many pieces at once."""

from __future__ import annotations

import json
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from tokstudio.corpus.batch import Batch
from tokstudio.display import printable
from tokstudio.engine.arrays import Bytes, Ids, Ints, blocks, join_runs, runs_of
from tokstudio.engine.encode.bpe import BpeModel
from tokstudio.engine.encode.trie import MISSING
from tokstudio.engine.encode.unigram import UnigramModel
from tokstudio.engine.encode.words import WordLevelModel, WordPieceModel
from tokstudio.engine.messages import EncodeError
from tokstudio.jit import kernel
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.byte_alphabet import BYTE_CHARS
from tokstudio.recipe.pipeline import library_errors
from tokstudio.recipe.steps import Spec

#: A bit that no id has, for telling where pieces start.
MARK = 1 << 30
#: Bytes of pieces between two checks for Cancel.
_BLOCK = 1 << 19
_CODE_POINTS = np.array([ord(char) for char in BYTE_CHARS], np.int64)


class _Model(Protocol):
    def encode(self, text: Bytes, offsets: Ints) -> tuple[Ids, Ints]:
        """Ids, which may run on past the last bound, with MISSING for an absent unknown token."""


class PieceEncoder:
    """Gives the ids that the library's model gives. Any number of threads may share one."""

    def __init__(self, spec: Spec) -> None:
        self._model = _model_for(spec["model"])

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


def _model_for(model: Spec) -> _Model:
    # Older files do not name their model's type.
    if isinstance(model["vocab"], list):
        return UnigramModel(model)
    if "merges" in model:
        return _LibraryModel(model) if model.get("dropout") else BpeModel(model)
    if "max_input_chars_per_word" in model:
        return WordPieceModel(model)
    return WordLevelModel(model)


class _LibraryModel:
    """For BPE with dropout, whose ids are random."""

    def __init__(self, model: Spec) -> None:
        self._tokenizer = Tokenizer.from_str(json.dumps({"model": model}))

    def encode(self, text: Bytes, offsets: Ints) -> tuple[Ids, Ints]:
        return library_ids(self._tokenizer, Batch(text, offsets))


def library_ids(tokenizer: Tokenizer, batch: Batch, *, marked: bool = False) -> tuple[Ids, Ints]:
    """The ids of each text as the library encodes it, on all cores, without the template."""
    with library_errors("The tokenizer failed on this text: run `tokstudio check` on it."):
        encode = tokenizer.encode_batch if marked else tokenizer.encode_batch_fast
        encodings = encode(batch.texts(), add_special_tokens=False)
    ids, offsets = runs_of([encoding.ids for encoding in encodings])
    if marked:
        words, _ = runs_of([[word or 0 for word in each.word_ids] for each in encodings])
        ids[np.diff(words, prepend=-1) != 0] |= MARK
    return ids, offsets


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
