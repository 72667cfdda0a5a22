"""Which files a source consists of."""

from __future__ import annotations

import os
import stat
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

import xxhash

from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.outputs import Outputs, is_output, own_folders
from tokstudio.corpus.sources import Visit, readable_path, source_name
from tokstudio.files import is_scaffolding, user_path
from tokstudio.filetypes import ALONE, DatasetLayout, Neighbours, clutter
from tokstudio.recipe.corpus import HUB_PREFIX, SAMPLE_NAME


@dataclass(frozen=True, slots=True)
class File:
    """A file as it was when it was listed."""

    path: str
    size: int
    modified: int = 0
    #: The path inside the folder; empty for a file that the user named.
    inside: str = ""
    #: Pasted text and the sample are held in memory.
    content: bytes | None = None
    neighbours: Neighbours = ALONE


def list_files(visit: Visit) -> list[File]:
    """The source's files in a fixed order. All that is found is entered in `visit.ledger`."""
    source = visit.source
    match source.kind:
        case "text" | "sample":
            text = source.location if source.kind == "text" else _sample(source.location)
            content = text.encode(errors="surrogatepass")
            visit.ledger.find(len(content))
            return [File(source_name(source), len(content), content=content)]
        case "hub":
            return _hub_files(visit)
        case "path":
            return _local_files(source.location, visit)


def stamp_of(files: list[File]) -> str:
    """A hash of the names, sizes and dates."""
    facts = [(file.path, file.size, file.modified) for file in files]
    return xxhash.xxh3_128_hexdigest(ascii(facts).encode())


def reason_to_leave_out(
    inside: str, visit: Visit, siblings: Collection[str] = (), *, container: bool = False
) -> str:
    """Why a path in a folder or archive is not read, if it is not."""
    by_pattern = visit.patterns.reason_to_leave_out(inside, container=container)
    return clutter(inside, siblings) or by_pattern


def page_part(name: str, neighbours: Neighbours, visit: Visit) -> str:
    """A reason to leave out what serves web pages, unless the user has said what to read."""
    corpus = visit.corpus
    is_wanted = corpus.include or corpus.format == "text" or corpus.extract == "never"
    return "part of a web page's design" if not is_wanted and neighbours.is_page_part(name) else ""


def unreadable(path: str, error: OSError) -> CorpusError:
    if isinstance(error, FileNotFoundError):
        return CorpusError(
            f"{readable_path(path)} does not exist.",
            f"Check the path. A Hub dataset is written {HUB_PREFIX}owner/name.",
        )
    return CorpusError(
        f"Could not read {readable_path(path)}: {error.strerror or error}.",
        "Check that you may read it, and that its disk is still connected.",
    )


def _sample(name: str) -> str:
    if name != SAMPLE_NAME:
        raise CorpusError(f"There is no sample {name!r}.", f"The sample is {SAMPLE_NAME!r}.")
    from pydoc_data.topics import topics

    return "\n".join(topics.values())


def _hub_files(visit: Visit) -> list[File]:
    from tokstudio.hub.download import dataset_files

    files, layout = [], DatasetLayout(raw=visit.corpus.raw_datasets)
    for path in dataset_files(visit.source.location, visit.progress):
        # The Hub's cache keeps a repository's files under snapshots/<commit>/.
        inside = path.as_posix().rpartition("/snapshots/")[2].partition("/")[2]
        status = path.stat()
        visit.ledger.find(status.st_size)
        if reason := reason_to_leave_out(inside, visit) or layout.reason_to_leave_out(inside):
            visit.ledger.leave_file(inside, reason, status.st_size)
        else:
            files.append(File(str(path), status.st_size, status.st_mtime_ns, inside))
    return files


def _local_files(location: str, visit: Visit) -> list[File]:
    if not location or "\0" in location:
        raise CorpusError(f"{location!r} is not a path.", "Give a file or a folder.")
    path = str(user_path(location))
    try:
        status = Path(path).stat()
        if stat.S_ISDIR(status.st_mode):
            return _folder_files(path, visit)
    except OSError as error:
        raise unreadable(error.filename or path, error) from error
    if not stat.S_ISREG(status.st_mode):
        raise CorpusError(
            f"{readable_path(path)} is a pipe or a device, which cannot be read twice.",
            "Save its text to a file first.",
        )
    visit.ledger.find(status.st_size)
    return [File(path, status.st_size, status.st_mtime_ns)]


def _folder_files(path: str, visit: Visit) -> list[File]:
    found, files = list(_walk(path, visit)), []
    neighbours = Neighbours.of([inside for inside, _, _ in found])
    for inside, entry, (size, modified) in found:
        if reason := page_part(inside, neighbours, visit):
            visit.ledger.leave_file(readable_path(inside), reason, size)
        else:
            files.append(File(entry, size, modified, inside, None, neighbours))
    return files


def _walk(root: str, visit: Visit) -> Iterator[tuple[str, str, tuple[int, int]]]:
    """Each file's path inside `root`, its full path, and its size and time of change."""
    folders, own = [(root, "")], own_folders()
    while folders:
        folder, prefix = folders.pop()
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan if not is_scaffolding(entry.name)}
        below, outputs = [], Outputs(Path(folder), entries, own)
        paths = {name: f"{name}/" if each.is_dir() else name for name, each in entries.items()}
        layout = DatasetLayout(paths.values(), raw=visit.corpus.raw_datasets)
        for name, entry in sorted(entries.items()):
            visit.progress.check()
            inside, is_folder = prefix + name, entry.is_dir(follow_symlinks=False)
            reason = reason_to_leave_out(inside, visit, entries, container=is_folder) or (
                "" if is_folder or entry.is_file() else "a link to a folder, or not a file"
            )
            reason = reason or layout.reason_to_leave_out(paths[name])
            if not reason and (is_output(Path(entry)) if entry.is_symlink() else name in outputs):
                reason = "written by tokstudio"
            if is_folder and reason:
                visit.ledger.leave_folder(readable_path(inside), reason)
            elif is_folder:
                below.append((entry.path, f"{inside}/"))
            else:
                status = entry.stat(follow_symlinks=not reason)
                visit.ledger.find(status.st_size)
                if reason:
                    visit.ledger.leave_file(readable_path(inside), reason, status.st_size)
                else:
                    yield inside, entry.path, (status.st_size, status.st_mtime_ns)
        folders += reversed(below)
