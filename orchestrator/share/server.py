"""The process that serves one address's shares. It knows nothing of the preview, and ends with the last share."""

import asyncio
import os
import socket
import sys
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from orchestrator.errors import Refusal
from orchestrator.share.store import PAGE, ShareFolder

_POLL_SECONDS = 1
_HEADERS = {
    "Cache-Control": "no-store",
    # The page's own policy narrows the style to the one that it was frozen with.
    "Content-Security-Policy": (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'; form-action 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex, nofollow",
}
_GONE = "Nothing is here. The link may have expired, or been revoked.\n"


def make_app(shares: ShareFolder) -> Starlette:
    def answer(request: Request) -> Response:
        share_id, slash, name = request.path_params["path"].partition("/")
        with suppress(Refusal, OSError):
            share = shares.find(share_id)
            if share and not slash:
                return RedirectResponse(f"{share.id}/")
            if share and (file := shares.file(share, name or PAGE)):
                return FileResponse(file, filename=None if file.name == PAGE else file.name)
        return PlainTextResponse(_GONE, 404)

    return Starlette(routes=[Route("/{path:path}", answer)])


def _end_if_unneeded(shares: ShareFolder) -> None:
    try:
        with shares.changing():
            shares.sweep()
            if not shares.shares():
                # At once and under the lock, so that a new share never counts on a server that is about to go.
                os._exit(0)
    except (FileNotFoundError, NotADirectoryError, Refusal):
        os._exit(0)
    except OSError:
        pass  # Such as running out of descriptors, which passes.


async def _serve(shares: ShareFolder, listener: socket.socket) -> None:
    config = uvicorn.Config(
        make_app(shares),
        headers=list(_HEADERS.items()),
        server_header=False,
        log_config=None,
        access_log=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=1,
    )
    serving = asyncio.create_task(uvicorn.Server(config).serve([listener]))
    print("ready", flush=True)
    while not (await asyncio.wait([serving], timeout=_POLL_SECONDS))[0]:
        await asyncio.to_thread(_end_if_unneeded, shares)
    serving.result()


if __name__ == "__main__":
    _folder = Path(sys.argv[1])
    asyncio.run(_serve(ShareFolder(_folder, ip_address(_folder.name)), socket.socket(fileno=int(sys.argv[2]))))
