"""One document in Firefox: the host page or a surface."""

import base64
from dataclasses import asdict
from typing import Any

from engines.firefox.bridge import Bridge
from engines.page import Locator, Page
from engines.snapshot import Node


class FirefoxPage(Page):
    def __init__(self, bridge: Bridge, handle: int, label: str, patience: float) -> None:
        self._bridge = bridge
        self._handle = handle
        self._label = label
        self._patience = patience

    async def _call(self, helper: str, *args: object) -> Any:
        return await self._ask("inPage", "helper", [helper, args])

    async def _call_on(self, locator: Locator, helper: str, *args: object) -> Any:
        return await self._ask("onElement", asdict(locator), "helperOn", [helper, args])

    async def evaluate(self, expression: str) -> str:
        return str(await self._ask("inPage", "evaluate", [expression]))

    async def snapshot(self) -> Node:
        return _node(await self._ask("snapshot"))

    async def click(self, locator: Locator) -> None:
        await self._ask("bringForward")
        await self._ask("onElement", asdict(locator), "click", [])

    async def press_keys(self, locator: Locator, text: str) -> None:
        await self._ask("bringForward")
        await self._ask("onElement", asdict(locator), "pressKeys", [text])

    async def screenshot(self, locator: Locator | None, full_page: bool) -> bytes:
        _, area = await self._screenshot_area(locator, full_page)
        return base64.b64decode(await self._ask("screenshot", asdict(area)))

    async def _ask(self, action: str, *args: object) -> Any:
        return await self._bridge.call(
            action, self._handle, *args, seconds=self._patience, subject=f"The {self._label}"
        )


def _node(given: dict[str, Any]) -> Node:
    return Node(
        given["role"],
        given["name"],
        given["ref"],
        given["value"],
        given["level"],
        frozenset(given["states"]),
        [_node(child) for child in given["children"]],
    )
