"""The host page with the extension and without: lost keys, errors of its own, long blocks, and leaked styles."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from string import ascii_lowercase, ascii_uppercase, digits

from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting_effects import BLOCK_SECONDS, ExpectError, ExpectResponsive
from orchestrator.harness.actions.expecting_elements import ExpectStyle, ExpectValue
from orchestrator.harness.actions.interacting import Click, Type
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate, UseTabs
from orchestrator.json_values import quoted
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Probe, Runs
from orchestrator.verify.checks.support.leaked_styles import leaks, may_leak
from orchestrator.verify.checks.support.ways import leading_to, tasks_up_to
from orchestrator.verify.checks.support.without_extension import counterparts, without_extension
from orchestrator.verify.record.host_page import HostReading
from orchestrator.verify.record.measuring import Linger, TimeScripts
from orchestrator.verify.record.trace import Look, Step, Task, Tasks, Trace, exploring_tasks

NAME = "host-page"
# Each key that a shortcut is likely to have.
TYPED = f"{ascii_lowercase} {digits} /?.,;[]-=+ {ascii_uppercase}"
_FIELDS_OF_THE_EDITOR = ("#subject", "#plain", "#rich", "#comment")
_INJECTS = re.compile(r"\.(executeScript|insertCSS)$")
# A busy machine makes a page wait too, so this much more processor time must have been used as well.
_CPU_SECONDS_OF_A_BLOCK = 1.5
_PROPERTIES_NAMED = 4
_KEYS_ADVICE = (
    "A listener for keys must do nothing while the user is typing: when event.composedPath()[0] is an input or a "
    "textarea, or its isContentEditable is true. For a field in a shadow root, event.target is only the root's host."
)
_ERROR_ADVICE = "The extension has removed or replaced something that the page's scripts rely on, such as an element."
_BLOCK_ADVICE = "Do less at once: part the work into short tasks, or move it to the background."
_STYLE_ADVICE = (
    "Start each selector with a class of the extension's own, or put its elements and their styles in a shadow root. "
    'If the extension is meant to restyle pages, set host-page = "off" under [checks].'
)

Fault = tuple[str, Note, Level, Action[Outcome]]
"""Its key, and the expectation that it breaks."""


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    steps = [(trace, index, step) for trace in explored for index, step in enumerate(trace.steps)]
    visits = next((step.seen.visits for _, _, step in steps if step.seen.visits), None)
    if visits is None:
        return
    users_fields = explored[0].steps[0].seen.host_signs.users_fields
    main = Navigate(visits.main) if users_fields is None else Navigate()

    def first_where(places: Iterable[tuple[Trace, int, Step]]) -> Iterator[Tasks]:
        for trace, index, _ in places:
            actions = leading_to(trace, index) if index > trace.exploring_starts_at else (main,)
            yield (Task(Linger()), *exploring_tasks(actions))
            return

    injecting = [one for one in steps if any(map(_INJECTS.search, one[2].seen.calls))]
    on_each_page = [
        one for one in injecting if not one[2].is_exploring or isinstance(one[2].action, Navigate | UseTabs)
    ]
    yield from first_where(one for one in steps if one[2].seen.host_signs.longest_block >= BLOCK_SECONDS)
    if visits.scripts or on_each_page:
        actions: list[Action[Outcome]] = [main, PassTime(1)]
        if any(_hears_keys(step) for _, _, step in steps):
            actions += (Type(field, TYPED) for field in users_fields or ())
            actions += (Navigate("editor"), PassTime(1), *(Type(field, TYPED) for field in _FIELDS_OF_THE_EDITOR))
        if visits.scripts_run or on_each_page:
            actions += (Navigate("app"), PassTime(1), Click("text=Sent"))
        yield (Task(TimeScripts()), *exploring_tasks(actions))
    # What the page throws as it loads shows in the experiment above.
    at_the_start = {_without_numbers(one) for one in explored[0].steps[0].seen.host_signs.errors}
    yield from first_where(
        one for one in steps if {*map(_without_numbers, one[2].seen.host_signs.errors)} - at_the_start
    )
    yield from first_where(one for one in injecting if one not in on_each_page)


def _hears_keys(step: Step) -> bool:
    page = step.seen.offers and step.seen.offers.page
    return bool(
        page and not page.is_own and any(event.startswith("key") for one in page.controls for event in one.events)
    )


def probes(trace: Trace) -> Iterator[Probe]:
    """Only when something is amiss. A page's own timer may throw, so it gets as much time as it had here."""
    steps = [(index, step) for index, step in enumerate(trace.steps) if step.is_exploring]
    erring = next((index for index, step in steps if step.seen.host_signs.errors), None)
    styles = (step.seen.host_page.styles for _, step in steps if step.seen.host_page)
    if erring is not None:
        loaded = max((at for at, step in steps if at <= erring and isinstance(step.action, Navigate)), default=0)
        yield without_extension(
            trace, {erring: math.ceil(sum(one.seconds for one in trace.steps[loaded : erring + 1]))}
        )
    elif any(_lost_keys(step) or _is_blocked(trace, at) for at, step in steps) or any(
        map(may_leak, filter(None, styles))
    ):
        yield without_extension(trace)


def findings(runs: Runs) -> Iterator[Finding]:
    for browser, traces in runs.traces.items():
        for probe in probes(traces[0]):
            first, *others = (_faults(*pair) for pair in zip(traces, runs.probed[browser, probe], strict=True))
            for key, (length, (_, note, level, last_line)) in first.items():
                if all(key in other for other in others):
                    # A block has the processor's time as evidence, and each further run would take seconds.
                    runs_needed = 1 if key == "blocked" else 2
                    yield Finding(
                        note,
                        (traces[0],),
                        length,
                        frozenset([key]),
                        level,
                        runs_needed,
                        last_line=last_line,
                        guesses=_guesses(tasks_up_to(traces[0], length)),
                    )


