"""Read a line, run it, show what came of it."""

import asyncio
import signal
import sys
import time
import traceback
from collections.abc import Coroutine
from dataclasses import replace
from typing import Any

from engines import posix
from orchestrator.agent.stored import STOPPED
from orchestrator.agent.turn import run_turn
from orchestrator.commands.dispatch import dispatch
from orchestrator.commands.registry import CommandContext, Invocation
from orchestrator.commands.syntax import help as manual
from orchestrator.commands.syntax.folding import folded
from orchestrator.commands.syntax.lines import Prompt, after_new, read_line
from orchestrator.errors import Exit, Refusal, UsageError, unexpected
from orchestrator.frontends.colour import YELLOW
from orchestrator.frontends.question import agrees
from orchestrator.frontends.stdin import next_line, own_stdin
from orchestrator.frontends.terminal.completion import LineCompleter
from orchestrator.frontends.terminal.foreground import run_apart
from orchestrator.frontends.terminal.keyboard import Keyboard
from orchestrator.frontends.terminal.recall import Recall
from orchestrator.frontends.terminal.screen import LiveScreen, Screen, shortened
from orchestrator.frontends.terminal.status import Status
from orchestrator.history.api import History
from orchestrator.history.replies import started_afresh
from orchestrator.preview.client import await_preview
from orchestrator.reply import Reply
from orchestrator.text import counted

OWN_WORDS = {**manual.PROMPT_WORDS, "exit": "Leave, as Ctrl-D does"}
_LEAVING = ("exit", "quit", "/exit", "/quit")
_INTERRUPTED = 128 + signal.SIGINT
_LONGEST_RECAP = 240
# A second Ctrl-C would cut short the closing of browsers, so it counts only once that has taken this long.
_TIDYING_SECONDS = 5

Work = Coroutine[Any, Any, Reply]


async def run_terminal(context: CommandContext) -> Reply:
    at_a_keyboard = sys.stdin.isatty() and sys.stdout.isatty()
    return await (LiveSession(context) if at_a_keyboard else Session(context, Screen(context))).run()


class Session:
    """Lines from a pipe. Nobody can be asked to confirm, and Ctrl-C ends it, as it would any script."""

    def __init__(self, context: CommandContext, screen: Screen) -> None:
        self.screen = screen
        self.history = History(context.workspace, screen.aside)
        self.status = Status(History(context.workspace))
        self.context = replace(
            context,
            progress=screen.aside,
            stream=screen.say,
            confirm=None,
            owns_screen=False,
            overhear=self.status.overhear,
        )

    async def run(self) -> Reply:
        """The exit status is the last line's, as in a shell."""
        stdin, exit_code = own_stdin(), int(Exit.OK)
        while (line := await next_line(stdin)) and line.strip().lower() not in _LEAVING:
            if line.strip():
                exit_code = await self.enter(line)
                if await self.status.refresh():
                    for row in self.status.rows:
                        self.screen.aside(row.text)
        return Reply("", exit_code=exit_code)

    async def enter(self, line: str) -> int:
        meaning: Invocation | Prompt | Reply | None = None
        try:
            if (rest := after_new(line)) is not None:
                self.screen.reply(started_afresh(await asyncio.to_thread(self.history.new_conversation)))
                line = rest
            elif line.strip().lower() in ("clear", "/clear"):
                self.screen.clear()
                line = ""
            meaning = self._read(line)
            if isinstance(meaning, Invocation) and self.context.commands[meaning.name].traits.own_process:
                return (await self.apart(meaning)).exit_code
            reply = await self._answer(meaning)
        except Refusal as refusal:
            reply = Reply.refusing(refusal)
        except Exception as error:
            if isinstance(meaning, Invocation) and meaning.debug:
                self.screen.aside(traceback.format_exc())
            reply = Reply.refusing(unexpected(error))
        self.screen.end_line()
        self.screen.reply(reply, as_json=isinstance(meaning, Invocation) and meaning.as_json)
        return reply.exit_code

    def _read(self, line: str) -> Invocation | Prompt | Reply:
        return read_line(line, self.context.workspace, self.context.commands)

    async def _answer(self, meaning: Invocation | Prompt | Reply) -> Reply:
        if isinstance(meaning, Prompt):
            return await self.attend(self._turn(meaning.text))
        if isinstance(meaning, Invocation):
            return await self.attend(self._command(meaning))
        if "commands" in meaning.data:
            meaning = manual.overview(self.context.commands, OWN_WORDS)
        return replace(meaning, text=folded(meaning.text))

    async def attend(self, work: Work) -> Reply:
        return await work

    async def apart(self, invocation: Invocation) -> Reply:
        return await run_apart(invocation, self.context, with_keyboard=False)

    async def _command(self, invocation: Invocation) -> Reply:
        command = self.context.commands[invocation.name]
        if command.traits.not_at_prompt:
            raise UsageError("usage", command.traits.not_at_prompt)
        self.screen.waiting("Running")
        if invocation.live:
            return await await_preview(invocation.name, invocation.arguments, self.context, invocation.debug)
        return await dispatch(command, invocation.arguments, self.context)

    async def _turn(self, prompt: str) -> Reply:
        self.screen.waiting("Thinking")
        return await run_turn(self.context, prompt, self.screen.event)


