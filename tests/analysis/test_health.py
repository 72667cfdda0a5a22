import random
import string
from dataclasses import replace

import pytest

import tokstudio
from tests.support.json_edits import added_token, json_of, rewritten
from tests.support.recipes import trained_on
from tokstudio.analysis.secrets import is_long_line, key_parts, looks_secret
from tokstudio.recipe.presets import PRESETS

TEXT = "the heron follows the tide, and the tide follows the moon\n" * 5
HINDI = "किताबें मेज़ पर रखी हैं और बच्चे खेल रहे हैं\n" * 5


def troubles(subject, lines=()):
    corpus = [tokstudio.Source(kind="text", location="\n".join(lines))] if lines else None
    found = [finding for finding in tokstudio.check(subject, corpus) if finding.status != "pass"]
    assert all(finding.example and finding.remedy for finding in found)
    return {finding.name: finding.status for finding in found}


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_are_healthy(preset):
    found = tokstudio.check(trained_on(TEXT, preset))
    # On prose, a preset that never cuts its text does learn whole lines.
    assert {each.status for each in found if (preset, each.name) != ("dna", "secrets")} == {"pass"}


def append(spec, token):
    spec["model"]["vocab"][token] = len(spec["model"]["vocab"])


def rename(spec, token, new):
    spec["model"]["vocab"][new] = spec["model"]["vocab"].pop(token)


def add_token(spec, text, shift=0):
    token_id = len(spec["model"]["vocab"]) + shift
    spec["added_tokens"].append(added_token(text, token_id, special=False))


def space_before_every_digit(spec):
    steps = [
        {"type": "Digits", "individual_digits": False},
        spec["pre_tokenizer"] | {"add_prefix_space": True},
    ]
    spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": steps}


TRUNCATION = {"max_length": 4, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
PADDING = {
    "strategy": "BatchLongest",
    "direction": "Right",
    "pad_id": 1,
    "pad_type_id": 0,
    "pad_token": "[PAD]",
}
BREAKAGES = [
    ("wordlevel", lambda s: s["model"].update(unk_token="<none>"), "encoding", "fail"),
    ("bpe", lambda s: s["model"].update(unk_token=None), "lost_characters", "fail"),
    ("gpt2", lambda s: rename(s, "Ą", "漢"), "lost_characters", "fail"),
    ("gpt2", lambda s: s.update(decoder=None), "round_trip", "warn"),
    ("bpe", lambda s: s.update(decoder=None), "round_trip", "warn"),
    ("bert", lambda s: s.update(decoder={"type": "Fuse"}), "round_trip", "warn"),
    ("wordlevel", lambda s: s.update(decoder={"type": "Fuse"}), "round_trip", "warn"),
    ("gpt2", space_before_every_digit, "round_trip", "warn"),
    ("gpt2", lambda s: add_token(s, "fjörd"), "round_trip", "warn"),
    ("wordlevel", lambda s: s["model"]["vocab"].update(heron=99), "ids", "fail"),
    ("wordlevel", lambda s: s["model"]["vocab"].update(egret=7), "ids", "fail"),
    ("gpt2", lambda s: add_token(s, "<x>", shift=5), "ids", "fail"),
    (
        "bert",
        lambda s: s["post_processor"]["special_tokens"]["[SEP]"].update(ids=[9999]),
        "template_ids",
        "fail",
    ),
    ("bert", lambda s: s.update(truncation=TRUNCATION), "truncation", "fail"),
    ("bert", lambda s: s.update(padding=PADDING), "truncation", "warn"),
    ("gpt2", lambda s: append(s, "egret"), "unreachable_tokens", "warn"),
    ("wordlevel", lambda s: append(s, "Egret"), "unreachable_tokens", "warn"),
    ("bert", lambda s: append(s, "grey heron"), "unreachable_tokens", "warn"),
    ("gpt2", lambda s: add_token(s, "ada@example.org"), "secrets", "warn"),
]


@pytest.mark.parametrize(("preset", "break_it", "name", "status"), BREAKAGES)
def test_each_breakage_is_found(preset, break_it, name, status):
    subject = trained_on(TEXT, preset).trained
    spec = json_of(subject)
    break_it(spec)
    assert troubles(rewritten(subject, spec), TEXT.splitlines())[name] == status


def test_roles_and_limits_are_checked():
    subject = trained_on(TEXT, "bert").trained
    assert troubles(replace(subject, roles={})) == {"roles": "warn"}
    assert troubles(replace(subject, roles={**subject.roles, "eos": "</s>"})) == {"roles": "warn"}
    assert troubles(replace(subject, max_length=None)) == {"length_limit": "warn"}


def test_unknowns_are_measured_on_the_corpus():
    subject = trained_on(TEXT, "wordlevel").trained
    assert troubles(subject, ["the egret"]) == {"unknown_rate": "warn"}


def test_cut_marks_warn_only_where_the_text_has_marks():
    cut = {"combining_marks": "warn"}
    assert troubles(trained_on(HINDI, "gpt2").trained) == cut
    assert troubles(trained_on(TEXT, "gpt2").trained, HINDI.splitlines()) == cut
    assert troubles(trained_on(HINDI, "bytelevel").trained, HINDI.splitlines()) == {}


def test_long_entries_of_published_vocabularies_are_no_lines_and_no_keys():
    entries = [
        "rawdownloadcloneembedreportprint",
        "-" * 96,
        "ÃÂ" * 32,
        "习近平新时代中国特色社会主义思想",
        "よろしくお願いいたします",
        "ประสบความสําเร็จ",
        "நிர்வகிக்கப்படுகிறது",
        *["B001BWSQ66", "MacArthur", "WhatsApp", "OpenGL", "getElementById", "UTF8Decoder"],
    ]
    assert not any(map(is_long_line, entries)) and key_parts(entries) == []


def test_random_keys_look_secret_and_names_do_not():
    draw = random.Random(0)
    for alphabet in (
        string.ascii_letters + string.digits,
        "0123456789abcdef",
        string.ascii_letters,
    ):
        keys = ["".join(draw.choices(alphabet, k=40)) for _ in range(200)]
        assert sum(map(looks_secret, keys)) >= 180
    assert looks_secret("hf_" + "x" * 34)
    assert looks_secret("akia" + "abcd2345" * 2)
    for name in (
        "AbstractSingletonProxyFactoryBean",
        "Donaudampfschifffahrtsgesellschaft",
        "getElementsByTagNameNS",
        "ffffffff810000000000000000000000",
        "ACGTTGCAACGTTGCAACGTTGCA",
        "[C@@H]",
    ):
        assert not looks_secret(name)
