"""Runs what is typed in the page, one line at a time: a command, or a prompt for the agent."""

import asyncio
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from engines.masking import Keys
from orchestrator.agent.events import Event, ToolCall
from orchestrator.agent.stored import STOPPED
from orchestrator.commands.dispatch import already_agreed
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
from orchestrator.web.timeline import POLL_SECONDS, history_stamp
from orchestrator.web.transcript import Transcript
from orchestrator.web.variable_lines import may_hold_a_key
from orchestrator.web.wire import run_given

_IN_A_SHELL = "Set the variables in a shell, and run `orchestrator code` there again."
_DROPPED = f'That line was dropped, since it may hold a key. {_IN_A_SHELL} If it is a prompt, write `ask "..."`.'
_RUNNING_TURN_POLL_SECONDS = 1
_ANSWERS = {"y": True, "yes": True, "allow": True, "n": False, "no": False, "refuse": False}
_OWN_WORDS = {**manual.PROMPT_WORDS, "stop": "End what is running, as Esc does"}


class Console:
    """`on_turn` is called when the agent starts and stops, and `on_action` with each done action's line."""

    def __init__(
        self,
        board: Board,
        context: Callable[[], CommandContext],
        on_turn: Callable[[bool], None],
        on_action: Callable[[str], None],
    ) -> None:
        self.watched = False
        self._on_action = on_action
        self._board = board
        self._context = context
        self._on_turn = on_turn
        self._transcript = Transcript(board)
        self._task: asyncio.Task[None] | None = None
        self._in_browsers = self._stopping = self._has_running_turn = False
        self._reading = asyncio.Lock()
        self._questions: dict[int, asyncio.Future[bool]] = {}

    @property
    def busy(self) -> bool:
        return self._task is not None and not self._task.done()

    async def follow_conversation(self) -> None:
        """A shell may ask, rewind or resume too. The store does not change when a turn's process is killed."""
        workspace, read_at = self._context().workspace, None
        while True:
            if self.watched:
                stamp = await asyncio.to_thread(history_stamp, workspace)
                if not self.busy and (stamp != read_at or self._has_running_turn):
                    read_at = stamp
                    await self._show_conversation()
            await asyncio.sleep(_RUNNING_TURN_POLL_SECONDS if self._has_running_turn else POLL_SECONDS)

    async def _show_conversation(self) -> None:
        """A line waits for the lock before it starts, so what is read here never lacks a turn that is on show."""
        async with self._reading:
            with suppress(Refusal):
                conversation = await asyncio.to_thread(History(self._context().workspace).conversation)
                self._has_running_turn = any(turn.state == "running" for turn in conversation.turns)
                self._transcript.show_conversation(conversation)

    def start(self, line: str) -> bool:
        """False for a line that may hold a secret, which is neither shown nor run."""
        word = line.strip().lower().rstrip(".!")
        if may_hold_a_key(line):
            self._transcript.add("notice", _DROPPED, "failed")
            return False
        if word == "stop" and self.busy:
            self.stop()
        elif word == "stop":
            self._transcript.add("notice", "Nothing is running. `/stop` ends the preview, and this page with it.")
        elif self._questions and word in _ANSWERS:
            self.answer(max(self._questions), _ANSWERS[word])
        elif self._questions:
            raise Refusal("busy", "A question is waiting: type yes or no.")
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
            self._transcript.add("notice", STOPPED)
        self._transcript.end()
        self._board.publish("busy", self.busy)

    async def _run_each(self, typed: str) -> None:
        """Several lines are one prompt or command, unless each is a command. The first that fails ends them."""
        context = self._context()
        lines = [line for line in typed.splitlines() if line.strip() and not line.lstrip().startswith("#")]
        meanings = (read_line(line, context.workspace, context.commands) for line in lines)
        are_commands = len(lines) > 1 and not any(isinstance(meaning, Prompt) for meaning in meanings)
        for line in lines if are_commands else [typed]:
            await self._show_conversation()
            self._transcript.begin(Keys(context.env).hide(line))
            reply = await self._run(line)
            await self._show_conversation()
            self._transcript.end()
            if reply.exit_code:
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
            left = await asyncio.to_thread(History(context.workspace).new_conversation)
            await self._show_conversation()
            self._transcript.reply(started_afresh(left), "closing")
            line = rest
        match read_line(line, context.workspace, context.commands):
            case Prompt(text):
                return await self._turn(context, text)
            case Invocation() as invocation:
                reply = await _command(context, invocation)
                self._note_action(context, invocation, reply)
                return reply
            case Reply(data={"commands": _}):
                return manual.overview(
                    {name: one for name, one in context.commands.items() if _is_offered(one)}, _OWN_WORDS
                )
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
        if reply.data.get("error", {}).get("code") in ("no-model", "no-model-key"):
            reply = replace(reply, notices=(*reply.notices, _IN_A_SHELL))
        self._transcript.reply(reply, "closing")
        return Reply("", exit_code=reply.exit_code)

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
    elif command.traits.exposes and not command.traits.exposes(invocation.arguments):
        context = replace(context, confirm=already_agreed)
    running = run_given(command, invocation.arguments, context, invocation.debug)
    # Stopping a live command ends only the wait for it.
    reply = await (asyncio.shield(running) if invocation.live else running)
    return replace(reply, text=json.dumps(reply.document, indent=2)) if invocation.as_json else reply
