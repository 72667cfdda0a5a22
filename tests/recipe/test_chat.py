import json
import re
import subprocess
import sys

import numpy as np
import psutil
import pytest
from transformers import AutoTokenizer
from transformers.utils.chat_template_utils import render_jinja_template

import tokstudio
from tests.support.exports import TEXT, small_result
from tests.support.recipes import recipe_on, reloaded
from tokstudio.recipe.assembly.derived import special_tokens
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


WEATHER = {"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}
CALLS = [{"name": "weather", "arguments": {"city": city}} for city in ("Köln", 'a "b"')]
WITH_TOOLS = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "Rain?"}]},
    {
        "role": "assistant",
        "content": None,
        "reasoning_content": "Ask.",
        "tool_calls": [
            {"type": "function", "function": CALLS[0]},
            {"name": "weather", "arguments": json.dumps(CALLS[1]["arguments"])},
        ],
    },
    {"role": "tool", "content": "wet"},
    {"role": "tool", "content": {"rain": 0}},
    {"role": "assistant", "content": "In Köln.", "tool_calls": None},
]
EVERY_SET = ("tools", "thinking", "fim")


def test_chatml_renders_tools_their_calls_and_results(tmp_path):
    tokenizer = reloaded(small_result(chat="chatml", marker_sets=EVERY_SET), tmp_path)
    chat = tokenizer.apply_chat_template(WITH_TOOLS, [WEATHER], return_assistant_tokens_mask=True)
    ids = np.array(chat["input_ids"])
    turns = re.findall(r"<\|im_start\|>(\w+)\n(.*?)<\|im_end\|>\n", tokenizer.decode(ids), re.S)
    roles, (system, user, calls, results, answer) = zip(*turns, strict=True)
    assert roles == ("system", "user", "assistant", "user", "assistant")
    assert system.startswith("Be brief.") and f"<tools>\n{json.dumps(WEATHER)}\n</tools>" in system
    assert (user, answer) == ("Rain?", "In Köln.")
    assert calls.startswith("<think>\nAsk.\n</think>\n\n<tool_call>")
    assert list(map(json.loads, re.findall("<tool_call>(.*?)</tool_call>", calls, re.S))) == CALLS
    assert re.findall("<tool_response>\n(.*)\n</tool_response>", results) == ["wet", '{"rain": 0}']
    written = ids[np.array(chat["assistant_masks"]) == 1]
    assert tokenizer.decode(written) == f"{calls}<|im_end|>{answer}<|im_end|>"
    assert tokenizer.decode(written, skip_special_tokens=True) == calls + answer
    assert written[-1] == tokenizer.eos_token_id
    prompt = tokenizer.apply_chat_template(
        WITH_TOOLS[:2], [WEATHER], add_generation_prompt=True, tokenize=False
    )
    assert tokenizer.decode(ids).startswith(prompt + calls)
    with pytest.raises(Exception, match="type text"):
        tokenizer.apply_chat_template([{"role": "user", "content": [{"type": "image"}]}])


@pytest.mark.parametrize("action", ["extend", "shrink", "retrain"])
def test_adapting_keeps_plain_markers_and_both_ends(tmp_path, action):
    (tmp_path / "text.txt").write_text(TEXT, encoding="utf-8")
    before = small_result(chat="chatml", marker_sets=EVERY_SET)
    base = {"tokenizer": str(before.save_pretrained(tmp_path / "base")), "action": action}
    size = {"base.add": 9} if action == "extend" else {"model.vocab_size": 350}
    recipe = tokstudio.Recipe(corpus=tokstudio.Corpus.of(tmp_path / "text.txt")).updated(
        {"base": base | {"rename": [("<|endoftext|>", "<|stop|>")]}, **size}
    )
    tokenizer = AutoTokenizer.from_pretrained(
        tokstudio.train(recipe).save_pretrained(tmp_path / "out")
    )
    ids = tokenizer.encode("<think></tool_call><|fim_pad|><|im_end|>")
    assert len(ids) == 4 and ids[-1] == tokenizer.eos_token_id
    assert tokenizer.decode(ids, skip_special_tokens=True) == "<think></tool_call>"
    assert tokstudio.open_tokenizer(tmp_path / "out").document_end == "<|stop|>"


