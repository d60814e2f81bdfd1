"""One document in Firefox: the host page or a surface."""

from collections.abc import Callable
from typing import Any

from engines.firefox.bridge import Bridge


class FirefoxPage:
    def __init__(self, bridge: Bridge, handle: int, label: str, patience: Callable[[], float]) -> None:
        self._bridge = bridge
        self._handle = handle
        self._label = label
        self._patience = patience

    async def call(self, helper: str, *args: object) -> Any:
        return await self._ask("helper", helper, args)

    async def _ask(self, action: str, *args: object) -> Any:
        return await self._bridge.call(
            "inPage", self._handle, action, args, seconds=self._patience(), subject=f"The {self._label}"
        )
