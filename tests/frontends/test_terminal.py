import json
import re
import signal
import stat
import subprocess

import psutil
import pytest

from tests.in_process import InProcessWorkspace
from tests.pseudo_terminal import CTRL_C, CTRL_D, CTRL_U, TAB, UP, Terminal
from tests.support import PROGRAM, environment, eventually, first_named, survivors, write_extension

REFUSES = "Firefox refuses this build:"
GECKO_SENTENCE = "background.service_worker is currently disabled. Add background.scripts."


def piped(folder, script, **variables):
    command = [*PROGRAM, "-C", folder, "terminal"]
    return subprocess.run(command, input=script.encode(), env=environment(**variables), capture_output=True)


def test_commands_help_and_completion_need_no_model_and_a_request_says_how_to_set_one(tmp_path):
    with Terminal(tmp_path) as terminal:
        assert "ORCHESTRATOR_MODEL" in terminal.enter("verify that the popup works")
        assert "counter" in terminal.enter("template list")
        assert "Started" in terminal.enter("template counter")
        terminal.enter("checkpoint it's working")
        assert "it's working" in terminal.enter("checkpoints")
        assert terminal.colour_of("checkpoints") == "cyan"
        assert "Did you mean `preview-open`?" in terminal.enter("preview-opn popup")
        assert terminal.colour_of("Did you mean") == "red"
        manual = terminal.enter("help")
        assert "preview-click" in manual and "/new" in manual
        assert max(map(len, manual.split("\n"))) < terminal.screen.columns
        assert "already" in terminal.enter("terminal")
        assert "MCP client" in terminal.enter("mcp")
        assert json.loads(terminal.enter("stop --json")) == {"schema": 1, "stopped": False}

        for start, whole in [
            ("preview-nav", "preview-navigate"),
            ("preview-navigate pro", "preview-navigate product"),
            ("verify --eng", "verify --engine"),
            ("verify --engine f", "verify --engine firefox"),
            ("/ne", "/new"),
        ]:
            terminal.press(start + TAB)
            terminal.until(lambda whole=whole: terminal.typed == f"> {whole}")
            terminal.press(CTRL_C)
            terminal.until(terminal.at_prompt)
        terminal.press("restore " + TAB)
        terminal.until(lambda: re.search(r"\d +it's working", terminal.text.rpartition("> restore")[2]))
        terminal.press(CTRL_C)
        terminal.until(terminal.at_prompt)
        terminal.press(CTRL_D)
        assert terminal.exit_status() == 0


def test_history_is_private_and_holds_no_key_or_password(tmp_path):
    key = "0123456789abcdef-of-the-user"
    with Terminal(tmp_path, ORCHESTRATOR_MODEL_KEY=key) as terminal:
        for line in ("preview-type #pw hunter2 --host", "preveiw-type #pw hunter3", "previewtype hunter4"):
            terminal.enter(line)
        for line in (f"preview-eval '{key}'", " preview-eval 'hunter5'", "help stop"):
            terminal.enter(line)
        terminal.press("exit\r")
        assert terminal.exit_status() == 0
    file = tmp_path / ".orchestrator" / "terminal-history.json"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "preview-type #pw" in file.read_text() and not re.search(f"hunter|{key}", file.read_text())

    with Terminal(tmp_path, NO_COLOR=1) as terminal:
        terminal.press(UP * 2)
        terminal.until(lambda: terminal.typed == "> help stop")
        terminal.press(CTRL_U)
        terminal.enter("biuld")
        assert terminal.colour_of("Did you mean") == "default"


