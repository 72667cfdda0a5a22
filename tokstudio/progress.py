"""How long-running code reports progress and learns that it should stop."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass

from tokstudio.errors import Cancelled

REPORT_INTERVAL = 0.05


@dataclass(frozen=True)
class Update:
    """One report. `total` is 0 when unknown; `partial` is a result so far, for live displays."""

    stage: str
    done: float = 0
    total: float = 0
    unit: str = ""
    partial: object = None


def _never() -> bool:
    return False


class Progress:
    """Passed down to every slow function, which calls `report` or `check` every 100 ms or so."""

    def __init__(
        self,
        listener: Callable[[Update], None] | None = None,
        *,
        cancelled: Callable[[], bool] = _never,
        keep_requested: Callable[[], bool] = _never,
    ) -> None:
        self._listener = listener
        self._cancelled = cancelled
        #: True once the user has asked to stop early and keep what has been learned.
        self.keep_requested = keep_requested
        self._stage = ""
        self._reported_at = 0.0

    def check(self) -> None:
        """Raise `Cancelled` if the user has cancelled. Safe on any thread."""
        if self._cancelled():
            raise Cancelled

    def report(
        self,
        stage: str,
        done: float = 0,
        total: float = 0,
        unit: str = "",
        partial: Callable[[], object] | None = None,
    ) -> None:
        """Check for Cancel and tell the listener, at a limited rate within one stage.

        `partial` is called only for the reports that are delivered.
        """
        self.check()
        if self._listener is None:
            return
        now = time.monotonic()
        if stage != self._stage or now - self._reported_at >= REPORT_INTERVAL:
            self._stage, self._reported_at = stage, now
            self._listener(Update(stage, done, total, unit, partial() if partial else None))

    def listened(self, listener: Callable[[Update], None]) -> Progress:
        """With the same Cancel, for a part of a job whose reports need adding up."""
        return Progress(listener, cancelled=self._cancelled)

    def relayed(
        self,
        *,
        label: str = "",
        partial: Callable[[], object] | None = None,
        also_stop: Callable[[], bool] = _never,
    ) -> Progress:
        """For one part of a job. `label` goes before its stages, and `partial` replaces its own."""

        def relay(update: Update) -> None:
            stage = f"{label}: {update.stage}" if label else update.stage
            self.report(stage, update.done, update.total, update.unit, partial)

        return Progress(relay, cancelled=lambda: self._cancelled() or also_stop())


SILENT = Progress()
