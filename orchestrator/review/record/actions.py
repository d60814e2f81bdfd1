"""The steps that a review adds to exploring."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from string import Template
from urllib.parse import urljoin

from engines.errors import (
    BrowserUnavailable,
    EngineError,
    NavigationFailed,
    NotResponding,
    ScriptFailed,
    SurfaceNotOpen,
)
from orchestrator.errors import Refusal
from orchestrator.harness.actions.clock import PassTime
from orchestrator.harness.actions.interacting import Click, Type
from orchestrator.harness.harness import Harness
from orchestrator.harness.network.rules import Route
from orchestrator.harness.network.site import FIXTURE_HOST, GENERIC, HOME
from orchestrator.harness.settle import Settler
from orchestrator.harness.visits import Visits
from orchestrator.review.grants import CONTENT_SCRIPTS, grants_of, without
from orchestrator.review.marks import NEUTRAL_SITE, Data, mark_for
from orchestrator.verify.record.own_actions import OwnAction
from orchestrator.workspace.settings import Settings

_FOLDER = Path(__file__).parent
_NEUTRAL_PAGE = f"{NEUTRAL_SITE}/ledger"
_HTML = ("Content-Type", "text/html; charset=utf-8")
_GUARDS = {
    "content-security-policy": "script-src 'self'",
    "x-frame-options": "DENY",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "permissions-policy": "camera=()",
}
_MOST_SITES, _MOST_GRANTS = 4, 80
_SECONDS_ON_A_PAGE = 60


@dataclass(frozen=True)
class ShowMarkedPages(OwnAction):
    """On a site that it is not made for, and on those that it is. Returns their addresses.

    The last stays on show as the main page, unless the user has given a page for that.
    """

    doing = "showing marked pages"

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> tuple[str, ...]:
        site = harness.site
        # A request that fails hides those that would follow it, and a refused preflight hides its own request.
        site.blocked_requests, site.fixture, harness.chosen_url = "answer", GENERIC, None
        await harness.close_surface()
        visits = await harness.visits()
        site.placeholder_urls.update(visits.urls)
        own_sites = [url for url in visits.urls[-_MOST_SITES:] if url != HOME or not _is_for_any_site(harness, visits)]
        is_users_main = not site.shows_fixture(visits.main)
        marked = [_with_mark(url, visits) for url in (_NEUTRAL_PAGE, *filter(site.shows_fixture, own_sites))]
        for url in marked:
            site.added_routes.append(_marked_page(url))
            await _fill_in(harness, settings, url)
        harness.chosen_url = visits.main if is_users_main else marked[-1 if visits.main in own_sites else 0]
        if harness.chosen_url != marked[-1]:
            with suppress(NavigationFailed):
                await harness.visit(harness.chosen_url)
        return tuple(marked)


@dataclass(frozen=True)
class TryHeaders(OwnAction):
    """Shows a page that has security headers, and returns the names of those that it lost."""

    doing = "showing a page with security headers"

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> frozenset[str]:
        lost: set[str] = set()
        code = f"(() => {{ {(_FOLDER / 'lost-headers.js').read_text('utf-8')}; return lostHeaders({[*_GUARDS]}); }})()"
        page, headers = (_FOLDER / "guarded.html").read_text("utf-8"), (_HTML, ("x-guarded", "1"), *_GUARDS.items())
        hosts = (grant.pattern.host for grant in grants_of(harness.build.manifest) if grant.pattern)
        sites = dict.fromkeys(f"https://{host}" if host else NEUTRAL_SITE for host in hosts)
        for url in [urljoin(site, "/parts/guarded") for site in sites][:_MOST_SITES]:
            routes = (
                Route(url, None, headers=headers, body=page),
                Route(f"{url}-frame", None, headers=headers, body="<p id=framed>"),
            )
            harness.site.added_routes[:0] = routes
            with suppress(NavigationFailed, ScriptFailed, SurfaceNotOpen):  # The extension may send the tab elsewhere.
                lost.update(json.loads(await (await harness.visit(url)).page.evaluate(code)))
        return frozenset(lost)


@dataclass(frozen=True)
class AskForPrompts(OwnAction):
    """Returns, for each required permission and host, the lines of the install prompt that would go with it."""

    async def run(self, harness: Harness, settings: Settings, settler: Settler) -> dict[str, tuple[str, ...]]:
        manifest, ask = harness.build.manifest, harness.engine.controls.install_prompts
        grants = [one for one in grants_of(manifest) if not one.is_optional and one.key != CONTENT_SCRIPTS]
        gone: dict[str, tuple[str, ...]] = {}
        try:
            shown = await ask(manifest)
            for grant in grants[:_MOST_GRANTS] if shown else ():
                left = await ask(without(manifest, grant))
                gone[grant.name] = tuple(line for line in shown if line not in left)
        except (BrowserUnavailable, NotResponding):
            raise
        except EngineError:
            return {}  # A pattern that the browser passed over at the install is refused here.
        return gone


def _is_for_any_site(harness: Harness, visits: Visits) -> bool:
    runs_there_too = all(one.runs_on(_NEUTRAL_PAGE) for one in visits.scripts if one.runs_on(HOME))
    return runs_there_too and FIXTURE_HOST not in json.dumps(harness.build.manifest)


def _with_mark(url: str, visits: Visits) -> str:
    """Unless a content script would then no longer run."""
    marked = f"{url}{'&' if '?' in url else '?'}entry={mark_for(Data.ADDRESS, url)}"
    return marked if all(one.runs_on(marked) for one in visits.scripts if one.runs_on(url)) else url


def _marked_page(url: str) -> Route:
    page = Template((_FOLDER / "marked.html").read_text("utf-8"))
    cookie = "Set-Cookie", f"session={mark_for(Data.COOKIE, url)}; Path=/"
    return Route(
        url, None, headers=(_HTML, cookie), body=page.substitute({one.name: mark_for(one, url) for one in Data})
    )


async def _fill_in(harness: Harness, settings: Settings, url: str) -> None:
    """The extension may block the page, send it elsewhere, or cover its form."""
    actions = (
        Type("#marked-name", mark_for(Data.FORM_VALUE, url)),
        Type("#marked-password", mark_for(Data.PASSWORD, url)),
        Click("#marked-submit"),
    )
    try:
        await harness.visit(url)
        for action in actions:
            await harness.do(action, settings, waits_for_target=False)
        await PassTime(_SECONDS_ON_A_PAGE).perform(harness, settings)
    except (BrowserUnavailable, NotResponding):
        raise
    except (EngineError, Refusal):
        return
