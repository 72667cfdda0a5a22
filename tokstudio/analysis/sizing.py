"""What each smaller size of one BPE vocabulary would gain and cost."""

from __future__ import annotations

import bisect
from collections.abc import Iterator, Sequence

from tokstudio.analysis.record import Record
from tokstudio.engine.messages import require_room, shortfall
from tokstudio.recipe.models import Bpe
from tokstudio.tokenizer.vocabulary import Learned

#: A token that training saw fewer times than this is rare.
RARE_BELOW = 100

#: Pairs of a vocabulary size and a figure at that size, by rising size.
Curve = Sequence[tuple[int, float]]


def why_not_resizable(record: Record) -> str:
    """Empty if dropping the last merges gives what training at a smaller size would."""
    recipe = record.recipe
    if recipe.base or not isinstance(recipe.model, Bpe):
        return "Only a BPE vocabulary that was trained from nothing holds its smaller sizes."
    if recipe.model.superword_share or recipe.whole_words:
        return "Superwords and whole words are added last, so every size needs its own training."
    return "" if len(record.curve) > 1 else "This run has no figures for smaller sizes."


def knee(curve: Curve) -> int:
    """The size furthest above the straight line between the curve's ends.

    Beyond it, a new token gains less than the curve's average token does.
    """
    (first_size, first), (last_size, last) = curve[0], curve[-1]
    slope = (last - first) / (last_size - first_size)
    return max(curve, key=lambda point: point[1] - slope * point[0])[0]


def value_at(curve: Curve, size: int) -> float:
    """Interpolated between the two nearest points."""
    index = min(max(bisect.bisect_left(curve, (size,)), 1), len(curve) - 1)
    (left, low), (right, high) = curve[index - 1], curve[index]
    return low + (high - low) * (size - left) / (right - left)


def unmerge(
    frequencies: Sequence[int], merges: Sequence[tuple[int, int]]
) -> Iterator[tuple[int, int, int]]:
    """Each size from the full one down, with the text's tokens and the rare merged tokens at it.

    The last merge made the last token, and so on back. Undoing one hands its occurrences to its
    two halves, so one encoding of the corpus gives every size exactly.
    """
    found = list(frequencies)
    first_merged = len(found) - len(merges)
    tokens, rare = sum(found), sum(times < RARE_BELOW for times in found[first_merged:])
    yield len(found), tokens, rare
    for halves in reversed(merges):
        times = found.pop()
        tokens, rare = tokens + times, rare - (times < RARE_BELOW)
        for half in halves:
            rare -= half >= first_merged and found[half] < RARE_BELOW <= found[half] + times
            found[half] += times
        yield len(found), tokens, rare


def truncate(vocabulary: Learned, size: int) -> Learned:
    """What `learn` gives at `size`, from its BPE vocabulary of the same counts at a larger size.

    Each merge made one token and none depended on the size, so the last ones are simply dropped.
    """
    tokens, merges = vocabulary.tokens, vocabulary.merges
    unmerged = len(tokens) - len(merges)
    require_room(size, unmerged, "the reserved tokens and the alphabet")
    return Learned(
        tokens[:size],
        merges[: size - unmerged],
        shortfall=shortfall(len(tokens), size, "the vocabulary that it was cut from had no more"),
        curve=[point for point in vocabulary.curve if point[0] <= size],
    )
