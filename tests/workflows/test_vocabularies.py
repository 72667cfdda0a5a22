"""Tokenizers without a tokenizer.json. The original libraries and transformers are the oracles."""

import io
import json
import subprocess
import sys
from base64 import b64encode
from functools import cache

import pytest
import sentencepiece
from transformers import AutoTokenizer

import tokstudio
from tests.support.adapting import russian
from tests.support.exports import TEXT, small_result
from tests.support.recipes import trained_on
from tokstudio import Recipe, VocabularyFile, open_tokenizer
from tokstudio.analysis.probes import PROBES
from tokstudio.tokenizer.reading import NotATokenizer
from tokstudio.tokenizer.roles import ROLES
from tokstudio.workflows.convert import convert
from tokstudio.workflows.vocabularies.questions import Unanswered

LINES = [line for line in TEXT.splitlines()[::7] if "***" not in line and "==" not in line]
LLAMA = {
    "model_type": "bpe",
    "byte_fallback": True,
    "normalization_rule_name": "identity",
    "remove_extra_whitespaces": False,
    "allow_whitespace_only_pieces": True,
}


@cache
def spm(**options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXT.splitlines()),
        model_writer=model,
        vocab_size=500,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    return model.getvalue()


def write(folder, **files):
    """JSON files, by their names without the ending."""
    for name, values in files.items():
        (folder / f"{name}.json").write_text(json.dumps(values))


def ids_of(tokenizer, texts=(*LINES, *PROBES)):
    return [tokenizer.encode(text).ids for text in texts]


@pytest.mark.parametrize(
    "options",
    [
        {},
        LLAMA,
        {"model_type": "bpe"},
        {"byte_fallback": True, "add_dummy_prefix": False},
        {"user_defined_symbols": "<sep>,class", "control_symbols": "<ctl>", "pad_id": 3},
        {"model_type": "bpe", "user_defined_symbols": "class", "split_by_whitespace": False},
        {"normalization_rule_name": "nmt_nfkc_cf"},
    ],
    ids=str,
)
def test_a_sentencepiece_model_gives_its_librarys_ids(tmp_path, options):
    (tmp_path / "m.model").write_bytes(spm(**options))
    opened = open_tokenizer(tmp_path / "m.model")
    original = sentencepiece.SentencePieceProcessor(model_proto=spm(**options))
    assert ids_of(opened, LINES) == original.encode(LINES)
    assert opened.ids[opened.roles["eos"]] == original.eos_id()
    assert opened.decode(original.encode("the first class")) == "the first class"
    assert open_tokenizer(tmp_path) == opened.with_settings(name=tmp_path.name)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"treat_whitespace_as_suffix": True}, r"For 'The heron.*SentencePiece gives \[\d"),
        ({"model_type": "char"}, "Only its Unigram and BPE"),
    ],
)
def test_a_model_that_does_not_convert_is_refused(tmp_path, options, message):
    (tmp_path / "m.model").write_bytes(spm(**options))
    with pytest.raises(NotATokenizer, match=message):
        open_tokenizer(tmp_path / "m.model")


def bare(folder, kind):
    """The file to name, and the result that it came from."""
    if kind == "model":
        folder.mkdir(exist_ok=True)
        (folder / "tokenizer.model").write_bytes(spm(**LLAMA))
        return folder / "tokenizer.model", None
    result = small_result({"merges": "gpt2", "vocab": "bert", "tiktoken": "bytelevel"}[kind])
    return convert(result, kind, folder)[0], result


