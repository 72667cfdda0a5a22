"""The library's own trainers: what our engine is compared with."""

import json

from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from tokstudio.recipe.assembly.assemble import pipeline_of, reserved_tokens
from tokstudio.recipe.assembly.derived import effective_model, is_byte_level
from tokstudio.tokenizer.backend import NO_MODEL
from tokstudio.tokenizer.vocabulary import Learned


def library_trainer(recipe):
    """An untrained tokenizer with the recipe's pipeline, and the trainer for it."""
    options = effective_model(recipe)
    shared = {
        "vocab_size": options.vocab_size,
        "special_tokens": reserved_tokens(recipe),
        "show_progress": False,
    }
    if options.type != "Unigram":
        shared["min_frequency"] = options.min_frequency
    if options.type != "WordLevel" and is_byte_level(recipe):
        shared["initial_alphabet"] = pre_tokenizers.ByteLevel.alphabet()
    for name in ("limit_alphabet", "continuing_subword_prefix", "end_of_word_suffix"):
        if value := getattr(options, name, None):
            shared[name] = value
    trainer = {
        "BPE": trainers.BpeTrainer,
        "WordPiece": trainers.WordPieceTrainer,
        "WordLevel": trainers.WordLevelTrainer,
        "Unigram": trainers.UnigramTrainer,
    }[options.type](**shared)
    tokenizer = Tokenizer.from_str(
        json.dumps(pipeline_of(recipe).json() | {"added_tokens": [], "model": NO_MODEL})
    )
    tokenizer.model = getattr(models, options.type)()
    return tokenizer, trainer


def library_vocabulary(recipe, texts):
    """What the library learns from `texts`, which must hold no special token."""
    tokenizer, trainer = library_trainer(recipe)
    tokenizer.train_from_iterator(texts, trainer)
    learned = json.loads(tokenizer.to_str())["model"]
    if learned["type"] == "Unigram":
        tokens, scores = zip(*learned["vocab"], strict=True)
        return Learned(list(tokens), scores=list(scores))
    tokens = sorted(learned["vocab"], key=learned["vocab"].get)
    return Learned(tokens, [tuple(merge) for merge in learned.get("merges", [])])


def unknown_characters(backend, text):
    """How many characters of the text the library puts under its unknown token."""
    encoding = backend.encode(text, add_special_tokens=False)
    unknown = {backend.token_to_id(name) for name in ("[UNK]", "<unk>")}
    spans = zip(encoding.ids, encoding.offsets, strict=True)
    return len({at for token_id, span in spans if token_id in unknown for at in range(*span)})
