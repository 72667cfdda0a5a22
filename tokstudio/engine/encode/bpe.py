"""BPE: spell a piece in characters, then apply the best merge until none is left."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Bytes, Flags, Ids, Ints, char_end, utf8
from tokstudio.engine.encode.merging import merge, rank_table
from tokstudio.engine.encode.trie import (
    MISSING,
    ROOT,
    TOKEN,
    Trie,
    fallback_ids,
    node_of,
    spell_bytes,
    token_id,
    token_trie,
    unknown_id,
    walk,
)
from tokstudio.engine.split.text import PADDING, Buffers, CutText, Operation
from tokstudio.engine.table import first_words, mix
from tokstudio.jit import inlined, lean_kernel
from tokstudio.tokenizer.spelling import BYTE_CHARS, BYTE_TOKENS, from_byte_chars
from tokstudio.tokenizer.vocabulary import Vocabulary

#: The unknown id of a model that names no unknown token: such characters vanish.
_DROPPED = -2


class _Letters(NamedTuple):
    trie: Trie
    fallback: Ids
    prefix: Bytes
    suffix: Bytes
    prefix_node: int
    unknown: int
    fuse_unknown: bool
    whole_first: bool


class BpeModel:
    def __init__(self, vocabulary: Vocabulary) -> None:
        vocab, (prefix, suffix) = vocabulary.ids, vocabulary.markers
        whole_first = vocabulary.whole_first
        longest = len(prefix) + 1 + len(suffix)
        trie = token_trie(
            vocab if whole_first else {t: i for t, i in vocab.items() if len(t) <= longest}
        )
        self._letters = _Letters(
            trie,
            fallback_ids(vocabulary),
            utf8(prefix),
            utf8(suffix),
            node_of(trie, utf8(prefix)),
            _DROPPED if vocabulary.unknown is None else unknown_id(vocabulary),
            vocabulary.fuses_unknown,
            whole_first,
        )
        self._byte_ids = np.array([vocab.get(char, MISSING) for char in BYTE_CHARS], np.int32)
        #: True if raw bytes need no spelling, since each is one token wherever it stands.
        self.takes_bytes = not (prefix or suffix or whole_first or MISSING in self._byte_ids)
        self._ranks, self._merged = rank_table(vocabulary.merge_ids), vocabulary.merge_ids[2]

    def encode(self, text: Bytes, offsets: Ints) -> tuple[Ids, Ints]:
        # Byte fallback spells the prefix and the suffix too.
        letters = self._letters
        room = len(text) * (1 + len(letters.prefix)) + len(offsets) * len(letters.suffix)
        ids, bounds = np.empty(room, np.int32), np.zeros_like(offsets)
        _spell_pieces(letters, text, offsets, ids, bounds)
        merge(self._ranks, self._merged, ids, bounds)
        return ids, bounds

    def encode_bytes(self, data: Bytes, offsets: Ints) -> tuple[Ids, Ints]:
        ids, bounds = self._byte_ids.take(data), offsets.copy()
        merge(self._ranks, self._merged, ids, bounds)
        return ids[: bounds[-1]].copy(), bounds


@lean_kernel
def _spell_pieces(how: _Letters, text: Bytes, offsets: Ints, ids: Ids, bounds: Ints) -> None:
    trie, fallback, prefix, suffix, prefix_node, unknown, fuse_unknown, whole_first = how
    count = 0
    for piece in range(len(offsets) - 1):
        first, last = offsets[piece], offsets[piece + 1]
        start = first
        whole = token_id(trie, text, first, last) if whole_first else MISSING
        if whole != MISSING:
            ids[count] = whole
            count += 1
            start = last
        # As in the library, an unknown token waits for the next known character, so that byte
        # tokens can overtake it.
        waiting = False
        while start < last:
            end = char_end(text, start)
            prefixed = len(prefix) if start > first else 0
            suffixed = len(suffix) if end == last else 0
            node = walk(trie, prefix_node if prefixed else ROOT, text, start, end)
            known = trie[walk(trie, node, suffix, 0, suffixed), TOKEN]
            if known != MISSING:
                ids[count] = unknown
                count += waiting
                ids[count] = known
                count += 1
                waiting = False
            else:
                spelled = spell_bytes(fallback, prefix, 0, prefixed, ids, count)
                spelled = spell_bytes(fallback, text, start, end, ids, spelled)
                spelled = spell_bytes(fallback, suffix, 0, suffixed, ids, spelled)
                if spelled != MISSING:
                    count = spelled
                elif unknown != _DROPPED:
                    ids[count] = unknown
                    count += waiting and not fuse_unknown
                    waiting = True
            start = end
        if waiting:
            ids[count] = unknown
            count += 1
        bounds[piece + 1] = count


#: Pairs of characters are kept by their hash. Two that share one only cost a cut.
_HASH_BITS = 20
_BYTE_TOKEN = re.compile(r"<0x[0-9A-F]{2}>")
_U = np.uint64


def can_break(vocabulary: Vocabulary, raw: bool) -> bool:
    """Each character must be spelled alike wherever it stands. `raw` pieces are bytes."""
    if not vocabulary.is_bpe or any(vocabulary.markers) or vocabulary.whole_first:
        return False
    if raw:
        return all(char in vocabulary.ids for char in BYTE_CHARS)
    # No merge may hold a fallback byte, which stands for characters that no token shows.
    with_bytes = set(filter(_BYTE_TOKEN.search, vocabulary.tokens))
    return vocabulary.byte_fallback and with_bytes == set(BYTE_TOKENS)


class Breaks(Operation):
    """Cuts long pieces between characters that no token joins, so that parts can be looked up.

    Llama 2 and its kin have no pre-tokenizer, so a whole document is one piece that never recurs.
    A superword tokenizer's pieces run on over many lines.
    """

    def __init__(self, vocabulary: Vocabulary, raw: bool) -> None:
        self._tokens, self._raw = vocabulary.tokens, raw

    @cached_property
    def _joined(self) -> Flags:
        """Made on first use, since most pipelines give no long pieces."""
        spell = from_byte_chars if self._raw else str.encode
        tokens = Batch.of_bytes(list(map(spell, self._tokens)))
        joined = np.zeros(1 << _HASH_BITS, np.bool_)
        _note_pairs(np.pad(tokens.data, (0, PADDING)), tokens.offsets, self._raw, joined)
        return joined

    def __call__(self, text: CutText, buffers: Buffers) -> CutText:
        starts, ends = buffers.bounds(self, text.size + 1)
        count = _cut(self._joined, self._raw, text.data, text.starts, text.ends, starts, ends)
        return text.with_pieces(starts[:count], ends[:count])


@inlined
def _pair_at(data: Bytes, first: int, second: int, raw: bool) -> np.uint64:
    if raw:  # Tokens may hold parts of characters, so the two bytes that meet decide.
        return _U(data[second - 1]) << _U(8) | _U(data[second])
    pair, _ = first_words(data, first, char_end(data, second) - first)
    return mix(pair, _U(0)) >> _U(64 - _HASH_BITS)


@lean_kernel
def _note_pairs(data: Bytes, offsets: Ints, raw: bool, joined: Flags) -> None:
    for token in range(len(offsets) - 1):
        first, second = (
            offsets[token],
            offsets[token] + 1 if raw else char_end(data, offsets[token]),
        )
        while second < offsets[token + 1]:
            joined[_pair_at(data, first, second, raw)] = True
            first, second = second, second + 1 if raw else char_end(data, second)


@lean_kernel
def _cut(
    joined: Flags, raw: bool, data: Bytes, starts: Ints, ends: Ints, cuts: Ints, new_ends: Ints
) -> int:
    count = _U(0)
    for piece in range(len(starts)):
        first, second = starts[piece], char_end(data, starts[piece])
        cuts[count] = first
        while second < ends[piece]:
            new_ends[count] = cuts[count + _U(1)] = second
            count += _U(not joined[_pair_at(data, first, second, raw)])
            first, second = second, char_end(data, second)
        new_ends[count] = ends[piece]
        count += _U(1)
    return int(np.int64(count))
