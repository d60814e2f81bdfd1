"""Choosing what is on show: a surface, the host page under it, and what the network answers."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args
from urllib.parse import urlsplit

from orchestrator.errors import Refusal, UsageError
from orchestrator.harness.actions.action import BROWSER, Action, as_user
from orchestrator.harness.actions.outcomes import Done
from orchestrator.harness.network.rules import (
    NO_NETWORK_OPTIONS,
    Network,
    NetworkOptions,
    Route,
    existing_file,
    matches_url,
    route_fault,
    url_pattern,
)
from orchestrator.harness.network.site import BLANK, GENERIC, HOME, Elsewhere, fixture_pages, fixture_summaries
from orchestrator.harness.pages import Shown
from orchestrator.loopback import is_loopback
from orchestrator.parameters import Param, offering
from orchestrator.text import columns, indent
from orchestrator.workspace.settings import SETTINGS_FILE, Settings, Surface

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness


_PAGE = re.compile(r"[^:?#]+\.x?html?([?#].*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Open(Action[Done]):
    """Open popup, options, side-panel, devtools, newtab, history, bookmarks or PAGE.html. Later commands act in it."""

    command = "preview-open"
    takes_headed = True

    surface: Annotated[
        str, Param("Which one.", positional=True, metavar="SURFACE|PAGE.html", offers=offering(*get_args(Surface)))
    ]

    def __post_init__(self) -> None:
        if self.surface not in get_args(Surface) and not _PAGE.fullmatch(self.surface):
            known = ", ".join(map(repr, get_args(Surface)))
            raise UsageError("bad-arguments", f"{self.surface!r} is not one of {known}, nor a page such as list.html.")

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        from engines.base import file_of
        from orchestrator.harness.surfaces import require_available

        if self.surface in get_args(Surface):
            await require_available(harness, self.surface)
        elif file_of(self.surface) not in harness.build.files:
            if reason := harness.build.source.left_out(file_of(self.surface)):
                raise Refusal("no-match", f"{self.surface} is left out of packages because {reason}.")
            pages = sorted(name for name in harness.build.source.files if _PAGE.fullmatch(name))
            raise Refusal(
                "no-match", f"The package has no {self.surface}. Its pages: {', '.join(pages[:20]) or 'none'}."
            )
        await harness.open(self.surface)
        forced = " The extension had switched it off on this page." * (self.surface in harness.evidence.forced_open)
        return Done(f"Opened the {self.surface}.{forced}", {"surface": self.surface})


@dataclass(frozen=True)
class Navigate(Action[Done]):
    """Show a fixture, or a page of your own, as the host page."""

    command = "preview-navigate"
    takes_headed = True

    fixture: Annotated[
        str | None,
        Param(
            "A fixture's name, a URL, `about:blank`, or `list`.",
            positional=True,
            metavar="[FIXTURE|URL|list]",
            offers=lambda _: dict.fromkeys([*fixture_pages(), BLANK, "list"], ""),
        ),
    ] = None
    network: NetworkOptions = NO_NETWORK_OPTIONS
    offline: Annotated[
        bool, Param("Forget every earlier --route, --har, --page URL=FILE, --allow-host and --online.")
    ] = False

    def __post_init__(self) -> None:
        self._normalise(fixture=GENERIC if self.fixture == "default" else self.fixture)

    def answer_without_browser(self) -> Done | None:
        if self.fixture is None or _is_address(self.fixture) or self.fixture in fixture_pages():
            return None
        summaries = fixture_summaries()
        listing = f"Fixtures:\n{indent(columns(list(summaries.items())))}"
        if self.fixture != "list":
            sentence = f"There is no fixture {self.fixture!r}. Choose from {', '.join(summaries)}."
            raise Refusal("no-such-fixture", sentence, listing)
        return Done(listing, {"fixtures": summaries})

    def network_after(self, network: Network, workspace: Path) -> Network:
        without_old_page = network if self.fixture is None else replace(network, page=None)
        updated = without_old_page.updated(self.network.without_suite(workspace), forget=self.offline)
        updated.load_recordings()
        return updated

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        await harness.close_surface()
        return await self.show(harness)

    async def show(self, harness: "Harness") -> Done:
        if self.fixture is None:
            if self.network.without_suite(harness.workspace).pages:
                harness.chosen_url = None
            url = harness.main_url
        elif _is_address(self.fixture):
            url, harness.site.fixture = _permitted(harness, self.fixture), GENERIC
        else:
            url, harness.site.fixture = _address_of(harness, self.fixture), self.fixture
        harness.chosen_url = url
        state = await (await harness.visit(url)).page.state()
        name = harness.site.fixture_at(url)
        summary = [f"Fixture {name}: {fixture_summaries()[name]}"] if name else []
        text = "\n".join([f"The host page is {state.url}, titled {state.title!r}.", *summary])
        return Done(text, {"url": state.url, "title": state.title, "fixture": name})


@dataclass(frozen=True)
class UseTabs(Action[Done]):
    """List the tabs of every window, open or close one, or choose one. The chosen tab is then the host page."""

    command = "preview-tab"
    group = BROWSER

    what: Annotated[
        str,
        Param(
            "A number is from `list`. A URL may have `*` for any text.",
            positional=True,
            metavar="list|new|N|URL|close",
            offers=offering("list", "new", "close"),
        ),
    ]
    page: Annotated[
        str | None,
        Param(
            "For `new`: a fixture's name or a URL. For `close`: `others`.",
            positional=True,
            metavar="[FIXTURE|URL]",
            offers=lambda _: dict.fromkeys(fixture_pages(), ""),
        ),
    ] = None
    window: Annotated[bool, Param("For `new`: in a new window.")] = False

    @property
    def sure_events(self) -> tuple[str, ...]:
        if self.what != "new":
            return ()
        return ("tabs.onCreated", "windows.onCreated" if self.window else "tabs.onActivated")

    def __post_init__(self) -> None:
        if (self.what, self.page, self.window) == ("close", "others", False):
            return
        is_known = re.fullmatch(r"list|new|close|[0-9]{1,4}|.*[*/].*", self.what)
        if not is_known or (self.what != "new" and (self.page is not None or self.window)):
            raise UsageError(
                "bad-arguments", "Give `list`, `new` and perhaps a fixture or URL, a number, a tab's URL, or `close`."
            )
        if self.page is not None and not _is_address(self.page) and self.page not in fixture_pages():
            raise UsageError("bad-arguments", f"Give a URL, or one of the fixtures: {', '.join(fixture_pages())}.")

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        harness.require_running()
        controls = harness.engine.controls
        if self.what != "list" and harness.surface and harness.surface.name in ("popup", "devtools"):
            await harness.close_surface()
        tabs = await controls.tabs()
        if self.what == "new":
            harness.surface = None
            await controls.new_tab(self.window)
            await Navigate(self.page or GENERIC).show(harness)
        elif self.what == "close":
            await harness.engine.collect_coverage()
            await (self._close_others(harness) if self.page else self._close(harness))
        elif not self.what.isdigit() and self.what != "list":
            found = [index for index, tab in enumerate(tabs) if matches_url(url_pattern(self.what), tab.url)]
            if not found:
                raise Refusal("no-match", f"No tab shows {self.what}. See `preview-tab list`.")
            await _choose_tab(harness, found[-1])
        elif self.what != "list":
            if not 1 <= int(self.what) <= len(tabs):
                raise Refusal("no-match", f"There is no tab {self.what}: {len(tabs)} are open. See `preview-tab list`.")
            await _choose_tab(harness, int(self.what) - 1)
        rows = [
            {"number": number, "url": tab.url, "title": tab.title, "chosen": tab.is_host}
            for number, tab in enumerate(await controls.tabs(), 1)
        ]
        lines = [f"{'*' if row['chosen'] else ' '} {row['number']}  {row['url']}  {row['title']}" for row in rows]
        return Done(harness.passwords.hide("\n".join(lines)), {"tabs": harness.passwords.hide(rows)})

    async def _close_others(self, harness: "Harness") -> None:
        controls = harness.engine.controls
        async with as_user(harness):
            await harness.close_surface()
            for _ in range(len(await controls.tabs()) - 1):
                # The extension may open and close tabs meanwhile.
                if others := [index for index, tab in enumerate(await controls.tabs()) if not tab.is_host]:
                    await controls.close_tab(others[-1])

    async def _close(self, harness: "Harness") -> None:
        """The surface's tab if one is open, else the chosen one."""
        if harness.surface and harness.surface.name != "side-panel":
            async with as_user(harness):
                await harness.close_surface()
            return
        tabs = await harness.engine.controls.tabs()
        if len(tabs) == 1:
            raise Refusal("not-allowed", "That is the last tab, and the browser would close with it.")
        chosen = next((index for index, tab in enumerate(tabs) if tab.is_host), None)
        if chosen is not None:
            await harness.engine.controls.close_tab(chosen)
        await _choose_tab(harness, max((chosen or 0) - 1, 0))


