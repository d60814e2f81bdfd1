"""A process takes seconds to load the agent, so these share two: one on a pipe, and then one on a terminal."""

import subprocess

import pytest

from tests.pseudo_terminal import CTRL_C, CTRL_D, Terminal
from tests.scripted_model import ScriptedModel, call, hang, say
from tests.support import PROGRAM, environment, write_extension

MARK = "Written by the agent: notes.txt."
PUBLISH = call("publish", store="firefox", dry_run=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_extension(tmp_path_factory.mktemp("talk"))


@pytest.fixture(scope="module")
def model():
    with ScriptedModel(then=say("Understood.")) as model:
        yield model


@pytest.fixture(scope="module")
def piped(folder, model):
    model.script(PUBLISH, say("I may\nnot."), say("Yes?"), say("Noted: teal."))
    command = [*PROGRAM, "-C", folder, "terminal"]
    lines = "ship it\ny\nmy colour is teal\n"
    return subprocess.run(command, input=lines, env=environment(**model.variables), capture_output=True, text=True)


@pytest.fixture(scope="module")
def terminal(folder, model, piped):
    with Terminal(folder, **model.variables) as terminal:
        yield terminal
        terminal.press(CTRL_D)
        assert terminal.exit_status() == 0


def test_a_piped_request_goes_to_the_agent_and_no_line_confirms(piped, model):
    assert piped.stdout == "I may\nnot.\nYes?\nNoted: teal.\n"
    assert "needs-confirmation" in model.requests[1].results[-1]


def test_the_conversation_resumes_until_new(terminal, model):
    assert "my colour is teal" in terminal.text and "Noted: teal." in terminal.text
    terminal.enter("do you remember?")
    assert "teal" in str(model.requests[-1].body)
    assert "fresh conversation" in terminal.enter("/new")
    terminal.enter("and now?")
    assert "teal" not in str(model.requests[-1].body)


def test_a_turn_streams_and_ctrl_c_ends_only_the_turn(terminal, model):
    calls, stops = len(model.requests), terminal.text.count("Stopped.")
    for line in ("checkpoints", "preview-opn popup", "verify --engin x"):
        terminal.enter(line)
    assert len(model.requests) == calls

    model.script(hang("Let me think "))
    terminal.press("build a popup that counts clicks\r")
    terminal.shows("Let me think")
    terminal.press(CTRL_C)
    terminal.until(lambda: terminal.text.count("Stopped.") == stops + 1 and terminal.at_prompt())

    model.script(
        say("Writing \x1b]0;taken\x07\x1b[2J it.") + call("write_file", path="notes.txt", content="hi\n"),
        say("All written."),
    )
    shown = terminal.enter("go on")
    assert shown.count("All written.") == 1 and "write_file" in shown
    assert r"\x1b[2J" in shown and terminal.screen.title == ""
    assert "build a popup that counts clicks" in str(model.requests[-1].body)
    assert MARK in terminal.text
    assert "+hi" in terminal.enter("changes --agent") and MARK not in terminal.text


def test_only_an_answer_to_the_question_confirms(terminal, model):
    def answer(request, keys):
        model.script(PUBLISH)
        terminal.press(request)
        terminal.until(lambda: terminal.typed == "Run `publish --store firefox --dry-run`? [y/N] ")
        terminal.press(keys)
        terminal.until(lambda: "[y/N]" not in terminal.typed and terminal.typed.startswith("> "))
        return model.requests[-1].results

    assert "not-confirmed" in answer("ship it\ry", "\r")[-1]
    terminal.until(lambda: terminal.typed == "> y")
    assert "not-confirmed" not in answer("es, ship it\r", "y\r")[-1]
    calls, stops = len(model.requests), terminal.text.count("Stopped.")
    answer("again\r", CTRL_C)
    assert (terminal.text.count("Stopped."), len(model.requests)) == (stops + 1, calls + 1)
