"""The presets on text in many scripts and on sequences. All samples are model-written."""

import random
from collections import Counter

import pytest

import tokstudio
from tests.benchmarks.languages import TEXT_PRESETS, faults
from tests.support.recipes import recipe_on, round_trip, trained_on
from tokstudio import Corpus, Recipe, RecipeError, Source
from tokstudio.corpus.batch import Batch
from tokstudio.engine.count.counting import count
from tokstudio.engine.split.pipeline import Splitter
from tokstudio.recipe.assembly.assemble import pipeline_of
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.rules import problems
from tokstudio.runs.variants import variants

THAI = "แม่น้ำสายนี้ไหลผ่านหมู่บ้านเล็กๆที่ชาวนาทำนากันมาหลายชั่วอายุคน"
TURKISH = "Irmak kıyısında ışıklar yandı.\nİzmir'de sıcak bir yaz başladı.\nBir kedi geldi.\n"
AZERI = "İşıqlı küçədə qızıl balıq satılır.\nBakı dənizin sahilində yerləşir.\n"
ENGLISH = "It is in the river that I find the heron.\nIf it rains, I will wait inside.\n"
SAMPLES = [
    THAI * 5,
    "ທຸກໆເຊົ້າພວກເຮົາໄປຕັກນ້ຳ",
    "ខ្ញុំ\u200bចូលចិត្ត\u200bអាន\u200bសៀវភៅ",
    "ကျွန်တော်စာအုပ်ဖတ်နေပါတယ်",
    "من نامه\u200cای برای آن\u200cها می\u200cنویسم و آنها نامهای خود را",
    "ශ්\u200dරී ලංකාව ශ්රී",
    "അവന്\u200d അവന് പുസ്തകം നല്\u200dകി",
    "किताबें कुल कल",
    "நான் புத்தகம் படிக்கிறேன்",
    "ང་ཚོ་སློབ་གྲྭར་འགྲོ་གི་ཡིན།",
    "ወንዙ በመንደሩ ያልፋል።",
    "שָׁלוֹם שלום",
    "كَتَبَ كُتُب",
    "Ο ΔΡΟΜΟΣ και ο ήλιος",
    "Գետը և լեռը",
    "მდინარე სოფელთან მიედინება",
    "Мой ёж и мои ежи",
    "má mà mả mã mạ ma",
    "河水流过村庄。かきとがき",
    "강이 마을을 지나간다",
    *TURKISH.splitlines(),
]


def normalized(result, text):
    return result.tokenizer.normalizer.normalize_str(text)


@pytest.mark.parametrize("preset", TEXT_PRESETS)
def test_a_preset_keeps_the_words_of_every_script(preset):
    recipe = recipe_on("\n".join(SAMPLES * 2), preset, vocab_size=3000)
    assert Splitter(pipeline_of(recipe)).compiled
    # GPT-2's split is there to be exactly that. Qwen's cuts at joiners, but at no mark.
    expected = {"words cut at a mark or joiner"} if preset in ("gpt2", "bytelevel") else set()
    assert faults(recipe, SAMPLES).keys() == expected
    if preset == "bytelevel":
        assert not faults(recipe, [line for line in SAMPLES if not {*"\u200c\u200d"} & {*line}])
        assert not faults(recipe.with_options(pre_split="joiners"), SAMPLES)


def test_the_sweep_finds_the_faults_of_berts_own_steps():
    steps = {
        "normalizers": [{"type": "BertNormalizer"}],
        "pre_tokenizers": [{"type": "BertPreTokenizer"}],
    }
    recipe = recipe_on("\n".join(SAMPLES * 2), "bert", suit_languages=False, **steps)
    assert len(faults(recipe, SAMPLES)) == 5
    (advice,) = problems(recipe)
    assert "unknown characters" not in faults(recipe.updated(advice.fix.changes), SAMPLES)


