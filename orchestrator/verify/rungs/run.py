"""The steps in their order, and the run that their findings add up to."""

from dataclasses import replace

from engines.errors import NotResponding, SurfaceNotOpen
from orchestrator.harness.harness import Harness
from orchestrator.notes import RUNGS, Note
from orchestrator.verify.compare.confirm import uses_randomness
from orchestrator.verify.compare.observed import observed
from orchestrator.verify.result import Run
from orchestrator.verify.rungs import handoff, looking, starting, using
from orchestrator.verify.rungs.step import Findings, Plan, Session, Step

STEPS = (
    Step("install", starting.read_install_warnings),
    Step("handoff", handoff.list_lost_function),
    Step("errors", starting.start_background),
    Step("hands", using.play_scenario),
    Step("eyes", looking.visit_pages),
    Step("hands", looking.open_surfaces),
    Step("eyes", looking.read_storage),
    Step("hands", using.visit_again),
    Step("handoff", handoff.check_files_unchanged),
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
        finished=tuple(rung for rung in RUNGS if all(step.rung != rung for step in remaining)),
        hung=bool(remaining),
        observed=observed(harness.build.manifest, found.storage, found.views, found.readings),
        revisited=found.revisited,
        restarted=found.restarted,
        uses_randomness=uses_randomness(harness.build),
    )


async def _run_steps(session: Session) -> tuple[Findings, tuple[Step, ...]]:
    """All that they found, and the steps that a hang left unfinished."""
    total = Findings()
    for index, step in enumerate(STEPS):
        found = Findings()
        try:
            await step.run(session, found)
        except (NotResponding, SurfaceNotOpen) as error:
            cause = " The extension's code may never yield." if isinstance(error, NotResponding) else ""
            found.errors.append(Note(f"{error}{cause}"))
            return total, STEPS[index:]
        finally:
            total.add(found)
    return total, ()
