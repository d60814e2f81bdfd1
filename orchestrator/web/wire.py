"""Requests and answers as JSON over HTTP, for the DevTools API and the Code tab."""

import json
import logging
import traceback
from collections.abc import Mapping
from dataclasses import replace
from secrets import compare_digest
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from orchestrator.commands.dispatch import dispatch
from orchestrator.commands.registry import Command, CommandContext
from orchestrator.commands.syntax.schemas import validated
from orchestrator.errors import Exit, Refusal, UsageError, unexpected
from orchestrator.reply import Reply

BODY_LIMIT = 10_000_000

_STATUS_OF_CODE = {
    "unauthorized": 401,
    "forbidden": 403,
    "not-allowed": 403,
    "not-found": 404,
    "no-match": 404,
    "wrong-method": 405,
    "limit-exceeded": 413,
    "bad-selector": 400,
    "eval-failed": 422,
    "internal-error": 500,
    "surface-not-responding": 504,
}
_STATUS_OF_EXIT: dict[int, int] = {Exit.FAILED: 409, Exit.USAGE: 400, Exit.UNJUDGED: 503}
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


def is_token(given: str, token: str) -> bool:
    return compare_digest(given.encode(errors="replace"), token.encode())


async def run_given(command: Command, given: Mapping[str, Any], context: CommandContext, debug: bool = False) -> Reply:
    try:
        return await dispatch(command, validated(command, given), context)
    except Refusal as refusal:
        return Reply.refusing(refusal)
    except Exception as error:
        logging.exception("%s failed", command.name)
        reply = Reply.refusing(unexpected(error))
        return replace(reply, notices=(traceback.format_exc(), *reply.notices)) if debug else reply


async def json_body(request: Request) -> dict[str, Any]:
    too_large = Refusal("limit-exceeded", "A request's body may be 10 MB at most.")
    if int(request.headers.get("content-length", 0)) > BODY_LIMIT:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > BODY_LIMIT:
            raise too_large
    try:
        parsed = json.loads(body) if body.strip() else {}
    except (ValueError, RecursionError) as error:
        raise UsageError("bad-arguments", f"The body is not JSON: {error}.") from None
    if not isinstance(parsed, dict):
        raise UsageError("bad-arguments", "The body must be a JSON object.")
    return parsed


def reply_response(reply: Reply) -> Response:
    if reply.image:
        return Response(reply.image, media_type="image/png", headers=_HEADERS)
    error = reply.data.get("error")
    return json_response(
        reply.document,
        _STATUS_OF_CODE.get(error["code"]) or _STATUS_OF_EXIT.get(reply.exit_code, 200) if error else 200,
    )


def json_response(document: object, status: int = 200) -> Response:
    # ASCII, which can carry the half of a surrogate pair that a page's text may hold.
    return Response(json.dumps(document), status, _HEADERS, "application/json")
