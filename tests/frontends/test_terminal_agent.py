import subprocess

from tests.pseudo_terminal import CTRL_C, CTRL_D, Terminal
from tests.scripted_model import ScriptedModel, call, hang, say
from tests.support import PROGRAM, environment, write_extension

MARK = "Written by the agent: notes.txt."


def test_a_turn_streams_and_ctrl_c_ends_only_the_turn(tmp_path):
    write_extension(tmp_path)
    with ScriptedModel(hang("Let me think ")) as model, Terminal(tmp_path, **model.variables) as terminal:
        for line in ("checkpoints", "preview-opn popup", "verify --engin x"):
            terminal.enter(line)
        assert model.requests == []

        terminal.press("build a popup that counts clicks\r")
        terminal.shows("Let me think")
        terminal.press(CTRL_C)
        terminal.until(lambda: "Stopped." in terminal.text and terminal.at_prompt())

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


def test_the_conversation_resumes_until_new(tmp_path):
    write_extension(tmp_path)
    with ScriptedModel(say("Noted: teal."), then=say("Yes.")) as model:
        with Terminal(tmp_path, **model.variables) as terminal:
            terminal.enter("my colour is teal")
            terminal.press(CTRL_D)
            assert terminal.exit_status() == 0
        with Terminal(tmp_path, **model.variables) as terminal:
            assert "my colour is teal" in terminal.text and "Noted: teal." in terminal.text
            terminal.enter("do you remember?")
            assert "teal" in str(model.requests[-1].body)
            assert "fresh conversation" in terminal.enter("/new")
            terminal.enter("and now?")
            assert "teal" not in str(model.requests[-1].body)


def test_only_an_answer_to_the_question_confirms(tmp_path):
    publish = call("publish", store="firefox", dry_run=True)
    with ScriptedModel(then=say("Understood.")) as model, Terminal(tmp_path, **model.variables) as terminal:

        def answer(request, keys):
            model.script(publish)
            terminal.press(request)
            terminal.until(lambda: terminal.typed == "Run `publish --store firefox --dry-run`? [y/N] ")
            terminal.press(keys)
            terminal.until(lambda: "[y/N]" not in terminal.typed and terminal.typed.startswith("> "))
            return model.requests[-1].results

        assert "not-confirmed" in answer("ship it\ry", "\r")[-1]
        assert terminal.typed == "> y"
        assert "not-confirmed" not in answer("es, ship it\r", "y\r")[-1]
        calls = len(model.requests)
        answer("again\r", CTRL_C)
        assert "Stopped." in terminal.text and len(model.requests) == calls + 1


def test_with_no_model_a_request_says_how_to_set_one(tmp_path):
    with Terminal(tmp_path) as terminal:
        assert "ORCHESTRATOR_MODEL" in terminal.enter("verify that the popup works")
        assert "counter" in terminal.enter("template list")


def test_a_piped_request_goes_to_the_agent_and_no_line_confirms(tmp_path):
    with ScriptedModel(call("publish", store="firefox", dry_run=True), say("I may\nnot."), say("Yes?")) as model:
        command = [*PROGRAM, "-C", tmp_path, "terminal"]
        ran = subprocess.run(
            command, input="ship it\ny\n", env=environment(**model.variables), capture_output=True, text=True
        )
    assert ran.stdout == "I may\nnot.\nYes?\n"
    assert "needs-confirmation" in model.requests[1].results[-1]
