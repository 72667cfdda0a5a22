"""Other formats, for tools that cannot read a tokenizer.json."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

from tokstudio.publish.changes import ExportError
from tokstudio.publish.gguf import gguf_files, gguf_obstacle
from tokstudio.publish.obstacles import KEEP_THE_JSON, Obstacle, require_same_ids
from tokstudio.publish.runtimes.tiktoken import ranks_obstacle
from tokstudio.publish.sentencepiece import sentencepiece_files, sentencepiece_obstacle
from tokstudio.recipe.splits import one_pattern
from tokstudio.tokenizer.backend import Json
from tokstudio.tokenizer.spelling import from_byte_chars
from tokstudio.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True)
class Format:
    title: str
    description: str
    #: Why a tokenizer cannot take this form, if there is a reason.
    problem: Callable[[Tokenizer], Obstacle | str | None]
    #: The files, given texts to check them on.
    files: Callable[[Tokenizer, Sequence[str]], Mapping[str, str | bytes]]


def _merges_problem(tokenizer: Tokenizer) -> str:
    if not tokenizer.vocabulary.is_bpe:
        return "Only BPE has merges."
    text = "".join(map("".join, tokenizer.vocabulary.merges))
    if " " in text or _breaks(text):
        return "Some tokens hold a space or a line end, which merges.txt cannot express."
    return ""


def _merges_files(tokenizer: Tokenizer, _: Sequence[str]) -> dict[str, str]:
    merges = ["#version: 0.2", *map(" ".join, tokenizer.vocabulary.merges)]
    return {
        "vocab.json": json.dumps(_ids(tokenizer), ensure_ascii=False),
        "merges.txt": "\n".join(merges) + "\n",
    }


def _list_problem(tokenizer: Tokenizer) -> str:
    if tokenizer.vocabulary.kind not in ("WordPiece", "WordLevel"):
        return "Only a WordPiece or WordLevel model is described by its tokens alone."
    ids = _ids(tokenizer)
    if any(_breaks(token) or token != token.rstrip() for token in ids):
        return "Some tokens hold a line end or end in a space, which vocab.txt cannot express."
    if list(ids.values()) != list(range(len(ids))):
        return "The ids have gaps, and in vocab.txt an id is a line number."
    return ""


def _list_files(tokenizer: Tokenizer, _: Sequence[str]) -> dict[str, str]:
    return {"vocab.txt": "".join(f"{token}\n" for token in _ids(tokenizer))}


def _tiktoken_files(tokenizer: Tokenizer, texts: Sequence[str]) -> dict[str, str]:
    special = {token.content: token.id for token in tokenizer.pipeline.added}
    ranks = {
        from_byte_chars(token): i for token, i in _ids(tokenizer).items() if token not in special
    }
    settings = {"pat_str": one_pattern(tokenizer.pipeline), "special_tokens": special}
    _check_with_tiktoken(tokenizer, ranks, settings, texts)
    lines = (f"{base64.b64encode(token).decode()} {rank}\n" for token, rank in ranks.items())
    return {
        "ranks.tiktoken": "".join(lines),
        "tiktoken.json": json.dumps(settings, indent=2, ensure_ascii=False) + "\n",
    }


def _check_with_tiktoken(
    tokenizer: Tokenizer, ranks: dict[bytes, int], settings: Json, texts: Sequence[str]
) -> None:
    import tiktoken

    try:
        theirs = tiktoken.Encoding("export", mergeable_ranks=ranks, **settings)
    except ValueError as error:
        cause = f"tiktoken cannot run the split pattern: {error}."
        raise ExportError(cause, KEEP_THE_JSON) from error
    # tiktoken takes a piece that is a token as it is, so every token is tried as a text too.
    texts = [*texts, *(token.decode(errors="ignore") for token in ranks)]
    require_same_ids(tokenizer, "tiktoken", partial(theirs.encode, allowed_special="all"), texts)


def _ids(tokenizer: Tokenizer) -> dict[str, int]:
    """Every token, added ones too, in id order."""
    return dict(sorted(tokenizer.ids.items(), key=itemgetter(1)))


def _breaks(text: str) -> bool:
    return "\n" in text or "\r" in text


FORMATS = {
    "gguf": Format(
        "GGUF",
        "For llama.cpp, with a script that converts your model with this tokenizer.",
        gguf_obstacle,
        gguf_files,
    ),
    "sentencepiece": Format(
        "SentencePiece",
        "A tokenizer.model, checked against the SentencePiece library.",
        sentencepiece_obstacle,
        sentencepiece_files,
    ),
    "merges": Format(
        "vocab.json and merges.txt",
        "The vocabulary and merges, without the pipeline, as GPT-2 stored them.",
        _merges_problem,
        _merges_files,
    ),
    "vocab": Format(
        "vocab.txt",
        "One token a line, without the pipeline, as BERT stored them.",
        _list_problem,
        _list_files,
    ),
    "tiktoken": Format(
        "tiktoken ranks",
        "With the split pattern and special tokens, checked against tiktoken.",
        ranks_obstacle,
        _tiktoken_files,
    ),
}