@pytest.mark.parametrize(
    ("preset", "end"),
    [("bytelevel", "<|endoftext|>"), ("unigram", "</s>"), ("bert", "[SEP]")],
)
def test_packing_ends_documents_with_the_end_of_text(tmp_path, preset, end):
    result = small_result(preset, chat="chatml")
    tokenizer = AutoTokenizer.from_pretrained(result.save_pretrained(tmp_path / "ours"))
    tokenizer.save_pretrained(tmp_path / "resaved")
    assert tokenizer.eos_token == "<|im_end|>"
    (tmp_path / "a.txt").write_text("the one\nthe other\n")
    corpus = tokstudio.Corpus.of(tmp_path / "a.txt").replace(documents="line")
    for source in (result, tmp_path / "ours", tmp_path / "resaved"):
        tokstudio.encode(source, corpus, tmp_path / "ids.npy", force=True)
        tokens = tokenizer.convert_ids_to_tokens(np.load(tmp_path / "ids.npy").tolist())
        assert tokens.count(end) == 2 and "<|im_end|>" not in tokens


@pytest.mark.parametrize("preset", ["bytelevel", "unigram"])
@pytest.mark.parametrize("marker", ["<|im_end|>", "<|fim_pad|>"])
def test_listing_a_marker_to_give_it_a_role_moves_no_id(preset, marker):
    recipe = recipe_on("text", preset, chat="chatml", marker_sets=EVERY_SET, spare_slots=1)
    listed = [*recipe.special_tokens, {"text": marker, "roles": ["mask"]}]
    before, after = map(special_tokens, (recipe, recipe.replace(special_tokens=listed)))
    assert [token.text for token in after] == [token.text for token in before]
    assert [token.text for token in after if "mask" in token.roles] == [marker]


def test_a_plain_token_can_have_no_role():
    tokens = [{"text": "<pad>", "plain": True}, {"text": "<x>", "plain": True}]
    recipe = recipe_on("text", "bytelevel", special_tokens=tokens)
    (problem,) = (problem for problem in problems(recipe) if problem.blocks)
    assert problem.field == "special_tokens.0.plain"
    assert not any(each.blocks for each in problems(recipe.updated(problem.fix.changes)))


def test_a_recipe_of_format_1_keeps_its_chat(tmp_path):
    def loaded(template):
        tokens = '[{text = "<|endoftext|>", roles = ["eos"]}, {text = "<|im_end|>"}]'
        steps = '[{type = "ByteLevel"}]'
        text = f"format = 1\nspecial_tokens = {tokens}\npre_tokenizers = {steps}\n[template]\n"
        (tmp_path / "old.toml").write_text(text + template)
        tokstudio.Recipe.load(tmp_path / "old.toml").save(tmp_path / "new.toml")
        return tokstudio.Recipe.load(tmp_path / "new.toml")

    recipe = loaded('chat = "chatml"')
    tokens = [(token.text, token.roles) for token in special_tokens(recipe)]
    assert tokens == [("<|endoftext|>", ("eos",)), ("<|im_end|>", ()), ("<|im_start|>", ())]
    assert "tool" not in chatml(recipe)
    assert "tool" in chatml(recipe.updated(chat_problems(recipe)[-1].fix.changes))
    recipe = loaded(f'chat = "custom"\nchat_template = "<think>{TURNS}"')
    assert not any(token.plain for token in special_tokens(recipe))
    today = special_tokens(recipe.with_options(legacy_chat=False))
    assert [token.text for token in today if token.plain] == ["<think>"]


@pytest.mark.parametrize(
    ("preset", "options", "adds"),
    [
        ("gpt2", {}, (False, False)),
        ("sentencepiece", {}, (True, False)),
        ("sentencepiece", {"kind": "roberta"}, (True, True)),
        ("unigram", {}, (False, True)),
        ("unigram", {"chat": "chatml"}, (False, False)),
    ],
)
def test_the_config_says_whether_bos_and_eos_are_added(tmp_path, preset, options, adds):
    tokenizer = AutoTokenizer.from_pretrained(
        small_result(preset, **options).save_pretrained(tmp_path)
    )
    config = json.loads((tmp_path / "tokenizer_config.json").read_text(encoding="utf-8"))
    ids = tokenizer.encode("the")
    assert (config["add_bos_token"], config["add_eos_token"]) == adds
    assert (ids[0] == tokenizer.bos_token_id, ids[-1] == tokenizer.eos_token_id) == adds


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
