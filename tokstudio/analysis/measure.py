"""The one function that figures come from, and the counted text that it is given."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from tokstudio.analysis.changes import Changes, colliding_words, pipeline_changes
from tokstudio.analysis.loss import Kind, Loss
from tokstudio.analysis.sizing import Curve, unmerge
from tokstudio.analysis.unknown import UnknownText
from tokstudio.corpus.record import CorpusRecord
from tokstudio.corpus.selection import Part
from tokstudio.engine.arrays import Ints
from tokstudio.engine.count.cache import count_corpus
from tokstudio.engine.counts import Counts
from tokstudio.engine.encode.pieces import PieceEncoder, added_frequencies
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.tokenizer.vocabulary import Vocabulary

#: A text, as its counts under any pipeline.
Text = Callable[[Pipeline], Counts]


class CountedCorpus:
    """A `Text` that is read once for each way of cutting it."""

    def __init__(
        self,
        corpus: Corpus,
        part: Part = "train",
        *,
        cache: bool = False,
        cluster: str | None = None,
        unigram: bool = False,
        progress: Progress = SILENT,
    ) -> None:
        self.corpus = corpus
        #: What the last reading found.
        self.record = CorpusRecord()
        self._part, self._cache, self._cluster, self._progress = part, cache, cluster, progress
        self._unigram = unigram
        self._counted: dict[Pipeline, Counts] = {}

    def __call__(self, pipeline: Pipeline, progress: Progress | None = None) -> Counts:
        # Shrinking and retraining move the ids of added tokens, which leaves the pieces alone.
        added = sorted(pipeline.added, key=lambda token: token.content)
        numbered = tuple(token._replace(id=at, special=True) for at, token in enumerate(added))
        key = replace(pipeline, added=numbered)
        if key not in self._counted:
            self._counted[key], self.record = count_corpus(
                self.corpus,
                key,
                part=self._part,
                cache=self._cache,
                cluster=self._cluster,
                unigram=self._unigram,
                progress=progress or self._progress,
            )
        counts = self._counted[key]
        return replace(counts, added={added[at].id: times for at, times in counts.added.items()})

    def of(self, corpus: Corpus, part: Part = "train") -> CountedCorpus:
        """Another text, read in the same way."""
        if (corpus, part) == (self.corpus, self._part):
            return self
        return CountedCorpus(
            corpus, part, cache=self._cache, cluster=self._cluster, progress=self._progress
        )

    def unweighted(self) -> CountedCorpus:
        return self.of(self.corpus.unweighted(), self._part)


@dataclass(frozen=True)
class Measured:
    """One tokenizer on one text."""

    text_bytes: int
    tokens: int
    loss: Loss
    changes: Changes
    #: How often each id occurs, and how many of those stand for unknown text.
    frequencies: Ints
    unknown_tokens: int = 0

    @property
    def bytes_per_token(self) -> float:
        return self.text_bytes / self.tokens if self.tokens else 0.0


def measure(
    tokenizer: Tokenizer,
    text: Text,
    progress: Progress = SILENT,
    *,
    pipeline: Pipeline | None = None,
    tokens: int | None = None,
) -> Measured:
    """`text` must be without weights. `pipeline` may cut finer, where no token reaches across.

    A caller that knows the number of `tokens`, and that none is unknown, spares the encoding. The
    frequencies are then only those of the added tokens.
    """
    pipeline = pipeline or tokenizer.pipeline
    counts = text(pipeline)
    frequencies = added_frequencies(counts, len(tokenizer.tokens))
    unknown = UnknownText(tokenizer, counts, progress)
    if tokens is None:
        for block in PieceEncoder.of(tokenizer.vocabulary).blocks(counts, progress):
            block.tally(frequencies)
            unknown.add(block)
        tokens = int(frequencies.sum())
    changes = pipeline_changes(pipeline, text, progress)
    return Measured(
        counts.text_bytes,
        tokens,
        _loss(tokenizer, text, counts.characters, unknown, changes),
        changes,
        frequencies,
        unknown.tokens,
    )


def measure_loss(tokenizer: Tokenizer, text: Text, pipeline: Pipeline, progress: Progress) -> Loss:
    """The loss alone, for which a model that spells everything need not encode."""
    tokens = 0 if tokenizer.spells_everything else None
    return measure(tokenizer, text, progress, pipeline=pipeline, tokens=tokens).loss


def smaller_sizes(
    vocabulary: Vocabulary, frequencies: Ints, text_bytes: int
) -> dict[int, tuple[float, int]]:
    """Every size inside a BPE of ours, with its bytes per token and its number of rare tokens."""
    every = unmerge(frequencies.tolist(), vocabulary.merge_ids[:2].T.tolist())
    return {size: (text_bytes / max(tokens, 1), rare) for size, tokens, rare in every}


def curve_of(
    vocabulary: Vocabulary, frequencies: Ints, text_bytes: int, sizes: Iterable[int]
) -> Curve:
    every = smaller_sizes(vocabulary, frequencies, text_bytes)
    return [(size, every[size][0]) for size in sorted(sizes)]


def _loss(
    tokenizer: Tokenizer, text: Text, characters: int, unknown: UnknownText, changes: Changes
) -> Loss:
    found: dict[Kind, tuple[int, str]] = {
        "unknown": unknown.found(),
        "deleted": changes.found(),
        "colliding": colliding_words(tokenizer, text, changes),
    }
    return Loss(
        characters=characters,
        examples={kind: example for kind, (size, example) in found.items() if size},
        **{str(kind): size for kind, (size, _) in found.items()},
    )
