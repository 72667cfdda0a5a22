"""A dataset of the Hub at one commit: its subsets, its splits and their files. No data is moved."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import cached_property
from glob import has_magic
from pathlib import Path

import xxhash
from huggingface_hub import get_cached_repo_tree, hf_hub_url
from huggingface_hub.errors import CachedRepoTreeNotFoundError

from tokstudio.display import printable
from tokstudio.filetypes import TRAINING_SPLIT, clutter, format_of
from tokstudio.hub.download import snapshot
from tokstudio.hub.errors import HubError, HubUnavailable
from tokstudio.hub.layout import TRAIN, Splits, Subset, Tree, subsets_of
from tokstudio.hub.stores import Remote
from tokstudio.progress import SILENT, Progress

_CARD_FILES = ("README.md", ".huggingface.yaml")
_MOST_NAMED = 30


class Dataset:
    """`location` is owner/name, and after it maybe a folder, a file or a pattern."""

    def __init__(self, location: str, revision: str = "", progress: Progress = SILENT) -> None:
        parts = location.strip("/").split("/")
        self.name, self.inside = "/".join(parts[:2]), "/".join(parts[2:])
        self._folder = snapshot(self.name, "dataset", _CARD_FILES, progress, revision)
        self.commit = self._folder.name
        try:
            listed = get_cached_repo_tree(self.name, repo_type="dataset", revision=self.commit)
        except CachedRepoTreeNotFoundError:  # Another program cached a part of it.
            raise HubUnavailable(
                f"{self.name} is not fully cached.", "Connect to the Hub."
            ) from None
        self._files = {file.path: file for file in listed}
        self._tree = Tree(self._files)

    @cached_property
    def subsets(self) -> list[Subset]:
        """A path takes the place of the card's, as `data_dir` and `data_files` do."""
        if not self.inside:
            return subsets_of(self.name, *map(self._text, _CARD_FILES))
        if self.inside in self._files or has_magic(self.inside):
            return [Subset("", True, patterns={TRAIN: [self.inside]})]
        return [Subset("", True, self.inside)]

    def splits(self, subset: Subset) -> Splits:
        return self._tree.splits(subset)

    def size(self, path: str) -> int:
        return self._files[path].size

    def paths(
        self, subset: str, split: str, is_included: Callable[[str], bool] | None
    ) -> list[str]:
        """The files of one split. Include patterns may choose among subsets in place of a name."""
        names = [each.name for each in self.subsets]
        if subset and subset not in names:
            raise HubError(
                f"The dataset {self.name} has no subset {subset!r}.",
                f"Choose one with --subset: {_listed(names)}",
            )
        named = (s for s in self.subsets if (s.name == subset if subset else s.is_default))
        chosen = next(named, None)
        paths = self._split(chosen, split) if chosen else []
        if is_included and not subset and not any(map(is_included, paths)):
            everywhere = (self.splits(each).get(split or TRAIN, ()) for each in self.subsets)
            paths = list(dict.fromkeys(path for each in everywhere for path in each)) or paths
        if not paths:
            raise HubError(
                f"The dataset {self.name} has several subsets, and none is its default.",
                f"Choose one with --subset: {_listed(names)}",
            )
        return paths

    def paths_by_name(self) -> list[str]:
        """As recipes of format 1 mean it: all data files, or those with "train" in their path."""
        names = {path.rpartition("/")[2] for path in self._files}
        data = [
            path
            for path in sorted(self._files)
            if (not self.inside or f"{path}/".startswith(f"{self.inside}/"))
            and format_of(path)
            and not clutter(path, names)
        ]
        data = [path for path in data if format_of(path) != "Excel"] or data
        if not data:
            raise self.no_data()
        return [path for path in data if TRAINING_SPLIT.search(path.lower())] or data

    def remote(self, path: str) -> Remote:
        """Its version is its content's, so a commit that leaves it alone costs no fetching."""
        file, copy = self._files[path], self._folder / path
        return Remote(
            f"hf://datasets/{self.name}/{path}",
            hf_hub_url(self.name, path, repo_type="dataset", revision=self.commit),
            file.size,
            xxhash.xxh3_128_hexdigest(f"{file.blob_id} {file.size}".encode()),
            self.name,
            copy=str(copy) if _is_whole(copy, file.size) else "",
        )

    def no_data(self) -> HubError:
        where = f" at {self.inside}" if self.inside else ""
        return HubError(
            f"The dataset {self.name} has no data files{where} that tokstudio reads.",
            "It needs Parquet, Arrow, JSON, CSV or text files; loading scripts are never run.",
        )

    def _split(self, subset: Subset, split: str) -> list[str]:
        if not (splits := self.splits(subset)):
            raise self.no_data()
        if not split and len(splits) == 1:
            return splits.popitem()[1]
        if (split or TRAIN) not in splits:
            raise HubError(
                f"The dataset {self.name} has no split {split or TRAIN!r} there.",
                f"Choose one with --split: {_listed(splits)}",
            )
        return splits[split or TRAIN]

    def _text(self, name: str) -> str:
        path = self._folder / name
        return path.read_text("utf-8-sig", errors="replace") if name in self._files else ""


def _is_whole(path: Path, size: int) -> bool:
    try:
        return path.stat().st_size == size
    except (OSError, ValueError):
        return False


def _listed(names: Collection[str]) -> str:
    more = len(names) - _MOST_NAMED
    rest = f" and {more:,} more, which the window lists" if more > 0 else ""
    return printable(", ".join(list(names)[:_MOST_NAMED])) + rest
