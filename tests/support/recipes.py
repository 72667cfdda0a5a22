"""Quick ways to a recipe, a trained result and its reloaded export."""

import base64

import tokstudio
from tokstudio import Recipe, Source
from tokstudio.recipe.assembly.assemble import assemble, reserved_tokens
from tokstudio.tokenizer.vocabulary import Learned

#: A SentencePiece character map that changes nothing.
EMPTY_CHARSMAP = base64.b64encode((1024).to_bytes(4, "little") + bytes(1024)).decode()
#: Options that give the `unigram` preset the steps of T5, which no other runtime repeats exactly.
AS_T5 = {
    "normalizers": [{"type": "NFKC"}],
    "pre_tokenizers": [{"type": "Metaspace", "prepend_scheme": "always"}],
}


def recipe_on(text, preset="bytelevel", **options):
    """`options` are option names or dotted paths."""
    paths = {name: options.pop(name) for name in list(options) if "." in name}
    source = Source(kind="text", location=text)
    return Recipe.from_preset(preset, [source], **options).updated(paths)


def trained_on(text, preset="bytelevel", **options):
    return tokstudio.train(recipe_on(text, preset, **options), cache=False)


def with_merges(merges, more_tokens=()):
    """BPE on characters, with exactly these merges."""
    recipe = recipe_on("", "sentencepiece")
    made = list(map("".join, merges))
    learned = dict.fromkeys([*"▁ab", *"".join(made), *made, *more_tokens])
    return assemble(recipe, Learned([*reserved_tokens(recipe), *learned], merges))


def reloaded(result, folder):
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(result.save_pretrained(folder / "export"))


def round_trip(tokenizer, text):
    ids = tokenizer.encode(text, add_special_tokens=False).ids
    return tokenizer.decode(ids, skip_special_tokens=False)
