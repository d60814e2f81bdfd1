"""A Firefox window for the user's own hands. It is driven only until the add-on is installed."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from engines import discover
from engines.base import Install, Launch
from engines.errors import BrowserDied
from engines.firefox.launch import LAUNCH_SECONDS, start_firefox
from engines.firefox.profile import proxy_preferences, write_preferences

_POLL_SECONDS = 0.1

_PREFERENCES: dict[str, str | int | bool] = {
    "marionette.port": 0,
    # Marionette would otherwise switch off Safe Browsing, the popup blocker and much else that a user has on.
    "remote.prefs.recommended": False,
    # Every launch is a first run.
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "browser.shell.checkDefaultBrowser": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "browser.startup.page": 0,
    "datareporting.policy.dataSubmissionEnabled": False,
}


async def show_window(launch: Launch, folder: Path, on_open: Callable[[], None]) -> Install:
    def prepare(profile: Path) -> None:
        profile.mkdir()
        proxy = {} if launch.proxy_port is None else proxy_preferences(launch.proxy_port)
        write_preferences(profile, {**_PREFERENCES, **proxy})

    program, geckodriver = discover.find("firefox", launch.env), discover.find("geckodriver", launch.env)
    running = await start_firefox(program, geckodriver, launch, prepare)
    try:
        if refusal := await running.marionette.run("window.js", str(folder), seconds=LAUNCH_SECONDS):
            return Install(refusal=refusal)
        running.driver.kill()
        on_open()
        while (status := running.process.poll()) is None:
            await asyncio.sleep(_POLL_SECONDS)
        if status:
            raise BrowserDied(f"Firefox ended unexpectedly, with status {status}. Run the command again.")
        return Install()
    finally:
        await running.close()
