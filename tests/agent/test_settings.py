"""Choosing a model. Nothing here makes a request."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engines.masking import Keys
from orchestrator.agent.settings import choose_model
from orchestrator.errors import Refusal
from tests.scripted_model import KEY

HOSTED = {"ANTHROPIC_API_KEY": "a-key\r\n", "OPENAI_API_KEY": "o-key"}
LOCAL = "http://localhost:1/v1"


@pytest.mark.parametrize(
    ("model", "variables", "chosen"),
    [
        ("anthropic:m", {}, ("anthropic", "m", "https://api.anthropic.com", "a-key")),
        (" OpenAI:m ", {}, ("openai-responses", "m", "https://api.openai.com/v1", "o-key")),
        ("qwen3:8b", {"ORCHESTRATOR_MODEL_URL": f"{LOCAL}/"}, ("openai", "qwen3:8b", LOCAL, "")),
        (
            "anthropic:m",
            {"ORCHESTRATOR_MODEL_URL": LOCAL, "ORCHESTRATOR_MODEL_KEY": "k"},
            ("anthropic", "m", LOCAL, "k"),
        ),
        ("openai:m", {"OPENAI_BASE_URL": LOCAL}, ("openai", "m", LOCAL, "o-key")),
    ],
)
def test_each_key_goes_with_its_own_address(model, variables, chosen):
    choice = choose_model({"ORCHESTRATOR_MODEL": model, **HOSTED, **variables})
    assert (choice.protocol, choice.name, choice.url, choice.key) == chosen


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"ORCHESTRATOR_MODEL": "gpt"}, "must name a provider"),
        ({"ORCHESTRATOR_MODEL": "openai:"}, "must name a provider"),
        ({"OPENAI_API_KEY": ""}, "set OPENAI_API_KEY"),
        ({"OPENAI_API_KEY": "“hunter2”"}, "copy the key again"),
        ({"ORCHESTRATOR_MODEL_URL": "localhost:1"}, "must be an http"),
        ({"ORCHESTRATOR_MODEL_URL": "http://me:hunter2@localhost/"}, "no password"),
        ({"ORCHESTRATOR_MODEL_CONTEXT": "8k"}, "whole number"),
    ],
)
def test_a_bad_setting_names_its_cause_and_no_secret(variables, words):
    with pytest.raises(Refusal, match=words) as refused:
        choose_model({"ORCHESTRATOR_MODEL": "openai:m", **HOSTED, **variables})
    assert "hunter2" not in refused.value.sentence


def test_a_workspaces_files_set_no_model(agent, model, folder):
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in model.variables.items()))
    (folder / "orchestrator.toml").write_text(f'model = "openai:m"\nmodel_url = "{model.url}"\n')
    del agent.env["ORCHESTRATOR_MODEL"]
    turned = agent("Hi")
    assert turned.code == "no-model" and "ORCHESTRATOR_MODEL=" in turned.reply.notices[0]
    assert not model.requests and not (folder / ".orchestrator").exists()


def test_without_the_extra_a_prompt_says_how_to_get_it(agent, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai.models.openai", None)
    assert "pip install '.[agent]'" in agent("Hi").reply.notices[0]


@given(st.lists(st.sampled_from([KEY, " sk-proj-" + "Ab1" * 12 + " ", " s", "k", "scr", "é\n"])), st.integers(1, 40))
def test_a_key_is_hidden_wherever_the_stream_splits_it(words, size):
    keys, text, shown, held = Keys({"ORCHESTRATOR_MODEL_KEY": KEY}), "".join(words), "", ""
    for start in range(0, len(text), size):
        now, held = keys.split(held + text[start : start + size])
        shown += now
    assert shown + keys.hide(held) == keys.hide(text)
    assert KEY[:10] not in shown and "Ab1" not in shown
