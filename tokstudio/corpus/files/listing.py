"""Which files a source consists of."""

from __future__ import annotations

import os
import stat
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import xxhash

from tokstudio.corpus.errors import CorpusError
from tokstudio.corpus.files.outputs import Outputs, is_output, own_folders
from tokstudio.corpus.patterns import Patterns
from tokstudio.corpus.sources import Visit, readable_path, source_name
from tokstudio.files import is_scaffolding, user_path
from tokstudio.filetypes import ALONE, DatasetLayout, Neighbours, clutter
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.corpus import HUB_PREFIX, SAMPLE_NAME, Corpus

if TYPE_CHECKING:
    from tokstudio.hub.stores import Remote


class Span(NamedTuple):
    """The stretch of a file that one worker reads. `division.py` finds where it may lie."""

    start: int
    stop: int
    #: How much text of its first block belongs to the span before, and how much of its last block
    #: belongs to itself, if that is shared too.
    skipped: int
    kept: int
    #: The number of the line at `start`, or 0 if that is not known.
    line: int
    #: For Parquet, which of the row groups that are read. The bytes then only weigh the span.
    groups: slice | None
    #: What the format learned at the file's start.
    layout: Any
    is_last: bool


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
    #: Where to fetch it, if it is not on this machine. `path` is then its address.
    remote: Remote | None = None
    #: What stands for its content in a hash. If there is nothing, the content is read for that.
    version: str = ""
    #: At most one of these says which part is read: row groups of Parquet, runs of whole lines, or
    #: the lines that begin within so many bytes of a compressed file.
    groups: tuple[int, ...] = ()
    ranges: tuple[tuple[int, int], ...] = ()
    most_unpacked: int = 0
    #: Of `groups`, only so many rows.
    most_rows: int = 0
    #: How many of the file's bytes that part is.
    part_size: int = 0
    #: Unlike such a part, it is not read as a file of its own, but as a stretch of that.
    span: Span | None = None

    @property
    def read_size(self) -> int:
        return self.part_size or self.size

    def unkept(self) -> File:
        """The same file, for a process that should leave no copy of it on its disk."""
        return replace(self, remote=replace(self.remote, keeps=False)) if self.remote else self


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
        case "url":
            return _url_files(visit)
        case "path":
            return _local_files(source.location, visit)


def pinned(corpus: Corpus, progress: Progress = SILENT) -> Corpus:
    """With each Hub dataset at the commit that it is at now, for a job to keep to and to record."""
    sources = list(corpus.sources)
    commits: dict[tuple[str, str], str] = {}
    for index, source in enumerate(sources):
        if source.kind == "hub":
            from tokstudio.hub.datasets import Dataset

            if (key := (source.location, source.revision)) not in commits:
                commits[key] = Dataset(*key, progress).commit
            sources[index] = source.replace(revision=commits[key])
    return corpus.replace(sources=sources)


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
    from tokstudio.hub.datasets import Dataset
    from tokstudio.hub.layout import in_main_format

    source, corpus = visit.source, visit.corpus
    dataset = Dataset(source.location, source.revision, visit.progress)
    if source.by_names:
        paths = dataset.paths_by_name()
    else:
        subset = source.subset or (corpus.subset if source.has_subsets else "")
        trial = Patterns(corpus, source).reason_to_leave_out
        is_included = (lambda path: not trial(path)) if corpus.include else None
        paths = dataset.paths(subset, source.split or corpus.split, is_included)
    layout = DatasetLayout(raw=corpus.raw_datasets)
    reasons = {
        path: visit.patterns.reason_to_leave_out(path) or layout.reason_to_leave_out(path)
        for path in paths
    }
    if not (source.by_names or corpus.include):
        wanted = [path for path in paths if not reasons[path]]
        others = set(wanted).difference(in_main_format(wanted))
        reasons |= dict.fromkeys(others, "not in the dataset's main format")
    files = _remote_files({path: dataset.remote(path) for path in paths}, reasons, visit)
    return [replace(file, version="") for file in files] if source.by_names else files


def _url_files(visit: Visit) -> list[File]:
    from tokstudio.hub.stores import find

    source = visit.source
    if source.has_secret and not source.secret_url:
        raise CorpusError(
            f"The address {source.location} had a password or a query, which is never saved.",
            "Give the whole address again, in place of this source.",
        )
    found = find(source.location, source.secret_url or source.location, visit.progress)
    # The order and the rules are those of the same files in a folder.
    found = {inside: found[inside] for inside in sorted(found, key=_place_in_walk)}
    names = {inside.rpartition("/")[2] for inside in found}
    layout = DatasetLayout(found, raw=visit.corpus.raw_datasets)
    reasons = {
        path: path and (reason_to_leave_out(path, visit, names) or layout.reason_to_leave_out(path))
        for path in found
    }
    neighbours = Neighbours.of([inside for inside in found if not reasons[inside]])
    reasons = {path: why or page_part(path, neighbours, visit) for path, why in reasons.items()}
    return [replace(file, neighbours=neighbours) for file in _remote_files(found, reasons, visit)]


def _place_in_walk(inside: str) -> tuple[list[str], str]:
    *folders, name = inside.split("/")
    return folders, name


def _remote_files(
    found: Mapping[str, Remote], reasons: Mapping[str, str], visit: Visit
) -> list[File]:
    files = []
    for inside, remote in found.items():
        visit.ledger.find(remote.size)
        if reasons[inside]:
            visit.ledger.leave_file(inside, reasons[inside], remote.size)
        else:
            files.append(
                File(remote.name, remote.size, inside=inside, remote=remote, version=remote.version)
            )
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
