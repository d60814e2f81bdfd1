"""One browser's verdicts, one extension after another, and the comparison of the browsers' verdicts."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from engines.disk import temporary_folder_is_full
from engines.errors import BrowserDied, EngineError, NotResponding, Stalled
from orchestrator.browsers import Browser
from orchestrator.build.package import Build
from orchestrator.errors import BuildError, CannotJudge, Refusal, as_refusal, unexpected
from orchestrator.harness.hangs import stalled
from orchestrator.harness.process import Surroundings
from orchestrator.notes import Note
from orchestrator.verify.checks.all import CHECKS, checks_of_use
from orchestrator.verify.checks.check import Check, Runs
from orchestrator.verify.confirm.cases import Cases
from orchestrator.verify.confirm.replayer import Replayer
from orchestrator.verify.confirm.reporting import with_cases
from orchestrator.verify.installer import Installer
from orchestrator.verify.plan import Plan
from orchestrator.verify.record.trace import Conditions, Trace
from orchestrator.verify.result import ExtensionResult, Run
from orchestrator.verify.usual_run import usual_run

OF_ONE_BROWSER = [check for check in CHECKS if not check.compares_browsers]
COMPARING = [check for check in CHECKS if check.compares_browsers]


class Judge:
    def __init__(self, browser: Browser, surroundings: Surroundings) -> None:
        self.browser = browser
        self.installer = Installer(browser, surroundings)

    async def verify(self, plan: Plan) -> Run:
        began = time.monotonic()
        return replace(await self._verdict(plan), seconds=time.monotonic() - began)

    async def close(self) -> None:
        await self.installer.reused.process.close()

    async def _verdict(self, plan: Plan) -> Run:
        try:
            build = await self.installer.build(plan)
            result = ExtensionResult("", (await self._run_twice_if_need_be(build, plan),))
            checks = (*OF_ONE_BROWSER, *checks_of_use(plan.settings))
            (run,) = (await _checked(result, result.runs, plan, {self.browser: self}, checks)).runs
            # On a full disk storage fails and browsers crash, through no fault of the extension's.
            if run.verdict != "PASS" and (full := temporary_folder_is_full()):
                return self._unavailable(build, full)
            return plan.baseline.hiding(run) if plan.baseline else run
        except BuildError as error:
            if "no space left" in error.message.lower() and (full := temporary_folder_is_full()):
                return Run(self.browser, stopped_by=as_refusal(full))
            return Run.not_built(self.browser, error)
        except EngineError as error:
            return Run(self.browser, stopped_by=as_refusal(temporary_folder_is_full() or error))
        except Exception as error:
            # Whatever goes wrong with one extension, the others still get their verdicts.
            logging.exception("%s could not judge an extension", self.browser.title)
            self.installer.reused.reusable = False
            full = temporary_folder_is_full()
            return Run(self.browser, stopped_by=as_refusal(full) if full else unexpected(error))

    async def _run_twice_if_need_be(self, build: Build, plan: Plan) -> Run:
        """A browser may die or stall for reasons of its own. If it dies twice, the extension is the cause."""
        failures: list[EngineError] = []
        while len(failures) < 2:
            try:
                return await self._attempt(build, plan, slow_machine=any(isinstance(one, Stalled) for one in failures))
            except (BrowserDied, Stalled) as error:
                failures.append(error)
            except NotResponding as error:
                failures.append(stalled(error))
            except EngineError as error:
                return self._unavailable(build, error)
        if all(isinstance(one, BrowserDied) for one in failures):
            error_note = Note(f"The extension brought the browser down twice. {failures[-1]}")
            return replace(Run.built(self.installer.reused.process, build), errors=(error_note,))
        return self._unavailable(build, failures[-1])

    async def _attempt(self, build: Build, plan: Plan, slow_machine: bool) -> Run:
        plan.on_stage(f"{self.browser.title}: installing")
        recorder = await self.installer.install(build, plan, Conditions(), slow_machine)
        run = await usual_run(recorder, plan, stops_background=plan.settings.suspend)
        has_fault = run.verdict != "PASS" or (run.recorded and run.recorded.problems.errors)
        if (has_fault or run.failed_step) and not recorder.harness.engine.alive:
            # A wait that the browser's death cut short looks like a hang of the extension's.
            raise BrowserDied("The browser has exited.")
        self.installer.release(recorder)
        return run

    def _unavailable(self, build: Build, error: EngineError) -> Run:
        return replace(Run.built(self.installer.reused.process, build), stopped_by=CannotJudge(error.code, str(error)))


def may_differ(runs: Sequence[Run]) -> bool:
    passed = Runs({browser: [trace] for browser, trace in _traces_of(_passed(runs)).items()})
    return any(any(check.findings(passed)) for check in COMPARING)


async def with_differences(result: ExtensionResult, plan: Plan, judges: Mapping[Browser, Judge]) -> ExtensionResult:
    """Each pair of browsers that passed is compared. An error that only a later run meets is an error all the same."""
    again = replace(plan, on_stage=lambda stage: plan.on_stage(f"again, to confirm a difference. {stage}"))
    return await _checked(result, _passed(result.runs), again, judges, COMPARING)


def cut_short(result: ExtensionResult, browsers: Iterable[Browser], work: str, error: Exception) -> ExtensionResult:
    """What was found so far stands, and the other extensions still get their verdicts."""
    if not isinstance(error, EngineError | Refusal):
        logging.error("%s failed", work, exc_info=error)
        error = unexpected(error)
    note = Note(f"{work} was cut short: {error}", "hands", doubt="Run it again.", kind="unfinished")
    return replace(
        result, runs=tuple(run.with_notes([note]) if run.browser in browsers else run for run in result.runs)
    )


async def _checked(
    result: ExtensionResult, runs: Sequence[Run], plan: Plan, judges: Mapping[Browser, Judge], checks: Iterable[Check]
) -> ExtensionResult:
    traces = _traces_of(runs)
    cases = Cases(Replayer({one: judges[one].installer for one in traces}, plan, traces.values()), plan.settings.settle)
    cases.know_what_was_found(runs)
    try:
        await cases.judge(traces, checks, merges=False)
        await cases.confirm()
    except (EngineError, Refusal) as error:
        result = cut_short(result, traces, "Running it again", error)
    return with_cases(result, cases.all, plan.settings, has_steps=False)


def _passed(runs: Sequence[Run]) -> list[Run]:
    return [run for run in runs if run.verdict == "PASS"]


def _traces_of(runs: Iterable[Run]) -> dict[Browser, Trace]:
    return {run.browser: run.recorded for run in runs if run.recorded}
