"""What can go wrong on the Hub or another server. None of these errors holds a credential."""

from __future__ import annotations

from tokstudio.errors import TokstudioError


class HubError(TokstudioError):
    """The Hub refused a request, or could not answer it."""


class HubUnavailable(HubError):
    """No network, offline mode, a time-out or a busy server: the same request may work later."""


class Busy(HubUnavailable):
    """It is worth waiting for: `seconds`, if the server said how long."""

    def __init__(
        self, cause: str, remedy: str, seconds: int = 0, *, is_broken: bool = False
    ) -> None:
        super().__init__(cause, remedy)
        self.seconds = seconds
        #: The answer did not arrive whole.
        self.is_broken = is_broken


class SignInNeeded(HubError):
    """There is no access token, or the one there is will not do."""


class NotOnHub(HubError):
    """The repository does not exist, or is hidden from this user."""
