"""A click leaves a text such as "Saving…" on show, with nothing pending that could remove it. It is a `stuck`."""

import re
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice

from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting import ExpectText
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.json_values import quoted
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Finding, Level, Runs, runs_to_rule_out_chance
from orchestrator.verify.checks.support.made_up import is_made_up_route
from orchestrator.verify.checks.support.ways import page_before, tasks_up_to, uses, way_to
from orchestrator.verify.record.loading import Sign, says_it_is_loading
from orchestrator.verify.record.trace import Step, Tasks, Trace, exploring_tasks

_WAITS = PassTime(10), PassTime(60)
_MOST_BUTTONS = 2
# Any other call may have handed the work to a tab, a program or the user.
_ENDS_BY_ITSELF = re.compile(r"\.(storage|i18n)\.|\.runtime\.get(URL|Manifest)$")
_ADVICE = "Show the result when the work ends, or put the earlier text back."


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    """For the buttons after which exploring has seen such a text."""
    presses: dict[object, Tasks] = {}
    for trace in explored:
        for at, steps in uses(trace):
            action, page = steps[0].action, page_before(trace.steps, at)
            if not (isinstance(action, Click) and page and page.is_own and _is_uneventful(steps)):
                continue
            if any(map(says_it_is_loading, _lines_after(steps) - _lines_after(trace.steps[:at]))):
                way = (one for one in way_to(trace.steps, at) if not isinstance(one, Suspend))
                # What its way has started must be over before the click.
                presses.setdefault((page.name, action), exploring_tasks((*way, _WAITS[0], action, *_WAITS)))
    return islice(presses.values(), _MOST_BUTTONS)


def _lines_after(steps: Sequence[Step]) -> set[str]:
    latest = [step.seen.effects for step in steps if step.seen.effects][-1:]
    return {line for one in latest for page in one.get("surfaces", {}).values() for line in page["text"].split("\n")}


def _is_uneventful(steps: Sequence[Step]) -> bool:
    """A request is tried with each failure, and an error is a finding of its own."""
    return all(
        step.is_done and not (step.seen.requests or step.seen.errors or step.seen.has_opened_dialog) for step in steps
    )


def findings(runs: Runs, kind: str) -> Iterator[Finding]:
    for trace, *others in runs.traces.values():
        for length, page, sign in islice(_left_on_show(trace), 1):
            if all((length, page, sign) in _left_on_show(other) for other in others):
                message = (
                    f"Loading should end when the work does, but {page} still shows {quoted(sign.name)} a minute "
                    "after the click, with no request, call or timer pending."
                )
                yield Finding(
                    Note(message, "hands", explanation=_ADVICE, kind=kind),
                    (trace,),
                    length,
                    frozenset([(page, sign)]),
                    Level.ERROR_IF_STRICT,
                    runs_to_rule_out_chance(trace),
                    last_line=ExpectText(text=sign.name, absent=True),
                    guesses=(tasks_up_to(trace, length),),
                )


def _left_on_show(trace: Trace) -> Iterator[tuple[int, str, Sign]]:
    for at, steps in () if any(map(is_made_up_route, trace.steps)) else uses(trace):
        steps = steps[: len(_WAITS) + 1]
        if not (isinstance(steps[0].action, Click) and tuple(one.action for one in steps[1:]) == _WAITS):
            continue
        last, before, after = steps[-1], trace.steps[at - 1].seen.loading, steps[-1].seen.loading
        is_quiet = not (last.unfinished_work or last.seen.has_work_left or last.seen.timers)
        if before and after and after.page and before.page == after.page and is_quiet and _is_uneventful(steps):
            new = (sign for sign in after.signs if sign.kind == "text" and sign.is_plain and sign not in before.signs)
            yield from ((at + len(steps), after.page, sign) for sign in new if not _may_wait_for_others(sign, steps))


def _may_wait_for_others(sign: Sign, steps: Sequence[Step]) -> bool:
    since = dropwhile(lambda step: not (step.seen.loading and sign in step.seen.loading.signs), steps)
    return not all(_ENDS_BY_ITSELF.search(call) for step in since for call in step.seen.calls)
