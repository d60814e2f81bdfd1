"""A command's reply as a tool's result."""

import base64
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent

from orchestrator.commands.tools import images_of
from orchestrator.reply import Reply
from orchestrator.text import printable

_DEEPEST = 100


def tool_result(reply: Reply, workspace: Path) -> CallToolResult:
    """Whatever would fail in a shell is marked as an error, so that no client takes a FAIL for success."""
    text = "\n".join(filter(None, [*reply.notices, reply.text]))
    content: list[ContentBlock] = [TextContent(text=printable(text) or "(no text)")]
    content += [
        ImageContent(data=base64.b64encode(png).decode(), mime_type="image/png") for png in images_of(reply, workspace)
    ]
    # Some clients show a model only the structured part, so it holds the text too.
    structured = _sendable(reply.document_with_output)
    # Others show it only the text parts. After the first part of a screenshot's result, clients expect only images.
    if len(content) == 1:
        facts = {key: value for key, value in structured.items() if key not in ("output", "notices")}
        content.append(TextContent(text=json.dumps(facts)))
    return CallToolResult(content=content, structured_content=structured, is_error=bool(reply.exit_code))


def _sendable(value: Any, depth: int = 0) -> Any:
    """A page's value may hold half of a surrogate pair, or nest deeply, and the SDK can send neither."""
    if depth > _DEEPEST:
        return "(nested too deeply: see `output`)"
    if isinstance(value, Mapping):
        return {_sendable(key): _sendable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_sendable(item, depth + 1) for item in value]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
