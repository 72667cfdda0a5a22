"""A tokenizer as llama.cpp reads it: a GGUF file with no weights.

llama.cpp is not at hand to try the file in, so whatever it would cut differently is known here.
tests/runtimes/test_gguf.py holds these rules against the real program.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tokstudio.files import resource
from tokstudio.publish.changes import ExportError
from tokstudio.publish.obstacles import Obstacle, added_token_obstacles, bpe_obstacles
from tokstudio.publish.scored import (
    MARKER,
    has_leading_marker,
    scored_obstacles,
    scores,
    typed_tokens,
)
from tokstudio.recipe.splits import named_split
from tokstudio.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    from gguf import GGUFWriter

SCRIPT = "convert_model.py"
_PROGRAM = "llama.cpp"
#: Whatever type the file gives a token of such a name, llama.cpp takes it for a special one.
_SPECIAL_BY_NAME = """
    </s> <eos> <EOT> _<EOT> [EOT] [EOS] <PAD> [PAD] <PRE> <SUF> <MID> ▁<PRE> ▁<SUF> ▁<MID> <REPO>
    <reponame> <end_of_turn> <|end|> <|endoftext|> <|end_of_text|> <|im_end|> <|eot_id|> <|eom_id|>
    <fim_prefix> <fim_suffix> <fim_middle> <|fim_prefix|> <|fim_suffix|> <|fim_middle|>
    <|start|> <|channel|> <|message|> <|constrain|> <|return|> <|call|>
"""


def next_step(written: Sequence[Path]) -> str:
    """How to run the script, if it is among these files."""
    script = next((path for path in written if path.name == SCRIPT), None)
    if script is None:
        return ""
    command = f'python "{script}"' if " " in str(script) else f"python {script}"
    return (
        f"To convert a model, run {command} LLAMA_CPP MODEL, "
        "with the folders of llama.cpp's sources and of the model."
    )


def gguf_obstacle(tokenizer: Tokenizer) -> Obstacle | None:
    """The first reason why llama.cpp would give other ids. It need not be trained yet."""
    return next(_obstacles(tokenizer), None)


def _obstacles(tokenizer: Tokenizer) -> Iterator[Obstacle]:
    model, in_bytes = tokenizer.vocabulary, tokenizer.pipeline.byte_level
    if model.is_bpe and in_bytes:
        yield from _byte_level_obstacles(tokenizer)
    elif model.kind in ("BPE", "Unigram") and not in_bytes:
        yield from scored_obstacles(tokenizer, _PROGRAM)
        if model.byte_fallback != model.is_bpe:
            yield Obstacle(
                f"llama.cpp runs {model.kind} on characters only "
                f"{'with' if model.is_bpe else 'without'} byte fallback.",
                f"Turn it {'on' if model.is_bpe else 'off'}.",
            )
    else:
        yield Obstacle(
            "llama.cpp has its own rules for WordPiece, which differ in many scripts."
            if model.kind == "WordPiece"
            else f"llama.cpp has no {'byte-level ' * in_bytes}{model.kind} model.",
            "Start from the bytelevel, sentencepiece or unigram preset.",
        )
    yield from added_token_obstacles(tokenizer, _PROGRAM)
    yield from _special_token_obstacles(tokenizer)


def _byte_level_obstacles(tokenizer: Tokenizer) -> Iterator[Obstacle]:
    model = tokenizer.vocabulary
    for step in tokenizer.pipeline.normalizers:
        yield Obstacle(f"llama.cpp would not apply {step['type']}.", "Remove that normalizer.")
    yield from bpe_obstacles(tokenizer, _PROGRAM)
    split = named_split(tokenizer.pipeline)
    if not (split and split.llama_cpp):
        yield Obstacle(
            "llama.cpp knows splits only by name, and has none that cuts as this one does.",
            "Choose the Qwen, Llama 3 or GPT-2 split.",
        )
    elif not _split_name(tokenizer):
        yield Obstacle("llama.cpp always merges under this split.", "Turn ignore_merges off.")
    if model.merges and (model.unknown or model.byte_fallback) and not tokenizer.spells_everything:
        yield Obstacle("llama.cpp would drop a byte that has no token.", "Add the missing bytes.")


def _split_name(tokenizer: Tokenizer) -> str:
    """The name also decides whether a piece that is a token is taken as it is."""
    split = named_split(tokenizer.pipeline)
    assert split is not None
    return split.llama_cpp_whole_first if tokenizer.vocabulary.whole_first else split.llama_cpp


def _special_token_obstacles(tokenizer: Tokenizer) -> Iterator[Obstacle]:
    added = tokenizer.spelling.added
    if missing := [token for token in tokenizer.roles.values() if token not in tokenizer.ids]:
        yield Obstacle(
            f"{missing[0]!r} has a role, but no id that llama.cpp could be told.",
            "Add that token, or take it out of tokenizer_config.json.",
        )
    elif "eos" not in tokenizer.roles:
        yield Obstacle(
            "Without an end token, llama.cpp would stop generating at an ordinary one.",
            "Give a special token the role eos.",
        )
    elif _frame(tokenizer) is None:
        yield Obstacle(
            "llama.cpp can add only BOS before a text and EOS after it.",
            "Choose a template that adds no more.",
        )
    for name in _SPECIAL_BY_NAME.split():
        if name in tokenizer.ids and name not in added:
            yield Obstacle(
                f"llama.cpp would take the learned token {name!r} for a special one.",
                "Add it as a special token.",
            )
    # Of two that overlap, llama.cpp takes the longer and the library takes the first.
    starts = {
        token[:end]: token for token in sorted(sorted(added), key=len) for end in range(len(token))
    }
    for token in sorted(added):
        for other in (starts.get(token[at:], "") for at in range(1, len(token))):
            if len(other) >= len(token) and not other.startswith(token):
                yield Obstacle(
                    f"Where {token!r} runs into {other!r}, llama.cpp could take the second.",
                    "Rename one of these added tokens.",
                )


def _frame(tokenizer: Tokenizer) -> tuple[bool, bool] | None:
    """Whether the template adds BOS, and EOS; None if it does anything else."""
    slots = tokenizer.post_processor.slots(pair=False)
    row = [slot.token if slot.text is None else "text" for slot in slots]
    bos, eos = _bos_and_eos(tokenizer)
    frames = ((first, last) for first in (False, True) for last in (False, True))
    return next((f for f in frames if row == [bos] * f[0] + ["text"] + [eos] * f[1]), None)


def _bos_and_eos(tokenizer: Tokenizer) -> tuple[int, int]:
    """Where the file names no BOS, llama.cpp takes an ordinary token for it, so one stands in."""
    eos = tokenizer.roles["eos"]
    bos = tokenizer.roles.get("bos") or tokenizer.document_end or eos
    return tokenizer.ids[bos], tokenizer.ids[eos]


def gguf_files(tokenizer: Tokenizer, _: Sequence[str]) -> dict[str, bytes]:
    """The vocabulary, and the script that gives it to llama.cpp's converter."""
    from gguf import GGUFWriter

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tokenizer.gguf")
        # llama.cpp loads nothing without an architecture. The script copies only the tokenizer.
        writer = GGUFWriter(path, "llama")
        _add_model(writer, tokenizer)
        _add_tokens(writer, tokenizer)
        try:
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.write_tensors_to_file()
        finally:
            writer.close()
        return {path.name: path.read_bytes(), SCRIPT: resource(f"templates/{SCRIPT}").read_bytes()}


