"""What llama.cpp's server makes of ChatML: it derives its parser from the template."""

import subprocess

from tests.runtimes.programs import LLAMA_TOKENIZE
from tests.support.exports import small_result


def test_llama_cpp_finds_thinking_and_tool_calls(tmp_path):
    folder = small_result(chat="chatml").save_pretrained(tmp_path)
    program = LLAMA_TOKENIZE.with_stem("llama-debug-template-parser")
    command = [program, folder / "chat_template.jinja"]
    report = subprocess.check_output(command, stderr=subprocess.STDOUT, encoding="utf-8")
    for fact in (
        "reasoning_start: '<think>",
        "tool_mode: JSON_NATIVE",
        "supports_parallel_calls: true",
        "per_call_start: '<tool_call>",
        "Grammar successfully created",
    ):
        assert fact in report
