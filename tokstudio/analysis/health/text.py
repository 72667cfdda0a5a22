"""Checks of what a tokenizer does to text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import regex
from rapidfuzz.distance import Prefix

from tokstudio.analysis.finding import Finding
from tokstudio.analysis.trace import echo
from tokstudio.display import counted
from tokstudio.progress import SILENT, Progress
from tokstudio.tokenizer.backend import BackendError, backend_errors
from tokstudio.tokenizer.tokenizer import Tokenizer, spelling_of

#: The share of lines, or of the vocabulary, above which combining marks matter to a tokenizer.
MARKS_MATTER = 0.01
_AT_A_TIME = 500

_WORD = regex.compile(r"[\p{L}\p{M}]+|\p{N}+")
_MARK = regex.compile(r"(?V1)[\p{M}--\p{Variation_Selector}]")
#: A piece this long is no word. WordPiece needs such runs cut, and decodes them with spaces.
_LONG_RUN = 72
_MARKED_WORDS = "किताबें ที่นี่ தமிழ்"


class Piece(NamedTuple):
    text: str
    added: int
    #: The characters that it came from.
    place: tuple[int, int]


@dataclass(frozen=True)
class Trial:
    """One text, taken through a tokenizer and back, for the checks to look at."""

    text: str
    #: What the library raised. The fields below are then empty.
    error: str = ""
    normalized: str = ""
    pieces: Sequence[Piece] = ()
    #: The text that the pieces spell: all that the pipeline says it keeps.
    kept: str = ""
    ids: Sequence[int] = ()
    decoded: str = ""


def run_trials(tokenizer: Tokenizer, texts: Sequence[str], progress: Progress) -> list[Trial]:
    trials = []
    for done in range(0, len(texts), _AT_A_TIME):
        progress.report("Checking on text", done, len(texts), "lines")
        some = texts[done : done + _AT_A_TIME]
        try:
            with backend_errors():
                trials += _trials(tokenizer, some)
        except BackendError as error:  # Only one by one does it show which texts fail.
            alone = (run_trials(tokenizer, [text], SILENT)[0] for text in some)
            trials += alone if some[1:] else [Trial(some[0], error.cause)]
    return trials


def _trials(tokenizer: Tokenizer, texts: Sequence[str]) -> list[Trial]:
    backend, bytes_of = tokenizer.backend, cache(spelling_of(tokenizer.pipeline).bytes_of)
    ids = [each.ids for each in backend.encode_batch_fast(texts, add_special_tokens=False)]
    decoded, trials = backend.decode_batch(ids, skip_special_tokens=False), []
    for at, (normalized, cut) in enumerate(echo(tokenizer.pipeline, texts)):
        kept = b"".join(map(bytes_of, cut.tokens)).decode(errors="replace")
        pieces = list(map(Piece, cut.tokens, cut.ids, cut.offsets))
        trials.append(Trial(texts[at], "", normalized, pieces, kept, ids[at], decoded[at]))
    return trials


def encoding(trials: list[Trial]) -> Finding:
    if failed := [trial for trial in trials if trial.error]:
        return Finding(
            "encoding",
            "fail",
            f"Encoding raises on {counted(len(failed), 'text')}: {failed[0].error}",
            _quoted(failed[0].text),
            "If the unknown token is missing, train again with one, or at byte level.",
        )
    return Finding("encoding", "pass", f"{counted(len(trials), 'text')} encoded without an error.")


def lost_characters(tokenizer: Tokenizer, trials: list[Trial]) -> Finding:
    pieces = {piece.text: trial for trial in trials for piece in trial.pieces if not piece.added}
    lost = [trial for piece, trial in pieces.items() if not _is_covered(tokenizer, piece)]
    if not lost:
        return Finding("lost_characters", "pass", "Nothing vanishes that the pipeline keeps.")
    return Finding(
        "lost_characters",
        "fail",
        f"Characters vanish without a trace from {counted(len(lost), 'piece')} of the texts tried.",
        _difference(lost[0]),
        "Train again with all 256 bytes, byte fallback or an unknown token.",
    )


def _is_covered(tokenizer: Tokenizer, piece: str) -> bool:
    tokens = tokenizer.backend.model.tokenize(piece)
    return max((token.offsets[1] for token in tokens), default=0) >= len(piece.encode())


def round_trip(tokenizer: Tokenizer, sampled: list[Trial], probed: list[Trial]) -> Finding:
    lossless = all(trial.kept == trial.text for trial in probed if not trial.error)
    added = run_trials(tokenizer, sorted(tokenizer.spelling.added)[:1000], SILENT)
    # An unknown token is a visible loss, which has a check of its own.
    tried = [
        t for t in sampled + probed + added if not t.error and tokenizer.unknown_id not in t.ids
    ]
    if parted := [trial for trial in tried if _gains_spaces(tokenizer, trial)]:
        return Finding(
            "round_trip",
            "warn",
            f"The pipeline puts spaces inside words in {len(parted):,} of"
            f" {counted(len(tried), 'text')}.",
            _difference(parted[0]),
            "A leading space is added to every piece of an earlier step. Turn it off, with"
            ' add_prefix_space=False or prepend_scheme="first", and train again.',
        )
    if changed := [trial for trial in tried if not _comes_back(trial, lossless=lossless)]:
        return Finding(
            "round_trip",
            "warn",
            f"Decoding changes {len(changed):,} of {counted(len(tried), 'text')} in ways that the"
            " pipeline does not explain.",
            _difference(changed[0]),
            "Give it the decoder that undoes its pre-tokenizer. Training here derives one.",
        )
    how = "exactly" if lossless else "except for what the pipeline changes, such as case or spacing"
    return Finding("round_trip", "pass", f"{counted(len(tried), 'text')} came back {how}.")


def _gains_spaces(tokenizer: Tokenizer, trial: Trial) -> bool:
    # Published tokenizers commonly start anew, with a space, after an added token.
    if any(piece.added for piece in trial.pieces):
        return False
    normalized = trial.normalized.replace(tokenizer.spelling.space or " ", " ")
    is_same_text = _unspaced(trial.kept) == _unspaced(normalized)
    return is_same_text and len(trial.kept.split()) > len(normalized.split())


def _comes_back(trial: Trial, *, lossless: bool) -> bool:
    if lossless and trial.kept == trial.text:
        return trial.decoded == trial.text
    if _unspaced(trial.decoded) != _unspaced(trial.kept):
        return False
    if any(len(piece.text) >= _LONG_RUN for piece in trial.pieces):
        return True
    # Where only spaces were dropped, words must be neither broken nor joined.
    only_spaces = _unspaced(trial.kept) == _unspaced(trial.normalized)
    return not only_spaces or _WORD.findall(trial.decoded) == _WORD.findall(trial.normalized)


def _unspaced(text: str) -> str:
    return "".join(text.split())


def combining_marks(tokenizer: Tokenizer, sampled: list[Trial]) -> Finding:
    """Warns only where it matters: by the corpus, or without one by the vocabulary."""
    if sampled:
        cut = [trial for trial in sampled if any(_cuts_at_marks(trial))]
        matters = len(cut) > MARKS_MATTER * len(sampled)
    else:
        cut = [t for t in run_trials(tokenizer, [_MARKED_WORDS], SILENT) if any(_cuts_at_marks(t))]
        marked = map(_MARK.search, tokenizer.texts)
        matters = bool(cut) and sum(map(bool, marked)) > MARKS_MATTER * len(tokenizer.tokens)
    by_length = "FixedLength" in tokenizer.pipeline.step_types
    if by_length or not matters:
        return Finding("combining_marks", "pass", "Words of its text are not cut at their marks.")
    at = next(_cuts_at_marks(cut[0]))
    near = [
        tokenizer.spelling.readable(piece.text)
        for piece in cut[0].pieces
        if at - 6 <= piece.place[0] < at + 6
    ]
    return Finding(
        "combining_marks",
        "warn",
        "The pre-tokenizer cuts words at their vowel signs, so no token can hold such a word.",
        " | ".join(near),
        r"Use the bytelevel preset, or add \p{M} to the letters of the split pattern.",
    )


def _cuts_at_marks(trial: Trial) -> Iterator[int]:
    text = trial.text
    for before, piece in pairwise(trial.pieces):
        at = piece.place[0]
        if 0 < at == before.place[1] and _MARK.match(text, at) and text[at - 1].isalpha():
            yield at


def _difference(trial: Trial) -> str:
    same = Prefix.similarity(trial.text.lower(), trial.decoded.lower())
    start = max(0, same - 20)
    return f"{_quoted(trial.text[start:])} comes back as {_quoted(trial.decoded[start:])}"


def _quoted(text: str) -> str:
    return repr(text[:60]) + ("…" if text[60:] else "")
