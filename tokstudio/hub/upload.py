"""Signing in to the Hub, looking at a repository, and committing to it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from huggingface_hub import (
    CommitOperationAdd,
    CommitOperationDelete,
    HfApi,
    RepoFile,
    RepoFolder,
    constants,
    get_session,
    get_token,
    hf_raise_for_status,
    login,
)
from huggingface_hub.errors import BadRequestError
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from pathspec import GitIgnoreSpec

from tokstudio.hub.client import call
from tokstudio.hub.errors import HubError, NotOnHub, SignInNeeded
from tokstudio.hub.names import Account, clean_token
from tokstudio.progress import Progress

T = TypeVar("T")

#: Only cards, configs and attachments are ever read; a larger file is none of these.
_LARGEST_READ = 50_000_000


def has_login() -> bool:
    """Whether a token is at hand. `get_token` is not asked, since it may renew one online."""
    return bool(os.environ.get("HF_TOKEN")) or Path(constants.HF_TOKEN_PATH).is_file()


class Uploader:
    """Requests as one user: the owner of `token`, or else whoever is signed in."""

    def __init__(self, token: str | None, progress: Progress) -> None:
        self._progress = progress
        self._token = clean_token(token or call(get_token, "your login", progress))
        self._api = HfApi(token=self._token, library_name="tokstudio")

    def account(self) -> Account:
        return self._call(lambda: Account.parse(self._api.whoami()), "your account")

    def may_write(self, repo: str) -> bool:
        """The Hub's own word on a repository that exists."""
        try:
            self._call(lambda: self._api.auth_check(repo, write=True), repo)
        except (NotOnHub, SignInNeeded):
            return False
        return True

    def validate(self, card: bytes) -> None:
        """Raise what a commit with this card would raise about it."""

        def ask() -> None:
            # The library asks this only as a part of a commit, when the repository is made.
            asked = {"content": card.decode(errors="replace"), "repoType": "model"}
            url = f"{self._api.endpoint}/api/validate-yaml"
            reply = get_session().post(url, json=asked, headers=build_hf_headers(token=self._token))
            try:
                hf_raise_for_status(reply)
            except BadRequestError as error:
                faults = (str(fault.get("message")) for fault in reply.json().get("errors", []))
                raise ValueError(" ".join(faults)) from error

        self._call(ask, "the model card")

    def remember(self) -> None:
        """Store the token as `hf auth login` does, for every Hugging Face tool of this user."""
        self._call(lambda: login(self._token), "your login")

    def look(self, repo: str) -> Repository | None:
        """The repository as it is now; None if there is none."""

        def fetch() -> Repository:
            info = self._api.model_info(repo)
            return self._at(info.id, info.private is True, str(info.sha))

        try:
            return self._call(fetch, repo)
        except NotOnHub:
            return None

    def create(self, repo: str, *, private: bool) -> None:
        """Make the repository. If it is there already, its visibility does not change."""
        self._call(lambda: self._api.create_repo(repo, private=private, exist_ok=True), repo)

    def read(self, at: Repository, name: str) -> bytes:
        def fetch() -> bytes:
            path = self._api.hf_hub_download(at.name, name, revision=at.commit)
            return Path(str(path)).read_bytes()

        return self._call(fetch, at.name)

    def commit(
        self,
        onto: Repository,
        files: Mapping[str, bytes],
        removed: Collection[str],
        message: str,
        *,
        pull_request: bool,
    ) -> str:
        """Make one commit, unless `onto` has changed, read it back, and return its page."""
        additions = [CommitOperationAdd(name, data) for name, data in files.items()]
        deletions = [
            CommitOperationDelete(name, is_folder=isinstance(onto.entries[name], RepoFolder))
            for name in removed
        ]
        total, done = sum(map(len, files.values())), 0
        # Large files go ahead, one by one for the progress bar; nothing shows until the commit.
        for addition in additions:
            self._progress.report("Uploading", done, total, "bytes")
            self._call(partial(self._send_ahead, onto.name, addition, pull_request), onto.name)
            done += len(files[addition.path_in_repo])
        self._progress.report("Committing")
        made = self._call(
            lambda: self._api.create_commit(
                onto.name,
                [*additions, *deletions],
                commit_message=message,
                create_pr=pull_request,
                parent_commit=onto.commit,
            ),
            onto.name,
        )
        page = made.pr_url or self.page(onto.name)
        self._progress.report("Reading the commit back")
        try:
            now = self._call(lambda: self._at(onto.name, onto.private, made.oid), onto.name)
        except HubError as error:
            raise HubError(
                f"The commit was made, but could not be read back. {error.cause}",
                f"Look at {page}, or upload again: that sends only what is missing.",
            ) from None
        wrong = [n for n, data in files.items() if n not in now.names or not now.holds(n, data)]
        if wrong := wrong + [name for name in removed if name in now.names]:
            raise HubError(
                f"The Hub took the commit, but left out the changes to {', '.join(wrong)}.",
                f"Look at {page} for a rule that ignores them, as in a .gitignore, and try again.",
            )
        return page

    def page(self, repo: str) -> str:
        return f"{self._api.endpoint}/{repo}"

    def _at(self, repo: str, private: bool, commit: str) -> Repository:
        entries = {entry.path: entry for entry in self._api.list_repo_tree(repo, revision=commit)}
        return Repository(repo, private, commit, entries, self)

    def _send_ahead(self, repo: str, addition: CommitOperationAdd, pull_request: bool) -> None:
        self._api.preupload_lfs_files(repo, [addition], create_pr=pull_request, free_memory=False)

    def _call(self, work: Callable[[], T], subject: str) -> T:
        return call(work, subject, self._progress, token=self._token)


@dataclass(frozen=True)
class Repository:
    """The top folder of a model repository at one commit."""

    name: str
    private: bool
    commit: str
    entries: Mapping[str, RepoFile | RepoFolder]
    uploader: Uploader

    @property
    def names(self) -> Collection[str]:
        return self.entries.keys()

    def read(self, name: str) -> bytes:
        entry = self.entries[name]
        readable = isinstance(entry, RepoFile) and entry.size <= _LARGEST_READ
        return self.uploader.read(self, name) if readable else b""

    def ignored(self, names: Collection[str]) -> list[str]:
        """Those that the Hub would drop from a commit without a word."""
        rules = self.read(".gitignore") if ".gitignore" in self.names else b""
        try:
            spec = GitIgnoreSpec.from_lines(rules.decode("utf-8-sig", "replace").splitlines())
        except ValueError:  # Git passes over a broken pattern. The commit is read back anyway.
            return []
        return list(filter(spec.match_file, names))

    def holds(self, name: str, data: bytes) -> bool:
        """Whether the file has this content, going by its hash."""
        entry = self.entries[name]
        if not isinstance(entry, RepoFile):
            return False
        if entry.lfs:
            return entry.lfs.sha256 == hashlib.sha256(data).hexdigest()
        blob = b"blob %d\0" % len(data) + data
        return entry.blob_id == hashlib.sha1(blob, usedforsecurity=False).hexdigest()
