"""Opening any tokenizer: a folder, a file, a Hub name, or one that is held already."""

from __future__ import annotations

import os
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tokstudio.corpus.record import CorpusRecord
from tokstudio.errors import TokstudioError
from tokstudio.files import StrPath, user_path
from tokstudio.hub.errors import HubError
from tokstudio.hub.names import repo_problem
from tokstudio.progress import SILENT, Progress
from tokstudio.publish.staging import recover
from tokstudio.recipe.base import Answers, VocabularyFile
from tokstudio.recipe.corpus import Corpus
from tokstudio.recipe.recipe import Recipe
from tokstudio.runs.store import RunStore
from tokstudio.tokenizer import filenames
from tokstudio.tokenizer.backend import Backend, backend_errors
from tokstudio.tokenizer.reading import NotATokenizer, read_file, read_folder
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.workflows.result import TrainResult
from tokstudio.workflows.vocabularies.files import files_at
from tokstudio.workflows.vocabularies.questions import Unanswered, refuse_answers

_FILE_ENDINGS = (".json", ".txt", ".model", ".tiktoken", ".spm", ".toml")
_CHOICES = "Give a tokenizer's folder, its file, or a Hub name written owner/name."


def open_tokenizer(source: TokenizerSource, *, progress: Progress = SILENT) -> Tokenizer:
    """The tokenizer with its roles, length limit and chat template. No code of its own is run."""
    if isinstance(source, Tokenizer):
        return source
    if isinstance(source, TrainResult):
        return source.trained
    if isinstance(source, SavedRun | Handle):
        return _held(source)
    if isinstance(source, Backend):
        with backend_errors("Only a tokenizer that can be saved can be opened."):
            return Tokenizer(source.to_str())
    answers = Answers()
    if isinstance(source, VocabularyFile):
        answers, source = source, source.location
    if not os.fspath(source):
        raise NotATokenizer("No tokenizer was named.", _CHOICES)
    path = user_path(source)
    try:
        if path.exists():
            return _open_path(path, answers, progress)
        if isinstance(source, str) and may_be_on_hub(source):
            return _read(_fetched(source, progress), source, answers, progress)
    except OSError as error:
        raise NotATokenizer(
            f"Could not read {error.filename or source}: {error.strerror}.",
            "Check the path and its permissions.",
        ) from error
    raise NotATokenizer(f"There is no file or folder {source}.", f"Check the path. {_CHOICES}")


def answered(names: Sequence[str], given: Mapping[str, object]) -> list[str | VocabularyFile]:
    """Each vocabulary that asks something, with those of the answers that it takes."""
    sources: list[str | VocabularyFile] = []
    unused = dict(given)
    for name in names:
        try:
            open_tokenizer(name)
            sources.append(name)
        except Unanswered as error:
            taken = {key: given[key] for key in error.questions.names if key in given}
            unused = {key: value for key, value in unused.items() if key not in taken}
            sources.append(VocabularyFile(name, **taken))
    refuse_answers(Answers.model_validate(unused), "Each of these tokenizers")
    return sources


def _open_path(path: Path, answers: Answers, progress: Progress) -> Tokenizer:
    if not path.is_dir() and path.name != filenames.TOKENIZER:
        return _read(path, path.name, answers, progress)
    folder = path if path.is_dir() else path.parent
    recover(folder)
    return _read(folder, folder.resolve().name, answers, progress)


def _read(path: Path, name: str, answers: Answers, progress: Progress) -> Tokenizer:
    if files := files_at(path):
        from tokstudio.workflows.vocabularies.assembly import open_vocabulary

        progress.report(f"Converting {files.title}")
        return open_vocabulary(files, answers, name)
    tokenizer = read_folder(path, name) if path.is_dir() else read_file(path, name)
    refuse_answers(answers, name)
    return tokenizer


def may_be_on_hub(source: str) -> bool:
    """A mistyped path must not be sent to the Hub: only owner/name is, unless owner/ exists."""
    if "/" not in source or repo_problem(source) or source.endswith(_FILE_ENDINGS):
        return False
    return not Path(source.partition("/")[0]).exists()


def _fetched(name: str, progress: Progress) -> Path:
    from tokstudio.hub.download import tokenizer_files

    progress.report(f"Fetching {name}")
    try:
        return tokenizer_files(name, progress)
    except HubError as error:
        cause = f"There is no file or folder {name}. {error.cause}"
        raise type(error)(cause, error.remedy) from None


CAPACITY = 12


@dataclass(frozen=True)
class SavedRun:
    """The tokenizer of a run in the user's store."""

    id: str


@dataclass(frozen=True)
class Handle:
    """A tokenizer that the worker holds under `key`. Send `tokenizer` only after `NotHeld`."""

    key: int
    tokenizer: Tokenizer | None = None


class NotHeld(TokstudioError):
    """The worker is new, or has made room for other tokenizers."""


TokenizerSource = TrainResult | Tokenizer | Backend | StrPath | VocabularyFile | SavedRun | Handle

_shelf: OrderedDict[object, Tokenizer] = OrderedDict()


def _held(source: SavedRun | Handle) -> Tokenizer:
    """These cannot change, so they stay loaded, and a keystroke neither sends nor parses one."""
    key = source.key if isinstance(source, Handle) else source
    if key not in _shelf:
        _shelf[key] = _load(source)
    _shelf.move_to_end(key)
    if len(_shelf) > CAPACITY:
        _shelf.popitem(last=False)
    return _shelf[key]


def _load(source: SavedRun | Handle) -> Tokenizer:
    if isinstance(source, SavedRun):
        return RunStore().tokenizer(source.id)
    if source.tokenizer is None:
        raise NotHeld("The tokenizer is not loaded.", "Open it again.")
    return source.tokenizer


def training_recipe(source: TokenizerSource) -> Recipe | None:
    """The recipe that made a tokenizer, with the hashes of the text that it read."""
    if isinstance(source, SavedRun | TrainResult):
        record = (
            source.record if isinstance(source, TrainResult) else RunStore().run(source.id).record
        )
        return record.recipe.replace(corpus=with_hashes(record.recipe.corpus, record.corpus))
    if not isinstance(source, str | os.PathLike):
        return None
    path = user_path(source)
    folder = path.parent if path.name == filenames.TOKENIZER else path
    try:
        return Recipe.load(folder / filenames.RECIPE)
    except TokstudioError:
        return None  # Most tokenizers were not made here.


def with_hashes(corpus: Corpus, record: CorpusRecord) -> Corpus:
    pairs = zip(corpus.sources, record.sources, strict=False)
    return corpus.replace(sources=[source.replace(hash=read.hash) for source, read in pairs])
