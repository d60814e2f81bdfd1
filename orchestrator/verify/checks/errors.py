"""The errors that the browser reported, each at the step that brought it."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from engines.events import BACKGROUND
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting_effects import ExpectError
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.harness.doubts import is_always_the_extensions
from orchestrator.harness.network.site import GIVE_THE_REAL_PAGE
from orchestrator.harness.waking import MISSES_THE_EVENT
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.trace import Look, Step, StepOutcome, Trace, identity_of

_LONGEST_WRITTEN_LINE = 200
_LACKS_CONTENT = re.compile(r"undefined|null")
# The browsers' words for a page or a message that a reload has cut off.
_CUT_OFF = re.compile(
    r"context invalidated|Receiving end does not exist|message (port|channel) closed|dead object"
    r"|Actor '\w+' destroyed|context (unloaded|is inactive)|Message manager disconnected"
    r"|\(reading '(sendMessage|connect|getURL|getManifest|getMessage|id|local|sync)'\)"
)
_NO_WORKER = "No SW"


def findings(runs: Runs) -> Iterator[Finding]:
    for trace in runs.first_traces:
        seen_at = {identity_of(note): at for at, step in enumerate(trace.steps) for note in step.seen.errors}
        for note in trace.problems.errors:
            length = seen_at.get(identity_of(note), len(trace.steps) - 1) + 1
            found = Finding(note, (trace,), length, frozenset([cause_of(note)]))
            if note.follows_blocked_request:
                tests = (replace(trace.conditions, blocked_requests=how) for how in ("answer", "wait"))
                found = replace(found, doubt_tests=tuple(tests))
            if length <= trace.exploring_starts_at:
                yield found
            elif not (
                _is_passed_on(note, trace.steps[length - 1].seen.errors) or _is_cut_off(note, trace.steps[:length])
            ):
                yield _while_exploring(found, trace)


def cause_of(note: Note) -> Hashable:
    """Equal for two errors that one fault gave."""
    if not note.line:
        return note.file, re.sub(r"\d+|\w+://\S+", "", note.message)
    is_minified = (note.column or 0) > _LONGEST_WRITTEN_LINE
    return note.location, note.column if is_minified else None


def _is_passed_on(note: Note, errors: Sequence[Note]) -> bool:
    """What a message's listener throws comes to its sender too."""
    text = note.message.rpartition("Error: ")[2]
    return note.realm != BACKGROUND and any(one.realm == BACKGROUND and one.message.endswith(text) for one in errors)


def _is_cut_off(note: Note, steps: Sequence[Step]) -> bool:
    """A user may ask the extension to reload. Its content scripts and open messages then fail through no fault."""
    may_have_reloaded = steps[-1].outcome is StepOutcome.RELOADED or any(
        Look.PAST_A_RELOAD in step.task.look or "chrome.runtime.reload" in step.seen.calls for step in steps
    )
    # A worker that Chromium is replacing has all its calls refused, and its callbacks then get no values.
    was_refused = note.realm == BACKGROUND and any(_NO_WORKER in one.message for one in steps[-1].seen.errors)
    return may_have_reloaded and (was_refused or _CUT_OFF.search(note.message) is not None)


def _while_exploring(found: Finding, trace: Trace) -> Finding:
    """With the doubt that our own way of using it brings."""
    note = found.note
    steps = [
        step
        for step in trace.steps[: found.length]
        if step.is_exploring and not isinstance(step.action, PassTime | LastWait)
    ]
    if MISSES_THE_EVENT in note.message:
        return replace(found, last_line=ExpectError(MISSES_THE_EVENT, absent=True, timeout=0))
    entry = next((step for step in reversed(steps) if isinstance(step.action, Open | Navigate)), None)
    page = entry.seen.opened_directly if entry and note.realm != BACKGROUND else None
    if page and entry is steps[-1] and not page.is_named:
        explanation = f"No other file names {page.file}, so no user may get there. If so, leave it out with `exclude`."
        return replace(
            found, note=replace(note, explanation=explanation, doubt=None), level=Level.WARNING, doubt_tests=()
        )
    if note.doubt or not steps or is_always_the_extensions(note.message):
        return found
    if page and (entry is steps[-1] or page.reads_its_address):
        doubt = f"We opened {page.file} directly, with no parameters. Open it as a user would, in a scenario."
        return replace(found, note=replace(note, doubt=doubt))
    if (site := steps[-1].seen.placeholder_asked) and _LACKS_CONTENT.search(note.message):
        doubt = f"It follows a message to {site}, which was a placeholder page. {GIVE_THE_REAL_PAGE}"
        tests = (replace(trace.conditions, is_over_blank_page=True),)
        return replace(found, note=replace(note, doubt=doubt), doubt_tests=tests)
    return found


CHECK = Check("error", findings)
