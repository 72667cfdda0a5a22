"""Files from the Hub, through its standard cache. What was fetched once also works offline."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from tokstudio.hub.client import call
from tokstudio.hub.errors import HubError, HubUnavailable
from tokstudio.hub.names import repo_problem
from tokstudio.hub.waiting import patiently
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
    folder = snapshot(name, "model", _TOKENIZER_FILES, progress)
    if (folder / filenames.TOKENIZER).exists():
        return folder
    return snapshot(name, "model", _TOKENIZER_FILES + _VOCABULARY_FILES, progress)


def model_config(name: str, progress: Progress = SILENT) -> Path:
    """A model's config.json."""
    path = snapshot(name, "model", ["config.json"], progress) / "config.json"
    if not path.is_file():
        raise HubError(f"{name} has no config.json.", "Name a model, not only a tokenizer.")
    return path


def snapshot(
    repo: str, kind: str, files: Sequence[str], progress: Progress, revision: str = ""
) -> Path:
    """The cached folder of a commit, with these of its files. A busy Hub is waited for."""
    if problem := repo_problem(repo):
        raise HubError(f"{repo!r} is not a Hub name such as owner/name.", problem)
    fetch = partial(
        snapshot_download,
        repo,
        repo_type=kind,
        revision=revision or None,
        allow_patterns=list(files),
    )

    def attempt() -> Path:
        try:
            folder = Path(str(call(fetch, f"{kind} {repo}", progress)))
        except HubUnavailable:
            with suppress(LocalEntryNotFoundError):
                return Path(str(fetch(local_files_only=True)))
            raise
        # Without the Hub, the library finds a commit only by its folder, even an empty one.
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        return folder

    return patiently(attempt, progress)
