"""A new text for a reserved token, such as a spare slot. Its id stays."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from tokstudio.engine.adapt.editor import Editor
from tokstudio.recipe.problems import Problem, RecipeError
from tokstudio.tokenizer.pipeline import AddedToken
from tokstudio.tokenizer.tokenizer import Tokenizer

_JINJA_SYNTAX = re.compile(r"""['"\\\r\n]|\{[{%#]|[}%#]\}""")


def rename(tokenizer: Tokenizer, pairs: Sequence[tuple[str, str]]) -> Tokenizer:
    """The template, the roles and the chat template follow. Tokens may swap names."""
    if not pairs:
        return tokenizer
    editor = Editor(tokenizer)
    if faults := [
        fault for old, new in pairs for fault in _faults(tokenizer, editor, old, new, pairs)
    ]:
        raise RecipeError(Problem("base.rename", fault) for fault in dict.fromkeys(faults))
    names = dict(pairs)
    for old in names:
        editor.added.setdefault(old, AddedToken(editor.ids[old], old))
    chat = tokenizer.chat_template and _renamed_in(
        tokenizer.chat_template, list(editor.added), names
    )
    editor.rename(names)
    roles = {role: names.get(text, text) for role, text in tokenizer.roles.items()}
    return editor.tokenizer().with_settings(roles=roles, chat_template=chat)


def _faults(
    tokenizer: Tokenizer, editor: Editor, old: str, new: str, pairs: Sequence[tuple[str, str]]
) -> Iterator[str]:
    olds, news = zip(*pairs, strict=True)
    if old not in editor.ids:
        yield f"The tokenizer has no token {old!r}. Check its spelling."
    elif not _is_reserved(tokenizer, editor, old):
        yield f"Ordinary text needs {old!r}. Rename a special, added or unused token instead."
    if olds.count(old) > 1 or news.count(new) > 1:
        yield f"{old if olds.count(old) > 1 else new!r} is listed twice. Remove one."
    if not new.strip():
        yield f"Give {old!r} a new name."
    elif new in editor.ids and new not in olds:
        yield f"{new!r} is a token already. Choose another name."
    elif tokenizer.spelling.garbles(new):
        yield f"A byte-level decoder would garble {new!r}. Use no accented Latin letters in it."
    elif old in (tokenizer.chat_template or "") and _JINJA_SYNTAX.search(new):
        yield f"{new!r} would break the chat template. Leave out quotes, backslashes and braces."


def _is_reserved(tokenizer: Tokenizer, editor: Editor, token: str) -> bool:
    """An added token, or one like BERT's [unused0], which the pipeline never hands over whole."""
    if token in editor.byte_tokens() or editor.ids[token] in tokenizer.vocabulary.merge_ids:
        return False
    if token in editor.added:
        return True
    bracketed = re.fullmatch(r"[<\[][!-~]+[>\]]", token)
    return bool(bracketed) and not any(token in piece for piece in tokenizer.pipeline.cut(token))


def _renamed_in(template: str, added: list[str], names: Mapping[str, str]) -> str:
    # All added tokens are matched, longest first, so that "<a>" is not found inside "<<a>>".
    pattern = "|".join(map(re.escape, sorted(added, key=len, reverse=True)))
    return re.sub(pattern, lambda found: names.get(found[0], found[0]), template)
