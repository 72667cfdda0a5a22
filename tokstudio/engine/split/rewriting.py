"""Operations that change the text: each finds some stretches and splices in their replacements."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Bytes, Ints, offsets_of
from tokstudio.engine.split.patterns import literal
from tokstudio.engine.split.scanner import Scanner
from tokstudio.engine.split.text import (
    PADDING,
    SEGMENT,
    Buffers,
    CutText,
    Memo,
    Operation,
    nonempty_pieces,
)
from tokstudio.jit import inlined, lean_kernel, load_word, store_word
from tokstudio.tokenizer.backend import Backend, require_small_stretch


class Substitute(Operation):
    """Puts a fixed text in the place of every piece that `find` gives."""

    def __init__(self, find: Operation, content: str) -> None:
        self._find, self._content = find, Batch.of([content])
        self.compiled, self.positional = find.compiled, find.positional
        self.respells = not find.positional

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        edits = self._find(text, buffers)
        choices = np.zeros(len(edits.starts), np.int64)
        return _spliced(self, text, edits, self._content, choices, buffers)


class MarkSpaces(Substitute):
    def __init__(self, marker: str) -> None:
        super().__init__(Scanner.matches(literal(" ")), marker)
        self._marker = re.compile(re.escape(marker.encode()))

    def keeps_apart(self, data: Bytes) -> bool:
        return not self._marker.search(data.data)


class Respell(Operation):
    """Calls `respell` once for each distinct piece that `find` gives, or else each whole piece."""

    respells = True

    def __init__(self, respell: Callable[[str], bytes], find: Operation | None) -> None:
        self._respell, self._find = respell, find
        self.compiled = find is not None

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        edits = self._find(text, buffers) if self._find else text
        memo = buffers.keep((self, "memo"), lambda: Memo(self._ask))
        return _spliced(self, text, edits, *memo.look_up(edits), buffers)

    def _ask(self, texts: Batch) -> Batch:
        require_small_stretch(np.diff(texts.offsets).max(initial=0))
        answers = list(map(self._respell, texts.texts()))
        data = np.frombuffer(b"".join(answers), np.uint8)
        return Batch(data, offsets_of(list(map(len, answers))))


def _spliced(
    operation: Operation,
    text: CutText,
    edits: CutText,
    contents: Batch,
    choices: Ints,
    buffers: Buffers,
) -> CutText:
    """The text with edit `i`, which lies inside a piece, replaced by content `choices[i]`."""
    if not len(choices):
        return text
    pool = buffers.array("contents", len(contents.data) + PADDING, np.uint8)
    pool[: len(contents.data)] = contents.data
    firsts, lasts = contents.offsets[choices], contents.offsets[choices + 1]
    room = text.size + int(lasts.sum() - firsts.sum()) + PADDING
    data = buffers.array((operation, "data"), room, np.uint8)
    bounds = buffers.array((operation, "bounds"), len(text.starts) + 1, np.int64)
    bounds = bounds[: len(text.starts) + 1]
    changes = (edits.starts, edits.ends, firsts, lasts)
    _splice(text.data, text.starts, text.ends, changes, pool, data, bounds)
    anchors = bounds[np.searchsorted(text.starts, text.anchors)]
    return CutText(data, *nonempty_pieces(bounds), anchors, text.labels, text.source)


@lean_kernel
def _splice(
    data: Bytes,
    starts: Ints,
    ends: Ints,
    changes: tuple[Ints, Ints, Ints, Ints],
    pool: Bytes,
    result: Bytes,
    bounds: Ints,
) -> None:
    edit_starts, edit_ends, firsts, lasts = changes
    size = edit = bounds[0] = 0
    for piece in range(len(starts)):
        at, end = starts[piece], ends[piece]
        while edit < len(edit_starts) and edit_starts[edit] < end:
            size = _append(data, at, edit_starts[edit], result, size)
            size = _append(pool, firsts[edit], lasts[edit], result, size)
            at = edit_ends[edit]
            edit += 1
        size = bounds[piece + 1] = _append(data, at, end, result, size)


@inlined
def _append(source: Bytes, start: int, end: int, target: Bytes, size: int) -> int:
    """Copies in steps of 16 bytes, and so up to 16 bytes too many."""
    done = 0
    while True:
        store_word(target, size + done, load_word(source, start + done))
        store_word(target, size + done + 8, load_word(source, start + done + 8))
        done += 16
        if done >= end - start:
            return size + end - start


class Beginnings(Operation):
    """Gives an empty piece at the start of each piece that starts with none of `unless`."""

    def __init__(self, unless: str = "") -> None:
        self._unless = [char.encode() for char in unless]

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        starts = self._candidates(text)
        for char in self._unless:
            differs = [text.data[starts + at] != byte for at, byte in enumerate(char)]
            starts = starts[np.any(differs, axis=0)]
        return text.with_pieces(starts, starts)

    def _candidates(self, text: CutText) -> Ints:
        return text.starts


class FirstBeginnings(Beginnings):
    """The same, for the pieces that the library traces back to a segment's first character.

    That depends on how each normalizer keeps its offsets. So unless the operations so far leave a
    segment's start in place, `earlier` must be a tokenizer that does what they do.
    """

    positional = True

    def __init__(self, unless: str, earlier: Backend | None) -> None:
        super().__init__(unless)
        self._earlier = earlier
        self.compiled = earlier is None

    def _candidates(self, text: CutText) -> Ints:
        if self._earlier is None:
            # A segment's own anchor is the last at its place, unless an added token opens it.
            last = np.append(text.anchors[1:] != text.anchors[:-1], True)
            places = text.anchors[last & (text.labels == SEGMENT)]
            return np.intersect1d(text.starts, places, assume_unique=True)
        is_piece, segments = text.order()
        leading = np.zeros(segments[-1], np.bool_)
        for first, encoding in zip(
            segments, self._earlier.encode_batch(text.source.texts()), strict=False
        ):
            for index in range(len(encoding)):
                if (offsets := encoding.token_to_chars(index)) and offsets[0]:
                    break
                leading[first + index] = True
        return text.starts[leading[is_piece]]
