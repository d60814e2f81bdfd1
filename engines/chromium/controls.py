"""Chromium outside its pages. No input reaches its own window, so some events are sent to the listeners directly."""

import json
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engines.chromium import menu_items
from engines.chromium.cdp import Connection, ProtocolError, Target
from engines.chromium.frame_ids import frame_id_of
from engines.chromium.helpers import HelperPage
from engines.chromium.installer import Installer
from engines.chromium.instrument import GESTURE_COMMAND
from engines.chromium.keys import press
from engines.chromium.page import ChromiumPage
from engines.chromium.reloads import Reloads
from engines.chromium.tabs import Tabs
from engines.controls import BrowserData, Change, Notification, NotificationEvent, Tab
from engines.cookies import Cookie, SameSite
from engines.errors import NoMatch, SurfaceNotOpen
from engines.keyboard import parse_key, suggested_shortcut
from engines.menus import MenuItem, MenuSpot
from engines.page import Locator, Page

_LISTS_OF_ACCESS = ("permissions", "host_permissions", "content_scripts")
_KEYS_OF_ACCESS = ("chrome_url_overrides", "devtools_page")
_YEAR = 365 * 86_400
_SPARE_SHORTCUTS = tuple(f"Alt+Shift+{digit}" for digit in range(10))


@dataclass(frozen=True)
class ChromiumControls:
    connection: Connection
    manager: HelperPage
    open_tabs: Tabs
    installer: Installer
    reloads: Reloads
    download_folder: Path
    patience: float
    page_of: Callable[[Target, str], ChromiumPage]
    simulates_menus = True

    async def press_shortcut(self, command: str) -> str | None:
        async with self.reloads.asking(self.patience, "The extension"):
            await self.open_tabs.show_host()
            # As for a user who is reading it: a page without the focus may not write to the clipboard.
            await self.open_tabs.host.send("Page.bringToFront")
            # Chromium gives a shortcut only as it would display it, which depends on the system and the language.
            declared = self.installer.installed.observer.package.manifest.get("commands", {})
            bound = await self.manager.call("commandsWithShortcuts", self._extension_id)
            shortcuts = {name: suggested_shortcut(declared[name]) for name in bound if name in declared}
            with suppress(ValueError):
                await press(self.open_tabs.host, parse_key(shortcuts.get(command, "")))
                return None
            # As a user would, on chrome://extensions/shortcuts.
            taken = [set(one.split("+")) for one in shortcuts.values()]
            spare = next(one for one in _SPARE_SHORTCUTS if set(one.split("+")) not in taken)
            await self.manager.call("setShortcut", self._extension_id, command, spare)
            try:
                await press(self.open_tabs.host, parse_key(spare))
            finally:
                await self.manager.call("setShortcut", self._extension_id, command, shortcuts.get(command, ""))
        return None

    async def open_menu(self, spot: MenuSpot, on: Locator | None) -> bool:
        async with self.reloads.asking(self.patience, "The extension"):
            await self.open_tabs.show_host()
        return not on or await self.page_of(self.open_tabs.host, "host page").announce_right_click(on, spot)

    async def choose_menu_item(self, item: str, spot: MenuSpot) -> bool:
        item_id, tab = await self._ask("menuItemId", item), await self._ask("activeTab")
        if item_id is None:
            raise NoMatch(f"The extension has made no menu item with the id {item}.")
        # A menu's event tells of the tab's address, whatever the permissions.
        tab |= next({"url": one.url, "title": one.title} for one in await self.tabs() if one.is_host)
        info = menu_items.choose(self.installer.installed.observer.menu_items, item, spot) | {"menuItemId": item_id}
        if not spot.menu and (frame_id := await self._frame_id(tab["id"], spot)) is not None:
            info["frameId"] = frame_id
        await self._dispatch_as_user([["contextMenus", "onClicked", info, tab]])
        return True

    async def _frame_id(self, tab_id: int, spot: MenuSpot) -> int | None:
        if not spot.frame_url:
            return 0
        async with self.reloads.asking(self.patience, "Chromium"):
            return await frame_id_of(self.connection, self.download_folder.parent, tab_id, spot.frame_url, spot.began)

    async def menu_items(self) -> list[MenuItem]:
        return menu_items.listed(self.installer.installed.observer.menu_items)

    async def change(self, data: BrowserData, how: Change, url: str) -> None:
        async with self.reloads.asking(self.patience, "Chromium"):
            if data == "cookie" and how == "remove":
                await self.manager.target.send("Network.deleteCookies", name="visitor", url=url)
            elif data == "cookie":
                await self.manager.target.send("Network.setCookie", name="visitor", value=how, url=url)
            elif (data, how) == ("download", "add"):
                await HelperPage(self.open_tabs.host).call("download", url)
            else:
                await self._ask("change", data, how, url)

    async def cookies(self) -> list[Cookie]:
        async with self.reloads.asking(self.patience, "Chromium"):
            rows = (await self.connection.send("Storage.getCookies"))["cookies"]
        fields = ("domain", "path", "name", "value", "secure", "httpOnly")
        return [replace(Cookie(*map(row.get, fields)), persistent=not row["session"]) for row in rows]

    async def set_cookie(self, cookie: Cookie, same_site: SameSite) -> bool:
        given = {"name": cookie.name, "value": cookie.value, "path": cookie.path, "sameSite": same_site.title()}
        given["url"] = f"{'https' if cookie.secure else 'http'}://{cookie.domain.lstrip('.')}/"
        given |= {"domain": cookie.domain} if cookie.domain.startswith(".") else {}
        lasting = {"expires": time.time() + _YEAR} if cookie.persistent else {}
        async with self.reloads.asking(self.patience, "Chromium"):
            with suppress(ProtocolError):
                send = self.manager.target.send
                return bool((await send("Network.setCookie", **given, **lasting, httpOnly=cookie.http_only))["success"])
        return False

    async def remove_cookie(self, cookie: Cookie) -> None:
        async with self.reloads.asking(self.patience, "Chromium"):
            named = {"name": cookie.name, "domain": cookie.domain, "path": cookie.path}
            await self.manager.target.send("Network.deleteCookies", **named)

    async def enter_in_address_bar(self, text: str) -> str | None:
        typed = [["omnibox", "onInputStarted"], ["omnibox", "onInputChanged", text]]
        await self._dispatch_as_user([*typed, ["omnibox", "onInputEntered", text, "currentTab"]])
        return "no input reaches Chromium's address bar"

    async def _dispatch_as_user(self, events: list[list[Any]], *, grants_active_tab: bool = True) -> None:
        """The events are sent while a shortcut or a message of ours is handled, which brings a user gesture.

        Only the shortcut brings activeTab.
        """
        async with self.reloads.asking(self.patience, "The extension"):
            was_stopped = await self.installer.installed.worker.state() == "stopped"
            worker = HelperPage(await self.installer.installed.worker.awake())
            await worker.call(
                "dispatchOnGesture", events, was_stopped, "onShortcut" if grants_active_tab else "onMessage"
            )
            if grants_active_tab:
                await self.press_shortcut(GESTURE_COMMAND)
            else:
                await self._ask("sendGesture", GESTURE_COMMAND)
            with suppress(SurfaceNotOpen):
                await worker.call("gestureHandled")

    async def alarms(self) -> list[str]:
        return list(await self._ask("alarms"))

    async def fire_alarm(self, name: str) -> str | None:
        await self._ask("fireAlarm", name)
        return None

    async def notifications(self) -> list[Notification]:
        shown = await self._ask("notificationIds")
        return [one for one in self.installer.installed.observer.notifications.values() if one.id in shown]

    async def use_notification(self, notification_id: str, event: NotificationEvent, button: int) -> str | None:
        if event == "close":
            await self._ask("closeNotification", notification_id)
            return "no input reaches Chromium's notifications, so `byUser` is false"
        name, *rest = ["onClicked"] if event == "click" else ["onButtonClicked", button]
        await self._dispatch_as_user([["notifications", name, notification_id, *rest]], grants_active_tab=False)
        # As the system does after a click.
        await self._ask("closeNotification", notification_id)
        return "no input reaches Chromium's notifications"

    async def tabs(self) -> list[Tab]:
        await self._note_widgets()
        async with self.reloads.asking(self.patience, "Chromium"):
            listed = (await self.connection.send("Target.getTargets"))["targetInfos"]
        # A title's change is not always announced.
        now = {row["targetId"]: row for row in listed}
        return [
            Tab(now[tab.id]["url"], now[tab.id]["title"], tab is self.open_tabs.host)
            for tab in self._tabs()
            if tab.id in now
        ]

    async def _note_widgets(self) -> None:
        """DevTools lists a popup or a side panel that the extension has opened as it lists a tab."""
        observer, known, shown = self.installer.installed.observer, self.open_tabs.widgets, self.open_tabs.shown
        known -= {target for target in known if target.closed}
        ours = {self.open_tabs.host, *([shown.target] if shown else [])}
        if own := [tab for tab in self._tabs() if observer.owns(tab.url) and tab not in ours]:
            unexplained = Counter(await self._ask("viewUrls", "POPUP", "SIDE_PANEL"))
            is_widget_shown = shown and observer.opened in ("popup", "side-panel")
            unexplained.subtract(one.url for one in {*known, *([shown.target] if shown and is_widget_shown else [])})
            for target in reversed(own):
                if unexplained[target.url] > 0:
                    unexplained[target.url] -= 1
                    known.add(target)

    def _tabs(self) -> list[Target]:
        observer, shown = self.installer.installed.observer, self.open_tabs.shown
        outside = [
            self.manager.target,
            *self.open_tabs.widgets,
            *([shown.target] if shown and observer.opened in ("popup", "side-panel") else []),
        ]
        return [
            target
            for target in self.connection.targets.values()
            if target.info["type"] == "page"
            and target not in outside
            and not target.url.startswith(("devtools:", f"{observer.origin}/manifest.json"))
        ]

    async def choose_tab(self, index: int) -> Page:
        async with self.reloads.asking(self.patience, "The tab"):
            await self.open_tabs.make_host(self._tabs()[index])
        return self.page_of(self.open_tabs.host, "host page")

    async def new_tab(self, in_new_window: bool = False) -> None:
        async with self.reloads.asking(self.patience, "The tab"):
            await self.open_tabs.make_host(await self.open_tabs.blank_tab(in_new_window))

    async def close_tab(self, index: int) -> None:
        async with self.reloads.asking(self.patience, "The tab"):
            await self.open_tabs.close(self._tabs()[index])

    async def install_prompts(self, manifest: Mapping[str, Any]) -> list[str]:
        return await self._prompts_for(manifest)

    async def prompts_for_update(self, older: Mapping[str, Any], newer: Mapping[str, Any]) -> list[str]:
        """Both versions' access is weighed against the older's, so that asking for less is no new prompt."""
        before = await self._prompts_for(older)
        return [warning for warning in await self._prompts_for(older, newer) if warning not in before]

    async def _prompts_for(self, *manifests: Mapping[str, Any]) -> list[str]:
        lists = {key: [row for one in manifests for row in one.get(key, [])] for key in _LISTS_OF_ACCESS}
        others = {key: one[key] for one in manifests for key in _KEYS_OF_ACCESS if key in one}
        lists["content_scripts"] = [{"matches": row.get("matches"), "js": ["a.js"]} for row in lists["content_scripts"]]
        asking = {"manifest_version": 3, "name": "a", "version": "1", **lists, **others}
        return list(await self._ask("permissionWarnings", json.dumps(asking)))

    async def badge(self) -> str:
        return str(await self._ask("badge"))

    async def clipboard(self) -> str:
        async with self.reloads.asking(self.patience, "Chromium"):
            await self.manager.call("awaitPaste")
            await self.manager.target.send("Input.dispatchKeyEvent", type="rawKeyDown", commands=["paste"])
            return str(await self.manager.call("pasted"))

    async def clear_clipboard(self) -> None:
        async with self.reloads.asking(self.patience, "Chromium"):
            await self.manager.call("clearClipboard")

    @property
    def _extension_id(self) -> str:
        return self.installer.installed.observer.extension_id

    async def _ask(self, helper: str, *args: object) -> Any:
        async with self.reloads.asking(self.patience, "The extension"):
            return await self.installer.installed.own_page.call(helper, *args)
