"""Every figure is true of the final tokenizer on the text that it names, and loss comes first."""

import json
import random
import shutil
import unicodedata
from pathlib import Path

import pytest

import tokstudio
from tests.support.json_edits import json_of, rewritten
from tests.support.oracle import unknown_characters
from tests.support.recipes import recipe_on, trained_on
from tests.support.specimens import TEXT, saved, specimen
from tokstudio import Recipe, Source
from tokstudio.analysis import measure
from tokstudio.runs.store import RunStore
from tokstudio.workflows import superword
from tokstudio.workflows.queries.runs import load_run, resized
from tokstudio.workflows.queries.sizing import take_size

RUSSIAN = "цапля следует за приливом, а прилив следует за луной\n" * 60
WORDS = {"type": "WhitespaceSplit"}
STRIPPED = {"normalizers": [{"type": "BertNormalizer", "strip_accents": True}]}


def pasted(text, weight=1):
    return Source(kind="text", location=text, weight=weight)


def ratio(tokenizer, *texts):
    tokens = sum(len(tokenizer.encode(text, add_special_tokens=False)) for text in texts)
    return pytest.approx(len("".join(texts).encode()) / tokens, rel=1e-12)


def with_steps(text, preset="bert", **steps):
    return tokstudio.train(
        recipe_on(text, preset).updated({"normalizers": []} | steps), cache=False
    )


def warned(*given):
    return {each.name: each for each in tokstudio.check(*given) if each.status != "pass"}


@pytest.mark.parametrize("weight", [0.3, 2.5, 20])
@pytest.mark.parametrize("preset", ["bytelevel", "superword", "bert", "unigram"])
def test_weights_do_not_reach_the_figure(preset, weight):
    corpus = [pasted(TEXT), pasted(RUSSIAN, weight)]
    result = tokstudio.train(Recipe.from_preset(preset, corpus, vocab_size=700))
    assert result.record.bytes_per_token == ratio(result.tokenizer, TEXT, RUSSIAN)
    assert result.record.measured_bytes == len((TEXT + RUSSIAN).encode())
    assert "without weights" in result.record.figures()[1]


def test_weights_reach_neither_the_curve_nor_a_size_that_is_taken():
    recipe = Recipe.from_preset("gpt2", [pasted(TEXT), pasted(RUSSIAN, 20)], vocab_size=700)
    result = tokstudio.train(recipe)
    run = saved(result)
    for size, figure in result.record.curve[::11]:
        assert figure == ratio(resized(run, size).tokenizer, TEXT, RUSSIAN)
    taken = take_size(run, 513)
    assert taken.record.curve[-1] == (513, taken.record.bytes_per_token)
    assert taken.record.bytes_per_token == ratio(taken.tokenizer, TEXT, RUSSIAN)


@pytest.mark.parametrize("action", [tokstudio.extend, tokstudio.shrink, tokstudio.retrain])
def test_adapting_is_measured_in_the_same_way(action):
    result = action(specimen("wordlevel"), [pasted(TEXT), pasted(RUSSIAN, 9)], 100)
    unknown = unknown_characters(result.tokenizer, TEXT + RUSSIAN)
    assert result.record.bytes_per_token == ratio(result.tokenizer, TEXT, RUSSIAN)
    assert result.record.loss.share == unknown / len(TEXT + RUSSIAN) > 0
    assert result.record.notes[0].index("lost before") < result.record.notes[0].index("per token")


@pytest.mark.parametrize(
    ("preset", "options"),
    [
        ("bytelevel", {"whole_words": [f"fjörd{letter}ing" for letter in "abcdefghij"] + ["C++"]}),
        ("superword", {}),
        ("superword", {"whole_words": ["fjörd"]}),
        ("sentencepiece", {}),
        ("sentencepiece", {"limit_alphabet": 30}),
        ("bpe", {"limit_alphabet": 30}),
        ("bpe", {"ignore_merges": True}),
        ("bert", {"limit_alphabet": 30}),
    ],
)
def test_the_figures_are_of_the_final_tokenizer(preset, options):
    text = TEXT + "<|endoftext|> C++ [SEP]"
    result = trained_on(text, preset, vocab_size=1000, **options)
    record = result.record
    assert record.bytes_per_token == ratio(result.tokenizer, text)
    assert record.loss.unknown == unknown_characters(result.tokenizer, text)
    assert record.curve[-1:] in ((), ((1000, record.bytes_per_token),))


