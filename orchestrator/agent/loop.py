"""A turn: call the model, run its tools, and go round until it has no more to call."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import asdict, replace
from importlib.resources import files
from typing import Any

from pydantic_ai.messages import BinaryImage, ModelRequest, ModelResponse, ToolCallPart, ToolReturnPart, UserPromptPart

from engines.masking import Keys
from orchestrator.agent.allowance import Allowance
from orchestrator.agent.calls import Caller, Meter
from orchestrator.agent.connection import connect
from orchestrator.agent.events import Began, Event, Notice, Retracted, Text, ToolCall, ToolResult
from orchestrator.agent.failures import REJECTED, TOO_LONG, ModelFailure
from orchestrator.agent.memory import Memory
from orchestrator.agent.messages import tokens_in, tokens_of, told
from orchestrator.agent.opening import opening
from orchestrator.agent.settings import CONTEXT, ModelChoice
from orchestrator.agent.stored import NO_ANSWER, STOPPED, Ending, call_metadata
from orchestrator.agent.toolbox import Result, Toolbox
from orchestrator.agent.verdict import Outcome
from orchestrator.commands.registry import CommandContext
from orchestrator.errors import Refusal, UsageError
from orchestrator.history.api import History
from orchestrator.reply import Reply
from orchestrator.workspace.suite_names import suite_names

_GUIDE, _HOW_TO_SUMMARISE = (
    files(__package__).joinpath(name).read_text("utf-8") for name in ("guide.md", "summary.md")
)
_LEAST_ROOM, _MOST_ROOM = 300, 10_000
_MOST_IMAGES = 4
_CUT_OFF = Result(
    "cut-off: You ran out of output tokens in this call, so it was not run. Write less at once.", ok=False
)


class TurnLoop:
    def __init__(
        self, context: CommandContext, choice: ModelChoice, allowance: Allowance, on_event: Callable[[Event], None]
    ) -> None:
        self._choice = choice
        self._keys = Keys(context.env)
        self._on_event = on_event
        self._history = History(context.workspace, self._tell)
        as_agent = replace(context, caller="agent", progress=self._tell, stream=self._tell)
        self._tools = Toolbox(as_agent, self._history, self._keys, choice.context)
        self._meter = Meter(allowance)
        self._loop = asyncio.get_running_loop()
        self._answers: list[str] = []
        self._streamed = ""
        self._told: set[str] = set()
        self._calls: list[dict[str, Any]] = []

    async def run(self, prompt: str, new: bool) -> Reply:
        prompt, budget, refusal = self._keys.hide(prompt), self._budget(), None
        if tokens_of(prompt) > budget // 6:
            raise UsageError(
                "limit-exceeded",
                f"The prompt is about {tokens_of(prompt):,} tokens, and {CONTEXT} leaves it {budget // 6:,}: "
                "put the text in a file, and name the file.",
            )
        if new:
            self._history.new_conversation()
        with self._history.begin_turn(prompt) as turn:
            self._on_event(Began(turn.number))
            before, suite = self._history.files(), suite_names(self._history.workspace).named
            memory = Memory(
                turn, self._keys.hide(opening(prompt, self._history.workspace, self._tools.changes)), budget
            )
            try:
                memory.save()
                async with connect(self._choice, self._meter.on_request) as model:
                    await self._converse(Caller(model, self._choice, self._meter, self._keys, self._show), memory)
            except asyncio.CancelledError:
                memory.close("The user stopped this turn.", Ending(self._streamed, STOPPED))
                turn.end(self._said, interrupted=True)
                raise
            except Refusal as refused:
                refusal = Refusal(refused.code, self._keys.hide(refused.sentence))
            outcome = Outcome.of(self._tools.judged, before, self._history.files(), suite)
            closing = outcome.closing(self._said)
            notices = () if self._answers and self._answers[-1].strip() else (NO_ANSWER,)
            ended = Reply.refusing(refusal) if refusal else Reply("", exit_code=outcome.exit_code, notices=notices)
            ending = Ending(self._streamed, "".join(ended.notices), refusal is not None, closing)
            memory.close(f"The turn ended early, on {refusal.code}." if refusal else "No reply.", ending)
            turn.end(f"{self._said}\n\n{closing}".strip(), interrupted=refusal is not None)
        data = {
            "turn": turn.number,
            "checkpoint": str(turn.checkpoint),
            "answer": self._said,
            "verdict": outcome.judged and outcome.judged.verdict,
            "changed": list(outcome.changed),
            "tools": self._calls,
            "usage": asdict(self._meter.spent),
        }
        return replace(ended, text=closing, data={**data, **ended.data})

    @property
    def _said(self) -> str:
        return "\n\n".join(filter(None, map(str.strip, [*self._answers, self._streamed])))

    def _budget(self) -> int:
        """A quarter of the context is left for the answer and for images."""
        tools = [[tool.name, tool.description, tool.parameters_json_schema] for tool in self._tools.definitions]
        return (self._choice.context - tokens_of(_GUIDE + json.dumps(tools))) * 3 // 4

    async def _converse(self, caller: Caller, memory: Memory) -> None:
        while True:
            response = await self._next(caller, memory)
            if response.finish_reason in ("content_filter", "error"):
                raise Refusal("model-declined", "The provider stopped the model's answer. Ask in other words.")
            self._answers.append(self._streamed)
            self._streamed = ""
            if response.text or response.tool_calls:
                memory.messages.append(response)
                memory.save()
            if response.tool_calls:
                await self._run_tools(response, memory)
            elif response.finish_reason == "length":
                raise Refusal("model-cut-off", "The model ran out of output tokens. Ask it to go on.")
            else:
                return

    async def _next(self, caller: Caller, memory: Memory) -> ModelResponse:
        async def summarise(text: str) -> str:
            self._show(Notice("Summarising the conversation so far, to keep it within the model's context."))
            if summary := (await caller.ask(_HOW_TO_SUMMARISE, [told(text)], aloud=False)).text:
                return summary
            raise Refusal("model-error", "The model gave no summary. Ask again, or start a new conversation.")

        await memory.fit(summarise)
        try:
            return await caller.ask(_GUIDE, memory.to_send(), self._tools.definitions)
        except ModelFailure as failure:
            if failure.code == TOO_LONG:
                memory.budget = tokens_in(memory.to_send()) // 2
                if not await memory.fit(summarise):
                    raise
            elif failure.code in (REJECTED, "model-not-found", "model-unavailable") and memory.forget_images():
                self._show(Notice(f"{failure.cause} Trying again without the screenshots."))
                memory.messages.append(told("The screenshots could not be sent to you. Use `preview-describe`."))
            else:
                raise
        return await caller.ask(_GUIDE, memory.to_send(), self._tools.definitions)

    async def _run_tools(self, response: ModelResponse, memory: Memory) -> None:
        """Each result is saved as it comes, so that the next turn knows of it however this one ends."""
        left, images = memory.budget // 4, list[bytes]()
        for call in response.tool_calls:
            cut_off = response.finish_reason == "length" and call is response.parts[-1]
            direct = self._tools.direct(call)
            result = await self._run_tool(direct, max(_LEAST_ROOM, min(left, _MOST_ROOM)), cut_off)
            left -= tokens_of(result.text)
            images += result.images
            about = call_metadata(self._calls[-1]["written"], result.ok)
            returned = ToolReturnPart(call.tool_name, result.text, call.tool_call_id, metadata=about)
            memory.messages.append(ModelRequest([returned]))
            memory.save()
            self._show(ToolResult(direct.tool_name, result.text, result.ok))
            await asyncio.sleep(0)  # File tools never wait, and Ctrl-C must be handled between them.
        if images:
            memory.forget_images()
            shots = [BinaryImage(image, media_type="image/png") for image in images[-_MOST_IMAGES:]]
            memory.messages.append(ModelRequest([UserPromptPart(["The latest screenshots, in order:", *shots])]))

    async def _run_tool(self, call: ToolCallPart, room: int, cut_off: bool) -> Result:
        written = self._tools.written(call)
        self._show(ToolCall(call.tool_name, written))
        result = _CUT_OFF if cut_off else await self._tools.run(call, room)
        self._calls.append({"name": call.tool_name, "written": written, "ok": result.ok, "result": result.text})
        return result

    def _show(self, event: Event) -> None:
        if isinstance(event, Text):
            self._streamed += event.text
        elif isinstance(event, Retracted):
            self._streamed = ""
        self._on_event(event)

    def _tell(self, notice: str) -> None:
        """Commands also call this from their threads. The history repeats itself at each scan."""
        if notice not in self._told:
            self._told.add(notice)
            self._loop.call_soon_threadsafe(self._on_event, Notice(self._keys.hide(notice)))
