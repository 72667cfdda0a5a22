"""Stops a training whose distinct pieces will not fit in memory, and offers a sample that will."""

from __future__ import annotations

from tokstudio.display import byte_size
from tokstudio.machine import free_memory, thread_count
from tokstudio.recipe.problems import Fix, Problem, RecipeError

# What counting and then learning need at their peak, for each distinct piece and each byte of it.
_PER_PIECE = 100
_PER_BYTE = 14
#: Unigram also holds every pair of symbols, of which a large alphabet has many. Each thread has
#: its own table of those that it meets.
_UNIGRAM_PER_BYTE = 20
_UNIGRAM_PER_THREAD = 4_000_000
#: A sample is offered with room to spare, because it is drawn from the whole corpus.
_SAMPLE_SHARE = 0.5


class MemoryGuard:
    """Goes by the memory that is free when it is made, on the machine that will learn."""

    def __init__(self, *, unigram: bool = False) -> None:
        self._free = free_memory()
        self._per_byte = _UNIGRAM_PER_BYTE if unigram else _PER_BYTE
        self._for_threads = _UNIGRAM_PER_THREAD * thread_count() * unigram

    def check(self, pieces: int, piece_bytes: int, read_bytes: int) -> None:
        """`read_bytes` of text gave so many distinct pieces."""
        needed = _PER_PIECE * pieces + self._per_byte * piece_bytes
        needed += min(needed, self._for_threads)
        if needed <= self._free:
            return
        sample = max(1, int(float(f"{read_bytes * _SAMPLE_SHARE * self._free / needed:.2g}")))
        message = (
            f"The first {byte_size(read_bytes)} of text already hold {pieces:,} distinct"
            f" pieces. Training on them needs more than the {byte_size(self._free)} of memory"
            " that is free. Train on a sample, or cut the text into smaller pieces."
        )
        fix = Fix(f"Train on a sample of {byte_size(sample)}", {"corpus.sample_bytes": sample})
        raise RecipeError([Problem("corpus.sample_bytes", message, fix)])
