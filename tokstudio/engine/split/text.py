"""The text that passes from one operation of a pipeline to the next."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Bytes, Flags, Ints
from tokstudio.engine.table import PieceTable

Kept = TypeVar("Kept")
Item = TypeVar("Item", bound=np.generic)

#: Kernels read whole words and vectors, so this many spare bytes follow every text.
PADDING = 128
#: The label of the anchor at which a segment starts. Other labels are ids of added tokens.
SEGMENT = -1


@dataclass(frozen=True)
class CutText:
    """The pieces so far: stretches of UTF-8 that the operations still to come treat one by one."""

    data: Bytes
    #: Pieces are in order and never empty. The bytes between them have been dropped.
    starts: Ints
    ends: Ints
    #: Where in `data` each segment starts and each added token was cut out, in text order.
    anchors: Ints
    labels: NDArray[np.int32]
    #: The segments as they were before the first operation.
    source: Batch

    @property
    def size(self) -> int:
        return int(self.ends[-1]) if len(self.ends) else 0

    def with_pieces(self, starts: Ints, ends: Ints) -> CutText:
        return CutText(self.data, starts, ends, self.anchors, self.labels, self.source)

    def order(self) -> tuple[Flags, Ints]:
        """With pieces and added tokens in one row: which are pieces, and the segments' bounds."""
        added = self.labels != SEGMENT
        places = np.searchsorted(self.starts, self.anchors) + np.cumsum(added) - added
        is_piece = np.ones(len(self.starts) + np.count_nonzero(added), np.bool_)
        is_piece[places[added]] = False
        return is_piece, np.append(places[~added], len(is_piece))


class Buffers(threading.local):
    """Each thread's buffers and memos. Fresh memory for every block would cost page faults."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}

    def array(self, key: Hashable, size: int, dtype: type[Item]) -> NDArray[Item]:
        """At least `size` items of any value, which are valid until `key` is asked for again."""
        array: NDArray[Item] | None = self._kept.get(key)
        if array is None or len(array) < size:
            array = self._kept[key] = np.empty(size + size // 4, dtype)
        return array

    def bounds(self, operation: Operation, size: int) -> tuple[Ints, Ints]:
        """Room for the starts and ends of an operation's result."""
        starts, ends = (
            self.array((operation, side), size, np.int64) for side in ("starts", "ends")
        )
        return starts, ends

    def keep(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        if key not in self._kept:
            self._kept[key] = make()
        kept: Kept = self._kept[key]
        return kept


class Operation:
    """One step of a pipeline. Its result may live in the buffers, until it runs again."""

    #: False if the library has to look at all of the text for this operation.
    compiled = True
    #: True if the operation turns each piece into one piece, wherever in the text it stands.
    respells = False
    #: True if the operation has to know where the segments start.
    positional = False
    #: True if the operation changes only the start or the end of a text, such as by a prefix.
    at_edges = False

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        raise NotImplementedError

    def keeps_apart(self, data: Bytes) -> bool:
        """True if, in this text, pieces that differ will still differ, and none will vanish."""
        return False


def nonempty_pieces(bounds: Ints) -> tuple[Ints, Ints]:
    starts, ends = bounds[:-1], bounds[1:]
    kept = starts < ends
    return (starts, ends) if kept.all() else (starts[kept], ends[kept])


#: A memo that has grown past this many bytes starts again; common texts soon come back.
_MEMO_BYTES = 24 << 20


class Memo:
    """`ask` answers each segment of a batch with some bytes. For one thread."""

    def __init__(self, ask: Callable[[Batch], Batch]) -> None:
        self._ask = ask
        self._table, self._answers = PieceTable(), Batch.of([])

    def look_up(self, text: CutText) -> tuple[Batch, Ints]:
        """All answers so far, and for each piece which of them is its own."""
        if self._table.nbytes + self._answers.data.nbytes > _MEMO_BYTES:
            self._table, self._answers = PieceTable(), Batch.of([])
        known = len(self._answers)
        numbers = self._table.number(text)
        if len(self._table) > known:
            old, new = self._answers, self._ask(Batch(*self._table.pieces(known)))
            offsets = np.concatenate([old.offsets, new.offsets[1:] + old.offsets[-1]])
            self._answers = Batch(np.concatenate([old.data, new.data]), offsets)
        return self._answers, numbers
