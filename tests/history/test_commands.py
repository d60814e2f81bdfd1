"""The commands as a user runs them, and the preview's checkpoints. None needs a browser."""

import asyncio

import pytest

from orchestrator.commands.dispatch import dispatch
from orchestrator.frontends.catalog import commands
from tests.history.support import put, take_turn
from tests.in_process import InProcessWorkspace, context_for
from tests.support import Workspace, eventually, write_extension


@pytest.fixture
def shell(folder):
    return InProcessWorkspace(folder)


def as_agent(folder, name, **arguments):
    return asyncio.run(dispatch(commands()[name], arguments, context_for(folder, {}, "agent")))


def test_checkpoint_list_and_restore_with_no_manifest(shell, folder):
    assert (shell("checkpoints").out, list(folder.iterdir())) == ("", [])
    put(folder, {"a.js": "1", "orchestrator.toml": "not toml"})
    assert shell("checkpoint", "popup", "works").out == "Checkpoint 1: popup works (2 files changed)\n"
    assert Workspace(folder)("checkpoint", "two\nlines \udce9", "--json").json["id"] == "2"
    put(folder, {"a.js": "2"})
    assert "`orchestrator restore 3` undoes this" in shell("restore", "1").out
    assert (folder / "a.js").read_text() == "1"
    assert [line.split()[0] for line in shell("checkpoints").out.splitlines()] == ["3", "2", "1"]
    assert shell("restore", "3", "--json").json["written"] == ["a.js"]
    (newest,) = shell("checkpoints", "--last", "1", "--json").json["checkpoints"]
    assert (newest["message"], newest["changed"]) == ("Before restoring checkpoint 3", ["a.js"])


def test_bad_input_is_refused(shell):
    shell.refused("no-such-checkpoint", "restore", "7")
    shell.refused("no-such-checkpoint", "rewind", "9" * 30)
    shell.refused("no-such-branch", "resume-branch", "main")
    shell.refused("usage", "checkpoint", " ", code=2)


def test_rewind_says_which_branch_goes(shell, history, folder):
    first, *_ = (history.rewind(take_turn(history, f"try {n}").checkpoint).branch for n in range(3))
    listed = shell("branches")
    assert listed.out.splitlines()[-1].split()[0] == str(first.id)
    assert f"the next rewind drops branch {first.id}" in listed.err
    turn = take_turn(history, "try 3", {"a.js": "3"})
    assert f"branch {first.id}, is dropped" in shell("rewind", turn.checkpoint).out
    newest = shell("branches", "--json").json["branches"][0]
    assert shell("resume-branch", newest["id"], "--json").json["written"] == ["a.js"]


def test_changes_are_printed_once(shell, history, folder):
    take_turn(history, "one", {"a.js": "1\n", "b.js": "1\n"})
    put(folder, {"a.js": "2\n"})
    assert shell("changes").out == "# Changes since your last turn\n\n--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-1\n+2\n"
    assert shell("changes").out == "No edits outside the terminal since your last turn.\n"
    assert "+++ b/b.js" in shell("changes", "--agent").out
    assert history.marks() == []


def test_the_agent_can_neither_rewind_nor_clear_its_marks(history, folder):
    turn = take_turn(history, "one", {"a.js": "1"})
    for name, arguments in [
        ("rewind", {"id": str(turn.checkpoint)}),
        ("resume-branch", {"id": "1"}),
        ("changes", {"agent": True}),
    ]:
        assert as_agent(folder, name, **arguments).data["error"]["code"] == "not-allowed"
    assert as_agent(folder, "checkpoint", message=["mine"]).data["author"] == "agent"


def test_a_starter_is_the_first_checkpoint(shell, folder):
    shell("template", "counter")
    put(folder, {"popup.js": None})
    assert shell("changes", "--json").json["paths"] == ["popup.js"]


def test_the_lists_do_not_remind_the_agent_of_a_rewound_turn(shell, history, folder):
    history.rewind(take_turn(history, "forget this", {"a.js": "1"}).checkpoint)
    for name in ("checkpoints", "branches"):
        assert "forget this" in shell(name).out
        reply = as_agent(folder, name)
        assert reply.text and "forget this" not in f"{reply.text}{reply.data}"


def test_the_preview_takes_a_checkpoint_at_each_edit_cycle(history, folder):
    def messages():
        return [one.message for one in reversed(history.checkpoints())]

    write_extension(folder, "1")
    with InProcessWorkspace(folder) as shell:
        shell("build")
        shell("build")
        put(folder, {"background.js": "2"})
        shell("build")
        assert messages() == ["The files as first seen", "Edited background.js"]

        with history.begin_turn("one"):
            put(folder, {"notes.md": "no build holds this, and no command follows it"})
            eventually(lambda: messages()[-1] == "Edited notes.md")
        assert history.checkpoints()[0].turn == 1

        manifest = (folder / "manifest.json").read_text()
        for broken in ("{", "{ "):
            put(folder, {"manifest.json": broken})
            shell("build", code=1)
        assert messages()[4:] == ["Edited manifest.json (does not build)"] * 2

        put(folder, {".orchestrator/history.db": "damaged" * 99, "manifest.json": manifest})
        assert "No checkpoint was taken of the latest edit. history-damaged: " in shell("build").err


def test_a_key_pasted_into_a_message_is_not_stored(folder):
    key = "0123456789abcdefghij"
    assert "[key hidden]" in InProcessWorkspace(folder, OPENAI_API_KEY=key)("checkpoint", "with", key).out
    assert key.encode() not in (folder / ".orchestrator" / "history.db").read_bytes()
