"""The conversation's messages: made safe to keep, valid to send, and measured."""

import json
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

from engines.masking import Keys

# Code runs at about three bytes a token, and prose at four.
BYTES_A_TOKEN = 3
_INTERRUPTED = "interrupted: The turn ended before this call gave a result. Check whether it took effect."
_LONGEST_TOOL_NAME = 64


def told(text: str) -> ModelRequest:
    return ModelRequest([UserPromptPart(text)])


def without_keys(response: ModelResponse, keys: Keys) -> ModelResponse:
    """Also without what a provider would refuse to be sent back: blank text, an odd name, an id used twice."""
    parts: list[ModelResponsePart] = []
    ids = set()
    for part in response.parts:
        if isinstance(part, ToolCallPart):
            name = re.sub(r"[^A-Za-z0-9_-]", "_", keys.hide(part.tool_name))[:_LONGEST_TOOL_NAME] or "unnamed"
            call_id = f"call_{uuid.uuid4().hex}" if part.tool_call_id in ids else part.tool_call_id
            ids.add(call_id)
            call: Any = part  # Its type allows only the names of pydantic-ai's own tools.
            parts.append(replace(call, tool_name=name, tool_call_id=call_id, args=keys.hide_in(part.args_as_dict())))
        elif isinstance(part, ThinkingPart) or (isinstance(part, TextPart) and part.content.strip()):
            parts.append(replace(part, content=keys.hide(part.content)))
    return replace(response, parts=parts, provider_details=keys.hide_in(response.provider_details))


def closed(messages: Sequence[ModelMessage], why: str) -> list[ModelMessage]:
    """A turn that another can follow: each call has its result, and the model has the last word."""
    responses = [index for index, one in enumerate(messages) if isinstance(one, ModelResponse)]
    parts = [part for message in messages[max(responses, default=0) :] for part in message.parts]
    done = {part.tool_call_id for part in parts if isinstance(part, ToolReturnPart)}
    owed = [
        ToolReturnPart(part.tool_name, _INTERRUPTED, part.tool_call_id)
        for part in parts
        if isinstance(part, ToolCallPart) and part.tool_call_id not in done
    ]
    whole = [*messages, ModelRequest(owed)] if owed else list(messages)
    return whole if isinstance(whole[-1], ModelResponse) else [*whole, ModelResponse([TextPart(f"[{why}]")])]


def text_only(messages: Iterable[ModelMessage]) -> list[ModelMessage]:
    """With no image, and no address that a library would fetch."""

    def is_text(part: object) -> bool:
        if isinstance(part, UserPromptPart | ToolReturnPart):
            return isinstance(part.content, str)
        return isinstance(part, TextPart | ThinkingPart | ToolCallPart)

    kept: list[Any] = [(message, [*filter(is_text, message.parts)]) for message in messages]
    return [replace(message, parts=parts) for message, parts in kept if parts]


def transcript(messages: Iterable[ModelMessage]) -> Iterator[str]:
    for part in (part for message in messages for part in message.parts):
        match part:
            case UserPromptPart(content=str(text)):
                yield f"User: {text}"
            case TextPart(content=text):
                yield f"Assistant: {text}"
            case ToolCallPart():
                yield f"Call: {part.tool_name} {json.dumps(part.args, ensure_ascii=False)}"
            case ToolReturnPart():
                yield f"Result: {part.content}"


def tokens_in(messages: Sequence[ModelMessage]) -> int:
    """An estimate, on the high side."""
    thoughts = [part.content for message in messages for part in message.parts if isinstance(part, ThinkingPart)]
    return sum(map(tokens_of, [*transcript(messages), *thoughts]))


def tokens_of(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_A_TOKEN + 1


def clipped(text: str, tokens: int) -> str:
    """Keeps both ends, since a verdict is on the last line."""
    if tokens_of(text) <= tokens:
        return text
    content, half = text.encode(errors="replace"), tokens * BYTES_A_TOKEN // 2
    start, end = (piece.decode(errors="ignore") for piece in (content[:half], content[len(content) - half :]))
    return f"{start}\n[{len(text) - len(start) - len(end):,} characters left out]\n{end}"