@pytest.mark.browser
def test_geckos_refusal_stays_above_the_prompt_until_an_outside_edit_mends_it(tmp_path):
    worker = {"service_worker": "background.js"}
    folder = write_extension(tmp_path / "x", "", popup="", files={"popup.html": "<input id=name><p id=save>x"})
    (folder / "orchestrator.toml").write_text('adapt = false\nengine = "firefox"\n')

    def set_background(background):
        manifest = json.loads((folder / "manifest.json").read_text())
        (folder / "manifest.json").write_text(json.dumps({**manifest, "background": background}, indent=2))

    with InProcessWorkspace(folder) as workspace, Terminal(folder) as terminal:

        def on_show():
            return terminal.rows[: terminal.screen.cursor.y][-2:] == [REFUSES, GECKO_SENTENCE]

        assert REFUSES not in terminal.text
        terminal.enter("preview-firefox")
        assert on_show() and terminal.colour_of(GECKO_SENTENCE) == terminal.colour_of("FAIL") == "red"
        terminal.enter("checkpoints")
        assert on_show() and terminal.text.count(REFUSES) == 1

        set_background({"scripts": ["background.js"]})
        terminal.until(lambda: not re.search("Firefox refuse[sd] (this|an earlier)", terminal.text))
        terminal.enter("preview-open popup")
        assert "Clicked 1" in terminal.enter("preview-click #save")
        terminal.enter("preview-type #name it's two words")
        assert terminal.enter("preview-eval document.querySelector('#name').value") == '"it\'s two words"'
        terminal.enter(r"preview-eval console.log('\x1b]0;taken\x07\x1b[2J\x9b2J')")
        assert "taken" in terminal.enter("preview-logs") and terminal.screen.title == ""

        set_background(worker)
        terminal.until(on_show)
        terminal.enter("stop")
        assert on_show()
        set_background({"scripts": ["background.js"]})
        terminal.shows("Firefox refused an earlier build.")
        assert REFUSES not in terminal.text
        assert workspace("stop").out == "No preview is running.\n"
        assert "PASS" in terminal.enter("verify") and "an earlier build" not in terminal.text


@pytest.mark.browser
def test_ctrl_c_ends_a_command_and_its_browser_but_not_the_terminal(tmp_path):
    write_extension(tmp_path, "setTimeout(function again() { setTimeout(again, 50); }, 50);")
    with InProcessWorkspace(tmp_path), Terminal(tmp_path) as terminal:
        process = psutil.Process(terminal.child.pid)
        # Playwright's driver starts first, and then the browser.
        for stops, program in enumerate(("node", "chromium"), 1):
            terminal.press("verify --engine chromium --settle 600\r")
            terminal.until(lambda program=program: first_named(process.children(recursive=True), program))
            started = process.children(recursive=True)
            terminal.press("thrown away" + CTRL_C)
            terminal.until(lambda stops=stops: terminal.text.count("Stopped.") == stops and terminal.at_prompt())
            eventually(lambda started=started: not survivors(started))

        terminal.press("serve\r")
        terminal.until(lambda: (tmp_path / ".orchestrator" / "preview.json").exists())
        terminal.press(CTRL_C)
        terminal.until(lambda: "Serving on port" in terminal.text and terminal.at_prompt())
        assert terminal.enter("stop") == "No preview is running."

        terminal.press("build\rhelp build\r")
        terminal.until(lambda: "Compile now" in terminal.text and terminal.at_prompt())
        assert terminal.text.index("Built ") < terminal.text.index("> help build")
        terminal.child.kill(signal.SIGTERM)
        assert terminal.exit_status() == 128 + signal.SIGTERM


def test_the_prompt_keeps_no_idle_preview_alive(tmp_path):
    folder = write_extension(tmp_path / "my café", "")
    with InProcessWorkspace(folder), Terminal(folder, ORCHESTRATOR_IDLE_TIMEOUT=3) as terminal:
        assert "Built" in terminal.enter("build")
        terminal.until(lambda: not (folder / ".orchestrator" / "preview.json").exists())


def test_a_pipe_is_read_line_by_line(tmp_path):
    ran = piped(tmp_path, "\ufefftemplate counter\r\n\r\nbiuld\r\ncheckpoint café\r\ncheckpoints --last 1")
    assert ran.returncode == 0 and "café" in ran.stdout.decode().splitlines()[-1]
    assert b"Did you mean `build`?" in ran.stderr and b"\x1b" not in ran.stdout + ran.stderr
    ran = piped(tmp_path, "restore 99\nexit\ncheckpoints\n")
    assert (ran.returncode, ran.stdout) == (1, b"")
