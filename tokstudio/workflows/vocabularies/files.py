"""Which files hold a vocabulary, what is in them, and what the configs beside them say."""

from __future__ import annotations

import base64
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from tokstudio.tokenizer import filenames
from tokstudio.tokenizer.backend import Json
from tokstudio.tokenizer.reading import (
    NotATokenizer,
    damaged,
    read_data,
    read_settings,
    read_text,
)
from tokstudio.tokenizer.roles import ROLES, Role
from tokstudio.tokenizer.spelling import BYTE_CHARS
from tokstudio.tokenizer.tokenizer import MAX_ID
from tokstudio.tokenizer.vocabulary import Pair

Kind = Literal["sentencepiece", "ranks", "merges", "list"]

_RANK = re.compile(rb"(\xef\xbb\xbf)?[A-Za-z0-9+/=]+ \d+\r?(\n|$)")
#: Finding a token's merges takes time by the square of its length.
_LONGEST_TOKEN = 4096
_PAIRED = (("vocab.json", "merges.txt"), ("encoder.json", "vocab.bpe"))


@dataclass(frozen=True)
class Files:
    kind: Kind
    path: Path
    merges_path: Path | None = None

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def title(self) -> str:
        return " with ".join(path.name for path in (self.path, self.merges_path) if path)

    @cached_property
    def config(self) -> Json:
        """With the roles of special_tokens_map.json, where transformers takes those."""
        config = read_settings(self.folder / filenames.CONFIG)
        if "added_tokens_decoder" in config:
            return config
        return config | read_settings(self.folder / filenames.ROLES_MAP)

    @property
    def roles(self) -> dict[Role, str]:
        stated = {role: self.config.get(f"{role}_token") for role in ROLES}
        return {role: text_of(token) for role, token in stated.items() if token}

    @cached_property
    def tiktoken(self) -> Json:
        """What `convert` writes beside ranks."""
        is_ranks = self.kind == "ranks"
        return read_settings(self.folder / filenames.TIKTOKEN_SETTINGS) if is_ranks else {}

    def tokens(self) -> list[str]:
        """Of vocab.txt, where an id is a line's number."""
        lines = _lines(self.path)
        if sum(len(line.split()) > 1 for line in lines) * 2 >= len(lines):
            raise damaged(self.path, "it does not have one token on each line")
        return lines

    def ids(self) -> dict[str, int]:
        if self.kind == "list":
            ids = {token: at for at, token in enumerate(self.tokens())}
        else:
            ids = read_settings(self.path)
        if not ids or not all(type(each) is int and each >= 0 for each in ids.values()):
            raise damaged(self.path, "it does not list tokens with their ids")
        return ids

    def merges(self) -> list[Pair]:
        assert self.merges_path
        merges = []
        for number, line in enumerate(_lines(self.merges_path), 1):
            if number == 1 and line.startswith("#version"):
                continue
            left, _, right = line.partition(" ")
            if not (left and right) or " " in right:
                raise damaged(self.merges_path, f"line {number} is not a pair of tokens")
            merges.append((left, right))
        return merges

    def ranks(self) -> dict[bytes, int]:
        """tiktoken's own reader would keep a copy by the path, and miss a later change."""
        ranks = {}
        for number, line in enumerate(_lines(self.path), 1):
            try:
                token, rank = line.split()
                ranks[base64.b64decode(token, validate=True)] = int(rank)
            except ValueError:
                raise damaged(self.path, f"line {number} is not a token and its rank") from None
        if sum(len(token) == 1 for token in ranks) < len(BYTE_CHARS):
            raise damaged(self.path, "tiktoken needs a token for each of the 256 bytes")
        if len({rank for rank in ranks.values() if 0 <= rank <= MAX_ID}) < len(ranks):
            raise damaged(self.path, f"each token needs a rank of its own, up to {MAX_ID:,}")
        if max(map(len, ranks)) > _LONGEST_TOKEN:
            raise damaged(self.path, f"a token has over {_LONGEST_TOKEN:,} bytes")
        return ranks


def text_of(token: str | Json) -> str:
    """A config writes a token as its text, or with its options."""
    return token if isinstance(token, str) else str(token["content"])


def files_at(path: Path) -> Files | None:
    """The vocabulary that a file is or is part of, or that a folder has in place of a tokenizer."""
    if not path.is_dir():
        return _of_file(path)
    if (path / filenames.TOKENIZER).exists():
        return None
    usual = (path / name for name in filenames.OPENED_VOCABULARIES)
    if first := next(filter(None, (_of_file(each) for each in usual if each.is_file())), None):
        return first
    found = {files for each in path.iterdir() if each.is_file() and (files := _of_file(each))}
    if len(found) > 1:
        names = ", ".join(sorted(files.path.name for files in found))
        raise NotATokenizer(f"{path} holds several vocabularies: {names}.", "Choose one file.")
    return next(iter(found), None)


def _of_file(path: Path) -> Files | None:
    name = path.name
    if path.suffix in (".model", ".spm"):
        return Files("ranks" if _RANK.match(read_data(path)) else "sentencepiece", path)
    if path.suffix == ".tiktoken":
        return Files("ranks", path)
    if name == filenames.TIKTOKEN_SETTINGS and path.with_name(filenames.RANKS).is_file():
        return Files("ranks", path.with_name(filenames.RANKS))
    for ends in _PAIRED:
        for start in (name.removesuffix(end) for end in ends if name.endswith(end)):
            vocabulary, merges = (path.with_name(start + end) for end in ends)
            if vocabulary.is_file() and merges.is_file():
                return Files("merges", vocabulary, merges)
    # Any other text file is more likely a corpus, given in the wrong place.
    return Files("list", path) if path.suffix == ".txt" and "vocab" in name.lower() else None


def _lines(path: Path) -> list[str]:
    # Not `splitlines`: U+2028 and its like are tokens of BERT's.
    text = read_text(path).replace("\r\n", "\n").rstrip("\n")
    return text.split("\n") if text else []
