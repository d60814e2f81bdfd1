"""Chromium's DevTools pipe. Playwright uses it through us to start and end Chromium, and we use it directly."""

import asyncio
import itertools
import json
import socket
from collections.abc import Callable
from typing import Any

from engines.channel import Channel

# Playwright numbers its commands from 1.
_FIRST_ID = 1_000_000


class Pipe:
    def __init__(self) -> None:
        self.on_event: Callable[[dict[str, Any]], None] | None = None
        """Until this is set, events are Playwright's."""
        self.on_close: Callable[[], None] = lambda: None
        self.is_closed = False
        self._ids = itertools.count(_FIRST_ID)
        self._replies: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._browser = Channel(self._receive, self.close)
        self._from_driver = Channel(self._browser.write, self.close)
        self._to_driver = Channel(lambda _: None, self.close)

    async def open(self, browser: socket.socket) -> None:
        await self._browser.open(browser)

    async def open_with_driver(self, server: socket.socket) -> None:
        """`hand_over.py` connects, and sends the two ends that Playwright meant for Chromium."""
        loop = asyncio.get_running_loop()
        browser, _ = await loop.sock_accept(server)
        is_sent = asyncio.Event()
        loop.add_reader(browser, is_sent.set)
        try:
            await is_sent.wait()
        finally:
            loop.remove_reader(browser)
        _, ends, _, _ = socket.recv_fds(browser, 1, 2)
        await self.open(browser)
        for channel, end in zip((self._to_driver, self._from_driver), reversed(ends), strict=False):
            driver = socket.socket(fileno=end)
            driver.set_inheritable(False)
            await channel.open(driver)

    def request(self, method: str, params: dict[str, Any], session: str = "") -> asyncio.Future[dict[str, Any]]:
        """Sent at once, so commands keep their order. The reply is empty if the pipe closes first."""
        number, reply = next(self._ids), asyncio.get_running_loop().create_future()
        if self.is_closed:
            reply.set_result({})
            return reply
        self._replies[number] = reply
        reply.add_done_callback(lambda _: self._replies.pop(number))
        message = {"id": number, "method": method, "params": params, **({"sessionId": session} if session else {})}
        self._browser.write(json.dumps(message).encode())
        return reply

    def close(self) -> None:
        """Chromium exits when its pipe closes, so it does not outlive Playwright's driver."""
        if self.is_closed:
            return
        self.is_closed = True
        for channel in (self._browser, self._from_driver, self._to_driver):
            channel.close()
        self.on_close()
        for reply in self._replies.values():
            if not reply.done():
                reply.set_result({})

    def _receive(self, data: bytes) -> None:
        message = json.loads(data.decode(errors="replace"))
        if "id" not in message and self.on_event:
            self.on_event(message)
        elif message.get("id", 0) < _FIRST_ID:
            self._to_driver.write(data)
        elif (reply := self._replies.get(message["id"])) and not reply.done():
            reply.set_result(message)
