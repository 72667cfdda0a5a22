"""The one rule for whatever is written near a corpus.

No output replaces or removes a source, and none is read as input afterwards. Every writer calls
`protect` before it writes. Exports, datasets and recipes carry marks by which the reader leaves
them out of a folder; any other file is written inside `unmarked`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.listing import list_files
from tokstudio.corpus.files.outputs import is_output, note
from tokstudio.corpus.sources import Visit, readable_path
from tokstudio.errors import TokstudioError
from tokstudio.files import user_path
from tokstudio.recipe.corpus import Corpus, Source


class WouldReplaceSource(TokstudioError):
    """No option allows this."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{readable_path(str(path))} is part of the corpus, which is never overwritten.",
            "Write somewhere else, or leave that file out of the corpus.",
        )


def protect(paths: Iterable[Path], *corpora: Corpus) -> None:
    """Refuse to go on if replacing or removing these would cost a source."""
    if found := sources_among(paths, *corpora):
        raise WouldReplaceSource(found[0])


@contextmanager
def unmarked(paths: Sequence[Path], *corpora: Corpus) -> Iterator[None]:
    """Around the writing of files that look like anybody's, such as a vocab.txt or a CSV file."""
    protect(paths, *corpora)
    yield
    sources = [source for corpus in corpora for source in corpus.sources]
    note(path for path in paths if any(_may_hold(source, path) for source in sources))


def sources_among(paths: Iterable[Path], *corpora: Corpus) -> list[Path]:
    """Those that are a file of a corpus under any name or link, or a folder that holds one."""
    present = {path: _files_at(path) for path in paths if os.path.lexists(path)}
    # A folder's listing leaves outputs out, so replacing only those needs no walk through it.
    walk = not all(map(is_output, present))
    read = {
        _identity(file)
        for corpus in corpora
        for source in corpus.sources
        if present
        for file in _files_of(corpus, source, present, walk=walk)
    }
    return [path for path, files in present.items() if read & {*map(_identity, files)} - {None}]


def _files_of(corpus: Corpus, source: Source, near: Iterable[Path], *, walk: bool) -> list[Path]:
    """The source's files, or at least those of them that are `near`."""
    if source.kind == "hub":
        # Whole copies are read from the Hub's cache, which has a folder for each dataset.
        folder = "--".join(["datasets", *source.location.split("/")[:2]])
        return [path for path in near if folder in _real(path).parts]
    if source.kind != "path" or "\0" in source.location:
        return []
    location = user_path(source.location)
    if not os.path.lexists(location):
        # It has moved, or an exported recipe gives only its name and size.
        return [path for path in near if (path.name, _size(path)) == (location.name, source.size)]
    if not os.path.isdir(location):  # noqa: PTH112 (Path.is_dir raises without permission)
        return [location]
    try:
        return [Path(file.path) for file in list_files(Visit(corpus, source))] if walk else []
    except CorpusError:
        return [path for path in near if _may_hold(source, path) and not is_output(path)]


def _may_hold(source: Source, path: Path) -> bool:
    """Whether the source is a folder above `path`. One that is not found goes by its name."""
    if source.kind != "path" or "\0" in source.location:
        return False
    location, above = user_path(source.location), _real(path.parent)
    if os.path.lexists(location):
        return above.is_relative_to(_real(location))
    return location.name in (*above.parts, *path.absolute().parent.parts)


def _files_at(path: Path) -> list[Path]:
    return [path, *path.rglob("*")] if path.is_dir() else [path]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _size(path: Path) -> int | None:
    return path.stat().st_size if path.is_file() else None


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
