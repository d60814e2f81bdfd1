"""Lists a page's controls in Chromium, and asks DevTools where their listeners were written."""

import asyncio
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from engines.base import script
from engines.chromium.cdp import Connection, Json, ProtocolError, Target
from engines.chromium.installed import Installed, Library, installed_in
from engines.page_scripts import page_script

# It runs in a content script's world too, where `js/selector-calls.js` tells its calls by this name.
_NAME = "//# sourceURL=orchestrator-controls.js\n"
_LISTER = Library(
    page_script("page-controls.js") + script("engines.chromium", "controls.js") + _NAME, "controlLister()"
)


class _Places:
    """Where each of a context's listeners was written, by the number that `js/controls.js` gave it."""

    def __init__(self) -> None:
        self.by_number: dict[int, str] = {}
        self._scripts: dict[str, list[str]] = {}

    def add(self, listener: Json) -> None:
        place = f"{listener['lineNumber']}:{listener['columnNumber']}:{listener.get('handler', {}).get('description')}"
        # A script's id changes from run to run. It only parts two files that have the same text in the same place.
        scripts = self._scripts.setdefault(place, [])
        if listener["scriptId"] not in scripts:
            scripts.append(listener["scriptId"])
        self.by_number[int(listener["type"])] = f"{scripts.index(listener['scriptId'])}:{place}"


_places: WeakKeyDictionary[Installed, _Places] = WeakKeyDictionary()


async def list_controls(connection: Connection, page: Target, sought: Json | None) -> list[Json]:
    frames = [one for one in connection.targets.values() if one.info.get("parentFrameId") == page.id]
    # DevTools tells only of the listeners of the world that asks. A content script's world is asked first.
    worlds = [
        (target, context)
        for target in (page, *frames)
        for context, about in sorted(target.contexts.items(), key=lambda item: _is_default(item[1]))
        if _is_default(about) or about["origin"].startswith("chrome-extension:")
    ]
    return list(filter(None, await asyncio.gather(*(_in_world(*world, sought) for world in worlds))))


async def _in_world(target: Target, context: int, sought: Json | None) -> Json | None:
    with suppress(ProtocolError):
        lister = await installed_in(target, context, _LISTER)
        listing: Json = await lister.call("list", sought)
        is_extensions = not _is_default(target.contexts.get(context, {}))
        places = _places.setdefault(lister, _Places())
        if unknown := {number for row in listing["controls"] for number in row["listeners"]} - places.by_number.keys():
            async with lister.handle_from("targetWith", sorted(unknown)) as handle:
                for listener in (await target.send("DOMDebugger.getEventListeners", objectId=handle))["listeners"]:
                    places.add(listener)
        for row in listing["controls"]:
            row["listeners"] = [places.by_number.get(number, "native") for number in row["listeners"]]
            row["extension_events"] = row["events"] if is_extensions else []
        return listing
    return None


def _is_default(context: dict[str, Any]) -> bool:
    """Whether it is the page's own world. One that belongs to no frame, as a worklet's, says nothing of that."""
    return bool(context.get("auxData", {}).get("isDefault"))
