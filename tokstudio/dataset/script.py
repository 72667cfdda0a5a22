"""A plan as the `datasets.map` script that writes the same rows."""

from __future__ import annotations

import glob
import pprint
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokstudio.corpus.survey.facts import SourceFacts
from tokstudio.dataset.output import id_type, is_npy
from tokstudio.dataset.plan import Plan
from tokstudio.dataset.settings import DOCUMENT_COLUMN, kept_names
from tokstudio.files import user_path
from tokstudio.recipe.corpus import Corpus

# Every name and path goes in through repr, so nothing that a user typed can become code.
_SCRIPT = """\
{imports}
from transformers import PreTrainedTokenizerFast

# This class keeps the pipeline in tokenizer.json. A model's own class may replace it.
tokenizer = {tokenizer}
{sides}

{loading}


def tokenize(batch, indices):
    rows = tokenizer(
{arguments}
    )
{body}


dataset = dataset.map(
    tokenize, batched=True, with_indices=True, remove_columns=dataset.column_names
)
{ending}
"""

_ROWS = """\
    # The ids are new columns, and a document may give several rows.
    owners = {owners}
    rows["{column}"] = [{indices}[i] for i in owners]{others}
    return rows"""

_OTHERS = """
    for name in batch:
        if name not in {own!r}:
            rows[name] = [batch[name][i] for i in owners]"""

_DOCUMENTS = """\
    return {{"input_ids": {ids}, "document": {indices}}}"""

_BLOCKS = """

def pack(batch):
    ids = [token for row in batch["input_ids"] for token in row]
    owners = [owner for owner, row in zip(batch["document"], batch["input_ids"]) for _ in row]
    starts = range(0, {end}, {length})
    rows = {{"input_ids": [ids[start : start + {length}] for start in starts]}}
    rows["attention_mask"] = [[1] * len(row) for row in rows["input_ids"]]{padding}
    rows["{column}"] = [owners[start] for start in starts]
    return rows


# One batch, held in memory, so that no block is cut short at the end of a batch.
dataset = dataset.map(pack, batched=True, batch_size=None, remove_columns=dataset.column_names)
"""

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


rows = list(documents())
# `from_list` would keep only the first row's columns.
names = dict.fromkeys(name for row in rows for name in row)
dataset = Dataset.from_dict({{name: [row.get(name) for row in rows] for name in names}})"""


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


def script(plan: Plan, tokenizer: str, source: Loading, output: Path) -> str:
    return _SCRIPT.format(
        imports="\n".join(["import numpy as np"] * is_npy(output) + source.imports),
        tokenizer=_tokenizer(tokenizer),
        sides="\n".join(_sides(plan)),
        loading=source.code,
        arguments="\n".join(f"        {argument}," for argument in _arguments(plan, source)),
        body=_documents(plan, source) if plan.packs else _rows(plan, source),
        ending=(_blocks(plan) if plan.packs else "") + _saving(plan, output),
    )


def _tokenizer(name: str) -> str:
    path = user_path(name)
    if path.is_file():
        return f"PreTrainedTokenizerFast(tokenizer_file={str(path)!r})"
    return f"PreTrainedTokenizerFast.from_pretrained({str(path) if path.exists() else name!r})"


def _sides(plan: Plan) -> list[str]:
    lines = ['tokenizer.truncation_side = "right"']
    if plan.pads and plan.pad:
        lines.append(f"tokenizer.padding_side = {plan.settings.padding!r}")
        lines.append(f"tokenizer.pad_token = {plan.pad[0]!r}")
    return lines


def _arguments(plan: Plan, source: Loading) -> list[str]:
    settings = plan.settings
    arguments = [source.text_list.format(name) for name in source.texts]
    if not settings.special_tokens:
        arguments.append("add_special_tokens=False")
    if plan.packs:
        return [*arguments, "verbose=False"]
    arguments.append(f"truncation={settings.shorten if plan.texts == 2 else True!r}")
    arguments.append(f"max_length={plan.length}")
    if settings.mode == "chunk":
        arguments += [f"stride={settings.stride}", "return_overflowing_tokens=True"]
    if plan.pads:
        arguments.append('padding="max_length"')
    return [*arguments, f"return_token_type_ids={plan.has_type_ids}"]


def _indices(source: Loading) -> str:
    return f"batch[{source.index!r}]" if source.index else "indices"


def _rows(plan: Plan, source: Loading) -> str:
    own = [*source.texts, source.index] if source.index else list(source.texts)
    keeps_others = plan.settings.other_columns and source.has_columns
    chunks = plan.settings.mode == "chunk"
    return _ROWS.format(
        owners=f'rows["{DOCUMENT_COLUMN}"]' if chunks else "range(len(indices))",
        column=DOCUMENT_COLUMN,
        indices=_indices(source),
        others=_OTHERS.format(own=own) if keeps_others else "",
    )


def _documents(plan: Plan, source: Loading) -> str:
    added = [slot.token for slot in plan.slots[len(plan.template) :]]
    ids = f'[ids + {added} for ids in rows["input_ids"]]' if added else 'rows["input_ids"]'
    return _DOCUMENTS.format(ids=ids, indices=_indices(source))


def _blocks(plan: Plan) -> str:
    padding = f'\n    rows = tokenizer.pad(rows, padding="max_length", max_length={plan.length})'
    return _BLOCKS.format(
        end=f"len(ids) - {plan.length - 1}" if plan.settings.drop_remainder else "len(ids)",
        length=plan.length,
        padding=padding if plan.pads else "",
        column=DOCUMENT_COLUMN,
    )


def _saving(plan: Plan, output: Path) -> str:
    if not is_npy(output):
        return f"dataset.to_parquet({str(output)!r})"
    kind = id_type(plan.framing.largest_id).name
    return f'np.save({str(output)!r}, np.concatenate(dataset["input_ids"][:]).astype(np.{kind}))'


def loading(corpus: Corpus, pair_field: str, facts: Sequence[SourceFacts]) -> Loading:
    """Without tokstudio where the libraries alone are sure to give the same documents."""
    paths = [str(user_path(source.location)) for source in corpus.sources]
    takes_all = not (corpus.sample_bytes or corpus.held_out or corpus.skip_bad)
    if (
        takes_all
        and not corpus.distinct_lines
        and all(source.kind == "path" for source in corpus.sources)
    ):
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
