"""Put a command's question to the user behind an MCP client.

Until 2025-11-25 a server sent a request of its own. Since 2026-07-28 it ends the call with the question, and the
client calls again with the answer.
"""

import hashlib
from typing import Any

from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.types import CallToolRequestParams, ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from orchestrator.text import printable
from orchestrator.workspace.context import Confirm

_NO_FIELDS = {"type": "object", "properties": {}}


class Unanswered(Exception):
    def __init__(self, key: str, question: str) -> None:
        form = ElicitRequestFormParams(message=question, requested_schema=_NO_FIELDS)
        self.result = InputRequiredResult(input_requests={key: ElicitRequest(params=form)})


def confirmer(request: ServerRequestContext[Any], params: CallToolRequestParams) -> Confirm | None:
    """None when the client can show no form."""
    declared = request.session.client_capabilities
    modes = declared.elicitation if declared else None
    if modes is None or (modes.form is None and modes.url is not None):
        return None

    async def from_the_retry(question: str) -> bool:
        question = printable(question)
        # An answer holds for the very question that was shown, and for no other arguments.
        key = hashlib.sha256(question.encode()).hexdigest()
        answer = (params.input_responses or {}).get(key)
        if not isinstance(answer, ElicitResult):
            raise Unanswered(key, question)
        return answer.action == "accept"

    async def by_request(question: str) -> bool:
        try:
            answer = await request.session.elicit_form(printable(question), _NO_FIELDS, request.request_id)
        except MCPError:
            return False
        return answer.action == "accept"

    return from_the_retry if request.protocol_version in MODERN_PROTOCOL_VERSIONS else by_request
