"""Every option, found by introspection, is used or refused by each verb, and stays private.

A new option fails here until it has a value to try in the tables below.
"""

import json
import tomllib
from functools import cache, reduce
from pathlib import Path
from typing import Literal, get_args, get_origin

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import typer.main

import tokstudio
from tests.support.adapting import ENGLISH, base, russian
from tests.support.exports import contents, small_result
from tests.support.remote import card
from tokstudio import Corpus, Recipe, RecipeError, Source, TokstudioError
from tokstudio.cli.main import app
from tokstudio.dataset.settings import EncodeSettings
from tokstudio.publish.privacy import PUBLIC_TEXT, public_settings
from tokstudio.recipe.base import OVERRIDES, Base
from tokstudio.recipe.models import MODELS
from tokstudio.recipe.options import Options
from tokstudio.recipe.unused import carrying, value_at
from tokstudio.tokenizer.filenames import RECIPE
from tokstudio.workflows.convert import convert

VERBS = ("train", "extend", "shrink", "retrain")
LINES = [*russian(1, 600).splitlines(), *filter(str.strip, ENGLISH[:5000].splitlines())]
LINES += ["naïve café " + "qzqzqzqzqzqzqzqzqzqzqz" * 5] * 9
TABLE = {"corpus.sources": [{"location": "rows.jsonl"}]}
HUB = {"corpus.sources": [{"kind": "hub", "location": "ada/used"}]}
FOLDER = {"corpus.sources": [{"location": "folder"}]}
SHARE = {"corpus.held_out": 0.5, "corpus.documents": "line"}
TWO = {"corpus.sources": [{"location": "lines.txt"}, {"location": "folder/more.md"}]}
BOTH = {"corpus.sources": [{"location": "lines.txt"}, {"location": "folder/more.md", "weight": 9}]}
BARE = {"base.tokenizer": "bare/vocab.txt", "base.casing": "keep"}
ROOMY = {"model.vocab_size": 3000}
WORDS = {"pre_tokenizers": [{"type": "Whitespace"}], "model.vocab_size": 300}
CHAT = "{% for m in messages %}<|turn|>{{ m.role }} {{ m.content }}{% endfor %}"

