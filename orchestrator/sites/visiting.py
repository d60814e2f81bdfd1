"""Visits a real site with the extension installed, and keeps every request that passes the proxy."""

import asyncio
import json
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from engines.errors import BrowserDied, EngineError, NavigationFailed
from manifest_adapters.code import Code
from orchestrator.build.builder import Builder
from orchestrator.errors import Refusal
from orchestrator.harness.drawing import wait_until_drawn
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.recordings.capture import Capture
from orchestrator.harness.network.recordings.exchange import Exchange, is_text
from orchestrator.harness.network.recordings.recording import resource_of
from orchestrator.harness.network.site import BLANK
from orchestrator.harness.process import Surroundings
from orchestrator.harness.reuse import ReusedBrowser
from orchestrator.sites.saving import Uncleaned
from orchestrator.verify.scenario import Scenario
from orchestrator.workspace.context import Context
from orchestrator.workspace.settings import Settings

_READ_PAGE = Path(__file__).with_name("read-page.js")
_POLL_SECONDS = 0.1
_QUIET_SECONDS, _LONGEST_WAIT_SECONDS = 1.0, 15.0
_MOST_ADDRESSES_LOADED = 20


async def record_site(
    url: str,
    path: Path,
    scenarios: Sequence[Scenario],
    settings: Settings,
    surroundings: Surroundings,
    context: Context,
) -> Uncleaned:
    browser = ReusedBrowser(settings.browsers[0])
    browser.process.proxy.capture = capture = Capture()
    builder = Builder(path, context.env, context.progress, settings.disable_rules, lambda: settings.built)
    try:
        build = await asyncio.to_thread(builder.build, browser.process.browser.family, settings.adapt)
        visit = _SiteVisit(await browser.install(build, surroundings), capture, settings)
        await visit.begin(url)
        for scenario in scenarios:
            await visit.play(scenario)
        has_keyboard = context.owns_screen and sys.stdin.isatty()
        if not surroundings.headed or await visit.follow_user(context.progress, has_keyboard=has_keyboard):
            # What has been recorded is kept if the user closes the window now.
            with suppress(BrowserDied) if surroundings.headed else nullcontext():
                await visit.load_pages_shown(loads_last_again=bool(scenarios) or surroundings.headed)
                await visit.open_surfaces()
        return visit.recorded()
    finally:
        await browser.process.close()
        builder.close()


