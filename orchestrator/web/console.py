"""Runs what is typed in the page, one line at a time: a command, or a prompt for the agent."""

import asyncio
import json
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from engines.masking import Keys
from orchestrator.agent.events import Event, ToolCall
from orchestrator.commands.registry import Command, CommandContext, Invocation
from orchestrator.commands.syntax import help as manual
from orchestrator.commands.syntax.lines import Prompt, after_new, read_line
from orchestrator.errors import Refusal, unexpected
from orchestrator.harness.actions.action import action_from
from orchestrator.harness.actions.expecting import Expectation
from orchestrator.history.api import History
from orchestrator.history.replies import started_afresh
from orchestrator.reply import Reply
from orchestrator.web.board import Board
from orchestrator.web.transcript import Transcript
from orchestrator.web.wire import run_given

_SETS_A_VARIABLE = re.compile(r"(?m)^\s*((export|set|setx|env)\s+[A-Z_]\w*=|(\$env:)?[A-Z][A-Z0-9]*_[A-Z0-9_]+\s*=)")
_IN_A_SHELL = "Set the variables in a shell, and run `orchestrator code` there again."
_TURNS_SHOWN = 30


class Console:
    """`on_turn` is called when the agent starts and stops, and `on_action` with each done action's line."""

    def __init__(
        self,
        board: Board,
        context: Callable[[], CommandContext],
        on_turn: Callable[[bool], None],
        on_action: Callable[[str], None],
    ) -> None:
        self._on_action = on_action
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

    async def show_earlier_turns(self) -> None:
        with suppress(Refusal):
            turns = (await asyncio.to_thread(History(self._context().workspace).conversation)).turns
            for turn in turns[-_TURNS_SHOWN:] if self._transcript.is_empty else ():
                self._transcript.add("line", turn.prompt)
                self._transcript.add("text" if turn.answer else "notice", turn.answer or "No answer was given.")

    def start(self, line: str) -> bool:
        """False for a line that may hold a secret, which is neither shown nor run."""
        word = line.strip().lower().rstrip(".!")
        if _SETS_A_VARIABLE.match(line):
            self._transcript.add("notice", f"That line was dropped, since it may hold a key. {_IN_A_SHELL}", "failed")
            return False
        if word == "stop" and self.busy:
            self.stop()
        elif word == "stop":
            self._transcript.add("notice", "Nothing is running. `/stop` ends the preview, and this page with it.")
        elif self.busy:
            raise Refusal("busy", "The last line is still running: wait for it, or stop it.")
        elif word in ("clear", "/clear"):
            self._transcript.clear()
        else:
            self._board.publish("busy", True)
            self._task = asyncio.create_task(self._run_each(line))
            self._task.add_done_callback(self._ended)
        return True

    def stop(self) -> None:
        """A browser must not be left half way through a load, so the agent's live command first runs to its end."""
        if not self._in_browsers or self._questions:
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

    async def _run_each(self, typed: str) -> None:
        """Several lines are one prompt or command, unless each is a command. The first that fails ends them."""
        context = self._context()
        lines = [line for line in typed.splitlines() if line.strip() and not line.lstrip().startswith("#")]
        meanings = (read_line(line, context.workspace, context.commands) for line in lines)
        are_commands = len(lines) > 1 and not any(isinstance(meaning, Prompt) for meaning in meanings)
        for line in lines if are_commands else [typed]:
            self._transcript.add("line", Keys(context.env).hide(line))
            if (await self._run(line)).exit_code:
                return

    async def _run(self, line: str) -> Reply:
        try:
            reply = await self._reply_to(line)
        except Refusal as refusal:
            reply = Reply.refusing(refusal)
        except Exception as error:
            logging.exception("A line from the Code tab failed")
            reply = Reply.refusing(unexpected(error))
        is_help = not reply.exit_code and reply.data.keys() in ({"commands"}, {"command"})
        self._transcript.reply(reply, "help" if is_help else "output")
        return reply

    async def _reply_to(self, line: str) -> Reply:
        loop = asyncio.get_running_loop()

        def progress(text: str) -> None:
            """It may be told from a thread."""
            loop.call_soon_threadsafe(partial(self._transcript.add, "notice", text))

        context = replace(
            self._context(), progress=progress, stream=progress, confirm=self._confirm, overhear=self._offer_link
        )
        if (rest := after_new(line)) is not None:
            self._transcript.reply(started_afresh(await asyncio.to_thread(History(context.workspace).new_conversation)))
            line = rest
        match read_line(line, context.workspace, context.commands):
            case Prompt(text):
                return await self._turn(context, text)
            case Invocation() as invocation:
                reply = await _command(context, invocation)
                self._note_action(context, invocation, reply)
                return reply
            case Reply(data={"commands": _}):
                return manual.overview({name: one for name, one in context.commands.items() if _is_offered(one)})
            case Reply() as reply:
                return reply

    def _note_action(self, context: CommandContext, invocation: Invocation, reply: Reply) -> None:
        kind = context.commands[invocation.name].traits.action
        if kind and not reply.exit_code and (issubclass(kind, Expectation) or not kind.reads_only):
            line = action_from(kind, invocation.arguments).line
            for harness in context.preview.harnesses.values():
                line = harness.passwords.hide(line)
            engine = invocation.arguments.get("engine")
            self._on_action(line.replace(kind.command, f"{kind.command} --engine {engine}", 1) if engine else line)

    def _offer_link(self, reply: Reply) -> None:
        """A link that `share` has made, which the agent's call would otherwise keep folded away."""
        if {"url", "expires"} <= reply.data.keys():
            self._transcript.add("link", str(reply.data["url"]))

    async def _turn(self, context: CommandContext, prompt: str) -> Reply:
        from orchestrator.agent.turn import run_turn

        self._on_turn(True)
        try:
            reply = await run_turn(context, prompt, self._on_event)
        finally:
            self._on_turn(False)
        if error := reply.data.get("error"):
            lacks_a_model = error["code"] in ("no-model", "no-model-key")
            return replace(reply, notices=(*reply.notices, _IN_A_SHELL)) if lacks_a_model else reply
        return reply if reply.data["answer"] else replace(reply, notices=("The model gave no answer.",))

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


def _is_offered(command: Command) -> bool:
    return command.traits.runs_as_user_in_tab or not command.traits.user_only


async def _command(context: CommandContext, invocation: Invocation) -> Reply:
    command = context.commands[invocation.name]
    if command.traits.runs_as_user_in_tab:
        context = replace(context, caller="user")
    running = run_given(command, invocation.arguments, context, invocation.debug)
    # Stopping a live command ends only the wait for it.
    reply = await (asyncio.shield(running) if invocation.live else running)
    return replace(reply, text=json.dumps(reply.document, indent=2)) if invocation.as_json else reply
