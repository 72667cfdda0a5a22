"""One place inside a source: the files of a folder or an archive, or the start of a file's text."""

from __future__ import annotations

import time
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tokstudio.corpus.batch import Batch
from tokstudio.corpus.errors import CorpusError, RecordError
from tokstudio.corpus.files.listing import File, list_files
from tokstudio.corpus.files.streams import opened
from tokstudio.corpus.formats.choice import read_file
from tokstudio.corpus.ledger import Ledger
from tokstudio.corpus.sources import Visit, readable_path
from tokstudio.corpus.survey.facts import Contents
from tokstudio.errors import Cancelled
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import Corpus, Source

_MOST_CHARACTERS = 10_000
_MOST_DOCUMENTS = 200
#: A tar file has no list of its members, so finding them means unpacking all of it.
_LISTING_SECONDS = 4


@dataclass
class _Names(Ledger):
    """Names everything that is left out, where an account names only the first few."""

    reasons: dict[str, str] = field(default_factory=dict)

    def leave_folder(self, inside: str, reason: str) -> None:
        self.reasons[f"{inside}/"] = reason

    def leave_file(self, inside: str, reason: str, size: int) -> None:
        self.reasons[inside] = reason


class _Enough(Cancelled):
    """Nothing further in the archive is wanted, or there is no time for it."""


def look_into(
    corpus: Corpus,
    source: Source,
    inside: str = "",
    *,
    stamp: str = "",
    patient: bool = False,
    progress: Progress = SILENT,
) -> Contents:
    """What is at a path inside a source, which is empty for the source itself.

    A folder is listed again only for another `stamp`. Unless `patient`, a slow list is cut short.
    """
    kept = _kept(corpus, source, stamp)
    if not kept:
        names = _Names()
        listed = list_files(Visit(corpus, source, progress, ledger=names))
        kept.append(({readable_path(file.inside): file for file in listed}, names.reasons))
    files, left_out = kept[0]
    holder = inside
    while holder and holder not in files:
        holder = holder.rpartition("/")[0]
    if holder in files:
        return _open(files[holder], inside, Visit(corpus, source, progress), patient)
    if inside:
        return Contents(left_out=left_out.get(inside, "no longer there"))
    return Contents(files=_in_order(dict.fromkeys(files, "") | left_out))


@lru_cache(maxsize=2)
def _kept(*_: object) -> list[tuple[dict[str, File], dict[str, str]]]:
    """A place for a source's listing, so that a click on one of 100,000 files needs no walk."""
    return []


def _in_order(files: dict[str, str]) -> dict[str, str]:
    return {name: files[name] for name in sorted(files, key=lambda name: name.rpartition("/")[::2])}


def _open(file: File, inside: str, visit: Visit, patient: bool) -> Contents:
    names, documents = _Names(), list[str]()
    members: dict[str, str] = {}
    deadline, is_passed, is_whole = time.monotonic() + _LISTING_SECONDS, False, False
    below = f"{inside}/" if inside else ""

    def opens(member: str) -> bool:
        nonlocal is_passed
        visit.progress.check()
        if member.startswith(below):
            members[member] = ""
            if not patient and time.monotonic() > deadline:
                raise _Enough
            return False
        if is_passed:
            raise _Enough
        is_passed = member == inside
        return below.startswith(f"{member}/")

    reading = replace(visit, ledger=names, opens=opens)
    try:
        is_whole = _read_start(file, reading, documents)
    except _Enough:
        is_whole = not members
    except CorpusError as error:
        found = Contents(documents=tuple(documents))
        if isinstance(error, RecordError) and not visit.corpus.skip_bad:
            # The text around a bad record helps to put it right.
            with suppress(CorpusError):
                lenient = replace(visit, corpus=visit.corpus.replace(skip_bad=True))
                found = _open(file, inside, lenient, patient)
        return replace(found, fault=error.cause)
    members |= {name: why for name, why in names.reasons.items() if name.startswith(below)}
    members.pop(inside, None)
    return Contents(
        files=_in_order(members),
        documents=tuple(documents),
        is_whole=is_whole,
        left_out=names.reasons.get(inside, ""),
    )


def _shown(batch: Batch) -> Iterable[str]:
    """The rows of a frequency list come with the counts that they are read as."""
    if batch.counts is None:
        return batch.texts()
    counted = zip(batch.texts(), batch.counts.tolist(), strict=True)
    return (text and f"{count:,} ×  {text}" for text, count in counted)


def _read_start(file: File, visit: Visit, documents: list[str]) -> bool:
    """Add the first documents, and say whether they are all."""
    room = _MOST_CHARACTERS
    with (
        opened(file, lambda _: visit.progress.check(), visit.progress) as tracked,
        closing(read_file(tracked, visit)) as parts,
    ):
        for rows in parts:
            for text, continues in zip(_shown(rows.batch), rows.continues, strict=True):
                if not text:
                    continue
                if not room or len(documents) == _MOST_DOCUMENTS:
                    return False
                documents.append((documents.pop() if continues and documents else "") + text[:room])
                if (room := room - len(text)) < 0:
                    return False
    return True
