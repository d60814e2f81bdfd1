"""Events from outside any page: the toolbar, shortcuts, menus, alarms and notifications."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, get_args
from urllib.parse import urljoin

from engines.controls import BrowserData, Change
from engines.menus import MenuContext, WindowContext
from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.action import BROWSER, Accept, Action, as_user, done_as_user
from orchestrator.harness.actions.outcomes import Done
from orchestrator.harness.pages import Shown
from orchestrator.parameters import Param
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

_BUTTONS = ("action", "browser_action", "page_action")
_ADDED = {"bookmark": "bookmarks.onCreated", "history": "history.onVisited", "download": "downloads.onCreated"}


@dataclass(frozen=True)
class PressButton(Action[Done]):
    """Press the toolbar button."""

    command = "preview-action"
    group = BROWSER
    sure_events = ("action.onClicked",)

    accept: Accept = False

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        if not any(key in harness.build.manifest for key in _BUTTONS):
            raise Refusal("not-declared", "The manifest declares no toolbar button: add `action`.")
        harness.surface = None
        async with as_user(harness, self.accept):
            opened = await harness.engine.press_button()
            harness.surface = Shown(opened.page, opened.surface) if opened else None
        effect = f"The {opened.surface} is open." if opened else "action.onClicked fired."
        facts = {"simulated": False, "opened": opened and opened.surface}
        return done_as_user(harness, f"Pressed the toolbar button. {effect}", facts, self.accept)


@dataclass(frozen=True)
class FireCommand(Action[Done]):
    """Fire a keyboard command."""

    command = "preview-command"
    group = BROWSER

    name: Annotated[str, Param("A key of the manifest's `commands`.", positional=True, metavar="NAME")]
    accept: Accept = False

    @property
    def sure_events(self) -> tuple[str, ...]:
        return () if self.name.startswith("_") else ("commands.onCommand",)

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        name, declared = self.name, harness.build.manifest.get("commands", {})
        if name not in declared:
            raise Refusal("not-declared", f"There is no command {name}. Declared: {', '.join(declared) or 'none'}.")
        if name.removeprefix("_execute_") in _BUTTONS and name.startswith("_"):
            return await PressButton(self.accept).perform(harness, settings)
        async with as_user(harness, self.accept):
            reason = await harness.engine.controls.press_shortcut(name)
        return _fired(harness, f"Fired the command {name}.", reason, self.accept)


@dataclass(frozen=True)
class ChooseMenuItem(Action[Done]):
    """Choose a context-menu item."""

    command = "preview-menu"
    group = BROWSER
    sure_events = ("contextMenus.onClicked",)

    id: Annotated[str, Param("The id that the extension gave the item.", positional=True, metavar="ID")]
    on: Annotated[
        str | None,
        Param("The host page's element to right-click. Its text is selected if the item takes that.", metavar="TARGET"),
    ] = None
    accept: Accept = False
    # A command's `context` is its caller's.
    where: Annotated[
        MenuContext | None,
        Param(
            "Such as link, frame, action or tab. Default: the first that offers the item.",
            flag="--context",
            metavar="CONTEXT",
        ),
    ] = None
    url: Annotated[
        str | None, Param("The address of the link, medium or frame that is added for `--context`.", metavar="URL")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.on and self.where in get_args(WindowContext):
            raise UsageError("bad-arguments", f"The {self.where} menu is outside the page, so it takes no --on.")
        if self.url is None:
            return
        if self.on or self.where not in ("link", "image", "video", "audio", "frame"):
            raise UsageError("bad-arguments", "--url needs --context link, image, video, audio or frame, and no --on.")
        if not re.match(r"https?://\S" if self.where == "frame" else r"[a-z][\w+.-]*:\S", self.url):
            raise UsageError(
                "bad-arguments", f"--url takes a whole address, such as https://example.com/, not {self.url}."
            )

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        from manifest_adapters.surfaces import permissions
        from orchestrator.harness import menus

        if not permissions(harness.build.manifest) & {"contextMenus", "menus"}:
            raise Refusal("not-declared", "The extension has no menu items: it lacks the contextMenus permission.")
        async with (
            menus.aimed(harness, self.id, self.on, self.where, self.url) as (spot, locator),
            as_user(harness, self.accept),
        ):
            reason = await menus.choose(harness, self.id, spot, locator)
        place = f"in the {spot.menu} menu" if spot.menu else "inside the host page"
        return _fired(harness, f"Chose the menu item {self.id} {place}.", reason, self.accept)


@dataclass(frozen=True)
class FireAlarm(Action[Done]):
    """Fire an alarm now."""

    command = "preview-alarm"
    group = BROWSER
    sure_events = ("alarms.onAlarm",)

    name: Annotated[str, Param("Its name, if it has one.", positional=True, metavar="[NAME]", free_text=True)] = ""

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        harness.require_running()
        if self.name not in (known := await harness.engine.controls.alarms()):
            raise Refusal("no-match", f"No alarm {self.name!r} is set. Set: {', '.join(map(repr, known)) or 'none'}.")
        async with as_user(harness):
            reason = await harness.engine.controls.fire_alarm(self.name)
        return _fired(harness, f"Fired the alarm {self.name!r}.", reason)


@dataclass(frozen=True)
class UseNotification(Action[Done]):
    """Click or close the latest notification, or press one of its buttons."""

    command = "preview-notification"
    group = BROWSER

    event: Annotated[
        Literal["click", "close", "button"], Param("What to do.", positional=True, metavar="click|close|button")
    ]
    number: Annotated[int | None, Param("The button's, from 0 as in its event.", positional=True, metavar="[N]")] = None

    def __post_init__(self) -> None:
        if (self.event == "button") != (self.number is not None):
            raise UsageError("bad-arguments", "Give `click`, `close`, or `button` and its number.")

    @property
    def sure_events(self) -> tuple[str, ...]:
        return {"click": ("notifications.onClicked",), "button": ("notifications.onButtonClicked",)}.get(self.event, ())

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        harness.require_running()
        if not (shown := await harness.engine.controls.notifications()):
            raise Refusal("no-match", "No notification is on show.")
        latest = shown[-1]
        if self.number is not None and not 0 <= self.number < latest.buttons:
            lacks = " Firefox shows none." * (harness.browser.family == "firefox")
            raise Refusal("no-match", f"The notification has {latest.buttons} button(s), counted from 0.{lacks}")
        async with as_user(harness):
            reason = await harness.engine.controls.use_notification(latest.id, self.event, self.number or 0)
        done = {"click": "Clicked", "close": "Closed", "button": f"Pressed button {self.number} of"}[self.event]
        return _fired(harness, f"{done} the notification {latest.title!r}.", reason)


@dataclass(frozen=True)
class EnterInAddressBar(Action[Done]):
    """Enter the extension's keyword and a text in the address bar."""

    command = "preview-omnibox"
    group = BROWSER
    sure_events = ("omnibox.onInputEntered",)

    text: Annotated[str, Param("What follows the keyword.", positional=True, metavar="TEXT", free_text=True)]

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        if "omnibox" not in harness.build.manifest:
            raise Refusal("not-declared", "The manifest declares no keyword: add `omnibox`.")
        await harness.close_surface()
        async with as_user(harness):
            reason = await harness.engine.controls.enter_in_address_bar(self.text)
        return _fired(harness, "Entered it in the address bar.", reason)


