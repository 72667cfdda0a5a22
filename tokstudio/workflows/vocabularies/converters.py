"""transformers' converters, and the proof that their result cuts as the original library does."""

from __future__ import annotations

import json
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from tokenizers.models import BPE

from tokstudio.analysis.probes import PROBES
from tokstudio.display import printable
from tokstudio.publish.verify import transformers
from tokstudio.tokenizer import filenames
from tokstudio.tokenizer.backend import Json, sequence
from tokstudio.tokenizer.pipeline import AddedToken, Pipeline
from tokstudio.tokenizer.reading import (
    GENERIC_CLASSES,
    NotATokenizer,
    damaged,
    read_data,
    read_settings,
)
from tokstudio.tokenizer.roles import ROLES, Role
from tokstudio.tokenizer.spelling import BYTE_TOKENS
from tokstudio.tokenizer.tokenizer import Contents, Tokenizer
from tokstudio.tokenizer.vocabulary import Vocabulary
from tokstudio.workflows.vocabularies.files import Files

_UNIGRAM, _BPE = 1, 2
_UNKNOWN, _CONTROL = 2, 3
#: What a model's class does to a text before it hands it to SentencePiece.
_CLASS_STEPS = ("Lowercase", "NFKD", "StripAccents")
_TRIED_TEXTS, _TOKENS_A_TEXT = 300, 8


def class_name(files: Files) -> str:
    """The tokenizer class that the configs name, themselves or by the model's type."""
    model = read_settings(files.folder / filenames.MODEL_CONFIG)
    name = files.config.get("tokenizer_class") or model.get("tokenizer_class")
    if not name and model.get("model_type"):
        name = _auto().TOKENIZER_MAPPING_NAMES.get(model["model_type"])
    return "" if not name or name in GENERIC_CLASSES else str(name)


def converting_class(name: str, files: Files) -> Any:
    """transformers' own class of that name, if it makes a tokenizer.json of such files."""
    known = {each for each in _auto().TOKENIZER_MAPPING_NAMES.values() if each}
    if (name := name.removesuffix("Fast")) not in known or name in GENERIC_CLASSES:
        return None
    found = _auto().tokenizer_class_from_name(name)
    if not (isinstance(found, type) and issubclass(found, transformers().TokenizersBackend)):
        return None
    names = getattr(found, "vocab_files_names", {})
    suffix = {"sentencepiece": ".model", "merges": ".json", "list": ".txt"}.get(files.kind)
    fits = Path(names.get("vocab_file", "")).suffix == suffix
    return found if fits and ("merges_file" in names) == (files.kind == "merges") else None


def by_class(model_class: Any, files: Files, settings: Json) -> Tokenizer:
    """The class sees clean copies of the data alone, so no config can lead it to code or a file."""
    names = model_class.vocab_files_names
    config = {
        key: value
        for key, value in (files.config | settings).items()
        if not key.endswith(("_file", "_files")) and key not in ("auto_map", "vocab", "merges")
    }
    copies = {
        filenames.CONFIG: json.dumps(config),
        filenames.ADDED_TOKENS: json.dumps(read_settings(files.folder / filenames.ADDED_TOKENS)),
    }
    if files.kind == "merges":
        copies[names["vocab_file"]] = json.dumps(files.ids())
        copies[names["merges_file"]] = "\n".join(["#version: 0.2", *map(" ".join, files.merges())])
    elif files.kind == "list":
        copies[names["vocab_file"]] = "\n".join(files.tokens())
    with tempfile.TemporaryDirectory() as folder:
        for name, text in copies.items():
            Path(folder, name).write_bytes(text.encode())
        if files.kind == "sentencepiece":
            Path(folder, names["vocab_file"]).write_bytes(read_data(files.path))
        try:
            loaded = model_class.from_pretrained(folder, local_files_only=True)
        except Exception as error:  # Its classes raise all kinds at a config that does not fit.
            raise damaged(files.path, f"{model_class.__name__} says: {error}") from error
    roles = {role: str(token) for role in ROLES if (token := getattr(loaded, f"{role}_token"))}
    return Tokenizer(loaded.backend_tokenizer.to_str(), roles)


