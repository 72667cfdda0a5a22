"""Checks of the vocabulary's entries and ids."""

from __future__ import annotations

import itertools
import operator
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from tokstudio.analysis.finding import Finding
from tokstudio.analysis.secrets import secret_like
from tokstudio.display import counted
from tokstudio.tokenizer.backend import BackendError, backend_errors, backend_of
from tokstudio.tokenizer.tokenizer import Tokenizer

# Entries such as [unused7] or <extra_id_3> are kept free on purpose.
_PLACEHOLDER = re.compile(r"<[\w|/]+>|\[\w+\]|madeupword\d+")
_RUN = 64


def ids(tokenizer: Tokenizer) -> Finding:
    if fault := next(_id_faults(tokenizer), ""):
        return Finding(
            "ids",
            "fail",
            "The ids are not 0 to n-1, each with one token, so they will not fit an embedding.",
            fault,
            "Train again here: special tokens are then cut out of the corpus and keep their ids.",
        )
    return Finding("ids", "pass", f"Ids run from 0 to {len(tokenizer.tokens) - 1:,} with no hole.")


def _id_faults(tokenizer: Tokenizer) -> Iterator[str]:
    model = tokenizer.vocabulary
    added = [(token.content, token.id) for token in tokenizer.contents.pipeline.added]
    if not model.irregular_ids and tokenizer.pipeline is tokenizer.contents.pipeline:
        return  # Each added token has its entry's id, or the next after the model's.
    tokens: dict[int, str] = {}
    for token, token_id in (*zip(model.tokens, model.numbers, strict=True), *added):
        if tokens.setdefault(token_id, token) != token:
            yield f"{tokens[token_id]} and {token} both have the id {token_id}"
    for token, token_id in added:
        if (actual := tokenizer.ids.get(token)) != token_id:
            yield f"The file gives {token} the id {token_id}, but it loads as {actual}"
    for token_id in range(len(tokens)):
        if token_id not in tokens:
            yield f"No token has the id {token_id}; the largest of {len(tokens):,} is {max(tokens)}"


def unreachable_tokens(tokenizer: Tokenizer) -> Finding:
    spelling = tokenizer.spelling
    found = _never_merged(tokenizer) if tokenizer.vocabulary.is_bpe else _never_cut(tokenizer)
    lost = [
        t for t in found if len(t) > 1 and t not in spelling.added and not _PLACEHOLDER.fullmatch(t)
    ]
    if not lost:
        return Finding("unreachable_tokens", "pass", "No entry was found that text cannot produce.")
    return Finding(
        "unreachable_tokens",
        "warn",
        f"{counted(len(lost), 'entry', 'entries')} can never come out of any text.",
        ", ".join(map(spelling.readable, lost[:5])),
        "Each wastes an embedding row. Add tokens with `tokstudio extend`, not by hand.",
    )


def _never_merged(tokenizer: Tokenizer) -> list[str]:
    vocabulary = tokenizer.vocabulary
    if vocabulary.whole_first:
        return []
    is_unbuilt = np.isin(
        vocabulary.irregular_ids or np.arange(len(vocabulary)), vocabulary.merge_ids[2], invert=True
    )
    unbuilt = itertools.compress(vocabulary.tokens, is_unbuilt.tolist())
    return [token for token in unbuilt if len(vocabulary.markers.bare(token)) > 1]


def _never_cut(tokenizer: Tokenizer) -> list[str]:
    """Words that the pipeline always changes or cuts apart before the model sees them."""
    spelling, marker = tokenizer.spelling, tokenizer.spelling.space

    def survives(token: str) -> bool:
        try:
            with backend_errors():
                return any(token in cut for cut in tokenizer.pipeline.cut(spelling.text_of(token)))
        except BackendError:
            return True  # The check of encoding reports it.

    def is_lost(token: str) -> bool:
        text = spelling.text_of(token)
        return "\ufffd" not in text and any(map(str.isalpha, text)) and not survives(token)

    # Parts of words, like parts of characters, depend on what stands beside them.
    words = [token for token in tokenizer.vocabulary.tokens if len(token) > 1]
    if spelling.markers.prefix:
        words = list(itertools.filterfalse(spelling.markers.continues, words))
    # Where many words run together come through as one, each does: that saves most of the work.
    groups = [w for w in words if w[0] == marker], [w for w in words if w[0] != marker]
    runs = [group[at : at + _RUN] for group in groups for at in range(0, len(group), _RUN)]
    joined = [run[0] + "".join([word.removeprefix(marker) for word in run[1:]]) for run in runs]
    doubtful = itertools.compress(runs, map(operator.not_, _whole(tokenizer, joined)))
    lost = set(filter(is_lost, itertools.chain.from_iterable(doubtful)))
    return list(filter(lost.__contains__, words))


def _whole(tokenizer: Tokenizer, words: list[str]) -> list[bool]:
    """Which words' texts become that very piece, with or without a space marker before it."""
    vocab = {m + word: at for m in ("", tokenizer.spelling.space) for at, word in enumerate(words)}
    model = {"type": "WordLevel", "vocab": vocab | {"": len(words)}, "unk_token": ""}
    backend = backend_of(**tokenizer.pipeline.json() | {"added_tokens": []}, model=model)
    with suppress(BackendError), backend_errors():
        encodings = backend.encode_batch_fast(list(map(tokenizer.spelling.text_of, words)))
        return [at in encoding.ids for at, encoding in enumerate(encodings)]
    return [False] * len(words)


def secrets(tokenizer: Tokenizer) -> Finding:
    if found := secret_like(tokenizer):
        return Finding(
            "secrets",
            "warn",
            f"{counted(len(found), 'entry', 'entries')} may be an e-mail address, a key or a "
            "whole line.",
            ", ".join(found[:5]),
            "Remove them from the corpus and train again before you share this tokenizer.",
        )
    return Finding("secrets", "pass", "No entry looks like an e-mail address, a key or a line.")
