"""Tokens that the user names: reserved ones get a new text, and words become single tokens.

A word that reaches the model in one piece becomes an entry of the model, where it cannot cut
another word apart. Any other word, such as "C++", has to be an added token.
"""

from __future__ import annotations

import re
import statistics
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tokstudio.engine.adapt.editor import Editor
from tokstudio.engine.unigram.pruning import NAT
from tokstudio.progress import SILENT, Progress
from tokstudio.recipe.problems import Fix, Problem, RecipeError
from tokstudio.tokenizer.backend import flatten, sequence
from tokstudio.tokenizer.pipeline import AddedToken, Pipeline
from tokstudio.tokenizer.tokenizer import Tokenizer
from tokstudio.tokenizer.vocabulary import merge_steps

STAGE = "Adding whole words"
LONGEST_WORD = 100

#: What stands before and after a word in the texts in which it must be one token.
_WHOLE_IN = [("", ""), ("", " a"), ("a ", ""), ("of the ", " and"), ("in ", " the")]
#: And further texts, which must decode as well as they did.
_DECODED_IN = [*_WHOLE_IN, ("(", ")"), ("a ", ", a")]


@dataclass(frozen=True)
class WithWords:
    tokenizer: Tokenizer
    #: For each word, the tokens that it brought or made likelier. Only they change any text.
    brought: Mapping[str, frozenset[str]]
    #: The tokens that stand for the words, old or new.
    needed: frozenset[str]


def add_words(
    tokenizer: Tokenizer, words: Iterable[str], *, progress: Progress = SILENT
) -> WithWords:
    """New ids follow the last one. A word that cannot be made safe is refused with the reason."""
    listed = list(dict.fromkeys(filter(None, map(str.strip, words))))
    before, pipeline = tokenizer.steady, tokenizer.pipeline
    _refuse({word: fault for word in listed if (fault := _unusable(pipeline, word))}, listed)
    outside = {word for word in listed if len(pipeline.cut(word)) > 1}
    while True:
        editor = Editor(tokenizer)
        brought = _add(editor, listed, outside, progress)
        changed = editor.tokenizer()
        after, faults = changed.steady, {}
        for word in listed:
            progress.check()
            if fault := _fault(editor, before, after, word, brought[word]):
                faults[word] = fault
        if faults.keys() <= outside:
            break
        outside.update(faults)
    _refuse(faults, listed)
    needed = {
        editor.tokens[token_id]
        for word in listed
        for left, right in _WHOLE_IN[:3]
        for token_id in _ids_of(after, left, word, right)
    }
    return WithWords(changed, brought, frozenset(needed))


def _refuse(faults: Mapping[str, str], listed: list[str]) -> None:
    if faults:
        rest = {"whole_words": [word for word in listed if word not in faults]}
        fix = Fix("Remove it from the list" if len(faults) == 1 else "Remove these words", rest)
        raise RecipeError(
            Problem("whole_words", f"{word[:40]!r} cannot be one token: {fault}.", fix)
            for word, fault in faults.items()
        )


def _unusable(pipeline: Pipeline, word: str) -> str:
    if len(word) > LONGEST_WORD:
        return f"it has more than {LONGEST_WORD} characters"
    if re.search("[\ud800-\udfff]", word):
        return "it is not valid Unicode"
    return "" if pipeline.cut(word) else "the normalizer or the pre-tokenizer removes all of it"


def _add(
    editor: Editor, words: list[str], outside: set[str], progress: Progress
) -> dict[str, frozenset[str]]:
    entries = _Entries(editor)
    brought: dict[str, set[str]] = {word: set() for word in words}
    # Shortest first: a Unigram entry has to outscore the shorter words that it is made of.
    for done, word in enumerate(sorted(words, key=len) if editor.kind == "Unigram" else words):
        progress.report(STAGE, done, len(words), "words")
        if word in editor.added:
            continue
        if word in outside:
            brought[word].update(_add_outside(editor, word))
        else:
            for piece in _pieces(editor.origin.pipeline, word):
                brought[word].update(entries.add(piece))
    return {word: frozenset(tokens) for word, tokens in brought.items()}


