"""The Code tab's console shows a stored turn as it showed that turn while it ran."""

import asyncio
from dataclasses import replace

import pytest

from orchestrator.history.api import History
from orchestrator.web.board import Board
from orchestrator.web.console import Console
from orchestrator.web.variable_lines import may_hold_a_key
from tests.scripted_model import call, fail, hang, say

WRITE = say("Writing.") + call("write_file", path="a.js", content="one")
CUT = replace(say("Half of it"), ending="cut")


async def entries_on(board):
    sections = await anext(board.follow())
    entries = [sections[f"entry {number}"] for number in sections.get("entries", ())]
    return [(one.kind, one.text, one.state, one.detail) for one in entries if "Trying again" not in one.text]


async def until(check):
    while not await check():
        await asyncio.sleep(0.01)


def console_of(agent):
    board = Board()
    return board, Console(board, lambda: replace(agent.context, caller="http"), lambda _: None, lambda _: None)


async def after_a_restart(agent):
    board, console = console_of(agent)
    console.watched = True
    following = asyncio.create_task(console.follow_conversation())
    await until(lambda: entries_on(board))
    following.cancel()
    return await entries_on(board)


@pytest.mark.parametrize(
    ("steps", "texts", "ending"),
    [
        ([WRITE, call("read_file", path="absent"), say("Done.")], ["Writing.", "Done."], "Not verified"),
        ([CUT, CUT, say("Whole.")], ["Whole."], "Whole."),
        ([CUT, CUT, CUT], ["Half of it"], "model-dropped: "),
        ([say("Looking.") + call("list_files"), say("")], ["Looking."], "The model gave no answer."),
        ([say("Looking.") + call("list_files"), fail(401)], ["Looking."], "model-key: "),
        ([WRITE, hang("Thinking aloud.")], ["Writing.", "Thinking aloud."], "Stopped."),
    ],
)
def test_a_turn_looks_the_same_after_a_restart(agent, model, monkeypatch, steps, texts, ending):
    monkeypatch.setattr("orchestrator.agent.calls._WAITS", (0, 0))
    model.script(*steps)

    async def both():
        board, console = console_of(agent)

        async def has_ended():
            if any(text == "Thinking aloud." for _, text, *_ in await entries_on(board)):
                console.stop()
            return (await anext(board.follow()))["busy"] is False

        console.start("Please do it")
        await until(has_ended)
        return await entries_on(board), await after_a_restart(agent)

    live, stored = asyncio.run(both())
    assert live == stored
    assert [text for kind, text, *_ in live if kind == "text"] == texts and live[-1][1].startswith(ending)


def test_a_turn_that_was_killed_or_that_an_older_release_stopped_is_marked(agent, folder):
    with History(folder).begin_turn("Killed"):
        pass
    with History(folder).begin_turn("Older") as turn:
        turn.end("It is half", interrupted=True)
    early = "This turn ended early."
    assert [entry[1] for entry in asyncio.run(after_a_restart(agent))] == [
        "Killed",
        early,
        "Older",
        "It is half",
        early,
    ]


def test_only_a_line_for_a_shell_is_taken_for_a_key():
    for_a_shell = [
        "export ANTHROPIC_API_KEY=hunter2",
        "OPENAI_API_KEY = hunter2 is my key",
        "Use this:\nORCHESTRATOR_MODEL_KEY=hunter2",
        "# .env\nDB_PASS=hunter2\nDB_USER=me",
        'export WEB_EXT_API_SECRET="a b"; orchestrator publish',
        "$env:MY_TOKEN = 'hunter2'",
        "GITHUB_TOKEN = hunter2",
        "A_B=1 C_D=hunter2 orchestrator code",
    ]
    prompts = [
        "MAX_COUNT = 10 should be the limit",
        "MAX_COUNT=10 should be the limit",
        "MAX_COUNT = 10",
        "set MAX_COUNT=10 in popup.js",
        'STORAGE_KEY = "notes" is misspelt',
        "Why does this fail?\nMAX_COUNT=10",
        'ask "DB_PASS=x"',
    ]
    assert [line for line in [*for_a_shell, *prompts] if may_hold_a_key(line)] == for_a_shell
