"""Selenium on a thread of its own, running the privileged scripts that set Firefox up."""

import asyncio
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from engines.base import script
from engines.errors import BrowserDied, Stalled

if TYPE_CHECKING:
    from engines.firefox.webdriver import Session

T = TypeVar("T")

# Scripts answer by their own deadline, so silence for this much longer means that Firefox itself is stuck.
GRACE_SECONDS = 15


class Marionette:
    def __init__(self, firefox: subprocess.Popen[bytes], scratch: Path) -> None:
        self.scratch = scratch
        self.on_death: Callable[[], None] = lambda: None
        self._firefox = firefox
        self._driver: subprocess.Popen[bytes] | None = None
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="selenium")
        self._turn = asyncio.Lock()
        self._death: str | None = None
        self._session: Session
        # Selenium loads while Firefox starts.
        self._thread.submit(import_module, "engines.firefox.webdriver")

    @property
    def alive(self) -> bool:
        return not self._death and self._firefox.poll() is None and not self._has_lost_driver

    @property
    def _has_lost_driver(self) -> bool:
        """Firefox accepts the proxy's certificate only for as long as geckodriver's session lasts."""
        return self._driver is not None and self._driver.poll() is not None

    @property
    def capabilities(self) -> dict[str, Any]:
        return self._session.capabilities

    async def connect(self, driver: subprocess.Popen[bytes], port: int, seconds: float) -> None:
        self._driver = driver

        def attach() -> "Session":
            from engines.firefox.webdriver import Session

            return Session(port)

        self._session = await self._on_thread(attach, seconds)

    async def run(self, name: str, *args: object, seconds: float) -> Any:
        source = f"{script('engines.firefox', name)}return main(...arguments);"
        return await self._on_thread(lambda: self._session.run(source, *args), seconds + GRACE_SECONDS)

    def check(self) -> None:
        if self._has_lost_driver:
            self.die("geckodriver has exited.")
        if self._death:
            raise BrowserDied(self._death)

    def stalled(self) -> Stalled:
        return Stalled(str(self.die("Firefox has stopped answering.")))

    def die(self, reason: str) -> BrowserDied:
        self._death = self._death or reason
        self.on_death()
        return BrowserDied(self._death)

    def close(self) -> None:
        self.die("Firefox was closed.")
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def _on_thread(self, work: Callable[[], T], seconds: float) -> T:
        async with self._turn:
            self.check()
            try:
                return await asyncio.wait_for(asyncio.wrap_future(self._thread.submit(work)), seconds)
            except TimeoutError:
                raise self.stalled() from None
            except BrowserDied as error:
                raise self.die(str(error)) from error
