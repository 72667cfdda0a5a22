"""Whole texts to ids: each distinct piece is encoded once, and looked up after that."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Bytes, Ids, Ints, Words, blocks, join_runs
from tokstudio.engine.encode.bpe import Breaks, can_break
from tokstudio.engine.encode.pieces import MARK, PieceEncoder, backend_ids
from tokstudio.engine.split.pipeline import Splitter
from tokstudio.engine.split.rewriting import MarkSpaces
from tokstudio.engine.split.text import SEGMENT, Buffers, CutText
from tokstudio.engine.table import Pieces, PieceTable, first_words, mix
from tokstudio.jit import inlined, lean_kernel, load_word, prefetch, store_word
from tokstudio.tokenizer.tokenizer import Tokenizer

_U = np.uint64
#: Bytes of text at a time, so that the arrays of its pieces stay in the processor's cache.
_BLOCK = 1 << 18
#: Pieces that are longer than this on average seldom come again.
_LONG_PIECE = 16
#: Each thread keeps recent pieces in rows of four words: the piece with its length, then its entry.
_RECENT_BITS = 18
_LONGEST_RECENT = 15
#: Rows that are fetched together, so that their cache misses overlap.
_GROUP = 256


class _Pieces(NamedTuple):
    data: Bytes
    starts: Ints
    ends: Ints


class BulkEncoder:
    """Gives the library's ids, without the template. Threads may share one, and run at once."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.require_usable_ids()
        vocabulary = tokenizer.vocabulary
        self._splitter = Splitter(tokenizer.pipeline)
        #: False under BPE dropout, where one text has many encodings.
        self.repeatable = not vocabulary.dropout
        self.compiled = self._splitter.compiled and self.repeatable
        if self.compiled:
            self._encoder = PieceEncoder.of(vocabulary)
            operations = self._splitter.operations
            # Spaces need to become markers only in the pieces that are new.
            early = len(operations) - (bool(operations) and isinstance(operations[-1], MarkSpaces))
            self._early, self._late = operations[:early], operations[early:]
            self._late_splitter = Splitter(tokenizer.pipeline)
            raw = self._splitter.byte_level
            breaks = can_break(vocabulary, raw)
            self._breaks = (*self._late, Breaks(vocabulary, raw)) if breaks else ()
            self._forget()
        else:
            self._backend = tokenizer.backend
        self._buffers = Buffers()

    def encode(self, batch: Batch, *, marked: bool = False) -> tuple[Ids, Ints]:
        """The ids of segment `i` are `ids[id_offsets[i] : id_offsets[i + 1]]`.

        With `marked`, the first id of each piece has the bit `MARK` set.
        """
        if not self.compiled:
            return backend_ids(self._backend, batch, marked=marked)
        parts = (part_of(batch, first, last) for first, last in blocks(batch.offsets, _BLOCK))
        return join_runs([self._encode_block(part, 0 if marked else MARK) for part in parts])

    def _forget(self) -> None:
        # Recent entries point into the known pieces, so both go together.
        self._memory = KnownPieces(), Buffers()

    def _encode_block(self, batch: Batch, unmark: int) -> tuple[Ids, Ints]:
        text = self._splitter.run(self._early, batch)
        if text.size > _LONG_PIECE * len(text.starts):
            for operation in self._breaks:
                text = operation(text, self._buffers)
        entries, long, total = self._entries(text)
        ids = np.empty(total + len(text.anchors) - len(batch) + INLINE + 1, np.int32)
        offsets = np.empty(len(batch) + 1, np.int64)
        _write_ids(entries, long, text.starts, text.anchors, text.labels, unmark, ids, offsets)
        return ids[: offsets[-1]], offsets

    def _encode_new(self, data: Bytes, offsets: Ints) -> tuple[Ids, Ints]:
        if self._late:
            text = self._late_splitter.run(self._late, Batch(data, offsets), segments=False)
            data, offsets = text.data, np.append(text.starts, text.size)
        return self._encoder.encode(data, offsets, self._splitter.byte_level)

    def _entries(self, text: CutText) -> tuple[Ids, Ids, int]:
        """Each piece's entry, the ids that long entries point to, and how many ids there are."""
        if self._memory[0].is_spent:
            self._forget()
        known, per_thread = self._memory
        recent = per_thread.keep("recent", _no_recent)
        size, pieces = len(text.starts), _Pieces(text.data, text.starts, text.ends)
        entries = self._buffers.array("entries", 4 * size, np.int32)[: 4 * size]
        missed, starts, ends = (self._buffers.array(key, size, np.int64) for key in range(3))
        keys, new = np.empty((_GROUP, 3), np.uint64), _Pieces(text.data, starts, ends)
        misses, total = _recall(recent, pieces, entries, missed, new, keys)
        if misses:
            new = _Pieces(text.data, starts[:misses], ends[:misses])
            total += _remember(recent, new, known.entries(new, self._encode_new), entries, missed)
        return entries, known.long, total


