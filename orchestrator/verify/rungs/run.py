"""The steps in their order, and the run that their findings add up to."""

import asyncio
import time
from dataclasses import replace

from engines.errors import BrowserUnavailable, EngineError, NotResponding, SurfaceNotOpen, SurfaceUnreachable
from orchestrator.harness.coverage import coverage_of
from orchestrator.harness.hangs import is_spinning, stalled
from orchestrator.harness.harness import Harness
from orchestrator.notes import RUNGS, Note
from orchestrator.verify.compare.observed import observed
from orchestrator.verify.result import Run
from orchestrator.verify.rungs import handoff, looking, starting, using
from orchestrator.verify.rungs.step import Findings, Plan, Session, Step

_NEXT_RELOAD_SECONDS = 2
STEPS = (
    Step("install", "installing", starting.read_install_warnings),
    Step("handoff", "installing", handoff.list_lost_function),
    Step("errors", "starting the background", starting.start_background),
    Step("hands", "playing the scenario", using.play_scenario),
    Step("eyes", "visiting pages", looking.visit_pages),
    Step("hands", "opening surfaces", looking.open_surfaces),
    Step("eyes", "reading storage", looking.read_storage),
    Step("hands", "visiting again", using.visit_again),
    Step("hands", "waking the background", using.wake_by_late_listeners),
    Step("handoff", "checking the files", handoff.check_files_unchanged),
)


async def run_rungs(harness: Harness, plan: Plan) -> Run:
    """Judge the build that the harness was last given."""
    assert harness.offered is not None
    built = Run.built(harness.process, harness.offered)
    if harness.install.refusal:
        return replace(built, install="refused", refusal=harness.install.refusal)
    session = Session(harness, plan, harness.settler(plan.settings.settle))
    found, remaining = await _run_steps(session)
    problems = harness.known_problems(plan.settings)
    return replace(
        built,
        install="applied",
        background=found.background,
        errors=(*problems.errors, *dict.fromkeys(found.errors)),
        warnings=(*built.warnings, *dict.fromkeys(found.warnings), *problems.warnings),
        ignored=problems.ignored,
        unsettled=session.settler.unsettled,
        storage=found.storage,
        surfaces=found.views,
        failed_step=found.failed_step,
        trace=tuple(found.trace),
        finished=tuple(rung for rung in RUNGS if all(step.rung != rung for step in remaining)),
        hung=bool(remaining),
        rung_seconds=found.seconds,
        observed=observed(harness.build.manifest, found.storage, found.views, found.readings),
        revisited=found.revisited,
        restarted=found.restarted,
        uses_randomness=harness.engine.journal.used_randomness,
        coverage=await (coverage_of(harness.build, harness.engine.journal.ran) if remaining else harness.coverage()),
    )


async def _run_steps(session: Session) -> tuple[Findings, tuple[Step, ...]]:
    """All that they found, and the steps that a hang left unfinished."""
    total = Findings()
    for index, step in enumerate(STEPS):
        found = Findings()
        session.plan.on_stage(f"{session.harness.browser.title}: {step.doing}")
        began = time.monotonic()
        try:
            await step.run(session, found)
        except BrowserUnavailable:
            raise
        except EngineError as error:
            if not await _is_leaving(session.harness):
                if not isinstance(error, NotResponding | SurfaceNotOpen | SurfaceUnreachable):
                    raise
                found.errors.append(await _blame(session.harness, error))
            return total, STEPS[index:]
        finally:
            total.add(found)
            total.seconds[step.rung] = total.seconds.get(step.rung, 0) + time.monotonic() - began
        if step.run is starting.start_background and await session.harness.is_gone():
            return total, STEPS[index + 1 :]
    await session.harness.is_gone()
    return total, ()


async def _is_leaving(harness: Harness) -> bool:
    """A reload breaks whatever step it meets, before there have been enough to call it a loop."""
    reloads = -1
    while not await harness.is_gone():
        if harness.evidence.presence.reloads == reloads:
            return False
        reloads = harness.evidence.presence.reloads
        await asyncio.sleep(_NEXT_RELOAD_SECONDS if reloads else _NEXT_RELOAD_SECONDS / 4)
    return True


async def _blame(harness: Harness, error: EngineError) -> Note:
    """Raises `Stalled` when nothing shows that the extension is the cause."""
    if not isinstance(error, NotResponding):
        return Note(str(error))
    if not await is_spinning(harness.engine):
        raise stalled(error) from error
    return Note(f"{error} The extension's code may never yield: it has kept the CPU busy since.")