def _guesses(tasks: Tasks) -> tuple[Tasks, ...]:
    """The last page's steps without the typing in other fields, and then all."""
    loaded = max((at for at, task in enumerate(tasks) if isinstance(task.action, Navigate)), default=0)
    return tuple(
        dict.fromkeys([(*(one for one in tasks[loaded:-1] if not isinstance(one.action, Type)), *tasks[-1:]), tasks])
    )


def _faults(trace: Trace, without: Trace) -> dict[str, tuple[int, Fault]]:
    """The first of each kind, with the number of steps after which it showed."""
    found: dict[str, tuple[int, Fault]] = {}
    pages_own = {_without_numbers(error) for step in without.steps for error in step.seen.host_signs.errors}
    first_error = next(
        (at for at, step in enumerate(trace.steps) if step.is_exploring and step.seen.host_signs.errors), 0
    )
    for index, other in counterparts(trace, without).items():
        step, plain = trace.steps[index], without.steps[other]
        faults = [*_keys_fault(step, plain), *_style_fault(step, plain)]
        if (
            _is_blocked(trace, index)
            and _cpu_seconds(trace, index) - _cpu_seconds(without, other) >= _CPU_SECONDS_OF_A_BLOCK
        ):
            message = "The host page should stay responsive, but with the extension it is blocked for seconds."
            faults.append(("blocked", _note(message, _BLOCK_ADVICE), Level.ERROR, ExpectResponsive()))
        # A page with errors of its own was given more time only for the first.
        is_comparable = not without.has_ended_early and (index == first_error or not pages_own)
        for error in step.seen.host_signs.errors if is_comparable else ():
            if _without_numbers(error) not in pages_own:
                message = f"The host page's own script throws with the extension, and not without it: {error}"
                faults.append(
                    ("error", _note(message, _ERROR_ADVICE), Level.ERROR, ExpectError(error, host=True, absent=True))
                )
        for fault in faults:
            found.setdefault(fault[0], (index + 1, fault))
    return found


def _lost_keys(step: Step) -> str:
    """Empty unless the field holds nothing but some of what was typed. To change typed text may be a purpose."""
    value = (step.seen.host_page or HostReading()).value
    if not (isinstance(step.action, Type) and step.action.text == TYPED and step.is_done) or value is None:
        return ""
    rest, lost = list(value.replace("\xa0", " ")), ""
    for key in TYPED:
        if rest[:1] == [key]:
            rest.pop(0)
        else:
            lost += key
    return "" if rest else lost


def _keys_fault(step: Step, plain: Step) -> Iterator[Fault]:
    lost, arrived = _lost_keys(step), (plain.seen.host_page or HostReading()).value
    if lost and isinstance(step.action, Type) and (arrived or "").replace("\xa0", " ") == TYPED:
        keys = f"{quoted(lost[0])}{' and other keys' if set(lost) - {lost[0]} else ''}"
        message = f"What is typed should arrive in the host page's field {step.action.target}, but it loses {keys}."
        yield "keys", _note(message, _KEYS_ADVICE), Level.ERROR, ExpectValue(step.action.target, TYPED)


def _style_fault(step: Step, plain: Step) -> Iterator[Fault]:
    reading, without = step.seen.host_page, plain.seen.host_page and plain.seen.host_page.styles
    for leak in leaks(reading, without)[:1] if reading and without else ():
        assert reading is not None
        rule, (name, *others) = leak.rule, leak.properties
        also = f" So do its {', '.join(others[:_PROPERTIES_NAMED])}." if others else ""
        message = f"The extension's rule {quoted(rule.selector)} also restyles the host page's own {leak.selector}."
        seen = f"Its {name} changes from {leak.value} to {leak.value_now}.{also}"
        file, line = reading.places.get((rule.file, rule.selector), (None, None))
        note = Note(message, "hands", file=file, line=line, explanation=f"{seen} {_STYLE_ADVICE}", kind=NAME)
        yield (
            "styles",
            note,
            Level.ERROR_IF_STRICT,
            ExpectStyle(leak.selector, name, leak.value, host=bool(step.seen.surface)),
        )


def _is_blocked(trace: Trace, index: int) -> bool:
    return (
        trace.steps[index].seen.host_signs.longest_block >= BLOCK_SECONDS
        and _cpu_seconds(trace, index) >= _CPU_SECONDS_OF_A_BLOCK
    )


def _cpu_seconds(trace: Trace, index: int) -> float:
    """The most that one process used in that step."""
    before, after = ((step.seen.host_page or HostReading()).cpu_seconds for step in trace.steps[index - 1 : index + 1])
    return max((used - before.get(pid, 0) for pid, used in after.items() if before), default=0)


def _note(message: str, advice: str) -> Note:
    return Note(message, "hands", explanation=advice, kind=NAME)


def _without_numbers(error: str) -> str:
    return re.sub(r"\d+", "", error)


def script_seconds(traces: Iterable[Trace]) -> float | None:
    """What the extension's scripts took in one load of the main page. The least was the least disturbed."""
    steps = (step for trace in traces for step in trace.steps if isinstance(step.action, TimeScripts))
    return min((step.result for step in steps if isinstance(step.result, float)), default=None)


CHECK = Check(
    NAME,
    findings,
    probes,
    finds={
        Level.ERROR: "The host page loses typed keys, gains errors of its own, or is blocked for seconds.",
        Level.ERROR_IF_STRICT: "A style that is meant for the extension's own elements also changes the host page's.",
    },
    each_step=Look.HOST_PAGE,
    experiments=experiments,
)