class LiveSession(Session):
    """A person at a keyboard. Ctrl-C ends only what is running."""

    def __init__(self, context: CommandContext) -> None:
        super().__init__(context, LiveScreen(context))
        self.context = replace(self.context, confirm=self._confirm)
        completer = LineCompleter(context.workspace, OWN_WORDS)
        self._keyboard = Keyboard(context.workspace, self.status, Recall(context.workspace, context.env), completer)
        self._job: asyncio.Task[Reply] | None = None
        self._interrupted_at: float | None = None
        self._asking = asyncio.Lock()

    async def run(self) -> Reply:
        posix.on_interrupt(asyncio.get_running_loop(), self._interrupt)
        self._greet()
        while True:
            await self.status.refresh()
            typed = await self._keyboard.line()
            if typed is None or typed.strip().lower() in _LEAVING:
                return Reply("")
            for line in self._separately(typed):
                if await self.enter(line):
                    break

    def _separately(self, typed: str) -> list[str]:
        """Several lines are one request, unless each of them is a command."""
        lines = [line for line in typed.split("\n") if line.strip()]
        are_commands = all(isinstance(self._read(line), Invocation) for line in lines)
        return lines if are_commands else [typed]

    def _greet(self) -> None:
        self.screen.aside(f"orchestrator in {self.context.workspace}")
        self.screen.aside("Type a command or a request. `help` lists the commands, and Ctrl-D leaves.")
        try:
            turns = self.history.conversation().turns
        except Refusal as refusal:
            return self.screen.reply(Reply.refusing(refusal))
        if turns:
            last = turns[-1]
            answer = last.answer if last.state == "done" else f"({last.state}) {last.answer}"
            self.screen.aside(f"\nResuming a conversation of {counted(len(turns), 'turn')}. `/new` starts a fresh one.")
            for label, text in (("  you:    ", last.prompt), ("  agent:  ", answer)):
                self.screen.aside(folded(label + shortened(" ".join(text.split()), _LONGEST_RECAP)))
        return None

    async def attend(self, work: Work) -> Reply:
        job = self._job = asyncio.create_task(work)
        self._interrupted_at = None
        try:
            with self._keyboard.held(self._interrupt):
                await asyncio.wait([job])
        finally:
            self._job = None
            # Not done only when a signal is ending the terminal itself.
            if job.cancel():
                await asyncio.wait([job])
        if self._interrupted_at is not None and (job.cancelled() or job.exception()):
            return Reply("", exit_code=_INTERRUPTED, notices=(STOPPED,))
        return job.result()

    async def apart(self, invocation: Invocation) -> Reply:
        reply = await run_apart(invocation, self.context, with_keyboard=True)
        if reply.exit_code == _INTERRUPTED:
            self.screen.aside("\nStopped.", YELLOW)
        return reply

    def _interrupt(self) -> None:
        now = time.monotonic()
        if self._job and (self._interrupted_at is None or now - self._interrupted_at > _TIDYING_SECONDS):
            self._interrupted_at = now
            self._job.cancel()

    async def _confirm(self, question: str) -> bool:
        async with self._asking:
            self.screen.end_line()
            try:
                return await agrees(question, InterruptedError)
            except InterruptedError:
                self._interrupt()
                await asyncio.sleep(0)
                return False
