"""How an unpacked extension outlasts a restart of Chromium."""

import asyncio
import json
import sys
import time
from pathlib import Path

from engines.chromium.helpers import HelperPage
from engines.chromium.installer import Installed
from engines.chromium.tabs import Tabs
from engines.events import Journal

# On macOS Chromium discards an extension's settings when another program has changed them.
CAN_EDIT_PROFILE = sys.platform != "darwin"
# Of Chromium's `Extension::InitFromValueFlags`. At its next start it removes an extension that has this one.
_INSTALLED_VIA_CDP = 1 << 15
# Chromium stores a change to a menu a second later, and drops it if it quits before. No event tells that it has.
_MENUS_STORED_AFTER_SECONDS = 1.1


async def menus_stored(journal: Journal) -> None:
    changes = [
        call.time + call.seconds
        for call in journal.calls
        if call.name.startswith("chrome.contextMenus.") and not call.name.endswith("Listener")
    ]
    await asyncio.sleep(min(max(changes, default=0) - time.time(), 0) + _MENUS_STORED_AFTER_SECONDS)


def keep_installed(profile: Path, extension_id: str) -> None:
    """Between two runs: make it an extension that the user has loaded, which Chromium starts as it starts."""
    file = profile / "Default" / "Preferences"
    preferences = json.loads(file.read_bytes())
    settings = preferences["extensions"]["settings"].get(extension_id, {})
    if "creation_flags" in settings:
        settings["creation_flags"] &= ~_INSTALLED_VIA_CDP
        file.write_text(json.dumps(preferences))


async def simulate_restart(installed: Installed, tabs: Tabs) -> str:
    """Return why. A test holds this against the real restart."""
    await tabs.renew_host()
    has_worker = await installed.worker.state() in ("ready", "stopped")
    await installed.worker.stop()
    await installed.own_page.call("forgetSession")
    if has_worker and "chrome.runtime.onStartup.addListener" in installed.observer.journal.call_counts:
        await HelperPage(await installed.worker.awake()).call("dispatch", [["runtime", "onStartup"]], True)
    return "on macOS, Chromium forgets our unpacked extension when it exits"
