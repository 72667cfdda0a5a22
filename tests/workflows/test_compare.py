import json
from collections import Counter

import pytest
from tokenizers import normalizers

import tokstudio
from tests.support.corpus import shrink
from tests.support.json_edits import rewritten
from tests.support.oracle import unknown_characters
from tests.support.specimens import PRESETS, TEXT, saved, specimen, word_list
from tokstudio import Corpus, Recipe, Source, TokstudioError
from tokstudio.analysis.figures import conclusions
from tokstudio.corpus import segments
from tokstudio.display import percent
from tokstudio.errors import Cancelled
from tokstudio.progress import Progress
from tokstudio.workflows.queries.usage import examples, usage

OTHER = "Der Reiher 🦙 folgt dem Fluß.\n\n  中文 <|endoftext|> [SEP] </s>\n" * 30


def pasted(*texts, **options):
    return Corpus.of([Source(kind="text", location=text) for text in texts], **options)


def backend_ids(result, text):
    return result.tokenizer.encode(text, add_special_tokens=False).ids


@pytest.fixture
def files(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    (folder / "seen.txt").write_bytes(TEXT.encode())
    (tmp_path / "new.txt").write_bytes(OTHER.encode())
    return folder / "seen.txt", tmp_path / "new.txt"


def trained(corpus, **options):
    return tokstudio.train(Recipe.from_preset("bytelevel", corpus, vocab_size=400, **options))


def texts_of(tokenizer, corpus, **options):
    (found,) = tokstudio.compare([tokenizer], corpus, **options)
    return [found.overall.text, *(source.text for source in found.sources)]


def test_every_figure_is_what_encoding_with_the_library_gives():
    results = [specimen(preset) for preset in PRESETS]
    for result, found in zip(results, tokstudio.compare(results, pasted(TEXT, OTHER)), strict=True):
        ids = [backend_ids(result, TEXT), backend_ids(result, OTHER)]
        lost = [unknown_characters(result.tokenizer, text) for text in (TEXT, OTHER)]
        for figures, its_ids, text, unknown in zip(
            [*found.sources, found.overall],
            [*ids, ids[0] + ids[1]],
            [TEXT, OTHER, TEXT + OTHER],
            [*lost, sum(lost)],
            strict=True,
        ):
            assert figures.tokens == len(its_ids)
            assert figures.bytes_per_token == len(text.encode()) / len(its_ids)
            assert figures.tokens_per_word == len(its_ids) / len(text.encode().split())
            assert figures.unknown_rate == unknown / len(text)
            assert figures.vocabulary_used == len(set(its_ids)) / result.record.vocab_size
        assert found.rank_frequencies[1] == max(Counter(ids[0] + ids[1]).values())
        assert found.document_tokens == {len(ids[1]): 0.5, len(ids[0]): 1}
        assert sum(found.token_lengths.values()) == pytest.approx(1)


@pytest.mark.parametrize("preset", ["gpt2", "sentencepiece", "unigram", "bert"])
@pytest.mark.parametrize("text", [TEXT, "heron" * 30_000], ids=["prose", "one word"])
def test_totals_hold_for_a_document_of_several_segments(monkeypatch, preset, text):
    result = specimen(preset)  # Other tests share it, so it is trained at the usual sizes.
    shrink(monkeypatch, SEGMENT_BYTES=10_080, BLOCK_BYTES=25_000)
    monkeypatch.setattr(segments.cut_long, "__defaults__", (10_080,))
    (found,) = tokstudio.compare(result, pasted(text))
    assert found.sampled_documents == 1
    assert list(found.document_tokens) == [pytest.approx(found.overall.tokens, rel=0.05, abs=15)]
    assert found.overall.tokens == len(backend_ids(result, text))
    assert found.overall.words == len(text.encode().split())


def test_a_prefix_is_counted_once_for_a_long_document():
    text = TEXT * 18
    tokenizer = specimen("gpt2").trained.new_backend()
    tokenizer.normalizer = normalizers.Prepend("@ ")
    (found,) = tokstudio.compare(tokenizer, pasted(text))
    assert found.overall.tokens == len(tokenizer.encode_batch_fast([text])[0])


def test_skipped_records_are_reported(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "one"}\n{broken\n')
    found = tokstudio.compare(specimen("gpt2"), Corpus.of(tmp_path / "a.jsonl", skip_bad=True))
    assert "Skipped 1 bad record" in conclusions(found)[-1]


def test_renyi_efficiency_of_the_reference_example():
    text = "pick @@ed pick @@l @@ed pick @@les"
    vocab = {word: index for index, word in enumerate(["[UNK]", *sorted(set(text.split()))])}
    (found,) = tokstudio.compare([word_list(vocab)], pasted(text))
    assert found.overall.renyi_efficiency == pytest.approx(0.826506, abs=1e-6)


def test_truncation_padding_dropout_and_weights_change_nothing():
    subject = specimen("sentencepiece").trained
    baked = subject.new_backend()
    baked.enable_truncation(4)
    baked.enable_padding(length=9999)
    baked.model.dropout = 0.5
    weighted = Corpus.of([Source(kind="text", location=OTHER, weight=2.5)])
    (found,) = tokstudio.compare([rewritten(subject, json.loads(baked.to_str()))], weighted)
    assert found.overall.tokens == len(backend_ids(subject, OTHER))


def test_a_lossy_tokenizer_with_the_fewest_tokens_is_not_the_winner():
    found = tokstudio.compare([specimen("wordlevel"), specimen()], pasted(OTHER), names=["a", "a"])
    words, byte_level = found
    assert words.overall.tokens < byte_level.overall.tokens
    assert (words.best, words.overall.lossy, byte_level.best) == (False, True, True)
    assert conclusions(found)[0] == "Fewest tokens without loss: a (2)."
    assert "Lossy, and so not ranked: a." in conclusions(found)[1]
    assert (percent(1e-7), percent(1 - 1e-7)) == ("<0.01%", ">99.99%")


def test_the_round_trip_is_the_share_of_lines_and_says_when_it_is_sampled():
    def measured(repeats):
        lines = "the token\nthe token\nthe token\nthe▁token\n" * repeats
        return tokstudio.compare([specimen("sentencepiece")], pasted(lines))

    few, many = measured(10), measured(2000)
    assert few[0].overall.round_trip_rate == 0.75
    assert many[0].overall.round_trip_rate == pytest.approx(0.75, abs=0.05)
    assert "sample" not in " ".join(conclusions(few))
    assert "a sample of 1,000 of 8,000 lines" in conclusions(many)[-1]


def test_figures_say_whether_the_text_was_trained_on(files, tmp_path):
    seen, new = files
    result = trained(seen)
    folder = result.save_pretrained(tmp_path / "export")
    for ours in (result, saved(result), folder, folder / "tokenizer.json"):
        assert texts_of(ours, [seen, new]) == ["mixed", "training", "held-out"]
        assert texts_of(ours, seen.parent)[0] != "held-out"
    assert texts_of(result.trained, [seen, new]) == ["unknown"] * 3


def test_part_of_the_training_text_is_never_called_held_out(files, tmp_path):
    seen, new = files
    (seen.parent / "more.txt").write_text("more text")
    result = trained(seen.parent)
    assert texts_of(result, seen)[0] == "mixed"
    assert texts_of(result.save_pretrained(tmp_path / "export"), seen)[0] == "mixed"
    before = trained(new)
    new.write_bytes(OTHER.encode() + b"one more line")
    assert texts_of(before, new)[0] == "mixed"


def test_a_copy_of_training_text_is_not_called_held_out(files, tmp_path):
    seen, new = files
    (tmp_path / "test.txt").write_bytes(TEXT[20_000:30_000].encode())
    result = trained(seen)
    assert texts_of(result, [tmp_path / "test.txt", new]) == ["mixed", "mixed", "held-out"]
    saved(result)
    assert texts_of(result.save_pretrained(tmp_path / "out"), tmp_path / "test.txt")[0] == "mixed"


def test_a_share_is_held_out_only_if_training_set_the_same_one_aside(files):
    seen, _ = files
    split = Corpus.of(seen, held_out=0.2)
    result = trained(split)
    assert texts_of(result, split)[0] == "held-out"
    assert texts_of(result, split, part="train")[0] == "training"
    assert texts_of(result, split.replace(seed=1))[0] == "mixed"
    assert texts_of(result, seen)[0] == "mixed"
    assert texts_of(trained(seen), split)[0] == "training"
    parts = [tokstudio.compare([result], split, part=part)[0] for part in ("train", "held_out")]
    assert sum(each.overall.text_bytes for each in parts) == len(TEXT.encode())


def test_the_share_that_a_recipe_of_format_1_held_out_is_still_held_out(files):
    seen, _ = files
    split = Corpus.of(seen, held_out=0.2)
    result = trained(split.replace(extract="never", count_field="none", raw_datasets=True))
    assert texts_of(result, split)[0] == "held-out"


def test_frequencies_and_example_lines():
    result, corpus = specimen(), pasted(TEXT + "<|endoftext|>")
    used = usage(result, corpus, "train")
    counted = {each: times for each, times in enumerate(used.frequencies) if times}
    assert counted == Counter(backend_ids(result, TEXT + "<|endoftext|>"))
    lines = examples(result, corpus, "train", result.tokenizer.token_to_id("ĠReply"))
    assert ["".join(span.label for span in line[:-1]) for line in lines] == [
        "A·Reply:·café·token"
    ] * 5
    assert examples(result, corpus, "train", result.tokenizer.token_to_id("<|pad|>")) == []


def test_cancel_and_no_tokenizers():
    reports = []
    progress = Progress(reports.append, cancelled=lambda: len(reports) > 1)
    with pytest.raises(Cancelled):
        tokstudio.compare([specimen(), specimen("bert")], pasted(TEXT), progress=progress)
    with pytest.raises(TokstudioError, match="no tokenizers"):
        tokstudio.compare([], pasted(TEXT))


@pytest.mark.parametrize("preset", ["gpt2", "bert", "wordlevel", "unigram"])
def test_a_training_states_its_own_bytes_per_token(preset):
    result = specimen(preset)
    expected = len(TEXT.encode()) / len(backend_ids(result, TEXT))
    assert result.record.bytes_per_token == pytest.approx(expected)
