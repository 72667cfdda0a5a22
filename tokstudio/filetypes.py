"""What a file's name says: its format, or that it is clutter. For folders, archives and the Hub."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

_FORMATS = {
    "txt": "text",
    "parquet": "Parquet",
    **dict.fromkeys(("arrow", "feather"), "Arrow"),
    **dict.fromkeys(("xlsx", "xlsm", "xlsb", "xls", "ods"), "Excel"),
    **dict.fromkeys(("json", "jsonl", "ndjson"), "JSON"),
    **dict.fromkeys(("csv", "tsv"), "CSV"),
    **dict.fromkeys(("fasta", "fa", "fna", "faa", "ffn", "fas"), "FASTA"),
    **dict.fromkeys(("fastq", "fq"), "FASTQ"),
    **dict.fromkeys(("smi", "smiles"), "SMILES"),
}
#: Formats whose words have to be extracted. Pages and transcripts could be read as they are.
PAGES = ("HTML", "XHTML", "MHTML")
TRANSCRIPTS = ("SRT", "VTT", "CoNLL-U")
_DOCUMENTS = {
    **dict.fromkeys(("html", "htm", "shtml"), "HTML"),
    "xhtml": "XHTML",
    **dict.fromkeys(("mhtml", "mht"), "MHTML"),
    **{
        name.lower().replace("-", ""): name for name in ("DOCX", "ODT", "EPUB", "PDF", *TRANSCRIPTS)
    },
}
_PAGE_PARTS = (".css", ".js", ".mjs", ".map", ".svg", ".webmanifest")
#: Browsers name the folder of a saved page after it, in their own language.
_SAVED_FOLDER = re.compile(
    r"[_.-](?:files|dateien|fichiers|archivos|arquivos|ficheiros|bestanden|pliki|soubory"
    r"|filer|file|tiedostot|elemei|dosyalar|datoteke|fitxers)/"
)
_PROJECT_FILES = {
    *("build.gradle", "cargo.toml", "cmakelists.txt", "composer.json", "gemfile", "go.mod"),
    *("manage.py", "package.json", "pom.xml", "pyproject.toml", "setup.py"),
}
_CODE = (
    *(".c", ".cc", ".cpp", ".cs", ".go", ".h", ".java", ".js", ".jsx", ".kt", ".php", ".py"),
    *(".rb", ".rs", ".scala", ".swift", ".ts", ".tsx", ".vue"),
)
_SYSTEM_NAMES = {"__MACOSX", "__pycache__", "desktop.ini", "Thumbs.db"}
_DATASET_METADATA = {"dataset_dict.json", "dataset_info.json", "dataset_infos.json"}
TRAINING_SPLIT = re.compile(r"(?<![a-z])train(ing)?(?![a-z])")
_OTHER_SPLIT = re.compile("test|val|dev|unsupervised")
_PARQUET_SUMMARIES = ("_metadata", "_common_metadata")
#: What Spark, Delta Lake and Hadoop write beside a table of any format.
_BOOKKEEPING = re.compile(
    r"_(?:SUCCESS|(?:common_|spark_)?metadata|delta_log|change_data|temporary"
    r"|(?:committed|started)_(?:vacuum)?\d+)"
)
_TELLING = re.compile(r"(?i)train|\.parquet$|dataset_dict\.json$")


def without_compression(name: str) -> str:
    """The name of what a compressed file holds: "a.csv" for "a.csv.gz"."""
    stem, _, extension = name.rpartition(".")
    if extension in ("tgz", "tbz2", "txz"):
        return f"{stem}.tar"
    return stem if extension in ("gz", "bz2", "xz", "zst", "zstd", "bgz") else name


def format_of(name: str) -> str:
    """The format of data that has this extension; "" for any other."""
    return _FORMATS.get(_extension(name), "")


def document_format(name: str) -> str:
    """The format of a document that has this extension; "" for any other."""
    return _DOCUMENTS.get(_extension(name), "")


def _extension(name: str) -> str:
    _, dot, extension = without_compression(name.lower()).rpartition(".")
    return extension if dot else ""


def path_parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".", "..")]


def clutter(path: str, siblings: Collection[str]) -> str:
    """Why a path inside a source is no part of its text, given the names beside it; else ""."""
    if any(part.startswith((".", "~$")) or part in _SYSTEM_NAMES for part in path_parts(path)):
        return "hidden"
    name, is_dataset = path.rpartition("/")[2], "dataset_info.json" in siblings
    if name in _DATASET_METADATA or (is_dataset and name == "state.json"):
        return "dataset metadata"
    is_cache = is_dataset and name.startswith("cache-") and name.endswith(".arrow")
    return "a dataset's cache" if is_cache else ""


def concerns_pages(name: str) -> bool:
    """Whether the file may be a web page or a part of one, so that its neighbours matter."""
    path = without_compression(name.lower())
    is_part = path.endswith(_PAGE_PARTS) or bool(_SAVED_FOLDER.search(path))
    return is_part or document_format(name) in PAGES


class DatasetLayout:
    """What the paths in a folder or archive say about the datasets saved there.

    The path of a folder ends with a slash. With `raw`, only what cannot be read is left out.
    """

    def __init__(self, paths: Iterable[str] = (), *, raw: bool) -> None:
        self._raw = raw
        #: The folders that hold Parquet files, a `DatasetDict`, and a training split.
        self._parquet: set[str] = set()
        self._saved: set[str] = set()
        self._training: set[str] = set()
        for path in paths:
            self.add(path)

    def add(self, path: str) -> None:
        for folder, name, is_folder in _steps(path) if _TELLING.search(path) else ():
            if is_folder and TRAINING_SPLIT.search(name.lower()):
                self._training.add(folder)
            elif not is_folder and name == "dataset_dict.json" and not self._raw:
                self._saved.add(folder)
            elif not is_folder and format_of(name) == "Parquet":
                self._parquet.add(folder)

    def reason_to_leave_out(self, path: str) -> str:
        for folder, name, is_folder in _steps(path) if self._saved or "/_" in f"/{path}" else ():
            is_split = is_folder and folder in self._saved and folder in self._training
            if is_split and not TRAINING_SPLIT.search(name.lower()):
                return "not the training split"
            if self._raw:
                if folder in self._parquet and not is_folder and name in _PARQUET_SUMMARIES:
                    return "dataset metadata"
            elif _BOOKKEEPING.fullmatch(name):
                return "dataset metadata"
            elif folder in self._parquet and _is_set_aside(name):
                return "named with _ beside Parquet files"
        return ""

    def may_be_other_split(self, path: str) -> bool:
        """Whether it is worth looking through a whole tar file for a training split."""
        folder, _, name = path.lower().rpartition("/")
        split = folder.rpartition("/")[2]
        if self._raw or not name.endswith(".arrow") or TRAINING_SPLIT.search(split):
            return False
        return bool(self._saved or _OTHER_SPLIT.search(split))

    def may_be_set_aside(self, path: str) -> bool:
        return "/_" in f"/{path}" and any(map(_is_set_aside, path_parts(path)))


def _steps(path: str) -> Iterator[tuple[str, str, bool]]:
    """Each name in a path, after its folder, and whether it is a folder too."""
    parts = path_parts(path)
    for at, name in enumerate(parts):
        yield "/".join(parts[:at]), name, at + 1 < len(parts) or path.endswith("/")


def _is_set_aside(name: str) -> bool:
    """As pyarrow has it, but for source code and for partitions such as _day=1."""
    return name.startswith("_") and "=" not in name and not name.endswith(_CODE)


class Neighbours(NamedTuple):
    """What the names in a folder or archive say about how to read each of its files."""

    #: In a project of source code, a .json file is no table of documents, and a page is no text.
    json_is_code: bool = False
    pages_are_code: bool = False
    #: The paths of the web pages, in lower case and without their extensions.
    pages: frozenset[str] = frozenset()

    @classmethod
    def of(cls, names: Sequence[str]) -> Neighbours:
        code = [name for name in names if name.endswith(_CODE)]
        json_is_code = len(code) > sum(name.endswith(".json") for name in names)
        pages = (name.lower() for name in names if document_format(name) in PAGES)
        found = cls(pages=frozenset(without_compression(each).rpartition(".")[0] for each in pages))
        written = sum(not (found._is_saved(name) or name.endswith(".min.js")) for name in code)
        is_project = written and any(
            name.rpartition("/")[2].lower() in _PROJECT_FILES and len(path_parts(name)) <= 2
            for name in names
        )
        return cls(
            json_is_code, bool(is_project or written >= max(1, len(found.pages))), found.pages
        )

    def is_page_part(self, name: str) -> bool:
        """Whether the file is a script, a style or a picture that only serves the web pages."""
        if not self.pages:
            return False
        is_part = without_compression(name.lower()).endswith(_PAGE_PARTS)
        return self._is_saved(name) or (is_part and not self.pages_are_code)

    def _is_saved(self, name: str) -> bool:
        path = name.lower()
        return "/" in path and any(
            path[: each.start()] in self.pages for each in _SAVED_FOLDER.finditer(path)
        )


ALONE = Neighbours()
