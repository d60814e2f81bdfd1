"""The Code tab's routes, all under /code/TOKEN/."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator
from dataclasses import asdict
from pathlib import Path
from string import Template
from typing import Any

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from orchestrator.errors import Refusal
from orchestrator.reply import Reply
from orchestrator.web.actions import Actions
from orchestrator.web.tab import PAGE_PREFIX, CodeTab
from orchestrator.web.wire import is_token, json_body, json_response, reply_response

STATIC = Path(__file__).with_name("static")

_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
# The nonce is for the style sheet that CodeMirror adds. With trusted types required, no string can become markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_NO_TOKEN = "unauthorized: This link has ended, or is incomplete. Run `orchestrator code` for a new one."


def code_app(tab: CodeTab) -> ASGIApp:
    actions = Actions(tab)

    async def page(_request: Request) -> Response:
        nonce = secrets.token_urlsafe(16)
        html = Template((STATIC / "index.html").read_text("utf-8")).substitute(nonce=nonce)
        return HTMLResponse(html, headers={"Content-Security-Policy": _POLICY.format(nonce=nonce)})

    async def events(_request: Request) -> Response:
        return StreamingResponse(_events(tab), media_type="text/event-stream")

    async def action(request: Request) -> Response:
        return json_response(await actions.run(request.path_params["name"], await json_body(request)))

    routes = [
        Route("/", page),
        Route("/api/events", events),
        Route("/api/{name}", action, methods=["POST"]),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    handlers: dict[Any, Any] = {Refusal: _on_refusal, HTTPException: _on_refusal}
    app = Starlette(routes=[Mount(f"/{PAGE_PREFIX}/{tab.token}", routes=routes)], exception_handlers=handlers)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        given = scope["path"].removeprefix(f"/{PAGE_PREFIX}/").partition("/")[0]
        answer: ASGIApp = app if is_token(given, tab.token) else PlainTextResponse(_NO_TOKEN, 401)
        if given in tab.tickets:
            tab.tickets.remove(given)
            answer = RedirectResponse(f"/{PAGE_PREFIX}/{tab.token}/")
        await answer(scope, receive, send_with_headers)

    return guarded


async def _events(tab: CodeTab) -> AsyncIterator[str]:
    async with tab.page_open():
        async for news in tab.board.follow():
            yield f"data: {json.dumps(news, default=asdict)}\n\n"
            # What comes in a burst, such as a model's words, goes out together.
            await asyncio.sleep(0.02)


async def _on_refusal(request: Request, error: Exception) -> Response:
    unknown = Refusal("not-found", f"The Code tab answers no such {request.method} request.")
    return reply_response(Reply.refusing(error if isinstance(error, Refusal) else unknown))
