"""What a source is called, and the state of one pass over it."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from tokstudio.corpus.errors import Candidate, RecordError
from tokstudio.corpus.ledger import Ledger
from tokstudio.corpus.patterns import Patterns
from tokstudio.corpus.record import BAD
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, Source, field_names


@dataclass
class Visit:
    """The settings and tallies of one pass over one source."""

    corpus: Corpus
    source: Source
    progress: Progress = SILENT
    #: Whether the other columns of tables are wanted, and the second text of each row.
    columns: bool = False
    pair_field: str = ""
    #: False if those columns serve only to tell an empty row from one that has no text.
    keeps_columns: bool = True
    #: The columns of JSON records whose values are to stay as they are spelled.
    mixed: frozenset[str] = frozenset()
    #: For a quick look: about how many bytes to take from a large file, from all over it.
    glimpse: int = 0
    #: For a look at one file: whether to open the member of an archive that has this path.
    opens: Callable[[str], bool] | None = None
    #: Whether `candidates` must hold every field with text, though each costs some fetching.
    offers_fields: bool = False

    ledger: Ledger = field(default_factory=Ledger)
    #: Whether more than white space has been read.
    has_text: bool = False
    #: What the files turned out to be, in order of appearance.
    formats: dict[str, None] = field(default_factory=dict)
    encodings: dict[str, None] = field(default_factory=dict)
    fields: dict[str, None] = field(default_factory=dict)
    candidates: tuple[Candidate, ...] = ()
    #: The columns that could hold counts.
    count_candidates: dict[str, None] = field(default_factory=dict)

    @cached_property
    def patterns(self) -> Patterns:
        return Patterns(self.corpus, self.source)

    @property
    def is_quick(self) -> bool:
        """Whether reading will stop long before a large file's end."""
        return bool(self.glimpse or self.opens)

    @property
    def text_fields(self) -> tuple[str, ...]:
        """The fields that the user named."""
        return field_names(self.source.text_field or self.corpus.text_field)

    @property
    def count_field(self) -> str:
        return self.source.count_field or self.corpus.count_field

    @property
    def encoding(self) -> str:
        if self.source.kind in ("text", "sample"):
            return "utf-8"
        return self.source.encoding or self.corpus.encoding

    def reject(self, error: RecordError) -> None:
        """Stop at a bad record, or count it if the user chose to skip such records."""
        if not self.corpus.skip_bad:
            raise error
        place = error.place.removeprefix(f"{self.ledger.file.label}, ")
        self.ledger.leave_records(BAD, place=f"{place}: {error.fault}")
        self.progress.check()


def source_name(source: Source) -> str:
    """A short name that gives away neither a folder of the user's nor any of their text."""
    match source.kind:
        case "text":
            return "Pasted text"
        case "sample":
            return "Sample: Python documentation"
        case "hub":
            part = ", ".join(filter(None, (source.subset, source.split)))
            return f"{source.location} ({part})" if part else source.location
        case "url":
            return readable_path(unquote(source.location).rstrip("/").rpartition("/")[2])
        case "path":
            return readable_path(Path(os.path.normpath(Path(source.location).absolute())).name)


def readable_path(path: str) -> str:
    """The path as text that can be shown and saved, even if its bytes are not valid UTF-8."""
    return path.encode(errors="replace").decode()