class _SiteVisit:
    def __init__(self, harness: Harness, capture: Capture, settings: Settings) -> None:
        self._harness = harness
        self._capture = capture
        self._settings = settings
        self._addresses: dict[str, None] = {}
        self._storage: dict[str, dict[str, str]] = {}
        self._passwords: set[str] = set()
        self._url = ""

    async def begin(self, url: str) -> None:
        harness, self._url = self._harness, url
        harness.require_running()
        await harness.background()
        await harness.settler(self._settings.settle).settle()
        harness.chosen_url = url
        try:
            await harness.visit(url)
        except NavigationFailed as error:
            raise self._not_reached(str(error)) from error
        await self._wait_for_quiet()
        if not any(one.status and resource_of(one.url) == resource_of(url) for one in self._capture.exchanges()):
            raise self._not_reached("It gave no answer.")

    async def play(self, scenario: Scenario) -> None:
        for line in scenario.lines_for(self._harness.browser):
            try:
                await self._harness.do(line.action, self._settings)
            except (Refusal, EngineError) as error:
                said = self._harness.passwords.hide(f"{scenario.name}:{line.number}: {error}")
                raise Refusal("step-failed", f"{said} No recording was written.") from None
            await self._wait_for_quiet()

    async def follow_user(self, progress: Callable[[str], None], *, has_keyboard: bool) -> bool:
        """Until Enter is pressed, or the window is closed. Returns whether the browser can still be used."""
        loop, entered = asyncio.get_running_loop(), asyncio.Event()
        how = "press Enter here" if has_keyboard else "close the window"
        progress(f"Recording. Log in, open the pages that the extension needs, and then {how}.")
        if has_keyboard:
            loop.add_reader(sys.stdin, entered.set)
        try:
            while not entered.is_set():
                if not await self._has_a_tab():
                    return False
                await self._look()
                await asyncio.sleep(_POLL_SECONDS)
            sys.stdin.readline()
        finally:
            if has_keyboard:
                loop.remove_reader(sys.stdin)
        return True

    async def load_pages_shown(self, *, loads_last_again: bool) -> None:
        """An app changes its address without loading a page, but a replay starts by loading one.

        `loads_last_again` records the last page as it is after a login.
        """
        await self._harness.close_surface()
        await self._look()
        *earlier, last = self._addresses or [self._url]
        asked = {one.url: one.method for one in self._capture.exchanges() if one.is_navigation}
        origins = {resource_of(url)[0] for url in (self._url, last)}
        wanted = [url for url in earlier if resource_of(url)[0] in origins and url.partition("#")[0] not in asked]
        method = asked.get(last.partition("#")[0])
        is_last_wanted = method is None or (loads_last_again and method == "GET")
        for url in [*wanted[-_MOST_ADDRESSES_LOADED:], *([last] if is_last_wanted else [])]:
            with suppress(NavigationFailed):
                # Or an address that differs only in its fragment would load nothing.
                await self._harness.engine.visit(BLANK)
                await self._harness.visit(url)
                await self._wait_for_quiet()

    async def open_surfaces(self) -> None:
        """Their requests belong in the recording too."""
        for name in await self._harness.engine.surfaces():
            if name in self._settings.open:
                with suppress(EngineError):
                    await self._harness.open(name)
                    await self._wait_for_quiet()

    def recorded(self) -> Uncleaned:
        exchanges = self._capture.exchanges()
        # A field was read while it was being typed into.
        passwords = self._passwords | self._harness.passwords.typed
        whole = [one for one in passwords if not any(other != one and other.startswith(one) for other in passwords)]
        storage = {origin: self._sites_own(items, exchanges) for origin, items in self._storage.items()}
        return Uncleaned(lambda: exchanges, list(self._addresses), storage, whole)

    def _sites_own(self, items: dict[str, str], exchanges: list[Exchange]) -> dict[str, str]:
        """What a content script has stored must not be there when a replay installs the extension anew."""
        code = Code.of(self._harness.build.files)
        named = {key for key in items if any(code.mentioning(f"{quote}{key}{quote}") for quote in "\"'`")}
        for exchange in exchanges:
            if named and exchange.read_body and is_text(exchange.content_type):
                body = exchange.read_body()
                named = {key for key in named if key.encode(errors="replace") not in body}
        return {key: value for key, value in items.items() if key not in named}

    async def _has_a_tab(self) -> bool:
        try:
            return self._harness.engine.alive and bool(await self._harness.engine.controls.tabs())
        except BrowserDied:
            return False
        except EngineError:
            return self._harness.engine.alive

    async def _look(self) -> None:
        """The page may be loading, or showing a dialog."""
        with suppress(EngineError, Refusal, ValueError):
            page = self._harness.shown(host=True).page
            seen = json.loads(await page.evaluate(_READ_PAGE.read_text("utf-8").strip().removesuffix(";")))
            if (url := seen["url"]).startswith("http"):
                self._addresses.pop(url, None)
                self._addresses[url] = None
                self._storage[resource_of(url)[0]] = seen["stored"]
                self._passwords.update(filter(None, seen["passwords"]))

    async def _wait_for_quiet(self) -> None:
        """A real page goes on asking for things after it has loaded, and some never stop."""
        began = time.monotonic()
        await wait_until_drawn(self._harness.engine, self._harness.process.proxy, self._url)
        await self._harness.settler(self._settings.settle).settle()
        while time.monotonic() - began < _LONGEST_WAIT_SECONDS and self._capture.idle_seconds < _QUIET_SECONDS:
            await asyncio.sleep(_POLL_SECONDS)
        await self._look()

    def _not_reached(self, reason: str) -> Refusal:
        cause = self._capture.failures.get(self._url.partition("#")[0], reason).removesuffix(".")
        return Refusal("not-reached", f"{self._url.partition('?')[0]} did not load, so nothing was recorded: {cause}.")
