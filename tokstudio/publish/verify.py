"""Proof that a saved folder, loaded as users will load it, is the tokenizer that was trained."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from tokstudio.analysis.probes import PROBES
from tokstudio.progress import SILENT, Progress
from tokstudio.tokenizer.backend import backend_errors, collector_paused
from tokstudio.tokenizer.roles import ROLES
from tokstudio.tokenizer.tokenizer import Tokenizer

STAGE = "Verifying"
_LONGEST_LINE = 2000
_ADDED_TOKENS_PROBED = 20


# Its modules import each other in circles, which two threads must not walk at once.
_importing = threading.Lock()


def transformers() -> Any:
    """The library, imported late because that is slow, and without its notice about PyTorch."""
    with _importing:
        os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
        import_module("transformers.models.auto.tokenization_auto")
        return import_module("transformers")


def preload(progress: Progress = SILENT) -> None:
    """Import transformers ahead of an export, without PyTorch, which would take seconds.

    That hides PyTorch for good, so it is for tokstudio's own processes only.
    """
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    transformers()


def trial_texts(tokenizer: Tokenizer, sample: Sequence[str]) -> list[str]:
    """Awkward texts, added tokens inside text, and lines of the corpus."""
    added = [token.content for token in tokenizer.pipeline.added]
    ends = dict.fromkeys(added[:_ADDED_TOKENS_PROBED] + added[-_ADDED_TOKENS_PROBED:])
    return [
        *PROBES,
        *(f"{token}one {token} two{token}" for token in ends),
        *(line[:_LONGEST_LINE] for line in sample),
    ]


def first_difference(
    tokenizer: Tokenizer, folder: Path, texts: Sequence[str], progress: Progress
) -> str:
    """How `AutoTokenizer` on this folder differs from the tokenizer; empty if it does not."""
    with collector_paused(), backend_errors("Run a health check on the tokenizer to see why."):
        loaded = transformers().AutoTokenizer.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False
        )
        if tokenizer.vocabulary.dropout:
            loaded.backend_tokenizer.model.dropout = None
        for what, ours, theirs in _comparisons(tokenizer, loaded, texts, progress):
            if ours != theirs:
                return what
    return ""


def _comparisons(
    tokenizer: Tokenizer, loaded: Any, texts: Sequence[str], progress: Progress
) -> Iterator[tuple[str, object, object]]:
    trained = tokenizer.steady.backend
    yield "the number of tokens", trained.get_vocab_size(), len(loaded)
    for role in ROLES:
        yield f"the {role} token", tokenizer.roles.get(role), getattr(loaded, f"{role}_token")
    yield "the padding side", tokenizer.padding_side, loaded.padding_side
    if tokenizer.max_length:
        yield "the maximum length", tokenizer.max_length, loaded.model_max_length
    # The template's file is read as text, which turns every kind of line end into \n.
    lines = (
        (template or "").splitlines()
        for template in (tokenizer.chat_template, loaded.chat_template)
    )
    yield "the chat template", next(lines), next(lines)
    for done, text in enumerate(texts):
        progress.report(STAGE, done, len(texts), "texts")
        ids = trained.encode(text).ids
        yield f"the ids of {text[:60]!r}", ids, loaded(text, verbose=False)["input_ids"]
        decoded = trained.decode(ids, skip_special_tokens=False)
        yield f"the decoding of {text[:60]!r}", decoded, loaded.decode(ids)
    pair = trained.encode(*PROBES[:2])
    again = loaded(*PROBES[:2], return_token_type_ids=True, verbose=False)
    yield "the ids of a pair", pair.ids, again["input_ids"]
    yield "the type ids of a pair", pair.type_ids, again["token_type_ids"]
