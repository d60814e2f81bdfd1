"""A turn's calls to the model: streamed, paid for from the allowance, and tried again when that may help."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace

from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import (
    InstructionPart,
    ModelMessage,
    ModelResponse,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.tools import ToolDefinition

from engines.masking import Keys
from orchestrator.agent.allowance import TURN_CALL_CAP, Allowance, Spent
from orchestrator.agent.events import Event, Notice, Retracted, Text
from orchestrator.agent.failures import ModelFailure, dropped, explain, words_of
from orchestrator.agent.messages import tokens_in, without_keys
from orchestrator.agent.settings import ModelChoice
from orchestrator.errors import Refusal

_WAITS = (1.0, 4.0)
_LONGEST_WAIT = 60


class Meter:
    """What one turn spends."""

    def __init__(self, allowance: Allowance) -> None:
        self._allowance = allowance
        self.spent = Spent()
        self.refusal: Refusal | None = None

    async def on_request(self, _request: object) -> None:
        """The refusal is kept, since the SDKs wrap whatever is raised here."""
        try:
            if self.spent.calls >= TURN_CALL_CAP:
                raise Refusal(
                    "TURN_CALL_CAP",
                    f"This turn has made its {TURN_CALL_CAP} model calls. Its work is kept: ask again to go on.",
                )
            self._allowance.spend_unit()
        except Refusal as refusal:
            self.refusal = refusal
            raise
        self.spent += Spent(calls=1)

    def count(self, response: ModelResponse) -> None:
        """Tokens are reported last, and by some servers never. Then they are estimated."""
        generated = response.usage.output_tokens
        if not generated or not response.finish_reason:
            generated = max(generated, tokens_in([response]))
        self._allowance.add_tokens(response.usage.input_tokens, generated)
        self.spent += Spent(0, response.usage.input_tokens, generated)


class Caller:
    def __init__(
        self, model: Model, choice: ModelChoice, meter: Meter, keys: Keys, on_event: Callable[[Event], None]
    ) -> None:
        self._model = model
        self._choice = choice
        self._meter = meter
        self._keys = keys
        self._on_event = on_event
        self._has_unfinished_answer = False

    async def ask(
        self, guide: str, messages: Sequence[ModelMessage], tools: Sequence[ToolDefinition] = (), *, aloud: bool = True
    ) -> ModelResponse:
        """A whole response, or a refusal. Nothing of a broken one is returned, so none of its calls is run."""
        offered = ModelRequestParameters(function_tools=list(tools), instruction_parts=[InstructionPart(guide)])
        for usual_wait in _WAITS:
            try:
                return await self._attempt(messages, offered, aloud)
            except ModelFailure as failure:
                wait = usual_wait if failure.retry_after is None else failure.retry_after
                if not failure.may_pass or wait > _LONGEST_WAIT:
                    raise
                self._on_event(Notice(f"{failure.cause} Trying again in {wait:.0f} s."))
            await asyncio.sleep(wait)
        return await self._attempt(messages, offered, aloud)

    async def _attempt(
        self, messages: Sequence[ModelMessage], offered: ModelRequestParameters, aloud: bool
    ) -> ModelResponse:
        if self._has_unfinished_answer:
            self._has_unfinished_answer = False
            self._on_event(Retracted())
        stream = None
        try:
            async with model_request_stream(self._model, messages, model_request_parameters=offered) as stream:
                await self._relay(stream, aloud)
        # A server that is not what it claims to be can make the libraries raise anything.
        except Exception as error:
            said = self._keys.hide(words_of(error))
            raise self._meter.refusal or explain(error, self._choice, said) from None
        finally:
            if stream:
                self._meter.count(stream.get())
        response = stream.get()
        if response.state != "complete" or not response.finish_reason:
            raise dropped(self._choice)
        self._has_unfinished_answer = False
        return without_keys(replace(response, provider_url=None), self._keys)

    async def _relay(self, stream: StreamedResponse, aloud: bool) -> None:
        held = ""
        async for event in stream:
            match event:
                case (
                    PartStartEvent(part=TextPart(content=piece))
                    | PartDeltaEvent(delta=TextPartDelta(content_delta=piece))
                ):
                    shown, held = self._keys.split(held + piece)
                    if shown and aloud:
                        self._has_unfinished_answer = True
                        self._on_event(Text(shown))
        if held and aloud:
            self._has_unfinished_answer = True
            self._on_event(Text(self._keys.hide(held)))
