"""Dropping a tokenizer's least useful tokens."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Collection, Iterable

from tokstudio.engine.adapt.draft import Draft
from tokstudio.engine.adapt.merges import Merges, Pair
from tokstudio.engine.counts import Counts
from tokstudio.engine.messages import require_room
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.bundle import Bundle

STAGE = "Dropping tokens"

#: Dropping a token makes others more useful, so uses are counted again after each such share.
_SHARE_A_ROUND = 0.15


def shrink(
    bundle: Bundle,
    counts: Counts | None,
    size: int,
    *,
    keep: Collection[str] = (),
    progress: Progress = SILENT,
) -> Bundle:
    """At most `size` tokens: those that `counts` uses most, or with no counts the first learned.

    The alphabet, the reserved tokens and `keep` stay, and the tokens keep their order.
    """
    draft = Draft(bundle)
    prune(draft, counts, size, keep, progress)
    return draft.bundle()


def prune(
    draft: Draft, counts: Counts | None, size: int, keep: Collection[str], progress: Progress
) -> None:
    parents = Merges(draft).parents()
    letters = filter(draft.is_letter, draft.tokens)
    kept = _with_ancestors([*keep, *draft.reserved(), *letters], parents)
    require_room(
        size, len(kept), f"the alphabet{', the whole words' * bool(keep)} and the special tokens"
    )
    surplus = len(draft) - size
    while (excess := len(draft) - size) > 0:
        progress.report(STAGE, surplus - excess, surplus, "tokens")
        uses = dict.fromkeys(draft.tokens, 0)
        if counts is not None:
            uses.update(zip(draft.tokens, draft.uses(counts, progress).tolist(), strict=True))
        if draft.kind in ("WordPiece", "Unigram"):
            uses = {token: n and n * _extra_tokens(draft, token) for token, n in uses.items()}
            idle = sum(not count and token not in kept for token, count in uses.items())
            excess = min(excess, max(idle, int(_SHARE_A_ROUND * (len(draft) - len(kept))), 100))
        draft.remove(_least_used(draft, uses, excess, kept, parents))


def _extra_tokens(draft: Draft, token: str) -> int:
    """About how many tokens more each use would take without this one."""
    return max(len(draft.longest_matches(token, shorter=True)) - 1, 1)


def _with_ancestors(tokens: Iterable[str], parents: dict[str, Pair]) -> set[str]:
    found, waiting = set(), list(tokens)
    while waiting:
        if (token := waiting.pop()) not in found:
            found.add(token)
            waiting += parents.get(token, ())
    return found


def _least_used(
    draft: Draft, uses: dict[str, int], count: int, kept: set[str], parents: dict[str, Pair]
) -> set[str]:
    """A merged token goes only after all that is made of it, and then its parents get its uses."""
    children = Counter(parent for pair in parents.values() for parent in pair)

    def rank(token: str) -> tuple[int, float, int, str]:
        return uses[token], draft.scores.get(token, 0), -draft.ids[token], token

    leaves = [rank(token) for token in uses if not children[token] and token not in kept]
    heapq.heapify(leaves)
    dropped: set[str] = set()
    while len(dropped) < count:
        token = heapq.heappop(leaves)[-1]
        dropped.add(token)
        for parent in parents.get(token, ()):
            uses[parent] += uses[token]
            children[parent] -= 1
            if not children[parent] and parent not in kept:
                heapq.heappush(leaves, rank(parent))
    return dropped
