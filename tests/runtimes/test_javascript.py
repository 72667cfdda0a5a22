"""Exports in the tokenizer of transformers.js."""

import pytest

from tests.runtimes.programs import javascript_answers
from tests.runtimes.samples import PASSAGES, expected_ids, trained


@pytest.mark.parametrize("preset", ["gpt2"])
def test_the_same_ids(preset, tmp_path):
    result = trained(preset)
    folder = result.save_pretrained(tmp_path / "export")
    answer = javascript_answers({preset: (folder, PASSAGES)})[preset]
    assert answer.get("ids") == expected_ids(result.trained, PASSAGES)
