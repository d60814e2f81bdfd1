"""A user's choice that an update has put back to its default, or removed."""

import json
from collections.abc import Iterator

from orchestrator.harness.actions.expecting import ExpectStorage
from orchestrator.json_values import quoted
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Probe, Runs
from orchestrator.verify.compare.stored import Stored
from orchestrator.verify.record.own_actions import EndVisit, OpenSurface, UpdateTo, Visit
from orchestrator.verify.record.trace import Conditions, Trace
from orchestrator.verify.update.choices import lost_choices

_MOST_LOSSES = 10
_ADVICE = "onInstalled runs at every update too. Write a default only where nothing is stored."


def probes(trace: Trace) -> Iterator[Probe]:
    """Each version's visit on a new installation, which shows its defaults."""
    update = next((index for index, step in enumerate(trace.steps) if isinstance(step.action, UpdateTo)), None)
    if update is not None and len(_stored(trace)) == 2:
        for tasks, is_old in ((trace.tasks[:update], True), (trace.tasks[update:], False)):
            visit = (task for task in tasks if isinstance(task.action, Visit | OpenSurface | EndVisit))
            yield Probe((trace.tasks[0], *visit), Conditions(is_old_version=is_old))


def findings(runs: Runs) -> Iterator[Finding]:
    for trace in runs.first_traces:
        defaults = [stored for probe in probes(trace) for stored in _stored(runs.probed[trace.browser, probe][0])]
        if len(defaults) != 2:
            continue
        used, updated = _stored(trace)
        for lost in lost_choices(defaults[0], used, defaults[1], updated)[:_MOST_LOSSES]:
            area, key = lost.path[0], ".".join(lost.path[1:])
            change = f"storage.{area}.{key} was {quoted(lost.chosen)}, and is now {quoted(lost.now)}"
            note = Note(
                f"The update reset a choice: {change}.", realm="background", explanation=_ADVICE, kind="lost-state"
            )
            expected = ExpectStorage(area, key, json.dumps(lost.chosen, ensure_ascii=False))
            yield Finding(note, (trace,), len(trace.steps), frozenset([lost.path]), last_line=expected)


def _stored(trace: Trace) -> list[Stored]:
    """At the end of each visit."""
    ends = (step.seen.storage for step in trace.steps if isinstance(step.action, EndVisit))
    return [stored for stored in ends if stored is not None]


CHECK = Check("lost-choice", findings, probes)
