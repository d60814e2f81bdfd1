"""Adds the findings that stand to a verdict, each with its steps as a scenario's lines."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import AnswerDialogs
from orchestrator.harness.actions.showing import Open
from orchestrator.harness.actions.state import ListErrors
from orchestrator.notes import Note, distinct
from orchestrator.verify.checks.check import Finding, Level
from orchestrator.verify.checks.support.made_up import plain_keys
from orchestrator.verify.compare.differing import with_difference
from orchestrator.verify.confirm.case import Case
from orchestrator.verify.record.own_actions import OpenSurface, UpdateTo
from orchestrator.verify.record.trace import Source
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.workspace.settings import Settings

_NO_TIME = "The time ran out before we could see whether it comes again. Give a longer --budget."


def with_cases(
    result: ExtensionResult, cases: Sequence[Case], settings: Settings, *, has_steps: bool
) -> ExtensionResult:
    kept = _by_cause(cases, merges=has_steps)
    for case, consequences in kept.items():
        found, note = case.found, case.found.note
        also = f"It also shows in {', '.join(consequences)}." if consequences else None
        named = f"The check is {case.check.name}." if case.check.finds else None
        explanation = " ".join(filter(None, [note.explanation, also, case.remark, named])) or None
        hide = found.traces[0].passwords.hide
        note = replace(
            note,
            message=hide(note.message) if note.kind else note.message,
            explanation=explanation,
            steps=lines_of(case) if has_steps else (),
        )
        if found.where:
            # With more than two browsers, each pair has found it.
            alike = (one for one in kept if (one.found.where, one.tasks) == (found.where, case.tasks))
            values = {browser: value for one in alike for browser, value in one.found.values.items()}
            if not any((one.where, one.steps) == (found.where, note.steps) for one in result.differences):
                in_order = {run.browser: values[run.browser] for run in result.runs if run.browser in values}
                result = with_difference(result, found.where, hide(in_order), settings.strict, note.steps, explanation)
            continue
        if case.stands:
            found = replace(found, note=note)
        elif case.check.finds:
            found = replace(found, note=note, level=Level.WARNING)
        else:
            found = replace(found, note=replace(note, doubt=_NO_TIME))
        runs = (with_findings(run, [found], settings) if run.browser in case.browsers else run for run in result.runs)
        result = replace(result, runs=tuple(runs))
    return result


def with_findings(run: Run, findings: Iterable[Finding], settings: Settings) -> Run:
    notes: dict[bool, list[Note]] = {True: [], False: []}
    for found in findings:
        chosen = settings.checks.get(found.note.kind or "", "error" if found.level is Level.ERROR else "warning")
        is_error = found.level is not Level.WARNING and (chosen == "error" or settings.strict)
        if chosen != "off":
            notes[is_error].append(found.note if is_error else replace(found.note, doubt=None))
    return replace(run, errors=distinct((*run.errors, *notes[True])), warnings=distinct((*run.warnings, *notes[False])))


def is_left_open(case: Case) -> bool:
    """Only we have seen it, and there was no time to see it again."""
    return not case.stands and case.comes_again is None


def _by_cause(cases: Sequence[Case], *, merges: bool) -> dict[Case, list[str]]:
    """Each finding to report, with the other places at which the same fault shows."""
    shown = [one for one in cases if one.stands or (is_left_open(one) and one.found.level is Level.ERROR)]
    kept: dict[Case, list[str]] = {}
    for case in sorted(shown, key=lambda one: (bool(plain_keys(one.found)), bool(one.found.note.doubt))):
        cause = next((one for one in kept if merges and _follows_from(case, one)), None)
        if cause is None:
            kept[case] = []
        elif (where := case.found.where) and where not in (cause.found.where, *kept[cause]):
            kept[cause].append(where)
    return {case: kept[case] for case in shown if case in kept}


def _follows_from(case: Case, cause: Case) -> bool:
    if case.browsers != cause.browsers:
        return False
    if not (case.found.where and cause.found.where):
        is_weaker = case.found.note.doubt or case.found.level is Level.WARNING
        weaker_keys = plain_keys(case.found) | (case.found.keys if is_weaker else frozenset())
        return case.check.name == cause.check.name and bool(weaker_keys & cause.found.keys)
    rest = iter(case.tasks)
    includes_its_steps = bool(cause.tasks) and all(task in rest for task in cause.tasks)
    is_same = case.tasks == cause.tasks or bool(case.found.keys & cause.found.keys)
    return is_same or (includes_its_steps and not cause.found.where.startswith(("surfaces.", "controls.")))


def lines_of(case: Case) -> tuple[str, ...]:
    return tuple(_lines(case)) or (ListErrors().line,)


def _lines(case: Case) -> Iterator[str]:
    trace = case.found.traces[0]
    tasks = (*(step.task for step in case.start if step.is_done or step.ends_trace), *case.tasks)
    unanswered = (step for step in trace.steps[len(case.start) :] if not getattr(step.action, "accept", False))
    needs_an_answer, is_updated = any(step.seen.has_opened_dialog for step in unanswered), False
    for task in (one for one in tasks if one.action != PassTime(0)):
        is_updated |= isinstance(task.action, UpdateTo)
        if task.source is Source.EXPLORING and needs_an_answer:
            needs_an_answer = False
            yield AnswerDialogs("dismiss").line
        if task.source is not Source.VERDICT or isinstance(task.action, UpdateTo):
            yield trace.passwords.hide(task.action.line)
        elif isinstance(task.action, OpenSurface) and is_updated:
            yield Open(task.action.surface).line
    if case.found.last_line:
        yield trace.passwords.hide(case.found.last_line.line)
