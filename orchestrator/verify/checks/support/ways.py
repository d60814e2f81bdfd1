"""How to do one of exploring's steps again, on a new installation."""

from collections.abc import Iterator, Sequence

from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click, Press, Type
from orchestrator.harness.actions.lifecycle import Restart
from orchestrator.harness.actions.showing import Navigate, Open, UseTabs
from orchestrator.harness.network.site import HOME
from orchestrator.verify.record.offers import PageControls
from orchestrator.verify.record.own_actions import LastWait
from orchestrator.verify.record.trace import Actions, Step, Tasks, Trace

SHOWS_A_PAGE = Navigate | Open | UseTabs | Restart
ESCAPE = Press(("Escape",))
_MOST_STEPS = 6


def is_wait(step: Step) -> bool:
    return isinstance(step.action, PassTime | LastWait)


def uses(trace: Trace) -> Iterator[tuple[int, Sequence[Step]]]:
    """Where each of exploring's actions was done, and its step together with the waits that follow it."""
    steps = trace.steps
    starts = [at for at, step in enumerate(steps) if not is_wait(step)]
    for at, end in zip(starts, [*starts[1:], len(steps)], strict=True):
        if steps[at].is_exploring and steps[at].is_done:
            yield at, steps[at:end]


def main_page(trace: Trace) -> str:
    visits = trace.steps[0].seen.visits
    return visits.main if visits else HOME


def page_before(steps: Sequence[Step], at: int) -> PageControls | None:
    return next((one.page for index in reversed(range(at)) if (one := steps[index].seen.offers)), None)


def way_to(steps: Sequence[Step], at: int) -> Actions:
    """What shows the page of that step, brings its control on show, and fills the fields as they were."""
    step = steps[at]
    there = step.task.way_there
    if isinstance(step.action, Navigate | Open):
        return there
    entry = max((index for index in range(at) if isinstance(steps[index].action, SHOWS_A_PAGE)), default=0)
    here = [index for index in range(entry + 1, at) if steps[index].is_done and steps[index].is_exploring]
    typed = {action.target: index for index in here if isinstance(action := steps[index].action, Type)}
    # Such as a key's field, or the stop of the background.
    of_its_move = [index for index in here if steps[index].task.move == step.task.move and not is_wait(steps[index])]
    kept = {*typed.values(), *(index for index in of_its_move if not _is_repeat(steps[index], step))}
    kept |= _entering(steps, here)
    pending = [at, *kept]
    while pending:
        bringing = set(_bringing(steps, entry, pending.pop())) - kept
        kept |= bringing
        pending += bringing
    return (*there, *(steps[index].action for index in sorted(kept)))


def leading_to(trace: Trace, index: int) -> Actions:
    """That step's action after the few before it, for an effect whose cause is not known. None ahead of exploring."""
    steps = [step for step in trace.steps[: index + 1] if step.is_exploring and step.is_done][-_MOST_STEPS:]
    entries = [at for at, step in enumerate(steps) if isinstance(step.action, Navigate | Open)]
    steps = steps[max(entries, default=0) :]
    actions = (step.action for step in steps if step.action != PassTime(0))
    return (*steps[0].task.way_there, *actions) if steps else ()


def tasks_up_to(trace: Trace, length: int) -> Tasks:
    """Those of an experiment that a finding needs. Later ones would leave the state that its last line is about."""
    return tuple(one for one in trace.tasks[trace.exploring_starts_at : length] if not isinstance(one.action, LastWait))


def _entering(steps: Sequence[Step], here: Sequence[int]) -> set[int]:
    """The first click that put a typed text on the page, as Add does before a Save, with that typing."""

    def count(text: str, index: int) -> int:
        shown = next(filter(None, (step.seen.effects.get("surfaces") for step in steps[index::-1])), None)
        return sum(page["text"].count(text) for page in shown.values()) if shown else 0

    typings = [
        (index, action.text) for index in here if isinstance(action := steps[index].action, Type) and action.text
    ]
    clicks = [index for index in here if isinstance(steps[index].action, Click)]
    pairs = (
        {at, click}
        for at, text in typings
        for click in clicks
        if at < click and count(text, click) > count(text, click - 1)
    )
    return next(pairs, set())


def _is_repeat(earlier: Step, step: Step) -> bool:
    return isinstance(earlier.action, Type) or earlier.action == step.action


def _bringing(steps: Sequence[Step], entry: int, at: int) -> range:
    """The action after which the step's control was on offer, with its waits, unless the page showed it at once."""
    target, shown_at = getattr(steps[at].action, "target", None), None
    for index in reversed(range(entry, at)) if target else ():
        if (offers := steps[index].seen.offers) and offers.page:
            if any(one.selector == target for one in offers.page.usable.values()):
                shown_at = index
            elif shown_at is None:
                break
            else:
                causes = (one for one in range(shown_at, index, -1) if not is_wait(steps[one]))
                return range(next(causes, shown_at), shown_at + 1)
    return range(0)