def test_bert_knows_a_run_of_any_length_and_the_engine_cuts_it_alike():
    draw = random.Random(0)
    runs = [(THAI * 400)[:size] for size in (71, 72, 90, 91, 101, 161, 162, 181, 20_000)]
    runs += [
        "".join(draw.choices("aé\u0301\u200d𝔘 ", (9, 9, 9, 2, 2, 0.2), k=900)) for _ in range(20)
    ]
    text = " ".join([*runs, "x" + "\u0301" * 500])
    result = trained_on(text, "bert", vocab_size=400)
    encoding = result.tokenizer.encode(text, add_special_tokens=False)
    assert "[UNK]" not in encoding.tokens
    assert result.tokenizer.decode(encoding.ids).replace(" ", "") == text.replace(" ", "")

    pipeline = result.trained.pipeline
    counts = count([Batch.of([text])], pipeline)
    ours = {counts.piece(at).decode(): times for at, times in enumerate(counts.counts)}
    assert ours == Counter(pipeline.cut(text))


def test_bert_drops_what_is_invisible_and_spends_no_entry_on_what_stands_alone():
    result = trained_on("river, 河 bank", "bert")
    assert normalized(result, "\ufeffRi\u00adver\u200f\0\u200bbank") == "river bank"
    assert not {"##,", "##河"} & result.tokenizer.get_vocab().keys()


@pytest.mark.parametrize("preset", ["bert", "wordlevel"])
@pytest.mark.parametrize(
    ("text", "languages", "lower"),
    [
        (TURKISH, [], "izmir ılık"),
        (AZERI, [], "izmir ılık"),
        (TURKISH * 9 + ENGLISH, [], "izmir ılık"),
        (ENGLISH, ["tr"], "izmir ılık"),
        (ENGLISH, ["az-AZ"], "izmir ılık"),
        (ENGLISH, ["en", "tr"], "izmir ilik"),
        (TURKISH + ENGLISH, [], "izmir ilik"),
        (ENGLISH, [], "i\u0307zmir ilik"),
    ],
)
def test_lower_case_follows_the_language(preset, text, languages, lower):
    result = trained_on(text * 3, preset, languages=languages)
    assert normalized(result, "İzmir ILIK") == lower


def test_the_exported_recipe_shows_the_steps_and_gives_the_same_tokenizer(tmp_path):
    result = trained_on(TURKISH * 3, "bert")
    recipe = result.record.recipe
    assert [step.content for step in recipe.normalizers[:2]] == ["i", "ı"]
    assert normalized(result, "I\u0307 I\u0302") == "i i\u0302"
    recipe.save(tmp_path / "recipe.toml")
    again = tokstudio.train(Recipe.load(tmp_path / "recipe.toml"), cache=False)
    assert again.trained.tokenizer_json == result.trained.tokenizer_json


def test_casing_goes_by_the_amount_of_text_and_only_with_lower_case():
    sources = [Source(kind="text", location=text) for text in (ENGLISH, TURKISH * 50, ENGLISH)]
    assert normalized(tokstudio.train(Recipe.from_preset("bert", sources)), "I") == "ı"
    cased = trained_on(TURKISH, "bert", **{"normalizers.0.lowercase": False})
    assert normalized(cased, "İI") == "İI"
    steps = [{"type": kind} for kind in ("NFD", "StripAccents", "Lowercase")]
    assert normalized(trained_on(TURKISH, normalizers=steps), "İI") == "iı"
    assert normalized(trained_on(TURKISH, "bert", suit_languages=False), "I") == "i"


def test_a_sequence_preset_reads_sequences_however_it_gets_its_corpus(tmp_path):
    draw, path = random.Random(0), tmp_path / "reads.txt"
    path.write_text("".join("".join(draw.choices("ACGT", k=30)) + "\n" for _ in range(300)))
    corpus = Corpus.of(path, held_out=0.1)
    plain = Recipe.from_preset("dna", path, held_out=0.1)
    assert Recipe.from_preset("dna", corpus) == plain
    assert Recipe.from_preset("dna").with_options(corpus=corpus) == plain
    assert variants(Recipe.from_preset(corpus=corpus), presets=["dna"], sizes=[4096]) == [plain]
    by_line = tokstudio.train(plain.with_options(documents="line"))
    assert not any("\n" in token for token in by_line.tokenizer.get_vocab())


@pytest.mark.parametrize("preset", ["dna", "dna-kmer"])
def test_dna_takes_any_case_and_layout(preset):
    result = trained_on("auggcu ryn\nAUGGCU\n", preset)
    assert round_trip(result.tokenizer, "aug gcu\nry") == "AUGGCURY"


