"""A dataset's file: where it may be written, how it gets there, and packed ids as .npy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from tokstudio.corpus.protection import protect
from tokstudio.dataset.settings import DatasetError, OutputExists
from tokstudio.files import StrPath, WriteError, atomic_path, user_path
from tokstudio.recipe.corpus import Corpus

if TYPE_CHECKING:
    from tokstudio.dataset.rows import RowBlock


def is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def check_output(output: StrPath, corpus: Corpus, *, force: bool) -> Path:
    path = user_path(output)
    try:
        is_folder = path.is_dir()
    except OSError as error:
        raise WriteError(path, error) from error
    if is_folder or path.suffix.lower() not in (".parquet", ".npy"):
        raise DatasetError(
            f"{path} is {'a folder' if is_folder else 'not a .parquet or .npy file'}.",
            "Give a file name that ends in .parquet, or in .npy for packed ids.",
        )
    protect([path], corpus)
    _refuse_to_replace(path, force)
    return path


@contextmanager
def dataset_file(path: Path, *, force: bool) -> Iterator[BinaryIO]:
    """A file to write in, which takes the name `path` once the block has ended well."""
    with atomic_path(path) as temporary, temporary.open("w+b") as file:
        _refuse_to_replace(path, force)  # We may have waited for a job that has now written it.
        yield file
        _refuse_to_replace(path, force)  # Other programs know nothing of the lock.


def _refuse_to_replace(path: Path, force: bool) -> None:
    if path.exists() and not force:
        raise OutputExists(f"{path} exists.", "Choose another name, or replace it with --force.")


def id_type(largest_id: int) -> np.dtype[np.generic]:
    return np.dtype("<u2" if largest_id < 1 << 16 else "<u4")


def write_npy(blocks: Iterable[RowBlock], file: BinaryIO, largest_id: int) -> None:
    """One flat array, for `numpy.load(path, mmap_mode="r")`."""
    dtype, size = id_type(largest_id), 0
    # NumPy pads a header so that it can be rewritten in place for any length.
    _write_header(file, dtype, size)
    for block in blocks:
        file.write(block.lists["input_ids"].astype(dtype).data)
        size += int(block.offsets[-1])
    file.seek(0)
    _write_header(file, dtype, size)


def _write_header(file: BinaryIO, dtype: np.dtype[np.generic], size: int) -> None:
    header = {"descr": dtype.str, "fortran_order": False, "shape": (size,)}
    np.lib.format.write_array_header_1_0(file, header)
