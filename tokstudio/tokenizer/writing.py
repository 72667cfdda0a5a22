"""The files that `save_pretrained` writes, in a form that transformers 4 and 5 read alike."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from tokstudio.tokenizer import filenames
from tokstudio.tokenizer.post_processor import Slot
from tokstudio.tokenizer.roles import Role
from tokstudio.tokenizer.tokenizer import Tokenizer


def files_of(tokenizer: Tokenizer) -> dict[str, bytes]:
    """tokenizer.json, both configs and the chat template, by name."""
    special = _special_tokens(tokenizer)
    # transformers 4 knows neither the class that version 5 names nor its list of extra tokens.
    config = special | _settings(tokenizer) | {"tokenizer_class": "PreTrainedTokenizerFast"}
    config |= _model_settings(tokenizer)
    files = {filenames.TOKENIZER: tokenizer.backend.to_str(pretty=True)}
    if tokenizer.chat_template:
        # Python prefers the file; transformers.js reads only the key.
        config["chat_template"] = files[filenames.CHAT_TEMPLATE] = tokenizer.chat_template
    for name, values in ((filenames.CONFIG, config), (filenames.ROLES_MAP, special)):
        files[name] = json.dumps(values, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
    return {name: text.encode() for name, text in files.items()}


def _special_tokens(tokenizer: Tokenizer) -> dict[str, Any]:
    special: dict[str, Any] = {f"{role}_token": text for role, text in tokenizer.roles.items()}
    others = [
        token.content
        for token in tokenizer.pipeline.added
        if token.special and token.content not in tokenizer.roles.values()
    ]
    return special | {"additional_special_tokens": others} if others else special


def _settings(tokenizer: Tokenizer) -> dict[str, Any]:
    """Everything for which the versions, or transformers.js, have different defaults."""
    type_ids = ["token_type_ids"] if tokenizer.post_processor.has_type_ids else []
    settings: dict[str, Any] = {
        "model_input_names": ["input_ids", *type_ids, "attention_mask"],
        "clean_up_tokenization_spaces": False,
        "padding_side": tokenizer.padding_side,
        "truncation_side": "right",
    }
    # transformers follows the template and ignores these two; other loaders go by them alone.
    slots = tokenizer.post_processor.slots(pair=False)
    ends: dict[Role, Sequence[Slot]] = {"bos": slots[:1], "eos": slots[-1:]}
    for role, end in ends.items():
        its_id = tokenizer.ids.get(tokenizer.roles.get(role, ""))
        settings[f"add_{role}_token"] = any(s.text is None and s.token == its_id for s in end)
    if tokenizer.max_length:
        settings["model_max_length"] = tokenizer.max_length
    if tokenizer.pipeline.prefix_space is not None:
        # transformers 4 overwrites the pre-tokenizer's value with the config's.
        settings["add_prefix_space"] = tokenizer.pipeline.prefix_space
    return settings


def _model_settings(tokenizer: Tokenizer) -> dict[str, Any]:
    """Without the names of tokens that are gone, which transformers would add again."""
    added = tokenizer.spelling.added
    settings = dict(tokenizer.model_settings)
    named = {key: settings.pop(key) for key in tokenizer.model_settings if key.endswith("_token")}
    kept = {key: token for key, token in named.items() if token in added}
    return settings | kept | ({"extra_special_tokens": kept} if kept else {})
