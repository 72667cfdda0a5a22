"""The library's own pieces for any pipeline, and random pipelines and texts to compare on."""

import itertools
import json
from collections import Counter

from tokenizers import Tokenizer

from tokstudio.corpus.batch import Batch
from tokstudio.engine.split.pipeline import Splitter
from tokstudio.engine.split.text import SEGMENT
from tokstudio.tokenizer.pipeline import AddedToken, Pipeline
from tokstudio.tokenizer.spelling import BYTE_TOKENS, from_byte_chars

BEHAVIORS = ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]
FIRST_ADDED_ID = len(BYTE_TOKENS)

AWKWARD = [
    *"aaabbcsStTxX   \n\n\r\t0123'.,-_<>[]▁",
    *["  ", "\r\n", "'s", "'LL", "<s>", "</s>", "[X]", "ab", "the", "ss", "12345", "Cl"],
    *"\x00\x0b\x1c\x7f\x85\xa0\xad\u200b\u200c\u200d\u2028\u3000\ufeff\ufffd\U0010ffff",
    *"éÉßẞſİıΣςǅKÅﬁ…¨²½٣Ⅷ中文あｶﾞ한ᄒ\u1161\u11abकि्ำ😀🇩🇪🏽€ﷺ",
    *"\u0301\u0323\u0308\u0345\u0344\u0600\u0f73\u302e\U0001d165\U0001d16d\ufe0f",
]


def split(source, behavior="Isolated", invert=False, kind="Regex"):
    return {"type": "Split", "pattern": {kind: source}, "behavior": behavior, "invert": invert}


def replace(source, content, kind="Regex"):
    return {"type": "Replace", "pattern": {kind: source}, "content": content}


def metaspace(scheme, cut=True, marker="▁"):
    return {"type": "Metaspace", "replacement": marker, "prepend_scheme": scheme, "split": cut}


def byte_level(use_regex=True, space=False):
    options = {"use_regex": use_regex, "add_prefix_space": space, "trim_offsets": True}
    return {"type": "ByteLevel", **options}


def bert_normalizer(clean=True, chinese=True, strip=None, lower=True):
    options = {"clean_text": clean, "handle_chinese_chars": chinese}
    return {"type": "BertNormalizer", **options, "strip_accents": strip, "lowercase": lower}


def plain(*kinds):
    return [{"type": kind} for kind in kinds]


NORMALIZERS = [
    *plain("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt", "ByteLevel"),
    bert_normalizer(),
    bert_normalizer(strip=False),
    bert_normalizer(False, False, True, False),
    {"type": "Strip", "strip_left": True, "strip_right": True},
    {"type": "Strip", "strip_left": False, "strip_right": True},
    {"type": "Prepend", "prepend": "▁"},
    replace(" ", "▁", "String"),
    replace("a", "", "String"),
    replace("ab", "longer than sixteen bytes", "String"),
    replace(" {2,}", " "),
    replace(r"\d+", "0"),
    replace(r"(\w)\1", "="),
    replace(r"\R", "="),
]
PRE_TOKENIZERS = [
    *plain("Whitespace", "WhitespaceSplit", "BertPreTokenizer", "UnicodeScripts"),
    *[byte_level(*options) for options in itertools.product([True, False], repeat=2)],
    *[metaspace(scheme, cut) for scheme in ("never", "first", "always") for cut in (True, False)],
    metaspace("always", marker="_"),
    *[{"type": "Digits", "individual_digits": each} for each in (True, False)],
    *[{"type": "Punctuation", "behavior": behavior} for behavior in BEHAVIORS],
    {"type": "CharDelimiterSplit", "delimiter": "a"},
    *[{"type": "FixedLength", "length": length} for length in (1, 3)],
    split(" ", "MergedWithPrevious", kind="String"),
    split("'s", "Removed", kind="String"),
    split(r"\p{L}+", "Removed", invert=True),
    split(r"(?=\p{Lu})|\b"),
    split(r"(.)\1"),
    split(r"\R|\d"),
]


def pipeline_with(normalizers=(), pre_tokenizers=(), tokens=()):
    """`tokens` are texts, or pairs of a text and the names of its options."""
    added = []
    for token in tokens:
        content, chosen = (token, ()) if isinstance(token, str) else token
        names = ("single_word", "lstrip", "rstrip", "normalized", "special")
        options = {name: name in chosen for name in names}
        added.append({"id": FIRST_ADDED_ID + len(added), "content": content, **options})
    return Pipeline(
        {"type": "Sequence", "normalizers": list(normalizers)},
        {"type": "Sequence", "pretokenizers": list(pre_tokenizers)},
        tuple(map(AddedToken.parse, added)),
    )


def random_texts(random, number, longest=14, parts=AWKWARD):
    return ["".join(random.choices(parts, k=random.randint(0, longest))) for _ in range(number)]


