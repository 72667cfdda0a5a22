"""Reading and changing a tokenizer.json by hand, as other programs do."""

import json
from dataclasses import replace

from tokstudio.tokenizer.pipeline import AddedToken
from tokstudio.tokenizer.tokenizer import Tokenizer


def json_of(tokenizer):
    return json.loads(tokenizer.tokenizer_json)


def rewritten(tokenizer, values):
    return replace(tokenizer, tokenizer_json=json.dumps(values))


def from_json(**parts):
    return Tokenizer(json.dumps(parts))


def added_token(text, token_id, special=True):
    return AddedToken(token_id, text, special=special)._asdict()
