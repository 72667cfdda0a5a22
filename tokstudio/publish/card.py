"""The model card. It holds no date, timing, path or corpus text, so it is the same every time."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from tokstudio.analysis.record import Record
from tokstudio.display import byte_size, counted, printable
from tokstudio.publish.runtimes.table import summary, verdicts
from tokstudio.recipe.card import Card
from tokstudio.recipe.recipe import Recipe
from tokstudio.tokenizer import filenames
from tokstudio.tokenizer.backend import Json, flatten
from tokstudio.tokenizer.seals import is_sealed, sealed, unsealed
from tokstudio.tokenizer.tokenizer import Tokenizer

_THIS_FOLDER = "path/to/this/folder"
_MOST_ROWS = 40
_LONGEST_VALUE = 300
_ORIGINS = {"extend": "Extended from", "shrink": "Shrunk from", "retrain": "With the pipeline of"}


def model_card(tokenizer: Tokenizer, record: Record, recipe: Recipe) -> bytes:
    """`recipe` is the public one, which names no paths."""
    size = counted(tokenizer.size, "token")
    sections = {
        f"# {tokenizer.vocabulary.kind} tokenizer with {size}": _introduction(recipe),
        "## Usage": _usage(tokenizer),
        "## Pipeline": _pipeline(tokenizer),
        "## Special tokens": _special_tokens(tokenizer),
        "## Training": _training(record, recipe),
        "## Runs in": _runs_in(tokenizer),
    }
    body = "".join(f"{title}\n\n" + "\n".join(lines) + "\n\n" for title, lines in sections.items())
    return sealed((_metadata(recipe) + body).encode())


def card_for_hub(card: bytes, repo: str) -> bytes:
    """Our card with the repository's name in its snippet. An edited card stays as it is."""
    if not is_sealed(card):
        return card
    return sealed(unsealed(card).replace(_THIS_FOLDER.encode(), repo.encode(), 1))


def stated_facts(card: bytes) -> Card:
    """The licence and the languages at the top of any card. The Hub judges one that is not YAML."""
    import yaml

    top = re.match(r"\s*---\s*\n(.*?)\n---", card.decode("utf-8-sig", "replace"), re.DOTALL)
    try:
        # This loader keeps every value as text, so Norwegian's "no" is not false.
        values = yaml.load(top[1], yaml.BaseLoader) if top else None
    except (yaml.YAMLError, RecursionError):
        values = None

    def texts(key: str) -> tuple[str, ...]:
        value = values.get(key) if isinstance(values, dict) else None
        items = value if isinstance(value, list) else [value]
        return tuple(item for item in items if isinstance(item, str) and item not in ("", "null"))

    return Card(license=next(iter(texts("license")), ""), languages=texts("language"))


def _metadata(recipe: Recipe) -> str:
    ours = {"library_name": "transformers", "tags": ["tokenizer", "tokstudio"]}
    values = {**ours, **recipe.card.metadata()}
    # JSON is YAML, and quotes the code of Norwegian, "no", which would otherwise mean false.
    lines = [f"{key}: {json.dumps(value)}\n" for key, value in values.items() if value]
    return f"---\n{''.join(lines)}---\n\n"


def _introduction(recipe: Recipe) -> Iterator[str]:
    yield "A tokenizer without model weights. It was built with tokstudio, and loads without it."
    facts = {
        "Languages": ", ".join(map(_code, recipe.card.languages)),
        "Licence": _code(recipe.card.license) if recipe.card.license else "not stated",
    }
    if recipe.base:
        facts[_ORIGINS[recipe.base.action]] = _code(recipe.base.tokenizer)
    yield ""
    yield from (f"- {name}: {value}" for name, value in facts.items() if value)


def _usage(tokenizer: Tokenizer) -> Iterator[str]:
    yield f"```python\n{load_snippet(_THIS_FOLDER)}\n```\n"
    yield WHY_AUTO_TOKENIZER
    if tokenizer.chat_template:
        yield (
            "\nEncode a conversation with `tokenizer.apply_chat_template(messages)`. If you render "
            "it to text first, encode that text with `add_special_tokens=False`, or it may get a "
            "second start token."
        )


