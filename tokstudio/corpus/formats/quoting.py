"""Whether the quotes in a tab-separated file are its syntax or its text.

Many such files quote nothing, and `"Come in."` alone does not tell. The first cell whose quotes
do more than wrap it decides for the whole file, however late it comes.
"""

from __future__ import annotations

import pickle
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from tokstudio.corpus.files.decoding import Block, Lines

_HELD_BYTES = 32_000_000
_UP_TO_TELLING_QUOTE = re.compile(rb'(?:[^"]*+(?<![^\t\n])"[^"\t\n]*+"(?![^\t\n]))*+[^"]*+"')
#: Gives the rows of a block as a file that quotes would mean them.
Parse = Callable[[Block], Lines]


def with_literal_quotes(
    blocks: Iterator[Block], parse: Parse, separator: str, width: int, *, look_ahead: bool
) -> Iterator[Block]:
    """The same blocks of whole rows. If quotes are text, those that have any come parsed."""
    for block in blocks:
        if b'"' in block.data:
            break
        yield block
    else:
        return
    with tempfile.SpooledTemporaryFile(_HELD_BYTES) as spool:
        waiting = 0
        for each in chain([block], blocks):
            pickle.dump(each, spool)
            waiting += 1
            if (literal := _are_literal(each, parse, separator)) is not None or not look_ahead:
                break
        spool.seek(0)
        for each in chain((pickle.load(spool) for _ in range(waiting)), blocks):
            is_changed = literal and b'"' in each.data
            yield _as_spelled(each, parse, separator, width) if is_changed else each


def _are_literal(block: Block, parse: Parse, separator: str) -> bool | None:
    """None if nothing in the block tells."""
    data = block.data
    if not (found := _UP_TO_TELLING_QUOTE.match(data)):
        return None
    line = data.rfind(b"\n", 0, found.end()) + 1
    spelled = data[line:].partition(b"\n")[0].decode().split(separator)
    cell = spelled[data.count(separator.encode(), line, found.end())]
    rows = parse(block.after(line))
    return not rows or rows[0][1] is None or cell in rows[0][1]


def _as_spelled(block: Block, parse: Parse, separator: str, width: int) -> Block:
    """Quotes still count where the row would fall apart without them."""
    lines, cells = block.data.decode().split("\n"), Lines()
    for number, row in block.cells or parse(block):
        spelled = lines[number - block.line].split(separator)
        is_whole = len(spelled) <= width and not (row and any("\n" in cell for cell in row))
        cells.append((number, spelled if is_whole else row))
    return replace(block, cells=cells)
