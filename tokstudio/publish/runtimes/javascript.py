"""Where the tokenizer of transformers.js, which is written anew in JavaScript, gives other ids."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tokstudio.publish.obstacles import KEEP_THE_JSON, Obstacle
from tokstudio.tokenizer.backend import Json
from tokstudio.tokenizer.tokenizer import Tokenizer

_MISSING = {
    "Nmt": "Write it as Replace steps.",
    "CharDelimiterSplit": "Use a Split that removes its matches.",
    "UnicodeScripts": "Remove that step.",
}
_NAMED = "Choose the Qwen or the Words split."
#: JavaScript takes the first for white space, and the second not.
_ODD_SPACES = "\ufeff\x85"

_ESCAPE = (
    r"\\(?:[pP]\{(?:[LMNPSZC][a-z]?|Alphabetic|Han|Latin|Hiragana|Katakana|Hangul|Thai)\}"
    r"|x\{[0-9A-Fa-f]+\}|u[0-9A-Fa-f]{4}|[sSdDwrntAz]|[^0-9A-Za-z])"
)
#: The parts of a pattern that both dialects read alike.
_PLAIN_PATTERN = re.compile(
    rf"(?:{_ESCAPE}|\[\^?+(?:{_ESCAPE}|[^\\\[\]&])++\]|\(\?i:[a-z'|]+\)|\(\?(?:[:=!]|<[=!])|\((?!\?)"
    r"|(?:[*+?]|\{\d+,\d*\})\??+(?![*+?{])|\{\d+\}(?![*+?{])|[^\\\[\](*+?{}])*+"
)


def _obstacle(difference: str, fix: str) -> Obstacle:
    return Obstacle(f"transformers.js {difference}.", fix)


def obstacles(tokenizer: Tokenizer) -> Iterator[Obstacle]:
    pipeline = tokenizer.pipeline
    for kind in filter(_MISSING.__contains__, pipeline.step_types):
        yield _obstacle(f"has no {kind}", _MISSING[kind])
    for step in pipeline.normalizers:
        if step["type"] == "ByteLevel":
            yield _obstacle("has no ByteLevel normalizer", "Use the pre-tokenizer of that name.")
        elif step["type"] == "Precompiled":
            yield _obstacle("uses its own rules for a character map", "Use NFKC in its place.")
        elif re.search(r"\$[$&`'<\d]", step.get("content", "")):
            yield _obstacle("reads $ in a replacement as a reference", "Replace with other text.")
    for index, step in enumerate(pipeline.pre_tokenizers):
        yield from _cut_obstacles(step)
        if step["type"] == "Metaspace":
            yield from _metaspace_obstacles(tokenizer, index)
    yield from _model_obstacles(tokenizer)
    for token in pipeline.added:
        if token.single_word:
            difference = f"would also find {token.content!r} inside words"
            yield _obstacle(difference, "Leave that word out, or add it as a special token.")


def _cut_obstacles(step: Json) -> Iterator[Obstacle]:
    match step:
        case {"type": "Whitespace"}:
            yield _obstacle("cuts words at each letter outside ASCII", "Choose the Words split.")
        case {"type": "Punctuation"} if step["behavior"] != "Contiguous":
            yield _obstacle("keeps a run of punctuation together", r"Use a Split at \p{P}.")
        case {"type": "Split", "behavior": "Removed", "invert": False, "pattern": pattern}:
            if "String" in pattern or re.search(r"\((?!\?)", pattern["Regex"]):
                fix = "Write it as a regular expression, with (?: for each group."
                yield _obstacle("keeps a literal text or a group that Split removes", fix)
        case {"type": "Split", "behavior": behavior, "invert": invert}:
            if behavior != ("Removed" if invert else "Isolated"):
                fix = "Make each match a piece of its own, without inverting."
                yield _obstacle(f"has no {'inverted ' * invert}Split that is {behavior}", fix)


def _metaspace_obstacles(tokenizer: Tokenizer, index: int) -> Iterator[Obstacle]:
    steps, model = tokenizer.pipeline.pre_tokenizers, tokenizer.vocabulary
    step, before, after = steps[index], steps[:index], steps[index + 1 :]
    if before and step["prepend_scheme"] == "first":
        yield _obstacle("would mark every piece as the first", "Put Metaspace first.")
    if not step["split"]:
        return
    # Leaving the cut out changes nothing where the model would never join across it.
    if model.kind not in ("BPE", "Unigram") or model.whole_first or any(model.markers):
        yield _obstacle("never cuts at Metaspace's marker", "Choose plain BPE or Unigram.")
    if any(later["type"] != "Digits" for later in after):
        yield _obstacle("never cuts at Metaspace's marker", "Remove the steps after Metaspace.")
    learned = (token for token in model.tokens if token not in tokenizer.spelling.added)
    if token := next((each for each in learned if step["replacement"] in each[1:]), ""):
        yield _obstacle(f"would use the token {token!r}, which Metaspace cuts", KEEP_THE_JSON)


def _model_obstacles(tokenizer: Tokenizer) -> Iterator[Obstacle]:
    model = tokenizer.vocabulary
    if model.dropout:
        yield _obstacle("has no BPE dropout", "Turn dropout off.")
    if model.is_bpe and model.markers.prefix:
        yield _obstacle("has no continuation prefix in BPE", "Use an end-of-word suffix.")
    if model.kind == "Unigram" and model.byte_fallback:
        yield _obstacle("has no byte fallback in Unigram", "Turn it off, or choose BPE.")
    fuses = model.kind == "Unigram" or model.fuses_unknown
    pipeline = tokenizer.pipeline
    cuts = any(step["type"] != "Metaspace" for step in pipeline.pre_tokenizers)
    if fuses and cuts and not tokenizer.spells_everything:
        yield _obstacle("joins unknown tokens across cuts", "Cut with Metaspace alone.")


def doubts(tokenizer: Tokenizer) -> Iterator[Obstacle]:
    for step in tokenizer.pipeline.normalizers + tokenizer.pipeline.pre_tokenizers:
        if not _PLAIN_PATTERN.fullmatch(step.get("pattern", {}).get("Regex", "")):
            yield _obstacle(
                f"translates the pattern of {step['type']}, and may change its meaning",
                "Keep to plain classes, groups, repeats and lookaround.",
            )


def exception(tokenizer: Tokenizer) -> Obstacle | None:
    """All of the characters on which it differs, with a fix for the first of them."""
    if not (found := dict(_exceptions(tokenizer))):
        return None
    return _obstacle(f"differs only on {'; '.join(found)}", next(iter(found.values())))


def _exceptions(tokenizer: Tokenizer) -> Iterator[tuple[str, str]]:
    pipeline = tokenizer.pipeline
    spaces, far = "the invisible U+FEFF and U+0085", "characters above U+FFFF"
    for step in pipeline.normalizers:
        lowers = step["type"] == "Lowercase" or step.get("lowercase")
        if lowers and pipeline.normalize("ΟΣ").endswith("σ"):
            yield "a capital Σ that ends a word", "Add Greek to the card's languages."
        if step.get("handle_chinese_chars"):
            yield f"Chinese {far}", "Turn off the spacing of Chinese."
        if step["type"] == "Strip":
            yield spaces, "Remove Strip."
    for step in pipeline.pre_tokenizers:
        if step["type"] in ("WhitespaceSplit", "BertPreTokenizer") or step.get("use_regex"):
            if set(pipeline.normalize(f"a{_ODD_SPACES}a")) & set(_ODD_SPACES):
                yield spaces, _NAMED
        elif step["type"] == "Digits":
            yield "numerals other than 0 to 9", r"Use a Split at \p{N} in place of Digits."
        elif step["type"] == "FixedLength":
            yield f"emoji and other {far}", "Keep them out of the text."
