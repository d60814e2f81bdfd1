"""A Chromium window for the user's own hands.

Playwright would attach to every page and worker, keep the background awake, and take over dialogs and downloads.
So we start this one ourselves, and attach to nothing in it.
"""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from engines import discover, posix
from engines.base import Install, Launch
from engines.channel import temporary_folder
from engines.chromium.cdp import Connection, ProtocolError
from engines.chromium.launch import LAUNCH_SECONDS, make_profile, proxy_flags
from engines.chromium.pipe import Pipe
from engines.deadline import deadline
from engines.errors import BrowserDied, LaunchFailed, NotResponding
from engines.log import Log
from engines.scratch import Scratch

# Chromium wants the pipe as descriptors 3 and 4, and `subprocess` can place only 0, 1 and 2.
_MOVE_PIPE = ("/bin/sh", "-c", 'exec "$@" 3<&0 4<&0 </dev/null', "sh")
_POLL_SECONDS = 0.5


async def _has_tabs(connection: Connection) -> bool:
    return any(target["type"] == "page" for target in (await connection.send("Target.getTargets"))["targetInfos"])


async def show_window(launch: Launch, folder: Path, on_open: Callable[[], None]) -> Install:
    program = discover.find("chromium", launch.env)
    scratch = Scratch()
    log = scratch.folder / "chromium.log"
    chromium, pipe = None, Pipe()
    try:
        connection = Connection(pipe, Log(launch.env, "chromium"), launch)
        ours, theirs = socket.socketpair()
        with theirs:
            await pipe.open(ours)
            chromium = await _spawn(program, launch, scratch, log, theirs)
        try:
            async with deadline(LAUNCH_SECONDS, "It"):
                while not await _has_tabs(connection):
                    await asyncio.sleep(_POLL_SECONDS)
                # Branded Chrome ignores --load-extension.
                await connection.send("Extensions.loadUnpacked", path=str(folder))
        except ProtocolError as refusal:
            return Install(refusal=str(refusal))
        except (BrowserDied, NotResponding) as error:
            printed = log.read_text(errors="replace").strip().rpartition("\n")[2] or "it printed nothing"
            raise LaunchFailed(
                f"Chromium ({program}) did not start: {printed.rstrip('.')}. Run `orchestrator doctor`."
            ) from error
        on_open()
        await _until_closed(connection, chromium)
        return Install()
    finally:
        await asyncio.to_thread(scratch.close)
        pipe.close()
        if chromium:
            await chromium.wait()


async def _spawn(
    program: Path, launch: Launch, scratch: Scratch, log: Path, pipe: socket.socket
) -> asyncio.subprocess.Process:
    flags = [
        f"--user-data-dir={make_profile(scratch.folder, {})}",
        "--remote-debugging-pipe",
        "--enable-unsafe-extension-debugging",
        "--no-first-run",
        "--no-default-browser-check",
        # A profile that is thrown away should put nothing in the user's keyring.
        "--password-store=basic",
        "--use-mock-keychain",
        *(["--no-sandbox"] if posix.is_root() else []),
        *([] if launch.headed else ["--headless"]),
        *([] if launch.proxy_port is None else proxy_flags(launch)),
    ]
    with log.open("wb") as output:
        chromium = await asyncio.create_subprocess_exec(
            *_MOVE_PIPE,
            program,
            *flags,
            "about:blank",
            env={**launch.env, "TMPDIR": temporary_folder(scratch.folder)},
            stdin=pipe.fileno(),
            stdout=output,
            stderr=output,
            **posix.OWN_GROUP,
        )
    scratch.adopt(chromium.pid)
    return chromium


async def _until_closed(connection: Connection, chromium: asyncio.subprocess.Process) -> None:
    # Chromium outlives its last window on macOS, and wherever an extension has the `background` permission.
    with suppress(BrowserDied):
        while await _has_tabs(connection):
            await asyncio.sleep(_POLL_SECONDS)
        return
    if status := await chromium.wait():
        raise BrowserDied(f"Chromium ended unexpectedly, with status {status}. Run the command again.")
