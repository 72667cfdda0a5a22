"""The splits that have names, in the regex dialect of the tokenizers library."""

from __future__ import annotations

from dataclasses import dataclass

from tokstudio.recipe.pre_tokenizers import (
    ByteLevel,
    Digits,
    Metaspace,
    PreTokenizer,
    Split,
    WhitespaceSplit,
)
from tokstudio.tokenizer.backend import Json
from tokstudio.tokenizer.pipeline import GPT2_SPLIT, WORDS_SPLIT, Pipeline

_ENDINGS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SIGNS = r" ?[^\s\p{L}\p{N}]+[\r\n]*"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"


def _either(*patterns: str) -> str:
    return "|".join(patterns)


# Published tokenizers are recognised by these, letter for letter.
LLAMA_3 = _either(_ENDINGS, _LEAD + r"\p{L}+", r"\p{N}{1,3}", _SIGNS, _SPACES)
QWEN_2 = _either(_ENDINGS, _LEAD + r"\p{L}+", r"\p{N}", _SIGNS, _SPACES)
QWEN = _either(
    _ENDINGS, _LEAD + r"[\p{L}\p{M}]+", r"\p{N}", r" ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*", _SPACES
)
GPT_4O = _either(
    f"{_LEAD}{_UPPER}*{_LOWER}+{_ENDINGS}?",
    f"{_LEAD}{_UPPER}+{_LOWER}*{_ENDINGS}?",
    r"\p{N}{1,3}",
    r" ?[^\s\p{L}\p{N}]+[\r\n/]*",
    _SPACES,
)
#: Llama 3's split, except that a combining mark, or a joiner inside a word, stays in its word.
JOINERS = _either(
    _ENDINGS, _LEAD + r"[\p{L}\p{M}\x{200C}\x{200D}]+", r"\p{N}{1,3}", _SIGNS, _SPACES
)
#: Cuts only at digit groups and line ends, so that a superword can span spaces.
LINES = r"\p{N}{1,3}|[^\p{N}\r\n]+[\r\n]*|[\r\n]+"
#: Cuts a number before each group of three, counted from its end. llama.cpp knows no other digits.
THOUSANDS = r"(?=([0-9]{3})+(?![0-9]))"
_SUPERBPE_IN_ONE = r"\P{N}+|\p{N}(?:(?!(?:[0-9]{3})+(?![0-9]))\p{N})*"


@dataclass(frozen=True)
class NamedSplit:
    title: str
    description: str
    steps: tuple[PreTokenizer, ...]
    #: llama.cpp's name for it with byte-level BPE, if it has one that cuts alike.
    llama_cpp: str = ""
    #: The same for a model with `ignore_merges`, which llama.cpp tells by the name too.
    llama_cpp_whole_first: str = ""


def _bytes_cut_at(*patterns: str) -> tuple[PreTokenizer, ...]:
    return (*(Split(pattern=pattern) for pattern in patterns), ByteLevel(use_regex=False))


NAMED_SPLITS = {
    "qwen": NamedSplit(
        "Qwen",
        "Words with their marks, and single digits. The usual choice.",
        _bytes_cut_at(QWEN),
        "qwen35",
    ),
    "llama3": NamedSplit(
        "Llama 3",
        "Digits in threes. Cuts Hindi or Thai words at their vowel marks.",
        _bytes_cut_at(LLAMA_3),
        "dbrx",
        "llama-bpe",
    ),
    "gpt2": NamedSplit(
        "GPT-2",
        "Whole numbers. Cuts Hindi or Thai words at their vowel marks.",
        (ByteLevel(),),
        "gpt-2",
    ),
    # llama.cpp's "gpt-4o" tells capitals from small letters only in ASCII.
    "gpt4o": NamedSplit(
        "GPT-4o", "Digits in threes, and camelCase is cut at its capitals.", _bytes_cut_at(GPT_4O)
    ),
    "joiners": NamedSplit(
        "Marks and joiners",
        "Digits in threes. Persian and Sinhala words keep their joiners.",
        _bytes_cut_at(JOINERS),
    ),
    "words": NamedSplit(
        "Words",
        "Words and punctuation apart. The spaces are dropped.",
        (Split(pattern=WORDS_SPLIT, behavior="Removed", invert=True),),
    ),
    "spaces": NamedSplit(
        "Spaces only",
        "Punctuation stays with its word. The spaces are dropped.",
        (WhitespaceSplit(),),
    ),
    "marker": NamedSplit(
        "SentencePiece",
        "Cuts only at spaces. A ▁ in front of each word stands for its space.",
        (Metaspace(),),
    ),
    "qwen2": NamedSplit(
        "Qwen 2", "As Llama 3, with single digits.", _bytes_cut_at(QWEN_2), "qwen2"
    ),
    "smollm": NamedSplit(
        "SmolLM", "As GPT-2, with single digits.", (Digits(), ByteLevel()), "smollm"
    ),
    "superbpe": NamedSplit(
        "SuperBPE",
        "Cuts only at numbers, so that tokens can span words.",
        _bytes_cut_at(r"\p{N}+", THOUSANDS),
        "superbpe",
    ),
    "lines": NamedSplit(
        "Lines", "Cuts only at digits in threes and at line ends.", _bytes_cut_at(LINES)
    ),
}


def named_split(pipeline: Pipeline) -> NamedSplit | None:
    """The one that these pre-tokenizers are, whatever the normalizers."""
    steps = list(map(_cutting, pipeline.pre_tokenizers))
    for split in NAMED_SPLITS.values():
        if steps == [_cutting(step.as_json()) for step in split.steps]:
            return split
    return None


def one_pattern(pipeline: Pipeline) -> str:
    """The one regex whose matches are a byte-level pipeline's pieces, if there is one."""
    if named_split(pipeline) is NAMED_SPLITS["superbpe"]:
        return _SUPERBPE_IN_ONE
    match pipeline.pre_tokenizers:
        case [*_, {"add_prefix_space": True}]:
            return ""
        case [{"type": "ByteLevel", "use_regex": use_regex}]:
            return GPT2_SPLIT if use_regex else r"[\s\S]+"
        case [{"pattern": {"Regex": str(text)}, "behavior": "Isolated"}, {"use_regex": False}]:
            return text
    return ""


def _cutting(step: Json) -> Json:
    return {key: value for key, value in step.items() if key != "trim_offsets"}


#: Within WordPiece's usual limit of 100, and in step with the segments of a long document.
LONGEST_RUN = 90


def long_runs(longest: int = LONGEST_RUN) -> str:
    """Cuts what is too long for WordPiece, if possible not before a mark or a joiner."""
    clean = rf"[\s\S]{{{longest - longest // 5},{longest}}}(?![\p{{M}}\u200C\u200D])"
    return rf"{clean}|[\s\S]{{{longest}}}"


#: One piece for each bracket atom, two-letter halogen and two-digit ring; else one a character.
SMILES = r"\[[^\]]+\]|Br|Cl|%[0-9]{2}|\S"
