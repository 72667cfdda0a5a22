"""One line of a health report."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Status = Literal["pass", "warn", "fail"]


@dataclass(frozen=True)
class Finding:
    """A finding that does not pass has an example and a remedy."""

    name: str
    status: Status
    detail: str
    example: str = ""
    remedy: str = ""
    #: False where the check could not run. It is then never shown as a pass.
    measured: bool = True

    @property
    def title(self) -> str:
        return self.name.replace("_", " ").capitalize()
