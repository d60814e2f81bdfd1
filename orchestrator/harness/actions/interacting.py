"""Acting inside the page on show."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from engines import log
from engines.keyboard import Key, parse_key
from engines.page import VIEWPORT, Locator, Position
from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.action import (
    WHAT_A_TARGET_IS,
    Accept,
    Action,
    Host,
    Target,
    as_user,
    check_timeout,
    done_as_user,
)
from orchestrator.harness.actions.outcomes import Done, Value
from orchestrator.harness.network.rules import existing_file, matches_pattern
from orchestrator.harness.pages import Shown
from orchestrator.parameters import Param
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

Realm = Literal["background", "guest", "surface"]
PointedAt = Annotated[
    str, Param(f"{WHAT_A_TARGET_IS} With --at it may be left out.", positional=True, metavar="TARGET", free_text=True)
]
At = Annotated[
    str | None,
    Param("At this point of it, or else of the viewport. In pixels, such as 20,10, or as 75%,50%.", metavar="X,Y"),
]

_POINT = re.compile(",".join([r"\s*([0-9]{1,6}(?:\.[0-9]+)?)(%|px)?\s*"] * 2))


@dataclass(frozen=True)
class Click(Action[Done]):
    """Click an element or a point, with trusted input."""

    command = "preview-click"

    target: PointedAt = ""
    host: Host = False
    accept: Accept = False
    double: Annotated[bool, Param("Click twice.")] = False
    right: Annotated[bool, Param("With the right button.")] = False
    at: At = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _position(self.target, self.at)
        if self.double and self.right:
            raise UsageError("bad-arguments", "Give --double or --right, not both.")

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        shown, locator = await _pointed_at(harness, self.target, self.host)
        position = _position(self.target, self.at)
        async with shown.expected_open() as page, as_user(harness, self.accept):
            await page.click(locator, "double" if self.double else "right" if self.right else "click", position)
        return await _done(harness, shown, f"Clicked 1 element(s) inside the {shown.label}.", "clicked", self.accept)


@dataclass(frozen=True)
class Type(Action[Done]):
    """Type over a field's content, with trusted keys, or choose an option by its label."""

    command = "preview-type"

    target: Target
    text: Annotated[
        str, Param("What the field is to hold.", positional=True, metavar="TEXT", free_text=True, secret=True)
    ]
    host: Host = False
    accept: Accept = False

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        shown, locator = await harness.locate(self.target, self.host)
        async with shown.expected_open() as page, as_user(harness, self.accept):
            with log.typing(self.text):
                field = await page.prepare_typing(locator, self.text)
                if field.password:
                    harness.passwords.add(self.text)
                if field.needs_keys:
                    await page.press_keys(locator, self.text)
        return await _done(harness, shown, f"Typed into 1 element(s) inside the {shown.label}.", "typed", self.accept)


@dataclass(frozen=True)
class Press(Action[Done]):
    """Press trusted keys, such as `Enter`, `Alt+Shift+K` or `g g`. They go to whatever has the focus."""

    command = "preview-press"

    keys: Annotated[
        tuple[str, ...], Param("Each with its modifiers.", positional=True, metavar="KEYS...", free_text=True)
    ] = ()
    host: Host = False
    accept: Accept = False

    def __post_init__(self) -> None:
        self._normalise(keys=(" ".join(" ".join(self.keys).split()),))
        if not self._parsed():
            raise UsageError("bad-arguments", "Give a key, such as `Enter`.")

    def _parsed(self) -> list[Key]:
        try:
            return [parse_key(written) for written in self.keys[0].split()]
        except ValueError as error:
            raise UsageError("bad-arguments", str(error)) from None

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        if self.host and harness.surface and harness.surface.name == "popup":
            await harness.close_surface()
        shown = harness.shown(self.host)
        async with shown.expected_open() as page, as_user(harness, self.accept):
            for key in self._parsed():
                await page.press(key)
        count = len(self._parsed())
        sentence = f"Pressed {count} key(s) inside the {shown.label}."
        return done_as_user(harness, sentence, {"page": shown.label, "pressed": count}, self.accept)