def library_pieces(pipeline, texts, byte_level):
    """Read off a model that gives one token for each byte, so no step of ours is involved."""
    vocabulary = {token: byte for byte, token in enumerate(BYTE_TOKENS)}
    model = {"type": "BPE", "vocab": vocabulary, "merges": [], "byte_fallback": True}
    tokenizer = Tokenizer.from_str(json.dumps(pipeline.json() | {"model": model}))
    added = {tokenizer.token_to_id(each.content): each.id for each in pipeline.added}

    def piece(tokens):
        ids = [token for _, token in tokens]
        if ids[0] in added:
            return added[ids[0]]
        return from_byte_chars(bytes(ids).decode()) if byte_level else bytes(ids)

    def pieces(encoding):
        tokens = zip(encoding.word_ids, encoding.ids, strict=True)
        return [piece(word) for _, word in itertools.groupby(tokens, lambda token: token[0])]

    return list(map(pieces, tokenizer.encode_batch(texts)))


def our_pieces(splitter, texts):
    """Each text's pieces, with added tokens as their ids."""
    text = splitter.run(splitter.operations, Batch.of(texts))
    data = text.data[: text.size].tobytes()
    spans = (data[a:b] for a, b in zip(text.starts.tolist(), text.ends.tolist(), strict=True))
    added = iter(text.labels[text.labels != SEGMENT].tolist())
    is_span, bounds = text.order()
    row = [next(spans if flag else added) for flag in is_span.tolist()]
    return [row[first:end] for first, end in itertools.pairwise(bounds.tolist())]


def assert_same_pieces(pipeline, texts):
    splitter = Splitter(pipeline)
    ours = our_pieces(splitter, texts)
    assert len(ours) == len(texts)
    for index, expected in enumerate(library_pieces(pipeline, texts, splitter.byte_level)):
        assert ours[index] == expected, (ascii(texts[index][:300]), str(pipeline)[:900])
    return splitter


def as_counter(counts):
    """Pieces, and added tokens as their ids."""
    pieces = {counts.piece(index): int(counts.counts[index]) for index in range(len(counts))}
    assert len(pieces) == len(counts)
    return Counter(pieces | dict(counts.added))


def library_counter(pipeline, texts, byte_level):
    return Counter(itertools.chain.from_iterable(library_pieces(pipeline, texts, byte_level)))


def random_pipeline(random):
    names = ["single_word", "lstrip", "rstrip", "normalized"]
    contents = random.sample(["<s>", "</s>", "[X]", "<", "the", "cs", "中"], random.randint(0, 3))
    return pipeline_with(
        random.choices(NORMALIZERS, k=random.choice([0, 0, 1, 1, 2, 3])),
        random.choices(PRE_TOKENIZERS, k=random.choice([0, 1, 1, 2, 2, 3])),
        [(content, random.sample(names, random.randint(0, 2))) for content in contents],
    )


_ATOMS = [
    *"abs ",
    *[".", r"\s", r"\S", r"\w", r"\d", r"\n", "[ab]", r"[^a\s]", r"\p{Lu}", r"\x{e9}", "中"],
    *["[[:alpha:]&&[^b]]", "[]a]", r"\.", "(?m:.)", "(?i:s)", r"\1"],
]
_ZERO_WIDTH = ["^", "$", r"\A", r"\z", r"\Z", r"\b", r"\B", "(?<=a)", r"(?<!\s|b)", "(?i)"]
_ZERO_WIDTH += [r"(?<=\w{2})", r"(?<!^.|[ab]\s)"]
_QUANTIFIERS = ["?", "*", "+", "??", "*?", "+?", "?+", "*+", "++"]
_QUANTIFIERS += ["{2}", "{1,3}", "{,2}", "{2,}", "{1,2}?", "{2}?", "{1,2}+"]


def random_regex(random, depth=2):
    def item():
        roll = random.random()
        if roll < 0.12:
            return random.choice(_ZERO_WIDTH)
        if roll < 0.22 and depth:
            return f"(?{random.choice('=!')}{random_regex(random, depth - 1)})"
        if roll < 0.4 and depth:
            body = (
                f"({random.choice(['', '', '?:', '?i:', '?>'])}{random_regex(random, depth - 1)})"
            )
        else:
            body = random.choice(_ATOMS)
        return body + random.choice(_QUANTIFIERS) * (random.random() < 0.45)

    def option():
        return "".join(item() for _ in range(random.randint(1, 3)))

    return "|".join(option() for _ in range(random.choice([1, 1, 2, 3])))


def code_points(frame, *, every=False):
    """Texts that hold each code point in `frame`; unless `every`, without the uniform stretches."""
    stretches = [(0, 0xD800), (0xE000, 0x110000)]
    if not every:
        stretches = [(0, 0x3500), (0x9F00, 0xAD00), (0xD700, 0xD800), (0xF800, 0x12000)]
        stretches += [(0x16A00, 0x17000), (0x1D000, 0x1FC00), (0xE0000, 0xE0200)]
    return [
        "".join(frame.format(chr(code)) for code in range(first, first + 256))
        for start, end in stretches
        for first in range(start, end, 256)
    ]
