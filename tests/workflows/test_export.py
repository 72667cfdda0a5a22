import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from transformers import AutoTokenizer

import tokstudio
from tests.support.exports import TEXT, contents, small_result
from tests.support.recipes import reloaded, trained_on
from tokstudio import Recipe, Source
from tokstudio.errors import Cancelled
from tokstudio.progress import Progress
from tokstudio.publish import changes
from tokstudio.publish.changes import ExportError, WouldReplace
from tokstudio.publish.privacy import public_settings
from tokstudio.publish.verify import STAGE
from tokstudio.recipe.base import Base
from tokstudio.tokenizer import writing
from tokstudio.workflows.result import check_target, export

FILES = {
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "tokstudio-recipe.toml",
    "README.md",
}


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("{}")
    return contents(folder)


def test_the_files_and_their_agreement(tmp_path):
    report = export(small_result("bert", spare_slots=2), tmp_path / "new" / "folder")
    files = contents(report.folder)
    assert files.keys() == FILES == {path.name for path in report.folder.iterdir()}
    config, roles = (
        json.loads(files[f"{n}.json"]) for n in ("tokenizer_config", "special_tokens_map")
    )
    assert roles.items() <= config.items()
    assert roles["additional_special_tokens"] == ["<|reserved_0|>", "<|reserved_1|>"]
    assert report.verified_texts > len(small_result("bert").sample) > 0


def test_what_was_done_to_the_live_tokenizer_is_not_exported(tmp_path):
    result = trained_on(TEXT, "bert", vocab_size=300, max_length=64)
    result.tokenizer.enable_truncation(4)
    loaded = reloaded(result, tmp_path)
    assert json.loads((tmp_path / "export/tokenizer.json").read_bytes())["truncation"] is None
    assert len(loaded(TEXT, truncation=True)["input_ids"]) == 64


def test_dropout_is_exported_and_verified_without_it(tmp_path):
    report = export(small_result("gpt2", dropout=0.5), tmp_path)
    assert AutoTokenizer.from_pretrained(tmp_path).backend_tokenizer.model.dropout == 0.5
    assert "no BPE dropout" in report.notes[0]


@pytest.mark.parametrize(
    ("damage", "difference"),
    [
        ({"pad_token": "<new>"}, "the number of tokens"),
        ({"pad_token": "[SEP]"}, "the pad token"),
        ({"model_max_length": 9}, "the maximum length"),
        ({"split_special_tokens": True}, "the ids of"),
        ({"clean_up_tokenization_spaces": True}, "the decoding of"),
    ],
)
def test_an_export_that_loads_differently_never_appears(tmp_path, monkeypatch, damage, difference):
    def damaged(tokenizer):
        files = writing.files_of(tokenizer)
        for name in ("tokenizer_config.json", "special_tokens_map.json"):
            files[name] = json.dumps(json.loads(files[name]) | damage).encode()
        return files

    monkeypatch.setattr("tokstudio.workflows.result.files_of", damaged)
    with pytest.raises(ExportError, match=f"differs in {difference}"):
        export(small_result("bert"), tmp_path / "new" / "folder")
    assert list(tmp_path.iterdir()) == []


def test_an_adapted_tokenizer_keeps_its_models_settings(tmp_path):
    base = small_result().save_pretrained(tmp_path / "base")
    config = json.loads((base / "tokenizer_config.json").read_bytes()) | {
        "processor_class": "LlavaProcessor",
        "truncation_side": "left",
        "extra_special_tokens": {"image_token": "<|pad|>", "audio_token": "<gone>"},
        "auto_map": {"AutoTokenizer": ["own.Tokenizer", None]},
    }
    (base / "tokenizer_config.json").write_text(json.dumps(config))
    folder = tokstudio.extend(base, whole_words=["egret"]).save_pretrained(tmp_path / "extended")
    loaded = AutoTokenizer.from_pretrained(folder)
    assert (loaded.image_token, loaded.truncation_side) == ("<|pad|>", "left")
    text = (folder / "tokenizer_config.json").read_text()
    assert ["LlavaProcessor" in text, "auto_map" in text, "<gone>" in text] == [True, False, False]