def test_superwords_name_their_sample(monkeypatch):
    monkeypatch.setattr(superword, "MOST_SAMPLE", 20_000)
    record = trained_on(TEXT, "superword", vocab_size=600, documents="line").record
    assert "on the sample of the training text" in record.figures()[1]
    assert record.measured_bytes == pytest.approx(20_000, rel=0.1)
    assert record.loss.characters == len(TEXT)


@pytest.mark.parametrize("preset", ["bytelevel", "sentencepiece", "bpe", "bert", "unigram"])
def test_a_preset_reads_the_corpus_once_and_its_choices_are_no_damage(preset, monkeypatch):
    readings, count = [], measure.count_corpus
    monkeypatch.setattr(
        measure, "count_corpus", lambda *args, **more: readings.append(1) or count(*args, **more)
    )
    text = "The\tSTRAẞE, İzmir, ΟΔΟΣ; ﬁne x² \x07co\xadop e\u0301 한국어 [SEP] </s>\r\n" * 9
    result = trained_on(text, preset)
    assert (result.record.loss.share, result.record.warnings(), readings) == (0, [], [1])
    assert result.record.figures()[0].endswith("nothing lost")


def test_one_unknown_token_counts_for_all_the_text_that_it_hides(tmp_path):
    subject = specimen("bert").trained
    spec = json_of(subject)
    spec["model"]["max_input_chars_per_word"] = 100
    spec["pre_tokenizer"] = {"type": "BertPreTokenizer"}
    # The sample of lines misses it, and it is one token of thousands.
    text = TEXT + "e" * 6000 + "\n" + TEXT[:5000]
    subject = rewritten(subject, spec)
    share = unknown_characters(subject.backend, text) / len(text)
    assert f"{share:.2%} of the corpus" in warned(subject, [pasted(text)])["unknown_rate"].detail
    assert tokstudio.compare(subject, [pasted(text)])[0].overall.unknown_rate == share > 0.08


def test_coverage_comes_first_and_the_card_holds_no_words(tmp_path):
    draw = random.Random(0)
    text = " ".join("".join(draw.choices("qxzjk", k=17)) for _ in range(500))
    result = trained_on(text, "wordlevel", vocab_size=55, min_frequency=1)
    assert result.record.loss.unknown == 450 * 17
    example = result.record.loss.examples["unknown"].split(",")[0]
    assert example in result.record.notes[0]
    assert example in warned(result)["unknown_rate"].example
    assert warned(load_run(saved(result).id)).keys() == {"unknown_rate"}
    folder = result.save_pretrained(tmp_path / "out")
    card = (folder / "README.md").read_text()
    assert card.index("85.01% lost") < card.index("Bytes per token")
    assert not any(example in file.read_text() for file in folder.iterdir())


@pytest.mark.parametrize(
    ("steps", "deleted"),
    [
        ({"normalizers": [{"type": "Replace", "pattern": "<[^>]+>"}]}, 7),
        ({"normalizers": [{"type": "Replace", "pattern": "[а-я]", "content": " "}]}, 2),
        ({"normalizers": [{"type": "Replace", "pattern": "[0-9]+", "content": "0"}]}, 0),
        ({"pre_tokenizers": [WORDS, {"type": "Punctuation", "behavior": "Removed"}]}, 5),
        (
            {
                "normalizers": [
                    {"type": "Replace", "pattern": "[0-9]+", "content": "0"},
                    {"type": "Replace", "pattern": "b>"},
                ]
            },
            4,
        ),
    ],
)
def test_deleted_text_is_counted_whichever_step_deletes_it(steps, deleted):
    loss = with_steps("<b>bob</b> 1234 да [SEP]\n" * 7, **steps).record.loss
    assert (loss.deleted, loss.colliding, loss.characters) == (7 * deleted, 0, 7 * 25)