@dataclass(frozen=True)
class Hover(Action[Done]):
    """Move the pointer over an element or a point."""

    command = "preview-hover"

    target: PointedAt = ""
    host: Host = False
    at: At = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _position(self.target, self.at)

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        shown, locator = await _pointed_at(harness, self.target, self.host)
        async with shown.expected_open() as page, as_user(harness):
            await page.click(locator, "hover", _position(self.target, self.at))
        return Done(f"The pointer is over 1 element(s) inside the {shown.label}.", {"page": shown.label, "hovered": 1})


@dataclass(frozen=True)
class Scroll(Action[Done]):
    """Scroll to an element or to the page's end, or by a distance."""

    command = "preview-scroll"

    target: Annotated[
        str | None, Param(f"{WHAT_A_TARGET_IS} Default: the page.", positional=True, metavar="[TARGET]", free_text=True)
    ] = None
    by: Annotated[int | None, Param("Scroll inside it instead. Less than 0 is up.", metavar="PIXELS")] = None
    host: Host = False

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        shown, locator = (
            await harness.locate(self.target, self.host) if self.target else (harness.shown(self.host), None)
        )
        async with shown.expected_open() as page, as_user(harness):
            await page.scroll(locator, self.by)
        return Done(f"Scrolled inside the {shown.label}.", {"page": shown.label, "scrolled": 1})


@dataclass(frozen=True)
class Drag(Action[Done]):
    """Drag one element onto another."""

    command = "preview-drag"

    start: Annotated[str, Param(WHAT_A_TARGET_IS, positional=True, metavar="FROM")]
    end: Annotated[str, Param("Where to drop it, in the same frame.", positional=True, metavar="TO", free_text=True)]
    host: Host = False

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        (shown, start), (_, end) = [await harness.locate(target, self.host) for target in (self.start, self.end)]
        async with shown.expected_open() as page, as_user(harness):
            why = "no input reaches the system's drag and drop" if await page.drag(start, end) else None
        facts = {"page": shown.label, "simulated": bool(why)}
        return done_as_user(harness, f"Dragged 1 element(s) inside the {shown.label}.", facts, simulated=why)


@dataclass(frozen=True)
class Select(Action[Done]):
    """Select an element's text."""

    command = "preview-select"

    target: Target
    host: Host = False

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        shown, locator = await harness.locate(self.target, self.host)
        async with shown.expected_open() as page, as_user(harness):
            await page.select_text(locator)
        return await _done(harness, shown, f"Selected the text of 1 element(s) inside the {shown.label}.", "selected")


@dataclass(frozen=True)
class Upload(Action[Done]):
    """Choose a file for a file input, for its label, or for a button that asks for one."""

    command = "preview-upload"

    target: Annotated[str, Param(WHAT_A_TARGET_IS, positional=True, metavar="TARGET")]
    file: Annotated[str | None, Param("A file of the workspace.", positional=True, metavar="[FILE]", path_in=str)] = (
        None
    )
    host: Host = False
    accept: Accept = False
    download: Annotated[
        str | None, Param("Instead, the latest download so named. `*` is any text.", metavar="NAME")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.file) == bool(self.download):
            raise UsageError("bad-arguments", "Give a file, or else --download and a download's name.")

    def check_files(self, workspace: Path) -> None:
        if self.file:
            existing_file(workspace, self.file, self.command)

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        from engines.file_dialog import choose_through_button

        file = self._path(harness)
        shown, locator = await harness.locate(self.target, self.host)
        async with shown.expected_open() as page, as_user(harness, self.accept):
            if await page.takes_file(locator):
                await page.upload(locator, file)
            else:
                await choose_through_button(page, locator, file, harness.settler().settle)
        name = self.file or file.name
        return await _done(harness, shown, f"Chose {name} inside the {shown.label}.", "uploaded", self.accept)

    def _path(self, harness: "Harness") -> Path:
        return existing_file(harness.workspace, self.file, self.command) if self.file else self._download(harness)

    def _download(self, harness: "Harness") -> Path:
        from engines.controls import finished_downloads

        folder = harness.engine.controls.download_folder
        files = finished_downloads(folder)
        fitting = [path for path in files if matches_pattern(str(self.download), path.relative_to(folder).as_posix())]
        if not fitting:
            advice = "Wait for it with `expect-download`, and keep it over `preview-reset` with --keep-outputs."
            raise Refusal("no-match", f"No download is named {self.download}. {advice}")
        return max(fitting, key=lambda path: path.stat().st_mtime_ns)


