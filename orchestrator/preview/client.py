"""The command line's side of the preview: start it when need be, send it a command, stop it."""

import json
import socket
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from engines import posix
from orchestrator.errors import CannotJudge, Refusal
from orchestrator.preview.address import (
    ADDRESS_FILE,
    DISCOVERY_FILE,
    LOG_FILE,
    START_LOCK,
    THIS_VERSION,
    Address,
    is_running,
    read_address,
)
from orchestrator.reply import Reply
from orchestrator.workspace.context import Context
from orchestrator.workspace.settings import VARIABLE_PREFIX
from orchestrator.workspace.state import make_state_folder, state_folder

_START_SECONDS = 30
_STOP_SECONDS = 10
_PARSE_SECONDS = 2
_NO_ANSWER = (OSError, ValueError, KeyError, TypeError)
# The preview outlives the shell that started it, so each command brings the variables that bear on it.
_FORWARDED = (VARIABLE_PREFIX, "PATH", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY")
_STARTED_HERE: set[int] = set()


class _Call:
    """Lets another thread stop waiting for the preview. A command that has reached it still runs to its end."""

    abandoned = False
    connection: socket.socket | None = None

    def abandon(self) -> None:
        self.abandoned = True
        if self.connection:
            with suppress(OSError):
                self.connection.shutdown(socket.SHUT_RDWR)


def parse_in_preview(words: list[str], workspace: Path) -> dict[str, Any] | None:
    """The fields of an invocation. None unless a preview is running and finds nothing wrong with the words."""
    with suppress(Refusal, *_NO_ANSWER):
        address = read_address(state_folder(workspace))
        if address and address.version == THIS_VERSION:
            answer = dict(_post(address, "/user/parse", {"words": words}, _PARSE_SECONDS, _Call()))
            return None if "error" in answer else answer
    return None


def run_in_preview(name: str, arguments: Mapping[str, Any], context: Context, debug: bool = False) -> Reply:
    return _run(name, arguments, context, debug, _Call())


async def await_preview(name: str, arguments: Mapping[str, Any], context: Context, debug: bool = False) -> Reply:
    """`run_in_preview` for a caller that may be cancelled, which leaves no thread and no half-started preview."""
    import asyncio

    call = _Call()
    running = asyncio.ensure_future(asyncio.to_thread(_run, name, arguments, context, debug, call))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        call.abandon()
        await asyncio.gather(running, return_exceptions=True)
        raise


def _run(name: str, arguments: Mapping[str, Any], context: Context, debug: bool, call: _Call) -> Reply:
    context.settings()  # A bad setting is refused before anything starts.
    address = read_address(state_folder(context.workspace))
    if not address or address.version != THIS_VERSION:
        address = _start(context, call)
    env = {key: value for key, value in context.env.items() if key.startswith(_FORWARDED)}
    body = {"arguments": arguments, "env": env, "debug": debug, "caller": context.caller}
    try:
        answer = _post(address, f"/user/{name}", body, None, call)
        if "error" in answer:
            raise Refusal(answer["error"]["code"], answer["error"]["message"])
        return Reply(answer["text"], answer["data"], answer["exit_code"], tuple(answer["notices"]))
    except _NO_ANSWER:
        raise CannotJudge("preview-died", "The preview ended during the command. Run it again.") from None


def ask_preview(path: str, body: object, context: Context) -> Any:
    """Starts one if need be, even for files that cannot be read as an extension."""
    address = _start(context, _Call(), needs_source=False)
    try:
        return _post(address, path, body, _START_SECONDS, _Call())
    except _NO_ANSWER:
        raise CannotJudge("preview-died", "The preview did not answer. Run the command again.") from None


def _post(address: Address, path: str, body: object, seconds: float | None, call: _Call) -> Any:
    """By hand, since importing `http.client` would be a quarter of a command's time. HTTP/1.0 ends by closing."""
    content = json.dumps(body).encode()
    head = f"POST {path} HTTP/1.0\r\nHost: 127.0.0.1:{address.port}\r\nAuthorization: Bearer {address.token}\r\n"
    with socket.socket() as connection, connection.makefile("rb") as answer:
        connection.settimeout(seconds)
        connection.connect(("127.0.0.1", address.port))
        call.connection = connection
        if call.abandoned:
            raise ConnectionAbortedError
        connection.sendall(f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content)
        return json.loads(answer.read().partition(b"\r\n\r\n")[2])


def stop_preview(workspace: Path) -> bool:
    """Return whether one was running, once it and its browsers have gone."""
    folder = state_folder(workspace)
    if not folder.is_dir():
        return False
    with posix.locked(folder / START_LOCK):
        return stop_locked(folder)


def is_someone_elses(workspace: Path) -> bool:
    """Whether a preview runs that this process did not start."""
    folder = state_folder(workspace)
    address = read_address(folder) if folder.is_dir() and is_running(folder) else None
    return address is not None and address.pid not in _STARTED_HERE


def stop_own_preview(workspace: Path) -> None:
    """One that someone else started is theirs to stop."""
    address = read_address(state_folder(workspace)) if _STARTED_HERE else None
    if address and address.pid in _STARTED_HERE:
        stop_preview(workspace)


def stop_locked(folder: Path) -> bool:
    """Stop any preview and clear its files. The caller holds the start lock."""
    address = read_address(folder)
    for force in (False, True):
        if address and is_running(folder):
            posix.end_process(address.pid, force=force)
        end = time.monotonic() + _STOP_SECONDS
        while is_running(folder) and time.monotonic() < end:
            time.sleep(0.02)
    for name in (ADDRESS_FILE, DISCOVERY_FILE):
        (folder / name).unlink(missing_ok=True)
    return address is not None


def _start(context: Context, call: _Call, *, needs_source: bool = True) -> Address:
    import shutil
    import subprocess

    from orchestrator.build.source import read_source

    folder = state_folder(context.workspace)
    if needs_source and not is_running(folder):
        read_source(context.workspace)  # A folder with no extension gets no state and no preview.
    make_state_folder(context.workspace)
    with posix.locked(folder / START_LOCK):
        address = read_address(folder)
        if address and address.version == THIS_VERSION:
            return address
        stop_locked(folder)
        (folder / LOG_FILE).unlink(missing_ok=True)
        with (folder / LOG_FILE).open("xb") as log:
            # -P, or a folder of the user's named `engines` would shadow ours.
            command = [sys.executable, "-P", "-m", "orchestrator.frontends.daemon", str(context.workspace)]
            daemon = subprocess.Popen(
                command,
                cwd="/",
                env=context.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **posix.OWN_GROUP,
            )
        _STARTED_HERE.add(daemon.pid)
        end = time.monotonic() + _START_SECONDS
        while daemon.poll() is None and time.monotonic() < end and not call.abandoned:
            if address := read_address(folder):
                return address
            time.sleep(0.02)
        daemon.kill()
    if not shutil.disk_usage(folder).free:  # Its log is then empty too.
        raise CannotJudge("disk-full", f"The disk under {folder} is full: free some space, and try again.")
    raise CannotJudge("preview-died", f"The preview did not start. See {folder / LOG_FILE}.")
