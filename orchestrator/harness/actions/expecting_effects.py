"""Waiting for what the extension does outside its pages: requests, the badge, tabs, errors, and work without end."""

import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated

from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.action import EXPECTATIONS, Action
from orchestrator.harness.actions.expecting import Absent, Expectation, has_words
from orchestrator.harness.actions.outcomes import Done
from orchestrator.harness.amounts import LISTENERS, MENU_ITEMS, REQUESTS, TABS, amount_of
from orchestrator.harness.network.rules import matches_pattern, matches_url, url_pattern
from orchestrator.json_values import quoted
from orchestrator.parameters import Param, offering
from orchestrator.workspace.settings import Settings

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness

BLOCK_SECONDS = 2
LOOP_SENTENCES = {
    "mutations": "A MutationObserver is woken by its own changes to the page, again and again.",
    "events": "A listener is woken by the extension's own writes to storage or messages, again and again.",
}
_AMOUNTS = (REQUESTS, TABS, MENU_ITEMS, LISTENERS)
_OTHERS_NAMED = 5

Text = Annotated[str, Param("What it is to hold, as whole words.", positional=True, metavar="TEXT", free_text=True)]
Url = Annotated[str, Param("`*` is any text.", positional=True, metavar="URL")]


@dataclass(frozen=True)
class _AmongThings(Expectation):
    """Met when one of the things that there are is the one sought, or with `absent` when none is."""

    absent: Absent = field(default=False, kw_only=True)

    @property
    @abstractmethod
    def sought(self) -> str: ...

    @abstractmethod
    async def things(self, harness: "Harness", settings: Settings) -> list[tuple[str, bool]]:
        """Each as the user would know it, and whether it is the one sought."""

    async def why_unmet(self, harness: "Harness", settings: Settings) -> str | None:
        harness.require_running()
        things = await self.things(harness, settings)
        found = [name for name, is_sought in things if is_sought]
        if bool(found) != self.absent:
            return None
        named = [quoted(name) for name in dict.fromkeys(found or [name for name, _ in things])][-_OTHERS_NAMED:]
        return str(harness.passwords.hide(f"Expected {self._phrase}, but found {', '.join(named) or 'none'}."))

    def when_met(self, harness: "Harness") -> str:
        return str(harness.passwords.hide(f"Found {self._phrase}."))

    @property
    def _phrase(self) -> str:
        return f"{'no' if self.absent else 'the'} {self.sought}"


@dataclass(frozen=True)
class _HoldingText(_AmongThings):
    text: Text

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.text.strip():
            raise UsageError("bad-arguments", "Everything holds an empty text: give some.")


@dataclass(frozen=True)
class ExpectRequest(_AmongThings):
    """Wait until a request has been made, at any time since the extension was loaded."""

    command = "expect-request"

    url: Url
    method: Annotated[str | None, Param("With this method.", metavar="M")] = None
    body: Annotated[str | None, Param("Whose body holds this text.", metavar="TEXT")] = None
    header: Annotated[
        tuple[str, ...], Param("With this header. `*` is any text. Repeatable.", metavar="NAME=VALUE")
    ] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(written.find("=") > 0 for written in self.header):
            raise UsageError("bad-arguments", "--header takes NAME=VALUE, such as `Authorization=Bearer *`.")

    @property
    def sought(self) -> str:
        parts = " and ".join(quoted(part) for part in (self.body, *self.header) if part)
        return f"{self.method or ''} request for {self.url}{f' with {parts}' if parts else ''}".strip()

    def _has_its_headers(self, sent: Mapping[str, str]) -> bool:
        wanted = (written.partition("=") for written in self.header)
        return all(name.lower() in sent and matches_pattern(value, sent[name.lower()]) for name, _, value in wanted)

    async def things(self, harness: "Harness", settings: Settings) -> list[tuple[str, bool]]:
        pattern, traffic = url_pattern(self.url), harness.process.proxy.traffic
        return [
            (
                f"{request.method} {request.url} {request.body[:100]}".strip(),
                matches_url(pattern, request.url)
                and (self.method or request.method).upper() == request.method
                and (self.body or "") in request.body
                and self._has_its_headers(dict(request.headers)),
            )
            for request in (*traffic.requests, *traffic.under_way)
        ]


@dataclass(frozen=True)
class ExpectBadge(_AmongThings):
    """Wait until the toolbar button's badge is a text. '' is no badge."""

    command = "expect-badge"

    text: Annotated[str, Param("All of it. `*` is any text.", positional=True, metavar="TEXT", free_text=True)]

    @property
    def sought(self) -> str:
        return f"badge {quoted(self.text)}"

    @property
    def is_absence(self) -> bool:
        return self.absent or not self.text

    async def things(self, harness: "Harness", settings: Settings) -> list[tuple[str, bool]]:
        badge = await harness.engine.controls.badge()
        return [(badge, matches_pattern(self.text, badge) and bool(badge) == bool(self.text))]


@dataclass(frozen=True)
class ExpectTab(_AmongThings):
    """Wait until a tab of any window shows a URL."""

    command = "expect-tab"

    url: Url

    @property
    def sought(self) -> str:
        return f"tab at {self.url}"

    async def things(self, harness: "Harness", settings: Settings) -> list[tuple[str, bool]]:
        pattern = url_pattern(self.url)
        return [(tab.url, matches_url(pattern, tab.url)) for tab in await harness.engine.controls.tabs()]


