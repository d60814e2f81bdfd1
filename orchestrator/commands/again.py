"""The commands with which a user meets a run's faults again."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from orchestrator.commands.registry import Command, CommandContext
from orchestrator.commands.scenario_file import stored_steps
from orchestrator.harness.passwords import BULLET
from orchestrator.notes import Note
from orchestrator.verify.result import Difference, ExtensionResult, Run


def with_commands(
    result: ExtensionResult, verify: Command, given: Mapping[str, Any], context: CommandContext
) -> ExtensionResult:
    """`given` are the arguments that bear on a verdict. Each finding whose steps can be played gets its own command."""
    given = {**given, "paths": None if result.path == "." else [result.path]}
    program = _program(context)
    without_exploring = {"scenario": None, "explore": False if context.settings().explore else None, "budget": None}
    steps_in = [{note.steps for note in (*run.errors, *run.warnings)} for run in result.runs]

    def written(arguments: Mapping[str, Any]) -> str:
        return f"{program} {verify.written({**given, **arguments})}"

    @cache
    def can_be_played(steps: tuple[str, ...]) -> bool:
        """After an update, the steps start from the old version. Bullets stand for a password."""
        if not steps or given.get("older") or any(BULLET in line for line in steps):
            return False
        return stored_steps(context, steps) is not None

    def playing(note: Note) -> dict[str, Any]:
        return {**without_exploring, "step": list(note.steps)}

    def with_command(note: Note, run: Run) -> Note:
        if not can_be_played(note.steps):
            return note
        needs_all = note.kind == "difference" or (len(steps_in) > 1 and all(note.steps in own for own in steps_in))
        return replace(note, command=written(playing(note) | ({} if needs_all else _only_in(run, given))))

    def command_for(difference: Difference) -> str:
        steps = difference.steps
        return written({**without_exploring, "step": list(steps)} if can_be_played(steps) else {})

    def command(run: Run) -> str | None:
        if run.verdict == "PASS" or run.stopped_by:
            return None
        if run.errors and all(can_be_played(note.steps) for note in run.errors):
            gravest = min(run.errors, key=lambda note: bool(note.doubt))
            return written(playing(gravest) | ({} if gravest.kind == "difference" else _only_in(run, given)))
        needs_all = any(note.kind == "difference" for note in run.errors)
        return written(_failed_part_of_suite(run) | ({} if needs_all else _only_in(run, given)))

    runs = (
        replace(
            run,
            errors=tuple(with_command(note, run) for note in run.errors),
            warnings=tuple(with_command(note, run) for note in run.warnings),
            command=command(run),
        )
        for run in result.runs
    )
    differences = (replace(one, command=command_for(one)) for one in result.differences)
    return replace(result, runs=tuple(runs), differences=tuple(differences))


def _failed_part_of_suite(run: Run) -> dict[str, Any]:
    """The rest of the suite need not run again. Exploring and an update would go on from a `--scenario`."""
    of_suite = [one for one in run.scenarios if one.is_from_suite]
    failed = [one.file for one in of_suite if one.run.verdict != "PASS"]
    if not of_suite or (run.plain and run.plain.verdict != "PASS"):
        return {"no_scenarios": True} if of_suite and not failed else {}
    return {"scenario": failed, "explore": False if run.explored else None, "budget": None, "older": None}


def _program(context: CommandContext) -> str:
    """Paths start from the workspace, which in a shell need not be the current folder."""
    if not context.owns_screen:
        return "orchestrator"
    here, workspace = Path.cwd().resolve(), context.workspace
    folder = workspace.relative_to(here) if workspace.is_relative_to(here) else workspace
    program = context.env.get("ORCHESTRATOR_STARTED_AS") or "orchestrator"
    return shlex.join([program] if workspace == here else [program, "-C", str(folder)])


def _only_in(run: Run, given: Mapping[str, Any]) -> dict[str, Any]:
    further = dict(run.browser.variables).get("ORCHESTRATOR_FIREFOX_VERSION")
    versions = [further] if further else (given.get("firefox_version") or [])[:1]
    is_firefox = run.browser.family == "firefox"
    return {"engine": run.browser.family, "firefox_version": (is_firefox and versions) or None}
