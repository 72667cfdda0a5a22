"""What a source is called, and the account of what was read from it and what was left out."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tokstudio.corpus.errors import Candidate, RecordError
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, Source

#: The encodings that are detected and offered, by Python's names. Any other can be asked for.
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16, little-endian",
    "utf-16-be": "UTF-16, big-endian",
    "utf-32": "UTF-32",
    "utf-32-le": "UTF-32, little-endian",
    "utf-32-be": "UTF-32, big-endian",
    "cp1252": "Western (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp874": "Thai (Windows-874)",
    "cp932": "Japanese (Shift-JIS)",
    "euc_jis_2004": "Japanese (EUC-JP)",
    "gb18030": "Simplified Chinese (GB18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp949": "Korean (EUC-KR)",
}
_MOST_NAMED = 8


@dataclass(frozen=True)
class LeftOut:
    """A file, folder or sheet that is not read, and why."""

    name: str
    reason: str


def left_out_note(items: Sequence[LeftOut]) -> str:
    """A sentence that names the first few, or "" if nothing was left out."""
    named = [f"{item.name} ({item.reason})" for item in items]
    return f"Left out: {_first_few(named)}." if named else ""


def guessed_note(guessed: Mapping[str, str]) -> str:
    """A sentence on the files whose encoding was guessed, or "" if there were none."""
    named = [f"{name} as {ENCODINGS.get(each, each)}" for name, each in guessed.items()]
    return f"Read {_first_few(named)}. If that is wrong, choose the encoding." if named else ""


def _first_few(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


@dataclass
class Visit:
    """The settings and tallies of one pass over one source."""

    corpus: Corpus
    source: Source
    progress: Progress = SILENT
    #: Whether the other columns of tables are wanted, and the second text of each row.
    columns: bool = False
    pair_field: str = ""
    #: For a quick look: about how many bytes to take from a large file, from all over it.
    glimpse: int = 0

    skipped: int = 0
    left_out: list[LeftOut] = field(default_factory=list)
    #: The encoding that was guessed for each file that is not in a Unicode one.
    guessed: dict[str, str] = field(default_factory=dict)
    #: What the files turned out to be, in order of appearance.
    formats: dict[str, None] = field(default_factory=dict)
    encodings: dict[str, None] = field(default_factory=dict)
    fields: dict[str, None] = field(default_factory=dict)
    candidates: tuple[Candidate, ...] = ()

    @property
    def text_field(self) -> str:
        return self.source.text_field or self.corpus.text_field

    @property
    def encoding(self) -> str:
        if self.source.kind in ("text", "sample"):
            return "utf-8"
        return self.source.encoding or self.corpus.encoding

    def reject(self, error: RecordError) -> None:
        """Stop at a bad record, or count it if the user chose to skip such records."""
        if not self.corpus.skip_bad:
            raise error
        self.skipped += 1
        self.progress.check()


def source_name(source: Source) -> str:
    """A short name that gives away neither a folder of the user's nor any of their text."""
    match source.kind:
        case "text":
            return "Pasted text"
        case "sample":
            return "Sample: Python documentation"
        case "hub":
            return source.location
        case "path":
            return readable_path(Path(os.path.normpath(Path(source.location).absolute())).name)


def readable_path(path: str) -> str:
    """The path as text that can be shown and saved, even if its bytes are not valid UTF-8."""
    return path.encode(errors="replace").decode()
