"""Runs what is typed in the page, one line at a time: a command, or a prompt for the agent."""

import asyncio
import json
import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from orchestrator.agent.events import Event, ToolCall
from orchestrator.commands.registry import CommandContext, Invocation
from orchestrator.commands.syntax.lines import Prompt, after_new, read_line
from orchestrator.errors import Refusal, unexpected
from orchestrator.history.api import History
from orchestrator.history.replies import started_afresh
from orchestrator.reply import Reply
from orchestrator.web.board import Board
from orchestrator.web.transcript import Transcript
from orchestrator.web.wire import run_given


class Console:
    """`on_turn` is called when the agent starts and stops."""

    def __init__(self, board: Board, context: Callable[[], CommandContext], on_turn: Callable[[bool], None]) -> None:
        self._board = board
        self._context = context
        self._on_turn = on_turn
        self._transcript = Transcript(board)
        self._task: asyncio.Task[None] | None = None
        self._in_browsers = self._stopping = False
        self._questions: dict[int, asyncio.Future[bool]] = {}

    @property
    def busy(self) -> bool:
        return self._task is not None and not self._task.done()

    def start(self, line: str) -> None:
        if self.busy:
            raise Refusal("busy", "The last line is still running: wait for it, or stop it.")
        self._transcript.add("line", line)
        self._board.publish("busy", True)
        self._task = asyncio.create_task(self._run(line))
        self._task.add_done_callback(self._ended)

    def stop(self) -> None:
        """A browser must not be left half way through a load, so the agent's live command first runs to its end."""
        if not self._in_browsers:
            self._cancel()
        elif not self._stopping:
            self._stopping = True
            self._transcript.add("notice", "Stopping, once the browsers have answered.")

    async def close(self) -> None:
        self._cancel()
        if self._task:
            await asyncio.wait([self._task])

    def _cancel(self) -> None:
        # A second cancellation would cut short the clearing up after the first.
        if self._task and not self._task.cancelling():
            self._task.cancel()

    def answer(self, question: int, agreed: bool) -> None:
        if (asked := self._questions.get(question)) and not asked.done():
            asked.set_result(agreed)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._in_browsers = self._stopping = False
        if task.cancelled():
            self._transcript.add("notice", "Stopped.")
        self._board.publish("busy", self.busy)

    async def _run(self, line: str) -> None:
        try:
            reply = await self._reply_to(line)
        except Refusal as refusal:
            reply = Reply.refusing(refusal)
        except Exception as error:
            logging.exception("A line from the Code tab failed")
            reply = Reply.refusing(unexpected(error))
        self._transcript.reply(reply)

    async def _reply_to(self, line: str) -> Reply:
        loop = asyncio.get_running_loop()

        def progress(text: str) -> None:
            """It may be told from a thread."""
            loop.call_soon_threadsafe(partial(self._transcript.add, "notice", text))

        context = replace(self._context(), progress=progress, stream=progress, confirm=self._confirm)
        if (rest := after_new(line)) is not None:
            self._transcript.reply(started_afresh(await asyncio.to_thread(History(context.workspace).new_conversation)))
            line = rest
        match read_line(line, context.workspace, context.commands):
            case Prompt(text):
                return await self._turn(context, text)
            case Invocation() as invocation:
                return await _command(context, invocation)
            case Reply() as reply:
                return reply

    async def _turn(self, context: CommandContext, prompt: str) -> Reply:
        from orchestrator.agent.turn import run_turn

        self._on_turn(True)
        try:
            return await run_turn(context, prompt, self._on_event)
        finally:
            self._on_turn(False)

    def _on_event(self, event: Event) -> None:
        self._transcript.event(event)
        command = self._context().commands.get(event.name.replace("_", "-")) if isinstance(event, ToolCall) else None
        self._in_browsers = bool(command and command.traits.live)
        if self._stopping and not self._in_browsers:
            self._cancel()

    async def _confirm(self, question: str) -> bool:
        entry = self._transcript.add("question", question, "asking")
        self._questions[entry.id] = asyncio.get_running_loop().create_future()
        agreed = False
        try:
            agreed = await self._questions[entry.id]
        finally:
            del self._questions[entry.id]
            self._transcript.put(replace(entry, state="ok" if agreed else "failed"))
        return agreed


async def _command(context: CommandContext, invocation: Invocation) -> Reply:
    command = context.commands[invocation.name]
    if command.traits.runs_as_user_in_tab:
        context = replace(context, caller="user")
    running = run_given(command, invocation.arguments, context, invocation.debug)
    # Stopping a live command ends only the wait for it.
    reply = await (asyncio.shield(running) if invocation.live else running)
    return replace(reply, text=json.dumps(reply.document, indent=2)) if invocation.as_json else reply
