"""`dev`: builds, logs and errors from both engines, as they happen."""

import asyncio
from itertools import islice

from engines.base import EngineName
from engines.errors import EngineError
from orchestrator.commands.registry import Context
from orchestrator.errors import CannotJudge, Refusal
from orchestrator.preview.live import Preview
from orchestrator.preview.live_lane import LiveLane
from orchestrator.reports.cycles import cycle_line
from orchestrator.reports.state import log_row
from orchestrator.reports.text import ENGINE_TITLES, hanging
from orchestrator.reports.verdict_text import note_text
from orchestrator.verify.judge import dead_background, judge
from orchestrator.verify.result import Note
from orchestrator.workspace.settings import Settings

_POLL_SECONDS = 0.2
_ROWS_AT_A_TIME = 100


class _Feed:
    """What one engine has already been heard to say about the build that it runs."""

    def __init__(self, began: float) -> None:
        self.began = began
        self.logs_seen = 0
        self.errors: set[Note] = set()


class Stream:
    def __init__(self, context: Context, preview: Preview, settings: Settings) -> None:
        self._context = context
        self._preview = preview
        self._settings = settings
        self._feeds: dict[EngineName, _Feed] = {}
        self._cycles_seen = 0

    async def run(self) -> None:
        unbuilt = None
        while True:
            async with self._preview.turn() as notices:
                self._tell_cycles()
                lanes = [self._preview.lanes.get(name) for name in self._settings.engines]
                if all(live and live.started for live in lanes):
                    await asyncio.gather(*(self._tell(live) for live in lanes if live))
                elif unbuilt is None or unbuilt is not self._preview.build_error:
                    await self._start()
                    unbuilt = self._preview.build_error
            for notice in notices:
                self._context.progress(notice)
            await asyncio.sleep(_POLL_SECONDS)

    async def _start(self) -> None:
        """Also after a browser has died, or its window was closed."""

        async def announce(live: LiveLane) -> str:
            version = live.lane.browser.version if live.lane.browser else ""
            outcome = f"runs build {live.running.source.digest}" if live.running else f"refused: {live.install.refusal}"
            return f"{ENGINE_TITLES[live.name]} {version} {outcome}"

        try:
            outcomes = await self._preview.each(self._settings, self._context.env, announce)
        except Refusal as refusal:
            self._context.stream(hanging("build    failed: ", refusal.sentence))
            return
        for name, outcome in outcomes.items():
            if isinstance(outcome, CannotJudge) and outcome.code != "browser-died":
                raise outcome
            self._say(name, outcome if isinstance(outcome, str) else outcome.sentence)

    def _tell_cycles(self) -> None:
        for cycle in self._preview.cycles.kept:
            if cycle.number > self._cycles_seen:
                self._cycles_seen = cycle.number
                self._context.stream(hanging("build    ", cycle_line(cycle)))

    async def _tell(self, live: LiveLane) -> None:
        background = None
        try:
            async with live.guarded():
                if live.running:
                    background = await live.background()
                    await live.lane.engine.activity()
        except EngineError as error:
            self._say(live.name, str(error))
        if live.running is None:
            return
        journal = live.lane.engine.journal
        feed = self._feeds.get(live.name)
        if feed is None or feed.began != journal.began:
            feed = self._feeds[live.name] = _Feed(journal.began)
        fresh = journal.logs_seen - feed.logs_seen if journal.logs_seen >= feed.logs_seen else journal.logs_seen
        feed.logs_seen = journal.logs_seen
        if fresh > _ROWS_AT_A_TIME:
            self._say(live.name, f"({fresh - _ROWS_AT_A_TIME} rows skipped)")
        for row in reversed(list(islice(reversed(journal.logs), min(fresh, _ROWS_AT_A_TIME)))):
            self._say(live.name, log_row(row))
        errors = judge(live.lane, live.running, self._settings, live.forced_open).errors
        errors = (*errors, *dead_background(background, live.install, errors))
        for note in errors:
            if note not in feed.errors:
                self._say(live.name, hanging("error ", note_text(note)))
        feed.errors = set(errors)

    def _say(self, engine: EngineName, text: str) -> None:
        self._context.stream(hanging(f"{engine:8} ", text))
