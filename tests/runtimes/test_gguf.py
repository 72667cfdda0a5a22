"""The whole way: a model's folder, llama.cpp's converter, and llama-tokenize."""

import numpy as np
import pytest
from transformers import AutoTokenizer

import tokstudio
from tests.runtimes.programs import LLAMA_SOURCES, LLAMA_TOKENIZE, TORCH_PYTHON, llama_cpp_ids, run
from tests.runtimes.samples import PASSAGES, TEXTS, corpus_for, expected_ids, published, trained
from tests.support.adapting import pasted
from tests.support.json_edits import added_token, json_of, rewritten
from tests.support.recipes import AS_T5, trained_on, with_merges
from tokstudio.publish.gguf import gguf_files, gguf_obstacle
from tokstudio.workflows.convert import convert

GPT2, SMOLLM = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
CORPUS = pasted(corpus_for("bytelevel"))
MAKE_MODELS = """
import sys, torch
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM
torch.manual_seed(0)
for folder in sys.argv[1:]:
    rows = -(-len(AutoTokenizer.from_pretrained(folder)) // 64) * 64
    sizes = dict(hidden_size=32, intermediate_size=32, num_hidden_layers=1, num_attention_heads=2)
    LlamaForCausalLM(LlamaConfig(vocab_size=rows, **sizes)).save_pretrained(folder)
"""


def own(preset, **options):
    return trained_on(corpus_for(preset), preset, vocab_size=2000, **options)


def extended(base):
    return tokstudio.extend(base, pasted("\n".join(PASSAGES * 4)), 300, cache=False)


def shrunk(base, size):
    return tokstudio.shrink(base, CORPUS, size, cache=False)