def test_words_that_collide_are_found_however_rare():
    text = "कल " * 5 + "कुल " * 2 + "the The " * 4 + "thé café " + TEXT.replace("é", "e")
    record = with_steps(text, "bert", **STRIPPED).record
    assert (record.loss.deleted, record.loss.colliding) == (2, 2 * 2 + 3 + 4)
    assert "कल = कुल" in record.loss.examples["colliding"]
    assert record.warnings() == []


def test_a_deleted_joiner_is_a_loss_in_every_interface():
    texts = "می\u200cروم " * 3, "میروم " * 5
    steps = {"normalizers": [{"type": "Replace", "pattern": "\u200c"}]}
    result = with_steps("".join(texts), **steps)
    assert (result.record.loss.deleted, result.record.loss.colliding) == (3, 15)
    assert warned(result).keys() == {"deleted_text", "colliding_words"}
    (found,) = tokstudio.compare(result, list(map(pasted, texts)))
    assert found.overall.lost_rate == result.record.loss.share
    assert [each.colliding_rate for each in found.sources] == [0, 0]


def test_the_share_is_of_the_text_before_it_is_taken_apart():
    text = "한국어 " * 10
    assert len(unicodedata.normalize("NFD", text)) > 2 * len(text)
    subject = with_steps(TEXT, "wordlevel", normalizers=[{"type": "NFD"}])
    assert tokstudio.compare(subject, [pasted(text)])[0].overall.unknown_rate == 0.75


@pytest.mark.parametrize("preset", ["gpt2", "bpe"])
def test_characters_that_a_model_drops_count_as_unknown(preset):
    subject = specimen(preset).trained
    spec = json_of(subject)
    spec["model"]["unk_token"] = None
    if preset == "gpt2":
        spec["model"]["vocab"]["漢"] = spec["model"]["vocab"].pop("¶")  # The second byte of ж.
    (found,) = tokstudio.compare(rewritten(subject, spec), [pasted("the жжe ж")])
    assert found.overall.unknown_rate == 3 / 9


def test_the_cache_keeps_what_loss_is_measured_from():
    recipe = recipe_on("कल कुल कल", "bert").updated(STRIPPED)
    first, again = (tokstudio.train(recipe).record.loss for _ in range(2))
    assert first == again
    assert (again.characters, again.deleted, again.colliding) == (9, 1, 2)


def test_without_a_corpus_loss_is_not_called_a_pass():
    found = tokstudio.check(specimen("wordlevel").trained)
    assert [each.measured for each in found[:4]] == [False, False, False, True]


@pytest.mark.parametrize(
    ("changes", "label"),
    [
        ({}, "training text"),
        ({"corpus.sources.0.weight": 3}, "weighted training text"),
        ({"whole_words": ["heron"]}, "training text, before whole words were added"),
    ],
)
def test_a_figure_of_format_1_is_named_for_what_it_is(changes, label, tmp_path):
    folder = RunStore().folder / "old"
    shutil.copytree(Path(__file__).parents[1] / "runs" / "format-1", folder)
    Recipe.load(folder / "recipe.toml").updated(changes).save(folder / "recipe.toml")
    RunStore().rename("old", "renamed")
    old = json.loads((folder / "run.json").read_text())["figures"]["bytes_per_token"]
    result = load_run("old")
    assert (result.record.bytes_per_token, result.record.loss) == (old, None)
    card = (result.save_pretrained(tmp_path / "out") / "README.md").read_text()
    assert f"Bytes per token on the {label}: {old:.2f}" in card
    assert "Coverage" not in card
