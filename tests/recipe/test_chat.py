import subprocess
import sys

import psutil
import pytest
from transformers.utils.chat_template_utils import render_jinja_template

from tests.support.exports import small_result
from tests.support.recipes import recipe_on, reloaded
from tokstudio.recipe.chat import trial
from tokstudio.recipe.chat.template import assuming, chat_markers, chat_problems, chatml, try_chat
from tokstudio.recipe.chat.trial import CONVERSATION, Trial
from tokstudio.recipe.rules import problems

TURNS = "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}[END]{% endfor %}"
ELABORATE = """
{%- macro turn(m, n=1) %}{{ m['role'] | upper }} {{ '%02d' % n }}: {{ caller() }}{% endmacro %}
{%- set state = namespace(seen=[], total=0) %}
{%- set heading | trim %}  {{ bos_token ~ '{}!'.format('Chat') }} {% endset %}
{{ heading }} {{ messages[1:] | tojson(indent=2) }}
{% for m in messages | selectattr('role', 'ne', 'tool') if m.content is string %}
    {% if loop.index0 > 5 %}{% break %}{% endif %}
    {% set state.total, extra = state.total + m.content | length, 2 ** 3 %}
    {% call turn(m, loop.index) %}{{ m.content.split(' ') | join('_') }}{% endcall %}
    {% if m.role == 'assistant' and not tools %}
        {% generation %}{{ m.content[:-1].replace('a', 'A') + eos_token }}{% endgeneration %}
    {% endif %}
    {% for key, value in m.items() %}{{ key if loop.first else value | length * extra }}{% endfor %}
{% endfor %}
{{ dict(a=1) | tojson(false, 1) }} {{ dict.fromkeys('ab') }} {{ strftime_now('%Y') }} {{ 9 ** 99 }}
{% filter center(30) %}{{ state.total }} {{ {'a': (1, 2)} }}{% endfilter %}
"""


def custom(template, preset="bytelevel"):
    return recipe_on("text", preset, chat="custom", chat_template=template)


def blocking(recipe):
    return [problem for problem in chat_problems(recipe) if problem.blocks]


@pytest.mark.parametrize(
    ("preset", "start"),
    [("bytelevel", []), ("gpt2", []), ("sentencepiece", ["<s>"]), ("bert", ["[CLS]"])],
)
def test_chatml_has_whole_markers_one_start_and_a_right_mask(tmp_path, preset, start):
    tokenizer = reloaded(small_result(preset, chat="chatml"), tmp_path)
    chat = tokenizer.apply_chat_template(list(CONVERSATION) * 2, return_assistant_tokens_mask=True)
    tokens = tokenizer.convert_ids_to_tokens(chat["input_ids"])
    special = [t for t in tokens if t in tokenizer.all_special_tokens and t != tokenizer.unk_token]
    assert special == start + ["<|im_start|>", "<|im_end|>"] * 4
    answer = tokenizer.tokenize(CONVERSATION[1]["content"] + "<|im_end|>")
    assert [t for t, on in zip(tokens, chat["assistant_masks"], strict=True) if on] == answer * 2


def test_the_fix_gives_one_bos_however_a_conversation_is_encoded(tmp_path):
    (advice,) = chat_problems(recipe_on("text", "sentencepiece", chat="chatml"))
    assert not advice.blocks
    result = small_result("sentencepiece", chat="chatml", **advice.fix.changes)
    tokenizer, messages = reloaded(result, tmp_path), list(CONVERSATION)
    ids = tokenizer(tokenizer.apply_chat_template(messages, tokenize=False))["input_ids"]
    assert ids == tokenizer.apply_chat_template(messages)["input_ids"]
    assert ids.count(tokenizer.bos_token_id) == 1


@pytest.mark.parametrize("template", [TURNS, ELABORATE, chatml(recipe_on("a", "sentencepiece"))])
def test_the_sandbox_renders_as_transformers_does(template, tmp_path):
    tokenizer, messages = reloaded(small_result("sentencepiece"), tmp_path), list(CONVERSATION)
    tokenizer.chat_template = template
    text, assistant = try_chat(custom(template, "sentencepiece")).example
    assert text == tokenizer.apply_chat_template(messages, tokenize=False)
    _, ranges = render_jinja_template(
        [messages],
        chat_template=template,
        return_assistant_tokens_mask=True,
        **tokenizer.special_tokens_map,
    )
    assert list(assistant) == ranges[0]


