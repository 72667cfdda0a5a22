"""Every kind of export, in transformers 4.57 and 5 and in tokenizers 0.23 and 1.0."""

import random
from pathlib import Path

import pytest
from tokenizers import Tokenizer

from tests.compatibility import ask_transformers
from tests.support.environments import environment, run_in
from tests.support.exports import TEXT
from tests.support.recipes import trained_on
from tokstudio.publish.runtimes.tokenizers_1 import obstacles
from tokstudio.publish.verify import trial_texts
from tokstudio.recipe.presets import PRESETS

pytestmark = pytest.mark.environments
HERE = Path(__file__).parent


def sequences(*letters):
    draw = random.Random(0)
    return "".join("".join(draw.choices(letters, k=60)) + "\n" for _ in range(200))


CORPORA = {
    "dna": sequences(*"ACGT"),
    "protein": sequences(*"ACDEFGHIKLMNPQRSTVWY"),
    "smiles": sequences("C", "Cl", "[NH3+]", "=", "(", ")", "1"),
}
CASES = {name: (name, {}) for name in PRESETS} | {
    "chat": ("sentencepiece", {"chat": "chatml", "spare_slots": 3, "padding_side": "left"}),
    "byte-level chat": ("bytelevel", {"chat": "chatml", "marker_sets": ["tools", "thinking"]}),
    "leading space": ("gpt2", {"pre_tokenizers.0.add_prefix_space": True}),
    "whole words": ("bytelevel", {"whole_words": ["fjörd"]}),
}
ADAPTED = {
    "extended": ("byte-level chat", {"action": "extend", "add": 50}),
    "extended wordpiece": ("bert", {"action": "extend", "add": 50}),
    "shrunk": ("chat", {"action": "shrink"}),
}


@pytest.fixture(scope="module")
def exports(tmp_path_factory, english):
    """For each case, its result, its folder and the texts to try."""
    made = {}

    def keep(name, result):
        folder = result.save_pretrained(tmp_path_factory.mktemp("export"))
        made[name] = result, str(folder), trial_texts(result.trained, result.sample[:20])

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOKSTUDIO_HOME", str(tmp_path_factory.mktemp("home")))
        for name, (preset, options) in CASES.items():
            text = CORPORA.get(preset.split("-")[0], TEXT)
            keep(name, trained_on(text, preset, vocab_size=600, **options))
        for name, (origin, options) in ADAPTED.items():
            base = {"tokenizer": made[origin][1], **options}
            size = {} if base["action"] == "extend" else {"vocab_size": 500}
            keep(name, trained_on(english[-20_000:], base=base, **size))
    return made


@pytest.fixture(scope="module")
def transformers_4(exports):
    question = {name: (folder, texts) for name, (_, folder, texts) in exports.items()}
    reply = run_in(environment("transformers-4"), HERE / "ask_transformers.py", question)
    assert reply["version"].startswith("4.57.")
    return reply["answers"]


@pytest.fixture(scope="module")
def tokenizers_1(exports):
    question = {
        name: (Path(folder, "tokenizer.json").read_text("utf-8"), texts)
        for name, (_, folder, texts) in exports.items()
    }
    reply = run_in(environment("tokenizers-1"), HERE / "ask_tokenizers.py", question)
    assert reply["version"].startswith("1.0.")
    return reply["answers"]


@pytest.mark.parametrize("name", CASES | ADAPTED)
def test_every_library_agrees(name, exports, transformers_4, tokenizers_1):
    result, folder, texts = exports[name]
    ids = [result.tokenizer.encode(text).ids for text in texts]
    pair = result.tokenizer.encode(*texts[:2])

    transformers_5 = ask_transformers.describe(folder, texts)
    assert transformers_5["ids"] == ids
    assert {r: t for r, t in transformers_5["roles"].items() if t} == result.trained.roles
    assert transformers_4[name] == transformers_5

    plain = Tokenizer.from_file(f"{folder}/tokenizer.json")
    assert [plain.encode(text).ids for text in texts] == ids
    assert tokenizers_1[name] == {"ids": ids, "pair": [pair.ids, pair.type_ids]}
    assert list(obstacles(result.trained)) == []


@pytest.mark.parametrize("name", ADAPTED)
def test_an_adapted_tokenizer_keeps_its_roles_and_chat(name, exports, transformers_4):
    origin, adapted = transformers_4[ADAPTED[name][0]], transformers_4[name]
    assert adapted["size"] != origin["size"]
    for fact in ("roles", "special", "max_length"):
        assert adapted[fact] == origin[fact]
    assert bool(adapted["chat"]) == bool(origin["chat"])
