"""What only Anthropic's Messages and OpenAI's Responses have, under the names of models that reason."""

from dataclasses import replace

import pytest

from tests.in_process import InProcessWorkspace
from tests.scripted_model import call, say, think
from tests.support import run, write_extension

pytestmark = pytest.mark.parametrize("protocol", ["anthropic", "openai-responses"])
MODELS = {"anthropic": "anthropic:claude-sonnet-5-5", "openai-responses": "openai-responses:gpt-6.1-sol"}
WRITE = call("write_file", path="a.js", content="one")


@pytest.fixture(autouse=True)
def reasoning_model(agent, protocol):
    agent.env["ORCHESTRATOR_MODEL"] = MODELS[protocol]


def test_signed_reasoning_goes_back_with_parallel_calls_and_is_never_shown(agent, protocol):
    turned = agent("Write", think("A file is needed.") + WRITE + call("usage"), think("That is all.") + say("Done."))
    assert (turned.code, turned.said) == (None, "Done.")
    kinds = ["user", "thought", "call", "call", "result", "result"]
    assert [item.kind for item in agent.sent.items if item.kind != "system"] == kinds
    if protocol == "openai-responses":
        assert "reasoning.encrypted_content" in agent.sent.body["include"]
    agent("And now?", say("Nothing."))
    assert agent.sent.of("thought") == ["A file is needed.", "That is all."]


def test_an_error_inside_a_stream_runs_no_call_and_is_tried_again(agent, folder, monkeypatch):
    monkeypatch.setattr("orchestrator.agent.calls._WAITS", (0, 0))
    broken = replace(say("Writing.") + WRITE, ending="error")
    turned = agent("Write", broken, say("Not now."))
    assert (turned.code, turned.reply.data["answer"]) == (None, "Not now.") and "Overloaded" in turned.notices[0]
    assert agent("Write", broken, broken, broken).code == "model-unavailable"
    assert not (folder / "a.js").exists()


def test_a_conversation_with_reasoning_and_calls_goes_on_with_the_other_provider(agent, model, protocol):
    agent("Write", think("A file is needed.") + WRITE, say("Done."))
    (model.protocol,) = MODELS.keys() - {protocol}
    agent.env |= model.variables | {"ORCHESTRATOR_MODEL": MODELS[model.protocol]}
    assert agent("Read it", call("read_file", path="a.js"), say("It says one.")).code is None
    assert agent.sent.results == ["Wrote a.js (1 line).", "one"] and not agent.sent.of("thought")


@pytest.mark.browser
def test_ask_finds_an_error_in_a_browser_sees_a_screenshot_and_mends_it(agent, model, folder):
    write_extension(folder, popup="missing();")
    chromium = {"engine": "chromium"}
    model.script(
        think("Look first.") + call("preview-open", surface="popup", **chromium) + call("preview-errors", **chromium),
        call("edit_file", path="popup.js", old="missing();", new="out.textContent = 'mended';"),
        call("preview-text", **chromium) + call("preview-screenshot", **chromium),
        say("It is mended."),
    )
    with InProcessWorkspace(folder):
        variables = {name: agent.env[name] for name in model.variables}
        ran = run("-C", folder, "ask", "Mend the popup", "--json", **variables)
    assert [tool["ok"] for tool in ran.json["tools"]] == [True, False, True, True, True], ran
    assert "missing is not defined" in agent.sent.results[1] and "mended" in agent.sent.results[3]
    assert [image[:4] for image in agent.sent.images] == [b"\x89PNG"]
    assert (ran.code, ran.json["changed"], ran.json["answer"]) == (3, ["popup.js"], "It is mended.")
