"""Which files of a dataset make up each subset and split, by the rules of `load_dataset`.

That library asks the server about every pattern, and reports each use. Here one listing serves.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml
from fsspec.utils import glob_translate

from tokstudio.filetypes import clutter, document_format, format_of, path_parts, without_compression
from tokstudio.hub.errors import HubError

DEFAULT = "default"
TRAIN = "train"
_SPLIT_WORDS = {
    TRAIN: "train|training",
    "validation": "validation|valid|dev|val",
    "test": "test|testing|eval|evaluation",
}
_BETWEEN = "[-._ 0-9]"
_SHARD = re.compile(r"data/([^/]*)-\d{5}-of-\d{5}[^/]*\.[^/]*")
_NEVER_DATA = {"README.md", "config.json", "dummy_data.zip"}
#: Beside real data these describe it, though `load_dataset` would take them for more of it.
_STRAY = re.compile(
    r"(?i)(.*[-._])?(stats|statistics|summary|manifest)\.json|(requirements|licen[cs]e|readme)\.txt"
)
#: Of formats with as many files, the first wins.
_PREFERRED = ("Parquet", "Arrow", "JSON", "CSV")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)\r?\n---", re.DOTALL)

Splits = dict[str, list[str]]


@dataclass(frozen=True)
class Subset:
    name: str
    is_default: bool
    folder: str = ""
    #: The patterns of each split, or None if the files' names decide.
    patterns: Mapping[str, Sequence[str]] | None = None


def subsets_of(dataset: str, card: str, settings: str = "") -> list[Subset]:
    """From the top of a README.md, and from the .huggingface.yaml that overrides it."""
    front = _FRONT_MATTER.match(card)
    try:
        # All values stay text, so that the subset "no" is Norwegian.
        top, rest = (yaml.load(t, yaml.BaseLoader) for t in (front[1] if front else "", settings))
        configs = {**(top or {}), **(rest or {})}.get("configs") or [{}]
        return [_subset(config, len(configs) == 1) for config in configs]
    except (yaml.YAMLError, TypeError, KeyError, AttributeError, RecursionError):
        raise HubError(
            f"The card of {dataset} has settings at its top that cannot be read.",
            f"Name the files yourself, as in hf://datasets/{dataset}/data/*.parquet",
        ) from None


def _subset(config: Any, is_alone: bool) -> Subset:
    name, files = config.get("config_name", DEFAULT), config.get("data_files") or None
    if isinstance(files, list) and all(isinstance(each, dict) for each in files):
        files = {each["split"]: each["path"] for each in files}
    elif files and not isinstance(files, dict):
        files = {TRAIN: files}
    patterns = files and {
        split.strip(): [path.strip() for path in ([paths] if isinstance(paths, str) else paths)]
        for split, paths in files.items()
    }
    is_default = is_alone or name == DEFAULT or config.get("default", "").lower() in ("true", "yes")
    return Subset(name.strip(), is_default, config.get("data_dir", "").strip(), patterns)


class Tree:
    """The paths of a dataset's files."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = sorted(paths)
        self._names = {_name(path) for path in self._paths}

    def splits(self, subset: Subset) -> Splits:
        """The data files of each split that has any, in the order in which they are read."""
        folder = "".join(f"{part}/" for part in path_parts(subset.folder))
        if subset.patterns is None:
            inside = [path.removeprefix(folder) for path in self._data(self._under(folder), folder)]
            found = {
                split: [folder + path for path in paths]
                for split, paths in _by_names(inside).items()
            }
        else:
            found = {
                split: list(dict.fromkeys(p for each in patterns for p in self.glob(folder + each)))
                for split, patterns in subset.patterns.items()
            }
        return {split: paths for split, paths in found.items() if paths}

    def glob(self, pattern: str) -> list[str]:
        """The data files that match."""
        pattern = "/".join(path_parts(pattern))
        if pattern in self._under(pattern)[:1]:
            return [pattern]
        # Cards write "**.csv" and "data**", which fsspec refuses.
        regular = re.sub(r"(?<=[^/])\*\*+", "*", re.sub(r"\*\*+(?=[^/*])", "**/*", pattern))
        matches = re.compile(glob_translate(regular)).match
        return self._data(filter(matches, self._under(re.split(r"[*?[]", pattern)[0])), pattern)

    def _under(self, prefix: str) -> list[str]:
        return self._paths[
            bisect_left(self._paths, prefix) : bisect_left(self._paths, f"{prefix}\U0010ffff")
        ]

    def _data(self, paths: Iterable[str], asked: str) -> list[str]:
        data = [
            path
            for path in paths
            if _kind(path)
            and _name(path) not in _NEVER_DATA
            and not clutter(_name(path), self._names)
            and _hidden_folders(path) <= _hidden_folders(asked)
        ]
        return [path for path in data if not _STRAY.fullmatch(_name(path))] or data


def _by_names(paths: list[str]) -> Splits:
    shards: Splits = {}
    for path in paths:
        if found := _SHARD.fullmatch(path):
            shards.setdefault(found[1], []).append(path)
    if shards:
        return {
            split: shards[split] for split in (*_SPLIT_WORDS, *sorted(shards)) if split in shards
        }
    in_folder = ("(.*/)?{0}/.*", "(.*/)?{0}{1}[^/]*/.*", ".*{1}{0}/.*", ".*{1}{0}{1}[^/]*/.*")
    in_name = ("(.*/)?{0}{1}[^/]*", ".*{1}{0}{1}[^/]*")
    for forms in (in_folder, in_name):
        splits = {
            split: list(
                dict.fromkeys(
                    path
                    for word in words.split("|")
                    for form in forms
                    for path in filter(re.compile(form.format(word, _BETWEEN)).fullmatch, paths)
                )
            )
            for split, words in _SPLIT_WORDS.items()
        }
        if any(splits.values()):
            return splits
    return {TRAIN: paths}


def in_main_format(paths: Collection[str]) -> list[str]:
    """Those in the format that most of them have, and the archives, which may hold more of it."""
    counts, data = Counter(map(_kind, paths)), set(map(format_of, paths))

    def rank(kind: str) -> tuple[bool, int, int, str]:
        # Beside other data, a workbook or a document is a copy of it or a description.
        place = _PREFERRED.index(kind) if kind in _PREFERRED else len(_PREFERRED)
        return kind not in ("Excel", "archive") and kind in data, counts[kind], -place, kind

    main = max(counts, key=rank, default="")
    return [path for path in paths if _kind(path) in (main, "archive")]


def _kind(path: str) -> str:
    is_archive = without_compression(path.lower()).endswith((".zip", ".tar"))
    return "archive" if is_archive else format_of(path) or document_format(path)


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _hidden_folders(path: str) -> int:
    return sum(part.startswith((".", "__")) for part in path.split("/")[:-1])
