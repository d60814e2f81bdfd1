"""Takes hold of a Chromium that has just started."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from playwright.async_api import BrowserContext, Error

from engines.base import BrowserInfo, Launch
from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.chromium.helpers import HelperPage, extensions_manager
from engines.chromium.launch import LAUNCH_SECONDS, Launched
from engines.deadline import deadline
from engines.errors import BrowserDied, LaunchFailed, NotResponding
from engines.log import Log
from engines.oldest import require_new_enough

_BLANK = "about:blank"


@dataclass(frozen=True)
class Connected:
    program: Path
    context: BrowserContext
    connection: Connection
    manager: HelperPage
    host: Target
    pid: int
    info: BrowserInfo
    early_events: list[tuple[Target, str, Json]]
    """After a restart the extension is running before anything is ready for its events."""

    def send_events_to(self, on_event: Callable[[Target, str, Json], None]) -> None:
        self.connection.on_event = on_event
        while self.early_events:
            on_event(*self.early_events.pop(0))

    async def quit(self) -> None:
        """In good order, so that the profile is written."""
        self.connection.on_event = lambda *_: None
        self.connection.die("Chromium was closed.")
        try:
            await self.context.close()
        except Error as error:
            raise BrowserDied("Chromium has exited.") from error
        finally:
            await self.connection.close()


async def connect(launched: Launched, launch: Launch, log: Log) -> Connected:
    program, context, pipe = launched
    connection = Connection(pipe, log, launch)
    try:
        async with deadline(LAUNCH_SECONDS, "Chromium"):
            return await _set_up(program, context, connection)
    except BaseException as error:
        await connection.close()
        if isinstance(error, BrowserDied):
            raise LaunchFailed(f"Chromium ({program}) exited as soon as it had started.") from error
        if isinstance(error, NotResponding | ProtocolError):
            raise LaunchFailed(f"Chromium ({program}) started but cannot be driven: {error}") from error
        raise


async def _set_up(program: Path, context: BrowserContext, connection: Connection) -> Connected:
    early_events: list[tuple[Target, str, Json]] = []
    connection.on_event = lambda target, method, params: early_events.append((target, method, params))
    processes = (await connection.send("SystemInfo.getProcessInfo"))["processInfo"]
    pid = next(row["id"] for row in processes if row["type"] == "browser")
    version = await connection.send("Browser.getVersion")
    info = BrowserInfo(version["product"].rpartition("/")[2], version["revision"].lstrip("@"))
    require_new_enough("chromium", info.version, program)
    # Playwright's own handling gives each download a random name.
    await connection.send("Browser.setDownloadBehavior", behavior="default")
    await connection.send("Browser.setPermission", permission={"name": "geolocation"}, setting="granted")
    await connection.attach_to_all()
    # An extension that has just started may have opened tabs, or taken ours.
    blank = (one for one in connection.targets.values() if one.info["type"] == "page" and one.url in ("", _BLANK))
    host = next(blank, None) or await connection.create(_BLANK)
    manager = await extensions_manager(connection)
    await asyncio.gather(manager.target.send("ServiceWorker.enable"), manager.call("enterDeveloperMode"))
    return Connected(program, context, connection, manager, host, pid, info, early_events)
