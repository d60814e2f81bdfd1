"""`--step`, and the commands that a report prints, run through a shell as they are printed."""

import asyncio
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from orchestrator.agent.verdict import overruled
from orchestrator.commands.again import with_commands
from orchestrator.commands.scenario_file import given_scenarios, read_scenario
from orchestrator.commands.verdicts import verify
from orchestrator.errors import UsageError
from orchestrator.notes import Note
from orchestrator.reply import Reply
from orchestrator.reports.verdict_text import verdicts_text
from tests.in_process import context_for
from tests.reports.made_up import made_result, page_of
from tests.support import environment, page, run, write_extension

OPEN = "preview-open popup"
EXPLORING = {"explore": True, "budget": 5.0}


def commands_in(text):
    return re.findall(r"(?m)^  \S+ +again +(.*)$", text)


def printed(folder, result, **given):
    return commands_in(verdicts_text([with_commands(result, verify, given, context_for(folder))]))


def in_a_shell(command, cwd):
    env = environment()
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    return subprocess.run(["sh", "-c", command], cwd=cwd, env=env, capture_output=True, text=True)


@pytest.mark.parametrize(
    "lines",
    [
        ["# A comment", OPEN, "", "preview-type #name \u201cZoë M\u201d # hers\r\npreview-click #go --engine firefox"],
        [OPEN, "preview-clik #go"],
        ["# Nothing"],
        ["preview-navigate --online"],
        ["preview-upload input ../outside.txt"],
        [OPEN] * 1001,
        ["#" * 600_000] * 2,
    ],
)
def test_steps_are_read_and_refused_as_a_files_lines_are(tmp_path, lines):
    def outcome(read):
        try:
            return read()
        except UsageError as refusal:
            return refusal.code, refusal.message

    context = context_for(tmp_path)
    (tmp_path / "--step").write_bytes("\n".join(lines).encode())
    assert outcome(lambda: given_scenarios(context, lines)[0]) == outcome(lambda: read_scenario(context, "--step"))


def test_the_agents_pass_with_steps_counts_only_once_a_plain_verify_agrees(tmp_path):
    (tmp_path / "manifest.json").write_text("{")
    passed, context = Reply("PASS", {"verdict": "PASS"}), context_for(tmp_path)
    assert asyncio.run(overruled(verify, {}, passed, context)) is None
    *_, fresh = asyncio.run(overruled(verify, {"step": [OPEN]}, passed, context))
    assert fresh.data["verdict"] == "FAIL"


def test_each_finding_has_a_command_with_its_own_steps(tmp_path):
    shared, own = Note("a", steps=(OPEN,)), Note("b", steps=(OPEN, """preview-type #a "it's $HOME\""""))
    result = made_result([shared], [shared, own])
    first, second = printed(tmp_path, result, scenario=["earlier.txt"], **EXPLORING)
    assert first == "orchestrator verify --step 'preview-open popup'"
    assert shlex.split(second)[2:] == ["--engine", "firefox", "--step", OPEN, "--step", own.steps[1]]
    shown = page_of(with_commands(result, verify, EXPLORING, context_for(tmp_path)))
    assert [one.text for one in shown.find_class("command")] == [first, second]


@pytest.mark.parametrize(
    ("step", "given", "flags"),
    [
        ("preview-type #password ••••••", {"scenario": ["login.txt"]}, "--scenario login.txt"),
        (OPEN, {"older": ["old.zip"]}, "--from old.zip"),
        ("preview-upload input gone.txt", {"build": True}, "--build"),
    ],
)
def test_where_steps_cannot_serve_the_command_is_the_one_that_was_given(tmp_path, step, given, flags):
    commands = printed(tmp_path, made_result([Note("a", steps=(step,))]), **given, **EXPLORING)
    assert commands == [f"orchestrator verify --engine chromium --explore --budget 5.0 {flags}"]


def test_a_command_starts_as_the_one_that_was_typed_did(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    context = context_for(tmp_path / "a b", {"ORCHESTRATOR_STARTED_AS": "tools/run"}, owns_screen=True)
    [failed, _] = with_commands(made_result([Note("a")]), verify, {}, context).runs
    assert failed.command == "tools/run -C 'a b' verify --engine chromium"


def test_a_difference_is_repeated_in_both_browsers(tmp_path):
    plain = Note("storage.local.a differs.", "eyes", kind="difference")
    assert printed(tmp_path, made_result([plain], [plain]), strict=True) == ["orchestrator verify --strict"]
    found = replace(plain, steps=(OPEN,))
    commands = printed(tmp_path, made_result([found], [found]), strict=True, **EXPLORING)
    assert commands == [f"orchestrator verify --strict --step '{OPEN}'"]


@pytest.mark.browser
def test_the_printed_commands_bring_an_error_and_a_difference_again(tmp_path):
    body = """<button id="it's">Go</button><button id="keep">Keep</button>"""
    code = """document.querySelector("button").onclick = () => missing();
keep.onclick = () => chrome.storage.local.set({ engine: "userAgentData" in navigator });"""
    write_extension(tmp_path / "my work" / "the one", popup=code, files={"popup.html": page("popup.js", body)})
    found = run("-C", "my work", "verify", "the one", "--explore", "--strict", cwd=tmp_path)
    error, difference = (in_a_shell(command, tmp_path) for command in commands_in(found.out))
    assert (error.returncode, difference.returncode) == (1, 1), found.out
    assert "missing is not defined" in error.stdout and "explored" not in error.stdout
    assert "engine" in difference.stdout.partition(" error ")[2] and "missing" not in difference.stdout
