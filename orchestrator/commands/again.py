"""The command with which a user meets a run's faults again."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from orchestrator.commands.registry import Command
from orchestrator.verify.result import ExtensionResult, Run

STEPS_FILE = "steps.txt"


def with_commands(result: ExtensionResult, verify: Command, given: Mapping[str, Any]) -> ExtensionResult:
    """`given` are the arguments that bear on a verdict."""

    def command(run: Run) -> str | None:
        if run.verdict == "PASS" or run.stopped_by:
            return None
        arguments = {**given, "paths": None if result.path == "." else [result.path]}
        if not any(note.kind == "difference" for note in run.errors):
            further = dict(run.browser.variables).get("ORCHESTRATOR_FIREFOX_VERSION")
            versions = [further] if further else (given.get("firefox_version") or [])[:1]
            is_firefox = run.browser.family == "firefox"
            arguments |= {"engine": run.browser.family, "firefox_version": (is_firefox and versions) or None}
        # After an update, the steps start from the old version.
        if any(note.steps for note in run.errors) and not given.get("older"):
            arguments |= {"scenario": [STEPS_FILE], "explore": None, "budget": None}
            return f"orchestrator {verify.written(arguments)}   # with an error's steps in {STEPS_FILE}"
        return f"orchestrator {verify.written(arguments)}"

    return replace(result, runs=tuple(replace(run, command=command(run)) for run in result.runs))