@pytest.mark.parametrize(
    ("preset", "text", "tokens"),
    [("protein", "G A v\tW", ["G", "A", "V", "W"]), ("smiles", "C Cl [Se]", ["C", "Cl", "[Se]"])],
)
def test_a_residue_or_an_atom_is_known_from_one_occurrence(preset, text, tokens):
    tokenizer = trained_on(text, preset).tokenizer
    assert tokenizer.encode(text, add_special_tokens=False).tokens == tokens
    assert tokenizer.get_vocab_size() == 5 + len(tokens)


@pytest.mark.parametrize(
    ("pattern", "meant"),
    [
        (r"\p{L}++|\p{N}{1,3}+|\s", r"\p{L}++|\p{N}{1,3}|\s"),
        (r"[0-9]{3}+|(?:\d){2}?", r"[0-9]{3}|(?:\d){2}"),
        (r"\x{20}+|[{1}+]|\{1}+|\d{1,3}?|(?:\d{1,3})+", None),
    ],
)
def test_a_possessive_interval_is_refused_with_a_fix(pattern, meant):
    recipe = recipe_on("1234567", **{"pre_tokenizers.0.pattern": pattern})
    found = [(each.field, each.fix.changes) for each in problems(recipe) if each.blocks]
    field = "pre_tokenizers.0.pattern"
    assert found == ([(field, {field: meant})] if meant else [])


def test_a_format_1_recipe_keeps_its_stacked_repeat_and_its_casing(tmp_path):
    text = """format = {}
normalizers = [{{ type = "Lowercase" }}]
pre_tokenizers = [{{ type = "Split", pattern = '\\p{{N}}{{1,3}}+' }}]
corpus.sources = [{{ kind = "text", location = "ILIK ışık 1234567" }}]
card.languages = ["tr"]
"""
    (path := tmp_path / "recipe.toml").write_text(text.format(1), encoding="utf-8")
    Recipe.load(path).save(path)
    result = tokstudio.train(Recipe.load(path))
    assert result.tokenizer.encode("ILIK ışık 1234567").tokens == ["ilik ışık ", "1234567"]
    path.write_text(text.format(2), encoding="utf-8")
    with pytest.raises(RecipeError, match="repeats a repeat"):
        tokstudio.train(Recipe.load(path))


PRIVATE = "ひみつのあいことばはやまぶき"


def learned_privately(result):
    """The tokens that hold two or more characters of the private line."""
    pairs = [PRIVATE[at : at + 2] for at in range(len(PRIVATE) - 1)]
    return [text for text in result.trained.texts if any(pair in text for pair in pairs)]


@pytest.mark.parametrize("preset", [name for name in PRESETS if name not in ("protein", "smiles")])
@pytest.mark.parametrize("weights", [(1, 1), (1, 3), (0.5, 1), (2, 1.999), (1, 1000)])
def test_nothing_is_learned_from_one_occurrence(preset, weights):
    texts = ["a heron waits.\nthe tide, the tide.\n" * 9, f"the {PRIVATE}\n"]
    sources = [
        Source(kind="text", location=t, weight=w) for t, w in zip(texts, weights, strict=True)
    ]
    recipe = Recipe.from_preset(preset, sources)
    for _ in ("counted", "cached"):
        assert learned_privately(tokstudio.train(recipe)) == []
    if weights[1] > 1 or preset != "unigram":
        assert learned_privately(tokstudio.train(recipe.with_options(min_frequency=1)))


@pytest.mark.parametrize("preset", ["bytelevel", "sentencepiece", "bert", "wordlevel", "unigram"])
def test_a_heavy_source_costs_a_light_one_nothing_that_repeats(preset):
    light = Source(kind="text", location="so heron heron moss end")
    heavy = Source(kind="text", location=f"we {PRIVATE} moss kiln kiln now", weight=1000)
    result = tokstudio.train(Recipe.from_preset(preset, [light, heavy]))
    assert {"heron", "moss", "kiln"} <= {text.strip() for text in result.trained.texts}
    assert learned_privately(result) == []


def test_wordlevel_keeps_rare_characters_and_the_words_of_a_list():
    vocabulary = trained_on("tide tide heron § 河 é", "wordlevel").tokenizer.get_vocab()
    assert {token for token in vocabulary if token[0] != "["} == {"tide", "§", "河", "é"}
    listed = trained_on("heron\ntide\nmoss\n", "wordlevel")
    assert {"heron", "tide", "moss"} <= listed.tokenizer.get_vocab().keys()
    assert listed.record.recipe.model.min_frequency == 1
