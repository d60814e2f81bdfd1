"""A Chromium window for the user's own hands.

Playwright would attach to every page and worker, keep the background awake, and take over dialogs and downloads.
So this speaks to the browser alone, over its DevTools pipe.
"""

import asyncio
import itertools
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from engines import discover, posix
from engines.base import Install, Launch
from engines.chromium.cdp import ProtocolError
from engines.chromium.launch import LAUNCH_SECONDS, make_profile, proxy_flags, temporary_folder
from engines.deadline import deadline
from engines.errors import BrowserDied, LaunchFailed, NotResponding
from engines.scratch import Scratch

# Chromium wants the pipe as descriptors 3 and 4, and `subprocess` can place only 0, 1 and 2.
_MOVE_PIPE = ("/bin/sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh")
_LONGEST_MESSAGE = 1 << 28
_POLL_SECONDS = 0.5


class _Pipe:
    def __init__(self, chromium: asyncio.subprocess.Process) -> None:
        self._chromium = chromium
        self._ids = itertools.count(1)

    async def send(self, method: str, **params: object) -> dict[str, Any]:
        """Raises EOFError once Chromium has gone."""
        assert self._chromium.stdin and self._chromium.stdout
        number = next(self._ids)
        self._chromium.stdin.write(json.dumps({"id": number, "method": method, "params": params}).encode() + b"\0")
        answer: dict[str, Any] = {}
        while answer.get("id") != number:
            answer = json.loads((await self._chromium.stdout.readuntil(b"\0"))[:-1].decode(errors="replace"))
        if "error" in answer:
            raise ProtocolError(answer["error"]["message"])
        return dict(answer["result"])

    async def has_tabs(self) -> bool:
        return any(target["type"] == "page" for target in (await self.send("Target.getTargets"))["targetInfos"])


async def show_window(launch: Launch, folder: Path, on_open: Callable[[], None]) -> Install:
    program = discover.find("chromium", launch.env)
    scratch = Scratch()
    log = scratch.folder / "chromium.log"
    chromium = None
    try:
        chromium = await _spawn(program, launch, scratch, log)
        pipe = _Pipe(chromium)
        try:
            async with deadline(LAUNCH_SECONDS, "It"):
                while not await pipe.has_tabs():
                    await asyncio.sleep(_POLL_SECONDS)
                # Branded Chrome ignores --load-extension.
                await pipe.send("Extensions.loadUnpacked", path=str(folder))
        except ProtocolError as refusal:
            return Install(refusal=str(refusal))
        except (EOFError, NotResponding) as error:
            printed = log.read_text(errors="replace").strip().rpartition("\n")[2] or "it printed nothing"
            raise LaunchFailed(
                f"Chromium ({program}) did not start: {printed.rstrip('.')}. Run `orchestrator doctor`."
            ) from error
        on_open()
        await _until_closed(pipe, chromium)
        return Install()
    finally:
        await asyncio.to_thread(scratch.close)
        if chromium:
            await chromium.communicate()


async def _spawn(program: Path, launch: Launch, scratch: Scratch, log: Path) -> asyncio.subprocess.Process:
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
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=output,
            **posix.OWN_GROUP,
            limit=_LONGEST_MESSAGE,
        )
    scratch.adopt(chromium.pid)
    return chromium


async def _until_closed(pipe: _Pipe, chromium: asyncio.subprocess.Process) -> None:
    # Chromium outlives its last window on macOS, and wherever an extension has the `background` permission.
    with suppress(EOFError):
        while await pipe.has_tabs():
            await asyncio.sleep(_POLL_SECONDS)
        return
    if status := await chromium.wait():
        raise BrowserDied(f"Chromium ended unexpectedly, with status {status}. Run the command again.")
