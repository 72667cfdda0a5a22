import base64
import json
import random
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from tokenizers import Regex, pre_tokenizers

from tests.support.pipelines import (
    FIRST_ADDED_ID,
    NORMALIZERS,
    PRE_TOKENIZERS,
    assert_same_pieces,
    bert_normalizer,
    byte_level,
    code_points,
    metaspace,
    our_pieces,
    pipeline_with,
    plain,
    random_pipeline,
    random_texts,
    replace,
    split,
)
from tokstudio.engine.split import text as split_text
from tokstudio.engine.split.pipeline import Splitter
from tokstudio.errors import TokstudioError
from tokstudio.recipe import splits
from tokstudio.recipe.assembly.assemble import pipeline_of
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer.pipeline import Pipeline

TEXTS = random_texts(random.Random(0), 400)


def preset_pipeline(name):
    return pipeline_of(Recipe.from_preset(name, corpus=[]))


@pytest.mark.parametrize("name", PRESETS)
def test_every_preset_is_compiled_and_exact(name, english):
    texts = [*TEXTS, english[:40_000], "a<|endoftext|>b[UNK] <s></s>"]
    assert assert_same_pieces(preset_pipeline(name), texts).compiled


@pytest.mark.parametrize(
    "pipeline",
    [pipeline_with([step]) for step in NORMALIZERS]
    + [pipeline_with([], [step]) for step in PRE_TOKENIZERS],
)
def test_every_step_alone(pipeline):
    is_left_to_the_library = r"\\R" in json.dumps(pipeline.json())
    assert assert_same_pieces(pipeline, TEXTS).compiled != is_left_to_the_library


def test_random_pipelines():
    for seed in range(250):
        chance = random.Random(seed)
        assert_same_pieces(random_pipeline(chance), random_texts(chance, 30))


def test_every_code_point():
    texts = code_points("{}", every=True)
    library = pre_tokenizers.Split(Regex(splits.JOINERS), "isolated")
    pieces = our_pieces(Splitter(pipeline_with([], [split(splits.JOINERS)])), texts)
    for index, text in enumerate(texts):
        expected = [piece.encode() for piece, _ in library.pre_tokenize_str(text)]
        assert pieces[index] == expected


@pytest.mark.parametrize("name", ["gpt2", "bpe", "bert", "unigram"])
def test_the_code_points_in_use_between_letters(name):
    assert_same_pieces(preset_pipeline(name), code_points("a{}"))


@pytest.mark.parametrize("step", [*plain("NFKC"), bert_normalizer()])
def test_what_may_join_or_be_reordered(step):
    assert_same_pieces(
        pipeline_with([step]), code_points("\u1100{0}\uac00{0}a\U0001d16d{0}\U0001d165")
    )


@pytest.mark.parametrize("unit", [" ", "\n ", "1", "中", "'s", "é\u0323"])
def test_runs_that_cross_lanes_and_tiles(unit):
    for lead in ("", "x", "xy"):
        texts = [lead + unit * 20_000 + "z\n", unit * 353]
        assert_same_pieces(pipeline_with([], [split(splits.JOINERS)]), texts)


def test_a_text_may_end_anywhere_in_a_vector_a_lane_or_a_tile():
    pipeline = pipeline_with([], plain("Whitespace"), ["<s>"])
    for edge in (64, 1056, 16 * 1056):
        for size in range(edge - 3, edge + 3):
            for tail in ("<s>", "ab ", "中"):
                assert_same_pieces(pipeline, [("word " * 4000)[: size - 3] + tail])


def test_added_tokens_by_the_librarys_rules():
    tokens = [
        "<a>",
        "<a>>",
        ("<l>", ["lstrip"]),
        ("<r>", ["rstrip"]),
        ("né", ["single_word"]),
        ("UP", ["normalized"]),
    ]
    parts = ["<a>", ">", "<", "<l>", "<r>", "né", "up", "Up", " ", "\u3000", "x", "中", "_", "-"]
    pipeline = pipeline_with(plain("Lowercase"), [metaspace("first")], tokens)
    assert_same_pieces(pipeline, random_texts(random.Random(0), 2000, 7, parts))


