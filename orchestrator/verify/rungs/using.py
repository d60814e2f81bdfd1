"""The user's scenario, and a second visit to a background that has been stopped or left awake."""

from contextlib import suppress
from itertools import islice
from typing import get_args

from engines.controls import BrowserData
from engines.errors import BrowserUnavailable, EngineError, NoMatch, NotInteractable, NotResponding, SurfaceUnreachable
from engines.snapshot import rows_of
from manifest_adapters.shapes import as_object
from orchestrator.errors import Refusal, as_refusal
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
from orchestrator.harness.harness import Harness
from orchestrator.harness.menus import read_menu
from orchestrator.json_values import ABSENT, quoted
from orchestrator.notes import Note
from orchestrator.verify.compare.observed import observed
from orchestrator.verify.result import FailedStep
from orchestrator.verify.rungs.looking import open_surfaces, read_storage, visit_pages
from orchestrator.verify.rungs.step import Findings, Session
from orchestrator.verify.scenario import Line, Scenario
from orchestrator.verify.trace import Tracer, written

_TREE_ROWS_KEPT = 200


async def play_scenario(session: Session, found: Findings) -> None:
    """Up to the first line that fails. It comes before the visits, so that it meets a new installation."""
    harness, scenario = session.harness, session.plan.scenario
    if scenario is None:
        return
    fixture = harness.site.fixture
    await harness.forget_outputs()
    await harness.show_main_page(session.settings)
    tracer = Tracer(harness, session.settings) if session.plan.screenshots else None
    if tracer:
        found.trace = tracer.steps
        await tracer.begin()
    for line in scenario.lines_for(harness.browser):
        failure = await _play(harness, found, scenario, line)
        if tracer:
            await tracer.after(line.action, failure, line.number)
        if failure:
            await _fail(harness, found, scenario, line, failure)
            break
    # The last action's timers may yet throw, and would go with the page.
    await harness.settler(session.settings.settle).settle()
    await harness.close_surface()
    harness.site.fixture, harness.chosen_url = fixture, None
    await session.settler.settle()


async def _play(harness: Harness, found: Findings, scenario: Scenario, line: Line) -> str | None:
    """Return why it failed."""
    try:
        outcome = await harness.do(line.action, line.settings)
    except BrowserUnavailable:
        raise
    except NotResponding as error:
        if not line.action.runs_callers_code:
            raise NotResponding(f"At line {line.number} of {scenario.name}: {error}") from error
        await harness.recover(None)
        return str(error)
    except (Refusal, EngineError) as error:
        return (as_refusal(error) if isinstance(error, EngineError) else error).sentence
    if isinstance(outcome, Done) and outcome.simulated and not outcome.failure:
        sentence = f"{line.action.command} was simulated: {outcome.simulated}."
        found.warnings.append(Note(sentence, "hands", file=scenario.name, line=line.number, kind="scenario"))
    if outcome.reading is not ABSENT and not outcome.failure:
        found.readings[f"line {line.number}"] = outcome.reading
    return outcome.failure


async def visit_again(session: Session, found: Findings) -> None:
    """Does nothing without a background that the browser would stop."""
    harness, how = session.harness, session.plan.second_visit
    if how is None or harness.evidence.background not in ("ready", "stopped"):
        return
    if how == "stopped":
        await session.settler.settle()
        try:
            await harness.engine.suspend()
        except SurfaceUnreachable:
            return
    again = Findings(found.errors, found.warnings)
    for step in (visit_pages, open_surfaces, read_storage):
        await step(session, again)
    found.revisited = observed(harness.build.manifest, again.storage, again.views, {})
    if how == "stopped":
        await session.settler.settle()
        await harness.engine.suspend()
        await harness.engine.evaluate("background", '""')
        await session.settler.settle()
        found.restarted = observed(harness.build.manifest, await harness.engine.storage(), again.views, {})


async def wake_by_late_listeners(session: Session, found: Findings) -> None:
    """The harness reports each that misses the event. It comes last, since the events may change what is stored."""
    harness = session.harness
    late = harness.engine.journal.late_listeners
    if session.plan.second_visit != "stopped" or not late:
        return
    controls = harness.engine.controls
    commands = [name for name in as_object(harness.build.manifest.get("commands")) if not name.startswith("_")]
    menu, url = await read_menu(harness), await harness.engine.host_url()
    causes: list[Action[Done]] = [
        PressButton(),
        *map(FireCommand, commands[:1]),
        *[ChooseMenuItem(item.id) for item in menu.within_reach if menu.ways_to(item, url)][:1],
        *map(FireAlarm, (await controls.alarms())[:1] if "alarms.onAlarm" in late else ()),
        EnterInAddressBar("example"),
        *(ChangeData(data, "add") for data in get_args(BrowserData)),
        UseTabs("new"),
        Restart(),
    ]
    for action in causes:
        if late.keys() & action.sure_events:
            with suppress(Refusal, NoMatch, NotInteractable, SurfaceUnreachable):
                await harness.do(Suspend(), session.settings)
                await harness.do(action, session.settings)


async def _fail(harness: Harness, found: Findings, scenario: Scenario, line: Line, reason: str) -> None:
    step = written(harness, line.action, has_failed=True)
    message = f"The scenario failed at line {line.number}, {line.action.command}. {reason}"
    found.errors.append(Note(message, "hands", file=scenario.name, line=line.number, kind="scenario"))
    found.failed_step = FailedStep(step)
    with suppress(EngineError, Refusal):
        page = harness.shown(getattr(line.action, "host", False)).page
        rows = islice(rows_of(await page.snapshot()), _TREE_ROWS_KEPT)
        tree = "\n".join(
            f"{'  ' * row.depth}{row.role} {quoted(row.name) if row.name else ''}".rstrip() for row in rows
        )
        found.failed_step = FailedStep(step, harness.passwords.hide(tree))