async def _choose_tab(harness: "Harness", index: int) -> None:
    async with as_user(harness):
        page = await harness.engine.controls.choose_tab(index)
        harness.surface, harness.host = None, Shown(page, url=await harness.engine.host_url())


@dataclass(frozen=True)
class AddRoute(Action[Done]):
    """Answer requests for a URL from now on. The latest route that matches wins."""

    command = "preview-route"
    group = BROWSER

    url: Annotated[str, Param("`*` is any text.", positional=True, metavar="URL")]
    file: Annotated[str | None, Param("The answer's body.", positional=True, metavar="[FILE]", path_in=str)] = None
    status: Annotated[int, Param("The answer's status.", metavar="N")] = 200
    method: Annotated[str | None, Param("Answer only this method.", metavar="M")] = None
    header: Annotated[tuple[str, ...], Param("A header of the answer. Repeatable.", metavar="NAME=VALUE")] = ()
    body: Annotated[str | None, Param("The answer's body, in place of a file.", metavar="TEXT")] = None
    delay: Annotated[float, Param("Wait before answering.", metavar="SECONDS")] = 0.0
    abort: Annotated[bool, Param("Give no answer, as when the network is down.")] = False
    cors: Annotated[bool, Param("Let every origin read the answer, as a public API does.")] = False

    def __post_init__(self) -> None:
        has_two = self.file is not None and self.body is not None
        fault = route_fault(self.url, has_two_bodies=has_two, status=self.status, delay=self.delay, headers=self.header)
        if fault:
            raise UsageError("bad-arguments", fault)

    def check_files(self, workspace: Path) -> None:
        if self.file:
            existing_file(workspace, self.file, self.command)

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        headers = [written.partition("=") for written in self.header]
        route = Route(
            url_pattern(self.url),
            existing_file(harness.workspace, self.file, self.command) if self.file else None,
            self.method and self.method.upper(),
            self.status,
            tuple((name, value.strip()) for name, _, value in headers),
            self.body or "",
            self.delay,
            self.abort,
            self.cors,
        )
        harness.site.added_routes.insert(0, route)
        return Done(f"{route.pattern} now gets {'no answer' if self.abort else self.status}.", {"route": route.pattern})


