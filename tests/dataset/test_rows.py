"""Rows are transformers' rows, however the reader happens to cut the text."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from tests.support.rows import TEMPLATES, in_transformers, numbers, numbers_tokenizer, template
from tokstudio.corpus.batch import Batch
from tokstudio.dataset import rows as rows_module
from tokstudio.dataset.documents import Stretch
from tokstudio.dataset.parquet import as_table
from tokstudio.dataset.plan import Framing, Plan
from tokstudio.dataset.report import LengthTally, forecast
from tokstudio.dataset.rows import make_rows
from tokstudio.dataset.settings import DatasetError, EncodeSettings
from tokstudio.engine.encode.pieces import backend_ids


def stretches_of(subject, texts, rng):
    """The documents in random groups, and some of them in random parts."""
    first = 0
    while first < len(texts[0]):
        end = min(first + rng.choice([1, 1, 4]), len(texts[0]))
        runs = tuple(backend_ids(subject.tokenizer, Batch.of(text[first:end])) for text in texts)
        stretch = Stretch((), np.arange(first, end), None, runs=runs)
        if end - first > 1:
            yield stretch
        else:
            ids, *second = (ids for ids, _ in runs)
            parts = np.split(ids, sorted(rng.choices(range(len(ids) + 1), k=rng.randint(0, 4))))
            for index, part in enumerate(parts):
                ends = replace(stretch, opens=index == 0, closes=index == len(parts) - 1)
                yield ends.with_ids(part, *(ids[: 0 if index else None] for ids in second))
        first = end


def ours(subject, texts, rng=None, **options):
    plan = Plan(EncodeSettings(**options), Framing.of(subject))
    stretches = list(stretches_of(subject, texts, rng or random.Random(0)))
    table = pa.concat_tables(map(as_table, make_rows(plan, stretches))).to_pydict()

    tally = LengthTally(plan.texts)
    for stretch in stretches:
        tally.add(stretch.lengths(), stretch.closes)
    totals = forecast(plan, tally.lengths())
    assert (totals.documents, totals.rows) == (len(texts[0]), len(table["input_ids"]))
    assert totals.filled == sum(map(sum, table["attention_mask"]))
    if plan.pads:
        assert totals.unfilled == sum(mask.count(0) for mask in table["attention_mask"])
    return table, totals


def theirs(tokenizer, texts, options, typed):
    chunks = options["mode"] == "chunk"
    rows = tokenizer(
        *texts,
        truncation=options["shorten"] if len(texts) == 2 else True,
        max_length=options["max_length"],
        stride=options["stride"],
        return_overflowing_tokens=chunks,
        add_special_tokens=options["special_tokens"],
        padding=options["padding"] != "none" and "max_length",
        padding_side="left" if options["padding"] == "left" else "right",
        return_token_type_ids=typed,
    )
    return {"overflow_to_sample_mapping": list(range(len(texts[0]))), **rows}


def random_texts(rng, longest):
    sizes = [rng.choice([0, rng.randint(0, 6), rng.randint(0, longest)]) for _ in range(9)]
    return [numbers(size, rng.randint(0, 20)) for size in sizes]


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("pair", [False, True])
def test_rows_equal_those_of_transformers(name, pair, monkeypatch):
    monkeypatch.setattr(rows_module, "_BLOCK", 100)
    subject = numbers_tokenizer(TEMPLATES[name], size=100)
    tokenizer, typed = in_transformers(subject), Framing.of(subject).has_type_ids
    agreed = 0
    for seed in range(80):
        rng = random.Random(seed)
        mode = rng.choice(["chunk", "chunk", "truncate"])
        options = {
            "mode": mode,
            "max_length": rng.randint(6, 24),
            "stride": rng.choice([0, 1, rng.randint(0, 12)]) * (mode == "chunk"),
            "padding": rng.choice(["none", "right", "left"]),
            "shorten": rng.choice(["longest_first", "longest_first", "only_first", "only_second"]),
            "special_tokens": rng.random() < 0.8,
            "pair_field": "second" * pair,
        }
        texts = [random_texts(rng, rng.choice([8, 50])) for _ in range(1 + pair)]
        try:
            table, _ = ours(subject, texts, rng, **options)
        except DatasetError:
            if pair and options["stride"] < options["max_length"] - 4:
                with pytest.raises(BaseException, match=r"stride|too short"):
                    theirs(tokenizer, texts, options, typed)
            continue
        assert table == theirs(tokenizer, texts, options, typed), seed
        agreed += 1
    assert agreed > 40


@pytest.mark.parametrize(
    ("name", "ranges"),
    [
        ("none", [(0, 1023), (896, 1919), (1792, 2199)]),
        ("bert", [(0, 1021), (894, 1915), (1788, 2199)]),
    ],
)
def test_the_chunks_of_2200_tokens(name, ranges):
    subject = numbers_tokenizer(TEMPLATES[name])
    table, totals = ours(subject, [[numbers(2200)]], max_length=1024, stride=128)
    words = [[token - 5 for token in row if token >= 5] for row in table["input_ids"]]
    assert [(row[0], row[-1]) for row in words] == ranges
    assert (totals.tokens, totals.long_documents, totals.dropped_tokens) == (2200, 1, 0)


def test_truncation_counts_what_it_drops():
    subject, texts = numbers_tokenizer(TEMPLATES["bert"]), [[numbers(8), numbers(9), numbers(30)]]
    _, totals = ours(subject, texts, mode="truncate", max_length=10)
    assert (totals.long_documents, totals.dropped_tokens) == (2, 1 + 22)


@pytest.mark.parametrize("name", ["none", "eos", "sequence"])
def test_packing_joins_documents_with_one_end_token(name):
    subject = numbers_tokenizer(TEMPLATES[name], size=100)
    for seed in range(40):
        rng = random.Random(seed)
        texts, length, drop = random_texts(rng, 40), rng.randint(1, 9), rng.random() < 0.5
        table, totals = ours(
            subject, [texts], rng, mode="pack", max_length=length, drop_remainder=drop
        )
        documents = [subject.tokenizer.encode(text).ids + [4] * (name != "eos") for text in texts]
        ids = list(itertools.chain(*documents))
        owners = [index for index, document in enumerate(documents) for _ in document]
        starts = range(0, len(ids) - (length - 1) * drop, length)
        assert table["input_ids"] == [ids[start : start + length] for start in starts]
        assert table["overflow_to_sample_mapping"] == [owners[start] for start in starts]
        assert totals.dropped_tokens == len(ids) % length * drop


@pytest.mark.parametrize(("name", "largest"), [("none", 9), ("bert", 7)])
def test_a_stride_as_long_as_the_row_names_the_largest_that_fits(name, largest):
    subject = numbers_tokenizer(TEMPLATES[name])
    for stride in (largest + 1, 10):
        with pytest.raises(DatasetError, match=f"largest stride that fits is {largest}") as raised:
            ours(subject, [["1"]], max_length=10, stride=stride)
    table, _ = ours(subject, [[numbers(20)]], max_length=10, **raised.value.fix.changes)
    assert len(table["input_ids"]) == 20 - largest


def test_a_long_question_lowers_the_largest_stride():
    texts = [[numbers(2), numbers(10)], [numbers(50)] * 2]
    options = {"max_length": 20, "pair_field": "context", "shorten": "only_second"}
    subject = numbers_tokenizer(TEMPLATES["bert"])
    with pytest.raises(DatasetError, match="largest stride that fits is 6"):
        ours(subject, texts, stride=7, **options)
    assert ours(subject, texts, stride=6, **options)[1].dropped_tokens == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_length": 2}, "least length that works is 3"),
        ({"max_length": 9, "mode": "truncate", "stride": 2}, "does nothing"),
        ({"max_length": 9, "mode": "pack", "pair_field": "b"}, "cannot be packed"),
        ({"mode": "truncate"}, "need a maximum length"),
        ({"max_length": 9, "padding": "left"}, "no padding token"),
        ({"max_length": 9, "mode": "pack"}, "end token"),
    ],
)
def test_settings_that_cannot_work_come_with_a_fix_that_does(options, message):
    frame = Framing.of(numbers_tokenizer(TEMPLATES["bert"], roles={}))
    settings = EncodeSettings(**options)
    with pytest.raises(DatasetError, match=message) as raised:
        Plan(settings, frame)
    Plan(settings.replace(**raised.value.fix.changes), frame)


def test_a_template_that_repeats_the_text_is_refused():
    frame = Framing.of(numbers_tokenizer(template("$A [SEP] $A", "$A $B")))
    with pytest.raises(DatasetError, match="exactly once"):
        Plan(EncodeSettings(), frame)
