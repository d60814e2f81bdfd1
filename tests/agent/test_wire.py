"""What a provider can do to a turn, in each of the three protocols."""

import asyncio
import socket
from dataclasses import replace

import pytest

from orchestrator.agent.allowance import Allowance
from orchestrator.agent.events import Text, ToolCall
from orchestrator.agent.turn import run_turn
from orchestrator.history.api import History
from tests.scripted_model import KEY, ScriptedModel, call, fail, hang, say

pytestmark = pytest.mark.parametrize("protocol", ["openai", "anthropic", "openai-responses"])

WRITE = call("write_file", path="a.js", content="one")


def spent(agent):
    return Allowance(agent.env).standing().day.spent


def test_a_turn_streams_runs_tools_and_is_remembered(agent, folder):
    turned = agent("Écris a.js", say("I will write the file first.") + WRITE + call("list_files"), say("It is there."))
    assert (folder / "a.js").read_text() == "one"
    assert len(turned.of(Text)) > 2 and turned.said == "I will write the file first.It is there."
    assert ToolCall("write_file", "write_file a.js") in turned.events
    assert turned.reply.data["answer"] == "I will write the file first.\n\nIt is there."
    assert turned.reply.data["usage"] == {"calls": 2, "input_tokens": 22, "generated_tokens": 14}
    agent("And now?", say("Nothing."))
    assert agent.sent.prompts == ["Écris a.js", "And now?"]
    assert agent.sent.results == ["Wrote a.js (1 line).", "a.js (3)"]
    assert "**Get a verdict.**" in agent.sent.of("system")[0]
    assert KEY in agent.sent.headers.get("x-api-key", "") + agent.sent.headers.get("authorization", "")
    assert {"write_file", "preview-verify", "usage"} <= agent.sent.tools.keys()
    assert not {"ask", "setup", "rewind"} & agent.sent.tools.keys()


def test_malformed_calls_are_answered_and_run_nothing(agent, folder):
    results = agent.uses(
        call("write_file", '{"path": "a.js", "content": "cut sh'),
        call("write_file", "[1]"),
        call("write_file", r'{"path": "a.js", "content": "\ud800"}'),
        call("write_file", path="a.js"),
        call("write_file", path="a.js", content={"a": 1}),
        call("preview-open", surface="attic"),
        call("run shell", command="ls"),
        call("readfile", path="a.js"),
    )
    assert [result.partition(":")[0] for result in results] == ["bad-arguments"] * 6 + ["no-such-tool"] * 2
    assert "content: Field required" in results[3] and "Did you mean read_file?" in results[7]
    assert not (folder / "a.js").exists()
    assert agent("Still there?", say("Yes.")).code is None


def test_a_429_is_tried_again_and_each_try_spends_a_unit(agent):
    turned = agent("Hi", fail(429, "Slow down"), fail(503), say("Hello."))
    assert (turned.said, turned.code, spent(agent).calls) == ("Hello.", None, 3)
    assert "429: Slow down. Trying again" in turned.notices[0]
    turned = agent("Write", WRITE, *[fail(429, "Slow down")] * 3)
    assert (turned.code, turned.reply.exit_code, spent(agent).calls) == ("model-busy", 1, 7)
    assert agent("Hi", fail(429, **{"Retry-After": "3600"})).code == "model-busy"
    agent("Go on", say("Yes."))
    assert agent.sent.results == ["Wrote a.js (1 line)."]


@pytest.mark.parametrize("ending", ["drop", "cut"])
def test_nothing_of_a_broken_stream_is_run(agent, folder, ending, monkeypatch):
    monkeypatch.setattr("orchestrator.agent.calls._WAITS", (0, 0))
    broken = replace(say("Half of it") + call("write_file", path="b.js", content="two"), ending=ending)
    turned = agent("Write", WRITE, broken, broken, broken)
    assert turned.code == "model-dropped" and "broke off" in turned.reply.notices[0]
    assert sorted(path.name for path in folder.glob("*.js")) == ["a.js"]
    assert spent(agent).generated_tokens > 7 + 3 * 10
    assert turned.reply.data["answer"] == "Half of it"
    assert agent("Go on", broken, say("Whole.")).reply.data["answer"] == "Whole."
    assert agent.sent.results == ["Wrote a.js (1 line)."] and "b.js" not in agent.sent.text


