"""What every open page shows, in named sections. A page is sent each section when it changes."""

import asyncio
from collections.abc import AsyncIterator

_HEARTBEAT_SECONDS = 15


class Board:
    def __init__(self) -> None:
        self._sections: dict[str, tuple[int, object]] = {}
        self._version = 0
        self._changed = asyncio.Event()
        self._closed = False

    def publish(self, name: str, value: object) -> None:
        """`value` is JSON, or a dataclass of it, and is not changed afterwards."""
        if name not in self._sections or self._sections[name][1] != value:
            self._version += 1
            self._sections[name] = (self._version, value)
            self._wake()

    def forget(self, name: str) -> None:
        self._sections.pop(name, None)

    def close(self) -> None:
        self._closed = True
        self._wake()

    async def follow(self) -> AsyncIterator[dict[str, object]]:
        """Everything, and then what is new. Now and then nothing, which finds out a page that has gone."""
        seen = 0
        while not self._closed:
            changed = self._changed
            news = {name: value for name, (version, value) in self._sections.items() if version > seen}
            seen = self._version
            yield news
            try:
                await asyncio.wait_for(changed.wait(), _HEARTBEAT_SECONDS)
            except TimeoutError:
                continue

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
