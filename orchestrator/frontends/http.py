"""The DevTools HTTP API, derived from the registry."""

import json
import logging
import traceback
from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, replace
from secrets import compare_digest
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from orchestrator.commands.dispatch import dispatch, unexpected
from orchestrator.commands.registry import Command, Context, Reply, commands, routes
from orchestrator.errors import Exit, Refusal, UsageError
from orchestrator.frontends.openapi import openapi_document
from orchestrator.frontends.parser import parse
from orchestrator.frontends.schemas import validated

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


@dataclass(frozen=True)
class Tokens:
    """`user` is the command line's, and opens only the route that acts for the user."""

    api: str
    user: str


def make_app(context: Context, tokens: Tokens, port: int) -> ASGIApp:
    def devtools(command: Command) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            arguments = {**request.query_params, **await _json_body(request)}
            return _response(await _run(command, arguments, context))

        return endpoint

    async def any_command(request: Request) -> Response:
        reply = await _run(_named(request), {**request.query_params, **await _json_body(request)}, context)
        extras = {"output": reply.text, "notices": reply.notices, "exit_code": reply.exit_code}
        return _response(replace(reply, data={**reply.data, **extras}))

    async def for_user(request: Request) -> Response:
        body = await _json_body(request)
        reply = await _run(
            _named(request), body["arguments"], replace(context, env=body["env"], caller=body["caller"]), body["debug"]
        )
        return _json({"text": reply.text, "data": reply.data, "exit_code": reply.exit_code, "notices": reply.notices})

    async def parse_for_user(request: Request) -> Response:
        parsed = parse((await _json_body(request))["words"])
        return _json({} if isinstance(parsed, int) else asdict(parsed))

    async def schema(_request: Request) -> Response:
        return _json(openapi_document(port))

    app = Starlette(
        routes=[
            *(Route(one.route[1], devtools(one), methods=[one.route[0]]) for one in routes() if one.route),
            Route("/commands/{name}", any_command, methods=["POST"]),
            Route("/user/parse", parse_for_user, methods=["POST"]),
            Route("/user/{name}", for_user, methods=["POST"]),
            Route("/openapi.json", schema),
        ],
        exception_handlers={Refusal: _on_refusal, HTTPException: _on_refusal},
    )
    app.router.redirect_slashes = False
    return _guarded(app, tokens, port)


def _guarded(app: ASGIApp, tokens: Tokens, port: int) -> ASGIApp:
    hosts = (f"127.0.0.1:{port}", f"localhost:{port}")

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Request(scope).headers
        first, _, rest = scope["path"].removeprefix("/").partition("/")
        token = headers.get("authorization", "").partition(" ")[2]
        if _same(first, tokens.api):
            token, scope = first, {**scope, "path": f"/{rest}"}
        origin = headers.get("origin")
        if headers.get("host") not in hosts or (origin is not None and origin.removeprefix("http://") not in hosts):
            refusal = Refusal("forbidden", "This API answers only at its loopback address, and to no web page.")
        elif not _same(token, tokens.user if scope["path"].startswith("/user/") else tokens.api):
            refusal = Refusal(
                "unauthorized", "Use the url in .orchestrator/devtools.json, or send its token as a Bearer."
            )
        else:
            return await app(scope, receive, send)
        return await _response(Reply.refusing(refusal))(scope, receive, send)

    return guard


def _same(given: str, token: str) -> bool:
    return compare_digest(given.encode(errors="replace"), token.encode())


async def _run(command: Command, given: dict[str, Any], context: Context, debug: bool = False) -> Reply:
    try:
        return await dispatch(command, validated(command, given), context)
    except Refusal as refusal:
        return Reply.refusing(refusal)
    except Exception as error:
        logging.exception("%s failed", command.name)
        reply = Reply.refusing(unexpected(error))
        return replace(reply, notices=(traceback.format_exc(), *reply.notices)) if debug else reply


def _named(request: Request) -> Command:
    name = request.path_params["name"]
    if name not in commands():
        raise Refusal("not-found", f"There is no command {name!r}. See /openapi.json.")
    return commands()[name]


async def _json_body(request: Request) -> dict[str, Any]:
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


async def _on_refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        return _response(Reply.refusing(error))
    code = "wrong-method" if isinstance(error, HTTPException) and error.status_code == 405 else "not-found"
    return _response(
        Reply.refusing(Refusal(code, f"There is no {request.method} {request.url.path}. See /openapi.json."))
    )


def _response(reply: Reply) -> Response:
    if reply.image:
        return Response(reply.image, media_type="image/png", headers=_HEADERS)
    error = reply.data.get("error")
    return _json(
        reply.document,
        _STATUS_OF_CODE.get(error["code"]) or _STATUS_OF_EXIT.get(reply.exit_code, 200) if error else 200,
    )


def _json(document: object, status: int = 200) -> Response:
    # ASCII, which can carry the half of a surrogate pair that a page's text may hold.
    return Response(json.dumps(document), status, _HEADERS, "application/json")
