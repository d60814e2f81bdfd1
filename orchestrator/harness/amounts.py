"""How much the extension has done or added since it was loaded."""

from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING

from engines.errors import SurfaceNotOpen

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

REQUESTS, TABS, MENU_ITEMS, LISTENERS = "requests", "tabs", "menu-items", "listeners"
# Firefox's own names for what the adapter leaves as it is.
_SAME_API = {".menus.": ".contextMenus.", ".browserAction.": ".action."}


def calls_and_requests(harness: "Harness") -> Counter[str]:
    """Each API by its name, such as `chrome.tabs.create`."""
    requests = harness.process.proxy.traffic.requests
    amounts = Counter({REQUESTS: sum(one.is_from_a_script for one in requests)})
    for name, count in list(harness.engine.journal.call_counts.items()):
        amounts[next((name.replace(old, new) for old, new in _SAME_API.items() if old in name), name)] += count
    return amounts


async def amount_of(harness: "Harness", what: str) -> int:
    """`LISTENERS` is the most times that one listener is on one element of the page on show."""
    if what == TABS:
        return len(await harness.engine.controls.tabs())
    if what == MENU_ITEMS:
        is_used = calls_and_requests(harness)["chrome.contextMenus.create"]
        return len(await harness.engine.controls.menu_items()) if is_used else 0
    if what == LISTENERS:
        with suppress(SurfaceNotOpen):
            return max((control.listener_copies for control in await harness.shown().page.controls()), default=0)
        return 0
    await harness.engine.activity()
    return calls_and_requests(harness)[what]
