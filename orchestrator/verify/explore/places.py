"""The pages and sites to go to: surfaces, fixtures, and sites that the extension names."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from manifest_adapters.code import Code
from manifest_adapters.content_scripts import ContentScript
from manifest_adapters.shapes import strings_in
from manifest_adapters.surfaces import permissions
from orchestrator.build.package import Build
from orchestrator.harness.actions.lifecycle import Suspend
from orchestrator.harness.actions.showing import Navigate, Open
from orchestrator.harness.network.site import BLANK, GENERIC, HOME, fixture_pages, is_fixture_host
from orchestrator.harness.visits import Visits
from orchestrator.verify.explore.moves import AFTER_THE_OTHERS, AGAIN, FIRST, Location, Move

# A fixture comes early when the content scripts have words for what it holds.
_SIGNS_OF_FIXTURES = {
    "media": ("video", "audio"),
    "login": ("password",),
    "editor": ("contenteditable", "ContentEditable"),
    "frames": ("iframe", "window.top"),
    "json": ("JSON.parse",),
}
_SITES_NAMED = 3
# An address that a tab's is compared with: at once, through a constant, or in a query.
_COMPARED_ADDRESS = (
    r"""(?:startsWith\(|includes\(|===?|(?:const|let|var) \w+ =|url:\s*\[)\s*"""
    r"""["'`](https://[\w.-]+(?:/[\w./-]*)?)\*?["'`]"""
)


def surface_moves(surfaces: Sequence[str], sites: Sequence[Navigate], *, over_blank_page: bool) -> Iterator[Move]:
    for name in surfaces:
        opening = Open(name)
        yield Move(opening, (), Location(page=opening))
        # What the other moves have stored may bring more controls.
        yield Move((opening, "stopped"), (Suspend(), opening), round=AGAIN + AFTER_THE_OTHERS)
        if name in ("popup", "side-panel"):
            under = [*sites, Navigate(BLANK)] if name == "popup" and over_blank_page else sites
            yield from (Move((opening, site), (), Location(site, opening), FIRST + 1) for site in under)


def host_moves(build: Build, visits: Visits) -> Iterator[Move]:
    for url in visits.urls[:-1]:
        is_real = url in visits.given and any(script.runs_on(url) for script in visits.scripts)
        yield Move(url, (), Location(Navigate(url)), FIRST + 1 if is_real else AFTER_THE_OTHERS)
    code = Code.of(build.files).reached_from(visits.scripts_run)
    is_for_main = visits.main not in visits.given and any(one.js and one.runs_on(visits.main) for one in visits.scripts)
    for name in fixture_pages():
        is_sought = name == "strict" or bool(code.mentioning(*_SIGNS_OF_FIXTURES.get(name, ())))
        runs_there = any(script.js and script.runs_on(HOME + name) for script in visits.scripts)
        # For a script of one site, a fixture is shown at that site's address.
        if name != GENERIC and (runs_there or (is_for_main and is_sought and name in ("media", "login"))):
            yield Move(name, (), Location(Navigate(name)), FIRST if is_sought else AFTER_THE_OTHERS)


def named_sites(build: Build, visits: Visits) -> list[Navigate]:
    """Where the extension can see the tab's address, and may act only there. Its content scripts have their own."""
    manifest, code = build.manifest, Code.of(build.files)
    if visits.scripts_run or not code.has(r"\.url\b|PageStateMatcher"):
        return []
    patterns = strings_in(manifest.get("host_permissions"))
    urls = [ContentScript(matches=(pattern,)).example_url() for pattern in patterns]
    if urls or permissions(manifest) & {"tabs", "activeTab"}:
        urls = [*sorted(code.captures(_COMPARED_ADDRESS)), *urls]
    sites = (url for url in dict.fromkeys(urls) if url and "." in urlsplit(url).netloc and not is_fixture_host(url))
    given = {urlsplit(url).netloc for url in visits.given}
    sites = (url for url in sites if urlsplit(url).netloc not in given)
    return [Navigate(url) for url in sites if not re.match(r"https?://(127\.|localhost|\[)", url)][:_SITES_NAMED]
