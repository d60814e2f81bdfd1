"""What is on show in Chromium: the host tab, one surface at a time, and what their pages leave behind."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

from engines.chromium.cdp import Connection, ProtocolError, Target
from engines.chromium.page import POLL_SECONDS
from engines.chromium.surfaces import Shown
from engines.deadline import deadline
from engines.errors import SurfaceNotOpen

_TAB_START_SECONDS = 2


class Tabs:
    def __init__(self, connection: Connection, host: Target, manager: Target) -> None:
        self.host = host
        self.shown: Shown | None = None
        self.widgets: set[Target] = set()
        """The popups and side panels that the extension has opened."""
        self._connection = connection
        self._manager = manager
        self.web_origins: set[str] = set()

    async def show_host(self) -> None:
        try:
            await self._connection.send("Target.activateTarget", targetId=self.host.id)
        except ProtocolError:
            self.host = await self.blank_tab()

    async def renew_host(self) -> None:
        """Every other tab is closed too."""
        self.host = await self.blank_tab()
        for target in list(self._connection.targets.values()):
            if target.info["type"] == "page" and target not in (self.host, self._manager):
                await self._connection.close_target(target)

    async def make_host(self, tab: Target) -> None:
        """A surface's own tab stops being a surface, or the next one to open would close it."""
        if self.shown and self.shown.target is tab:
            self.shown = None
        self.host = tab
        await self.show_host()

    async def close(self, tab: Target) -> None:
        await self._connection.close_target(tab)
        while not tab.closed:
            await asyncio.sleep(POLL_SECONDS)

    async def blank_tab(self, in_new_window: bool = False) -> Target:
        """Waits for its process, which can crash if an extension is reloaded while it starts."""
        tab = await self._connection.create("about:blank", **({"newWindow": True} if in_new_window else {}))
        with suppress(SurfaceNotOpen, ProtocolError, TimeoutError):  # The extension may close, move or block it.
            await asyncio.wait_for(tab.evaluate("0"), _TAB_START_SECONDS)
        return tab

    async def close_surface(self, patience: float) -> None:
        shown, self.shown = self.shown, None
        if shown and not shown.target.closed:
            async with deadline(patience, "Closing the surface"):
                await shown.close()
                while not shown.target.closed:
                    await asyncio.sleep(POLL_SECONDS)

    def note_origin(self, origin: str) -> None:
        if urlsplit(origin).scheme in ("http", "https"):
            self.web_origins.add(origin)

    async def forget_sites(self) -> None:
        origins, self.web_origins = self.web_origins, set()
        send = self._manager.send
        await asyncio.gather(
            send("Network.clearBrowserCookies"),
            send("Network.clearBrowserCache"),
            *(send("Storage.clearDataForOrigin", origin=origin, storageTypes="all") for origin in origins),
        )
