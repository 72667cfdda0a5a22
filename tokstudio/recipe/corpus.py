"""Which text to read, and how."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import AfterValidator, ByteSize, Field, TypeAdapter, field_validator, model_validator

from tokstudio.files import StrPath
from tokstudio.recipe.addresses import dataset_of_page, is_url, public_url, split_revision
from tokstudio.recipe.options import Options, explained, option

DocumentUnit = Literal["file", "paragraph", "line", "sequence"]
FileFormat = Literal["auto", "text", "json", "csv", "fasta", "html"]
Extraction = Literal["auto", "always", "never"]

#: Only an address with :// is remote, so a mistyped path never reaches the network.
HUB_PREFIX = "hf://datasets/"
_HUB_PAGES = ("https://huggingface.co/datasets/", "https://hf.co/datasets/")
SAMPLE_PREFIX = "sample://"
SAMPLE_NAME = "python-docs"
MAX_WEIGHT = 1000
#: As the count field: every row counts once, even in a frequency list.
NO_COUNTS = "none"
_WEIGHTED = re.compile(r"(.+)::(\d+\.?\d*|\.\d+)", re.DOTALL)


def field_names(text_field: str | Iterable[str]) -> tuple[str, ...]:
    """Each name once."""
    names = [text_field] if isinstance(text_field, str) else text_field
    return tuple(dict.fromkeys(filter(None, names)))


def as_text_field(given: str | Iterable[str]) -> str | tuple[str, ...]:
    """One name as a string, so that equal settings are equal values."""
    names = field_names(given)
    return names if len(names) > 1 else "".join(names)


TextField = Annotated[str | tuple[str, ...], AfterValidator(as_text_field)]


class Source(Options):
    """One file, folder, Hub dataset, address, pasted text or built-in sample."""

    kind: Literal["path", "hub", "url", "text", "sample"] = "path"
    #: A path, a dataset's name, an address, the pasted text itself, or a sample's name.
    location: str
    weight: float = option(
        1.0,
        "Weight",
        "How many times this source counts beside the others.",
        ge=0.001,
        le=MAX_WEIGHT,
    )
    #: These three override the corpus's setting for this source.
    text_field: TextField = ""
    count_field: str = ""
    encoding: str = ""
    #: Of a Hub dataset. The first two override the corpus's; the third is a branch, tag or commit.
    subset: str = ""
    split: str = ""
    revision: str = ""
    #: Chooses a Hub dataset's files by their names and reads them whole, as format 1 did.
    by_names: bool | None = None
    #: The whole address, if it has a password or a query. Only the fact that it had is saved.
    secret_url: str = Field("", exclude=True, repr=False)
    has_secret: bool | None = None
    #: What the source held when the recipe was exported, so that a result can be reproduced.
    size: int = 0
    hash: str = ""

    @model_validator(mode="before")
    @classmethod
    def _taken_apart(cls, values: Any) -> Any:
        if not (isinstance(values, dict) and isinstance(given := values.get("location"), str)):
            return values
        kind = values.get("kind", "path")
        if kind == "hub" and not values.get("by_names"):
            location, revision = split_revision(given)
            return values | {"location": location} | ({"revision": revision} if revision else {})
        if kind in ("path", "url") and is_url(given):
            values = values | {"kind": "url", "location": (public := public_url(given))}
            if public.partition("://")[2] != given.strip().partition("://")[2]:
                return values | {"secret_url": given.strip(), "has_secret": True}
            if public_url(values.get("secret_url") or public) != public:
                return values | {"secret_url": "", "has_secret": None}
        return values

    @property
    def is_remote(self) -> bool:
        return self.kind in ("hub", "url")

    @property
    def has_subsets(self) -> bool:
        """A path after a dataset's name takes their place."""
        return self.kind == "hub" and not self.by_names and self.location.strip("/").count("/") < 2

    @property
    def identity(self) -> tuple[str, ...]:
        """What tells this source from another, however it is read."""
        return self.kind, self.secret_url or self.location, self.subset, self.split, self.revision

    @classmethod
    def parse(cls, name: StrPath) -> Self:
        """A path, an address or `hf://datasets/owner/name`, with `::2.5` after it for a weight."""
        location, weight = os.fspath(name), 1.0
        if weighted := _WEIGHTED.fullmatch(location):
            location, weight = weighted[1], float(weighted[2])
        if location.startswith(HUB_PREFIX):
            return cls(kind="hub", location=location.removeprefix(HUB_PREFIX), weight=weight)
        if location.startswith(_HUB_PAGES) and (dataset := dataset_of_page(location)):
            return cls(kind="hub", location=dataset, weight=weight)
        if location.startswith(SAMPLE_PREFIX):
            return cls(kind="sample", location=location.removeprefix(SAMPLE_PREFIX), weight=weight)
        return cls(location=location, weight=weight)