WHOLE_WAY = {
    "bytelevel with chat": lambda: own("bytelevel", chat="chatml"),
    "superword": lambda: trained("superword"),
    "sentencepiece": lambda: trained("sentencepiece"),
    # llama.cpp will not generate under a template that adds EOS.
    "unigram": lambda: own("unigram", **{"template.kind": "none"}),
    "gpt2 extended": lambda: extended(published(GPT2)),
    "SmolLM2 shrunk": lambda: shrunk(published(SMOLLM), 3000),
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Folders of tiny random Llamas, whose embeddings are padded to a round number."""
    root = tmp_path_factory.mktemp("models")
    folders = {name: make().save_pretrained(root / name) for name, make in WHOLE_WAY.items()}
    run(TORCH_PYTHON, "-c", MAKE_MODELS, *folders.values())
    return folders


def script_for(tokenizer, folder):
    return convert(tokenizer, "gguf", folder)[1]


def in_one(tokenizer, texts):
    """llama-tokenize takes one text a run, so these are joined by a token that parts them."""
    if not tokenizer.spells_everything and tokenizer.pipeline.byte_level:
        texts = [text for text in texts if tokenizer.decode(tokenizer.encode(text).ids) == text]
    added = "".join(f"{token}one {token} {token}" for token in sorted(tokenizer.spelling.added))
    return tokenizer.roles["eos"].join([*texts, added])


def assert_same_ids(gguf, tokenizer):
    texts = [in_one(tokenizer, TEXTS), " a space first"]
    # llama-tokenize follows the template only if that starts with BOS.
    framed = tokenizer.post_processor.slots(pair=False)[0].text is None
    assert llama_cpp_ids(gguf, texts, bos=True) == expected_ids(tokenizer, texts, template=framed)


@pytest.mark.parametrize("name", WHOLE_WAY)
def test_a_model_is_converted_and_gives_the_same_ids(models, tmp_path, name):
    gguf = tmp_path / "model.gguf"
    script = script_for(models[name], tmp_path / "vocabulary")
    run(TORCH_PYTHON, script, LLAMA_SOURCES, models[name], "--outfile", gguf, "--outtype", "f32")
    tokenizer = tokstudio.open_tokenizer(models[name])
    assert_same_ids(gguf, tokenizer)
    loaded, prompt = AutoTokenizer.from_pretrained(models[name]), PASSAGES[0]
    expected, mode = loaded.encode(prompt), ["--no-conversation"]
    if loaded.chat_template:
        turn = [{"role": "user", "content": prompt}]
        expected = loaded.apply_chat_template(turn, add_generation_prompt=True)["input_ids"]
        mode = ["--jinja", "--single-turn"]
    assert ids_in_generation(gguf, prompt, *mode)[: len(expected)] == expected


def ids_in_generation(gguf, prompt, *options):
    """What llama.cpp feeds the weights: the prompt, and then its own tokens."""
    cache = gguf.with_suffix(".cache")
    generate = [LLAMA_TOKENIZE.with_name("llama-completion"), "-m", gguf, "-n", "3", "-t", "1"]
    run(*generate, "-p", prompt, "--prompt-cache", cache, "--prompt-cache-all", *options)
    _magic, _version, count, *ids = np.fromfile(cache, np.int32).tolist()
    return ids[:count]


def test_the_script_refuses_another_tokenizers_model(models, tmp_path):
    script = script_for(trained("gpt2"), tmp_path)
    with pytest.raises(AssertionError, match="has other tokens than"):
        run(TORCH_PYTHON, script, LLAMA_SOURCES, models["superword"], "--outfile", tmp_path / "m")
    assert not (tmp_path / "m").exists()


def with_added(base, *texts, special=False, **flags):
    values = json_of(base)
    for at, text in enumerate(texts, base.size):
        values["added_tokens"].append(added_token(text, at, special) | flags)
    return rewritten(base, values)


PREPEND = [{"type": "Prepend", "prepend": "▁"}]
DIGITS = [{"type": "Metaspace"}, {"type": "Digits"}]
VOCABULARIES = {
    "gpt2": lambda: published(GPT2),
    "gpt2 shrunk": lambda: shrunk(published(GPT2), 3000),
    "SmolLM2": lambda: published(SMOLLM),
    "SmolLM2 extended": lambda: extended(published(SMOLLM)),
    "sentencepiece shrunk": lambda: shrunk(trained("sentencepiece"), 1500),
    "sentencepiece extended": lambda: extended(trained("sentencepiece")),
    "unigram extended": lambda: extended(trained("unigram")),
    "as Llama 2": lambda: own("sentencepiece", normalizers=PREPEND, pre_tokenizers=DIGITS),
    "both ends": lambda: own("sentencepiece", **{"template.kind": "bos_eos"}),
    "unigram with a leading marker": lambda: own("unigram", normalizers=PREPEND),
    "plain markers": lambda: with_added(trained("unigram").trained, "<think>", "</think>"),
    "runs of spaces": lambda: with_added(trained("gpt2").trained, "  ", "   "),
}


@pytest.mark.parametrize("name", VOCABULARIES)
def test_the_vocabulary_alone_gives_the_same_ids(tmp_path, name):
    tokenizer = tokstudio.open_tokenizer(VOCABULARIES[name]())
    assert_same_ids(convert(tokenizer, "gguf", tmp_path)[0], tokenizer)


TO_A_KNOWN_NAME = [("<", "P"), ("R", "E"), ("<P", "RE"), ("<PRE", ">"), ("a", "<PRE>")]


REFUSED = {
    "NFC": (lambda: own("gpt2", normalizers=[{"type": "NFC"}]).trained, "e\u0301"),
    "starts with a space": (lambda: own("unigram", **AS_T5 | {"normalizers": []}).trained, " the"),
    "inside words": (lambda: with_added(trained("gpt2").trained, "zq", single_word=True), "azqa"),
    "spaces around": (lambda: with_added(trained("gpt2").trained, "<m>", lstrip=True), "a <m>"),
    "runs into": (lambda: with_added(trained("gpt2").trained, "zq", "qxx"), "zqxx"),
    "for a special one": (lambda: with_merges(TO_A_KNOWN_NAME), "a<PRE>"),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_what_is_refused_would_give_other_ids(tmp_path, reason):
    make, text = REFUSED[reason]
    tokenizer = make()
    assert reason in gguf_obstacle(tokenizer).reason
    if reason == "starts with a space":  # As llama.cpp's converter would write it.
        written = rewritten(tokenizer, json_of(tokenizer) | {"normalizer": PREPEND[0]})
    else:
        written = tokenizer
    (path := tmp_path / "forced.gguf").write_bytes(gguf_files(written, ())["tokenizer.gguf"])
    assert llama_cpp_ids(path, [text]) != expected_ids(tokenizer, [text], template=False)
