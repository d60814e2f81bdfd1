"""A script that read the settings once, and writes its old copy back over a later choice. It is a `lost-update`."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.expecting import ExpectStorage
from orchestrator.harness.actions.interacting import Click, Press
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.harness.actions.triggers import ChangeData, ChooseMenuItem, FireAlarm, FireCommand, PressButton
from orchestrator.json_values import ABSENT
from orchestrator.notes import Note
from orchestrator.verify.checks.check import Finding, Probe, Runs, runs_to_rule_out_chance
from orchestrator.verify.checks.saving.choices import Choice, Recording, first_error_at, place_name, spoken
from orchestrator.verify.checks.saving.views import WAIT, changing, has_written, plain_value, views_in
from orchestrator.verify.checks.support.ways import page_before, uses
from orchestrator.verify.record.trace import Actions, Look, Source, Task, Tasks, Trace, exploring_tasks

_EVENTS = (Navigate, PressButton, FireCommand, ChooseMenuItem, FireAlarm, ChangeData)
_MOST_USES, _MOST_SETTINGS = 3, 3
_ADVICE = (
    "It writes back a copy that it read before the choice was made. Write only what has changed, "
    "or keep the copy up to date with storage.onChanged."
)


def experiments(explored: Sequence[Trace]) -> Iterator[Tasks]:
    """A few settings are changed while the page and the background run on. Then each writes, twice."""
    views = [view for view in views_in(explored) if view.settings and isinstance(view.way[0], Open)]
    writing = {action: site for trace in explored for site, action in _writing_uses(trace)}
    if not (views and writing):
        return
    view = max(views, key=lambda one: len(one.settings))
    site = next(filter(None, writing.values()), ())
    # A visit would end the content script whose copy is old.
    chosen = islice((action for action, own in writing.items() if own in ((), site)), _MOST_USES)
    in_order = sorted(chosen, key=lambda action: isinstance(action, Navigate))
    using = (one for action in in_order for one in (action, WAIT) * 2)
    actions = (*site, *changing(view, view.settings[:_MOST_SETTINGS], plain_value), WAIT, *using)
    yield tuple(Task(action, Source.EXPLORING, Look.FORM) for action in actions)


def _writing_uses(trace: Trace) -> Iterator[tuple[Actions, Action[Outcome]]]:
    """Those outside the extension's pages, which read anew whenever they open. Each with the site that it needs."""
    for at, steps in uses(trace):
        action, page = steps[0].action, page_before(trace.steps, at)
        if not any(map(has_written, steps)):
            continue
        if isinstance(action, _EVENTS):
            yield (), action
        elif isinstance(action, Click | Press) and page and not page.is_own:
            yield steps[0].task.way_there[:1], replace(action, host=True)


@dataclass(frozen=True)
class _Undoing:
    """The use at `at` has put back what was stored before the choice. A wait follows it, and then both again."""

    recording: Recording
    choice: Choice
    at: int

    @property
    def with_new_copies(self) -> Probe:
        """A use that is meant to change that setting does so here too."""
        trace = self.recording.trace
        sites = [step.action for step in trace.steps[: self.choice.at] if isinstance(step.action, Navigate)]
        renewing = exploring_tasks((Suspend(), *(sites[-1:] or [Navigate()]), WAIT))
        tasks = (*trace.tasks[: self.choice.until], *renewing, *trace.tasks[self.choice.until : self.at + 2])
        return Probe(tasks, trace.conditions, "With the page and the background started anew")

    def is_kept_in(self, trace: Trace) -> bool:
        return not trace.has_ended_early and trace.steps[-2].is_done and Recording(trace).holds(-1, self.choice)


def _undoing(trace: Trace) -> _Undoing | None:
    recording = Recording(trace)
    for at, steps in uses(trace):
        is_outside = isinstance(steps[0].action, _EVENTS) or getattr(steps[0].action, "host", False)
        twice = trace.steps[at : at + 4]
        is_repeated = [step.action for step in twice if step.is_done and step.seen.form] == [steps[0].action, WAIT] * 2
        if not (is_outside and is_repeated and at + 3 < first_error_at(trace.steps)):
            continue
        for choice in (one for one in recording.choices if one.places and one.until <= at):
            old, now = recording.stored(choice.at - 1), recording.stored(at + 1)
            # Where nothing was stored, the old copy holds the default.
            is_put_back = all(old.get(path, ABSENT) in (ABSENT, now.get(path, ABSENT)) for path in choice.places)
            is_undone = recording.holds(at - 1, choice) and not recording.holds(at + 1, choice) and is_put_back
            # A switch would bring the choice back when it is used again.
            if is_undone and not recording.holds(at + 3, choice):
                return _Undoing(recording, choice, at)
    return None


def probes(trace: Trace) -> Iterator[Probe]:
    if undoing := _undoing(trace):
        yield undoing.with_new_copies


def findings(runs: Runs, kind: str) -> Iterator[Finding]:
    for browser, traces in runs.traces.items():
        first, *others = map(_undoing, traces)
        if first and all(others) and all(map(first.is_kept_in, runs.probed[browser, first.with_new_copies])):
            yield _finding(first, kind)


def _finding(undoing: _Undoing, kind: str) -> Finding:
    recording, choice, at = undoing.recording, undoing.choice, undoing.at
    (area, *keys), value = next(iter(choice.places.items()))
    message = (
        f"A saved choice is undone: {choice.name} in {choice.page} was left {spoken(choice.value)}, but "
        f"`{recording.steps[at].action.line}` then overwrites {place_name((area, *keys))}."
    )
    calls = recording.steps[at + 1].seen.storage_calls
    write = calls.last_write(area) if calls else None
    file, line = (write.file, write.line) if write else (None, None)
    fewest, whole = recording.tasks([*recording.steps_of(choice), at]), recording.tasks(range(at + 1))
    return Finding(
        Note(message, "hands", file=file, line=line, explanation=_ADVICE, kind=kind),
        (recording.trace,),
        at + 4,
        frozenset([(area, keys[0])]),
        runs_needed=runs_to_rule_out_chance(recording.trace),
        last_line=ExpectStorage(area, ".".join(keys), json.dumps(value, ensure_ascii=False)),
        guesses=tuple((*tasks, *recording.trace.tasks[at + 1 : at + 4]) for tasks in (fewest, whole)),
    )
