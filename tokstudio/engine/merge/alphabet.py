"""The tokens that merging starts from, and the pieces spelled in them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from tokstudio.engine.arrays import AnyInts
from tokstudio.engine.characters import piece_characters
from tokstudio.engine.counts import Counts
from tokstudio.engine.merge.cells import Sequences
from tokstudio.engine.merge.grow import Rules, Start
from tokstudio.progress import Progress
from tokstudio.recipe import splits
from tokstudio.recipe.pre_tokenizers import Split
from tokstudio.tokenizer.backend import Json
from tokstudio.tokenizer.pipeline import Pipeline
from tokstudio.tokenizer.spelling import BYTE_CHARS
from tokstudio.tokenizer.vocabulary import Learned


def first_tokens(
    counts: Counts,
    reserved: Sequence[str],
    rules: Rules,
    pipeline: Pipeline,
    *,
    limit: int,
    byte_fallback: bool,
    progress: Progress,
) -> Start:
    """The reserved tokens, the alphabet, and each character's forms with a prefix or a suffix."""
    token_count = sum(counts.added.values())
    if counts.byte_level:
        lengths, highest = np.diff(counts.offsets), 0xFF
        alphabet = dict(sorted(zip(BYTE_CHARS, range(256), strict=True)))
    else:
        lengths, frequencies = piece_characters(counts, progress)
        codes = np.flatnonzero(frequencies != 0)
        chars = _commonest(codes, frequencies[codes], pipeline.space_characters, limit)
        alphabet = {char: ord(char) for char in chars}
        highest = max([codes.max(initial=0), *alphabet.values()])
        if byte_fallback:
            token_count += _extra_bytes(np.setdiff1d(codes, list(alphabet.values())), frequencies)
    token_count += int(lengths @ counts.counts)

    token_ids = {token: index for index, token in enumerate(reserved)}
    ids = np.full((4, highest + 1), -1, np.int32)
    # Text to come may have a character anywhere in a word, wherever the corpus has it.
    alone = _always_alone(alphabet, pipeline) if rules.markers.prefix else set()
    for place in range(4):
        starts, ends = not place & 1, bool(place & 2)
        chars = [char for char in alphabet if starts or char not in alone]
        ids[place, [alphabet[char] for char in chars]] = [
            token_ids.setdefault(rules.markers.mark(char, starts=starts, ends=ends), len(token_ids))
            for char in chars
        ]
    singles = counts.singles if rules.bars_singles else None
    pieces = Sequences(
        counts.data, counts.offsets, lengths, counts.counts, ids, not counts.byte_level, singles
    )
    return Start(Learned(list(token_ids)), pieces, counts.text_bytes, token_count)


def _always_alone(alphabet: Iterable[str], pipeline: Pipeline) -> set[str]:
    """The characters that never continue a word, as punctuation and Chinese do not in BERT.

    BERT's steps treat a character alike wherever it stands, so one trial of each settles it.
    """
    if pipeline.pre_tokenizers[1:] == [Split(pattern=splits.long_runs()).as_json()]:
        # That only cuts further, and no Replace beside it joins what BERT's steps have parted.
        kept = [step for step in pipeline.normalizers if not _leaves_spaces(step)]
        pipeline = Pipeline.of(kept, pipeline.pre_tokenizers[:1])
    if pipeline.step_types not in (["BertPreTokenizer"], ["BertNormalizer", "BertPreTokenizer"]):
        return set()
    trial = "".join(f"aa{char}aa " for char in alphabet)
    return {piece for piece in pipeline.cut(trial) if len(piece) == 1}


def _leaves_spaces(step: Json) -> bool:
    return step["type"] == "Replace" and Pipeline.of([step]).normalize("a 漢 a") == "a 漢 a"


def _commonest(codes: AnyInts, frequencies: AnyInts, required: str, limit: int) -> list[str]:
    """The alphabet in code point order. At the limit, the lower of two code points stays."""
    ranked = map(chr, codes[np.argsort(-frequencies, kind="stable")].tolist())
    chars = list(dict.fromkeys([*required, *ranked]))
    return sorted(chars[: max(limit, len(required))] if limit else chars)


def _extra_bytes(dropped: AnyInts, frequencies: AnyInts) -> int:
    """How many more tokens the `dropped` code points take when they are spelled as bytes."""
    return sum((len(chr(code).encode()) - 1) * int(frequencies[code]) for code in dropped)
