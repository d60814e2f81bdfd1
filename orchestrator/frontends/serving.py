"""Run a preview with its watcher and its HTTP server, until it is stopped or idle."""

import asyncio
import os
import secrets
import socket
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import uvicorn

from engines.posix import locked
from orchestrator.build.source import read_source
from orchestrator.commands.registry import CommandContext
from orchestrator.errors import Refusal
from orchestrator.frontends.http import Tokens, make_app
from orchestrator.harness.network.rules import Network
from orchestrator.preview.address import ADDRESS_FILE, DISCOVERY_FILE, LIFE_LOCK, Address
from orchestrator.preview.client import stop_preview
from orchestrator.preview.live import Preview
from orchestrator.preview.watcher import follow_edits
from orchestrator.web.port import last_port
from orchestrator.web.tab import CodeTab
from orchestrator.workspace.settings import Settings
from orchestrator.workspace.state import make_state_folder, write_private


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are ours: they have browsers to close."""
        yield


async def run_preview(
    context: CommandContext,
    preview: Preview,
    listener: socket.socket,
    idle_timeout: float | None,
    discovery_file: Path | None = None,
    companion: Callable[[], Coroutine[Any, Any, None]] | None = None,
) -> None:
    """`companion` runs beside the server, and its failure ends the preview."""
    preview.settings = replace(settings_or_defaults(context), engine="both")
    folder = make_state_folder(context.workspace)
    port = listener.getsockname()[1]
    tokens = Tokens(api=secrets.token_hex(24), user=secrets.token_hex(24))
    url = f"http://127.0.0.1:{port}/{tokens.api}"
    discovery_files = {folder / DISCOVERY_FILE, discovery_file or folder / DISCOVERY_FILE}
    serving_context = CommandContext(context.workspace, context.env, "http", commands=context.commands, live=preview)
    tab = CodeTab(serving_context)
    app = make_app(serving_context, tokens, port, tab)
    server = _Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none"))
    with locked(folder / LIFE_LOCK):
        serving = asyncio.create_task(server.serve([listener]))
        unwatch = asyncio.Event()
        watching = asyncio.create_task(follow_edits(preview, unwatch))
        beside = asyncio.create_task(companion() if companion else asyncio.Event().wait())
        try:
            for path in discovery_files:
                write_private(path, {"port": port, "url": url, "token": tokens.api})
            Address(os.getpid(), port, tokens.user).publish(folder)
            # With its folder deleted, nothing could find this preview to stop it.
            while not (
                preview.stopping or serving.done() or (preview.idle_for(idle_timeout) and tab.idle_for(idle_timeout))
            ):
                if not (folder / ADDRESS_FILE).exists():
                    break
                for done in (await asyncio.wait([beside], timeout=0.25))[0]:
                    done.result()
        finally:
            for path in (folder / ADDRESS_FILE, *discovery_files):
                if tokens.api.encode() in _content(path) or tokens.user.encode() in _content(path):
                    path.unlink()
            server.should_exit = server.force_exit = True
            unwatch.set()
            beside.cancel()
            await asyncio.gather(tab.close(), watching, beside, return_exceptions=True)
            await preview.close()
            await serving


def settings_or_defaults(context: CommandContext) -> Settings:
    """Commands refuse a bad setting themselves. The Code tab opens in spite of one, so that it can be mended there."""
    try:
        return context.settings()
    except Refusal:
        return Settings()


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def take_over(
    context: CommandContext, network: Network, headed: bool, port: int = 0, *, is_built_later: bool = False
) -> tuple[Preview, socket.socket]:
    """Make way for a preview in the foreground."""
    context.settings()
    if not is_built_later:
        read_source(context.workspace, context.settings().families[0])
    stop_preview(context.workspace)
    preview = Preview(context.workspace)
    preview.choose(network, headed)
    return preview, _listen(port) if port else listen_as_before(context.workspace)


def _listen(port: int = 0) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise Refusal("port-unavailable", f"Port {port} cannot be used ({error}): choose another.") from error
    # An answer's head and body are two writes, and the second would wait 40 ms for the first to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def listen_as_before(workspace: Path) -> socket.socket:
    try:
        return _listen(last_port(workspace))
    except Refusal:
        return _listen()
