"""What a test can do to its extension. Every pytest run imports this, so it stays light."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from engines.controls import BrowserData, Change
from engines.families import Family
from engines.menus import MenuContext
from orchestrator.harness.actions import (
    bursts,
    clock,
    expecting,
    expecting_effects,
    expecting_elements,
    expecting_legibility,
    expecting_reaction,
    filling,
    interacting,
    lifecycle,
    reading,
    showing,
    state,
    triggers,
)
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.interacting import Realm
from orchestrator.harness.actions.outcomes import Outcome
from orchestrator.json_values import ABSENT

Area = Literal["local", "sync", "session", "localstorage", "indexeddb"]
T = TypeVar("T", bound=Outcome)


class CommandFailed(AssertionError):
    """A command was refused, or an expectation was not met. `code` is the command line's, such as `no-match`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message


class Preview:
    """The extension, newly installed in one real browser. Each method is the `preview-` command of that name."""

    def __init__(self, engine: Family, run: Callable[[type[Action[Outcome]], Mapping[str, Any]], Outcome]) -> None:
        self.engine = engine
        self._run = run

    def _do(self, kind: type[Action[T]], **arguments: object) -> T:
        __tracebackhide__ = True
        return cast(T, self._run(kind, arguments))

    def open(self, surface: str) -> None:
        """Open `popup`, `options`, another surface, or a page such as `list.html`. Later calls act inside it."""
        self._do(showing.Open, surface=surface)

    def navigate(
        self,
        fixture: str | None = None,
        *,
        page: str | Path | None = None,
        locale: str | None = None,
        color_scheme: Literal["light", "dark"] | None = None,
    ) -> None:
        """Show a fixture, a URL or an HTML file of your own. A new locale or scheme brings a new installation."""
        self._do(showing.Navigate, fixture=fixture, page=page and str(page), locale=locale, color_scheme=color_scheme)

    def tab(self, what: str | int = "list", page: str | None = None, *, window: bool = False) -> list[str]:
        """`list`, `new`, `close`, or a tab to choose, by its number or its URL. Returns each open tab's URL."""
        return [row["url"] for row in self._do(showing.UseTabs, what=str(what), page=page, window=window).facts["tabs"]]

    def route(
        self,
        url: str,
        file: str | Path | None = None,
        *,
        status: int = 200,
        method: str | None = None,
        headers: Mapping[str, str] | None = None,
        body: str | None = None,
        delay: float = 0,
        abort: bool = False,
    ) -> None:
        """Answer requests for `url` from now on."""
        header = [f"{name}={value}" for name, value in (headers or {}).items()]
        answer = {"status": status, "header": header, "body": body, "delay": delay, "abort": abort}
        self._do(showing.AddRoute, url=url, file=file and str(file), method=method, **answer)

    def click(
        self, target: str, *, host: bool = False, accept: bool = False, double: bool = False, right: bool = False
    ) -> None:
        """`target` is a CSS selector, `text=…`, `role=…` or a uid. `accept` answers a dialog or a prompt with yes."""
        self._do(interacting.Click, target=target, host=host, accept=accept, double=double, right=right)

    def press(self, *keys: str, host: bool = False, accept: bool = False) -> None:
        self._do(interacting.Press, keys=list(keys), host=host, accept=accept)

    def hover(self, target: str, *, host: bool = False) -> None:
        self._do(interacting.Hover, target=target, host=host)

    def scroll(self, target: str | None = None, *, by: int | None = None, host: bool = False) -> None:
        self._do(interacting.Scroll, target=target, by=by, host=host)

    def drag(self, start: str, end: str, *, host: bool = False) -> None:
        self._do(interacting.Drag, start=start, end=end, host=host)

    def select(self, target: str, *, host: bool = False) -> None:
        """Select an element's text."""
        self._do(interacting.Select, target=target, host=host)

    def upload(
        self,
        target: str,
        file: str | Path | None = None,
        *,
        host: bool = False,
        accept: bool = False,
        download: str | None = None,
    ) -> None:
        self._do(
            interacting.Upload, target=target, file=file and str(file), host=host, accept=accept, download=download
        )

    def type(self, target: str, text: str, *, host: bool = False, accept: bool = False) -> None:
        self._do(interacting.Type, target=target, text=text, host=host, accept=accept)

    def action(self, *, accept: bool = False) -> None:
        """Press the toolbar button."""
        self._do(triggers.PressButton, accept=accept)

    def command(self, name: str, *, accept: bool = False) -> None:
        """Fire a keyboard command."""
        self._do(triggers.FireCommand, name=name, accept=accept)

    def menu(
        self,
        id: str,
        *,
        on: str | None = None,
        context: MenuContext | None = None,
        url: str | None = None,
        accept: bool = False,
    ) -> None:
        """Choose a context-menu item over an element of the host page, or else where the browser offers it."""
        self._do(triggers.ChooseMenuItem, id=id, on=on, where=context, url=url, accept=accept)

    def alarm(self, name: str = "") -> None:
        """Fire an alarm now."""
        self._do(triggers.FireAlarm, name=name)

    def wait(self, seconds: float) -> None:
        """Let that much time pass for the extension, by moving its clock."""
        self._do(clock.PassTime, seconds=seconds)

    def burst(self, events: bursts.Events, count: int, *, url: str | None = None) -> None:
        self._do(bursts.Burst, events=events, count=count, url=url)

    def fill_sync(self, key: str | None = None) -> None:
        """Copy the entries at `key` in `storage.sync` until its quota is nearly met."""
        self._do(filling.FillSync, key=key)

    def notification(self, event: Literal["click", "close", "button"], number: int | None = None) -> None:
        """Act on the latest notification."""
        self._do(triggers.UseNotification, event=event, number=number)

    def omnibox(self, text: str) -> None:
        self._do(triggers.EnterInAddressBar, text=text)

    def change(self, data: BrowserData, how: Change) -> None:
        """Add, edit or remove a bookmark, a visit, a cookie or a download, as a user would."""
        self._do(triggers.ChangeData, data=data, how=how)

    def dialogs(self, answer: Literal["accept", "dismiss"]) -> None:
        """Answer every later dialog and permission prompt in one way."""
        self._do(interacting.AnswerDialogs, answer=answer)

    def restart(self) -> None:
        self._do(lifecycle.Restart)

    def reset(self, *, keep_outputs: bool = False) -> None:
        """A new installation, with nothing stored."""
        self._do(lifecycle.Reset, keep_outputs=keep_outputs)

    def update(self, path: str | Path) -> None:
        """Update in place to the version in that folder or archive, leaving the tabs open."""
        self._do(lifecycle.Update, path=str(path))

    def suspend(self) -> None:
        """Stop the background, as the browser does when it is idle."""
        self._do(lifecycle.Suspend)

    def eval(
        self, expression: str, *, realm: Realm | None = None, host: bool = False, timeout: float | None = None
    ) -> Any:
        return self._do(interacting.Evaluate, expression=expression, realm=realm, host=host, timeout=timeout).value

    def text(self, target: str | None = None, *, host: bool = False) -> str:
        """The visible text now. `expect_text` waits."""
        return self._do(reading.ReadText, target=target, host=host).text

    def describe(self, *, host: bool = False, limit: int = 80) -> str:
        """The accessibility tree, with a uid for each node."""
        from orchestrator.reports.snapshot import snapshot_reply

        return snapshot_reply(self._do(reading.Describe, host=host, limit=limit)).text

    def screenshot(self, file: str | Path, *, host: bool = False, full_page: bool = False) -> Path:
        """Save a PNG, with the engine's name added to `file`, and return where it is."""
        return self._do(reading.Screenshot, file=str(file), host=host, full_page=full_page).path

    def storage(self, area: Area = "local") -> dict[str, Any]:
        """What is stored now. `expect_storage` waits."""
        return dict(sorted(self._do(state.ReadStorage, area=area).areas[area].items()))

    def logs(self, realm: str | None = None) -> list[str]:
        """The text of each console row, oldest first."""
        return [row.text for row in self._do(state.ListLogs, realm=realm, tail=1000).rows]

    def errors(self) -> list[str]:
        """The message of each error so far. Those that a test has asked for no longer fail it by themselves."""
        return [error.message for error in self._do(state.ListErrors).errors]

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
            timeout=timeout,
        )

    def expect_count(self, target: str, count: int, *, host: bool = False, timeout: float = 5) -> None:
        __tracebackhide__ = True
        self._do(expecting_elements.ExpectCount, target=target, count=count, host=host, timeout=timeout)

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