def _pieces(pipeline: Pipeline, word: str) -> Iterator[str]:
    """What the model is given for the word at the start of a text, and after a space."""
    yield from pipeline.cut(word)
    pieces = pipeline.cut(f"a {word}")
    # Where text is not cut at spaces, the last piece holds the word before as well.
    if rest := "".join(pieces)[len("".join(pipeline.cut("a"))) :]:
        yield min(pieces[-1], rest, key=len)


class _Entries:
    """Gives the model an entry for a piece, and sees to it that the entry is chosen."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._ranks = dict(editor.vocabulary().ranks)
        self._typical_score = statistics.median_low(editor.scores.values() or [0.0])

    def add(self, piece: str) -> list[str]:
        editor = self._editor
        if editor.kind == "BPE":
            whole = editor.origin.vocabulary.whole_first and piece in editor.ids
            return [] if whole else self._merge_into_one(piece)
        if editor.kind == "Unigram":
            rival = self._best_other_cut(piece)
            if piece in editor.scores and editor.scores[piece] > rival:
                return []
            # At a typical score it also wins with punctuation attached, as in "word,".
            editor.set_score(piece, max(rival + 1 / NAT, self._typical_score))
        elif piece in editor.ids:
            return []
        editor.append(piece)
        return [piece]

    def _merge_into_one(self, piece: str) -> list[str]:
        """The new merges come last, so they only ever join what the old ones leave apart."""
        editor = self._editor
        tokens = editor.markers.letters(piece)
        made = [letter for letter in tokens if letter not in editor.ids]
        for letter in made:
            editor.append(letter)
        while True:
            deque(merge_steps(tokens, self._ranks, editor.markers), maxlen=0)
            if len(tokens) == 1:
                return made
            pair = tokens[0], tokens[1]
            self._ranks[pair] = len(editor.merges)
            editor.append_merge(pair)
            made.append(editor.markers.join(*pair))

    def _best_other_cut(self, piece: str) -> float:
        scores, lowest = self._editor.scores, float("-inf")
        best = [0.0]
        for end in range(1, len(piece) + 1):
            starts = range(end == len(piece), end)
            cuts = (best[start] + scores.get(piece[start:end], lowest) for start in starts)
            best.append(max(cuts, default=lowest))
        return best[-1]


def _add_outside(editor: Editor, word: str) -> list[str]:
    """An added token for the word where it stands alone, and one that takes the space with it."""
    pipeline = editor.origin.pipeline
    text = _normalized(pipeline, word)
    entries = {text: True}
    keeps_spaces = "".join(pipeline.cut("a a")) != "".join(pipeline.cut("aa"))
    # Of two added tokens that normalize alike, the library picks one at random.
    is_stripped = _normalized(pipeline, " " + text) == text
    if keeps_spaces and not is_stripped and len(pipeline.cut(word)) > 1:
        # The library would test the letter before the space, so this one cannot be "single_word".
        entries[" " + text] = False
    for content, single_word in entries.items():
        flags = {"single_word": single_word, "normalized": pipeline.normalizer is not None}
        editor.add_outside(AddedToken(len(editor), content, special=False, **flags))
    if suffix := editor.markers.suffix:
        # Without the end-of-word suffix, the decoder would join the word to the next.
        escaped = "".join(rf"\x{{{ord(char):X}}}" for char in text)
        step = {
            "type": "Replace",
            "pattern": {"Regex": rf"\A{escaped}\z"},
            "content": text + suffix,
        }
        if decoders := flatten(editor.decoder):
            editor.decoder = sequence([step, *decoders], "decoders")
    return list(entries)


def _normalized(pipeline: Pipeline, word: str) -> str:
    """Library versions decode an added token alike only if normalizing does not change it."""
    once = pipeline.normalize(word)
    return once if pipeline.normalize(once) == once else word


def _fault(
    editor: Editor, before: Tokenizer, after: Tokenizer, word: str, brought: frozenset[str]
) -> str:
    if any(map(editor.origin.spelling.garbles, brought & editor.added.keys())):
        return (
            "the pre-tokenizer cuts it, and a byte-level decoder garbles the accented letters of "
            "an added token. List its parts instead"
        )
    unknown = None if word == editor.unknown else editor.ids.get(editor.unknown or "")
    for left, right in _WHOLE_IN:
        ids = _ids_of(after, left, word, right)
        if len(ids) != 1 or ids[0] == unknown:
            return f"it is still cut in {left + word + right!r}"
    for left, right in _DECODED_IN:
        text = left + word + right
        old, new = (each.decode(each.encode(text, template=False).ids) for each in (before, after))
        if old == text != new:
            return (
                f"it would have to be an added token, and {text!r} would then decode as {new!r}. "
                "List its parts instead, or use a pipeline that adds no leading space"
            )
    return ""


def _ids_of(tokenizer: Tokenizer, left: str, word: str, right: str) -> list[int]:
    """The ids that have a part in the word."""
    encoding = tokenizer.encode(left + word + right, template=False)
    places = zip(encoding.ids, encoding.offsets, strict=True)
    return [each for each, (start, end) in places if end > len(left) and start < len(left + word)]


_JINJA_SYNTAX = re.compile(r"""['"\\\r\n]|\{[{%#]|[}%#]\}""")


def rename(tokenizer: Tokenizer, pairs: Sequence[tuple[str, str]]) -> Tokenizer:
    """The template, the roles and the chat template follow. Tokens may swap names."""
    if not pairs:
        return tokenizer
    editor = Editor(tokenizer)
    if faults := [
        fault for old, new in pairs for fault in _faults(tokenizer, editor, old, new, pairs)
    ]:
        raise RecipeError(Problem("base.rename", fault) for fault in dict.fromkeys(faults))
    names = dict(pairs)
    for old in names:
        editor.added.setdefault(old, AddedToken(editor.ids[old], old))
    chat = tokenizer.chat_template and _renamed_in(
        tokenizer.chat_template, list(editor.added), names
    )
    editor.rename(names)
    roles = {role: names.get(text, text) for role, text in tokenizer.roles.items()}
    named = {
        key: names.get(value, value) if key.endswith("_token") else value
        for key, value in tokenizer.model_settings.items()
    }
    return editor.tokenizer().with_settings(roles=roles, chat_template=chat, model_settings=named)


def _faults(
    tokenizer: Tokenizer, editor: Editor, old: str, new: str, pairs: Sequence[tuple[str, str]]
) -> Iterator[str]:
    olds, news = zip(*pairs, strict=True)
    if old not in editor.ids:
        yield f"The tokenizer has no token {old!r}. Check its spelling."
    elif not _is_reserved(tokenizer, editor, old):
        yield f"Ordinary text needs {old!r}. Rename a special, added or unused token instead."
    if olds.count(old) > 1 or news.count(new) > 1:
        yield f"{old if olds.count(old) > 1 else new!r} is listed twice. Remove one."
    if not new.strip():
        yield f"Give {old!r} a new name."
    elif new in editor.ids and new not in olds:
        yield f"{new!r} is a token already. Choose another name."
    elif tokenizer.spelling.garbles(new):
        yield f"A byte-level decoder would garble {new!r}. Use no accented Latin letters in it."
    elif old in (tokenizer.chat_template or "") and _JINJA_SYNTAX.search(new):
        yield f"{new!r} would break the chat template. Leave out quotes, backslashes and braces."


def _is_reserved(tokenizer: Tokenizer, editor: Editor, token: str) -> bool:
    """An added token, or one like BERT's [unused0], which the pipeline never hands over whole."""
    if token in editor.byte_tokens() or editor.ids[token] in tokenizer.vocabulary.merge_ids:
        return False
    if token in editor.added:
        return True
    bracketed = re.fullmatch(r"[<\[][!-~]+[>\]]", token)
    return bool(bracketed) and not any(token in piece for piece in tokenizer.pipeline.cut(token))


def _renamed_in(template: str, added: list[str], names: Mapping[str, str]) -> str:
    # All added tokens are matched, longest first, so that "<a>" is not found inside "<<a>>".
    pattern = "|".join(map(re.escape, sorted(added, key=len, reverse=True)))
    return re.sub(pattern, lambda found: names.get(found[0], found[0]), template)
