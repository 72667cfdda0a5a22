"""What a push would do, for the user to see before anything is sent, and what it did."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from tokstudio.display import counted
from tokstudio.errors import TokstudioError
from tokstudio.publish.changes import Changes

_SECRETS_SHOWN = 5


class PushRefused(TokstudioError):
    """The push would do something that the user has not agreed to. Nothing was uploaded."""


@dataclass(frozen=True)
class PushPlan:
    repo: str
    #: The visibility that the repository really has, or will be made with.
    private: bool
    pull_request: bool
    #: The commit that the changes were worked out against; None for a new repository.
    commit: str | None
    changes: Changes
    #: The very bytes that were inspected, with the card as README.md.
    files: Mapping[str, bytes] = field(repr=False)
    #: Vocabulary entries that look like e-mail addresses, keys or whole lines.
    secrets: tuple[str, ...] = field(repr=False)
    #: Why the tokenizer would not load as it should from there; empty if it would.
    warning: str

    @property
    def needs_yes(self) -> bool:
        """Whether it would overwrite something, or publish a tokenizer that loads wrongly."""
        overwrites = bool(self.changes.replaced or self.changes.removed)
        return (overwrites and not self.pull_request) or bool(self.warning)

    def lines(self) -> list[str]:
        visibility = "private" if self.private else "public"
        state = (
            f"exists, and is {visibility}" if self.commit else f"is new, and will be {visibility}"
        )
        lines = [f"{self.repo} {state}.", *self.changes.lines()]
        if self.pull_request:
            lines.append("The changes are proposed in a pull request.")
        return [*lines, self.warning] if self.warning else lines

    def secrets_warning(self) -> str:
        shown = ", ".join(secret[:60] for secret in self.secrets[:_SECRETS_SHOWN])
        more = ", and more" if len(self.secrets) > _SECRETS_SHOWN else ""
        return (
            f"The vocabulary holds {counted(len(self.secrets), 'entry', 'entries')} that may be "
            f"an e-mail address, a key or a line from the corpus: {shown}{more}. "
            "Whoever can see the repository can read the vocabulary."
        )


@dataclass(frozen=True)
class PushResult:
    repo: str
    private: bool
    #: The page of the repository, or of the pull request.
    url: str
    changes: Changes
    pull_request: bool

    @property
    def summary(self) -> str:
        place = f"{self.repo} ({'private' if self.private else 'public'})"
        if not (self.changes.written or self.changes.removed):
            return f"{place} already holds this tokenizer."
        if self.pull_request:
            return f"Opened a pull request on {place}. The code below works once it is merged."
        return f"Uploaded to {place}."
