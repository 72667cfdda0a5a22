"""What a chat template makes of an example conversation, in the sandbox that transformers uses.

Jinja's sandbox lets a template reach nothing, but sets no limit to its work. So a user's template
is tried by `serve`, in the process that `trial.py` starts and watches.
"""

from __future__ import annotations

import faulthandler
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import Template, TemplateSyntaxError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace

from tokstudio.recipe.chat.trial import CONVERSATION, RUNAWAY, Rendered, Trial

#: <|user|>, <｜User｜>, <<SYS>>, <start_of_turn>, </s> and [/INST].
_MARKER = re.compile(
    r"<[|｜][^\s<>|｜]{1,60}[|｜]>|<</?\w{1,60}>>|</?[A-Za-z_]\w{0,60}>|\[/?[A-Z][A-Z_]{1,60}\]"
)
_LONGEST_TEXT = 100_000
_ORPHAN_SECONDS = 10


def serve() -> None:
    """Read `run`'s arguments from standard input, and write its result to standard output."""
    # It ends this process even inside one long computation, in case the watcher was killed.
    faulthandler.dump_traceback_later(_ORPHAN_SECONDS, exit=True)
    json.dump(run(*json.load(sys.stdin)), sys.stdout)


def run(source: str, tokens: Mapping[str, str]) -> Trial:
    """`tokens` holds `bos_token` and the like."""
    markers: tuple[str, ...] = ()
    try:
        sandbox = _sandbox()
        template = sandbox.from_string(source)
        with suppress(Exception):  # If the real tokens fail too, that is the error to show.
            markers = _markers(template, sandbox.parse(source))
        return Trial(markers, _example(template, tokens))
    except TemplateSyntaxError as error:
        return Trial(error=f"Line {error.lineno}: {error.message}")
    except (MemoryError, OverflowError, RecursionError):
        return Trial(error=RUNAWAY)
    except Exception as error:  # A template can make Python raise anything.
        return Trial(markers, error=f"The template fails: {str(error)[:200]}")


def _markers(template: Template, parsed: nodes.Template) -> tuple[str, ...]:
    found: Iterator[Any] = parsed.find_all((nodes.TemplateData, nodes.Const))
    values = (node.data if isinstance(node, nodes.TemplateData) else node.value for node in found)
    texts = [value for value in values if isinstance(value, str)]
    # A marker may be put together from parts, as in '<|' + message['role'] + '|>'.
    blanks = {"bos_token": " ", "eos_token": " "}
    texts.append(_example(template, blanks).text)
    with suppress(Exception):  # Not every format has a system message.
        messages = [{"role": "system", "content": "Be brief."}, *CONVERSATION]
        texts.append(_render(template, messages=messages, **blanks).text)
    return tuple(dict.fromkeys(marker for text in texts for marker in _MARKER.findall(text)))


def _example(template: Template, tokens: Mapping[str, str]) -> Rendered:
    variables = {"messages": list(CONVERSATION), "tools": None, "documents": None, **tokens}
    # A template's branch for the generation prompt must work too.
    _render(template, **variables, add_generation_prompt=True)
    return _render(template, **variables, add_generation_prompt=False)


def _render(template: Template, **variables: object) -> Rendered:
    text, assistant = "", []

    def generation(caller: Callable[[], str]) -> str:
        body = caller()
        assistant.append((len(text), len(text) + len(body)))
        return body

    for part in template.generate(variables, _generation=generation):
        text += part
        if len(text) > _LONGEST_TEXT:
            raise OverflowError
    text.encode()  # It fails on half a surrogate pair, as a tokenizer would.
    return Rendered(text, tuple(assistant))


def _sandbox() -> ImmutableSandboxedEnvironment:
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols]
    )
    sandbox.filters["tojson"] = _to_json
    sandbox.globals |= {"raise_exception": _raise, "strftime_now": datetime.now().strftime}
    sandbox.globals |= {"dict": _Dict(), "namespace": _Namespace}
    return sandbox


class _Generation(Extension):
    """The `{% generation %}` block, which hands its body to `_render`."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        call = nodes.Call(nodes.Name("_generation", "load"), [], [], None, None)
        return nodes.CallBlock(call, [], [], body).set_lineno(line)


class _Dict:
    """Makes dictionaries without being their class, whose methods could change any of them."""

    __call__: Any = staticmethod(dict)
    fromkeys = dict.fromkeys


class _Namespace(Namespace):
    def __init__(self, /, *values: Any, **named: Any) -> None:
        super().__init__()
        for name, value in dict(*values, **named).items():
            self[name] = value

    def __setitem__(self, name: str, value: object) -> None:
        if str(name).startswith("_"):
            _raise(f"transformers refuses {name} in a namespace, as it starts with an underscore.")
        super().__setitem__(name, value)


def _raise(message: object) -> NoReturn:
    raise ValueError(message)


def _to_json(
    value: object,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )
