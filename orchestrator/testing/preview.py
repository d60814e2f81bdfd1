"""What a test can do to its extension. Every pytest run imports this, so it stays light."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from engines.controls import BrowserData, Change
from engines.cookies import SameSite
from engines.menus import MenuContext
from orchestrator.harness.actions import (
    bursts,
    clock,
    cookies,
    filling,
    interacting,
    lifecycle,
    reading,
    showing,
    state,
    triggers,
)
from orchestrator.harness.actions.interacting import Realm
from orchestrator.testing.expectations import Area, Expectations

Point = tuple[float | str, float | str]
"""From the target's corner, or the viewport's: pixels, or a share such as "50%"."""


class CommandFailed(AssertionError):
    """A command was refused, or an expectation was not met. `code` is the command line's, such as `no-match`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code
        self.message = message


class Preview(Expectations):
    """The extension, newly installed in one real browser. Each method is the `preview-` command of that name."""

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
        viewport: str | None = None,
    ) -> None:
        """Show a fixture, a URL or an HTML file of your own. A new locale or scheme brings a new installation."""
        browser = {"locale": locale, "color_scheme": color_scheme, "viewport": viewport}
        self._do(showing.Navigate, fixture=fixture, page=page and str(page), **browser)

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
        cors: bool = False,
    ) -> None:
        """Answer requests for `url` from now on."""
        header = [f"{name}={value}" for name, value in (headers or {}).items()]
        answer = {"status": status, "header": header, "body": body, "delay": delay, "abort": abort, "cors": cors}
        self._do(showing.AddRoute, url=url, file=file and str(file), method=method, **answer)

    def click(
        self,
        target: str = "",
        *,
        host: bool = False,
        accept: bool = False,
        double: bool = False,
        right: bool = False,
        at: Point | None = None,
    ) -> None:
        """`target` is a CSS selector, `text=…`, `role=…` or a uid. `accept` answers a dialog or a prompt with yes."""
        self._do(interacting.Click, target=target, host=host, accept=accept, double=double, right=right, at=_point(at))

    def press(self, *keys: str, host: bool = False, accept: bool = False) -> None:
        self._do(interacting.Press, keys=list(keys), host=host, accept=accept)

    def hover(self, target: str = "", *, host: bool = False, at: Point | None = None) -> None:
        self._do(interacting.Hover, target=target, host=host, at=_point(at))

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

    def fill_sync(self, key: str | None = None, *, full: bool = False) -> None:
        """Copy the entries at `key` in `storage.sync` until its quota is nearly met."""
        self._do(filling.FillSync, key=key, full=full)

    def notification(self, event: Literal["click", "close", "button"], number: int | None = None) -> None:
        """Act on the latest notification."""
        self._do(triggers.UseNotification, event=event, number=number)

    def omnibox(self, text: str) -> None:
        self._do(triggers.EnterInAddressBar, text=text)

    def change(self, data: BrowserData, how: Change) -> None:
        """Add, edit or remove a bookmark, a visit, a cookie or a download, as a user would."""
        self._do(triggers.ChangeData, data=data, how=how)

    def cookie(
        self,
        name: str,
        value: str | None = None,
        *,
        url: str | None = None,
        subdomains: bool = False,
        http_only: bool = False,
        same_site: SameSite | None = None,
        persistent: bool = False,
        remove: bool = False,
    ) -> None:
        """Set or remove a cookie of the host page's site, or of `url`'s."""
        traits = {"subdomains": subdomains, "http_only": http_only, "same_site": same_site, "persistent": persistent}
        self._do(cookies.SetCookie, name=name, value=value, url=url, remove=remove, **traits)

    def cookies(self, url: str | None = None) -> dict[str, str]:
        """Each value by its name: of every site, or those that go to `url`. `expect_cookie` waits."""
        return {row["name"]: row["value"] for row in self._do(cookies.ListCookies, url=url).facts["cookies"]}

    def dialogs(self, answer: Literal["accept", "dismiss"]) -> None:
        """Answer every later dialog and permission prompt in one way."""
        self._do(interacting.AnswerDialogs, answer=answer)

    def restart(self) -> None:
        self._do(lifecycle.Restart)

    def reset(self, *, keep_outputs: bool = False, keep_routes: bool = False) -> None:
        """A new installation, with nothing stored, and without the routes that `route` has added."""
        self._do(lifecycle.Reset, keep_outputs=keep_outputs, keep_routes=keep_routes)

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

    def storage(self, area: Area = "local", *, host: bool = False) -> dict[str, Any]:
        """What is stored now. `expect_storage` waits."""
        return dict(sorted(self._do(state.ReadStorage, area=area, host=host).areas[area].items()))

    def logs(self, realm: str | None = None) -> list[str]:
        """The text of each console row, oldest first."""
        return [row.text for row in self._do(state.ListLogs, realm=realm, tail=1000).rows]

    def errors(self) -> list[str]:
        """The message of each error so far. Those that a test has asked for no longer fail it by themselves."""
        return [error.message for error in self._do(state.ListErrors).errors]


def _point(at: Point | None) -> str | None:
    return None if at is None else f"{at[0]},{at[1]}"
