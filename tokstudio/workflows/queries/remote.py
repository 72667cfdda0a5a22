"""What a Hub dataset or an address holds, for choosing before anything large is fetched."""

from __future__ import annotations

from contextlib import closing
from itertools import islice

from tokstudio.corpus.errors import FieldError
from tokstudio.corpus.files.listing import list_files
from tokstudio.corpus.files.streams import opened
from tokstudio.corpus.formats.choice import read_file
from tokstudio.corpus.sources import Visit
from tokstudio.corpus.survey.facts import Offer
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, Source

_ROWS = 20
_LONGEST_ROW = 400
_MOST_FILES_TRIED = 5


def offers(source: Source, *, progress: Progress = SILENT) -> list[Offer]:
    """One for each split of each subset, or one for all that is at an address."""
    if source.kind != "hub":
        files = list_files(Visit(Corpus(), source, progress))
        return [Offer(source, "", "", len(files), sum(file.size for file in files), True)]
    from tokstudio.hub.datasets import Dataset
    from tokstudio.hub.layout import TRAIN, in_main_format

    dataset, found = Dataset(source.location, source.revision, progress), []
    for subset in dataset.subsets:
        progress.check()
        splits = dataset.splits(subset)
        for split, listed in splits.items():
            paths = in_main_format(listed)
            chosen = source.replace(
                subset=subset.name * (len(dataset.subsets) > 1), split=split * (split != TRAIN)
            )
            is_default = subset.is_default and (split == TRAIN or len(splits) == 1)
            size = sum(map(dataset.size, paths))
            found.append(Offer(chosen, subset.name, split, len(paths), size, is_default))
    if not found:
        raise dataset.no_data()
    return found


def first_rows(source: Source, *, progress: Progress = SILENT) -> list[str]:
    """If the text field is still to be chosen, there is a row for each field that could be."""
    visit = Visit(Corpus(skip_bad=True), source, progress, opens=lambda _: True)
    for file in list_files(visit)[:_MOST_FILES_TRIED]:
        try:
            with (
                opened(file, lambda _: progress.check(), progress) as tracked,
                closing(read_file(tracked, visit)) as parts,
            ):
                texts = (text for rows in islice(parts, 1) for text in rows.batch.texts())
                lines = (line for text in texts for line in _rows_of(text, visit) if line.strip())
                if rows := list(map(_shortened, islice(lines, _ROWS))):
                    return rows
        except FieldError as error:
            if not error.candidates:
                raise
            return [f"{each.name}: {each.example}" for each in error.candidates]
    return []


def _shortened(row: str) -> str:
    return row if len(row) <= _LONGEST_ROW else f"{row[:_LONGEST_ROW]}…"


def _rows_of(text: str, visit: Visit) -> list[str]:
    return [text] if visit.fields else text.split("\n")
