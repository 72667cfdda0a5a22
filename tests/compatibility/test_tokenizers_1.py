"""What the Export page says about tokenizers 1.0 is what the real 1.0 does."""

from functools import cache
from itertools import permutations
from pathlib import Path

import pytest

from tests.support.environments import environment, run_in
from tests.support.exports import TEXT
from tests.support.json_edits import json_of, rewritten
from tests.support.recipes import trained_on
from tokstudio.analysis.probes import PROBES
from tokstudio.publish.runtimes.tokenizers_1 import obstacles
from tokstudio.recipe import normalizers
from tokstudio.recipe.pre_tokenizers import PRE_TOKENIZERS, ByteLevel, Metaspace, Split
from tokstudio.tokenizer.backend import sequence

pytestmark = pytest.mark.environments

STEPS = {kind.__name__: kind() for kind in PRE_TOKENIZERS} | {
    "Split": Split(pattern=r"\d+"),
    "ByteLevel with space": ByteLevel(add_prefix_space=True),
    "Metaspace first": Metaspace(prepend_scheme="first"),
    "Metaspace always": Metaspace(prepend_scheme="always"),
}


@cache
def trained(preset):
    # 1.0 lets Digits follow ByteLevel for some vocabularies, but not for one with this token.
    return trained_on(TEXT + " x²" * 100, preset, vocab_size=400).trained


def changed(preset, **parts):
    subject = trained(preset)
    spec = json_of(subject) | parts
    spec["model"] = json_of(subject)["model"] | parts.get("model", {})
    return rewritten(subject, spec)


def template(single, pair):
    def parts(text):
        return [{"Sequence": {"id": name[1], "type_id": 0}} for name in text.split()]

    named = {"single": parts(single), "pair": parts(pair)}
    return {"type": "TemplateProcessing", "special_tokens": {}, **named}


def cases():
    for names in [*permutations(STEPS, 1), *permutations(STEPS, 2)]:
        kinds = [STEPS[name].type for name in names]
        # The rules refuse these: bytes spelled twice, or a marker inside a character's bytes.
        if len(set(kinds)) < len(kinds) or set(kinds) == {"ByteLevel", "Metaspace"}:
            continue
        steps = sequence([STEPS[name].as_json() for name in names], "pretokenizers")
        preset = "gpt2" if "ByteLevel" in kinds else "sentencepiece"
        yield " + ".join(names), changed(preset, pre_tokenizer=steps)
    for preset in ("bert", "wordlevel", "unigram"):
        yield f"byte-level {preset}", changed(preset, pre_tokenizer=ByteLevel().as_json())
    yield "dropout", changed("gpt2", model={"dropout": 0.1})
    for single, pair in [("$A", "$B $A"), ("$A $A", "$A $B"), ("$A", "$A $B $A"), ("$A", "$A $B")]:
        yield f"{single} / {pair}", changed("gpt2", post_processor=template(single, pair))
    twice = sequence([template("$A", "$A $B")] * 2, "processors")
    yield "two templates", changed("gpt2", post_processor=twice)
    yield "byte-level fallback", changed("sentencepiece", pre_tokenizer=ByteLevel().as_json())
    for scheme in ("first", "always"):
        parts = {"normalizer": normalizers.Strip().as_json()}
        step = Metaspace(prepend_scheme=scheme).as_json()
        yield f"Strip, {scheme}", changed("sentencepiece", pre_tokenizer=step, **parts)


def test_obstacles_name_exactly_the_pipelines_that_1_0_refuses_or_changes():
    subjects = dict(cases())
    question = {name: (subject.tokenizer_json, PROBES) for name, subject in subjects.items()}
    script = Path(__file__).with_name("ask_tokenizers.py")
    answers = run_in(environment("tokenizers-1"), script, question)["answers"]

    def seen(name):
        if "refused" in answers[name]:
            return "refuses"
        ids = [subjects[name].tokenizer.encode(text).ids for text in PROBES]
        return "same" if answers[name]["ids"] == ids else "gives"

    def said(name):
        return next((each.reason.split()[2] for each in obstacles(subjects[name])), "same")

    assert {name: (said(name), seen(name)) for name in subjects if said(name) != seen(name)} == {}
    assert set(map(said, subjects)) == {"same", "refuses", "gives"}
