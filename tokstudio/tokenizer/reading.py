"""A tokenizer's files, read as transformers reads them but as data only: no code is run."""

from __future__ import annotations

from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from pydantic_core import from_json

from tokstudio.display import byte_size, printable
from tokstudio.errors import TokstudioError
from tokstudio.files import read_bytes
from tokstudio.tokenizer import filenames
from tokstudio.tokenizer.backend import (
    BackendError,
    Json,
    backend_errors,
    backend_of,
    collector_paused,
)
from tokstudio.tokenizer.pipeline import AddedToken
from tokstudio.tokenizer.post_processor import PostProcessor
from tokstudio.tokenizer.roles import ROLES, Role, conventional_roles
from tokstudio.tokenizer.tokenizer import Contents, Tokenizer

MAX_FILE_BYTES = 256_000_000
#: transformers writes about 1e30 for "no limit".
_LONGEST_REAL_LIMIT = 10**9
GENERIC_CLASSES = ("PreTrainedTokenizerFast", "TokenizersBackend")
_MODEL_KEYS = ("processor_class", "response_schema")
_A, _B = ({"Sequence": {"id": name, "type_id": number}} for number, name in enumerate("AB"))
_PASS_THROUGH = {
    "type": "TemplateProcessing",
    "single": [_A],
    "pair": [_A, _B],
    "special_tokens": {},
}


class NotATokenizer(TokstudioError):
    """The path or name does not lead to a tokenizer that can be opened."""


def read_folder(folder: Path, name: str) -> Tokenizer:
    if not (folder / filenames.TOKENIZER).exists():
        lone = [file for file in filenames.VOCABULARY_FILES if (folder / file).is_file()]
        raise _no_tokenizer_json(name, lone)
    return with_config(read_file(folder / filenames.TOKENIZER, name), folder)


def with_config(tokenizer: Tokenizer, folder: Path) -> Tokenizer:
    """With what the folder's other files say."""
    config = read_settings(folder / filenames.CONFIG)
    try:
        tokenizer = _without_idle_template(_with_added_tokens(tokenizer, config), config)
        limit = config.get("model_max_length") or 0
        return tokenizer.with_settings(
            roles=_roles(folder, config, tokenizer),
            max_length=int(limit) if 0 < limit <= _LONGEST_REAL_LIMIT else None,
            padding_side="left" if config.get("padding_side") == "left" else "right",
            chat_template=_chat_template(folder, config),
            model_settings=_model_settings(config),
        )
    except (TypeError, KeyError, ValueError, AttributeError) as error:
        raise damaged(folder / filenames.CONFIG, f"a value has the wrong form ({error})") from error


def read_file(path: Path, name: str) -> Tokenizer:
    """A tokenizer.json on its own, which states no roles and no length limit."""
    if path.name in filenames.VOCABULARY_FILES:
        raise _no_tokenizer_json(name, [path.name])
    tokenizer = Tokenizer(read_text(path), name=name)
    with collector_paused():
        return tokenizer.knowing(contents=_contents(path, tokenizer))


def _contents(path: Path, tokenizer: Tokenizer) -> Contents:
    values = _parse(path, tokenizer.tokenizer_json)
    if not isinstance(values.get("model"), dict):
        if values and all(isinstance(value, int) for value in values.values()):
            raise _no_tokenizer_json(tokenizer.name, [path.name])
        raise damaged(path, "it describes no tokenizer model")
    if values.get("version") == "2.0":
        raise NotATokenizer(
            f"{path} is in format 2.0 of tokenizers 1.0, which transformers cannot read.",
            "Use the tokenizer.json (format 1.0) that it was made from.",
        )
    try:
        with backend_errors():
            # Only what the library takes is a tokenizer, and most jobs need its backend anyway.
            if blank := _without_entries(values["model"]):
                backend_of(**values | {"model": blank})
            else:
                tokenizer.backend  # noqa: B018
            return Contents.parse(values)
    except BackendError as error:
        raise damaged(path, error.cause.rstrip(".")) from error


def _without_entries(model: Json) -> Json | None:
    """A small stand-in for a Unigram model with sound entries, whose trie is slow to build."""
    entries, unknown = model.get("vocab"), model.get("unk_id") or 0
    if not (isinstance(entries, list) and isinstance(unknown, int) and unknown < len(entries)):
        return None
    for entry in entries:
        match entry:
            case [str(), float()]:
                continue
        return None
    return model | {"vocab": entries[: unknown + 1]}