#: For each option a value, and what else it needs in order to matter. Without that it must be
#: refused or matter anyway, unless it is a guard.
TRIED = {
    "corpus.sources": ([{"location": "folder/more.md"}], {}),
    "corpus.sources.0.weight": (9, TWO),
    "corpus.sources.0.text_field": ("title", TABLE),
    "corpus.sources.0.encoding": ("latin-1", {}),
    "corpus.sources.0.count_field": ("n", TABLE),
    "corpus.sources.0.subset": ("other", HUB),
    "corpus.sources.0.split": ("test", HUB),
    "corpus.sources.0.revision": ("v1", HUB),
    "corpus.sources.0.by_names": (True, HUB),
    "corpus.subset": ("other", HUB),
    "corpus.split": ("test", HUB),
    "corpus.count_field": ("n", TABLE),
    "corpus.distinct_lines": (True, {}),
    "corpus.documents": ("line", {}),
    "corpus.text_field": ("title", TABLE),
    "corpus.encoding": ("latin-1", {}),
    "corpus.format": ("text", TABLE),
    "corpus.extract": ("never", {"corpus.sources": [{"location": "page.html"}]}),
    "corpus.include": (["*.md"], FOLDER),
    "corpus.exclude": (["*.md"], FOLDER),
    "corpus.sample_bytes": (4000, {"corpus.documents": "line"}),
    "corpus.held_out": (0.5, {"corpus.documents": "line"}),
    "corpus.seed": (1, SHARE),
    "corpus.skip_bad": (True, {"corpus.sources": [{"location": "broken.jsonl"}]}),
    "corpus.raw_datasets": (True, {"corpus.sources": [{"location": "table"}]}),
    "base.tokenizer": ("other", {}),
    "base.casing": ("lower", BARE),
    "base.split": ("spaces", BARE),
    "base.special": (["<x>"], BARE),
    "base.template": ("none", BARE),
    "base.add": (30, {}),
    "base.rename": ([("<|pad|>", "<|fill|>")], {}),
    "base.min_frequency": (40, {}),
    "base.max_length": (2048, {}),
    "base.padding_side": ("left", {}),
    "model.vocab_size": (350, {}),
    "model.min_frequency": (40, {}),
    "model.count_singles_once": (True, BOTH | ROOMY | {"model.min_frequency": 2}),
    "model.keep_characters": (True, {"model.min_frequency": 5}),
    "model.max_token_length": (2, {}),
    "model.limit_alphabet": (30, WORDS),
    "model.byte_fallback": (True, {"pre_tokenizers": [{"type": "Metaspace"}]}),
    "model.end_of_word_suffix": ("</e>", WORDS),
    "model.continuing_subword_prefix": ("@@", WORDS),
    "model.dropout": (0.1, {}),
    "model.ignore_merges": (True, {}),
    "model.superword_share": (0.3, {}),
    "model.superword_max_words": (2, ROOMY | {"model.superword_share": 0.9}),
    "model.superword_split": ("lines", {"model.superword_share": 0.3}),
    "model.max_input_chars_per_word": (50, {}),
    "model.max_piece_length": (2, {}),
    "model.shrinking_factor": (0.3, {}),
    "model.n_sub_iterations": (4, {}),
    "normalizers": ([{"type": "Lowercase"}], {}),
    "suit_languages": (True, {"normalizers": [{"type": "Lowercase"}], "card.languages": ["tr"]}),
    "pre_tokenizers": ([{"type": "Digits"}, {"type": "ByteLevel"}], {}),
    "special_tokens": ([{"text": "<x>"}], {}),
    "marker_sets": (["thinking"], {}),
    "spare_slots": (2, {}),
    "whole_words": (["fjord"], {}),
    "template.kind": ("custom", {}),
    "template.single": ("$A:1", {"template.kind": "custom"}),
    "template.pair": ("$B $A", {"template.kind": "custom"}),
    "template.max_length": (77, {}),
    "template.padding_side": ("left", {}),
    "template.chat": ("chatml", {}),
    "template.legacy_chat": (True, {"template.chat": "chatml"}),
    "template.chat_template": (
        CHAT,
        {"template.chat": "custom", "template.chat_template": CHAT + " "},
    ),
    "card.license": ("mit", {}),
    "card.languages": (["hi"], {}),
}
#: They hold whenever their case arises, so a corpus in which it does not is no reason to refuse:
#: a lone source has nothing to outweigh, and a short document is never cut for a sample.
GUARDS = {
    "corpus.sources.0.weight",
    "corpus.sample_bytes",
    "corpus.skip_bad",
    "corpus.raw_datasets",
    "corpus.format",
    "corpus.extract",
    "corpus.include",
    "model.count_singles_once",
    "model.keep_characters",
    "suit_languages",
}
#: Labels and bookkeeping, and what is walked here as the verb, the kind of model or the sources.
NO_SETTINGS = {"preset", "carried", "base.action", "model.type", "corpus.thinned_from"} | {
    f"corpus.sources.0.{name}"
    for name in ("kind", "location", "size", "hash", "secret_url", "has_secret")
}