def test_no_template_stays_none_and_brings_no_type_ids(tmp_path):
    result = small_result()
    ours = result.save_pretrained(tmp_path / "ours")
    assert json.loads((ours / "tokenizer.json").read_bytes()) == json.loads(
        result.tokenizer.to_str()
    )
    AutoTokenizer.from_pretrained(ours).save_pretrained(tmp_path / "theirs")
    extended = tokstudio.extend(tmp_path / "theirs", whole_words=["egret"])
    loaded = AutoTokenizer.from_pretrained(extended.save_pretrained(tmp_path / "extended"))
    assert list(loaded("an egret")) == ["input_ids", "attention_mask"]


def test_cancel_leaves_nothing(tmp_path):
    updates = []
    progress = Progress(updates.append, cancelled=lambda: STAGE in [u.stage for u in updates])
    with pytest.raises(Cancelled):
        export(small_result(), tmp_path / "out", progress=progress)
    assert list(tmp_path.iterdir()) == []


def test_nothing_private_is_exported_and_the_recipe_reproduces_the_bytes(tmp_path):
    corpus = tmp_path / "grace-hopper" / "notes.txt"
    corpus.parent.mkdir()
    corpus.write_text(TEXT, "utf-8")
    first = tokstudio.train(Recipe.from_preset("gpt2", corpus, vocab_size=300))
    files = contents(first.save_pretrained(tmp_path / "first"))
    everything = b"".join(files.values()).decode()
    assert "grace-hopper" not in everything and tmp_path.name not in everything
    assert not any(line.strip() in everything for line in first.sample if len(line.strip()) > 30)

    (source,) = Recipe.load(tmp_path / "first/tokstudio-recipe.toml").corpus.sources
    assert (source.size, source.hash) == (
        corpus.stat().st_size,
        first.record.corpus.sources[0].hash,
    )
    corpus.rename(tmp_path / "first/notes.txt")
    again = tokstudio.train(Recipe.load(tmp_path / "first/tokstudio-recipe.toml"), cache=False)
    assert contents(again.save_pretrained(tmp_path / "second")) == files


def test_pasted_text_paths_and_the_home_folder_are_not_named(tmp_path):
    record = small_result().record

    def public(**changes):
        changed = record.replace(recipe=record.recipe.updated(changes))
        return Recipe.model_validate(public_settings(changed))

    assert public().corpus.sources[0].location == "pasted-text.txt"
    at_home = public(**{"corpus.sources": [Source(location=str(Path.home()))]})
    assert at_home.corpus.sources[0].location == "home"
    for base, named in {
        str(tmp_path / "base"): "base",
        str(tmp_path / "base" / "tokenizer.json"): "base",
        r"C:\Users\grace\base": "base",
        "owner/name": "owner/name",
    }.items():
        assert public(base=Base(tokenizer=base)).base.tokenizer == named


def test_the_card_keeps_odd_text_as_text(tmp_path):
    odd = ["<img src=x>", "a|b`c", "[x](y)"]
    tokens = [{"text": text} for text in odd]
    result = trained_on(
        TEXT, vocab_size=300, special_tokens=tokens, license="mit", languages=["en", "no"]
    )
    card = ModelCard.load(result.save_pretrained(tmp_path) / "README.md")
    assert (card.data.license, card.data.language) == ("mit", ["en", "no"])
    page = MarkdownIt("commonmark").enable("table").render(card.text)
    for shown in ("&lt;img src=x&gt;", "a|b`c", "[x](y)"):
        assert f"<td><code>{shown}</code></td>" in page
    assert "AutoTokenizer.from_pretrained" in page and "BertTokenizer" in page


