"""Files from the Hub, through its standard cache. What was fetched once also works offline."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import get_cached_repo_tree, hf_hub_download, snapshot_download
from huggingface_hub.errors import CachedRepoTreeNotFoundError, LocalEntryNotFoundError
from huggingface_hub.utils.tqdm import tqdm

from tokstudio.filetypes import TRAINING_SPLIT, clutter, format_of
from tokstudio.hub.client import call
from tokstudio.hub.errors import HubError, HubUnavailable
from tokstudio.hub.names import repo_problem
from tokstudio.progress import SILENT, Progress
from tokstudio.tokenizer import filenames

_TOKENIZER_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "config.json",
)
_VOCABULARY_FILES = (
    *filenames.OPENED_VOCABULARIES,
    "*.tiktoken",
    filenames.TIKTOKEN_SETTINGS,
    filenames.ADDED_TOKENS,
)


def tokenizer_files(name: str, progress: Progress = SILENT) -> Path:
    """The cached folder that holds a model's tokenizer files. No weights or code are fetched."""
    folder = _snapshot(name, "model", _TOKENIZER_FILES, progress)
    if (folder / filenames.TOKENIZER).exists():
        return folder
    return _snapshot(name, "model", _TOKENIZER_FILES + _VOCABULARY_FILES, progress)


def model_config(name: str, progress: Progress = SILENT) -> Path:
    """A model's config.json."""
    path = _snapshot(name, "model", ["config.json"], progress) / "config.json"
    if not path.is_file():
        raise HubError(f"{name} has no config.json.", "Name a model, not only a tokenizer.")
    return path


def dataset_files(name: str, progress: Progress = SILENT) -> list[Path]:
    """A dataset's data files in name order: those of its training split, if it has one.

    "owner/name/path" takes only that folder or file of the dataset.
    """
    parts = name.strip("/").split("/")
    repo, inside = "/".join(parts[:2]), "/".join(parts[2:])
    commit = _snapshot(repo, "dataset", [], progress).name
    try:
        tree = get_cached_repo_tree(repo, repo_type="dataset", revision=commit)
    except CachedRepoTreeNotFoundError:  # Another program cached a part of it.
        raise HubUnavailable(f"{repo} is not fully cached.", "Connect to the Hub.") from None
    sizes = {file.path: file.size for file in tree}
    chosen = _data_files(sorted(sizes), inside)
    if not chosen:
        raise HubError(
            f"The dataset {name} has no data files that tokstudio reads.",
            "It needs Parquet, Arrow, JSON, CSV or text files; loading scripts are never run.",
        )
    fetch = partial(hf_hub_download, repo, repo_type="dataset", revision=commit)
    total, done, paths = sum(sizes[file] for file in chosen), 0, []
    for file in chosen:
        download = partial(fetch, file, tqdm_class=_reporter(progress, done, total))
        paths.append(Path(str(call(download, f"dataset {repo}", progress))))
        done += sizes[file]
    return paths


def _snapshot(repo: str, kind: str, files: Sequence[str], progress: Progress) -> Path:
    if problem := repo_problem(repo):
        raise HubError(f"{repo!r} is not a Hub name such as owner/name.", problem)
    fetch = partial(snapshot_download, repo, repo_type=kind, allow_patterns=list(files))
    try:
        return Path(str(call(fetch, f"{kind} {repo}", progress)))
    except HubUnavailable:
        with suppress(LocalEntryNotFoundError):
            return Path(str(fetch(local_files_only=True)))
        raise


def _data_files(paths: list[str], inside: str) -> list[str]:
    names = {path.rpartition("/")[2] for path in paths}
    data = [
        path
        for path in paths
        if (not inside or f"{path}/".startswith(f"{inside}/"))
        and format_of(path)
        and not clutter(path, names)
    ]
    # Beside other data, a workbook is a copy of it or a description.
    data = [path for path in data if format_of(path) != "Excel"] or data
    return [path for path in data if TRAINING_SPLIT.search(path.lower())] or data


def _reporter(progress: Progress, before: int, total: int) -> Any:
    """A class for the library to count one file's bytes with."""

    class Reporter(tqdm):
        def update(self, n: int = 1) -> None:
            self.n: int = self.n + n
            progress.report("Downloading", before + self.n, total, "bytes")

        def update_transfer(self, *_: object, **__: object) -> None:
            """Xet counts the bytes on the wire too; without these it would use a second bar."""

        set_transfer_postfix_str = update_transfer

    return Reporter
