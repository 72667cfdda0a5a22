"""Which paths of a folder or archive the include and exclude patterns mean."""

from __future__ import annotations

import glob
import os
import re
import unicodedata
from collections.abc import Iterable
from fnmatch import translate
from pathlib import Path

from tokstudio.files import user_path
from tokstudio.filetypes import path_parts, without_compression
from tokstudio.recipe.corpus import Corpus, Source


class Patterns:
    """A corpus's patterns, as they apply to one source.

    A pattern matches any run of the parts of a path inside the source, in any letter case. It may
    also start outside, with the folders that lead to the source.
    """

    def __init__(self, corpus: Corpus, source: Source) -> None:
        self._include, self._exclude = corpus.include, corpus.exclude
        roots = _roots(source)
        #: Each pattern as a regular expression for the paths inside.
        self.meanings = {each: _meaning(each, roots) for each in (*self._include, *self._exclude)}
        self._compiled = {each: re.compile(meaning) for each, meaning in self.meanings.items()}
        #: Those that have matched anything so far.
        self.matched: set[str] = set()

    def reason_to_leave_out(self, inside: str, *, container: bool = False) -> str:
        """The include patterns do not apply to a `container`, since what it holds may match."""
        if not self._compiled:
            return ""
        path = "/".join(_parts(inside))
        names = {f"/{path}/", f"/{without_compression(path)}/"}
        found = {each for each, regex in self._compiled.items() if any(map(regex.match, names))}
        self.matched |= found
        if not found.isdisjoint(self._exclude):
            return "excluded by a pattern"
        container = container or without_compression(path).endswith((".zip", ".tar"))
        if self._include and not container and found.isdisjoint(self._include):
            return "matches no include pattern"
        return ""


def _roots(source: Source) -> list[list[str]]:
    """The parts of the source's path, with links as they are and with links followed."""
    if source.kind != "path" or "\0" in source.location:
        return []
    path = user_path(source.location)
    return [_parts(os.path.normpath(Path(path).absolute())), _parts(os.path.realpath(path))]


def _meaning(pattern: str, roots: Iterable[list[str]]) -> str:
    parts = _parts(pattern.replace("\\", "/").replace("**/", ""))
    # As a path, it may start with ~ or lead through links.
    as_path = [] if "\0" in pattern else _parts(os.path.realpath(user_path(pattern)))
    globs = {f"*/{'/'.join(parts)}/*"}
    for root in roots:
        tails = (size for size in range(1, len(parts)) if parts[:size] == root[-size:])
        globs |= {f"/{'/'.join(parts[size:])}/*" for size in tails}
        if user_path(pattern).is_absolute() and as_path[: len(root)] == root != as_path:
            globs.add(f"/{'/'.join(as_path[len(root) :])}/*")
    # Brackets may be part of a name, as in "[old] drafts".
    literal = {each.replace("[", glob.escape("[")) for each in globs}
    return "|".join(map(translate, sorted(globs | literal)))


def _parts(path: str) -> list[str]:
    """macOS stores a letter and its accent apart, and a keyboard types them as one."""
    return path_parts(unicodedata.normalize("NFC", path).lower().replace(os.sep, "/"))
