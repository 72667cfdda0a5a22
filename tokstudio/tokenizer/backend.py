"""The tokenizers library: the JSON that it takes, and its ways of failing."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import tokenizers
from pydantic_core import from_json, to_json

from tokstudio.display import byte_size
from tokstudio.errors import TokstudioError

#: The library's own tokenizer, which runs ours.
Backend = tokenizers.Tokenizer
#: A tokenizer.json, or a part of one.
Json = dict[str, Any]

NO_MODEL: Json = {"type": "BPE", "vocab": {}, "merges": []}
#: The library needs about 90 bytes of memory for each byte that it is given, and aborts without.
MOST_BYTES_AT_ONCE = 4_000_000


class BackendError(TokstudioError):
    """The tokenizers library refused something, or panicked."""


def require_small_stretch(size: int) -> None:
    if size > MOST_BYTES_AT_ONCE:
        raise TokstudioError(
            f"A document has a stretch of over {byte_size(MOST_BYTES_AT_ONCE)} that this tokenizer"
            " must take in at once, such as one run of combining marks.",
            "Remove that document, or break the stretch up with spaces or line ends.",
        )


@contextmanager
def backend_errors(remedy: str = "") -> Iterator[None]:
    """Translate the library's bare `Exception`s, and its panics, which are not even that."""
    try:
        yield
    except BaseException as error:
        if type(error) is Exception or type(error).__name__ == "PanicException":
            raise BackendError(str(error).rstrip(".") + ".", remedy) from error
        raise


@contextmanager
def collector_paused() -> Iterator[None]:
    """With a list for each of 250,000 entries, collecting would take longer than parsing."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


def json_text(values: Json) -> str:
    # json.dumps makes a tuple for each entry, and a vocabulary's worth sets off the collector.
    return to_json(values).decode()


def backend_of(**parts: object) -> Backend:
    """A backend with just these parts of a tokenizer.json."""
    backend: Backend = Backend.from_str(json_text({"model": NO_MODEL, **parts}))
    return backend


def as_rewritten(**parts: object) -> Json:
    """The parts as the library writes them: with today's names, and every default."""
    rewritten: Json = from_json(backend_of(**parts).to_str())
    return rewritten


def flatten(stage: Json | None) -> list[Json]:
    """The steps of a normalizer, pre-tokenizer, post-processor or decoder, out of any Sequence."""
    if stage is None:
        return []
    if stage["type"] != "Sequence":
        return [stage]
    members = next(value for value in stage.values() if isinstance(value, list))
    return [step for member in members for step in flatten(member)]


def sequence(steps: list[Json], key: str) -> Json | None:
    """The inverse of `flatten`. `key` is what tokenizer.json calls the list."""
    if len(steps) > 1:
        return {"type": "Sequence", key: steps}
    return steps[0] if steps else None
