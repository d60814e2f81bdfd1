"""The Code tab's server, used as its page uses it. The browser that would show the page is left out."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.request import ProxyHandler, build_opener

from benchmark.project import Project
from benchmark.timing import timed

# The counter template's button.
_BUTTON = (80, 120)
_DIRECT = build_opener(ProxyHandler({}))


class CodeTab:
    def __init__(self, url: str, events: Iterator[bytes]) -> None:
        self._url = url
        self._events = events
        self._sent: dict[str, Any] = {}
        while self._sent.get("check") != "done" or not all(self._pictures() or [None]):
            self._read()

    def click(self) -> float:
        """Until both pictures have changed."""
        before = self._pictures()
        where = {"engine": "chromium", "both": True, "surface": "popup"}
        body = {"where": where, "point": _BUTTON, "gesture": "first", "accept": False}

        def work() -> None:
            _DIRECT.open(f"{self._url}api/click", json.dumps(body).encode()).close()
            while set(self._pictures()) & set(before):
                self._read()

        time.sleep(1)
        return timed(work)

    def _pictures(self) -> list[str | None]:
        return [picture["image"] for picture in self._sent.get("pictures", {}).values()]

    def _read(self) -> None:
        if (line := next(self._events)).startswith(b"data:"):
            self._sent |= json.loads(line.removeprefix(b"data:"))


@contextmanager
def opened(project: Project) -> Iterator[CodeTab]:
    url = project.run("code", "--no-browser")["url"]
    with _DIRECT.open(f"{url}api/events") as events:
        yield CodeTab(url, iter(events))
