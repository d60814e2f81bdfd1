"""One document in Firefox: the host page or a surface."""

import base64
from dataclasses import asdict
from pathlib import Path
from typing import Any

from engines.area import Area
from engines.firefox.bridge import Bridge
from engines.keyboard import Key
from engines.page import Document, Gesture, Locator, Page, Position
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

    async def evaluate(self, expression: str, seconds: float | None = None) -> str:
        return str(await self._ask("inPage", "evaluate", [expression], seconds=seconds))

    async def extension_frames(self) -> list[Document]:
        return [_Frame(self._bridge, frame, self._patience) for frame in await self._ask("extensionFrames")]

    async def snapshot(self) -> Node:
        return _node(await self._ask("snapshot"))

    async def _list_controls(self, sought: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        return list(filter(None, await self._ask("controls", sought)))

    async def click(self, locator: Locator, gesture: Gesture = "click", at: Position | None = None) -> None:
        await self._ask("bringForward")
        await self._ask("click", asdict(locator), gesture, at and asdict(at))
        if gesture == "right":
            await self._ask("closeMenu")

    async def _drag_pointer(self, start: Locator, end: Locator) -> None:
        await self._ask("bringForward")
        await self._ask("onElement", asdict(start), "drag", [asdict(end)])

    async def press(self, key: Key) -> None:
        await self._ask("press", asdict(key))

    async def _set_file(self, locator: Locator, file: Path) -> None:
        await self._ask("setFile", asdict(locator), str(file))

    async def press_keys(self, locator: Locator, text: str) -> None:
        await self._ask("bringForward")
        await self._ask("onElement", asdict(locator), "pressKeys", [text])

    async def _corner_in_viewport(self, locator: Locator) -> tuple[float, float]:
        (x, y), (left, top) = await self._call_on(locator, "cornerOnScreen"), await self._call("cornerOnScreen")
        return x - left, y - top

    async def _reach_closed_roots(self, locator: Locator | None = None) -> None:
        """Privileged code sees them as it is."""

    async def picture_of(self, area: Area) -> bytes:
        return base64.b64decode(await self._ask("screenshot", asdict(area)))

    async def prefer_dark(self, is_dark: bool) -> None:
        await self._ask("preferDark", is_dark)

    async def _ask(self, action: str, *args: object, seconds: float | None = None) -> Any:
        return await self._bridge.call(
            action, self._handle, *args, seconds=seconds or self._patience, subject=f"The {self._label}"
        )


class _Frame(Document):
    def __init__(self, bridge: Bridge, context_id: int, patience: float) -> None:
        self._bridge = bridge
        self._context_id = context_id
        self._patience = patience

    async def _call(self, helper: str, *args: object) -> Any:
        return await self._ask("helper", [helper, args], self._patience)

    async def evaluate(self, expression: str, seconds: float | None = None) -> str:
        return str(await self._ask("evaluate", [expression], seconds or self._patience))

    async def _ask(self, action: str, args: list[object], seconds: float) -> Any:
        return await self._bridge.call("inFrame", self._context_id, action, args, seconds=seconds, subject="The frame")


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