def test_no_token_spans_two_segments():
    pieces = our_pieces(Splitter(pipeline_with(tokens=["<s>"])), ["a<", "s>", "", "<s>"])
    assert pieces == [[b"a<"], [b"s>"], [], [FIRST_ADDED_ID]]


def _charsmap(mapping):
    """SentencePiece's format: a double-array trie, with one block of 256 units for each node."""
    prefixes = sorted({key[:size] for key in mapping for size in range(len(key) + 1)})
    base = {prefix: 256 * (index + 1) for index, prefix in enumerate(prefixes)}
    units, pool = [0] * (256 * (len(prefixes) + 1)), b""
    for prefix in prefixes:
        label, place = (prefix[-1], base[prefix[:-1]] ^ prefix[-1]) if prefix else (0, 0)
        units[place] = (place ^ base[prefix]) << 10 | (prefix in mapping) << 8 | label
        if prefix in mapping:
            units[base[prefix]] = 1 << 31 | len(pool)
            pool += mapping[prefix] + b"\0"
    packed = struct.pack(f"<{len(units) + 1}I", 4 * len(units), *units) + pool
    return {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(packed).decode()}


def test_a_sentencepiece_character_map_works_on_graphemes():
    mapping = {"e\u0301": "é", "ﬁ": "fi", "\r": " ", "\x01": "", "²": "2", "ｶﾞ": "ガ"}
    step = _charsmap({key.encode(): value.encode() for key, value in mapping.items()})
    assert our_pieces(Splitter(pipeline_with([step])), ["ﬁe\u0301"])[0] == ["fié".encode()]
    parts = [*"e\u0301ﬁ\r\n\x01²ｶﾞ \u0600\u200d😀ᄒ"]
    assert assert_same_pieces(pipeline_with([step]), random_texts(random.Random(0), 2000, 6, parts))


def test_a_byte_level_normalizer_gives_raw_bytes():
    splitter = Splitter(pipeline_with(plain("ByteLevel"), [{"type": "FixedLength", "length": 2}]))
    assert splitter.byte_level
    assert our_pieces(splitter, [" é"])[0] == [b" \xc3", b"\xa9"]


def test_steps_in_the_spelling_of_old_files():
    old = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
    assert assert_same_pieces(Pipeline.parse({"pre_tokenizer": old}), TEXTS).compiled


def test_memos_that_overflow_start_again(monkeypatch):
    monkeypatch.setattr(split_text, "_MEMO_BYTES", 0)
    splitter = Splitter(pipeline_with(plain("Lowercase"), [split(r"(.)\k<1>")]))
    assert our_pieces(splitter, ["ABB"])[0] == [b"a", b"bb"]
    assert our_pieces(splitter, ["CCA"])[0] == [b"cc", b"a"]


def test_threads_share_a_splitter_while_it_meets_new_characters():
    pipeline = pipeline_with(
        plain("NFKD"), [split(r"\p{Han}|\p{Lu}\p{Ll}*|\p{Greek}+|\d+"), byte_level()]
    )
    batches = [[text] for text in code_points("{}")[:300]]
    splitter = Splitter(pipeline)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda batch: our_pieces(splitter, batch), batches))
    assert together == [our_pieces(splitter, batch) for batch in batches]


@pytest.mark.parametrize(
    "pipeline",
    [
        pipeline_with([], [split("(")]),
        pipeline_with([replace("[", "")]),
        pipeline_with(plain("NoSuchStep")),
        pipeline_with([], [{"type": "FixedLength", "length": 0}]),
        pipeline_with([], [split(r"(a+)+\1\d|b")]),
    ],
)
def test_what_the_library_refuses_or_panics_on_is_explained(pipeline):
    with pytest.raises(TokstudioError) as raised:
        our_pieces(Splitter(pipeline), ["a" * 60 + " 1"])
    assert raised.value.remedy