@dataclass(frozen=True)
class ExpectDownload(_AmongThings):
    """Wait until a file has been downloaded."""

    command = "expect-download"

    name: Annotated[str, Param("With any folder in it. `*` is any text.", positional=True, metavar="NAME")]
    content: Annotated[str | None, Param("It holds this text.", metavar="TEXT")] = None

    @property
    def sought(self) -> str:
        return f"download {self.name}{f' with {quoted(self.content)}' if self.content else ''}"

    async def things(self, harness: "Harness", settings: Settings) -> list[tuple[str, bool]]:
        from engines.controls import finished_downloads

        folder, content = harness.engine.controls.download_folder, (self.content or "").encode(errors="replace")
        files = {path.relative_to(folder).as_posix(): path for path in finished_downloads(folder)}
        return [
            (name, matches_pattern(self.name, name) and (not content or content in path.read_bytes()))
            for name, path in files.items()
        ]


@dataclass(frozen=True)
class ExpectClipboard(_HoldingText):
    """Wait until the browser's clipboard holds a text."""

    command = "expect-clipboard"

    @property
    def sought(self) -> str:
        return f"copied text {quoted(self.text)}"

    async def things(self, harness: "Harness", settings: Settings) -> list[tuple[str, bool]]:
        held = await harness.engine.controls.clipboard()
        return [(held, has_words(held, self.text))] if held else []


@dataclass(frozen=True)
class ExpectNotification(_HoldingText):
    """Wait until a notification shows a text, in its title or its message."""

    command = "expect-notification"

    @property
    def sought(self) -> str:
        return f"notification {quoted(self.text)}"

    async def things(self, harness: "Harness", settings: Settings) -> list[tuple[str, bool]]:
        shown = [f"{one.title}: {one.message}" for one in await harness.engine.controls.notifications()]
        return [(text, has_words(text, self.text)) for text in shown]


@dataclass(frozen=True)
class ExpectError(_HoldingText):
    """Wait until the extension has had an error with a text. That error then fails nothing."""

    command = "expect-error"
    reads_only = False

    host: Annotated[bool, Param("An error of the host page's own scripts, not of the extension's.")] = False

    @property
    def sought(self) -> str:
        return f"error {quoted(self.text)}"

    async def things(self, harness: "Harness", settings: Settings) -> list[tuple[str, bool]]:
        if self.host:
            await harness.engine.activity()
            return [(message, has_words(message, self.text)) for message in harness.engine.journal.host_errors]
        expected = harness.evidence.expected_errors
        messages = [*expected, *(error.message for error in (await harness.problems(settings)).errors)]
        if not self.absent:
            expected.update(message for message in messages if has_words(message, self.text))
        return [(message, has_words(message, self.text)) for message in messages]


@dataclass(frozen=True)
class ExpectAtMost(Expectation):
    """Expect no more than a number of calls, requests, tabs, menu items or listeners, once the extension is quiet."""

    command = "expect-at-most"

    count: Annotated[int, Param("How many.", positional=True, metavar="N")]
    what: Annotated[
        str,
        Param(
            "An API such as chrome.tabs.create, or requests: those since the extension was loaded. Or tabs, "
            "menu-items, or listeners: the copies of one listener on one element.",
            positional=True,
            metavar="WHAT",
            offers=offering(*_AMOUNTS),
        ),
    ]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.count < 0:
            raise UsageError("bad-arguments", f"The count must be 0 or more, not {self.count}.")
        if self.what not in _AMOUNTS and not re.fullmatch(r"chrome(\.\w+){2,}", self.what):
            raise UsageError("bad-arguments", f"Give an API such as chrome.tabs.create, or {', '.join(_AMOUNTS)}.")

    @property
    def is_absence(self) -> bool:
        return True

    async def why_unmet(self, harness: "Harness", settings: Settings) -> str | None:
        harness.require_running()
        found = await amount_of(harness, self.what)
        return f"Expected at most {self._sought}, but found {found}." if found > self.count else None

    def when_met(self, harness: "Harness") -> str:
        return f"Found at most {self._sought}."

    @property
    def _sought(self) -> str:
        nouns = {MENU_ITEMS: "menu item(s)", LISTENERS: "of one listener on an element"}
        return f"{self.count} {nouns.get(self.what, self.what if self.what in _AMOUNTS else f'call(s) of {self.what}')}"


@dataclass(frozen=True)
class ExpectIdle(Action[Done]):
    """Expect that the extension does not keep waking itself. A poll, a clock or an animation may go on."""

    command = "expect-idle"
    group = EXPECTATIONS

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        from orchestrator.harness.idling import endless_loop

        build = harness.build
        await harness.settler(settings.settle, ignore_repeats=True).settle()
        if loop := await endless_loop(harness.engine):
            file, line, _ = build.source_place(loop.file, loop.line, loop.column) if loop.file else ("", None, None)
            place = f" See {file}:{line}." if line else ""
            raise Refusal(
                "expectation-failed", f"Expected the extension to go idle. {LOOP_SENTENCES[loop.what]}{place}"
            )
        return Done("The extension does not keep waking itself.", {"met": True})


@dataclass(frozen=True)
class ExpectResponsive(Action[Done]):
    """Expect that no open web page with a content script has been blocked for long since it was loaded."""

    command = "expect-responsive"
    group = EXPECTATIONS
    reads_only = True

    seconds: Annotated[float, Param("How long is too long.", positional=True, metavar="[SECONDS]")] = BLOCK_SECONDS

    def __post_init__(self) -> None:
        if not self.seconds >= 1:
            raise UsageError("bad-arguments", f"The time must be 1 second or more, not {self.seconds:g}.")

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        harness.require_running()
        await harness.settler(settings.settle).settle()
        if (longest := harness.engine.journal.longest_block) >= self.seconds:
            sentence = f"Expected no block of {self.seconds:g} s, but a web page could do nothing for {longest:.1f} s."
            raise Refusal("expectation-failed", sentence)
        return Done(f"No page was blocked for {self.seconds:g} s.", {"met": True})
