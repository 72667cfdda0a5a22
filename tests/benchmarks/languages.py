"""What each preset does to real text in many languages, as the tokenizers library runs the result.

    python -m tests.benchmarks.languages FOLDER [--presets bert unigram] [--lines 1000]

FOLDER holds one UTF-8 file, NAME.txt, for each language. Each preset is trained on each whole file,
with no language named, and tried on its longest lines and on lines from all over it.
"""

import argparse
import unicodedata
from collections import defaultdict
from pathlib import Path

import regex

import tokstudio
from tests.benchmarks.harness import print_table
from tokstudio.recipe.presets import PRESETS

TEXT_PRESETS = [name for name, preset in PRESETS.items() if preset.documents != "sequence"]
SIZE = 16_000
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d]*")
_BOUND = regex.compile(r"(?<=[\p{L}\p{M}])[\p{M}\u200c\u200d]|(?<=\p{L}[\u200c\u200d])\p{L}")
_UNSEEN = regex.compile(r"(?V1)[\s\p{Cc}\p{Default_Ignorable_Code_Point}--\p{M}\u200c\u200d]")


def faults(recipe, lines):
    """For each kind of fault, its share of what was tried and an example; absent if none."""
    tokenizer = tokstudio.train(recipe, cache=False).tokenizer
    unknown = tokenizer.token_to_id(recipe.token_for("unk") or "")
    folds_case = _lowers(tokenizer)
    fold = _caseless if folds_case else str
    keeps_spaces = tokenizer.decode(tokenizer.encode("a  a").ids) == "a  a"
    visible = str if keeps_spaces else lambda text: _UNSEEN.sub("", fold(text))

    def encoded(texts):
        return zip(texts, tokenizer.encode_batch(texts, add_special_tokens=False), strict=True)

    lost, changed = [], []
    for line, encoding in encoded(lines):
        spans = zip(encoding.ids, encoding.offsets, strict=True)
        lost += [line[start:end] for id_, (start, end) in spans if id_ == unknown]
        back = tokenizer.decode(encoding.ids, skip_special_tokens=False)
        if unknown not in encoding.ids and visible(back) != visible(line):
            changed.append("".join(sorted(set(visible(line)) - set(visible(back)))) or line)

    words = sorted({word for line in lines for word in _WORD.findall(line)})
    alike, deleted, cut, miscased = defaultdict(dict), [], [], []
    for word, encoding in encoded(words):
        normalized = tokenizer.normalizer.normalize_str(word) if tokenizer.normalizer else word
        if len(_decomposed(normalized)) < len(_decomposed(fold(word))):
            deleted.append(word)
        if unknown not in encoding.ids:
            alike[tuple(encoding.ids)].setdefault(unicodedata.normalize("NFC", fold(word)), word)
        starts = {start for _, (start, _) in tokenizer.pre_tokenizer.pre_tokenize_str(word)}
        if any(found.start() in starts for found in _BOUND.finditer(word)):
            cut.append(word)
        if folds_case and ("i\u0307" in normalized or regex.search(r"\p{L}Σ$", word)):
            miscased += [word] * (not normalized.endswith("ς"))
    equal = [" = ".join(group.values()) for group in alike.values() if len(group) > 1]
    found = {
        "unknown characters": (sum(map(len, lost)) / sum(map(len, lines)), lost),
        "lines that come back changed": (len(changed) / len(lines), changed),
        "words that lose a character": (len(deleted) / len(words), deleted),
        "words with another's ids": (len(equal) / len(words), equal),
        "words cut at a mark or joiner": (len(cut) / len(words), cut),
        "words in a wrong lower case": (len(miscased) / len(words), miscased),
    }
    return {kind: (share, examples[0]) for kind, (share, examples) in found.items() if examples}


def _lowers(tokenizer):
    return bool(tokenizer.normalizer) and tokenizer.normalizer.normalize_str("A") == "a"


def _caseless(text):
    """Alike for every language's lower case, which is judged apart."""
    return (
        text.replace("İ", "i").lower().replace("i\u0307", "i").translate({0x131: "i", 0x3C2: "σ"})
    )


def _decomposed(text):
    return unicodedata.normalize("NFKD", text).replace(" ", "")


def rows(paths, preset, count):
    for path in paths:
        lines = [line for line in path.read_text("utf-8").split("\n") if line.strip()]
        tried = sorted(lines, key=len)[-count // 20 :] + lines[:: 1 + len(lines) // count]
        recipe = tokstudio.Recipe.from_preset(preset, path, vocab_size=SIZE)
        for kind, (share, example) in faults(recipe, tried).items():
            yield path.stem, kind, f"{share:.2%}", repr(example[:30]).replace("|", r"\|")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--presets", nargs="+", choices=TEXT_PRESETS, default=TEXT_PRESETS)
    parser.add_argument("--lines", type=int, default=1000, help="about how many to try")
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.txt"))
    for preset in options.presets:
        title = f"Faults of {preset} in {len(paths)} languages"
        print_table(
            title, ["text", "fault", "share", "example"], rows(paths, preset, options.lines)
        )


if __name__ == "__main__":
    main()
