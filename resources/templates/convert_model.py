"""Convert a model to GGUF with the tokenizer.gguf that lies beside this script.

    python convert_model.py LLAMA_CPP MODEL [--outfile model.gguf] [other options of the converter]

LLAMA_CPP is a copy of llama.cpp's sources, and this Python needs what their converter needs. That
converter refuses a vocabulary that it has not seen before, or guesses its settings. Here it runs
unedited, and only the step that describes the tokenizer is replaced.
"""

import json
import runpy
import sys
from pathlib import Path

VOCABULARY = Path(__file__).with_name("tokenizer.gguf")
UNUSED = 5


def supply_vocabulary(model):
    import gguf  # The converter has chosen which copy.

    fields = gguf.GGUFReader(VOCABULARY).fields
    values = {
        key: field.contents() for key, field in fields.items() if key.startswith("tokenizer.")
    }
    tokens = values["tokenizer.ggml.tokens"]
    require_same_tokens(model.dir_model / "tokenizer.json", tokens)
    rows = model.hparams.get("vocab_size", len(tokens))
    if rows < len(tokens):
        sys.exit(f"The model has {rows} embeddings for {len(tokens)} tokens. Resize them first.")
    # Embeddings are often padded to a round number, and llama.cpp wants a token for each.
    for index in range(len(tokens), rows):
        tokens.append(f"[PAD{index}]")
        values["tokenizer.ggml.token_type"].append(UNUSED)
        values.get("tokenizer.ggml.scores", []).append(-1e9)
    for key, value in values.items():
        model.gguf_writer.add_key_value(key, value, *fields[key].types)


def require_same_tokens(path, tokens):
    if not path.exists():
        return
    theirs = json.loads(path.read_bytes())
    vocab = theirs["model"]["vocab"]
    ids = vocab if isinstance(vocab, dict) else {entry[0]: at for at, entry in enumerate(vocab)}
    ids |= {token["content"]: token["id"] for token in theirs.get("added_tokens", [])}
    if {at: token for token, at in ids.items()} != {
        at: token for at, token in enumerate(tokens) if token in ids or token != f"[PAD{at}]"
    }:
        sys.exit(
            f"{path} has other tokens than {VOCABULARY}. "
            f"Make that again, with: tokstudio convert {path.parent} --to gguf"
        )


def main():
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    program = Path(sys.argv[1], "convert_hf_to_gguf.py").resolve()
    if not program.is_file():
        sys.exit(f"There is no {program}. Give the folder of llama.cpp's sources first.")
    sys.argv[:2] = [str(program)]
    sys.path.insert(0, str(program.parent))
    converter = runpy.run_path(str(program))
    start = converter["ModelBase"].__init__

    # Each architecture has a set_vocab of its own, so it is replaced on the object.
    def start_with_vocabulary(model, *args, **options):
        start(model, *args, **options)
        model.set_vocab = lambda: supply_vocabulary(model)

    converter["ModelBase"].__init__ = start_with_vocabulary
    converter["main"]()


if __name__ == "__main__":
    main()
