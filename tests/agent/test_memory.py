"""Rewinding, fresh conversations and compaction, as the model sees them."""

import json

import pytest

from orchestrator.agent.allowance import Allowance
from orchestrator.errors import Refusal
from orchestrator.history.api import History
from tests.scripted_model import call, fail, say

CONTEXT = 20_000


def or_summary(step):
    """A request for a summary offers no tools."""
    return lambda request: step if request.tools else say(f"SUMMARY of {request.text[:40]}")


def test_a_rewind_takes_back_memory_and_resuming_returns_it(agent, folder):
    turns = [
        agent(f"Write {n}", call("write_file", path="a.js", content=n), say(f"Wrote {n}.")) for n in ("one", "two")
    ]
    agent("Check", say("Fine."))
    whole = agent.sent.items
    history = History(folder)
    branch = history.rewind(int(turns[1].reply.data["checkpoint"])).branch
    agent("What now?", say("Nothing."))
    assert agent.sent.prompts == ["Write one", "What now?"] and "two" not in agent.sent.text
    assert (folder / "a.js").read_text() == "one"
    history.resume_branch(branch.id)
    agent("And?", say("Nothing."))
    assert agent.sent.items[: len(whole)] == whole and "What now?" not in agent.sent.text
    agent("Afresh", say("Hello."), new=True)
    assert agent.sent.text == "Afresh"


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_a_long_conversation_is_compacted(agent, model, folder):
    agent.env["ORCHESTRATOR_MODEL_CONTEXT"] = str(CONTEXT)
    model.then = or_summary(say("word " * 1400))
    turns = [agent(f"Prompt {n}") for n in range(7)]
    assert [turned.code for turned in turns] == [None] * 7
    assert "SUMMARY of User: Prompt 0" in agent.sent.prompts[0] and "Prompt 1" not in agent.sent.prompts
    assert not any("SUMMARY" in turned.said for turned in turns)
    assert Allowance(agent.env).standing().day.spent.calls == len(model.requests) > 7
    with pytest.raises(Refusal, match="compacted"):
        History(folder).rewind(int(turns[0].reply.data["checkpoint"]))


@pytest.mark.parametrize("protocol", ["openai", "anthropic"])
def test_one_long_turn_stays_within_the_context(agent, model, folder):
    agent.env["ORCHESTRATOR_MODEL_CONTEXT"] = str(CONTEXT)
    (folder / "big.js").write_text("some code here;\n" * 5_000)
    read = call("read_file", path="big.js")
    steps = [*[read] * 8, sum([read] * 40, read), call("write_file", path="b.js", content="z" * 90_000), say("Done.")]
    agent("Earlier", say("Yes."))
    model.then = lambda request: steps.pop(0) if request.tools else say("SUMMARY")
    assert agent("Read it all").said == "Done."
    assert max(len(json.dumps(request.body)) for request in model.requests) < CONTEXT * 3
    recapped = [request for request in model.requests if request.tools and "SUMMARY" in request.text]
    assert recapped[0].results and all("Read it all" in request.prompts[-1] for request in recapped)
    conversation = History(folder).conversation()
    assert conversation.summary is None and conversation.turns[1].messages.count('"tool-return"') == 50
    agent("Next", say("Yes."))
    assert len(agent.sent.text) < 1000


def test_the_smallest_context_has_fewer_tools_and_room_for_a_prompt(agent):
    agent("Hi", say("Hello."))
    every = len(agent.sent.tools)
    agent.env["ORCHESTRATOR_MODEL_CONTEXT"] = "16000"
    assert agent("word " * 400, say("Fine.")).said == "Fine."
    assert len(agent.sent.tools) < every / 2


def test_a_small_context_still_reaches_every_command_under_the_same_rules(agent, folder):
    agent.env["ORCHESTRATOR_MODEL_CONTEXT"] = "32000"
    turned = agent(
        "Keep this",
        call("describe-command", name="checkpoint"),
        call("run-command", name="checkpoint", arguments={"message": "kept"}),
        call("run-command", name="rewind", arguments={"id": "1"}),
        call("run-command", name="chekpoint"),
        say("Done."),
    )
    assert "checkpoint" not in agent.sent.tools and "run-command" in agent.sent.tools
    about, taken, refused, slip = turned.reply.data["tools"]
    assert '"message"' in about["result"] and (taken["written"], taken["ok"]) == ("checkpoint kept", True)
    assert refused["result"].startswith("not-allowed") and "Did you mean checkpoint?" in slip["result"]
    assert "kept" in [one.message for one in History(folder).checkpoints()]


def test_a_provider_that_finds_it_too_long_gets_a_summary(agent):
    agent("First", say("word " * 2000))
    turned = agent(
        "Second", fail(400, "This model's maximum context length is 4096 tokens."), say("SUMMARY"), say("Fine.")
    )
    assert turned.said == "Fine." and "word" not in agent.sent.text


def test_a_failed_summary_loses_nothing(agent, folder):
    agent("First", say("word " * 9000))
    agent.env["ORCHESTRATOR_MODEL_CONTEXT"] = str(CONTEXT)
    assert agent("Second", fail(401)).code == "model-key"
    assert [turn.prompt for turn in History(folder).conversation().turns] == ["First", "Second"]
    assert agent("x" * 50_000).code == "limit-exceeded"


def test_only_one_turn_runs_at_a_time(agent, folder):
    with History(folder).begin_turn("Elsewhere"):
        assert agent("Hi").code == "turn-running"
    agent("Hi", say("Hello."))
    assert agent.sent.prompts == ["Elsewhere", "Hi"]
