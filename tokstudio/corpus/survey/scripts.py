"""Each script's share of a corpus's letters, from glimpses, and how far off that may be."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from math import hypot

import numpy as np

from tokstudio.corpus.survey.glimpse import Glimpse
from tokstudio.display import script_of

_STANDARD_ERRORS = 2.5
#: For what lies between the places that were seen, even where those all agree.
_LEAST_ERROR = 0.005
#: With more of the text than this in files whose start alone was seen, no error can be stated.
_FROM_STARTS = 0.02


def script_shares(
    glimpses: Sequence[Glimpse],
) -> tuple[tuple[tuple[str, float], ...], float | None]:
    """The shares, the largest first, and their error as `Statistics` states it."""
    total: Counter[str] = Counter()
    errors = []
    for seen in glimpses:
        parts = _letters(seen)
        total += sum(parts, Counter[str]())
        errors.append(0 if seen.complete else _standard_error(parts))
    letters = max(1, total.total())
    shares = tuple((name, count / letters) for name, count in total.most_common())
    text_bytes = sum(seen.text_bytes for seen in glimpses)
    from_starts = sum(seen.from_starts for seen in glimpses) / text_bytes
    least = 0 if all(seen.complete for seen in glimpses) else _LEAST_ERROR
    error = min(1, least + _STANDARD_ERRORS * hypot(*errors) / letters + from_starts)
    return shares, None if from_starts > _FROM_STARTS else error


def _letters(seen: Glimpse) -> list[Counter[str]]:
    """The letters of each script that equal parts of the source are estimated to hold, in order."""
    parts = [Counter[str]() for _ in range(1 if seen.complete else seen.places)]
    part_bytes, before = seen.text_bytes / len(parts), 0.0
    # The text of many small files is taken together, so that each costs little.
    found = [(list[bytes](), list[float]()) for _ in parts]
    for rows, scale in zip(seen.rows, seen.scales, strict=True):
        data = rows.batch.data
        ends = (np.arange(1, len(parts)) * part_bytes - before) / scale
        pieces = np.split(data, np.clip(ends, 0, len(data)).astype(int))
        for piece, (texts, scales) in zip(pieces, found, strict=True):
            if len(piece):
                texts.append(str(piece.data, "utf-8", "ignore").encode("utf-32-le"))
                scales.append(scale)
        before += len(data) * scale
    for part, (texts, scales) in zip(parts, found, strict=True):
        weights = np.repeat(scales, [len(text) // 4 for text in texts])
        counts = np.bincount(np.frombuffer(b"".join(texts), "<u4"), weights)
        for code in np.flatnonzero(counts).tolist():
            if chr(code).isalpha():
                part[script_of(chr(code))] += round(counts[code])
    return parts


def _standard_error(parts: list[Counter[str]]) -> float:
    """In letters, for the script that varies most. For an even sample, neighbours show it."""
    names = sorted({name for part in parts for name in part})
    counts = np.array([[part[name] for name in names] for part in parts], float)
    if len(parts) == 1:
        return float(counts.sum())
    # What a part has beyond its due, since the letters in all are an estimate too.
    excess = counts - np.outer(counts.sum(axis=1), counts.sum(axis=0) / max(1, counts.sum()))
    variances = (np.diff(excess, axis=0) ** 2).mean(axis=0) / 2 * len(parts)
    return float(np.sqrt(variances.max(initial=0)))
