"""An enabled button that does nothing at all: nothing listens to it, or nothing listens for its message."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from engines.page_controls import PageControl
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.expecting_reaction import NO_EFFECT, ExpectEffect
from orchestrator.harness.actions.interacting import Click
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.json_values import quoted
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Check, Finding, Level, Runs, runs_to_rule_out_chance
from orchestrator.verify.checks.support.ways import main_page, page_before, uses, way_to
from orchestrator.verify.record.control_trial import Reaction, TryControl
from orchestrator.verify.record.offers import PageControls
from orchestrator.verify.record.trace import Actions, Step, Task, Tasks, Trace, exploring_tasks

NAME = "dead-control"

# A page may add its listeners late.
_WAIT = PassTime(5)
_MOST_PAGES, _MOST_ON_A_PAGE, _MOST_NAMED = 4, 6, 5
_ADD_A_LISTENER = (
    "Check the id that the script looks for, and that the page loads the script. "
    "An extension's pages do not run an onclick attribute: use addEventListener."
)


@dataclass(frozen=True)
class _Suspect:
    control: PageControl
    way: Actions


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    for page, suspects in islice(_suspects(explored).items(), _MOST_PAGES):
        unwired = [_name_of(one.control) for one in suspects if not one.control.is_wired]
        tasks: Tasks = ()
        for one in suspects[:_MOST_ON_A_PAGE]:
            name = _name_of(one.control)
            trial = TryControl(page, one.control.selector, name, tuple(other for other in unwired if other != name))
            tasks += (*exploring_tasks((*one.way, _WAIT)), Task(trial))
        yield tasks


def _name_of(control: PageControl) -> str:
    return quoted(control.label) if control.label else control.selector


def _suspects(explored: Sequence[Trace]) -> dict[str, list[_Suspect]]:
    """By page: the buttons that did nothing each time that they were pressed."""
    pages = {id(one): one for trace in explored for step in trace.steps if (one := _page_after(step))}.values()
    wired = {(page.name, one.path) for page in pages for one in page.controls if one.is_wired}
    half_made = {name for trace in explored for name in _pages_that_may_be_half_made(trace)}
    found: dict[tuple[str, str], _Suspect | None] = {}
    for trace in explored:
        for at, steps in uses(trace):
            action, page = steps[0].action, page_before(trace.steps, at)
            if not (isinstance(action, Click) and page and page.name not in half_made):
                continue
            control = next((one for one in page.controls if one.selector == action.target), None)
            if control is None or control.kind != "button" or control.in_frame:
                continue
            key, is_unwired = (page.name, control.path), (page.name, control.path) not in wired
            if not (_did_nothing(trace.steps[:at], steps) and (is_unwired or _sent_a_message(steps))):
                found[key] = None
            elif key not in found:
                way = tuple(one for one in way_to(trace.steps, at) if not isinstance(one, Suspend))
                is_shown = any(isinstance(one, Navigate | Open) for one in way)
                found[key] = _Suspect(control, way if is_shown else (Navigate(main_page(trace)), *way))
    by_page: dict[str, list[_Suspect]] = {}
    for (name, _), suspect in found.items():
        if suspect:
            by_page.setdefault(name, []).append(suspect)
    return by_page


def _page_after(step: Step) -> PageControls | None:
    return step.seen.offers.page if step.seen.offers else None


def _pages_that_may_be_half_made(trace: Trace) -> Iterator[str]:
    """Our set-up may have kept their scripts from getting as far as adding the listeners."""
    has_doubts = any(note.doubt for note in trace.problems.errors)
    for _, steps in ((0, trace.steps[:2]), *uses(trace)):
        seen, page = steps[0].seen, _page_after(steps[-1])
        if page and (isinstance(steps[0].action, Open | Navigate) or not steps[0].is_use):
            is_bare = seen.opened_directly and (
                seen.opened_directly.reads_its_address or not seen.opened_directly.is_named
            )
            lacks_an_answer = any(not request.status for step in steps for request in step.seen.requests)
            if has_doubts or is_bare or lacks_an_answer:
                yield page.name


def _did_nothing(earlier: Sequence[Step], steps: Sequence[Step]) -> bool:
    before = next((step.seen.effects for step in reversed(earlier) if step.seen.effects), None)
    return all(
        all(map(NO_EFFECT.search, step.seen.calls))
        and not step.seen.has_opened_dialog
        and (not step.seen.effects or step.seen.effects == before)
        for step in steps
    )


def _sent_a_message(steps: Sequence[Step]) -> bool:
    """One that nothing received is an error already."""
    has_sent = any(call.endswith(".sendMessage") for step in steps for call in step.seen.calls)
    return has_sent and not any(step.seen.errors for step in steps)


def findings(runs: Runs) -> Iterator[Finding]:
    for traces in runs.traces.values():
        trace, said, first = traces[0], set[object](), traces[0].exploring_starts_at
        for at, step in enumerate(trace.steps):
            if not isinstance(trial := step.action, TryControl):
                continue
            note = _note(trial, step.result) if isinstance(step.result, Reaction) else None
            is_steady = all(at < len(one.steps) and one.steps[at].result == step.result for one in traces)
            # A missing script leaves all the buttons of its page dead, and is one fault.
            key = (trial.page, step.result.unknown_message) if note else None
            if note and is_steady and key not in said:
                said.add(key)
                yield Finding(
                    note,
                    (trace,),
                    at + 1,
                    frozenset([key]),
                    Level.ERROR_IF_STRICT,
                    runs_to_rule_out_chance(trace),
                    last_line=ExpectEffect(trial.target),
                    guesses=(trace.tasks[first : at + 1],),
                )
            first = at + 1


def _note(trial: TryControl, reaction: Reaction) -> Note | None:
    if reaction.has_effect:
        return None
    lead = f"The button {trial.label} in {trial.page} is enabled, but a click on it does nothing"
    if message := reaction.unknown_message:
        explanation = "No other script holds that name. Spell it as the listener does, or add the missing case."
        sentence = f"{lead}: no listener handles its message {quoted(message.name)}."
        return Note(sentence, "hands", file=message.file, line=message.line, explanation=explanation, kind=NAME)
    if reaction.has_listener:
        return None
    others = f" Nor does anything listen to {', '.join(trial.alike[:_MOST_NAMED])}." if trial.alike else ""
    return Note(f"{lead}: nothing listens to it.", "hands", explanation=_ADD_A_LISTENER + others, kind=NAME)


CHECK = Check(
    NAME, findings, finds={Level.ERROR_IF_STRICT: "An enabled control does nothing at all."}, experiments=experiments
)