@pytest.mark.parametrize(
    ("kind", "files"),
    [
        ("spiece.model", {"config": {"model_type": "t5"}}),
        ("sentencepiece.bpe.model", {"config": {"model_type": "xlm-roberta"}}),
        (
            "model",
            {"tokenizer_config": {"tokenizer_class": "LlamaTokenizer", "add_bos_token": True}},
        ),
        ("merges", {"config": {"model_type": "gpt2"}, "added_tokens": {"<new>": 400}}),
        ("vocab", {"config": {"model_type": "bert"}, "tokenizer_config": {"do_lower_case": False}}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_with_a_config_it_is_what_transformers_makes_of_it(tmp_path, hub, kind, files):
    if kind.endswith(".model"):
        (tmp_path / kind).write_bytes(spm())
    else:
        bare(tmp_path, kind)
    write(tmp_path, **files)
    (tmp_path / "weights.model").write_bytes(b"")
    hub.add("ada/bare", tmp_path)
    loaded, texts = AutoTokenizer.from_pretrained(tmp_path), [line.strip() for line in LINES]
    for opened in map(open_tokenizer, (tmp_path, "ada/bare")):
        assert ids_of(opened, texts) == loaded(texts)["input_ids"]
        assert opened.ids == loaded.get_vocab()
        assert opened.roles == {r: t for r in ROLES if (t := getattr(loaded, f"{r}_token"))}
    assert "weights" not in str(hub.requests)


@pytest.mark.parametrize(
    ("preset", "to", "answers"),
    [
        ("bytelevel", "tiktoken", {}),
        ("gpt2", "tiktoken", {}),
        ("superword", "tiktoken", {}),
        ("sentencepiece", "sentencepiece", {"template": "bos"}),
        ("unigram", "sentencepiece", {"template": "eos"}),
        ("gpt2", "merges", {"split": "gpt2"}),
        ("sentencepiece", "merges", {"split": "marker", "template": "bos"}),
        ("bpe", "merges", {"split": "words", "template": "bert"}),
        ("bert", "vocab", {"casing": "lower"}),
        ("wordlevel", "vocab", {"casing": "lower", "split": "bert"}),
    ],
)
def test_what_convert_writes_opens_again(tmp_path, preset, to, answers):
    trained = trained_on(TEXT.replace("\n", " "), preset, vocab_size=700).trained
    for path in [*convert(trained, to, tmp_path), tmp_path]:
        opened = open_tokenizer(VocabularyFile(path, **answers))
        assert opened.ids == trained.ids
        assert ids_of(opened, LINES) == ids_of(trained, LINES)
        ids = trained.encode("the first class").ids
        assert opened.tokenizer.decode(ids) == trained.tokenizer.decode(ids)
    for name in answers.keys() - {"template"}:
        with pytest.raises(Unanswered, match=f"--vocab-{name} .*{name}=.*base.{name}"):
            open_tokenizer(VocabularyFile(path, **answers | {name: ""}))


def test_ranks_alone(tmp_path):
    path, _ = bare(tmp_path, "tiktoken")
    (tmp_path / "tiktoken.json").unlink()
    path = path.rename(tmp_path / "tokenizer.model")
    with pytest.raises(Unanswered, match="llama3"):
        open_tokenizer(path)
    with pytest.raises(Unanswered, match="with the split lama3"):
        open_tokenizer(VocabularyFile(path, split="lama3"))
    with pytest.raises(NotATokenizer, match="tiktoken gives"):  # It skips what does not match.
        open_tokenizer(VocabularyFile(path, split=r"\p{L}+"))
    with pytest.raises(NotATokenizer, match=r"is said to have the id 7, but .* gives that to"):
        open_tokenizer(VocabularyFile(path, split="qwen", special=["<x>=7"]))
    special = ["<|endoftext|>=0", "<far>=900", "<next>"]
    opened = open_tokenizer(VocabularyFile(path, split=r"\p{N}{1,3}+|\P{N}+", special=special))
    assert opened.encode("<|endoftext|><far><next>").ids == [0, 900, 901]
    assert len(opened.pipeline.cut("12345")) == 2 and opened.roles == {"eos": "<|endoftext|>"}


def test_ranks_go_on_to_llama_cpp_unless_a_token_needs_looking_up(tmp_path):
    path, _ = bare(tmp_path, "tiktoken")
    assert convert(open_tokenizer(path), "gguf", tmp_path / "gguf")[0].is_file()
    path.write_bytes(path.read_bytes().rstrip() + b"\n" + b64encode(b"qzqzq") + b" 900\n")
    assert open_tokenizer(path).encode("qzqzq").ids == [900]


def test_a_config_is_believed_but_nothing_is_guessed_or_run(tmp_path):
    path, _ = bare(tmp_path, "vocab")
    write(tmp_path, config={"model_type": "bert"})
    with pytest.raises(Unanswered, match="lower case"):
        open_tokenizer(tmp_path)
    assert open_tokenizer(VocabularyFile(tmp_path, casing="lower")).pipeline.cut("The") == ["the"]
    (tmp_path / "own.py").write_text("raise SystemExit('It was run.')")
    code = {"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": ["own.Own", None]}}
    write(tmp_path, tokenizer_config=code | {"do_lower_case": True, "model_max_length": 9})
    with pytest.raises(Unanswered, match="class Own"):
        open_tokenizer(path)
    opened = open_tokenizer(VocabularyFile(path, split="bert"))
    assert (opened.pipeline.cut("The"), opened.max_length) == (["the"], 9)

    path, _ = bare(tmp_path, "model")
    added = {"added_tokens_decoder": {"500": {"content": "<x>", "special": True}}}
    write(tmp_path, tokenizer_config=code | added | {"add_bos_token": True, "eos_token": "<x>"})
    with pytest.raises(Unanswered, match=r"--vocab-split \(own\)"):
        open_tokenizer(path)
    opened = open_tokenizer(VocabularyFile(path, split="own"))
    assert (opened.encode("<x>").ids, opened.roles["eos"]) == ([1, 500], "<x>")


def test_an_answer_without_an_effect_is_refused(tmp_path):
    export = small_result().save_pretrained(tmp_path / "export")
    for path in (export, bare(tmp_path / "a", "model")[0], bare(tmp_path / "b", "tiktoken")[0]):
        with pytest.raises(NotATokenizer, match="would have no effect"):
            open_tokenizer(VocabularyFile(path, casing="lower"))


@pytest.mark.parametrize("config", [{}, {"model_type": "bert"}])
def test_a_vocabulary_that_windows_saved(tmp_path, config):
    path, result = bare(tmp_path, "vocab")
    write(tmp_path, config=config)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert open_tokenizer(VocabularyFile(path, casing="lower")).ids == result.trained.ids


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("vocab.txt", b"", "one token on each line"),
        ("vocab.txt", b"the 5\nof 3\n", "one token on each line"),
        ("vocab.txt", b"the\n##s\n", "no token for unknown words"),
        ("merges.txt", b"a b c\n", "line 1 is not a pair"),
        ("merges.txt", b"zz qq\n", "does not make a tokenizer"),
        ("vocab.json", b'{"a": "b"}', "tokens with their ids"),
        ("a.tiktoken", b"YQ== 0\n", "each of the 256 bytes"),
        ("a.tiktoken", b"YQ== 0\n!\n", "line 2"),
        ("a.model", b"", "neither a SentencePiece model"),
        ("a.model", b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
    ],
)
def test_a_damaged_file_is_explained(tmp_path, name, data, message):
    bare(tmp_path, "merges")
    (tmp_path / name).write_bytes(data)
    with pytest.raises(NotATokenizer, match=message):
        open_tokenizer(VocabularyFile(tmp_path / name, casing="keep", split=r"\S+"))


ANSWERS = {"model": {}, "tiktoken": {}, "merges": {"split": "gpt2"}, "vocab": {"casing": "lower"}}


@pytest.mark.parametrize("kind", ANSWERS)
def test_each_is_extended_and_its_recipe_repeats(tmp_path, kind):
    source = VocabularyFile(bare(tmp_path / "bare", kind)[0], **ANSWERS[kind])
    (tmp_path / "text.txt").write_text(russian(1, 600), encoding="utf-8")
    before, result = open_tokenizer(source), tokstudio.extend(source, tmp_path / "text.txt", 80)
    loaded = AutoTokenizer.from_pretrained(result.save_pretrained(tmp_path / "out"))
    assert before.ids.items() <= loaded.get_vocab().items() and len(loaded) == before.size + 80
    assert loaded(LINES)["input_ids"] == ids_of(before, LINES)
    result.record.recipe.save(tmp_path / "saved.toml")
    assert tokstudio.train(Recipe.load(tmp_path / "saved.toml")).trained == result.trained
    assert Recipe.load(tmp_path / "out/tokstudio-recipe.toml").base.given() == ANSWERS[kind]


def test_the_command_line(tmp_path, cli, hub):
    paths = [bare(tmp_path / kind, kind)[0] for kind in ANSWERS]
    (tmp_path / "text.txt").write_text(TEXT, encoding="utf-8")
    assert "--vocab-casing" in cli("preview", paths[3], "The").err
    shown = cli("preview", paths[3], "The", "--json", "--vocab-casing", "lower")
    assert json.loads(shown.out)["tokens"] == ["[CLS]", "the", "[SEP]"]
    compare = ["compare", "--corpus", tmp_path / "text.txt", "--json", "--vocab-split", "gpt2"]
    assert len(json.loads(cli(*compare, *paths[:3]).out)) == 3
    assert "no effect" in cli(*compare, *paths[:2]).err
    script = cli("encode", paths[0], tmp_path / "text.txt", "-o", tmp_path / "a.npy", "--as-code")
    assert "Save it as a folder first" in script.err
    assert "has no tokenizer.json" in cli("push", paths[0].parent, "ada/bare").err


def test_the_questions_reach_the_window_without_transformers():
    code = "import sys, tokstudio.workflows.open; sys.exit('transformers' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