def part_of(batch: Batch, first: int, last: int) -> Batch:
    """The segments from `first` up to `last`."""
    start, end = batch.offsets[first], batch.offsets[last]
    return Batch(batch.data[start:end], batch.offsets[first : last + 1] - start, batch.source)


def _no_recent() -> Words:
    """Empty rows, none of which crosses a cache line."""
    words = np.zeros((4 << _RECENT_BITS) + 4, np.uint64)
    return words[-words.ctypes.data % 32 // 8 :]


@inlined
def _key(pieces: _Pieces, piece: np.uint64) -> tuple[np.uint64, np.uint64, np.uint64]:
    """A piece's two words, and the start of its row. Longer pieces get keys that are not kept."""
    length = min(pieces.ends[piece] - pieces.starts[piece], _LONGEST_RECENT + 1)
    first, second = first_words(pieces.data, pieces.starts[piece], length)
    second |= _U(length) << _U(56)
    return first, second, mix(first, second) >> _U(64 - _RECENT_BITS) << _U(2)


@lean_kernel
def _recall(
    recent: Words, pieces: _Pieces, entries: Ids, missed: Ints, new: _Pieces, keys: Words
) -> tuple[int, int]:
    """Copy each piece's row. Those whose row holds another are listed in `missed` and `new`.

    Returns how many those are, and how many ids the others have.
    """
    misses = total = _U(0)
    for group in range(0, len(pieces.starts), _GROUP):
        members = _U(min(_GROUP, len(pieces.starts) - group))
        for member in range(members):
            keys[member, 0], keys[member, 1], keys[member, 2] = _key(pieces, _U(group) + member)
            prefetch(recent, keys[member, 2])
        for member in range(members):
            piece, row = _U(group) + member, keys[member, 2]
            differs = (recent[row] ^ keys[member, 0]) | (recent[row + _U(1)] ^ keys[member, 1])
            low, high = recent[row + _U(2)], recent[row + _U(3)]
            store_word(entries, _U(4) * piece, low)
            store_word(entries, _U(4) * piece + _U(2), high)
            missed[misses] = piece
            misses += _U(differs != 0)
            total += (high >> _U(32)) * _U(differs == 0)
    for index in range(misses):
        piece = _U(missed[index])
        new.starts[index], new.ends[index] = pieces.starts[piece], pieces.ends[piece]
    return int(np.int64(misses)), int(np.int64(total))


@lean_kernel
def _remember(recent: Words, new: _Pieces, found: Ids, entries: Ids, missed: Ints) -> int:
    """Put the entries that were found in their places and their rows, and count their ids."""
    total = 0
    for index in range(len(found)):
        low, high = load_word(found, 4 * index), load_word(found, 4 * index + 2)
        store_word(entries, 4 * missed[index], low)
        store_word(entries, 4 * missed[index] + 2, high)
        total += found[index, INLINE]
        if new.ends[index] - new.starts[index] <= _LONGEST_RECENT:
            first, second, row = _key(new, _U(index))
            recent[row], recent[row + _U(1)] = first, second
            recent[row + _U(2)], recent[row + _U(3)] = low, high
    return total


@lean_kernel
def _write_ids(
    entries: Ids,
    long: Ids,
    starts: Ints,
    anchors: Ints,
    labels: Ids,
    unmark: int,
    ids: Ids,
    offsets: Ints,
) -> None:
    """Between the pieces' ids go the anchors: added tokens, and the starts of segments."""
    piece = count = _U(0)
    segment, pieces = 0, _U(len(starts))
    for anchor in range(len(anchors) + 1):
        limit = anchors[anchor] if anchor < len(anchors) else np.iinfo(np.int64).max
        while piece < pieces and starts[piece] < limit:
            entry = _U(4) * piece
            size = entries[entry + _U(INLINE)]
            # Copying too many is quicker than a loop whose length cannot be predicted.
            store_word(ids, count, load_word(entries, entry) & ~_U(unmark))
            store_word(ids, count + _U(2), load_word(entries, entry + _U(2)))
            if size > INLINE:
                for index in range(_U(size)):
                    ids[count + index] = long[_U(entries[entry]) + index] & ~unmark
            count += _U(size)
            piece += _U(1)
        if anchor < len(anchors) and labels[anchor] != SEGMENT:
            ids[count] = labels[anchor]
            count += _U(1)
        else:
            offsets[segment] = count
            segment += 1


#: A piece's entry holds up to this many ids, or else where they start in `long`; then how many.
INLINE = 3
#: At either limit all is forgotten, so that memory does not grow with the corpus.
_MOST_PIECES = 500_000
_MOST_BYTES = 6_000_000


class KnownPieces:
    def __init__(self) -> None:
        self._table = PieceTable()
        # Room that is not written to costs no memory, but growing would cost copies.
        self._entries: Ids = np.empty((2 * _MOST_PIECES, INLINE + 1), np.int32)
        #: Only ever added to, so a later value of this attribute serves all earlier entries.
        self.long: Ids = np.empty(_MOST_BYTES, np.int32)
        self._long_size = 0
        self._lock = threading.Lock()
        self._last_turn: Future[None] = Future()
        self._last_turn.set_result(None)
        #: Once this is true, use a new object.
        self.is_spent = False

    def entries(self, pieces: Pieces, encode: Callable[[Bytes, Ints], tuple[Ids, Ints]]) -> Ids:
        """Each piece's entry.

        Threads encode their new pieces at the same time, and then store them in turn, because
        one may need a piece that the thread before it saw first.
        """
        turn: Future[None] = Future()
        try:
            with self._lock:
                before, self._last_turn = self._last_turn, turn
                first, numbers = len(self._table), self._table.number(pieces)
                data, offsets = self._table.pieces(first)
                if len(self._table) > _MOST_PIECES or self._table.piece_bytes > _MOST_BYTES:
                    self.is_spent = True
            ids, bounds = encode(data, offsets)
            before.result()
            self._entries = _with_room(self._entries, first + len(bounds))
            self.long = _with_room(self.long, self._long_size + len(ids))
            self._long_size = _store(ids, bounds, self._entries[first:], self.long, self._long_size)
        except BaseException as error:
            self.is_spent = True
            turn.set_exception(error)
            raise
        turn.set_result(None)
        return self._entries.take(numbers, axis=0)


def _with_room(array: Ids, rows: int) -> Ids:
    if rows <= len(array):
        return array
    larger = np.empty((2 * rows, *array.shape[1:]), np.int32)
    larger[: len(array)] = array
    return larger


@lean_kernel
def _store(ids: Ids, bounds: Ints, entries: Ids, long: Ids, long_size: int) -> int:
    for piece in range(len(bounds) - 1):
        start, size = bounds[piece], bounds[piece + 1] - bounds[piece]
        entries[piece, 0], entries[piece, INLINE] = long_size, size
        for index in range(size):
            token = ids[start + index] | (0 if index else MARK)
            if size <= INLINE:
                entries[piece, index] = token
            else:
                long[long_size] = token
                long_size += 1
    return long_size
