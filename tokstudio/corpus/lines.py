"""Lines to take a figure on: of the very text that a corpus's options choose."""

from __future__ import annotations

from tokstudio.corpus.batch import Batch
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.selection import in_passages
from tokstudio.corpus.survey.glimpse import lines_in_turn, sample_lines, spread
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus


def training_lines(corpus: Corpus, count: int, *, progress: Progress = SILENT) -> list[str]:
    """As `sample_lines`, but none that is held out or outside the sample.

    A glimpse jumps about, and so cannot tell what is chosen. That takes a pass over the corpus.
    """
    if not (corpus.held_out or corpus.sample_bytes):
        return sample_lines(corpus, count, progress=progress)
    kept = [_Thinned(count) for _ in corpus.sources]
    for batch in Reader(corpus, progress=progress).batches():
        source = batch.source
        if batch.counts is not None:
            batch = Batch.of(text.removeprefix(" ") for text in batch.texts())
        kept[source].add(in_passages(batch).batch)
    return lines_in_turn([each.texts for each in spread(kept, count)], count)


class _Thinned:
    """Every so-manieth of a stream of passages: from `count` to twice as many, or all."""

    def __init__(self, count: int) -> None:
        self.texts: list[str] = []
        self._count, self._step, self._seen = count, 1, 0

    def add(self, passages: Batch) -> None:
        while self._seen + len(passages) > 2 * self._count * self._step:
            self.texts, self._step = self.texts[::2], 2 * self._step
        for at in range(-self._seen % self._step, len(passages), self._step):
            self.texts += Batch(passages.data, passages.offsets[at : at + 2]).texts()
        self._seen += len(passages)
