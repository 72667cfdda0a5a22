"""A dataset's file: where it may be written, how it gets there, and packed ids as .npy."""

from __future__ import annotations

import glob
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from pydantic import ByteSize, TypeAdapter

from tokstudio.corpus.protection import protect
from tokstudio.dataset.settings import DatasetError, OutputExists
from tokstudio.display import byte_size
from tokstudio.files import StrPath, WriteError, atomic_path, user_path
from tokstudio.recipe.corpus import Corpus

if TYPE_CHECKING:
    from tokstudio.dataset.rows import RowBlock

#: Less is more likely a number without its unit.
_LEAST_SHARD_BYTES = 10_000


def is_npy(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def check_output(output: StrPath, corpus: Corpus, *, force: bool, sharded: bool = False) -> Path:
    path = user_path(output)
    try:
        replaced = shards_of(path) if sharded else [path]
        is_folder = any(each.is_dir() for each in replaced)
    except OSError as error:
        raise WriteError(path, error) from error
    if is_folder or path.suffix.lower() not in (".parquet", ".npy"):
        raise DatasetError(
            f"{path} is {'a folder' if is_folder else 'not a .parquet or .npy file'}.",
            "Give a file name that ends in .parquet, or in .npy for packed ids.",
        )
    protect(replaced, corpus)
    refuse_to_replace(replaced, force)
    return path


@contextmanager
def dataset_file(path: Path, *, force: bool) -> Iterator[BinaryIO]:
    """A file to write in, which takes the name `path` once the block has ended well."""
    with atomic_path(path) as temporary, temporary.open("w+b") as file:
        refuse_to_replace([path], force)  # We may have waited for a job that has now written it.
        yield file
        refuse_to_replace([path], force)  # Other programs know nothing of the lock.


def refuse_to_replace(paths: Iterable[Path], force: bool) -> None:
    if not force and (path := next(filter(Path.exists, paths), None)):
        raise OutputExists(f"{path} exists.", "Choose another name, or replace it with --force.")


def shard_names(path: Path, count: int) -> list[Path]:
    return [path.with_stem(f"{path.stem}-{number:05}-of-{count:05}") for number in range(count)]


def shards_of(path: Path) -> list[Path]:
    """The numbered files of that name that exist."""
    number = "[0-9]" * 5
    return sorted(path.parent.glob(f"{glob.escape(path.stem)}-{number}-of-{number}{path.suffix}"))


def shard_bytes(size: object) -> int:
    """From a number of bytes, or a text such as "500MB". 0 stands for one file."""
    try:
        number = int(TypeAdapter(ByteSize).validate_python(size or 0))
    except (ValueError, OverflowError):
        number = -1
    if number and number < _LEAST_SHARD_BYTES:
        raise DatasetError(
            f"A shard's size cannot be {size!r}.",
            f"Give at least {byte_size(_LEAST_SHARD_BYTES)}, with its unit, such as 500MB.",
        )
    return number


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
