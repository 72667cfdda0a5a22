"""The folder of saved runs, which several windows and commands may use at once.

A run appears, leaves and returns by one rename of its folder, so readers need no lock.
"""

from __future__ import annotations

import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from tokstudio.analysis.record import Record
from tokstudio.files import WriteError, app_folder
from tokstudio.runs import format as run_format
from tokstudio.runs.format import DamagedRun, Run, RunError
from tokstudio.runs.variants import variant_name
from tokstudio.tokenizer.tokenizer import Tokenizer

TRASH_SECONDS = 7 * 24 * 3600


class RunStore:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or app_folder("data") / "runs"
        # Deleted runs wait here for an undo, and new ones until they are complete.
        self._aside = self.folder / ".aside"

    def save(
        self,
        tokenizer: Tokenizer,
        record: Record,
        attachments: Mapping[str, str] | None = None,
        *,
        name: str = "",
    ) -> str:
        """Save a training and return its id."""
        run_id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"
        name = name or default_name(record)
        run_format.write(self._aside / run_id, name, tokenizer, record, attachments or {})
        self.restore(run_id)
        return run_id

    def runs(self) -> list[Run | DamagedRun]:
        """Every run, newest first, and then those that cannot be read."""
        whole: list[Run] = []
        damaged: list[DamagedRun] = []
        for folder in sorted(self.folder.glob("[!.]*/")):
            try:
                whole.append(run_format.read_run(folder))
            except RunError as error:
                if folder.exists():  # Else another window has just deleted it.
                    damaged.append(DamagedRun(folder.name, str(error)))
        return [*sorted(whole, key=lambda run: run.created, reverse=True), *damaged]

    def run(self, run_id: str) -> Run:
        return run_format.read_run(self._folder_of(run_id))

    def tokenizer(self, run_id: str) -> Tokenizer:
        return run_format.read_tokenizer(self._folder_of(run_id))

    def attachments(self, run_id: str) -> dict[str, str]:
        return run_format.read_attachments(self._folder_of(run_id))

    def rename(self, run_id: str, name: str) -> None:
        if not name.strip():
            raise RunError("A run needs a name.", "Type at least one character.")
        with self._changing():
            run_format.rename(self._folder_of(run_id), name.strip())

    def delete(self, run_id: str) -> None:
        """Remove a run from the list. `restore` brings it back, for a week."""
        folder = self._folder_of(run_id)
        with self._changing():
            if folder.exists():
                folder.rename(self._aside / run_id).touch()

    def restore(self, run_id: str) -> None:
        folder = self._folder_of(run_id)
        with self._changing():
            if (self._aside / run_id).exists():
                (self._aside / run_id).rename(folder)
            elif not folder.exists():
                raise RunError(f"Run {run_id} was deleted for good.", "Train it again.")

    def _folder_of(self, run_id: str) -> Path:
        if not run_id or run_id.startswith(".") or Path(run_id).name != run_id:
            raise RunError(f"{run_id!r} is not a run's id.", "Take one from the list of runs.")
        return self.folder / run_id

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            self._aside.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock", timeout=10):
                yield
                for folder in self._aside.iterdir():
                    if time.time() - folder.stat().st_mtime > TRASH_SECONDS:
                        shutil.rmtree(folder, ignore_errors=True)
        except OSError as error:
            raise WriteError(self.folder, error) from error


def list_runs() -> list[Run | DamagedRun]:
    """The user's runs, as a job."""
    return RunStore().runs()


def default_name(record: Record) -> str:
    """Such as "Byte-level 32,000 on novels.txt"."""
    name, sources = variant_name(record.recipe, record.vocab_size), record.corpus.sources
    others = f" +{len(sources) - 1}" if len(sources) > 1 else ""
    return f"{name} on {sources[0].name}{others}" if sources else name
