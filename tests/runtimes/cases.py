"""The tokenizers that "Runs in" is tried on: presets, varied recipes and published ones."""

from functools import cache

import tokstudio
from tests.runtimes.samples import PASSAGES, corpus_for, published, trained
from tests.support.adapting import pasted
from tests.support.recipes import recipe_on
from tokstudio.recipe.normalizers import NORMALIZERS, Prepend, Replace
from tokstudio.recipe.pre_tokenizers import (
    PRE_TOKENIZERS,
    BertPreTokenizer,
    ByteLevel,
    Digits,
    Metaspace,
    Punctuation,
    Split,
    WhitespaceSplit,
)
from tokstudio.recipe.presets import PRESETS
from tokstudio.recipe.splits import NAMED_SPLITS
from tokstudio.workflows.open import open_tokenizer

BYTES = ByteLevel(use_regex=False)
UNMARKED = {"end_of_word_suffix": ""}
BEHAVIORS = ("Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous")
PATTERNS = (r"\d{2}|\w+?s|(?<=a)b", r"\p{Han}|\p{Lu}\p{Ll}*|\x{20}+\z", r"\p{L}++\p{L}", r"(?i)e")


def _varied():
    """Each gives a name, a preset and its options."""
    for name, split in NAMED_SPLITS.items():
        preset = "bytelevel" if split.steps[-1].type == "ByteLevel" else "bpe"
        yield f"split {name}", preset, {"pre_tokenizers": split.steps, **UNMARKED}
    for kind in NORMALIZERS:
        if (step := kind()).type not in ("Replace", "Precompiled", "ByteLevel"):
            yield f"normalizer {step.type}", "sentencepiece", {"normalizers": [step]}
    for kind in PRE_TOKENIZERS:
        if (step := kind()).type not in ("Split", "ByteLevel"):
            options = {"pre_tokenizers": [step], "normalizers": []}
            yield f"bpe {step.type}", "bpe", options | UNMARKED
            yield f"wordlevel {step.type}", "wordlevel", options
    for step in (WhitespaceSplit(), BertPreTokenizer()):
        steps = [step, Metaspace(prepend_scheme="always")]
        yield f"unigram {step.type}", "unigram", {"pre_tokenizers": steps}
    yield "unigram digits", "unigram", {"pre_tokenizers": [Metaspace(), Digits()]}
    for behavior in BEHAVIORS:
        steps = [Punctuation(behavior=behavior)]
        yield f"Punctuation {behavior}", "sentencepiece", {"pre_tokenizers": [Metaspace(), *steps]}
        for invert in (False, True):
            steps = [Split(pattern=r"[e ]", behavior=behavior, invert=invert)]
            yield f"Split {behavior} {invert}", "wordlevel", {"pre_tokenizers": steps}
    for pattern in PATTERNS:
        yield f"pattern {pattern}", "bytelevel", {"pre_tokenizers": [Split(pattern=pattern), BYTES]}
    for name, steps in {
        "literal": [Split(pattern="e", regex=False, behavior="Removed")],
        "group": [Split(pattern="(e)", behavior="Removed")],
        "punctuation": [Punctuation(behavior="Contiguous")],
    }.items():
        yield name, "wordlevel", {"pre_tokenizers": steps}
    for scheme in ("first", "always"):
        yield scheme, "sentencepiece", {"pre_tokenizers": [Metaspace(prepend_scheme=scheme)]}
    yield "uncut", "sentencepiece", {"pre_tokenizers": [Metaspace(split=False)]}
    yield "digits", "sentencepiece", {"pre_tokenizers": [Metaspace(), Digits()]}
    yield "no fallback", "sentencepiece", {"byte_fallback": False}
    plain = {"normalizers": [Prepend()], "pre_tokenizers": [Metaspace()]}
    yield "plain unigram", "unigram", plain
    yield "unigram fallback", "unigram", plain | {"byte_fallback": True}
    yield (
        "lower case",
        "bytelevel",
        {"normalizers": [{"type": "Lowercase"}], "suit_languages": False},
    )
    yield "dollar", "bytelevel", {"normalizers": [Replace(pattern="e", content="$&$&")]}
    yield "leading space", "gpt2", {"pre_tokenizers.0.add_prefix_space": True}
    yield "prefix", "bpe", {"continuing_subword_prefix": "##", **UNMARKED}
    yield "lines", "superword", {"superword_split": "lines"}
    llama_3 = {"pre_tokenizers": NAMED_SPLITS["llama3"].steps}
    yield "llama 3", "bytelevel", {"ignore_merges": True, **llama_3}
    for preset in ("bytelevel", "sentencepiece"):
        yield f"{preset} whole first", preset, {"ignore_merges": True}
        yield f"{preset} chat", preset, {"chat": "chatml", "spare_slots": 3}
        yield f"{preset} word", preset, {"whole_words": ["heron", "Besançon"]}
    yield "cut word", "bytelevel", {"whole_words": ["rows.py", "d_r"]}


VARIED = {name: (preset, options) for name, preset, options in _varied()}
PUBLISHED = [
    f"{name} {action}"
    for name in (
        "openai-community/gpt2",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "FacebookAI/roberta-base",
        "google-bert/bert-base-uncased",
        "google-t5/t5-small",
    )
    for action in ("opened", "extended", "shrunk")
]
CASES = [*PRESETS, *VARIED, *PUBLISHED]


@cache
def result_of(case):
    """None for a tokenizer that is only opened."""
    if case in PRESETS:
        return trained(case)
    if case in VARIED:
        preset, options = VARIED[case]
        recipe = recipe_on(corpus_for(preset), preset, vocab_size=2000, **options)
        return tokstudio.train(recipe, cache=False)
    (name, action), text = case.split(), pasted("\n".join(PASSAGES * 4))
    if action == "extended":
        return tokstudio.extend(published(name), text, 300, cache=False)
    return (
        tokstudio.shrink(published(name), text, 4000, cache=False) if action == "shrunk" else None
    )


@cache
def tokenizer_of(case):
    result = result_of(case)
    return result.trained if result else open_tokenizer(published(case.split()[0]))
