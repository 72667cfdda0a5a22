"""What can be wrong with a corpus. Each error carries what it takes to offer the remedy."""

from __future__ import annotations

from dataclasses import dataclass

from tokstudio.corpus import limits
from tokstudio.display import byte_size
from tokstudio.errors import TokstudioError

_WITHOUT_COUNTS = "read the file without counts (--count-field none)"


@dataclass(frozen=True)
class Candidate:
    """A column or field that holds text, and one of its values."""

    name: str
    example: str


class CorpusError(TokstudioError):
    """The corpus cannot be read."""

    #: The index of the source at fault, if it is one source.
    source: int | None = None


class NotTextError(CorpusError):
    """A file holds no text that can be read. In a folder or archive it is only left out."""

    def __init__(self, label: str, kind: str, remedy: str = "") -> None:
        super().__init__(
            f"{label} is {kind}, not text.",
            remedy or "Save its text as a .txt file with the program that opens it, and add that.",
        )
        self.kind = kind


class DamagedError(CorpusError):
    """An archive, a compressed file or a binary table does not hold together."""

    def __init__(self, label: str, error: BaseException) -> None:
        detail = str(error).strip().rstrip(".") or type(error).__name__
        super().__init__(
            f"{label} is cut off or damaged: {detail}.", "Download, copy or save it again."
        )


class UnaccountedError(CorpusError):
    """What was read and left out does not add up to what a file or an archive holds."""

    def __init__(self, label: str, what: str, held: int, accounted: int) -> None:
        super().__init__(
            f"{label} holds {held:,} {what}, but reading it accounts for {accounted:,}.",
            "Download, copy or save it again. If it is sound, this is a fault of tokstudio: "
            "report it, and save the text in another format meanwhile.",
        )


class TooLongError(CorpusError):
    """One record is over the limit, so the place where the next begins is not known."""

    def __init__(self, place: str) -> None:
        super().__init__(
            f"{place}: this record is longer than the limit of {byte_size(limits.RECORD_BYTES)}.",
            "Look for a quote that is never closed, or save it with one record a line.",
        )


class FieldError(CorpusError):
    """The user has to choose one of `candidates` as the text field."""

    def __init__(self, cause: str, remedy: str, candidates: tuple[Candidate, ...]) -> None:
        super().__init__(cause, remedy)
        self.candidates = candidates


class RecordError(CorpusError):
    """One line or row is bad. With `Corpus.skip_bad` it is counted and skipped instead."""

    def __init__(self, place: str, fault: str, remedy: str = "Correct it") -> None:
        super().__init__(f"{place}: {fault}.", f"{remedy}, or skip bad records (--skip-bad).")
        self.place, self.fault = place, fault


class CountError(CorpusError):
    """A table's counts cannot be used. `advice` is the remedy that is no setting."""

    advice = ""


class BadCountError(RecordError, CountError):
    def __init__(self, place: str, fault: str, advice: str) -> None:
        super().__init__(place, fault, f"{advice}, {_WITHOUT_COUNTS}")
        self.advice = advice


class CountColumnError(CountError):
    """The fault is not that of one row, so skipping rows is no remedy."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(cause, f"{advice}, or {_WITHOUT_COUNTS}.")
        self.advice = advice


class EncodingError(RecordError):
    """A line does not decode. `likely` is the encoding that it seems to be in, if any."""

    def __init__(self, place: str, encoding: str, likely: str) -> None:
        advice = f", which may be {likely}" if likely else ""
        super().__init__(
            place,
            f"this line is not valid {encoding}",
            f"Correct the line, choose the file's encoding{advice} (--encoding)",
        )
        self.likely = likely
