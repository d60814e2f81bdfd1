"""The agent against a real model server. It runs only when TEST_MODEL names a model, since it costs money.

TEST_MODEL=anthropic:NAME ANTHROPIC_API_KEY=... tools/test tests/agent/test_real_model.py
TEST_MODEL=NAME TEST_MODEL_URL=http://127.0.0.1:8080/v1 tools/test tests/agent/test_real_model.py -k answers
"""

import os

import pytest

from tests.support import run, write_extension

pytestmark = [
    pytest.mark.browser,
    pytest.mark.skipif(not os.environ.get("TEST_MODEL"), reason="Set TEST_MODEL, with its key or TEST_MODEL_URL."),
]


def ask(tmp_path, prompt):
    folder = write_extension(tmp_path / "notes")
    variables = {
        f"ORCHESTRATOR_{name[5:]}": value for name, value in os.environ.items() if name.startswith("TEST_MODEL")
    }
    try:
        return folder, run("ask", prompt, "--json", cwd=folder, ORCHESTRATOR_DATA=tmp_path / "data", **variables).json
    finally:
        run("stop", cwd=folder)


def test_it_answers_and_its_tokens_are_counted(tmp_path):
    _, turn = ask(tmp_path, "Say hello in one short sentence. Use no tool.")
    assert "error" not in turn, turn
    assert turn["answer"] and all(count > 0 for count in turn["usage"].values())


def test_it_writes_a_file_with_its_tool(tmp_path):
    folder, turn = ask(tmp_path, "Use write_file to create hello.txt with the content hello. Do nothing else.")
    assert "hello" in (folder / "hello.txt").read_text().lower(), turn
