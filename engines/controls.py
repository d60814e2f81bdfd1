"""The browser outside its pages: tabs, alarms, notifications, the address bar, downloads and the clipboard."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from engines.cookies import Cookie, SameSite
from engines.menus import MenuItem, MenuSpot
from engines.page import Locator, Page

NotificationEvent = Literal["click", "close", "button"]

BrowserData = Literal["bookmark", "history", "cookie", "download"]
Change = Literal["add", "edit", "remove"]

_UNFINISHED = (".crdownload", ".part")


@dataclass(frozen=True)
class Tab:
    url: str
    title: str
    is_host: bool


@dataclass(frozen=True)
class Notification:
    id: str
    title: str
    message: str
    buttons: int = 0


class Controls(Protocol):
    """A method that causes an event returns why it had to be simulated, or None if it took the browser's real path."""

    async def press_shortcut(self, command: str) -> str | None: ...

    @property
    def simulates_menus(self) -> bool:
        """`choose_menu_item` then takes any item at any spot, so the caller must know what the browser would offer."""

    async def open_menu(self, spot: MenuSpot, on: Locator | None) -> bool:
        """`on` is the host page's element at that spot. Returns False if the page cancelled the right-click."""

    async def choose_menu_item(self, item: str, spot: MenuSpot) -> bool:
        """In the menu just opened, which then closes. Returns whether it offered the item."""

    async def menu_items(self) -> list[MenuItem]:
        """All that the extension has now, in the order of the menu."""

    async def change(self, data: BrowserData, how: Change, url: str) -> None:
        """As a user or a site would, so that the extension hears of it and no call of its own shows."""

    async def cookies(self) -> list[Cookie]: ...

    async def set_cookie(self, cookie: Cookie, same_site: SameSite) -> bool:
        """Returns whether the browser took it."""

    async def remove_cookie(self, cookie: Cookie) -> None: ...

    async def fire_alarm(self, name: str) -> str | None: ...

    async def enter_in_address_bar(self, text: str) -> str | None: ...

    async def notifications(self) -> list[Notification]:
        """Those on show, oldest first."""

    async def use_notification(self, notification_id: str, event: NotificationEvent, button: int) -> str | None: ...

    async def alarms(self) -> list[str]: ...

    async def tabs(self) -> list[Tab]:
        """In every window."""

    async def choose_tab(self, index: int) -> Page:
        """Bring it to the front, and make it the host tab."""

    async def new_tab(self, in_new_window: bool = False) -> None:
        """Open an empty tab, and make it the host tab."""

    async def close_tab(self, index: int) -> None: ...

    async def install_prompts(self, manifest: Mapping[str, Any]) -> list[str]:
        """In the browser's words: what a user must agree to, to install an extension with this manifest's access."""

    async def prompts_for_update(self, older: Mapping[str, Any], newer: Mapping[str, Any]) -> list[str]:
        """In the browser's words: what a user must agree to for the update between these manifests, just made."""

    async def badge(self) -> str:
        """For the host tab."""

    async def clipboard(self) -> str: ...

    async def clear_clipboard(self) -> None: ...

    @property
    def download_folder(self) -> Path: ...


def finished_downloads(folder: Path) -> list[Path]:
    """Firefox keeps an empty file under the final name while it writes the other."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    unfinished = [path for path in files if path.suffix in _UNFINISHED or path.name.startswith(".org.chromium.")]
    return [path for path in files if path not in unfinished and not (unfinished and path.stat().st_size == 0)]


def clear_downloads(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