class Corpus(Options):
    """The text that a tokenizer learns from or is measured on."""

    sources: tuple[Source, ...] = ()
    documents: DocumentUnit = option(
        "file",
        "One document is",
        "What counts as one document in a plain text file. A token never spans two.",
        choices={
            "file": "A whole file",
            "paragraph": "A paragraph",
            "line": "A line",
            "sequence": "A sequence (line or FASTA record)",
        },
    )
    distinct_lines: bool = option(
        False,
        "Count repeated lines once",
        "Leave out every line that has come before, such as menus and licences.",
    )
    text_field: TextField = option(
        "",
        "Text field",
        "The column or JSON field that holds the text. Several, such as title, body, are joined.",
        advanced=True,
    )
    count_field: str = option(
        "",
        "Count field",
        "The column that says how often each row occurs. If empty, a frequency list's is found. "
        "With none, each row counts once.",
        advanced=True,
    )
    encoding: str = option(
        "", "Encoding", "Leave empty to detect each file's encoding.", advanced=True
    )
    format: FileFormat = option(
        "auto",
        "Read text files as",
        "For files whose extension misleads, such as JSON Lines saved as .txt.",
        advanced=True,
        choices={
            "auto": "Their extension says",
            "text": "Plain text",
            "json": "JSON or JSON Lines",
            "csv": "CSV or TSV",
            "fasta": "FASTA",
            "html": "Web pages",
        },
    )
    extract: Extraction = option(
        "auto",
        "Extract words",
        "Take the words out of web pages, subtitles, documents and PDFs, without markup.",
        advanced=True,
        choices={
            "auto": "Unless among code",
            "always": "Always",
            "never": "Never",
        },
    )
    include: tuple[str, ...] = option(
        (),
        "Include",
        "In folders and archives, read only the files that match, such as *.py, *.md.",
        advanced=True,
    )
    exclude: tuple[str, ...] = option(
        (),
        "Exclude",
        "In folders and archives, leave out what matches, such as node_modules, *.log.",
        advanced=True,
    )
    subset: str = option(
        "",
        "Subset",
        "Of each Hub dataset that names none itself. Leave empty for the default one.",
        advanced=True,
    )
    split: str = option(
        "",
        "Split",
        "Of each Hub dataset that names none itself. Leave empty for train.",
        advanced=True,
    )
    sample_bytes: int = option(
        0,
        "Sample size in bytes",
        "Use about this much text, drawn from the whole corpus.",
        ge=0,
        advanced=True,
        zero="Everything",
    )
    held_out: float = option(
        0.0,
        "Held-out share",
        "The share of the text that is kept out of training, to measure on.",
        ge=0,
        le=0.9,
        advanced=True,
        zero="None",
    )
    seed: int = option(
        0,
        "Seed",
        "Another seed draws another sample and held-out share.",
        ge=0,
        le=2**31 - 1,
        advanced=True,
    )
    skip_bad: bool = option(
        False,
        "Skip bad records",
        "Count and skip lines or rows that cannot be read, instead of stopping.",
        advanced=True,
    )
    raw_datasets: bool = option(
        False,
        "Read datasets raw",
        "Read every split and bookkeeping file of a saved dataset, and leave its JSON undecoded.",
        advanced=True,
    )

    #: Set by `thinned`, and never saved.
    thinned_from: int | None = Field(None, exclude=True, repr=False)

    @field_validator("sample_bytes", mode="before")
    @classmethod
    def _size_with_unit(cls, size: object) -> object:
        return int(TypeAdapter(ByteSize).validate_python(size)) if isinstance(size, str) else size

    @field_validator("include", "exclude", mode="before")
    @classmethod
    def _one_pattern(cls, patterns: object) -> object:
        return (patterns,) if isinstance(patterns, str) else patterns

    @property
    def drawn_bytes(self) -> int:
        """The size of the sample that decides which parts of remote sources are fetched."""
        return self.sample_bytes if self.thinned_from is None else self.thinned_from

    def thinned(self, sample_bytes: int) -> Corpus:
        """A smaller sample from the same parts, so that the same text is held out."""
        return self.replace(sample_bytes=sample_bytes, thinned_from=self.drawn_bytes)

    def with_subsets(self, names: Sequence[str]) -> Corpus:
        """Several subsets make several sources of each dataset that names none itself."""
        sources = [
            each
            for source in self.sources
            for each in (
                [source.replace(subset=name) for name in names]
                if source.has_subsets and not source.subset
                else [source]
            )
        ]
        is_spread = len(sources) > len(self.sources)
        return self.replace(sources=sources) if is_spread else self.replace(subset=names[0])

    def unweighted(self) -> Corpus:
        return self.replace(sources=[source.replace(weight=1) for source in self.sources])

    @classmethod
    def of(cls, paths: CorpusLike, **options: object) -> Corpus:
        """A corpus from another, or from one source or several as `Source.parse` takes them."""
        if isinstance(paths, Corpus):
            return paths.replace(**options) if options else paths
        items = [paths] if isinstance(paths, str | os.PathLike) else paths
        with explained():
            sources = [item if isinstance(item, Source) else Source.parse(item) for item in items]
            return cls.model_validate({"sources": sources, **options})


class Reading(NamedTuple):
    """What only reading a corpus tells. By default, nothing is known."""

    #: For each source, what its files turned out to be.
    formats: Sequence[Collection[str]] = ()
    nothing_held_out: bool = False
    has_counts: bool = False


#: What the Python API takes wherever it asks for text.
CorpusLike = Corpus | StrPath | Iterable[StrPath | Source]
