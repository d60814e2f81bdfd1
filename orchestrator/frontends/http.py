"""The DevTools HTTP API, derived from the registry."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict, dataclass, replace

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from orchestrator.commands.registry import Command, CommandContext
from orchestrator.commands.syntax.parser import parse
from orchestrator.errors import Refusal
from orchestrator.frontends.catalog import commands, routes
from orchestrator.reply import Reply
from orchestrator.web.routes import code_app
from orchestrator.web.tab import PAGE_PREFIX, CodeTab
from orchestrator.web.wire import is_token, json_body, json_response, reply_response, run_given


@dataclass(frozen=True)
class Tokens:
    """`user` is the command line's, and opens only the route that acts for the user."""

    api: str
    user: str


def make_app(context: CommandContext, tokens: Tokens, port: int, tab: CodeTab) -> ASGIApp:
    def devtools(command: Command) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            arguments = {**request.query_params, **await json_body(request)}
            return reply_response(await run_given(command, arguments, context))

        return endpoint

    async def any_command(request: Request) -> Response:
        reply = await run_given(_named(request), {**request.query_params, **await json_body(request)}, context)
        return reply_response(replace(reply, data=reply.document_with_output))

    async def for_user(request: Request) -> Response:
        body = await json_body(request)
        reply = await run_given(
            _named(request), body["arguments"], replace(context, env=body["env"], caller=body["caller"]), body["debug"]
        )
        return json_response(
            {"text": reply.text, "data": reply.data, "exit_code": reply.exit_code, "notices": reply.notices}
        )

    async def parse_for_user(request: Request) -> Response:
        parsed = parse((await json_body(request))["words"], context.commands)
        return json_response({} if isinstance(parsed, int) else asdict(parsed))

    async def open_code_tab(request: Request) -> Response:
        return json_response(asdict(tab.admit((await json_body(request))["env"], port)))

    async def schema(_request: Request) -> Response:
        from orchestrator.frontends.openapi import openapi_document

        return json_response(openapi_document(port))

    app = Starlette(
        routes=[
            *(Route(at[1], devtools(one), methods=[at[0]]) for one in routes() if (at := one.traits.route)),
            Route("/commands/{name}", any_command, methods=["POST"]),
            Route("/user/parse", parse_for_user, methods=["POST"]),
            Route("/user/code-tab", open_code_tab, methods=["POST"]),
            Route("/user/{name}", for_user, methods=["POST"]),
            Route("/openapi.json", schema),
        ],
        exception_handlers={Refusal: _on_refusal, HTTPException: _on_refusal},
    )
    app.router.redirect_slashes = False
    return _guarded(app, tokens, port, tab)


def _guarded(app: ASGIApp, tokens: Tokens, port: int, tab: CodeTab) -> ASGIApp:
    page = code_app(tab)
    hosts = (f"127.0.0.1:{port}", f"localhost:{port}")

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Request(scope).headers
        first, _, rest = scope["path"].removeprefix("/").partition("/")
        token = headers.get("authorization", "").partition(" ")[2]
        if is_token(first, tokens.api):
            token, scope = first, {**scope, "path": f"/{rest}"}
        origin = headers.get("origin")
        if headers.get("host") not in hosts or (origin is not None and origin.removeprefix("http://") not in hosts):
            refusal = Refusal("forbidden", "This API answers only at its loopback address, and to no web page.")
        elif first == PAGE_PREFIX:
            return await page(scope, receive, send)
        elif not is_token(token, tokens.user if scope["path"].startswith("/user/") else tokens.api):
            refusal = Refusal(
                "unauthorized", "Use the url in .orchestrator/devtools.json, or send its token as a Bearer."
            )
        else:
            return await app(scope, receive, send)
        return await reply_response(Reply.refusing(refusal))(scope, receive, send)

    return guard


def _named(request: Request) -> Command:
    name = request.path_params["name"]
    if name not in commands():
        raise Refusal("not-found", f"There is no command {name!r}. See /openapi.json.")
    return commands()[name]


async def _on_refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, Refusal):
        return reply_response(Reply.refusing(error))
    code = "wrong-method" if isinstance(error, HTTPException) and error.status_code == 405 else "not-found"
    return reply_response(
        Reply.refusing(Refusal(code, f"There is no {request.method} {request.url.path}. See /openapi.json."))
    )
