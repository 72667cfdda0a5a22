"""How a corpus uses a vocabulary: each token's frequency, and lines that hold a token."""

from __future__ import annotations

from array import array
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tokstudio.analysis.provenance import combined, provenance
from tokstudio.analysis.trace import Span, text_spans
from tokstudio.analysis.vocabulary import Usage
from tokstudio.corpus.batch import Batch, Rows
from tokstudio.corpus.reader import Reader
from tokstudio.corpus.segments import cut_long
from tokstudio.corpus.selection import Part
from tokstudio.engine.count.cache import count_corpus
from tokstudio.engine.encode.bulk import BulkEncoder
from tokstudio.engine.encode.pieces import PieceEncoder
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.workflows.open import TokenizerSource, open_tokenizer, training_recipe, with_hashes

EXAMPLES = 5
#: Spans on each side of the token in an example.
_CONTEXT = 12
_PASSAGE_BYTES = 4000


def usage(
    source: TokenizerSource,
    corpus: Corpus,
    part: Part,
    *,
    cache: bool = False,
    progress: Progress = SILENT,
) -> Usage:
    tokenizer, corpus = open_tokenizer(source), corpus.unweighted()
    counts, record = count_corpus(
        corpus, tokenizer.pipeline, part=part, cache=cache, progress=progress
    )
    frequencies = PieceEncoder.of(tokenizer.vocabulary).frequencies(
        counts, len(tokenizer.tokens), progress, added=True
    )
    trained, read = training_recipe(source), with_hashes(corpus, record)
    return Usage(
        array("q", frequencies.tobytes()),
        combined(provenance(trained, read, record, part)),
    )


def examples(
    source: TokenizerSource,
    corpus: Corpus,
    part: Part,
    token_id: int,
    *,
    progress: Progress = SILENT,
) -> list[list[Span]]:
    """The first few lines that are encoded with this token, each cut to the spans around it."""
    tokenizer = open_tokenizer(source)
    encoder = BulkEncoder(tokenizer.steady)
    found: list[list[Span]] = []
    for batch in Reader(corpus.unweighted(), part=part, progress=progress).batches():
        # The library is slow, so it gets only the short passages where the engine saw the token.
        passages = cut_long(Rows.apart(batch), _PASSAGE_BYTES).batch
        for index in _holding(encoder, passages, token_id):
            progress.check()
            text = Batch(passages.data, passages.offsets[index : index + 2]).texts()[0]
            found += _lines_with(tokenizer, text, token_id)
            if len(found) >= EXAMPLES:
                return found[:EXAMPLES]
    return found


def _holding(encoder: BulkEncoder, batch: Batch, token_id: int) -> NDArray[np.intp]:
    ids, bounds = encoder.encode(batch)
    return np.unique(np.searchsorted(bounds, np.flatnonzero(ids == token_id), "right") - 1)


def _lines_with(tokenizer: Tokenizer, text: str, token_id: int) -> Iterator[list[Span]]:
    spans = text_spans(tokenizer, text)
    shown_until = 0
    for index, span in enumerate(spans):
        if token_id in span.ids and span.start >= shown_until:
            start = text.rfind("\n", 0, span.start) + 1
            shown_until = text.find("\n", max(span.end - 1, span.start)) + 1 or len(text)
            near = spans[max(index - _CONTEXT, 0) : index + _CONTEXT + 1]
            yield [each for each in near if each is span or each.overlaps(start, shown_until)]
