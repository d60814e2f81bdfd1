"""Adds the update's findings to the new version's verdict."""

import asyncio
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from engines.errors import EngineError
from manifest_adapters.code import Code
from manifest_adapters.records import Family
from orchestrator.browsers import Browser
from orchestrator.build.builder import Builder
from orchestrator.build.package import Build
from orchestrator.errors import BuildError, Refusal
from orchestrator.harness.actions.expecting import Expectation
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.harness.actions.showing import Open
from orchestrator.harness.updating import Consent, changed_id, declared_gecko_id, gecko_id
from orchestrator.json_values import quoted
from orchestrator.notes import Note
from orchestrator.verify.confirm.shortening import storing_actions
from orchestrator.verify.explore.moves import AFTER_THE_OTHERS, AGAIN, Move
from orchestrator.verify.explore.page_moves import undoes
from orchestrator.verify.explore.run import can_be_explored, walked
from orchestrator.verify.explore.walk import Setup, Walk
from orchestrator.verify.judge import Judge
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.own_actions import BeginUse, EndScenario, UpdateTo, WaitForQuiet, WakeBackground
from orchestrator.verify.record.trace import Actions, Conditions, Look, Source, Task, Tasks, Trace, exploring_tasks
from orchestrator.verify.record.usual_steps import (
    QUICK_START,
    START,
    TraceEnded,
    must_go_on,
    record_visit,
    scenario_tasks,
)
from orchestrator.verify.result import ExtensionResult, Run

_OLD = Conditions(is_old_version=True)
_CHECK_THE_OLD = "So the update was not judged. Give --from a version that runs there."
_UNTIL_AGREED = {"chromium": "disables the extension", "firefox": "holds the update back"}


async def with_update(
    result: ExtensionResult,
    plan: Plan,
    older: Mapping[Family, Path],
    judges: Mapping[Browser, Judge],
    builder_for: Callable[[Path], Builder],
) -> ExtensionResult:
    async def judged(run: Run) -> Run:
        if not can_be_explored(run):
            return run
        try:
            with closing(builder_for(older[run.browser.family])) as old:
                return await _judged(run, result.path, plan, old, judges[run.browser])
        except BuildError as error:
            return _unjudged(run, f"The old version does not build: {error.sentence}")
        except (EngineError, Refusal) as error:
            return run.with_notes(
                [Note(f"Judging the update was cut short: {error}", "handoff", doubt="Run it again.")]
            )

    plan.on_stage("updating from the old version")
    return replace(result, runs=tuple(await asyncio.gather(*map(judged, result.runs))))


async def _judged(run: Run, path: str, plan: Plan, old_builder: Builder, judge: Judge) -> Run:
    family, settings = run.browser.family, plan.settings
    new = await judge.installer.build(plan)
    # A store's archive of the old version needs the same changes as the new one's folder.
    old = await asyncio.to_thread(old_builder.build, family, new.adapting or settings.adapt)
    plan, version = replace(plan, old=old), str(old.manifest.get("version"))
    if why_not := await _why_it_does_not_run(judge, plan):
        return _unjudged(run, f"{run.browser.title} does not run the old version: {why_not}")
    run = replace(run, updated_from=version).with_notes(_version_faults(old, new), _lost_id(old, new))
    if sentence := changed_id(old, new):
        return run.with_notes([Note(f"{sentence} Users of the old version would get no update.", "handoff")])

    played = [task.action for task in scenario_tasks(plan, run.browser)]
    # What only the new version has cannot be done to the old, and is passed over.
    brief = (replace(one, timeout=min(one.timeout, 1)) if isinstance(one, Expectation) else one for one in played)
    use = (*(Task(one, Source.OLD_SCENARIO) for one in brief), *exploring_tasks(await _explored_use(judge, plan)))
    updating = Task(UpdateTo(path, new), look=Look.VISITS | Look.SURFACES)
    trace = await _before_and_after(judge, plan, use, updating)
    done = tuple(step.task for step in trace.steps if step.is_done and step.task.source is not Source.VERDICT)
    # The scenario's expectations are of a new installation, so on the old data only its actions are done.
    again = tuple(action for action in played if not isinstance(action, Expectation))
    setup = Setup(
        (QUICK_START, *done, Task(WaitForQuiet()), Task(BeginUse()), updating),
        conditions=_OLD,
        is_wanted=(lambda _: True) if settings.explore else _needs_no_exploring,
        further_moves=(Move("scenario", again, round=AGAIN),) if again else (),
    )
    walk, judges = Walk(judge.installer, plan, setup), {run.browser: judge}
    (found,) = (await walked(ExtensionResult(path, (run,)), plan, judges, [walk], [trace])).runs
    after = f"It came after the update from {version}."
    errors = (one if one in run.errors else replace(one, explanation=one.explanation or after) for one in found.errors)
    consent = next((step.result for step in trace.steps if step.task == updating and step.is_done), Consent())
    asked = [*_prompts(consent.prompts, old, new, run.browser), *_withheld_hosts(consent, new)]
    return replace(found, errors=tuple(errors)).with_notes(**{"errors" if settings.strict else "warnings": asked})