def _with_added_tokens(tokenizer: Tokenizer, config: Json) -> Tokenizer:
    """transformers also adds the tokens that only the config lists."""
    contents, listed = tokenizer.contents, config.get("added_tokens_decoder") or {}
    present = {token.content for token in contents.pipeline.added}
    missing = [
        AddedToken.parse(token | {"id": number})
        for number, token in listed.items()
        if token["content"] not in present
    ]
    if not missing:
        return tokenizer
    added = sorted([*contents.pipeline.added, *missing], key=attrgetter("id"))
    pipeline = replace(contents.pipeline, added=tuple(added))
    return tokenizer.with_contents(contents._replace(pipeline=pipeline))


def _without_idle_template(tokenizer: Tokenizer, config: Json) -> Tokenizer:
    """The template that transformers 5 saves in place of none would bring type ids unasked."""
    is_idle = tokenizer.post_processor.json == _PASS_THROUGH
    if not is_idle or "token_type_ids" in (config.get("model_input_names") or ()):
        return tokenizer
    return tokenizer.with_contents(tokenizer.contents._replace(post_processor=PostProcessor()))


def _roles(folder: Path, config: Json, tokenizer: Tokenizer) -> dict[Role, str]:
    stated = dict(config)
    if "added_tokens_decoder" not in config:
        stated |= read_settings(folder / filenames.ROLES_MAP)
    has_model_class = config.get("tokenizer_class") not in GENERIC_CLASSES and (
        bool(config) or (folder / filenames.MODEL_CONFIG).is_file()
    )
    usual = conventional_roles(tokenizer.spelling.added) if has_model_class else {}
    tokens = {role: stated.get(f"{role}_token", usual.get(role)) for role in ROLES}
    return {
        role: token if isinstance(token, str) else str(token["content"])
        for role, token in tokens.items()
        if token
    }


def _model_settings(config: Json) -> Json:
    """Only keys that stay true of an adapted tokenizer, and that lead to no code or file."""
    extra = config.get("extra_special_tokens")
    stated = config | (extra if isinstance(extra, dict) else {})
    roles = {f"{role}_token" for role in ROLES}
    return {
        key: value
        for key, value in stated.items()
        if key in _MODEL_KEYS
        or (key == "truncation_side" and value in ("left", "right"))
        or (key.endswith("_token") and key not in roles and isinstance(value, str))
    }


def _chat_template(folder: Path, config: Json) -> str | None:
    if (folder / filenames.CHAT_TEMPLATE).exists():
        return read_text(folder / filenames.CHAT_TEMPLATE)
    template = config.get("chat_template")
    if isinstance(template, list):
        template = {entry["name"]: entry["template"] for entry in template}.get("default")
    return template if isinstance(template, str) else None


def read_settings(path: Path) -> Json:
    return _parse(path, read_text(path)) if path.exists() else {}


def read_data(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise damaged(path, f"it is larger than {byte_size(MAX_FILE_BYTES)}")
    data = read_bytes(path)
    if data.startswith(b"version https://git-lfs"):
        raise NotATokenizer(
            f"{path} is only a pointer to a file in Git LFS.", "Run `git lfs pull` in its folder."
        )
    return data


def read_text(path: Path) -> str:
    try:
        return read_data(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise damaged(path, "it is not UTF-8 text") from error


def _parse(path: Path, text: str) -> Json:
    try:
        values = from_json(text, cache_strings=False)
    except ValueError as error:
        raise damaged(path, f"it is not valid JSON ({error})") from error
    if not isinstance(values, dict):
        raise damaged(path, "it is not a JSON object")
    return values


def damaged(path: Path, reason: str) -> NotATokenizer:
    return NotATokenizer(
        f"Could not open {path} as part of a tokenizer: {printable(reason)[:300]}.",
        "Choose a tokenizer's folder or its tokenizer.json, or export or download it again.",
    )


def _no_tokenizer_json(name: str, lone: list[str]) -> NotATokenizer:
    if not lone:
        return NotATokenizer(
            f"{name} has no tokenizer.json, and no vocabulary that can be opened in its place.",
            "Choose the folder that a tokenizer was saved in, or a SentencePiece model, tiktoken's "
            "ranks, vocab.json with merges.txt, or vocab.txt.",
        )
    return NotATokenizer(
        f"{' with '.join(lone)} is only a vocabulary, and {name} gives no tokenizer.json. The "
        "normalizer, pre-tokenizer, special tokens and template are missing; a class such as "
        "BertTokenizer would guess them, and may then return only unknown tokens.",
        "Use the folder that holds tokenizer.json and tokenizer_config.json, and load it with "
        "AutoTokenizer. For BPE, put vocab.json and merges.txt side by side.",
    )
