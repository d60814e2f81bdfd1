"""The browsers of one pytest process, on an event loop of their own so that they run on between a test's calls."""

import asyncio
import os
import threading
from collections.abc import Coroutine, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from engines.errors import EngineError
from orchestrator.browsers import Browser
from orchestrator.build.builder import Builder
from orchestrator.commands.actions import ACTION_COMMANDS
from orchestrator.commands.syntax.schemas import validated
from orchestrator.errors import Refusal, as_refusal
from orchestrator.harness.actions.action import Action, action_from
from orchestrator.harness.actions.outcomes import ErrorList, Outcome
from orchestrator.harness.coverage import Coverage
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.rules import Network
from orchestrator.harness.process import Surroundings
from orchestrator.harness.reuse import ReusedBrowser
from orchestrator.testing.preview import CommandFailed
from orchestrator.workspace.settings import Settings, load_settings

T = TypeVar("T")


class Browsers:
    def __init__(self, headed: bool, updates_screenshots: bool) -> None:
        self._env = dict(os.environ)
        self._headed = headed
        self._renewed: dict[Path, bool] | None = {} if updates_screenshots else None
        self._reused: dict[Browser, ReusedBrowser] = {}
        self.coverage: dict[Path, Coverage] = {}
        """By extension, over the tests so far."""
        self._builders: dict[Path, Builder] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        __tracebackhide__ = True
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        except (EngineError, Refusal) as error:
            refusal = as_refusal(error) if isinstance(error, EngineError) else error
        finally:
            future.cancel()
        raise CommandFailed(refusal.code, refusal.sentence)

    async def install(self, browser: Browser, path: Path, workspace: Path, network: Network) -> "Installed":
        # With every browser in its settings, a screenshot's name gains the browser's id.
        settings = replace(load_settings(workspace, self._env), engine="both", renewed_references=self._renewed)
        builder = self._builders[path] = self._builders.get(path) or Builder(path, self._env)
        builder.disabled_rules = settings.disable_rules
        reused = self._reused[browser] = self._reused.get(browser) or ReusedBrowser(browser)
        build = await asyncio.to_thread(builder.build, browser.family, settings.adapt)
        harness = await reused.install(build, Surroundings(workspace, self._env, network, self._headed))
        await harness.forget_outputs()
        await harness.background()
        await harness.settler(settings.settle).settle()
        await harness.show_main_page(settings)
        return Installed(self, reused, harness, settings, path)

    def close(self) -> None:
        async def close_all() -> None:
            await asyncio.gather(*(reused.process.close() for reused in self._reused.values()))

        self.wait_for(close_all())
        for builder in self._builders.values():
            builder.close()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class Installed:
    """One test's installation."""

    def __init__(
        self, browsers: Browsers, reused: ReusedBrowser, harness: Harness, settings: Settings, path: Path
    ) -> None:
        self._path = path
        self._browsers = browsers
        self._reused = reused
        self._harness = harness
        self._settings = settings
        self._errors_read: set[str] = set()

    def run(self, kind: type[Action[Outcome]], given: Mapping[str, Any]) -> Outcome:
        __tracebackhide__ = True
        return self._browsers.wait_for(self._run(kind, given))

    async def _run(self, kind: type[Action[Outcome]], given: Mapping[str, Any]) -> Outcome:
        action = action_from(kind, validated(ACTION_COMMANDS[kind.command], given))
        outcome: Outcome = await self._harness.do(action, self._settings)
        if isinstance(outcome, ErrorList):
            self._errors_read |= {error.message for error in outcome.errors}
        return outcome

    def unread_errors(self) -> list[str]:
        """Once the extension has gone quiet. A browser that answers this far is fit for the next test."""
        return self._browsers.wait_for(self._unread_errors())

    def add_coverage(self) -> None:
        known = self._browsers.coverage
        known[self._path] = known.get(self._path, Coverage()) | self._browsers.wait_for(self._harness.coverage())

    async def _unread_errors(self) -> list[str]:
        await self._harness.settler(self._settings.settle).settle()
        problems = await self._harness.problems(self._settings)
        self._reused.reusable = True
        return [note.text for note in problems.errors if note.message not in self._errors_read]
