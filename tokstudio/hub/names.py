"""The Hub's names, accounts and access tokens, without its client, for the window to check."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from tokstudio.hub.errors import SignInNeeded

MAX_NAME_LENGTH = 96
DEFAULT_ENDPOINT = "https://huggingface.co"


def name_problem(name: str) -> str:
    """Why this cannot be the name of an owner or of a repository; empty if it can."""
    if not name:
        return "Type a name."
    if not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
        return "Use only the letters a to z, digits, '-', '_' and '.'."
    if len(name) > MAX_NAME_LENGTH:
        return f"Use at most {MAX_NAME_LENGTH} characters."
    if name[0] in "-." or name[-1] in "-.":
        return "A name cannot start or end with '-' or '.'."
    if "--" in name or ".." in name:
        return "A name cannot hold '--' or '..'."
    return "A name cannot end with '.git'." if name.endswith(".git") else ""


def repo_problem(repo: str) -> str:
    """Why this is neither "name" nor "owner/name"; empty if it is one of them."""
    if "://" in repo:
        return "Leave out the start of the web address."
    return next(filter(None, map(name_problem, repo.split("/", 1))), "")


def new_token_url() -> str:
    """The page on which a user makes an access token that may write."""
    endpoint = os.environ.get("HF_ENDPOINT", DEFAULT_ENDPOINT).rstrip("/")
    return f"{endpoint}/settings/tokens/new?tokenType=write"


@dataclass(frozen=True)
class Account:
    user: str
    #: Those that the user may write to.
    organisations: tuple[str, ...]
    read_only: bool


class Token(str):
    """An access token. Its repr hides it, so that it stays out of logs of a job's arguments."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "Token(...)"


def clean_token(pasted: str | None) -> Token:
    """The token without the spaces and line ends around it."""
    token = Token((pasted or "").strip())
    if not token:
        raise SignInNeeded(
            "You are not signed in to the Hub.",
            f"Run `hf auth login` or set HF_TOKEN. Tokens are made at {new_token_url()}",
        )
    if not re.fullmatch(r"[!-~]+", token):
        raise SignInNeeded(
            "That is not an access token: it holds a space or an unusual character.",
            "Copy the token again. It starts with hf_.",
        )
    return token
