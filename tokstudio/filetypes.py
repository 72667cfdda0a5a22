"""What a file's name says: its format, or that it is clutter. For folders, archives and the Hub."""

from __future__ import annotations

from collections.abc import Collection, Sequence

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
_CODE = (
    *(".c", ".cc", ".cpp", ".cs", ".go", ".h", ".java", ".js", ".jsx", ".kt", ".php", ".py"),
    *(".rb", ".rs", ".scala", ".swift", ".ts", ".tsx", ".vue"),
)
_SYSTEM_NAMES = {"__MACOSX", "__pycache__", "desktop.ini", "Thumbs.db"}
_DATASET_METADATA = {"dataset_dict.json", "dataset_info.json", "dataset_infos.json"}


def without_compression(name: str) -> str:
    """The name of what a compressed file holds: "a.csv" for "a.csv.gz"."""
    stem, _, extension = name.rpartition(".")
    if extension in ("tgz", "tbz2", "txz"):
        return f"{stem}.tar"
    return stem if extension in ("gz", "bz2", "xz", "zst", "zstd", "bgz") else name


def format_of(name: str) -> str:
    """The format of data that has this extension; "" for any other."""
    _, dot, extension = without_compression(name.lower()).rpartition(".")
    return _FORMATS.get(extension, "") if dot else ""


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


def is_code_project(names: Sequence[str]) -> bool:
    """In a project of source code, a .json file is code too, and not a table of documents."""
    code = sum(name.endswith(_CODE) for name in names)
    return code > sum(name.endswith(".json") for name in names)
