"""What a test can do to its extension. Every pytest run imports this, so it stays light."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from engines.families import Family
from orchestrator.harness.actions import expecting, interacting, reading, showing, state, triggers
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.interacting import Realm
from orchestrator.harness.actions.outcomes import Outcome

Area = Literal["local", "sync", "session"]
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
        """Open `popup`, `options`, `side-panel` or another surface. Later calls act inside it."""
        self._do(showing.Open, surface=surface)

    def navigate(self, fixture: str | None = None, *, page: str | Path | None = None) -> None:
        """Show a fixture, a URL or an HTML file of your own as the host page."""
        self._do(showing.Navigate, fixture=fixture, page=page and str(page))

    def click(self, target: str, *, host: bool = False, accept: bool = False) -> None:
        """`target` is a CSS selector or a uid. `accept` answers a dialog with OK."""
        self._do(interacting.Click, target=target, host=host, accept=accept)

    def type(self, target: str, text: str, *, host: bool = False, accept: bool = False) -> None:
        self._do(interacting.Type, target=target, text=text, host=host, accept=accept)

    def action(self) -> None:
        """Press the toolbar button."""
        self._do(triggers.PressButton)

    def command(self, name: str) -> None:
        """Fire a keyboard command."""
        self._do(triggers.FireCommand, name=name)

    def menu(self, id: str, *, on: str = "body") -> None:
        """Choose a context-menu item over an element of the host page."""
        self._do(triggers.ChooseMenuItem, id=id, on=on)

    def suspend(self) -> None:
        """Stop the background, as the browser does when it is idle."""
        self._do(triggers.Suspend)

    def eval(self, expression: str, *, realm: Realm | None = None, host: bool = False) -> Any:
        return self._do(interacting.Evaluate, expression=expression, realm=realm, host=host).value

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

    def expect_storage(self, key: str, value: object, *, area: Area | None = None, timeout: float = 5) -> None:
        """Wait until `key`, which may be a dotted path, holds `value`."""
        __tracebackhide__ = True
        self._do(expecting.ExpectStorage, area=area, key=key, value=json.dumps(value), timeout=timeout)
