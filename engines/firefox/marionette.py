"""Selenium on a thread of its own, running privileged scripts that each race their own deadline."""

import asyncio
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from selenium.common.exceptions import JavascriptException, WebDriverException
from selenium.webdriver.common.proxy import Proxy
from selenium.webdriver.firefox.options import Options
from selenium.webdriver.firefox.remote_connection import FirefoxRemoteConnection
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.webdriver import WebDriver
from urllib3.exceptions import HTTPError

from engines.base import script
from engines.errors import BrowserDied, EngineError

T = TypeVar("T")

# Scripts answer by their own deadline, so silence for this much longer means that Firefox itself is stuck.
_GRACE_SECONDS = 15


class Marionette:
    def __init__(self, firefox: subprocess.Popen[bytes]) -> None:
        self._firefox = firefox
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="selenium")
        self._turn = asyncio.Lock()
        self._death: str | None = None
        self._driver: WebDriver

    @property
    def alive(self) -> bool:
        return not self._death and self._firefox.poll() is None

    @property
    def capabilities(self) -> dict[str, Any]:
        return dict(self._driver.capabilities)

    async def connect(self, port: int, seconds: float) -> None:
        def attach() -> WebDriver:
            options = Options()
            options.accept_insecure_certs = True
            options.unhandled_prompt_behavior = "ignore"
            options.timeouts = {"script": 600_000}
            address = f"http://127.0.0.1:{port}"
            # The user's HTTP_PROXY must not come between us and geckodriver, and no command may be sent twice.
            config = ClientConfig(
                address,
                proxy=Proxy({"proxyType": "DIRECT"}),
                init_args_for_pool_manager={"init_args_for_pool_manager": {"retries": False}},
            )
            driver = WebDriver(FirefoxRemoteConnection(address, client_config=config), options=options)
            driver.execute("SET_CONTEXT", {"context": "chrome"})
            return driver

        self._driver = await self._on_thread(attach, seconds)

    async def run(self, name: str, *args: object, seconds: float) -> Any:
        source = f"{script('engines.firefox', name)}return main(...arguments);"
        return await self._on_thread(lambda: self._driver.execute_script(source, *args), seconds + _GRACE_SECONDS)

    def die(self, reason: str) -> BrowserDied:
        self._death = self._death or reason
        return BrowserDied(self._death)

    def close(self) -> None:
        self.die("Firefox was closed.")
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def _on_thread(self, work: Callable[[], T], seconds: float) -> T:
        async with self._turn:
            if self._death:
                raise BrowserDied(self._death)
            try:
                return await asyncio.wait_for(asyncio.wrap_future(self._thread.submit(work)), seconds)
            except TimeoutError:
                raise self.die("Firefox has stopped answering.") from None
            except JavascriptException as error:
                raise EngineError(f"Firefox refused our script: {error.msg}") from error
            except WebDriverException as error:
                raise self.die(f"Firefox has exited ({error.msg}).") from error
            except (HTTPError, OSError) as error:
                raise self.die("geckodriver has exited.") from error