def test_a_models_folder_keeps_all_that_is_not_the_tokenizer(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "llama"}')
    kept = fill(tmp_path, "model.safetensors", "README.md", ".env", "checkpoint/tokenizer.json")
    stale = ["vocab.json", "merges.txt", "tokenizer.model", "added_tokens.json"]
    stale += ["chat_template.jinja", "additional_chat_templates/tools.jinja"]
    before = fill(tmp_path, "tokenizer.json", "tokenizer_config.json", *stale)
    with pytest.raises(WouldReplace, match="--force") as refusal:
        export(small_result(), tmp_path)
    assert "merges.txt" in refusal.value.files and contents(tmp_path) == before

    report = export(small_result(), tmp_path, force=True)
    after = contents(tmp_path)
    assert kept.items() <= after.items()
    assert after.keys() == kept.keys() | FILES | {"TOKENIZER.md"}
    assert "the card is TOKENIZER.md" in report.notes[0]
    assert AutoTokenizer.from_pretrained(tmp_path).chat_template is None


def test_a_corpus_named_like_a_vocabulary_survives_every_export(tmp_path):
    before = fill(tmp_path, "vocab.txt")
    export(small_result(), tmp_path)
    export(small_result("bert"), tmp_path, force=True)
    assert before.items() <= contents(tmp_path).items()


def test_our_card_is_replaced_until_someone_edits_it(tmp_path):
    readme = tmp_path / "README.md"
    export(small_result(), tmp_path)
    export(small_result("bert"), tmp_path, force=True)
    assert b"# WordPiece" in readme.read_bytes()
    readme.write_bytes(edited := readme.read_bytes().replace(b"# WordPiece", b"# My"))
    export(small_result(), tmp_path, force=True)
    assert readme.read_bytes() == edited
    assert b"# BPE" in (tmp_path / "TOKENIZER.md").read_bytes()


def test_stale_attachments_go_and_edited_ones_stay(tmp_path):
    attached = replace(small_result(), attachments={"old.json": "1", "edited.json": "2"})
    export(attached, tmp_path)
    (tmp_path / "edited.json").write_text("mine now")
    with pytest.raises(ExportError, match=r"edited\.json is already there"):
        export(attached, tmp_path, force=True)
    export(small_result(), tmp_path, force=True)
    assert contents(tmp_path).keys() == FILES | {"edited.json"}


def test_a_model_that_overrides_the_pipeline_is_caught(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "qwen2"}')
    with pytest.raises(ExportError, match="qwen2 model"):
        check_target(tmp_path, small_result().record.recipe)
    result = small_result("bert")
    adapted = result.record.replace(recipe=result.record.recipe.replace(base=Base()))
    with pytest.raises(ExportError, match="qwen2 model"):
        export(replace(result, record=adapted), tmp_path)
    assert contents(tmp_path).keys() == {"config.json"}


def test_the_list_of_overriding_models_is_that_of_transformers(tmp_path):
    from transformers.models.auto import tokenization_auto

    export(small_result(), tmp_path)
    overriding = set()
    for kind in tokenization_auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS:
        (tmp_path / "config.json").write_text(json.dumps({"model_type": kind}))
        if type(AutoTokenizer.from_pretrained(tmp_path)).__name__ != "TokenizersBackend":
            overriding.add(kind)
    assert overriding == changes.OVERRIDING


def test_a_bad_folder_is_refused_without_making_anything(tmp_path):
    fill(tmp_path, "file")
    for folder in (tmp_path / "file", tmp_path / "file" / "below", ""):
        with pytest.raises(ExportError, match="folder"):
            check_target(folder, small_result().record.recipe)
    check_target(tmp_path / "a" / "b", small_result().record.recipe)
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_preloading_is_silent_and_leaves_an_installed_torch_alone(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    code = "from tokstudio.publish.verify import preload; preload()"
    code = f"import os; os.environ.pop('TRANSFORMERS_NO_ADVISORY_WARNINGS'); {code}"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
