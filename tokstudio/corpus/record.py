"""What a corpus held when it was read."""

from __future__ import annotations

from tokstudio.display import counted
from tokstudio.recipe.options import Options


class SourceRecord(Options):
    """What one source held when it was read. `name` is never a path or corpus text."""

    name: str
    size: int
    hash: str


class CorpusRecord(Options):
    """What was read, with one entry in `sources` for each source of the recipe."""

    sources: tuple[SourceRecord, ...] = ()
    documents: int = 0
    text_bytes: int = 0
    skipped_records: int = 0
    #: Sentences on what was not read, and on guessed encodings. They name files, so they are
    #: never exported.
    left_out: str = ""
    guessed: str = ""

    def notes(self) -> list[str]:
        """What the user should know about how the text was read."""
        skipped = f"Skipped {counted(self.skipped_records, 'bad record')}."
        notes = (self.left_out, self.guessed, skipped if self.skipped_records else "")
        return list(filter(None, notes))