@dataclass(frozen=True)
class ChangeData(Action[Done]):
    """Add, edit or remove a bookmark, a visit, a cookie or a download of the host page's site, as a user would."""

    command = "preview-change"
    group = BROWSER

    data: Annotated[BrowserData, Param("Which kind.", positional=True, metavar="bookmark|history|cookie|download")]
    how: Annotated[Change, Param("What to do.", positional=True, metavar="add|edit|remove")]

    def __post_init__(self) -> None:
        if self.how == "edit" and self.data in ("history", "download"):
            raise UsageError("bad-arguments", "Only a bookmark or a cookie can be edited.")

    @property
    def sure_events(self) -> tuple[str, ...]:
        # A cookie's event needs a host permission too.
        return (_ADDED[self.data],) if self.how == "add" and self.data in _ADDED else ()

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        from manifest_adapters.surfaces import permissions

        needed = self.data if self.data == "history" else f"{self.data}s"
        if needed not in permissions(harness.build.manifest):
            raise Refusal("not-declared", f"The extension would not hear of it: it lacks the {needed} permission.")
        url = harness.shown(host=True).url or ""
        if not url.startswith("http"):
            raise Refusal("not-allowed", "The host page shows no site. Choose one with `preview-navigate`.")
        async with as_user(harness):
            file = urljoin(url, "/parts/kettle.svg")
            await harness.engine.controls.change(self.data, self.how, file if self.data == "download" else url)
        return _fired(harness, f"Made the change to the browser's {needed}.", None)


def _fired(harness: "Harness", sentence: str, why_simulated: str | None, accept: bool = False) -> Done:
    return done_as_user(harness, sentence, {"simulated": bool(why_simulated)}, accept, why_simulated)
