"""A command's reply as a tool's result."""

import base64
import json
from pathlib import Path

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent

from orchestrator.commands.registry import Reply
from orchestrator.commands.tools import images_of
from orchestrator.reports.text import printable


def tool_result(reply: Reply, workspace: Path) -> CallToolResult:
    """Whatever would fail in a shell is marked as an error, so that no client takes a FAIL for success."""
    text = "\n".join(filter(None, [*reply.notices, reply.text]))
    content: list[ContentBlock] = [TextContent(text=printable(text) or "(no text)")]
    content += [
        ImageContent(data=base64.b64encode(png).decode(), mime_type="image/png") for png in images_of(reply, workspace)
    ]
    # Some clients show a model only the structured part, so it holds the text too.
    document = {**reply.document, "output": reply.text, "notices": reply.notices, "exit_code": reply.exit_code}
    # A page's text may hold half of a surrogate pair, which the SDK cannot send.
    sendable = json.loads(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
    return CallToolResult(content=content, structured_content=sendable, is_error=bool(reply.exit_code))
