"""The lines of a script that load a corpus as a `datasets.Dataset`."""

from __future__ import annotations

import glob
import pprint
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokstudio.corpus.survey.facts import SourceFacts
from tokstudio.dataset.settings import kept_names
from tokstudio.files import user_path
from tokstudio.recipe.corpus import Corpus

_TEXT_FILES = """\
texts = []
for path in {paths!r}:
    with open(path, encoding="utf-8-sig") as file:
        texts += {documents}
dataset = Dataset.from_dict({{"text": texts}})"""

_THROUGH_READER = """\
# tokstudio's reader gives the same documents as in the app, for any format and encoding.
corpus = tokstudio.Corpus.model_validate(
{corpus}
)


def documents():
    for number, text, pair, columns in tokstudio.read_documents(corpus{pair_field}):
        yield {{"_number": number, "_text": text{pair}, **columns}}


dataset = Dataset.from_list(list(documents()))"""


@dataclass(frozen=True)
class Loading:
    imports: list[str]
    code: str
    #: The columns that hold the texts, and the document's index unless that is its position.
    texts: tuple[str, ...]
    index: str = ""
    has_columns: bool = True
    #: Gives a batch's texts, once the column's name is filled in.
    text_list: str = "batch[{!r}]"


def loading(corpus: Corpus, pair_field: str, facts: Sequence[SourceFacts]) -> Loading:
    """Without tokstudio where the libraries alone are sure to give the same documents."""
    paths = [str(user_path(source.location)) for source in corpus.sources]
    takes_all = not (corpus.sample_bytes or corpus.held_out or corpus.skip_bad)
    if takes_all and all(source.kind == "path" for source in corpus.sources):
        if not pair_field and _are_plain_text(paths, corpus, facts):
            return _text_files(paths, corpus)
        if found := _parquet_files(paths, pair_field, facts):
            return found
    return _through_reader(corpus, pair_field)


def _are_plain_text(paths: list[str], corpus: Corpus, facts: Sequence[SourceFacts]) -> bool:
    return (
        corpus.documents in ("file", "line")
        and all(path.endswith(".txt") and Path(path).is_file() for path in paths)
        and all((each.formats, each.encodings) == (("text",), ("utf-8",)) for each in facts)
    )


def _text_files(paths: list[str], corpus: Corpus) -> Loading:
    documents = "file" if corpus.documents == "line" else "[file.read()]"
    code = _TEXT_FILES.format(paths=paths, documents=documents)
    return Loading(["from datasets import Dataset"], code, ("text",), has_columns=False)


def _parquet_files(
    paths: list[str], pair_field: str, facts: Sequence[SourceFacts]
) -> Loading | None:
    are_files = all(path.endswith(".parquet") and Path(path).is_file() for path in paths)
    fields = {field for each in facts for field in each.fields}
    # `datasets` takes a path for a pattern.
    if not are_files or len(fields) != 1 or any(glob.escape(path) != path for path in paths):
        return None
    import pyarrow.parquet as pq

    schema, *others = map(pq.read_schema, paths)
    texts = (*fields, pair_field) if pair_field else (*fields,)
    kinds = {field.name: str(field.type) for field in schema}
    if (
        any(other != schema for other in others)
        or any(kinds.get(name) not in ("string", "large_string") for name in texts)
        or kept_names(schema.names) != schema.names
    ):
        return None
    code = f'dataset = load_dataset("parquet", data_files={paths!r}, split="train")'
    text_list = '[text or "" for text in batch[{!r}]]'
    return Loading(["from datasets import load_dataset"], code, texts, text_list=text_list)


def _through_reader(corpus: Corpus, pair_field: str) -> Loading:
    values = corpus.model_dump(mode="json", exclude_defaults=True)
    code = _THROUGH_READER.format(
        corpus=textwrap.indent(pprint.pformat(values, sort_dicts=False), "    "),
        pair_field=f", pair_field={pair_field!r}" if pair_field else "",
        pair=', "_pair": pair' if pair_field else "",
    )
    texts = ("_text", "_pair") if pair_field else ("_text",)
    return Loading(["import tokstudio", "from datasets import Dataset"], code, texts, "_number")
