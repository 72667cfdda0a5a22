"""Applies BPE's merges to pieces that are spelled in characters: lowest rank first, then leftmost.

A merge puts the new id in the left token's place, and `_GONE` less its rank in the right one's.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.arrays import Ids, Ints, Words
from tokstudio.jit import inlined, lean_kernel, least, prefetch, trailing_zeros

Keys = NDArray[np.uint32]

_U = np.uint64
_GONE = -3
#: A short piece has at most this many characters, and this many such pieces are merged in step.
_WIDTH, _GROUP = 64, 64
_SHORT_SHIFT, _LONG_SHIFT = _U(6), _U(32)
_NO_KEY = 0xFFFFFFFF


def merge(ranks: Ranks, merged: Ids, ids: Ids, bounds: Ints) -> None:
    """In place. `merged` holds the id that each rank makes."""
    _merge_leaving_gaps(ranks, merged, ids, bounds)
    _close_gaps(ids, bounds)


def last_merges(ranks: Ranks, merged: Ids, ids: Ids, bounds: Ints, tokens: Ids) -> Ids:
    """The rank of the merge that completes each piece which does become its one of `tokens`."""
    _merge_leaving_gaps(ranks, merged, ids, bounds)
    gaps = ids <= _GONE
    applied: Ids = _GONE - ids[gaps]
    return applied.compress(merged[applied] == np.repeat(tokens, np.diff(bounds))[gaps])


def _merge_leaving_gaps(ranks: Ranks, merged: Ids, ids: Ids, bounds: Ints) -> None:
    sizes = np.diff(bounds)
    short = np.flatnonzero((sizes > 1) & (sizes <= _WIDTH))
    keys, lefts = np.empty((2, _GROUP * _WIDTH), np.uint32)
    state, pairs = np.empty((4, 2 * _GROUP), np.uint64), np.empty(2 * _GROUP, np.int64)
    _merge_short(ranks, merged, ids, bounds[short], sizes[short], keys, lefts, pairs, tuple(state))
    long = np.flatnonzero(sizes > _WIDTH)
    longest = int(sizes.max(initial=0))
    links, tree = np.empty((longest, 2), np.int32), np.empty(2 * longest, np.uint64)
    _merge_long(ranks, merged, ids, bounds[long], sizes[long], links, tree)


@inlined
def _pair(ids: Ids, left: np.uint64, right: np.uint64) -> int:
    return np.int64(ids[left]) << 32 | ids[right]  # type: ignore[no-any-return]


@inlined
def _key(ranks: Ranks, pair: int, position: np.uint64, shift: np.uint64) -> np.uint64:
    """The rank above the position, or all ones: a pair that never merges has the rank -1."""
    rank = ranks[slot_of(ranks, pair), 1]
    return _U(rank) << shift | _U(rank >> 63) | position


@lean_kernel
def _merge_short(
    ranks: Ranks,
    merged: Ids,
    ids: Ids,
    starts: Ints,
    sizes: Ints,
    keys: Keys,
    lefts: Keys,
    pairs: Ints,
    state: tuple[Words, ...],
) -> None:
    """Each merge has to wait for two look-ups, so a group of pieces take one merge each in turn.

    A piece has `_WIDTH` cells of `keys` and of `lefts`, which holds each token's left neighbour,
    and a word of `alive` with a bit for each token that is left.
    """
    active, alive, bests, cells = state
    for group in range(0, len(starts), _GROUP):
        count = _U(min(_GROUP, len(starts) - group))
        for cell in range(count * _U(_WIDTH)):
            keys[cell] = _NO_KEY
        for member in range(count):
            start, size = _U(starts[_U(group) + member]), _U(sizes[_U(group) + member])
            active[member], alive[member] = member, ~_U(0) >> (_U(64) - size)
            for at in range(size - _U(1)):
                pair = _pair(ids, start + at, start + at + _U(1))
                keys[member * _U(_WIDTH) + at] = _key(ranks, pair, _U(at), _SHORT_SHIFT)
                lefts[member * _U(_WIDTH) + at + _U(1)] = at

        while count:
            waiting, count, changed = count, _U(0), _U(0)
            for index in range(waiting):
                member = active[index]
                best = least(keys, member * _U(_WIDTH))
                active[count], bests[count] = member, best
                count += _U(best != _NO_KEY)
            for index in range(count):
                member, at = active[index], bests[index] % _U(_WIDTH)
                start, row = _U(starts[_U(group) + member]), member * _U(_WIDTH)
                later = alive[member] & (~_U(1) << at)
                gone, rest = trailing_zeros(later), later & (later - _U(1))
                alive[member] ^= _U(1) << gone
                rank = bests[index] // _U(_WIDTH)
                ids[start + at], ids[start + gone] = merged[rank], _GONE - np.int64(rank)
                keys[row + at] = keys[row + gone] = _NO_KEY
                # At an end of the piece, a pair is made up and then not counted.
                before = _U(lefts[row + at]) if at else at
                after = trailing_zeros(rest) if rest else gone
                lefts[row + after] = at
                cells[changed], pairs[changed] = (
                    row + before,
                    _pair(ids, start + before, start + at),
                )
                prefetch(ranks, 2 * home_slot(ranks, pairs[changed]))
                changed += _U(at > 0)
                cells[changed], pairs[changed] = row + at, _pair(ids, start + at, start + after)
                prefetch(ranks, 2 * home_slot(ranks, pairs[changed]))
                changed += _U(rest > 0)
            for index in range(changed):
                position = cells[index] % _U(_WIDTH)
                keys[cells[index]] = _key(ranks, pairs[index], position, _SHORT_SHIFT)


@inlined
def _set_leaf(tree: Words, node: np.uint64, key: np.uint64) -> None:
    tree[node] = key
    while node > 1:
        key = min(key, tree[node ^ _U(1)])
        node >>= _U(1)
        tree[node] = key


@lean_kernel
def _merge_long(
    ranks: Ranks, merged: Ids, ids: Ids, starts: Ints, sizes: Ints, links: Ids, tree: Words
) -> None:
    """`tree` is a tournament over a piece's positions whose root is the next merge, so a piece
    of n characters takes n log n steps. `links` holds each token's neighbours.
    """
    for piece in range(len(starts)):
        word, size = ids[starts[piece] :], _U(sizes[piece])
        for at in range(size):
            links[at, 0], links[at, 1] = at - _U(1), at + _U(1)
            tree[size + at] = ~_U(0)
        for at in range(size - _U(1)):
            tree[size + at] = _key(ranks, _pair(word, _U(at), at + _U(1)), _U(at), _LONG_SHIFT)
        for node in range(sizes[piece] - 1, 0, -1):
            tree[node] = min(tree[2 * node], tree[2 * node + 1])

        while tree[1] != ~_U(0):
            at = tree[1] & _U(0xFFFFFFFF)
            before, gone = _U(links[at, 0]), _U(links[at, 1])
            after, key = _U(links[gone, 1]), ~_U(0)
            rank = tree[1] >> _U(32)
            word[at], word[gone], links[at, 1] = merged[rank], _GONE - np.int64(rank), after
            if after < size:
                links[after, 0] = at
                key = _key(ranks, _pair(word, at, after), at, _LONG_SHIFT)
            if at:
                _set_leaf(
                    tree, size + before, _key(ranks, _pair(word, before, at), before, _LONG_SHIFT)
                )
            _set_leaf(tree, size + gone, ~_U(0))
            _set_leaf(tree, size + at, key)


@lean_kernel
def _close_gaps(ids: Ids, bounds: Ints) -> None:
    count = start = _U(0)
    for piece in range(1, len(bounds)):
        for at in range(start, _U(bounds[piece])):
            token = ids[count] = ids[at]
            count += _U(token > _GONE)
        start, bounds[piece] = _U(bounds[piece]), count


#: Rows of (`left << 32 | right`, rank), open-addressed. An empty row is -1 twice.
Ranks = NDArray[np.int64]

_EMPTY = -1


def rank_table(merge_ids: Ids) -> Ranks:
    """A pair that is listed twice gets its last rank, as in the library."""
    pairs = merge_ids[0].astype(np.int64) << 32 | merge_ids[1]
    ranks = np.full((4 << len(pairs).bit_length(), 2), _EMPTY, np.int64)
    _insert(ranks, pairs)
    return ranks


@inlined
def home_slot(ranks: Ranks, pair: int) -> int:
    return (pair * 0x2545F4914F6CDD1D >> 32) & (len(ranks) - 1)


@inlined
def slot_of(ranks: Ranks, pair: int) -> int:
    """The row that holds `pair`, or the empty one where it would go."""
    slot = home_slot(ranks, pair)
    # One test for both ways to stop, since which it will be cannot be predicted.
    while min(np.uint64(ranks[slot, 0] ^ pair), np.uint64(ranks[slot, 0] ^ _EMPTY)):
        slot = (slot + 1) & (len(ranks) - 1)
    return slot


@lean_kernel
def _insert(ranks: Ranks, pairs: Ints) -> None:
    for rank, pair in enumerate(pairs):
        slot = slot_of(ranks, pair)
        ranks[slot, 0], ranks[slot, 1] = pair, rank
