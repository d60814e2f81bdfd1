"""All that touches Selenium. These calls block, and belong on the browser's own thread.

We need three commands, so we use Selenium's connection alone: its `WebDriver` takes a quarter of a second to import.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from selenium.common.exceptions import JavascriptException, NoSuchWindowException, WebDriverException
from selenium.webdriver.common.proxy import Proxy
from selenium.webdriver.firefox.remote_connection import FirefoxRemoteConnection
from selenium.webdriver.remote.client_config import ClientConfig
from selenium.webdriver.remote.command import Command
from selenium.webdriver.remote.errorhandler import ErrorHandler
from urllib3.exceptions import HTTPError

from engines.errors import BrowserDied, EngineError

_CAPABILITIES = {
    "browserName": "firefox",
    "acceptInsecureCerts": True,
    "unhandledPromptBehavior": "ignore",
    "timeouts": {"script": 600_000},
}


class Session:
    def __init__(self, port: int) -> None:
        address = f"http://127.0.0.1:{port}"
        # The user's HTTP_PROXY must not come between us and geckodriver, and no command may be sent twice.
        config = ClientConfig(
            address,
            proxy=Proxy({"proxyType": "DIRECT"}),
            init_args_for_pool_manager={"init_args_for_pool_manager": {"retries": False}},
        )
        self._connection = FirefoxRemoteConnection(address, client_config=config)
        session = self._send(Command.NEW_SESSION, capabilities={"alwaysMatch": _CAPABILITIES})
        self._id = session["sessionId"]
        self.capabilities: dict[str, Any] = session["capabilities"]
        self._send("SET_CONTEXT", sessionId=self._id, context="chrome")

    def run(self, source: str, *args: object) -> Any:
        return self._send(Command.W3C_EXECUTE_SCRIPT, sessionId=self._id, script=source, args=args)

    def _send(self, command: str, **parameters: object) -> Any:
        with _our_errors():
            response = self._connection.execute(command, parameters)  # type: ignore[no-untyped-call]
            ErrorHandler().check_response(response)
        return response["value"]


@contextmanager
def _our_errors() -> Iterator[None]:
    try:
        yield
    except JavascriptException as error:
        raise EngineError(f"Firefox refused our script: {error.msg}") from error
    except NoSuchWindowException as error:
        raise BrowserDied("Firefox's window was closed.") from error
    except WebDriverException as error:
        raise BrowserDied(f"Firefox has exited ({error.msg}).") from error
    except (HTTPError, OSError) as error:
        raise BrowserDied("geckodriver has exited.") from error
