"""The kinds of browser, and the engine for each. A driver is slow to import, so each is imported when it is needed."""

from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path

    from engines.base import Engine, Install, Launch

Family = Literal["chromium", "firefox"]
FAMILIES: tuple[Family, ...] = ("chromium", "firefox")


def create_engine(family: Family, patience: float) -> "Engine":
    if family == "chromium":
        from engines.chromium.engine import ChromiumEngine

        return ChromiumEngine(patience)
    from engines.firefox.engine import FirefoxEngine

    return FirefoxEngine(patience)


async def show_window(family: Family, launch: "Launch", folder: "Path", on_open: "Callable[[], None]") -> "Install":
    """Open a browser for the user, with the package in `folder`. Returns when they close it, or if it is refused."""
    if family == "chromium":
        from engines.chromium.window import show_window as show
    else:
        from engines.firefox.window import show_window as show

    return await show(launch, folder, on_open)
