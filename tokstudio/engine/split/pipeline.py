"""Text to pieces: turns the steps of a tokenizer.json into operations, and runs them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from tokenizers.normalizers import Normalizer

from tokstudio.corpus.batch import Batch
from tokstudio.engine.split import charsets, cutters
from tokstudio.engine.split.added import AddedTokens
from tokstudio.engine.split.backtracking import Backtracker
from tokstudio.engine.split.patterns import (
    ANY,
    END,
    START,
    Char,
    Inexpressible,
    Pattern,
    Repeat,
    chain,
    choice,
    lengths,
    literal,
    parse,
)
from tokstudio.engine.split.rewriting import (
    Beginnings,
    FirstBeginnings,
    MarkSpaces,
    Respell,
    Substitute,
)
from tokstudio.engine.split.scanner import Scanner
from tokstudio.engine.split.text import (
    PADDING,
    SEGMENT,
    Buffers,
    CutText,
    Operation,
    nonempty_pieces,
)
from tokstudio.tokenizer.backend import (
    Backend,
    BackendError,
    Json,
    backend_errors,
    backend_of,
)
from tokstudio.tokenizer.pipeline import GPT2_SPLIT, AddedToken, Pipeline
from tokstudio.tokenizer.spelling import from_byte_chars

_Matcher = Callable[[Pattern, str, bool], Operation]

REMEDY = "Check the normalizer and the pre-tokenizer, and above all their patterns."

_NORMAL_FORMS = {"NFC", "NFD", "NFKC", "NFKD"}
#: Normalizers after which a text still starts with something that stems from its first character.
_KEEP_THE_START = _NORMAL_FORMS | {"Lowercase", "Prepend"}
#: Pre-tokenizers that may add to the text.
_REWRITING = {"ByteLevel", "Metaspace"}
#: Few words have room for a match of this many characters.
_LONG_MATCH = 32


@lru_cache(maxsize=16)
def _compile(pipeline: Pipeline) -> tuple[tuple[Operation, ...], bool]:
    """The operations, and whether they give raw bytes.

    They are kept, with what they have found out about characters.
    """
    tokens, normalizers, steps = pipeline.added, pipeline.normalizers, pipeline.pre_tokenizers
    normalizer = pipeline.backend.normalizer  # The library refuses a broken step here.
    operations = [
        *_added(tokens, None),
        *_normalizer_operations(normalizers),
        *_added(tokens, normalizer or _normalizer([])),
    ]
    for index, step in enumerate(steps):
        if step["type"] == "Metaspace":
            operations += _metaspace(step, tokens, normalizers, steps[:index])
        elif step["type"] == "ByteLevel":
            operations += _byte_level(step, first=not index, last=index == len(steps) - 1)
        else:
            operations.append(_cutter(step))
    if _ends_in_bytes(normalizers) and not any(step["type"] in _REWRITING for step in steps):
        beyond_ascii = Scanner.matches(parse(r"[^\x00-\x7f]"))
        return (*operations, Respell(from_byte_chars, beyond_ascii)), True
    return tuple(operations), _ends_in_bytes(steps)


def _ends_in_bytes(steps: list[Json]) -> bool:
    return bool(steps) and steps[-1]["type"] == "ByteLevel"


def _backend(
    normalizers: Sequence[Json], steps: Sequence[Json] = (), tokens: Sequence[AddedToken] = ()
) -> Backend:
    """A tokenizer that gives one token for each piece."""
    return backend_of(
        added_tokens=[token._asdict() for token in tokens],
        normalizer={"type": "Sequence", "normalizers": normalizers},
        pre_tokenizer={"type": "Sequence", "pretokenizers": steps},
        model={"type": "WordLevel", "vocab": {"": 0}, "unk_token": ""},
    )


def _normalizer(steps: Sequence[Json]) -> Normalizer:
    normalizer: Normalizer = _backend(steps).normalizer
    return normalizer


def _added(tokens: Sequence[AddedToken], normalizer: Normalizer | None) -> list[Operation]:
    """The operation for the tokens that are looked for before normalizing, or else after."""
    found: dict[str, AddedToken] = {}
    for token in tokens:
        if token.normalized == (normalizer is not None):
            text = normalizer.normalize_str(token.content) if normalizer else token.content
            found.setdefault(text, token)
    found.pop("", None)
    return [AddedTokens(found)] if found else []


def _normalizer_operations(steps: list[Json]) -> Iterator[Operation]:
    while steps:
        step, taken = steps[0], 1
        if step["type"] == "Prepend":
            yield _at_edges(Substitute(Beginnings(), step["prepend"]))
        elif step["type"] == "Strip":
            yield from map(_at_edges, _strip(step))
        elif step["type"] == "Replace" and not _by_character(step):
            yield _replace(step)
        else:
            while taken < len(steps) and _by_character(steps[taken]):
                taken += 1
            yield _by_cluster(steps[:taken])
        steps = steps[taken:]


def _at_edges(operation: Operation) -> Operation:
    """Counted words are spared these, so they cannot be left to the distinct pieces."""
    operation.at_edges, operation.respells = True, False
    return operation


def _by_character(step: Json) -> bool:
    """Whether a normalizer treats each character alike wherever it stands."""
    match step["type"]:
        case "Replace":
            with suppress(Inexpressible, RecursionError):
                return isinstance(_pattern(step), Char)
        case "BertNormalizer":
            return not step["lowercase" if step["strip_accents"] is None else "strip_accents"]
    return step["type"] in {"Lowercase", "StripAccents", "Nmt", "ByteLevel"}


def _by_cluster(steps: list[Json]) -> Operation:
    """Normalizes the smallest stretches that the first step treats apart from their neighbours."""
    normalizer = _normalizer(steps)
    pattern: Pattern = Char(charsets.changed_by(normalizer))
    maybe_one = Repeat(ANY, 0, 1)
    if steps[0]["type"] == "Precompiled":
        joined = Repeat(chain(maybe_one, Char(charsets.grapheme_joiners)))
        pattern = choice(chain(joined, maybe_one), pattern)
    elif not _by_character(steps[0]):
        marks = Repeat(Char(charsets.combining_under(_normalizer(steps[:1]))))
        pattern = choice(chain(maybe_one, marks), pattern)
    return _normalizing(normalizer, Scanner.matches(pattern))


def _normalizing(normalizer: Normalizer, find: Operation | None = None) -> Operation:
    return Respell(lambda text: normalizer.normalize_str(text).encode(), find)


def _strip(step: Json) -> Iterator[Operation]:
    spaces = Repeat(Char(charsets.SPACE))
    sides = {"strip_left": chain(START, spaces), "strip_right": chain(spaces, END)}
    if wanted := [pattern for side, pattern in sides.items() if step[side]]:
        yield Substitute(Scanner.matches(choice(*wanted)), "")


def _replace(step: Json) -> Operation:
    def with_matcher(matcher: _Matcher) -> Operation:
        if not lengths(pattern := _pattern(step))[0]:
            raise Inexpressible("a replacement for an empty match")
        return Substitute(matcher(pattern, "Removed", True), step["content"])

    return _fastest(with_matcher, _normalizing(_normalizer([step])))


def _pattern(step: Json) -> Pattern:
    ((kind, source),) = step["pattern"].items()
    return parse(source) if kind == "Regex" else literal(source)


def _fastest(with_matcher: Callable[[_Matcher], Operation], library: Operation) -> Operation:
    """The scanner, else the backtracker, else the library."""
    operation = library
    for matcher in (Backtracker, Scanner):
        with suppress(Inexpressible, RecursionError):
            operation = cutters.WithFallback(with_matcher(matcher), operation)
    return operation


def _cutter(step: Json) -> Operation:
    match step["type"]:
        case "Whitespace":
            runs = (Repeat(Char(members)) for members in (charsets.WORD, charsets.SYMBOL))
            return Scanner.matches(choice(*runs))
        case "WhitespaceSplit":
            return Scanner(Repeat(Char(charsets.SPACE)), "Removed")
        case "BertPreTokenizer":
            words = Repeat(Char(charsets.BERT_WORD))
            return Scanner.matches(choice(Char(charsets.PUNCTUATION), words))
        case "Digits":
            behavior = "Isolated" if step["individual_digits"] else "Contiguous"
            return Scanner(Char(charsets.DIGIT), behavior)
        case "Punctuation":
            return Scanner(Char(charsets.PUNCTUATION), step["behavior"])
        case "CharDelimiterSplit":
            return Scanner(literal(step["delimiter"]), "Removed")
        case "FixedLength":
            if not step["length"]:
                raise BackendError("FixedLength has a length of 0.", "Set it to 1 or more.")
            return cutters.FixedLength(step["length"])
        case "UnicodeScripts":
            return cutters.UnicodeScripts()

    def with_matcher(matcher: _Matcher) -> Operation:
        shortest, _ = lengths(pattern := _pattern(step))
        if shortest >= _LONG_MATCH and step["behavior"] == "Isolated":
            return cutters.OnlyLong(Backtracker(pattern, "Isolated", False), int(shortest))
        return matcher(pattern, step["behavior"], step["invert"])

    return _fastest(with_matcher, cutters.LibraryCut(_backend([], [step])))


def _byte_level(step: Json, *, first: bool, last: bool) -> Iterator[Operation]:
    if step["add_prefix_space"]:
        prefix = Substitute(Beginnings(unless=" "), " ")
        yield _at_edges(prefix) if first else prefix
    if step["use_regex"]:
        yield Scanner(parse(GPT2_SPLIT))
    if not last:
        yield _by_cluster([{"type": "ByteLevel"}])


def _metaspace(
    step: Json, tokens: Sequence[AddedToken], normalizers: list[Json], earlier: list[Json]
) -> Iterator[Operation]:
    """Spaces become markers last, so that counting can leave that to the distinct pieces."""
    markers = " " + step["replacement"]
    if step["prepend_scheme"] == "always":
        prefix = Substitute(Beginnings(markers), " ")
        yield prefix if earlier else _at_edges(prefix)
    elif step["prepend_scheme"] == "first":
        kinds = {each["type"] for each in (*normalizers, *earlier)}
        uncut = not earlier and not any(token.normalized for token in tokens)
        in_place = kinds <= _KEEP_THE_START and uncut if normalizers else not kinds & _REWRITING
        library = None if in_place else _backend(normalizers, earlier, tokens)
        yield _at_edges(Substitute(FirstBeginnings(markers, library), " "))
    if step["split"]:
        yield Scanner(Char(charsets.one_of(markers)), "MergedWithNext")
    yield MarkSpaces(step["replacement"])


class Splitter:
    """Cuts text as the library would before its model runs. Safe on several threads at once."""

    def __init__(self, pipeline: Pipeline) -> None:
        with backend_errors(REMEDY):
            #: Raw bytes are not yet spelled in the byte-level alphabet, as the model sees them.
            self.operations, self.byte_level = _compile(pipeline)
        self.may_delete = pipeline.may_delete
        self._buffers = Buffers()

    @property
    def compiled(self) -> bool:
        """False if some step needs the library to look at all of the text, which is far slower."""
        return all(operation.compiled for operation in self.operations)

    def run(
        self, operations: Sequence[Operation], batch: Batch, *, segments: bool = True
    ) -> CutText:
        """The text after some operations, valid until this thread's next call.

        Without `segments`, the result may lack the anchors that say where each segment starts.
        """
        first, last = batch.offsets[0], batch.offsets[-1]
        data = self._buffers.array("text", last - first + PADDING, np.uint8)
        data[: last - first] = batch.data[first:last]
        bounds = batch.offsets - first
        anchors = bounds[
            : -1 if segments or any(operation.positional for operation in operations) else 0
        ]
        labels = np.full(len(anchors), SEGMENT, np.int32)
        text = CutText(data, *nonempty_pieces(bounds), anchors, labels, batch)
        with backend_errors(REMEDY):
            for operation in operations:
                if len(text.starts):
                    text = operation(text, self._buffers)
        return text
