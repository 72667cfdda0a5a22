import itertools
import random
from unittest.mock import Mock

import pytest
from tokenizers import Regex

from tests.support.pipelines import (
    BEHAVIORS,
    assert_same_pieces,
    our_pieces,
    pipeline_with,
    random_regex,
    random_texts,
    replace,
    split,
)
from tokstudio.engine.split import backtracking, scanner
from tokstudio.engine.split.pipeline import Splitter
from tokstudio.recipe import splits

FEW = [*"aaabbssAS  \n1.é中ß]"]
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _SUFFIX = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"

SCANNED = {
    "words": splits.JOINERS,
    "superwords": splits.LINES,
    "smiles": splits.SMILES,
    "gpt-4, possessive": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
    r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    "gpt-4o": f"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}|{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    "bloom": " ?[^(\\s|[.,!?…。，、।۔،])]+",
    "digits from the right": r"\d{1,3}(?=(?:\d{3})*\b)",
    "camel case": r"(?<=[a-z])(?=[A-Z])",
    "whole lines": r"^.*$",
    "lazy": r"<.+?>|(?<name>[0-9])\h",
    "escapes": r"\x41|\u00e9|\x{4e2d}|\t|\-|a{|a{,}|}",
    "an option across bars": r"a(?i)b|c",
    "an atomic run": r"(?>a{1,2})a",
}
BACKTRACKED = {
    "backreference": r"(\w)\1+|(a|b.)?s\2",
    "long lookbehind": r"(?<=[.!?] )|(?<!ab|中.)s",
    "atomic group": r"(?>a|ab)s|(?:ab?)++b",
    "many repeats": r".{1,5000}",
    "too many states": r".{12}a",
}
LEFT_TO_THE_LIBRARY = {
    "lookbehind of any length": r"(?<=ab*).",
    "reference that ignores case": r"(?i)(a)\1",
    "capture in a lookahead": r"(?=(a+))\1",
    "graphemes": r"\X",
    "free spacing": r"(?x) a b",
    "empty loop": r"(?:a*)+b",
    "ss is ß": r"(?i)ss",
    "ss by a count": r"(?i)s{2}",
    "ß is ss": r"(?i)[ß]",
    "a dot that the library anchors": r"(?=b).*a",
    "too long": r"(?:a{400}){400}",
    "too deep": "(" * 400 + "a" + ")" * 400,
}


@pytest.mark.parametrize("name", [*SCANNED, *BACKTRACKED, *LEFT_TO_THE_LIBRARY])
def test_known_patterns(name, monkeypatch):
    monkeypatch.setattr(scanner, "_list_cuts", scan := Mock(wraps=scanner._list_cuts))
    chance = random.Random(name)
    texts = random_texts(chance, 150) + random_texts(chance, 150, 20, FEW)
    source = (SCANNED | BACKTRACKED | LEFT_TO_THE_LIBRARY)[name]
    splitter = assert_same_pieces(pipeline_with([], [split(source)]), texts)
    assert splitter.compiled == (name not in LEFT_TO_THE_LIBRARY)
    assert scan.called == (name in SCANNED)


@pytest.mark.parametrize("source", ["a", "ab?", "a*", "(?=b)", "|a", "^|$", r"(.)\1|(?<=ab)"])
def test_every_behavior_on_every_short_text(source):
    texts = ["".join(text) for size in range(5) for text in itertools.product("abé", repeat=size)]
    for behavior, invert in itertools.product(BEHAVIORS, [False, True]):
        assert assert_same_pieces(
            pipeline_with([], [split(source, behavior, invert)]), texts
        ).compiled


def test_random_patterns():
    compiled = 0
    for seed in range(400):
        chance = random.Random(seed)
        source = random_regex(chance)
        try:
            Regex(source)
        except Exception:
            continue
        step = split(source, chance.choice(BEHAVIORS), chance.random() < 0.3)
        texts = random_texts(chance, 40, 8, FEW)
        compiled += assert_same_pieces(pipeline_with([], [step]), texts).compiled
    assert compiled > 160


def test_new_characters_can_make_too_many_states():
    source = ".{12}中"
    for pipeline in (pipeline_with([], [split(source)]), pipeline_with([replace(source, "!")])):
        for text in ("only ASCII so far", "a longer text with 中 in it"):
            assert assert_same_pieces(pipeline, [text]).compiled


def test_too_much_backtracking_is_handed_to_the_library(monkeypatch):
    monkeypatch.setattr(backtracking, "_STEPS_PER_BYTE", 1)
    pipeline = pipeline_with([], [split(r"(a)\1.*z")])
    assert assert_same_pieces(pipeline, ["aaz"]).compiled
    assert not assert_same_pieces(pipeline, ["a" * 1000]).compiled


def test_a_pattern_that_backtracks_for_ever_takes_one_pass():
    splitter = Splitter(pipeline_with([], [split(r"(?:a+)+b|\s*\n")]))
    text = "a" * 300_000 + " " * 300_000
    assert our_pieces(splitter, [text])[0] == [text.encode()]
