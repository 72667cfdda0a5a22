"""The Hub's names, accounts and access tokens, without its client, for the window to check."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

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


def endpoint() -> str:
    return os.environ.get("HF_ENDPOINT", DEFAULT_ENDPOINT).rstrip("/")


def new_token_url() -> str:
    """The page on which a user makes an access token that may write."""
    return f"{endpoint()}/settings/tokens/new?tokenType=write"


@dataclass(frozen=True)
class Account:
    user: str
    #: Those that the user may write to, with this token.
    organisations: tuple[str, ...]
    read_only: bool
    #: The owners and repositories that a fine-grained token may write to; None for other tokens.
    scope: tuple[str, ...] | None = None
    #: A fine-grained token may be allowed to open pull requests, and nothing else.
    may_propose: bool = field(default=True, compare=False)
    #: The user's role in each organisation where that role may not write.
    barred: Mapping[str, str] = field(default_factory=dict, compare=False)

    @classmethod
    def parse(cls, reply: Mapping[str, Any]) -> Account:
        """From the Hub's answer to "who am I?"."""
        token = (reply.get("auth") or {}).get("accessToken") or {}
        roles = {org["name"]: org.get("roleInOrg") for org in reply.get("orgs") or []}
        barred = {name: role for name, role in roles.items() if role in ("read", "no_access")}
        scope, read_only = None, token.get("role") == "read"
        may_propose = not read_only
        if rights := token.get("fineGrained"):
            grants = [(each["entity"], each["permissions"]) for each in rights.get("scoped") or []]
            scope = tuple(
                entity.get("name", "")
                for entity, allowed in grants
                if "repo.write" in allowed and entity.get("type") in ("user", "org", "model")
            )
            given = [rights.get("global") or [], *(allowed for _, allowed in grants)]
            read_only = not scope
            may_propose = bool(scope) or any("discussion.write" in each for each in given)
        writable = (name for name in roles if name not in barred and _covers(scope, name))
        return cls(reply["name"], tuple(writable), read_only, scope, may_propose, barred)

    @property
    def owners(self) -> tuple[str, ...]:
        """Where a new repository can be made."""
        return (self.user,) * _covers(self.scope, self.user) + self.organisations

    @property
    def places(self) -> tuple[str, ...]:
        """The owners, and the single repositories that the token may write to."""
        return self.owners + tuple(name for name in self.scope or () if "/" in name)

    def obstacle(self, repo: str) -> SignInNeeded | None:
        """Why "owner/name" cannot be written to, as far as the account tells."""
        owner, denied = repo.partition("/")[0], f"You are denied access to {repo}"
        if _covers(self.places, owner) or _covers(self.places, repo):
            return None
        if role := next((r for org, r in self.barred.items() if _covers((org,), owner)), None):
            return SignInNeeded(
                f"{denied}: your role in {owner} is {role}, which may not write.",
                "Ask its administrator for the write role, or upload to your own account.",
            )
        if self.scope is not None:
            return SignInNeeded(
                f"{denied}: this fine-grained token may write only to {', '.join(self.scope)}.",
                f"Give it write access to {owner} in its settings on the Hub, or use another.",
            )
        return SignInNeeded(
            f"{denied}: you are signed in as {self.user}, who is not a member of {owner}.",
            "Check the owner's name, or open a pull request on a repository that exists.",
        )


def _covers(names: tuple[str, ...] | None, name: str) -> bool:
    """None stands for every name. The Hub ignores letter case."""
    return names is None or name.lower() in map(str.lower, names)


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