@dataclass(frozen=True)
class AnswerDialogs(Action[Done]):
    """Answer every later action's dialogs and permission prompts in one way."""

    command = "preview-dialogs"

    answer: Annotated[Literal["accept", "dismiss"], Param("OK or Cancel.", positional=True, metavar="accept|dismiss")]

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        harness.evidence.dialog_answer = self.answer == "accept"
        return Done(f"Dialogs are now {self.answer}ed, until the next reload.", {"dialogs": self.answer})


@dataclass(frozen=True)
class Evaluate(Action[Value]):
    """Run JavaScript, whatever the extension's CSP, and print its value as JSON."""

    command = "preview-eval"
    runs_callers_code = True

    expression: Annotated[
        str, Param("JavaScript. `await` works.", positional=True, metavar="EXPRESSION", free_text=True)
    ]
    realm: Annotated[Realm | None, Param("Default: the open surface, else the host page.")] = None
    host: Host = False
    timeout: Annotated[float | None, Param("How long it may take, if it awaits.", metavar="SECONDS")] = None

    def __post_init__(self) -> None:
        check_timeout(self.timeout or 0)

    async def perform(self, harness: "Harness", settings: Settings) -> Value:
        from orchestrator.harness import expressions

        harness.require_running()
        if self.realm == "surface" and not harness.surface:
            raise Refusal("surface-not-open", "No surface is open. Open one with `preview-open`.")
        expression, shown = expressions.wrap(self.expression), None
        async with as_user(harness):
            if self.realm == "background" or self.realm == "guest":
                answer = await harness.engine.evaluate(self.realm, expression, self.timeout)
            else:
                shown = harness.shown(self.host and self.realm is None)
                async with shown.expected_open() as page:
                    answer = await page.evaluate(expression, self.timeout)
        return Value(expressions.unwrap(answer), shown)


def _position(target: str, at: str | None) -> Position | None:
    if at is None and not target:
        raise UsageError("bad-arguments", "Give a target, or a point with --at X,Y.")
    if at is None:
        return None
    if not (found := _POINT.fullmatch(at)):
        raise UsageError("bad-arguments", f"--at takes a point such as 20,10 or 75%,50%, not {at!r}.")
    sides = [(float(number), unit == "%") for number, unit in (found.group(1, 2), found.group(3, 4))]
    pixels = (0 if is_share else number for number, is_share in sides)
    return Position(*pixels, *(number / 100 if is_share else 0 for number, is_share in sides))


async def _pointed_at(harness: "Harness", target: str, host: bool) -> tuple[Shown, Locator]:
    return await harness.locate(target, host) if target else (harness.shown(host), VIEWPORT)


async def _done(harness: "Harness", shown: Shown, sentence: str, verb: str, accept: bool = False) -> Done:
    # Using the host page closes the popup. The browsers differ under automation, so we close it in both.
    if shown.name is None and harness.surface and harness.surface.name == "popup":
        await harness.close_surface()
        sentence += "\nThat closed the popup."
    return done_as_user(harness, sentence, {"page": shown.label, verb: 1}, accept)
