"""The preview's process: its browsers and its HTTP server, until it is stopped or idle."""

import asyncio
import os
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn

from orchestrator.commands.registry import Context
from orchestrator.frontends.http import Tokens, make_app
from orchestrator.frontends.loop import run_until_signalled
from orchestrator.preview.address import ADDRESS_FILE, DISCOVERY_FILE, LIFE_LOCK, Address, locked
from orchestrator.preview.live import Preview
from orchestrator.workspace.state import make_state_folder, write_private


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are ours: they have browsers to close."""
        yield


async def run_preview(
    context: Context,
    preview: Preview,
    listener: socket.socket,
    idle_timeout: float | None,
    discovery_file: Path | None = None,
) -> None:
    folder = make_state_folder(context.workspace)
    port = listener.getsockname()[1]
    tokens = Tokens(api=secrets.token_hex(24), user=secrets.token_hex(24))
    url = f"http://127.0.0.1:{port}/{tokens.api}"
    discovery_files = {folder / DISCOVERY_FILE, discovery_file or folder / DISCOVERY_FILE}
    app = make_app(Context(context.workspace, context.env, "http", live=preview), tokens, port)
    server = _Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none"))
    with locked(folder / LIFE_LOCK):
        serving = asyncio.create_task(server.serve([listener]))
        try:
            for path in discovery_files:
                write_private(path, {"port": port, "url": url, "token": tokens.api})
            Address(os.getpid(), port, tokens.user).publish(folder)
            # With its folder deleted, nothing could find this preview to stop it.
            while not (preview.stopping or serving.done() or preview.idle_for(idle_timeout)):
                if not (folder / ADDRESS_FILE).exists():
                    break
                await asyncio.sleep(0.25)
        finally:
            for path in (folder / ADDRESS_FILE, *discovery_files):
                if tokens.api.encode() in _content(path) or tokens.user.encode() in _content(path):
                    path.unlink()
            server.should_exit = server.force_exit = True
            await preview.close()
            await serving


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def listen(port: int = 0) -> socket.socket:
    return socket.create_server(("127.0.0.1", port))


def main() -> None:
    context = Context(Path(sys.argv[1]), os.environ)
    run_until_signalled(
        run_preview(context, Preview(context.workspace), listen(), context.settings().idle_timeout), debug=True
    )


if __name__ == "__main__":
    main()
