"""How the ids of an adapted tokenizer relate to the old ones, for carrying embeddings over."""

from __future__ import annotations

import json

from tokstudio.engine.adapt.editor import Editor
from tokstudio.tokenizer.backend import backend_errors
from tokstudio.tokenizer.tokenizer import Tokenizer


def id_map(before: Tokenizer, after: Tokenizer) -> str:
    """JSON with the new id of each token that stayed, and the old tokens of each new one."""
    old, new = Editor(before), Editor(after)
    kept = {token_id: new.ids[token] for token, token_id in old.ids.items() if token in new.ids}
    head = json.dumps({"old_size": len(old), "new_size": len(new), "old_to_new": kept})
    rows = []
    with backend_errors("Start from a tokenizer that can encode any text."):
        for token_id, token in enumerate(new.tokens):
            if token not in old.ids:
                ids = _old_ids(old, token, token in new.added)
                pieces = [old.tokens[each] for each in ids]
                entry = {"id": token_id, "token": token, "old_ids": ids, "old_tokens": pieces}
                rows.append(json.dumps(entry, ensure_ascii=False))
    # A line for each new token, so that the file can be read and searched.
    return head.removesuffix("}") + ',\n"new_tokens": [\n' + ",\n".join(rows) + "\n]}\n"


def _old_ids(old: Editor, token: str, added: bool) -> list[int]:
    backend = old.origin.steady.backend
    if added:
        return list(backend.encode(token, add_special_tokens=False).ids)
    text = old.markers.bare(token)
    if token == text + old.markers.suffix:
        return [each.id for each in backend.model.tokenize(text)]
    # The model would cut a part of a word, such as "##ing", as if it were a whole one.
    return old.longest_matches(token)
