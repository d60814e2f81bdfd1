"""The usual steps on one installation, and the `Run` that they make before any check has judged them."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import replace

from engines.errors import BrowserDied, Stalled
from manifest_adapters.code import Code
from orchestrator.harness.harness import Harness
from orchestrator.notes import RUNGS, Note, Rung
from orchestrator.verify.checks.all import CHECKS, checks_of_use, look_for
from orchestrator.verify.checks.check import Runs
from orchestrator.verify.confirm.reporting import with_findings
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.own_actions import EndVisit, OwnAction
from orchestrator.verify.record.recorder import Recorder
from orchestrator.verify.record.step_report import with_whole_pictures
from orchestrator.verify.record.timeline import scenario_timeline
from orchestrator.verify.record.trace import Source, StepOutcome, Trace
from orchestrator.verify.record.usual_steps import record_usual_steps
from orchestrator.verify.result import FailedStep, Run

# Firefox lists every permission that it knows, in some 2,000 characters.
_LIST_OF_CHOICES = re.compile(r"(?<= must either:) .{200,}", re.DOTALL)
# Chromium installs the extension without a declarativeNetRequest rule that it cannot use, so function is lost.
_RULE_SKIPPED = re.compile(r"Rule with id|[Rr]ule count exceeded|Too many rule|rules were ignored")


async def judge_as_it_runs(harness: Harness, plan: Plan) -> Run:
    """For an installation that cannot be run again, so no doubt is tested and nothing is compared."""
    run = await usual_run(Recorder(harness, plan), plan)
    runs = Runs({run.browser: [run.recorded]} if run.recorded else {})
    checks = (*CHECKS, *checks_of_use(plan.settings))
    return with_findings(run, (found for check in checks for found in check.findings(runs)), plan.settings)


async def usual_run(recorder: Recorder, plan: Plan, *, stops_background: bool = False) -> Run:
    """Raises `BrowserDied` or `Stalled`, which say nothing of the extension unless they come again."""
    harness = recorder.harness
    assert harness.offered is not None
    run = Run.built(harness.process, harness.offered)
    if harness.install.refusal:
        return replace(run, install="refused", refusal=harness.install.refusal)
    notes = list(_about_the_package(harness, plan.settings.strict))
    await record_usual_steps(recorder, plan, look_for(checks_of_use(plan.settings)), stops_background=stops_background)
    trace = await recorder.trace()
    if failure := {StepOutcome.CRASHED: BrowserDied, StepOutcome.STALLED: Stalled}.get(trace.steps[-1].outcome):
        raise failure(trace.steps[-1].reason)
    if not (
        harness.was_updated or trace.has_ended_early or await asyncio.to_thread(plan.builder.is_current, harness.build)
    ):
        message = "The files changed during the run, so what was judged is no longer what would ship."
        notes.append((Note(message, "handoff", doubt="Run it again."), True))
    errors, warnings = ([note for note, is_error in notes if is_error == wanted] for wanted in (True, False))
    run = _with_trace(run, trace, plan).with_notes(errors, (*warnings, *trace.problems.warnings))
    if plan.screenshots and not trace.has_ended_early:
        return replace(run, surfaces=await with_whole_pictures(harness, run.surfaces, plan.settings.settle))
    return run


def _with_trace(run: Run, trace: Trace, plan: Plan) -> Run:
    end = next((index for index, step in enumerate(trace.steps) if isinstance(step.action, EndVisit)), None)
    visit = trace.steps[: None if end is None else end + 1]
    failed = next((step for step in visit if step.task.source is Source.SCENARIO and not step.is_done), None)
    seconds = dict.fromkeys(RUNGS, 0.0)
    for step in trace.steps:
        seconds[step.action.rung if isinstance(step.action, OwnAction) else "hands"] += step.seconds
    has_started: tuple[Rung, ...] = ("errors",) if trace.steps[0].is_done else ()
    return replace(
        run,
        install="applied",
        recorded=trace,
        background=trace.background,
        ignored=trace.problems.ignored,
        unsettled=trace.unsettled,
        storage=visit[-1].seen.storage or {},
        surfaces={step.seen.surface or "content": step.seen.view for step in visit if step.seen.view},
        failed_step=FailedStep(trace.line_of(failed), trace.passwords.hide(failed.seen.tree))
        if failed and not failed.ends_trace
        else None,
        trace=scenario_timeline(trace, plan.scenario.lines_for(run.browser))
        if plan.screenshots and plan.scenario
        else (),
        finished=("build", "install", *has_started) if trace.has_ended_early else RUNGS,
        hung=trace.has_ended_early,
        rung_seconds=seconds,
        coverage=trace.coverage,
    )


def _about_the_package(harness: Harness, strict: bool) -> Iterator[tuple[Note, bool]]:
    """Each note, and whether it is an error."""
    install, build = harness.install, harness.build
    for warning in install.warnings:
        yield Note(_LIST_OF_CHOICES.sub(" …", warning), "install"), strict and bool(_RULE_SKIPPED.search(warning))
    if install.reads_files and Code.of(build.files).mentioning("file:", "isAllowedFileSchemeAccess"):
        doubt = "This Chromium discards the profile's settings, as it does on macOS. Judge it on Linux."
        yield Note("The extension could read file: URLs, which a user's cannot.", "install", doubt=doubt), True
    if not build.manifest:
        doubt = "Mend the manifest, so that we can tell what it declares."
        yield Note("The browser took a manifest that we cannot read.", "eyes", doubt=doubt), True
    yield from ((Note(one.message, "handoff"), strict) for one in build.adaptations if one.effect == "reduced")
