"""The cuts that are no pattern's matches, and the cuts that are left to the library."""

from __future__ import annotations

import itertools

import numpy as np
from tokenizers import pre_tokenizers

from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Bytes, Ints, gather, offsets_of
from tokstudio.engine.split.alphabet import Alphabet, Symbols
from tokstudio.engine.split.patterns import Inexpressible
from tokstudio.engine.split.text import Buffers, CutText, Memo, Operation
from tokstudio.jit import lean_kernel
from tokstudio.tokenizer.backend import Backend

_ANY_SCRIPT = 1


class FixedLength(Operation):
    def __init__(self, length: int) -> None:
        self._length = length

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        starts, ends = buffers.bounds(self, text.size)
        count = _cut_every(self._length, text.data, text.starts, text.ends, starts, ends)
        return text.with_pieces(starts[:count], ends[:count])


class OnlyLong(Operation):
    """Runs a cut that drops nothing, on the pieces of at least `length` characters alone."""

    def __init__(self, cut: Operation, length: int) -> None:
        self._cut, self._length = cut, length

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        starts, ends = text.starts, text.ends
        long = buffers.array((self, "long"), len(starts), np.int64)
        long = long[: _list_long(self._length, text.data, starts, ends, long)]
        if not len(long):
            return text
        parts = self._cut(text.with_pieces(starts[long], ends[long]), buffers)
        if len(parts.starts) == len(long):
            return text
        cuts = np.setdiff1d(parts.starts, starts[long], assume_unique=True)
        places = np.searchsorted(starts, cuts)
        return text.with_pieces(np.insert(starts, places, cuts), np.insert(ends, places - 1, cuts))


class UnicodeScripts(Operation):
    """Numbers the scripts by asking the library which characters it keeps together."""

    def __init__(self) -> None:
        self._cut = pre_tokenizers.UnicodeScripts().pre_tokenize_str
        self._examples: list[str] = []
        self._alphabet = Alphabet(self._describe, _ANY_SCRIPT)

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        starts, ends = buffers.bounds(self, text.size)
        scripts = self._alphabet.symbols(text, buffers)
        count = _cut_at_scripts(scripts, text.starts, text.ends, starts, ends)
        return text.with_pieces(starts[:count], ends[:count])

    def _describe(self, chars: str) -> list[int]:
        script_of: dict[str, int] = {}
        for run, _ in self._cut(chars):
            script = self._script(run[0])
            # A character that goes with any script gives no piece when it stands alone.
            script_of |= {char: script for char in run if self._cut(char)}
        return [script_of.get(char, _ANY_SCRIPT) for char in chars]

    def _script(self, char: str) -> int:
        same = (example for example in self._examples if len(self._cut(example + char)) == 1)
        if (example := next(same, char)) not in self._examples:
            self._examples.append(example)
        return _ANY_SCRIPT + 1 + self._examples.index(example)


class LibraryCut(Operation):
    """Has `tokenizer` cut each distinct piece. Its batch call runs on all cores."""

    compiled = False

    def __init__(self, tokenizer: Backend) -> None:
        self._tokenizer = tokenizer

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        answers, numbers = buffers.keep((self, "memo"), lambda: Memo(self._ask)).look_up(text)
        firsts = answers.offsets[numbers] // 4
        sizes = answers.offsets[numbers + 1] // 4 - firsts
        found = gather(answers.data.view(np.int32), firsts, sizes)
        bases = np.repeat(text.starts, sizes // 2)
        return text.with_pieces(bases + found[0::2], bases + found[1::2])

    def _ask(self, texts: Batch) -> Batch:
        """For each text the start and end of every piece, in bytes, as 32-bit numbers."""
        encodings = self._tokenizer.encode_batch(texts.texts())
        counts = np.fromiter(map(len, encodings), np.int64)
        flat = itertools.chain.from_iterable
        in_chars = np.fromiter(flat(flat(each.offsets for each in encodings)), np.int64)
        char_starts = np.append(np.flatnonzero(texts.data & 0xC0 != 0x80), len(texts.data))
        first_chars = np.repeat(np.searchsorted(char_starts, texts.offsets[:-1]), 2 * counts)
        in_bytes = char_starts[first_chars + in_chars] - char_starts[first_chars]
        return Batch(in_bytes.astype(np.int32).view(np.uint8), offsets_of(8 * counts))


class WithFallback(Operation):
    """An operation, and a slower one that takes over for good if some text is too much for it."""

    def __init__(self, operation: Operation, fallback: Operation) -> None:
        self._operation, self._fallback = operation, fallback
        self.respells = operation.respells

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        try:
            return self._operation(text, buffers)
        except Inexpressible:
            self._operation = self._fallback
            return self._fallback(text, buffers)
        finally:
            self.compiled = self._operation.compiled


@lean_kernel
def _list_long(length: int, data: Bytes, starts: Ints, ends: Ints, long: Ints) -> int:
    count = 0
    for piece in range(len(starts)):
        if ends[piece] - starts[piece] >= length:
            chars = 0
            for at in range(starts[piece], ends[piece]):
                chars += data[at] & 0xC0 != 0x80
            long[count] = piece
            count += chars >= length
    return count


@lean_kernel
def _cut_every(
    length: int, data: Bytes, starts: Ints, ends: Ints, cuts: Ints, new_ends: Ints
) -> int:
    count = 0
    for piece in range(len(starts)):
        at = starts[piece]
        while at < ends[piece]:
            cuts[count], left = at, length
            while at < ends[piece] and (left or data[at] & 0xC0 == 0x80):
                left -= data[at] & 0xC0 != 0x80
                at += 1
            new_ends[count] = at
            count += 1
    return count


@lean_kernel
def _cut_at_scripts(scripts: Symbols, starts: Ints, ends: Ints, cuts: Ints, new_ends: Ints) -> int:
    """As in the library, whatever comes before a piece's first script is dropped."""
    count = 0
    for piece in range(len(starts)):
        current = _ANY_SCRIPT
        for at in range(starts[piece], ends[piece]):
            if scripts[at] != current and scripts[at] != _ANY_SCRIPT:
                if current != _ANY_SCRIPT:
                    new_ends[count - 1] = at
                cuts[count], new_ends[count] = at, ends[piece]
                count, current = count + 1, scripts[at]
    return count
