"""What a survey finds out about a corpus. The window unpickles these, so they stay light."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from tokstudio.corpus.errors import Candidate
from tokstudio.corpus.record import Account
from tokstudio.errors import TokstudioError
from tokstudio.recipe.corpus import Source


@dataclass(frozen=True)
class SourceFacts:
    files: int = 0
    size: int = 0
    text_bytes: int = 0
    #: What the files that were looked at turned out to be.
    formats: tuple[str, ...] = ()
    encodings: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    #: The columns that could hold counts.
    count_candidates: tuple[str, ...] = ()
    has_text: bool = False
    #: Of the part that was looked at, which is all of it if `complete`.
    account: Account = field(default_factory=Account)
    complete: bool = True
    error: TokstudioError | None = None
    #: It changes when the source's files do.
    stamp: str = ""


@dataclass(frozen=True)
class Contents:
    """What is at one place in a source: further files, or text."""

    #: Paths inside the source, each with the reason why it is left out, or "".
    files: dict[str, str] = field(default_factory=dict)
    documents: tuple[str, ...] = ()
    #: False if there are more files, or more text.
    is_whole: bool = True
    #: Why the file is not read, and what would stop a training in it.
    left_out: str = ""
    fault: str = ""


@dataclass(frozen=True)
class Offer:
    """One split of one subset of a Hub dataset, or all that is at an address."""

    source: Source
    subset: str
    split: str
    files: int
    size: int
    is_default: bool


@dataclass(frozen=True)
class Suggestion:
    preset: str
    vocab_size: int
    reason: str


@dataclass(frozen=True)
class Statistics:
    """Of all the sources that can be read, before weights and sampling."""

    documents: int
    text_bytes: int
    #: False if the figures are estimates from a part of the text.
    exact: bool
    #: Each script's share of the letters, the largest first.
    scripts: tuple[tuple[str, float], ...]
    #: How far a share may be from the truth. None if that cannot be told, because much of the
    #: text is in files of which only the start was seen.
    scripts_error: float | None
    #: The share of the documents seen that repeat an earlier one.
    duplicates: float
    #: The same for lines that are not blank, and the commonest with how often each was seen. A
    #: sample misses most lines that repeat only a few times.
    repeated_lines: float
    common_lines: tuple[tuple[str, int], ...]
    #: How many of the documents seen are up to each size in bytes, and over the size before.
    #: If there is only one document, its lines are counted instead.
    lengths: tuple[tuple[int, int], ...]
    lengths_of: Literal["Document", "Line"]
    #: A word's rank and its count, at ranks that are evenly spaced on a log axis.
    word_counts: tuple[tuple[int, int], ...]
    common_words: tuple[str, ...]
    suggestion: Suggestion


@dataclass(frozen=True)
class Survey:
    sources: tuple[SourceFacts, ...]
    #: None if there is no text, or if they were not asked for.
    statistics: Statistics | None
    #: A fault of the corpus that is no one source's.
    error: TokstudioError | None = None
