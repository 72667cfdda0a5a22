"""A tokenizer as a tokenizer.model, which is written only if SentencePiece gives the same ids."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from tokstudio.publish.changes import ExportError
from tokstudio.publish.obstacles import (
    KEEP_THE_JSON,
    Obstacle,
    added_token_obstacles,
    require_same_ids,
)
from tokstudio.publish.scored import (
    MARKER,
    TokenType,
    has_leading_marker,
    scored_obstacles,
    scores,
    typed_tokens,
)
from tokstudio.tokenizer.tokenizer import Tokenizer

_PROGRAM = "SentencePiece"


def sentencepiece_obstacle(tokenizer: Tokenizer) -> Obstacle | None:
    """The first reason why it would give other ids. The tokenizer need not be trained yet."""
    return next(_obstacles(tokenizer), None)


def _obstacles(tokenizer: Tokenizer) -> Iterator[Obstacle]:
    model = tokenizer.vocabulary
    if model.kind not in ("BPE", "Unigram") or tokenizer.pipeline.byte_level:
        yield Obstacle(
            "SentencePiece runs only BPE or Unigram on characters.",
            "Start from the sentencepiece or unigram preset.",
        )
    yield from scored_obstacles(tokenizer, _PROGRAM)
    if tokenizer.unknown_id is None:
        yield Obstacle(
            "SentencePiece needs an unknown token, even if it never gives it.",
            "Add <unk> with the role unk.",
        )
    if model.is_bpe and not (model.byte_fallback or model.fuses_unknown):
        yield Obstacle(
            "SentencePiece gives one unknown token for a whole run of unseen characters.",
            "Turn byte fallback on.",
        )
    yield from added_token_obstacles(tokenizer, _PROGRAM)
    plain = [token.content for token in tokenizer.pipeline.added if not token.special]
    if plain and has_leading_marker(tokenizer):
        yield Obstacle(
            f"SentencePiece would put no {MARKER} after the added token {plain[0]!r}.",
            "Remove the normalizer Prepend, or make that token special.",
        )


def sentencepiece_files(tokenizer: Tokenizer, texts: Sequence[str]) -> dict[str, bytes]:
    from sentencepiece import SentencePieceProcessor

    data: bytes = _model(tokenizer).SerializeToString()
    try:
        theirs = SentencePieceProcessor(model_proto=data)
    except (RuntimeError, ValueError) as error:
        raise ExportError(f"SentencePiece would not load it: {error}.", KEEP_THE_JSON) from error
    # It never finds a special token in a text, so it is given the stretches between them.
    texts = [*texts, *tokenizer.texts]
    for token in tokenizer.pipeline.added:
        if token.special:
            texts = [stretch for text in texts for stretch in text.split(token.content)]
    require_same_ids(tokenizer, _PROGRAM, theirs.Encode, texts)
    return {"tokenizer.model": data}


def _model(tokenizer: Tokenizer) -> Any:
    from sentencepiece import sentencepiece_model_pb2

    model = sentencepiece_model_pb2.ModelProto()
    tokens = typed_tokens(tokenizer)
    for (token, kind), score in zip(tokens, _scores(tokenizer), strict=True):
        model.pieces.add(piece=token, type=kind, score=score if kind == TokenType.NORMAL else 0)
    trainer, normalizer = model.trainer_spec, model.normalizer_spec
    trainer.model_type = trainer.BPE if tokenizer.vocabulary.is_bpe else trainer.UNIGRAM
    trainer.vocab_size = len(tokens)
    trainer.byte_fallback = tokenizer.vocabulary.byte_fallback
    roles = {**tokenizer.roles, "unk": tokenizer.vocabulary.unknown}
    for role in ("unk", "bos", "eos", "pad"):
        token = roles.get(role) or ""
        setattr(trainer, f"{role}_id", tokenizer.ids.get(token, -1))
        if token:
            setattr(trainer, f"{role}_piece", token)
    normalizer.name = "identity"
    normalizer.add_dummy_prefix = has_leading_marker(tokenizer)
    normalizer.remove_extra_whitespaces = False
    return model


def _scores(tokenizer: Tokenizer) -> list[float]:
    """Unigram's are doubled, which changes no cut, where that makes their sums exact.

    SentencePiece lets a sum reach 100,000 in 32 bits, which then hold 128ths but not the 256ths
    that training gives. Rounding would settle ties otherwise from about the 7,000th token on.
    """
    given = scores(tokenizer, _PROGRAM)
    in_256ths = all((score * 256).is_integer() for score in tokenizer.vocabulary.scores)
    return (
        [2 * score for score in given] if in_256ths and not tokenizer.vocabulary.is_bpe else given
    )
