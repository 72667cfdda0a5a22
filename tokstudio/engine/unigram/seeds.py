"""The candidates that training starts from: the commonest substrings.

Every position of the text is sorted by what follows it, one symbol deeper in each pass. The
positions that share a substring then form a group, and only common groups are sorted further.
"""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tokstudio.engine.arrays import Flags, Ints, blocks, offsets_of
from tokstudio.engine.unigram.lattice import LENGTH, NONE, SHORTER, Lattice
from tokstudio.engine.unigram.symbols import END, TASK_SIZE, SymbolText
from tokstudio.jit import lean_kernel, prefetch
from tokstudio.progress import Progress

STAGE = "Finding candidates"

#: A table with a row for each group. Its entries are those from START up to STOP. HASH comes
#: from the substring alone, to break ties. BEFORE is the symbol that always precedes it, or END.
Groups = NDArray[np.int64]
_START, _STOP, _LENGTH, _WEIGHT, _PARENT, _HASH, _BEFORE = range(7)
_COLUMNS = 7
_HASH_FACTOR = 0x5851F42D4C957F2D

#: An entry holds a position in its low half and the position's weight above it.
_POSITION = (1 << 32) - 1
_HEAVIEST = (1 << 31) - 1
_AHEAD = 24


def seed(
    text: SymbolText,
    wanted: int,
    longest: int,
    barred: Iterable[str],
    pool: Executor,
    progress: Progress,
) -> Lattice:
    """Every character, and at most `wanted` longer substrings that occur at least twice."""
    entries = np.repeat(np.minimum(text.weights, _HEAVIEST) << 32, np.diff(text.bounds))
    entries |= np.arange(len(entries), dtype=np.int32)
    barred_hashes = _hashes(text, [token for token in barred if len(token) <= longest])
    groups = np.zeros((1, _COLUMNS), np.int64)
    groups[0, _STOP] = len(entries)
    best, least = groups[:0], 2
    for length in range(longest + 1):
        children = [groups[:0]]
        if length < longest:
            sizes = offsets_of(groups[:, _STOP] - groups[:, _START])
            split = partial(_split_some, text, entries, groups, sizes, least)
            for found in pool.map(split, blocks(sizes, TASK_SIZE)):
                progress.report(STAGE, length, longest)
                children.append(found)
        longer = np.concatenate(children)
        if length > 1:
            useful = _stand_alone(groups, longer) | (length == longest)
            useful &= ~np.isin(groups[:, _HASH], barred_hashes)
            best = np.concatenate([best, groups[useful]])
        if len(best) > wanted:
            best = _commonest(best, wanted)
            # No substring is commoner than its start, so rarer groups need no more sorting.
            least = int(best[:, _WEIGHT].min())
        groups = longer[longer[:, _WEIGHT] >= least]
    return _lattice(text, entries, best, progress)


def _hashes(text: SymbolText, tokens: list[str]) -> Ints:
    hashes = []
    for token in tokens:
        value = 0
        for char in token:
            value = (value + text.alphabet.find(char) + 1) * _HASH_FACTOR % 2**64
        hashes.append(value)
    return np.array(hashes, np.uint64).view(np.int64)


def _stand_alone(groups: Groups, children: Groups) -> Flags:
    """False for a substring that only ever occurs inside one longer one, like "ecaus"."""
    alone: Flags = groups[:, _BEFORE] == END
    parents = children[:, _PARENT]
    alone[parents[children[:, _WEIGHT] == groups[parents, _WEIGHT]]] = False
    return alone


def _commonest(groups: Groups, count: int) -> Groups:
    weights = groups[:, _WEIGHT]
    least = np.partition(weights, -count)[-count]
    kept, tied = weights > least, np.flatnonzero(weights == least)
    kept[tied[np.argsort(groups[tied, _HASH])[: count - kept.sum()]]] = True
    commonest: Groups = groups[kept]
    return commonest


def _split_some(
    text: SymbolText,
    entries: Ints,
    groups: Groups,
    sizes: Ints,
    least: int,
    task: tuple[int, int],
) -> Groups:
    first, last = task
    kinds, largest = len(text.alphabet) + 1, np.diff(sizes[first : last + 1]).max()
    children = np.empty((min(sizes[last] - sizes[first], kinds * (last - first)), _COLUMNS), "i8")
    scratch = np.zeros((kinds, 4), np.int64), np.empty(largest, "i8"), np.empty(largest, "i4")
    found = _split(text.symbols, entries, groups, first, last, least, children, *scratch)
    return children[:found].copy()


