"""Starts the previews over: for Reset, a recording, or a finding's steps.

While a recording is on, the previews stay in the state that its steps lead to. Otherwise the next step would be
recorded in a state that the scenario never reaches.
"""

from dataclasses import replace

from orchestrator.commands.scenario_file import parse_line
from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import EXPECTATIONS
from orchestrator.harness.actions.lifecycle import Reset
from orchestrator.harness.actions.showing import Open
from orchestrator.text import counted
from orchestrator.web.performing import Performed, Performer
from orchestrator.web.pictures import HOST_PAGE
from orchestrator.web.recording import Recording

_ONLINE = "Recording has stopped at a new build. Doing its steps again would repeat their requests to real servers."


class Playing:
    def __init__(self, performer: Performer, recording: Recording) -> None:
        self._performer = performer
        self._recording = recording
        self._recorded_on: object = None

    async def record(self, surface: str | None, discards: bool = False) -> Performed:
        async with self._performer.turn():
            if self._recording.is_unsaved and not discards:
                steps = counted(len(self._recording.lines), "step")
                raise Refusal("unsaved-steps", f"The last recording, of {steps}, is not saved.")
            started = await self._performer.start_over()
            if not started.done:
                return started
            self._recording.start()
            self._recorded_on = self._loaded
            return await self._open(surface)

    async def reset(self, surface: str | None) -> Performed:
        """With nothing stored, and then this surface open. In a recording it is one more step."""
        async with self._performer.turn():
            await self.catch_up()
            started = await (
                self._performer.perform(Reset()) if self._recording.is_on else self._performer.start_over()
            )
            if not started.done:
                return started
            self._recording.add(Reset().line)
            return await self._open(surface)

    async def replay(self) -> Performed:
        """Makes ready for a finding's steps."""
        async with self._performer.turn():
            if self._recording.is_on:
                self._recording.stop("Recording has stopped for a replay.")
            return await self._performer.start_over()

    async def step(self, line: str) -> Performed:
        """A line of a finding's. An error that it brings counts among its failures."""
        parsed = parse_line(line, 1, self._performer.context())
        async with self._performer.turn():
            before = await self._performer.errors()
            performed = await self._performer.perform(parsed.action, parsed.engine)
            brought = [error for error in await self._performer.errors() if error not in before]
            return replace(performed, failures=(*performed.failures, *brought))

    async def catch_up(self) -> bool:
        """Inside a turn: after a new build, does the recorded steps again. Returns whether it is recording."""
        preview = self._performer.preview
        if self._recording.is_on and self._recorded_on != self._loaded and not preview.build_error:
            if preview.network.online or preview.network.allowed_hosts:
                self._recording.stop(_ONLINE)
            else:
                self._recording.remark("Doing the steps again on the new build…")
                self._recording.remark(await self._do_again())
        return self._recording.is_on

    async def _do_again(self) -> str:
        try:
            # Reading a line may take its file out of the package, which gives a new build, so all are read first.
            context = self._performer.context()
            lines = [parse_line(line, number, context) for number, line in enumerate(self._recording.lines, 1)]
            failures = list((await self._performer.start_over()).failures)
            self._recorded_on = self._loaded
            for parsed in lines:
                if parsed.action.group != EXPECTATIONS:
                    performed = await self._performer.perform(parsed.action, parsed.engine)
                    failures += [f"Step {parsed.number} fails in {failure}" for failure in performed.failures]
        except Refusal as refusal:
            self._recorded_on = self._loaded
            return f"The steps could not be done again on the new build. {refusal.sentence}"
        return " ".join(["The steps were done again on the new build.", *failures[:1]])

    async def _open(self, surface: str | None) -> Performed:
        if surface in (None, HOST_PAGE):
            return Performed()
        performed = await self._performer.perform(action := Open(str(surface)))
        if performed.done:
            self._recording.add(action.line)
        return performed

    @property
    def _loaded(self) -> object:
        """It changes with each edit that reloads the extension."""
        preview = self._performer.preview
        return preview.cycles.kept[-1].number if preview.cycles.kept else 0, preview.network.suite
