"""All that touches Selenium, which is slow to import. These calls block, and belong on the browser's own thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from selenium.common.exceptions import JavascriptException, WebDriverException
from selenium.webdriver.common.proxy import Proxy
from selenium.webdriver.firefox.options import Options
from selenium.webdriver.firefox.remote_connection import FirefoxRemoteConnection
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.webdriver import WebDriver
from urllib3.exceptions import HTTPError

from engines.errors import BrowserDied, EngineError


class Session:
    def __init__(self, port: int) -> None:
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
        with _our_errors():
            self._driver = WebDriver(FirefoxRemoteConnection(address, client_config=config), options=options)
            self._driver.execute("SET_CONTEXT", {"context": "chrome"})
        self.capabilities: dict[str, Any] = dict(self._driver.capabilities)

    def run(self, source: str, *args: object) -> Any:
        with _our_errors():
            return self._driver.execute_script(source, *args)


@contextmanager
def _our_errors() -> Iterator[None]:
    try:
        yield
    except JavascriptException as error:
        raise EngineError(f"Firefox refused our script: {error.msg}") from error
    except WebDriverException as error:
        raise BrowserDied(f"Firefox has exited ({error.msg}).") from error
    except (HTTPError, OSError) as error:
        raise BrowserDied("geckodriver has exited.") from error
