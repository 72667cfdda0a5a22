"""A pattern that matches nothing is an error: a mistyped one would let in what it should not."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.listing import File
from tokstudio.corpus.files.unpacking import may_be_archive
from tokstudio.corpus.sources import Visit
from tokstudio.files import user_path


def require_matches(
    listed: Sequence[tuple[Visit, list[File]]], in_archives: Collection[str] | None = None
) -> None:
    """Refuse a pattern that matches nothing, unless an archive that is still unread may yet."""
    visits = [visit for visit, _ in listed]

    def unmatched() -> list[str]:
        matched = set(in_archives or ()).union(*(visit.patterns.matched for visit in visits))
        return [pattern for pattern in visits[0].patterns.meanings if pattern not in matched]

    if not visits or not unmatched():
        return
    if in_archives is None and any(may_be_archive(file) for _, files in listed for file in files):
        return
    for visit in visits:
        _match_inside_left_out(visit)
    for pattern in unmatched():
        option = "exclude" if pattern in visits[0].corpus.exclude else "include"
        raise CorpusError(
            f"The {option} pattern {pattern!r} matches nothing.",
            "Correct it or remove it. Patterns choose among the files of folders, archives and"
            " datasets; to leave out a whole source, remove the source.",
        )


def _match_inside_left_out(visit: Visit) -> None:
    """Show the patterns every path of a folder, also in the folders that were not opened."""
    if visit.source.kind == "path":
        root = user_path(visit.source.location)
        for folder, folders, files in os.walk(root):
            visit.progress.check()
            prefix = Path(folder).relative_to(root).as_posix()
            for name in (*folders, *files):
                visit.patterns.reason_to_leave_out(f"{prefix}/{name}")
