"""A confirmed error as the user gets it: with its steps as a scenario, and any doubt that those steps bring."""

import re
from dataclasses import replace

from engines.base import file_of
from engines.events import GUEST
from orchestrator.browsers import Browser
from orchestrator.harness.actions.expecting_effects import ExpectError
from orchestrator.harness.actions.interacting import AnswerDialogs
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.harness.actions.state import ListErrors
from orchestrator.harness.doubts import is_always_the_extensions
from orchestrator.harness.waking import MISSES_THE_EVENT
from orchestrator.notes import Note
from orchestrator.verify.explore.moves import Steps
from orchestrator.verify.explore.places import is_opened_for_a_purpose, packaged_pages
from orchestrator.verify.explore.side import Side
from orchestrator.verify.explore.walk import ErrorSeen
from orchestrator.verify.rungs.step import Plan
from orchestrator.workspace.settings import OPENABLE

_LACKS_CONTENT = re.compile(r"undefined|null")


def error_found(seen: ErrorSeen, steps: Steps, opens_a_dialog: bool) -> Note:
    note = seen.note
    silent = [ExpectError(MISSES_THE_EVENT, absent=True, timeout=0)] * (MISSES_THE_EVENT in note.message)
    lines = scenario_lines((*steps, *silent), seen.side, answers_dialogs=opens_a_dialog)
    doubt = note.doubt or (None if is_always_the_extensions(note.message) else _doubt_from(seen, steps))
    return replace(note, doubt=doubt, steps=lines or (ListErrors().line,))


def _doubt_from(seen: ErrorSeen, steps: Steps) -> str | None:
    build = seen.side.harness.build
    opened = [file_of(step.surface) for step in steps if isinstance(step, Open) and step.surface not in OPENABLE]
    for page in set(opened).intersection(packaged_pages(build)):
        if isinstance(steps[-1], Open) or is_opened_for_a_purpose(build, page):
            return f"We opened {page} bare, as the extension may never do. Open it as a user would, in a scenario."
    site = seen.trail[-1].placeholder if seen.trail else None
    if site and _LACKS_CONTENT.search(seen.note.message):
        return f"It follows a question to {site}, where a generic page stood in. Give the real one with --page FILE."
    return None


def scenario_lines(steps: Steps, side: Side, *, answers_dialogs: bool) -> tuple[str, ...]:
    own = (step.line for step in (*[AnswerDialogs("dismiss")] * answers_dialogs, *steps))
    return (*side.lines_before, *own)


def steps_of_a_plain_error(note: Note, plan: Plan, browser: Browser) -> tuple[str, ...]:
    """A scenario is followed by the usual visit, which meets this error again."""
    shown = Navigate() if note.realm == GUEST or note.surface == "content" else ListErrors()
    step = Open(str(note.surface)) if note.surface in OPENABLE[1:] else shown
    played = plan.scenario.lines_for(browser) if plan.scenario else []
    return (*(line.action.line for line in played), step.line)
