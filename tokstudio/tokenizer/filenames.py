"""The names of the files in a tokenizer's folder."""

from __future__ import annotations

from collections.abc import Collection

TOKENIZER = "tokenizer.json"
CONFIG = "tokenizer_config.json"
ROLES_MAP = "special_tokens_map.json"
ADDED_TOKENS = "added_tokens.json"
CHAT_TEMPLATE = "chat_template.jinja"
RECIPE = "tokstudio-recipe.toml"
#: Lists an export's attachments with their hashes. It is written only if there are any.
MANIFEST = "tokstudio-files.json"
README = "README.md"
#: Where the card goes when README.md is someone else's.
SPARE_CARD = "TOKENIZER.md"
MODEL_CONFIG = "config.json"
#: What an adapted tokenizer's export holds besides.
ID_MAP = "id_map.json"
COMPARISON = "before_after.json"
SNIPPET = "resize_embeddings.py"
#: A folder of further chat templates, which transformers would load beside ours.
NAMED_TEMPLATES = "additional_chat_templates"

#: The files that decide what AutoTokenizer makes of an export.
LOADED_FILES = (TOKENIZER, CONFIG, ROLES_MAP, CHAT_TEMPLATE)
#: Vocabularies under names that a user's own files may have too.
PLAIN_VOCABULARY_FILES = ("vocab.json", "vocab.txt", "merges.txt")
#: Vocabularies that some loaders and converters prefer to tokenizer.json.
MODEL_FILES = (
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "tiktoken.model",
    "tekken.json",
)
VOCABULARY_FILES = PLAIN_VOCABULARY_FILES + MODEL_FILES
RANKS = "ranks.tiktoken"
TIKTOKEN_SETTINGS = "tiktoken.json"
#: What is opened where there is no tokenizer.json: the first that is there.
OPENED_VOCABULARIES = (
    *(name for name in MODEL_FILES if name.endswith(".model")),
    "sentencepiece.model",
    "spm.model",
    RANKS,
    *PLAIN_VOCABULARY_FILES,
)


def tokenizer_files(names: Collection[str]) -> list[str]:
    """Which of a folder's entries make up the tokenizer that it holds, ours or not."""
    known = [*LOADED_FILES, ADDED_TOKENS, NAMED_TEMPLATES, *MODEL_FILES, RECIPE, MANIFEST]
    # We never write a vocab.txt beside an export, so there it is the user's: perhaps the corpus.
    if RECIPE not in names and (CONFIG in names or TOKENIZER in names or MODEL_CONFIG in names):
        known += PLAIN_VOCABULARY_FILES
    return [name for name in known if name in names]