def test_a_call_cut_off_by_the_token_limit_is_not_run(agent, folder):
    cut = replace(WRITE + call("delete_file", path="a.js"), ending="length")
    turned = agent("Write", cut, say("And so", ending="length"))
    assert (folder / "a.js").exists() and agent.sent.results[1].startswith("cut-off:")
    assert turned.code == "model-cut-off"


def test_silence_is_a_time_out(agent):
    agent.env["ORCHESTRATOR_MODEL_TIMEOUT"] = "1"
    turned = agent("Hi", hang("Let me see"))
    assert turned.code == "model-timeout" and "ORCHESTRATOR_MODEL_TIMEOUT" in turned.reply.notices[0]


def test_a_cancelled_turn_keeps_its_work(agent, model, folder):
    async def interrupt(when):
        task = asyncio.create_task(run_turn(agent.context, "Write", lambda event: when(event) and task.cancel()))
        with pytest.raises(asyncio.CancelledError):
            await task

    model.script(
        WRITE, hang("Thinking hard"), call("write_file", path="b.js", content="") + call("delete_file", path="a.js")
    )
    asyncio.run(interrupt(lambda event: isinstance(event, Text)))
    asyncio.run(interrupt(lambda event: isinstance(event, ToolCall)))
    assert [turn.state for turn in History(folder).conversation().turns] == ["interrupted"] * 2
    assert (folder / "a.js").exists()
    agent("Go on", say("Yes."))
    assert [result.split()[:2] for result in agent.sent.results] == [
        ["Wrote", "a.js"],
        ["Wrote", "b.js"],
        ["interrupted:", "The"],
    ]
    assert agent.sent.text.count("The user stopped this turn.") == 2


def test_an_empty_answer_leaves_a_valid_conversation(agent):
    assert agent("Write", say("Writing.") + WRITE, say(" \n")).reply.notices == ("The model gave no answer.",)
    assert agent("Go on", say("Yes.")).said == "Yes."


def test_a_key_is_never_shown_or_stored(agent, folder):
    pasted = "sk-ant-api03-" + "Zx9" * 20
    (folder / "config.js").write_text(f"const key = '{KEY}';\n")
    echo = (
        say(f"Your key is {KEY}, or {pasted}")
        + call("write_file", path="b.js", content=KEY)
        + call("read_file", path="config.js")
    )
    turned = agent(f"Use {KEY} or {pasted}", echo, fail(401, f"{'x' * 385} {KEY} is wrong"))
    assert turned.code == "model-key" and "Check ORCHESTRATOR_MODEL_KEY" in turned.reply.notices[0]
    assert turned.said == "Your key is [key hidden], or [key hidden]"
    assert turned.results[0].startswith("hidden-key:") and turned.results[1] == "const key = '[key hidden]';"
    stored = repr(History(folder).conversation()) + Allowance(agent.env).file.read_text()
    everything = stored + repr(turned) + repr([request.body for request in agent.model.requests])
    assert KEY[:12] not in everything and pasted[:20] not in everything


def test_a_providers_key_goes_to_no_other_address(agent, monkeypatch):
    headers = "X-Gate: hosted-gate\nAuthorization: Bearer hosted\nX-Api-Key: hosted"
    for provider in ("ANTHROPIC", "OPENAI"):
        for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "CUSTOM_HEADERS"):
            agent.env[f"{provider}_{name}"] = value = headers if name == "CUSTOM_HEADERS" else "hosted-key"
            monkeypatch.setenv(f"{provider}_{name}", value)
    del agent.env["ORCHESTRATOR_MODEL_KEY"]
    assert agent("Hi", say("Hello.")).code is None
    assert "hosted" not in repr(agent.sent.headers)


def test_a_redirect_is_not_followed(agent, protocol):
    with ScriptedModel(protocol=protocol) as elsewhere:
        turned = agent("Hi", fail(307, Location=f"{elsewhere.url}/v1/messages"))
    assert (turned.code, elsewhere.requests) == ("model-error", [])


def test_a_server_that_is_not_there_or_not_a_model(agent):
    assert agent("Hi", fail(404, "No such model")).code == "model-not-found"
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        agent.env["ORCHESTRATOR_MODEL_URL"] = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        assert agent("Hi").code == "model-unreachable"
