"""Choosing what is on show: a surface, and the host page under it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import urlsplit

from orchestrator.errors import Refusal
from orchestrator.harness.actions.action import Action
from orchestrator.harness.actions.outcomes import Done
from orchestrator.harness.network.rules import NO_NETWORK_OPTIONS, Network, NetworkOptions
from orchestrator.harness.network.site import GENERIC, HOME, Elsewhere, fixture_pages, fixture_summaries
from orchestrator.loopback import is_loopback
from orchestrator.parameters import Param
from orchestrator.text import columns, indent
from orchestrator.workspace.settings import Settings, Surface

if TYPE_CHECKING:
    from orchestrator.harness.harness import Harness


@dataclass(frozen=True)
class Open(Action[Done]):
    """Open popup, options, side-panel, devtools, newtab, history or bookmarks. Later commands act inside it."""

    command = "preview-open"
    takes_headed = True

    surface: Annotated[Surface, Param("Which one.", positional=True, metavar="SURFACE")]

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        from orchestrator.harness.surfaces import require_available

        await require_available(harness, self.surface)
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
            "A fixture's name, a URL, or `list`.",
            positional=True,
            metavar="[FIXTURE|URL|list]",
            offers=lambda _: dict.fromkeys([*fixture_pages(), "list"], ""),
        ),
    ] = None
    network: NetworkOptions = NO_NETWORK_OPTIONS
    offline: Annotated[bool, Param("Forget every earlier --route, --allow-host and --online.")] = False

    def __post_init__(self) -> None:
        self._normalise(fixture=GENERIC if self.fixture == "default" else self.fixture)

    def answer_without_browser(self) -> Done | None:
        if self.fixture is None or "://" in self.fixture or self.fixture in fixture_pages():
            return None
        summaries = fixture_summaries()
        listing = f"Fixtures:\n{indent(columns(list(summaries.items())))}"
        if self.fixture != "list":
            sentence = f"There is no fixture {self.fixture!r}. Choose from {', '.join(summaries)}."
            raise Refusal("no-such-fixture", sentence, listing)
        return Done(listing, {"fixtures": summaries})

    def network_after(self, network: Network, workspace: Path) -> Network:
        without_old_page = network if self.fixture is None else replace(network, page=None)
        return without_old_page.updated(self.network.read(workspace), forget=self.offline)

    async def perform(self, harness: "Harness", settings: Settings) -> Done:
        from orchestrator.harness.visits import plan_visits

        if self.fixture is None:
            url = harness.chosen_url or plan_visits(harness.build.manifest).main
        elif "://" in self.fixture:
            url, harness.site.fixture = _permitted(harness, self.fixture), GENERIC
        else:
            url, harness.site.fixture = _address_of(harness, self.fixture), self.fixture
        harness.chosen_url = url
        await harness.close_surface()
        state = await (await harness.visit(url)).page.state()
        name = harness.site.fixture_at(url)
        summary = [f"Fixture {name}: {fixture_summaries()[name]}"] if name else []
        text = "\n".join([f"The host page is {state.url}, titled {state.title!r}.", *summary])
        return Done(text, {"url": state.url, "title": state.title, "fixture": name})


def _address_of(harness: "Harness", fixture: str) -> str:
    """Its own address, unless the content scripts run only on another site. Then it is shown at that site's."""
    from orchestrator.harness.visits import has_content_script_for, plan_visits

    manifest = harness.build.manifest
    own, main = HOME + ("" if fixture == GENERIC else fixture), plan_visits(manifest).main
    return main if has_content_script_for(manifest, main) and not has_content_script_for(manifest, own) else own


def _permitted(harness: "Harness", written: str) -> str:
    from orchestrator.harness.visits import has_content_script_for

    try:
        parts = urlsplit(written)
        host, _ = parts.hostname or "", parts.port
    except ValueError:
        host = ""
    if not host or parts.scheme not in ("http", "https") or parts.username:
        raise Refusal("not-allowed", f"The host page must be at a plain http or https URL, and {written} is not.")
    url = parts._replace(netloc=parts.netloc.lower(), path=parts.path or "/").geturl()
    site = harness.site
    if is_loopback(host):
        site.own_apps.add(parts.netloc.lower())
    gets_placeholder = has_content_script_for(harness.build.manifest, url) or site.network.page
    if site.answer(url) is Elsewhere.BLOCK and not gets_placeholder:
        raise Refusal(
            "not-allowed",
            f"{host} is not reachable: the user can allow it with `preview-navigate --allow-host {host}`.",
        )
    return url