def options_of(kind):
    groups = {name: type(value) for name, value in Recipe() if isinstance(value, Options)}
    groups |= {"base": Base, "model": MODELS[kind], "corpus.sources.0": Source}
    paths = [f"{group}.{name}" for group, each in groups.items() for name in each.model_fields]
    paths += [name for name in Recipe.model_fields if name not in groups]
    return [path for path in paths if path not in NO_SETTINGS]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    root = tmp_path_factory.mktemp("used")
    (root / "folder").mkdir()
    (root / "table").mkdir()
    rows = [json.dumps({"text": line, "title": line[::-1].upper(), "n": 1}) for line in LINES]
    texts = {
        "lines.txt": LINES,
        "folder/lines.txt": LINES,
        "folder/more.md": [*russian(2, 500).upper().splitlines(), ENGLISH[-8000:]],
        "list.txt": [f"{word}\t{len(word)}" for word in sorted(set(" ".join(LINES).split()))],
        "page.html": [f"<p>{line}</p>" for line in LINES],
        "table/part.txt": LINES,
        "table/_committed_1": LINES[:99],
        "rows.jsonl": rows,
        "broken.jsonl": [*rows, "{broken", *rows],
    }
    for name, lines in texts.items():
        (root / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    pq.write_table(pa.table({"text": LINES}), root / "rows.parquet")
    small_result(vocab_size=600, max_length=64, kind="eos").save_pretrained(root / "base")
    small_result("gpt2", vocab_size=600).save_pretrained(root / "other")
    convert(small_result("bert", vocab_size=600), "vocab", root / "bare")
    Recipe.from_preset("bert", vocab_size=500).save(root / "saved.toml")
    (root / "config.json").write_text('{"vocab_size": 10}')
    return root


@pytest.fixture
def there(files, monkeypatch, hub):
    monkeypatch.chdir(files)
    first, second = (files / "lines.txt").read_bytes(), (files / "folder/more.md").read_bytes()
    splits = [{"split": "train", "path": "a.txt"}, {"split": "test", "path": "b.txt"}]
    about = card(
        {"config_name": "default", "data_files": splits},
        {"config_name": "other", "data_files": "b.txt"},
    )
    repo = hub.add(
        "ada/used", {"a.txt": first, "b.txt": second, "README.md": about}, kind="dataset"
    )
    repo.revisions["v1"] = {"a.txt": second}


def start(verb, kind):
    recipe = Recipe(corpus=Corpus.of("lines.txt"))
    if verb == "train":
        step = {"BPE": "ByteLevel", "Unigram": "Metaspace"}.get(kind, "Whitespace")
        model = {"type": kind, "vocab_size": 400}
        return recipe.updated({"model": model, "pre_tokenizers": [{"type": step}]})
    size = {"base.add": 60} if verb == "extend" else {"model.vocab_size": 400}
    return recipe.updated({"base": {"tokenizer": "base", "action": verb}, **size})


@cache
def outcome(recipe):
    """All that a training gives, or None if it is refused."""
    try:
        result = tokstudio.train(recipe, cache=False)
    except TokstudioError:
        return None
    read = result.record.corpus
    return result.trained, read.text_bytes, read.documents, result.record.recipe.card.metadata()


WALKS = [("train", kind) for kind in MODELS] + [(verb, "BPE") for verb in VERBS[1:]]


@pytest.mark.parametrize(("verb", "kind"), WALKS)
def test_every_recipe_option(there, verb, kind):
    ignored, used = [], set()
    for path in options_of(kind):
        if (verb == "train" and path.startswith("base.")) or (
            kind != "BPE" and not path.startswith("model.")
        ):
            continue
        value, needs = TRIED[path]
        for given in [needs] if path in GUARDS else [needs, {}]:
            before = start(verb, kind).updated(given)
            after = outcome(before.updated({path: value}))
            if after is not None:
                used.add(path)
                ignored += [(path, given)] * (after == outcome(before))
    assert not ignored, str(ignored)
    # Refusing everything would pass so far.
    if verb == "train":
        walked = [p for p in options_of(kind) if kind == "BPE" or p.startswith("model.")]
        assert {path for path in walked if not path.startswith("base.")} == used
    else:
        wanted = {"whole_words", "base.max_length", "base.padding_side", "card.license"}
        assert wanted | {path for path in TRIED if path.startswith("corpus.")} <= used
        assert ("base.min_frequency" in used) == (verb != "shrink")


def test_no_value_is_tried_for_an_option_that_is_gone():
    assert TRIED.keys() == {path for kind in MODELS for path in options_of(kind)}


@pytest.mark.parametrize(
    "options", [{"documents": "line"}, {"encoding": "latin-1"}, {"format": "text"}]
)
def test_what_a_parquet_file_has_no_use_for(there, options):
    with pytest.raises(RecipeError, match=f"corpus.{next(iter(options))}: .* no effect"):
        tokstudio.train(Recipe.from_preset(corpus="rows.parquet", vocab_size=300, **options))


@pytest.mark.parametrize(
    "options",
    [{"chat": "none"}, {"vocab_size": 32_000}, {"spare_slots": 2}, {"special_tokens": []}],
)
def test_a_base_refuses_what_is_asked_for_by_name_even_at_its_default(there, options):
    with pytest.raises(RecipeError, match=f"{next(iter(options))}: .* no effect"):
        tokstudio.extend("base", "lines.txt", 10, **options)


ENCODED = {
    "mode": ("truncate", {}),
    "max_length": (20, {}),
    "stride": (5, {}),
    "padding": ("left", {}),
    "pair_field": ("title", {"max_length": 512}),
    "shorten": ("only_second", {"pair_field": "title", "max_length": 200}),
    "special_tokens": (False, {}),
    "other_columns": (False, {}),
    "drop_remainder": (True, {"mode": "pack"}),
}


def encoded(output, corpus, options):
    try:
        tokstudio.encode("base", corpus, output, force=True, **options)
    except TokstudioError:
        return None
    return pq.read_table(output).to_pydict()


def test_every_option_of_encode(there, tmp_path):
    output, table = tmp_path / "out.parquet", Corpus.of("rows.jsonl")
    for name in EncodeSettings.model_fields:
        value, needs = ENCODED[name]
        after = encoded(output, table, needs | {name: value})
        assert after not in (None, encoded(output, table, needs)), name
        assert encoded(output, table, {name: value}) != encoded(output, table, {}), name
    for path in (path for path in options_of("BPE") if path.startswith("corpus.")):
        value, needs = TRIED[path]
        for given in [needs] if path in GUARDS else [needs, {}]:
            before = start("train", "BPE").updated(given)
            after = encoded(output, before.updated({path: value}).corpus, {})
            assert after is None or after != encoded(output, before.corpus, {}), path
    with pytest.raises(RecipeError, match="no rows"):
        tokstudio.encode("base", table, tmp_path / "out.npy", max_length=20)


#: What a flag is given, and the flags that it needs. A source or @tokenizer among those takes its
#: place. The walks above prove the effects; this one, that each flag reaches its option.
FLAGS = {
    "--preset": ("gpt2", ""),
    "--recipe": ("saved.toml", ""),
    "--pre-split": ("gpt2", ""),
    "--vocab-size": ("350", ""),
    "--add": ("30", ""),
    "--min-frequency": ("40", ""),
    "--max-length": ("20", ""),
    "--padding-side": ("left", ""),
    "--whole-word": ("fjord", ""),
    "--rename": ("<|pad|>=<|fill|>", ""),
    "--vocab-casing": ("lower", "@bare/vocab.txt --vocab-casing keep"),
    "--vocab-split": ("spaces", "@bare/vocab.txt --vocab-casing keep"),
    "--vocab-special": ("the", "@bare/vocab.txt --vocab-casing keep"),
    "--vocab-template": ("none", "@bare/vocab.txt --vocab-casing keep"),
    "--cluster": ("no://address", ""),
    "--documents": ("line", ""),
    "--text-field": ("title", "rows.jsonl"),
    "--count-field": ("none", "list.txt"),
    "--distinct-lines": (None, ""),
    "--encoding": ("latin-1", ""),
    "--format": ("text", "rows.jsonl"),
    "--extract": ("never", "page.html"),
    "--include": ("*.md", "folder"),
    "--exclude": ("*.md", "folder"),
    "--subset": ("other", "hf://datasets/ada/used"),
    "--split": ("test", "hf://datasets/ada/used"),
    "--sample": ("4KB", "--documents line"),
    "--held-out": ("0.5", "--documents line"),
    "--seed": ("1", "--held-out 0.5 --documents line"),
    "--skip-bad": (None, "broken.jsonl"),
    "--raw-datasets": (None, "table"),
    "--stride": ("5", ""),
    "--mode": ("truncate", ""),
    "--padding": ("left", ""),
    "--pair-field": ("title", "rows.jsonl --max-length 512"),
    "--shorten": ("only_second", "rows.jsonl --pair-field title --max-length 200"),
    "--no-special-tokens": (None, ""),
    "--no-other-columns": (None, "rows.jsonl"),
    "--drop-remainder": (None, "--mode pack"),
    "--model": ("config.json", ""),
    "--as-code": (None, ""),
    "--shard-size": ("10KB", "--force"),
}
#: They say where the result goes and what may be written, and have tests of their own.
NOT_OF_THE_RESULT = {"--output", "--force", "--no-cache", "--account", "--threads"}
SIZES = {"extend": ["--add", 60], "encode": []}


@pytest.mark.parametrize("verb", [*VERBS, "encode"])
def test_every_command_option(there, cli, tmp_path, monkeypatch, verb):
    asked = []

    def remember(recipe, *, cluster, **_):
        asked.append((outcome(recipe), cluster) if outcome(recipe) else None)
        raise TokstudioError("An export of each would be slow.")

    monkeypatch.setattr("tokstudio.workflows.train.train_and_save", remember)

    @cache
    def run(needs, *flag):
        words = needs.split()
        tokenizer = words.pop(0)[1:] if needs.startswith("@") else "base"
        source = words.pop(0) if words and not words[0].startswith("-") else "lines.txt"
        size = SIZES.get(verb, ["--vocab-size", 400])
        output = tmp_path / "out.parquet"
        output.unlink(missing_ok=True)
        asked.clear()
        subject = [source] if verb == "train" else [tokenizer, source]
        ran = cli(verb, *subject, "-o", output, *size, *words, *flag)
        if output.exists():
            return pq.read_table(output).to_pydict()
        return asked[0] if asked else ran.out or None

    refused = []
    for parameter in typer.main.get_command(app).commands[verb].params:
        flag = (parameter.secondary_opts or parameter.opts)[0]
        if flag.startswith("--") and flag not in NOT_OF_THE_RESULT:
            value, needs = FLAGS[flag]
            after = run(needs, flag, *filter(None, [value]))
            assert after != run(needs), flag
            refused += [flag] * (after is None)
    assert refused == {"shrink": ["--min-frequency"], "encode": ["--cluster", "--model"]}.get(
        verb, []
    )


def stated(result, folder):
    return tomllib.loads((result.save_pretrained(folder) / RECIPE).read_text(encoding="utf-8"))


def test_a_draft_carries_idle_settings_and_no_export_states_them(there, tmp_path):
    idle = {"single": "$A:1", "superword_max_words": 9, "seed": 5, "text_field": "body"}
    recipe = Recipe.from_preset(corpus="lines.txt", vocab_size=300, **idle)
    with pytest.raises(RecipeError):
        tokstudio.train(recipe)
    carrying(recipe).save(tmp_path / "draft.toml")
    draft = Recipe.load(tmp_path / "draft.toml")
    result = tokstudio.train(draft)
    assert all(name in " ".join(result.record.notes) for name in idle)
    values = stated(result, tmp_path / "out")
    names = {*values, *values["template"], *values["model"], *values["corpus"]}
    assert not names & {*idle, "pair", "chat_template", "carried"}
    with pytest.raises(RecipeError, match=r"corpus\.seed"):
        tokstudio.train(draft.with_options(seed=6))


@pytest.mark.parametrize("verb", VERBS[1:])
def test_a_presets_values_neither_change_a_base_nor_reach_its_export(there, tmp_path, verb):
    plain = start(verb, "BPE")
    size = {} if verb == "extend" else {"vocab_size": 400}
    result = tokstudio.train(Recipe.from_preset("bert", "lines.txt", base=plain.base, **size))
    assert result.trained == outcome(plain)[0] and result.trained.max_length == 64
    values = stated(result, tmp_path)
    assert values.pop("model", {}) == size
    assert values.keys() == {"format", "corpus", "base", "whole_words", "card"}
    assert ("add" in values["base"]) == (verb == "extend")
    assert outcome(Recipe.model_validate(public_settings(result.record))) == outcome(plain)


@pytest.mark.parametrize("kind", ["bytelevel", "bert", "wordlevel", "unigram"])
@pytest.mark.parametrize("weight", [1, 5])
def test_adapting_learns_nothing_from_one_occurrence(kind, weight):
    text = [Source(kind="text", location=russian(1, 300) + "\nшифрщэжю", weight=weight)]

    def leaks(**options):
        both = (
            adapt(base(kind), text, 3000, cache=False, **options).trained
            for adapt in (tokstudio.extend, tokstudio.retrain)
        )
        return [any("щэ" in token for token in each.texts) for each in both]

    assert leaks() == [False, False]
    if kind != "unigram":  # Its candidates have always had to occur twice.
        assert leaks(min_frequency=1) == [True, True]


@pytest.mark.parametrize("verb", VERBS[1:])
def test_a_recipe_of_format_1_with_a_base_gives_what_it_gave(there, verb):
    Path("old.toml").write_text(
        f"""format = 1
        spare_slots = 3
        special_tokens = [{{ text = "<x>" }}]
        base = {{ tokenizer = "base", action = "{verb}", add = 3000 }}
        corpus = {{ sources = [{{ location = "lines.txt" }}], seed = 4, text_field = "body" }}
        model = {{ type = "WordPiece", vocab_size = 500, min_frequency = 40 }}
        template = {{ max_length = 77, padding_side = "left", chat = "chatml" }}"""
    )
    recipe = Recipe.load("old.toml")
    assert value_at(recipe, OVERRIDES["max_length"]) == 77
    options = {} if verb == "shrink" else {"min_frequency": 1}
    size = 3000 if verb == "extend" else 500
    expected = getattr(tokstudio, verb)("base", "lines.txt", size, **options).trained
    assert tokstudio.train(recipe).trained == expected
    assert (expected.max_length, expected.padding_side) == (64, "right")


def text_fields(annotation, path=""):
    """The path of every field that can hold free text, in every kind of step and model."""
    if isinstance(annotation, type) and issubclass(annotation, Options):
        for name, field in annotation.model_fields.items():
            yield from text_fields(field.annotation, f"{path}.{name}".lstrip("."))
    elif annotation is str:
        yield path
    elif get_origin(annotation) is not Literal:
        for argument in get_args(annotation):
            yield from text_fields(argument, path)


#: Text that the user gives in order to have it in the tokenizer or on its card.
PUBLISHED = ("model.", "normalizers.", "pre_tokenizers.", "special_tokens.", "template.", "card.")
NAMES = (
    "whole_words",
    "base.rename",
    "base.special",
    ".subset",
    ".split",
    ".revision",
    ".text_field",
    ".count_field",
    ".encoding",
)


@pytest.mark.parametrize("verb", ["train", "extend"])
def test_no_other_text_field_reaches_an_export(there, tmp_path, verb):
    fields = set(text_fields(Recipe))
    private = {f for f in fields if not (f.startswith(PUBLISHED) or f.endswith(NAMES))}
    assert fields - private <= PUBLIC_TEXT <= fields

    def plant(recipe, field):
        path = field.replace("sources.", "sources.0.")
        if (old := value_at(recipe, path)) is None:
            return recipe
        text = f"/home/someone/clients-{field}/last"
        return recipe.updated({path: [text, "clients"] if isinstance(old, tuple) else text})

    result = tokstudio.train(start(verb, "BPE"))
    record = result.record.replace(recipe=reduce(plant, sorted(private), result.record.recipe))
    assert "clients-corpus.exclude" in record.recipe.to_toml()
    exported = tokstudio.TrainResult(result.trained, record, attachments=result.attachments)
    for name, data in contents(exported.save_pretrained(tmp_path)).items():
        assert b"someone" not in data and b"clients" not in data, name


def test_a_real_export_names_no_folder_and_no_excluded_file(there, files, tmp_path, monkeypatch):
    monkeypatch.chdir(files.parent)
    corpus = Corpus.of(files / "folder", exclude="more.md", include="*.txt")
    result = tokstudio.extend(f"{files.name}/base", corpus, 20)
    monkeypatch.chdir(tmp_path)  # From here, the base's path looks like a name on the Hub.
    values = stated(result, tmp_path / "out")
    assert values["corpus"]["include"] == ["*.txt"] and values["base"]["tokenizer"] == "base"
    for name, data in contents(tmp_path / "out").items():
        assert b"more.md" not in data and files.name.encode() not in data, name
