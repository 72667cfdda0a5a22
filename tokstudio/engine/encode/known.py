"""The pieces that have been encoded so far, shared by all threads."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from tokstudio.engine.arrays import Bytes, Ids, Ints
from tokstudio.engine.encode.pieces import MARK
from tokstudio.engine.table import Pieces, PieceTable
from tokstudio.jit import lean_kernel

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
