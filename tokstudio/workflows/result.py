"""What a training gives back, and its export: a folder that is verified before it appears."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tokstudio.analysis.record import Record
from tokstudio.corpus.protection import protect, sources_among
from tokstudio.files import StrPath, WriteError
from tokstudio.progress import SILENT, Progress
from tokstudio.publish.card import model_card
from tokstudio.publish.changes import (
    OVERRIDING,
    Changes,
    ExportError,
    Folder,
    WouldReplace,
    earlier_files,
    model_type,
    named,
    override_warning,
    plan_changes,
    with_manifest,
)
from tokstudio.publish.privacy import public_settings
from tokstudio.publish.runtimes import tokenizers_1
from tokstudio.publish.staging import (
    install,
    recover,
    staged,
    writable_folder,
    write_files,
)
from tokstudio.publish.verify import STAGE, first_difference, trial_texts
from tokstudio.recipe import storage
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer import filenames
from tokstudio.tokenizer.backend import Backend
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.tokenizer.writing import files_of

SAMPLE_LINES = 200
Reload = Callable[[Tokenizer, Path, Sequence[str], Progress], str]


@dataclass(frozen=True)
class TrainResult:
    """A trained tokenizer, with the recipe and the figures that belong to it."""

    trained: Tokenizer
    record: Record = field(repr=False)
    #: Lines of the corpus, to verify an export on. They are never written anywhere.
    sample: tuple[str, ...] = field(default=(), repr=False)
    #: Further files for the export, by name.
    attachments: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)

    @property
    def tokenizer(self) -> Backend:
        """Yours to change: `save_pretrained` always writes the tokenizer as it was trained."""
        return self.trained.tokenizer

    def save_pretrained(self, folder: StrPath, *, force: bool = False) -> Path:
        """Write a verified folder that `AutoTokenizer` loads. `force` replaces an earlier one."""
        export(self, folder, force=force)
        return Path(folder)


@dataclass(frozen=True)
class ExportReport:
    folder: Path
    changes: Changes
    #: How many texts the reloaded folder was compared on.
    verified_texts: int
    #: What the user should know: a README that was kept, a library that refuses the pipeline.
    notes: tuple[str, ...]


def export(
    result: TrainResult,
    folder: StrPath,
    *,
    force: bool = False,
    reload: Reload = first_difference,
    progress: Progress = SILENT,
) -> ExportReport:
    """Write a verified tokenizer into `folder`. `force` lets it replace an earlier one.

    `reload` may run the verification elsewhere, where transformers is loaded already.
    """
    tokenizer, recipe = result.trained, result.record.recipe
    target = check_target(folder, recipe, force)
    progress.report("Saving")
    with staged(target) as stage:
        saved = files_of(tokenizer)
        write_files(stage, saved)
        progress.report(STAGE)
        texts = trial_texts(tokenizer, result.sample)
        _verify(
            partial(reload, tokenizer, stage, texts, progress), stage, model_type(Folder(target))
        )
        documents = _documents(result)
        place = _place(target, recipe)
        changes = plan_changes(saved | documents, place)
        protect((target / name for name in changes.replaced + changes.removed), recipe.corpus)
        write_files(stage, named(documents, changes.card))
        progress.check()
        _refuse_to_replace(target, place, force)  # Another export may have finished meanwhile.
        install(stage, changes)
    notes = (*changes.card_notes(), *map(str, tokenizers_1.obstacles(tokenizer)))
    return ExportReport(target.absolute(), changes, len(texts), notes)


def check_target(folder: StrPath, recipe: Recipe, force: bool = False) -> Path:
    """Raise now what an export into `folder` would raise about the folder. It creates nothing.

    An adapted tokenizer may have the very pipeline that the folder's model insists on, so for
    it only the export's verification can tell.
    """
    target = writable_folder(folder)
    try:
        recover(target)
        kind = model_type(Folder(target))
        if kind in OVERRIDING and recipe.base is None:
            raise _overridden(kind)
        place = _place(target, recipe)
        protect((target / name for name in earlier_files(place)), recipe.corpus)
        _refuse_to_replace(target, place, force)
    except OSError as error:
        raise WriteError(target, error) from error
    return target


def _place(target: Path, recipe: Recipe) -> Folder:
    """The folder, in which a vocab.txt that is the corpus is no part of a tokenizer."""
    place = Folder(target)
    lists = (target / name for name in filenames.PLAIN_VOCABULARY_FILES)
    place.names -= {path.name for path in sources_among(lists, recipe.corpus)}
    return place


def _refuse_to_replace(target: Path, place: Folder, force: bool) -> None:
    if not force and (earlier := filenames.tokenizer_files(place.names)):
        raise WouldReplace(target, earlier)


def _verify(reload: Callable[[], str], stage: Path, kind: str) -> None:
    """Reload the staged files as they will be loaded: beside the folder's model, if it has one."""
    model_config = stage / filenames.MODEL_CONFIG
    if kind:
        model_config.write_text(json.dumps({"model_type": kind}))
    difference = reload()
    model_config.unlink(missing_ok=True)
    if not difference:
        return
    if kind and not reload():
        raise _overridden(kind)
    raise ExportError(
        f"Nothing was exported: reloaded with AutoTokenizer, it differs in {difference}.",
        "Run a health check on the tokenizer, and check its special tokens and their roles.",
    )


def _overridden(kind: str) -> ExportError:
    return ExportError(override_warning(kind), "Export to a folder of its own, and load it there.")


def _documents(result: TrainResult) -> dict[str, bytes]:
    settings = public_settings(result.record)
    recipe = Recipe.model_validate(settings)
    return with_manifest(result.attachments) | {
        filenames.RECIPE: storage.dumps(settings).encode(),
        filenames.README: model_card(result.trained, result.record, recipe),
    }
