"""Small tokenizers with every kind of template, and transformers' rows to compare with."""

import json

import pyarrow.parquet as pq
import tokenizers
from tokenizers import models, pre_tokenizers, processors

from tokstudio.tokenizer.tokenizer import Tokenizer

SPECIALS = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "</s>"]
ROLES = {"unk": "[UNK]", "pad": "[PAD]", "sep": "[SEP]", "eos": "</s>"}


def template(single, pair):
    return processors.TemplateProcessing(single, pair, list(zip(SPECIALS, range(5), strict=True)))


TEMPLATES = {
    "none": None,
    "bert": template("[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1"),
    "eos": template("$A </s>", "$A </s> $B </s>"),
    "swapped": template("$A:1 [SEP] [CLS]:2", "$B [SEP] $A:3 [SEP]:1 [CLS]:2"),
    "bert processor": processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2)),
    "roberta processor": processors.RobertaProcessing(("[SEP]", 3), ("[CLS]", 2)),
    "sequence": processors.Sequence(
        [processors.ByteLevel(), template("[CLS] $A", "[CLS] $A [CLS]:1 $B:1")]
    ),
}


def numbers_tokenizer(processor=None, *, size=3000, roles=ROLES, max_length=None):
    """Its words are numbers, and the id of each is the number plus five."""
    vocab = {token: index for index, token in enumerate([*SPECIALS, *map(str, range(size))])}
    tokenizer = tokenizers.Tokenizer(models.WordLevel(vocab, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.add_special_tokens(SPECIALS)
    if processor is not None:
        tokenizer.post_processor = processor
    return Tokenizer(tokenizer.to_str(), roles, max_length)


def numbers(count, first=0):
    return " ".join(map(str, range(first, first + count)))


def in_transformers(subject):
    from transformers import PreTrainedTokenizerFast

    roles = {f"{role}_token": text for role, text in subject.roles.items()}
    return PreTrainedTokenizerFast(tokenizer_object=subject.new_backend(), **roles)


def jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def written(report):
    return pq.read_table(report.path).to_pydict()
