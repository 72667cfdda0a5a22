"""Uploading an exported tokenizer to the Hub: look first, then one commit."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tokstudio.analysis.secrets import secret_like
from tokstudio.files import StrPath, user_path
from tokstudio.hub.errors import HubError, NotOnHub, SignInNeeded
from tokstudio.hub.names import Account, repo_problem
from tokstudio.hub.upload import Repository, Uploader
from tokstudio.progress import SILENT, Progress
from tokstudio.publish.card import card_for_hub, stated_facts
from tokstudio.publish.changes import (
    OVERRIDING,
    Changes,
    Folder,
    earlier_files,
    model_type,
    named,
    override_warning,
    plan_changes,
)
from tokstudio.publish.push_plan import PushPlan, PushRefused, PushResult
from tokstudio.recipe.card import card_problems
from tokstudio.tokenizer import filenames
from tokstudio.tokenizer.reading import NotATokenizer
from tokstudio.workflows.open import open_tokenizer
from tokstudio.workflows.result import TrainResult, export


def push(
    folder: StrPath,
    repo: str,
    *,
    private: bool = True,
    pull_request: bool = False,
    token: str | None = None,
    force: bool = False,
    allow_secrets: bool = False,
    progress: Progress = SILENT,
) -> PushResult:
    """Upload the tokenizer in `folder` to "owner/name", or to "name" in your own account.

    `force` lets it replace a tokenizer that is there. `allow_secrets` lets it upload a vocabulary
    that seems to hold e-mail addresses, keys or whole lines of the corpus.
    """
    plan = plan_push(
        folder, repo, private=private, pull_request=pull_request, token=token, progress=progress
    )
    if plan.secrets and not allow_secrets:
        raise PushRefused(plan.secrets_warning(), "To upload it anyway, pass allow_secrets=True.")
    if plan.needs_yes and not force:
        raise PushRefused(" ".join(plan.lines()), "To go ahead, pass force=True.")
    return carry_out(plan, token=token, progress=progress)


def sign_in(
    token: str | None = None, *, remember: bool = False, progress: Progress = SILENT
) -> Account:
    """Whose token this is. It is stored only with `remember`, and only if it may write."""
    progress.report("Signing in")
    uploader = Uploader(token, progress)
    account = _writer(uploader)
    if token and remember:
        uploader.remember()
    return account


def plan_push(
    source: TrainResult | StrPath,
    repo: str,
    *,
    private: bool = True,
    pull_request: bool = False,
    token: str | None = None,
    progress: Progress = SILENT,
) -> PushPlan:
    """Work out what pushing an export, or a result, would change. It only reads from the Hub."""
    if problem := repo_problem(repo):
        raise HubError(f"{repo!r} is not a repository name such as owner/name.", problem)
    with _exported(source, progress) as folder:
        progress.report("Checking the tokenizer")
        tokenizer = open_tokenizer(folder)
        if tokenizer.converted_from:
            raise HubError(f"{folder} has no tokenizer.json.", "Upload an exported folder.")
        secrets = tuple(secret_like(tokenizer))
        files = _files(folder)
    _require_valid_card(files.get(filenames.README, b""))
    progress.report("Looking at the repository")
    uploader = Uploader(token, progress)
    account = _writer(uploader, pull_request)
    repo = repo if "/" in repo else f"{account.user}/{repo}"
    there = uploader.look(repo)
    obstacle = None if pull_request else account.obstacle(there.name if there else repo)
    # An organisation can grant one repository to someone whose role does not allow it.
    if obstacle and not (there and uploader.may_write(there.name)):
        raise obstacle
    if there is None:
        if pull_request:
            raise NotOnHub(f"There is no {repo} to open a pull request on.", "Check the name.")
        files = _addressed(files, repo)
        changes = Changes(added=tuple(sorted(files)), card=filenames.README)
        return PushPlan(repo, private, False, None, changes, files, secrets, "")
    _refuse_to_expose(there, private)
    files, kind = _addressed(files, there.name), model_type(there)
    warning = override_warning(kind) if kind in OVERRIDING else ""
    changes = plan_changes(files, there)
    if ignored := there.ignored(changes.written):
        raise PushRefused(
            f"The .gitignore of {there.name} would make the Hub drop {', '.join(ignored)}. "
            "Nothing was uploaded.",
            "Take that rule out of the .gitignore, or choose another repository.",
        )
    return PushPlan(
        there.name, there.private, pull_request, there.commit, changes, files, secrets, warning
    )


def carry_out(
    plan: PushPlan, *, token: str | None = None, progress: Progress = SILENT
) -> PushResult:
    """Make the planned changes, unless the repository is no longer what the user was shown."""
    uploader = Uploader(token, progress)
    progress.report("Preparing the repository")
    if plan.changes.card in plan.changes.written:
        uploader.validate(plan.files[filenames.README])
    if plan.commit is None:
        uploader.create(plan.repo, private=plan.private)
    # Making a private repository succeeds also where a public one has just appeared.
    there = uploader.look(plan.repo)
    if there is None and plan.commit is None:
        raise SignInNeeded(
            f"{plan.repo} exists, but is private and hidden from this access token.",
            "Use a token that may read and write it, or choose another name.",
        )
    if there is None or not _is_as_planned(there, plan):
        raise PushRefused(f"{plan.repo} changed a moment ago.", "Try again to see the changes.")
    _refuse_to_expose(there, plan.private)
    changes, files = plan.changes, named(plan.files, plan.changes.card)
    url = uploader.page(there.name)
    if changes.written or changes.removed:
        written = {name: files[name] for name in changes.written}
        message = f"{'Update' if changes.replaced else 'Add'} the tokenizer"
        url = uploader.commit(
            there, written, changes.removed, message, pull_request=plan.pull_request
        )
    return PushResult(there.name, there.private, url, changes, plan.pull_request)


def _require_valid_card(card: bytes) -> None:
    if problems := list(card_problems(stated_facts(card), as_written=True)):
        faults = " ".join(f"{p.message} {p.fix.label}." for p in problems if p.fix)
        raise PushRefused(
            f"The Hub would reject the model card, so nothing was uploaded. {faults}",
            "Correct its licence and languages, and export again, or edit the top of the card.",
        )


def _writer(uploader: Uploader, pull_request: bool = False) -> Account:
    account = uploader.account()
    if account.read_only and not (pull_request and account.may_propose):
        raise SignInNeeded("This access token may only read.", "Make one with write access.")
    return account


def _is_as_planned(there: Repository, plan: PushPlan) -> bool:
    if plan.commit is None:
        return not any(name in there.names for name in plan.files)
    return there.commit == plan.commit


def _refuse_to_expose(there: Repository, private: bool) -> None:
    if private and not there.private:
        raise PushRefused(
            f"{there.name} exists and is public, but you asked for private. Nothing was uploaded.",
            "Choose another name, make it private in its settings on the Hub, or push it as "
            "public (--public on the command line).",
        )


@contextmanager
def _exported(source: TrainResult | StrPath, progress: Progress) -> Iterator[Path]:
    if isinstance(source, TrainResult):
        with TemporaryDirectory() as scratch:
            yield export(source, scratch, progress=progress).folder
    elif source and os.path.isdir(user_path(source)):  # noqa: PTH112 (is_dir can raise)
        yield user_path(source)
    else:
        raise NotATokenizer(
            f"{source or repr(source)} is not a folder.", "Give the folder of an export."
        )


def _addressed(files: dict[str, bytes], repo: str) -> dict[str, bytes]:
    card = files.get(filenames.README)
    return files if card is None else files | {filenames.README: card_for_hub(card, repo)}


def _files(folder: Path) -> dict[str, bytes]:
    """The tokenizer's own files and its card. Nothing else in the folder is ever uploaded."""
    try:
        here = Folder(folder)
        files = {name: here.read(name) for name in earlier_files(here) if (folder / name).is_file()}
        # Our card takes the spare name where README.md is about something else.
        card = next((n for n in (filenames.SPARE_CARD, filenames.README) if n in here.names), None)
        return files | {filenames.README: here.read(card)} if card else files
    except OSError as error:
        raise NotATokenizer(f"Could not read {error.filename}: {error.strerror}.") from error
