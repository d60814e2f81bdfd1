"""Open the extension's surfaces the way that a user does."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from engines.base import file_of
from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.chromium.helpers import HelperPage
from engines.chromium.observe import Observer
from engines.chromium.page import POLL_SECONDS
from engines.errors import NotInteractable, SurfaceNotOpen, SurfaceUnreachable

# A popup's target usually exists within milliseconds of the click, long before it has loaded anything.
_CLICK_SECONDS = 1.0
_CONTEXT_TYPES = {"popup": "POPUP", "side-panel": "SIDE_PANEL"}
_DISABLED = "The extension has disabled its toolbar button on this page."


@dataclass(frozen=True)
class Shown:
    """`outer` is the page that holds `target` as a frame. `is_panel`: that frame is on show."""

    target: Target
    close: Callable[[], Awaitable[None]]
    forced: bool = False
    outer: Target | None = None
    is_panel: bool = False


class Opener:
    def __init__(
        self, connection: Connection, observer: Observer, helper: HelperPage, host: Target, patience: float
    ) -> None:
        self._helper = helper
        self._patience = patience
        self._connection = connection
        self._observer = observer
        self._host = host
        self._before = set(connection.targets)

    async def open(self, surface: str, quiet: Callable[[], Awaitable[None]]) -> Shown:
        if surface not in self._observer.package.surfaces:
            return await self._tab(f"{self._observer.origin}/{surface.lstrip('/')}")
        page = self._observer.package.surfaces[surface]
        match surface:
            case "popup":
                return await self._popup(page)
            case "side-panel":
                return await self.opened_by_extension(surface) or await self._side_panel(page)
            case "devtools":
                return await self._devtools(page, quiet)
            case "options":
                return await self._tab(f"{self._observer.origin}/{page}")
            case _:
                return await self._tab(f"chrome://{surface}/")

    async def opened_by_extension(self, surface: str) -> Shown | None:
        """Asking for it again would open nothing, or close it."""

        def may_show_it(target: Target) -> bool:
            # `sidePanel.setOptions` may name a page that the manifest does not.
            allowed = (surface, "page") if surface == "side-panel" else (surface,)
            is_its_page = not target.url or self._observer.package.surface_at(target.url, surface) in allowed
            return not target.closed and target is not self._host and self._is_widget(target) and is_its_page

        may_be = list(filter(may_show_it, self._connection.targets.values()))
        # Chromium lists a view only once its page has begun to load.
        for target in may_be:
            while may_show_it(target) and not (target.url and await _has_document(target)):
                await asyncio.sleep(POLL_SECONDS)
        urls = await self._helper.call("viewUrls", _CONTEXT_TYPES[surface]) if may_be else []
        return next((self._closable(one) for one in reversed(may_be) if may_show_it(one) and one.url in urls), None)

    async def press_button(self) -> None:
        tabs = await self._connection.send("Target.getTargets", filter=[{"type": "tab"}])
        # In a window with no toolbar, the press would crash Chromium.
        showing = [tab for tab in tabs["targetInfos"] if tab["url"] == self._host.url and await self._has_toolbar(tab)]
        if not showing:
            raise NotInteractable("The host page is in a window with no toolbar. Choose another with `preview-tab`.")
        tab = next((tab for tab in showing if tab.get("embedderData", {}).get("tabActive")), showing[0])
        await self._connection.send(
            "Extensions.triggerAction", id=self._observer.extension_id, targetId=tab["targetId"]
        )

    async def _has_toolbar(self, tab: Json) -> bool:
        window = await self._connection.send("Browser.getWindowForTarget", targetId=tab["targetId"])
        return bool(await self._helper.call("hasToolbar", window["windowId"]))

    async def _popup(self, page: str) -> Shown:
        with suppress(ProtocolError):
            await self.press_button()
            if popup := await self._widget_within(_CLICK_SECONDS):
                return self._closable(popup)
        is_off = await self._helper.call("buttonOpens") != "popup"
        if is_off:
            await self._helper.call("forcePopup", page)
        # A busy machine may still be opening it, and a second press would close it. Or it was switched on only now.
        if popup := await self._widget_within(0 if is_off else self._patience / 2):
            return self._closable(popup)
        await self.press_button()
        return self._closable(await self._new_target(self._is_widget), forced=is_off)

    async def _widget_within(self, seconds: float) -> Target | None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                return await self._new_target(self._is_widget)
        return None

    async def _side_panel(self, page: str) -> Shown:
        manifest = self._observer.package.manifest
        if "sidebar_action" in manifest and "side_panel" not in manifest:
            raise SurfaceUnreachable("Chromium has no sidebar_action; declare side_panel for it.")
        if "sidePanel" not in manifest.get("permissions", []):
            raise SurfaceUnreachable('Chromium shows a side panel only with the "sidePanel" permission.')
        panel = await self._helper.call("sidePanel", page)
        self._before = set(self._connection.targets)
        await self._helper.call("openSidePanel", panel["tabId"])
        return self._closable(await self._new_target(self._is_widget), panel["forced"])

    async def _devtools(self, page: str, quiet: Callable[[], Awaitable[None]]) -> Shown:
        """Every panel is shown in turn, and the first stays. With no panel, the surface is the DevTools page."""
        window = await self._connection.send("Target.openDevTools", targetId=self._host.id)
        toolbox = self._connection.targets[window["targetId"]]
        shown = await self._new_target(
            lambda target: self._observer.owns(target.url) and file_of(target.url) == file_of(page)
        )
        await quiet()
        self._before = set(self._connection.targets)
        panels = await HelperPage(toolbox).call("showPanels", self._observer.origin)
        for _ in range(panels):
            shown = await self._new_target(lambda one: one.info["type"] == "iframe" and self._observer.owns(one.url))
            self._before.add(shown.id)
        return Shown(shown, lambda: self._connection.close_target(toolbox), outer=toolbox, is_panel=panels > 0)

    async def button(self, quiet: Callable[[], Awaitable[None]]) -> Shown | None:
        opens = await self._helper.call("buttonOpens")
        if opens == "disabled":
            raise NotInteractable(_DISABLED)
        self._before = set(self._connection.targets)
        await self.press_button()
        if not opens:
            # The extension's own click listener may open its side panel.
            await quiet()
            self._observer.opened = "side-panel"
            return await self.opened_by_extension("side-panel")
        if opens == "popup-if-enabled":
            self._observer.opened = "popup"
            with suppress(TimeoutError):
                async with asyncio.timeout(_CLICK_SECONDS):
                    return self._closable(await self._new_target(self._is_widget))
            raise NotInteractable(_DISABLED)
        self._observer.opened = opens
        return self._closable(await self._new_target(self._is_widget))

    async def _tab(self, url: str) -> Shown:
        return self._closable(await self._connection.create(url))

    def _closable(self, target: Target, forced: bool = False) -> Shown:
        return Shown(target, lambda: self._connection.close_target(target), forced)

    def _is_widget(self, target: Target) -> bool:
        return target.info["type"] in ("other", "page") and (not target.url or self._observer.owns(target.url))

    async def _new_target(self, wanted: Callable[[Target], bool]) -> Target:
        while True:
            self._connection.check()
            for target in self._connection.targets.values():
                if target.id not in self._before and wanted(target):
                    return target
            await asyncio.sleep(POLL_SECONDS)


async def _has_document(target: Target) -> bool:
    with suppress(ProtocolError, SurfaceNotOpen):
        return bool(await target.evaluate('document.URL.includes("://")'))
    return False
