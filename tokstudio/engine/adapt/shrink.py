"""Dropping a tokenizer's least useful tokens."""

from __future__ import annotations

import heapq
from collections.abc import Collection

import numpy as np

from tokstudio.corpus.batch import Batch
from tokstudio.engine.adapt.editor import Editor
from tokstudio.engine.arrays import Flags, Ids, Ints, runs_of
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.merging import last_merges, rank_table
from tokstudio.engine.encode.pieces import PieceEncoder
from tokstudio.engine.encode.trie import MISSING
from tokstudio.engine.messages import require_room
from tokstudio.progress import SILENT, Progress
from tokstudio.tokenizer.tokenizer import Tokenizer

STAGE = "Dropping tokens"
#: Dropping a token makes others more useful, so uses are counted again after each such share.
_SHARE_A_ROUND = 0.15


def shrink(
    tokenizer: Tokenizer,
    counts: Counts | None,
    size: int,
    *,
    keep: Collection[str] = (),
    progress: Progress = SILENT,
) -> Tokenizer:
    """At most `size` tokens: those that `counts` uses most, or with no counts the first learned.

    The alphabet, the reserved tokens and `keep` stay, and the tokens keep their order.
    """
    editor = Editor(tokenizer)
    prune(editor, counts, size, editor.flags(keep), progress)
    return editor.tokenizer()


def prune(
    editor: Editor,
    counts: Counts | None,
    size: int,
    keep: Flags,
    progress: Progress,
    *,
    unused_too: bool = False,
) -> None:
    """Drop tokens down to `size`, and with `unused_too` all that `counts` does not use.

    Ids stay as they are until the end, so that one encoder serves every round.
    """
    alive, parents = np.ones(len(editor), np.bool_), _parents(editor)
    usage = _Usage(editor, counts, progress)
    if unused_too:
        alive = keep | (usage.count(alive, ~keep) > 0)
    letters = (editor.tokens[at] for at in np.flatnonzero(alive & ~keep).tolist())
    needed = editor.flags([*editor.reserved(), *filter(editor.is_letter, letters)])
    kept = _with_ancestors(keep | needed, parents) & alive
    needs = f"the alphabet{', the whole words' * bool(keep.any())} and the special tokens"
    require_room(size, int(kept.sum()), needs)

    surplus, parts = int(alive.sum()) - size, dict[int, list[int]]()
    while (excess := int(alive.sum()) - size) > 0:
        progress.report(STAGE, surplus - excess, surplus, "tokens")
        candidates = alive & ~kept
        uses = usage.count(alive, candidates)
        if editor.kind in ("WordPiece", "Unigram"):
            used = np.flatnonzero(candidates & (uses > 0)).tolist()
            uses[used] *= _extra_tokens(editor, used, alive, parts)
            choice = int(candidates.sum())
            excess = min(excess, max(choice - len(used), int(_SHARE_A_ROUND * choice), 100))
        alive[_least_used(editor, uses, excess, candidates, parents)] = False
    editor.keep(alive)


class _Usage:
    """How often tokens are used as others are dropped. Only a piece that loses one is cut anew."""

    def __init__(self, editor: Editor, counts: Counts | None, progress: Progress) -> None:
        self._counts, self._progress = counts or Counts.of({}), progress
        self._encoder = PieceEncoder.of(editor.vocabulary())
        #: Each use of a token that may yet be dropped: its id, and the piece that it is in.
        self._ids, self._pieces = np.empty(0, np.int32), np.empty(0, np.int64)
        self._stale = np.ones(len(self._counts), np.bool_)

    def count(self, alive: Flags, candidates: Flags) -> Ints:
        """The uses of the candidates, which may only become fewer from call to call."""
        self._stale[self._pieces[~alive[self._ids]]] = True
        counts, stays = self._counts, ~self._stale[self._pieces]
        batch = Batch(counts.data, counts.offsets).select(self._stale)
        ids, bounds = self._encoder.only(alive).encode(
            batch.data, batch.offsets, counts.byte_level, progress=self._progress
        )
        pieces, wanted = np.repeat(np.flatnonzero(self._stale), np.diff(bounds)), candidates[ids]
        self._ids = np.append(self._ids[stays], ids[wanted])
        self._pieces = np.append(self._pieces[stays], pieces[wanted])
        self._stale[:] = False
        uses = np.zeros(len(alive), np.int64)
        np.add.at(uses, self._ids, counts.counts[self._pieces])
        return uses


def _extra_tokens(
    editor: Editor, ids: list[int], alive: Flags, parts: dict[int, list[int]]
) -> Ints:
    """About how many tokens more each use would take without the token.

    `parts` keeps what spells each, which holds until one of those is dropped.
    """
    is_alive = alive.tobytes().__getitem__
    for at in ids:
        if at not in parts or not all(map(is_alive, parts[at])):
            parts[at] = editor.longest_matches(editor.tokens[at], shorter=True, among=alive)
    return np.array([len(parts[at]) - 1 for at in ids], np.int64).clip(min=1)


def _parents(editor: Editor) -> Ids:
    """For each id, the two from which its token is formed; MISSING for one that no merge makes."""
    parents = np.full((len(editor), 2), MISSING, np.int32)
    merges = editor.vocabulary().merge_ids
    pairs, made = merges[:2].T, merges[2]
    _, firsts = np.unique(made, return_index=True)
    parents[made[firsts]] = pairs[firsts]
    # Converted SentencePiece and tiktoken models list every way to split a token.
    ambiguous = np.unique(made[(parents[made] != pairs).any(axis=1)])
    if len(ambiguous):
        spelled = runs_of([_letter_ids(editor, editor.tokens[at]) for at in ambiguous.tolist()])
        forming = last_merges(rank_table(merges), made, *spelled, ambiguous)
        parents[made[forming]] = pairs[forming]
    return parents


def _letter_ids(editor: Editor, token: str) -> list[int]:
    markers = editor.markers
    starts, ends = not markers.continues(token), token.endswith(markers.suffix)
    letters = markers.letters(markers.bare(token), starts=starts, ends=ends)
    return [editor.ids.get(letter, MISSING) for letter in letters]


def _with_ancestors(tokens: Flags, parents: Ids) -> Flags:
    found, newest = tokens.copy(), np.flatnonzero(tokens)
    while len(newest):
        above = parents[newest].ravel()
        newest = np.unique(above[(above != MISSING) & ~found[above]])
        found[newest] = True
    return found


def _least_used(editor: Editor, uses: Ints, count: int, candidates: Flags, parents: Ids) -> Ints:
    """Of tokens that are used alike, the less likely go first, and then the later."""
    ids = np.flatnonzero(candidates)[::-1]
    if editor.kind != "BPE":
        scores = np.array([editor.scores.get(editor.tokens[at], 0) for at in ids.tolist()])
        return ids[np.lexsort((scores, uses[ids]))[:count]]

    # A merged token goes only after all that is made of it, and then its parents get its uses.
    size, times, free = len(editor), uses.tolist(), candidates.tolist()
    children = np.bincount(parents[parents != MISSING], minlength=size).tolist()
    lefts, rights = parents.T.tolist()
    leaves = [times[at] * size - at for at in ids.tolist() if not children[at]]
    heapq.heapify(leaves)
    dropped = []
    for _ in range(count):
        dropped.append(token := -heapq.heappop(leaves) % size)
        for parent in (lefts[token], rights[token]) if lefts[token] != MISSING else ():
            times[parent] += times[token]
            children[parent] -= 1
            if not children[parent] and free[parent]:
                heapq.heappush(leaves, times[parent] * size - parent)
    return np.array(dropped, np.int64)
