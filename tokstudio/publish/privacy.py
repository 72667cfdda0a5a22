"""The recipe as it is exported: the settings that made the result, and nothing about its author.

It is built up from what is known to be public. A number, a switch or a choice from a fixed list
is. Free text is left out unless its field is listed here, so a new option cannot leak.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, get_args, get_origin

from tokstudio.analysis.record import Record
from tokstudio.corpus.record import SourceRecord
from tokstudio.hub.names import repo_problem
from tokstudio.recipe.corpus import Source
from tokstudio.recipe.options import Options
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.unused import unused
from tokstudio.tokenizer import filenames

#: Text that is written as it is, by its path without list indices.
PUBLIC_TEXT = frozenset(
    {
        # The tokenizer's own files hold these anyway.
        "base.rename",
        "base.special",
        "base.split",
        "model.continuing_subword_prefix",
        "model.end_of_word_suffix",
        "normalizers.content",
        "normalizers.pattern",
        "normalizers.precompiled_charsmap",
        "normalizers.prepend",
        "pre_tokenizers.delimiter",
        "pre_tokenizers.pattern",
        "pre_tokenizers.replacement",
        "special_tokens.text",
        "template.chat_template",
        "template.pair",
        "template.single",
        "whole_words",
        # These are given in order to be published.
        "card.languages",
        "card.license",
        # The names of columns and of encodings.
        "corpus.count_field",
        "corpus.encoding",
        "corpus.sources.count_field",
        "corpus.sources.encoding",
        "corpus.sources.text_field",
        "corpus.text_field",
        # They say which text of a Hub dataset it was.
        "corpus.sources.revision",
        "corpus.sources.split",
        "corpus.sources.subset",
        "corpus.split",
        "corpus.subset",
        # `_public_source` has replaced these.
        "corpus.sources.hash",
        "corpus.sources.location",
    }
)
_FILE_TYPE = re.compile(r"\*(\.[A-Za-z0-9]{1,8}){1,2}")


def public_settings(record: Record) -> dict[str, Any]:
    """The values of the exported recipe. Each source has its name, size and hash."""
    recipe = record.recipe
    read = zip(recipe.corpus.sources, record.corpus.sources, strict=False)
    without_effect = unused(recipe, record.corpus.reading)
    sources = [_public_source(*pair, bool(recipe.corpus.sample_bytes)) for pair in read]
    return _public(recipe.updated({"corpus.sources": sources}), "", without_effect)


def _public(options: Options, prefix: str, without_effect: Collection[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in options:
        path = prefix + name
        field = re.sub(r"\.\d+", "", path)
        if path in without_effect or value is None:
            continue
        if isinstance(value, Options):
            value = _public(value, f"{path}.", without_effect) or None
        elif isinstance(value, tuple) and value and isinstance(value[0], Options):
            value = [_public(v, f"{path}.{at}.", without_effect) for at, v in enumerate(value)]
        elif field in _CENSORS:
            value = _CENSORS[field](value)
        elif not (field in PUBLIC_TEXT or _is_no_text(options, name)):
            value = None
        if value is not None:
            values[name] = value
    return values


def _is_no_text(options: Options, name: str) -> bool:
    kind = type(options).model_fields[name].annotation
    is_choice = get_origin(get_args(kind)[0] if get_origin(kind) is tuple else kind) is Literal
    return is_choice or isinstance(getattr(options, name), int | float)


def _public_source(source: Source, read: SourceRecord, is_sampled: bool) -> Source:
    if source.kind == "text":
        # As a file that is missing, so that training again asks for the text.
        source = source.replace(kind="path", location="pasted-text.txt")
    elif source.kind == "path":
        source = source.replace(location=_last_name(source.location))
    elif source.kind == "url":
        # A server's name, a bucket and the folders in it are as private as a path.
        source = source.replace(kind="path", location=read.name, secret_url="", has_secret=None)
        if not is_sampled:
            # The hash is of the server's mark, so a true copy would be said to differ.
            return source.replace(size=read.size, hash="")
    return source.replace(size=read.size, hash=read.hash)


def _public_base(name: str) -> str:
    if not (repo_problem(name) or Path(name).exists()):
        return name
    # Beside the recipe, "tokenizer.json" would mean the export itself.
    return _last_name(str(Path(name).parent) if Path(name).name == filenames.TOKENIZER else name)


def _last_name(path: str) -> str:
    # A saved run may come from another system, and this class knows both separators.
    name = PureWindowsPath(Path(path).absolute()).name
    # The home folder is named after its user.
    return "home" if name == Path.home().name else name.encode(errors="replace").decode()


#: Text of which a part is public. None leaves the setting out.
_CENSORS: Mapping[str, Callable[[Any], object]] = {
    "base.tokenizer": _public_base,
    "corpus.include": lambda patterns: (
        patterns if patterns and all(map(_FILE_TYPE.fullmatch, patterns)) else None
    ),
    "preset": lambda name: name if name in PRESETS else None,
}
