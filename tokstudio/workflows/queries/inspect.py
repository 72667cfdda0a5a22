"""The window's questions about a tokenizer. Each is quick once the tokenizer is loaded."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tokstudio.analysis import vocabulary
from tokstudio.analysis.preview import Preview, preview_text
from tokstudio.analysis.trace import Span, Trace, trace
from tokstudio.analysis.word import WordReport, explain_word
from tokstudio.corpus.protection import unmarked
from tokstudio.display import csv_text
from tokstudio.files import StrPath, write_text
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus
from tokstudio.workflows.open import TokenizerSource, open_tokenizer


class Journey(NamedTuple):
    trace: Trace
    preview: Preview


class Side(NamedTuple):
    spans: list[Span]
    #: The spans that begin or end where another of the tokenizers does not cut.
    differing: list[int]
    tokens: int
    exact: bool


def journey(source: TokenizerSource, text: str) -> Journey:
    tokenizer = open_tokenizer(source)
    preview = preview_text(tokenizer, text)  # First, as it explains what the library cannot take.
    return Journey(trace(tokenizer.pipeline, text), preview)


def word(source: TokenizerSource, text: str, token_id: int | None = None) -> WordReport:
    return explain_word(open_tokenizer(source), text, token_id)


def side_by_side(tokenizers: Sequence[TokenizerSource], text: str) -> list[Side]:
    """One text under each tokenizer, without the template."""
    previews = [preview_text(open_tokenizer(source), text) for source in tokenizers]
    rows = [[span for span in each.spans if span.sequence is not None] for each in previews]
    cuts = [[_cut(text, span) for span in spans] for spans in rows]
    shared = set.intersection(*map(set, cuts)) if cuts else set()
    return [
        Side(
            spans,
            [index for index, cut in enumerate(its_cuts) if cut not in shared and cut is not None],
            sum(len(span.ids) for span in spans),
            preview.exact,
        )
        for preview, spans, its_cuts in zip(previews, rows, cuts, strict=True)
    ]


def _cut(text: str, span: Span) -> tuple[int, int] | None:
    """The characters of a span but for its spaces, which tokenizers hand to different sides."""
    covered = text[span.start : span.end]
    start = span.end - len(covered.lstrip())
    return (start, start + len(covered.strip())) if covered.strip() else None


def table(source: TokenizerSource) -> vocabulary.VocabularyTable:
    return vocabulary.table_of(open_tokenizer(source))


def search(
    source: TokenizerSource, query: vocabulary.Query, frequencies: Sequence[int] | None = None
) -> array[int]:
    return vocabulary.search(open_tokenizer(source), query, frequencies)


def save_table(
    source: TokenizerSource,
    ids: Sequence[int],
    frequencies: Sequence[int] | None,
    path: StrPath,
    corpora: Sequence[Corpus] = (),
) -> StrPath:
    """Write these rows of the vocabulary as CSV that is safe to open in a spreadsheet."""
    cell = table(source).cell
    columns: tuple[vocabulary.Column, ...] = ("id", "token", "raw", "length", "script")
    rows: list[list[object]] = [[*columns, *(["frequency"] if frequencies else [])]]
    for each in ids:
        rows.append([cell(each, column) for column in columns])
        if frequencies:
            rows[-1].append(frequencies[each])
    with unmarked([Path(path)], *corpora):
        # Without the byte order mark, Excel takes UTF-8 for the system's own encoding.
        write_text(path, "\ufeff" + csv_text(rows))
    return path


@dataclass(frozen=True)
class BaseFacts:
    model: str
    size: int
    #: The special and other added tokens, by id.
    added: tuple[str, ...]


def base_facts(source: TokenizerSource, *, progress: Progress = SILENT) -> BaseFacts:
    tokenizer = open_tokenizer(source, progress=progress)
    added = tuple(token.content for token in sorted(tokenizer.pipeline.added))
    return BaseFacts(tokenizer.vocabulary.kind, tokenizer.size, added)
