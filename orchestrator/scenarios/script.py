"""A scenario file: one of the preview's commands, or an expectation, on each line."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orchestrator.commands import expect, hands, state
from orchestrator.commands.dispatch import check_allowed
from orchestrator.commands.registry import Command, Context, Invocation, Reply, commands
from orchestrator.errors import Refusal, UsageError
from orchestrator.preview.expecting import Stored, Text

SIZE_LIMIT = 1_000_000
LINE_LIMIT = 10_000
STEP_LIMIT = 1000


@dataclass(frozen=True)
class Step:
    line: int
    command: Command
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Scenario:
    """`name` is the file as the user wrote it. Paths in its steps start from `workspace`."""

    name: str
    steps: tuple[Step, ...]
    workspace: Path
    env: Mapping[str, str]


def step_commands() -> dict[str, Command]:
    """Those that look at an installed build, or act on it."""
    return {name: one for name, one in commands().items() if one.group in (hands.GROUP, state.GROUP, expect.GROUP)}


def read_scenario(context: Context, name: str) -> Scenario:
    """Whatever is wrong with the file is refused here, before a browser starts."""
    lines = [(number, line.strip()) for number, line in enumerate(_text(context.workspace, name).split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
    if not lines:
        raise UsageError("bad-scenario", f"{name} has no commands, so it would prove nothing.")
    if len(lines) > STEP_LIMIT:
        raise UsageError("limit-exceeded", f"{name} has {len(lines)} commands, and a scenario may have {STEP_LIMIT}.")
    steps = []
    for number, line in lines:
        try:
            steps.append(Step(number, *_read_step(line, Context(context.workspace, context.env, "scenario"))))
        except Refusal as refusal:
            raise UsageError("bad-scenario", f"{name}:{number}: {refusal.message}") from None
    return Scenario(name, tuple(steps), context.workspace, context.env)


def _read_step(line: str, context: Context) -> tuple[Command, Mapping[str, Any]]:
    from orchestrator.frontends.lines import read_line

    if len(line) > LINE_LIMIT:
        raise UsageError("limit-exceeded", f"A line may have {LINE_LIMIT} characters.")
    meaning = read_line(line, context.workspace)
    if isinstance(meaning, Reply) and "error" in meaning.data:
        raise UsageError("usage", meaning.data["error"]["message"])
    allowed = step_commands()
    if not isinstance(meaning, Invocation) or meaning.name not in allowed:
        name = line.split()[0]
        if name in allowed:
            raise UsageError("usage", f"{name} cannot take these words. See `orchestrator {name} --help`.")
        raise UsageError("usage", f"{name[:40]!r} is not a step. The steps are {', '.join(allowed)}.")
    check_allowed(allowed[meaning.name], meaning.arguments, context)
    _check_expectation(meaning.name, meaning.arguments)
    return allowed[meaning.name], meaning.arguments


def _check_expectation(name: str, given: Mapping[str, Any]) -> None:
    if name == "expect-text":
        Text.of([given["target"], given["text"]], given["exact"], given["absent"])
    elif name == "expect-storage":
        Stored.of([given["area"], given["key"], given["value"]])


def _text(workspace: Path, name: str) -> str:
    path = workspace / name
    if not path.is_file():
        raise UsageError("no-such-path", f"--scenario names {name or 'nothing'}, which is not a file.")
    if path.stat().st_size > SIZE_LIMIT:
        raise UsageError("limit-exceeded", f"{name} is larger than the 1 MB that a scenario may be.")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError("bad-scenario", f"{name} is not UTF-8 text: save it as UTF-8.") from None
