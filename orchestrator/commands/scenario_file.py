"""A scenario, from a file or from `--step`: one action on each line."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orchestrator.commands.actions import ACTION_COMMANDS
from orchestrator.commands.dispatch import check_allowed
from orchestrator.commands.registry import CommandContext, Invocation
from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.action import action_from
from orchestrator.reply import Reply
from orchestrator.verify.scenario import Line, Scenario
from orchestrator.workspace.suite import read_suite
from orchestrator.workspace.suite_files import matching_files

SIZE_LIMIT = 1_000_000
LINE_LIMIT = 10_000
STEP_LIMIT = 1000
GIVEN_STEPS = "--step"


def read_scenarios(context: CommandContext, names: Sequence[str] | None) -> tuple[Scenario, ...]:
    """Those of `--scenario`, or else the suite's."""
    if names:
        return tuple(read_scenario(context, name) for name in dict.fromkeys(names))
    of_suite = matching_files(context.workspace, read_suite(context.workspace).scenarios, "scenarios")
    return tuple(replace(read_scenario(context, name), is_from_suite=True) for name in of_suite)


def stored_steps(context: CommandContext, lines: Sequence[str]) -> Scenario | None:
    """None if they can no longer be read, as when they name a file that has gone."""
    try:
        return Scenario("steps", tuple(parse_line(text, number, context) for number, text in enumerate(lines, 1)))
    except Refusal:
        return None


def read_scenario(context: CommandContext, name: str) -> Scenario:
    return _scenario(context, name, _text(context.workspace, name))


def given_scenarios(context: CommandContext, steps: Sequence[str] | None) -> tuple[Scenario, ...]:
    """All the values of `--step` are the lines of one scenario."""
    if not steps:
        return ()
    text = "\n".join(steps)
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise UsageError("bad-scenario", f"{GIVEN_STEPS} is not UTF-8 text.") from None
    _check_size(GIVEN_STEPS, size)
    return (_scenario(context, GIVEN_STEPS, text),)


def _scenario(context: CommandContext, name: str, content: str) -> Scenario:
    """Whatever is wrong with it is refused here, before a browser starts."""
    texts = [(number, text.strip()) for number, text in enumerate(re.split(r"\r\n?|\n", content), 1)]
    texts = [(number, text) for number, text in texts if text and not text.startswith("#")]
    if not texts:
        raise UsageError("bad-scenario", f"{name} has no commands, so it would prove nothing.")
    if len(texts) > STEP_LIMIT:
        raise UsageError("limit-exceeded", f"{name} has {len(texts)} commands, and a scenario may have {STEP_LIMIT}.")
    lines = []
    for number, text in texts:
        try:
            lines.append(parse_line(text, number, context))
        except Refusal as refusal:
            raise UsageError("bad-scenario", f"{name}:{number}: {refusal.message}") from None
    return Scenario(name, tuple(lines))


def parse_line(text: str, number: int, context: CommandContext) -> Line:
    """The reverse of `Action.line`."""
    from orchestrator.commands.syntax.lines import read_line

    if len(text) > LINE_LIMIT:
        raise UsageError("limit-exceeded", f"A line may have {LINE_LIMIT} characters.")
    meaning = read_line(text, context.workspace, context.commands)
    if isinstance(meaning, Reply) and "error" in meaning.data:
        raise UsageError("usage", meaning.data["error"]["message"])
    if not isinstance(meaning, Invocation) or not (kind := context.commands[meaning.name].traits.action):
        name = text.split()[0]
        if name in ACTION_COMMANDS:
            raise UsageError("usage", f"{name} cannot take these words. See `orchestrator {name} --help`.")
        raise UsageError("usage", f"{name[:40]!r} is not a step. The steps are {', '.join(ACTION_COMMANDS)}.")
    check_allowed(context.commands[meaning.name], meaning.arguments, replace(context, caller="scenario"))
    engine = meaning.arguments["engine"]
    action = action_from(kind, meaning.arguments)
    if meaning.arguments.get("update_screenshots"):
        raise UsageError("usage", "With --update-screenshots this line could never fail. Give that to `verify`.")
    action.check_files(context.workspace)
    return Line(number, action, engine or "both")


def _check_size(name: str, size: int) -> None:
    if size > SIZE_LIMIT:
        raise UsageError("limit-exceeded", f"{name} is larger than the 1 MB that a scenario may be.")


def _text(workspace: Path, name: str) -> str:
    path = workspace / name
    if not path.is_file():
        raise UsageError("no-such-path", f"--scenario names {name or 'nothing'}, which is not a file.")
    _check_size(name, path.stat().st_size)
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError("bad-scenario", f"{name} is not UTF-8 text: save it as UTF-8.") from None