def test_neither_chatml_nor_an_assumed_trial_starts_a_process(monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    assert not blocking(recipe_on("text", "bert", chat="chatml"))
    with assuming(Trial(("<a>",), error="It failed.")):
        assert chat_markers(custom("Never tried")) == ["<a>"]
        assert "It failed." in str(problems(custom("Never tried")))


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "import tokstudio\nfrom tokstudio.recipe.chat.template import chat_markers\n"
        "recipe = tokstudio.Recipe.from_preset(chat='custom', chat_template='<a>')\n"
        "print(chat_markers(recipe))"
    )
    (tmp_path / "work").mkdir()
    (tmp_path / "work/json.py").write_text("raise SystemExit('The current folder was imported.')")
    printed = subprocess.check_output([sys.executable, "../script.py"], cwd=tmp_path / "work")
    assert printed.strip() == b"['<a>']"


def test_a_custom_template_brings_its_markers():
    markers = {"<|system|>", "<|user|>", "<|assistant|>", "[END]", "<tool_call>"}
    recipe = custom(TURNS + "{% if tools %}{{ '<tool_call>' ~ tools[0] }}{% endif %}")
    assert set(chat_markers(recipe)) == markers
    tokenizer = small_result(chat="custom", chat_template=TURNS).tokenizer
    assert tokenizer.encode("<|user|>[END]").tokens == ["<|user|>", "[END]"]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (" ", "is empty"),
        ("\n{% for m in messages %}", "Line 2"),
        ("<s>{{ messages[0].content }}", "leaves out"),
        ("{{ raise_exception('Roles must alternate') }}", "Roles must alternate"),
        ("<s>{{ bos_token }}" + TURNS, "twice"),
        ("<s>{{ '\\ud800' }}" + TURNS, "surrogates"),
        (TURNS, "no conversation does"),
    ],
)
def test_a_faulty_template_is_refused_and_its_fix_works(template, message):
    recipe = custom(template, "sentencepiece")
    (problem,) = blocking(recipe)
    assert message in problem.message
    assert problem.fix is None or not blocking(recipe.updated(problem.fix.changes))


def test_advice_on_a_missing_role_and_mask():
    advice = " ".join(map(str, chat_problems(custom("{{ bos_token }}" + TURNS))))
    assert "no token has that role" in advice and "no assistant mask" in advice


def doubling(start, step):
    loop = f"{{% for _ in range(99) %}}{{% set n.v = {step} %}}{{% endfor %}}"
    return f"{{% set n = namespace(v={start}) %}}{loop}{{{{ n.v }}}}"


@pytest.mark.parametrize(
    "template",
    [
        "{% set r = range(9999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
        "{% macro f(n) %}{{ f(n) }}{% endmacro %}{{ f(1) }}",
        "{% macro f(n) %}{{ f(n - 1) ~ f(n - 1) if n }}{% endmacro %}{{ f(60) }}",
        "{% for a in [1, 2] recursive %}{{ loop([1, 2]) if loop.depth < 60 }}{% endfor %}",
        "{{ 9 ** (9 ** 9) }}",
        "{{ 'abc' * 999999999999 }}",
        "{{ ('a' * 100000) * 100000 }}",
        "{{ 'a'.center(999999999999) }}",
        "{{ 'a' | center(999999999999) }}",
        "{{ '%999999999999s' % 'a' }}",
        "{{ '{:999999999999}'.format('a') }}",
        "{{ ('a' * 100000).replace('a', 'b' * 100000) }}",
        "{{ ('a' * 100000) | map('upper') | join('b' * 100000) }}",
        doubling("'a'", "n.v ~ n.v"),
        doubling("[]", "[n.v, n.v]"),
        doubling("3", "n.v * n.v"),
        "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}",
    ],
    ids=lambda template: template[:50],
)
def test_a_runaway_template_ends(template, monkeypatch):
    monkeypatch.setattr(trial, "_SECONDS", 0.3)
    before = psutil.Process().children()
    assert "too much work" in try_chat(custom(template)).error
    assert psutil.Process().children() == before


def test_memory_is_limited_by_itself():
    assert "too much work" in try_chat(custom("{{ ('a' * 900000000)[:n | default(1)] }}")).error


def test_the_process_ends_by_itself_if_nobody_watches():
    code = "from tokstudio.recipe.chat import sandbox as s; s._ORPHAN_SECONDS = 0.1; s.serve()"
    request = b'["{{ 9 ** (9 ** 9) }}", {}]'
    done = subprocess.run(
        [sys.executable, "-c", code], input=request, capture_output=True, timeout=60
    )
    assert done.stderr.startswith(b"Timeout")


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ messages.__class__.__name__ }}", "unsafe"),
        ("{{ messages.clear() }}", "unsafe"),
        ("{{ dict.clear(messages[0]) }}", "no attribute 'clear'"),
        ("{% set n = namespace(_a=1) %}", "underscore"),
        ("{% set n = namespace() %}{% set n._a = 1 %}", "underscore"),
        ("{% include 'other.jinja' %}", "no loader"),
        ("a" * 20_001, "at most 20,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_template_reaches_nothing(template, message):
    assert message in try_chat(custom(template)).error
