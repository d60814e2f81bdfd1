"""`dev`: builds, logs and errors from each browser, as they happen."""

import asyncio
from itertools import islice

from engines.errors import EngineError
from orchestrator.browsers import Browser
from orchestrator.errors import CannotJudge, Refusal
from orchestrator.harness.harness import Harness
from orchestrator.notes import Note
from orchestrator.preview.cycle_replies import cycle_line
from orchestrator.preview.live import Preview
from orchestrator.reports.outcomes import log_row
from orchestrator.text import hanging
from orchestrator.workspace.context import Context
from orchestrator.workspace.settings import Settings

_POLL_SECONDS = 0.2
_ROWS_AT_A_TIME = 100


class _Printed:
    """The logs and errors already printed for the build that one browser runs."""

    def __init__(self, began: float) -> None:
        self.began = began
        self.logs_seen = 0
        self.errors: set[Note] = set()


class Stream:
    def __init__(self, context: Context, preview: Preview, settings: Settings) -> None:
        self._context = context
        self._preview = preview
        self._settings = settings
        self._printed: dict[Browser, _Printed] = {}
        self._cycles_seen = 0

    async def run(self) -> None:
        unbuilt = None
        while True:
            async with self._preview.turn() as notices:
                self._print_cycles()
                browsers = [self._preview.browsers.get(browser) for browser in self._settings.browsers]
                if all(live and live.started for live in browsers):
                    await asyncio.gather(*(self._print_news(live.harness) for live in browsers if live))
                elif unbuilt is None or unbuilt is not self._preview.build_error:
                    await self._start()
                    unbuilt = self._preview.build_error
            for notice in notices:
                self._context.progress(notice)
            await asyncio.sleep(_POLL_SECONDS)

    async def _start(self) -> None:
        """Also after a browser has died, or its window was closed."""

        async def announce(harness: Harness) -> str:
            version, build = harness.process.info.version if harness.process.info else "", harness.running
            outcome = f"runs build {build.source.digest}" if build else f"refused: {harness.install.refusal}"
            return f"{harness.browser.title} {version} {outcome}"

        try:
            outcomes = await self._preview.each(self._settings, self._context.env, announce)
        except Refusal as refusal:
            self._context.stream(hanging("build    failed: ", refusal.sentence))
            return
        for browser, outcome in outcomes.items():
            if isinstance(outcome, CannotJudge) and outcome.code != "browser-died":
                raise outcome
            self._say(browser, outcome if isinstance(outcome, str) else outcome.sentence)

    def _print_cycles(self) -> None:
        for cycle in self._preview.cycles.kept:
            if cycle.number > self._cycles_seen:
                self._cycles_seen = cycle.number
                self._context.stream(hanging("build    ", cycle_line(cycle)))

    async def _print_news(self, harness: Harness) -> None:
        if harness.running is None:
            return
        browser = harness.browser
        try:
            async with harness.guarded():
                errors = (await harness.problems(self._settings)).errors
        except EngineError as error:
            self._say(browser, str(error))
            errors = harness.known_problems(self._settings).errors
        journal = harness.engine.journal
        printed = self._printed.get(browser)
        if printed is None or printed.began != journal.began:
            printed = self._printed[browser] = _Printed(journal.began)
        fresh = journal.logs_seen - printed.logs_seen if journal.logs_seen >= printed.logs_seen else journal.logs_seen
        printed.logs_seen = journal.logs_seen
        if fresh > _ROWS_AT_A_TIME:
            self._say(browser, f"({fresh - _ROWS_AT_A_TIME} rows skipped)")
        for row in reversed(list(islice(reversed(journal.logs), min(fresh, _ROWS_AT_A_TIME)))):
            self._say(browser, log_row(row))
        for note in errors:
            if note not in printed.errors:
                self._say(browser, hanging("error ", note.text))
        printed.errors = set(errors)

    def _say(self, browser: Browser, text: str) -> None:
        self._context.stream(hanging(f"{browser.id:8} ", text))
