"""Rendering a chat template that anyone may have written: it reaches nothing, and it ends soon.

Jinja's sandbox sees to the first. For the second, the template is rewritten so that each value it
computes, and each turn of a loop, is paid for from one small budget.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Generator, ItemsView, Iterable, KeysView, Mapping, ValuesView
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from types import CodeType
from typing import Any, NoReturn

from jinja2 import Template, TemplateSyntaxError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from tokstudio.errors import TokstudioError

MAX_TEMPLATE_LENGTH = 20_000
#: In characters, items and the like. Long published templates use a few per cent of it.
_BUDGET = 2_000_000
_STEP = 50
# Private-use characters that mark the assistant's text in the output, and are then taken out.
_OPEN, _CLOSE = "\U000f0a55", "\U000f0a56"
_FORMATTERS = ("format", "format_map")


class ChatTemplateError(TokstudioError):
    """The template is not valid Jinja, raised an error, or would run away."""


@dataclass(frozen=True)
class Rendered:
    text: str
    #: The ranges of `text` that were inside `{% generation %}`.
    assistant: tuple[tuple[int, int], ...]


def literal_texts(template: str) -> list[str]:
    """The text and the strings that stand in the template. It is parsed, not run."""
    found = _guarded(lambda: list(_parse(template).find_all((nodes.TemplateData, nodes.Const))))
    values = [node.data if isinstance(node, nodes.TemplateData) else node.value for node in found]
    return [value for value in values if isinstance(value, str)]


def render(template: str, **variables: object) -> Rendered:
    """What transformers' `apply_chat_template` would make of these variables."""

    def run() -> str:
        sandbox = _Sandbox()
        text = Template.from_code(sandbox, _compiled(template), sandbox.globals).render(variables)
        return text.encode().decode()  # It fails on half a surrogate pair, as a tokenizer would.

    text, ranges = "", []
    for index, part in enumerate(re.split(f"[{_OPEN}{_CLOSE}]", _guarded(run))):
        if index % 2:
            ranges.append((len(text), len(text) + len(part)))
        text += part
    return Rendered(text, tuple(ranges))


@lru_cache(maxsize=4)
def _compiled(template: str) -> CodeType:
    sandbox = _Sandbox()
    return sandbox.compile(_Metered().visit(_parse(template)).set_environment(sandbox))


def _parse(template: str) -> nodes.Template:
    if len(template) > MAX_TEMPLATE_LENGTH:
        raise ChatTemplateError(f"A template may have at most {MAX_TEMPLATE_LENGTH:,} characters.")
    return _Sandbox().parse(template)


def _guarded(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except ChatTemplateError:
        raise
    except TemplateSyntaxError as error:
        raise ChatTemplateError(f"Line {error.lineno}: {error.message}") from None
    except RecursionError:
        raise _runaway() from None
    except Exception as error:  # A template can make Python raise anything.
        raise ChatTemplateError(f"The template fails: {str(error)[:200]}") from None


def _runaway() -> ChatTemplateError:
    return ChatTemplateError(
        "The template does too much work for a short conversation.",
        "Look for a huge number, or a loop or macro that never ends.",
    )


class _Generation(Extension):
    """transformers' `{% generation %}` block."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        start, end = (nodes.Output([nodes.TemplateData(mark)]) for mark in (_OPEN, _CLOSE))
        return [start, nodes.Scope(body), end]


class _Sandbox(ImmutableSandboxedEnvironment):
    """The environment that transformers renders in, with a budget."""

    intercepted_binops = frozenset({"*", "**", "%"})

    def __init__(self) -> None:
        super().__init__(
            trim_blocks=True,
            lstrip_blocks=True,
            optimized=False,
            extensions=[_Generation, loopcontrols],
        )
        self._left = _BUDGET
        del self.globals["lipsum"]
        self.globals |= {"raise_exception": _raise, "strftime_now": datetime.now().strftime}
        self.filters["tojson"] = _to_json
        self.filters = {name: self._checked(name, run) for name, run in self.filters.items()}

    def pay(self, value: object) -> object:
        self._left -= _STEP + _weight(value, self._left)
        if self._left < 0:
            raise _runaway()
        return value

    def pay_each(self, items: Iterable[object]) -> list[object]:
        return [self.pay(item) for item in items]

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and abs(right) > 64:
            raise _runaway()
        _require_small(left, [right], formats=operator == "%")
        return super().call_binop(context, operator, left, right)

    def call(self, context: Any, function: Any, /, *values: Any, **options: Any) -> Any:
        # A method of a string, such as "a".center(n). The sandbox wraps the two that format.
        owner = getattr(getattr(function, "__wrapped__", function), "__self__", None)
        if isinstance(owner, str | bytes | int):
            given = [v for key, v in options.items() if key not in ("_loop_vars", "_block_vars")]
            _require_small(owner, [*values, *given], formats=function.__name__ in _FORMATTERS)
        return super().call(context, function, *values, **options)

    def _checked(self, name: str, run: Any) -> Any:
        def checked(*values: Any, **options: Any) -> Any:
            # Some filters are first handed the environment or a context.
            subject, *rest = values[1:] if hasattr(run, "jinja_pass_arg") else values
            _require_small(subject, [*rest, *options.values()], formats=name in _FORMATTERS)
            result = run(*values, **options)
            # A generator has no size to check until it has been run.
            return self.pay_each(result) if isinstance(result, Generator) else self.pay(result)

        checked.__dict__.update(run.__dict__ if hasattr(run, "jinja_pass_arg") else {})
        return checked


class _Metered(NodeTransformer):
    """Hands the value of every expression, and the items of every loop, to the sandbox."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        match node:
            case nodes.For():
                node.iter = _paid("pay_each", node.iter)
            case nodes.CallBlock(call=nodes.Call(args=[nodes.Call() as call])):
                node.call = call  # Jinja hands the block to this very call.
            case nodes.Name(ctx="load") | nodes.Tuple(ctx="load"):
                return _paid("pay", node)
            case nodes.Name() | nodes.Tuple() | nodes.NSRef() | nodes.Slice() | nodes.Filter():
                pass
            case nodes.Expr():
                return _paid("pay", node)
        return node


def _paid(method: str, node: nodes.Node) -> nodes.Call:
    call = nodes.Call(nodes.EnvironmentAttribute(method), [node], [], None, None)
    call.set_lineno(node.lineno or 1)
    return call


def _require_small(subject: object, arguments: list[object], *, formats: bool) -> None:
    """Refuse beforehand an operation whose result could be as large as its operands' product."""
    size = _weight(subject, _BUDGET)
    if formats and isinstance(subject, str):
        size += sum(int(width[:12]) for width in re.findall(r"\d+", subject))
    if size * _weight(arguments, _BUDGET) > 25 * _BUDGET:
        raise _runaway()


def _weight(value: object, enough: int) -> int:
    """About the length of the value as text, counted up to `enough`. A number weighs its value."""
    total, pending = 0, [value]
    while pending and total <= enough:
        match item := pending.pop():
            case str() | bytes() | range():
                total += len(item)
            case int():
                total += abs(item)
            case Namespace():
                pending.append(item._Namespace__attrs)
            case Mapping():
                pending.extend(item.items())
            case list() | tuple() | set() | KeysView() | ValuesView() | ItemsView():
                total += 10 * len(item)
                pending.extend(item)
    return total


def _raise(message: object) -> NoReturn:
    raise ValueError(message)


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)
