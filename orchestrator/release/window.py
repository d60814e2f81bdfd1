"""A visible browser with the build in it, on a profile that lasts as long as the window."""

import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from engines.base import Launch
from engines.families import show_window
from orchestrator.browsers import Browser
from orchestrator.errors import Refusal


def check_display(env: Mapping[str, str]) -> None:
    if sys.platform == "linux" and not (env.get("DISPLAY") or env.get("WAYLAND_DISPLAY")):
        raise Refusal(
            "no-display",
            "--launch needs a screen, and neither DISPLAY nor WAYLAND_DISPLAY is set: "
            "drop it to get the steps for loading the build by hand.",
        )


def ordinary_launch(env: Mapping[str, str]) -> Launch:
    """On the user's own network. Tests put a launch behind the fixture proxy in its place."""
    return Launch(env, proxy_port=None, proxy_key_digest=lambda: "", headed=True)


async def show_until_closed(
    browser: Browser, folder: Path, env: Mapping[str, str], progress: Callable[[str], None]
) -> None:
    title = browser.title
    opened = f"{title} is open with the extension, on a new profile. Close it, or press Ctrl-C, to finish."
    install = await show_window(browser.family, ordinary_launch(env), folder, lambda: progress(opened))
    if install.refusal:
        raise Refusal("install-refused", f"{title} refused the build: {install.refusal}")
