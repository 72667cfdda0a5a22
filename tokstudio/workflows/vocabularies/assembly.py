"""A tokenizer from a vocabulary, the configs beside it and the user's answers."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from tokstudio.recipe.assembly.assemble import decoder_of, vocabulary_of
from tokstudio.recipe.assembly.derived import END_OF_WORD, steps_pipeline
from tokstudio.recipe.assembly.template import missing_roles, post_processor_of
from tokstudio.recipe.base import Answers
from tokstudio.recipe.models import Bpe, Model, WordLevel, WordPiece
from tokstudio.recipe.normalizers import BertNormalizer, Lowercase
from tokstudio.recipe.recipe import Recipe
from tokstudio.recipe.splits import NamedSplit, one_pattern
from tokstudio.recipe.template import PARSED_MARKERS, SpecialToken
from tokstudio.tokenizer import filenames
from tokstudio.tokenizer.backend import BackendError, backend_errors, collector_paused
from tokstudio.tokenizer.pipeline import AddedToken
from tokstudio.tokenizer.reading import NotATokenizer, damaged, read_settings, with_config
from tokstudio.tokenizer.roles import USUAL_NAMES, Role, usual_role
from tokstudio.tokenizer.spelling import BYTE_CHARS, BYTE_TOKENS, from_byte_chars
from tokstudio.tokenizer.tokenizer import MAX_ID, Contents, Tokenizer
from tokstudio.tokenizer.vocabulary import Learned, Pair, Vocabulary
from tokstudio.workflows.vocabularies import converters
from tokstudio.workflows.vocabularies.files import Files, text_of
from tokstudio.workflows.vocabularies.questions import (
    BYTE_SPLITS,
    OWN_SPLIT,
    TEXT_SPLITS,
    Questions,
)

_BRACKETED = re.compile(r"<\S+>|\[\S+\]")
_WITH_ID = re.compile(r"(.+)=(\d{1,9})")
_OPTIONAL = ("special", "template")


def open_vocabulary(files: Files, answers: Answers, name: str) -> Tokenizer:
    opener = {
        "sentencepiece": _from_sentencepiece,
        "ranks": _from_ranks,
        "merges": _from_merges,
        "list": _from_list,
    }[files.kind]
    try:
        with collector_paused(), backend_errors():
            tokenizer = opener(files, answers)
            tokenizer.backend  # noqa: B018  Only what the library takes is a tokenizer.
    except BackendError as error:
        cause = f"{files.title} does not make a tokenizer: {error.cause}"
        raise NotATokenizer(cause, "Check the files, and any split pattern.") from error
    except (TypeError, KeyError, AttributeError, ValueError) as error:
        if not (files.config or files.tiktoken or (files.folder / filenames.ADDED_TOKENS).exists()):
            raise
        raise damaged(files.folder, f"a config's value has the wrong form ({error})") from error
    configured = with_config(tokenizer, files.folder)
    return configured.with_settings(roles=tokenizer.roles, name=name, converted_from=files.title)


def _from_sentencepiece(files: Files, answers: Answers) -> Tokenizer:
    model, name = converters.SentencePiece(files), converters.class_name(files)
    model_class = name and converters.converting_class(name, files)
    needed = ("split",) if name and not model_class else ()
    reason = f"Its config leaves that to the class {name}, whose code may change pieces and ids."
    Questions(needed, ("special",) if model_class else _OPTIONAL, OWN_SPLIT).require_answered(
        answers, files.title, reason
    )
    if model_class:
        tokenizer = model.within(converters.by_class(model_class, files, {}))
        tokenizer = _with_added(tokenizer, _answered(tokenizer, answers.special), files)
    else:
        tokenizer = _completed(model.tokenizer(), files, answers)
    model.verify(tokenizer)
    return tokenizer


def _from_ranks(files: Files, answers: Answers) -> Tokenizer:
    ranks, stated = files.ranks(), files.tiktoken.get("pat_str", "")
    patterns = {name: one_pattern(steps_pipeline((), s.steps)) for name, s in BYTE_SPLITS.items()}
    splits = {name: split for name, split in BYTE_SPLITS.items() if patterns[name]}
    questions = _asking({"split": not stated}, splits)
    questions.require_answered(answers, files.title)
    pattern = patterns.get(answers.split) or answers.split or stated
    split = next((name for name in splits if patterns[name] == pattern), pattern)
    recipe = Recipe(pre_tokenizers=questions.steps(split))
    tokenizer = _completed(_of(recipe, converters.ranks_vocabulary(ranks)), files, answers)
    converters.verify_ranks(tokenizer, ranks, pattern, files)
    return tokenizer


def _from_merges(files: Files, answers: Answers) -> Tokenizer:
    if by_class := _by_class(files, answers):
        return by_class
    ids, merges = files.ids(), files.merges()
    made = {left + right for left, right in merges}
    in_bytes = "Ġ" in ids and set("".join(made)) <= set(BYTE_CHARS)
    texts = (from_byte_chars(each).decode(errors="ignore") if in_bytes else each for each in made)
    # Where capitals were learned, the text was not in lower case.
    has_capitals = any(text != text.lower() for text in texts)
    is_stated = has_capitals or "do_lower_case" in files.config
    asked = {"split": True, "casing": not is_stated}
    questions = _asking(asked, BYTE_SPLITS if in_bytes else TEXT_SPLITS)
    questions.require_answered(answers, files.title)
    model = Bpe(
        byte_fallback=ids.keys() >= set(BYTE_TOKENS),
        end_of_word_suffix=END_OF_WORD * any(right.endswith(END_OF_WORD) for _, right in merges),
    )
    if in_bytes and model.end_of_word_suffix:
        raise NotATokenizer(
            f"{files.title} marks the ends of words at byte level, which no split here does.",
            "Put the model's config.json or tokenizer_config.json beside the files.",
        )
    steps = questions.steps(answers.split)
    if in_bytes and files.config.get("add_prefix_space") and len(steps) == 1:
        steps = (steps[0].replace(add_prefix_space=True),)
    lower = (Lowercase(),) if _is_lower(files, answers) else ()
    recipe = Recipe(model=model, normalizers=lower, pre_tokenizers=steps)
    unmade = ids.keys() - made - set(BYTE_TOKENS)
    special = [token for token in ids if token in unmade and _BRACKETED.fullmatch(token)]
    vocabulary = _vocabulary(model, ids, merges, None if in_bytes else _unknown(files, special))
    return _completed(_of(recipe, vocabulary, special), files, answers)


def _from_list(files: Files, answers: Answers) -> Tokenizer:
    if by_class := _by_class(files, answers):
        return by_class
    ids = files.ids()
    # Continuations are BERT's own format. A bare list may be of words, atoms or anything else.
    is_bert = any(token.startswith("##") and token.strip("#") for token in ids)
    asked = {"casing": "do_lower_case" not in files.config, "split": not is_bert}
    questions = _asking(asked, TEXT_SPLITS)
    questions.require_answered(answers, files.title)
    special = [token for token in ids if usual_role(token)]
    if not (unknown := _unknown(files, special)) or unknown not in ids:
        raise damaged(files.path, "it has no token for unknown words, such as [UNK] or <unk>")
    lower, split = _is_lower(files, answers), answers.split or "bert"
    bert = BertNormalizer(
        lowercase=lower,
        strip_accents=lower if (strip := files.config.get("strip_accents")) is None else strip,
        handle_chinese_chars=files.config.get("tokenize_chinese_chars", True),
    )
    recipe = Recipe(
        model=WordPiece() if is_bert else WordLevel(),
        normalizers=(bert,) if split == "bert" else (Lowercase(),) * lower,
        pre_tokenizers=questions.steps(split),
    )
    vocabulary = _vocabulary(recipe.model, ids, (), unknown)
    return _completed(_of(recipe, vocabulary, special), files, answers)


def _by_class(files: Files, answers: Answers) -> Tokenizer | None:
    """As the class that the configs name, unless the user says how to cut."""
    name = "" if answers.split else converters.class_name(files)
    if not name:
        return None
    if not (model_class := converters.converting_class(name, files)):
        splits = TEXT_SPLITS | BYTE_SPLITS if files.kind == "merges" else TEXT_SPLITS
        reason = f"Its config leaves that to the class {name}, which cannot be converted."
        questions = Questions(("split",), ("casing", *_OPTIONAL), splits)
        questions.require_answered(answers, files.title, reason)
    # BERT's class would guess at lower case.
    casings = ("casing",) if files.kind == "list" else ()
    needed = () if "do_lower_case" in files.config else casings
    Questions(needed, ("special",) if needed else (*casings, "special")).require_answered(
        answers, files.title
    )
    casing = {"do_lower_case": answers.casing == "lower"} if answers.casing else {}
    tokenizer = converters.by_class(model_class, files, casing)
    return _with_added(tokenizer, _answered(tokenizer, answers.special), files)


def _asking(is_needed: Mapping[str, bool], splits: Mapping[str, NamedSplit]) -> Questions:
    needed = tuple(name for name, must in is_needed.items() if must)
    return Questions(
        needed, (*(name for name in is_needed if name not in needed), *_OPTIONAL), splits
    )


def _is_lower(files: Files, answers: Answers) -> bool:
    return answers.casing == "lower" if answers.casing else bool(files.config.get("do_lower_case"))


def _unknown(files: Files, special: Sequence[str]) -> str | None:
    return files.roles.get("unk") or _usual_roles(special).get("unk")


def _usual_roles(tokens: Sequence[str]) -> dict[Role, str]:
    return {role: token for token in reversed(tokens) if (role := usual_role(token))}


def _vocabulary(
    model: Model, ids: Mapping[str, int], merges: Sequence[Pair], unknown: str | None
) -> Vocabulary:
    options = vocabulary_of(model, Learned(()), unknown).json()
    return Vocabulary.parse(options | {"vocab": ids} | ({"merges": merges} if merges else {}))


def _of(recipe: Recipe, vocabulary: Vocabulary, special: Sequence[str] = ()) -> Tokenizer:
    added = tuple(_marker(vocabulary.ids[token], token) for token in special)
    pipeline = replace(steps_pipeline(recipe.normalizers, recipe.pre_tokenizers), added=added)
    return Tokenizer.of(Contents(pipeline, vocabulary, decoder=decoder_of(recipe)))


def _marker(its_id: int, text: str) -> AddedToken:
    return AddedToken(its_id, text, special=text not in PARSED_MARKERS)


def _completed(tokenizer: Tokenizer, files: Files, answers: Answers) -> Tokenizer:
    """With the added tokens, roles and template that a class would otherwise take from configs."""
    config = files.config
    numbered = read_settings(files.folder / filenames.ADDED_TOKENS)
    stated = [
        *(AddedToken(at, text, special=False) for text, at in numbered.items()),
        *(_marker(at, text) for text, at in files.tiktoken.get("special_tokens", {}).items()),
        *(
            AddedToken.parse(token | {"id": at})
            for at, token in (config.get("added_tokens_decoder") or {}).items()
        ),
    ]
    tokenizer = _with_added(tokenizer, stated, files)
    named = [*files.roles.values(), *map(text_of, config.get("additional_special_tokens") or ())]
    tokenizer = _with_added(tokenizer, _answered(tokenizer, [*named, *answers.special]), files)
    special = [token.content for token in tokenizer.pipeline.added if token.special]
    roles = {**_usual_roles(special), **tokenizer.roles, **files.roles}
    adds = [role for role in ("bos", "eos") if config.get(f"add_{role}_token") and role in roles]
    is_bert = files.kind == "list" and {"cls", "sep"} <= roles.keys()
    recipe = Recipe(
        special_tokens=tuple(SpecialToken(text=text, roles=(r,)) for r, text in roles.items()),
    ).updated(
        {"template.kind": answers.template or "_".join(adds) or ("bert" if is_bert else "none")}
    )
    if missing := missing_roles(recipe):
        raise NotATokenizer(
            f"That template needs a {missing[0]} token, and {files.title} has none.",
            f"Name one among its special tokens, such as {USUAL_NAMES[missing[0]][0]}.",
        )
    template = post_processor_of(recipe, tokenizer.ids)
    contents = tokenizer.contents._replace(post_processor=template)
    return tokenizer.with_contents(contents).with_settings(roles=roles)


def _answered(tokenizer: Tokenizer, texts: Sequence[str]) -> list[AddedToken]:
    """Each has the id after its "=", or the one that it has, or the next."""
    tokens: dict[str, AddedToken] = {}
    known = {token.content: token for token in tokenizer.pipeline.added}
    highest = tokenizer.highest_id
    for text in texts:
        given = None if text in tokenizer.ids else _WITH_ID.fullmatch(text)
        text, at = (given[1], int(given[2])) if given else (text, tokenizer.ids.get(text))
        if text not in tokens:
            token = known.get(text, AddedToken(0, text))
            tokens[text] = token._replace(id=highest + 1 if at is None else at, special=True)
            highest = max(highest, tokens[text].id)
    return list(tokens.values())


def _with_added(tokenizer: Tokenizer, tokens: Sequence[AddedToken], files: Files) -> Tokenizer:
    if not tokens:
        return tokenizer
    ids = dict(tokenizer.ids)
    owners = {at: token for token, at in ids.items()}
    for token in tokens:
        is_free = ids.setdefault(token.content, token.id) == token.id
        if not (is_free and owners.setdefault(token.id, token.content) == token.content):
            raise NotATokenizer(
                f"{token.content!r} is said to have the id {token.id}, but {files.title} gives "
                + (f"that to {owners[token.id]!r}." if is_free else f"it {ids[token.content]}."),
                "Correct the config beside it, or the special tokens that you gave.",
            )
    added = {token.content: token for token in (*tokenizer.pipeline.added, *tokens)}
    contents = tokenizer.contents
    vocabulary = contents.vocabulary
    # The library numbers added tokens itself, so only the model can hold one among or past gaps.
    if vocabulary.irregular_ids or max(owners) >= len(owners):
        if vocabulary.kind == "Unigram" or max(owners) > MAX_ID:
            raise damaged(files.path, f"its ids leave a gap below {max(owners):,}")
        vocabulary = Vocabulary.parse(vocabulary.json() | {"vocab": ids})
    pipeline = replace(contents.pipeline, added=tuple(sorted(added.values())))
    return tokenizer.with_contents(contents._replace(pipeline=pipeline, vocabulary=vocabulary))