def _pipeline(tokenizer: Tokenizer) -> Iterator[str]:
    def listed(steps: list[Json]) -> str:
        return ", then ".join(map(_step, steps)) or "none"

    yield f"- Normalizer: {listed(tokenizer.pipeline.normalizers)}"
    yield f"- Pre-tokenizer: {listed(tokenizer.pipeline.pre_tokenizers)}"
    yield f"- Model: {_step(tokenizer.vocabulary.options)}"
    yield f"- Template: {_template(tokenizer)}"
    yield f"- Decoder: {listed(flatten(tokenizer.contents.decoder))}"
    limit = counted(tokenizer.max_length, "token") if tokenizer.max_length else "not set"
    yield f"- Maximum length: {limit}; padding on the {tokenizer.padding_side}"


def _step(step: Json) -> str:
    options = {
        key: next(iter(value.values())) if key == "pattern" else value
        for key, value in step.items()
        if key not in ("type", "precompiled_charsmap") and value is not None
    }
    listed = ", ".join(f"{key}={str(value)[:_LONGEST_VALUE]}" for key, value in options.items())
    return f"{step['type']} ({_code(listed)})" if listed else str(step["type"])


def _template(tokenizer: Tokenizer) -> str:
    if not tokenizer.backend.num_special_tokens_to_add(is_pair=True):
        return "nothing is added to a text"

    def shape(second: str | None) -> str:
        encoding = tokenizer.encode("A", second)
        parts = zip(encoding.sequence_ids, encoding.tokens, strict=True)
        names = [token if text is None else ("$A", "$B")[text] for text, token in parts]
        return _code(re.sub(r"(\$[AB])( \1)+", r"\1", " ".join(names)))

    return f"{shape(None)}, and {shape('A')} for a pair"


def _special_tokens(tokenizer: Tokenizer) -> Iterator[str]:
    roles: dict[str, list[str]] = {}
    for role, text in sorted(tokenizer.roles.items()):
        roles.setdefault(text, []).append(role)
    special = [token for token in tokenizer.pipeline.added if token.special]
    if not special:
        yield "There are none."
        return
    shown = sorted(special, key=lambda token: token.content not in roles)[:_MOST_ROWS]
    yield "| Id | Token | Role |\n|---:|---|---|"
    for token in sorted(shown, key=lambda token: token.id):
        cell = _code(token.content).replace("|", r"\|")
        yield f"| {token.id} | {cell} | {', '.join(roles.get(token.content, []))} |"
    if rest := len(special) - len(shown):
        yield f"\n{filenames.TOKENIZER} lists {rest:,} more."


def _training(record: Record, recipe: Recipe) -> Iterator[str]:
    corpus, sources = record.corpus, recipe.corpus.sources
    yield f"- Text: {byte_size(corpus.text_bytes)} in {counted(corpus.documents, 'document')}"
    yield from (f"- {line}" for line in record.figures())
    for source in sources[:_MOST_ROWS]:
        yield f"- Source: {_code(source.location)}, {byte_size(source.size)}"
    yield (
        f"\n`{filenames.RECIPE}` holds the settings, and the size and hash of each source. With "
        f"the sources beside it, `tokstudio train --recipe {filenames.RECIPE} -o DIR` trains it "
        "again."
    )
    chosen = record.recipe.corpus
    if chosen.sample_bytes and any(source.kind == "url" for source in chosen.sources):
        yield (
            "The sample was drawn at private addresses, and a copy on disk gives another. To repeat"
            " it, give the sources again in that command, with their weights."
        )
    if chosen.exclude or chosen.include != recipe.corpus.include:
        yield "Only some of the sources' files were read. The patterns that chose them are private."


def _runs_in(tokenizer: Tokenizer) -> Iterator[str]:
    sure, *others = summary(verdicts(tokenizer))
    yield sure + "\n"
    # A reason may quote a token.
    yield from ("- " + re.sub(r"[\\`*_\[\]<>&$~|]", r"\\\g<0>", line) for line in others)


def _code(text: str) -> str:
    """A Markdown code span that no text can break out of."""
    text = printable(text).replace("\n", r"\n")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if len(fence) > 1 or text != text.strip() else ""
    return f"{fence}{padding}{text}{padding}{fence}"


WHY_AUTO_TOKENIZER = (
    "Load it with AutoTokenizer. Model classes such as BertTokenizer or BartTokenizer silently "
    "replace the trained pipeline with their own, and give other ids."
)


def load_snippet(source: str) -> str:
    """`source` is a folder or a Hub name."""
    return (
        "from transformers import AutoTokenizer\n\n"
        f"tokenizer = AutoTokenizer.from_pretrained({json.dumps(source, ensure_ascii=False)})"
    )
