"""What a pipeline does to a text beyond case, spacing and forms: it deletes, and words collide.

The characters of the text are held against those of its pieces, both taken apart and in one case.
Whatever is missing was removed, by whichever step and in whichever context. Only if some of that
was part of a word are the words of the text counted too, to see which of them now look alike.
"""

from __future__ import annotations

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import takewhile

import numpy as np
import regex

from tokstudio.analysis.collisions import folded
from tokstudio.analysis.unknown import EXAMPLES, listed
from tokstudio.corpus.batch import Batch
from tokstudio.engine.arrays import Ints
from tokstudio.engine.characters import by_character, piece_characters
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.bulk import BulkEncoder
from tokstudio.engine.table import PieceTable
from tokstudio.progress import Progress
from tokstudio.recipe.pre_tokenizers import Split
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.tokenizer.tokenizer import Tokenizer

#: Cleaning these away loses no text. Joiners and Mongolian's selectors are part of the spelling.
_BLANK = regex.compile(r"(?V1)[[\s\p{Cc}\p{DI}\ufffd]--[\u200c\u200d\u180b-\u180f]]")
_LETTER = "[\\p{L}\\p{M}\\p{N}\u200c\u200d]"
_IN_WORD = regex.compile(_LETTER)
#: Chinese has no spaces, and would make a word of every clause.
_WORD = f"[{_LETTER}&&\\P{{Han}}]+|\\p{{Han}}"
_WORDS = Pipeline(pre_tokenizer=Split(pattern=_WORD, behavior="Removed", invert=True).as_json())


@dataclass(frozen=True)
class Changes:
    #: How often each character is removed whole.
    deleted: Mapping[str, int] = field(default_factory=dict)
    #: Those that lose any part, as "é" may lose its accent.
    altered: frozenset[str] = frozenset()

    @classmethod
    def joined(cls, parts: Sequence[Changes]) -> Changes:
        deleted = sum((Counter(part.deleted) for part in parts), Counter[str]())
        return cls(deleted, frozenset().union(*(part.altered for part in parts)))

    def found(self) -> tuple[int, str]:
        """How many characters of the text are deleted, and the worst cases."""
        worst = heapq.nlargest(EXAMPLES, sorted(self.deleted), key=self.deleted.__getitem__)
        # A mark on its own would sit on the comma before it.
        return sum(self.deleted.values()), listed(regex.sub(r"^(?=\p{M})", "◌", c) for c in worst)


def pipeline_changes(
    pipeline: Pipeline, text: Callable[[Pipeline], Counts], progress: Progress
) -> Changes:
    if not pipeline.may_delete:
        return Changes()
    plain = _plain(pipeline)
    if "ByteLevel" not in pipeline.step_types[:-1]:
        changes = _changes(pipeline, text(pipeline), progress)
        if not any(map(_rewrites, pipeline.normalizers)):
            return changes
        if not any(map(plain.cut, changes.altered)):
            return changes  # All of them vanish without the replacements too.
    return _changes(plain, text(plain), progress)


def _rewrites(step: Mapping[str, str]) -> bool:
    """To replace one text by another, as in masking numbers, is a choice and not a loss."""
    return step["type"] == "Replace" and bool(step["content"].strip())


def _plain(pipeline: Pipeline) -> Pipeline:
    """Without such replacements, and without the spelling in bytes."""
    stages = (
        [step for step in pipeline.normalizers if not _rewrites(step)],
        pipeline.pre_tokenizers,
    )
    steps = (list(takewhile(lambda step: step["type"] != "ByteLevel", each)) for each in stages)
    return replace(Pipeline.of(next(steps), next(steps)), added=pipeline.added)


def _changes(pipeline: Pipeline, counts: Counts, progress: Progress) -> Changes:
    kept = Counter(by_character(piece_characters(counts, progress)[1]))
    for token in pipeline.added:
        for char in token.content * (token.id in counts.added):
            kept[char] += counts.added[token.id]
    # Most characters come through as they are, and need not be taken apart.
    seen = Counter(counts.alphabet)
    missing = _parts(seen - kept) - _parts(kept - seen)
    if not missing:
        return Changes()
    before = _parts(seen)
    gone = {part: times / before[part] for part, times in missing.items()}
    deleted, altered = {}, set()
    for char, times in seen.items():
        shares = [gone.get(part, 0) for part in _taken_apart(char)]
        if any(shares):
            altered.add(char)
            deleted[char] = round(times * min(shares))
    return Changes({char: times for char, times in deleted.items() if times}, frozenset(altered))


def _parts(frequencies: Mapping[str, int]) -> Counter[str]:
    parts: Counter[str] = Counter()
    for char, times in frequencies.items():
        for part in _taken_apart(char):
            parts[part] += times
    return parts


@cache
def _taken_apart(char: str) -> str:
    # The dot of a Turkish İ comes and goes with the casing.
    return _BLANK.sub("", folded(char)).replace("\u0307", "")


def colliding_words(
    tokenizer: Tokenizer, text: Callable[[Pipeline], Counts], changes: Changes
) -> tuple[int, str]:
    """The characters of words that get the ids of a commoner word, and the worst cases.

    Those that count as deleted or unknown are left out.
    """
    if not any(map(_IN_WORD.match, changes.altered)):
        return 0, ""
    without_deleted = dict.fromkeys(map(ord, changes.deleted))
    found = []
    for group in _with_equal_ids(tokenizer, text(_WORDS)):
        if changes.altered.isdisjoint("".join(group)):
            continue
        spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for word in sorted(group, key=lambda word: (-len(word), word)):
            spellings[_BLANK.sub("", folded(word))][word] = group[word]
        ranked = sorted(spellings.values(), key=Counter.total, reverse=True)
        rarer = (each for spelling in ranked[1:] for each in spelling.items())
        if size := sum(len(word.translate(without_deleted)) * times for word, times in rarer):
            found.append((-size, [spelling.most_common(1)[0][0] for spelling in ranked[:3]]))
    worst = heapq.nsmallest(EXAMPLES, found)
    examples = "; ".join(" = ".join(listed([word]) for word in words) for _, words in worst)
    return -sum(size for size, _ in found), examples


def _with_equal_ids(tokenizer: Tokenizer, words: Counts) -> Iterator[Counter[str]]:
    """Each group of two or more, with the words' counts."""
    ids, bounds = BulkEncoder(tokenizer.steady).encode(Batch(words.data, words.offsets))
    groups = PieceTable().add(
        ids.view(np.uint8), 4 * bounds[:-1], 4 * bounds[1:], np.ones(1, np.int64)
    )
    shared = np.bincount(groups)[groups] > 1
    shared[np.searchsorted(bounds, np.flatnonzero(ids == tokenizer.unknown_id), "right") - 1] = 0
    members: Ints = np.flatnonzero(shared & (np.diff(bounds) > 0))
    found: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for at, group in zip(members.tolist(), groups[members].tolist(), strict=True):
        found[group][words.piece(at).decode()] += int(words.counts[at])
    return iter(found.values())