def _add_model(writer: GGUFWriter, tokenizer: Tokenizer) -> None:
    model = tokenizer.vocabulary
    if tokenizer.pipeline.byte_level:
        if not model.merges:
            raise ExportError("llama.cpp loads no BPE without merges.", "Train a larger one.")
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre(_split_name(tokenizer))
        # Of a merge that is listed twice, the library obeys the last and llama.cpp the first.
        merges = sorted(model.ranks, key=model.ranks.__getitem__)
        writer.add_token_merges([" ".join(pair) for pair in merges])
        return
    writer.add_tokenizer_model("llama" if model.is_bpe else "t5")
    writer.add_tokenizer_pre("default")
    writer.add_token_scores(scores(tokenizer, _PROGRAM))
    writer.add_add_space_prefix(has_leading_marker(tokenizer))
    if not model.is_bpe:
        writer.add_remove_extra_whitespaces(False)
        writer.add_precompiled_charsmap(_marking_map())


def _marking_map() -> bytes:
    """Marks spaces early. Otherwise a text of nothing but spaces would get no leading marker."""
    from sentencepiece import SentencePieceNormalizer, SetMinLogLevel, sentencepiece_model_pb2

    SetMinLogLevel(1)  # Warnings only: it reports each map that it builds.
    spec = SentencePieceNormalizer(norm_map=[(" ", MARKER)]).serialized_normalizer_spec()
    return bytes(sentencepiece_model_pb2.NormalizerSpec.FromString(spec).precompiled_charsmap)


def _add_tokens(writer: GGUFWriter, tokenizer: Tokenizer) -> None:
    tokens, types = zip(*typed_tokens(tokenizer), strict=True)
    writer.add_token_list(tokens)
    writer.add_token_types(list(map(int, types)))
    bos, eos = _bos_and_eos(tokenizer)
    writer.add_bos_token_id(bos)
    writer.add_eos_token_id(eos)
    named = {**tokenizer.roles, "unk": tokenizer.vocabulary.unknown or tokenizer.roles.get("unk")}
    for role in ("unk", "pad", "sep", "mask"):
        if token := named.get(role):
            getattr(writer, f"add_{role}_token_id")(tokenizer.ids[token])
    adds_bos, adds_eos = _frame(tokenizer) or (False, False)
    writer.add_add_bos_token(adds_bos)
    writer.add_add_eos_token(adds_eos)
    if tokenizer.chat_template:
        writer.add_chat_template(tokenizer.chat_template)