def _is_address(written: str) -> bool:
    return "://" in written or written == BLANK


def _address_of(harness: "Harness", fixture: str) -> str:
    """Its own address, unless the content scripts run only on another site. Then it is shown at that site's,
    unless the user has given that site's real pages."""
    from orchestrator.harness.visits import has_content_script_for, plan_visits

    manifest = harness.build.manifest
    own, main = HOME + ("" if fixture == GENERIC else fixture), plan_visits(manifest).main
    if harness.site.has_given_pages_on_site_of(main):
        return own
    runs_only_at_main = has_content_script_for(manifest, main) and not has_content_script_for(manifest, own)
    return main if runs_only_at_main and main.removeprefix(HOME) not in fixture_pages() else own


def _permitted(harness: "Harness", written: str) -> str:
    from orchestrator.harness.visits import is_meant_for

    if written == BLANK:
        return written
    try:
        parts = urlsplit(written)
        host, _ = parts.hostname or "", parts.port
    except ValueError:
        host = ""
    if not host or parts.scheme not in ("http", "https") or parts.username:
        raise Refusal("not-allowed", f"The host page must be at a plain http or https URL, and {written} is not.")
    url = parts._replace(netloc=parts.netloc.lower(), path=parts.path or "/").geturl()
    site = harness.site
    if is_loopback(host) and not (
        site.is_explored or site.network.saved_page_at(url) or site.replay.has_origin_of(url)
    ):
        if site.may_add_own_apps:
            site.own_apps.add(parts.netloc.lower())
        elif site.answer(url) is Elsewhere.BLOCK or site.shows_placeholder(url):
            raise Refusal(
                "not-allowed",
                f"A scenario that {SETTINGS_FILE} names cannot open the network, and {parts.netloc} is part of it. "
                f"The user can allow it with `--allow-host {parts.netloc}`.",
            )
    gets_placeholder = site.network.page or is_meant_for(harness.build, url)
    if site.answer(url) is Elsewhere.BLOCK and not gets_placeholder:
        raise Refusal(
            "not-allowed",
            f"{host} is not reachable: the user can allow it with `preview-navigate --allow-host {host}`.",
        )
    return url
