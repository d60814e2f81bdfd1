"""The browsers that run one test after another, and each test's installation."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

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
from orchestrator.harness.network.rules import NetworkOptions
from orchestrator.harness.network.suite import suite_answers
from orchestrator.harness.process import Surroundings
from orchestrator.harness.reuse import ReusedBrowser
from orchestrator.reply import Reply
from orchestrator.text import indent, printable
from orchestrator.verify.baseline.entries import options_of
from orchestrator.verify.baseline.known import Baseline
from orchestrator.workspace.settings import SETTINGS_FILE, Output, Settings, load_settings


def workspace_of(extension: Path, root: Path) -> Path:
    """Where the settings are, and where a test's relative paths start."""
    return extension if (extension / SETTINGS_FILE).is_file() else root


class Browsers:
    """`outputs` gives what the project's own build has made."""

    def __init__(
        self,
        env: Mapping[str, str],
        headed: bool,
        updates_screenshots: bool,
        outputs: Callable[[], Sequence[Output]] = tuple,
    ) -> None:
        self._env = dict(env)
        self._headed = headed
        self._renewed: dict[Path, bool] | None = {} if updates_screenshots else None
        self._outputs = outputs
        self._reused: dict[Browser, ReusedBrowser] = {}
        self.coverage: dict[Path, Coverage] = {}
        """By extension, over the tests so far."""
        self._builders: dict[Path, Builder] = {}

    async def install(self, browser: Browser, path: Path, root: Path, options: NetworkOptions) -> "Installed":
        """`root` is the test runner's folder, from which the paths in `options` start."""
        workspace = workspace_of(path, root)
        network = replace(options.without_suite(root), suite=suite_answers(workspace))
        await asyncio.to_thread(network.load_recordings)  # A damaged one is refused before a browser starts.
        # With every browser in its settings, a screenshot's name gains the browser's id.
        settings = replace(load_settings(workspace, self._env), engine="both", renewed_references=self._renewed)
        baseline = Baseline.of_suite(workspace, options_of(settings, network, updates=False))
        builder = self._builders[path] = self._builders.get(path) or Builder(path, self._env, outputs=self._outputs)
        builder.disabled_rules = settings.disable_rules
        reused = self._reused[browser] = self._reused.get(browser) or ReusedBrowser(browser)
        build = await asyncio.to_thread(builder.build, browser.family, settings.adapt)
        harness = await reused.install(build, Surroundings(workspace, self._env, network, self._headed))
        await harness.forget_outputs()
        await harness.background()
        await harness.settler(settings.settle).settle()
        await harness.show_main_page(settings)
        return Installed(self, reused, harness, settings, path, baseline)

    async def close(self) -> None:
        await asyncio.gather(*(reused.process.close() for reused in self._reused.values()))
        for builder in self._builders.values():
            builder.close()


class Installed:
    """One test's installation."""

    def __init__(
        self,
        browsers: Browsers,
        reused: ReusedBrowser,
        harness: Harness,
        settings: Settings,
        path: Path,
        baseline: Baseline | None,
    ) -> None:
        self._path = path
        self._baseline = baseline
        self._browsers = browsers
        self._reused = reused
        self._harness = harness
        self._settings = settings
        self._errors_read: set[str] = set()

    async def run(self, kind: type[Action[Outcome]], given: Mapping[str, Any]) -> Outcome:
        action = action_from(kind, validated(ACTION_COMMANDS[kind.command], given))
        outcome: Outcome = await self._harness.do(action, self._settings)
        if isinstance(outcome, ErrorList):
            self._errors_read |= {error.message for error in outcome.errors}
        return outcome

    async def unread_errors(self) -> str:
        """Empty if there are none, once the extension is quiet. A browser that answers is fit for the next test."""
        try:
            await self._harness.settler(self._settings.settle).settle()
            problems = await self._harness.problems(self._settings)
        except (EngineError, Refusal) as error:
            errors = list(Reply.refusing(as_refusal(error) if isinstance(error, EngineError) else error).notices)
        else:
            self._reused.reusable = True
            notes = self._baseline.unknown_among(problems.errors, self._harness) if self._baseline else problems.errors
            errors = [note.text for note in notes if note.message not in self._errors_read]
        return printable("\n".join(["The extension had errors:", *map(indent, errors)])) if errors else ""

    async def add_coverage(self) -> None:
        known = self._browsers.coverage
        known[self._path] = known.get(self._path, Coverage()) | await self._harness.coverage()