async def _why_it_does_not_run(judge: Judge, plan: Plan) -> str | None:
    assert plan.old is not None
    recorder = await judge.installer.install(plan.old, plan, _OLD)
    why_not = recorder.harness.install.refusal or (await recorder.record(START)).reason
    judge.installer.release(recorder)
    return why_not


async def _before_and_after(judge: Judge, plan: Plan, use: Tasks, updating: Task) -> Trace:
    """The old version's use, and the same visit before the update and after it."""
    more = _web_storage_of(plan)
    async with judge.installer.recording(plan, _OLD) as recorder:
        with suppress(TraceEnded):
            # What any start of the background, or any visit, resets is no loss of the update's.
            restart = Task(Suspend()), Task(WakeBackground(), look=updating.look)
            step = await must_go_on(recorder, START, Task(BeginUse()), *use, Task(EndScenario()), *restart)
            await record_visit(recorder, plan, step, more)
            if not (step := await must_go_on(recorder, updating)).is_done:
                raise Refusal("install-refused", str(step.reason))
            await record_visit(recorder, plan, step, more)
        if recorder.has_ended and all(step.task != updating for step in recorder.steps):
            raise Refusal("not-updated", f"The old version could not be used: {recorder.steps[-1].reason}")
        return await recorder.trace()


def _web_storage_of(plan: Plan) -> Look:
    is_used = plan.old and Code.of(plan.old.files).mentioning("localStorage", "indexedDB")
    return Look.WEB_STORAGE if is_used else Look.NOTHING


async def _explored_use(judge: Judge, plan: Plan) -> Actions:
    """The actions by which exploring makes choices in the old version. It takes none of them back."""

    def is_a_choice(move: Move) -> bool:
        is_on_a_fixture = move.location.site is not None and move.location.page is None and not move.needs
        return move.round < AGAIN and not is_on_a_fixture and not (move.control and undoes(move.control))

    if not plan.settings.explore:
        return ()
    look = Look.OFFERS | _web_storage_of(plan)
    walk = Walk(judge.installer, plan, Setup((QUICK_START,), look, _OLD, is_a_choice, repeats=False))
    await walk.run(plan.settings.budget / 2)
    return storing_actions([step for step in walk.traces[-1].steps if step.is_exploring])


def _needs_no_exploring(move: Move) -> bool:
    """What content scripts put on the page that was left open, the browser's events, and opening each surface."""
    is_in_own_page = move.location.page is not None and (
        move.needs is not None or not isinstance(move.location.page, Open)
    )
    is_at_hand = move.round < AFTER_THE_OTHERS and move.location.site is None and not is_in_own_page
    return is_at_hand or move.key == "scenario"


def _version_faults(old: Build, new: Build) -> Iterator[Note]:
    def numbers(build: Build) -> list[int]:
        found = [int(part[:9]) for part in re.findall(r"\d+", str(build.manifest.get("version")))]
        return [*found, 0, 0, 0, 0][:4]

    if numbers(new) <= numbers(old):
        versions = f"{new.manifest.get('version')} is not above the old {old.manifest.get('version')}"
        yield Note(
            f"The version did not rise: {versions}, so no browser would update.",
            "handoff",
            file=new.source_file("manifest.json"),
        )


def _prompts(prompts: tuple[str, ...], old: Build, new: Build, browser: Browser) -> list[Note]:
    if not prompts:
        return []
    keys = ("permissions", "host_permissions")
    added = [str(one) for key in keys for one in new.manifest.get(key, []) if one not in old.manifest.get(key, [])]
    said = ", ".join(map(quoted, prompts))
    effect = f"{browser.title} {_UNTIL_AGREED[browser.family]}"
    message = f"The update asks for more, and {effect} until each user agrees to {said}."
    advice = f"It adds {', '.join(added)}. An optional permission needs no prompt at the update." if added else None
    return [Note(message, "handoff", explanation=advice)]


def _withheld_hosts(consent: Consent, new: Build) -> Iterator[Note]:
    if consent.about_hosts:
        advice = (
            "No prompt shows, and content scripts do not run there until each user allows it. "
            "Check with permissions.contains, and ask with permissions.request after a click."
        )
        yield Note(consent.about_hosts, "handoff", file=new.source_file("manifest.json"), explanation=advice)


def _lost_id(old: Build, new: Build) -> Iterator[Note]:
    """The update is judged under the old id, but a package with the derived one would be another add-on."""
    before, after = declared_gecko_id(old), gecko_id(new.manifest)
    if new.family == "firefox" and before and after and before != after and not declared_gecko_id(new):
        yield Note(
            f"The old version has the Gecko id {before}, and the new one declares none, so its package gets {after}.",
            "handoff",
            file=new.source_file("manifest.json"),
            explanation="The update was judged under the old id. Put that in browser_specific_settings.gecko.id.",
        )


def _unjudged(run: Run, message: str) -> Run:
    return run.with_notes([Note(message, "handoff", doubt=_CHECK_THE_OLD)])
