"""Dropping a tokenizer's least useful tokens."""

from __future__ import annotations

import heapq
from collections.abc import Collection

import numpy as np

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
    encoder = None if counts is None else PieceEncoder.of(editor.vocabulary())

    def uses_now() -> Ints:
        if encoder is None or counts is None:
            return np.zeros(len(editor), np.int64)
        return encoder.only(alive).frequencies(counts, len(editor), progress)

    if unused_too:
        alive = keep | (uses_now() > 0)
    letters = (editor.tokens[at] for at in np.flatnonzero(alive & ~keep).tolist())
    needed = editor.flags([*editor.reserved(), *filter(editor.is_letter, letters)])
    kept = _with_ancestors(keep | needed, parents) & alive
    needs = f"the alphabet{', the whole words' * bool(keep.any())} and the special tokens"
    require_room(size, int(kept.sum()), needs)

    surplus, dropped = int(alive.sum()) - size, set[str]()
    while (excess := int(alive.sum()) - size) > 0:
        progress.report(STAGE, surplus - excess, surplus, "tokens")
        uses, candidates = uses_now(), alive & ~kept
        if editor.kind in ("WordPiece", "Unigram"):
            dropped.update(editor.tokens[at] for at in np.flatnonzero(~alive).tolist())
            used = np.flatnonzero(candidates & (uses > 0)).tolist()
            uses[used] *= np.array([_extra_tokens(editor, at, dropped) for at in used], np.int64)
            choice = int(candidates.sum())
            excess = min(excess, max(choice - len(used), int(_SHARE_A_ROUND * choice), 100))
        alive[_least_used(editor, uses, excess, candidates, parents)] = False
    editor.keep(alive)


def _extra_tokens(editor: Editor, token_id: int, dropped: set[str]) -> int:
    """About how many tokens more each use would take without this one."""
    parts = editor.longest_matches(editor.tokens[token_id], shorter=True, without=dropped)
    return max(len(parts) - 1, 1)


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
