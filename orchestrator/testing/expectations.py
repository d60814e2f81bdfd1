"""What a test can wait for. Every pytest run imports this, so it stays light."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from engines.families import Family
from orchestrator.harness.actions import (
    cookies,
    expecting,
    expecting_effects,
    expecting_elements,
    expecting_legibility,
    expecting_reaction,
    expecting_screenshots,
)
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.json_values import ABSENT

Area = Literal["local", "sync", "session", "localstorage", "indexeddb"]
T = TypeVar("T", bound=Outcome)


class Expectations:
    """The part of `Preview` that has a method for each `expect-` command."""

    def __init__(self, engine: Family, run: Callable[[type[Action[Outcome]], Mapping[str, Any]], Outcome]) -> None:
        self.engine = engine
        self._run = run

    def _do(self, kind: type[Action[T]], **arguments: object) -> T:
        __tracebackhide__ = True
        return cast(T, self._run(kind, arguments))

    def expect_text(
        self,
        target_or_text: str,
        text: str | None = None,
        /,
        *,
        host: bool = False,
        exact: bool = False,
        absent: bool = False,
        timeout: float = 5,
    ) -> None:
        """Wait until the page, or a target in it, shows a text as whole words."""
        __tracebackhide__ = True
        options = {"host": host, "exact": exact, "absent": absent, "timeout": timeout}
        self._do(expecting.ExpectText, target=target_or_text, text=text, **options)

    def expect_storage(
        self,
        key: str,
        value: object = ABSENT,
        *,
        area: Area | None = None,
        absent: bool = False,
        at_least: int | None = None,
        if_set: bool = False,
        host: bool = False,
        timeout: float = 5,
    ) -> None:
        """Wait until `key`, which may be a dotted path, holds `value`. With `absent`, the value may be left out."""
        __tracebackhide__ = True
        written = None if value is ABSENT else json.dumps(value)
        self._do(
            expecting.ExpectStorage,
            area=area,
            key=key,
            value=written,
            absent=absent,
            at_least=at_least,
            if_set=if_set,
            host=host,
            timeout=timeout,
        )

    def expect_count(
        self, target: str, count: int, *, frames: bool = False, host: bool = False, timeout: float = 5
    ) -> None:
        __tracebackhide__ = True
        self._do(expecting_elements.ExpectCount, target=target, count=count, frames=frames, host=host, timeout=timeout)

    def expect_value(self, target: str, text: str, *, host: bool = False, timeout: float = 5) -> None:
        __tracebackhide__ = True
        self._do(expecting_elements.ExpectValue, target=target, text=text, host=host, timeout=timeout)

    def expect_checked(self, target: str, *, host: bool = False, absent: bool = False, timeout: float = 5) -> None:
        __tracebackhide__ = True
        self._do(expecting_elements.ExpectChecked, target=target, host=host, absent=absent, timeout=timeout)

    def expect_effect(self, target: str) -> None:
        """Click it. Something must come of that."""
        __tracebackhide__ = True
        self._do(expecting_reaction.ExpectEffect, target=target)

    def expect_request(
        self,
        url: str,
        *,
        method: str | None = None,
        body: str | None = None,
        headers: Mapping[str, str] | None = None,
        absent: bool = False,
        timeout: float = 5,
    ) -> None:
        __tracebackhide__ = True
        header = [f"{name}={value}" for name, value in (headers or {}).items()]
        self._do(
            expecting_effects.ExpectRequest,
            url=url,
            method=method,
            body=body,
            header=header,
            absent=absent,
            timeout=timeout,
        )

    def expect_readable(self, *, host: bool = False, timeout: float = 5) -> None:
        __tracebackhide__ = True
        self._do(expecting_legibility.ExpectReadable, host=host, timeout=timeout)

    def expect_badge(self, text: str, *, absent: bool = False, timeout: float = 5) -> None:
        __tracebackhide__ = True
        self._do(expecting_effects.ExpectBadge, text=text, absent=absent, timeout=timeout)

    def expect_tab(self, url: str, *, absent: bool = False, timeout: float = 5) -> None:
        __tracebackhide__ = True
        self._do(expecting_effects.ExpectTab, url=url, absent=absent, timeout=timeout)

    def expect_download(
        self, name: str, *, content: str | None = None, absent: bool = False, timeout: float = 5
    ) -> None:
        __tracebackhide__ = True
        self._do(expecting_effects.ExpectDownload, name=name, content=content, absent=absent, timeout=timeout)

    def expect_clipboard(self, text: str, *, absent: bool = False, timeout: float = 5) -> None:
        __tracebackhide__ = True
        self._do(expecting_effects.ExpectClipboard, text=text, absent=absent, timeout=timeout)

    def expect_notification(self, text: str, *, absent: bool = False, timeout: float = 5) -> None:
        __tracebackhide__ = True
        self._do(expecting_effects.ExpectNotification, text=text, absent=absent, timeout=timeout)

    def expect_error(self, text: str, *, host: bool = False, absent: bool = False, timeout: float = 5) -> None:
        """Wait for an error with that text, which then no longer fails the test."""
        __tracebackhide__ = True
        self._do(expecting_effects.ExpectError, text=text, host=host, absent=absent, timeout=timeout)

    def expect_style(self, target: str, name: str, value: str, *, host: bool = False, timeout: float = 5) -> None:
        __tracebackhide__ = True
        self._do(expecting_elements.ExpectStyle, target=target, name=name, value=value, host=host, timeout=timeout)

    def expect_at_most(self, count: int, what: str, *, timeout: float = 5) -> None:
        __tracebackhide__ = True
        self._do(expecting_effects.ExpectAtMost, count=count, what=what, timeout=timeout)

    def expect_idle(self) -> None:
        __tracebackhide__ = True
        self._do(expecting_effects.ExpectIdle)

    def expect_responsive(self, seconds: float = expecting_effects.BLOCK_SECONDS) -> None:
        __tracebackhide__ = True
        self._do(expecting_effects.ExpectResponsive, seconds=seconds)

    def expect_screenshot(
        self,
        file: str | Path,
        target: str | None = None,
        *,
        host: bool = False,
        full_page: bool = False,
        mask: str | Sequence[str] = (),
        tolerance: int = 0,
        timeout: float = 5,
    ) -> None:
        """Wait until it looks as in its reference, which `--extension-update-screenshots` stores."""
        __tracebackhide__ = True
        masks = [mask] if isinstance(mask, str) else list(mask)
        options = {"host": host, "full_page": full_page, "mask": masks, "tolerance": tolerance, "timeout": timeout}
        self._do(expecting_screenshots.ExpectScreenshot, file=str(file), target=target, **options)

    def expect_cookie(
        self, name: str, value: str | None = None, *, url: str | None = None, absent: bool = False, timeout: float = 5
    ) -> None:
        __tracebackhide__ = True
        self._do(cookies.ExpectCookie, name=name, value=value, url=url, absent=absent, timeout=timeout)
