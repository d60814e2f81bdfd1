"""The steps of every verdict: start, play the scenario, visit the host pages, open the surfaces, read the storage."""

from contextlib import suppress
from dataclasses import replace
from typing import get_args

from engines.controls import BrowserData
from manifest_adapters.shapes import as_object
from orchestrator.browsers import Browser
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.lifecycle import Restart, Suspend
from orchestrator.harness.actions.outcomes import Done
from orchestrator.harness.actions.showing import UseTabs
from orchestrator.harness.actions.triggers import (
    ChangeData,
    ChooseMenuItem,
    EnterInAddressBar,
    FireAlarm,
    FireCommand,
    PressButton,
)
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.offers import Offers
from orchestrator.verify.record.own_actions import (
    BeginUse,
    CloseSurface,
    EndScenario,
    EndVisit,
    OpenSurface,
    Start,
    StartQuickly,
    Visit,
    WaitForQuiet,
    WakeBackground,
)
from orchestrator.verify.record.recorder import Recorder
from orchestrator.verify.record.trace import Look, Source, Step, Task, Tasks

_MOST_PICTURES = 60
START = Task(Start(), look=Look.PRESENCE | Look.VISITS | Look.SURFACES)
QUICK_START = Task(StartQuickly(), look=Look.PRESENCE | Look.VISITS)


class TraceEnded(Exception):
    """A step has ended the trace, so no further step can be recorded."""


async def must_go_on(recorder: Recorder, *tasks: Task) -> Step:
    """Returns the last step."""
    for task in tasks:
        if (await recorder.record(task)).ends_trace:
            raise TraceEnded
    return recorder.steps[-1]


def scenario_tasks(plan: Plan, browser: Browser) -> Tasks:
    lines = plan.scenario.lines_for(browser) if plan.scenario else []
    return tuple(Task(line.action, Source.SCENARIO, line_number=line.number) for line in lines)


async def record_usual_steps(recorder: Recorder, plan: Plan, in_scenario: Look, *, stops_background: bool) -> None:
    """`in_scenario` is what the checks need to have read after each of its lines."""
    picture = Look.PICTURE if plan.screenshots else Look.NOTHING
    with suppress(TraceEnded):
        step = await must_go_on(recorder, START)
        if plan.scenario:
            # It comes before the visit, so that it meets a new installation.
            await must_go_on(recorder, Task(BeginUse(), look=picture))
            for number, task in enumerate(scenario_tasks(plan, recorder.harness.browser)):
                look = in_scenario | (picture if number < _MOST_PICTURES else Look.NOTHING)
                if not (await must_go_on(recorder, replace(task, look=look))).is_done:
                    break
            step = await must_go_on(recorder, Task(EndScenario(), look=Look.VISITS | Look.SURFACES))
        await record_visit(recorder, plan, step, picture)
        if stops_background:
            await _record_stops(recorder, plan, step)
        await must_go_on(recorder, Task(CloseSurface(), look=Look.PRESENCE))


async def record_visit(recorder: Recorder, plan: Plan, before: Step, more: Look = Look.NOTHING) -> None:
    """`before` has looked at the visits and the surfaces. `more` is a picture of each page, or the web storage."""
    visits, wanted, step = before.seen.visits, plan.settings.open, before
    assert visits is not None
    page = Look.PAGE | (more & Look.PICTURE)
    if "content" in wanted:
        others = (Task(Visit(url)) for url in visits.urls[:-1])
        step = await must_go_on(recorder, *others, Task(Visit(visits.main), look=page | Look.SURFACES))
    elif set(wanted) & set(before.seen.surfaces):
        step = await must_go_on(recorder, Task(Visit(visits.main), look=Look.SURFACES))
    surfaces = (Task(OpenSurface(name), look=page) for name in step.seen.surfaces if name in wanted)
    await must_go_on(recorder, *surfaces, Task(EndVisit(), look=Look.STORAGE | (more & Look.WEB_STORAGE)))


async def _record_stops(recorder: Recorder, plan: Plan, before: Step) -> None:
    """A second visit after the background has stopped, and then one more start with no visit."""
    stop = Task(CloseSurface()), Task(WaitForQuiet()), Task(Suspend())
    if not (await must_go_on(recorder, *stop)).is_done:
        return
    await record_visit(recorder, plan, before)
    step = await must_go_on(recorder, *stop, Task(WakeBackground(), look=Look.STORAGE))
    if step.seen.late_listeners:
        # The harness reports each that misses its event. These come last, since the events may change what is stored.
        step = await must_go_on(recorder, Task(WaitForQuiet(), look=Look.OFFERS))
        commands = as_object(recorder.harness.build.manifest.get("commands"))
        for action in _causes_of_events(step.seen.offers or Offers(), step.seen.host_url, list(commands)):
            if step.seen.late_listeners.intersection(action.sure_events):
                await must_go_on(recorder, Task(Suspend()), Task(action))


def _causes_of_events(offers: Offers, url: str, commands: list[str]) -> list[Action[Done]]:
    menu = offers.menu
    items = [item for item in menu.within_reach if menu.ways_to(item, url)] if menu else []
    return [
        PressButton(),
        *[FireCommand(name) for name in commands if not name.startswith("_")][:1],
        *(ChooseMenuItem(item.id) for item in items[:1]),
        *map(FireAlarm, offers.alarms[:1]),
        EnterInAddressBar("example"),
        *(ChangeData(data, "add") for data in get_args(BrowserData)),
        UseTabs("new"),
        Restart(),
    ]
