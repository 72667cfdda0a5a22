"""Presets: starting values for a recipe, every one of which stays editable."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tokstudio.errors import TokstudioError
from tokstudio.recipe import splits
from tokstudio.recipe.corpus import DocumentUnit
from tokstudio.recipe.normalizers import CAPITALS

DEFAULT_PRESET = "bytelevel"


@dataclass(frozen=True)
class Preset:
    title: str
    description: str
    #: Fields of `Recipe`, as its TOML file holds them.
    values: dict[str, Any]
    documents: DocumentUnit = "file"


def _tokens(*tokens: str) -> list[dict[str, object]]:
    """Each argument is a token's text followed by its roles."""
    return [{"text": text, "roles": roles} for text, *roles in map(str.split, tokens)]


def _model(kind: str, **options: object) -> dict[str, object]:
    """A model that learns nothing from a single occurrence, which may be private."""
    return {"type": kind, "min_frequency": 2, "count_singles_once": True, **options}


def _split(name: str) -> list[dict[str, object]]:
    return [step.model_dump(exclude_none=True) for step in splits.NAMED_SPLITS[name].steps]


def _replace(pattern: str, content: str = "") -> dict[str, object]:
    return {"type": "Replace", "pattern": pattern, "regex": True, "content": content}


_BYTELEVEL: dict[str, Any] = {
    "model": _model("BPE"),
    "pre_tokenizers": _split("qwen"),
    "special_tokens": _tokens("<|endoftext|> eos", "<|pad|> pad"),
}
_BERT_FRAME: dict[str, Any] = {
    "special_tokens": _tokens("[UNK] unk", "[PAD] pad", "[CLS] cls", "[SEP] sep", "[MASK] mask"),
    "template": {"kind": "bert", "max_length": 512},
}
#: Control characters, the soft hyphen and marks of direction: unseen, and no part of a spelling.
_INVISIBLE = (
    r"[\u0000-\u0008\u000E-\u001F\u007F-\u0084\u0086-\u009F\u00AD\u061C"
    r"\u200E\u200F\u202A-\u202E\u2060-\u206F\uFEFF]"
)
_BERT_WORDS = _BERT_FRAME | {
    # BERT's own cleaning also deletes the joiners of Persian and Sinhala, and the zero-width space
    # that parts the words of Khmer.
    "normalizers": [
        {"type": "BertNormalizer", "clean_text": False},
        _replace(_INVISIBLE),
        _replace(r"[\s\u200B]", " "),
    ],
    "pre_tokenizers": [{"type": "BertPreTokenizer"}],
}
_UNSPACED = _BERT_FRAME | {"normalizers": [_replace(r"\s")]}
# Lower case, as for a genome's repeats, is the same base or residue.
_LETTERS = _BERT_FRAME | {"normalizers": [*CAPITALS, *_UNSPACED["normalizers"]]}

PRESETS: dict[str, Preset] = {
    "bytelevel": Preset(
        "Byte-level",
        "Any language or code, decoded exactly. The usual choice for a new language model.",
        _BYTELEVEL,
    ),
    "gpt2": Preset(
        "GPT-2",
        "Byte-level with GPT-2's own split, for tools that expect exactly that.",
        {
            "model": _model("BPE"),
            "pre_tokenizers": [{"type": "ByteLevel"}],
            "special_tokens": _tokens("<|endoftext|> bos eos pad"),
            "template": {"max_length": 1024},
        },
    ),
    "sentencepiece": Preset(
        "SentencePiece",
        "BPE on characters with ▁ for spaces and bytes for the rest, in the style of Llama 2.",
        {
            "model": _model("BPE", byte_fallback=True),
            "pre_tokenizers": [{"type": "Metaspace"}],
            "special_tokens": _tokens("<unk> unk", "<s> bos", "</s> eos", "<pad> pad"),
            "template": {"kind": "bos"},
        },
    ),
    "superword": Preset(
        "Superword",
        "Byte-level, plus tokens that span words. Shorter texts; not proof of a better model.",
        _BYTELEVEL | {"model": _model("BPE", superword_share=0.25)},
    ),
    "bpe": Preset(
        "Classic BPE",
        "Words cut into subwords, as in the tokenizers tutorial. Spacing is not kept.",
        _BERT_FRAME
        | {
            "model": _model("BPE", vocab_size=30_000, end_of_word_suffix="</w>"),
            "pre_tokenizers": _split("words"),
            "special_tokens": _tokens(
                "[UNK] unk", "[CLS] cls", "[SEP] sep", "[PAD] pad", "[MASK] mask"
            ),
        },
    ),
    "bert": Preset(
        "BERT",
        "Lower-case WordPiece, for encoders that classify or search.",
        _BERT_WORDS
        | {
            "model": _model("WordPiece", vocab_size=30_000),
            "pre_tokenizers": [
                {"type": "BertPreTokenizer"},
                {"type": "Split", "pattern": splits.long_runs()},
            ],
        },
    ),
    "wordlevel": Preset(
        "Word list",
        "One token for each common word, in lower case. Other words are unknown.",
        _BERT_WORDS | {"model": _model("WordLevel", vocab_size=30_000, keep_characters=True)},
    ),
    "unigram": Preset(
        "Unigram",
        "The likeliest cut of each word, in the style of T5.",
        {
            "model": _model("Unigram"),
            # SentencePiece and llama.cpp can repeat neither T5's NFKC nor its leading marker.
            "pre_tokenizers": [{"type": "Metaspace"}],
            "special_tokens": _tokens("<pad> pad", "</s> eos", "<unk> unk"),
            "template": {"kind": "eos", "max_length": 512},
        },
    ),
    "dna": Preset(
        "DNA",
        "BPE over whole sequences with 4,096 entries, in the style of DNABERT-2.",
        _LETTERS | {"model": _model("BPE", vocab_size=4096)},
        "sequence",
    ),
    "dna-kmer": Preset(
        "DNA k-mers",
        "Six bases to a token, in the style of the Nucleotide Transformer.",
        _LETTERS
        | {
            "model": _model("BPE", vocab_size=8192, ignore_merges=True),
            "pre_tokenizers": [{"type": "FixedLength", "length": 6}],
        },
        "sequence",
    ),
    # The words of the next two are their alphabets, so they have no minimum frequency.
    "protein": Preset(
        "Protein",
        "One token for each amino acid, in the style of ESM.",
        _LETTERS
        | {
            "model": {"type": "WordLevel", "vocab_size": 64},
            "pre_tokenizers": [{"type": "FixedLength", "length": 1}],
            "template": {"kind": "bert", "max_length": 1024},
        },
        "sequence",
    ),
    "smiles": Preset(
        "SMILES",
        "One token for each atom or bond. Cl and [NH3+] are never cut.",
        _UNSPACED
        | {
            "model": {"type": "WordLevel", "vocab_size": 1024},
            "pre_tokenizers": [{"type": "Split", "pattern": splits.SMILES}],
        },
        "sequence",
    ),
}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise TokstudioError(f"There is no preset {name!r}.", f"Choose from: {', '.join(PRESETS)}.")
    return PRESETS[name]
