"""Where a dataset may be written, and how it gets there."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from tokstudio.corpus.files.listing import list_files
from tokstudio.corpus.sources import Visit
from tokstudio.dataset.settings import DatasetError, OutputExists
from tokstudio.files import StrPath, WriteError, atomic_path, user_path
from tokstudio.progress import Progress
from tokstudio.recipe.corpus import Corpus

_COPY_BYTES = 1 << 22


def is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def check_output(output: StrPath, corpus: Corpus, *, force: bool, progress: Progress) -> Path:
    path = user_path(output)
    try:
        is_folder, exists = path.is_dir(), path.exists()
    except OSError as error:
        raise WriteError(path, error) from error
    if is_folder or path.suffix.lower() not in (".parquet", ".npy"):
        raise DatasetError(
            f"{path} is {'a folder' if is_folder else 'not a .parquet or .npy file'}.",
            "Give a file name that ends in .parquet, or in .npy for packed ids.",
        )
    if exists and _is_read(path, corpus, progress):
        raise DatasetError(
            f"{path} is part of the corpus, which is never overwritten.",
            "Write to another file, outside the corpus's folders.",
        )
    if exists and not force:
        raise OutputExists(f"{path} exists.", "Choose another name, or replace it with --force.")
    return path


def _is_read(path: Path, corpus: Corpus, progress: Progress) -> bool:
    return any(
        path.samefile(file.path)
        for source in corpus.sources
        if source.kind in ("path", "hub")
        for file in list_files(Visit(corpus, source, progress))
    )


@contextmanager
def scratch_files(path: Path) -> Iterator[Callable[[], BinaryIO]]:
    """Makes nameless files beside `path`, which the system removes even if we are killed."""
    try:
        with ExitStack() as files:
            path.parent.mkdir(parents=True, exist_ok=True)
            yield lambda: files.enter_context(tempfile.TemporaryFile(dir=path.parent))
    except OSError as error:
        raise WriteError(path, error) from error


def save(finished: BinaryIO, path: Path, progress: Progress) -> None:
    """Move the bytes over from the end, so that the disk need not hold them twice."""
    size = finished.seek(0, os.SEEK_END)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        for start in reversed(range(0, size, _COPY_BYTES)):
            finished.seek(start)
            file.seek(start)
            file.write(finished.read())
            finished.truncate(start)
            progress.report("Saving", size - start, size, "bytes")
