"""Firefox outside its pages. `js/triggers.js`, `js/menus.js` and `js/tabs.js` do the work."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from engines.controls import BrowserData, Change, Notification, NotificationEvent, Tab
from engines.cookies import Cookie, SameSite
from engines.firefox.bridge import Bridge
from engines.firefox.page import FirefoxPage
from engines.menus import MenuItem, MenuSpot
from engines.page import Locator, Page


@dataclass(frozen=True)
class FirefoxControls:
    bridge: Bridge
    download_folder: Path
    patience: float
    simulates_menus = False

    async def press_shortcut(self, command: str) -> str | None:
        simulated = await self._ask("pressShortcut", command)
        return "it has no shortcut that can be pressed here" if simulated else None

    async def open_menu(self, spot: MenuSpot, on: Locator | None) -> bool:
        if on:
            return bool(await self._ask("openPageMenu", asdict(on), spot.point, subject="The host page"))
        await self._ask("openWindowMenu", spot.menu, subject="Firefox")
        return True

    async def choose_menu_item(self, item: str, spot: MenuSpot) -> bool:
        return bool(await self._ask("chooseMenuItem", item, subject="Firefox"))

    async def menu_items(self) -> list[MenuItem]:
        lists = ("contexts", "pages", "targets", "views")
        return [MenuItem(**row | {name: tuple(row[name]) for name in lists}) for row in await self._ask("menuItems")]

    async def change(self, data: BrowserData, how: Change, url: str) -> None:
        await self._ask("change", data, how, url, subject="Firefox")

    async def cookies(self) -> list[Cookie]:
        return [Cookie(**row) for row in await self._ask("cookies", subject="Firefox")]

    async def set_cookie(self, cookie: Cookie, same_site: SameSite) -> bool:
        return bool(await self._ask("setCookie", asdict(cookie), same_site, subject="Firefox"))

    async def remove_cookie(self, cookie: Cookie) -> None:
        await self._ask("removeCookie", asdict(cookie), subject="Firefox")

    async def alarms(self) -> list[str]:
        return list(await self._ask("alarms"))

    async def fire_alarm(self, name: str) -> str | None:
        await self._ask("fireAlarm", name)
        return None

    async def enter_in_address_bar(self, text: str) -> str | None:
        await self._ask("enterInAddressBar", text)
        return None

    async def notifications(self) -> list[Notification]:
        return [Notification(**row) for row in await self._ask("notifications")]

    async def use_notification(self, notification_id: str, event: NotificationEvent, button: int) -> str | None:
        await self._ask("useNotification", notification_id, event)
        return None

    async def tabs(self) -> list[Tab]:
        return [Tab(**row) for row in await self._ask("listTabs", subject="Firefox")]

    async def choose_tab(self, index: int) -> Page:
        return FirefoxPage(
            self.bridge, await self._ask("chooseTab", index, subject="The tab"), "host page", self.patience
        )

    async def new_tab(self, in_new_window: bool = False) -> None:
        await self._ask("newTab", in_new_window, subject="The tab")

    async def close_tab(self, index: int) -> None:
        await self._ask("closeTabAt", index, subject="The tab")

    async def install_prompts(self, manifest: Mapping[str, Any]) -> list[str]:
        return list(await self._ask("installPrompts", dict(manifest), subject="Firefox"))

    async def prompts_for_update(self, older: Mapping[str, Any], newer: Mapping[str, Any]) -> list[str]:
        return list(await self._ask("promptsForUpdate", subject="Firefox"))

    async def badge(self) -> str:
        return str(await self._ask("badge", subject="Firefox"))

    async def clipboard(self) -> str:
        return str(await self._ask("clipboard", subject="Firefox"))

    async def clear_clipboard(self) -> None:
        await self._ask("clearClipboard", subject="Firefox")

    async def _ask(self, action: str, *args: object, subject: str = "The extension") -> Any:
        return await self.bridge.call(action, *args, seconds=self.patience, subject=subject)