@lean_kernel
def _split(
    symbols: NDArray[np.int32],
    entries: Ints,
    groups: Groups,
    first: int,
    last: int,
    least: int,
    children: Groups,
    tally: Ints,
    held: Ints,
    following: NDArray[np.int32],
) -> int:
    """Sort each group by its next symbol. Returns how many common children were written."""
    size, weight, before, seen = 0, 1, 2, 3  # The columns of `tally`, which has a row a symbol.
    found = 0
    for group in range(first, last):
        start, stop, depth = groups[group, _START], groups[group, _STOP], groups[group, _LENGTH]
        # The text is read all over, so what the coming groups start with is asked for early.
        prefetch(entries, groups[min(group + 4, last - 1), _START])
        coming = groups[min(group + 2, last - 1)]
        for at in range(coming[_START], min(coming[_STOP], coming[_START] + _AHEAD)):
            prefetch(symbols, (entries[at] & _POSITION) + depth)
        kinds = 0
        for at in range(start, stop):
            if at + _AHEAD < stop:
                prefetch(symbols, (entries[at + _AHEAD] & _POSITION) + depth)
            position = entries[at] & _POSITION
            symbol, previous = np.uint32(symbols[position + depth]), symbols[position - 1]
            held[at - start], following[at - start] = entries[at], symbol
            if tally[symbol, size] == 0:
                tally[kinds, seen], tally[symbol, before] = symbol, previous
                kinds += 1
            tally[symbol, size] += 1
            tally[symbol, weight] += entries[at] >> 32
            tally[symbol, before] *= tally[symbol, before] == previous
        at = start
        for kind in range(kinds):
            symbol = tally[kind, seen]
            end = at + tally[symbol, size]
            if symbol != END and tally[symbol, weight] >= least:
                children[found, _START], children[found, _STOP] = at, end
                children[found, _WEIGHT], children[found, _PARENT] = tally[symbol, weight], group
                children[found, _HASH] = (groups[group, _HASH] + symbol) * _HASH_FACTOR
                children[found, _LENGTH], children[found, _BEFORE] = (
                    depth + 1,
                    tally[symbol, before],
                )
                found += 1
            tally[symbol, size], at = at, end
        if kinds > 1:
            for at in range(stop - start):
                entries[tally[following[at], size]] = held[at]
                tally[following[at], size] += 1
        for kind in range(kinds):
            tally[tally[kind, seen], size] = tally[tally[kind, seen], weight] = 0
    return found


def _lattice(text: SymbolText, entries: Ints, groups: Groups, progress: Progress) -> Lattice:
    letters = len(text.alphabet)
    links = np.empty((letters + len(groups), 2), np.int32)
    links[:letters, SHORTER], links[:letters, LENGTH] = NONE, 1
    links[letters:, LENGTH] = groups[:, _LENGTH]
    longest = text.symbols - 1
    for first in range(0, len(entries), 8 * TASK_SIZE):
        progress.check()
        part = entries[first : first + 8 * TASK_SIZE]
        _link(part, first, groups, links, longest, np.empty(len(part), np.int32))
    return Lattice(
        text,
        longest,
        links,
        starts=np.concatenate([np.zeros(letters, "i8"), entries[groups[:, _START]] & _POSITION]),
        hashes=np.concatenate([np.arange(letters), groups[:, _HASH]]),
        uses=np.concatenate([text.frequencies, groups[:, _WEIGHT]]),
    )


@lean_kernel
def _link(
    part: Ints,
    first: int,
    groups: Groups,
    links: NDArray[np.int32],
    longest: NDArray[np.int32],
    marks: NDArray[np.int32],
) -> None:
    """Note the longest candidate at each position of `part`, the entries from `first` on.

    Groups come shortest first and lie inside their prefixes' groups, so each overwrites those.
    """
    letters = len(links) - len(groups)
    for at in range(len(part)):
        marks[at] = longest[part[at] & _POSITION]
    for group in range(len(groups)):
        start, stop = groups[group, _START] - first, groups[group, _STOP] - first
        if 0 <= start < len(part):
            links[letters + group, SHORTER] = marks[start]
        for at in range(max(start, 0), min(stop, len(part))):
            marks[at] = letters + group
    for at in range(len(part)):
        longest[part[at] & _POSITION] = marks[at]
