"""How the ids of an adapted tokenizer relate to the old ones, for carrying embeddings over."""

from __future__ import annotations

import json
from collections.abc import Container, Iterator
from itertools import filterfalse, pairwise

from tokstudio.corpus.batch import Batch
from tokstudio.engine.adapt.editor import Editor
from tokstudio.engine.encode.pieces import PieceEncoder
from tokstudio.tokenizer.tokenizer import Tokenizer


def id_map(before: Tokenizer, after: Tokenizer) -> str:
    """JSON with the new id of each token that stayed, and the old tokens of each new one."""
    old, new = Editor(before), Editor(after)
    moves = zip(old.ids.values(), map(new.ids.get, old.ids), strict=True)
    kept = ", ".join([f'"{at}": {to}' for at, to in moves if to is not None])
    head = f'{{"old_size": {len(old)}, "new_size": {len(new)}, "old_to_new": {{{kept}}}'
    fresh = list(filterfalse(old.ids.__contains__, new.tokens))
    rows = []
    for token, ids in zip(fresh, _old_ids(old, fresh, new.added), strict=True):
        pieces = [old.tokens[each] for each in ids]
        entry = {"id": new.ids[token], "token": token, "old_ids": ids, "old_tokens": pieces}
        rows.append(json.dumps(entry, ensure_ascii=False))
    # A line for each new token, so that the file can be read and searched.
    return head + ',\n"new_tokens": [\n' + ",\n".join(rows) + "\n]}\n"


def _old_ids(old: Editor, tokens: list[str], added: Container[str]) -> Iterator[list[int]]:
    markers = old.markers
    # The model would cut a part of a word, such as "##ing", as if it were a whole one.
    words = [t for t in tokens if t not in added and t == markers.bare(t) + markers.suffix]
    batch = Batch.of(map(markers.bare, words))
    ids, bounds = PieceEncoder.of(old.origin.vocabulary).encode(batch.data, batch.offsets, False)
    of_word = dict(zip(words, pairwise(bounds.tolist()), strict=True))
    for token in tokens:
        if token in added:
            yield old.origin.steady.encode(token, template=False).ids
        elif token in of_word:
            yield ids[slice(*of_word[token])].tolist()
        else:
            yield old.longest_matches(token)