class SentencePiece:
    """A model of that library."""

    def __init__(self, files: Files) -> None:
        from sentencepiece import SentencePieceProcessor

        self._files, data = files, read_data(files.path)
        try:
            self._processor = SentencePieceProcessor()
            self._processor.LoadFromSerializedProto(data)
        except (RuntimeError, ValueError, OSError) as error:
            reason = "it is neither a SentencePiece model nor tiktoken's ranks"
            raise damaged(files.path, reason) from error
        self._proto = _converters().import_protobuf().ModelProto.FromString(data)
        if self._proto.trainer_spec.model_type not in (_UNIGRAM, _BPE):
            raise NotATokenizer(
                f"{files.path} is a SentencePiece model of words or of characters.",
                "Only its Unigram and BPE models can be converted.",
            )

    def tokenizer(self) -> Tokenizer:
        """As the library's `encode`, it adds nothing around a text."""
        pieces, processor = self._proto.pieces, self._processor
        vocab: object = [(each.piece, each.score) for each in pieces]
        if self._proto.trainer_spec.model_type == _BPE:
            vocab = {each.piece: at for at, each in enumerate(pieces)}
        backend = _converters().SpmConverter.build_tokenizer_from_spm_proto(self._proto, vocab)
        contents = Tokenizer(backend.to_str()).contents
        steps = contents.pipeline.pre_tokenizers
        if not any("▁" in each.piece[1:] for each in pieces):
            # No token spans words, so cutting there changes no id, and words can be counted.
            steps = [step | {"split": True} if "split" in step else step for step in steps]
        added = [
            AddedToken(at, each.piece)
            for at, each in enumerate(pieces)
            if each.type in (_UNKNOWN, _CONTROL)
        ]
        ids: dict[Role, int] = {
            "unk": processor.unk_id(),
            "bos": processor.bos_id(),
            "eos": processor.eos_id(),
            "pad": processor.pad_id(),
        }
        # Of a letter with two marks, tokenizers' character map drops one, unless it is composed.
        composing = [{"type": "NFC"}] if "\u1ebf" in processor.normalize("e\u0302\u0301") else []
        pipeline = Pipeline.of(composing + contents.pipeline.normalizers, steps, added)
        roles = {role: pieces[at].piece for role, at in ids.items() if at >= 0}
        return Tokenizer.of(contents._replace(pipeline=pipeline), roles=roles)

    def within(self, of_class: Tokenizer) -> Tokenizer:
        """With a class's ids, added tokens and template. Its copy of the steps is less exact."""
        own, theirs = self.tokenizer().contents, of_class.contents
        if own.vocabulary.kind != theirs.vocabulary.kind:
            raise damaged(self._files.path, f"its config's class is for {theirs.vocabulary.kind}")
        normalizers = _class_steps(of_class) + own.pipeline.normalizers
        pipeline = replace(
            own.pipeline,
            normalizer=sequence(normalizers, "normalizers"),
            added=theirs.pipeline.added,
        )
        flags = {key: value for key, value in own.vocabulary.options.items() if "unk_" not in key}
        vocabulary = replace(
            theirs.vocabulary,
            options=theirs.vocabulary.options | flags,
            merges=own.vocabulary.merges,
        )
        return of_class.with_contents(
            Contents(pipeline, vocabulary, theirs.post_processor, own.decoder)
        )

    def verify(self, tokenizer: Tokenizer) -> None:
        """By their pieces, since a class such as XLM-R's gives them other ids."""
        processor, before = self._processor, Pipeline.of(_class_steps(tokenizer))

        def original(text: str) -> list[int | None]:
            ids = processor.encode(before.normalize(text))
            unknown = tokenizer.unknown_id
            pieces = zip(map(processor.is_unknown, ids), processor.id_to_piece(ids), strict=True)
            return [unknown if lost else tokenizer.ids.get(piece) for lost, piece in pieces]

        _verify(tokenizer, "SentencePiece", original, self._files)


def _class_steps(tokenizer: Tokenizer) -> list[Json]:
    return [
        step
        for step in tokenizer.pipeline.normalizers
        if step["type"] in _CLASS_STEPS or step.get("content") == '"'
    ]


def ranks_vocabulary(ranks: Mapping[bytes, int]) -> Vocabulary:
    converter = _converters().TikTokenConverter()
    converter.load_tiktoken_bpe = lambda _: ranks
    ids, merges = converter.extract_vocab_merges_from_model("")
    # tiktoken looks a whole piece up first. Under most splits llama.cpp cannot, so that is asked
    # for only where it changes an id.
    merged = BPE(ids, merges).tokenize
    whole = any([part.value for part in merged(token)] != [token] for token in ids)
    return Vocabulary.parse({"type": "BPE", "vocab": ids, "merges": merges, "ignore_merges": whole})


def verify_ranks(tokenizer: Tokenizer, ranks: dict[bytes, int], pattern: str, files: Files) -> None:
    import tiktoken

    try:
        theirs = tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    except ValueError as error:
        cause = f"tiktoken cannot run the split pattern: {error}."
        raise NotATokenizer(cause, "Give the pattern that these ranks are used with.") from error
    _verify(tokenizer, "tiktoken", theirs.encode_ordinary, files)


def _verify(
    tokenizer: Tokenizer,
    library: str,
    original: Callable[[str], Sequence[int | None]],
    files: Files,
) -> None:
    draw, added = random.Random(0), tokenizer.spelling.added
    if tokenizer.vocabulary.kind == "Unigram" and tokenizer.vocabulary.byte_fallback:
        added |= set(BYTE_TOKENS)  # There, tokenizers finds the text "<0x41>" as it does these.
    tokens = [token for token in tokenizer.vocabulary.tokens if token not in added]
    drawn = (draw.choices(tokens, k=_TOKENS_A_TEXT) for _ in range(_TRIED_TEXTS))
    texts = [*PROBES, *("".join(map(tokenizer.spelling.text_of, each)) for each in drawn)]
    # The original libraries look for no special token in a text.
    texts = [text for text in texts if not any(token in text for token in added)]
    encodings = tokenizer.backend.encode_batch_fast(texts, add_special_tokens=False)
    for text, encoding in zip(texts, encodings, strict=True):
        ours, theirs = encoding.ids, original(text)
        # Between cuts of equal score, as of "....", rounding decides, in each library its own way.
        is_tie = tokenizer.vocabulary.kind == "Unigram" and Counter(ours) == Counter(theirs)
        if ours != theirs and not is_tie:
            pairs = enumerate(zip(ours, theirs, strict=False))
            at = next((at for at, (a, b) in pairs if a != b), min(len(ours), len(theirs)))
            raise NotATokenizer(
                printable(
                    f"{files.title} cannot be converted exactly. For {text[:60]!r}, from token "
                    f"{at + 1} on, {library} gives {theirs[at : at + 6]} and the conversion "
                    f"{ours[at : at + 6]}."
                ),
                "Use a tokenizer.json from its makers, if they offer one.",
            )


def _auto() -> Any:
    return transformers().models.auto.tokenization_auto


def _converters() -> Any:
    transformers()
    return import_module("transformers.convert_slow_tokenizer")
